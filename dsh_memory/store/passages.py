"""A layer's files as searchable passages. Only the paths named here are ours: other programs keep files nearby."""

from __future__ import annotations

import datetime as dt
import io
import re
import zlib
from collections.abc import Collection, Iterable, Iterator
from functools import cache
from itertools import islice

from msgspec import Struct

from dsh_memory.i18n import LANGUAGES, catalogue
from dsh_memory.store import (
    actions,
    blocks,
    disk,
    episodes,
    handoffs,
    ledger,
    markdown,
    notes,
    removals,
    sections,
    tasks,
    turns,
    work,
)
from dsh_memory.store.disk import Stamp
from dsh_memory.store.layer import DREAMS, LOCAL, PUBLISHED, THEIRS, Layer
from dsh_memory.store.records import KINDS, Logged, Note, Passage, Source
from dsh_memory.text.redact import redact
from dsh_memory.text.terms import terms

_PASSAGE_CHARS = 1200
_GUESSED_EDITS = 10
_LOG_FILE = re.compile(r".*\.jsonl")
_DAY_FILE = re.compile(r"\d{4}-\d\d-\d\d\.md")
_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_DAYS = re.compile(rf"{_DAY.pattern}(?:, {_DAY.pattern})*")
_CLOCK_HEADING = re.compile(r"#+\s*([01]?\d|2[0-3])[:：]([0-5]\d)\b")
# Each folder of prose, and what its files are. The first match counts.
_PROSE: tuple[tuple[str, Source], ...] = (
    ("diary/", "diary"),
    ("letters/", "letter"),
    ("handoffs/", "handoff"),
    ("episodes/", "episode"),
    ("weekly/", "weekly"),
    ("history/weekly/", "weekly"),
    ("history/daily/", "daily"),
    (".archive/daily/", "daily"),
    ("history/dreams/", "dream"),
    (DREAMS, "dream"),
    ("archive/", "archive"),
)
_FOLDERS = (
    "diary",
    "letters",
    "handoffs",
    "episodes",
    "weekly",
    "history",
    ".archive",
    "archive",
    "local",
    "short-term",
)
_NOTE_FOLDERS = ("archive", "local")
# Below the root, where a searchable file can appear. Each change that we make also passes through .state.
_WATCHED_FOLDERS = (
    *("long-term", ".state", ".raw", *_FOLDERS),
    *(prefix.rstrip("/") for prefix, _ in _PROSE if prefix.count("/") > 1),
)


class Cursor(Struct, frozen=True):
    """How much of a turn log has been read, and the checksum of those bytes."""

    offset: int = 0
    checksum: int = 0


class Reading(Struct):
    """With `appended`, the passages follow those read before; otherwise they are all that the file holds."""

    passages: Iterable[Passage]
    cursor: Cursor = Cursor()
    appended: bool = False


def watched(layer: Layer) -> tuple[str, ...]:
    """The folders and files whose stamps, with the root's, show a new or deleted file and any edit of a note."""
    return (*_WATCHED_FOLDERS, *map(layer.note_file, KINDS), PUBLISHED, DREAMS)


def markdown_files(layer: Layer, only: Collection[str] | None = None) -> dict[str, Stamp]:
    """With `only`, the folders that grow with the years are not listed: of their files, just those named count."""
    found = {name: stamp for name in (*map(layer.note_file, KINDS), PUBLISHED, DREAMS) if (stamp := layer.stamp(name))}
    found |= _stamps(layer, "", _DAY_FILE, only)
    for folder in _FOLDERS:
        found |= _stamps(layer, folder, re.compile(r".*\.md"), None if folder in _NOTE_FOLDERS else only)
    return found


def files(layer: Layer, only: Collection[str] | None = None) -> dict[str, Stamp]:
    """Every file that search covers, notes first."""
    found = markdown_files(layer, only)
    # Which of a file's notes count, and their cues, can change while the file does not.
    for changed in filter(None, map(layer.stamp, (removals.FILE, ledger.FILE))):
        for name in found.keys() & {*map(layer.note_file, KINDS), *(f"{LOCAL}{kind}.md" for kind in KINDS), PUBLISHED}:
            found[name] = (max(found[name][0], changed[0]), *found[name][1:])
    if stamp := layer.stamp(tasks.FILE):
        found[tasks.FILE] = stamp
    if layer.theirs:
        found |= {
            name: at for name, at in _stamps(layer, THEIRS, re.compile(r"(?i).*\.md")).items() if "/." not in name
        }
    if layer.settings.raw_enabled:
        found |= _stamps(layer, ".raw", _LOG_FILE, only)
    return found


