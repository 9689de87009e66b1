"""The command that says how memory stands."""

from __future__ import annotations

from dsh_memory import Reply
from dsh_memory.plugins.declare import Request, command
from dsh_memory.store.records import KINDS


@command("status")
def status(request: Request) -> Reply:
    found = request.memory.status()
    say, error = request.say, found.last_error
    kinds = ", ".join(f"{say(f'kind.{kind}')} {found.notes[kind]}" for kind in KINDS if kind in found.notes)
    lines = [
        not found.enabled and say("input.disabled"),
        found.off and say("reply.off"),
        say("status.folders", project=found.project_folder, shared=found.global_folder),
        say("status.notes", notes=kinds or 0, held=found.held),
        say("status.pending", count=found.pending_turns),
        *found.waits,
        found.unchecked and say("status.unchecked", count=found.unchecked),
        found.set_aside and say("status.setAside", count=found.set_aside),
        say("status.spend", calls=found.calls, tokens=found.tokens, budget=found.budget),
        found.snapshot_tokens and say("status.snapshot", tokens=found.snapshot_tokens),
        request.rejections(found.rejections),
        error and say("status.lastError", time=request.time(error.time), code=error.code, message=error.message),
        *(f"⚠ {warning}" for warning in found.warnings),
    ]
    return request.listing([str(line) for line in lines if line], found)
