"""Search and recall as callers see them: who may see what, and hits that carry their note's trust."""

from __future__ import annotations

import datetime as dt
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache

from msgspec import Struct

from dsh_memory.curate import remarks
from dsh_memory.curate.context import Context
from dsh_memory.curate.remarks import Remark
from dsh_memory.curate.upkeep import has_lapsed
from dsh_memory.search import render
from dsh_memory.search.finder import Match
from dsh_memory.store import episodes, ledger, notes, removals, sections, tasks, turns
from dsh_memory.store.layer import Layer
from dsh_memory.store.markdown import well_formed
from dsh_memory.store.records import Evidence, Note, Passage, Scope, Source
from dsh_memory.store.secrets import redact
from dsh_memory.texts import DshMemoryError

MAX_QUERY_CHARS = 8000
_MOST_HITS = 1000
Keep = Callable[[Passage, Layer], bool]


class Hit(Struct, frozen=True):
    """One note, message or passage. `text` is the part that matched; `note` is set for a note."""

    id: str
    source: Source
    scope: Scope
    time: dt.datetime | None
    text: str
    score: float
    session: str = ""
    speaker: str = ""
    matched: tuple[str, ...] = ()
    note: Note | None = None
    project: str = ""


def note_of(passage: Passage, book: notes.Notebook) -> Note | None:
    if passage.source == "note":
        return book.live.get(passage.id)
    retired = book.retired if passage.source == "archive" else ()
    return next((note for note in retired if passage.key == f"archive:{note.id}:{note.date}:{note.until}"), None)


def hit_of(context: Context, match: Match) -> Hit:
    passage, layer, text = match.passage, match.layer, match.excerpt
    if passage.source == "task" and (task := tasks.read(layer).get(passage.id)):
        text = redact(tasks.timeline(task, context.settings.spoken_language, last=8))
    note = note_of(passage, notes.read(layer)) if passage.source in ("note", "archive") else None
    return Hit(
        *(passage.id, passage.source, layer.scope, passage.time, text, match.score, passage.session, passage.speaker),
        *(tuple(match.matched), note, str(layer.project or "")),
    )


def query_text(text: object) -> str:
    if not isinstance(text, str):
        raise DshMemoryError("input.noText")
    return well_formed(turns.clip(text, MAX_QUERY_CHARS))


def may_see(context: Context, session: str | None) -> Keep:
    """What an explicit search shows. `session` is the conversation that asks, and None is the owner."""
    # The test runs for each of thousands of candidates, so it looks at each file once.
    book_of, is_logged = cache(notes.read), cache(lambda layer, day: layer.stamp(turns.log_file(day)) is not None)

    def keep(passage: Passage, layer: Layer) -> bool:
        is_draft = passage.source == "episode" and not passage.recallable
        if is_draft and passage.time and layer.settings.raw_enabled and is_logged(layer, passage.time.date()):
            return False  # it only stands in for its turn once that has expired
        if passage.source == "task" and not context.settings.task_tracking:
            return False
        if not context.is_public or session is None:
            return True
        note = note_of(passage, book_of(layer))
        return note.trust == "published" if note else bool(session) and passage.session == session

    return keep


def search(
    context: Context,
    query: str,
    layers: Sequence[Layer],
    *,
    limit: int,
    now: dt.datetime | None = None,
    session: str | None = None,
    prefix: bool = False,
) -> list[Hit]:
    if type(limit) is not int or not 1 <= limit <= _MOST_HITS:
        raise DshMemoryError("input.choice", name="limit", value=str(limit)[:40], allowed=f"1..{_MOST_HITS}")
    moment, keep = context.local(now) if now else context.now(), may_see(context, session)
    found = context.finder.search(layers, query_text(query), now=moment, limit=limit, keep=keep, prefix=prefix)
    return [hit_of(context, match) for match in found]


def may_inject(context: Context, note: Note, today: dt.date) -> bool:
    only_published = context.is_public or context.settings.auto_recall_trust == "published"
    return not has_lapsed(note, today) and (note.trust == "published" or not only_published)


