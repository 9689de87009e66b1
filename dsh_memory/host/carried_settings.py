"""The settings that come along with an import: an export's, or those of the other memory plugins in DSH's profiles."""

from __future__ import annotations

import re
from collections.abc import Mapping
from pathlib import Path, PureWindowsPath
from typing import Any

import msgspec
from msgspec import Struct

from dsh_memory import config
from dsh_memory.host import patches, profiles
from dsh_memory.i18n import DshMemoryError, Notice
from dsh_memory.store import places, settings_file
from dsh_memory.transfer import detect, export, from_dreaming

# How each plugin behaves unless told otherwise, where we would not.
_IMPLIED: dict[str, dict[str, Any]] = {
    patches.LAYERED: {"timeZone": "Asia/Shanghai"},
    patches.THREE_LAYER: {},
    patches.DREAMING: {"autoRecallTrust": "published", "timeZone": "Asia/Shanghai"},
}
_GLOBAL_FOLDERS = ("root", "legacyRoot")


class _Offer(Struct):
    """Settings that could be carried over, and why others cannot."""

    values: dict[str, Any] = {}
    notices: list[Notice] = []

    def add(self, key: str, value: object, origin: str) -> None:
        try:
            config.validate({key: value})
        except DshMemoryError:
            self.refuse("carry.unusable", key, origin)
        else:
            self.values[key] = value

    def refuse(self, why: str, key: str, origin: str) -> None:
        self.notices.append(Notice(why, {"name": key[:60], "origin": origin}))  # the value may be a secret


def dreaming_state(home: Path) -> Path | None:
    """What an import without a path reads."""
    return path if (path := home / from_dreaming.STATE).is_file() else None


def choose(home: Path, profile: str | None, path: Path | None) -> tuple[dict[str, Any], list[Notice]]:
    """The settings to carry over with `path`, or else from every other plugin, and what to say. Nothing is saved."""
    source, offer = path or dreaming_state(home), _Offer()
    form = source and detect.form_of(source)
    if source and form == "export":
        offer = _from_export(export.manifest_of(source).settings)
    elif form in (None, "dreaming"):
        offer = _from_plugins(home, profile, list(_IMPLIED) if path is None else [patches.DREAMING], bool(form))
    if not (source or offer.values or offer.notices):
        return {}, [Notice("import.noPlugins", {"home": home})]
    chosen = {**settings_file.stored(home)[0], **settings_file.profile_settings(home, profile)}
    # In a home that is in use, an export's rawKeepDays or model would change every other project too.
    # A project's first write also enters it in the global layer.
    is_settled = form == "export" and (places.global_root(home, config.validate(chosen)[0]) / ".format").exists()
    carried = {key: value for key, value in offer.values.items() if key not in chosen and not is_settled}
    notices = [
        Notice("carry.set" if key in carried else "carry.kept", {"name": key, "value": _shown(value)})
        for key, value in offer.values.items()
        if _shown(chosen.get(key)) != _shown(value)
    ]
    return carried, notices + offer.notices


def _shown(value: object) -> str:
    return msgspec.json.encode(value).decode()


def _from_export(values: Mapping[str, Any]) -> _Offer:
    """A file must not choose where memory is written."""
    offer = _Offer()
    for key, value in values.items():
        folder = PureWindowsPath(str(value))  # knows the separators and roots of every system
        leaves = folder.anchor or str(value).startswith("~") or not folder.parts or {"..", ".git"} & set(folder.parts)
        if key in _GLOBAL_FOLDERS or (key == "notesDir" and leaves):
            offer.notices.append(Notice("carry.folder", {"name": key, "value": _shown(value)}))
        elif key in config.schema():
            offer.add(key, value, export.MANIFEST)
        else:
            offer.refuse("carry.unknown", key, export.MANIFEST)
    return offer


def _from_plugins(home: Path, profile: str | None, plugins: list[str], has_dreaming_state: bool) -> _Offer:
    """Settings that have one of our names, whatever their case, from plugins that are on or off."""
    ours = {key.lower(): key for key in config.schema()}
    offer, disputed = _Offer(), set[str]()
    dreamings = from_dreaming.settings(home)
    configs: list[tuple[str, Mapping[Any, Any]]] = (
        [(patches.DREAMING, dreamings)] if dreamings or has_dreaming_state else []
    )
    for name in [profile] if profile else profiles.existing(home):
        rows = patches.rows(home, profiles.inspect(home, name))
        configs += ((plugin, row.config) for plugin, row in rows.items() if plugin in plugins)
    for plugin, values in configs:
        for given, value in values.items():
            key = ours.get(re.sub("[-_]", "", str(given)).lower())
            if key is None or (key in _GLOBAL_FOLDERS and plugin != patches.THREE_LAYER):
                offer.refuse("carry.unknown", str(given), plugin)
            elif offer.values.get(key, value) != value:
                disputed.add(key)
            else:
                offer.add(key, value, plugin)
    used = {plugin for plugin, _ in configs}
    unusable = {notice.values["name"] for notice in offer.notices}
    implied = {key: value for plugin in sorted(used) for key, value in _IMPLIED[plugin].items() if key not in unusable}
    offer.values = {key: value for key, value in (implied | offer.values).items() if key not in disputed}
    offer.notices += (Notice("carry.disputed", {"name": key}) for key in sorted(disputed))
    return offer
