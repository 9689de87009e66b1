"""What is worked out from large files, kept in the layer's cache so that a new process need not read them again.

Each piece names the state of the files that it came from, and is made afresh when it is missing, damaged or outdated.
"""

from __future__ import annotations

import io
import os
import shutil
import threading
import zlib
from collections import defaultdict
from collections.abc import Callable, ItemsView, Iterable, Iterator, Mapping, Sequence, ValuesView
from contextlib import closing, suppress
from functools import cached_property
from pathlib import Path
from typing import IO, Any, Generic, TypeVar

import apsw
import msgspec

from dsh_memory.i18n import DshMemoryError
from dsh_memory.store import disk
from dsh_memory.store.layer import Layer
from dsh_memory.text.strings import well_formed

T = TypeVar("T")
R = TypeVar("R")
_Fetch = Callable[[list[str]], Mapping[str, T]]
FORMAT = 2  # raise it when a line of a log or of a note file comes to be read differently, as by new redaction
SMALL_BYTES = 16_000  # a smaller log is as quickly read again; Markdown is slower to parse
_PIECE_BYTES = 2_000_000
_QUICK_BYTES = 3_000_000
_FEW_FILES = 100
_TAIL_BYTES = 500
_SCHEMA = """
CREATE TABLE IF NOT EXISTS state(record BLOB);
CREATE TABLE IF NOT EXISTS lines(key TEXT PRIMARY KEY, offsets TEXT) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS facts(name TEXT, key TEXT, value BLOB, UNIQUE(name, key));
"""
_encode = msgspec.json.Encoder().encode


def _folder(layer: Layer) -> Path:
    return layer.cache / "derived"


class _Origin(msgspec.Struct):
    format: int
    stamps: dict[str, disk.Stamp | None]

    @property
    def holds(self) -> bool:
        return self.format == FORMAT and all(disk.stamp(path) == stamp for path, stamp in self.stamps.items())


def kept(layer: Layer, key: str, files: Sequence[tuple[Layer, str]], shape: type[T], compute: Callable[[], T]) -> T:
    """`compute()`, run again only when one of `files` has changed. What drew a warning is not kept."""
    origin = _Origin(FORMAT, {str(each.path(name)): stamp for each, name in files if (stamp := each.stamp(name))})
    if sum(stamp[1] for stamp in origin.stamps.values() if stamp) < SMALL_BYTES // 8:
        return compute()
    path, head = _folder(layer) / f"{disk.digest(key)}.json", _encode(origin) + b"\n"
    with suppress(OSError):
        data = disk.read_bytes(path)
        if data.startswith(head) and (found := disk.decode_line(data[len(head) :], shape)) is not None:
            return found
    value = compute()
    if not any(name in each.warnings for each, name in files):
        _keep(path, origin, value)
    return value


def per_file(
    layer: Layer, folder: str, stamps: Mapping[str, disk.Stamp], shape: Any, compute: Callable[[str], T]
) -> dict[str, T]:
    """`compute(name)` for each of the files `stamps` in `folder`, run again only for those that have changed."""
    path = _folder(layer) / f"{folder}.json"
    origin = _Origin(FORMAT, {str(layer.root / folder): disk.stamp(layer.root / folder)})
    old: dict[str, tuple[disk.Stamp, T]] = {}
    with suppress(OSError):
        head, _, data = disk.read_bytes(path).partition(b"\n")
        if getattr(disk.decode_line(head, _Origin), "format", None) == FORMAT:
            old = disk.decode_line(data, dict[str, tuple[disk.Stamp, shape]]) or {}
    new = {name: old[name] if old.get(name, (None,))[0] == at else (at, compute(name)) for name, at in stamps.items()}
    if len(new) > _FEW_FILES and new != old:
        _keep(path, origin, new)
    return {name: value for name, (_, value) in new.items()}


def _keep(path: Path, origin: _Origin, value: object) -> None:
    with suppress(OSError, UnicodeError):  # a file's name may be no Unicode
        disk.replace(path, [_encode(origin), b"\n", _encode(value)], durable=False)
        if not origin.holds:  # a `forget` may have passed meanwhile
            path.unlink()


def drop_all(layer: Layer) -> None:
    shutil.rmtree(_folder(layer), ignore_errors=True)
    layer.drop_caches()


def drop_outdated(layer: Layer) -> None:
    """Deletes what `kept` holds of files that have changed since, and whatever a crash left half written."""
    for path in (*_folder(layer).glob("*.json"), *_folder(layer).glob(".*.tmp")):
        with suppress(FileNotFoundError):
            origin = disk.decode_line(disk.read_bytes(path).partition(b"\n")[0], _Origin)
            if not (origin and origin.holds):
                path.unlink()


class _Position(msgspec.Struct):
    """How far a log has been read. `tail` is the checksum of the bytes just before `end`."""

    identity: str = ""
    stamp: disk.Stamp | None = None
    end: int = 0
    tail: int = 0


