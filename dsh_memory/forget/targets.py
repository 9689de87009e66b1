"""What a `forget` must take: from the thing itself to its sources, and from those to what was written from them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Literal

from msgspec.structs import replace

from dsh_memory.core.context import Context
from dsh_memory.store import (
    blocks,
    disk,
    episodes,
    journals,
    ledger,
    markdown,
    notes,
    passages,
    receipts,
    scrub,
    sections,
    tasks,
    turns,
)
from dsh_memory.store.layer import Layer
from dsh_memory.store.records import Evidence, Logged, Note
from dsh_memory.store.scrub import ForgetSet
from dsh_memory.text.strings import folded
from dsh_memory.text.terms import terms

Target = Literal["text", "note", "session"]
_SHORTEST_ID = 6  # fewer digits could be a code that is to be forgotten


def _versions(layer: Layer) -> set[Note]:
    """Every note that the layer has or has had."""
    book = notes.read(layer)
    past = (note for made in ledger.read(layer).changes for note in (made.before, made.after) if note)
    return {*book.live.values(), *book.retired, *past}


def _messages(layer: Layer) -> Iterator[Logged]:
    for name in scrub.log_files(layer):
        yield from disk.decode_lines(layer.data(name), Logged)


def resolve_target(context: Context, layers: list[Layer], target: str) -> tuple[Target, ForgetSet]:
    versions = [note for layer in layers for note in _versions(layer)]
    named = {note.id for note in versions if len(target) >= _SHORTEST_ID and note.id.startswith(target)}
    if len(named) == 1:
        for layer in layers:  # earlier wordings of an edited note are the same note
            for made in reversed(ledger.read(layer).changes):
                if made.action == "edit" and made.before and made.note.id in named:
                    named.add(made.before.id)
        phrases = {folded(note.text).rstrip(".。!") for note in versions if note.id in named}
        # A very short note, such as "ok", would match everywhere.
        return "note", ForgetSet({phrase for phrase in phrases if len(phrase.encode()) >= 8}, notes=named)
    if any(_has_session(layer, target) for layer in layers) or receipts.receipts(context.state_dir, target):
        return "session", ForgetSet(session=target)
    return "text", ForgetSet({folded(target)})


def _has_session(layer: Layer, session: str) -> bool:
    return (
        bool(layer.stamp(episodes.file_of(session)))
        or f"short-term/{session}.md" in layer.names("short-term")
        or any(item.session == session for made in ledger.read(layer).changes for item in made.evidence)
        or any(key.startswith(f"{session}#") for section in sections.read(layer).values() for key in section.sources)
        or any(message.session == session for message in layer.records(turns.PENDING, Logged))
        or bool(turns.of_session(layer, session))
    )


def trace(context: Context, layers: list[Layer], aimed: ForgetSet, kind: Target) -> dict[Layer, ForgetSet]:
    """What goes from each layer. They share the set of notes, but the ids of messages and sections are their own."""
    forgotten = {layer: replace(aimed, messages=set(), episodes=set(), blocks=set()) for layer in layers}
    projects = [layer for layer in layers if layer.scope == "project"]
    shared = forgotten.get(context.global_layer) or replace(aimed, messages=set())
    for layer, found in forgotten.items():
        found.messages |= {m.key for m in _messages(layer) if m.session == aimed.session or aimed.is_in(m.text)}
        _add_replies(layer, found)
    shared.messages.update(*(forgotten[layer].messages for layer in projects))
    sources = {layer: _trace_notes(layer, forgotten[layer], kind) for layer in layers}
    for layer, found in forgotten.items():
        said = [
            *sources[layer],
            *(e.evidence for e in layer.records(tasks.FILE, tasks.TaskEvent) if found.covers(e.evidence)),
        ]
        # A global note's evidence does not name its project, and imported ids may recur in several.
        elsewhere = sources.get(context.global_layer, []) if layer in projects else []
        times = {m.key: m.time.timestamp() for m in _messages(layer)} if elsewhere else {}
        said += (item for item in elsewhere if times.get(item.key) in (None, item.time.timestamp()))
        found.messages |= {item.key for item in said}
        found.episodes |= {episodes.section_id(item.session, item.turn) for item in said if item.turn}
    for layer in projects:
        _add_echoes(context, layer, forgotten[layer])
        _add_replies(layer, forgotten[layer])
    shared.messages.update(*(forgotten[layer].messages for layer in projects))
    for layer, found in forgotten.items():
        trace_sections(layer, found)
    return forgotten


def _trace_notes(layer: Layer, forgotten: ForgetSet, kind: Target) -> list[Evidence]:
    """Adds the notes that hold the thing or may reword it, and returns the messages that they came from."""
    changes = ledger.read(layer).changes
    evidence: dict[str, list[Evidence]] = {}
    for made in changes:
        evidence.setdefault(made.note.id, []).extend(made.evidence)
    words = {word for phrase in forgotten.phrases for word in terms(phrase)}
    written_there = {made.note.id for made in changes if made.session == forgotten.session and made.before is None}
    versions = _versions(layer)
    # The check has seen that these say no more than their own words show.
    plain = {note.id for note in versions if note.trust != "inferred" and note.place not in ("held", "rejected")}
    for note in versions:
        covered = [forgotten.covers(item) for item in evidence.get(note.id, [])]
        hit = forgotten.is_in(note.text)
        if kind == "session":
            # A note that was also said elsewhere, or that the user typed, only loses that evidence.
            hit = all(covered) and (note.id in written_there or (note.trust != "user" and any(covered)))
        elif kind == "text" and not hit and (any(covered) or _numbers(words)):
            shared = words.intersection(terms(note.text))
            from_it_alone = any(covered) and all(covered)
            hit = (bool(words) and shared == words) or (from_it_alone and (bool(shared) or note.id not in plain))
        if hit:
            forgotten.notes.add(note.id)
    return [
        item for key, items in evidence.items() for item in items if key in forgotten.notes or forgotten.covers(item)
    ]


def _numbers(words: set[str]) -> set[str]:
    """Those that are distinctive: a code or an amount, and not a year or a count."""
    return {word for word in words if re.search(r"\d{3}", word) and not re.fullmatch(r"(19|20)\d\d", word)}


def _add_echoes(context: Context, layer: Layer, forgotten: ForgetSet) -> None:
    """Where we gave a note to the model, its answer may hold the gist: "It is 4417"."""
    given = receipts.given_to(context.state_dir, forgotten.notes)
    for message in _messages(layer) if given else ():
        words = set(terms(message.text)) if message.is_assistant and message.session in given else set()
        for text in given[message.session] if words else ():
            gist = set(terms(text))
            if _numbers(gist) & words or (len(gist) > 1 and gist <= words):
                forgotten.messages.add(message.key)


def _add_replies(layer: Layer, forgotten: ForgetSet) -> None:
    """The assistant's reply to a forgotten message may say the same in other words."""
    answering: dict[str, Logged] = {}
    for message in _messages(layer) if forgotten.messages else ():
        asked = answering.get(message.session)
        if message.is_assistant and asked and asked.turn == message.turn:
            forgotten.messages.add(message.key)
        if message.key in forgotten.messages and not message.is_assistant:
            answering[message.session] = message
        elif message.is_assistant or not message.turn:
            answering.pop(message.session, None)
        if message.key in forgotten.messages and message.turn:
            forgotten.episodes.add(episodes.section_id(message.session, message.turn))


