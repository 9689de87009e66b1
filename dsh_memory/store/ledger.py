"""The ledger: every change to a note, with its author and evidence. Note files stay clean because of it."""

from __future__ import annotations

import datetime as dt
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Literal

from msgspec import Struct

from dsh_memory.store.layer import Layer
from dsh_memory.store.records import IN_USE, Evidence, Note

FILE = ".state/ledger.jsonl"
Author = Literal["user", "tool", "distillation", "job", "import"]
Action = Literal[
    "add", "confirm", "edit", "move", "remove", "replace", "expire", "overflow", "hold", "publish", "reject", "undo"
]


class Change(Struct, frozen=True, omit_defaults=True):
    """One note going from `before` to `after`. The changes of one command or distillation share an `id`."""

    id: str
    time: dt.datetime
    author: Author
    action: Action
    machine: str
    before: Note | None = None
    after: Note | None = None
    evidence: tuple[Evidence, ...] = ()
    topic: str = ""
    replaces: tuple[str, ...] = ()  # the notes that this one replaced or, while it is held, would replace
    reason: str = ""  # hold: why
    undoes: str = ""
    session: str = ""  # the conversation in which a tool or a distillation made it

    @property
    def note(self) -> Note:
        note = self.after or self.before
        assert note is not None
        return note


def _keeps(change: Change, note: Note) -> bool:
    return change.after is not None and change.after.id == note.id


class Ledger:
    """What the changes add up to."""

    def __init__(self, changes: list[Change], machine: str) -> None:
        self.changes = [change for change in changes if change.before or change.after]
        self.undone = {change.undoes for change in self.changes if change.undoes}
        self.evidence: dict[str, list[Evidence]] = {}
        self.topics: dict[str, str] = {}
        self.latest: dict[str, Note] = {}
        self.placed: set[str] = set()  # notes that should be in a file, as far as the ledger knows
        self.held: dict[str, Change] = {}
        self.rejected: dict[str, Note] = {}
        self.removed: dict[str, Change] = {}  # taken away on purpose, and not added since
        self.withdrawn: dict[str, tuple[Note, dt.datetime]] = {}  # wordings that an edit or an undo took away, and when
        self.vouched: set[str] = set()  # written on this machine, so not from a cloned repository
        self._earlier: dict[str, set[str]] = {}
        for change in self.changes:
            if change.action in ("edit", "undo") and (old := change.before) and not _keeps(change, old):
                self.withdrawn[old.id] = (old, change.time)
            if change.id not in self.undone and not change.undoes:
                self._apply(change, machine)

    def _apply(self, change: Change, machine: str) -> None:
        before, after, note = change.before, change.after, change.note
        if before and before.place == "held":
            self.held.pop(before.id, None)
        if before:
            self.placed.discard(before.id)
        if after and after.place in IN_USE:
            self.placed.add(after.id)
        if change.action in ("remove", "reject"):
            self.removed[note.id] = change
        if after is None:
            return
        evidence = list(change.evidence)
        if before and before.id != after.id:
            evidence = self.evidence.get(before.id, []) + evidence
            self._earlier.setdefault(after.id, set()).add(before.id)
        if evidence:
            self.evidence[after.id] = list({e.key: e for e in self.evidence.get(after.id, []) + evidence}.values())
        if topic := change.topic or (before and self.topics.get(before.id)):
            self.topics[after.id] = topic
        if after.place == "held":
            self.held[after.id] = change
        elif after.place == "rejected":
            self.rejected[after.id] = after
        else:
            self.latest[after.id] = after
            self.removed.pop(after.id, None)
            self.rejected.pop(after.id, None)
            if change.replaces:
                self._earlier.setdefault(after.id, set()).update(change.replaces)
            if change.machine == machine and change.author != "job":
                self.vouched.add(after.id)

    def predecessors(self, note_id: str) -> set[str]:
        """The notes that this one replaced or was edited from, however far back."""
        return _reached([note_id], self._earlier) - {note_id}

    def with_successors(self, note_ids: Iterable[str]) -> set[str]:
        """These notes, and those that have since taken their place."""
        return _reached(note_ids, self._later)

    @cached_property
    def _later(self) -> dict[str, set[str]]:
        later: dict[str, set[str]] = {}
        for new, earlier in self._earlier.items():
            for old in earlier:
                later.setdefault(old, set()).add(new)
        return later


def _reached(note_ids: Iterable[str], links: Mapping[str, set[str]]) -> set[str]:
    """`note_ids`, and all that `links` lead to from them."""
    found = set(note_ids)
    frontier = set(found)
    while frontier:
        frontier = {linked for key in frontier for linked in links.get(key, ())} - found
        found |= frontier
    return found


def read(layer: Layer) -> Ledger:
    return layer.remember("ledger", layer.stamp(FILE), lambda: Ledger(layer.records(FILE, Change), layer.machine))
