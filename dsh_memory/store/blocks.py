"""Managed blocks: the parts of a Markdown file that we wrote. Text outside them is the user's."""

from __future__ import annotations

import re

from msgspec import Struct

from dsh_memory.i18n import DshMemoryError, Notice
from dsh_memory.store import markdown
from dsh_memory.store.layer import Layer
from dsh_memory.store.transaction import Transaction

_MARKER = re.compile(r"<!--\s*(/?)dsh-memory:([\w.:-]{1,120}?)\s*-->")
_LOOKS_LIKE_MARKER = re.compile(r"<!-*\s*/?\s*dsh-memory:")


class Part(Struct, frozen=True):
    """A block with its markers, or, with no `id`, the text between two blocks."""

    raw: str
    id: str = ""

    @property
    def body(self) -> str:
        """What stands between the markers, with plain line ends."""
        lines = markdown.lines_of(self.raw)
        return "\n".join(line.rstrip("\r\n") for line in (lines[1:-1] if self.id else lines)).strip()


def split(text: str) -> tuple[list[Part], int]:
    """Parts that together hold every byte, and the line of the first broken marker, or 0."""
    parts = [Part(markdown.BOM)] if text.startswith(markdown.BOM) else []
    lines = markdown.lines_of(text.removeprefix(markdown.BOM))
    broken: list[int] = []
    done, opened, block = 0, 0, ""
    for number, line in enumerate(lines):
        if "dsh-memory:" not in line or not _LOOKS_LIKE_MARKER.match(line.strip()):
            continue
        marker = _MARKER.fullmatch(line.strip())
        if marker and not marker[1]:
            broken += [opened + 1] if block else []
            opened, block = number, marker[2]
        elif marker and marker[2] == block:
            parts += [Part("".join(lines[done:opened])), Part("".join(lines[opened : number + 1]), block)]
            done, block = number + 1, ""
        else:
            broken.append(number + 1)
    parts.append(Part("".join(lines[done:])))
    return [part for part in parts if part.raw], broken[0] if broken else opened + 1 if block else 0


def _damage(layer: Layer, name: str, text: str, broken: int) -> Notice | None:
    conflict = markdown.conflict_line(text)
    if not conflict and not broken:
        return None
    key = "store.conflict" if conflict else "store.marker"
    return Notice(key, {"path": str(layer.path(name)), "line": conflict or broken})


def read(layer: Layer, name: str) -> list[Part]:
    """As much as can be read. Damage is named in the layer's warnings."""
    text = layer.text(name)
    parts, broken = split(text)
    if damage := _damage(layer, name, text, broken):
        layer.warn(name, damage)
    return parts


def sound_text(transaction: Transaction, name: str) -> str:
    """The file's text, for editing. Raises on damage, where an edit could hit the wrong lines."""
    text = transaction.text(name)
    if damage := _damage(transaction.layer, name, text, split(text)[1]):
        raise DshMemoryError(damage.key, **damage.values)
    return text


def with_block(text: str, block: str, body: str | None) -> str:
    """`text` with the block replaced, added at the end or, for None, removed. `body` must be escaped already."""
    end = markdown.line_end(text)
    lines = [f"<!-- dsh-memory:{block} -->", *re.split(r"\r\n|\r|\n", body or ""), f"<!-- /dsh-memory:{block} -->"]
    raw = "" if body is None else end.join(lines) + end
    parts = split(text)[0]
    first = next((part for part in parts if part.id == block), None)
    if first is None:
        return text + gap_after(text) + raw if raw else text
    return "".join(raw if part is first else "" if part.id == block else part.raw for part in parts)


def gap_after(text: str) -> str:
    """What must follow `text` to leave one blank line before the next block."""
    end = markdown.line_end(text)
    if not text.removeprefix(markdown.BOM) or text.endswith(end * 2):
        return ""
    return end if text.endswith(("\n", "\r")) else end * 2


def put(transaction: Transaction, name: str, block: str, body: str | None) -> None:
    """`with_block` on a file. A file left with nothing in it goes."""
    before = sound_text(transaction, name)
    after = with_block(before, block, body)
    if after.strip():
        transaction.write(name, after)
    elif after != before:
        transaction.delete(name)
