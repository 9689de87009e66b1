"""Learning from the conversations that DSH already has, and the merge of `legacyRoot`."""

from __future__ import annotations

from dsh_memory import Call, Command, DshMemoryError, Job, Reply, hookimpl
from dsh_memory.plugins.declare import command, job


@command("backfill", "[stop]", ("yes", "project"))
def backfill(call: Call, words: str, flags: set[str]) -> Reply:
    if words not in ("", "stop"):
        raise DshMemoryError("input.usage", usage="backfill [stop] [--yes] [--project]")
    found = call.memory.backfill(
        "stop" if words else "start" if "yes" in flags else "show", here_only="project" in flags
    )
    progress = {name: getattr(found, name) for name in ("running", "conversations", "waiting", "turns")}
    return Reply(found.text, found.estimate or progress)


@hookimpl
def command_register() -> list[Command]:
    return [backfill]


@hookimpl
def schedule() -> list[Job]:
    return [job("legacy"), job("backfill"), job("imported")]
