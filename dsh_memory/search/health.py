"""Whether an index is sound, found without changing or creating a file."""

from __future__ import annotations

from contextlib import closing
from pathlib import Path

import apsw

from dsh_memory.search import database
from dsh_memory.store.layer import Layer


def damage(layer: Layer) -> str:
    """What is wrong with the layer's index. Nothing is if there is none, as the next search builds it."""
    path = layer.cache / database.FILE
    if not path.exists():
        return ""
    # Without `immutable`, opening an index that nobody has open would leave side files behind.
    mode = "mode=ro" if Path(f"{path}-wal").exists() else "immutable=1"
    flags = apsw.SQLITE_OPEN_READONLY | apsw.SQLITE_OPEN_URI
    try:
        with closing(apsw.Connection(f"{path.as_uri()}?{mode}", flags)) as connection:
            connection.set_busy_timeout(database.WRITE_SECONDS * 1000)
            verdict = str(connection.execute("PRAGMA quick_check(1)").get)
    except apsw.Error as error:
        return str(error)
    return "" if verdict == "ok" else " ".join(verdict.split())
