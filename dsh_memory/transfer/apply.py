"""Storing an import. It only adds: where the two sides know the same note, this one's version stands."""

from __future__ import annotations

import heapq
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from msgspec.structs import replace

from dsh_memory.core.context import Context, Editors
from dsh_memory.i18n import DshMemoryError
from dsh_memory.learn import capture
from dsh_memory.store import disk, exclusions, ledger, merge, notes, outside_files, sections, tasks, turns, work
from dsh_memory.store.editor import Editor
from dsh_memory.store.exclusions import Exclusion, Exclusions
from dsh_memory.store.layer import Layer
from dsh_memory.store.records import LIVE, Logged
from dsh_memory.store.transaction import Transaction
from dsh_memory.transfer.batch import ImportCounts, ImportSource, IncomingNote, Item, LayerImport, Progress
from dsh_memory.transfer.exclude_forgotten import ImportFilter, masked

_MESSAGES_PER_COMMIT = 5000  # a live turn waits for the lock no longer than one of these takes


def store_import(
    context: Context, imported: ImportSource, *, dry_run: bool = False, progress: Progress | None = None
) -> ImportCounts:
    """All but the messages is one change, which a damaged file refuses as a whole. The messages follow in parts."""
    counts, parts = ImportCounts(), imported.parts
    context.require_enabled()
    here = context.global_layer.records(exclusions.FILE, Exclusion)
    brought = list(dict.fromkeys(entry for part in parts for entry in part.exclusions))
    own, theirs = set(here), set(brought)
    merged = list(heapq.merge(here, [entry for entry in brought if entry not in own], key=lambda e: e.time.timestamp()))
    counts.new["exclusions"], counts.known["exclusions"] = len(theirs - own), len(theirs & own)
    # An export has obeyed its own exclusions, and may hold what the user has said again since.
    binding = [entry for entry in here if entry not in theirs] if imported.kind == "export" else merged
    import_filter = ImportFilter(context, Exclusions(binding), counts.unwanted)
    for part in parts:
        import_filter.apply_to(part)
    layers = {p.scope: _layer(context, p) for p in parts if _has_more_than_messages(p)}
    layers |= {"global": context.global_layer} if theirs - own else {}
    with _editing(context, list(layers.values()), dry_run) as editors:
        _check_nothing_forgotten(context, here)
        if theirs - own:
            editors["global"].transaction.write(exclusions.FILE, disk.encode_lines(merged))
            here = merged if not dry_run else here
        for part in filter(_has_more_than_messages, parts):
            editor = editors[part.scope]
            is_blank = not (editor.live or editor.ledger.changes or notes.read(editor.layer).retired)
            whole = bool(part.originals) and is_blank and not any(counts.unwanted.values()) and not binding
            if whole:
                _restore(editor, part, imported, counts)
            _store_prose(editor, part, counts)
            _store_records(editor, part, counts)
            _hide(editor, part, counts)
            if not whole:
                _Notes(editor, counts).store(part.notes)
    for part in parts:
        _store_messages(context, part, counts, dry_run, progress, here)
    return counts


def _layer(context: Context, part: LayerImport) -> Layer:
    return context.project if part.scope == "project" else context.global_layer


def _has_more_than_messages(part: LayerImport) -> bool:
    records = (part.changes, part.sections, part.tasks, part.foreign_lines, part.hidden)
    return any((part.notes, part.documents, part.originals, *records))


def _check_nothing_forgotten(context: Context, applied: list[Exclusion]) -> None:
    """The filtering is done outside the lock, so a `forget` may have come in between."""
    if len(context.global_layer.records(exclusions.FILE, Exclusion)) != len(applied):
        raise DshMemoryError("import.overtaken")


@contextmanager
def _editing(context: Context, layers: list[Layer], dry_run: bool) -> Iterator[Editors]:
    if dry_run:
        yield {layer.scope: Editor(Transaction(layer), "import", context.now(), "") for layer in layers}
    else:
        with context.editing("import", layers) as editors:
            yield editors


def _item(incoming: IncomingNote) -> Item:
    return "notes" if incoming.note.place in LIVE else "held" if incoming.note.place == "held" else "retired"


