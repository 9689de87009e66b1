"""Storing a shipment. It only adds: where the two sides know the same note, this one's version stands."""

from __future__ import annotations

import heapq
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from msgspec.structs import replace

from dsh_memory.core.context import Context, Editors
from dsh_memory.i18n import DshMemoryError
from dsh_memory.learn import capture
from dsh_memory.store import disk, exclusions, ledger, merge, notes, outside_files, sections, tasks, turns
from dsh_memory.store.editor import LIVE, Editor
from dsh_memory.store.exclusions import Exclusion, Exclusions
from dsh_memory.store.layer import Layer
from dsh_memory.store.records import Logged
from dsh_memory.store.transaction import Transaction
from dsh_memory.transfer.batch import Arrival, Item, Parcel, Progress, Shipment, Tally
from dsh_memory.transfer.exclude_forgotten import Sieve, masked

_MESSAGES_PER_COMMIT = 5000  # a live turn waits for the lock no longer than one of these takes


def deliver(context: Context, shipment: Shipment, *, dry_run: bool = False, progress: Progress | None = None) -> Tally:
    """All but the messages is one change, which a damaged file refuses as a whole. The messages follow in parts."""
    tally, parcels = Tally(), shipment.parcels
    if not context.settings.notes_enabled:
        raise DshMemoryError("input.disabled")
    here = context.shared.records(exclusions.FILE, Exclusion)
    brought = list(dict.fromkeys(entry for parcel in parcels for entry in parcel.exclusions))
    own, theirs = set(here), set(brought)
    merged = list(heapq.merge(here, [entry for entry in brought if entry not in own], key=lambda e: e.time.timestamp()))
    tally.new["exclusions"], tally.known["exclusions"] = len(theirs - own), len(theirs & own)
    # An export has obeyed its own exclusions, and may hold what the user has said again since.
    binding = [entry for entry in here if entry not in theirs] if shipment.kind == "export" else merged
    sieve = Sieve(context, Exclusions(binding), tally.unwanted)
    for parcel in parcels:
        sieve.sift(parcel)
    layers = {p.scope: _layer(context, p) for p in parcels if _has_more_than_messages(p)}
    layers |= {"global": context.shared} if theirs - own else {}
    with _editing(context, list(layers.values()), dry_run) as editors:
        _check_nothing_forgotten(context, here)
        if theirs - own:
            editors["global"].transaction.write(exclusions.FILE, disk.encode_lines(merged))
            here = merged if not dry_run else here
        for parcel in filter(_has_more_than_messages, parcels):
            editor = editors[parcel.scope]
            is_blank = not (editor.live or editor.ledger.changes or notes.read(editor.layer).retired)
            whole = bool(parcel.originals) and is_blank and not any(tally.unwanted.values()) and not binding
            if whole:
                _restore(editor, parcel, shipment, tally)
            _store_prose(editor, parcel, tally)
            _store_records(editor, parcel, tally)
            if not whole:
                _Notes(editor, tally).store(parcel.notes)
    for parcel in parcels:
        _store_messages(context, parcel, tally, dry_run, progress, here)
    return Tally(+tally.new, +tally.known, +tally.unwanted)


def _layer(context: Context, parcel: Parcel) -> Layer:
    return context.project if parcel.scope == "project" else context.shared


def _has_more_than_messages(parcel: Parcel) -> bool:
    records = (parcel.changes, parcel.sections, parcel.tasks, parcel.foreign_lines)
    return any((parcel.notes, parcel.documents, parcel.originals, *records))


def _check_nothing_forgotten(context: Context, applied: list[Exclusion]) -> None:
    """The sifting is done outside the lock, so a `forget` may have come in between."""
    if len(context.shared.records(exclusions.FILE, Exclusion)) != len(applied):
        raise DshMemoryError("import.overtaken")


@contextmanager
def _editing(context: Context, layers: list[Layer], dry_run: bool) -> Iterator[Editors]:
    if dry_run:
        yield {layer.scope: Editor(Transaction(layer), "import", context.now(), "") for layer in layers}
    else:
        with context.editing("import", layers) as editors:
            yield editors


def _item(arrival: Arrival) -> Item:
    return "notes" if arrival.note.place in LIVE else "held" if arrival.note.place == "held" else "retired"


def _restore(editor: Editor, parcel: Parcel, shipment: Shipment, tally: Tally) -> None:
    """Put an export's note files and working state into a blank layer as they were, headings and all."""
    transaction = editor.transaction
    for name, data in parcel.originals.items():
        parcel.documents.pop(name, None)
        is_free = not transaction.data(name)
        with suppress(DshMemoryError):
            if name.endswith(".md") and (is_free or name != "index.md"):
                merge.prose(transaction, name, masked(outside_files.markdown_of(data, name)), ())
                continue
        if is_free:  # also a file that needs mending, which comes back as it went
            transaction.write(name, data)
            ending = f"/{parcel.scope}/{name}"
            shipment.left_out = {path: why for path, why in shipment.left_out.items() if not path.endswith(ending)}
    tally.new.update(map(_item, parcel.notes))
    tally.new["quotes"] += sum(len(arrival.evidence) for arrival in parcel.notes)


def _store_prose(editor: Editor, parcel: Parcel, tally: Tally) -> None:
    present = editor.layer.records(sections.FILE, sections.Section)
    had, taken = set(present), {section.id for section in present}
    settled = {section.id for section in parcel.sections if section in had}
    renamed: dict[str, str] = {}
    for name, text in parcel.documents.items():
        changed, new_ids = merge.prose(editor.transaction, name, text, settled)
        renamed |= new_ids
        (tally.new if changed else tally.known)["documents"] += 1
    records = (
        replace(s, id=renamed.get(s.id, s.id), sources=(*s.sources, *(renamed[k] for k in s.sources if k in renamed)))
        for s in parcel.sections
    )
    editor.transaction.log(sections.FILE, (section for section in records if section.id not in taken))
    for name, lines in parcel.foreign_lines.items():
        added = merge.lines(editor.transaction, name, lines)
        tally.new["messages"] += added
        tally.known["messages"] += len(lines) - added