class Log(Generic[T]):
    """A JSONL file whose lines are found by key. It is read on from where it stopped, or again if it was rewritten.

    `keys_of` names a line's keys. `fold` gets those of the new lines, the latest last, and may `put` their outcome.
    """

    def __init__(
        self,
        layer: Layer,
        name: str,
        shape: type[T],
        keys_of: Callable[[T], Iterable[str]],
        fold: Callable[[Log[T], list[str]], None] | None = None,
    ) -> None:
        self.layer, self._name, self._shape, self._keys_of, self._fold = layer, name, shape, keys_of, fold
        self._path = _folder(layer) / f"{Path(name).stem}.db"
        self._lock = threading.RLock()
        self._connection: apsw.Connection | None = None
        self._inode: int | None = None  # of the database; None while it is in memory
        self._has_failed = False
        self._file: IO[bytes] | None = None  # the version of the log that is being folded

    def find(self, keys: Iterable[str], last: int = 0) -> list[T]:
        """The lines that have any of `keys`, in the order of the file. With `last`, only so many."""
        wanted = _json(keys)

        def read(connection: apsw.Connection, file: IO[bytes]) -> list[T]:
            query = "SELECT group_concat(offsets, '') FROM json_each(?) CROSS JOIN lines ON lines.key = value"
            offsets = sorted(set(map(int, (connection.execute(query, (wanted,)).get or "").split())))[-last:]
            lines = (file.readline() for offset in offsets if file.seek(offset) == offset)
            return [record for line in lines if (record := disk.decode_line(line, self._shape)) is not None]

        return self._using(read)

    def keys(self, prefix: str, limit: int = -1) -> list[str]:
        """The rest of each key that begins with `prefix`, the greatest first."""
        query = "SELECT key FROM lines WHERE key >= ? AND key < ? ORDER BY key DESC LIMIT ?"
        return [key[len(prefix) :] for (key,) in self.rows(query, prefix, prefix + "\U0010ffff", limit)]

    def put(self, name: str, keys: Sequence[str], values: Mapping[str, object]) -> None:
        """For `fold`: what the table `name` now holds for each of `keys`, if anything."""
        assert self._connection
        self._connection.executemany("DELETE FROM facts WHERE name = ? AND key = ?", ((name, key) for key in keys))
        rows = ((name, key, _encode(values[key])) for key in keys if key in values)
        self._connection.executemany("INSERT INTO facts VALUES(?, ?, ?)", rows)

    def rows(self, query: str, *values: Any) -> list[Any]:
        """It does not look at the log, so call `catch_up` first."""
        with self._lock:
            with suppress(apsw.Error):
                if self._connection:
                    return self._connection.execute(query, values).fetchall()
            return self._using(lambda connection, _: connection.execute(query, values).fetchall())

    @property
    def is_far_behind(self) -> bool:
        """Whether `catch_up` would take long, or has to wait for another process that does."""
        stamp, old = self.layer.stamp(self._name), _Position()
        if not stamp or stamp[1] < _QUICK_BYTES:
            return False
        with suppress(apsw.Error), closing(apsw.Connection(str(self._path), apsw.SQLITE_OPEN_READWRITE)) as connection:
            connection.set_busy_timeout(300)
            old = self._stored(connection)
        return not (old.stamp and old.stamp[2] == stamp[2] and 0 <= stamp[1] - old.end < _QUICK_BYTES)

    def catch_up(self) -> None:
        self._using(lambda *_: None)

    def _using(self, use: Callable[[apsw.Connection, IO[bytes]], R]) -> R:
        with self._lock:
            if self._connection and self._file:  # called by `fold`
                return use(self._connection, self._file)
            try:
                return self._attempt(use)
            except apsw.BusyError:
                raise disk.Busy("store.busy", path=str(self._path)) from None
            except (apsw.Error, OSError):  # damaged, or no room to write: this process makes do with its memory
                self._has_failed, self._connection = True, None
                with suppress(OSError):
                    self._path.unlink()
                return self._attempt(use)

    def _attempt(self, use: Callable[[apsw.Connection, IO[bytes]], R]) -> R:
        while True:
            file, stamp = self._open()
            with file, self._connect(stamp[1] if stamp else 0) as connection:
                if self._stored(connection).stamp == stamp:
                    return use(connection, file)
            self._read_on(connection)

    def _open(self) -> tuple[IO[bytes], disk.Stamp | None]:
        """A log that cannot be read counts as missing."""
        try:
            with disk.explained(self.layer.root), suppress(FileNotFoundError, NotADirectoryError):
                file = self.layer.path(self._name).open("rb")
                return file, disk.stamp_of(os.fstat(file.fileno()))
        except DshMemoryError as error:
            self.layer.warn(self._name, error.notice)
        return io.BytesIO(), None

    def _connect(self, size: int) -> apsw.Connection:
        if size >= SMALL_BYTES and not (self._has_failed or self._path.exists()):
            disk.make_folder(self._path.parent)
            self._path.touch(mode=0o600)
        stamp = None if self._has_failed else disk.stamp(self._path)
        if self._connection is None or self._inode != (stamp and stamp[2]):
            self._connection, self._inode = (
                apsw.Connection(str(self._path) if stamp else ":memory:"),
                stamp and stamp[2],
            )
            self._connection.set_busy_timeout(disk.LOCK_SECONDS * 1000)
            # With no write-ahead log, and deleted rows overwritten, what has left the log leaves no trace here.
            self._connection.execute(f"PRAGMA secure_delete=on; PRAGMA synchronous=normal; {_SCHEMA}").fetchall()
        return self._connection

    @property
    def _identity(self) -> str:
        return f"{FORMAT} {self.layer.machine}"

    def _stored(self, connection: apsw.Connection) -> _Position:
        found = disk.decode_line(connection.execute("SELECT record FROM state").get or b"{}", _Position)
        return found if found and found.identity == self._identity else _Position(stamp=(0, 0, 0))

    def _read_on(self, connection: apsw.Connection) -> None:
        """In one transaction, so that no reader takes a part of the log for the whole."""
        connection.execute("BEGIN IMMEDIATE")
        try:
            old, (self._file, stamp) = self._stored(connection), self._open()
            with self._file:
                if old.stamp != stamp:
                    self._index(connection, self._file, old, stamp)
            connection.execute("COMMIT")
        finally:
            self._file = None
            if connection.in_transaction:
                connection.execute("ROLLBACK")

    def _index(self, connection: apsw.Connection, file: IO[bytes], old: _Position, stamp: disk.Stamp | None) -> None:
        grew = stamp and old.stamp and stamp[2] == old.stamp[2] and stamp[1] > old.stamp[1]
        end = old.end if grew and _tail(file, old.end) == old.tail else 0
        if not end:
            connection.execute("DELETE FROM lines; DELETE FROM facts")
        file.seek(end)
        touched: dict[str, int] = {}
        while lines := file.readlines(_PIECE_BYTES):
            offsets = defaultdict(list)
            for line in lines:
                record = disk.decode_line(line, self._shape)
                for key in self._keys_of(record) if record is not None else ():
                    offsets[key].append(end)
                end += len(line)
            rows = ((key, " ".join(map(str, found)) + " ") for key, found in sorted(offsets.items()))
            upsert = "INSERT INTO lines VALUES(?, ?) ON CONFLICT DO UPDATE SET offsets = offsets || excluded.offsets"
            connection.executemany(upsert, rows)
            touched.update((key, found[-1]) for key, found in offsets.items() if self._fold)
            if not lines[-1].endswith(b"\n"):  # perhaps still being written, so it is read once more
                end -= len(lines[-1])
                break
        position = _Position(self._identity, stamp, end, _tail(file, end))
        if self._fold:
            self._fold(self, sorted(touched, key=touched.__getitem__))
        connection.execute("DELETE FROM state; INSERT INTO state VALUES(?)", (_encode(position),))


