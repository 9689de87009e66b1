"""What follows a user's message: the snapshot when it is due, updates to notes already given, and recall."""

from __future__ import annotations

import datetime as dt
from functools import cache, partial

from msgspec import Struct
from msgspec.structs import replace

from dsh_memory.core.context import Context
from dsh_memory.notes import remarks
from dsh_memory.recall import lookup, past_work, recent, render, snapshot, visibility
from dsh_memory.recall.lookup import Hit
from dsh_memory.recall.snapshot import given_handoff, given_note
from dsh_memory.store import ledger, notes, receipts, sections, tasks, turns
from dsh_memory.store.layer import Layer
from dsh_memory.store.receipts import Given, Receipt, Window
from dsh_memory.store.records import Note, Passage, parse_message_key
from dsh_memory.text.strings import estimate_tokens, shorten
from dsh_memory.text.terms import terms

_RECALL = "Recalled from memory for this message; the user did not type this. Use it only if it helps."
_WITHDRAWN = "What the user asked you to forget is hidden. Tell them once that this erases it for good:"
_UPDATE = "Memory has changed since you were given it."
_MORE_CONVERSATIONS = "{} more conversations are not shown; memory_search lists them with the action recent."
_PERIOD_LINES = 20
_GUESSED_EDITS = 10


class Recall(Struct, frozen=True):
    """`text` is what would be injected: empty when nothing fits."""

    hits: list[Hit]
    text: str


def is_silent(context: Context, session: str) -> bool:
    return not context.settings.notes_enabled or (bool(session) and context.excluded.is_off(session))


def recall(
    context: Context,
    message: str,
    *,
    now: dt.datetime | None = None,
    session: str = "",
    previous: str = "",
    seen: Window | None = None,
    budget: int | None = None,
) -> Recall:
    settings, moment = context.settings, context.local(now) if now else context.now()
    query = lookup.query_text(message)
    if is_silent(context, session) or not (settings.auto_recall and settings.recall_limit and query.strip()):
        return Recall([], "")
    room = settings.recall_chars if budget is None else budget
    if period := recent.asked_about(query, moment.date()):
        account = _recall_period(context, period, session, room)
        if account.hits:
            return account
    allowed = visibility.may_recall(context, session, moment.date())
    keep = _unseen_by(context, session, seen, query, allowed) if seen else allowed
    found = context.finder.recall(
        context.layers, query, now=moment, limit=settings.recall_limit, previous=previous, keep=keep
    )
    hits = [lookup.hit_of(context, match) for match in found]
    text, fitting = lookup.for_model(context, _RECALL, hits, room)
    return Recall(fitting, text)


def _recall_period(context: Context, period: recent.Period, session: str, budget: int) -> Recall:
    """One line a conversation, as many as fit: `recallLimit` would leave days out."""
    if context.settings.auto_recall_trust != "all" or context.has_shared_audience:
        return Recall([], "")
    found = [one for one in recent.during(context, period, visibility.hidden(context)) if one.session != session]
    for count in range(min(len(found), _PERIOD_LINES), 0, -1):
        closing = _MORE_CONVERSATIONS.format(len(found) - count) if found[count:] else ""
        for longest in (300, 200, 140, 90):
            text = render.block(_RECALL, [], [render.handoff_line(one, longest) for one in found[:count]], closing)
            if len(text) <= budget:
                hits = (Hit(h.session, "handoff", "project", h.time, h.outcome(longest), 1, h.session) for h in found)
                return Recall([replace(hit, project=str(context.project.project or "")) for hit in hits][:count], text)
    return Recall([], "")


def _key(source: str, passage_id: str, session: str, time: dt.datetime | None) -> str:
    """How an item is known among those given. A task with a new event is a new item."""
    if source in ("note", "message"):
        return f"note:{passage_id}" if source == "note" else f"message:{session}#{passage_id}"
    return f"{passage_id}@{time and time.timestamp()}" if source == "task" else passage_id


def _said_here(session: str, seen: Window, where: str, time: dt.datetime | None) -> bool:
    """Whether something said in the conversation `where` is still in the context of `session`."""
    return where == session and time is not None and (seen.since is None or time.timestamp() > seen.since.timestamp())


