"""Reading notes: from the seven files, from MEMORY.md and from the archive."""

from __future__ import annotations

import datetime as dt
import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import cache, cached_property
from itertools import chain
from typing import TypeVar

from msgspec.structs import replace

from dsh_memory.store import blocks, derived, disk, ledger, markdown, outline, removals
from dsh_memory.store.layer import LOCAL, PUBLISHED, Layer
from dsh_memory.store.markdown import Entry
from dsh_memory.store.records import ARCHIVED, KINDS, Kind, Note, Trust
from dsh_memory.text.redact import MARKER, redact
from dsh_memory.text.strings import folded

MAX_NOTE_CHARS = 2000
PROJECT_MARK = "project"  # a line of the global list of projects, which is no note
_ARCHIVE_NAME = re.compile(rf"archive/({'|'.join(KINDS)})-\d{{4}}\.md")
_CASED = re.compile(r"(?<![\w-])--?[A-Za-z]\w*|(?:(?<=\d)|(?<=\d ))[A-Za-z]{1,3}\b", re.ASCII)
_T = TypeVar("_T")
_Sorted = tuple[dict[str, Note], list[Note]]
_SOURCE_LINE = re.compile(r"\s*(来源[：:]|Source:|<!--)")


def note_id(text: str) -> str:
    return markdown.text_hash(text)


def cased_words(text: str) -> tuple[str, ...]:
    """The flags and units in `text`, whose case has a meaning: -d is not -D, nor 5 Mb 5 MB."""
    return tuple(_CASED.findall(unicodedata.normalize("NFKC", text)))


def identity(text: str) -> tuple[str, tuple[str, ...]]:
    """Equal for two texts that are one note."""
    return folded(text).rstrip(".。!"), cased_words(text)


def own_words(note: Note) -> str:
    """Without its context. The id is made of these, so that it outlives a change of heading."""
    return note.text.removeprefix(note.context)


def among(note: Note, others: Mapping[str, Note]) -> Note:
    """`note` with its id beside `others`: the second of two that differ only in case or context gets one of its own."""
    if MARKER in note.text and (twin := next((old for old in others.values() if old.text == note.text), None)):
        return replace(note, id=twin.id)  # which may be older than its mask
    plain, cased = note_id(own_words(note)), _cased_id(note.text)
    is_taken = plain in others and identity(others[plain].text) != identity(note.text)
    return replace(note, id=cased if is_taken or cased in others else plain)


def _cased_id(text: str) -> str:
    return disk.digest(repr(identity(text)), 10)


def archive_file(kind: Kind, year: int) -> str:
    return f"archive/{kind}-{year:04}.md"


def archive_files(layer: Layer) -> list[str]:
    return [name for name in layer.names("archive") if _ARCHIVE_NAME.fullmatch(name)]


def _current_files(layer: Layer) -> list[str]:
    local = (name for name in layer.names(LOCAL.rstrip("/")) if kind_of(layer, name))
    return [PUBLISHED, *map(layer.note_file, KINDS), *local]


def files(layer: Layer) -> list[str]:
    """Every file that can hold a note. Of two lines for one note, the first counts."""
    return _current_files(layer) + archive_files(layer)


def kind_of(layer: Layer, name: str) -> Kind | None:
    """The kind of note that the file `name` holds, if it is a note file or one of our archives."""
    archived, name = _ARCHIVE_NAME.fullmatch(name), name.removeprefix(LOCAL)
    return next((kind for kind in KINDS if name == layer.note_file(kind) or (archived and archived[1] == kind)), None)


def line_of(note: Note, given: str = "") -> str:
    """`given` is the context that its place in the file gives the line."""
    in_context = note.context == given
    marks = (
        *([note.kind] if note.place == "published" and note.kind != "facts" else []),
        *([note.place] if note.place in ARCHIVED else []),
        *(["inferred"] if note.trust == "inferred" else []),
        *(["cased"] if note.id == _cased_id(note.text) else []),
        *(["under", str(outline.colons(note.context))] if not in_context else []),
        *(["until", note.until.isoformat()] if note.until else []),
    )
    return markdown.bullet(own_words(note) if in_context else note.text, note.date, marks)


def note_of(layer: Layer, name: str, kind: Kind, entry: Entry, known: ledger.Ledger | None = None) -> Note:
    """The note as its line has it. Only the ledger can tell `quoted` from `user`.

    `known` is the ledger of a file that is not the layer's own.
    """
    until = None
    with suppress(ValueError, IndexError):
        until = dt.date.fromisoformat(entry.marks[entry.marks.index("until") + 1])
    context = "" if entry.context and _is_ours(known or ledger.read(layer), entry) else entry.context
    text = redact(context + entry.text)
    if "under" in entry.marks:
        with suppress(ValueError, IndexError, OverflowError):
            context = outline.context_in(text, int(entry.marks[entry.marks.index("under") + 1]))
    context = context and redact(context)
    trust: Trust = "inferred" if "inferred" in entry.marks else "user"
    own_id = _cased_id(text) if "cased" in entry.marks else note_id(text.removeprefix(context))
    if MARKER in text and not context and "cased" not in entry.marks:
        own_id = (known or ledger.read(layer)).masked_ids.get(own_id, own_id)
    note = Note(own_id, kind, layer.scope, entry.date, text, trust, until, context=context * text.startswith(context))
    if name == PUBLISHED:
        marked = next((kind for kind in KINDS if kind in entry.marks), kind)
        return replace(note, kind=marked, trust="published", place="published")
    if name.startswith("archive/"):
        return replace(note, place=next((place for place in ARCHIVED if place in entry.marks), "overflowed"))
    return note


