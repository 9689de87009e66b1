"""One memory folder: its names, its confinement, and reading from it."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

from dsh_memory.config import Settings
from dsh_memory.i18n import DshMemoryError, Notice
from dsh_memory.store import disk, git
from dsh_memory.store.records import Kind, Scope

T = TypeVar("T")
MAX_MARKDOWN_BYTES = 8 * 1024 * 1024
PUBLISHED = "MEMORY.md"
DREAMS = "DREAMS.md"
# Job results that can be made again. Forgetting empties this folder.
SCRATCH = ".state/scratch"
LOCAL = "local/"  # notes whose usual file is git's to bring back
THEIRS = "theirs"  # in a name, stands for a memory folder that is somebody else's
_UNFIT_PARTS, _UNFIT_MARKS = frozenset(("", ".", "..", ".git")), frozenset("\\:\0")


def cache_of(state_dir: Path, root: Path) -> Path:
    return state_dir / "layers" / disk.digest(os.fsencode(root))


def moved_mark(state_dir: Path, root: Path) -> Path:
    """Changes each time that a layer is moved away from `root`."""
    return cache_of(state_dir, root) / "moved"


class Layer:
    """Files are addressed by names relative to `root`, with forward slashes. Reading never creates anything."""

    def __init__(
        self,
        scope: Scope,
        root: Path,
        settings: Settings,
        state_dir: Path,
        machine: str,
        project: Path | None,
        tree: Path | None = None,
    ):
        self.scope, self.root, self.settings = scope, root, settings
        self.state_dir = state_dir  # $DSH_HOME/dsh-memory
        self.machine = machine  # a random id that a cloned repository cannot know
        self.project = project
        self.cache = cache_of(state_dir, root)
        self._moved = disk.stamp(moved_mark(state_dir, root))
        self.warnings: dict[str, Notice] = {}
        self.overheard: dict[str, set[str]] = {}  # the global layer's: see learn/off.py
        self.inside = project is not None and root.is_relative_to(project) and not root.is_relative_to(state_dir)
        self.tree = tree  # the working tree's folder that holds MEMORY.md, unless the layer does
        self.theirs: Path | None = None  # searched where it lies, and never written
        self._cached: dict[object, tuple[object, Any]] = {}

    def in_tree(self, tree: Path | None) -> Layer:
        """The same layer, as another working tree has it."""
        if self.tree in (None, tree):
            return self
        return Layer(self.scope, self.root, self.settings, self.state_dir, self.machine, self.project, tree)

    @property
    def has_moved(self) -> bool:
        """Whether it was relocated after it was opened."""
        return disk.stamp(moved_mark(self.state_dir, self.root)) not in (None, self._moved)

    def path(self, name: str) -> Path:
        """Where `name` lives. Refuses any name or symbolic link that could lead out of the layer."""
        return Path(self._located(name))

    def _located(self, name: str) -> str:
        parts = name.split("/")
        if not _UNFIT_PARTS.isdisjoint(parts) or not _UNFIT_MARKS.isdisjoint(name):
            raise DshMemoryError("store.outside", path=name)
        folder = self.root
        if name == PUBLISHED and self.tree:
            folder = self.tree
        elif name == DREAMS and self.inside and self.project and (self.project / name).exists():
            folder = self.project
        elif parts[0] == THEIRS and self.theirs:
            folder, parts = self.theirs, parts[1:]
        path = str(folder)
        for part in parts:
            path = f"{path}{os.sep}{part}"
            if os.path.islink(path):
                raise DshMemoryError("store.link", path=path)
        return path

    def note_file(self, kind: Kind) -> str:
        return f"long-term/{kind}.md" if self.scope == "global" else f"{kind}.md"

    def stamp(self, name: str) -> disk.Stamp | None:
        try:
            return disk.stamp(self._located(name))
        except DshMemoryError as error:
            self.warn(name, error.notice)
            return None

    def scan(self, folder: str, *, deep: bool = False) -> Iterator[tuple[str, os.DirEntry[str]]]:
        """The plain files in `folder` ("" is the root), with their names."""
        try:
            entries = list(os.scandir(self.path(folder) if folder else self.root))
        except DshMemoryError as error:
            self.warn(folder, error.notice)
            return
        except (FileNotFoundError, NotADirectoryError, PermissionError):
            return
        prefix = f"{folder}/" if folder else ""
        for entry in entries:
            if entry.is_file(follow_symlinks=False):
                yield prefix + entry.name, entry
            elif deep and entry.is_dir(follow_symlinks=False):
                yield from self.scan(prefix + entry.name, deep=True)

    def names(self, folder: str, suffix: str = ".md", *, deep: bool = False) -> list[str]:
        return sorted(name for name, _ in self.scan(folder, deep=deep) if name.endswith(suffix))

    def stamps(self, folder: str) -> dict[str, disk.Stamp]:
        """Of the Markdown files in `folder`. Quicker than asking for each."""
        found = ((name, disk.stamp(entry.path)) for name, entry in self.scan(folder) if name.endswith(".md"))
        return {name: stamp for name, stamp in found if stamp}

    def exact_text(self, name: str) -> str:
        """The file as it is, BOM and line ends included. Raises where rewriting it could lose something."""
        path = self.path(name)
        if (disk.stamp(path) or (0, 0, 0))[1] > MAX_MARKDOWN_BYTES:
            raise DshMemoryError("store.tooLarge", path=str(path))
        with disk.explained(path):
            return disk.decode_text(disk.read_bytes(path), str(path))

    def text(self, name: str) -> str:
        """The file's text. One that cannot be read counts as empty, and is named in `warnings`."""
        self.warnings.pop(name, None)
        try:
            return self.exact_text(name)
        except DshMemoryError as error:
            self.warn(name, error.notice)
            return ""

    def data(self, name: str, offset: int = 0) -> bytes:
        try:
            with disk.explained(self.root):
                return disk.read_bytes(self.path(name), offset)
        except DshMemoryError as error:
            self.warn(name, error.notice)
            return b""

    def records(self, name: str, shape: type[T]) -> list[T]:
        """The lines of a JSONL file that have this shape. The list is shared: don't change it."""

        def read() -> tuple[list[T], int, bytes]:
            # A log that has only grown is read on from where it ended.
            found, end, tail = self._cached.get((name, shape), (None, ([], 0, b"")))[1]
            same_file = version and before and version[2] == before[2] and version[1] > end
            data = self.data(name, end - len(tail)) if same_file else b""
            if not (tail.endswith(b"\n") and data.startswith(tail)):
                found, end, tail, data = [], 0, b"", self.data(name)
            return found + disk.decode_lines(data[len(tail) :], shape), end + len(data) - len(tail), data[-500:]

        version: disk.Stamp | None = self.stamp(name)
        before: Any = self._cached.get((name, shape), (None,))[0]
        return self.cached((name, shape), version, read)[0]

    def cached(self, key: object, version: object, compute: Callable[[], T]) -> T:
        """`compute()`, run again only when `version` changes."""
        known = self._cached.get(key)
        if known is None or known[0] != version:
            known = self._cached[key] = (version, compute())
        value: T = known[1]
        return value

    def drop_caches(self) -> None:
        self._cached.clear()

    def warn(self, name: str | Path, notice: Notice) -> None:
        self.warnings[str(name)] = notice

    @property
    def acceptance(self) -> str:
        """A file that this machine leaves once it trusts the folder. A fresh clone cannot have it."""
        return f".state/accepted-{disk.digest(self.machine)}"

    @property
    def accepted(self) -> bool:
        """False while the notes came tracked in a repository that this machine has not vouched for."""
        if self.tree is None or self.stamp(self.acceptance) or git.root_of(self.tree) is None:
            return True
        came = [self.tree / PUBLISHED] if self.stamp(PUBLISHED) else []
        # Of a new layer there are just the lock and the ignore rules, and no need to ask git, which may be missing.
        if self.inside and any(not name.startswith((".state/lock", ".git")) for name, _ in self.scan("", deep=True)):
            came.append(self.root)
        # Where git cannot tell, assume the worst.
        return all(git.tracked(path) == frozenset() for path in came)
