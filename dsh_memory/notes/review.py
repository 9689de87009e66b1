"""Review: what waits for a person, and publishing or rejecting it."""

from __future__ import annotations

import datetime as dt
from collections.abc import Sequence
from contextlib import suppress

from msgspec import Struct
from msgspec.structs import replace

from dsh_memory.core.context import Context, Editors
from dsh_memory.evidence.figures import outline
from dsh_memory.i18n import DshMemoryError
from dsh_memory.notes import edit, remarks
from dsh_memory.store import ledger, notes, turns
from dsh_memory.store.layer import Layer
from dsh_memory.store.records import Evidence, Logged, Note, role_of
from dsh_memory.store.transaction import mark_accepted
from dsh_memory.text.redact import redact
from dsh_memory.text.strings import folded, well_formed


class Candidate(Struct, frozen=True):
    """A note that needs a person, with the `reason`, or a quoted one. Approving or publishing retires `conflicts`.

    Of a quoted note, `conflicts` are the notes that dispute it or give another number, and stay as they are.
    """

    note: Note
    reason: str
    evidence: list[Evidence]
    conflicts: list[Note]


class Topic(Struct, frozen=True):
    name: str
    notes: list[Note]


def _open_questions(context: Context) -> dict[str, tuple[Note, str]]:
    """Held notes, and corrections that the check could not settle, each with its reason."""
    found: dict[str, tuple[Note, str]] = {}
    for layer in context.layers:
        known, live = ledger.read(layer), notes.read(layer).live
        found |= {key: (hold.note, hold.reason) for key, hold in reversed(known.held.items())}
        unsure = [key for key, made in known.doubts.items() if made.doubt and made.doubt.reason == "unsure"]
        found |= {key: (live[key], "unsure") for key in unsure if key in live and _rivals(context, live[key])}
    return found


def held(context: Context) -> list[Note]:
    """What needs a person."""
    return [note for note, _ in _open_questions(context).values()]


def waiting(context: Context) -> list[Note]:
    """What needs a person first, then the quoted notes that could be published."""
    return list(dict.fromkeys(held(context) + [note for note in edit.in_use(context) if note.trust == "quoted"]))


def _disputed_by(context: Context, note: Note) -> set[str]:
    """The ids of the notes that this one would replace. They may have been edited or corrected while it waited."""
    known = ledger.read(context.layer(note.scope))
    made = (known.held if note.place == "held" else known.doubts).get(note.id)
    named = () if made is None else made.doubt.disputes if made.doubt else made.replaces
    return {key for layer in context.layers for key in ledger.read(layer).with_successors(named)} - {note.id}


def _rivals(context: Context, note: Note) -> list[Note]:
    disputed = _disputed_by(context, note)
    return [old for old in edit.live(context) if old.id in disputed] if disputed else []


def _outlines_in(layer: Layer, name: str) -> list[tuple[str, str]]:
    """Of the file's notes that have a number, with their ids. Two events can both be true, so they are left out."""

    def outlines() -> list[tuple[str, str]]:
        found = ((outline(note.text), note.id) for note in notes.in_file(layer, name) if note.kind != "events")
        return [(shape, key) for shape, key in found if "0" in shape]

    return notes.kept(layer, name, "outlines", list[tuple[str, str]], outlines)


def describe(context: Context, chosen: Sequence[Note]) -> list[Candidate]:
    questions, marks = _open_questions(context), remarks.read(context)
    alike: dict[str, list[Note]] = {outline(note.text): [] for note in chosen if note.id not in questions}
    for layer in context.layers if any("0" in key for key in alike) else ():
        live = notes.read(layer).live
        for shape, key in (pair for name in notes.files(layer) for pair in _outlines_in(layer, name)):
            if shape in alike and key in live:
                alike[shape].append(live[key])

    def candidate(note: Note) -> Candidate:
        evidence = ledger.read(context.layer(note.scope)).evidence.get(note.id, [])
        if note.id in questions:
            return Candidate(note, questions[note.id][1], evidence, _rivals(context, note))
        rivals = [marks.get(note.id, remarks.Remark()).disputed_by, *_rivals(context, note), *alike[outline(note.text)]]
        return Candidate(
            note, "", evidence, list({old.id: old for old in rivals if old and old.id != note.id}.values())
        )

    return [candidate(note) for note in chosen]


def _choose(context: Context, ids: Sequence[str]) -> list[Note]:
    candidates = edit.held(context) + edit.live(context)
    return list(dict.fromkeys(edit.pick(candidates, note_id) for note_id in ids))


def _under_lock(editors: Editors, note: Note) -> Note:
    editor = editors[note.scope]
    return edit.pick([*(hold.note for hold in editor.held.values()), *editor.live.values()], note.id)


def _source_text(context: Context, evidence: Evidence) -> str | None:
    """The quoted message from the host's log, else from ours. None once neither has it."""
    if context.host:
        with suppress(OSError):
            if (text := context.host.message(evidence.session, evidence.message)) is not None:
                return redact(well_formed(text))
    day = context.local(evidence.time).date()
    days = (day + dt.timedelta(days=shift) for shift in (0, -1, 1))  # the time zone may have changed since
    return next((m.text for near in days for m in turns.on_day(context.project, near) if m.key == evidence.key), None)


