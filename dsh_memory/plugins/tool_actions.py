"""What each tool action does, and what it tells the model. `call.memory` decides what the conversation may see."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from dsh_memory import Call, DshMemoryError, Note
from dsh_memory.i18n import say
from dsh_memory.recall import render
from dsh_memory.store.records import Kind, Scope
from dsh_memory.text.strings import clip, folded, shorten

if TYPE_CHECKING:
    from dsh_memory.learn.admit import Outcome

_NOTHING = "Memory has nothing of that."


def _report(outcome: Outcome) -> str:
    reason, note, doubt = outcome.reason and say("en", f"reason.{outcome.reason}"), outcome.note, outcome.doubt
    if note is None:
        return f"Not saved: {reason}."
    if note.place == "held":
        return f"Not in use yet: it waits for the user's review (/memory review){reason and ': '}{reason}."
    lines = [f"{'Already known' if outcome.result == 'known' else 'Saved'} ({note.scope}):", render.note_line(note)]
    if doubt and doubt.owners:
        lines.append("It is checked against the user's words when this turn ends.")
        lines += (f"Until then, note {old} is marked as disputed." for old in doubt.disputes)
    elif note.trust == "inferred":
        lines.append("The user's words do not show it, so it is marked inferred and is no standing rule.")
    return "\n".join(lines)


def write(call: Call, text: str, kind: Kind, quote: str, accepted: str, scope: Scope | None) -> str:
    return _report(call.memory.propose(text, quote, kind, scope, accepted=accepted))


def replace(call: Call, reference: str, text: str, quote: str, accepted: str) -> str:
    return _report(call.memory.propose(text, quote, accepted=accepted, replaces=reference))


def remove(call: Call, reference: str) -> str:
    note = call.memory.withdraw(reference)
    return (
        f"Removed note {note.id}, and hid the turns that it came from. If the user asked you to forget it, tell them "
        f"that /memory forget {note.id} erases it for good, and that /memory undo brings it back."
    )


def read(call: Call, kind: Kind | None, scope: Scope | None) -> str:
    return call.memory.for_model(call.memory.notes(kind, scope)) or _NOTHING


def conversation(call: Call, session: str) -> str:
    found = call.memory.session(session)
    if found is None:
        return _NOTHING
    summary = [f"- {render.inert(line.removeprefix('- '))}" for line in found.episodes.splitlines()]
    said = [render.passage_line("message", m.time, m.speaker, clip(m.text, 600)) for m in found.messages]
    handoff = [render.handoff_lines(found.handoff, 500)] if found.handoff else []
    return render.fitted("A past conversation, newest first.", [], [*handoff, *reversed(said or summary)]) or _NOTHING


def prose(call: Call, source: Literal["diary", "letter"], text: str, day: str) -> str:
    if text:
        call.memory.write(source, text)
        return f"Added to today's {source}."
    page = (call.memory.diary if source == "diary" else call.memory.letter)(day or None)
    return render.block(f"Your {source}.", [], [render.line([page.day], clip(page.text, 7000))]) if page else _NOTHING


def search(call: Call, query: str, limit: int, *, all_projects: bool) -> str:
    if not query.strip():
        raise DshMemoryError("tool.missing", name="query")
    hits = call.memory.search(query, limit, all_projects=all_projects)
    return call.memory.for_model(hits) or "Nothing in memory matches."


def recent(call: Call, span: str) -> str:
    lines = (render.handoff_line(found, 300) for found in call.memory.recent(span or None))
    return render.fitted("Conversations, newest first.", [], lines) or _NOTHING


def file(call: Call, path: str) -> str:
    lines = (
        render.line(
            render.about(found.time, found.branch, found.session, "changed"),
            f"{shorten(', '.join(found.files), 300)}: {found.why}",
        )
        for found in call.memory.file(path)
    )
    return render.fitted("Changes to that path, newest first.", [], lines) or _NOTHING


def topics(call: Call, query: str, limit: int) -> str:
    disputed = {key for key, remark in call.memory.remarks().items() if remark.dispute}

    def gist(note: Note) -> str:
        return shorten(note.text, 120) + (" (disputed)" if note.id in disputed else "")

    lines = [
        render.line([topic.name, f"{len(topic.notes)} notes"], "; ".join(map(gist, topic.notes[:3])))
        for topic in call.memory.topics()
        if folded(query) in folded(" ".join([topic.name, *(note.text for note in topic.notes)]))
    ]
    return render.fitted("Topics that rest on the user's own words.", lines[:limit], []) or _NOTHING
