"""Where a workspace's memory is. A host asks on every turn, since git or another process may have changed it."""

from __future__ import annotations

import os
import re
from pathlib import Path

from msgspec import Struct

from dsh_memory.config import Settings
from dsh_memory.store import disk, git, repositories
from dsh_memory.store.layer import MAX_MARKDOWN_BYTES, cache_of, moved_mark
from dsh_memory.store.records import KINDS

_PRIVATE_FOLDERS = (".raw", ".pending", ".state")
_SURE_SIGNS = (".format", ".raw", ".pending", "history/daily", "history/weekly", "history/monthly", "history/dreams")
_COMMON_NAME = re.compile(r"(index|decisions|README|\d{4}-\d\d-\d\d)\.md")  # people use these for their own notes too
_MEMORY_NAME = re.compile(
    rf"({'|'.join(KINDS)}|DREAMS|\d{{4}}-\d\d-\d\d)\.md|diary|letters|episodes|short-term|weekly|history|archive"
)


class Place(Struct, frozen=True):
    project: Path  # in the main work tree
    tree: Path  # the same folder in the work tree that the conversation is in
    root: Path
    inside: Path  # where `notesDir` is
    at_home: Path  # where `projectStore: home` is
    remark: str = ""  # a key of locale/, after "place."
    others: tuple[Path, ...] = ()  # layers of this project that are not in use
    version: object = None  # differs once the layer must be opened anew


def own_folder(home: Path) -> Path:
    return home / "dsh-memory"


def global_root(home: Path, settings: Settings) -> Path:
    return (home / Path(settings.root or os.environ.get("DSH_MEMORY_ROOT") or "memory").expanduser()).resolve()


def locate(home: Path, workspace: Path, settings: Settings) -> Place:
    """Memory that exists stays where it is; `projectStore` decides for a project that has none."""
    own, chosen = own_folder(home), Path(settings.notes_dir).expanduser()
    top = git.root_of(workspace) or workspace
    main, inner = git.main_tree(top), workspace.relative_to(top)

    def has_memory(folder: Path) -> bool:
        is_inside = _is_memory(folder / chosen) or _has_copy(own, folder / chosen)
        return is_inside or any(map(is_used, repositories.folders(own, main, folder)))

    nearer = () if chosen.is_absolute() else (inner, *inner.parents)[:-1]
    inner = next((folder for folder in nearer if has_memory(main / folder)), Path())
    project, wanted = main / inner, main / inner / chosen
    at_home, *earlier = repositories.folders(own, main, project)
    used = [folder for folder in (at_home, *earlier) if is_used(folder)]
    remark = "global" if wanted.resolve() == global_root(home, settings) else ""
    if not remark and not chosen.is_absolute():
        remark = obstacle(project, wanted)
    prefers_home = bool(used) or settings.project_store == "home"
    if remark == "readOnly" and not prefers_home and _is_memory(wanted):
        root, remark = wanted.resolve(), ""  # it can still be read
    elif remark or (prefers_home and not chosen.is_absolute() and not is_used(wanted)):
        root, remark = at_home, "" if settings.project_store == "home" else remark
    else:
        root = wanted.resolve()
        was_chosen = chosen.is_absolute() or moved_mark(own, at_home).exists()
        remark = "both" if used else "notMoved" if prefers_home and not was_chosen else ""
    others = tuple(folder for folder in used if folder != root)
    version = (root, others, disk.stamp(moved_mark(own, root)), root == at_home and (git.origin(main), wanted.is_dir()))
    return Place(project, top / inner, root, wanted, at_home, remark, others, version)


def obstacle(project: Path, wanted: Path) -> str:
    """Why the layer cannot be inside the project, if it cannot."""
    links = [wanted, *(wanted / name for name in _PRIVATE_FOLDERS), *wanted.parents]
    if any(path.is_symlink() for path in links if project in path.parents):
        return "link"
    if wanted.exists() and (not wanted.is_dir() or (_visible(wanted) and not _is_memory(wanted))):
        return "source"
    if not is_used(wanted) and ".state" in git.stashed(wanted):
        return "stashed"
    nearest = next(path for path in (wanted, *wanted.parents) if path.exists())
    return "" if project.is_dir() and os.access(nearest, os.W_OK) else "readOnly"


def is_used(root: Path) -> bool:
    """Whether dsh-memory has written a layer here."""
    return bool(set(_listing(root / ".state")) - {"lock"})


def _has_copy(own: Path, root: Path) -> bool:
    """A package whose memory has vanished stays a project for as long as that can be restored."""
    records = own.glob("copies/*/copy.json") if cache_of(own, root).is_dir() else ()
    return any((disk.decode_line(disk.read_bytes(path), dict) or {}).get("root") == str(root) for path in records)


def _listing(folder: Path) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []


def _visible(folder: Path) -> list[str]:
    return [name for name in _listing(folder) if not name.startswith(".")]


def _is_memory(folder: Path) -> bool:
    """Ours, a memory plugin's or begun by hand. In doubt it is a person's: that is still searched, and never harmed."""
    if is_used(folder) or any(os.path.exists(folder / name) for name in _SURE_SIGNS):
        return True
    names = _visible(folder)
    telling = [name for name in names if not _COMMON_NAME.fullmatch(name)]
    if not names or not all(map(_MEMORY_NAME.fullmatch, telling)):
        return False
    if git.tracked(folder) != frozenset():  # note files that somebody shares are nothing but lists
        return bool(telling) and all(_is_list_of_notes(folder / name) for name in names)
    return bool(telling) or (all(map(_MEMORY_NAME.fullmatch, names)) and not git.is_versioned(folder))


def _is_list_of_notes(path: Path) -> bool:
    if path.stem not in KINDS or path.is_symlink() or not path.is_file() or path.stat().st_size > MAX_MARKDOWN_BYTES:
        return False
    return all(line.startswith(b"- ") for line in disk.read_bytes(path).splitlines() if line)
