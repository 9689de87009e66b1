"""Reading a memory folder: ours, another plugin's, or one layer of an export."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from msgspec.structs import replace

from dsh_memory.i18n import DshMemoryError, Notice
from dsh_memory.store import blocks, disk, exclusions, ledger, markdown, notes, outside_files, sections, tasks, topics
from dsh_memory.store.layer import PUBLISHED, Layer
from dsh_memory.store.records import KINDS, Kind, Logged, Note
from dsh_memory.store.scaffold import FORMAT
from dsh_memory.text.strings import first_few
from dsh_memory.transfer.batch import ImportSource, IncomingNote, LayerImport, escape_filename


def read_folder(folder: Path, target: Layer, only: Collection[str] = ()) -> ImportSource:
    """`only` holds keys of an earlier import's `left_out`, to read just those files again."""
    paths = {
        escape_filename(name): path
        for name, path in (outside_files.beside(folder) | outside_files.listing(folder)).items()
    }
    version = outside_files.read(paths[".format"]).decode("utf-8-sig", "replace").strip() if ".format" in paths else ""
    if version not in ("", str(FORMAT)):
        raise DshMemoryError("store.format", path=str(folder), version=version[:20])
    import_source = ImportSource("folder")
    files = {name: outside_files.read(path) for name, path in paths.items() if outside_files.is_memory_name(name)}
    files = {name: data for name, data in files.items() if not only or f"{folder}/{name}" in only}
    layer_import = add_layer(import_source, files, target, str(folder))
    layer_import.logged, layer_import.queued = (
        [replace(m, imported=True) for m in ms] for ms in (layer_import.logged, layer_import.queued)
    )
    import_source.remarks += unread(name for name in paths if name not in files)
    return import_source


def unread(names: Iterable[str]) -> list[Notice]:
    """Names the Markdown among files that are passed over, which a person might believe to be in memory."""
    others = [name for name in names if name.endswith(".md") and name != "README.md"]
    return [Notice("import.others", {"count": len(others), "names": first_few(others)})] if others else []


def add_layer(import_source: ImportSource, files: Mapping[str, bytes], target: Layer, origin: str) -> LayerImport:
    """Adds one layer's `files` to the import. Messages name them as lying in `origin`."""
    layer_import, found = LayerImport(target.scope), []
    known = ledger.Ledger(disk.decode_lines(files.get(ledger.FILE, b""), ledger.Change), "")
    for name, data in files.items():
        try:
            if name.endswith(".md") and name != topics.FILE:
                text = outside_files.markdown_of(data, f"{origin}/{name}")
                found += _read_markdown(layer_import, target, name, text, known)
            elif name.startswith((".raw/", ".pending/")):
                outside_files.check_log(data, f"{origin}/{name}")
                _read_log(layer_import, name, data)
        except DshMemoryError as error:
            import_source.left_out[f"{origin}/{name}"] = error.notice
    layer_import.sections = sections.decode(files.get(sections.FILE, b""))
    layer_import.tasks = disk.decode_lines(files.get(tasks.FILE, b""), tasks.TaskEvent)
    layer_import.exclusions = disk.decode_lines(files.get(exclusions.FILE, b""), exclusions.Exclusion)
    layer_import.changes = known.changes
    book, topic_of = notes.Notebook((note for note, _ in found), known, True), {n.id: topic for n, topic in found}
    for note in (*book.retired, *book.live.values()):
        topic, rivals = known.topics.get(note.id, topic_of.get(note.id, "")), frozenset(known.predecessors(note.id))
        layer_import.notes.append(IncomingNote(note, tuple(known.evidence.get(note.id, ())), topic, rivals=rivals))
    import_source.parts.append(layer_import)
    return layer_import


def note_kind(target: Layer, name: str) -> Kind | None:
    """The kind of a note file or an archive, whichever layer it came from."""
    own_name = name.removeprefix("long-term/")
    return next((kind for kind in KINDS if own_name == f"{kind}.md"), None) or notes.kind_of(target, name)


def _read_markdown(
    layer_import: LayerImport, target: Layer, name: str, text: str, known: ledger.Ledger
) -> list[tuple[Note, str]]:
    """Returns the file's notes with their headings, and puts the rest into the import."""
    if kind := note_kind(target, name):
        entries = filter(notes.is_note, markdown.parse(text))
        return [(notes.note_of(target, name, kind, entry, known), "".join(entry.headings[-1:])) for entry in entries]
    if name != PUBLISHED:
        layer_import.documents[name] = text
        return []
    layer_import.documents[name] = outside_blocks(text)
    return [(note, "") for note in published(target, text)]


def published(target: Layer, text: str) -> list[Note]:
    entries = (entry for part in blocks.split(text)[0] for entry in notes.published_entries(part))
    return [notes.note_of(target, PUBLISHED, "facts", entry) for entry in entries]


def outside_blocks(text: str) -> str:
    return "".join(part.raw for part in blocks.split(text)[0] if not part.id)


def _read_log(layer_import: LayerImport, name: str, data: bytes) -> None:
    for line in data.removeprefix(markdown.BOM.encode()).splitlines():
        if message := disk.decode_line(line, Logged):
            (layer_import.logged if name.startswith(".raw/") else layer_import.queued).append(message)
        elif disk.decode_line(line, dict):  # a torn line was never a memory
            layer_import.foreign_lines.setdefault(name, []).append(line)
