"""The little that we need to know about git. Where a file can tell, it is read, so that git need not be there."""

from __future__ import annotations

import os
import re
import time
from functools import lru_cache
from pathlib import Path

from dsh_memory.store import disk

_STASH_SECONDS = 30 * 86400  # an older stash is not waiting to be popped
_REMOTE = re.compile(r"(?:[a-z+]+://)?(?:[^/]*@)?([^/:]{2,})(?::(?:22|443)(?=/))?[:/]/?(.+)")


def root_of(folder: Path) -> Path | None:
    """The work tree around `folder`. A repository in the home folder holds dotfiles, and is nobody's project."""
    tree = tree_around(folder)
    return None if tree is None or Path.home().resolve().is_relative_to(tree) else tree


def tree_around(folder: Path) -> Path | None:
    return next((candidate for candidate in (folder, *folder.parents) if os.path.exists(candidate / ".git")), None)


def is_versioned(folder: Path) -> bool:
    return tree_around(folder) is not None


def _private_folder(tree: Path) -> Path:
    link = tree / ".git"
    return tree / _text(link).removeprefix("gitdir: ") if link.is_file() else link


def common_folder(tree: Path) -> Path | None:
    """Git's own folder, which all work trees of a repository share. `tree` may be a bare repository."""
    private = _private_folder(tree)
    found = ((private / _text(private / "commondir")).resolve(), tree)
    return next((folder for folder in found if (folder / "HEAD").is_file() and (folder / "objects").is_dir()), None)


def main_tree(root: Path) -> Path:
    """The main work tree of a linked one; any other `root` as it is."""
    link, private = root / ".git", _private_folder(root)
    # Git's own link back proves that this is a work tree, and not a file that merely claims to be.
    if not link.is_file() or (private / _text(private / "gitdir")).resolve() != link:
        return root
    common = (private / _text(private / "commondir")).resolve()
    if submodule := _setting(common, "core", "worktree"):
        return (common / submodule).resolve()
    return common.parent if common.name.startswith(".") else common


def branch_of(folder: Path) -> str:
    """The branch that the work tree around `folder` is on; empty if it is on none."""
    tree = root_of(folder)
    return _text(_private_folder(tree) / "HEAD").partition("ref: refs/heads/")[2] if tree else ""


def trees(main: Path) -> list[Path]:
    common = common_folder(main)
    links = common.glob("worktrees/*/gitdir") if common else ()
    return [main, *((link.parent / _text(link)).resolve().parent for link in links)]


def origin(tree: Path) -> str:
    """Where the repository was cloned from, the same over SSH and HTTPS, and without a password."""
    common = common_folder(tree)
    url = _setting(common, 'remote "origin"', "url").removeprefix("file://") if common else ""
    if ":" in url and (remote := _REMOTE.fullmatch(url)):
        url = f"{remote[1].lower()}/{remote[2]}"
    elif url:
        url = (tree / url).resolve().as_posix()
    return url.rstrip("/").removesuffix(".git").rstrip("/")


def _setting(common: Path, section: str, key: str) -> str:
    found = re.search(rf"(?m)^\s*\[{section}\](?:(?!\s*\[).*\n)*?\s*{key}\s*=(.*)", _text(common / "config"))
    return found[1].strip().strip('"') if found else ""


def _text(file: Path) -> str:
    try:
        return os.fsdecode(file.read_bytes()).strip()
    except (OSError, ValueError):
        return ""


def tracked(path: Path) -> frozenset[str] | None:
    """The files that git tracks at or below `path`, in any case, by their names there. None if git cannot tell."""
    tree = tree_around(path.parent)
    index = tree and disk.stamp(_private_folder(tree) / "index")
    return _tracked(tree, path.relative_to(tree).as_posix(), index) if tree and index else frozenset()


@lru_cache(maxsize=256)
def _tracked(tree: Path, inner: str, index: disk.Stamp) -> frozenset[str] | None:
    listed = run(tree, "ls-files", "-z", "--", f":(icase,literal){inner}")
    return None if listed is None else frozenset(name[len(inner) + 1 :] for name in _names(listed))


def exposed(folder: Path) -> list[str]:
    """The new files in `folder` that `git add -A` would stage."""
    return _names(run(folder, "ls-files", "-z", "--others", "--exclude-standard"))


def _names(output: bytes | None) -> list[str]:
    return [os.fsdecode(name) for name in (output or b"").split(b"\0") if name]


def stashed(folder: Path) -> set[str]:
    """The names in `folder` that `git stash pop` will want to write, and refuses to if we have."""
    tree = tree_around(folder)
    common = tree and common_folder(tree)
    if not tree or not common:
        return set()
    entries = re.findall(r"(?m)^\w+ (\w+) .*?> (\d+) ", _text(common / "logs/refs/stash"))[-5:]
    inner = "".join(f"{part}/" for part in folder.relative_to(tree).parts)
    recent = (commit for commit, made in entries if time.time() - int(made) < _STASH_SECONDS)
    return {name for commit in recent for name in _in_stash(tree, inner, commit)}


@lru_cache(maxsize=256)
def _in_stash(tree: Path, inner: str, commit: str) -> list[str]:
    untracked = run(tree, "ls-tree", "-z", "--name-only", f"{commit}^3:{inner}")
    changed = run(tree, "diff-tree", "-z", "--name-only", f"{commit}^:{inner}", f"{commit}:{inner}")
    return _names(untracked) + _names(changed)


def versions(path: Path) -> set[bytes]:
    """What HEAD and the branches have at `path`: the id of each content, and b"" where there is no such file."""
    tree = tree_around(path)
    if tree is None:
        return set()
    newest = ("--sort=-committerdate", "--count=200", "--format=%(objectname)", "refs/heads", "refs/remotes")
    name = os.fsencode(path.relative_to(tree).as_posix())
    tips = (run(tree, "for-each-ref", *newest) or b"").split()
    asked = b"".join(tip + b":" + name + b"\n" for tip in (b"HEAD", *tips))
    answers = run(tree, "cat-file", "--batch-check=%(objectname)", given=asked) if tips else None
    return {b"" if line.endswith(b" missing") else line for line in (answers or b"").splitlines()}


def exclude(folder: Path, rules: list[str]) -> None:
    """Make `rules` the whole of what we ignore in `folder`, in the one file that no git command takes away."""
    tree = tree_around(folder)
    common = tree and common_folder(tree)
    if not tree or not common:
        return
    inner = "".join("/" + re.sub(r"[\\*?\[]", r"\\\g<0>", part) for part in folder.relative_to(tree).parts)
    path, heading = common / "info" / "exclude", os.fsencode(f"# dsh-memory {inner}/\n")
    block = heading + os.fsencode("".join(f"{inner}/{rule}\n" for rule in rules)) + b"# end\n" if rules else b""
    before = disk.read_bytes(path)
    if (block not in before) if block else (heading in before):
        rest = re.sub(re.escape(heading) + rb"(?:/.*\n)*(?:# end\n)?", b"", before)
        disk.replace(path.resolve(), rest + (b"\n" if rest and not rest.endswith(b"\n") else b"") + block)


def run(folder: Path, *arguments: str, given: bytes = b"") -> bytes | None:
    """Git's output, or None where git is missing or fails."""
    import subprocess

    command = ["git", "-c", "core.fsmonitor=false", *arguments]
    try:
        done = subprocess.run(command, cwd=folder, input=given, capture_output=True, timeout=10)
    except (OSError, subprocess.TimeoutExpired):
        return None
    return done.stdout if done.returncode == 0 else None