def _restore(editor: Editor, part: LayerImport, imported: ImportSource, counts: ImportCounts) -> None:
    """Put an export's note files and working state into a blank layer as they were, headings and all."""
    transaction = editor.transaction
    for name, data in part.originals.items():
        part.documents.pop(name, None)
        is_free = not transaction.data(name)
        with suppress(DshMemoryError):
            if name.endswith(".md") and (is_free or name != "index.md"):
                merge.prose(transaction, name, masked(outside_files.markdown_of(data, name)), ())
                continue
        if is_free:  # also a file that needs mending, which comes back as it went
            transaction.write(name, data)
            ending = f"/{part.scope}/{name}"
            imported.left_out = {path: why for path, why in imported.left_out.items() if not path.endswith(ending)}
    counts.new.update(map(_item, part.notes))
    counts.new["quotes"] += sum(len(incoming.evidence) for incoming in part.notes)


def _hide(editor: Editor, part: LayerImport, counts: ImportCounts) -> None:
    """On record only, since MEMORY.md is the other plugin's file too."""
    for note in part.hidden:
        if note.id in editor.live and note.id not in editor.ledger.vouched:
            del editor.live[note.id]
            made = ledger.Change(editor.id, editor.now, "import", "remove", editor.layer.machine, note, reason="hidden")
            editor.changes.append(made)
            counts.new["exclusions"] += 1


def _store_prose(editor: Editor, part: LayerImport, counts: ImportCounts) -> None:
    present = sections.decode(editor.layer.data(sections.FILE))
    had, taken = set(present), {section.id for section in present}
    settled = {section.id for section in part.sections if section in had}
    renamed: dict[str, str] = {}
    for name, text in part.documents.items():
        changed, new_ids = merge.prose(editor.transaction, name, text, settled)
        renamed |= new_ids
        (counts.new if changed else counts.known)["documents"] += 1
    records = (
        replace(s, id=renamed.get(s.id, s.id), sources=(*s.sources, *(renamed[k] for k in s.sources if k in renamed)))
        for s in part.sections
    )
    sections.log(editor.transaction, (section for section in records if section.id not in taken))
    for name, lines in part.foreign_lines.items():
        added = merge.lines(editor.transaction, name, lines)
        counts.new["messages"] += added
        counts.known["messages"] += len(lines) - added


def _store_records(editor: Editor, part: LayerImport, counts: ImportCounts) -> None:
    """Task events, and the history of the notes that this layer has never heard of."""
    seen = {e.key for e in editor.layer.records(tasks.FILE, tasks.TaskEvent)}
    events = {e.key: e for e in part.tasks}
    editor.transaction.log(tasks.FILE, (event for key, event in events.items() if key not in seen))
    counts.new["tasks"] += len(events.keys() - seen)
    counts.known["tasks"] += len(events.keys() & seen)
    known = {note.id for made in editor.ledger.changes for note in (made.before, made.after) if note}
    known |= {*editor.live, *(note.id for note in notes.read(editor.layer).retired)}
    history = [c for c in part.changes if not any(note and note.id in known for note in (c.before, c.after))]
    editor.transaction.log(ledger.FILE, history)
    for key in ledger.Ledger(part.changes, "").held:
        (counts.known if key in known else counts.new)["held"] += 1


