"""What becomes of a proposed note, given its grounds and the check's verdict. Models suggest; this code decides."""

from __future__ import annotations

import datetime as dt
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from dsh_memory.core.context import Context, Editors
from dsh_memory.evidence.check import Verdict
from dsh_memory.i18n import DshMemoryError
from dsh_memory.learn import unwanted
from dsh_memory.learn.claims import Grounded
from dsh_memory.learn.proposals import Proposal, label
from dsh_memory.notes.edit import checked_text, told_apart
from dsh_memory.store import notes, strangers
from dsh_memory.store.ledger import Doubt
from dsh_memory.store.records import RULE_KINDS, Evidence, Note, Scope
from dsh_memory.text import note_dates


class Outcome(Struct, frozen=True):
    """`reason` has a string `reason.<code>`. `doubt` is set while the note waits for a verdict, or got `unsure`."""

    result: Literal["added", "replaced", "confirmed", "known", "held", "rejected"]
    reason: str = ""
    note: Note | None = None
    doubt: Doubt | None = None


def admit(context: Context, editors: Editors, grounded: Grounded, verdict: Verdict | None) -> Outcome:
    """`verdict` is None where the check has not been made, or gave none."""
    proposal, grounds = grounded.proposal, grounded.claim.grounds
    said = context.local(grounds.evidence[-1].time) if grounds.evidence else context.now()
    is_meant = verdict == "user" or (verdict is None and grounds.is_word_for_word(proposal.text))
    try:
        note = _note(proposal, said.date(), quoted=is_meant and grounds.voice == "owner")
    except DshMemoryError:
        return Outcome("rejected", "malformed")
    case = _Case(editors, grounded, verdict, note)
    # The assistant's words are never news: it may be repeating what we once gave it.
    fresh_at = said if case.is_owners else None
    if reason := unwanted.reason(context, editors, case.note, case.evidence, fresh_at, is_new=case.twin is None):
        return Outcome("rejected", reason)
    if any(proposal.repeats in editor.ledger.rejected for editor in editors.values()):
        return Outcome("rejected", "declined")
    if verdict == "no":
        refused = replace(case.note, place="rejected")
        editors["project"].put("refuse", None, refused, evidence=case.evidence, reason="unfaithful")
        return Outcome("rejected", "unfaithful")
    is_shared = context.has_shared_audience or any(item.speaker == strangers.SPEAKER for item in case.evidence)
    if is_shared or (grounds.voice == "foreign" and note.kind in RULE_KINDS):
        reason = "shared" if is_shared else "pasted"
        return Outcome("known", note=case.twin) if case.twin else case.hold(reason, [])
    try:
        return case.settle()
    except DshMemoryError:  # its file cannot be edited just now, which must not lose the note or block the rest
        return case.hold("unwritable", case.rivals if case.is_owners else [])


def _note(proposal: Proposal, said: dt.date, *, quoted: bool) -> Note:
    text = checked_text(note_dates.resolve(checked_text(proposal.text), said))
    until = None
    with suppress(ValueError):
        until = dt.date.fromisoformat(proposal.until)
    day = note_dates.event_day(text, said) if proposal.kind == "events" else said
    until = until if until and until >= said else None
    return Note(notes.note_id(text), proposal.kind, "project", day, text, "quoted" if quoted else "inferred", until)


