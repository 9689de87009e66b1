"""The files that describe a memory folder: its format version, and what git may see of it."""

from __future__ import annotations

from contextlib import suppress

from dsh_memory.i18n import DshMemoryError
from dsh_memory.store import disk, git
from dsh_memory.store.layer import DREAMS, Layer

FORMAT = 1
FILES = (".gitignore", ".gitattributes", ".format")
SHAREABLE = (*FILES, ".removed", "facts.md", "decisions.md", "lessons.md")
_HEADING = b"# dsh-memory\n"
_IGNORED = {"project": "*\n", "global": "/.raw/\n/.pending/\n/.state/\n/index.md\n.*.tmp\n"}
_MERGED = "*.md merge=union\n.removed merge=union\n"
_ONCE_SHARED = "".join(f"!/{name}\n" for name in SHAREABLE).encode()  # what the first release let git see


def check_format(layer: Layer) -> None:
    version = layer.text(".format").strip("\ufeff \r\n")
    if version not in ("", str(FORMAT)):
        raise DshMemoryError("store.format", path=str(layer.root), version=version[:20])


def hide(layer: Layer, *, locked: bool = False) -> None:
    """Keep the layer from git. A switch can take a tracked .gitignore away, so the repository has the rules too."""
    with suppress(OSError):  # a repository that cannot be written stages nothing either
        if layer.inside or layer.scope == "global":
            git.exclude(layer.root, [rule.lstrip("/") for rule in _IGNORED[layer.scope].split()])
        if layer.inside and layer.project and (layer.project / DREAMS).exists():
            git.exclude(layer.project, [DREAMS])
    for name, rules in ((".gitignore", _IGNORED[layer.scope]), (".gitattributes", _MERGED)):
        path = layer.path(name)
        before = after = disk.read_bytes(path)
        if _HEADING.strip() not in before:
            after += (b"\n" if before and not before.endswith(b"\n") else b"") + _HEADING + rules.encode()
        elif _ONCE_SHARED in before and git.tracked(layer.root) == frozenset():
            after = before.replace(_ONCE_SHARED, b"")
        if after != before and is_free(layer, name):
            disk.replace(path, after, locked=locked)


def is_free(layer: Layer, name: str) -> bool:
    """Whether we can write this file without standing in the way of a pull, a switch or a stash."""
    is_tracked = layer.scope == "project" and name in (git.tracked(layer.root) or ())
    return not is_tracked and name not in git.stashed(layer.root)
