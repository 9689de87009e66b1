"""Commands about what was done, and what is still to do."""

from __future__ import annotations

from itertools import groupby

from dsh_memory import Call, Reply
from dsh_memory.plugins.declare import command
from dsh_memory.plugins.wording import Wording


@command("recent", "[span]")
def recent(call: Call, words: str, flags: set[str]) -> Reply:
    wording, found, lines = Wording(call.memory), call.memory.recent(words or None), []
    for day, of_day in groupby(found, lambda handoff: handoff.time.date()):
        lines.append(str(day))
        for handoff in of_day:
            labels = ", ".join(filter(None, (handoff.branch, handoff.session)))
            lines.append(f"  {handoff.time:%H:%M} [{labels}] {handoff.outcome()}")
    return wording.lines(wording.for_chat(call.session, lines), found, "reply.noTalk")


@command("file", "<path>")
def file(call: Call, words: str, flags: set[str]) -> Reply:
    wording, found, lines = Wording(call.memory), call.memory.file(words), []
    for change in found:
        labels = ", ".join(filter(None, (change.branch, change.session)))
        lines += [f"{wording.time(change.time)} [{labels}] {', '.join(change.files)}", change.why and f"  {change.why}"]
    return wording.lines(filter(None, lines), found, "reply.noChanges")


@command("done", "<task>")
def done(call: Call, words: str, flags: set[str]) -> Reply:
    task = call.memory.done(words)
    return Reply(Wording(call.memory).say("reply.taskDone", title=task.title), task)
