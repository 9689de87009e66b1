"""A project's run log and its place in the timetable. Both lie in our own folder, and hold no content."""

from __future__ import annotations

import datetime as dt
from contextlib import AbstractContextManager
from typing import Literal

from msgspec import Struct

from dsh_memory.store import disk, state
from dsh_memory.store.layer import Layer

JobKind = Literal["daily", "dream", "weekly"]
Outcome = Literal["ok", "empty", "failed"]
Origin = Literal["manual", "scheduled", "tool"]
_KEPT_RUNS = 500


class Run(Struct, frozen=True):
    """`error` is a fixed code, and `count` the number of journals, dreams or reviews that the run made."""

    id: str
    kind: JobKind
    origin: Origin
    status: Outcome
    error: str
    time: dt.datetime
    duration_ms: int
    count: int
    draft: bool


class JobState(Struct):
    """How one scheduled job stands."""

    since: dt.date  # work from this day on is still owed, however long the host was down
    ran: float = 0
    failures: int = 0  # in a row, since its time last came round


class Timetable(Struct):
    jobs: dict[JobKind, JobState] = {}


class _Log(Struct):
    runs: list[Run] = []


def log(layer: Layer, run: Run) -> None:
    with state.updating(layer.cache / "runs.json", _Log) as known:
        known.runs = [*known.runs, run][-_KEPT_RUNS:]


def read(layer: Layer) -> list[Run]:
    """Newest first."""
    return state.load(layer.cache / "runs.json", _Log).runs[::-1]


def timetable(layer: Layer) -> Timetable:
    return state.load(layer.cache / "timetable.json", Timetable)


def updating_timetable(layer: Layer) -> AbstractContextManager[Timetable]:
    return state.updating(layer.cache / "timetable.json", Timetable)


def lock(layer: Layer, seconds: float) -> AbstractContextManager[None]:
    """Held for a whole run, so that of several hosts one does the work."""
    return disk.lock(layer.cache / "cycle.lock", seconds)
