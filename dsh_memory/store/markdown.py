"""Markdown as a list of entries that together hold every byte, so an edit can leave the rest untouched."""

from __future__ import annotations

import datetime as dt
import re

from msgspec import Struct

from dsh_memory.store import disk
from dsh_memory.text.strings import CJK, folded, one_line

BOM = "\ufeff"
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_BULLET = re.compile(r"\s*(?:(?:[-*+•]|\d{1,3}[.)])(?:\s+|$)|\d{1,3}、\s*|[-*+•](?=[\u4e00-\u9fff]|\d{4}[-/.年]\d))")
_DATE = re.compile(
    r"[\[(*]{0,2}(\d{4})(?:[-/.](\d{1,2})[-/.](\d{1,2})(?![0-9A-Za-z]|[.-]\d)|\s?年\s?(\d{1,2})\s?月\s?(\d{1,2})\s?[日号])"
    r"[\])*]{0,2}(?:\s*[:：,，]|\s+[-–—](?=\s))?\s*"
)
_OUR_LINE = re.compile(r"- \d{4}-\d\d-\d\d |.*<!--")
_SEPARATOR = r"(?:[:：,，]|[-–—](?: |$))"  # what people put between a date and its sentence
_MARKS = re.compile(r"<!-- ([a-z0-9 -]{1,80}) -->$")
_CONFLICT = re.compile(r"(<{7}|>{7}|\|{7})( |$)")
_STRUCTURE = re.compile(r"#{1,6}(\s|$)|([-*_=]\s*){3,}$|<!--.*-->$")
_FENCE = re.compile(r"`{3,}(?!.*`)|~{3,}")
# A range this wide is slow to compile, so that is left to its first use.
_WRAP_IN_CJK = rf"(?<=[{CJK}])\n(?=[{CJK}])"


class Entry(Struct, frozen=True):
    """A bullet, a paragraph or a fenced block. Headings, comments and blank lines have no `text`."""

    raw: str
    text: str = ""
    date: dt.date | None = None
    marks: tuple[str, ...] = ()  # the words of a closing comment, such as `<!-- inferred until 2027-01-31 -->`


def lines_of(text: str) -> list[str]:
    """With their ends. `str.splitlines` would also split at form feeds and U+2028."""
    return _LINE.findall(text)


def line_end(text: str) -> str:
    found = re.search(r"\r\n|\r|\n", text)
    return found[0] if found else "\n"


def text_hash(text: str, length: int = 10) -> str:
    return disk.digest(folded(text).rstrip(".。!"), length)


def escape(text: str) -> str:
    """Keeps a person's `<!--` from being read as one of our marks. `unescape` gives the exact text back."""
    return re.sub(r"<(\\*!--)", r"<\\\1", text)


def unescape(text: str) -> str:
    return re.sub(r"<\\(\\*!--)", r"<\1", text)


def bullet(text: str, date: dt.date | None, marks: tuple[str, ...] = ()) -> str:
    text = escape(one_line(text))
    if date and re.match(rf"\\*{_SEPARATOR}", text):
        text = f"\\{text}"
    words = ["-", date and date.isoformat(), text, marks and f"<!-- {' '.join(marks)} -->"]
    return " ".join(word for word in words if word)


def conflict_line(text: str) -> int:
    """The number of the first line with a git conflict marker, or 0."""
    if "<<<<<<<" not in text:
        return 0
    return next((n for n, line in enumerate(lines_of(text), 1) if _CONFLICT.match(line.lstrip(BOM).rstrip())), 0)


def parse(text: str) -> list[Entry]:
    entries = [Entry(BOM)] if text.startswith(BOM) else []
    lines = lines_of(text.removeprefix(BOM))
    start = _front_matter(lines)
    entries += map(Entry, lines[:start])
    while start < len(lines):
        end, has_text = _extent(lines, start)
        entries.append(_entry(lines[start:end]) if has_text else Entry("".join(lines[start:end])))
        start = end
    return entries


def _front_matter(lines: list[str]) -> int:
    if len(lines) > 2 and lines[0].strip() == "---" and re.match(r"[\w-]+:", lines[1]):
        return next((n + 1 for n in range(2, min(len(lines), 50)) if lines[n].strip() == "---"), 0)
    return 0


