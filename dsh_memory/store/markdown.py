"""Markdown as a list of entries that together hold every byte, so an edit can leave the rest untouched."""

from __future__ import annotations

import datetime as dt
import re
from collections.abc import Iterator

from msgspec import Struct, structs

from dsh_memory.store import disk, outline
from dsh_memory.store.markdown_spans import BULLET, CONFLICT, Span, spans
from dsh_memory.text.strings import CJK, folded, one_line

BOM = "\ufeff"
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_DATE = re.compile(
    r"[\[(*]{0,2}(\d{4})(?:[-/.](\d{1,2})[-/.](\d{1,2})(?![0-9A-Za-z]|[.-]\d)|\s?年\s?(\d{1,2})\s?月\s?(\d{1,2})\s?[日号])"
    r"(?:[ T]\d\d?:\d\d(?::\d\d)?(?=[\])]|\*\*))?[\])*]{0,2}(?:\s*[:：,，]|\s+[-–—](?=\s))?\s*"
)
# A bullet that is no rule, and cannot lead into the next one.
_LONE_BULLET = re.compile(r"- (?:\d{4}-\d\d-\d\d |(?![-*_=\s]*$|.*[:：][*_]*\s*(?:<!--|$)))")
_SEPARATOR = r"(?:[:：,，]|[-–—](?: |$))"  # what people put between a date and its sentence
_MARKS = re.compile(r"<!-- ([a-z0-9 -]{1,80}) -->$")
# A range this wide is slow to compile, so that is left to its first use.
_WRAP_IN_CJK = rf"(?<=[{CJK}])\n(?=[{CJK}])"


class Entry(Struct, frozen=True):
    """A bullet, a paragraph, a table or a fenced block. Headings, comments and blank lines have no `text`."""

    raw: str
    text: str = ""
    date: dt.date | None = None
    marks: tuple[str, ...] = ()  # the words of a closing comment, such as `<!-- inferred until 2027-01-31 -->`
    headings: tuple[str, ...] = ()  # all that it stands under, outermost first
    under: tuple[str, ...] = ()  # the headings, lead-ins and parents that it depends on, each ending in a colon
    step: str = ""  # such as "2. "
    is_label: bool = False  # it only introduces what follows
    is_verbatim: bool = False  # code or a table

    @property
    def context(self) -> str:
        """Empty for a line that is marked as carrying its own."""
        return "" if "under" in self.marks else "".join(self.under) + self.step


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
    return next((n for n, line in enumerate(lines_of(text), 1) if CONFLICT.match(line.lstrip(BOM).rstrip())), 0)


def parse(text: str) -> list[Entry]:
    entries = [Entry(BOM)] if text.startswith(BOM) else []
    lines = lines_of(text.removeprefix(BOM))
    if all(map(_LONE_BULLET.match, lines)):  # as archives and episodes are
        return entries + [_entry([line]) for line in lines]
    done = 0
    titles: dict[int, str] = {}
    section: dict[int, int] = {}  # by position, the rank of each entry since the last heading
    for span in (piece for whole in spans(lines) for piece in _pieces(lines, whole)):
        entries += map(Entry, lines[done : span.start])
        own, done = lines[span.start : span.end], span.end
        if span.form == "heading":
            _relate(entries, section, titles)
            section, titles = {}, {level: title for level, title in titles.items() if level < span.depth}
            titles[span.depth] = re.sub(r"^#+ ?| #+$", "", one_line(own[0]))
            entries.append(Entry("".join(own)))
            continue
        entry = structs.replace(_entry(own), is_verbatim=span.form == "verbatim")
        if entry.text:
            section[len(entries)] = 2 * span.depth + (2 if entry.is_verbatim else 0 if is_bullet(entry) else 1)
        entries.append(entry)
    _relate(entries, section, titles)
    return entries + list(map(Entry, lines[done:]))


