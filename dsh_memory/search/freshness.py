"""Noticing that a layer's files have changed, without looking at thousands of them on every keystroke."""

from __future__ import annotations

import datetime as dt
import heapq
import os
import time
from contextlib import suppress
from pathlib import Path

import apsw
from msgspec import Struct

from dsh_memory.store import disk, passages, sections, turns, written
from dsh_memory.store.disk import Stamp
from dsh_memory.store.layer import DREAMS, PUBLISHED, Layer

_FEW_FILES = 500
_CURRENT_FILES = 160  # of a layer that has more: its note files, and the newest of the others
_RECENT_FILES = 24
_TRUSTED_SECONDS = 1.0
_CLOCK_TICK_NS = 20_000_000  # two changes within one tick of the file system's clock look like one


class Listing(Struct, frozen=True):
    """The `files` that were found. Unless `names` is None, it says nothing about any file but these and those."""

    files: dict[str, Stamp] = {}
    names: set[str] | None = None
    marks: written.Marks = {}


def _look_file(layer: Layer) -> Path:
    return layer.cache / ("looked" if layer.settings.raw_enabled else "looked-without-log")


def since_last_look(layer: Layer) -> float:
    """The seconds since any process last compared every file of a large layer with its index. 0 for a small one."""
    stamp = disk.stamp(_look_file(layer))
    return abs(time.time() - stamp[0] / 1e9) if stamp else 0


def whole(layer: Layer) -> Listing:
    marks = written.read(layer)[1]
    return Listing(passages.files(layer), None, marks)


def note_look(layer: Layer, listing: Listing) -> None:
    """Once the index agrees with a `whole` listing, or all that differs is marked."""
    is_large = len(listing.files) > _FEW_FILES
    with suppress(OSError):
        for path in layer.cache.glob("looked*"):
            if not is_large or path != _look_file(layer):
                path.unlink()
        if is_large:
            written.begin(layer)
            _look_file(layer).touch(0o600)


def _current(layer: Layer, connection: apsw.Connection | None) -> Listing:
    """Everything, unless the layer is large and its index has been complete."""
    is_complete = connection and connection.execute("SELECT counted AND passages FROM state").get
    if not (connection and is_complete and written.are_kept(layer) and _look_file(layer).exists()):
        return whole(layer)
    names, marks = written.read(layer)
    rows = connection.execute("SELECT name FROM files ORDER BY slot LIMIT ?", (_CURRENT_FILES,))
    indexed, today = {os.fsdecode(name) for (name,) in rows}, dt.datetime.now(layer.settings.zone).date()
    of_today = (f"{today}.md", turns.log_file(today), *(sections.day_file(kind, today) for kind in sections.FOLDERS))
    found = passages.files(layer, looked_at := {*names, *indexed, *of_today})
    # What has deleted one file, as git or a person does, may have deleted others.
    return Listing(found, looked_at, marks) if indexed - names <= found.keys() else whole(layer)


class Watch:
    """For a second after a listing, only the folders, the note files and the latest files are looked at.

    That sees every write of ours, every new, renamed or deleted file, and every edit of a note. An old file that is
    overwritten in place is seen once the second has passed. In a large layer, only a thorough look sees what a person
    does to an old file.
    """

    def __init__(self) -> None:
        self.latest = Listing()
        self.must_list_all = False  # until the index has caught up with a whole listing
        self._sentinels: list[tuple[str, Stamp | None]] = []
        self._trusted_until = 0.0
        self._raw_enabled = True

    def listing(self, layer: Layer, connection: apsw.Connection | None, *, thorough: bool = False) -> Listing:
        """The very same object for as long as nothing changes."""
        if thorough or layer.settings.raw_enabled != self._raw_enabled or not self._is_unchanged():
            self._list(layer, None if thorough or self.must_list_all else connection)
        return self.latest

    def distrust(self) -> None:
        self._trusted_until = 0.0

    def _is_unchanged(self) -> bool:
        return time.monotonic() < self._trusted_until and all(
            _without_inode(disk.stamp(path)) == _without_inode(stamp) for path, stamp in self._sentinels
        )

    def _list(self, layer: Layer, connection: apsw.Connection | None) -> None:
        root, started = str(layer.root), time.time_ns()
        # A file that appears changes its folder, so of the missing ones only those without a watched folder count.
        always = [root, *(str(top / name) for top, name in ((layer.tree, PUBLISHED), (layer.project, DREAMS)) if top)]
        names = passages.watched(layer)
        sentinels = {path: disk.stamp(path) for path in always}
        sentinels |= {path: stamp for name in names if (stamp := disk.stamp(path := os.path.join(root, name)))}
        listing = _current(layer, connection)
        found = listing.files
        for name in heapq.nlargest(_RECENT_FILES, found, key=found.__getitem__):
            if name not in (PUBLISHED, DREAMS):
                sentinels.setdefault(os.path.join(root, name), found[name])
        settled = not any(stamp and abs(started - stamp[0]) < _CLOCK_TICK_NS for stamp in sentinels.values())
        self._trusted_until = time.monotonic() + _TRUSTED_SECONDS if settled else 0.0
        self._sentinels, self._raw_enabled = list(sentinels.items()), layer.settings.raw_enabled
        self.must_list_all = listing.names is None
        if listing != self.latest:
            self.latest = listing


def _without_inode(stamp: Stamp | None) -> tuple[int, int] | None:
    """A folder listing on Windows has no inode numbers."""
    return stamp and stamp[:2]
