"""The ledger: every change to a note, with its author and evidence. Note files stay clean because of it."""

from __future__ import annotations

import datetime as dt
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from dsh_memory.store import derived, disk, markdown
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

    @property
    def note_ids(self) -> set[str]:
        return {note.id for note in (self.before, self.after) if note}


def _masked(change: Change) -> Change:
    """With its notes as their lines read today. Newer rules may mask more of one, and it keeps its id."""
    masked = {text: redact(text) for text in {note.text for note in (change.before, change.after) if note}}
    before, after = (note and replace(note, text=masked[note.text]) for note in (change.before, change.after))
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
        self.earlier: dict[str, set[str]] = {}  # the notes that each replaced, or was edited from
        for change in self.changes:
            if change.action == "cue":
                self.cued[change.note.id] = change.note
                self.cues |= {change.note.id: change.cues} if change.cues else {}
                continue
            if change.action in ("edit", "undo") and (old := change.before) and not _keeps(change, old):
                self.withdrawn[old.id] = (old, change.time)
            if change.action == "refuse":
                continue  # the check's "no" is only on record: the user may yet say the same in earnest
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
            self.earlier.setdefault(after.id, set()).add(before.id)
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
                self.earlier.setdefault(after.id, set()).update(change.replaces)
            if change.machine == machine and change.author != "job":
                self.vouched.add(after.id)

    def about(self, note_id: str) -> dict[str, Any]:
        """What goes with a note into another layer, as arguments of `Editor.put`."""
        evidence, topic, cues = self.evidence.get(note_id, []), self.topics.get(note_id, ""), self.cues.get(note_id, ())
        return {"evidence": evidence, "topic": topic, "cues": cues}

    def predecessors(self, note_id: str) -> set[str]:
        """The notes that this one replaced or was edited from, however far back."""
        return _reached([note_id], lambda keys: (old for key in keys for old in self.earlier.get(key, ()))) - {note_id}

    @cached_property
    def quoted(self) -> set[str]:
        return {key for key, note in self.latest.items() if note.trust == "quoted"}

    @cached_property
    def masked(self) -> dict[str, str]:
        """The hash of the text of each note with a mask in it. It differs from the id if the mask is newer."""
        return {key: markdown.text_hash(note.text) for key, note in self.latest.items() if MARKER in note.text}

    @cached_property
    def masked_ids(self) -> dict[str, str]:
        return {text_hash: key for key, text_hash in self.masked.items()}


# What a Ledger holds for each note, with its shape.
_TABLES: dict[str, Any] = {
    **dict.fromkeys(("cued", "added", "rejected"), Note),
    **dict.fromkeys(("doubts", "held", "removed"), Change),
    **dict.fromkeys(("topics", "masked"), str),
    "evidence": list[Evidence],
    "cues": tuple[str, ...],
    "withdrawn": tuple[Note, dt.datetime],
    "earlier": set[str],
}
_SETS = ("placed", "vouched", "quoted", "latest")  # only their keys are stored
_NOTES_AT_ONCE = 1000


def _keys_of(change: Change) -> list[str]:
    if not (ids := change.note_ids):
        return []
    keys = [f"change:{change.id}", *(f"note:{key}" for key in ids), *(f"said:{e.session}" for e in change.evidence)]
    keys += (f"after:{old}" for old in {*ids, *change.replaces} - {change.note.id})
    keys += [f"change:{change.follows}"] * bool(change.follows)
    return keys + [f"action:{change.action}"] * (change.action == "refuse")


def _standing(log: derived.Log[Change], ids: list[str]) -> Ledger:
    """A note's standing follows from its own changes and those of its earlier wordings, so an undo costs no more."""
    needed, changes = set[str](), list[Change]()
    while more := {*ids, *(change.before.id for change in changes if change.before)} - needed:
        needed |= more
        changes = log.find(f"note:{key}" for key in needed)
    return Ledger(changes, log.layer.machine)


def _fold(log: derived.Log[Change], keys: list[str]) -> None:
    touched = [key.removeprefix("note:") for key in keys if key.startswith("note:")]
    for start in range(0, len(touched), _NOTES_AT_ONCE):
        ids = touched[start : start + _NOTES_AT_ONCE]
        known = _standing(log, ids)
        for name in _TABLES:
            log.put(name, ids, getattr(known, name))
        for name in _SETS:
            log.put(name, ids, dict.fromkeys(getattr(known, name), 1))
        log.put("undone", list(known.undone), dict.fromkeys(known.undone, 1))