def muted(context: Context) -> set[str]:
    """The turns that a removed note came from and what was written from them, as message keys and section ids."""
    ledgers = [ledger.read(layer) for layer in context.layers]

    def trace() -> set[str]:
        said = [item for known in ledgers for note_id in known.removed for item in known.evidence.get(note_id, ())]
        found = _turns_of(said)
        written = sections.read(context.project).values() if found else ()
        while fresh := {s.id for s in written if not s.file.startswith("episodes/") and found & {*s.sources}} - found:
            found |= fresh
        return found

    return context.project.remember("muted", (*ledgers, context.project.stamp(sections.FILE)), trace)


def _deleted_by_hand(layer: Layer) -> set[str]:
    """The turns behind notes that a person has deleted or reworded in a file. A branch switch is no such thing."""
    known, book = ledger.read(layer), notes.read(layer)

    def trace() -> set[str]:
        gone = [known.latest[key] for key in known.placed - book.live.keys()]
        files = {note.id: "MEMORY.md" if note.place == "published" else layer.note_file(note.kind) for note in gone}
        switchable = {name for name in set(files.values()) if layer.project and removals.travels(layer, name)}
        return _turns_of(
            item for key, name in files.items() if name not in switchable for item in known.evidence.get(key, ())
        )

    return layer.remember("deleted by hand", (known, book), trace)


def _turns_of(evidence: Iterable[Evidence]) -> set[str]:
    return {name for e in evidence for name in (e.key, episodes.section_id(e.session, e.turn) if e.turn else e.key)}


def may_recall(context: Context, session: str, today: dt.date) -> Keep:
    """What automatic recall may bring up, whatever the conversation has been given."""
    visible, book_of = may_see(context, session), cache(notes.read)
    hidden = [muted(context), *map(_deleted_by_hand, context.layers)]

    def keep(passage: Passage, layer: Layer) -> bool:
        if passage.source == "note":
            note = note_of(passage, book_of(layer))
            return note is not None and may_inject(context, note, today)
        names = (passage.id, passage.key.removeprefix("message:"), episodes.section_id(passage.session, passage.turn))
        return (
            context.settings.auto_recall_trust == "all"
            and all(found.isdisjoint(names) for found in hidden)
            and visible(passage, layer)
        )

    return keep


def note_line(note: Note, marks: Mapping[str, Remark], text: str = "") -> str:
    """`marks` are from `remarks.read`."""

    def words(said: Evidence) -> str:
        return f"“{render.inert(episodes.shorten(said.quote, 200))}”"

    line, remark = render.note_line(note, text), marks.get(note.id, Remark())
    if remark.rests_on and note.trust == "inferred":
        line += f" ({remark.doubt}; rests on {words(remark.rests_on)})"
    if (newer := remark.disputed_by) and remark.dispute:
        # A model's wording that no check has passed stays out of a line that is not fenced.
        what = render.inert(episodes.shorten(newer.text, 200)) if newer.trust == "quoted" else f"note {newer.id}"
        line += f" (disputed: on {remark.dispute.time.date()} the user said {words(remark.dispute)}; newer: {what})"
    return line


def is_quoted(hit: Hit) -> bool:
    return hit.note is None or hit.note.trust == "inferred" or hit.source == "archive"


def for_model(
    context: Context, heading: str, hits: Sequence[Hit], budget: int, *, with_sessions: bool = False
) -> tuple[str, list[Hit]]:
    """The hits as the model gets them, and those that fit. Long passages are shortened before a hit is dropped."""
    marks = remarks.read(context)

    def line(hit: Hit, text: str) -> str:
        if hit.note:
            return note_line(hit.note, marks, text)
        return render.passage_line(hit.source, hit.time, hit.speaker, text, hit.session if with_sessions else "")

    for count in range(len(hits), 0, -1):
        for longest in (2000, 800, 400, 240, 120):
            lines = [(is_quoted(hit), line(hit, _around(hit, longest))) for hit in hits[:count]]
            plain, fenced = ([line for quoted, line in lines if quoted is wanted] for wanted in (False, True))
            text = render.block(heading, plain, fenced)
            if len(text) <= budget:
                return text, list(hits[:count])
    return "", []


def _around(hit: Hit, longest: int) -> str:
    """At most `longest` characters that include the first match; of a task, its title and its latest events."""
    text = hit.text
    if len(text) <= longest:
        return text
    if hit.source == "task":
        return turns.clip(text, longest)
    first = min((found for word in hit.matched if (found := text.find(word)) >= 0), default=0)
    start = max(0, min(first - longest // 4, len(text) - longest))
    return ("…" if start else "") + episodes.shorten(text[start:], longest)
