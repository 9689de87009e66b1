"""Bringing an index into line with the files."""

from __future__ import annotations

import datetime as dt
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import islice

import apsw
import msgspec

from dsh_memory.search.database import NOTE_SLOTS, PLACE_BITS
from dsh_memory.search.freshness import Listing
from dsh_memory.search.labels import labels
from dsh_memory.store import passages, turns
from dsh_memory.store.disk import Stamp
from dsh_memory.store.layer import Layer
from dsh_memory.store.records import Passage
from dsh_memory.text import envelope
from dsh_memory.text.terms import characters, simplified, terms

_BATCH_BYTES = 4_000_000
_SLOTS_A_DAY = 16
_LAST_DAY = dt.date(2150, 1, 1)
_CODE = re.compile(r"```\w*(.*?)(?:```|\Z)", re.DOTALL)
_encode = msgspec.json.Encoder().encode
decode_passage = msgspec.json.Decoder(Passage).decode


class Indexed(msgspec.Struct, array_like=True):
    """What the index holds of one file."""

    slot: int
    stamp: Stamp
    cursor: passages.Cursor
    unreadable: bool


_decode_indexed = msgspec.msgpack.Decoder(Indexed).decode


class IndexDiff:
    """How the index differs from the files."""

    def __init__(self, connection: apsw.Connection, layer: Layer, listing: Listing) -> None:
        files = listing.files
        if listing.names is None:
            rows = connection.execute("SELECT name, record FROM files")
        else:
            names = [(os.fsencode(name),) for name in {*listing.names, *files}]
            rows = connection.executemany("SELECT name, record FROM files WHERE name = ?", names)
        self.indexed = {os.fsdecode(name): _decode_indexed(record) for name, record in rows}
        self.files = files
        self.counted = bool(connection.execute("SELECT counted FROM state").get)
        self.gone = self.indexed.keys() - files.keys()
        self.changed: dict[str, int] = {}  # with the number of bytes to read
        self.outdated = {self.indexed[name].slot for name in self.gone}  # slots whose text may no longer exist
        for name, stamp in files.items():
            old = self.indexed.get(name)
            if old is None:
                self.changed[name] = stamp[1]
            # Each process tries an unreadable file once, so that each can name it in a warning.
            elif old.stamp != stamp or (old.unreadable and name not in layer.warnings):
                grew = passages.is_log(name) and stamp[1] > old.stamp[1]
                self.changed[name] = stamp[1] - old.stamp[1] if grew else stamp[1]
                if not grew:
                    self.outdated.add(old.slot)
        self.size = sum(self.changed.values())

    def __bool__(self) -> bool:
        return bool(self.gone or self.changed or not self.counted)


def write_batch(connection: apsw.Connection, layer: Layer, diff: IndexDiff, go_on: Callable[[], bool]) -> bool:
    """Work off the most urgent part of `backlog`, inside the caller's transaction. True if that was all of it."""
    is_build = diff.size > max(_BATCH_BYTES, sum(stamp[1] for stamp in diff.files.values()) / 4)
    batch, left = _Batch(connection, layer, counting=diff.counted and not is_build), len(diff.changed)
    for name in diff.gone:
        batch.remove(batch.rows(diff.indexed[name].slot))
        connection.execute("DELETE FROM files WHERE name = ?", (os.fsencode(name),))
    for name, slot in _most_urgent(connection, layer, diff):
        if not go_on():
            break
        batch.update(name, slot, diff.files[name], diff.indexed.get(name))
        left -= 1
    if diff:
        batch.finish(is_last=left == 0)
    return left == 0


def outdate(connection: apsw.Connection, names: Iterable[str]) -> None:
    for name in map(os.fsencode, names):
        if record := connection.execute("SELECT record FROM files WHERE name = ?", (name,)).get:
            old = msgspec.structs.replace(_decode_indexed(record), stamp=(0, 0, 0))
            connection.execute("UPDATE files SET record = ? WHERE name = ?", (msgspec.msgpack.encode(old), name))
    connection.execute("UPDATE state SET revision = random()")


def _most_urgent(connection: apsw.Connection, layer: Layer, diff: IndexDiff) -> Iterator[tuple[str, int]]:
    """Files with their slots: notes, then the newest. FTS5 is also quickest when ids arrive in rising order."""
    wishes = sorted(
        (old.slot if (old := diff.indexed.get(name)) else _wished_slot(layer, name, diff.files[name]), name)
        for name in diff.changed
    )
    free, room = 0, _BATCH_BYTES
    # Notes can be found as soon as they are committed, so they don't wait for a large batch.
    notes_alone = diff.size > _BATCH_BYTES and bool(wishes) and wishes[0][0] < NOTE_SLOTS
    for slot, name in wishes:
        if room <= 0 or (notes_alone and slot >= NOTE_SLOTS):
            return
        if name not in diff.indexed:
            free = max(free, slot)
            while connection.execute("SELECT 1 FROM files WHERE slot = ?", (free,)).get:
                free += 1
            slot = free
        room -= diff.changed[name]
        yield name, slot


