"""Search and recall as callers see them: hits that carry their note's trust."""

from __future__ import annotations

import datetime as dt
from collections.abc import Mapping, Sequence

from msgspec import Struct

from dsh_memory.core.context import Context
from dsh_memory.i18n import DshMemoryError
from dsh_memory.notes import remarks
from dsh_memory.notes.remarks import Remark
from dsh_memory.recall import render
from dsh_memory.recall.visibility import may_see, note_of
from dsh_memory.search.excerpt import Match
from dsh_memory.search.query import MAX_QUERY_CHARS as MAX_QUERY_CHARS  # the page refuses a longer one
from dsh_memory.store import notes, tasks
from dsh_memory.store.layer import Layer
from dsh_memory.store.records import Evidence, Note, Scope, Source
from dsh_memory.text.redact import redact
from dsh_memory.text.strings import clip, shorten, well_formed

_MOST_HITS = 1000


class Hit(Struct, frozen=True):
    """One note, message or passage. `text` is the part that matched; `note` is set for a note.

    `cues` are those that it was found by. A message has the `summary` of its exchange, once that is distilled. `newer`
    is a note that has since replaced or disputed what was learnt here.
    """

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
    cues: tuple[str, ...] = ()
    summary: str = ""
    newer: Note | None = None


def hit_of(context: Context, match: Match) -> Hit:
    passage, layer, text = match.passage, match.layer, match.excerpt
    if passage.source == "task" and (task := tasks.read(layer).get(passage.id)):
        text = redact(task.timeline(context.settings.spoken_language, last=8))
    note = note_of(passage, notes.read(layer)) if passage.source in ("note", "archive") else None
    return Hit(
        *(passage.id, passage.source, layer.scope, passage.time, text, match.score, passage.session, passage.speaker),
        *(tuple(match.matched), note, str(layer.project or ""), match.cues, match.summary),
        _newer(context, match),
    )


def _newer(context: Context, match: Match) -> Note | None:
    if match.passage.source == "handoff":
        return remarks.newer_than_conversation(context, match.passage.session)
    if match.passage.source in ("diary", "letter"):
        return remarks.newer_than_section(context, match.passage.id)
    return remarks.newer_than(context, match.sources)


def query_text(text: object) -> str:
    if not isinstance(text, str):
        raise DshMemoryError("input.noText")
    return well_formed(clip(text, MAX_QUERY_CHARS))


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


def note_line(note: Note, marks: Mapping[str, Remark], text: str = "") -> str:
    """`marks` are from `remarks.read`."""

    def words(said: Evidence) -> str:
        return f"“{render.inert(shorten(said.quote, 200))}”"

    line, remark = render.note_line(note, text), marks.get(note.id, Remark())
    if remark.rests_on and note.trust == "inferred":
        line += f" ({remark.doubt}; rests on {words(remark.rests_on)})"
    if (newer := remark.disputed_by) and remark.dispute:
        # A model's wording that no check has passed stays out of a line that is not fenced.
        what = render.inert(shorten(newer.text, 200)) if newer.trust == "quoted" else f"note {newer.id}"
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
        if hit.summary:
            text += f" (in short: {hit.summary})"
        if hit.newer:
            text += render.outdated(hit.newer.text)
        return render.passage_line(hit.source, hit.time, hit.speaker, text, hit.session if with_sessions else "")

    for count in range(len(hits), 0, -1):
        for longest in (2000, 800, 400, 240, 120):
            lines = [(is_quoted(hit), line(hit, _around(hit, longest))) for hit in hits[:count]]
            plain, fenced = ([line for quoted, line in lines if quoted is wanted] for wanted in (False, True))
            text = render.block(heading, plain, fenced)
            if len(text) <= budget:
                return text, list(hits[:count])
    return "", []


def tool_result(context: Context, found: Sequence[Hit | Note]) -> str:
    if hits := [hit for hit in found if isinstance(hit, Hit)]:
        return for_model(context, "Found in memory.", hits, render.RESULT_CHARS, with_sessions=True)[0]
    marks = remarks.read(context)
    lines = [(note.trust == "inferred", note_line(note, marks)) for note in found if isinstance(note, Note)]
    return render.fitted(
        "Saved notes.", *([line for weak, line in lines if weak is wanted] for wanted in (False, True))
    )


def _around(hit: Hit, longest: int) -> str:
    """At most `longest` characters that include the first match; of a task, its title and its latest events."""
    text = hit.text
    if len(text) <= longest:
        return text
    if hit.source == "task":
        return clip(text, longest)
    first = min((found for word in hit.matched if (found := text.find(word)) >= 0), default=0)
    start = max(0, min(first - longest // 4, len(text) - longest))
    return ("…" if start else "") + shorten(text[start:], longest)
