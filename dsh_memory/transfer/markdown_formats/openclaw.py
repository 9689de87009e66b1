"""An OpenClaw workspace: USER.md, MEMORY.md, and the journals and other notes in memory/."""

from __future__ import annotations

import re
from collections.abc import Collection

from dsh_memory.store import turns
from dsh_memory.store.layer import PUBLISHED
from dsh_memory.transfer.markdown_formats import File, Reading, untitled

NAME = "OpenClaw"
_TITLE = re.compile(r"\A\ufeff?\s*#\sUSER\.md.*")
# What is left of the form: hints in italics, fields with only a hint, and the advice that closes it.
_UNFILLED = re.compile(r"(?m)^(?:- \*\*[^*]+\*\* *)?[_*]\(.*\)[_*] *$|^_Learn about .*|^The more you know, .*")


def is_workspace(names: Collection[str]) -> bool:
    return len({"soul.md", "identity.md", "user.md", "heartbeat.md"}.intersection(names)) > 1


def is_memory(name: str) -> bool:
    """The rest of a workspace is the agent's instructions, and whatever it has worked on."""
    return name.lower() in ("user.md", "memory.md") or name.startswith("memory/")


def read(file: File) -> Reading | None:
    in_workspace = is_workspace(file.neighbours)
    if _TITLE.match(file.text) or (in_workspace and str(file.name).lower() == "user.md"):
        return Reading(_UNFILLED.sub("", _TITLE.sub("", file.text)), "profile")
    if file.name.parts[0] == "memory" and (day := turns.day_of(file.name.name[:10])):
        return Reading(prose=file.text, prose_name=f"history/daily/{day.year}/{file.name.name}")
    if in_workspace:
        return Reading(untitled(file.text)) if str(file.name).upper() == PUBLISHED.upper() else Reading(prose=file.text)
    return None
