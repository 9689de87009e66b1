"""Reading a database of ours as the bytes that are on disk."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path

from dsh_memory.search import database, rows
from dsh_memory.store import disk

_PIECE_BYTES = 1 << 16
_OVERLAP_BYTES = 1 << 10
_BLOCKS_AT_ONCE = 20


def pieces(path: Path) -> Iterator[bytes]:
    """The file, its write-ahead log and, of a search index, its blocks unpacked.

    Through SQLite, since closing a file of our own would release its locks.
    """
    with database.explained(path), closing(database.connect(path, database.WRITE_SECONDS)) as connection:
        is_index = (database.identity_of(connection) or "").startswith(f"{database.FORMAT} ")  # also opens the log
        for which, suffix in enumerate(("", "-wal")):
            for offset in range(0, (disk.stamp(f"{path}{suffix}") or (0, 0, 0))[1], _PIECE_BYTES):
                yield connection.read("main", which, offset, _PIECE_BYTES + _OVERLAP_BYTES)[1]
        packed = rows.blocks(connection, "basis_size NOT NULL") if is_index else iter(())
        while piece := b"\n".join(block.own_bytes() for block in islice(packed, _BLOCKS_AT_ONCE)):
            yield piece