def _is_ours(known: ledger.Ledger, entry: Entry) -> bool:
    """The first release added its lines at the end of a file, under whatever heading was last."""
    added = known.added.get(note_id(entry.text))
    return bool(added and (added.date, added.context) == (entry.date, "") and entry.raw.startswith("- "))


def is_note(entry: Entry) -> bool:
    return bool(entry.text) and not entry.is_label and PROJECT_MARK not in entry.marks


def published_entries(part: blocks.Part) -> list[Entry]:
    """The facts in a block of MEMORY.md, without the lines that say where they came from."""
    lines = [line for line in part.body.split("\n") if not _SOURCE_LINE.match(line)]
    return [entry for entry in markdown.parse("\n".join(lines)) if entry.text] if part.id else []


def source_lines(part: blocks.Part) -> list[str]:
    return [line for line in part.body.split("\n") if _SOURCE_LINE.match(line)]


def kept(layer: Layer, name: str, what: str, shape: type[_T], compute: Callable[[], _T]) -> _T:
    """Something that is worked out from the file `name`, and only again when that has changed."""
    key = f"{what} of {name}"
    return layer.cached(key, layer.stamp(name), lambda: derived.kept(layer, key, [(layer, name)], shape, compute))


def in_file(layer: Layer, name: str) -> list[Note]:
    @cache
    def entries() -> list[Entry]:
        parts = blocks.read(layer, name)
        if name == PUBLISHED:
            return [entry for part in parts for entry in published_entries(part) if is_note(entry)]
        return list(filter(is_note, markdown.parse("".join(part.raw for part in parts))))

    def notes_of(found: Iterable[Entry]) -> list[Note]:
        kind, first = kind_of(layer, name) or "facts", dict[str, Note]()
        parsed = (note_of(layer, name, kind, entry) for entry in found)
        return [note if first.setdefault(note.id, note) is note else among(note, first) for note in parsed]

    def line_hashes() -> list[str]:
        return [removals.line_hash(name, entry) for entry in entries()]

    def standing() -> list[Note]:
        written = kept(layer, name, "notes", list[Note], lambda: notes_of(entries()))
        removed = removals.removed_lines(layer)
        if not removed or removed.isdisjoint(kept(layer, name, "lines", list[str], line_hashes)):
            return written
        revived = removals.revived(layer, name, entries())
        return notes_of(entry for entry in entries() if entry not in revived)

    return layer.cached(("notes", name), (layer.stamp(name), layer.stamp(removals.FILE)), standing)


def is_hidden(note: Note, known: ledger.Ledger) -> bool:
    """Whether an import took it out of use, although its block still stands in MEMORY.md."""
    return note.place == "published" and note.id in known.removed and known.removed[note.id].reason == "hidden"


class Notebook:
    """A layer's notes. Those of the archive, which grows with the years, are read only if they are asked for."""

    def __init__(
        self, found: Iterable[Note], known: ledger.Ledger, accepted: bool, archive: Callable[[], Iterable[Note]] = tuple
    ) -> None:
        self._known, self._accepted, self._archive = known, accepted, archive
        self._first = self._sorted(found, {}, [])
        self.in_use = newest_first([note for note in self._first[0].values() if note.place != "overflowed"])

    def _sorted(self, found: Iterable[Note], live: dict[str, Note], retired: list[Note]) -> _Sorted:
        known = self._known
        for note in found:
            if is_hidden(note, known):
                continue
            if not self._accepted and note.id not in known.vouched:
                note = replace(note, trust="inferred")
            elif note.trust == "user" and note.id in known.quoted:
                note = replace(note, trust="quoted")
            if note.place in ("replaced", "expired"):
                retired.append(note)
            elif live.setdefault(note.id, note).context != note.context:
                note = among(note, live)
                live.setdefault(note.id, note)
        return live, retired

    @cached_property
    def _all(self) -> _Sorted:
        return self._sorted(self._archive(), dict(self._first[0]), list(self._first[1]))

    @property
    def live(self) -> dict[str, Note]:
        """Published, current or overflowed: what is still held to be true."""
        return self._all[0]

    @property
    def retired(self) -> list[Note]:
        """Replaced or expired. A note is here once for each period."""
        return self._all[1]


def newest_first(notes: list[Note]) -> list[Note]:
    """Within a day, a later line is newer, except among events. Steps and other dependent items keep their order."""
    ranked = [((n.date or dt.date.min, -i if n.kind == "events" or n.context else i), n) for i, n in enumerate(notes)]
    return [note for _, note in sorted(ranked, key=lambda pair: pair[0], reverse=True)]


def read(layer: Layer, *, as_written: bool = False) -> Notebook:
    """`as_written` leaves out the distrust of a cloned repository, which must never be written back."""
    current, accepted = _current_files(layer), as_written or layer.accepted
    version = [(name, layer.stamp(name)) for name in (*current, ledger.FILE, removals.FILE)], layer.stamps("archive")

    def held_in(names: list[str]) -> Iterable[Note]:
        return chain.from_iterable(in_file(layer, name) for name in names)

    def build() -> Notebook:
        return Notebook(held_in(current), ledger.read(layer), accepted, lambda: held_in(archive_files(layer)))

    return layer.cached(("notebook", accepted), version, build)
