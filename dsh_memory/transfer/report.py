"""What an import or a backfill came to, in words."""

from __future__ import annotations

import math
from collections import Counter
from typing import get_args

from msgspec import Struct

from dsh_memory.core.context import Context
from dsh_memory.core.model import ModelError
from dsh_memory.transfer import backfill, backlog
from dsh_memory.transfer.batch import ImportCounts, ImportSource, Item

_LISTED_PROJECTS = 20


def imported(context: Context, path: str, import_source: ImportSource, import_counts: ImportCounts) -> list[str]:
    def line(key: str, counts: Counter[Item]) -> list[str]:
        items = [f"{context.say(f'import.item.{item}')} {counts[item]}" for item in get_args(Item) if counts[item]]
        return [context.say(key, items=", ".join(items))] if items else []

    counts = line("import.new", import_counts.new) or (
        [] if import_source.kind == "inPlace" else [context.say("import.nothingNew")]
    )
    counts += line("import.known", import_counts.known) + line("import.unwanted", import_counts.unwanted)
    language = context.settings.spoken_language
    remarks = [remark.say(language) for remark in import_source.remarks]
    remarks += (context.say("import.leftOut", cause=why.say(language)) for why in import_source.left_out.values())
    remarks += [context.say("reply.more", count=import_source.unnamed)] if import_source.unnamed else []
    return [context.say(f"import.from.{import_source.kind}", path=path), *counts, *remarks]


class Backfill(Struct, frozen=True):
    """`waiting` of the `conversations` are not done yet. `estimate` is what a start would do, if none is running."""

    text: str
    running: bool
    conversations: int
    waiting: int
    turns: int
    estimate: backfill.Estimate | None = None


def run_backfill(context: Context, action: str, *, here_only: bool) -> Backfill:
    plan, found = backfill.plan(context), None
    if action == "stop" and backlog.stop(context) and not plan.running:
        return Backfill(context.say("import.stopped"), False, plan.total, len(plan.waiting), plan.turns)
    if action != "show":
        plan = backfill.stop(context) if action == "stop" else backfill.start(context, here_only=here_only)
    elif not plan.running and (context.host or not plan.waiting):
        found = backfill.estimate(context, here_only=here_only)
    lines = (_progress(context, plan) if plan.total or not found else []) + (_estimate(context, found) if found else [])
    return Backfill("\n".join(lines), plan.running, plan.total, len(plan.waiting), plan.turns, found)


def size(context: Context, conversations: int, turns: int, tokens: int) -> dict[str, object]:
    """The values of a sentence about what waits to be distilled."""
    days = math.ceil(tokens / backfill.daily_tokens(context))
    return {"conversations": conversations, "turns": turns, "tokens": f"{round(tokens, -2):,}", "days": days}


def held_up(context: Context, code: str) -> str:
    return context.say("backfill.budget") if code == "BUDGET" else context.explain(ModelError(code))


def _estimate(context: Context, found: backfill.Estimate) -> list[str]:
    values, daily = size(context, found.conversations, found.turns, found.tokens), backfill.daily_tokens(context)
    lines = [
        context.say("backfill.estimate", **values),
        *(f"  {project}: {count}" for project, count in list(found.projects.items())[:_LISTED_PROJECTS]),
        len(found.projects) > _LISTED_PROJECTS
        and "  " + context.say("reply.more", count=len(found.projects) - _LISTED_PROJECTS),
        found.sampled and context.say("backfill.sampled"),
        context.say("backfill.pace", models=", ".join(found.models), daily=f"{daily:,}", **values),
        context.say("backfill.confirm"),
    ]
    skipped = [
        found.gone and context.say("backfill.gone", count=found.gone),
        found.unreadable and context.say("backfill.unreadable", count=found.unreadable),
    ]
    return [str(line) for line in (*(lines if found.turns else [context.say("backfill.nothing")]), *skipped) if line]


def _progress(context: Context, plan: backfill.Plan) -> list[str]:
    state = "running" if plan.running else "stopped" if plan.waiting else "finished"
    lines = [context.say(f"backfill.{state}", done=plan.total - len(plan.waiting), total=plan.total, turns=plan.turns)]
    if plan.running and not context.settings.distill_every_turns:
        lines.append(context.say("backfill.noDistilling"))
    elif plan.running and plan.held_up:
        lines.append(held_up(context, plan.held_up))
    return lines + ([context.say("backfill.unreadable", count=plan.unreadable)] if plan.unreadable else [])
