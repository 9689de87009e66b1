"""Reading long files a piece at a time, with progress, and past the places where they are damaged."""

from __future__ import annotations

import io
import re
import sys
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import IO, Any

import ijson

from dsh_memory.i18n import DshMemoryError
from dsh_memory.store import disk
from dsh_memory.transfer import archives
from dsh_memory.transfer.archives import MAX_UNPACKED_BYTES
from dsh_memory.transfer.batch import Advance

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_EXPORT_NAME = re.compile(r"conversations(-\d+)?\.json")  # ChatGPT splits a long export
_OBJECT = re.compile(rb'\{\s*"')
_BLOCK_BYTES = 16_384
_MAX_LINE_CHARS = 64 * 1024**2


@contextmanager
def _opened(path: Path) -> Iterator[IO[bytes]]:
    try:
        with disk.explained(path), open(path, "rb") as file:
            yield file
    except (zipfile.BadZipFile, zlib.error, zstd.ZstdError, EOFError, RuntimeError) as error:
        raise DshMemoryError("import.unpackFailed", path=str(path), cause=str(error)) from None


def lines(path: Path, advance: Advance = int) -> Iterator[bytes]:
    """Each line as it is in the file. Codex compresses its older transcripts."""
    with _opened(path) as file:
        packed, size = zstd.open(file) if path.suffix == ".zst" else None, 0
        text = io.TextIOWrapper(packed or file, "latin-1", newline="")  # any line ending, and every byte kept
        while line := text.readline(_MAX_LINE_CHARS):
            if len(line) == _MAX_LINE_CHARS or (packed and (size := size + len(line)) > MAX_UNPACKED_BYTES):
                raise DshMemoryError("import.pastLimit", path=str(path))
            advance(file.tell())
            yield line.encode("latin-1")


def export_names(path: Path) -> list[str]:
    """The conversations of a data export, in its ZIP file or in the folder that was unpacked from it."""
    if path.is_dir():
        return sorted(file.name for file in path.glob("*.json") if _EXPORT_NAME.fullmatch(file.name))
    found = {n: size for n, size in archives.sizes(path).items() if _EXPORT_NAME.fullmatch(n.rpartition("/")[2])}
    if sum(found.values()) > MAX_UNPACKED_BYTES:
        raise DshMemoryError("import.pastLimit", path=str(path))
    return list(found)


def objects(path: Path, advance: Advance) -> Iterator[tuple[str, dict[str, Any] | None]]:
    """The items of a JSON array, or of each in a ZIP file, with that file's name."""
    names = export_names(path) if zipfile.is_zipfile(path) else []
    with _opened(path) as file, zipfile.ZipFile(file) if names else nullcontext() as archive:
        for name in names or [""]:
            if archive:  # to its checksum first: damage here garbles text, which a good copy could not put right
                archive.open(name).seek(0, io.SEEK_END)
            for found in _items(archive.open(name) if archive else file):
                advance(file.tell())
                yield str(path / name), found


def _items(file: IO[bytes]) -> Iterator[dict[str, Any] | None]:
    """None stands for a damaged place. The parser then starts anew at each object of that block in turn,
    so items may come twice, and objects from inside the damaged one come too."""
    found, parser = ijson.sendable_list(), None
    for block in iter(partial(file.read, _BLOCK_BYTES), b""):
        while block and (parser or (start := _OBJECT.search(block))):
            if not parser:
                parser, block = ijson.items_coro(found, "item"), block[start.start() if start else 0 :]
                parser.send(b"[")
            try:
                parser.send(block)
                block = b""
            except (ijson.JSONError, ValueError):
                parser, block = None, block[1:]
            yield from (item for item in found if isinstance(item, dict))
            yield from [] if parser else [None]
            found.clear()
    try:
        if parser:
            parser.close()
    except ijson.JSONError:  # the file was cut short
        yield None