def _store_records(editor: Editor, parcel: Parcel, tally: Tally) -> None:
    """Task events, and the history of the notes that this layer has never heard of."""
    seen = {e.key for e in editor.layer.records(tasks.FILE, tasks.TaskEvent)}
    events = {e.key: e for e in parcel.tasks}
    editor.transaction.log(tasks.FILE, (event for key, event in events.items() if key not in seen))
    tally.new["tasks"] += len(events.keys() - seen)
    tally.known["tasks"] += len(events.keys() & seen)
    known = {note.id for made in editor.ledger.changes for note in (made.before, made.after) if note}
    known |= {*editor.live, *(note.id for note in notes.read(editor.layer).retired)}
    history = [c for c in parcel.changes if not any(note and note.id in known for note in (c.before, c.after))]
    editor.transaction.log(ledger.FILE, history)
    for key in ledger.Ledger(parcel.changes, "").held:
        (tally.known if key in known else tally.new)["held"] += 1


class _Notes:
    """Arrivals against the notes that a layer has, and those that it has parted with on purpose."""

    def __init__(self, editor: Editor, tally: Tally) -> None:
        self.editor, self.tally, known = editor, tally, editor.ledger
        retired = notes.read(editor.layer).retired
        standing = (made for made in known.changes if made.id not in known.undone and not made.undoes)
        self.periods = {(note.id, note.date) for note in retired}
        self.in_use = set(editor.live)
        self.gone = {*known.removed, *known.rejected, *(note.id for note in retired)}
        self.gone |= {made.before.id for made in standing if made.before and made.action in ("edit", "move")}
        self.quoted = {(key, item.key) for key, items in known.evidence.items() for item in items}

    def store(self, arrivals: list[Arrival]) -> None:
        # The past first, so that the ledger ends on what holds now.
        for arrival in sorted(arrivals, key=lambda arrival: _item(arrival) != "retired"):
            (self._retired if _item(arrival) == "retired" else self._current)(arrival)

    def _retired(self, arrival: Arrival) -> None:
        note = arrival.note
        if (note.id, note.date) in self.periods or note.id in self.in_use:
            self.tally.known["retired"] += 1
        elif note.id in self.editor.ledger.removed:
            self.tally.unwanted["retired"] += 1
        else:
            self.periods.add((note.id, note.date))
            self._put("expire" if note.place == "expired" else "replace", arrival)

    def _current(self, arrival: Arrival) -> None:
        note, editor = arrival.note, self.editor
        if twin := editor.live.get(note.id):
            self.tally.known["notes"] += 1
            if fresh := [item for item in arrival.evidence if (note.id, item.key) not in self.quoted]:
                topic = "" if note.id in editor.ledger.topics else arrival.topic
                editor.put("confirm", twin, twin, evidence=fresh, topic=topic)
                self.tally.new["quotes"] += len(fresh)
        elif note.id in editor.held:
            self.tally.known["held"] += 1
        elif note.id in self.gone:
            self.tally.unwanted[_item(arrival)] += 1
        elif rivals := arrival.rivals & self.in_use if editor.layer.scope == "project" else None:
            self._put("hold", replace(arrival, note=replace(note, place="held"), reason="imported", rivals=rivals))
        else:
            self._put("hold" if note.place == "held" else "add", arrival)

    def _put(self, action: ledger.Action, arrival: Arrival) -> None:
        replaces = sorted(arrival.rivals) if action == "hold" else []
        details: dict[str, Any] = {"topic": arrival.topic, "reason": arrival.reason, "doubt": arrival.doubt}
        self.editor.put(action, None, arrival.note, evidence=arrival.evidence, replaces=replaces, **details)
        self.tally.new[_item(arrival)] += 1
        self.tally.new["quotes"] += len(arrival.evidence)


def _store_messages(
    context: Context, parcel: Parcel, tally: Tally, dry_run: bool, progress: Progress | None, applied: list[Exclusion]
) -> None:
    layer, queued = _layer(context, parcel), {message.key for message in parcel.queued}
    logged = {message.key for message in parcel.logged} if context.settings.raw_enabled else set()
    given = list({message.key: message for message in (*parcel.logged, *parcel.queued)}.values())
    wanted = [message for message in given if message.key in logged or message.key in queued]
    fresh = turns.unseen(layer, wanted)
    tally.unwanted["messages"] += len(given) - len(wanted)
    tally.known["messages"] += len(wanted) - len(fresh)
    tally.new["messages"] += len(fresh)
    for start in range(0, 0 if dry_run else len(fresh), _MESSAGES_PER_COMMIT):
        groups: dict[tuple[bool, bool], list[Logged]] = {}
        for message in fresh[start : start + _MESSAGES_PER_COMMIT]:
            stored = capture.logged(context, message, message.turn, message.route, message.imported)
            groups.setdefault((message.key in logged, message.key in queued), []).append(stored)
        with context.changing(layer) as transaction:
            _check_nothing_forgotten(context, applied)
            for (log, queue), messages in groups.items():
                turns.store(transaction, messages, log=log, queue=queue)
        if progress:
            progress(min(start + _MESSAGES_PER_COMMIT, len(fresh)), len(fresh))
    # Last, or they would keep the messages out. They stop a backfill from paying again for turns that have expired.
    if parcel.seen and not dry_run:
        with context.changing(layer) as transaction:
            for name, data in parcel.seen.items():
                merge.lines(transaction, name, data.split())
