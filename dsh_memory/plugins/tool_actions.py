"""What each tool action does, and what it tells the model."""

from __future__ import annotations

from collections.abc import Iterable

from dsh_memory.core.context import Context
from dsh_memory.hookspecs import Call
from dsh_memory.i18n import DshMemoryError, say
from dsh_memory.learn import propose
from dsh_memory.learn.proposals import Proposal
from dsh_memory.memory import context_of
from dsh_memory.notes import edit, reading, remarks
from dsh_memory.recall import lookup, render
from dsh_memory.store import sections
from dsh_memory.store.records import Kind, Note, Scope
from dsh_memory.text.strings import clip, folded, shorten

_RESULT_CHARS = 8000


def _visible(context: Context, notes: Iterable[Note]) -> list[Note]:
    return [note for note in notes if note.trust == "published" or not context.has_shared_audience]


def _named(context: Context, reference: str, *, with_held: bool = False) -> Note:
    """The note with this id, or the only one that holds these words."""
    if not reference.strip():
        raise DshMemoryError("tool.missing", name="id")
    held = edit.held(context) if with_held else []
    notes, words = _visible(context, edit.live(context) + held), folded(reference)
    holding = [note for note in notes if words in folded(note.text)]
    if not holding or any(note.id == reference for note in notes):
        return edit.pick(notes, reference)
    if len(holding) > 1:
        raise DshMemoryError("note.ambiguous", id=reference[:40])
    return holding[0]


def _propose(call: Call, proposal: Proposal) -> str:
    context = context_of(call.memory)
    outcome = propose.propose(context, call.session, call.said, proposal)
    reason, note, doubt = outcome.reason and say("en", f"reason.{outcome.reason}"), outcome.note, outcome.doubt
    if note is None:
        return f"Not saved: {reason}."
    if note.place == "held":
        return f"Not in use yet: it waits for the user's review (/memory review){reason and ': '}{reason}."
    lines = [f"{'Already known' if outcome.result == 'known' else 'Saved'} ({note.scope}):", render.note_line(note)]
    if doubt and doubt.owners:
        lines.append("It is checked against the user's words when this turn ends.")
        lines += (f"Until then, note {old} is marked as disputed." for old in doubt.disputes)
    elif note.trust == "inferred":
        lines.append("The user's words do not show it, so it is marked inferred and is no standing rule.")
    return "\n".join(lines)


def write(call: Call, text: str, kind: Kind, quote: str, accepted: str, scope: Scope | None) -> str:
    return _propose(call, Proposal(text, kind, quote, scope, accepted=accepted))


def replace(call: Call, reference: str, text: str, quote: str, accepted: str) -> str:
    old = _named(context_of(call.memory), reference, with_held=True)
    return _propose(call, Proposal(text, old.kind, quote, old.scope, replaces=(old.id,), accepted=accepted))


def remove(call: Call, reference: str) -> str:
    context = context_of(call.memory)
    note = _named(context, reference)
    edit.remove(context, note.id, note.scope, tool_session=call.session)
    return f"Removed note {note.id}. The user can bring it back with /memory undo."


def _fenced(heading: str, plain: Iterable[str], quoted: Iterable[str]) -> str:
    """As many lines as fit in a tool's result."""
    room, left_out = _RESULT_CHARS, 0
    kept: tuple[list[str], list[str]] = ([], [])
    for lines, target in zip((plain, quoted), kept, strict=True):
        for line in lines:
            room -= len(line)
            target += [line] if room >= 0 else []
            left_out += room < 0
    closing = f"{left_out} more are not shown; memory_search finds them." if left_out else ""
    return render.block(heading, *kept, closing) if any(kept) else "Memory has nothing of that."


def read(call: Call, kind: Kind | None, scope: Scope | None) -> str:
    context = context_of(call.memory)
    notes, marks = _visible(context, call.memory.notes(kind, scope)), remarks.read(context)
    lines = [(note.trust == "inferred", lookup.note_line(note, marks)) for note in notes]
    return _fenced("Saved notes.", (line for weak, line in lines if not weak), (line for weak, line in lines if weak))


def conversation(call: Call, session: str) -> str:
    if context_of(call.memory).has_shared_audience and session != call.session:
        raise DshMemoryError("input.ownerOnly")
    found = call.memory.session(session)
    summary = [f"- {render.inert(line.removeprefix('- '))}" for line in found.episodes.splitlines()] if found else []
    said = (
        [render.passage_line("message", m.time, m.speaker, clip(m.text, 600)) for m in found.messages] if found else []
    )
    return _fenced("A past conversation, newest first.", [], reversed(said or summary))


def prose(call: Call, source: str, text: str, day: str) -> str:
    context = context_of(call.memory)
    if context.has_shared_audience:
        raise DshMemoryError("input.ownerOnly")
    if not text:
        page = reading.page(context, source, day or None)
        return _fenced(f"Your {source}.", [], [render.line([page.day], clip(page.text, 7000))] if page else [])
    edit.checked_text(text)
    # With no message to name, the bare session still lets a forgotten conversation take this with it.
    sources = [m.key for m in propose.recent_messages(context, call.session, call.said) if m.is_human] or [
        f"{call.session}#"
    ]
    with context.editing("tool", [context.project], call.session) as editors:
        sections.add_entry(editors["project"], source, context.now(), text, sources)
    return f"Added to today's {source}."


def search(call: Call, query: str, limit: int, *, all_projects: bool) -> str:
    context = context_of(call.memory)
    if not query.strip():
        raise DshMemoryError("tool.missing", name="query")
    layers = context.every_layer() if all_projects and not context.has_shared_audience else context.layers
    hits = lookup.search(context, query, layers, limit=limit, session=call.session)
    text = lookup.for_model(context, "Found in memory.", hits, _RESULT_CHARS, with_sessions=True)[0]
    return text or "Nothing in memory matches."


def topics(call: Call, query: str, limit: int) -> str:
    context, words = context_of(call.memory), folded(query)
    found = [(topic.name, _visible(context, topic.notes)) for topic in call.memory.topics()]
    marks = remarks.read(context)

    def gist(note: Note) -> str:
        return shorten(note.text, 120) + (" (disputed)" if note.id in marks and marks[note.id].dispute else "")

    lines = [
        render.line([name, f"{len(notes)} notes"], "; ".join(map(gist, notes[:3])))
        for name, notes in found
        if notes and words in folded(" ".join([name, *(note.text for note in notes)]))
    ]
    return _fenced("Topics that rest on the user's own words.", lines[:limit], [])