def _stamps(
    layer: Layer, folder: str, wanted: re.Pattern[str], only: Collection[str] | None = None
) -> dict[str, Stamp]:
    if only is not None:
        named = (name for name in only if name.rpartition("/")[0].partition("/")[0] == folder)
        return {name: stamp for name in named if wanted.fullmatch(name) and (stamp := layer.stamp(name))}
    found = {}
    for name, entry in layer.scan(folder, deep=bool(folder)):
        if wanted.fullmatch(entry.name):
            try:
                found[name] = disk.stamp_of(entry.stat(follow_symlinks=False))
            except FileNotFoundError:
                continue
    return found


def source_of(name: str) -> Source:
    if _DAY_FILE.fullmatch(name):
        return "daily"
    return next((source for prefix, source in _PROSE if name.startswith(prefix)), "file")


def is_log(name: str) -> bool:
    return name.startswith(".raw/")


def holds_notes(layer: Layer, name: str) -> bool:
    return name == PUBLISHED or (not is_log(name) and notes.kind_of(layer, name) is not None)


def read(layer: Layer, name: str, cursor: Cursor | None = None) -> Reading:
    """The file's passages. Of a turn log that has only grown since `cursor`, just the new ones."""
    if not is_log(name):
        return Reading(list(_document(layer, name)))
    layer.warnings.pop(name, None)
    data = layer.data(name)
    last_line = data.rfind(b"\n") + 1
    if disk.decode_line(data[last_line:], dict) is None:
        data = data[:last_line]  # still being written
    start = cursor.offset if cursor and zlib.crc32(data[: cursor.offset]) == cursor.checksum else 0
    return Reading(_messages(layer, name, data[start:]), Cursor(len(data), zlib.crc32(data)), appended=start > 0)


def _document(layer: Layer, name: str) -> Iterable[Passage]:
    if name == tasks.FILE:
        return _tasks(layer)
    if name == PUBLISHED:
        outside = "".join(part.raw for part in blocks.read(layer, name) if not part.id)
        return [*_notes(layer, name), *_prose(layer, name, outside)]
    if notes.kind_of(layer, name):
        return _notes(layer, name)
    if name.startswith("episodes/"):
        return _episodes(layer, name)
    return (found for part in blocks.read(layer, name) for found in _prose(layer, name, part.body, part.id))


def _midnight(layer: Layer, day: dt.date | None) -> dt.datetime | None:
    return dt.datetime.combine(day, dt.time(), layer.settings.zone) if day else None


def _notes(layer: Layer, name: str) -> Iterator[Passage]:
    known, found = ledger.read(layer), list(notes.in_file(layer, name))
    cues = _cues(known, found)
    for note in found:
        time = _midnight(layer, note.date)
        if note.place in ("replaced", "expired"):
            key = f"archive:{note.id}:{note.date}:{note.until}"
            yield Passage(key, note.id, "archive", note.text, time, recallable=False)
        elif not notes.is_hidden(note, known):
            yield Passage(
                f"note:{note.id}", note.id, "note", note.text, time, cues=cues.get(note.id, ()), is_rule=note.is_rule
            )


def _cues(known: ledger.Indexed, found: list[Note]) -> dict[str, tuple[str, ...]]:
    """By note id. A line that was reworded by hand has those of the line that went, until it is given its own."""
    ids, homes = {note.id for note in found}, {(note.kind, note.place) for note in found}
    cues = known.among("cues", ids)
    typed = [note for note in found if note.id not in known.recorded and note.id not in known.cued]
    expected = known.placed | (known.cued.keys() - known.recorded - known.removed.keys()) if typed else set()
    gone = (known.latest.get(key) or known.cued[key] for key in known.among("cues", sorted(expected - ids)))
    for old in islice((note for note in gone if (note.kind, note.place) in homes), _GUESSED_EDITS):
        words = set(terms(old.text))
        cues |= {new.id: known.cues[old.id] for new in typed if 2 * len(words & {*terms(new.text)}) > len(words)}
    return cues