def _unseen_by(context: Context, session: str, seen: Window, query: str, allowed: visibility.Keep) -> visibility.Keep:
    """Whether an `allowed` passage tells the conversation something that is not in its context already."""
    # What each message has already said through a given note, or through the outdated one that it replaced.
    told: dict[str, str] = {}
    for known in map(ledger.read, context.layers):
        given = {item.id for item in seen.given.values() if item.source == "note"}
        for note_id in known.among("latest", given.union(*map(known.predecessors, given))):
            for item in known.evidence.get(note_id, ()):
                told[item.key] = f"{told.get(item.key, '')} {known.latest[note_id].text}"
    asked = set(terms(query)) if told else set()
    ledger_of, tasks_of, sections_of = cache(ledger.read), cache(tasks.read), cache(sections.read)
    said_here = partial(_said_here, session, seen)

    def is_new(passage: Passage, layer: Layer) -> bool:
        if not allowed(passage, layer) or _key(passage.source, passage.id, passage.session, passage.time) in seen.given:
            return False
        if passage.source == "note":
            return not any(said_here(e.session, e.time) for e in ledger_of(layer).evidence.get(passage.id, ()))
        if passage.source == "task" and (task := tasks_of(layer).get(passage.id)):
            return not all(said_here(event.evidence.session, event.evidence.time) for event in task.events)
        if passage.source in ("diary", "letter") and (section := sections_of(layer).get(passage.id)):
            keys = next(((sections_of(layer).get(key) or section).sources for key in section.sources), ())
            return not any(said_here(parse_message_key(key)[0], passage.time) for key in keys)
        covered = told.get(passage.key.removeprefix("message:"))
        if covered and not asked.intersection(terms(passage.text)).difference(terms(covered)):
            return False
        slack = dt.timedelta(minutes=1 if passage.source == "episode" else 0)  # its time is cut to the minute
        return not said_here(passage.session, passage.time and passage.time + slack)

    return is_new


def _successors(context: Context, gone: list[Given], seen: Window, today: dt.date) -> dict[str, Note]:
    """By the id of each note that is gone, the note that has taken its place."""
    wanted = {old.id for old in gone}
    found: dict[str, Note] = {}
    for layer in context.layers if gone else ():
        known, live = ledger.read(layer), notes.read(layer).live
        usable = [note for note in live.values() if visibility.may_inject(context, note, today)]
        later = known.with_successors(wanted)
        found |= {old: note for note in usable if note.id in later for old in known.predecessors(note.id) & wanted}
        # An edit by hand leaves no link, only a note that the ledger has never seen, on the same topic.
        typed = [note for note in usable if note.id not in known.recorded and f"note:{note.id}" not in seen.given]
        for old in gone[:_GUESSED_EDITS]:
            alike = [n for n in typed if old.text and (n.text[:8] == old.text[:8] or n.text[-8:] == old.text[-8:])]
            if old.id not in found and old.id not in known.removed and 0 < len(alike) <= _GUESSED_EDITS:
                words = set(terms(old.text))
                found.update((old.id, n) for n in alike if 2 * len(words.intersection(terms(n.text))) >= len(words))
    return found


def _new_rules(context: Context, session: str, seen: Window, today: dt.date) -> list[Note]:
    """Standing rules that came after the snapshot, and not from this conversation. No message need match a rule."""
    books = map(notes.read, context.layers if seen.has_snapshot else ())
    rules = {n.id: n for book in books for n in book.in_use if n.is_rule and visibility.may_inject(context, n, today)}
    known = {*seen.left_out, *(item.id for item in seen.given.values())}

    def was_said_here(rule: Note) -> bool:
        evidence = ledger.read(context.layer(rule.scope)).evidence.get(rule.id, ())
        return any(_said_here(session, seen, item.session, item.time) for item in evidence)

    new = [rule for rule in rules.values() if rule.id not in known and not was_said_here(rule)]
    # More than a snapshot could hold are an import, which would go on for many messages. The last few still come.
    if sum(len(render.note_line(rule)) for rule in new) > context.settings.inject_chars:
        ledgers = map(ledger.read, context.layers)
        latest = {made.note.id for known in ledgers for made in known.of_revisions({*known.change_ids(3)})[-3:]}
        return [rule for rule in new if rule.id in latest]
    return new


