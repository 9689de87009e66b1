"""What becomes of a note that a model proposes. The model suggests; this code decides."""

from __future__ import annotations

import datetime as dt
import re
from contextlib import suppress
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from dsh_memory.curate import dates, support
from dsh_memory.curate.context import Context, Editors
from dsh_memory.curate.notebook import checked_text, told_apart
from dsh_memory.curate.paraphrase import contradicts, same_fact, same_topic
from dsh_memory.store import episodes, markdown, notes
from dsh_memory.store.records import RULE_KINDS, Evidence, Kind, Note, Scope
from dsh_memory.store.secrets import redact
from dsh_memory.texts import DshMemoryError


class Proposal(Struct, frozen=True):
    text: str
    kind: Kind = "facts"
    quote: str | None = None
    scope: Scope | None = None
    topic: str | None = None
    replaces: str | list[str] | None = None
    until: str | None = None


class Outcome(Struct, frozen=True):
    result: Literal["added", "replaced", "confirmed", "known", "held", "rejected"]
    reason: str = ""
    note: Note | None = None


def label(text: str | None, limit: int = 60) -> str:
    """A model's short name for something, fit to store."""
    return episodes.shorten(redact(markdown.well_formed((text or "")[:1000])), limit)


def admit(context: Context, editors: Editors, proposal: Proposal, verdict: support.Verdict) -> Outcome:
    if verdict.outcome == "rejected":
        return Outcome("rejected", verdict.reason)
    evidence = verdict.evidence
    said = context.local(evidence.time) if evidence else context.now()
    try:
        note = _note(proposal, said.date(), quoted=verdict.outcome != "inferred")
    except DshMemoryError:
        return Outcome("rejected", "malformed")
    if reason := _unwanted(context, editors, note, evidence, said):
        return Outcome("rejected", reason)
    note = told_apart(note, (old for editor in editors.values() for old in editor.live.values()))
    case = _Case(editors, note, evidence, label(proposal.topic))
    twin = next((old for old in case.live if _is_same(old, note)), None)
    if twin is None and _taken_back(editors, note, evidence, said):
        return Outcome("rejected", "removed")
    if verdict.outcome == "held" or context.is_public:
        return Outcome("known", note=twin) if twin else case.hold(verdict.reason or "shared", [])
    claimed = [proposal.replaces] if isinstance(proposal.replaces, str) else proposal.replaces or []
    rivals = [old for old in case.live if old.id in claimed and old != twin] or case.contradicted(twin)
    wants_global = proposal.scope == "global" or (
        proposal.scope is None and (note.kind == "profile" or any(old.scope == "global" for old in rivals))
    )
    if wants_global and note.trust == "quoted" and note.kind in RULE_KINDS:
        case.note = replace(note, scope="global")
    try:
        return case.settle(twin, rivals)
    except DshMemoryError:  # its file cannot be edited just now, which must not lose the note or block the rest
        return case.hold("unwritable", rivals)


def _note(proposal: Proposal, said: dt.date, *, quoted: bool) -> Note:
    text = checked_text(dates.resolve(checked_text(proposal.text), said))
    until = None
    with suppress(ValueError):
        until = dt.date.fromisoformat(proposal.until or "")
    day = dates.event_day(text, said) if proposal.kind == "events" else said
    until = until if until and until >= said else None
    return Note(notes.note_id(text), proposal.kind, "project", day, text, "quoted" if quoted else "inferred", until)


def _is_same(old: Note, new: Note) -> bool:
    two_events = old.kind == new.kind == "events" and old.date != new.date
    return old.id == new.id or (not two_events and same_fact(old.text, new.text))


def _unwanted(context: Context, editors: Editors, note: Note, evidence: Evidence | None, said: dt.datetime) -> str:
    """Why the user would not want this note, if they have already said so."""
    # The assistant's words are never news: it may be repeating what we once gave it.
    fresh_at = said if note.trust == "quoted" else None
    if context.excluded.blocks_text(note.text, fresh_at):
        return "forgotten"
    for editor in editors.values():
        known = editor.ledger
        if any(_is_same(old, note) for old in known.rejected.values()):
            return "declined"
        for old_id, change in known.removed.items():
            same_source = evidence and any(item.key == evidence.key for item in known.evidence.get(old_id, ()))
            if (same_source and same_topic(change.note.text, note.text)) or (
                (fresh_at is None or fresh_at < change.time) and _is_same(change.note, note)
            ):
                return "removed"
        if fresh_at is None and any(_is_same(old, note) for old in notes.read(editor.layer).retired):
            return "outdated"
    return ""


def _taken_back(editors: Editors, note: Note, evidence: Evidence | None, said: dt.datetime) -> bool:
    """Whether the user has undone, reworded or deleted it since. A tool may save it before its turn is distilled."""
    for editor in editors.values():
        known = editor.ledger
        gone = [old for old, time in known.withdrawn.values() if note.trust == "inferred" or said < time]
        gone += (
            known.latest[key]
            for key in known.placed - editor.live.keys()
            if evidence and any(item.key == evidence.key for item in known.evidence.get(key, ()))
        )
        if any(_is_same(old, note) for old in gone):
            return True
    return False


