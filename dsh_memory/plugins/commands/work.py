"""Commands about what was done, and what is still to do."""

from __future__ import annotations

from itertools import groupby

from dsh_memory import Reply
from dsh_memory.plugins.declare import Request, command


@command("recent", "[span]")
def recent(request: Request) -> Reply:
    found, lines = request.memory.recent(request.words or None), []
    for day, of_day in groupby(found, lambda handoff: handoff.time.date()):
        lines.append(str(day))
        for handoff in of_day:
            labels = ", ".join(filter(None, (handoff.branch, handoff.session)))
            lines.append(f"  {handoff.time:%H:%M} [{labels}] {handoff.outcome()}")
    return request.listing(request.for_chat(lines), found, "reply.noTalk")


@command("file", "<path>")
def file(request: Request) -> Reply:
    found, lines = request.memory.file(request.words), []
    for change in found:
        labels = ", ".join(filter(None, (change.branch, change.session)))
        lines += [f"{request.time(change.time)} [{labels}] {', '.join(change.files)}", change.why and f"  {change.why}"]
    return request.listing(filter(None, lines), found, "reply.noChanges")


@command("done", "<task>")
def done(request: Request) -> Reply:
    task = request.memory.done(request.words)
    return request.reply("reply.taskDone", task, title=task.title)
