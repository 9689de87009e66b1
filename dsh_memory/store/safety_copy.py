"""The safety copy of each layer inside a project, where `git clean -fdx` cannot reach it.

A layer and its copy are tied by a random name that the layer holds. A layer that vanished and was begun again holds
another, so its old copy is never taken for a set of deletions to follow. Copying takes no lock that a turn needs.
"""

from __future__ import annotations

import atexit
import datetime as dt
import os
import re
import shutil
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from dsh_memory.i18n import DshMemoryError, Notice
from dsh_memory.store import disk, git, places, repositories, state
from dsh_memory.store.layer import DREAMS, PUBLISHED, Layer

KEPT_FOR = dt.timedelta(days=30)
_FEW_FILES = 500
_PIECE_BYTES = 1 << 20
_LISTING_SECONDS = 900  # between two looks at every file of a larger layer
_SETTLING_SECONDS = 0.05
_PASSING = re.compile(r"\.state/(lock|unfinished\.json|copy-\w+|scratch/.*)|(.*/)?\..*\.tmp")
_Version = tuple[int, int]  # a file's time and size, which its copy has too
_Growth = tuple[_Version | None, _Version | None]  # from which version to which we only appended
_written: dict[Path, tuple[Layer, dict[str, _Growth]]] = {}
_guard = threading.Lock()


class _Record(Struct):
    root: str = ""
    project: str = ""
    files: int = 0
    listed: float = 0
    tracked: list[str] = []
    missed: float = 0  # when the layer was first found gone


class Kept(Struct, frozen=True):
    """The copy of a layer that is no longer at `root`."""

    layer: Layer
    root: Path
    project: Path


def _version(path: Path) -> _Version | None:
    stamp = disk.stamp(path)
    return stamp[:2] if stamp else None


@contextmanager
def noting(layer: Layer, name: str, *, appends: bool) -> Iterator[None]:
    """Around a write, so that the next `flush` copies that much and no more."""
    before = _version(layer.path(name))
    yield
    if layer.inside and (name != PUBLISHED or layer.tree == layer.project):
        with _guard:
            names = _written.setdefault(layer.root, (layer, {}))[1]
            first, last = names.get(name, (before, before))
            names[name] = (first if appends and last == before else None, _version(layer.path(name)))


@atexit.register
def flush(state_dir: Path | None = None) -> None:
    """Bring the copies of the layers that this process wrote up to date: all of them, or those of one home."""
    for layer, _ in list(_written.values()):
        if state_dir in (None, layer.state_dir):
            update(layer)


def files(layer: Layer, *, deep: bool = True) -> dict[str, _Version]:
    """All that is worth keeping, whoever wrote it."""
    found = {name: stamp[:2] for name in (PUBLISHED, DREAMS) if (stamp := layer.stamp(name))}
    for name, entry in layer.scan("", deep=deep):
        if not _PASSING.fullmatch(name):
            with suppress(FileNotFoundError):
                found.setdefault(name, disk.stamp_of(entry.stat(follow_symlinks=False))[:2])
    return found


def _tie(layer: Layer, root: Path) -> Path:
    return root / ".state" / f"copy-{disk.digest(layer.machine)}"


def tie(layer: Layer, *, anew: bool = False) -> None:
    """Unless `anew`, the caller holds the layer's lock."""
    if layer.inside and (anew or not _tie(layer, layer.root).exists()):
        disk.replace(_tie(layer, layer.root), os.urandom(8).hex().encode(), locked=not anew)


def _name_at(layer: Layer, root: Path) -> str:
    with suppress(OSError):
        return disk.digest(_tie(layer, root).read_bytes())
    return ""


def _as_layer(layer: Layer, name: str) -> Layer:
    root = layer.state_dir / "copies" / name / "files"
    return Layer("project", root, layer.settings, layer.state_dir, layer.machine, None)


def _record_path(copy: Layer) -> Path:
    return copy.root.parent / "copy.json"


def update(layer: Layer, *, thorough: bool = False) -> None:
    """Follow our own writes and a person's edits. A failure is a warning on the layer, and is tried again."""
    try:
        if layer.inside and places.is_used(layer.root):
            with disk.explained(layer.state_dir), disk.lock(layer.cache / "copy.lock", 60 if thorough else 2):
                with _guard:
                    written = _written.pop(layer.root, (layer, {}))[1]
                _update(layer.in_tree(layer.project), written, thorough or "copy" in layer.warnings)
            layer.warnings.pop("copy", None)
        else:
            _written.pop(layer.root, None)
    except DshMemoryError as error:
        if thorough or not isinstance(error, disk.Busy):
            layer.warn("copy", Notice("copy.failed", {"cause": error.notice.say(layer.settings.spoken_language)}))


