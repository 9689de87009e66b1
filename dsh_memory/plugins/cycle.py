"""The slow cycle's commands, its tool, and its place in the schedule."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from msgspec import Struct

from dsh_memory.hookspecs import Call, Command, Job, Reply, Tool, hookimpl
from dsh_memory.i18n import DshMemoryError

if TYPE_CHECKING:
    from dsh_memory.memory import Memory

_Kind = Literal["daily", "dream", "weekly"]
_RESULT_CHARS = 8000


class DreamInput(Struct, forbid_unknown_fields=True):
    kind: _Kind = "daily"
    day: str = ""


def _command(kind: _Kind, usage: str) -> Command:
    def run(call: Call, words: str, flags: set[str]) -> Reply:
        from dsh_memory.cycle import jobs
        from dsh_memory.memory import context_of

        report = call.memory.consolidate(kind, words or None, draft="draft" in flags)
        text = jobs.describe(context_of(call.memory), report)
        if report.error:
            raise DshMemoryError("cycle.report", report=text)
        return Reply(text, report)

    return Command(kind, usage, f"command.{kind}", run, ("draft",))


def _stage_draft(call: Call, given: DreamInput) -> str:
    from dsh_memory.core.model import ModelError
    from dsh_memory.cycle import jobs
    from dsh_memory.i18n import say
    from dsh_memory.memory import context_of
    from dsh_memory.notes import reading
    from dsh_memory.recall import render
    from dsh_memory.text.strings import clip

    context = context_of(call.memory)
    if not call.session:
        raise DshMemoryError("input.noSession")
    day = reading.parse_day(context, given.day) if given.day else None
    report = jobs.run(context, given.kind, day=day, session=call.session)
    lines = [f"Failed: {ModelError(report.error)}"] if report.error else []
    lines += (f"Left out: {say('en', f'cycle.skip.{r}')}." for r in dict.fromkeys(s.reason for s in report.skipped))
    if report.draft:
        heading = "Staged a draft from this conversation alone; nothing is published. "
        heading += f"The user can publish a {given.kind} of all conversations with /memory {given.kind}."
        quoted = [render.inert(line) for line in clip(report.draft, _RESULT_CHARS).splitlines() if line.strip()]
        return render.block(heading, lines, quoted)
    if given.kind != "daily" and not lines and not report.eligible:
        return "This conversation has no journal of its own for that period. Stage one with kind daily first."
    return "\n".join(lines) or "The finished turns of this conversation hold nothing to draft for that period."


def _run_due(memory: Memory) -> None:
    from dsh_memory.cycle import jobs
    from dsh_memory.memory import context_of

    jobs.run_due(context_of(memory))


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
    return [Job("cycle", _run_due)]
