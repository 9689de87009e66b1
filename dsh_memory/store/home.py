"""Opening layers, and which projects this machine knows."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path

import msgspec

from dsh_memory.config import Settings
from dsh_memory.i18n import DshMemoryError, Notice
from dsh_memory.store import disk, git, markdown, moving, repositories, scaffold
from dsh_memory.store.layer import PUBLISHED, Layer
from dsh_memory.store.notes import PROJECT_MARK
from dsh_memory.store.places import Place, global_root, is_used, own_folder
from dsh_memory.store.transaction import change


class _Project(msgspec.Struct):
    path: str
    root: str


def machine_id(home: Path) -> str:
    path = own_folder(home) / "machine"
    if not disk.read_bytes(path):
        with disk.explained(path), disk.lock(path.with_suffix(".lock")):
            if not disk.read_bytes(path):
                disk.replace(path, os.urandom(8).hex().encode())
    return disk.read_bytes(path).decode().strip()


def global_layer(home: Path, settings: Settings, machine: str = "") -> Layer:
    return Layer("global", global_root(home, settings), settings, own_folder(home), machine or machine_id(home), None)


def layer_at(home: Path, root: Path, project: Path, tree: Path, settings: Settings, machine: str = "") -> Layer:
    own = own_folder(home)
    if root.is_relative_to(own):
        # The first release published into such a layer, and a tree that cannot be written leaves no choice.
        in_tree = not (root / PUBLISHED).exists() and (os.access(tree, os.W_OK) or (tree / PUBLISHED).exists())
    else:
        in_tree = root.is_relative_to(project)
    return Layer("project", root, settings, own, machine or machine_id(home), project, tree if in_tree else None)


def project_layer(home: Path, place: Place, settings: Settings, machine: str = "") -> Layer:
    """The layer at `place`, with a warning if that is not where it would be expected."""
    layer = layer_at(home, place.root, place.project, place.tree, settings, machine)
    theirs = place.inside
    if place.root == place.at_home and theirs.is_dir() and theirs.resolve() == theirs and not is_used(theirs):
        layer.theirs = None if theirs == global_root(home, settings) or theirs == place.project else theirs
    if place.remark:
        layer.warn("place", Notice(f"place.{place.remark}", {"wanted": str(theirs), "path": str(place.at_home)}))
    return layer


def settle(home: Path, place: Place, layer: Layer) -> None:
    """On opening a project: put right what has changed around its layer since it was last written."""
    with suppress(DshMemoryError, OSError):  # reading must go on where nothing can be written
        if layer.theirs:
            git.exclude(layer.theirs, [])
        for earlier in place.others if place.root == place.at_home else ():
            moving.move(layer_at(home, earlier, place.project, place.tree, layer.settings), layer)
        if is_used(layer.root):
            scaffold.hide(layer)
    if layer.root.is_dir():
        register(layer)


def register(layer: Layer) -> None:
    """Note that this project has memory, so that jobs and forgetting reach it."""
    if layer.project and layer.root.is_relative_to(layer.state_dir):
        repositories.claim(layer.state_dir, git.root_of(layer.project) or layer.project)
    if not (layer.state_dir / ".gitignore").exists():  # $DSH_HOME may lie in a repository of dotfiles
        with disk.explained(layer.state_dir):
            disk.replace(layer.state_dir / ".gitignore", b"*\n!/settings.json\n")
    path = layer.cache / "project.json"
    known = disk.decode_line(disk.read_bytes(path), _Project)
    if known is None or not Path(known.path).is_dir():
        with disk.explained(path):
            disk.replace(path, msgspec.json.encode(_Project(str(layer.project), str(layer.root))))


def known_layers(home: Path, settings: Settings, machine: str = "") -> list[Layer]:
    state_dir, machine = own_folder(home), machine or machine_id(home)
    known = (
        disk.decode_line(disk.read_bytes(path), _Project) for path in sorted(state_dir.glob("layers/*/project.json"))
    )
    return [layer_at(home, Path(e.root), Path(e.path), Path(e.path), settings, machine) for e in known if e]


def introduce(layer: Layer, shared: Layer) -> None:
    """Before a project's write: register it, and name it in the global projects.md, once."""
    listed = layer.cache / "listed"
    if layer.project is None:
        return
    register(layer)
    if listed.exists():
        return
    name = shared.note_file("projects")
    line = markdown.bullet(f"{layer.project.name}: {layer.project}", None, (PROJECT_MARK,))
    # A global folder that cannot be written must not stop the project's own memory.
    with suppress(DshMemoryError, OSError):
        with change(shared) as transaction:
            if line not in transaction.text(name):
                transaction.append(name, line + "\n")
        disk.replace(listed, b"")
