"""The distillation's account of where a conversation stands, stored with what code knows for certain."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

from msgspec.structs import replace

from dsh_memory.core.context import Context
from dsh_memory.i18n import DshMemoryError
from dsh_memory.learn.briefing import Batch
from dsh_memory.notes import handoff_drafts
from dsh_memory.notes.handoff_drafts import Standing
from dsh_memory.store import handoffs, sections
from dsh_memory.store.editor import Editor


def store(context: Context, editor: Editor, account: dict[str, str], batch: Batch) -> None:
    """`account` holds the model's goal, done, open and next."""
    layer, is_logged = editor.layer, context.settings.raw_enabled
    before = handoffs.before(layer, batch[0][0].session, context.local(batch[-1][-1].time).date())
    found = handoff_drafts.of_turns(layer, batch, Standing(before, is_stored=True) if before else None)
    if found is None or found.weight < handoff_drafts.WORK:  # a model would write one for "hi", too
        return
    if not account and (is_logged or before is None):
        return  # without a log, nothing else would take back what was open and next
    fields: dict[str, Any] = dict.fromkeys(("open", "next", "steps", "asked", "reply"), "")
    fields |= {"goal": before.goal if before else "", **account}
    handoff = replace(found.handoff, **fields)
    with suppress(DshMemoryError):  # a damaged file is named in a warning, and must not cost the notes
        kept = handoff if is_logged else replace(handoff, failure="", files=())
        handoffs.write(editor.transaction, kept, [sections.BATCH + editor.id], editor.now, editor.id, editor.author)
