"""What a `forget` must take: from the thing itself to its sources, and from those to what was written from them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import Literal

from msgspec.structs import replace

from dsh_memory.core.context import Context
from dsh_memory.store import (
    blocks,
    episodes,
    journals,
    ledger,
    markdown,
    notes,
    outline,
    receipts,
    scrub,
    sections,
    tasks,
    topics,
    work,
)
from dsh_memory.store.layer import DREAMS, PUBLISHED, Layer
from dsh_memory.store.records import Evidence, Logged, Note
from dsh_memory.store.scrub import ForgetSet, conversation_in
from dsh_memory.store.sweep import Prefilter, may_hold, records
from dsh_memory.text import phrases
from dsh_memory.text.redact import MARKER, redact
from dsh_memory.text.strings import folded
from dsh_memory.text.terms import terms

Target = Literal["text", "note", "session"]
_NOTE_ID = re.compile("[0-9a-f]{6,10}")  # fewer digits could be a code that is to be forgotten


def _changes(layer: Layer, prefilter: Prefilter) -> list[ledger.Change]:
    return [made for made in records(layer, [ledger.FILE], ledger.Change, prefilter) if made.before or made.after]


def _sections(layer: Layer, prefilter: Prefilter) -> Iterator[sections.Section]:
    return sections.unpacked(records(layer, [sections.FILE], sections.Line, prefilter))


def _versions(changes: Iterable[ledger.Change]) -> set[Note]:
    return {note for made in changes for note in (made.before, made.after) if note}


def _messages(layer: Layer, keys: Iterable[str]) -> Iterator[Logged]:
    """All that the logs have of the conversations that these keys name."""
    sessions = set(map(conversation_in, keys))
    found = records(layer, scrub.log_files(layer) if sessions else (), Logged, Prefilter(keys=sessions))
    return (message for message in found if message.session in sessions)


def resolve_target(context: Context, layers: list[Layer], target: str) -> tuple[Target, ForgetSet]:
    named = _named(layers, target) if _NOTE_ID.fullmatch(target) else {}
    if len(named) == 1:
        for layer in layers * 2:  # a note may have been edited, moved, and edited again
            _add_earlier_wordings(layer, named)
        # A line is known by the hash of its masked text, which is not the id of a note that is older than its mask.
        named |= {notes.note_id(text): text for text in map(redact, named.values()) if MARKER in text}
        wordings = {folded(text).rstrip(".。!") for text in named.values()}
        # A very short note, such as "ok", would match everywhere.
        return "note", ForgetSet({phrase for phrase in wordings if len(phrase.encode()) >= 8}, notes=named)
    if receipts.receipts(context.state_dir, target) or any(_has_session(layer, target) for layer in layers):
        return "session", ForgetSet(session=target)
    return "text", ForgetSet({phrases.phrase_of(target)})


def _named(layers: list[Layer], prefix: str) -> dict[str, str]:
    """Only a note that was typed into a file is missing from the ledger, so the files are parsed last."""
    logged = (note for layer in layers for note in _versions(_changes(layer, Prefilter(keys=[prefix]))))
    typed = (note for layer in layers for name in notes.files(layer) for note in notes.in_file(layer, name))
    found = {note.id: note.text for note in logged if note.id.startswith(prefix)}
    return found or {note.id: note.text for note in typed if note.id.startswith(prefix)}


def _has_session(layer: Layer, session: str) -> bool:
    prefilter = Prefilter(keys=[session])
    written = _sections(layer, prefilter)
    return (
        bool(layer.stamp(episodes.file_of(session)))
        or f"short-term/{session}.md" in layer.names("short-term")
        or any(item.session == session for made in _changes(layer, prefilter) for item in made.evidence)
        or any(key.startswith(f"{session}#") for section in written for key in section.sources)
        or any(_messages(layer, [f"{session}#"]))
    )


def _holding(layer: Layer, texts: Iterable[str]) -> list[str]:
    """The note files that may have a line with one of these texts. A masked secret stands there unmasked."""
    # A note's context may stand on other lines.
    ends = (text.removeprefix(outline.context_in(text, outline.colons(text))) for text in texts)
    prefilter = Prefilter(folded(text.partition("[redacted")[0]) for text in ends)
    return [name for name in notes.files(layer) if layer.stamp(name) and may_hold(str(layer.path(name)), prefilter)]


def _add_earlier_wordings(layer: Layer, named: dict[str, str]) -> None:
    """They are the same note, whether it was edited by a command or in its file."""
    known: set[str] = set()
    while named.keys() - known:
        known = set(named)
        changes = _changes(layer, Prefilter(keys=known))
        edited = (made.before for made in changes if made.action == "edit" and made.note.id in known)
        named.update((old.id, old.text) for old in edited if old)
        ours = {m.after.id for m in changes if m.after and not (m.before and m.before.id == m.after.id)}
        filed = (
            n for name in _holding(layer, map(named.__getitem__, known - ours)) for n in notes.in_file(layer, name)
        )
        for typed in {note for note in (*_versions(changes), *filed) if note.id in known - ours}:
            named.update((old.id, old.text) for old in _overwritten(layer, typed))


def _overwritten(layer: Layer, typed: Note) -> list[Note]:
    """Of the notes that a person took out of a file, those like this line, or else the only one of its day."""
    known, words = ledger.read(layer), set(terms(typed.text))
    gone = [known.latest[key] for key in known.placed - notes.read(layer).live.keys()]
    alike = [old for old in gone if 2 * len(words & (theirs := set(terms(old.text)))) > min(len(words), len(theirs))]
    of_its_day = [old for old in gone if (old.kind, old.date) == (typed.kind, typed.date)]
    return alike or (of_its_day if len(of_its_day) == 1 else [])


def trace(context: Context, found: dict[Layer, set[str]], aimed: ForgetSet, kind: Target) -> dict[Layer, ForgetSet]:
    """What goes from each layer, given its files that may hold the thing.

    The layers share the notes, but the ids of messages and sections are their own.
    """
    forgotten = {
        layer: replace(aimed, messages=set(), episodes=set(), blocks=set(), files=set(names), trimmed={})
        for layer, names in found.items()
    }
    projects = [layer for layer in found if layer.scope == "project"]
    shared = forgotten.get(context.global_layer) or replace(aimed, messages=set())
    for layer, own in forgotten.items():
        said = records(layer, own.files.intersection(scrub.log_files(layer)), Logged, aimed.prefilter())
        own.messages |= {m.key for m in said if m.session == aimed.session or aimed.is_in(m.text)}
        _add_replies(layer, own)
    shared.messages.update(*(forgotten[layer].messages for layer in projects))
    sources = {layer: _trace_notes(layer, forgotten[layer], kind) for layer in found}
    given = receipts.given_to(context.state_dir, aimed.notes.keys())
    for layer, own in forgotten.items():
        events = records(layer, [tasks.FILE], tasks.TaskEvent, own.prefilter())
        quoted = [*sources[layer], *(event.evidence for event in events if own.covers(event.evidence))]
        # A global note's evidence does not name its project, and imported ids may recur in several.
        elsewhere = sources.get(context.global_layer, []) if layer in projects else []
        times = {m.key: m.time.timestamp() for m in _messages(layer, (item.key for item in elsewhere))}
        quoted += (item for item in elsewhere if times.get(item.key) in (None, item.time.timestamp()))
        own.messages |= {item.key for item in quoted}
        own.messages |= _echoes(layer, given)
        _add_replies(layer, own)
        own.episodes.update(*(_episodes_of(layer, item) for item in quoted))
    shared.messages.update(*(forgotten[layer].messages for layer in projects))
    for layer, own in forgotten.items():
        own.files.update(_holding(layer, aimed.notes.values()))
        trace_sections(layer, own)
        if (sources[layer] or own.blocks) and layer.stamp(topics.FILE):
            # Its topics may paraphrase. The next change writes it again, which here would take reading everything.
            own.files.add(topics.FILE)
    return forgotten


def _trace_notes(layer: Layer, forgotten: ForgetSet, kind: Target) -> list[Evidence]:
    """Adds the notes that hold the thing or may reword it, and returns the messages that they came from."""
    words = {word for phrase in forgotten.phrases for word in terms(phrase)}
    keys = (forgotten.session, *forgotten.notes, *map(conversation_in, forgotten.messages))
    versions = _versions(_changes(layer, Prefilter(forgotten.phrases | forgotten.chosen, keys, near=True)))
    versions.update(*(notes.in_file(layer, name) for name in forgotten.files.intersection(notes.files(layer))))
    changes = _changes(layer, Prefilter(keys=(note.id for note in versions)))
    evidence: dict[str, list[Evidence]] = {}
    for made in changes:
        evidence.setdefault(made.note.id, []).extend(made.evidence)
    written_there = {made.note.id for made in changes if made.session == forgotten.session and made.before is None}
    # The check has seen that these say no more than their own words show.
    plain = {
        n.id for n in versions | _versions(changes) if n.trust != "inferred" and n.place not in ("held", "rejected")
    }
    hits: dict[str, str] = {}
    for note in versions:
        covered = [forgotten.covers(item) for item in evidence.get(note.id, [])]
        hit = forgotten.is_in(note.text)
        if kind == "session":
            # A note that was also said elsewhere, or that the user typed, only loses that evidence.
            hit = all(covered) and (note.id in written_there or (note.trust != "user" and any(covered)))
        elif kind == "text" and not hit and (any(covered) or phrases.codes(words)):
            shared = words.intersection(terms(note.text))
            from_it_alone = any(covered) and all(covered)
            hit = (bool(words) and shared == words) or (from_it_alone and (bool(shared) or note.id not in plain))
        if hit:
            hits[note.id] = note.text
    _add_earlier_wordings(layer, hits)
    forgotten.notes.update(hits)
    return [
        item
        for made in _changes(layer, forgotten.prefilter())
        for item in made.evidence
        if made.note.id in forgotten.notes or forgotten.covers(item)
    ]


def _echoes(layer: Layer, given: dict[str, set[str]]) -> set[str]:
    """Where we gave a note to the model, its answer may hold the gist: "It is 4417"."""
    gists = {text: set(terms(text)) for texts in given.values() for text in texts}
    found = set()
    for message in _messages(layer, (f"{session}#" for session in given)):
        words = set(terms(message.text)) if message.is_assistant else set()
        for gist in map(gists.__getitem__, given[message.session]):
            if phrases.codes(gist) & words or (len(gist) > 1 and gist <= words):
                found.add(message.key)
    return found


def _add_replies(layer: Layer, forgotten: ForgetSet) -> None:
    """The assistant's replies to a forgotten message may say the same in other words."""
    answering: dict[str, Logged] = {}
    for message in _messages(layer, forgotten.messages):
        asked = answering.get(message.session)
        if message.is_assistant and asked and asked.turn == message.turn:
            forgotten.messages.add(message.key)
        elif message.key in forgotten.messages and not message.is_assistant:
            answering[message.session] = message
        elif not message.turn:
            answering.pop(message.session, None)
        if message.key in forgotten.messages:
            forgotten.episodes |= _episodes_of(layer, message)


