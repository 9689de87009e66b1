"""A bookmark for each open conversation says how much of its transcript the hooks have recorded."""

from __future__ import annotations

import datetime as dt
from collections.abc import Iterator
from pathlib import Path

import msgspec

from dsh_memory.clients.client import folder_in
from dsh_memory.clients.transcript import Position
from dsh_memory.store import disk


class Bookmark(msgspec.Struct):
    agent: str
    session: str  # our name for it
    transcript: str
    workspace: str  # where it was opened: the model's `cd` must not lead to another project's memory
    provider: str
    opened: dt.datetime
    is_resumed: bool  # what ended before it was opened was recorded then, or was never meant to be
    is_new_fork: bool = False
    last_turn: Position = msgspec.field(default_factory=Position)
    recorded: int = 0  # bytes

    @property
    def unread(self) -> int:
        return (disk.stamp(self.transcript) or (0, 0, 0))[1] - self.recorded


def _path(home: Path, session: str) -> Path:
    return folder_in(home) / "open" / f"{disk.digest(session)}.json"


def bookmark_of(home: Path, session: str) -> Bookmark | None:
    return disk.decode_line(disk.read_bytes(_path(home, session)), Bookmark)


def every(home: Path) -> Iterator[Bookmark]:
    found = (disk.decode_line(disk.read_bytes(path), Bookmark) for path in folder_in(home).glob("open/*.json"))
    return filter(None, found)


def save(home: Path, mark: Bookmark) -> None:
    with disk.explained(path := _path(home, mark.session)):
        disk.replace(path, msgspec.json.encode(mark))


def close(home: Path, mark: Bookmark) -> None:
    _path(home, mark.session).unlink(missing_ok=True)
