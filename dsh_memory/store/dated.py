"""A layer by day: which diaries, letters, journals, dreams, reviews and conversations each day has."""

from __future__ import annotations

import datetime as dt
import re
from collections.abc import Iterator

from msgspec import Struct

from dsh_memory.store import blocks, disk, episodes, markdown, passages, sections, turns
from dsh_memory.store.layer import DREAMS, PUBLISHED, Layer
from dsh_memory.store.records import KINDS, Logged, Source
from dsh_memory.store.secrets import redact

# Where a day is kept more than once, the copy in the earliest folder is shown.
_FOLDERS = ("", "diary", "letters", "weekly", ".archive/daily", "history/daily", "history/weekly")
_SUMMARIES = ("episodes", "short-term")
_BULLET_DAY = re.compile(r"^- (\d{4}-\d\d-\d\d) ", re.MULTILINE)
_OPENING_CHARS = 120


class Writing(Struct, frozen=True):
    """A whole file or, for a dream, one `block` of it."""

    day: dt.date
    source: Source
    file: str
    block: str = ""


class Talk(Struct, frozen=True):
    """One conversation on one day. Once its turns have left the log, it has no `time` and no `messages`."""

    session: str
    opening: str
    time: dt.datetime | None = None
    messages: int = 0


def version(layer: Layer) -> object:
    """Differs after any change of ours, any edit of a note, and any new or deleted file."""
    names = (*filter(None, passages.WATCHED_FOLDERS), *map(layer.note_file, KINDS), PUBLISHED, DREAMS)
    return [disk.stamp(layer.root), *map(layer.stamp, names)]


def writings(layer: Layer) -> list[Writing]:
    found: dict[tuple[dt.date, Source], Writing] = {}
    for writing in (*_files(layer), *_dreams(layer)):
        found.setdefault((writing.day, writing.source), writing)
    return list(found.values())


def _files(layer: Layer) -> Iterator[Writing]:
    for folder in _FOLDERS:
        for name in layer.names(folder, deep=bool(folder)):
            if (day := turns.day_of(name)) and (source := passages.source_of(name)) != "file":
                yield Writing(day, source, name)


def _dreams(layer: Layer) -> Iterator[Writing]:
    for name in (DREAMS, *layer.names("history/dreams", deep=True)):
        for part in blocks.read(layer, name):
            if day := turns.day_of(part.id.removeprefix("dream-")):
                yield Writing(day, "dream", name, part.id)


def text_of(layer: Layer, writing: Writing) -> str:
    if not writing.block:
        return sections.readable(layer, writing.file)
    bodies = (part.body for part in blocks.read(layer, writing.file) if part.id == writing.block)
    return redact(markdown.unescape("\n\n".join(bodies)))


def days_with_talk(layer: Layer) -> set[dt.date]:
    return {*turns.logged_days(layer), *_summarised(layer)}


def talks(layer: Layer, day: dt.date) -> list[Talk]:
    """The latest first."""
    name = turns.log_file(day)
    logged = layer.remember(("talks", day), layer.stamp(name), lambda: _logged_talks(layer, day))
    known = {talk.session for talk in logged}
    return logged + [talk for talk in _summarised(layer).get(day, ()) if talk.session not in known]


def _logged_talks(layer: Layer, day: dt.date) -> list[Talk]:
    by_session: dict[str, list[Logged]] = {}
    for message in sorted(turns.on_day(layer, day), key=lambda message: message.time.timestamp()):
        by_session.setdefault(message.session, []).append(message)
    return [
        Talk(session, episodes.shorten(redact(said[0].text), _OPENING_CHARS), said[0].time, len(said))
        for session, said in reversed(by_session.items())
    ]


def _summarised(layer: Layer) -> dict[dt.date, list[Talk]]:
    """Summaries outlive the turn log. A line that is only appended belongs to a day that the log still has."""

    def gather() -> dict[dt.date, list[Talk]]:
        by_day: dict[dt.date, dict[str, Talk]] = {}
        for name in (name for folder in _SUMMARIES for name in layer.names(folder)):
            for day, talk in _summary(layer, name).items():
                by_day.setdefault(day, {}).setdefault(talk.session, talk)
        return {day: list(found.values()) for day, found in by_day.items()}

    return layer.remember("summarised", [layer.stamp(folder) for folder in _SUMMARIES], gather)


def _summary(layer: Layer, name: str) -> dict[dt.date, Talk]:
    stamp, session = layer.stamp(name), episodes.session_of(name.removeprefix("short-term/"))

    def parse() -> dict[dt.date, Talk]:
        text, zone, firsts = layer.text(name), layer.settings.zone, dict[dt.date | None, int]()
        for found in _BULLET_DAY.finditer(text):
            firsts.setdefault(turns.day_of(found[1]), found.start())
        if not firsts and stamp and text.strip():  # another plugin's file, whose lines have no dates
            firsts[dt.datetime.fromtimestamp(stamp[0] / 1e9, zone).date()] = 0
        return {day: Talk(session, _opening(text[at : at + 2000], zone)) for day, at in firsts.items() if day}

    return layer.remember(("summary", name), stamp, parse)


def _opening(text: str, zone: dt.tzinfo) -> str:
    entry = next((entry for entry in markdown.parse(text) if entry.text), markdown.Entry(""))
    episode = episodes.episode_of(entry, zone)
    return episodes.shorten(episode.text if episode else redact(entry.text), _OPENING_CHARS)
