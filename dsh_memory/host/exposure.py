"""For `doctor`: private files that git or Docker can see, and memory that has vanished or lost its project."""

from __future__ import annotations

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Literal

from dsh_memory.i18n import Notice
from dsh_memory.store import disk, git, places, repositories, safety_copy, scaffold
from dsh_memory.store.home import known_layers
from dsh_memory.store.layer import DREAMS, Layer
from dsh_memory.text.strings import first_few

_Found = Iterator[tuple[Literal["note", "problem"], Notice]]


def findings(home: Path, layer: Layer) -> _Found:
    if layer.inside and layer.root.is_dir():
        yield from _git(layer)
        yield from _docker(layer)
    own = [copy.root for copy in safety_copy.restorable(layer)]
    for copy in safety_copy.kept(layer):
        named = {"path": str(copy.root), "copy": str(copy.layer.root)}
        yield (
            ("problem", Notice("copy.vanished", named))
            if copy.root in own
            else ("note", Notice("doctor.vanished", named))
        )
    known = known_layers(home, layer.settings, layer.machine)
    roots = {*layer.state_dir.glob("projects/*"), *(each.root for each in known)}
    projects = {each.project for each in known if each.project}
    projects |= {clone for root in roots for clone in repositories.clones(layer.state_dir, root)}
    reached = {places.locate(home, folder, layer.settings).root for folder in projects if folder.is_dir()}
    for root in sorted(filter(places.is_used, roots - reached - {layer.root})):
        yield "note", Notice("doctor.unreached", {"path": str(root)})


def _git(layer: Layer) -> _Found:
    """A file that the folder's own .gitignore lets through is shared on purpose."""
    shared = {*scaffold.SHAREABLE, *re.findall(r"(?m)^!/?(\S+)", layer.text(".gitignore"))}
    tracked = set(git.tracked(layer.root) or ())
    if git.tracked(layer.path(DREAMS)) and "dsh-memory:" in layer.text(DREAMS):
        tracked.add(DREAMS)
    for key, names in (("doctor.tracked", tracked), ("doctor.exposed", git.exposed(layer.root))):
        private = sorted(name for name in names if not any(fnmatchcase(name, rule) for rule in shared))
        if private:
            yield "problem", Notice(key, {"path": str(layer.root), "names": first_few(private)})


def _docker(layer: Layer) -> _Found:
    """A build's context is usually the folder of its Dockerfile, and git's ignore rules mean nothing to it."""
    top = git.root_of(layer.root) or layer.project or layer.root
    for folder in (folder for folder in layer.root.parents if folder.is_relative_to(top)):
        signs = ("Dockerfile*", "*.[Dd]ockerfile", "Containerfile", "*compose.y*ml", ".dockerignore")
        inner = layer.root.relative_to(folder).as_posix()
        rules = disk.read_bytes(folder / ".dockerignore").decode("utf-8-sig", "replace").splitlines()
        is_built = any(any(folder.glob(sign)) for sign in signs)
        if is_built and not all(_ignores(rules, f"{inner}/{name}") for name in (".raw/day.jsonl", "prefs.md")):
            yield "problem", Notice("doctor.docker", {"path": str(folder / ".dockerignore"), "name": inner})


def _ignores(rules: list[str], name: str) -> bool:
    """Docker's way: a rule starts at the top, covers what is below a folder, and the last that matches counts."""
    wildcards = {"**/": "(.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}
    for rule in map(str.strip, reversed(rules)):
        pieces = re.findall(r"\*\*/?|.", rule.removeprefix("!").removeprefix("./").strip("/"))
        if re.fullmatch("".join(wildcards.get(piece) or re.escape(piece) for piece in pieces) + "(/.*)?", name):
            return not rule.startswith("!")
    return False