def _is_structure(line: str) -> bool:
    return not line or bool(_STRUCTURE.match(line) or _CONFLICT.match(line))


def _extent(lines: list[str], start: int) -> tuple[int, bool]:
    """Where the entry that begins at `start` ends, and whether it says anything."""
    first = lines[start].strip()
    if _is_structure(first):
        return start + 1, False
    fence = _FENCE.match(first)
    if fence or first.startswith("<!--"):
        # Unclosed, it is one line: it must not swallow the notes that we add below it.
        for end in range(start + 1, min(len(lines), start + 200)):
            line = lines[end].strip()
            if line.startswith(fence[0]) if fence else "-->" in line and not _OUR_LINE.match(line):
                return end + 1, bool(fence)
        return start + 1, True
    in_bullet, end = bool(_BULLET.match(lines[start])), start + 1
    if not in_bullet and end < len(lines) and re.fullmatch(r"={3,6}|={8,}|-{3,}", lines[end].strip()):
        return end + 1, False  # an underlined heading
    while end < len(lines) and _continues(lines[end - 1].rstrip(), lines[end], in_bullet):
        end += 1
    return end, True


def _continues(previous: str, line: str, in_bullet: bool) -> bool:
    bare = line.strip()
    if _is_structure(bare) or _BULLET.match(line) or _FENCE.match(bare) or _MARKS.search(previous):
        return False
    if line[0].isspace():
        return True
    if _DATE.match(bare):
        return False
    # Right under a bullet, a new sentence is a note of its own; only a sentence that goes on is a wrapped line.
    unfinished = bare[0].islower() or previous[-1] in ",，、;；" or (len(previous) >= 40 and not bare[0].isascii())
    return not in_bullet or (unfinished and previous[-1] not in ".。!！?？")


def _entry(lines: list[str]) -> Entry:
    raw = "".join(lines)
    text = one_line(re.sub(_WRAP_IN_CJK, "", "\n".join(line.strip() for line in lines)))
    if start := _BULLET.match(text):
        text = text[start.end() :]
    marks: tuple[str, ...] = ()
    if marked := _MARKS.search(text):
        text, marks = text[: marked.start()].rstrip(), tuple(marked[1].split())
    date, text = _split_date(text)
    return Entry(raw, unescape(text), date, marks)


def _split_date(text: str) -> tuple[dt.date | None, str]:
    found = _DATE.match(text)
    if found and text[found.end() :]:
        try:
            date = dt.date(*(int(part) for part in found.groups() if part))
            return date, re.sub(rf"^\\(\\*{_SEPARATOR})", r"\1", text[found.end() :])
        except ValueError:
            pass
    return None, text


def is_bullet(entry: Entry) -> bool:
    return bool(_BULLET.match(entry.raw))


def render(entries: list[Entry]) -> str:
    return "".join(entry.raw for entry in entries)


def insert(entries: list[Entry], position: int, line: str) -> None:
    end = next((line_end(entry.raw) for entry in entries if entry.raw.endswith(("\n", "\r"))), "\n")
    if position and entries[position - 1].raw != BOM and not entries[position - 1].raw.endswith(("\n", "\r")):
        last = entries[position - 1]
        entries[position - 1] = Entry(last.raw + end, last.text, last.date, last.marks)
    entries.insert(position, _entry([line + end]))
    _keep_apart(entries, position + 1)


def replace(entries: list[Entry], position: int, line: str) -> None:
    old = entries[position].raw
    indent = old[: len(old) - len(old.lstrip(" \t"))]
    entries[position] = _entry([indent + line + old[len(old.rstrip("\r\n")) :]])
    _keep_apart(entries, position + 1)


def remove(entries: list[Entry], position: int) -> None:
    del entries[position]
    _keep_apart(entries, position)


def _keep_apart(entries: list[Entry], position: int) -> None:
    """Add a blank line where an edit would otherwise make a person's paragraph part of the entry above it."""
    if 0 < position < len(entries):
        above, below = entries[position - 1], entries[position]
        if above.text and len(parse(above.raw + below.raw)) < 2:
            entries.insert(position, Entry(line_end(above.raw)))
