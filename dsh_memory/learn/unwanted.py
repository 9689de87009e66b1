"""Whether the user has already turned a proposed note down: by forgetting, rejecting, removing, undoing or editing."""

from __future__ import annotations

import datetime as dt
from collections.abc import Sequence

from dsh_memory.core.context import Context, Editors
from dsh_memory.store import notes
from dsh_memory.store.editor import Editor
from dsh_memory.store.records import Evidence, Note
from dsh_memory.text.terms import terms


def reason(
    context: Context,
    editors: Editors,
    note: Note,
    evidence: Sequence[Evidence],
    fresh_at: dt.datetime | None,
    *,
    is_new: bool,
) -> str:
    """Empty if they have not. `fresh_at` is when the owner said it, if they did: they may always say a thing again."""
    if context.excluded.blocks_text(note.text, fresh_at):
        return "forgotten"
    for editor in editors.values():
        known = editor.ledger
        if note.id in known.rejected:
            return "declined"
        gone = [(made.note, made.time) for made in known.removed.values()]
        gone += known.withdrawn.values() if is_new else ()
        for old, time in gone:
            is_stale = fresh_at is None or fresh_at < time
            if (is_stale and old.id == note.id) or _rewords(editor, old, note, evidence, is_stale):
                return "removed"
        deleted_by_hand = known.placed - editor.live.keys() - {made.note.id for made in editor.changes}
        if is_new and any(_rewords(editor, known.latest[key], note, evidence, False) for key in deleted_by_hand):
            return "removed"
        if fresh_at is None and is_new and any(old.id == note.id for old in notes.read(editor.layer).retired):
            return "outdated"
    return ""


def _rewords(editor: Editor, old: Note, new: Note, evidence: Sequence[Evidence], is_stale: bool) -> bool:
    """A tool may save a note before its turn is distilled, and the distillation then words it differently."""
    shared = [
        b.quote
        for a in editor.ledger.sources.get(old.id, ())
        if a.quote or old.place == "rejected"  # not the turn in which it was removed: that may say what holds now
        for b in evidence
        if (a.key == b.key or (is_stale and a.session == b.session)) and (a.quote in b.quote or b.quote in a.quote)
    ]
    # One sentence can give two notes. But "forget that" is about what was said, however a note words it.
    removal = shared and editor.ledger.removed.get(old.id)
    wordings = [new.text, *(shared if removal and removal.author in ("tool", "distillation") else ())]
    first, others = set(terms(old.text)), (set(terms(text)) for text in wordings)
    return bool(shared) and any(2 * len(first & second) >= min(len(first), len(second)) for second in others)
