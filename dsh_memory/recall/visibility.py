"""Who may see what: the one place that decides it, for search, recall and the snapshot."""

from __future__ import annotations

import datetime as dt
from collections.abc import Callable, Iterable
from functools import cache, partial
from typing import get_args

from dsh_memory.core.context import Context
from dsh_memory.i18n import DshMemoryError
from dsh_memory.notes import edit
from dsh_memory.store import derived, episodes, ledger, notes, removals, sections, strangers, turns
from dsh_memory.store.layer import Layer
from dsh_memory.store.records import Evidence, Note, Passage
from dsh_memory.text.strings import folded

Keep = Callable[[Passage, Layer], bool]
_EVERYONE, _IN_A_CHAT = get_args(ledger.Author), ("tool", "distillation")


def note_of(passage: Passage, book: notes.Notebook) -> Note | None:
    if passage.source == "note":
        return book.live.get(passage.id)
    retired = book.retired if passage.source == "archive" else ()
    return next((note for note in retired if passage.key == f"archive:{note.id}:{note.date}:{note.until}"), None)


def require_owner(context: Context, unless_in: str | None = None) -> None:
    """Raises if a conversation with strangers asks for anything but itself, which `unless_in` would name."""
    if context.faces_strangers and not (unless_in and unless_in == context.session):
        raise DshMemoryError("input.ownerOnly")


def shown(context: Context, found: Iterable[Note]) -> list[Note]:
    return [note for note in found if note.trust == "published" or not context.faces_strangers]


def named_note(context: Context, reference: str, *, with_held: bool = False) -> Note:
    """Of the notes that may be shown, the one with this id, or the only one that holds these words."""
    if not reference.strip():
        raise DshMemoryError("tool.missing", name="id")
    candidates = shown(context, edit.live(context) + (edit.held(context) if with_held else []))
    holding = [note for note in candidates if folded(reference) in folded(note.text)]
    if not holding or any(note.id == reference for note in candidates):
        return edit.pick(candidates, reference)
    if len(holding) > 1:
        raise DshMemoryError("note.ambiguous", id=reference[:40])
    return holding[0]


def may_see(context: Context, session: str | None) -> Keep:
    """What an explicit search shows. `session` is the conversation that asks, and None is the owner."""
    # The test runs for each of thousands of candidates, so it looks at each file once.
    book_of, is_logged = cache(notes.read), cache(lambda layer, day: layer.stamp(turns.log_file(day)) is not None)
    hidden = cache(partial(withheld, context))

    def keep(passage: Passage, layer: Layer) -> bool:
        if session is not None and hidden(layer) and not hidden(layer).isdisjoint(_names(passage)):
            return False
        is_draft = passage.source == "episode" and not passage.recallable
        if is_draft and passage.time and layer.settings.raw_enabled and is_logged(layer, passage.time.date()):
            return False  # it only stands in for its turn once that has expired
        if passage.source == "task" and not context.settings.task_tracking:
            return False
        if not context.has_shared_audience or session is None:
            return True
        note = note_of(passage, book_of(layer))
        return note.trust == "published" if note else bool(session) and passage.session == session

    return keep


def may_inject(context: Context, note: Note, today: dt.date) -> bool:
    only_published = context.has_shared_audience or context.settings.auto_recall_trust == "published"
    return not note.has_lapsed(today) and (note.trust == "published" or not only_published)


def muted(context: Context) -> set[str]:
    """The turns that a removed note came from and what was written from them, as message keys and section ids.

    For the owner, strangers' turns are among them.
    """
    layer, removed = context.project, _behind_removals(context.project, context.layers, _EVERYONE)
    if context.has_shared_audience or not (stamp := layer.stamp(strangers.FILE)):
        return removed
    visits = (episodes.section_id(visit.session, visit.turn) for visit in strangers.read(layer))
    return layer.cached("muted for the owner", (stamp, removed), lambda: removed.union(visits))


