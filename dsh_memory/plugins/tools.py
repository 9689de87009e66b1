"""The model's tools. Four names, as users of other plugins know them. `call.memory` decides what each may see."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Literal

from msgspec import Meta, Struct

from dsh_memory import Call, DshMemoryError, Note, Tool, hookimpl
from dsh_memory.i18n import say
from dsh_memory.recall import render
from dsh_memory.store.records import Kind, Scope
from dsh_memory.text.strings import clip, folded, shorten

if TYPE_CHECKING:
    from dsh_memory.learn.admit import Outcome

_NOTHING = "Memory has nothing of that."


class MemoryInput(Struct, forbid_unknown_fields=True):
    action: Literal["add", "replace", "remove", "diary", "letter", "search"]
    kind: Kind = "facts"
    text: str = ""
    quote: str = ""
    id: str = ""
    scope: Scope | None = None
    query: str = ""
    day: str = ""
    accepted: str = ""


class ReadInput(Struct, forbid_unknown_fields=True):
    kind: Kind | None = None
    scope: Scope | None = None
    session: str = ""


class WriteInput(Struct, forbid_unknown_fields=True):
    text: str
    kind: Kind = "facts"
    quote: str = ""
    scope: Scope | None = None
    accepted: str = ""


class SearchInput(Struct, forbid_unknown_fields=True):
    action: Literal["search", "topics", "recent", "file"] = "search"
    query: str = ""
    limit: Annotated[int, Meta(ge=1, le=20)] = 8
    all_projects: bool = False


def _memory(call: Call, given: MemoryInput) -> str:
    if given.action == "add":
        return _write(call, given)
    if given.action == "replace":
        old = given.id or given.query
        return _report(call.memory.propose(given.text, given.quote, accepted=given.accepted, replaces=old))
    if given.action == "remove":
        note = call.memory.withdraw(given.id or given.query or given.text)
        return (
            f"Removed note {note.id}, and hid the turns that it came from. If the user asked you to forget it, tell "
            f"them that /memory forget {note.id} erases it for good, and that /memory undo brings it back."
        )
    if given.action == "search":
        return _search(call, SearchInput(query=given.query or given.text))
    if given.text:
        call.memory.write(given.action, given.text)
        return f"Added to today's {given.action}."
    if page := (call.memory.diary if given.action == "diary" else call.memory.letter)(given.day or None):
        return render.block(f"Your {given.action}.", [], [render.line([page.day], clip(page.text, 7000))])
    return _NOTHING


def _write(call: Call, given: MemoryInput | WriteInput) -> str:
    return _report(call.memory.propose(given.text, given.quote, given.kind, given.scope, accepted=given.accepted))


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


def _read(call: Call, given: ReadInput) -> str:
    if not given.session:
        return call.memory.for_model(call.memory.notes(given.kind, given.scope)) or _NOTHING
    found = call.memory.session(given.session)
    if found is None:
        return _NOTHING
    summary = [f"- {render.inert(line.removeprefix('- '))}" for line in found.episodes.splitlines()]
    said = [render.passage_line("message", m.time, m.speaker, clip(m.text, 600)) for m in found.messages]
    handoff = [render.handoff_lines(found.handoff, 500)] if found.handoff else []
    return render.fitted("A past conversation, newest first.", [], [*handoff, *reversed(said or summary)]) or _NOTHING


def _search(call: Call, given: SearchInput) -> str:
    if given.action == "recent":
        lines = (render.handoff_line(found, 300) for found in call.memory.recent(given.query or None))
        return render.fitted("Conversations, newest first.", [], lines) or _NOTHING
    if given.action == "file":
        return _file(call, given.query)
    if given.action == "topics":
        return _topics(call, given.query, given.limit)
    if not given.query.strip():
        raise DshMemoryError("tool.missing", name="query")
    hits = call.memory.search(given.query, given.limit, all_projects=given.all_projects)
    return call.memory.for_model(hits) or "Nothing in memory matches."


def _file(call: Call, path: str) -> str:
    lines = (
        render.line(
            render.about(found.time, found.branch, found.session, "changed"),
            f"{shorten(', '.join(found.files), 300)}: {found.why}",
        )
        for found in call.memory.file(path)
    )
    return render.fitted("Changes to that path, newest first.", [], lines) or _NOTHING


def _topics(call: Call, query: str, limit: int) -> str:
    disputed = {key for key, remark in call.memory.remarks().items() if remark.dispute}

    def gist(note: Note) -> str:
        return shorten(note.text, 120) + (" (disputed)" if note.id in disputed else "")

    lines = [
        render.line([topic.name, f"{len(topic.notes)} notes"], "; ".join(map(gist, topic.notes[:3])))
        for topic in call.memory.topics()
        if folded(query) in folded(" ".join([topic.name, *(note.text for note in topic.notes)]))
    ]
    return render.fitted("Topics that rest on the user's own words.", lines[:limit], []) or _NOTHING


@hookimpl
def tool_register() -> list[Tool]:
    return [
        Tool(
            "memory",
            "Long-term memory. add: save text, one sentence, with quote, the user's exact words for it. "
            "replace: note id becomes text. remove: note id, or words to forget. "
            "diary, letter: write text, or read a day (YYYY-MM-DD). search: query.",
            MemoryInput,
            _memory,
        ),
        Tool(
            "memory_read", "List saved notes, newest first, or read a past conversation by session.", ReadInput, _read
        ),
        Tool(
            "memory_write",
            "Save one sentence that the user wants remembered, in their language. quote: their exact words. "
            "If they agreed to your words, quote those, and put theirs in accepted. "
            "scope global: true of the user in every project.",
            WriteInput,
            _write,
        ),
        Tool(
            "memory_search",
            "Search notes, diaries, tasks and past conversations by keywords or dates, or list the verified topics. "
            "recent: the conversations of query, a day or span. file: past changes to the path in query.",
            SearchInput,
            _search,
        ),
    ]
