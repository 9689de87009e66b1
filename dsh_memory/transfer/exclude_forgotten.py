"""Taking out of an import what the user has had forgotten or switched off, and masking its secrets."""

from __future__ import annotations

import datetime as dt
from collections import Counter
from collections.abc import Iterable
from itertools import chain

import msgspec
from msgspec.structs import replace

from dsh_memory.core.context import Context
from dsh_memory.learn.proposals import label, words
from dsh_memory.store import blocks, disk, episodes, markdown, notes, work
from dsh_memory.store.exclusions import Exclusions
from dsh_memory.store.ledger import Change
from dsh_memory.store.records import Evidence, Logged, Note, parse_message_key
from dsh_memory.text.redact import redact
from dsh_memory.transfer.batch import IncomingNote, Item, LayerImport

# For what has no time of its own: any forgetting came after it.
_LONG_AGO = dt.datetime(1970, 1, 2, tzinfo=dt.timezone.utc)


def masked(text: str) -> str:
    """Markdown without secrets. Block markers are left alone, as their ids look like keys."""

    def mask(part: blocks.Part) -> str:
        lines = markdown.lines_of(part.raw)
        return lines[0] + redact("".join(lines[1:-1])) + lines[-1] if part.id else redact(part.raw)

    return "".join(map(mask, blocks.split(text)[0]))