class _Case:
    """One proposal against the notes that exist: its `twin` says the same, and its `rivals` would give way to it."""

    def __init__(self, editors: Editors, grounded: Grounded, verdict: Verdict | None, note: Note) -> None:
        proposal, grounds = grounded.proposal, grounded.claim.grounds
        self.editors, self.evidence, topic = editors, grounds.evidence, label(proposal.topic)
        self.details: dict[str, Any] = {"evidence": self.evidence, "topic": topic, "cues": proposal.cues}
        self.is_owners = grounds.voice == "owner" and verdict != "assistant"
        self.is_checked = self.is_owners and verdict == "user"
        self.live = {old.id: old for editor in reversed(editors.values()) for old in editor.live.values()}
        self.held = {key: hold for editor in editors.values() for key, hold in editor.held.items()}
        self.known = {key: hold.note for key, hold in self.held.items()} | self.live
        self.doubts = {key: made.doubt for editor in editors.values() for key, made in editor.doubts.items()}
        self.note = note = told_apart(note, self.known)
        self.twin = self.live.get(note.id)
        named = list(proposal.replaces)
        if proposal.repeats and verdict in ("user", "assistant"):
            repeated = self.live.get(proposal.repeats)
            if repeated and (repeated.trust != "inferred" or not self.is_checked):
                # Only an event can happen again.
                self.twin = self.twin or (None if note.kind == "events" and note.date != repeated.date else repeated)
            elif self.is_checked:  # the user's words must not vouch for a wording that no check has passed
                named.append(proposal.repeats)
        self.rivals = self._rivals([*named, (self.twin or note).id])
        self.note = replace(note, scope=self._scope(proposal.scope))
        self.doubt = None
        if self.evidence and (verdict is None or (verdict == "unsure" and self.is_owners)):
            reason: Literal["unchecked", "unsure"] = "unsure" if verdict else "unchecked"
            self.doubt = Doubt(reason, self.is_owners, (), proposal.repeats, proposal.scope, grounded.route)

    def _rivals(self, named: list[str]) -> list[Note]:
        """Who corrects a correction also corrects what that one was waiting to replace."""
        for key in named:  # it grows
            doubt, hold = self.doubts.get(key), self.held.get(key)
            earlier = doubt.disputes if doubt else hold.replaces if hold else ()
            named += (old for old in earlier if old not in named and self.is_owners)
        own = (self.twin or self.note).id
        return [self.known[key] for key in dict.fromkeys(named) if key in self.known and key != own]

    def _scope(self, wanted: Scope | None) -> Scope:
        if self.is_owners and any(old.scope == "global" for old in self.rivals):
            return "global"  # a correction holds as widely as the note did
        is_wide = wanted == "global" or (wanted is None and self.note.kind == "profile")
        return "global" if is_wide and self.note.trust == "quoted" and self.note.kind in RULE_KINDS else "project"

    def _evidence_of(self, note: Note) -> list[Evidence]:
        editor = self.editors[note.scope]
        fresh = (made for made in editor.changes if made.note.id == note.id and made.action != "refuse")
        return [*editor.ledger.evidence.get(note.id, ()), *(item for made in fresh for item in made.evidence)]

    def _shares_source(self, note: Note) -> bool:
        return any(old.key == new.key for old in self._evidence_of(note) for new in self.evidence[-1:])

    def hold(self, reason: str, rivals: Sequence[Note]) -> Outcome:
        waiting = self.held[self.note.id].note if self.note.id in self.held else None
        if waiting and self._shares_source(waiting):
            return Outcome("known", note=waiting)
        # Every project must see that a global note is disputed.
        scope: Scope = "global" if any(old.scope == "global" for old in rivals) and self.is_owners else "project"
        note = waiting or replace(self.note, scope=scope, place="held")
        replaces = [old.id for old in rivals]
        self.editors[note.scope].put("hold", waiting, note, replaces=replaces, reason=reason, **self.details)
        return Outcome("held", reason, note)

    def settle(self) -> Outcome:
        in_use = [old for old in self.rivals if old.place != "held"]
        if not self.is_owners:
            if not self.evidence and any(old.trust != "inferred" for old in in_use):
                return self.hold("unsupported", in_use)
            # One guess may give way to another, but not one that rests on the user's words.
            guesses = [old for old in in_use if old.trust == "inferred" and not self._is_owners(old)]
            return self._replace(guesses) if guesses == in_use and len(guesses) == 1 else self._keep()
        if newer := next((old for old in in_use if self._is_older_than(old)), None):
            return self._into_history(newer)
        if not self.is_checked:
            return self._keep(disputes=[old.id for old in self.rivals])
        is_published = any(old.place == "published" for old in in_use)
        if not is_published and sum(not ((doubt := self.doubts.get(old.id)) and doubt.disputes) for old in in_use) < 2:
            return self._replace(self.rivals)
        for old in self.rivals:
            if old.place == "held":  # this one waits in its stead
                self.editors[old.scope].put("replace", old, None)
        return self.hold("published" if is_published else "wide", in_use)

    def _is_owners(self, note: Note) -> bool:
        doubt = self.doubts.get(note.id)
        return bool(doubt and doubt.owners)

    def _is_older_than(self, old: Note) -> bool:
        if old.trust == "inferred" and not self._is_owners(old):
            return False
        known = self.editors[old.scope].ledger
        typed = (
            made for made in known.changes_to([old.id]) if made.author == "user" and made.action in ("add", "edit")
        )
        times = [item.time.timestamp() for item in self._evidence_of(old)]
        times += (made.time.timestamp() for made in typed if made.note.id == old.id and made.id not in known.undone)
        if times:
            return self.evidence[-1].time.timestamp() < max(times)
        return bool(old.date and self.note.date and self.note.kind != "events" and self.note.date < old.date)

    def _into_history(self, newer: Note) -> Outcome:
        """It was learnt late, as in a backfill."""
        editor, until = self.editors[newer.scope], max(filter(None, (newer.date, self.note.date)), default=None)
        past = replace(self.note, scope=newer.scope, place="replaced", until=until)
        if not self.twin and past not in notes.read(editor.layer).retired:
            editor.put("replace", None, past, **self.details)
        return Outcome("known", note=newer)

    def _replace(self, rivals: list[Note]) -> Outcome:
        ends = [
            (old, None if old.place == "held" else replace(old, place="replaced", until=self.note.date))
            for old in rivals
        ]
        for old, ended in ends:
            self.editors[old.scope].check(old, ended)
        outcome = self._keep(replaces=[old.id for old in rivals])
        if not rivals or (outcome.note and outcome.note.place == "held"):
            return outcome
        for old, ended in ends:
            self.editors[old.scope].put("replace", old, ended)
        return replace(outcome, result="replaced")

    def _keep(self, *, replaces: Sequence[str] = (), disputes: Sequence[str] = ()) -> Outcome:
        doubt = self.doubt and replace(self.doubt, disputes=tuple(disputes))
        if self.twin:
            return self._confirm(self.twin, replaces, doubt)
        waiting = self.held[self.note.id].note if self.note.id in self.held else None
        if waiting and self.note.trust == "inferred":  # an echo is no way round a review
            return Outcome("known", note=waiting)
        editor = self.editors[self.note.scope]
        editor.check(None, self.note)
        if waiting and waiting.scope != self.note.scope:
            self.editors[waiting.scope].put("move", waiting, None)
            waiting = None
        editor.put("add", waiting, self.note, replaces=replaces, doubt=doubt, **self.details)
        return Outcome("added", note=self.note, doubt=doubt)

    def _confirm(self, twin: Note, replaces: Sequence[str], doubt: Doubt | None) -> Outcome:
        earlier, is_guess = self.doubts.get(twin.id), twin.trust == "inferred"
        if doubt and not (is_guess or earlier or doubt.disputes):
            doubt = None  # the note stands without these words
        elif doubt:
            doubt = replace(doubt, trust=earlier.trust if earlier else twin.trust)
        is_repeated = self.note.trust == "quoted" and (is_guess or not self._shares_source(twin))
        is_settled = self.is_checked and earlier
        if not (is_repeated or is_settled or replaces or (self.is_owners and doubt and doubt != earlier)):
            return Outcome("known", note=twin, doubt=earlier)
        is_automatic = twin.trust in ("inferred", "quoted") and self.note.trust == "quoted"
        # Said again after its last day and before expiry has run, it must not go to the archive with the old date.
        has_ended = twin.until and self.note.date and twin.until < self.note.date
        becomes_rule = is_automatic and self.note.kind in RULE_KINDS and twin.kind not in RULE_KINDS
        confirmed = replace(
            twin,
            trust=self.note.trust if is_guess else twin.trust,
            kind=self.note.kind if becomes_rule else twin.kind,
            place="current" if twin.place == "overflowed" else twin.place,
            date=self.note.date if twin.place == "overflowed" else twin.date,
            until=self.note.until or (None if has_ended else twin.until),
        )
        editor = self.editors[twin.scope]
        details: dict[str, Any] = self.details | {"replaces": replaces, "doubt": doubt}
        widens = (twin.scope, self.note.scope) == ("project", "global") and twin.id not in self.editors["global"].live
        if is_automatic and widens:
            confirmed = replace(confirmed, scope="global")
            editor.check(twin, None)
            carried = editor.ledger.about(twin.id) | {name: value for name, value in details.items() if value}
            carried |= {"evidence": [*self._evidence_of(twin), *self.evidence], "doubt": doubt}
            self.editors["global"].put("move", None, confirmed, **carried)
            editor.put("move", twin, None)
        else:
            editor.put("confirm", twin, confirmed, **details)
        return Outcome("confirmed", note=confirmed, doubt=doubt)
