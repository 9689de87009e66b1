"""Reading a person's own Markdown: each bullet or paragraph becomes a note."""

from __future__ import annotations

import re
from pathlib import Path
from textwrap import dedent

from msgspec.structs import replace

from dsh_memory.i18n import DshMemoryError
from dsh_memory.store import ledger, markdown, notes, outline, outside_files, passages
from dsh_memory.store.layer import MAX_MARKDOWN_BYTES, PUBLISHED, Layer
from dsh_memory.store.records import Note
from dsh_memory.transfer import from_folder
from dsh_memory.transfer.batch import ImportSource, IncomingNote, LayerImport, escape_filename

SUFFIXES = (".md", ".markdown", ".txt")


def read_file(path: Path, target: Layer) -> ImportSource:
    part = LayerImport(target.scope)
    _add(part, target, path.name, path)
    _tell_apart(part)
    return ImportSource("markdown", [part])


def read_tree(folder: Path, target: Layer, avoid: list[Path]) -> ImportSource:
    """A file that cannot be read is named, and does not keep the others out."""
    part = LayerImport(target.scope)
    imported = ImportSource("markdown", [part])
    visible = {name: path for name, path in outside_files.listing(folder, avoid).items() if "/." not in f"/{name}"}
    files = {escape_filename(name): path for name, path in visible.items() if path.suffix.lower() in SUFFIXES}
    if visible and not files:  # "nothing is new" would say that its files are in memory
        raise DshMemoryError("import.unknown", path=str(folder))
    for name, path in files.items():
        try:
            _add(part, target, name, path)
        except DshMemoryError as error:
            imported.left_out[str(path)] = error.notice
    _tell_apart(part)
    return imported


def _add(part: LayerImport, target: Layer, name: str, path: Path) -> None:
    text = outside_files.markdown_of(outside_files.read(path, MAX_MARKDOWN_BYTES + 1), str(path))
    if (
        outside_files.is_memory_name(name)
        and not from_folder.note_kind(target, name)
        and passages.source_of(name) != "file"
    ):
        part.documents[name] = text  # a diary, a journal or a dream
        return
    if name == PUBLISHED:
        part.notes += map(IncomingNote, from_folder.published(target, text))
        text = from_folder.outside_blocks(text)
    archive = name if notes.kind_of(target, name) else ""
    file_kind, kept, kept_under = from_folder.note_kind(target, name) or outline.kind_named(path.stem), "", ""
    for entry in filter(notes.is_note, markdown.parse(text)):
        if entry.is_verbatim or entry.text.startswith("|") or len(entry.context + entry.text) > notes.MAX_NOTE_CHARS:
            heading = entry.context.rstrip(":： ")
            kept += (f"## {heading}\n\n" if heading != kept_under else "") + dedent(entry.raw).rstrip() + "\n\n"
            kept_under = heading
            continue
        nearest_first = entry.headings[::-1]
        kind = next(filter(None, map(outline.kind_named, nearest_first)), None)
        day = next(filter(None, map(markdown.day_named, (*nearest_first, path.stem))), None)
        note = notes.note_of(target, archive, kind or file_kind or "facts", entry, ledger.Ledger([], ""))
        topic = "".join(
            title for title in nearest_first[:1] if not (outline.kind_named(title) or markdown.day_named(title))
        )
        part.notes.append(IncomingNote(replace(note, date=note.date or day), topic=topic))
    if kept:
        own_name = "history/notes/" + re.sub(r"\W+", "-", name.removesuffix(path.suffix))[-60:] + ".md"
        part.documents[own_name] = part.documents.get(own_name, "") + kept


def _tell_apart(part: LayerImport) -> None:
    """The same words under "Alice" and under "Bob" are two facts, but would have one id."""
    taken: dict[str, Note] = {}
    for position, incoming in enumerate(part.notes):
        note = notes.among(incoming.note, taken) if incoming.note.id in taken else incoming.note
        taken.setdefault(note.id, note)
        part.notes[position] = replace(incoming, note=note)
