"""Working through the pending turns: what is due, in which batches, and what follows a failure."""

from __future__ import annotations

import datetime as dt
import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from dsh_memory.core import audience, model_calls
from dsh_memory.core.context import Context
from dsh_memory.core.model import REQUEST_SECONDS, ModelError
from dsh_memory.i18n import DshMemoryError
from dsh_memory.learn import recheck
from dsh_memory.learn.briefing import Batch, shown_text
from dsh_memory.learn.distil import Distilled, distil, summarise_turn
from dsh_memory.notes import review
from dsh_memory.store import disk, episodes, sections, state, strangers, turns
from dsh_memory.store.records import Logged
from dsh_memory.store.state import Backoff, Retries
from dsh_memory.store.turns import by_conversation

IDLE = dt.timedelta(minutes=10)
FAILURES_BEFORE_NOTICE = 3
_FAILURES_BEFORE_PROBE = 4
_BATCH_TURNS = 20
_BATCH_CHARS = 16_000
_ASIDE_SECONDS = 7 * 86_400
_Turn = list[Logged]


def pending_turns(context: Context) -> list[_Turn]:
    return [turn for known in by_conversation(turns.pending(context.project)).values() for turn in known]


def is_set_aside(known: Retries, turn: Sequence[Logged]) -> bool:
    return disk.digest(turn[0].key) in known.set_aside


def is_waiting(context: Context, session: str, *, imported_only: bool = False) -> bool:
    """Whether the conversation has a pending turn that has not been set aside."""
    known = state.retries(context.project)
    own = (turn for turn in pending_turns(context) if turn[0].session == session)
    return any((turn[0].imported or not imported_only) and not is_set_aside(known, turn) for turn in own)


def hurry(context: Context, session: str) -> None:
    """Make a conversation's turns so far due at once."""
    with state.updating_retries(context.project) as known:
        known.urgent[disk.digest(session)] = context.now().timestamp()


def run(context: Context, *, automatic: bool) -> Distilled:
    """Distil and check what is due or, on request, everything."""
    total = Distilled()
    context.require_enabled()
    if turns.pending(context.project) or recheck.due(context, automatic):
        try:
            with _one_host(context, wait=not automatic):
                earlier = recheck.unchecked(context)  # what fails its check in this run is not tried again in it
                _drain(context, total, automatic)
                if total.error not in model_calls.NOT_SENT + model_calls.TURNED_AWAY:
                    recheck.run(context, [item for item in recheck.due(context, automatic) if item in earlier], total)
                if automatic and context.settings.episode_summary == "per-turn":
                    _summarise_new_turns(context)
        except disk.Busy:
            if not automatic:
                raise
    return _finished(context, total)


def check_again(context: Context) -> Distilled:
    """Check every unchecked and held note now."""
    total = Distilled()
    context.require_enabled()
    if recheck.unchecked(context, with_held=True):
        with _one_host(context, wait=True):
            total.error = recheck.run(context, recheck.unchecked(context, with_held=True), total, insist=True)
    return _finished(context, total)


@contextmanager
def _one_host(context: Context, *, wait: bool) -> Iterator[None]:
    """Held across the calls, so that two hosts never pay for one turn twice."""
    lock = context.project.path(".state/distil.lock")
    with disk.explained(lock), disk.lock(lock, REQUEST_SECONDS + 30 if wait else 0):
        yield


def _finished(context: Context, total: Distilled) -> Distilled:
    if (total.turns or total.checked) and context.settings.auto_promote:
        review.promote(context)
    total.pending, total.unchecked = len(pending_turns(context)), len(recheck.unchecked(context))
    return total


