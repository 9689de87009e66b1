"""Memory on the move: reading files from elsewhere without changing them, and a layer's files for an export."""

from __future__ import annotations

import os
import re
from collections.abc import Collection
from pathlib import Path

from dsh_memory.i18n import DshMemoryError
from dsh_memory.store import blocks, disk, markdown, passages, removals, scrub
from dsh_memory.store.layer import DREAMS, MAX_MARKDOWN_BYTES, PUBLISHED, Layer
from dsh_memory.store.records import KINDS

_PART = r"(?!\.\.?(/|$)|(?i:\.git)(/|$))[^/\\:\0]+"
_MEMORY_NAME = re.compile(
    rf"((long-term/|local/)?({'|'.join(KINDS)})|MEMORY|DREAMS|index|\d{{4}}-\d\d-\d\d)\.md"
    rf"|(diary|letters|handoffs|episodes|weekly|history|\.archive|archive|short-term)(/{_PART})+\.md"
    rf"|\.(raw|pending)(/{_PART})+\.jsonl"
    # Not a half-done change or an acceptance: they speak for one machine.
    r"|\.state/(seen/\d\d|(?!unfinished)[a-z][a-z0-9-]*\.jsonl?)|\.removed"
)
_SIGNS = (".format", ".raw", ".pending", "history/daily", *(f"long-term/{kind}.md" for kind in KINDS))


def is_memory_name(name: str) -> bool:
    return bool(_MEMORY_NAME.fullmatch(name))


def is_memory_folder(folder: Path) -> bool:
    """Ours or another plugin's. An import only reads, so it needs fewer signs than `places` does to write there."""

    def has(*names: str) -> bool:
        return any((folder / name).exists() for name in names)

    days = (path for path in folder.glob("????-??-??.md") if _is_plain(path))
    return (
        has(*_SIGNS)
        or (has(*(f"{kind}.md" for kind in KINDS)) and has("diary", "letters", "episodes"))
        or any(b"dsh-memory:" in read(path) for path in days)
    )


def listing(folder: Path, avoid: Collection[Path] = ()) -> dict[str, Path]:
    """The files below `folder`, by name. Links are left out: one in a repository could point at anything."""

    def refuse(error: OSError) -> None:
        raise error

    found: dict[str, Path] = {}
    with disk.explained(folder):
        for parent, folders, names in os.walk(folder, onerror=refuse):
            folders[:] = (n for n in folders if n not in (".git", "node_modules") and Path(parent, n) not in avoid)
            paths = (Path(parent, name) for name in names)
            found |= {p.relative_to(folder).as_posix(): p for p in paths if _is_plain(p) and p not in avoid}
    return dict(sorted(found.items()))


def _is_plain(path: Path) -> bool:
    return path.is_file() and not path.is_symlink()


def beside(folder: Path) -> dict[str, Path]:
    """A project's published facts and dreams, which stand next to its memory folder."""
    paths = (folder.parent / name for name in (PUBLISHED, DREAMS))
    return {path.name: path for path in paths if _is_plain(path) and b"dsh-memory:" in read(path)}


def read(path: Path, size: int = -1) -> bytes:
    with disk.explained(path), open(path, "rb") as file:
        return file.read(size)


def check_log(data: bytes, path: str) -> None:
    """Raises if a log is not UTF-8. A line that a crash tore in mid-character doesn't count."""
    disk.decode_text(b"".join(line for line in data.splitlines() if line.rstrip(b" \0").endswith(b"}")), path)


def markdown_of(data: bytes, path: str) -> str:
    """Raises where a part of the file could be misread."""
    if len(data) > MAX_MARKDOWN_BYTES:
        raise DshMemoryError("store.tooLarge", path=path)
    text = disk.decode_text(data, path)
    if line := markdown.conflict_line(text):
        raise DshMemoryError("import.conflict", path=path, line=line)
    if line := blocks.split(text)[1]:
        raise DshMemoryError("import.marker", path=path, line=line)
    return text


def layer_files(layer: Layer) -> dict[str, bytes]:
    """Everything that the layer remembers. Take its lock first."""
    state = (name for name, _ in layer.scan(".state", deep=True))
    names = [*passages.markdown_files(layer), *scrub.log_files(layer), *state, "index.md", ".removed"]
    files = {name: read(layer.path(name)) for name in sorted(names) if is_memory_name(name) and layer.stamp(name)}
    return files | {n: removals.without_revived(layer, n, files[n]) for n in files if passages.holds_notes(layer, n)}


def is_writable(path: Path) -> bool:
    """Whether `path` can be written, or else created."""
    return os.access(next(near for near in (path, *path.parents) if near.exists()), os.W_OK)
