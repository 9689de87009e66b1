"""The page's operations that only read memory."""

from __future__ import annotations

import datetime as dt
from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated

from msgspec import Meta, to_builtins
from msgspec.structs import replace

from dsh_memory.i18n import DshMemoryError
from dsh_memory.memory import context_of, memory_of
from dsh_memory.notes import browse
from dsh_memory.panel.markdown_tree import tree
from dsh_memory.panel.request import Name, Offset, Operation, PanelRequest
from dsh_memory.plugins.wording import verb_of
from dsh_memory.recall import lookup
from dsh_memory.store import dated, receipts
from dsh_memory.store.dated import Talk, Writing
from dsh_memory.store.records import Note, Scope, Source

if TYPE_CHECKING:
    from dsh_memory.store.layer import Layer

_ROWS = 50
_CARDS = 20
_RECENT = 3
_PREVIEW_CHARS = 3000
_DOCUMENT_CHARS = 200_000
_LEAD_MESSAGES = 2


def _document(text: str, limit: int) -> dict[str, object]:
    return {"tree": tree(text[:limit]), "clipped": len(text) > limit}


def _remarks(request: PanelRequest, notes: Iterable[Note | receipts.Given | None]) -> dict[str, object]:
    """Goes with every page that shows notes."""
    known = request.memory.remarks()
    return {note.id: known[note.id] for note in notes if note and note.id in known}


class Notes(Operation, frozen=True):
    scope: Scope = "project"
    shelf: browse.Shelf = "all"
    offset: Offset = 0

    def run(self, request: PanelRequest) -> object:
        layer = context_of(request.memory).layer(self.scope)
        found, counts = browse.page(browse.shelf(layer, self.shelf), self.offset, _ROWS), browse.shelf_sizes(layer)
        return {"items": found.items, "more": found.more, "counts": counts, "remarks": _remarks(request, found.items)}


class Why(Operation, frozen=True):
    id: Name
    scope: Scope

    def run(self, request: PanelRequest) -> object:
        found = request.memory.why(self.id, scope=self.scope)
        once = {(c.id, verb_of(c), c.note.id): c for c in found.history[-_ROWS:]}  # a move is in both layers' ledgers
        history = [
            {"time": c.time, "author": c.author, "action": verb_of(c), "before": c.before, "after": c.after}
            for c in once.values()
        ]
        return {"evidence": found.evidence[-_CARDS:], "history": history, "cues": found.cues}


class Index(Operation, frozen=True):
    scope: Scope = "project"

    def run(self, request: PanelRequest) -> object:
        return _document(browse.index(context_of(request.memory).layer(self.scope)), _DOCUMENT_CHARS)


class Calendar(Operation, frozen=True):
    scope: Scope = "project"
    strand: browse.Strand = "all"

    def run(self, request: PanelRequest) -> object:
        days = browse.activity(context_of(request.memory).layer(self.scope), self.strand)
        return {day.isoformat(): count for day, count in days.items()}


class Days(Operation, frozen=True):
    scope: Scope = "project"
    strand: browse.Strand = "all"
    day: dt.date | None = None
    offset: Offset = 0

    def run(self, request: PanelRequest) -> object:
        layer = context_of(request.memory).layer(self.scope)
        found = browse.page(browse.by_day(layer, self.strand, self.day), self.offset, _CARDS)
        items = [{"day": day, **_entry(layer, thing)} for day, thing in found.items]
        remarks = _remarks(request, (thing for _, thing in found.items if isinstance(thing, Note)))
        return {"items": items, "more": found.more, "remarks": remarks}


def _entry(layer: Layer, thing: Writing | Talk | Note) -> dict[str, object]:
    if isinstance(thing, Writing):
        return {"source": thing.source, "first": thing.day, **_document(dated.text_of(layer, thing), _PREVIEW_CHARS)}
    return {"talk" if isinstance(thing, Talk) else "note": thing}


class Read(Operation, frozen=True):
    """The whole of a diary, letter, journal, dream or review."""

    scope: Scope
    source: Source
    day: dt.date

    def run(self, request: PanelRequest) -> object:
        layer = context_of(request.memory).layer(self.scope)
        found = (
            writing for writing in dated.writings(layer) if (writing.day, writing.source) == (self.day, self.source)
        )
        return _document("".join(dated.text_of(layer, writing) for writing in found), _DOCUMENT_CHARS)


