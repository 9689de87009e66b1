"""How memory stands: where it is, what waits, what it has cost, and what needs a person."""

from __future__ import annotations

import datetime as dt
from collections import Counter

from msgspec import Struct

from dsh_memory.core import model_calls
from dsh_memory.core.context import Context
from dsh_memory.core.model import ModelError
from dsh_memory.i18n import Notice
from dsh_memory.learn import queue, recheck
from dsh_memory.notes import edit, review
from dsh_memory.recall import snapshot, visibility
from dsh_memory.store import dated, disk, receipts, runs, safety_copy, settings_file, state, turns
from dsh_memory.store.records import Logged
from dsh_memory.text.strings import estimate_tokens


class LastError(Struct, frozen=True):
    code: str
    time: dt.datetime
    message: str  # the cause and its remedy


class Status(Struct, frozen=True, kw_only=True):
    """`calls` and `tokens` are today's, and like `rejections` they cover all projects."""

    enabled: bool
    project_folder: str
    global_folder: str
    notes: dict[str, int]
    held: int
    pending_turns: int
    set_aside: int
    calls: int
    tokens: int
    budget: int
    rejections: dict[str, int]
    last_error: LastError | None
    warnings: list[str]
    unchecked: int = 0
    off: bool = False  # in the conversation that asks
    waits: list[str] = []  # why turns that were held in other agents are pending
    snapshot_tokens: int = 0  # what a new conversation is given, estimated


class Pulse(Struct, frozen=True, kw_only=True, rename="camel"):
    """The little that is cheap enough to ask for every few seconds. `version` changes with memory."""

    version: str
    today: dt.date
    zone: str
    enabled: bool
    has_global: bool
    off: bool
    accepted: bool
    held: int
    booked: int  # of today's tokens, for calls in progress
    failing: dict[str, str]  # the error of each job whose last run failed, and of "distill" or else "model"
    vanished: list[str]  # folders that `restore` would bring back


def warnings(context: Context) -> list[str]:
    """What the reading so far has run into."""
    notices = [*context.warnings, *(notice for layer in context.layers for notice in list(layer.warnings.values()))]
    notices += context.finder.warnings
    notices += (Notice("status.withdrawn", {"id": made.note.id}) for made in visibility.newly_withdrawn(context))
    notices += (Notice("copy.vanished", {"path": str(copy.root)}) for copy in safety_copy.restorable(context.project))
    if not context.project.accepted:
        notices.append(Notice("status.unaccepted"))
    return list(dict.fromkeys(notice.say(context.settings.spoken_language) for notice in notices))


def _waits(context: Context, waiting: list[list[Logged]]) -> list[str]:
    counts = Counter(
        (turns.agent_of(model_calls.route_for(context, turn[0].route)), turns.awaits_choice(context.project, turn[0]))
        for turn in waiting
    )
    return [
        context.say(f"agents.waits{'Off' * is_off}", count=count, name=name, agent=context.say(f"agents.name.{name}"))
        for (name, is_off), count in counts.items()
        if name in ("claude", "codex")
    ]


def status(context: Context) -> Status:
    spent, waiting, retries = model_calls.spend(context), queue.pending_turns(context), state.retries(context.project)
    usage, failure = spent.days.get(context.now().date(), state.Usage()), spent.last_error
    opening = snapshot.take(context)
    left_out = len(opening.rules_left_out)
    counts = Counter[str](note.kind for note in edit.in_use(context))
    return Status(
        enabled=context.settings.notes_enabled,
        project_folder=str(context.project.root),
        global_folder=str(context.global_layer.root),
        off=context.excluded.is_off(context.session or ""),
        notes=dict(counts),
        held=len(review.held(context)),
        pending_turns=len(waiting),
        set_aside=sum(queue.is_set_aside(retries, turn) for turn in waiting),
        calls=usage.calls,
        tokens=usage.tokens,
        budget=context.settings.daily_token_budget,
        rejections=spent.rejections,
        last_error=LastError(failure.code, failure.time, context.explain(ModelError(failure.code)))
        if failure
        else None,
        warnings=warnings(context) + ([context.say("status.rulesLeftOut", count=left_out)] if left_out else []),
        unchecked=len(recheck.unchecked(context)),
        waits=_waits(context, waiting),
        snapshot_tokens=estimate_tokens(opening.text) if opening.text else 0,
    )


def pending(context: Context) -> int:
    return len(queue.pending_turns(context))


def recent_runs(context: Context) -> list[runs.Run]:
    """This project's, newest first."""
    return runs.read(context.project)


def recall_tokens(context: Context, session: str) -> int:
    """What recall has added to a conversation so far, estimated."""
    return sum(receipt.tokens for receipt in receipts.receipts(context.state_dir, session))


def pulse(context: Context, session: str) -> Pulse:
    spent, ran = model_calls.spend(context), recent_runs(context)
    latest = {str(run.kind): run.error for run in reversed(ran) if not run.draft}
    failing = {kind: code for kind, code in latest.items() if code not in ("", *model_calls.STOPPED)}
    if spent.last_error and spent.last_error.code not in failing.values():
        failing["distill" if turns.pending(context.project) else "model"] = spent.last_error.code
    stamps = [*map(dated.version, context.layers), disk.stamp(settings_file.path_of(context.home)), spent, ran[:1]]
    return Pulse(
        version=disk.digest(repr(stamps)),
        today=context.now().date(),
        zone=str(context.settings.zone),
        enabled=context.settings.notes_enabled,
        has_global=not context.has_shared_audience,
        off=context.excluded.is_off(session),
        accepted=context.project.accepted,
        held=len(review.held(context)),
        booked=sum(model_calls.booked),
        failing=failing,
        vanished=[str(copy.root) for copy in safety_copy.restorable(context.project)],
    )