def _update(layer: Layer, written: dict[str, _Growth], thorough: bool) -> None:
    name = _name_at(layer, layer.root)
    record = state.load(_record_path(_as_layer(layer, name)), _Record) if name else _Record()
    is_duplicate = record.root not in ("", str(layer.root)) and _name_at(layer, Path(record.root)) == name
    if not name or is_duplicate:
        tie(layer, anew=True)
        name, record = _name_at(layer, layer.root), _Record()
    copy, tracked = _as_layer(layer, name), sorted(git.tracked(layer.root) or ())
    now = msgspec.structs.replace(record, root=str(layer.root), project=str(layer.project), tracked=tracked, missed=0)
    if not record.root:  # first, so that even a part of a copy can be found
        disk.replace(_record_path(copy), msgspec.json.encode(now))
    deep = thorough or record.files < _FEW_FILES or not 0 <= time.time() - record.listed < _LISTING_SECONDS
    present, copied = files(layer, deep=deep), files(copy, deep=deep)
    for found, side in ((present, layer), (copied, copy)):
        found |= {n: v for n in written if not _PASSING.fullmatch(n) and (v := _version(side.path(n)))}
    # MEMORY.md comes and goes with a branch or `git clean`, and its notes are nowhere else.
    gone = copied.keys() - present.keys() - ({PUBLISHED} - written.keys())
    if gone - written.keys():  # perhaps the first files of a whole layer that is being deleted
        time.sleep(_SETTLING_SECONDS)
        gone &= gone if present.keys() <= files(layer, deep=deep).keys() | written.keys() else written.keys()
    if _name_at(layer, layer.root) != name:
        return
    _keep_overwritten(layer, copy, now, copied.keys() & present.keys() & set(tracked) - set(record.tracked))
    for each, version in present.items():
        if each in written or version != copied.get(each):
            grew = each in copied and written.get(each) == (copied[each], version)
            with suppress(FileNotFoundError, DshMemoryError):  # gone meanwhile, or a name that we cannot address
                _copy(layer.path(each), copy.path(each), version, copied[each][1] if grew else 0)
    for each in gone:
        copy.path(each).unlink(missing_ok=True)
    if deep:
        now.files, now.listed = len(present), time.time() if len(present) >= _FEW_FILES else 0
    if now != record:
        disk.replace(_record_path(copy), msgspec.json.encode(now))


def _copy(source: Path, target: Path, version: _Version, offset: int) -> None:
    with open(source, "rb") as file:
        file.seek(offset)
        pieces = iter(lambda: file.read(min(_PIECE_BYTES, version[1] - file.tell())), b"")
        if offset:
            disk.append(target, b"".join(pieces))
        else:
            disk.replace(target, pieces, locked=True, durable=False)
    os.utime(target, ns=(version[0], version[0]))


def _keep_overwritten(layer: Layer, copy: Layer, record: _Record, newly_tracked: Iterable[str]) -> None:
    """A pull that brings a file overwrites an ignored one of that name. What it held is kept as if it had vanished."""
    for name in newly_tracked:
        before = copy.data(name)
        if name.endswith(".md") and set(before.splitlines()) - set(layer.data(name).splitlines()):
            aside = _as_layer(layer, disk.digest(os.urandom(8)))
            disk.replace(_record_path(aside), msgspec.json.encode(record))
            disk.replace(aside.path(name), before)


def current(layer: Layer) -> Layer | None:
    name = _name_at(layer, layer.root)
    return copy if name and (copy := _as_layer(layer, name)).root.is_dir() else None


def kept(layer: Layer) -> list[Kept]:
    """The copies of all vanished layers on the machine that `layer` is on."""
    paths = sorted(layer.state_dir.glob("copies/*/copy.json"))
    records = ((path.parent.name, state.load(path, _Record)) for path in paths)
    return [
        Kept(_as_layer(layer, name), Path(record.root), Path(record.project))
        for name, record in records
        if _name_at(layer, Path(record.root)) != name
    ]


def restorable(layer: Layer) -> list[Kept]:
    waiting = [copy for copy in kept(layer) if copy.root == layer.root or copy.project == layer.project]
    return [] if waiting and ".state" in git.stashed(waiting[0].root) else waiting


def discard(copy: Layer) -> None:
    shutil.rmtree(copy.root, ignore_errors=True)  # the record last, so that what a crash leaves is found again
    for folder in (copy.cache, copy.root.parent):
        shutil.rmtree(folder, ignore_errors=True)


def discard_current(layer: Layer) -> None:
    """Even if a crash left only its record, which would be taken for that of a vanished layer."""
    if name := _name_at(layer, layer.root):
        discard(_as_layer(layer, name))


def expire(layer: Layer, now: dt.datetime) -> None:
    for copy in kept(layer):
        record = state.load(_record_path(copy.layer), _Record)
        if not record.missed:
            record.missed = now.timestamp()
            with suppress(OSError):
                disk.replace(_record_path(copy.layer), msgspec.json.encode(record))
        elif now.timestamp() - record.missed > KEPT_FOR.total_seconds():
            discard(copy.layer)


def reach(layers: Sequence[Layer], *, dry_run: bool = False) -> list[Layer]:
    """For `forget`, before and after it erases from `layers`. Brings their copies into line, unless `dry_run`.

    Returns what else must be erased from, as layers: the copies of vanished ones, and each other MEMORY.md.
    """
    more: list[Layer] = []
    for layer in layers:
        if copy := current(layer):
            if not dry_run:
                update(layer, thorough=True)
            more += [copy] if copy.stamp(PUBLISHED) and not layer.in_tree(layer.project).stamp(PUBLISHED) else []
        for tree in _other_trees(layer):
            if (tree / PUBLISHED).is_file():
                nothing_else = layer.cache / "trees" / disk.digest(os.fsencode(tree))
                disk.make_folder(nothing_else)
                more.append(Layer("project", nothing_else, layer.settings, layer.state_dir, layer.machine, None, tree))
    return [copy.layer for copy in kept(layers[0])] + more  # only now, as an update may have set a file aside


def _other_trees(layer: Layer) -> set[Path]:
    main = layer.tree and layer.project and (git.root_of(layer.project) or layer.project)
    if not main or not layer.project:
        return set()
    clones = (main, *repositories.clones(layer.state_dir, layer.root))
    trees = {tree / layer.project.relative_to(main) for clone in clones for tree in git.trees(clone)}
    return {tree for tree in trees if tree != layer.tree}
