"""Making up for a check: after a tool's write or an outage and, on request, for held notes. Nothing is distilled."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

from msgspec.structs import replace

from dsh_memory.core.context import Context
from dsh_memory.evidence import grounds
from dsh_memory.evidence.check import Verdict
from dsh_memory.evidence.grounds import Grounds
from dsh_memory.learn import capture, claims, distil, task_events
from dsh_memory.learn.admit import Outcome, admit
from dsh_memory.learn.claims import Grounded
from dsh_memory.learn.proposals import Proposal
from dsh_memory.store import ledger, notes, tasks, turns
from dsh_memory.store.ledger import Change
from dsh_memory.store.records import Evidence, Logged, Note, Route
from dsh_memory.store.tasks import TaskEvent

Item = Change | TaskEvent
_CLAIMS_A_CALL = 20
_FOR_A_PERSON = ("shared", "imported", "unlisted", "unsupported")  # no verdict would end these holds


def evidence_of(item: Item) -> Sequence[Evidence]:
    """The quote and the words that accept it. An imported note may have quotes from several conversations."""
    if isinstance(item, TaskEvent):
        return [item.evidence]
    return [said for said in item.evidence[-2:] if said.session == item.evidence[-1].session]


def unchecked(context: Context, *, with_held: bool = False) -> list[Item]:
    """The notes and task events that wait for a verdict. Those of a cloned repository are not ours to vouch for."""
    found: list[Item] = []
    for layer in context.layers:
        known, accepted = ledger.read(layer), layer.accepted
        waiting = [made for made in known.doubts.values() if made.doubt and made.doubt.reason == "unchecked"]
        live = notes.read(layer).live if waiting else {}
        # A note that a person has deleted, or whose mark they took off, needs no verdict.
        waiting = [made for made in waiting if made.note.id in live and live[made.note.id].trust == made.note.trust]
        waiting += (made for made in known.held.values() if with_held and made.reason not in _FOR_A_PERSON)
        found += (made for made in waiting if made.evidence and (accepted or made.machine == layer.machine))
    events = context.project.records(tasks.FILE, TaskEvent) if context.project.accepted else []
    return [*found, *(event for event in events if event.doubt)]


def by_conversation(items: Sequence[Item]) -> dict[str, list[Item]]:
    found: dict[str, list[Item]] = {}
    for item in items:
        found.setdefault(evidence_of(item)[-1].session, []).append(item)
    return found


def has_ended(context: Context, item: Item) -> bool:
    """Whether the turn that it came from has reached this project's log, so that the check can see all of it."""
    said = evidence_of(item)[-1]
    return not turns.unseen(context.project, [grounds.as_message(said)]) or any(
        message.time.timestamp() >= said.time.timestamp()
        for message in turns.around(context.project, said.session, said.time)
    )


def check(context: Context, items: Sequence[Item], total: distil.Distilled) -> None:
    """`items` are of one conversation. Raises ModelError, leaving the rest of them as they are."""
    before, known = context.exclusions_version, claims.known_notes(context)
    messages = _conversation(context, [said for item in items for said in evidence_of(item)])
    groups: dict[Route | None, list[tuple[Item, Grounded | task_events.GroundedTask]]] = {}
    for item in items:
        found = _grounds(item, messages)
        stored = item.route if isinstance(item, TaskEvent) else item.doubt.route if item.doubt else None
        route = found.messages[found.places[-1].index].route or stored
        if isinstance(item, Change):
            groups.setdefault(route, []).append((item, _grounded(context, item, found, known, route)))
        else:
            groups.setdefault(route, []).append(
                (item, task_events.GroundedTask(item, task_events.claim_of(item, found)))
            )
    for route, group in groups.items():
        for start in range(0, len(group), _CLAIMS_A_CALL):
            part = group[start : start + _CLAIMS_A_CALL]
            verdicts = claims.verdicts(context, [grounded.claim for _, grounded in part], route)
            for (item, grounded), verdict in zip(part, verdicts, strict=True):
                if isinstance(item, Change) and isinstance(grounded, Grounded) and verdict:
                    _settle_note(context, item, grounded, verdict, before, total)
                elif isinstance(item, TaskEvent) and verdict:
                    _settle_event(context, item, verdict, total)


