"""Small JSON documents of working state. Losing one loses no memory, so a damaged one starts afresh."""

from __future__ import annotations

import datetime as dt
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import Struct

from dsh_memory.store import disk
from dsh_memory.store.layer import Layer

T = TypeVar("T")
LONGEST_WAIT = 6 * 3600
_MOST_UNANSWERED = 3  # a model that never gives a usable answer is not asked for ever


class Usage(Struct):
    calls: int = 0
    tokens: int = 0


class Failure(Struct):
    code: str
    time: dt.datetime


class Spend(Struct):
    """What background work has cost, over all projects."""

    days: dict[dt.date, Usage] = {}
    rejections: dict[str, int] = {}
    last_error: Failure | None = None


class Backoff(Struct):
    failures: int = 0
    since: float = 0
    seconds: float = 0

    def holds(self, now: dt.datetime) -> bool:
        # A clock that went back must not prolong the wait.
        return 0 <= now.timestamp() - self.since < self.seconds


def backoff(before: Backoff | None, now: dt.datetime, *, free: int = 0) -> Backoff:
    """One more failure: a minute after the `free` ones, then twice as long each time."""
    failures = (before.failures if before else 0) + 1
    return Backoff(failures, now.timestamp(), min(30 * 2 ** min(failures - free, 20), LONGEST_WAIT) * (failures > free))


class Retries(Struct):
    """How distillation stands in one layer. Conversations and turns are named by a hash."""

    routes: dict[str, Backoff] = {}
    conversations: dict[str, Backoff] = {}
    batch_turns: dict[str, int] = {}  # conversations whose batches were split, and to what size
    set_aside: dict[str, Backoff] = {}
    urgent: dict[str, float] = {}  # conversations that were compacted, and when
    checks: dict[str, Backoff] = {}  # conversations whose late check failed
    unanswered: dict[str, int] = {}  # how often that was for an answer with no verdict

    def may_check(self, name: str, now: dt.datetime, *, heed_wait: bool = True) -> bool:
        is_resting = heed_wait and self.checks.get(name, Backoff()).holds(now)
        return not is_resting and self.unanswered.get(name, 0) < _MOST_UNANSWERED

    def record_check(self, name: str, now: dt.datetime, *, failed: bool, unanswered: bool) -> None:
        """A failure lengthens the wait before the next try, and a success ends it."""
        before, count = self.checks.pop(name, None), self.unanswered.pop(name, 0)
        if failed:
            self.checks[name], self.unanswered[name] = backoff(before, now), count + unanswered


def load(path: Path, shape: type[T]) -> T:
    return disk.decode_line(disk.read_bytes(path), shape) or shape()


@contextmanager
def updating(path: Path, shape: type[T]) -> Iterator[T]:
    with disk.explained(path), disk.lock(path.with_suffix(".lock")):
        value = load(path, shape)
        yield value
        disk.replace(path, msgspec.json.encode(value), locked=True)


def retries(layer: Layer) -> Retries:
    return load(layer.cache / "retries.json", Retries)


def updating_retries(layer: Layer) -> AbstractContextManager[Retries]:
    return updating(layer.cache / "retries.json", Retries)
