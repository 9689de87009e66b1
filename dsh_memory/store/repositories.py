"""Which folder under $DSH_HOME belongs to which repository.

A repository is known by its origin, and by a note in its .git folder, which moves with it and which no clone inherits.
"""

from __future__ import annotations

import os
import re
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from dsh_memory.store import disk, git, state

_PIN = "dsh-memory"


class _Repository(Struct):
    origin: str = ""
    clones: list[str] = []


class _Known(Struct):
    by_name: dict[str, _Repository] = {}


def _known(own: Path) -> dict[str, _Repository]:
    return state.load(own / "repositories.json", _Known).by_name


def _by_path(folder: Path) -> str:
    return re.sub(r"\W+", "-", folder.name)[:40] + f"-{disk.digest(os.fsencode(folder), 8)}"


def _pin(main: Path) -> str:
    common = git.common_folder(main)
    return disk.read_bytes(common / _PIN).decode(errors="replace") if common else ""


def _origin_now(name: str, repository: _Repository) -> str:
    """Its clones may have got another since they were last opened."""
    origins = {git.origin(clone) for clone in map(Path, repository.clones) if _pin(clone) == name} - {""}
    return repository.origin if repository.origin in origins else min(origins, default=repository.origin)


def _names(own: Path, main: Path) -> list[str]:
    """The repository's name, then those that it had before it got a remote."""
    known, origin, pin, unclaimed = _known(own), git.origin(main), _pin(main), _by_path(main)
    while unclaimed in known:  # another repository once stood at this path
        unclaimed = _by_path(main / unclaimed)
    if not (pinned := known.get(pin)):
        names = [name for name, repository in known.items() if origin and _origin_now(name, repository) == origin]
    else:
        names = [name for name, repository in known.items() if origin and repository.origin == origin]
        # A new origin is a rename if the old one has no other clone here. Else the old one was a template.
        is_renamed = not names and not any(git.origin(Path(clone)) == pinned.origin for clone in pinned.clones)
        names += [pin] if not origin or not pinned.origin or is_renamed else []
    return [*names, unclaimed]


def folders(own: Path, main: Path, project: Path) -> list[Path]:
    """Where the project's layer belongs, then where it may have been before. `main` is its repository."""
    if project == main:
        return [own / "projects" / name for name in _names(own, main)]
    inner = disk.digest(os.fsencode(project.relative_to(main).as_posix()), 8)
    return [own / "projects" / name for name in (*(f"{n}-{inner}" for n in _names(own, main)), _by_path(project))]


def claim(own: Path, main: Path) -> None:
    """Tie the repository to its name, so that the name outlasts a move or a change of remote."""
    if (common := git.common_folder(main)) is None:
        return
    name, origin = _names(own, main)[0], git.origin(main)
    before = _known(own).get(name, _Repository())
    if _pin(main) == name and str(main) in before.clones and origin in ("", before.origin):
        return
    with suppress(OSError):  # without the note it would not find the name again, unless by its origin
        disk.replace(common / _PIN, name.encode())
    if origin or _pin(main) == name:
        with state.updating(own / "repositories.json", _Known) as known:
            clones = {str(main), *known.by_name.get(name, before).clones}
            known.by_name[name] = _Repository(origin or before.origin, sorted(filter(os.path.isdir, clones)))


def clones(own: Path, root: Path) -> list[Path]:
    """The repositories that share the layer at `root`."""
    return [Path(clone) for name, known in _known(own).items() if root.name.startswith(name) for clone in known.clones]
