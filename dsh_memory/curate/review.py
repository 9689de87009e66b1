"""Review: what waits for a person, and publishing or rejecting it."""

from __future__ import annotations

import datetime as dt
from collections.abc import Sequence
from contextlib import suppress

from msgspec import Struct
from msgspec.structs import replace

from dsh_memory.curate import notebook
from dsh_memory.curate.context import Context, Editors
from dsh_memory.curate.paraphrase import contradicts, outline
from dsh_memory.store import ledger, markdown, notes, scaffold, turns
from dsh_memory.store.records import Evidence, Logged, Note
from dsh_memory.store.secrets import redact
from dsh_memory.texts import DshMemoryError


class Candidate(Struct, frozen=True):
    """A held note, with the `reason`, or a quoted one. Publishing a held note retires its `conflicts`."""

    note: Note
    reason: str
    evidence: list[Evidence]
    conflicts: list[Note]


class Topic(Struct, frozen=True):
    name: str
    notes: list[Note]


def held(context: Context) -> list[Note]:
    return [change.note for change in reversed(ledger.read(context.project).held.values())]


def waiting(context: Context) -> list[Note]:
    """Held notes first, then the quoted notes that could be published."""
    return held(context) + [note for note in notebook.in_use(context) if note.trust == "quoted"]


def _disputed_by(context: Context, hold: ledger.Change) -> set[str]:
    """The ids of the notes that a held one would replace. They may have been edited or corrected while it waited."""
    return {key for layer in context.layers for key in ledger.read(layer).with_successors(hold.replaces)}


def describe(context: Context, chosen: Sequence[Note]) -> list[Candidate]:
    holds, live = ledger.read(context.project).held, notebook.live(context)
    disputed = {key: _disputed_by(context, hold) for key, hold in holds.items()}
    alike: dict[int, list[Note]] = {outline(note.text): [] for note in chosen if note.place != "held"}
    for old in live if alike else ():
        alike.get(outline(old.text), []).append(old)

    def candidate(note: Note) -> Candidate:
        evidence = ledger.read(context.layer(note.scope)).evidence.get(note.id, [])
        if note.place == "held":
            replaced = [old for old in live if old.id in disputed[note.id]]
            return Candidate(note, holds[note.id].reason, evidence, replaced)
        rivals = [hold.note for key, hold in holds.items() if note.id in disputed[key]]
        rivals += [old for old in alike[outline(note.text)] if old.id != note.id and contradicts(old.text, note.text)]
        return Candidate(note, "", evidence, rivals)

    return [candidate(note) for note in chosen]


def _choose(context: Context, ids: Sequence[str]) -> list[Note]:
    candidates = held(context) + notebook.live(context)
    return list(dict.fromkeys(notebook.pick(candidates, note_id) for note_id in ids))


def _under_lock(editors: Editors, note: Note) -> Note:
    editor = editors[note.scope]
    return notebook.pick([*(hold.note for hold in editor.held.values()), *editor.live.values()], note.id)


def _source_text(context: Context, evidence: Evidence) -> str | None:
    """The quoted message from the host's log, else from ours. None once neither has it."""
    if context.host:
        with suppress(OSError):
            if (text := context.host.message(evidence.session, evidence.message)) is not None:
                return redact(markdown.well_formed(text))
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
    return not sources or any(markdown.folded(quote) in markdown.folded(text) for quote, text in sources)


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
    source = editors[note.scope]
    if note.place == "published":
        if not source.layer.accepted:
            source.put("publish", note, note)
        return note
    disputed = _disputed_by(context, source.held[note.id]) if note.place == "held" else set()
    # The ledger does not yet have what this same command has published.
    disputed |= {made.note.id for e in editors.values() for made in e.changes if disputed.intersection(made.replaces)}
    rivals = [old for editor in editors.values() for old in editor.live.values() if old.id in disputed]
    replaces = sorted(disputed)
    # A correction of a global note holds as widely as the note did.
    target = editors["global"] if any(old.scope == "global" for old in rivals) else source
    after = replace(note, scope=target.layer.scope, trust="published", place="published")
    for old in rivals:
        until = max(filter(None, (old.date, note.date)), default=None)
        editors[old.scope].put("replace", old, replace(old, place="replaced", until=until))
    if target is source:
        source.put("publish", note, after, replaces=replaces)
    else:
        evidence, topic = source.ledger.evidence.get(note.id, []), source.ledger.topics.get(note.id, "")
        target.put("publish", None, after, evidence=evidence, topic=topic, replaces=replaces)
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
        sessions = {item.session for item in known.evidence.get(note.id, ()) if item.speaker != "assistant"}
        if len(sessions) < context.settings.min_observations or note.until:
            return False
        # The user has undone its publishing before.
        return not any(c.action == "publish" and c.note.id == note.id and c.id in known.undone for c in known.changes)

    established = [note for note in waiting(context) if note.place != "held" and is_established(note)]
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
        scaffold.accept(transaction)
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
