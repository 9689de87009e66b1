"""Durable, private file operations. Nothing here knows what the files mean."""

from __future__ import annotations

import hashlib
import os
import stat
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from dsh_memory.i18n import DshMemoryError

T = TypeVar("T")
Stamp = tuple[int, int, int]
LOCK_SECONDS = 60
_READER_WAITS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1) if os.name == "nt" else ()


def digest(data: str | bytes, length: int = 16) -> str:
    return hashlib.sha256(data if isinstance(data, bytes) else data.encode(errors="replace")).hexdigest()[:length]


def stamp(path: str | Path) -> Stamp | None:
    """Changes when the file does; None when there is no file."""
    try:
        return stamp_of(os.stat(path))
    except OSError:
        return None


def stamp_of(status: os.stat_result) -> Stamp:
    return status.st_mtime_ns, status.st_size, status.st_ino


def decode_text(data: bytes, path: str) -> str:
    """Raises, naming `path`, unless `data` is UTF-8 text."""
    try:
        text = data.decode()
    except UnicodeDecodeError:
        raise DshMemoryError("store.encoding", path=path) from None
    if "\0" in text:  # UTF-16 without a BOM decodes, into nonsense
        raise DshMemoryError("store.nul", path=path)
    return text


def read_bytes(path: Path, offset: int = 0) -> bytes:
    try:
        with open(path, "rb") as file:
            file.seek(offset)
            return file.read()
    except (FileNotFoundError, NotADirectoryError):
        return b""


def make_folder(path: Path) -> None:
    if not path.is_dir():
        make_folder(path.parent)
        path.mkdir(mode=0o700, exist_ok=True)


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def temporary_name(path: Path) -> Path:
    return path.with_name(f".{path.name}.tmp")


def replace(path: Path, data: bytes | Iterable[bytes], *, locked: bool = False, durable: bool = True) -> None:
    """Write atomically. Under a lock the temporary name is fixed, so the next write clears what a crash left."""
    make_folder(path.parent)
    temporary = temporary_name(path if locked else Path(f"{path}.{os.getpid()}-{threading.get_ident()}"))
    temporary.unlink(missing_ok=True)
    try:
        with open(temporary, "xb", opener=_private) as file:
            for chunk in [data] if isinstance(data, bytes) else data:
                file.write(chunk)
            file.flush()
            if durable:
                os.fsync(file.fileno())
        with suppress(FileNotFoundError):
            os.chmod(temporary, stat.S_IMODE(path.stat().st_mode))
        _rename(temporary, path)
    finally:
        temporary.unlink(missing_ok=True)
    if durable:
        sync_folder(path.parent)


def _rename(source: Path, target: Path) -> None:
    """Windows refuses while anybody has the target open, and our readers take no lock."""
    for seconds in _READER_WAITS:
        with suppress(PermissionError):
            return os.replace(source, target)
        time.sleep(seconds)
    return os.replace(source, target)


def append(path: Path, data: bytes) -> None:
    make_folder(path.parent)
    with open(path, "ab", opener=_private) as file:
        is_new = file.tell() == 0
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    os.chmod(path, 0o600)  # another plugin may have made this log, open to all
    if is_new:
        sync_folder(path.parent)


def on_a_new_line(path: Path, data: bytes) -> tuple[int, bytes]:
    """The file's size, and `data` as it must be appended: a torn last line must not swallow the next one."""
    size = (stamp(path) or (0, 0, 0))[1]
    tail = read_bytes(path, max(size - 2, 0))
    if tail == b"\r\n":
        return size, data.replace(b"\n", b"\r\n")
    return size, data if not tail or tail.endswith(b"\n") else b"\n" + data


def sync_folder(path: Path) -> None:
    with suppress(OSError):  # Windows cannot open a folder, and has no need to
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


@contextmanager
def lock(path: Path, seconds: float = LOCK_SECONDS) -> Iterator[None]:
    """Excludes other processes and threads. The system releases it when its holder dies."""
    import filelock  # slow to import, and start-up takes no lock

    make_folder(path.parent)
    held = filelock.FileLock(path, mode=0o600)
    try:
        held.acquire(timeout=seconds, poll_interval=0.005)
    except filelock.Timeout:
        raise Busy("store.busy", path=str(path)) from None
    try:
        yield
    finally:
        held.release()


class Busy(DshMemoryError):
    """Somebody else holds the lock."""


@contextmanager
def explained(path: Path) -> Iterator[None]:
    """Turns a full disk or a read-only folder into a message."""
    try:
        yield
    except OSError as error:
        raise DshMemoryError("store.failed", path=str(error.filename or path), cause=error.strerror or "") from error


def encode_lines(records: Iterable[object]) -> bytes:
    return msgspec.json.Encoder().encode_lines(records)


@cache
def _decoder(shape: Any) -> msgspec.json.Decoder[Any]:
    return msgspec.json.Decoder(shape)


def decode_line(line: bytes, shape: type[T]) -> T | None:
    """None for a torn line, or one of another shape."""
    try:
        record: T = _decoder(shape).decode(line.removeprefix(b"\xef\xbb\xbf"))  # type: ignore[arg-type]
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return None
    return record


def decode_lines(data: bytes, shape: type[T]) -> list[T]:
    return [record for line in data.splitlines() if (record := decode_line(line, shape)) is not None]


def strings_in(value: object) -> Iterator[str]:
    """Every string value of a decoded JSON line, whatever its shape."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings_in(item)
