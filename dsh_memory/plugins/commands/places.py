"""The commands that bring a project's memory back, and move it."""

from __future__ import annotations

from dsh_memory import DshMemoryError, Reply
from dsh_memory.plugins.declare import Request, command


@command("restore", flags=("discard",))
def restore(request: Request) -> Reply:
    count = request.memory.restore(discard="discard" in request.flags)
    key = "copy.none" if not count else "copy.discarded" if "discard" in request.flags else "copy.restored"
    return request.reply(key, {"files": count}, count=count)


@command("relocate", "<home|inside>")
def relocate(request: Request) -> Reply:
    if request.words not in ("home", "inside"):
        raise DshMemoryError("input.choice", name="relocate", value=request.words[:40], allowed="home, inside")
    path = str(request.memory.relocate("home" if request.words == "home" else "inside"))
    return request.reply("relocate.done", {"path": path}, path=path)
