"""Reading a person's own Markdown: each bullet or paragraph becomes a note."""

from __future__ import annotations

import datetime as dt
import re
from pathlib import Path

from msgspec.structs import replace

from dsh_memory.i18n import LANGUAGES, DshMemoryError, say
from dsh_memory.learn.proposals import label
from dsh_memory.store import markdown, notes, outside_files, passages
from dsh_memory.store.layer import MAX_MARKDOWN_BYTES, PUBLISHED, Layer
from dsh_memory.store.records import KINDS, Kind
from dsh_memory.text.strings import folded
from dsh_memory.transfer import from_folder
from dsh_memory.transfer.batch import ImportSource, IncomingNote, LayerImport, escape_filename

SUFFIXES = (".md", ".markdown", ".txt")
_OTHER_NAMES: dict[str, Kind] = {
    "preference": "prefs",
    "lessons learned": "lessons",
    "喜好": "prefs",
    "教训": "lessons",
}
_NO_SENTENCE = re.compile(r"\s*(```|~~~|\|)")  # code or a table, which one line would garble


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
    file_kind, kept, kept_under = from_folder.note_kind(target, name) or _kind_named(path.stem), "", ""
    for entry, headings in from_folder.headed(text):
        heading = headings[0]
        if _NO_SENTENCE.match(entry.raw) or len(entry.text) > notes.MAX_NOTE_CHARS:
            kept += (f"## {heading}\n\n" if heading != kept_under else "") + entry.raw.rstrip() + "\n\n"
            kept_under = heading
            continue
        kind = next(filter(None, map(_kind_named, headings)), None)
        day = next(filter(None, map(_day_named, headings)), None)
        note = notes.note_of(target, archive, kind or file_kind or "facts", entry)
        note = replace(note, date=note.date or day or _day_named(path.stem))
        part.notes.append(IncomingNote(note, topic="" if _kind_named(heading) or _day_named(heading) else heading))
    if kept:
        own_name = "history/notes/" + re.sub(r"\W+", "-", name.removesuffix(path.suffix))[-60:] + ".md"
        part.documents[own_name] = part.documents.get(own_name, "") + kept


def _tell_apart(part: LayerImport) -> None:
    """The same words under "Alice" and under "Bob" are two facts, but would have one id."""
    topics: dict[str, set[str]] = {}
    for incoming in part.notes:
        if incoming.topic:
            topics.setdefault(incoming.note.id, set()).add(folded(incoming.topic))
    for position, incoming in enumerate(part.notes):
        if incoming.topic and len(topics[incoming.note.id]) > 1:
            text = f"{label(incoming.topic)}: {incoming.note.text}"
            if len(text) <= notes.MAX_NOTE_CHARS:
                part.notes[position] = replace(incoming, note=replace(incoming.note, id=notes.note_id(text), text=text))


def _kind_named(title: str) -> Kind | None:
    names = {say(language, f"kind.{kind}"): kind for kind in KINDS for language in LANGUAGES} | _OTHER_NAMES
    return {name.rstrip("s"): kind for name, kind in names.items()}.get(folded(title[:40]).rstrip("s"))


def _day_named(title: str) -> dt.date | None:
    # Read as the start of a note, so that every spelling of a date counts.
    return markdown.parse(f"- {title} .")[0].date
