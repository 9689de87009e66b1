"""Expiry: old turns go, and notes past their `until` move to the archive."""

from __future__ import annotations

import datetime as dt
from collections.abc import Collection
from contextlib import suppress

from msgspec import Struct
from msgspec.structs import replace

from dsh_memory.core.context import Context
from dsh_memory.i18n import DshMemoryError
from dsh_memory.notes import handoff_drafts
from dsh_memory.store import notes, receipts, turns


class Pruned(Struct, frozen=True):
    messages: int
    notes: int


def prune(context: Context, spared: Collection[str]) -> Pruned:
    """`spared` are the keys of old messages that a job still needs."""
    today, project, messages, lapsed = context.now().date(), context.project, 0, 0
    if keep := context.settings.raw_keep_days:
        receipts.expire(context.state_dir, today - dt.timedelta(days=keep))
    if turns.expired_days(project, today) or (turns.pending(project) and not context.settings.distill_every_turns):
        with context.changing(project) as transaction:
            for day in turns.expired_days(project, today):
                handoff_drafts.keep(transaction, day, context.now())
            messages = turns.expire(transaction, today, spared)
    if messages:
        context.finder.sync([project])
    for layer in context.layers:
        if any(note.has_lapsed(today) for note in notes.read(layer).live.values()):
            with context.editing("job", [layer]) as editors:
                editor = editors[layer.scope]
                for note in [note for note in editor.live.values() if note.has_lapsed(today)]:
                    with suppress(DshMemoryError):  # its file is named in a warning, and the note is not used meanwhile
                        editor.put("expire", note, replace(note, place="expired"))
                        lapsed += 1
    return Pruned(messages, lapsed)
