"""The files that describe a memory folder: its format version, and what git may see of it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from dsh_memory.store.layer import Layer
from dsh_memory.texts import DshMemoryError, say

if TYPE_CHECKING:
    from dsh_memory.store.transaction import Transaction

FORMAT = 1
_HEADING = "# dsh-memory"
_IGNORED = {
    "project": "*\n!/.gitignore\n!/.gitattributes\n!/.format\n!/.removed\n!/facts.md\n!/decisions.md\n!/lessons.md\n",
    "global": "/.raw/\n/.pending/\n/.state/\n/index.md\n.*.tmp\n",
}
_MERGED = "*.md merge=union\n.removed merge=union\n"


def check_format(layer: Layer) -> None:
    version = layer.text(".format").strip("\ufeff \r\n")
    if version not in ("", str(FORMAT)):
        raise DshMemoryError("store.format", path=str(layer.root), version=version[:20])


def prepare(transaction: Transaction) -> None:
    """Runs before every change, and writes only what is missing."""
    layer = transaction.layer
    check_format(layer)
    for name, rules in ((".gitignore", _IGNORED[layer.scope]), (".gitattributes", _MERGED)):
        if _HEADING.encode() not in transaction.data(name):
            transaction.append(name, f"{_HEADING}\n{rules}")
    if not layer.stamp(".format"):
        transaction.write(".format", f"{FORMAT}\n")
        if layer.scope == "global" and not layer.stamp("README.md"):
            # In both languages, so that two machines write the same file.
            transaction.write("README.md", "\n".join(say(language, "store.readme") for language in ("en", "zh")))
    if layer.scope == "project" and not layer.stamp(layer.acceptance) and layer.accepted:
        accept(transaction)


def accept(transaction: Transaction) -> None:
    transaction.write(transaction.layer.acceptance, "\n")
