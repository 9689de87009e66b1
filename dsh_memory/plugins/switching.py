"""Learning from the conversations that DSH already has, and the merge of `legacyRoot`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from dsh_memory.hookspecs import Call, Command, Job, Reply, hookimpl
from dsh_memory.i18n import DshMemoryError

if TYPE_CHECKING:
    from dsh_memory.memory import Memory


def _backfill(call: Call, words: str, flags: set[str]) -> Reply:
    from dsh_memory.memory import context_of
    from dsh_memory.transfer import backfill, report

    context, here_only = context_of(call.memory), "project" in flags
    if words not in ("", "stop"):
        raise DshMemoryError("input.usage", usage="backfill [stop] [--yes] [--project]")
    plan = backfill.plan(context)
    if words or "yes" in flags:
        plan = backfill.stop(context) if words else backfill.start(context, here_only=here_only)
    elif not plan.running and (context.host or not plan.waiting):
        found = backfill.estimate(context, here_only=here_only)
        return Reply(
            "\n".join((report.progress(context, plan) if plan.total else []) + report.estimate(context, found)), found
        )
    data = {"running": plan.running, "conversations": plan.total, "waiting": len(plan.waiting), "turns": plan.turns}
    return Reply("\n".join(report.progress(context, plan)), data)


def _go_on(memory: Memory) -> None:
    from dsh_memory.memory import context_of
    from dsh_memory.transfer import backfill

    backfill.work(context_of(memory))


def _merge_legacy(memory: Memory) -> None:
    if memory.settings.legacy_root:
        from dsh_memory.memory import context_of
        from dsh_memory.transfer import legacy

        legacy.merge_once(context_of(memory))


@hookimpl
def command_register() -> list[Command]:
    return [Command("backfill", "[stop]", "command.backfill", _backfill, ("yes", "project"))]


@hookimpl
def schedule() -> list[Job]:
    return [Job("legacy", _merge_legacy), Job("backfill", _go_on)]
