"""Which folders hold the memory of a workspace, and which projects this machine knows."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from pathlib import Path

import msgspec

from dsh_memory.config import Settings
from dsh_memory.i18n import DshMemoryError, Notice
from dsh_memory.store import disk, git, markdown
from dsh_memory.store.layer import Layer
from dsh_memory.store.notes import PROJECT_MARK
from dsh_memory.store.records import KINDS
from dsh_memory.store.transaction import change

_PRIVATE_FOLDERS = (".raw", ".pending", ".state")
_SURE_SIGNS = (
    ".format",
    ".raw",
    ".pending",
    *(f"history/{n}" for n in ("daily", "weekly", "monthly", "notes", "dreams")),
)
_MEMORY_NAME = re.compile(
    rf"({'|'.join(KINDS)}|DREAMS|\d{{4}}-\d\d-\d\d)\.md|diary|letters|episodes|short-term|weekly|\.archive"
)
_SOURCE_NAME = re.compile(r".*\.(py|pyi|[cm]?[jt]sx?|go|rs|c|h|cc|cpp|hpp|java|kt|cs|rb|php|swift|zig|lua)")


class _Project(msgspec.Struct):
    path: str
    root: str


def own_folder(home: Path) -> Path:
    return home / "dsh-memory"


def machine_id(home: Path) -> str:
    path = own_folder(home) / "machine"
    if not disk.read_bytes(path):
        with disk.explained(path), disk.lock(path.with_suffix(".lock")):
            if not disk.read_bytes(path):
                disk.replace(path, os.urandom(8).hex().encode())
    return disk.read_bytes(path).decode().strip()


def global_root(home: Path, settings: Settings) -> Path:
    return (home / Path(settings.root or os.environ.get("DSH_MEMORY_ROOT") or "memory").expanduser()).resolve()


def global_layer(home: Path, settings: Settings, machine: str = "") -> Layer:
    return Layer("global", global_root(home, settings), settings, own_folder(home), machine or machine_id(home), None)


def find_project(workspace: Path, settings: Settings) -> Path:
    """The nearest folder up to the git root that has memory; else the git root; else the workspace."""
    tree = git.root_of(workspace)
    if tree is None:
        return workspace
    main = git.main_tree(tree)
    inner = workspace.relative_to(tree)
    if not Path(settings.notes_dir).expanduser().is_absolute():
        for folder in (inner, *inner.parents):
            if _holds_memory(main / folder / settings.notes_dir):
                return main / folder
    return main


def project_layer(home: Path, project: Path, settings: Settings, machine: str = "") -> Layer:
    """The project's layer: in `notesDir`, or in our own folder with a warning that says why."""
    chosen = Path(settings.notes_dir).expanduser()
    wanted = project / chosen
    name = re.sub(r"\W+", "-", project.name)[:40]
    spare = own_folder(home) / "projects" / f"{name}-{disk.digest(os.fsencode(project), 8)}"
    if wanted.resolve() == global_root(home, settings):
        obstacle = "global"
    elif chosen.is_absolute():
        obstacle = ""
    else:
        obstacle = _obstacle(project, wanted) or ("earlier" if spare.is_dir() and not _holds_memory(wanted) else "")
    root = spare if obstacle else wanted.resolve()
    layer = Layer("project", root, settings, own_folder(home), machine or machine_id(home), project)
    if obstacle or spare.is_dir():
        layer.warn("place", Notice(f"place.{obstacle or 'both'}", {"wanted": str(wanted), "path": str(spare)}))
    return layer


def _obstacle(project: Path, wanted: Path) -> str:
    links = [wanted, *(wanted / name for name in _PRIVATE_FOLDERS), *wanted.parents]
    if any(path.is_symlink() for path in links if project in path.parents):
        return "link"
    if wanted.exists() and not _holds_memory(wanted) and (not wanted.is_dir() or _visible(wanted) - {"index.md"}):
        return "source"
    nearest = next(path for path in (wanted, *wanted.parents) if path.exists())
    return "" if project.is_dir() and os.access(nearest, os.W_OK) else "readOnly"


def _visible(folder: Path) -> set[str]:
    return {name for name in _listing(folder) if not name.startswith(".")}


def _listing(folder: Path) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []


def _holds_memory(folder: Path) -> bool:
    if any((folder / name).exists() for name in _SURE_SIGNS):
        return True
    names = _listing(folder)
    return any(map(_MEMORY_NAME.fullmatch, names)) and not any(map(_SOURCE_NAME.fullmatch, names))


def register(layer: Layer) -> None:
    """Note that this project has memory, so that jobs and forgetting reach it."""
    path = layer.cache / "project.json"
    known = disk.decode_line(disk.read_bytes(path), _Project)
    if known is None or not Path(known.path).is_dir():
        with disk.explained(path):
            disk.replace(path, msgspec.json.encode(_Project(str(layer.project), str(layer.root))))


def known_layers(home: Path, settings: Settings) -> list[Layer]:
    state_dir, machine = own_folder(home), machine_id(home)
    known = (
        disk.decode_line(disk.read_bytes(path), _Project) for path in sorted(state_dir.glob("layers/*/project.json"))
    )
    return [
        Layer("project", Path(entry.root), settings, state_dir, machine, Path(entry.path)) for entry in known if entry
    ]


def introduce(layer: Layer, shared: Layer) -> None:
    """Before a project's first write: register it, and name it in the global projects.md, once."""
    listed = layer.cache / "listed"
    if listed.exists() or layer.project is None:
        return
    register(layer)
    name = shared.note_file("projects")
    line = markdown.bullet(f"{layer.project.name}: {layer.project}", None, (PROJECT_MARK,))
    # A global folder that cannot be written must not stop the project's own memory.
    with suppress(DshMemoryError, OSError):
        with change(shared) as transaction:
            if line not in transaction.text(name):
                transaction.append(name, line + "\n")
        disk.replace(listed, b"")
