"""Marks on the files of a large layer that have changed, so that its index need not look at the others."""

from __future__ import annotations

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from dsh_memory.store import disk
from dsh_memory.store.layer import Layer

Marks = dict[Path, disk.Stamp | None]


def _folder(layer: Layer) -> Path:
    return layer.cache / "written"


def begin(layer: Layer) -> None:
    """Until then nothing is marked."""
    disk.make_folder(_folder(layer))


def are_kept(layer: Layer) -> bool:
    return _folder(layer).is_dir()


def mark(layer: Layer, names: Iterable[str]) -> None:
    """A mark that is lost only delays things until the next look at every file."""
    with suppress(OSError):
        for name in map(os.fsencode, names) if are_kept(layer) else ():
            disk.replace(_folder(layer) / disk.digest(name), name, durable=False)


def read(layer: Layer) -> tuple[set[str], Marks]:
    """The names that are marked, and the marks, for `clear`."""
    marks = {path: disk.stamp(path) for path in _folder(layer).glob("[!.]*")}
    return {os.fsdecode(disk.read_bytes(path)) for path in marks} - {""}, marks


def clear(marks: Marks) -> None:
    """Those that have not been renewed since they were read."""
    for path, stamp in marks.items():
        with suppress(OSError):
            if disk.stamp(path) == stamp:
                path.unlink()
