"""The files that describe a memory folder: its format version, and what git may see of it."""

from __future__ import annotations

from dsh_memory.i18n import DshMemoryError
from dsh_memory.store.layer import Layer

FORMAT = 1
HEADING = "# dsh-memory"
IGNORED = {
    "project": "*\n!/.gitignore\n!/.gitattributes\n!/.format\n!/.removed\n!/facts.md\n!/decisions.md\n!/lessons.md\n",
    "global": "/.raw/\n/.pending/\n/.state/\n/index.md\n.*.tmp\n",
}
MERGED = "*.md merge=union\n.removed merge=union\n"


def check_format(layer: Layer) -> None:
    version = layer.text(".format").strip("\ufeff \r\n")
    if version not in ("", str(FORMAT)):
        raise DshMemoryError("store.format", path=str(layer.root), version=version[:20])
