"""Distilling imported conversations, on request. As in a backfill, they join the queue one batch at a time."""

from __future__ import annotations

import datetime as dt
import time
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from dsh_memory.core import model_calls
from dsh_memory.core.context import Context
from dsh_memory.learn import queue
from dsh_memory.learn.briefing import Batch
from dsh_memory.store import state, turns
from dsh_memory.store.layer import Layer
from dsh_memory.store.records import Logged, Route
from dsh_memory.store.transaction import Transaction
from dsh_memory.transfer import backfill
from dsh_memory.transfer.batch import Progress

# A turn's marks are kept with the hashes of stored messages, so they outlast a `forget` and travel in an export.
IMPORTED, QUEUED = "\0imported", "\0queued"


class _Conversation(Struct):
    route: Route | None
    days: set[dt.date] = set()
    end: float = 0


class Backlog(Struct):
    """It holds no text. Which turns are done is known from their marks, so losing it costs only a new request."""

    conversations: dict[str, _Conversation] = {}
    turns: int = 0
    tokens: int = 0

    def add(self, context: Context, imported: Batch) -> None:
        waiting = (message for turn in _unqueued(context.project, imported) for message in turn)
        for session, said in turns.by_conversation(waiting).items():
            entry = self.conversations.setdefault(session, _Conversation(said[0][0].route))
            entry.days |= {message.time.date() for turn in said for message in turn}
            entry.end = max(entry.end, said[-1][-1].time.timestamp())
            self.turns += len(said)
            self.tokens += sum(backfill.cost(context, batch) for batch in queue.batches(said))


def _mark_of(turn: Sequence[Logged], name: str) -> Logged:
    return replace(turn[0], id=turn[0].id + name)


def mark(transaction: Transaction, said: Batch, name: str) -> None:
    turns.store(transaction, [_mark_of(turn, name) for turn in said], log=False, queue=False)


def marked(layer: Layer, said: Batch, name: str) -> list[list[Logged]]:
    without = {message.key for message in turns.unseen(layer, (_mark_of(turn, name) for turn in said))}
    return [list(turn) for turn in said if _mark_of(turn, name).key not in without]


def _unqueued(layer: Layer, said: Batch) -> list[list[Logged]]:
    queued = {turn[0].key for turn in marked(layer, said, QUEUED)}
    return [list(turn) for turn in said if turn[0].key not in queued]


def _file(context: Context) -> Path:
    """Outside the layer, since the request holds for this machine's models alone."""
    return context.project.cache / "backlog.json"


def start(context: Context, waiting: Backlog) -> None:
    with state.updating(_file(context), Backlog) as known:
        known.conversations |= waiting.conversations


def stop(context: Context) -> bool:
    """Whether there was anything to stop."""
    if waiting := state.load(_file(context), Backlog).conversations:
        with state.updating(_file(context), Backlog) as known:
            known.conversations = {}
    return bool(waiting)


def work(context: Context, progress: Progress | None = None, seconds: float = 30) -> str:
    """Newest conversation first. Returns the code of what holds it up, if anything does."""
    waiting, deadline = state.load(_file(context), Backlog).conversations, time.monotonic() + seconds
    held_up, waiting = "", waiting if context.settings.distill_every_turns else {}
    for done, (session, entry) in enumerate(sorted(waiting.items(), key=lambda item: -item[1].end)):
        if progress:
            progress(done, len(waiting))
        if not context.model or model_calls.is_elsewhere(context, model_calls.route_for(context, entry.route)):
            held_up = model_calls.ELSEWHERE
        elif code := _finish(context, session, entry, deadline):
            return code
    return held_up


def _finish(context: Context, session: str, entry: _Conversation, deadline: float) -> str:
    layer = context.project
    while time.monotonic() < deadline and session in state.load(_file(context), Backlog).conversations:
        error, retries = queue.run(context, automatic=True).error, state.retries(layer)
        if queue.is_waiting(context, session):
            return error or model_calls.ELSEWHERE
        with context.changing(layer) as transaction:  # read under the lock, so that nothing forgotten is queued
            logged = (m for m in turns.of_session(layer, session, sorted(entry.days)) if m.imported)
            said = _unqueued(layer, marked(layer, turns.by_conversation(logged).get(session, []), IMPORTED))
            batch = queue.first_batch(said, retries) if said and not context.excluded.is_off(session) else []
            if batch and not backfill.can_afford(context, batch):
                return "BUDGET"
            transaction.log(turns.PENDING, (message for turn in batch for message in turn))
            mark(transaction, batch, QUEUED)
        if not batch:
            with state.updating(_file(context), Backlog) as known:
                known.conversations.pop(session, None)
            return ""
        queue.hurry(context, session)
    return model_calls.ELSEWHERE
