"""Reading another program's SQLite file without touching it."""

from __future__ import annotations

import shutil
import tempfile
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import Any

import apsw

from dsh_memory.i18n import DshMemoryError
from dsh_memory.store import disk

Row = dict[str, Any]
# The latest changes may be in a side file alone.
_SUFFIXES = ("", "-wal", "-journal")


def read_tables(path: Path, names: Iterable[str]) -> dict[str, list[Row]]:
    """The rows of those tables that exist. It reads a private copy, as even a reader makes SQLite write side files."""
    with disk.explained(path), tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "copy")
        stamps = {suffix: disk.stamp(f"{path}{suffix}") for suffix in _SUFFIXES}
        for suffix in filter(stamps.get, stamps):
            shutil.copyfile(f"{path}{suffix}", f"{copy}{suffix}")
        if any(disk.stamp(f"{path}{suffix}") != stamp for suffix, stamp in stamps.items()):
            raise DshMemoryError("import.inUse", path=str(path))
        try:
            with closing(apsw.Connection(str(copy))) as connection:
                present = {row["name"] for row in _rows(connection, "sqlite_master") if row["type"] == "table"}
                return {name: _rows(connection, name) for name in names if name in present}
        except (apsw.Error, UnicodeDecodeError) as error:
            raise DshMemoryError("import.damaged", path=str(path), cause=str(error)) from None


def _rows(connection: apsw.Connection, table: str) -> list[Row]:
    cursor = connection.execute(f'SELECT * FROM "{table}"')
    return [{column: value for (column, _), value in zip(cursor.get_description(), row, strict=True)} for row in cursor]
