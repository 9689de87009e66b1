"""DSH's profile folders: which there are, and what each has installed under our name."""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import Any

import msgspec

from dsh_memory.i18n import BUNDLE_ROOT, DshMemoryError
from dsh_memory.store import disk

PACKAGE = "dsh-memory"
RECORD = "dsh_memory/bundle/installed.json"
# Where the installer keeps the copy that pnpm reinstalls from, as a profile's manifest names it.
SOURCE = "file:../../dsh-memory/bundle"
# The profiles that DSH creates on first use, with their bundles. A test compares these with the host's own.
SHIPPED = {
    "web": ["@deepseek-ai/dsh-base", "@deepseek-ai/dsh-web-app"],
    "headless": ["@deepseek-ai/dsh-base", "@deepseek-ai/dsh-headless"],
    "sdk": ["@deepseek-ai/dsh-base", "@deepseek-ai/dsh-sdk-app"],
    "sdk-minimal": ["@deepseek-ai/dsh-sdk-minimal"],
    "acp": ["@deepseek-ai/dsh-base", "@deepseek-ai/dsh-acp-app"],
}


class Installation(msgspec.Struct, frozen=True):
    """What a profile has under our name. Reading it changes nothing."""

    profile: str
    folder: Path
    bundles: list[str]  # every bundle that the profile loads, other memory plugins included
    ours: bool = False
    foreign: bool = False  # the other package named dsh-memory
    current: bool = False  # the files are those of this Python package
    python: str = ""  # the recorded interpreter; empty after `dsh plugin add`, when the bridge looks for one

    @property
    def enabled(self) -> bool:
        return PACKAGE in self.bundles


def existing(home: Path) -> list[str]:
    return sorted(path.parent.name for path in home.glob("profiles/*/package.json"))


def check_known(home: Path, profile: str) -> None:
    known = sorted({*SHIPPED, *existing(home)})
    if profile not in known:
        raise DshMemoryError("install.noProfile", profile=profile, home=str(home), known=", ".join(known))


def folder_of(home: Path, profile: str) -> Path:
    if profile in ("", ".", "..", "node_modules") or re.search(r"[/\\:\x00]", profile):
        raise DshMemoryError("install.badName", profile=profile)
    return home / "profiles" / profile


def bundle_files() -> dict[str, bytes]:
    """The bundle that belongs to this Python package, by path from the bundle's root."""
    package = Path(__file__).resolve().parent.parent
    described = [BUNDLE_ROOT / "package.json", BUNDLE_ROOT / "cordis.patch.yml", *BUNDLE_ROOT.glob("locale/*.json")]
    code = (path for path in (package / "bundle").rglob("*") if path.is_file())
    return {
        **{path.relative_to(BUNDLE_ROOT).as_posix(): path.read_bytes() for path in described},
        **{path.relative_to(package.parent).as_posix(): path.read_bytes() for path in code},
    }


def holds(folder: Path, files: dict[str, bytes]) -> bool:
    return all(disk.read_bytes(folder / name) == data for name, data in files.items())


def read_manifest(folder: Path) -> dict[str, Any]:
    """A profile's package.json, with the keys that we edit in place. For a shipped one not yet used, DSH's default."""
    path = folder / "package.json"
    if not path.exists():
        profile = {"bundles": list(SHIPPED.get(folder.name, []))}
        return {"name": f"dsh-profile-{folder.name}", "private": True, "dependencies": {}, "dsh": {"profile": profile}}
    try:
        manifest: dict[str, Any] = json.loads(path.read_bytes())
        msgspec.convert(manifest.setdefault("dependencies", {}), dict[str, str])
        msgspec.convert(manifest.setdefault("dsh", {}).setdefault("profile", {}).setdefault("bundles", []), list[str])
    except (OSError, ValueError, AttributeError, msgspec.ValidationError) as error:
        raise DshMemoryError("install.badManifest", path=str(path), cause=str(error)) from None
    return manifest


def inspect(home: Path, profile: str) -> Installation:
    """Raises DshMemoryError if the profile's manifest is damaged."""
    folder = folder_of(home, profile)
    manifest = read_manifest(folder)
    bundles, source = manifest["dsh"]["profile"]["bundles"], manifest["dependencies"].get(PACKAGE)
    copy = folder / "node_modules" / PACKAGE
    ours = (copy / "dsh_memory/bundle/index.js").exists() or source == SOURCE
    return Installation(
        profile,
        folder,
        bundles,
        ours=ours,
        foreign=not ours and (source is not None or bool(_read(copy / "package.json"))),
        current=holds(copy, bundle_files()),
        python=str(_read(copy / RECORD).get("python", "")),
    )


def _read(path: Path) -> dict[str, Any]:
    return disk.decode_line(disk.read_bytes(path), dict[str, Any]) or {}
