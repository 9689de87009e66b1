"""Learning from the conversations that the host already has.

They join the ordinary queue one batch at a time, so stopping is quick and no live turn waits behind all of them.
"""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from msgspec import Struct, field
from msgspec.structs import replace

from dsh_memory.core import model_calls
from dsh_memory.core.context import Context
from dsh_memory.core.host_protocol import Host, HostSession
from dsh_memory.i18n import DshMemoryError
from dsh_memory.learn import capture, queue
from dsh_memory.learn.briefing import Batch, shown_text
from dsh_memory.store import disk, places, state, turns
from dsh_memory.text.strings import estimate_tokens

_BUDGET_SHARE = 0.7  # the rest of each day's budget is left to live conversations
_WORK_SECONDS = 30  # then the other jobs of every project get their turn
_REST_SECONDS = 10
_COUNTING_SECONDS = 30
_READ_ATTEMPTS = 3
_NOTES_AND_ANSWER_TOKENS = 1000  # of a call, roughly


class Estimate(Struct):
    """With `sampled`, counting took too long, and the figures are scaled up from an even sample."""

    conversations: int = 0
    turns: int = 0
    tokens: int = 0
    projects: dict[str, int] = {}
    models: list[str] = []
    gone: int = 0  # conversations whose folder no longer exists
    unreadable: int = 0
    sampled: bool = False


class _Waiting(Struct):
    session: HostSession
    failures: int = 0
    route: str = ""  # of its next batch, once that is known


class Plan(Struct):
    """It holds no text. Which turns are done is known from the layers, so losing it costs only a new start."""

    waiting: list[_Waiting] = []
    running: bool = False
    project: str = ""  # the one that it keeps to, if any
    total: int = 0
    turns: int = 0
    unreadable: int = 0
    fed: dict[str, HostSession] = {}  # by route, the conversation whose batch was queued last
    rest: state.Backoff = field(default_factory=state.Backoff)
    held_up: str = ""  # the code of what it is waiting for


def _file(context: Context) -> Path:
    return context.state_dir / "backfill.json"


def plan(context: Context) -> Plan:
    return state.load(_file(context), Plan)


def _host(context: Context) -> Host:
    if context.host is None:
        raise DshMemoryError("backfill.noHost")
    context.require_enabled()
    if not context.settings.distill_every_turns:
        raise DshMemoryError("backfill.noDistilling")
    return context.host


def _project_of(context: Context, session: HostSession) -> Path | None:
    workspace = Path(session.workspace)
    return places.locate(context.home, workspace.resolve(), context.settings).project if workspace.is_dir() else None


def _open(context: Context, session: HostSession) -> Context | None:
    """The context of the conversation's own project."""
    project = _project_of(context, session)
    if project is None or project == context.project.project:
        return context if project else None
    return context.at(places.locate(context.home, project, context.settings))


def _only_project(context: Context, *, here_only: bool) -> str:
    """An unfinished backfill keeps to its project: resuming must not send the others to a model."""
    known = plan(context)
    return str(context.project.project) if here_only else known.project if known.waiting else ""


def _sessions(context: Context, project: str) -> list[HostSession]:
    """Newest first: they matter most, and stopping early leaves no outdated fact in the place of a current one."""
    try:
        found = _host(context).sessions()
    except OSError as error:
        raise DshMemoryError("backfill.noQuery", cause=str(error)) from None
    found = [session for session in found if not project or str(_project_of(context, session)) == project]
    return sorted(found, key=lambda session: session.created.timestamp(), reverse=True)


def _batches(context: Context, session: HostSession) -> Iterator[Batch]:
    """The turns of a conversation that may be stored, and are not yet."""
    told = () if context.excluded.is_off(session.id) else _host(context).turns(session.id)
    admitted = list(filter(None, (capture.admissible(context, turn, imported=True) for turn in told)))
    unseen = {message.key for message in turns.unseen(context.project, (turn[0] for turn in admitted))}
    return queue.batches([turn for turn in admitted if turn[0].key in unseen])


def cost(context: Context, batch: Batch) -> int:
    system = model_calls.system_prompt("distil", context.settings.distill_prompt)
    said = "".join(shown_text(message) for turn in batch for message in turn)
    return estimate_tokens(system + said) + _NOTES_AND_ANSWER_TOKENS


def estimate(context: Context, *, here_only: bool) -> Estimate:
    """What a backfill would do. It stores nothing, and calls no model."""
    sessions, found = _sessions(context, _only_project(context, here_only=here_only)), Estimate()
    deadline, counted, projects = time.monotonic() + _COUNTING_SECONDS, 0, Counter[str]()
    for session in sorted(sessions, key=lambda session: disk.digest(session.id)):
        if time.monotonic() > deadline:
            break
        counted += 1
        try:
            if not (own := _open(context, session)):
                found.gone += 1
                continue
            batches = list(_batches(own, session))
        except (OSError, DshMemoryError):
            found.unreadable += 1
            continue
        found.conversations += bool(batches)
        for batch in batches:
            route = model_calls.route_for(own, batch[-1][-1].route)
            found.models = sorted({*found.models, *([f"{route.provider}/{route.model}"] if route else [])})
            projects[str(own.project.project)] += len(batch)
            found.tokens += cost(own, batch)
    scale = len(sessions) / counted if counted else 1
    found.projects = {name: round(count * scale) for name, count in projects.most_common()}
    found.conversations, found.tokens = round(found.conversations * scale), round(found.tokens * scale)
    return replace(found, turns=sum(found.projects.values()), sampled=counted < len(sessions))