def trace_sections(layer: Layer, forgotten: ForgetSet) -> None:
    """A diary or a journal comes from messages, and a dream or review from journals."""
    written, known = layer.records(sections.FILE, sections.Section), sections.read(layer)
    if forgotten.session:
        forgotten.messages |= {
            key for found in written for key in found.sources if key.startswith(f"{forgotten.session}#")
        }
    found = set(_matching_sections(layer, forgotten))
    # Once the turns have expired, a passage that names the thing is all that leads to its siblings.
    batches = {key for name in found & known.keys() for key in known[name].sources if key.startswith(sections.BATCH)}
    origins = forgotten.messages.union(*(known[key].sources for key in batches & known.keys()))
    while fresh := {s.id for s in written if any(key in origins or key in found for key in s.sources)} - found:
        found |= fresh
    forgotten.blocks |= found
    forgotten.episodes |= {key for key in found if key.startswith("episode:")}


def _matching_sections(layer: Layer, forgotten: ForgetSet) -> Iterator[str]:
    for name in passages.markdown_files(layer) if forgotten.phrases else ():
        for part in blocks.read(layer, name):
            if not forgotten.is_in(markdown.unescape(part.body)):
                continue
            if name.startswith("episodes/"):
                session = episodes.session_of(name)
                lines = (line for line in episodes.read(layer, session) if forgotten.is_in(line.text))
                yield from (episodes.section_id(session, line.turn) for line in lines)
            elif name != "MEMORY.md" and (key := journals.source_id(name, part)):
                yield key