def _episodes_of(layer: Layer, said: Logged | Evidence) -> set[str]:
    """An imported message has no turn number, so its line is the last that begins no later than it does."""
    lines = [] if said.turn else episodes.read(layer, said.session)
    begun = max((line.time for line in lines if line.time.timestamp() <= said.time.timestamp()), default=None)
    numbers = [said.turn] if said.turn else [line.turn for line in lines if line.time == begun]
    return {work.id_of(said.session, said.turn, said.time), *(episodes.section_id(said.session, n) for n in numbers)}


def trace_sections(layer: Layer, forgotten: ForgetSet) -> None:
    """A diary or a journal comes from messages, and a dream or review from journals. An episode is its turn's alone."""
    found, written, asked = set(_matching_sections(layer, forgotten)), dict[str, sections.Section](), set[str]()
    batches, origins = set[str](), set(forgotten.messages)
    while keys := {forgotten.session, *map(conversation_in, found | batches | origins)} - asked - {""}:
        asked |= keys
        for section in _sections(layer, Prefilter(keys=keys)):
            earlier = written.get(section.id, section).sources
            written[section.id] = replace(section, sources=tuple({*earlier, *section.sources}))
        cited = (key for section in written.values() for key in section.sources)
        forgotten.messages |= {key for key in cited if forgotten.session and key.startswith(f"{forgotten.session}#")}
        # Once the turns have expired, a passage that names the thing is all that leads to its siblings.
        leading = (name for name in found & written.keys() if not name.startswith("handoff-"))
        batches |= {key for name in leading for key in written[name].sources if _is_batch(key)}
        origins = forgotten.messages.union(*(written[key].sources for key in batches & written.keys()))
        while fresh := {s.id for s in written.values() if _follows(s, forgotten, origins, found)} - found:
            found |= fresh
    forgotten.episodes |= {key for key in found if key.startswith("episode:")}
    forgotten.episodes |= {key for key in written if forgotten.session and conversation_in(key) == forgotten.session}
    forgotten.blocks |= found
    names = {name for key in found & written.keys() for name in _copies(written[key])}
    for session in {forgotten.session, *map(conversation_in, forgotten.episodes)} - {""}:
        names.update(scrub.conversation_files(session))
    forgotten.files |= {name for name in names if re.fullmatch(r"[^\\:]+\.md", name) and layer.stamp(name)}