def start(context: Context, *, here_only: bool) -> Plan:
    """Also resumes: a turn that has been stored is never queued again."""
    project = _only_project(context, here_only=here_only)
    waiting = [_Waiting(session) for session in _sessions(context, project)]
    with context.changing(context.project):  # jobs run only while some project has memory
        pass
    with state.updating(_file(context), Plan) as known:
        known.turns = known.turns if known.waiting else 0
        known.waiting, known.total, known.running = waiting, len(waiting), bool(waiting)
        known.project, known.unreadable, known.held_up = project, 0, ""
    return known


def stop(context: Context) -> Plan:
    if not plan(context).running:
        raise DshMemoryError("backfill.notRunning")
    with state.updating(_file(context), Plan) as known:
        known.running = False
    return known


def work(context: Context) -> None:
    """Go on for a while, if a backfill is running."""
    known = plan(context)
    if not known.running or known.rest.holds(context.now()) or not context.host:
        return
    with suppress(disk.Busy), disk.lock(context.state_dir / "backfill-work.lock", 0):  # one host at a time
        queue.run(context, automatic=True)  # what is due already goes first, whatever the order of the jobs
        deadline, held_up = time.monotonic() + _WORK_SECONDS, ""
        known = plan(context)
        stuck = {route for route, session in known.fed.items() if _is_queued(context, session)}
        for entry in known.waiting if context.settings.distill_every_turns else ():
            held_up = "" if entry.route in stuck else _advance(context, entry, stuck, deadline)
            if held_up:
                break
        with state.updating(_file(context), Plan) as known:
            last_error = model_calls.spend(context).last_error
            known.running &= bool(known.waiting)
            known.held_up = held_up if held_up == "BUDGET" else last_error.code if stuck and last_error else ""
            if time.monotonic() > deadline:
                known.rest = state.Backoff(0, context.now().timestamp(), _REST_SECONDS)


def _is_queued(context: Context, session: HostSession) -> bool:
    """Whether a batch of the conversation still waits for its model. Until it is through, that model gets no other."""
    with suppress(DshMemoryError):
        if own := _open(context, session):
            return queue.is_waiting(own, session.id, imported_only=True)
    return False


def _advance(context: Context, entry: _Waiting, stuck: set[str], deadline: float) -> str:
    """Work through one conversation. Returns why the backfill must pause, if it must."""
    if time.monotonic() > deadline:
        return "LATER"
    try:
        own = _open(context, entry.session)
        before = context.excluded
        for batch in _batches(own, entry.session) if own else ():
            assert own is not None
            route = str(model_calls.route_for(own, batch[-1][-1].route))
            # After a `forget` or an `off`, the turns must be read and filtered again.
            if time.monotonic() > deadline or not plan(context).running or context.excluded is not before:
                return "LATER"
            if route not in stuck:
                if not can_afford(own, batch):
                    return "BUDGET"
                _feed(own, entry.session, route, batch)
            if route in stuck or _is_queued(own, entry.session):
                stuck.add(route)
                _update(context, entry, replace(entry, route=route))
                return ""
    except (OSError, DshMemoryError):
        if not _host_answers(context):  # it is shutting down, which is not this conversation's fault
            return "HOST"
        retried = replace(entry, failures=entry.failures + 1)
        _update(context, entry, retried if retried.failures < _READ_ATTEMPTS else None, unreadable=True)
        return ""
    _update(context, entry, None)
    return ""


def _host_answers(context: Context) -> bool:
    try:
        _host(context).sessions()
    except OSError:
        return False
    return True


def daily_tokens(context: Context) -> int:
    """What may be spent on old conversations in a day."""
    return max(int(context.settings.daily_token_budget * _BUDGET_SHARE), 1)


def can_afford(context: Context, batch: Batch) -> bool:
    budget, used = context.settings.daily_token_budget, model_calls.used_today(context).tokens
    # A batch that is larger than the share would never go, so it may have a day to itself.
    return used + cost(context, batch) <= budget * (_BUDGET_SHARE if used else 1)


def _feed(context: Context, session: HostSession, route: str, batch: Batch) -> None:
    with state.updating(_file(context), Plan) as known:
        known.fed[route] = session
        known.turns += capture.store_turns(context, batch)
    queue.hurry(context, session.id)
    queue.run(context, automatic=True)


def _update(context: Context, entry: _Waiting, successor: _Waiting | None, *, unreadable: bool = False) -> None:
    with state.updating(_file(context), Plan) as known:
        changed = (successor if other.session.id == entry.session.id else other for other in known.waiting)
        known.waiting = list(filter(None, changed))
        known.unreadable += unreadable and successor is None
