"""Learning from the conversations that DSH already has, and the merge of `legacyRoot`."""

from __future__ import annotations

from dsh_memory import Command, DshMemoryError, Job, Reply, hookimpl
from dsh_memory.plugins.declare import Request, command, job


@command("backfill", "[stop]", ("yes", "project"))
def backfill(request: Request) -> Reply:
    if request.words not in ("", "stop"):
        raise DshMemoryError("input.usage", usage="backfill [stop] [--yes] [--project]")
    found = request.memory.backfill(
        "stop" if request.words else "start" if "yes" in request.flags else "show", here_only="project" in request.flags
    )
    progress = {name: getattr(found, name) for name in ("running", "conversations", "waiting", "turns")}
    return Reply(found.text, found.estimate or progress)


@hookimpl
def command_register() -> list[Command]:
    return [backfill]


@hookimpl
def schedule() -> list[Job]:
    return [job("legacy"), job("backfill"), job("imported")]
