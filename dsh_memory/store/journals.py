"""Daily journals, dreams and weekly reviews: where they lie, what they say, and what each was made from."""

from __future__ import annotations

import datetime as dt
import re
from collections.abc import Iterable, Sequence

from msgspec import Struct

from dsh_memory.store import blocks, markdown, sections, turns
from dsh_memory.store.layer import Layer
from dsh_memory.store.records import Route
from dsh_memory.store.transaction import Transaction
from dsh_memory.text.redact import redact
from dsh_memory.text.strings import one_line

ORIGINS = ".state/origins.jsonl"
ARCHIVE = ".archive/daily"
_DAY = re.compile(r"\d{4}-\d\d-\d\d")


class _Origin(Struct, frozen=True, omit_defaults=True):
    """Adds to a block's Section record. It holds no text, so it stays when forgetting drops that record."""

    id: str
    machine: str
    route: Route | None = None
    versions: tuple[str, ...] = ()


class Written(Struct, frozen=True):
    """A block of ours. With no `digest`, its sources were read and held nothing worth a block."""

    id: str
    time: dt.datetime
    digest: str
    route: Route | None
    sources: tuple[str, ...]
    versions: tuple[str, ...]  # the sources as they stood: a message's key, or a journal's id and hash


class Journal(Struct, frozen=True):
    """One block of a day's file, or all that stands outside its blocks. Only one of ours has `sources`."""

    id: str
    day: dt.date
    text: str
    time: dt.datetime
    route: Route | None = None
    sources: tuple[str, ...] = ()
    edited: bool = False

    @property
    def version(self) -> str:
        return f"{self.id}@{sections.digest_of(self.text)}"

    @property
    def is_handwritten(self) -> bool:
        return self.id == _handwritten_id(self.day)


def day_files(day: dt.date) -> tuple[str, str, str]:
    """The journal, its archived copy and its permanent one."""
    return f"{day}.md", f"{ARCHIVE}/{day}.md", f"history/daily/{day.year}/{day}.md"


def week_files(monday: dt.date) -> tuple[str, str]:
    """The review and its permanent copy."""
    name = f"{monday}_{monday + dt.timedelta(days=6)}.md"
    return f"weekly/{name}", f"history/weekly/{monday.year}/{name}"


def day_in(block: str) -> dt.date | None:
    """The first day that a block's id names."""
    found = _DAY.search(block)
    return turns.day_of(found[0]) if found else None


def _day_of_file(name: str) -> dt.date | None:
    day = turns.day_of(name)
    return day if day and name in day_files(day) else None


def days(layer: Layer) -> list[dt.date]:
    names = (*layer.names(""), *layer.names(ARCHIVE), *layer.names("history/daily", deep=True))
    return sorted(set(filter(None, map(_day_of_file, names))))


def _handwritten_id(day: dt.date) -> str:
    return f"handwritten-{day}"


def source_id(name: str, part: blocks.Part) -> str:
    """What a dream or review records as its source when it has read this part of the file `name`."""
    day = _day_of_file(name)
    return part.id or (_handwritten_id(day) if day else "")


def _origins(layer: Layer) -> dict[str, _Origin]:
    """Records that came with a cloned repository must not choose a model, nor pass its text off as ours."""
    accepted = layer.accepted
    return {found.id: found for found in layer.records(ORIGINS, _Origin) if accepted or found.machine == layer.machine}


def written(layer: Layer, prefix: str = "") -> dict[str, Written]:
    """Our blocks whose ids begin with `prefix`, oldest first. Together they are the jobs' cursors."""
    origins = {block: origin for block, origin in _origins(layer).items() if block.startswith(prefix)}
    known = sections.read(layer).among(origins)
    return {
        block: Written(block, found.time, found.digest, origin.route, found.sources, origin.versions or found.sources)
        for block, origin in origins.items()
        if (found := known.get(block))
    }


def erased_days(layer: Layer, prefix: str) -> set[dt.date]:
    """The days of the blocks that forgetting took."""
    gone = _origins(layer).keys() - sections.read(layer).ids(prefix)
    return {day for block in gone if block.startswith(prefix) and (day := day_in(block))}


def parts_of(layer: Layer, name: str) -> list[blocks.Part]:
    """Raises on a damaged file, in which our text and a person's cannot be told apart."""
    return blocks.split(blocks.sound_text(Transaction(layer), name))[0]


def read_day(layer: Layer, day: dt.date) -> list[Journal]:
    """What the day's copies say, each thing once. A copy that a person edited wins over one that nobody did."""
    parts = [part for name in reversed(day_files(day)) for part in parts_of(layer, name)]
    ours = written(layer, f"daily-{day}")
    evening = dt.datetime.combine(day, dt.time.max, layer.settings.zone)
    found = []
    for block in dict.fromkeys(part.id for part in parts if part.id):
        bodies = {sections.digest_of(part.body): part.body for part in parts if part.id == block}
        record = ours.get(block)
        edits = [body for digest, body in bodies.items() if not record or digest != record.digest]
        text = _plain(edits or bodies.values())
        if record:
            found.append(Journal(block, day, text, record.time, record.route, record.sources, bool(edits)))
        else:
            found.append(Journal(block, day, text, evening))
    loose = (entry.raw.strip() for part in parts if not part.id for entry in markdown.parse(part.raw))
    lines = {one_line(raw): raw for raw in loose if raw and raw != markdown.BOM}
    found.append(Journal(_handwritten_id(day), day, _plain(lines.values()), evening))
    return [journal for journal in found if any(entry.text for entry in markdown.parse(journal.text))]


def _plain(texts: Iterable[str]) -> str:
    return redact(markdown.unescape("\n".join(texts)))


def is_intact(layer: Layer, files: Sequence[str], record: Written) -> bool:
    """Whether the block stands in the first of `files` as we wrote it, and nobody has edited it in another."""
    first, *copies = ({sections.digest_of(p.body) for p in parts_of(layer, n) if p.id == record.id} for n in files)
    expected = {record.digest} - {""}
    return first == expected and all(copy <= expected for copy in copies)


def free_id(layer: Layer, files: Sequence[str], base: str) -> str:
    taken = {part.id for name in files for part in parts_of(layer, name)} | sections.read(layer).ids(base)
    block, number = base, 1
    while block in taken:
        number += 1
        block = f"{base}-{number}"
    return block


def write(transaction: Transaction, files: Sequence[str], body: str, record: Written) -> None:
    """Put `body` in each of `files`, and advance the cursor. An empty body only does the latter."""
    if body:
        sections.write(transaction, files[0], record.id, body, sources=record.sources, now=record.time)
        for name in files[1:]:
            blocks.put(transaction, name, record.id, sections.prose(body))
    else:
        transaction.log(sections.FILE, [sections.Section(record.id, "", record.time, record.sources, "")])
    versions = () if record.versions == record.sources else record.versions
    transaction.log(ORIGINS, [_Origin(record.id, transaction.layer.machine, record.route, versions)])
