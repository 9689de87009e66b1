"""The index file of one layer: its schema, its connections, and starting afresh in place."""

from __future__ import annotations

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import apsw
import msgspec

from dsh_memory.i18n import DshMemoryError
from dsh_memory.store import disk

FILE = "index.db"
FORMAT = 6  # raise it when the schema, the terms or the passages of a file change
WRITE_SECONDS = 60
DAMAGE = (apsw.CorruptError, apsw.NotADBError, apsw.SQLError, zlib.error, msgspec.DecodeError, UnicodeDecodeError)

# A passage's id is its file's slot, then its place in the file. So the turns around it have the ids around it, and
# since slots run from notes through new files to old ones, a posting list that is cut short loses the oldest.
PLACE_BITS = 24
NOTE_SLOTS = 4096
# FTS5 stores the steps from one rowid to the next, and most files hold few passages. So the first places of each file
# have rowids that lie close together, which halves the posting lists. The rowids of the others follow from `FAR` on.
NEAR_BITS = 5
FAR = 1 << 32
# `frequencies` is a quick copy of `vocabulary` for the terms in so many passages; the others are quick to count.
# A large build makes it once, at the end; until then `counted` is false.
COMMON = 32
_SCHEMA = """
CREATE TABLE state(identity, revision, passages, counted, vector_revision, compact_pages);
CREATE TABLE files(name BLOB PRIMARY KEY, slot INTEGER UNIQUE, record BLOB) WITHOUT ROWID;
CREATE TABLE passages(first INTEGER PRIMARY KEY, places, checksum, basis_size, basis_checksum, packed);
CREATE INDEX lost ON passages(first) WHERE packed IS NULL;
CREATE TABLE frequencies(term TEXT PRIMARY KEY, doc INTEGER) WITHOUT ROWID;
CREATE VIRTUAL TABLE postings USING fts5(
    terms, content='', detail=none, columnsize=0, tokenize="ascii tokenchars '_+#'");
CREATE VIRTUAL TABLE vocabulary USING fts5vocab(postings, row);
CREATE VIRTUAL TABLE instances USING fts5vocab(postings, instance);
INSERT INTO postings(postings, rank) VALUES('hashsize', 16000000), ('automerge', 8);
CREATE TABLE vectors(serial INTEGER PRIMARY KEY AUTOINCREMENT, id INTEGER, model TEXT, vector BLOB, UNIQUE(id, model));
INSERT INTO state VALUES(?, random(), 0, TRUE, random(), 0);
"""


def rowid_of(number: int) -> int:
    slot, place = divmod(number, 1 << PLACE_BITS)
    return FAR + number if place >> NEAR_BITS else slot << NEAR_BITS | place


def connect(path: Path, seconds: float) -> apsw.Connection:
    connection = apsw.Connection(str(path), apsw.SQLITE_OPEN_READWRITE)
    connection.set_busy_timeout(int(seconds * 1000))
    return connection


def identity_of(connection: apsw.Connection) -> str | None:
    """None for a file that is empty, damaged or not ours."""
    try:
        identity: str | None = connection.execute("SELECT identity FROM state").get
    except DAMAGE:
        return None
    return identity


def prepare(path: Path, identity: str, *, afresh: bool = False) -> None:
    """Leave a usable index at `path`. It is emptied, never replaced, since other processes may have it open."""
    with disk.lock(path.with_suffix(".lock")):
        if not path.exists():
            for suffix in ("-wal", "-shm"):  # those of a deleted index, which somebody may still have open
                Path(f"{path}{suffix}").unlink(missing_ok=True)
            path.touch(mode=0o600)  # SQLite gives its side files the same mode
        connection = connect(path, WRITE_SECONDS)
        try:
            if afresh or identity_of(connection) != identity:
                identity_of(connection)  # SQLite must have tried to read the file, or it leaves WAL mode
                connection.config(apsw.SQLITE_DBCONFIG_RESET_DATABASE, 1)
                connection.execute("VACUUM")
                connection.config(apsw.SQLITE_DBCONFIG_RESET_DATABASE, 0)
                connection.pragma("journal_mode", "wal")
                with writing(connection):
                    connection.execute(_SCHEMA, (identity,))
        finally:
            connection.close()


def open_for_writing(path: Path) -> apsw.Connection:
    connection = connect(path, WRITE_SECONDS)
    # The last changes may be lost in a power cut, and are then read from the files again.
    connection.execute("PRAGMA synchronous=normal; PRAGMA cache_size=-16000")
    connection.pragma("journal_size_limit", 4_000_000)
    return connection


@contextmanager
def writing(connection: apsw.Connection) -> Iterator[None]:
    connection.execute("BEGIN IMMEDIATE")
    try:
        yield
        connection.execute("COMMIT")
    finally:
        if connection.in_transaction:
            connection.execute("ROLLBACK")


def is_loose(connection: apsw.Connection) -> bool:
    """Whether the file has grown by a tenth since `compact`. What is added bit by bit leaves pages half empty."""
    return bool(connection.pragma("page_count") > 1.1 * connection.execute("SELECT compact_pages FROM state").get + 100)


def compact(connection: apsw.Connection) -> None:
    """Rewrite the file, so that nothing deleted stays in posting lists, free pages or the write-ahead log."""
    with writing(connection):
        connection.execute("INSERT INTO postings(postings) VALUES('optimize')")
    connection.pragma("cache_size", -2000)  # VACUUM takes as much again
    connection.execute("VACUUM; UPDATE state SET compact_pages = (SELECT * FROM pragma_page_count)")
    connection.wal_checkpoint(mode=apsw.SQLITE_CHECKPOINT_TRUNCATE)


@contextmanager
def explained(path: Path) -> Iterator[None]:
    try:
        with disk.explained(path):
            yield
    except apsw.BusyError:
        raise disk.Busy("store.busy", path=str(path)) from None
    except (apsw.Error, zlib.error) as error:
        raise DshMemoryError("search.failed", path=str(path), cause=str(error)) from error