def _quote_stands(context: Context, note: Note) -> bool:
    """False if every message that can still be read lacks its quote, or every source has been excluded."""
    evidence = ledger.read(context.layer(note.scope)).evidence.get(note.id, [])
    usable = [item for item in evidence if not context.excluded.is_off(item.session, item.time)]
    sources = [(item.quote, text) for item in usable if (text := _source_text(context, item)) is not None]
    if evidence and not usable:
        return False
    return not sources or any(folded(quote) in folded(text) for quote, text in sources)


def publish(context: Context, ids: Sequence[str], author: ledger.Author = "user") -> list[Note]:
    chosen, published = _choose(context, ids), []
    for note in chosen:
        if not _quote_stands(context, note):
            raise DshMemoryError("review.quoteGone", id=note.id)
    with context.editing(author, context.layers) as editors:
        for note in chosen:
            published.append(_publish(context, editors, _under_lock(editors, note)))
    return published


def _publish(context: Context, editors: Editors, note: Note) -> Note:
    if note.place != "published":
        return _take_into_use(context, editors, "publish", note, replace(note, trust="published", place="published"))
    if not editors[note.scope].layer.accepted:
        editors[note.scope].put("publish", note, note)
    return note


def approve(context: Context, ids: Sequence[str]) -> list[Note]:
    """Takes held or inferred notes into use as the user's own, and shares nothing."""
    chosen, approved = _choose(context, ids), []
    with context.editing("user", context.layers) as editors:
        for note in (_under_lock(editors, note) for note in chosen):
            is_settled = note.place != "held" and note.trust != "inferred" and not _disputed_by(context, note)
            after = replace(note, trust="user", place="current")
            approved.append(note if is_settled else _take_into_use(context, editors, "approve", note, after))
    return approved


def _take_into_use(context: Context, editors: Editors, action: ledger.Action, note: Note, after: Note) -> Note:
    source, disputed = editors[note.scope], _disputed_by(context, note)
    # The ledger does not yet have what this same command has taken into use.
    disputed |= {made.note.id for e in editors.values() for made in e.changes if disputed.intersection(made.replaces)}
    rivals = [old for editor in editors.values() for old in editor.live.values() if old.id in disputed]
    # A correction of a global note holds as widely as the note did.
    target = editors["global"] if any(old.scope == "global" for old in rivals) else source
    after, replaces = replace(after, scope=target.layer.scope), sorted(disputed)
    for old in rivals:
        until = max(filter(None, (old.date, note.date)), default=None)
        editors[old.scope].put("replace", old, replace(old, place="replaced", until=until))
    if note.place == "held" and (twin := target.live.get(note.id)):  # it corrects one note to what another says
        source.put("move", note, None)
        target.put(action, twin, twin if twin.place == "published" else after, replaces=replaces)
    elif target is source:
        source.put(action, note, after, replaces=replaces)
    else:
        target.put(action, None, after, replaces=replaces, **source.ledger.about(note.id))
        source.put("move", note, None)
    return after


def reject(context: Context, ids: Sequence[str]) -> list[Note]:
    """Takes the notes out of use, and keeps a model from proposing them again."""
    chosen = _choose(context, ids)
    with context.editing("user", context.layers) as editors:
        for note in chosen:
            current = _under_lock(editors, note)
            editors[note.scope].put("reject", current, replace(current, place="rejected"))
    return chosen


def promote(context: Context) -> list[Note]:
    """`autoPromote`: publish what was said in enough separate conversations, and that nothing disputes."""

    def is_established(note: Note) -> bool:
        known = ledger.read(context.layer(note.scope))
        sessions = {item.session for item in known.evidence.get(note.id, ()) if role_of(item.speaker) == "user"}
        if len(sessions) < context.settings.min_observations or note.until:
            return False
        # The user has undone its publishing before.
        return not any(c.action == "publish" and c.id in known.undone for c in known.changes_to([note.id]))

    established = [note for note in edit.in_use(context) if note.trust == "quoted" and is_established(note)]
    ready = [c.note.id for c in describe(context, established) if not c.conflicts and _quote_stands(context, c.note)]
    return publish(context, ready, "job") if ready else []


def accept(context: Context) -> int:
    """Trust the notes that came with a cloned repository. Returns how many that concerns."""
    layer = context.project
    if layer.accepted:
        return 0
    count = len(set(notes.read(layer).live.values()) - set(notes.read(layer, as_written=True).live.values()))
    foreign = {message.key for message in layer.records(turns.PENDING, Logged) if message.machine != layer.machine}
    with context.changing(layer) as transaction:
        turns.dequeue(transaction, foreign)  # the user has read the notes, not somebody else's queue
        mark_accepted(transaction)
    return count


def topics(context: Context) -> list[Topic]:
    """Notes that rest on the user's own words or approval, by topic; those without one, by kind."""
    grouped: dict[str, list[Note]] = {}
    for layer in context.layers:
        named = ledger.read(layer).topics
        for note in notes.read(layer).in_use:
            if note.trust != "inferred":
                grouped.setdefault(named.get(note.id) or context.say(f"kind.{note.kind}"), []).append(note)
    return sorted((Topic(name, found) for name, found in grouped.items()), key=lambda topic: -len(topic.notes))