class Indexed(Ledger):
    """A layer's ledger. Each part is fetched when it is asked for, and a table by key: iterating one reads it all."""

    def __init__(self, log: derived.Log[Change]) -> None:
        self._log, self._said = log, dict[str, dict[str, list[Evidence]]]()
        self._tables = {name: derived.Table[Any](log, name, shape) for name, shape in _TABLES.items()}
        self._tables["latest"] = derived.Table(log, "latest", Note, lambda ids: _standing(log, ids).latest)
        vars(self).update(self._tables)

    @cached_property
    def changes(self) -> list[Change]:  # type: ignore[override]
        """All of them, which takes as long as the ledger is."""
        return Ledger(disk.decode_lines(self._log.layer.data(FILE), Change), "").changes

    def _set(self, name: str) -> set[str]:
        return derived.Table[int](self._log, name, int).key_set()

    placed = cached_property(lambda self: self._set("placed"))
    vouched = cached_property(lambda self: self._set("vouched"))
    undone = cached_property(lambda self: self._set("undone"))
    quoted = cached_property(lambda self: self._set("quoted"))
    recorded = cached_property(lambda self: self._set("latest"))

    def among(self, table: str, note_ids: Iterable[str]) -> dict[str, Any]:
        """What the table of that name has for many notes, in one look-up."""
        return self._tables[table].among(note_ids)

    def _visible(self, keys: Iterable[str]) -> list[Change]:
        """The changes that `history` shows and `undo` heeds. To give a note cues is not to change it."""
        return [_masked(change) for change in self._log.find(keys) if change.action != "cue"]

    def changes_to(self, note_ids: Iterable[str]) -> list[Change]:
        return self._visible(f"note:{key}" for key in note_ids)

    def of_revisions(self, revisions: set[str]) -> list[Change]:
        return [made for made in self._visible(f"change:{key}" for key in revisions) if made.revision in revisions]

    def refused(self) -> list[Change]:
        return self._visible(["action:refuse"])

    def change_ids(self, limit: int = -1) -> list[str]:
        """The newest first."""
        return self._log.keys("change:", limit)

    def with_successors(self, note_ids: Iterable[str]) -> set[str]:
        """These notes, and those that have since taken their place."""

        def later(olds: set[str]) -> Iterable[str]:
            named = (made.note.id for made in self._log.find(f"after:{old}" for old in olds))
            return (new for new, earlier in self.among("earlier", named).items() if earlier & olds)

        return _reached(note_ids, later)

    def cited_from(self, sessions: Iterable[str]) -> dict[str, list[Evidence]]:
        """By note, the evidence of each change that cites these conversations, even one that was undone."""
        found: dict[str, list[Evidence]] = {}
        for made in self._visible(f"said:{session}" for session in sessions):
            if made.action != "refuse":
                found.setdefault(made.note.id, []).extend(made.evidence)
        return found

    def said_in(self, session: str) -> dict[str, list[Evidence]]:
        """By note, the evidence that comes from this conversation."""
        if session not in self._said:
            noted = self.with_successors(made.note.id for made in self._log.find([f"said:{session}"]))
            found = self.among("evidence", sorted(noted)).items()
            self._said[session] = {key: own for key, of in found if (own := [e for e in of if e.session == session])}
        return self._said[session]


def _reached(note_ids: Iterable[str], links: Callable[[set[str]], Iterable[str]]) -> set[str]:
    """`note_ids`, and all that `links` lead to from them."""
    found = set(note_ids)
    frontier = set(found)
    while frontier:
        frontier = set(links(frontier)) - found
        found |= frontier
    return found


def log_of(layer: Layer) -> derived.Log[Change]:
    return layer.cached(FILE, None, lambda: derived.Log(layer, FILE, Change, _keys_of, _fold))


def read(layer: Layer) -> Indexed:
    def current() -> Indexed:
        log_of(layer).catch_up()
        return Indexed(log_of(layer))

    return layer.cached("ledger", layer.stamp(FILE), current)
