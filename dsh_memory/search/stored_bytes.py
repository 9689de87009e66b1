"""Reading an index as the bytes that are on disk."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from dsh_memory.search import database
from dsh_memory.store import disk

_PIECE_BYTES = 1 << 16
_OVERLAP_BYTES = 1 << 10


def pieces(path: Path) -> Iterator[bytes]:
    """The file and its write-ahead log. Through SQLite, since closing a file of our own would release its locks."""
    with database.explained(path), closing(database.connect(path, database.WRITE_SECONDS)) as connection:
        database.identity_of(connection)  # opens the log
        for which, suffix in enumerate(("", "-wal")):
            for offset in range(0, (disk.stamp(f"{path}{suffix}") or (0, 0, 0))[1], _PIECE_BYTES):
                yield connection.read("main", which, offset, _PIECE_BYTES + _OVERLAP_BYTES)[1]
