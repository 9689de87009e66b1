"""Reading what follows `/memory`, and showing how it should look."""

from __future__ import annotations

import re

from dsh_memory.hookspecs import Command


def is_mistyped(words: str, command: Command) -> bool:
    """Whether a note's text opens with a near miss of a flag. `--globl` would put a private note where git sees it."""
    from difflib import get_close_matches  # the sidecar's start does without it

    found = re.match(r"--(\w{1,20})\s", words) if "<text>" in command.usage else None
    return bool(found and found[1] not in command.flags and get_close_matches(found[1], command.flags, 1, 0.8))


def split_flags(words: str, command: Command) -> tuple[str, set[str]]:
    """Takes a command's own `--flags` from the start of its words, up to a `--`. Anything else is the user's text."""
    given: set[str] = set()
    names = "|".join(map(re.escape, command.flags)) or "(?!)"
    while found := re.match(rf"--({names})(?:\s+|$)", words):
        given.add(found[1])
        words = words[found.end() :]
    if found := re.match(r"--(?:\s+|$)", words):
        return words[found.end() :], given
    # They may also stand last, except after a note's text: "never run npm install --global".
    while "<text>" not in command.usage and (found := re.search(rf"\s--({names})$", words)):
        given.add(found[1])
        words = words[: found.start()].rstrip()
    return words, given


def usage_of(command: Command) -> str:
    flags = " ".join(f"[--{flag}]" for flag in command.flags)
    # After a note's text, a flag would be part of the note.
    parts = (flags, command.usage) if "<text>" in command.usage else (command.usage, flags)
    return " ".join(filter(None, (command.name, *parts)))
