"""Which conversations the plugin Channel Core has brought in from a chat service. Its file is only read."""

from __future__ import annotations

from contextlib import closing
from functools import lru_cache
from pathlib import Path

import apsw

from dsh_memory.store import disk

_TABLES = ("bindings", "receipts", "archived_dm_sessions")
_BUSY_MS = 200


def state_file(home: Path) -> Path:
    return home / "channel-core" / "state.sqlite"


def lists(home: Path, session: str) -> bool:
    """Raises OSError if the file is there and cannot be read."""
    path = state_file(home)
    stamp = disk.stamp(path)
    return stamp is not None and _lists(path, session, (stamp, disk.stamp(f"{path}-wal")))


@lru_cache(256)
def _lists(path: Path, session: str, version: object) -> bool:
    try:
        with closing(apsw.Connection(str(path), flags=apsw.SQLITE_OPEN_READONLY)) as database:
            database.set_busy_timeout(_BUSY_MS)
            present = {name for (name,) in database.execute("SELECT name FROM sqlite_master")}
            queries = (f"SELECT 1 FROM {table} WHERE session_id = ? LIMIT 1" for table in _TABLES if table in present)
            return any(database.execute(query, (session,)).fetchall() for query in queries)
    except apsw.Error as error:
        raise OSError(f"{path}: {error}") from None
