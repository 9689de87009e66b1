"""The ledger: every change to a note, with its author and evidence. Note files stay clean because of it."""

from __future__ import annotations

import datetime as dt
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from dsh_memory.store import disk, markdown
from dsh_memory.store.layer import Layer
from dsh_memory.store.records import IN_USE, Evidence, Note, Route, Scope, Trust
from dsh_memory.text.redact import MARKER, redact

FILE = ".state/ledger.jsonl"
Author = Literal["user", "tool", "distillation", "job", "import"]
Action = Literal[
    "add", "confirm", "edit", "move", "remove", "replace", "expire", "overflow", "hold", "publish", "reject", "undo",
    "approve", "check", "refuse", "cue",
]  # fmt: skip


class Doubt(Struct, frozen=True, omit_defaults=True):
    """Why a note in use is not settled, with all that a later check needs besides its evidence."""

    reason: Literal["unchecked", "unsure"]
    owners: bool = False  # code tied it to the owner's own words
    disputes: tuple[str, ...] = ()  # the notes that it would replace
    repeats: str = ""
    scope: Scope | None = None  # the one that was asked for
    route: Route | None = None
    trust: Trust | None = None  # what the note had before these words; None if it did not exist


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
    reason: str = ""  # hold, refuse: why
    undoes: str = ""
    session: str = ""  # the conversation in which a tool or a distillation made it
    cues: tuple[str, ...] = ()
    doubt: Doubt | None = None
    follows: str = ""  # a late check: the id of the change that it completes

    @property
    def revision(self) -> str:
        """What `history` lists it under, and `undo` takes it back with."""
        return self.follows or self.id

    @property
    def note(self) -> Note:
        note = self.after or self.before
        assert note is not None
        return note


def _masked(change: Change) -> Change:
    """With its notes as their lines read today. Newer rules may mask more of one, and it keeps its id."""
    before, after = (note and replace(note, text=redact(note.text)) for note in (change.before, change.after))
    return replace(change, before=before, after=after)


def has_written(layer: Layer, text: str) -> bool:
    """Whether we stored a note with exactly this text, however it reads today."""
    return b'"text":' + disk.encode_lines([text]).strip() in layer.data(FILE)


def _keeps(change: Change, note: Note) -> bool:
    return change.after is not None and change.after.id == note.id


def follow_doubts(doubts: dict[str, Change], change: Change) -> None:
    """Keeps `doubts`, the change that last left each note unsettled, up to date with `change`."""
    earlier, after = doubts.pop(change.before.id, None) if change.before else None, change.after
    if after and change.doubt:
        doubts[after.id] = change
    elif after and earlier and earlier.doubt and change.action == "overflow":
        doubts[after.id] = earlier
    elif after and earlier and earlier.doubt and earlier.doubt.disputes and change.action == "edit":
        # Rewording a correction does not settle whether the old note holds.
        doubts[after.id] = replace(earlier, after=after, doubt=replace(earlier.doubt, trust=after.trust))


class Ledger:
    """What the changes add up to."""

    def __init__(self, changes: list[Change], machine: str) -> None:
        self.changes = [_masked(change) for change in changes if change.before or change.after]
        self.undone = {change.undoes for change in self.changes if change.undoes}
        self.undone |= {change.id for change in self.changes if change.follows in self.undone}
        self.sources: dict[str, list[Evidence]] = {}  # all that a note ever rested on, even if that was undone
        self.cues: dict[str, tuple[str, ...]] = {}
        self.cued: dict[str, Note] = {}  # notes that a model was asked to give cues for, whatever it said
        self.doubts: dict[str, Change] = {}
        self.evidence: dict[str, list[Evidence]] = {}
        self.topics: dict[str, str] = {}
        self.latest: dict[str, Note] = {}
        self.placed: set[str] = set()  # notes that should be in a file, as far as the ledger knows
        self.added: dict[str, Note] = {}  # those of them whose line we put there, as opposed to a person
        self.held: dict[str, Change] = {}
        self.rejected: dict[str, Note] = {}
        self.removed: dict[str, Change] = {}  # taken away on purpose, and not added since
        self.withdrawn: dict[str, tuple[Note, dt.datetime]] = {}  # wordings that an edit or an undo took away, and when
        self.vouched: set[str] = set()  # written on this machine, so not from a cloned repository
        self._earlier: dict[str, set[str]] = {}
        for change in self.changes:
            if change.action == "cue":
                self.cued[change.note.id] = change.note
                self.cues |= {change.note.id: change.cues} if change.cues else {}
                continue
            if change.action in ("edit", "undo") and (old := change.before) and not _keeps(change, old):
                self.withdrawn[old.id] = (old, change.time)
            if change.action == "refuse":
                continue  # the check's "no" is only on record: the user may yet say the same in earnest
            if change.evidence:
                self.sources.setdefault(change.note.id, []).extend(change.evidence)
            if change.id not in self.undone and not change.undoes:
                follow_doubts(self.doubts, change)
                self._apply(change, machine)

    def _apply(self, change: Change, machine: str) -> None:
        before, after, note = change.before, change.after, change.note
        if before and before.place == "held":
            self.held.pop(before.id, None)
        was_added = self.added.pop(before.id, None) if before else None
        if after and after.place in IN_USE and (was_added or not before or after.place != before.place):
            self.added[after.id] = after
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
            self.evidence[after.id] = list(dict.fromkeys(self.evidence.get(after.id, []) + evidence))
        if topic := change.topic or (before and self.topics.get(before.id)):
            self.topics[after.id] = topic
        if cues := change.cues or (before and self.cues.get(before.id)):
            self.cues[after.id] = cues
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

    @cached_property
    def visible(self) -> list[Change]:
        """The changes that `history` shows and `undo` heeds. To give a note cues is not to change it."""
        return [change for change in self.changes if change.action != "cue"]

    def about(self, note_id: str) -> dict[str, Any]:
        """What goes with a note into another layer, as arguments of `Editor.put`."""
        evidence, topic, cues = self.evidence.get(note_id, []), self.topics.get(note_id, ""), self.cues.get(note_id, ())
        return {"evidence": evidence, "topic": topic, "cues": cues}

    def predecessors(self, note_id: str) -> set[str]:
        """The notes that this one replaced or was edited from, however far back."""
        return _reached([note_id], self._earlier) - {note_id}

    def with_successors(self, note_ids: Iterable[str]) -> set[str]:
        """These notes, and those that have since taken their place."""
        return _reached(note_ids, self._later)

    @cached_property
    def masked_ids(self) -> dict[str, str]:
        """The id of each note with a mask in it, by the hash of its text. They differ if the mask is newer."""
        masked = (note for note in self.latest.values() if MARKER in note.text)
        return {markdown.text_hash(note.text): note.id for note in masked}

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
    return layer.cached("ledger", layer.stamp(FILE), lambda: Ledger(layer.records(FILE, Change), layer.machine))
