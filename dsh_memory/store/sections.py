"""Model-written prose (diary, letter, journal, dream, review), each passage with a record of its sources."""

from __future__ import annotations

import datetime as dt
from collections.abc import Callable, Collection, Container, Iterable, Iterator, Sequence
from functools import lru_cache

from msgspec import Struct
from msgspec.structs import astuple

from dsh_memory.store import blocks, derived, disk, episodes, markdown
from dsh_memory.store.editor import Editor
from dsh_memory.store.layer import Layer
from dsh_memory.store.ledger import Author
from dsh_memory.store.records import parse_message_key
from dsh_memory.store.transaction import Transaction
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


class _Summary(Struct, frozen=True, array_like=True):
    turn: int
    digest: str
    opening: int  # a position among the batch's sources
    cues: tuple[str, ...]


class Line(Section, frozen=True, omit_defaults=True):
    """A line of the log. A batch carries its episodes' records, as a line for each would double the size of a store."""

    episodes: tuple[_Summary, ...] = ()


def unpacked(lines: Iterable[Line]) -> Iterator[Section]:
    for line in lines:
        yield Section(*astuple(line)[:-1])
        for summary in line.episodes:
            if 0 <= summary.opening < len(line.sources):
                yield _episode_of(line, summary)


def _episode_of(batch: Section, summary: _Summary) -> Section:
    session, opening = parse_message_key(batch.sources[summary.opening])
    where = (episodes.section_id(session, summary.turn), episodes.file_of(session), batch.time, (batch.id,))
    return Section(*where, summary.digest, batch.change, batch.author, cues=summary.cues, opening=opening)


def packed(records: Iterable[Section]) -> list[Line]:
    """An episode goes into the line before it if that is its batch, and it would come out of it the same."""
    groups: list[tuple[Section, list[_Summary]]] = []
    for record in records:
        if groups and (summary := _summary_in(groups[-1][0], record)):
            groups[-1][1].append(summary)
        else:
            groups.append((record, []))
    return [Line(*astuple(record), episodes=tuple(summaries)) for record, summaries in groups]  # type: ignore[misc]


def _summary_in(batch: Section, record: Section) -> _Summary | None:
    turn = record.id.rpartition("#")[2]
    said = [parse_message_key(key)[1] for key in batch.sources] if record.sources == (batch.id,) else []
    if record.opening not in said or not turn.isdecimal():
        return None
    summary = _Summary(int(turn), record.digest, said.index(record.opening), record.cues)
    return summary if _episode_of(batch, summary) == record else None


def log(transaction: Transaction, records: Iterable[Section]) -> None:
    transaction.log(FILE, packed(records))


def decode(data: bytes) -> list[Section]:
    return list(unpacked(disk.decode_lines(data, Line)))


def retract(transaction: Transaction, records: Sequence[Section], now: dt.datetime) -> None:
    """An empty record takes the place of each, which spares rewriting the log."""
    log(transaction, (Section(record.id, "", now, (), "") for record in records))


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
    log(transaction, [section])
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


def _keys_of(line: Line) -> list[str]:
    keys = [f"id:{_group(line.id)}", *[f"change:{line.change}"] * bool(line.change)]
    origins = set() if line.file.startswith("episodes/") else set(map(_group, line.sources))
    keys += (f"from:{origin}" for origin in origins)
    keys += (f"id:episode:{origin}" for origin in origins if line.episodes)
    return keys + ["keywords"] * bool(line.keywords)


class Sections:
    """The newest record of each section."""

    def __init__(self, log: derived.Log[Line]) -> None:
        self._log = log
        self._of_group = lru_cache(64)(lambda group: {found.id: found for found in self._find([f"id:{group}"])})

    def _find(self, keys: Iterable[str], last: int = 0) -> Iterator[Section]:
        return unpacked(self._log.find(keys, last))

    def get(self, section_id: str) -> Section | None:
        return self._of_group(_group(section_id)).get(section_id)

    def __contains__(self, section_id: str) -> bool:
        return self.get(section_id) is not None

    def among(self, section_ids: Collection[str]) -> dict[str, Section]:
        found = self._find({f"id:{_group(key)}" for key in section_ids})
        return {section.id: section for section in found if section.id in section_ids}

    def _standing(self, keys: Iterable[str], wanted: Callable[[Section], object]) -> list[Section]:
        ids = {section.id for section in self._find(keys) if wanted(section)}
        return list(filter(wanted, self.among(ids).values()))

    def of_changes(self, changes: set[str]) -> list[Section]:
        return self._standing((f"change:{change}" for change in changes), lambda section: section.change in changes)

    def made_from(self, sources: set[str]) -> list[Section]:
        """Episodes apart, which are known by their turns."""
        keys = {f"from:{_group(source)}" for source in sources}
        found = self._standing(keys, lambda section: not sources.isdisjoint(section.sources))
        return [section for section in found if not section.file.startswith("episodes/")]

    def messages_of(self, section_id: str) -> list[str]:
        """The section's sources, with a batch's messages in the place of the batch."""
        named = section.sources if (section := self.get(section_id)) else ()
        batches = {key: found.sources for key in named if key.startswith(BATCH) and (found := self.get(key))}
        return [key for source in named for key in batches.get(source, [source])]

    def ids(self, prefix: str) -> set[str]:
        """Not for episodes."""
        return {prefix + rest for rest in self._log.keys(f"id:{prefix}")}

    def change_ids(self, limit: int = -1) -> list[str]:
        """The newest first."""
        return self._log.keys("change:", limit)

    def last_keywords(self, count: int) -> list[tuple[str, ...]]:
        ids = [line.id for line in self._log.find(["keywords"], count)]
        newest = {line.id: line.keywords for line in self._log.find(f"id:{key}" for key in ids)}
        return [newest[key] for key in ids if newest.get(key)]


def log_of(layer: Layer) -> derived.Log[Line]:
    return layer.cached(FILE, None, lambda: derived.Log(layer, FILE, Line, _keys_of))


def read(layer: Layer) -> Sections:
    def current() -> Sections:
        log_of(layer).catch_up()
        return Sections(log_of(layer))

    return layer.cached("sections", layer.stamp(FILE), current)


def readable(layer: Layer, name: str, hidden: Container[str] = ()) -> str:
    """A file for a person to read: without our markers, and with secrets masked."""
    bodies = (
        markdown.unescape(part.body).lstrip(markdown.BOM) for part in blocks.read(layer, name) if part.id not in hidden
    )
    return redact("\n\n".join(filter(None, bodies)))
