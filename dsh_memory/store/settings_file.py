"""Where settings come from: defaults, then the settings file, then what a profile's patch fixes."""

from __future__ import annotations

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from dsh_memory import config
from dsh_memory.i18n import DshMemoryError, Notice
from dsh_memory.store import disk
from dsh_memory.store.places import own_folder


def path_of(home: Path) -> Path:
    return own_folder(home) / "settings.json"


def _last_good(home: Path) -> Path:
    return own_folder(home) / "settings.last-good.json"


def _decode(path: Path) -> dict[str, Any]:
    try:
        return msgspec.json.decode(path.read_bytes().decode("utf-8-sig"), type=dict[str, Any])
    except FileNotFoundError:
        return {}
    except UnicodeDecodeError:
        raise DshMemoryError("store.encoding", path=str(path)) from None
    except msgspec.DecodeError as error:
        raise DshMemoryError("config.broken", path=str(path), cause=str(error)) from None


def stored(home: Path) -> tuple[dict[str, Any], list[Notice]]:
    """The file's values. A damaged file gives way to its last good copy: the defaults might be less private."""
    try:
        return _decode(path_of(home)), []
    except DshMemoryError as error:
        if not _last_good(home).exists():
            raise
        return _decode(_last_good(home)), [error.notice, Notice("config.lastGood")]


def load(home: Path, fixed: Mapping[str, Any]) -> tuple[config.Settings, list[Notice]]:
    values, warnings = stored(home)
    settings, unknown = config.validate({**values, **fixed})
    if values or _last_good(home).exists():
        with suppress(OSError):  # only a precaution
            _write(_last_good(home), values)
    return settings, warnings + unknown


def save(home: Path, changes: Mapping[str, Any]) -> None:
    """Check and store `changes`; None restores a key's default."""
    _, unknown = config.validate(changes)
    if unknown:
        raise DshMemoryError(unknown[0].key, **unknown[0].values)
    path = path_of(home)
    with disk.explained(path), disk.lock(path.with_suffix(".lock")):
        values, damage = stored(home)
        if damage:
            path.replace(path.with_name("settings.damaged.json"))
        values = {key: value for key, value in {**values, **changes}.items() if value is not None}
        _write(path, values)
        _write(_last_good(home), values)


def _write(path: Path, values: Mapping[str, Any]) -> None:
    data = msgspec.json.format(msgspec.json.encode(values)) + b"\n"
    if data != disk.read_bytes(path):
        disk.replace(path, data)


def record_profile(home: Path, profile: str, fixed: Mapping[str, Any]) -> None:
    """Keep what a running host adds to the settings file, so that the CLI uses the same folders."""
    root = os.environ.get("DSH_MEMORY_ROOT")
    path = own_folder(home) / "profiles" / f"{disk.digest(profile)}.json"
    with disk.explained(path):
        _write(path, {"profile": profile, "config": dict(fixed), "root": root})


def profile_settings(home: Path, profile: str | None) -> dict[str, Any]:
    """What `profile` fixes. With None, what the installed profiles agree on; they may not disagree."""
    has_root = bool(stored(home)[0].get("root"))
    recorded = {}
    for record in map(_decode, own_folder(home).glob("profiles/*.json")):
        root = {"root": record["root"]} if record.get("root") and not has_root else {}
        if record and (home / "profiles" / record["profile"]).is_dir():
            recorded[record["profile"]] = {**root, **record["config"]}
    if profile is not None:
        if profile not in recorded and not (home / "profiles" / profile).is_dir():
            raise DshMemoryError("config.noProfile", profile=profile)
        return recorded.get(profile, {})
    choices = list(recorded.values())
    if any(choice != choices[0] for choice in choices):
        raise DshMemoryError("config.profiles", profiles=", ".join(sorted(recorded)))
    return choices[0] if choices else {}
