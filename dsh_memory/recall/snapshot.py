"""The snapshot: what a conversation, or a subagent, is given once, before anything has been asked."""

from __future__ import annotations

import datetime as dt
import math
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import zip_longest

from msgspec import Struct

from dsh_memory.core.context import Context
from dsh_memory.notes import remarks
from dsh_memory.notes.remarks import Remark
from dsh_memory.recall import lookup, recent, render, visibility
from dsh_memory.store import blocks, disk, ledger, markdown, notes, safety_copy, sections, tasks, topics, turns
from dsh_memory.store.handoffs import Handoff
from dsh_memory.store.layer import Layer
from dsh_memory.store.receipts import Given
from dsh_memory.store.records import KINDS, Note, Source
from dsh_memory.text.redact import redact
from dsh_memory.text.strings import shorten

_HEADING = "Memory from earlier conversations; the user did not type this. Follow prefs unless told otherwise."
_RULES = "The user's standing rules, from memory. Follow them unless your task says otherwise."
_VANISHED = (
    "Tell the user once: this project's memory files were deleted or overwritten, perhaps by git. "
    "For 30 days, `/memory restore` or `dsh-memory restore` brings them back.\n"
)
_LEFT_OUT = "{} more notes are not shown; memory_search finds them."
_PROSE_CHARS = 400
_OPEN_TASKS = 5
_TASK_DAYS = 30  # a task that nobody has mentioned for so long is only found when asked about
_HALF_LIFE_DAYS = 180
# Each part has its share whatever the others hold. What one leaves goes to the others, in this order.
_SHARES = {"published": 0.15, "profile": 0.12, "handoff": 0.27, "prefs": 0.2, "notes": 0.13, "rest": 0.13}
_LONGEST_HANDOFF = 0.4


class Item(Struct, frozen=True):
    line: str
    quoted: bool
    given: Given | None = None


class Snapshot(Struct, frozen=True):
    """`rules_left_out` are note ids."""

    text: str
    given: tuple[Given, ...]
    rules_left_out: tuple[str, ...]


NOTHING = Snapshot("", (), ())


def take(context: Context, session: str = "", *, is_compacted: bool = False, listed: Collection[str] = ()) -> Snapshot:
    """The conversations that are `listed` beside it get no line here. The one to continue keeps its handoff."""
    settings, today = context.settings, context.now().date()
    if not settings.notes_enabled:
        return NOTHING
    in_use = {note.id: note for layer in reversed(context.layers) for note in reversed(notes.read(layer).in_use)}
    usable = [note for note in reversed(in_use.values()) if visibility.may_inject(context, note, today)]
    usable.sort(key=lambda note: note.date or dt.date.max, reverse=True)  # an undated note was typed by hand: keep it
    work, rest = [], []
    if settings.auto_recall_trust == "all" and not context.has_shared_audience:
        hidden = visibility.hidden(context)
        work = recent.to_continue(context, hidden, session, is_compacted=is_compacted)
        # The latest diary entry may be about another branch's work, and would not say so.
        sources: list[Source] = ["diary", "letter"] if len({found.branch for found in work}) < 2 else ["letter"]
        work[1:] = [found for found in work[1:] if found.session not in listed]
        prose = (item for source in sources if (item := _latest(context, source, hidden)))
        rest = [*_open_tasks(context.project, today), *prose, *_topics(context.layers)]
    # Somebody who only chats sees no warning, and the copy does not wait for ever.
    is_lost = not context.has_shared_audience and safety_copy.restorable(context.project)
    alarm = _VANISHED if is_lost and len(_VANISHED) <= settings.inject_chars else ""
    built = _fitted(context, usable, work, rest, settings.inject_chars - len(alarm))
    return Snapshot(alarm + built.text, built.given, built.rules_left_out)


def for_subagent(context: Context) -> str:
    """It must not break the user's rules. As many as fit in `injectChars`: published ones, then the newest."""
    today, marks = context.now().date(), remarks.read(context)
    in_use = {note.id: note for layer in reversed(context.layers) for note in notes.read(layer).in_use}
    rules = notes.newest_first([n for n in in_use.values() if n.is_rule and visibility.may_inject(context, n, today)])
    lines, room = [], context.settings.inject_chars - len(render.block(_RULES, [], []))
    for rule in sorted(rules, key=lambda note: note.trust != "published"):
        if len(line := lookup.note_line(rule, marks)) < room:
            lines.append(line)
            room -= len(line) + 1
    return render.block(_RULES, lines, []) if lines else ""