def _drain(context: Context, total: Distilled, automatic: bool) -> None:
    tried: set[str] = set()  # conversations, routes and turns that have failed in this run
    while batch := _next_batch(context, tried, automatic):
        known, names = state.retries(context.project), _Names(context, batch)
        is_retry = names.conversation in known.conversations or names.turn in known.set_aside
        try:
            distil(audience.bind(context, batch[0][0].session, batch[0]), batch, total, is_retry=is_retry)
        except DshMemoryError as error:
            total.error = error.code if isinstance(error, ModelError) else "STORE"
            model_calls.note_error(context, total.error)
            if total.error == "STORE":
                context.project.warn("distil", error.notice)
            if total.error == "BUDGET":
                return
            tried.add(_failed(context, names, len(batch), total.error))
        else:
            context.project.warnings.pop("distil", None)
            _succeeded(context, names)


class _Names:
    """How a batch is named in the retry state."""

    def __init__(self, context: Context, batch: Batch) -> None:
        first = batch[0][0]
        self.model = model_calls.route_for(context, first.route)
        self.route = str(self.model)
        self.conversation, self.turn = disk.digest(first.session), disk.digest(first.key)


def _is_ours(context: Context, message: Logged) -> bool:
    return not model_calls.is_elsewhere(context, model_calls.route_for(context, message.route))


def _next_batch(context: Context, tried: set[str], automatic: bool) -> Batch:
    known, now = state.retries(context.project), context.now()
    conversations = by_conversation(m for m in turns.pending(context.project) if _is_ours(context, m)).values()
    fresh = ([turn for turn in waiting if not is_set_aside(known, turn)] for waiting in conversations)
    due = [
        first_batch(waiting, known)
        for waiting in fresh
        if waiting and (not automatic or _is_due(context, waiting, known))
    ]
    # What has failed goes last, so that it never stands in the way of the rest.
    due.sort(key=lambda batch: disk.digest(batch[0][0].session) in known.conversations)
    aside: list[Batch] = [[turn] for waiting in conversations for turn in waiting if is_set_aside(known, turn)]
    for batch in due + (aside if context.settings.distill_every_turns or not automatic else []):
        names = _Names(context, batch)
        waits = {names.route: known.routes, names.conversation: known.conversations, names.turn: known.set_aside}
        is_resting = automatic and any(name in table and table[name].holds(now) for name, table in waits.items())
        if not is_resting and tried.isdisjoint(waits):
            return batch
    return []


def _is_due(context: Context, waiting: list[_Turn], known: Retries) -> bool:
    every, now, last = context.settings.distill_every_turns, context.now(), waiting[-1][-1].time
    name = disk.digest(waiting[0][0].session)
    return bool(every) and (
        len(waiting) >= every
        or abs(now.timestamp() - last.timestamp()) >= IDLE.total_seconds()
        # It ended with an earlier host, as a one-shot run does.
        or (context.started is not None and last.timestamp() < context.started.timestamp())
        or waiting[0][0].time.timestamp() <= known.urgent.get(name, 0)
        or name in known.batch_turns
    )


def first_batch(waiting: list[_Turn], known: Retries) -> Batch:
    batch: list[_Turn] = []
    size = 0
    for turn in waiting[: known.batch_turns.get(disk.digest(waiting[0][0].session), _BATCH_TURNS)]:
        size += sum(len(shown_text(message)) for message in turn)
        if batch and (size > _BATCH_CHARS or _company(turn) != _company(batch[0])):
            break
        batch.append(turn)
    return batch


def batches(waiting: list[_Turn]) -> Iterator[Batch]:
    """One conversation's turns as they go to the model if nothing fails."""
    while waiting:
        yield (batch := first_batch(waiting, Retries()))
        waiting = waiting[len(batch) :]


def _company(turn: Sequence[Logged]) -> tuple[object, bool]:
    """A batch keeps to one model and one audience."""
    return turn[-1].route, bool(strangers.among(turn))


