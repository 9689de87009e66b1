"""The rows of a profile, as its patch files leave them: ours, and those of the other memory plugins."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import yaml
from msgspec import Struct

from dsh_memory.host import profiles
from dsh_memory.i18n import DshMemoryError
from dsh_memory.store import disk

PATCH = "cordis.patch.yml"
OURS, LAYERED, THREE_LAYER, DREAMING = "memory", "memory-layered", "dsh-memory", "memory-dreaming"
_PACKAGES = {"dsh-memory-layered": LAYERED, "dsh-memory-dreaming": DREAMING}


class Code:
    """A value such as `!!js process.env.ZONE`, which only the host can work out."""


class Row(Struct):
    """`loaded` is false where a patch still has the row of a plugin that has been removed."""

    config: dict[str, Any] = {}
    loaded: bool = False
    disabled: bool = False


class _Loader(yaml.SafeLoader):
    pass


def _number(loader: _Loader, node: yaml.ScalarNode) -> object:
    # The host reads YAML 1.2, in which 23:30 is text, and not a number in base 60.
    return node.value if ":" in node.value else loader.construct_yaml_int(node)


def _truth(loader: _Loader, node: yaml.ScalarNode) -> object:
    return {"true": True, "false": False}.get(node.value.lower(), node.value)  # likewise `off`


_Loader.add_multi_constructor("", lambda loader, tag, node: Code())
_Loader.add_constructor("tag:yaml.org,2002:int", _number)
_Loader.add_constructor("tag:yaml.org,2002:bool", _truth)


def _entries(path: Path) -> list[dict[str, Any]]:
    try:
        with disk.explained(path):
            given = yaml.load(disk.read_bytes(path), _Loader) or []
    except (yaml.YAMLError, ValueError) as error:
        raise DshMemoryError("patch.broken", path=str(path), cause=" ".join(str(error).split())[:200]) from None
    if not isinstance(given, list):
        raise DshMemoryError("patch.broken", path=str(path), cause=type(given).__name__)
    return [entry for entry in given if isinstance(entry, dict)]


def rows(home: Path, found: profiles.Installation) -> dict[str, Row]:
    """By id. The last patch wins, and its `config` replaces an earlier one whole."""
    packages = _PACKAGES | ({profiles.PACKAGE: THREE_LAYER} if found.foreign else {})
    bundles = {name: packages[bare] for name in found.bundles if (bare := name.rpartition("/")[2]) in packages}
    known = {row: Row(loaded=True) for row in bundles.values()}
    files = [*(found.folder / "node_modules" / name / PATCH for name in bundles), found.folder / PATCH, home / PATCH]
    for entry in (entry for path in files for entry in _entries(path)):
        inserted = entry.get("insert")
        for given in inserted if isinstance(inserted, list) else [entry]:
            if isinstance(given, dict) and given.get("id") in (OURS, LAYERED, THREE_LAYER, DREAMING):
                row = known.setdefault(given["id"], Row())
                row.loaded |= given is not entry
                row.disabled = given.get("disabled", row.disabled) is True
                if "config" in given:
                    row.config = given["config"] if isinstance(given["config"], dict) else {}
    return known
