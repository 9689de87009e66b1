"""Commands that change one note."""

from __future__ import annotations

from dsh_memory import Call, Reply
from dsh_memory.plugins.commands.parsing import kind_in, scope_in
from dsh_memory.plugins.declare import command
from dsh_memory.plugins.wording import Wording


@command("add", "[kind] <text>", ("global",))
def add(call: Call, words: str, flags: set[str]) -> Reply:
    wording, (first, *rest) = Wording(call.memory), words.split(maxsplit=1)
    kind = kind_in(first)
    note = call.memory.add("".join(rest) if kind else words, kind or "facts", scope_in(flags) or "project")
    lines = [wording.say("reply.saved", note=wording.note(note))]
    if kind:  # "events are sent to Kafka" begins with a kind by chance
        again = " ".join(["add", *(f"--{flag}" for flag in flags), "facts", first, "…"])
        lines.append(wording.say("reply.tookKind", word=first, again=again))
    return wording.lines(lines, note)


@command("edit", "<id> <text>", ("global",))
def edit(call: Call, words: str, flags: set[str]) -> Reply:
    wording, (note_id, *text) = Wording(call.memory), words.split(maxsplit=1)
    note = call.memory.edit(note_id, "".join(text), scope=scope_in(flags))
    return Reply(wording.say("reply.saved", note=wording.note(note)), note)


@command("remove", "<id>", ("global",))
def remove(call: Call, words: str, flags: set[str]) -> Reply:
    wording, note = Wording(call.memory), call.memory.remove(words, scope=scope_in(flags))
    return Reply(wording.say("reply.removed", note=wording.note(note)), note)
