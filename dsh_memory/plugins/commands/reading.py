"""Commands that look at memory."""

from __future__ import annotations

from dsh_memory import Call, DshMemoryError, Reply
from dsh_memory.plugins.commands.parsing import kind_in, scope_in
from dsh_memory.plugins.declare import command
from dsh_memory.plugins.wording import Wording
from dsh_memory.text.strings import folded, shorten


@command("list", "[kind]", ("global", "project"))
def list_notes(call: Call, words: str, flags: set[str]) -> Reply:
    wording, notes = Wording(call.memory), call.memory.notes(kind_in(words.lower()) or words or None, scope_in(flags))
    return wording.lines(wording.for_chat(call.session, [*map(wording.note, notes)]), notes, "reply.noNotes")


@command("search", "<query>", ("all",))
def search(call: Call, words: str, flags: set[str]) -> Reply:
    wording, hits = Wording(call.memory), call.memory.search(words, all_projects="all" in flags)
    return wording.lines(map(wording.hit, hits), hits, "reply.noMatch")


@command("diary", "[day]")
def diary(call: Call, words: str, flags: set[str]) -> Reply:
    page = call.memory.diary(words or None)
    return Wording(call.memory).lines([f"{page.day}\n\n{page.text}"] if page else [], page)


@command("letter", "[day]")
def letter(call: Call, words: str, flags: set[str]) -> Reply:
    page = call.memory.letter(words or None)
    return Wording(call.memory).lines([f"{page.day}\n\n{page.text}"] if page else [], page)


@command("session", "[id]")
def session(call: Call, words: str, flags: set[str]) -> Reply:
    wording, found = Wording(call.memory), call.memory.session(words or call.session or None)
    if found is None and words:
        raise DshMemoryError("input.unknownSession", session=words[:80])
    if found is None:
        return wording.lines([], None)
    said = (f"{wording.time(message.time)} {message.speaker}: {message.text}" for message in found.messages)
    handoff = "\n".join(map(": ".join, found.handoff.parts(wording.language))) if found.handoff else ""
    return Reply("\n\n".join(filter(None, (found.id, handoff, found.episodes, "\n".join(said)))), found)


@command("topics")
def topics(call: Call, words: str, flags: set[str]) -> Reply:
    wording, found, lines = Wording(call.memory), call.memory.topics(), []
    disputed = {key for key, remark in wording.remarks.items() if remark.dispute}
    for topic in found:
        undisputed = (shorten(note.text, 100) for note in topic.notes if note.id not in disputed)
        lines.append(f"{topic.name} ({len(topic.notes)}): {next(undisputed, '') or wording.note(topic.notes[0])}")
    return wording.lines(lines, found, "reply.noNotes")


@command("tasks", "[name]")
def tasks(call: Call, words: str, flags: set[str]) -> Reply:
    wording, found = Wording(call.memory), call.memory.tasks()
    if words:
        named = [task for task in found if folded(words) in folded(f"{task.id} {task.project} {task.title}")]
        hits = {hit.id for hit in call.memory.search(words, 50) if hit.source == "task"}
        found = named or [task for task in found if task.id in hits]
    lines = (task.timeline(wording.language, 0 if words else 1).replace("\n", "\n  ") for task in found)
    return wording.lines(lines, found, "reply.noMatch" if words else "reply.nothing")