def _tail(file: IO[bytes], end: int) -> int:
    return zlib.crc32(file.read(end - file.seek(max(end - _TAIL_BYTES, 0))))


class Table(Mapping[str, T]):
    """What a log's `fold` has `put` under one name, in the order in which the keys were last touched.

    With `fetch`, only the keys were put, and it works out the values of those that are asked for.
    """

    def __init__(self, log: Log[Any], name: str, shape: Any, fetch: _Fetch[T] | None = None) -> None:
        self._log, self._name, self._decode = log, name, msgspec.json.Decoder(shape).decode
        self._fetch = fetch
        self._asked: dict[str, T | None] = {}

    def among(self, keys: Iterable[str]) -> dict[str, T]:
        """Quicker than asking for one key after another."""
        keys = list(keys)
        if missing := [key for key in keys if key not in self._asked]:
            found = (self._fetch or self._stored)(missing)
            self._asked.update({key: found.get(key) for key in missing})
        return {key: value for key in keys if (value := self._asked[key]) is not None}

    def _stored(self, keys: list[str]) -> dict[str, T]:
        query = "SELECT f.key, f.value FROM json_each(?) j CROSS JOIN facts f ON name = ? AND f.key = j.value"
        return {key: self._decode(value) for key, value in self._log.rows(query, _json(keys), self._name)}

    def __getitem__(self, key: str) -> T:
        return self.among([key])[key]

    @cached_property
    def _whole(self) -> dict[str, T]:
        rows = self._log.rows("SELECT key, value FROM facts WHERE name = ? ORDER BY rowid", self._name)
        whole = self.among(key for key, _ in rows) if self._fetch else {key: self._decode(value) for key, value in rows}
        self._asked.update(whole)
        return whole

    def __iter__(self) -> Iterator[str]:
        return iter(self._whole)

    def __len__(self) -> int:
        return len(self._whole)

    def items(self) -> ItemsView[str, T]:
        return self._whole.items()

    def values(self) -> ValuesView[T]:
        return self._whole.values()

    def key_set(self) -> set[str]:
        """Without decoding the values."""
        query = "SELECT json_group_array(key) FROM facts WHERE name = ?"
        return msgspec.json.decode(self._log.rows(query, self._name)[0][0], type=set[str])


def _json(keys: Iterable[str]) -> str:
    """A key that was typed may be no Unicode. Then no line has it."""
    return _encode([key if key.isascii() else well_formed(key) for key in keys]).decode()
