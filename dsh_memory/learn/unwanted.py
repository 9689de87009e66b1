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
        if _was_taken_away(editor, note, evidence, fresh_at, is_new=is_new):
            return "removed"
        if fresh_at is None and is_new and any(old.id == note.id for old in notes.read(editor.layer).retired):
            return "outdated"
    return ""


def _was_taken_away(
    editor: Editor, note: Note, evidence: Sequence[Evidence], fresh_at: dt.datetime | None, *, is_new: bool
) -> bool:
    known = editor.ledger
    cited = known.cited_from({item.session for item in evidence})

    def rewords(old: Note, is_stale: bool) -> bool:
        """A tool may save a note before its turn is distilled, and the distillation then words it differently."""
        shared = [
            b.quote
            for a in cited.get(old.id, ())
            if a.quote or old.place == "rejected"  # not the turn in which it was removed: that may say what holds now
            for b in evidence
            if (a.key == b.key or (is_stale and a.session == b.session)) and (a.quote in b.quote or b.quote in a.quote)
        ]
        if not shared:
            return False
        # One sentence can give two notes. But "forget that" is about what was said, however a note words it.
        removal = known.removed.get(old.id)
        wordings = [note.text, *(shared if removal and removal.author in ("tool", "distillation") else ())]
        first, others = set(terms(old.text)), (set(terms(text)) for text in wordings)
        return any(2 * len(first & second) >= min(len(first), len(second)) for second in others)

    gone = [(made.note, made.time) for made in known.removed.values()]
    gone += known.withdrawn.values() if is_new else ()
    for old, time in gone:
        is_stale = fresh_at is None or fresh_at < time
        if (is_stale and old.id == note.id) or rewords(old, is_stale):
            return True
    deleted_by_hand = (cited.keys() & known.placed) - editor.live.keys() - {made.note.id for made in editor.changes}
    return is_new and any(rewords(known.latest[key], False) for key in deleted_by_hand)
