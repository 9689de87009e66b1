"""The commands that bring a project's memory back, and move it."""

from __future__ import annotations

from dsh_memory import Call, DshMemoryError, Reply
from dsh_memory.plugins.declare import command
from dsh_memory.plugins.wording import Wording


@command("restore", flags=("discard",))
def restore(call: Call, words: str, flags: set[str]) -> Reply:
    count = call.memory.restore(discard="discard" in flags)
    key = "copy.none" if not count else "copy.discarded" if "discard" in flags else "copy.restored"
    return Reply(Wording(call.memory).say(key, count=count), {"files": count})


@command("relocate", "<home|inside>")
def relocate(call: Call, words: str, flags: set[str]) -> Reply:
    if words not in ("home", "inside"):
        raise DshMemoryError("input.choice", name="relocate", value=words[:40], allowed="home, inside")
    path = str(call.memory.relocate("home" if words == "home" else "inside"))
    return Reply(Wording(call.memory).say("relocate.done", path=path), {"path": path})
