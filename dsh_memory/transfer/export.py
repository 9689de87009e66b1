"""The export: one ZIP file with a manifest, and the files of both layers under `project/` and `global/`.

An export of every project has them under `project-1/`, `project-2/` and so on, in the manifest's order.
"""

from __future__ import annotations

import datetime as dt
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from dsh_memory import config
from dsh_memory.core.context import Context
from dsh_memory.i18n import DshMemoryError
from dsh_memory.store import disk, exclusions, git, ledger, notes, outside_files, sections, tasks
from dsh_memory.store.layer import PUBLISHED, Layer
from dsh_memory.store.scaffold import FORMAT
from dsh_memory.transfer import archives, from_folder
from dsh_memory.transfer.batch import ImportSource, IncomingNote, escape_filename

MANIFEST = "dsh-memory.json"
_MERGED_RECORDS = (ledger.FILE, sections.FILE, tasks.FILE, exclusions.FILE)


class Project(Struct, frozen=True):
    path: str
    origin: str = ""
    distrusted: list[str] = []


class Manifest(Struct, frozen=True):
    format: int
    time: dt.datetime
    project: str
    settings: dict[str, Any] = {}  # those that differ from the defaults
    distrusted: list[str] = []  # notes that came with a repository, and were never accepted
    projects: list[Project] = []


class Exported(Struct, frozen=True):
    path: str
    files: int
    notes: int


def write(context: Context, path: Path, *, all_projects: bool = False) -> Exported:
    """Replaces an earlier export at `path`, and no other file."""
    projects = [x for x in context.every_layer()[:-1] if x.root.is_dir()] if all_projects else [context.project]
    folders = {x: f"project-{number}" if all_projects else "project" for number, x in enumerate(projects, 1)}
    layers = [*projects, context.global_layer]
    if path.is_dir():
        path /= f"dsh-memory-{context.now():%Y-%m-%d}.zip"
    if any(path.resolve().is_relative_to(folder) for folder in (context.state_dir, *(layer.root for layer in layers))):
        raise DshMemoryError("export.inside", path=str(path))
    if path.exists():
        try:
            manifest_of(path)
        except DshMemoryError:
            raise DshMemoryError("export.exists", path=str(path)) from None
    with ExitStack() as stack:
        for layer in layers:
            # A folder that cannot be written is when a copy matters most, and nothing can be changing it.
            if layer.stamp(".state/lock") and outside_files.is_writable(layer.path(".state/lock")):
                stack.enter_context(disk.lock(layer.path(".state/lock")))
        files = {
            f"{folders.get(x, x.scope)}/{escape_filename(n)}": data
            for x in layers
            for n, data in outside_files.layer_files(x).items()
        }
        count, described = sum(len(notes.read(x).live) for x in layers), list(map(_describe, projects))
    defaults = msgspec.to_builtins(config.Settings())
    settings = {key: value for key, value in msgspec.to_builtins(context.settings).items() if value != defaults[key]}
    distrusted, listed = ([], described) if all_projects else (described[0].distrusted, [])
    manifest = Manifest(FORMAT, context.now(), str(context.project.project), settings, distrusted, listed)
    archives.pack(path, {MANIFEST: msgspec.json.format(msgspec.json.encode(manifest)), **files})
    return Exported(str(path), len(files), count)


def _describe(layer: Layer) -> Project:
    live, written = notes.read(layer).live, notes.read(layer, as_written=True).live
    distrusted = [key for key, note in live.items() if note != written[key]]
    return Project(str(layer.project), _origin(layer.project or layer.root), distrusted)


def _origin(folder: Path) -> str:
    return git.origin(git.root_of(folder) or folder)


def is_in_place(project: Project) -> bool:
    """Whether this machine has the project at the same path, and not another repository."""
    folder = Path(project.path)
    return folder.is_absolute() and folder.is_dir() and project.origin in ("", _origin(folder))


def _unpack(path: Path, prefixes: str | tuple[str, ...]) -> Iterator[tuple[str, bytes]]:
    sizes = {name: size for name, size in archives.sizes(path).items() if name.startswith(prefixes)}
    if sum(sizes.values()) > archives.MAX_UNPACKED_BYTES:
        raise DshMemoryError("import.tooLarge", path=str(path))
    return archives.unpack(path, sizes)


def manifest_of(path: Path) -> Manifest:
    manifest = disk.decode_line(dict(_unpack(path, MANIFEST)).get(MANIFEST, b""), Manifest)
    if manifest is None:
        raise DshMemoryError("import.notExport", path=str(path))
    if manifest.format != FORMAT:
        raise DshMemoryError("store.format", path=str(path), version=manifest.format)
    return manifest


def read(context: Context, path: Path, number: int = 0) -> ImportSource:
    """The project and the global layer. With `number`, that one of the manifest's `projects` alone."""
    manifest, imported = manifest_of(path), ImportSource("export")
    distrusted = set(manifest.projects[number - 1].distrusted if number else manifest.distrusted)
    members: dict[str, dict[str, bytes]] = {"project": {}, "global": {}}
    listed = tuple(f"project-{n}/" for n in range(1, len(manifest.projects) + 1))
    for folder in () if number else listed:  # damage in the last project must be found before the first is stored
        deque(_unpack(path, folder), maxlen=0)
    # A project comes with the exclusions, which tell what its own machine had obeyed.
    wanted = (f"project-{number}/", f"global/{exclusions.FILE}") if number else ("global/",) if listed else ""
    for member, data in _unpack(path, wanted):
        scope, _, name = member.partition("/")
        scope = "project" if member.startswith(listed) else scope
        if scope in members and outside_files.is_memory_name(name):
            members[scope][name] = data
        elif member != MANIFEST:
            raise DshMemoryError("import.stray", path=str(path), name=member[:80])
    for layer in (context.project, context.global_layer):
        files = members[layer.scope]
        part = from_folder.add_layer(imported, files, layer, f"{path}/{layer.scope}")
        part.seen = {name: data for name, data in files.items() if name.startswith(".state/seen/")}
        if distrusted and layer is context.project:
            part.notes = [
                _distrust(incoming) if incoming.note.id in distrusted else incoming for incoming in part.notes
            ]
        else:
            unread = {name for name in files if f"{path}/{layer.scope}/{name}" in imported.left_out}
            part.originals = {n: data for n, data in files.items() if n in unread or _is_original(layer, n)}
    return imported


def _is_original(layer: Layer, name: str) -> bool:
    is_state = name.startswith(".state/") and name not in _MERGED_RECORDS and not name.startswith(".state/seen/")
    return is_state or name in (PUBLISHED, "index.md", ".removed") or bool(notes.kind_of(layer, name))


def _distrust(incoming: IncomingNote) -> IncomingNote:
    """A trip through an export is no way round `accept`."""
    note = incoming.note
    place = "current" if note.place == "published" else note.place
    return replace(incoming, note=replace(note, trust="inferred", place=place))