class _Case:
    """One proposal that has passed the checks, against the notes that exist."""

    def __init__(self, editors: Editors, note: Note, evidence: Evidence | None, topic: str) -> None:
        self.editors, self.note, self.topic = editors, note, topic
        self.evidence = [evidence] if evidence else []
        self.live = [old for editor in editors.values() for old in editor.live.values()]

    def _evidence_of(self, note: Note) -> list[Evidence]:
        editor = self.editors[note.scope]
        fresh = [item for change in editor.changes if change.note.id == note.id for item in change.evidence]
        return [*editor.ledger.evidence.get(note.id, ()), *fresh]

    def _shares_source(self, note: Note) -> bool:
        return any(old.key == new.key for old in self._evidence_of(note) for new in self.evidence)

    def _shares_topic(self, note: Note) -> bool:
        editor = self.editors[note.scope]
        fresh = (change.topic for change in editor.changes if change.note.id == note.id)
        topic = next(fresh, "") or editor.ledger.topics.get(note.id, "")
        return bool(topic) and markdown.folded(topic) == markdown.folded(self.topic)

    def contradicted(self, twin: Note | None) -> list[Note]:
        """Notes that this one plainly corrects, though the model did not say so. Two numbers may be two things."""
        numbers = re.findall(r"\d+", self.note.text)
        return [
            old
            for old in self.live
            if old != twin
            and "events" not in (old.kind, self.note.kind)
            and contradicts(old.text, self.note.text)
            and (re.findall(r"\d+", old.text) == numbers or self._shares_topic(old))
            and not self._shares_source(old)
        ]

    def hold(self, reason: str, rivals: list[Note]) -> Outcome:
        editor = self.editors["project"]
        waiting = next((change.note for change in editor.held.values() if _is_same(change.note, self.note)), None)
        if waiting and self._shares_source(waiting):
            return Outcome("known", note=waiting)
        note = waiting or replace(self.note, scope="project", place="held")
        replaces = [old.id for old in rivals]
        editor.put("hold", waiting, note, evidence=self.evidence, topic=self.topic, replaces=replaces, reason=reason)
        return Outcome("held", reason, note)

    def settle(self, twin: Note | None, rivals: list[Note]) -> Outcome:
        if not rivals:
            return self._confirm(twin, []) if twin else self._add([])
        if reason := self._objection(rivals):
            return self.hold(reason, rivals)
        old = rivals[0]
        if self._is_older_than(old):  # learnt late, as in a backfill: it goes straight into history
            until = max(filter(None, (old.date, self.note.date)), default=None)
            past = replace(self.note, scope=old.scope, place="replaced", until=until)
            if not twin and past not in notes.read(self.editors[old.scope].layer).retired:
                self.editors[old.scope].put("replace", None, past, evidence=self.evidence, topic=self.topic)
            return Outcome("known", note=old)
        editor, ended = self.editors[old.scope], replace(old, place="replaced", until=self.note.date)
        editor.check(old, ended)
        outcome = self._confirm(twin, [old.id]) if twin else self._add([old.id])
        editor.put("replace", old, ended)
        return Outcome("replaced", note=outcome.note)

    def _objection(self, rivals: list[Note]) -> str:
        old, note = rivals[0], self.note
        if note.trust == "inferred" and any(rival.trust != "inferred" for rival in rivals):
            return "unsupported"
        if any(rival.place == "published" for rival in rivals):
            return "published"
        on_topic = self._shares_topic(old) or same_topic(old.text, note.text)
        reaches_further = old.scope == "global" and note.scope == "project"
        return "wide" if len(rivals) > 1 or reaches_further or not on_topic else ""

    def _is_older_than(self, old: Note) -> bool:
        known = self.editors[old.scope].ledger
        typed = (made for made in known.changes if made.author == "user" and made.action in ("add", "edit"))
        times = [item.time.timestamp() for item in self._evidence_of(old)]
        times += (made.time.timestamp() for made in typed if made.note.id == old.id and made.id not in known.undone)
        if times and self.evidence:
            return self.evidence[0].time.timestamp() < max(times)
        return bool(old.date and self.note.date and self.note.kind != "events" and self.note.date < old.date)

    def _add(self, replaces: list[str]) -> Outcome:
        editor = self.editors[self.note.scope]
        waiting = editor.held.get(self.note.id)
        if waiting and self.note.trust == "inferred":  # the assistant's echo is no way round a review
            return Outcome("known", note=waiting.note)
        editor.put(
            "add",
            waiting.note if waiting else None,
            self.note,
            evidence=self.evidence,
            topic=self.topic,
            replaces=replaces,
        )
        return Outcome("added", note=self.note)

    def _confirm(self, twin: Note, replaces: list[str]) -> Outcome:
        if self.note.trust == "inferred" or (self._shares_source(twin) and not replaces):
            return Outcome("known", note=twin)
        is_automatic = twin.trust in ("inferred", "quoted")
        # Said again after its last day and before expiry has run, it must not go to the archive with the old date.
        has_ended = twin.until and self.note.date and twin.until < self.note.date
        confirmed = replace(
            twin,
            trust="quoted" if twin.trust == "inferred" else twin.trust,
            kind=self.note.kind
            if is_automatic and self.note.kind in RULE_KINDS and twin.kind not in RULE_KINDS
            else twin.kind,
            place="current" if twin.place == "overflowed" else twin.place,
            date=self.note.date if twin.place == "overflowed" else twin.date,
            until=self.note.until or (None if has_ended else twin.until),
        )
        editor = self.editors[twin.scope]
        if (
            is_automatic
            and (twin.scope, self.note.scope) == ("project", "global")
            and twin.id not in self.editors["global"].live
        ):
            confirmed, evidence = replace(confirmed, scope="global"), [*self._evidence_of(twin), *self.evidence]
            editor.check(twin, None)
            self.editors["global"].put("move", None, confirmed, evidence=evidence, topic=self.topic, replaces=replaces)
            editor.put("move", twin, None)
            return Outcome("confirmed", note=confirmed)
        editor.put("confirm", twin, confirmed, evidence=self.evidence, topic=self.topic, replaces=replaces)
        return Outcome("confirmed", note=confirmed)
