"""Looking through memory a page at a time: notes by kind, and everything else by day."""

from __future__ import annotations

import datetime as dt
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Generic, Literal, TypeVar

from msgspec import Struct

from dsh_memory.store import dated, notes, sections, topics
from dsh_memory.store.dated import Talk, Writing
from dsh_memory.store.layer import Layer
from dsh_memory.store.records import Kind, Note, Source

T = TypeVar("T")
Shelf = Kind | Literal["all", "archive"]
Strand = Literal["all", "diary", "letters", "journals", "conversations"]
_SOURCES: dict[Strand, tuple[Source, ...]] = {
    "all": ("diary", "letter", "daily", "dream", "weekly", "message", "note"),
    "diary": ("diary",),
    "letters": ("letter",),
    "journals": ("daily", "dream", "weekly"),
    "conversations": ("message",),
}


class Page(Struct, Generic[T], frozen=True):
    items: list[T]
    more: bool


def page(items: Iterable[T], offset: int, limit: int) -> Page[T]:
    found = list(islice(items, offset, offset + limit + 1))
    return Page(found[:limit], len(found) > limit)


def shelf(layer: Layer, name: Shelf) -> list[Note]:
    """The notes in use, all together or of one kind, or those in the archive. Newest first."""
    book = notes.read(layer)

    def archived() -> list[Note]:
        return notes.newest_first([note for note in book.live.values() if note.place == "overflowed"] + book.retired)

    if name == "archive":
        return layer.cached("archive shelf", book, archived)
    return [note for note in book.in_use if name in ("all", note.kind)]


def shelf_sizes(layer: Layer) -> dict[Shelf, int]:
    book = notes.read(layer)
    archived = len(book.live) - len(book.in_use) + len(book.retired)
    return {"all": len(book.in_use), "archive": archived, **Counter[Shelf](note.kind for note in book.in_use)}


def index(layer: Layer) -> str:
    return sections.readable(layer, topics.FILE)


def _notes_by_day(layer: Layer) -> dict[dt.date, list[Note]]:
    book = notes.read(layer)

    def sort() -> dict[dt.date, list[Note]]:
        found: dict[dt.date, list[Note]] = {}
        for note in book.live.values():
            if note.date:
                found.setdefault(note.date, []).append(note)
        return found

    return layer.cached("notes by day", book, sort)


def _writings(layer: Layer, strand: Strand) -> list[Writing]:
    order = _SOURCES[strand]
    return sorted((w for w in dated.writings(layer) if w.source in order), key=lambda w: order.index(w.source))


def _days_of(writing: Writing) -> list[dt.date]:
    return [writing.day + dt.timedelta(days=n) for n in range(7 if writing.source == "weekly" else 1)]


def activity(layer: Layer, strand: Strand) -> Counter[dt.date]:
    """For each day that has anything, how many sorts of thing it has."""
    days = Counter(day for writing in _writings(layer, strand) for day in _days_of(writing))
    days.update(dated.days_with_talk(layer) if "message" in _SOURCES[strand] else ())
    days.update(list(_notes_by_day(layer)) if "note" in _SOURCES[strand] else ())
    return days


def by_day(layer: Layer, strand: Strand, only: dt.date | None) -> Iterator[tuple[dt.date, Writing | Talk | Note]]:
    """Newest day first, and lazily. Notes have their own shelves, so they come only with a chosen day."""
    sources, written = _SOURCES[strand], dict[dt.date, list[Writing]]()
    for writing in _writings(layer, strand):
        written.setdefault(only if only and only in _days_of(writing) else writing.day, []).append(writing)
    talked = dated.days_with_talk(layer) if "message" in sources else set()
    for day in [only] if only else sorted({*written, *talked}, reverse=True):
        talks = dated.talks(layer, day) if day in talked else []
        noted = _notes_by_day(layer).get(day, []) if only and "note" in sources else []
        things: list[Writing | Talk | Note] = [*written.get(day, ()), *talks, *noted]
        yield from ((day, thing) for thing in things)
