"""Commands that change one note."""

from __future__ import annotations

from dsh_memory import Reply
from dsh_memory.plugins.declare import Request, command, kind_in


@command("add", "[kind] <text>", ("global",))
def add(request: Request) -> Reply:
    first, *rest = request.words.split(maxsplit=1)
    kind = kind_in(first)
    note = request.memory.add("".join(rest) if kind else request.words, kind or "facts", request.scope or "project")
    lines = [request.say("reply.saved", note=request.note(note))]
    if kind:  # "events are sent to Kafka" begins with a kind by chance
        again = " ".join(["add", *(f"--{flag}" for flag in request.flags), "facts", first, "…"])
        lines.append(request.say("reply.tookKind", word=first, again=again))
    return request.listing(lines, note)


@command("edit", "<id> <text>", ("global",))
def edit(request: Request) -> Reply:
    note_id, *text = request.words.split(maxsplit=1)
    note = request.memory.edit(note_id, "".join(text), scope=request.scope)
    return request.reply("reply.saved", note, note=request.note(note))


@command("remove", "<id>", ("global",))
def remove(request: Request) -> Reply:
    note = request.memory.remove(request.words, scope=request.scope)
    return request.reply("reply.removed", note, note=request.note(note))
