"""Model-written prose (diary, letter, journal, dream, review), each passage with a record of its sources."""

from __future__ import annotations

import datetime as dt
from collections.abc import Container, Iterable

from msgspec import Struct

from dsh_memory.store import blocks, disk, markdown
from dsh_memory.store.editor import Editor
from dsh_memory.store.layer import Layer
from dsh_memory.store.ledger import Author
from dsh_memory.store.transaction import Transaction
from dsh_memory.text.redact import redact
from dsh_memory.text.strings import one_line, well_formed

FILE = ".state/sources.jsonl"
BATCH = "batch-"  # begins the id of a distillation's record, which names its messages once for all that it wrote
FOLDERS = {"diary": "diary", "letter": "letters"}


class Section(Struct, frozen=True, omit_defaults=True):
    """`sources` are message keys, or the ids of other sections. `digest` tells whether a person has edited it."""

    id: str
    file: str
    time: dt.datetime
    sources: tuple[str, ...]
    digest: str
    change: str = ""  # set where `undo` can take it back
    author: Author = "job"
    keywords: tuple[str, ...] = ()
    cues: tuple[str, ...] = ()
    opening: str = ""  # an episode: the id of the message that began its exchange


def digest_of(body: str) -> str:
    return disk.digest(one_line(body))


def prose(text: str) -> str:
    """Model-written or quoted text, made safe to stand in a block."""
    lines = markdown.escape(redact(well_formed(text))).strip().splitlines()
    # Git would take these for conflict markers, and so would we.
    return "\n".join(f"\\{line}" if line.startswith(("<<<<<<<", ">>>>>>>", "|||||||")) else line for line in lines)


def write(
    transaction: Transaction,
    name: str,
    block: str,
    body: str,
    *,
    sources: Iterable[str],
    now: dt.datetime,
    change: str = "",
    author: Author = "job",
) -> Section:
    """Put `body` in the block `block` of the file `name`, and record where it came from."""
    body = prose(body)
    blocks.put(transaction, name, block, body)
    section = Section(block, name, now, tuple(sources), digest_of(body), change, author)
    transaction.log(FILE, [section])
    return section


def day_file(source: str, day: dt.date) -> str:
    return f"{FOLDERS[source]}/{day.isoformat()}.md"


def add_entry(editor: Editor, source: str, time: dt.datetime, text: str, sources: Iterable[str]) -> None:
    """A new `## HH:MM` section in the diary or the letters of the day of `time`."""
    name, block, body = day_file(source, time.date()), f"{source}-{editor.id}", f"## {time:%H:%M}\n\n{text}"
    write(
        editor.transaction, name, block, body, sources=sources, now=editor.now, change=editor.id, author=editor.author
    )


def read(layer: Layer) -> dict[str, Section]:
    """The newest record of each section."""
    return layer.cached("sections", layer.stamp(FILE), lambda: {s.id: s for s in layer.records(FILE, Section)})


def readable(layer: Layer, name: str, hidden: Container[str] = ()) -> str:
    """A file for a person to read: without our markers, and with secrets masked."""
    bodies = (
        markdown.unescape(part.body).lstrip(markdown.BOM) for part in blocks.read(layer, name) if part.id not in hidden
    )
    return redact("\n\n".join(filter(None, bodies)))