def _updates(context: Context, session: str, seen: Window) -> tuple[str, list[Given], list[str]]:
    """What to say about new rules and about given notes that have changed, their versions, and the keys gone."""
    given = [item for item in seen.given.values() if item.source == "note"]
    today, marks = context.now().date(), remarks.read(context)
    books = [notes.read(layer).live for layer in context.layers]

    def current(note_id: str) -> Note | None:
        return next(
            (b[note_id] for b in books if note_id in b and visibility.may_inject(context, b[note_id], today)), None
        )

    successors = _successors(context, [old for old in given if not current(old.id)], seen, today)
    coming = {note.id for note in successors.values()}
    # An undo may bring back a note that the model was told to drop.
    untold = {old.id: old for old in seen.withdrawn.values() if old.key not in seen.given and current(old.id)}
    untold |= {rule.id: given_note(rule, marks) for rule in _new_rules(context, session, seen, today)}
    given += (replace(item, version="") for item in untold.values() if item.id not in coming)
    lines: dict[bool, list[str]] = {False: [], True: []}
    text, updated, withdrawn = "", list[Given](), list[str]()
    for old in given:
        note = current(old.id)
        if note and given_note(note, marks).version == old.version:
            continue
        note = note or successors.get(old.id)
        # Only the id: the text of a removed or forgotten note must not be logged again.
        if note is None or note.id != old.id:
            lines[False].append(f"- Note {old.id} no longer holds" + (f"; {note.id} takes its place." if note else "."))
        if note:
            lines[note.trust == "inferred"].append(lookup.note_line(note, marks))
        longer = render.block(_UPDATE, lines[False], lines[True])
        if text and len(longer) > context.settings.recall_chars:
            break  # the next message carries the rest
        text = longer
        updated += [given_note(note, marks)] if note else []
        withdrawn += [old.key] if note is None or note.id != old.id else []
    return text, updated, withdrawn


def _how_to_erase(context: Context, session: str, seen: Window) -> tuple[str, list[Given]]:
    hidden = (made.note for made in visibility.newly_withdrawn(context) if made.session == session)
    told = [Given(f"forget:{n.id}", n.id, "archive", n.scope) for n in hidden if f"forget:{n.id}" not in seen.given]
    return render.block(_WITHDRAWN, [f"- /memory forget {item.id}" for item in told], []) if told else "", told


def inject(context: Context, session: str, message: str, previous: str) -> tuple[str, Receipt | None]:
    """The text to place after `message`, and the receipt to record once the host has logged it."""
    if is_silent(context, session):
        return "", None
    seen, now = receipts.window(context.state_dir, session), context.now()
    is_compacted = seen.since is not None
    opening = snapshot.NOTHING if seen.has_snapshot else snapshot.take(context, session, is_compacted=is_compacted)
    if not seen.has_snapshot and not opening.text:  # there is nothing for the host to log
        receipts.record(context.state_dir, Receipt(session, now, snapshot=(), left_out=opening.rules_left_out))
    changes, updated, withdrawn = _updates(context, session, seen)
    seen.given.update((item.key, item) for item in (*opening.given, *updated))
    budget = context.settings.recall_chars - len(changes)
    fix, fixes = past_work.known_fix(context, session, message, seen, budget)
    seen.given.update((item.id, item) for item in fixes)
    found = recall(context, message, session=session, previous=previous, seen=seen, budget=budget - len(fix))
    if opening.text and (listed := {hit.session for hit in found.hits if hit.source == "handoff"}):
        # The account of a period has to be whole, so it is the snapshot that gives way.
        opening = snapshot.take(context, session, is_compacted=is_compacted, listed=listed)
    advice, told = _how_to_erase(context, session, seen)
    updated += told
    text = "\n".join(filter(None, (opening.text, changes, advice, fix, found.text)))
    if not text:
        return "", None
    marks = remarks.read(context)
    recalled = fixes + tuple(
        given_note(hit.note, marks, hit.matched)
        if hit.note
        else given_handoff(hit.session, hit.time)
        if hit.source == "handoff"
        else Given(
            _key(hit.source, hit.id, hit.session, hit.time), hit.id, hit.source, hit.scope, hit.text, hit.matched
        )
        for hit in found.hits
    )
    asked = shorten(turns.redact_and_clip(message), 120) if context.settings.raw_enabled else ""
    given, left_out = opening.given if opening.text else None, opening.rules_left_out
    receipt = Receipt(session, now, asked, given, recalled, tuple(updated), tuple(withdrawn), left_out=left_out)
    return text, replace(receipt, tokens=estimate_tokens(text) - estimate_tokens(opening.text))


def after_failure(context: Context, session: str, output: str) -> tuple[str, Receipt | None]:
    """As `inject`, for the `output` of a tool that has failed."""
    if is_silent(context, session):
        return "", None
    seen = receipts.window(context.state_dir, session)
    text, fixes = past_work.known_fix(context, session, output, seen, context.settings.recall_chars)
    return text, Receipt(session, context.now(), recalled=fixes, tokens=estimate_tokens(text)) if text else None


def record(context: Context, receipt: Receipt) -> None:
    """A receipt may arrive after a `forget` that it knows nothing of."""
    excluded = context.excluded

    def is_forgotten(text: str) -> bool:
        return excluded.blocks_text(text, receipt.time) or excluded.blocks_source(receipt.session, "", receipt.time)

    cleaned = receipts.blanked(receipt, lambda r: is_forgotten(r.message), lambda _, item: is_forgotten(item.text))
    receipts.record(context.state_dir, cleaned)
