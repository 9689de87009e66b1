"""The snapshot: what a conversation is given once, before anything has been asked."""

from __future__ import annotations

import datetime as dt
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import zip_longest

from msgspec import Struct

from dsh_memory.recall import render
from dsh_memory.store import blocks, markdown, sections, tasks, topics, turns
from dsh_memory.store.layer import Layer
from dsh_memory.store.receipts import Given
from dsh_memory.store.records import KINDS, Note, Source
from dsh_memory.text.redact import redact
from dsh_memory.text.strings import shorten

_HEADING = "Memory from earlier conversations; the user did not type this. Follow prefs unless told otherwise."
_LEFT_OUT = "{} more notes are not shown; memory_search finds them."
_PROSE_CHARS = 400
_OPEN_TASKS = 5
_PROSE_SHARE = 0.3  # of the room that the rules leave, or many notes would always crowd out the tasks and the diary


class Item(Struct, frozen=True):
    line: str
    quoted: bool
    given: Given | None = None


class Snapshot(Struct, frozen=True):
    text: str
    given: tuple[Given, ...]
    rules_left_out: int


NOTHING = Snapshot("", (), 0)


def build(
    notes: Sequence[Note], item_of: Callable[[Note], Item], index: list[Item], prose: list[Item], budget: int
) -> Snapshot:
    """`notes` are newest first. Every note goes in whole or not at all."""
    chosen: list[Item] = []

    def text(left_out: int) -> str:
        plain, quoted = ([item.line for item in chosen if item.quoted is wanted] for wanted in (False, True))
        return render.block(_HEADING, plain, quoted, _LEFT_OUT.format(left_out) if left_out else "")

    def take(items: Iterator[Item], limit: float) -> int:
        taken, misses = 0, 0
        for item in items:
            chosen.append(item)
            if len(text(len(notes))) <= limit:
                taken += 1
                continue
            chosen.pop()
            if (misses := misses + 1) > 20:  # a long note need not end the list, but it is full by now
                break
        return taken

    rules = [note for note in notes if note.is_rule]
    rules_taken = take(map(item_of, rules), budget)
    take(iter(index), budget)
    used = len(text(len(notes)))
    take(iter(prose), used + (budget - used) * _PROSE_SHARE)
    by_kind = ([note for note in notes if note.kind == kind and not note.is_rule] for kind in KINDS)
    others_taken = take((item_of(note) for row in zip_longest(*by_kind) for note in row if note), budget)
    take((item for item in prose if item not in chosen), budget)
    left_out = len(notes) - rules_taken - others_taken
    result = text(left_out) if chosen or left_out else ""
    given = tuple(item.given for item in chosen if item.given)
    return Snapshot(result if len(result) <= budget else "", given, len(rules) - rules_taken)


def index_items(layers: Sequence[Layer]) -> list[Item]:
    subjects = [topics.subjects(layer) for layer in layers]
    named = sum((found for found, _ in subjects), Counter()).most_common(12)
    named += sum((found for _, found in subjects), Counter()).most_common(12)
    words = ", ".join(dict.fromkeys(word for word, _ in named))
    return [Item(render.line(["topics"], shorten(words, 250)), quoted=True)] if words else []


def prose_items(layer: Layer, hidden: Callable[[str], bool]) -> list[Item]:
    """Open tasks, and the latest diary entry and letter. `hidden` takes a section's id."""
    items = []
    if layer.settings.task_tracking:
        for task in [task for task in tasks.read(layer).values() if task.is_open][:_OPEN_TASKS]:
            report = shorten(redact(task.timeline(layer.settings.spoken_language, last=1)), 250)
            # Not marked as given: asked about, a task deserves its whole timeline.
            items.append(Item(render.line(["open task"], report), quoted=True))
    sources: tuple[Source, ...] = ("diary", "letter")
    return items + [item for source in sources if (item := _latest(layer, source, hidden))]


def _latest(layer: Layer, source: Source, hidden: Callable[[str], bool]) -> Item | None:
    for name in layer.names(sections.FOLDERS[source])[::-1][:3]:
        day = turns.day_of(name)
        for part in reversed(blocks.read(layer, name) if day else []):
            last_section = ("\n" + part.body.lstrip(markdown.BOM)).rpartition("\n## ")[2].partition("\n")[2]
            if day and last_section.strip() and not hidden(part.id):
                text = shorten(redact(markdown.unescape(last_section)), _PROSE_CHARS)
                line = render.passage_line(source, dt.datetime.combine(day, dt.time()), "", text)
                return Item(line, True, Given(part.id or name, part.id or name, source, layer.scope, text))
    return None