def _failed(context: Context, names: _Names, size: int, code: str) -> str:
    """Records the failure, and returns what this run must not try again."""
    if code == model_calls.INTERRUPTED:
        with state.updating_retries(context.project) as known:
            known.batch_turns[names.conversation] = (size + 1) // 2  # so that it may fit in the next short run
    elif code in model_calls.TURNED_AWAY:
        with state.updating_retries(context.project) as known:
            _count_against_route(context, known, names, code)
    elif code not in model_calls.NOT_SENT:
        return _blame(context, names, size, code)
    return names.route


def _blame(context: Context, names: _Names, size: int, code: str) -> str:
    """A 500 may come of one batch, and a 400 or a timeout of the provider. A probe tells, before much rides on it."""
    before, now, name = state.retries(context.project), context.now(), names.conversation
    has_strikes = before.conversations.get(name, Backoff()).failures > 0
    is_last_try = names.turn in before.set_aside or (has_strikes and size == 1 == before.batch_turns.get(name))
    if is_unclear := code not in (*model_calls.BATCH_FAULTS, "STORE"):
        in_a_row = before.routes.get(names.route, Backoff()).failures + 1
        probes = is_last_try or has_strikes or in_a_row % _FAILURES_BEFORE_PROBE == 0
    else:
        probes = is_last_try and code in ("INVALID_REQUEST", "TIMEOUT")
    is_outage = not model_calls.is_answering(context, names.model) if probes else is_unclear
    with state.updating_retries(context.project) as known:
        if probes and is_outage:  # a failed probe counts too, and shows that no split was needed
            _count_against_route(context, known, names, code)
            known.batch_turns.pop(name, None)
        elif probes:
            known.routes.pop(names.route, None)
        # One bad batch says little about the model, so only a run of them makes everything wait.
        _count_against_route(context, known, names, code, free=0 if is_outage else FAILURES_BEFORE_NOTICE - 1)
        if is_outage:
            known.conversations[name] = Backoff()  # no strike, but the others go first
        elif is_last_try:
            seconds = state.LONGEST_WAIT if is_unclear else _ASIDE_SECONDS
            known.set_aside[names.turn] = Backoff(1, now.timestamp(), seconds)
            known.conversations.pop(name, None)
            known.batch_turns.pop(name, None)
        else:
            known.conversations[name] = state.backoff(known.conversations.get(name), now)
            if has_strikes:  # the first retry only asks differently
                known.batch_turns[name] = (size + 1) // 2
    if known.routes[names.route].failures >= FAILURES_BEFORE_NOTICE:
        return names.route
    return names.turn if is_last_try and not is_outage else name


def _count_against_route(context: Context, known: Retries, names: _Names, code: str, *, free: int = 0) -> None:
    wait = known.routes[names.route] = state.backoff(known.routes.get(names.route), context.now(), free=free)
    if wait.failures == FAILURES_BEFORE_NOTICE:
        logging.getLogger("dsh_memory").warning(context.say("distil.failing", cause=context.explain(ModelError(code))))
        context.diagnose("warn", "distill.failing", {"state": "failed", "code": code})


def _succeeded(context: Context, names: _Names) -> None:
    waiting = turns.pending(context.project)
    conversations, keys = {disk.digest(m.session) for m in waiting}, {disk.digest(m.key) for m in waiting}
    with state.updating_retries(context.project) as known:
        known.routes.pop(names.route, None)
        known.conversations.pop(names.conversation, None)
        known.conversations = {name: wait for name, wait in known.conversations.items() if name in conversations}
        known.batch_turns = {name: size for name, size in known.batch_turns.items() if name in conversations}
        known.urgent = {name: time for name, time in known.urgent.items() if name in conversations}
        known.set_aside = {name: wait for name, wait in known.set_aside.items() if name in keys}


def _summarise_new_turns(context: Context) -> None:
    for turn in pending_turns(context):
        first = turn[0]
        if first.imported or not first.turn or strangers.among(turn) or not _is_ours(context, first):
            continue
        is_summarised = episodes.section_id(first.session, first.turn) in sections.read(context.project)
        if not is_summarised and not summarise_turn(context, turn):
            return
