"""Model-written prose (diary, letter, journal, dream, review), each passage with a record of its sources."""

from __future__ import annotations

import datetime as dt
from collections.abc import Callable, Collection, Container, Iterable
from functools import lru_cache

from msgspec import Struct

from dsh_memory.store import blocks, derived, disk, markdown, safety_copy, sweep
from dsh_memory.store.editor import Editor
from dsh_memory.store.layer import Layer
from dsh_memory.store.ledger import Author
from dsh_memory.store.transaction import Transaction
from dsh_memory.store.transaction import change as changing
from dsh_memory.text.redact import redact
from dsh_memory.text.strings import one_line, well_formed

FILE = ".state/sources.jsonl"
BATCH = "batch-"  # begins the id of a distillation's record, which names its messages once for all that it wrote
FOLDERS = {"diary": "diary", "letter": "letters"}


class Section(Struct, frozen=True, omit_defaults=True):
    """`sources` are message keys, or the ids of other sections. `digest` tells whether a person has edited it."""

    id: str
    file: str
    time: dt.datetime
    sources: tuple[str, ...]
    digest: str
    change: str = ""  # set where `undo` can take it back
    author: Author = "job"
    keywords: tuple[str, ...] = ()
    cues: tuple[str, ...] = ()
    opening: str = ""  # an episode: the id of the message that began its exchange


def digest_of(body: str) -> str:
    return disk.digest(one_line(body))


def prose(text: str) -> str:
    """Model-written or quoted text, made safe to stand in a block."""
    lines = markdown.escape(redact(well_formed(text))).strip().splitlines()
    # Git would take these for conflict markers, and so would we.
    return "\n".join(f"\\{line}" if line.startswith(("<<<<<<<", ">>>>>>>", "|||||||")) else line for line in lines)


def write(
    transaction: Transaction,
    name: str,
    block: str,
    body: str,
    *,
    sources: Iterable[str],
    now: dt.datetime,
    change: str = "",
    author: Author = "job",
) -> Section:
    """Put `body` in the block `block` of the file `name`, and record where it came from."""
    body = prose(body)
    blocks.put(transaction, name, block, body)
    section = Section(block, name, now, tuple(sources), digest_of(body), change, author)
    transaction.log(FILE, [section])
    return section


def day_file(source: str, day: dt.date) -> str:
    return f"{FOLDERS[source]}/{day.isoformat()}.md"


def add_entry(editor: Editor, source: str, time: dt.datetime, text: str, sources: Iterable[str]) -> None:
    """A new `## HH:MM` section in the diary or the letters of the day of `time`."""
    name, block, body = day_file(source, time.date()), f"{source}-{editor.id}", f"## {time:%H:%M}\n\n{text}"
    write(
        editor.transaction, name, block, body, sources=sources, now=editor.now, change=editor.id, author=editor.author
    )


def _group(name: str) -> str:
    """The messages of a conversation share one key in the index, and so do its episodes."""
    return name.partition("#")[0]


def _keys_of(section: Section) -> list[str]:
    keys = [f"id:{_group(section.id)}", *[f"change:{section.change}"] * bool(section.change)]
    if not section.file.startswith("episodes/"):
        keys += {f"from:{_group(source)}" for source in section.sources}
    return keys + ["keywords"] * bool(section.keywords)


class Sections:
    """The newest record of each section."""

    def __init__(self, log: derived.Log[Section]) -> None:
        self._log = log
        self._of_group = lru_cache(64)(lambda group: {found.id: found for found in log.find([f"id:{group}"])})

    def get(self, section_id: str) -> Section | None:
        return self._of_group(_group(section_id)).get(section_id)

    def __contains__(self, section_id: str) -> bool:
        return self.get(section_id) is not None

    def among(self, section_ids: Collection[str]) -> dict[str, Section]:
        found = self._log.find({f"id:{_group(key)}" for key in section_ids})
        return {section.id: section for section in found if section.id in section_ids}

    def _standing(self, keys: Iterable[str], wanted: Callable[[Section], object]) -> list[Section]:
        ids = {section.id for section in self._log.find(keys) if wanted(section)}
        return list(filter(wanted, self.among(ids).values()))

    def of_changes(self, changes: set[str]) -> list[Section]:
        return self._standing((f"change:{change}" for change in changes), lambda section: section.change in changes)

    def made_from(self, sources: set[str]) -> list[Section]:
        """Episodes apart, which are known by their turns."""
        keys = {f"from:{_group(source)}" for source in sources}
        return self._standing(keys, lambda section: not sources.isdisjoint(section.sources))

    def ids(self, prefix: str) -> set[str]:
        """Not for episodes."""
        return {prefix + rest for rest in self._log.keys(f"id:{prefix}")}

    def change_ids(self, limit: int = -1) -> list[str]:
        """The newest first."""
        return self._log.keys("change:", limit)

    def last_keywords(self, count: int) -> list[tuple[str, ...]]:
        return [section.keywords for section in self._log.find(["keywords"], count)]


def log_of(layer: Layer) -> derived.Log[Section]:
    return layer.cached(FILE, None, lambda: derived.Log(layer, FILE, Section, _keys_of))


def read(layer: Layer) -> Sections:
    def current() -> Sections:
        log_of(layer).catch_up()
        return Sections(log_of(layer))

    return layer.cached("sections", layer.stamp(FILE), current)


def drop(layer: Layer, change_id: str) -> None:
    """Deletes the records of one change. The log may be too large for a transaction, which holds it in memory."""

    def is_kept(line: bytes) -> bool:
        return change_id.encode() not in line or getattr(disk.decode_line(line, Section), "change", "") != change_id

    with changing(layer), safety_copy.noting(layer, FILE, appends=False):
        pieces = (piece.splitlines(keepends=True) for piece in sweep.pieces(layer.path(FILE)))
        disk.replace(layer.path(FILE), (line for lines in pieces for line in lines if is_kept(line)), locked=True)


def readable(layer: Layer, name: str, hidden: Container[str] = ()) -> str:
    """A file for a person to read: without our markers, and with secrets masked."""
    bodies = (
        markdown.unescape(part.body).lstrip(markdown.BOM) for part in blocks.read(layer, name) if part.id not in hidden
    )
    return redact("\n\n".join(filter(None, bodies)))