def withheld(context: Context, layer: Layer | None = None) -> set[str]:
    """The part of `muted` that was removed in a chat. A conversation's tools do not find it either; the owner does."""
    layer = layer or context.project
    return _behind_removals(layer, [layer, *context.layers[1:]], _IN_A_CHAT)


def _behind_removals(layer: Layer, noted_in: list[Layer], authors: tuple[str, ...]) -> set[str]:
    ledgers = [ledger.read(each) for each in noted_in]

    def trace() -> set[str]:
        current = map(ledger.read, noted_in)  # no older than the files by which the result is kept
        removed = ((known, made) for known in current for made in known.removed.values() if made.author in authors)
        found = _turns_of(e for known, made in removed for e in (*known.evidence.get(made.note.id, ()), *made.evidence))
        fresh = found
        while fresh := fresh and {section.id for section in sections.read(layer).made_from(fresh)} - found:
            found |= fresh
        return found

    def kept() -> set[str]:
        logs = [*((each, ledger.FILE) for each in noted_in), (layer, sections.FILE)]
        return derived.kept(layer, f"muted {authors}", logs, set[str], trace)

    return layer.cached(("muted", authors), (*ledgers, layer.stamp(sections.FILE)), kept)


def _names(passage: Passage) -> tuple[str, str, str]:
    return passage.id, passage.key.removeprefix("message:"), episodes.section_id(passage.session, passage.turn)


def newly_withdrawn(context: Context) -> list[ledger.Change]:
    """What a distillation has hidden in the past week at the user's wish. Nobody has told them how to erase it."""
    since = context.now() - dt.timedelta(days=7)
    removed = (made for layer in context.layers for made in ledger.read(layer).removed.values())
    return [made for made in removed if made.author == "distillation" and made.time > since]


def _deleted_by_hand(layer: Layer) -> set[str]:
    """The turns behind notes that a person has deleted or reworded in a file. A branch switch is no such thing."""
    known, book = ledger.read(layer), notes.read(layer)

    def trace() -> set[str]:
        gone = known.among("latest", known.placed - book.live.keys()).values()
        files = {note.id: "MEMORY.md" if note.place == "published" else layer.note_file(note.kind) for note in gone}
        switchable = {name for name in set(files.values()) if layer.project and removals.travels(layer, name)}
        return _turns_of(
            item for key, name in files.items() if name not in switchable for item in known.evidence.get(key, ())
        )

    return layer.cached("deleted by hand", (known, book), trace)


def _ended(layer: Layer, today: dt.date) -> set[str]:
    """The turns behind notes that were replaced, or have lapsed."""
    book = notes.read(layer)

    def trace() -> set[str]:
        ended = [note for note in book.retired if note.id not in book.live]
        ended += (note for note in book.live.values() if note.until and note.has_lapsed(today))
        evidence = ledger.read(layer).among("evidence", (note.id for note in ended))
        return _turns_of(item for items in evidence.values() for item in items)

    return layer.cached("ended", (book, today), trace)


def hidden(context: Context) -> frozenset[str]:
    """What a handoff must not bring back, as message keys and section ids: also the words of a note that has ended."""
    ended = (_ended(layer, context.now().date()) for layer in context.layers)
    return frozenset(muted(context)).union(*ended, *map(_deleted_by_hand, context.layers))


def _turns_of(evidence: Iterable[Evidence]) -> set[str]:
    return {name for e in evidence for name in episodes.keys_of(e)}


def may_recall(context: Context, session: str, today: dt.date) -> Keep:
    """What automatic recall may bring up, whatever the conversation has been given."""
    visible, book_of = may_see(context, session), cache(notes.read)
    unwanted = [found for found in (muted(context), *map(_deleted_by_hand, context.layers)) if found]

    def keep(passage: Passage, layer: Layer) -> bool:
        if passage.source == "note":
            note = note_of(passage, book_of(layer))
            return note is not None and may_inject(context, note, today)
        return (
            context.settings.auto_recall_trust == "all"
            and all(found.isdisjoint(_names(passage)) for found in unwanted)
            and visible(passage, layer)
        )

    return keep
