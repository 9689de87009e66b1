"""Commands that look at memory."""

from __future__ import annotations

from dsh_memory import DshMemoryError, Reply
from dsh_memory.plugins.declare import Request, command, kind_in
from dsh_memory.text.strings import folded, shorten


@command("list", "[kind]", ("global", "project"))
def list_notes(request: Request) -> Reply:
    notes = request.memory.notes(kind_in(request.words.lower()) or request.words or None, request.scope)
    return request.listing(request.for_chat([*map(request.note, notes)]), notes, "reply.noNotes")


@command("search", "<query>", ("all",))
def search(request: Request) -> Reply:
    hits = request.memory.search(request.words, all_projects="all" in request.flags)
    return request.listing(map(request.hit, hits), hits, "reply.noMatch")


@command("diary", "[day]")
def diary(request: Request) -> Reply:
    page = request.memory.diary(request.words or None)
    return request.listing([f"{page.day}\n\n{page.text}"] if page else [], page)


@command("letter", "[day]")
def letter(request: Request) -> Reply:
    page = request.memory.letter(request.words or None)
    return request.listing([f"{page.day}\n\n{page.text}"] if page else [], page)


@command("session", "[id]")
def session(request: Request) -> Reply:
    found = request.memory.session(request.words or request.session or None)
    if found is None and request.words:
        raise DshMemoryError("input.unknownSession", session=request.words[:80])
    if found is None:
        return request.listing([], None)
    said = (f"{request.time(message.time)} {message.speaker}: {message.text}" for message in found.messages)
    handoff = "\n".join(map(": ".join, found.handoff.parts(request.language))) if found.handoff else ""
    return Reply("\n\n".join(filter(None, (found.id, handoff, found.episodes, "\n".join(said)))), found)


@command("topics")
def topics(request: Request) -> Reply:
    found, lines = request.memory.topics(), []
    disputed = {key for key, remark in request.remarks.items() if remark.dispute}
    for topic in found:
        undisputed = (shorten(note.text, 100) for note in topic.notes if note.id not in disputed)
        lines.append(f"{topic.name} ({len(topic.notes)}): {next(undisputed, '') or request.note(topic.notes[0])}")
    return request.listing(lines, found, "reply.noNotes")


@command("tasks", "[name]")
def tasks(request: Request) -> Reply:
    found = request.memory.tasks()
    if request.words:
        named = [task for task in found if folded(request.words) in folded(f"{task.id} {task.project} {task.title}")]
        hits = {hit.id for hit in request.memory.search(request.words, 50) if hit.source == "task"}
        found = named or [task for task in found if task.id in hits]
    lines = (task.timeline(request.language, 0 if request.words else 1).replace("\n", "\n  ") for task in found)
    return request.listing(lines, found, "reply.noMatch" if request.words else "reply.nothing")