class _Notes:
    """Incoming notes against the notes that a layer has, and those that it has parted with on purpose."""

    def __init__(self, editor: Editor, counts: ImportCounts) -> None:
        self.editor, self.counts, known = editor, counts, editor.ledger
        retired = notes.read(editor.layer).retired
        standing = (made for made in known.changes if made.id not in known.undone and not made.undoes)
        self.periods = {(note.id, note.date) for note in retired}
        self.in_use = set(editor.live)
        self.gone = {*known.removed, *known.rejected, *(note.id for note in retired)}
        self.gone |= {made.before.id for made in standing if made.before and made.action in ("edit", "move")}
        self.quoted = {(key, item.key) for key, items in known.evidence.items() for item in items}

    def store(self, all_incoming: list[IncomingNote]) -> None:
        # The past first, so that the ledger ends on what holds now.
        for incoming in sorted(all_incoming, key=lambda incoming: _item(incoming) != "retired"):
            (self._retired if _item(incoming) == "retired" else self._current)(incoming)

    def _retired(self, incoming: IncomingNote) -> None:
        note = incoming.note
        if (note.id, note.date) in self.periods or note.id in self.in_use:
            self.counts.known["retired"] += 1
        elif note.id in self.editor.ledger.removed:
            self.counts.unwanted["retired"] += 1
        else:
            self.periods.add((note.id, note.date))
            self._put("expire" if note.place == "expired" else "replace", incoming)

    def _current(self, incoming: IncomingNote) -> None:
        note, editor = incoming.note, self.editor
        twin = editor.live.get(note.id)
        plain = editor.live.get(notes.note_id(notes.own_words(note))) if note.context else None
        if plain and plain.text == note.text:  # it has outlived the twin that it was told apart from
            note, twin = replace(note, id=plain.id), plain
        was_under = editor.ledger.topics.get(note.id)
        if twin and note.context and (twin.text, was_under) == (notes.own_words(note), incoming.topic):
            # The first release kept a heading only as the topic. Importing the file again mends that.
            editor.put("edit", twin, replace(twin, text=note.text, context=note.context))
            self.counts.new["notes"] += 1
            return
        if twin and twin.context != note.context:
            note = notes.among(note, editor.live)
            incoming = replace(incoming, note=note)
        if twin := editor.live.get(note.id):
            self.counts.known["notes"] += 1
            if fresh := [item for item in incoming.evidence if (note.id, item.key) not in self.quoted]:
                topic = "" if note.id in editor.ledger.topics else incoming.topic
                editor.put("confirm", twin, twin, evidence=fresh, topic=topic)
                self.counts.new["quotes"] += len(fresh)
        elif note.id in editor.held:
            self.counts.known["held"] += 1
        elif note.id in self.gone:
            self.counts.unwanted[_item(incoming)] += 1
        elif rivals := incoming.rivals & self.in_use if editor.layer.scope == "project" else None:
            self._put("hold", replace(incoming, note=replace(note, place="held"), reason="imported", rivals=rivals))
        else:
            self._put("hold" if note.place == "held" else "add", incoming)

    def _put(self, action: ledger.Action, incoming: IncomingNote) -> None:
        replaces = sorted(incoming.rivals) if action == "hold" else []
        details: dict[str, Any] = {"topic": incoming.topic, "reason": incoming.reason, "doubt": incoming.doubt}
        self.editor.put(action, None, incoming.note, evidence=incoming.evidence, replaces=replaces, **details)
        self.counts.new[_item(incoming)] += 1
        self.counts.new["quotes"] += len(incoming.evidence)


def _store_messages(
    context: Context,
    part: LayerImport,
    counts: ImportCounts,
    dry_run: bool,
    progress: Progress | None,
    applied: list[Exclusion],
) -> None:
    layer, queued = _layer(context, part), {message.key for message in part.queued}
    logged = {message.key for message in part.logged} if context.settings.raw_enabled else set()
    given = list({message.key: message for message in (*part.logged, *part.queued)}.values())
    wanted = [message for message in given if message.key in logged or message.key in queued]
    fresh = turns.unseen(layer, wanted)
    counts.unwanted["messages"] += len(given) - len(wanted)
    counts.known["messages"] += len(wanted) - len(fresh)
    counts.new["messages"] += len(fresh)
    for start in range(0, 0 if dry_run else len(fresh), _MESSAGES_PER_COMMIT):
        groups: dict[tuple[bool, bool], list[Logged]] = {}
        for message in fresh[start : start + _MESSAGES_PER_COMMIT]:
            stored = capture.logged(context, message, message.turn, message.route, message.imported)
            groups.setdefault((message.key in logged, message.key in queued), []).append(stored)
        with context.changing(layer) as transaction:
            _check_nothing_forgotten(context, applied)
            for (log, queue), messages in groups.items():
                new = turns.store(transaction, messages, log=log, queue=queue)
                work.add(transaction, [] if part.documents else new)  # a folder brings its episodes along
        if progress:
            progress(min(start + _MESSAGES_PER_COMMIT, len(fresh)), len(fresh))
    # Last, or they would keep the messages out. They stop a backfill from paying again for turns that have expired.
    if part.seen and not dry_run:
        with context.changing(layer) as transaction:
            for name, data in part.seen.items():
                merge.lines(transaction, name, data.split())
