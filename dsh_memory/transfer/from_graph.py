"""Reading the knowledge graph of the reference MCP memory server: one entity or relation a line."""

from __future__ import annotations

from pathlib import Path

from msgspec import Struct, field

from dsh_memory.i18n import Notice
from dsh_memory.store import disk, markdown, notes
from dsh_memory.store.records import Note, Scope
from dsh_memory.text.redact import redact
from dsh_memory.text.strings import one_line
from dsh_memory.transfer import streams
from dsh_memory.transfer.batch import ImportSource, IncomingNote, LayerImport


class _Entity(Struct, tag="entity", rename="camel"):
    name: str
    entity_type: str
    observations: list[str]


class _Relation(Struct, tag="relation", rename="camel"):
    source: str = field(name="from")
    to: str
    relation_type: str


def sentences(line: bytes) -> list[str]:
    """Empty for a line that is no part of a graph. Each names its entity, so that it can stand alone."""
    found: _Entity | _Relation | None = disk.decode_line(line, _Entity) or disk.decode_line(line, _Relation)
    if isinstance(found, _Entity):
        subject = f"{found.name} ({found.entity_type})"
        return [f"{subject}: {said}" for said in found.observations] or [subject]
    return [f"{found.source} {found.relation_type.replace('_', ' ')} {found.to}"] if found else []


def read_file(path: Path, scope: Scope) -> ImportSource:
    """A model wrote it, and nothing says whose words it had, so the notes are inferred."""
    imported, too_long = ImportSource("graph", [part := LayerImport(scope)]), ""
    for number, line in enumerate(streams.lines(path), 1):
        if not (found := sentences(line)) and line.strip():
            imported.leave_out(Notice("import.badLine", {"path": str(path), "line": number}))
        for text in (one_line(redact(sentence)) for sentence in found):
            if len(text) > notes.MAX_NOTE_CHARS:
                too_long += f"{markdown.escape(text)}\n\n"
            else:
                part.notes.append(IncomingNote(Note(notes.note_id(text), "facts", scope, None, text, "inferred")))
    part.documents |= {"history/notes/knowledge-graph.md": too_long} if too_long else {}
    return imported
