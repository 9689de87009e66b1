"""Reading Markdown, a person's or another agent's: each bullet or paragraph becomes a note."""

from __future__ import annotations

import re
from pathlib import Path, PurePosixPath
from textwrap import dedent

from msgspec.structs import replace

from dsh_memory.i18n import DshMemoryError
from dsh_memory.store import ledger, markdown, notes, outline, outside_files, passages
from dsh_memory.store.layer import MAX_MARKDOWN_BYTES, PUBLISHED, Layer
from dsh_memory.store.records import Note
from dsh_memory.transfer import from_folder
from dsh_memory.transfer.batch import ImportSource, IncomingNote, LayerImport, escape_filename
from dsh_memory.transfer.markdown_formats import File, Reading, claude_memory, cline, cursor, openclaw

SUFFIXES = (".md", ".markdown", ".txt", ".mdc", ".cursorrules", ".clinerules")
_FORMATS = (claude_memory, cursor, openclaw, cline)
# Agents load these themselves, so as notes they would be said twice.
_INSTRUCTIONS = re.compile(r"(AGENTS|CLAUDE|GEMINI)(\.\w+)?\.md|SKILL\.md|copilot-instructions\.md", re.IGNORECASE)


def read_file(path: Path, target: Layer) -> ImportSource:
    imported = ImportSource("markdown", [LayerImport(target.scope)])
    _add(imported, target, path.name, path, frozenset())
    _tell_apart(imported.parts[0])
    return imported


def read_rules(path: Path, target: Layer) -> list[LayerImport]:
    """The preferences in a file that is searched where it lies, but only as prose."""
    found = read_file(path, target).parts[0].notes if path.is_file() and not path.is_symlink() else []
    rules = [incoming for incoming in found if incoming.note.kind == "prefs" and incoming.note.place == "current"]
    return [LayerImport(target.scope, rules)] if rules else []


def read_tree(folder: Path, target: Layer, avoid: list[Path]) -> ImportSource:
    """A file that cannot be read is named, and does not keep the others out."""
    imported = ImportSource("markdown", [LayerImport(target.scope)])
    visible = {name: path for name, path in outside_files.listing(folder, avoid).items() if "/." not in f"/{name}"}
    files = {escape_filename(name): path for name, path in visible.items() if path.suffix.lower() in SUFFIXES}
    if visible and not files:  # "nothing is new" would say that its files are in memory
        raise DshMemoryError("import.unknown", path=str(folder))
    names, passed_over = frozenset(map(str.lower, files)), []
    for name, path in files.items():
        if _INSTRUCTIONS.fullmatch(path.name) or (openclaw.is_workspace(names) and not openclaw.is_memory(name)):
            passed_over.append(name)
            continue
        try:
            _add(imported, target, name, path, names)
        except DshMemoryError as error:
            imported.left_out[str(path)] = error.notice
    imported.remarks += from_folder.unread(passed_over)
    _tell_apart(imported.parts[0])
    return imported


def _add(imported: ImportSource, target: Layer, name: str, path: Path, neighbours: frozenset[str]) -> None:
    part = imported.parts[0]
    text = outside_files.markdown_of(outside_files.read(path, MAX_MARKDOWN_BYTES + 1), str(path))
    own_kind = from_folder.note_kind(target, name)
    if outside_files.is_memory_name(name) and not own_kind and passages.source_of(name) != "file":
        part.documents[name] = text  # a diary, a journal or a dream
        return
    if name == PUBLISHED:
        part.notes += map(IncomingNote, from_folder.published(target, text))
        text = from_folder.outside_blocks(text)
    file, reading = File(PurePosixPath(name), re.sub(r"\r\n?", "\n", text), neighbours), Reading(text)
    for known in _FORMATS:
        if found := known.read(file):
            reading = found
            imported.recognised(known.NAME)
            break
    reading = replace(reading, kind=reading.kind or own_kind or outline.kind_named(path.stem))
    if prose := reading.prose + _add_notes(part, target, name, reading):
        own_name = "history/notes/" + re.sub(r"\W+", "-", name.removesuffix(path.suffix))[-60:] + ".md"
        own_name = reading.prose_name if outside_files.is_memory_name(reading.prose_name) else own_name
        part.documents[own_name] = part.documents.get(own_name, "") + prose


def _add_notes(part: LayerImport, target: Layer, name: str, reading: Reading) -> str:
    """Returns what one line would garble or cannot hold: code, tables and long paragraphs, each under its context."""
    archive, kept, kept_under = name if notes.kind_of(target, name) else "", [], ""
    lead, no_history = [outline.label(reading.lead)] if reading.lead else [], ledger.Ledger([], "")
    for found in filter(notes.is_note, markdown.parse(reading.notes)):
        entry = replace(found, under=(*lead, *found.under))
        if entry.is_verbatim or entry.text.startswith("|") or len(entry.context + entry.text) > notes.MAX_NOTE_CHARS:
            heading = entry.context.rstrip(":： ")
            kept += [f"## {heading}"] * (heading != kept_under) + [dedent(entry.raw).rstrip()]
            kept_under = heading
            continue
        nearest_first = entry.headings[::-1]
        kind = None if lead else next(filter(None, map(outline.kind_named, nearest_first)), None)
        day = next(filter(None, map(markdown.day_named, (*nearest_first, PurePosixPath(name).stem))), None)
        note = notes.note_of(target, archive, kind or reading.kind or "facts", entry, no_history)
        title = "".join(nearest_first[:1])
        topic = "" if outline.says_nothing(title) or markdown.day_named(title) else title
        part.notes.append(IncomingNote(replace(note, date=note.date or day), topic=topic))
    return "".join(f"{piece}\n\n" for piece in kept)


def _tell_apart(part: LayerImport) -> None:
    """The same words under "Alice" and under "Bob" are two facts, but would have one id."""
    taken: dict[str, Note] = {}
    for position, incoming in enumerate(part.notes):
        note = notes.among(incoming.note, taken) if incoming.note.id in taken else incoming.note
        taken.setdefault(note.id, note)
        part.notes[position] = replace(incoming, note=note)