def _tasks(layer: Layer) -> Iterator[Passage]:
    for task in tasks.read(layer).values():
        titles = dict.fromkeys([task.project, *(event.title for event in task.events)])
        text = "\n".join(filter(None, [*titles, *(event.evidence.quote for event in task.events[-6:])]))
        yield Passage(f"task:{task.id}", task.id, "task", redact(text), task.events[-1].evidence.time)


def _messages(layer: Layer, name: str, data: bytes) -> Iterator[Passage]:
    zone = layer.settings.zone
    for line in io.BytesIO(data):
        if message := disk.decode_line(line, Logged):
            time = message.time if message.time.tzinfo else message.time.replace(tzinfo=zone)
            key, text = f"message:{message.key}", redact(message.text)
            yield Passage(
                *(key, message.id, "message", text, time, message.session, message.speaker, message.turn),
                actions=redact(actions.text_of(message.actions)) if message.actions else "",
            )
        elif text := "\n".join(disk.strings_in(disk.decode_line(line, dict))):  # another plugin's line
            key = f"line:{disk.digest(line.rstrip())}"
            yield Passage(key, key, "message", turns.redact_and_clip(text), _midnight(layer, turns.day_of(name)))


def _episodes(layer: Layer, name: str) -> Iterator[Passage]:
    session, zone = episodes.session_of(name), layer.settings.zone
    for entry in markdown.parse(layer.text(name)):
        if found := episodes.episode_of(entry, zone):
            key = episodes.section_id(session, found.turn)
            record = None if found.draft else sections.read(layer).get(key)
            yield Passage(
                *(key, key, "episode", found.text, found.time, session, "", found.turn),
                recallable=not found.draft,  # a draft only repeats the turn itself
                cues=record.cues if record else (),
                opening=record.opening if record else "",
            )
        elif done := work.of_entry(session, entry, zone):
            yield work.passage_of(done)
        elif entry.text:
            key = f"episode:{session}:{disk.digest(entry.text)}"
            yield Passage(key, key, "episode", redact(entry.text), _midnight(layer, entry.date), session)


def _prose(layer: Layer, name: str, text: str, block: str = "") -> Iterator[Passage]:
    """Passages of a few paragraphs, never across a heading. In a block, their `id` is the block's."""
    source = source_of(name)
    named = _DAY.search(block)
    time = _midnight(layer, turns.day_of(named[0] if named else name))
    session = episodes.session_of(name) if name.startswith("short-term/") else ""
    if source in ("weekly", "dream"):
        text = "\n".join(line for line in text.splitlines() if _DAYS.sub("{days}", line) not in _bookkeeping())
    for heading, body in _chunks(text):
        if time and (clock := _CLOCK_HEADING.match(heading)):
            time = time.replace(hour=int(clock[1]), minute=int(clock[2]))
        elif not _DAY.search(heading):
            body = f"{heading.lstrip('# ')}\n{body}".strip()
        # Keyed by what it says, so that the copies of a day are one passage.
        key = f"{source}:{time and time.date()}:{markdown.text_hash(body, 16)}"
        session = handoffs.session_in(heading) if source == "handoff" else session
        # Later turns may have overtaken a stored handoff, so it is not brought up unasked.
        recallable = source not in ("archive", "handoff")
        yield Passage(key, block or key, source, redact(body), time, session, recallable=recallable)


@cache
def _bookkeeping() -> frozenset[str]:
    """The lines in which a review or a dream lists its days. They are no memory, yet would match every date."""
    strings = [pair for language in LANGUAGES for pair in catalogue(language).items()]
    coverage = [f"- {{days}}: {text}" for key, text in strings if key.startswith("cycle.day.")]
    return frozenset([*coverage, *(text for key, text in strings if key == "cycle.dream.sources")])


def _chunks(text: str) -> Iterator[tuple[str, str]]:
    heading, body = "", ""
    for entry in markdown.parse(text):
        is_heading = not entry.text and entry.raw.startswith("#")
        if body and (is_heading or (entry.text and len(body) + len(entry.raw) > _PASSAGE_CHARS)):
            yield heading, body.strip()
            body = ""
        if is_heading:
            heading = entry.raw.strip()
        elif entry.text:
            if not body:  # a passage may begin in the middle of a list, or under several headings
                body = "".join(f"{lead}\n" for lead in entry.under if lead.rstrip(":： ") not in heading)
            body += "\n".join(markdown.unescape(entry.raw).splitlines()) + "\n"
    if body:
        yield heading, body.strip()
