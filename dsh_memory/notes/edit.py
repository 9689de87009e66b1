"""What a person does to notes: add, edit, move and remove."""

from __future__ import annotations

import datetime as dt
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from msgspec.structs import replace

from dsh_memory.core.context import Context
from dsh_memory.i18n import DshMemoryError
from dsh_memory.store import ledger, notes
from dsh_memory.store.editor import Editor
from dsh_memory.store.records import KINDS, Kind, Note
from dsh_memory.text.redact import redact
from dsh_memory.text.strings import one_line, well_formed

_SHORTEST_ID = 4


def checked_kind(kind: object) -> Kind:
    for known in KINDS:
        if kind == known:
            return known
    raise DshMemoryError("input.choice", name="kind", value=str(kind)[:40], allowed=", ".join(KINDS))


def checked_text(text: object) -> str:
    """The text as a note holds it: on one line, and without secrets."""
    if not isinstance(text, str) or not well_formed(text[: notes.MAX_NOTE_CHARS + 1]).strip():
        raise DshMemoryError("input.noText")
    if len(text) > notes.MAX_NOTE_CHARS:
        raise DshMemoryError("input.tooLong", length=len(text), limit=notes.MAX_NOTE_CHARS)
    # The second pass finds what only joining the lines has made recognisable; reading would find it too.
    return redact(one_line(redact(well_formed(text))))


def in_use(context: Context, kind: str | None = None, scope: str | None = None) -> list[Note]:
    """Newest first, the project's before the global ones."""
    wanted = None if kind is None else checked_kind(kind)
    return [note for layer in context.within(scope) for note in notes.read(layer).in_use if wanted in (None, note.kind)]


def live(context: Context, scope: str | None = None) -> list[Note]:
    """The notes in use, and those that have overflowed into the archive."""
    return [note for layer in context.within(scope) for note in notes.read(layer).live.values()]


def held(context: Context, scope: str | None = None) -> list[Note]:
    """The notes that wait for review, newest first."""
    return [hold.note for layer in context.within(scope) for hold in reversed(ledger.read(layer).held.values())]


def pick(candidates: list[Note], note_id: str) -> Note:
    """The note with this id, or with the only id that starts so."""
    exact = [note for note in candidates if note.id == note_id]
    found = exact or [note for note in candidates if len(note_id) >= _SHORTEST_ID and note.id.startswith(note_id)]
    if len({note.id for note in found}) > 1:
        raise DshMemoryError("note.ambiguous", id=note_id)
    if not found:
        raise DshMemoryError("note.missing", id=note_id[:40])
    return found[0]


def find(context: Context, note_id: str, scope: str | None = None) -> Note:
    note = pick(live(context, scope) + held(context, scope), note_id)
    if note.place == "held":
        raise DshMemoryError("note.held", id=note.id)
    return note


@contextmanager
def _opened(context: Context, note: Note) -> Iterator[tuple[Editor, Note]]:
    """An editor, and the note as it stands under the lock. An id is a hash of the text, so a stale one is refused."""
    with context.editing("user", [context.layer(note.scope)]) as editors:
        editor = editors[note.scope]
        yield editor, pick(list(editor.live.values()), note.id)


def told_apart(note: Note, others: Mapping[str, Note]) -> Note:
    """An event that has happened before gets its day in its text, as the text is all that an id is made of."""
    if note.kind == "events" and note.id in others and others[note.id].date not in (None, note.date):
        note = replace(note, text=f"{note.text} ({note.date})")
    return notes.among(note, others)


def add(
    context: Context, text: str, kind: str, scope: str, until: dt.date | None = None, cues: Sequence[str] = ()
) -> Note:
    layer, text = context.layer(scope), checked_text(text)
    if until is not None and type(until) is not dt.date:
        raise DshMemoryError("input.day", value=str(until)[:40])
    note = Note(notes.note_id(text), checked_kind(kind), layer.scope, context.now().date(), text, "user", until)
    with context.editing("user", [layer]) as editors:
        editor = editors[layer.scope]
        note = told_apart(note, editor.live)
        known = editor.live.get(note.id)
        if known is None:
            editor.put("add", editor.held[note.id].after if note.id in editor.held else None, note, cues=cues)
        elif known.place == "published":
            return known
        else:  # typing it again makes it the user's own
            still_valid = known.until and known.until >= editor.now.date()
            note = replace(note, date=known.date, until=until or (known.until if still_valid else None))
            if note != known or cues or not layer.accepted:
                editor.put("edit", known, note, cues=cues)
    return note


def _reworded(old: Note, text: str, today: dt.date) -> Note:
    """An item keeps its context, unless the context is the very part that was reworded."""
    own = notes.own_words(old)
    if not old.context or (text != own and text.endswith(own) and text.removesuffix(own).endswith((": ", "："))):
        return replace(old, text=text, date=old.date or today, context=old.context * text.startswith(old.context))
    # No date is added: it would take a step out of its order.
    return replace(old, text=checked_text(old.context + text.removeprefix(old.context)))


def edit(context: Context, note_id: str, text: str, scope: str | None = None) -> Note:
    text = checked_text(text)
    with _opened(context, find(context, note_id, scope)) as (editor, old):
        others = {key: note for key, note in editor.live.items() if key != old.id}
        new = notes.among(_reworded(old, text, editor.now.date()), others)
        if old.place != "published":
            new = replace(new, trust="user", place="current")
        if new.id != old.id and new.id in editor.live:
            raise DshMemoryError("note.duplicate", id=new.id)
        if new != old:
            editor.put("edit", old, new)
    return new


def remove(context: Context, note_id: str, scope: str | None = None) -> Note:
    note = find(context, note_id, scope)
    with _opened(context, note) as (editor, old):
        editor.put("remove", old, None)
    return note


def move(context: Context, note_id: str, scope: str) -> Note:
    target = context.layer(scope)
    note = find(context, note_id, "project" if scope == "global" else "global")
    with context.editing("user", context.layers) as editors:
        source, destination = editors[note.scope], editors[target.scope]
        old = pick(list(source.live.values()), note.id)
        new = notes.among(replace(old, scope=target.scope), destination.live)
        if new.id not in destination.live:
            doubt = source.doubts[old.id].doubt if old.id in source.doubts else None
            destination.put("move", None, new, doubt=doubt, **source.ledger.about(old.id))
        source.put("move", old, None)
    return destination.live[new.id]
