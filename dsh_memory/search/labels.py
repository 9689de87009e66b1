"""Tokens for a passage's day, its speaker, and which note or exchange it is. No word begins with their `#`."""

from __future__ import annotations

import datetime as dt
from functools import lru_cache

from dsh_memory.store import disk
from dsh_memory.store.episodes import section_id
from dsh_memory.store.records import Passage
from dsh_memory.text.query_dates import Span
from dsh_memory.text.terms import terms

_LONGEST_IN_DAYS = 45


def labels(passage: Passage, zone: dt.tzinfo) -> tuple[str, ...]:
    found = _labels(day_of(passage, zone), passage.speaker)
    return (*found, note_label(passage.id)) if passage.source == "note" else (*found, *episode_labels(passage))


def day_of(passage: Passage, zone: dt.tzinfo) -> int:
    """The day as an ordinal, or 0."""
    try:
        return passage.time.astimezone(zone).toordinal() if passage.time else 0
    except (OverflowError, ValueError):
        return 0


@lru_cache(maxsize=256)
def _labels(day: int, speaker: str) -> tuple[str, ...]:
    return (*((f"#d{day}", _month(day)) if day else ()), *map(speaker_label, name_terms(speaker)))


@lru_cache(maxsize=256)
def name_terms(speaker: str) -> frozenset[str]:
    return frozenset(() if speaker in ("user", "assistant") else terms(speaker))


def speaker_label(term: str) -> str:
    return f"#s{term}"


def note_label(note_id: str) -> str:
    return f"#n{note_id}"


def exchange_label(session: str, turn: int | str) -> str:
    """`turn` is its number or, as imported turns have none, the id of its first message."""
    ending = abs(turn) if isinstance(turn, int) else f"x{disk.digest(turn, 8)}"
    return f"#x{disk.digest(session, 12)}{ending}"  # the index stores once what neighbouring terms begin with


def episode_labels(passage: Passage) -> list[str]:
    """The names of the exchange that a summary is of."""
    if passage.source != "episode" or not passage.recallable or passage.id != section_id(passage.session, passage.turn):
        return []
    return [exchange_label(passage.session, turn) for turn in (passage.turn, passage.opening) if turn]


def span_labels(span: Span) -> set[str]:
    """Labels that cover `span`, and perhaps a little more."""
    first, last = span
    if last - first > _LONGEST_IN_DAYS:
        return {_month(day) for day in (*range(first, last, 28), last)}
    return {f"#d{day}" for day in range(first, last + 1)}


def forget_cached_names() -> None:
    _labels.cache_clear()
    name_terms.cache_clear()


def _month(day: int) -> str:
    date = dt.date.fromordinal(day)
    return f"#m{date.year * 12 + date.month}"
