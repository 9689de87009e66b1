"""Puts the bundle into DSH's profiles and takes it out again, with no need of Node, pnpm or `dsh` itself."""

from __future__ import annotations

import json
import shutil
import sys
import tempfile
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from dsh_memory.host import profiles as dsh
from dsh_memory.host.profiles import PACKAGE, Installation
from dsh_memory.host.prompt_prefix import surface
from dsh_memory.i18n import DshMemoryError, Notice
from dsh_memory.runtime import Runtime
from dsh_memory.store import disk
from dsh_memory.store.places import own_folder

_USUAL = ("web", "headless", "sdk")
# What DSH puts beside the manifest of a new profile.
_NEW_PROFILE = {
    "cordis.patch.yml": b"# Your patch layer for this dsh profile: a YAML array of loader patch entries.\n[]\n",
    "pnpm-workspace.yaml": b"packages:\n  - .\n\nnodeLinker: hoisted\nautoInstallPeers: false\n",
}


def install(home: Path, profiles: Sequence[str], *, force: bool = False) -> list[Notice]:
    """Install or upgrade. With no profile named: those that have it already, or else the usual and the existing."""
    targets = _named(home, profiles) if profiles else _unnamed(home)
    for target in targets:
        if target.foreign and not force:
            raise DshMemoryError("install.foreign", profile=target.profile)
    # Not resolved: a virtual environment's python is a link to one that lacks its packages.
    files = {**dsh.bundle_files(), dsh.RECORD: json.dumps({"python": sys.executable}).encode()}
    notices = [Notice("install.home", {"home": str(home)})]
    with disk.explained(home), disk.lock(own_folder(home) / "install.lock"):
        _place(own_folder(home) / "bundle", files)
        for target in targets:
            notices += _install_in(home, target, files, switch_on=bool(profiles) or not target.ours)
    return notices


def uninstall(home: Path, profiles: Sequence[str]) -> list[Notice]:
    """Remove the plugin, from every profile if none is named. Memory, settings and the user's patch stay."""
    targets = _named(home, profiles) if profiles else _installed(home)
    if not targets:
        return [Notice("install.nowhere", {"home": str(home)})]
    notices = []
    with disk.explained(home), disk.lock(own_folder(home) / "install.lock"):
        for target in targets:
            if target.ours:
                _remove_from(home, target)
            notices.append(Notice("install.removed" if target.ours else "install.absent", {"profile": target.profile}))
        manifests = (disk.read_bytes(path) for path in home.glob("profiles/*/package.json"))
        if not any(dsh.SOURCE.encode() in manifest for manifest in manifests):
            _delete(own_folder(home) / "bundle")
    return [*notices, Notice("install.kept")]


def _named(home: Path, profiles: Sequence[str]) -> list[Installation]:
    targets = [dsh.inspect(home, profile) for profile in dict.fromkeys(profiles)]
    for target in targets:
        dsh.check_known(home, target.profile)
    return targets


def _installed(home: Path) -> list[Installation]:
    return [found for found in _named(home, dsh.existing(home)) if found.ours]


def _unnamed(home: Path) -> list[Installation]:
    # The desktop app manages its own profile.
    return _installed(home) or _named(home, [*_USUAL, *(name for name in dsh.existing(home) if name != "desktop")])


def _install_in(home: Path, target: Installation, files: dict[str, bytes], switch_on: bool) -> list[Notice]:
    named = {"profile": target.profile}
    notices = []
    copy = target.folder / "node_modules" / PACKAGE
    manifest = dsh.read_manifest(target.folder)
    if target.foreign and copy.is_dir() and not copy.is_symlink():
        aside = Path(tempfile.mkdtemp(prefix=f"replaced-{target.profile}-", dir=own_folder(home)))
        notices.append(Notice("install.replaced", {**named, "path": str(shutil.move(copy, aside))}))
    if not (target.folder / "package.json").exists():
        for name, data in _NEW_PROFILE.items():
            if not (target.folder / name).exists():
                disk.replace(target.folder / name, data)
    changed = _place(copy, files)
    _keep_surface(home, target.profile)
    manifest["dependencies"][PACKAGE] = dsh.SOURCE
    bundles = manifest["dsh"]["profile"]["bundles"]
    if PACKAGE not in bundles and switch_on:
        bundles.append(PACKAGE)
    _write_manifest(target.folder, manifest)  # last, because a running host loads what it lists
    if PACKAGE not in bundles:
        return [*notices, Notice("install.off", named)]
    state = "done" if not (target.ours and target.enabled) else "updated" if changed else "current"
    return [*notices, Notice(f"install.{state}", named)]


def _remove_from(home: Path, target: Installation) -> None:
    manifest = dsh.read_manifest(target.folder)
    manifest["dependencies"].pop(PACKAGE, None)
    manifest["dsh"]["profile"]["bundles"] = [name for name in target.bundles if name != PACKAGE]
    _write_manifest(target.folder, manifest)
    _delete(target.folder / "node_modules" / PACKAGE)
    _surface_path(home, target.profile).unlink(missing_ok=True)


def _surface_path(home: Path, profile: str) -> Path:
    return own_folder(home) / "bridge" / profile / "surface.json"


def _keep_surface(home: Path, profile: str) -> None:
    """Give the bridge its first tool list, since the first start, with nothing compiled yet, is the slowest."""
    path = _surface_path(home, profile)
    if not path.exists():
        with closing(Runtime(home)) as runtime:
            disk.replace(path, json.dumps(surface(runtime)).encode())


def _write_manifest(folder: Path, manifest: dict[str, Any]) -> None:
    path = folder / "package.json"
    if not path.exists() or dsh.read_manifest(folder) != manifest:
        disk.replace(path.resolve(), json.dumps(manifest, indent=2, ensure_ascii=False).encode() + b"\n")


def _place(folder: Path, files: dict[str, bytes]) -> bool:
    """Make `folder` hold just `files`; False if it did. It is built aside, as pnpm's files are shared hard links."""
    present = {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}
    if present == files.keys() and dsh.holds(folder, files):
        return False
    fresh = disk.temporary_name(folder)
    _delete(fresh)
    for name, data in files.items():
        (fresh / name).parent.mkdir(parents=True, exist_ok=True)
        (fresh / name).write_bytes(data)
    _delete(folder)
    fresh.rename(folder)
    return True


def _delete(folder: Path) -> None:
    try:
        folder.unlink(missing_ok=True)  # a link or a junction, whose target is not ours to delete
    except (IsADirectoryError, PermissionError):
        shutil.rmtree(folder)
