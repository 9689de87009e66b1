"""Cursor's rules, whose front matter says when each applies."""

from __future__ import annotations

import re

from dsh_memory.transfer.markdown_formats import File, Reading

NAME = "Cursor"


def read(file: File) -> Reading | None:
    fields, body = file.front_matter()
    if not fields.keys() & {"alwaysApply", "globs"} and file.name.suffix != ".mdc":
        return None
    if fields.get("alwaysApply", "").lower().startswith("true"):
        return Reading(body, "prefs")
    # Any other rule holds only sometimes, so it is no standing rule, and says when.
    globs = re.sub(r"""^\[|\]$|["']|(?<!\S)- """, "", fields.get("globs", ""))
    return Reading(body, "facts", globs or fields.get("description") or file.name.stem)
