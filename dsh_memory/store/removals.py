"""Keeps a removed note removed across machines.

Note files merge by union, and a union brings back a removed line when the other side wrote next to it. So a folder
that git manages lists a hash of each removed line in `.removed`, which travels with the notes.
"""

from __future__ import annotations

import datetime as dt

from msgspec import Struct

from dsh_memory.store import git, markdown, scaffold
from dsh_memory.store.layer import PUBLISHED, Layer
from dsh_memory.store.transaction import Transaction

FILE = ".removed"


class _Removal(Struct, frozen=True):
    line: str
    time: dt.datetime
    removed: bool


def line_hash(name: str, entry: markdown.Entry) -> str:
    return markdown.text_hash(f"{name} {entry.date} {entry.marks} {entry.text}", 16)


def removed_lines(layer: Layer) -> set[str]:
    def fold() -> set[str]:
        removals = sorted(layer.records(FILE, _Removal), key=lambda removal: removal.time.timestamp())
        return {line for line, removed in {r.line: r.removed for r in removals}.items() if removed}

    return layer.cached("removed", layer.stamp(FILE), fold)


def travels(layer: Layer, name: str) -> bool:
    """Whether git may change this file under us."""
    if layer.scope == "global" or name == PUBLISHED:
        return git.is_versioned((name == PUBLISHED and layer.tree) or layer.root)
    is_absent = not layer.stamp(name) and git.is_versioned(layer.root)  # perhaps just on this branch
    return name in scaffold.SHAREABLE and (is_absent or git.tracked(layer.root) != frozenset())


def record(
    transaction: Transaction, name: str, before: list[markdown.Entry], after: list[markdown.Entry], now: dt.datetime
) -> None:
    """Note which lines an edit of `name` took away, and which removed ones stand there again on purpose."""
    layer = transaction.layer
    if not travels(layer, name):
        return
    old, new = ({line_hash(name, entry) for entry in entries if entry.text} for entries in (before, after))
    removed = removed_lines(layer)
    # The newest entry wins, so ours must be the newest even if a clock went back.
    latest = max((removal.time.timestamp() for removal in layer.records(FILE, _Removal)), default=0)
    time = dt.datetime.fromtimestamp(max(now.timestamp(), latest + 1), dt.timezone.utc)
    changed = sorted((old - new - removed) | (new & removed))
    transaction.log(FILE, (_Removal(line, time, line not in new) for line in changed))


def without_revived(layer: Layer, name: str, data: bytes) -> bytes:
    """A note file for another machine, which could not tell a removed line from one that was typed again."""
    lines = [entry for line in markdown.lines_of(data.decode(errors="replace")) for entry in markdown.parse(line)]
    gone = {entry.raw.encode() for entry in revived(layer, name, lines)}
    return b"".join(line for line in data.splitlines(keepends=True) if line not in gone)


def revived(layer: Layer, name: str, entries: list[markdown.Entry]) -> set[markdown.Entry]:
    """The removed lines that a merge brought back. One that git does not have was typed again by hand, and counts."""
    removed = removed_lines(layer)
    suspects = {entry for entry in entries if entry.text and line_hash(name, entry) in removed} if removed else set()
    if not suspects:
        return suspects
    path = layer.path(name)
    committed = (git.run(path.parent, "show", f"HEAD:./{path.name}") or b"").decode(errors="replace")
    in_git = {line_hash(name, entry) for entry in markdown.parse(committed)}
    return {entry for entry in suspects if line_hash(name, entry) in in_git}
