"""Which lines of a Markdown file belong together, and how deep in a list they stand.

markdown-it is shown a tidied copy with the same line numbers, since people type what CommonMark reads otherwise.
"""

from __future__ import annotations

import re
from functools import cache
from typing import TYPE_CHECKING, Literal

from msgspec import Struct

from dsh_memory.text.strings import one_line

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

BULLET = re.compile(r"\s*(?:(?:[-*+•]|\d{1,3}[.)])(?:\s+|$)|\d{1,3}、\s*|[-*+•](?=[\u4e00-\u9fff]|\d{4}[-/.年]\d))")
CONFLICT = re.compile(r"(<{7}|>{7}|\|{7})( |$)")
_SILENT = re.compile(rf"$|([-*_=]\s*){{3,}}$|<!--.*-->$|{CONFLICT.pattern}")
_FENCE = re.compile(r"`{3,}(?!.*`)|~{3,}")
_OUR_LINE = re.compile(r"- \d{4}-\d\d-\d\d |.*<!--")
_UNDERLINE = re.compile(r"={3,6}|={8,}|-{3,}")


class Span(Struct, frozen=True):
    """Lines `start` to `end`. `depth` counts the list items around them; a heading's is its level."""

    start: int
    end: int
    form: Literal["heading", "text", "verbatim"]
    depth: int


def front_matter(lines: list[str]) -> int:
    """How many lines it has."""
    if len(lines) > 2 and lines[0].strip() == "---" and re.match(r"[\w-]+:", lines[1]):
        return next((n + 1 for n in range(2, min(len(lines), 50)) if lines[n].strip() == "---"), 0)
    return 0


def spans(lines: list[str]) -> list[Span]:
    """In order. Blank lines, comments, rules and front matter are in none."""
    tidied = _tidied(lines)
    if all(line in ("", "- x") or re.match("#{1,6} ", line) for line in tidied):  # not worth importing a parser
        return [
            Span(n, n + 1, "text", 1) if line == "- x" else Span(n, n + 1, "heading", line.index(" "))
            for n, line in enumerate(tidied)
            if line
        ]
    found, depth = [], 0
    for token in _parser().parse("\n".join(tidied)):
        start, end = token.map or (0, 0)
        if token.tag == "li":
            depth += token.nesting
        elif token.type == "heading_open":
            found.append(Span(start, end, "heading", int(token.tag[1])))
        elif token.type in ("paragraph_open", "fence", "table_open"):
            found.append(Span(start, end, "text" if token.tag == "p" else "verbatim", depth))
    return found


@cache
def _parser() -> MarkdownIt:
    from markdown_it import MarkdownIt

    parser = MarkdownIt("zero", {"maxNesting": 100}).enable(["list", "heading", "lheading", "fence", "table"])
    return parser.disable("inline")


def _tidied(lines: list[str]) -> list[str]:
    tidied = [""] * front_matter(lines)
    while (n := len(tidied)) < len(lines):
        line, bare = lines[n], one_line(lines[n])
        # Past its limit of nesting, markdown-it would drop lines.
        indent = " " * min(len(line[: len(line) - len(line.lstrip())].expandtabs(4)), 80)
        if _SILENT.match(bare):
            is_title = n and tidied[-1][:1] not in ("", "-", " ", "#", "`") and not any(tidied[-2:-1])
            tidied.append(bare if is_title and _UNDERLINE.fullmatch(bare) else "")
        elif BULLET.match(line):
            tidied.append(f"{indent}- x")
        elif (fence := _FENCE.match(bare)) or bare.startswith("<!--"):
            # Unclosed, it is one line: it must not swallow the notes that we add below it.
            end, edge = _closing(lines, n, fence[0] if fence else ""), f"{indent}```" if fence else ""
            tidied += [edge, *[""] * (end - n - 1), edge] if end else [f"{indent}x"]
        else:
            tidied.append(indent + ("x" if re.fullmatch(r"[-=]+|\d{4,}[.)]( .*)?", bare) else bare))
    return tidied


def _closing(lines: list[str], start: int, fence: str) -> int:
    """The line that closes this fence or else comment, or 0."""
    for end in range(start + 1, min(len(lines), start + (2000 if fence else 200))):
        line = lines[end].strip()
        if line.startswith(fence) if fence else "-->" in line and not _OUR_LINE.match(line):
            return end
        if end - start >= 200 and _OUR_LINE.match(line):
            break
    return 0
