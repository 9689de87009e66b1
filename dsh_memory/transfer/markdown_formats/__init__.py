"""Other agents' Markdown. Each module's `read` says what a file of its format becomes, and gives None for any other."""

from __future__ import annotations

import re
from pathlib import PurePosixPath

from msgspec import Struct

from dsh_memory.store import markdown, markdown_spans
from dsh_memory.store.records import Kind
from dsh_memory.text.strings import one_line


class File(Struct, frozen=True):
    """`neighbours` are the names of all the files that are imported with it, in lower case."""

    name: PurePosixPath
    text: str
    neighbours: frozenset[str]

    def is_beside(self, name: str) -> bool:
        return str(self.name.parent / name).lower() in self.neighbours

    def front_matter(self) -> tuple[dict[str, str], str]:
        """Its fields at any depth, and the rest of the file. It is often no valid YAML, as in `globs: *.ts`."""
        lines = markdown.lines_of(self.text.removeprefix(markdown.BOM))
        count = markdown_spans.front_matter(lines)
        head = "\n".join(line.rstrip() for line in lines[:count][1:-1])
        pieces = re.split(r"(?m)^ *([\w-]+):(?: +[>|]-?$)?", head)[1:]
        fields = {key: one_line(value).strip("\"'") for key, value in zip(pieces[::2], pieces[1::2], strict=True)}
        return fields, "".join(lines[count:])


def untitled(memory_file: str) -> str:
    """Without a title such as "Memory Index", which would stand before every note."""
    return re.sub(r"(?i)\A\ufeff?\s*# .*(?:memory|记忆).*", "", memory_file)


class Reading(Struct, frozen=True):
    notes: str = ""  # Markdown, whose items become notes
    kind: Kind | None = None  # of those that no heading gives one
    lead: str = ""  # what all of them depend on
    prose: str = ""  # Markdown that is kept whole, and searched
    prose_name: str = ""  # where, if not in history/notes/