class ImportFilter:
    """Follows a forgotten thing as `forget` does: from messages to their replies, notes and prose."""

    def __init__(self, context: Context, excluded: Exclusions, dropped: Counter[Item]) -> None:
        self.context, self.excluded, self.dropped = context, excluded, dropped
        self.messages: set[str] = set()
        self.notes: set[str] = set()
        self.sections: set[str] = set()

    def apply_to(self, layer_import: LayerImport) -> None:
        self._filter_messages(layer_import)
        self._filter_notes(layer_import)
        self._filter_tasks(layer_import)
        self._filter_sections(layer_import)
        documents = {name: self._document(name, text) for name, text in layer_import.documents.items()}
        layer_import.documents = {name: text for name, text in documents.items() if text.strip(f"{markdown.BOM} \r\n")}
        layer_import.sections = [section for section in layer_import.sections if section.id not in self.sections]
        layer_import.foreign_lines = {name: self._lines(lines) for name, lines in layer_import.foreign_lines.items()}

    def _filter_messages(self, layer_import: LayerImport) -> None:
        every = {message.key: message for message in (*layer_import.queued, *layer_import.logged)}
        asked: dict[str, Logged] = {}  # by conversation, the excluded message that the assistant is answering
        for key, message in every.items():
            said = replace(message, time=self.context.local(message.time))
            before = asked.pop(said.session, None)
            continues = before is not None and before.turn == said.turn and (said.turn or said.is_assistant)
            blocked = self.excluded.blocks(said)
            if blocked or (continues and said.is_assistant):
                self.messages.add(key)
                self.sections |= {
                    episodes.section_id(said.session, said.turn),
                    work.id_of(said.session, said.turn, said.time),
                }
            if continues or (blocked and not said.is_assistant):
                asked[said.session] = said
        self.dropped["messages"] += len(self.messages & every.keys())
        layer_import.logged = [message for message in layer_import.logged if message.key not in self.messages]
        layer_import.queued = [message for message in layer_import.queued if message.key not in self.messages]

    def _blocks(self, item: Evidence) -> bool:
        time = self.context.local(item.time)
        return (
            item.key in self.messages
            or self.excluded.blocks_source(item.session, item.message, time)
            or self.excluded.blocks_text(item.quote, time)
        )

    def _evidence(self, items: Iterable[Evidence]) -> tuple[Evidence, ...]:
        return tuple(replace(item, quote=redact(item.quote)) for item in items if not self._blocks(item))

    def _topic(self, topic: str) -> str:
        return "" if not topic or self.excluded.blocks_text(topic) else label(topic)

    def _filter_notes(self, layer_import: LayerImport) -> None:
        versions = [incoming.note for incoming in layer_import.notes]
        versions += (note for made in layer_import.changes for note in (made.before, made.after) if note)
        evidence: dict[str, list[Evidence]] = {}
        for each in chain[IncomingNote | Change](layer_import.notes, layer_import.changes):
            evidence.setdefault(each.note.id, []).extend(each.evidence)
        for note in set(versions):
            quotes = evidence.get(note.id, [])
            rests_on_nothing = note.trust != "user" and quotes and all(map(self._blocks, quotes))
            # A note may say in other words what its quote does.
            rewords = any(self.excluded.blocks_text(item.quote, self.context.local(item.time)) for item in quotes)
            if rests_on_nothing or rewords or self.excluded.blocks_text(note.text):
                self.notes.add(note.id)
        kept = [incoming for incoming in layer_import.notes if incoming.note.id not in self.notes]
        self.dropped["notes"] += len(layer_import.notes) - len(kept)
        layer_import.notes = [replace(a, evidence=self._evidence(a.evidence), topic=self._topic(a.topic)) for a in kept]
        layer_import.changes = [
            self._change(made, layer_import) for made in layer_import.changes if made.note.id not in self.notes
        ]

    def _change(self, made: Change, layer_import: LayerImport) -> Change:
        def clean(note: Note | None) -> Note | None:
            if note is None or note.id in self.notes:
                return None
            text = redact(note.text)
            return replace(
                note, id=note.id if text == note.text else notes.note_id(text), text=text, scope=layer_import.scope
            )

        evidence, topic = self._evidence(made.evidence), self._topic(made.topic)
        cues = words([cue for cue in made.cues if not self.excluded.blocks_text(cue)])
        return replace(
            made, before=clean(made.before), after=clean(made.after), evidence=evidence, topic=topic, cues=cues
        )

    def _filter_tasks(self, layer_import: LayerImport) -> None:
        kept = [
            replace(event, title=redact(event.title), project=redact(event.project), evidence=said)
            for event in layer_import.tasks
            if not self.excluded.blocks_text(f"{event.project} {event.title}")
            for said in self._evidence([event.evidence])
        ]
        self.dropped["tasks"] += len(layer_import.tasks) - len(kept)
        layer_import.tasks = kept

    def _is_blocked_source(self, key: str) -> bool:
        session, message = parse_message_key(key)
        return key in self.messages or self.excluded.blocks_source(session, message, _LONG_AGO)

    def _filter_sections(self, layer_import: LayerImport) -> None:
        for text in layer_import.documents.values():
            parts = (part for part in blocks.split(text)[0] if part.id)
            self.sections |= {part.id for part in parts if self.excluded.blocks_text(markdown.unescape(part.body))}
        for section in layer_import.sections:
            if self.excluded.blocks_text(" ".join((*section.keywords, *section.cues))) or any(
                map(self._is_blocked_source, section.sources)
            ):
                self.sections.add(section.id)
        while fresh := {s.id for s in layer_import.sections if self.sections.intersection(s.sources)} - self.sections:
            self.sections |= fresh

    def _is_blocked_session(self, session: str) -> bool:
        return self.excluded.blocks_source(session, "", _LONG_AGO)

    def _document(self, name: str, text: str) -> str:
        session = episodes.session_of(name) if name.startswith(("episodes/", "short-term/")) else ""
        kept: list[str] = []
        for part in blocks.split(text)[0] if not (session and self._is_blocked_session(session)) else ():
            if not part.id:
                kept += (entry.raw for entry in markdown.parse(part.raw) if not self._is_blocked_entry(session, entry))
            elif part.id not in self.sections:
                kept.append(part.raw)
        self.dropped["documents"] += "".join(kept) != text
        return masked("".join(kept))

    def _is_blocked_entry(self, session: str, entry: markdown.Entry) -> bool:
        episode = episodes.episode_of(entry, self.context.settings.zone) if session else None
        if episode and episodes.section_id(session, episode.turn) in self.sections:
            return True
        if session and (done := work.of_entry(session, entry, self.context.settings.zone)) and done.id in self.sections:
            return True
        return self.excluded.blocks_text(entry.text or entry.raw)

    def _lines(self, lines: list[bytes]) -> list[bytes]:
        """Another plugin's lines, whose fields we don't know: any string may be the text, or name the conversation."""
        kept = []
        for line in lines:
            value = disk.decode_line(line, dict)
            strings = list(disk.strings_in(value))
            if self.excluded.blocks_text(" ".join(strings)) or any(map(self._is_blocked_session, strings)):
                self.dropped["messages"] += 1
            else:
                clean = _masked_value(value)
                kept.append(line if clean == value else msgspec.json.encode(clean))
        return kept


def _masked_value(value: object) -> object:
    if isinstance(value, dict):
        return {key: _masked_value(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_masked_value(item) for item in value]
    return redact(value) if isinstance(value, str) else value
