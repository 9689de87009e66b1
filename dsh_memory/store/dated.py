"""A layer by day: which diaries, letters, journals, dreams, reviews and conversations each day has."""

from __future__ import annotations

import datetime as dt
import re
import time
from collections.abc import Iterator
from functools import partial

from msgspec import Struct

from dsh_memory.store import blocks, derived, disk, episodes, journals, markdown, passages, turns
from dsh_memory.store.layer import DREAMS, Layer
from dsh_memory.store.records import Logged, Source
from dsh_memory.text.redact import redact
from dsh_memory.text.strings import shorten

_FOLDERS = ("", "diary", "letters", "weekly", ".archive/daily", "history/daily", "history/weekly")
_SUMMARIES = ("episodes", "short-term")
_BULLET_DAY = re.compile(r"^- (\d{4}-\d\d-\d\d) ", re.MULTILINE)
_OPENING_CHARS = 120


class Writing(Struct, frozen=True):
    """A day's diary, letters, journal, dreams or review. `files` are the places in which it is kept."""

    day: dt.date
    source: Source
    files: list[str]


class Talk(Struct, frozen=True):
    """One conversation on one day. Once its turns have left the log, it has no `time` and no `messages`."""

    session: str
    opening: str
    time: dt.datetime | None = None
    messages: int = 0


def version(layer: Layer) -> object:
    """Differs after any change of ours, any edit of a note, and any new or deleted file."""
    return [disk.stamp(layer.root), *map(layer.stamp, passages.watched(layer))]


def _this_minute() -> float:
    """Bounds the life of what is kept by the stamps of folders, as they miss a hand edit deep inside."""
    return time.monotonic() // 60


def writings(layer: Layer) -> list[Writing]:
    def gather() -> list[Writing]:
        found: dict[tuple[dt.date, Source], list[str]] = {}
        for day, source, name in _places(layer):
            found.setdefault((day, source), []).append(name)
        return [Writing(day, source, names) for (day, source), names in found.items()]

    return layer.cached("writings", (version(layer), _this_minute()), gather)


def _places(layer: Layer) -> Iterator[tuple[dt.date, Source, str]]:
    for folder in _FOLDERS:
        for name in layer.names(folder, deep=bool(folder)):
            if (day := turns.day_of(name)) and (source := passages.source_of(name)) != "file":
                yield day, source, name
    for name in (DREAMS, *layer.names("history/dreams", deep=True)):
        days = {journals.day_in(part.id) for part in blocks.read(layer, name)}
        yield from ((day, "dream", name) for day in days if day)


def text_of(layer: Layer, writing: Writing) -> str:
    """What its copies say, each part once. A file of dreams also holds other days'."""
    parts = (part for name in writing.files for part in blocks.read(layer, name))
    own = (part for part in parts if writing.source != "dream" or journals.day_in(part.id) == writing.day)
    bodies = dict.fromkeys(markdown.unescape(part.body).lstrip(markdown.BOM) for part in own)
    return redact("\n\n".join(filter(None, bodies)))


def days_with_talk(layer: Layer) -> set[dt.date]:
    return {*turns.logged_days(layer), *_summarised(layer)}


def talks(layer: Layer, day: dt.date) -> list[Talk]:
    """The latest first."""
    name = turns.log_file(day)
    logged = layer.cached(("talks", day), layer.stamp(name), lambda: _logged_talks(layer, day))
    known = {talk.session for talk in logged}
    names = _summarised(layer).get(day, [])[::-1]  # of a conversation's two files, ours counts
    summarised = sorted({episodes.session_of(name): name for name in names}.items())
    return logged + [Talk(session, _opening(layer, name, day)) for session, name in summarised if session not in known]


def _logged_talks(layer: Layer, day: dt.date) -> list[Talk]:
    by_session: dict[str, list[Logged]] = {}
    for message in sorted(turns.on_day(layer, day), key=lambda message: message.time.timestamp()):
        by_session.setdefault(message.session, []).append(message)
    return [
        Talk(session, shorten(redact(said[0].text), _OPENING_CHARS), said[0].time, len(said))
        for session, said in reversed(by_session.items())
    ]


def _summarised(layer: Layer) -> dict[dt.date, list[str]]:
    """For each day, its conversations' summary files, which outlive the turn log."""

    def gather() -> dict[dt.date, list[str]]:
        by_day: dict[dt.date, list[str]] = {}
        for folder in _SUMMARIES:
            stamps = layer.stamps(folder)
            found = derived.per_file(layer, folder, stamps, list[dt.date], partial(_days_in, layer, stamps))
            for name, days in found.items():
                for day in days:
                    by_day.setdefault(day, []).append(name)
        return by_day

    return layer.cached("summarised", [*map(layer.stamp, _SUMMARIES), _this_minute()], gather)


def _days_in(layer: Layer, stamps: dict[str, disk.Stamp], name: str) -> list[dt.date]:
    """Another plugin's lines may have no dates. Such a file counts for the day on which it was last written."""
    stamp = stamps[name]
    days = list(filter(None, map(turns.day_of, set(_BULLET_DAY.findall(layer.text(name))))))
    return days or ([dt.datetime.fromtimestamp(stamp[0] / 1e9, layer.settings.zone).date()] if stamp[1] else [])


def _opening(layer: Layer, name: str, day: dt.date) -> str:
    text = layer.text(name)
    start = max(text.find(f"- {day} "), 0)
    entry = next((entry for entry in markdown.parse(text[start : start + 2000]) if entry.text), markdown.Entry(""))
    episode = episodes.episode_of(entry, layer.settings.zone)
    return shorten(episode.text if episode else redact(entry.text), _OPENING_CHARS)