def _wished_slot(layer: Layer, name: str, stamp: Stamp) -> int:
    if passages.holds_notes(layer, name):
        return 1
    day = turns.day_of(name)
    number = day.toordinal() if day else dt.date(1970, 1, 1).toordinal() + stamp[0] // 86_400_000_000_000
    # Of one day, what sums it up comes before its log.
    return (
        NOTE_SLOTS + _SLOTS_A_DAY * max(_LAST_DAY.toordinal() - number, 0) + passages.is_log(name) * _SLOTS_A_DAY // 2
    )


class _Batch:
    def __init__(self, connection: apsw.Connection, layer: Layer, *, counting: bool) -> None:
        self._counting = counting
        self._connection, self._layer, self._zone = connection, layer, layer.settings.zone
        self._added: Counter[str] = Counter()
        self._removed: Counter[str] = Counter()
        self._passages = 0

    def rows(self, slot: int) -> list[tuple[int, str, str, bytes]]:
        query = "SELECT id, terms, aside, passage FROM passages WHERE id >= ? AND id < ?"
        return list(self._connection.execute(query, _ids(slot)))

    def update(self, name: str, slot: int, stamp: Stamp, old: Indexed | None) -> None:
        reading = passages.read(self._layer, name, old.cursor if old else None)
        fresh = reading.passages
        if old and not reading.appended:
            rows = self.rows(slot)
            if not passages.is_log(name):  # order matters only between turns, so the unchanged ones can stay
                wanted = {_encode(passage): passage for passage in fresh}
                rows = [row for row in rows if wanted.pop(row[-1], None) is None]
                fresh = wanted.values()
            self.remove(rows)
        last = self._connection.execute("SELECT max(id) FROM passages WHERE id >= ? AND id < ?", _ids(slot)).get
        self._add(fresh, last + 1 if last else _ids(slot)[0])
        record = msgspec.msgpack.encode(Indexed(slot, stamp, reading.cursor, name in self._layer.warnings))
        self._connection.execute("INSERT OR REPLACE INTO files VALUES(?, ?, ?)", (os.fsencode(name), slot, record))

    def _add(self, fresh: Iterable[Passage], first_id: int) -> None:
        numbered = enumerate(fresh, first_id)
        while chunk := list(islice(numbered, 200)):
            rows, postings = [], []
            for number, passage in chunk:
                said, aside = (" ".join(terms(field)) if field else "" for field in _fields(passage))
                tokens = self._tokens(f"{said} {aside}", passage)
                if self._counting:
                    self._added.update(tokens)
                rows.append((number, said, aside, _encode(passage)))
                postings.append((number, " ".join(tokens)))
            self._passages += len(rows)
            self._connection.executemany("INSERT INTO passages VALUES(?, ?, ?, ?)", rows)
            self._connection.executemany("INSERT INTO postings(rowid, terms) VALUES(?, ?)", postings)

    def remove(self, rows: list[tuple[int, str, str, bytes]]) -> None:
        for number, said, aside, encoded in rows:
            tokens = self._tokens(f"{said} {aside}", decode_passage(encoded))
            self._removed.update(tokens)
            self._passages -= 1
            self._connection.execute(
                "INSERT INTO postings(postings, rowid, terms) VALUES('delete', ?, ?);DELETE FROM passages WHERE id = ?",
                (number, " ".join(tokens), number),
            )
            if self._connection.execute("DELETE FROM vectors WHERE id = ? RETURNING 1", (number,)).fetchall():
                self._connection.execute("UPDATE state SET vector_revision = random()")

    def _tokens(self, joined: str, passage: Passage) -> set[str]:
        return {*joined.split(), *characters(joined), *labels(passage, self._zone)}

    def finish(self, *, is_last: bool) -> None:
        execute, executemany = self._connection.execute, self._connection.executemany
        if self._counting:
            self._added.subtract(self._removed)
            upsert = "INSERT INTO frequencies VALUES(?, ?) ON CONFLICT DO UPDATE SET doc = doc + excluded.doc"
            executemany(upsert, sorted(self._added.items()))
            executemany("DELETE FROM frequencies WHERE term = ? AND doc <= 0", zip(self._removed))
        elif is_last:
            execute(
                "INSERT INTO postings(postings) VALUES('optimize');"
                "DELETE FROM frequencies; INSERT INTO frequencies SELECT term, doc FROM vocabulary"
            )
        execute(
            "UPDATE state SET revision = random(), passages = passages + ?, counted = ?",
            (self._passages, self._counting or is_last),
        )


def _fields(passage: Passage) -> tuple[str, str]:
    """What a passage says, and what else it is found by."""
    if passage.source != "message":
        return f"{passage.text}\n{passage.heading}".strip(), "\n".join([*passage.cues, *_shared(passage.cues)])
    parts = _CODE.split(envelope.opened(passage.text))
    return "\n".join(parts[::2]), "\n".join([*parts[1::2], passage.actions])


def _shared(cues: Iterable[str]) -> list[str]:
    """A character that several cues share is what they are about, as 猫 in 猫粮 and 喂猫. Any other is no word."""
    counts = Counter(character for cue in cues for character in characters(simplified(cue)))
    return sorted(character for character, count in counts.items() if count > 1)


def _ids(slot: int) -> tuple[int, int]:
    return slot << PLACE_BITS, (slot + 1) << PLACE_BITS
