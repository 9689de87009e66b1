"""Noticing that a layer's files have changed, without looking at thousands of them on every keystroke."""

from __future__ import annotations

import heapq
import os
import time

from dsh_memory.store import disk, passages
from dsh_memory.store.disk import Stamp
from dsh_memory.store.layer import DREAMS, PUBLISHED, Layer
from dsh_memory.store.records import KINDS

_RECENT_FILES = 24
_TRUSTED_SECONDS = 1.0
_CLOCK_TICK_NS = 20_000_000  # two changes within one tick of the file system's clock look like one


class Watch:
    """For a second after a full listing, only the folders, the note files and the latest files are looked at.

    That sees every write of ours, every new, renamed or deleted file, and every edit of a note. An old file that is
    overwritten in place is seen once the second has passed.
    """

    def __init__(self) -> None:
        self.latest: dict[str, Stamp] = {}
        self._sentinels: list[tuple[str, Stamp | None]] = []
        self._trusted_until = 0.0
        self._raw_enabled = True

    def files(self, layer: Layer, *, thorough: bool = False) -> dict[str, Stamp]:
        """`passages.files(layer)`: the very same object for as long as nothing changes."""
        if thorough or layer.settings.raw_enabled != self._raw_enabled or not self._is_unchanged():
            self._list(layer)
        return self.latest

    def _is_unchanged(self) -> bool:
        return time.monotonic() < self._trusted_until and all(
            _without_inode(disk.stamp(path)) == _without_inode(stamp) for path, stamp in self._sentinels
        )

    def _list(self, layer: Layer) -> None:
        root, started = str(layer.root), time.time_ns()
        # A file that appears changes its folder, so of the missing ones only those without a watched folder count.
        always = [root, *(str(top / name) for top, name in ((layer.tree, PUBLISHED), (layer.project, DREAMS)) if top)]
        names = (*filter(None, passages.WATCHED_FOLDERS), *map(layer.note_file, KINDS), PUBLISHED, DREAMS)
        sentinels = {path: disk.stamp(path) for path in always}
        sentinels |= {path: stamp for name in names if (stamp := disk.stamp(path := os.path.join(root, name)))}
        found = passages.files(layer)
        for name in heapq.nlargest(_RECENT_FILES, found, key=found.__getitem__):
            if name not in (PUBLISHED, DREAMS):
                sentinels.setdefault(os.path.join(root, name), found[name])
        settled = not any(stamp and abs(started - stamp[0]) < _CLOCK_TICK_NS for stamp in sentinels.values())
        self._trusted_until = time.monotonic() + _TRUSTED_SECONDS if settled else 0.0
        self._sentinels, self._raw_enabled = list(sentinels.items()), layer.settings.raw_enabled
        if found != self.latest:
            self.latest = found


def _without_inode(stamp: Stamp | None) -> tuple[int, int] | None:
    """A folder listing on Windows has no inode numbers."""
    return stamp and stamp[:2]
