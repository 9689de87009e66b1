"""The little that we need to know about git."""

from __future__ import annotations

import os
from pathlib import Path

from dsh_memory.store import disk


def root_of(folder: Path) -> Path | None:
    """The work tree around `folder`. A repository in the home folder holds dotfiles, and is nobody's project."""
    home = Path.home().resolve()
    for candidate in (folder, *folder.parents):
        if candidate == home or candidate in home.parents:
            break
        if (candidate / ".git").exists():
            return candidate
    return None


def is_versioned(folder: Path) -> bool:
    return any((candidate / ".git").exists() for candidate in (folder, *folder.parents))


def main_tree(root: Path) -> Path:
    """The main work tree of a linked one; any other `root` as it is."""
    link = root / ".git"
    if not link.is_file():
        return root
    private = root / _path_in(link).removeprefix("gitdir: ")
    # Git's own link back proves that this is a work tree, and not a file that merely claims to be.
    if (private / _path_in(private / "gitdir")).resolve() != link:
        return root
    common = (private / _path_in(private / "commondir")).resolve()
    return common.parent if common.name.startswith(".") else common


def branch_of(folder: Path) -> str:
    """The branch that the work tree around `folder` is on; empty if it is on none."""
    tree = root_of(folder)
    try:
        link = tree and tree / ".git"
        private = link.parent / _path_in(link).removeprefix("gitdir: ") if link and link.is_file() else link
        return _path_in(private / "HEAD").partition("ref: refs/heads/")[2] if private else ""
    except (OSError, ValueError):
        return ""


def _path_in(file: Path) -> str:
    return os.fsdecode(disk.read_bytes(file)).strip()


def run(folder: Path, *arguments: str) -> bytes | None:
    """Git's output, or None where git is missing or fails."""
    import subprocess

    command = ["git", "-c", "core.fsmonitor=false", "--literal-pathspecs", *arguments]
    try:
        done = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, timeout=10)
    except (OSError, subprocess.TimeoutExpired):
        return None
    return done.stdout if done.returncode == 0 else None