class Conversation(Operation, frozen=True):
    """With `around`, the messages begin just before that one."""

    id: Name
    around: str = ""
    offset: Offset = 0

    def run(self, request: PanelRequest) -> object:
        context = context_of(request.memory)
        # A global note may have been learnt in any project.
        layers = [context.project] if context.has_shared_audience else context.every_layer()[:-1]
        found = next(filter(None, (memory_of(context.but(project=layer)).session(self.id) for layer in layers)), None)
        if found is None:
            raise DshMemoryError("input.unknownSession", session=self.id[:80])
        position = next((number for number, message in enumerate(found.messages) if message.id == self.around), 0)
        skipped = max(position - _LEAD_MESSAGES, 0)
        shown = browse.page(found.messages, skipped + self.offset, _ROWS)
        summary = None if self.offset else _document(found.episodes, _DOCUMENT_CHARS)
        handoff = found.handoff.parts(request.localised.settings.spoken_language) if found.handoff else []
        items = [{**to_builtins(m), "tree": tree(m.text) if m.is_assistant else None} for m in shown.items]
        return {"items": items, "more": shown.more, "skipped": skipped, "summary": summary, "handoff": handoff}


class Tasks(Operation, frozen=True):
    offset: Offset = 0

    def run(self, request: PanelRequest) -> object:
        found = browse.page(sorted(request.memory.tasks(), key=lambda task: not task.is_open), self.offset, _CARDS)
        return replace(found, items=[replace(task, events=task.events[-_ROWS:]) for task in found.items])


class Recent(Operation, frozen=True):
    offset: Offset = 0

    def run(self, request: PanelRequest) -> object:
        return browse.page(request.memory.recent(), self.offset, _RECENT)


class Review(Operation, frozen=True):
    offset: Offset = 0

    def run(self, request: PanelRequest) -> object:
        found = [replace(one, evidence=one.evidence[-3:]) for one in request.memory.review(_CARDS + 1, self.offset)]
        return {
            "items": found[:_CARDS],
            "more": len(found) > _CARDS,
            "remarks": _remarks(request, (one.note for one in found)),
            "unchecked": sum(remark.doubt == "unchecked" for remark in request.memory.remarks().values()),
        }


class Typing(Operation, frozen=True):
    """Looks for hand edits during the pause before a search, as years of memory are thousands of files."""

    def run(self, request: PanelRequest) -> object:
        return {"building": context_of(request.memory).finder.status(context_of(request.memory).layers).building}


class Search(Operation, frozen=True):
    query: Annotated[str, Meta(max_length=lookup.MAX_QUERY_CHARS)]
    offset: Annotated[int, Meta(ge=0, le=900)] = 0

    def run(self, request: PanelRequest) -> object:
        context = context_of(request.localised)
        hits = lookup.search(context, self.query, context.layers, limit=self.offset + _CARDS + 1, prefix=True)
        found = browse.page(hits, self.offset, _CARDS)
        building = context.finder.status(context.layers).building
        remarks = _remarks(request, (hit.note for hit in found.items))
        return {
            "items": found.items,
            "more": found.more and self.offset < 900,
            "building": building,
            "remarks": remarks,
        }


class Given(Operation, frozen=True):
    """What this conversation was given, newest first."""

    offset: Offset = 0

    def run(self, request: PanelRequest) -> object:
        newest = reversed(receipts.receipts(context_of(request.memory).state_dir, request.session))
        # An empty receipt only marks that there was nothing to put in a snapshot.
        told = (r for r in newest if r.items or r.withdrawn or r.compaction or r.message)
        found = browse.page(told, self.offset, _CARDS)
        remarks = _remarks(request, (item for receipt in found.items for item in receipt.items))
        return {"items": found.items, "more": found.more, "remarks": remarks}


OPERATIONS = (Notes, Why, Index, Calendar, Days, Read, Conversation, Tasks, Recent, Review, Typing, Search, Given)
