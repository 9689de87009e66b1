"""Claude Code's auto-memory: one memory a file, and MEMORY.md as their index."""

from __future__ import annotations

import re

from dsh_memory.store import markdown, notes, outline
from dsh_memory.store.layer import PUBLISHED
from dsh_memory.store.records import Kind
from dsh_memory.text.strings import one_line
from dsh_memory.transfer.markdown_formats import File, Reading, untitled

NAME = "Claude Code"
_KINDS: dict[str, Kind] = {"user": "profile", "feedback": "prefs", "project": "projects", "reference": "facts"}
_POINTER = re.compile(r"(?m)^[-*] \[.*?\]\((?:\./)?([^)\s]+\.md)\).*")


def read(file: File) -> Reading | None:
    fields, body = file.front_matter()
    description, kind = fields.get("description"), _KINDS.get(fields.get("type", ""))
    if description and kind:
        whole = outline.label(description) + one_line(body) if body.strip() else description
        if len(whole) <= notes.MAX_NOTE_CHARS and not any(entry.is_verbatim for entry in markdown.parse(body)):
            return Reading(markdown.bullet(whole, None), kind)
        return Reading(markdown.bullet(description, None), kind, prose=f"# {description}\n\n{body}")
    if file.name.name != PUBLISHED:
        return None
    rest = _POINTER.sub(lambda line: "" if file.is_beside(line[1]) else line[0], file.text)
    return Reading(untitled(rest)) if rest != file.text else None
