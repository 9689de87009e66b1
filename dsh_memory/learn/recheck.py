"""Making up for a check: after a tool's write or an outage and, on request, for held notes. Nothing is distilled."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

from msgspec.structs import replace

from dsh_memory.core import model_calls
from dsh_memory.core.context import Context
from dsh_memory.core.model import ModelError
from dsh_memory.evidence import grounds
from dsh_memory.evidence.check import Claim, Verdict
from dsh_memory.evidence.grounds import Grounds
from dsh_memory.learn import capture, claims, distil, task_events
from dsh_memory.learn.admit import Outcome, admit
from dsh_memory.learn.claims import Grounded
from dsh_memory.learn.distil import Distilled
from dsh_memory.learn.proposals import Proposal
from dsh_memory.store import disk, ledger, notes, state, tasks, turns
from dsh_memory.store.ledger import Change
from dsh_memory.store.records import Evidence, Logged, Note, Route
from dsh_memory.store.tasks import TaskEvent

Item = Change | TaskEvent
_CLAIMS_A_CALL = 20
_FOR_A_PERSON = ("shared", "imported", "unlisted", "unsupported")  # no verdict would end these holds
_LONGEST_TURN = 6 * 3600  # seconds, after which a tool's write is checked even if its turn was never recorded


def _evidence_of(item: Item) -> Sequence[Evidence]:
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


def due(context: Context, automatic: bool) -> list[Item]:
    waiting = unchecked(context) if context.settings.distill_every_turns or not automatic else []
    known, now = state.retries(context.project) if waiting else state.Retries(), context.now()

    def is_due(item: Item) -> bool:
        said = _evidence_of(item)[-1]
        may_ask = known.may_check(disk.digest(said.session), now, heed_wait=automatic)
        return may_ask and (not automatic or _has_ended(context, said))

    return list(filter(is_due, waiting))


def _has_ended(context: Context, said: Evidence) -> bool:
    """Whether the turn that it came from has reached this project's log, so that the check can see all of it."""
    layer, start = context.project, said.time.timestamp()
    if context.now().timestamp() - start > _LONGEST_TURN or not turns.unseen(layer, [grounds.as_message(said)]):
        return True
    return any(message.time.timestamp() >= start for message in turns.around(layer, said.session, said.time))


def run(context: Context, items: Sequence[Item], total: Distilled, *, insist: bool = False) -> str:
    """Returns the code of the last failure. Unless we `insist`, one call that was sent in vain ends the run."""
    failure = ""
    for session in dict.fromkeys(_evidence_of(item)[-1].session for item in items):
        code, own = "", [item for item in items if _evidence_of(item)[-1].session == session]
        try:
            _check(context, own, total)
        except ModelError as error:
            if error.code == model_calls.ELSEWHERE:
                continue
            code = failure = error.code
        is_left, is_unanswered = any(item in own for item in unchecked(context)), code in ("", *model_calls.UNUSABLE)
        with state.updating_retries(context.project) as known:
            known.record_check(disk.digest(session), context.now(), failed=is_left, unanswered=is_unanswered)
        if code and code not in model_calls.NOT_SENT and not (insist and code in model_calls.BATCH_FAULTS):
            break
    return failure


def _check(context: Context, items: Sequence[Item], total: Distilled) -> None:
    """`items` are of one conversation. Raises ModelError, leaving the rest of them as they are."""
    before, known = context.exclusions_version, claims.known_notes(context)
    messages = _conversation(context, [said for item in items for said in _evidence_of(item)])
    # Each claim goes to the model that its turn was held with, and comes with what is to be done on its verdict.
    by_route: dict[Route | None, list[tuple[Claim, Callable[[Verdict], None]]]] = defaultdict(list)
    for item in items:
        found = _grounds(item, messages)
        route = found.messages[found.places[-1].index].route
        if isinstance(item, TaskEvent):
            claim = task_events.claim_of(item, found)
            by_route[route or item.route].append((claim, partial(_settle_event, context, item, total)))
        else:
            note = _grounded(context, item, found, known, route or (item.doubt.route if item.doubt else None))
            by_route[note.route].append((note.claim, partial(_settle_note, context, item, note, before, total)))
    for route, cases in by_route.items():
        for start in range(0, len(cases), _CLAIMS_A_CALL):
            asked, settlers = zip(*cases[start : start + _CLAIMS_A_CALL], strict=True)
            for settle, verdict in zip(settlers, claims.verdicts(context, asked, route), strict=True):
                if verdict:
                    settle(verdict)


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
    evidence = _evidence_of(item)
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
    if not doubt:  # a hold does not record whose words they were. A missing number may have expired with its turn
        found = claims.with_numbers(proposal, found, known) or found.disowned()
    return claims.with_grounds(proposal, found, known, route)


def _settle_note(
    context: Context, made: Change, grounded: Grounded, before: object, total: Distilled, verdict: Verdict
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


def _settle_event(context: Context, event: TaskEvent, total: Distilled, verdict: Verdict) -> None:
    kept = task_events.judged(event, verdict, None)
    with context.changing(context.project) as transaction:
        if transaction.drop_records(tasks.FILE, TaskEvent, lambda stored: stored == event) and kept:
            transaction.log(tasks.FILE, [kept])
    total.checked += 1
    distil.count(context, total, [] if kept else [Outcome("rejected", "status")])