def _fitted(context: Context, usable: list[Note], work: list[Handoff], rest: list[Item], budget: int) -> Snapshot:
    """The `usable` notes are newest first, and each goes in whole or not at all."""
    marks = remarks.read(context)
    rules = sorted((note for note in usable if note.is_rule), key=_standing(context), reverse=True)
    by_kind = ([note for note in usable if note.kind == kind and not note.is_rule] for kind in KINDS)
    room = budget - len(render.block(_HEADING, [], [""], _LEFT_OUT.format(len(usable)) if usable else ""))
    handoff = [_handoff_item(found, int(room * _SHARES["handoff"])) for found in work[:1]]
    others = [Item(render.handoff_line(found), True, given_handoff(found.session, found.time)) for found in work[1:]]
    waiting: dict[str, Sequence[Note | Item]] = {
        "published": [note for note in rules if note.trust == "published"],
        "profile": [note for note in rules if note.trust != "published" and note.kind == "profile"],
        "handoff": handoff,
        "prefs": [note for note in rules if note.trust != "published" and note.kind != "profile"],
        "notes": [note for row in zip_longest(*by_kind) for note in row if note],
        "rest": [item for row in zip_longest(rest, others) for item in row if item],
    }
    chosen: dict[str, dict[int, Item]] = {part: {} for part in waiting}

    def fill(part: str, limit: float) -> int:
        used, misses = 0, 0
        for place, item in enumerate(waiting[part]):
            if place not in chosen[part]:
                if isinstance(item, Note):
                    item = Item(lookup.note_line(item, marks), item.trust == "inferred", given_note(item, marks))
                if used + len(item.line) + 1 <= limit:
                    chosen[part][place], used = item, used + len(item.line) + 1
                elif (misses := misses + 1) > 20:  # a long note need not end the list, but it is full by now
                    break
        return used

    spare = room - sum(fill(part, room * share) for part, share in _SHARES.items())
    for part in _SHARES:
        if part == "handoff" and work:  # it is one item, which grows
            spare += sum(len(item.line) + 1 for item in chosen[part].values())
            handoff[0], chosen[part] = _handoff_item(work[0], min(spare, int(room * _LONGEST_HANDOFF))), {}
        spare -= fill(part, spare)
    items = [item for part in chosen.values() for _, item in sorted(part.items())]
    items = [item for item in items if item not in (*handoff, *others)] + [i for i in handoff + others if i in items]
    given = tuple(item.given for item in items if item.given)
    shown = {item.id for item in given if item.source == "note"}
    plain, quoted = ([item.line for item in items if item.quoted is wanted] for wanted in (False, True))
    left_out = len(usable) - len(shown)
    text = render.block(_HEADING, plain, quoted, _LEFT_OUT.format(left_out) if left_out else "")
    missing = tuple(rule.id for rule in rules if rule.id not in shown)
    return Snapshot(text if (items or left_out) and len(text) <= budget else "", given, missing)


def _standing(context: Context) -> Callable[[Note], float]:
    """How often and how lately a note was said: each day on which it was counts, and counts less with age."""
    today, evidence = context.now().date(), {layer.scope: ledger.read(layer).evidence for layer in context.layers}

    def standing(note: Note) -> float:
        days = {note.date or today, *(said.time.date() for said in evidence[note.scope].get(note.id, ()))}
        return math.fsum(0.5 ** (max((today - day).days, 0) / _HALF_LIFE_DAYS) for day in days)

    return standing


def given_note(note: Note, marks: dict[str, Remark], matched: tuple[str, ...] = ()) -> Given:
    newer = marks.get(note.id, Remark()).disputed_by
    version = disk.digest(f"{note.text} {note.until} {note.trust == 'inferred'} {newer and newer.id}", 8)
    return Given(f"note:{note.id}", note.id, "note", note.scope, note.text, matched, version)


def given_handoff(session: str, time: dt.datetime | None) -> Given:
    """It only points at the conversation: a copy of its words would be one more place to forget them in."""
    return Given(f"handoff:{session}", session, "handoff", "project", f"{time:%Y-%m-%d %H:%M}")


def _handoff_item(handoff: Handoff, room: int) -> Item:
    """Its longest parts are cut until it fits."""
    for longest in range(400, 0, -20):
        if len(text := render.handoff_lines(handoff, longest)) < room or longest <= 60:
            break
    return Item(text, True, given_handoff(handoff.session, handoff.time))


def _topics(layers: Sequence[Layer]) -> list[Item]:
    subjects = [topics.subjects(layer) for layer in layers]
    named = sum((found for found, _ in subjects), Counter()).most_common(12)
    named += sum((found for _, found in subjects), Counter()).most_common(12)
    words = ", ".join(dict.fromkeys(word for word, _ in named))
    return [Item(render.line(["topics"], shorten(words, 250)), quoted=True)] if words else []


def _open_tasks(layer: Layer, today: dt.date) -> Iterator[Item]:
    waiting = [task for task in tasks.read(layer).values() if task.is_open] if layer.settings.task_tracking else []
    for task in waiting[:_OPEN_TASKS]:
        if (today - task.events[-1].evidence.time.date()).days < _TASK_DAYS:
            report = shorten(redact(task.timeline(layer.settings.spoken_language, last=1)), 250)
            # Not marked as given: asked about, a task deserves its whole timeline.
            yield Item(render.line(["open task"], report), quoted=True)


def _latest(context: Context, source: Source, hidden: frozenset[str]) -> Item | None:
    layer = context.project
    for name in layer.names(sections.FOLDERS[source])[::-1][:3]:
        day = turns.day_of(name)
        for part in reversed(blocks.read(layer, name) if day else []):
            last_section = ("\n" + part.body.lstrip(markdown.BOM)).rpartition("\n## ")[2].partition("\n")[2]
            if day and last_section.strip() and part.id not in hidden:
                text = shorten(redact(markdown.unescape(last_section)), _PROSE_CHARS)
                newer = remarks.newer_than_section(context, part.id)
                marked = text + render.outdated(newer.text if newer else "")
                line = render.passage_line(source, dt.datetime.combine(day, dt.time()), "", marked)
                return Item(line, True, Given(part.id or name, part.id or name, source, layer.scope, text))
    return None
