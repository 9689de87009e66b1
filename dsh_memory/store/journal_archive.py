"""Moving journals and dreams out of the way, without losing a word that a person wrote.

Each function adds its steps to a transaction, and returns the files that it moved or deleted.
"""

from __future__ import annotations

import datetime as dt

from msgspec import Struct

from dsh_memory.store import blocks, disk, journals, markdown, sections, turns
from dsh_memory.store.layer import DREAMS
from dsh_memory.store.transaction import Transaction
from dsh_memory.text.strings import one_line

FILE = ".state/archived.jsonl"
ARCHIVE_DAYS = 14


class _Archived(Struct, frozen=True):
    day: dt.date
    since: dt.date
    hash: str  # of the file as we left it; empty once it is known to hold an edit


def _archived(transaction: Transaction) -> dict[dt.date, _Archived]:
    return {record.day: record for record in transaction.layer.records(FILE, _Archived)}


def _appended(text: str, raw: str) -> str:
    return text + blocks.gap_after(text) + raw


def _joined(kept: str, arriving: str) -> str:
    """`kept`, followed by the parts of `arriving` that it lacks."""
    if not kept:
        return arriving
    present = {(part.id, one_line(part.body)) for part in blocks.split(kept)[0]}
    for part in blocks.split(arriving.removeprefix(markdown.BOM))[0]:
        if part.raw.strip() and (part.id, one_line(part.body)) not in present:
            kept = _appended(kept, part.raw)
    return kept


def archive_day(transaction: Transaction, day: dt.date, today: dt.date) -> list[str]:
    live, archived, permanent = journals.day_files(day)
    if not transaction.layer.stamp(live):
        return []
    text, before = blocks.sound_text(transaction, live), blocks.sound_text(transaction, archived)
    if transaction.layer.settings.history_keep_daily:
        transaction.write(permanent, _joined(blocks.sound_text(transaction, permanent), text))
    known, after = _archived(transaction).get(day), _joined(before, text)
    untouched = not before or (known is not None and known.hash == disk.digest(before))
    transaction.write(archived, after)
    transaction.log(FILE, [_Archived(day, today, disk.digest(after) if untouched else "")])
    transaction.delete(live)
    return [live]


def expire_day(transaction: Transaction, day: dt.date, today: dt.date) -> list[str]:
    """Delete the archived copy if it is old, unedited, and not the only copy of something that a person wrote."""
    _, archived, permanent = journals.day_files(day)
    known, text = _archived(transaction).get(day), transaction.text(archived)
    if known is None or (today - known.since).days < ARCHIVE_DAYS or known.hash != disk.digest(text):
        return []
    kept = one_line(transaction.text(permanent))
    for part in blocks.split(text.removeprefix(markdown.BOM))[0]:
        if not _is_as_written(transaction, part) and one_line(part.raw) not in kept:
            return []
    transaction.delete(archived)
    transaction.drop_records(FILE, _Archived, lambda record: record.day == day)
    return [archived]


def archived_days(transaction: Transaction) -> list[dt.date]:
    return sorted(set(filter(None, map(turns.day_of, transaction.layer.names(journals.ARCHIVE)))))


def _is_as_written(transaction: Transaction, part: blocks.Part) -> bool:
    record = sections.read(transaction.layer).get(part.id)
    return record is not None and record.digest == sections.digest_of(part.body)


def carry_edits(transaction: Transaction, name: str, permanent: str) -> list[str]:
    """A block that a person corrected replaces our wording in the permanent copy, so that search finds one."""
    edited = {p.id: p for p in blocks.split(blocks.sound_text(transaction, name))[0] if p.id}
    before = blocks.sound_text(transaction, permanent)
    after = "".join(
        edited[part.id].raw.rstrip("\r\n") + markdown.line_end(part.raw)
        if part.id in edited and _is_as_written(transaction, part) and not _is_as_written(transaction, edited[part.id])
        else part.raw
        for part in blocks.split(before)[0]
    )
    if after != before:
        transaction.write(permanent, after)
    return []


def retire_dreams(transaction: Transaction, before: dt.date) -> list[str]:
    """Move the dreams of earlier days to their month's file, byte for byte."""
    kept: list[str] = []
    moved = follows_moved = False
    for part in blocks.split(blocks.sound_text(transaction, DREAMS))[0]:
        day = journals.day_in(part.id) if part.id.startswith("dream-") else None
        if day and day < before:
            name = f"history/dreams/{day:%Y-%m}.md"
            transaction.write(name, _joined(blocks.sound_text(transaction, name), part.raw))
            moved = follows_moved = True
            continue
        if part.raw.strip() or not follows_moved:
            kept.append(part.raw)
        follows_moved = False
    if moved:
        # Even when empty it stays: one at the project's root marks where dreams go.
        transaction.write(DREAMS, "".join(kept))
    return [DREAMS] if moved else []