def _relate(entries: list[Entry], ranks: dict[int, int], titles: dict[int, str]) -> None:
    """Gives the entries of one section their context."""
    headings, items, last_step = tuple(titles.values()), [entries[position] for position in ranks], {0: 0}
    above = [outline.label(title) for title in map(_undated, headings) if not outline.says_nothing(title)]
    leads = outline.leads_of(
        [
            (item.text, rank, bool(item.date) or item.is_verbatim)
            for item, rank in zip(items, ranks.values(), strict=True)
        ]
    )
    leading = {at for item, found in zip(items, leads, strict=True) if "under" not in item.marks for at in found}
    steps: list[str] = []
    for n, ((position, rank), entry) in enumerate(zip(ranks.items(), items, strict=True)):
        typed = re.match(r"\s*(\d+)", entry.raw) if is_bullet(entry) and not entry.date else None
        # Markdown lets every step be numbered 1.
        number = (last_step.get(rank, 0) + 1 if typed[1] == "1" else int(typed[1])) if typed else 0
        last_step = {outer: last for outer, last in last_step.items() if outer < rank} | {rank: number}
        steps.append(f"{number}. " if typed else "")
        under = (*above, *(outline.label(steps[at] + words) for at, words in leads[n].items()))
        is_label = not (entry.date or entry.marks or typed) and outline.is_label(entry.text, leads=n in leading)
        entries[position] = structs.replace(entry, headings=headings, under=under, step=steps[n], is_label=is_label)


def day_named(title: str) -> dt.date | None:
    return _split_date(f"{title} .")[0]


def _undated(title: str) -> str:
    return _split_date(f"{title} .")[1][:-1].rstrip()


def _pieces(lines: list[str], span: Span) -> Iterator[Span]:
    """People put a new note right under a bullet or a dated line, where Markdown sees one paragraph."""
    start, depth = span.start, span.depth
    for end in range(start + 1, span.end) if span.form == "text" else ():
        is_item = bool(BULLET.match(lines[end]))  # indented too far for Markdown to see it
        if is_item or not _continues(lines[end - 1].rstrip(), lines[end], bool(BULLET.match(lines[start]))):
            yield Span(start, end, "text", depth)
            start, depth = end, span.depth + is_item if lines[end][0].isspace() else 0
    yield Span(start, span.end, span.form, depth)


def _continues(previous: str, line: str, in_bullet: bool) -> bool:
    bare = line.strip()
    if _MARKS.search(previous):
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
    if start := BULLET.match(text):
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
            if text[0] in "[(" and not re.search(r"[\])]", found[0]):
                return date, text  # the brackets hold more than the date
            return date, re.sub(rf"^\\(\\*{_SEPARATOR})", r"\1", text[found.end() :])
        except ValueError:
            pass
    return None, text


def is_bullet(entry: Entry) -> bool:
    return bool(BULLET.match(entry.raw))


def render(entries: list[Entry]) -> str:
    return "".join(entry.raw for entry in entries)


def insert(entries: list[Entry], position: int, line: str) -> None:
    end = next((line_end(entry.raw) for entry in entries if entry.raw.endswith(("\n", "\r"))), "\n")
    if position and entries[position - 1].raw != BOM and not entries[position - 1].raw.endswith(("\n", "\r")):
        last = entries[position - 1]
        entries[position - 1] = structs.replace(last, raw=last.raw + end)
    entries.insert(position, _entry([line + end]) if BULLET.match(line) else Entry(line + end))
    _keep_apart(entries, position + 1)


def append(entries: list[Entry], line: str) -> None:
    """Adds `line` at the end, where it does not become one of the items under a person's heading or lead-in."""
    last = entries[-1] if entries else None
    # Spares an import from parsing the file again for each note.
    follows_ours = last and last.raw.startswith("- ") and not last.under and not outline.announces(last.text)
    if last and not follows_ours and parse(f"{render(entries)}\n{line}")[-1].under:
        for closing in ("", outline.OUR_HEADING, ""):
            insert(entries, len(entries), closing)
    insert(entries, len(entries), line)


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