def _conversation(context: Context, evidence: Sequence[Evidence]) -> list[Logged]:
    """What our log has around these quotes, or else the host's."""
    session, days = evidence[0].session, {context.local(said.time).date(): said.time for said in evidence}
    logged = {m.key: m for day in sorted(days) for m in turns.around(context.project, session, days[day])}
    if context.host and any(said.key not in logged for said in evidence):
        with suppress(OSError):
            stored = [m for turn in context.host.turns(session) for m in capture.admissible(context, turn)]
            return stored or list(logged.values())
    return list(logged.values())


def _grounds(item: Item, messages: list[Logged]) -> Grounds:
    """The quotes in their conversation, or by themselves once that has expired."""
    evidence = evidence_of(item)
    places = [grounds.place_of(said, messages) for said in evidence]
    if is_lost := None in places:
        messages = [grounds.as_message(said) for said in evidence]
        places = [grounds.Place(at, (0, len(said.quote))) for at, said in enumerate(evidence)]
    found = tuple(place for place in places if place)
    voice = grounds.voice_of(found[-1], messages)
    if isinstance(item, Change) and item.doubt:  # code saw more then than it may now
        voice = "owner" if item.doubt.owners else "assistant"
    elif isinstance(item, Change) and item.reason == "pasted" and is_lost:
        voice = "foreign"
    return Grounds(voice, messages, found, tuple(evidence))


def _grounded(context: Context, made: Change, found: Grounds, known: dict[str, Note], route: Route | None) -> Grounded:
    note, doubt, about = made.note, made.doubt, ledger.read(context.layer(made.note.scope)).about(made.note.id)
    replaces = doubt.disputes if doubt else made.replaces
    proposal = Proposal(note.text, note.kind, topic=about["topic"], until=str(note.until or ""), cues=about["cues"])
    proposal = replace(proposal, replaces=replaces, repeats=doubt.repeats if doubt else "", scope=doubt and doubt.scope)
    replaced = [known[key].text for key in replaces if key in known]
    if not doubt and found.voice == "owner" and grounds.numbers_stand(note.text, found, replaced) != "here":
        found = replace(found, voice="assistant")
    return claims.with_grounds(proposal, found, known, route)


def _settle_note(
    context: Context, made: Change, grounded: Grounded, verdict: Verdict, before: object, total: distil.Distilled
) -> None:
    """Takes back what was done for want of a verdict, and admits the proposal anew."""
    # It belongs to the write that it checks, so that one `undo` takes back both.
    with context.editing("job", context.layers, made.session, follows=made.revision if made.doubt else "") as editors:
        editor = editors[made.note.scope]
        current = editor.live.get(made.note.id) if made.doubt else made.note
        is_as_seen = (editor.doubts if made.doubt else editor.held).get(made.note.id) == made
        if not current or not is_as_seen or context.exclusions_version != before:
            return
        without = replace(current, trust=made.doubt.trust) if made.doubt and made.doubt.trust else None
        editor.put("check", current, without)
        outcome = admit(context, editors, grounded, verdict)
    total.checked += 1
    # A note that was in use already is no news.
    distil.count(context, total, [] if made.doubt and outcome.result == "added" else [outcome])


def _settle_event(context: Context, event: TaskEvent, verdict: Verdict, total: distil.Distilled) -> None:
    kept = task_events.judged(event, verdict, None)
    with context.changing(context.project) as transaction:
        if transaction.drop_records(tasks.FILE, TaskEvent, lambda stored: stored == event) and kept:
            transaction.log(tasks.FILE, [kept])
    total.checked += 1
    distil.count(context, total, [] if kept else [Outcome("rejected", "status")])
