"""The model's tools. Four names, as users of other plugins know them, over one implementation."""

from __future__ import annotations

from typing import Annotated, Literal

from msgspec import Meta, Struct

from dsh_memory import Call, Tool, hookimpl
from dsh_memory.plugins import tool_actions as actions
from dsh_memory.store.records import Kind, Scope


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


def _run(call: Call, given: MemoryInput | ReadInput | WriteInput | SearchInput) -> str:
    match given:
        case WriteInput() | MemoryInput(action="add"):
            return actions.write(call, given.text, given.kind, given.quote, given.accepted, given.scope)
        case MemoryInput(action="replace"):
            return actions.replace(call, given.id or given.query, given.text, given.quote, given.accepted)
        case MemoryInput(action="remove"):
            return actions.remove(call, given.id or given.query or given.text)
        case MemoryInput(action="search"):
            return actions.search(call, given.query or given.text, 8, all_projects=False)
        case MemoryInput():
            return actions.prose(call, "diary" if given.action == "diary" else "letter", given.text, given.day)
        case ReadInput():
            return (
                actions.conversation(call, given.session)
                if given.session
                else actions.read(call, given.kind, given.scope)
            )
        case SearchInput(action="recent"):
            return actions.recent(call, given.query)
        case SearchInput(action="file"):
            return actions.file(call, given.query)
        case SearchInput(action="topics"):
            return actions.topics(call, given.query, given.limit)
    return actions.search(call, given.query, given.limit, all_projects=given.all_projects)


@hookimpl
def tool_register() -> list[Tool]:
    return [
        Tool(
            "memory",
            "Long-term memory. add: save text, one sentence, with quote, the user's exact words for it. "
            "replace: note id becomes text. remove: note id, or words to forget. "
            "diary, letter: write text, or read a day (YYYY-MM-DD). search: query.",
            MemoryInput,
            _run,
        ),
        Tool("memory_read", "List saved notes, newest first, or read a past conversation by session.", ReadInput, _run),
        Tool(
            "memory_write",
            "Save one sentence that the user wants remembered, in their language. quote: their exact words. "
            "If they agreed to your words, quote those, and put theirs in accepted. "
            "scope global: true of the user in every project.",
            WriteInput,
            _run,
        ),
        Tool(
            "memory_search",
            "Search notes, diaries, tasks and past conversations by keywords or dates, or list the verified topics. "
            "recent: the conversations of query, a day or span. file: past changes to the path in query.",
            SearchInput,
            _run,
        ),
    ]
