"""The slow cycle's commands, its tool, and its place in the schedule."""

from __future__ import annotations

from typing import Literal

from msgspec import Struct

from dsh_memory import Call, Command, DshMemoryError, Job, ModelError, Reply, Tool, hookimpl
from dsh_memory.i18n import say
from dsh_memory.plugins.declare import Request, command, job
from dsh_memory.plugins.wording import outcome
from dsh_memory.recall import render
from dsh_memory.text.strings import clip

_Kind = Literal["daily", "dream", "weekly"]


class DreamInput(Struct, forbid_unknown_fields=True):
    kind: _Kind = "daily"
    day: str = ""


def _command(kind: _Kind, usage: str) -> Command:
    @command(kind, usage, ("draft",))
    def run(request: Request) -> Reply:
        report = request.memory.consolidate(kind, request.words or None, draft="draft" in request.flags)
        return outcome(request.report(report), report)

    return run


def _stage_draft(call: Call, given: DreamInput) -> str:
    if not call.session:
        raise DshMemoryError("input.noSession")
    report = call.memory.consolidate(given.kind, given.day or None, session=call.session)
    lines = [f"Failed: {ModelError(report.error)}"] if report.error else []
    lines += (f"Left out: {say('en', f'cycle.skip.{r}')}." for r in dict.fromkeys(s.reason for s in report.skipped))
    if report.draft:
        heading = "Staged a draft from this conversation alone; nothing is published. "
        heading += f"The user can publish a {given.kind} of all conversations with /memory {given.kind}."
        quoted = [render.inert(line) for line in clip(report.draft, render.RESULT_CHARS).splitlines() if line.strip()]
        return render.block(heading, lines, quoted)
    if given.kind != "daily" and not lines and not report.eligible:
        return "This conversation has no journal of its own for that period. Stage one with kind daily first."
    return "\n".join(lines) or "The finished turns of this conversation hold nothing to draft for that period."


@hookimpl
def command_register() -> list[Command]:
    return [_command("daily", "[day]"), _command("dream", ""), _command("weekly", "[day]")]


@hookimpl
def tool_register() -> list[Tool]:
    description = (
        "Only when asked: draft a journal of this conversation (daily), or consolidate its journals (dream, weekly). "
        "Publishes nothing. day: YYYY-MM-DD."
    )
    return [Tool("memory_dream", description, DreamInput, _stage_draft)]


@hookimpl
def schedule() -> list[Job]:
    return [job("cycle")]