def _is_batch(key: str) -> bool:
    return key.startswith(sections.BATCH)


def _follows(section: sections.Section, forgotten: ForgetSet, origins: set[str], found: set[str]) -> bool:
    if section.id.startswith("episode:"):
        return not forgotten.messages.isdisjoint(section.sources)
    return any(key in origins or key in found for key in section.sources)


def _copies(section: sections.Section) -> tuple[str, ...]:
    day = journals.day_in(section.id)
    kept = (
        (*journals.day_files(day), *journals.week_files(day), DREAMS, f"history/dreams/{day:%Y-%m}.md") if day else ()
    )
    return section.file, *kept


def _matching_sections(layer: Layer, forgotten: ForgetSet) -> Iterator[str]:
    for name in forgotten.files if forgotten.phrases else ():
        for part in blocks.read(layer, name) if name.endswith(".md") and name != PUBLISHED else ():
            if name.startswith("episodes/"):
                lines = (entry for entry in markdown.parse(part.raw) if forgotten.is_in(entry.text))
                summaries = (line for entry in lines if (line := episodes.episode_of(entry, layer.settings.zone)))
                yield from (episodes.section_id(episodes.session_of(name), line.turn) for line in summaries)
            elif (key := journals.source_id(name, part)) and scrub.is_in_block(part, forgotten):
                yield key
