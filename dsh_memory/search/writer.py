"""Bringing an index into line with the files."""

from __future__ import annotations

import datetime as dt
import os
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import groupby

import apsw
import msgspec
from msgspec.structs import astuple, replace

from dsh_memory.search import database
from dsh_memory.search.database import NOTE_SLOTS, PLACE_BITS, rowid_of
from dsh_memory.search.freshness import Listing
from dsh_memory.search.labels import labels
from dsh_memory.search.rows import BLOCK, LONGEST_BASIS, Block, Row, block_of, blocks, checksum, ids_in
from dsh_memory.store import passages, turns
from dsh_memory.store.disk import Stamp
from dsh_memory.store.layer import Layer
from dsh_memory.text.terms import characters

_BATCH_BYTES = 4_000_000
_SLOTS_A_DAY = 16
_LAST_DAY = dt.date(2150, 1, 1)
_POSTINGS_AT_ONCE = 5000
_SETTLED_NS = 45 * 86_400 * 10**9  # a file that has stood for so long will hardly change
_IN_SLOT = f"first >= ?1 << {PLACE_BITS} AND first < ?1 + 1 << {PLACE_BITS}"
_COPY_COMMON = "INSERT INTO frequencies SELECT term, doc FROM vocabulary WHERE doc >= ?1"
_encode = msgspec.json.Encoder().encode


class Indexed(msgspec.Struct, array_like=True, gc=False):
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
        self.files = files
        self.counted = bool(connection.execute("SELECT counted FROM state").get)
        self.indexed: dict[str, Indexed] = {}  # of the files that differ
        unseen = dict(files)
        for stored, record in rows:
            name, old = os.fsdecode(stored), _decode_indexed(record)
            # Each process tries an unreadable file once, so that each can name it in a warning.
            if unseen.pop(name, None) != old.stamp or (old.unreadable and name not in layer.warnings):
                self.indexed[name] = old
        self.gone = {name for name in self.indexed if name not in files}
        self.changed = {name: stamp[1] for name, stamp in unseen.items()}  # with the number of bytes to read
        self.outdated: set[int] = set()  # slots whose text may no longer exist
        for name, old in self.indexed.items():
            if name in files and passages.is_log(name) and files[name][1] > old.stamp[1]:
                self.changed[name] = files[name][1] - old.stamp[1]
                continue
            self.outdated.add(old.slot)
            if name in files:
                self.changed[name] = files[name][1]
        self.size = sum(self.changed.values())

    def __bool__(self) -> bool:
        return bool(self.gone or self.changed or not self.counted)


def write_batch(connection: apsw.Connection, layer: Layer, diff: IndexDiff, go_on: Callable[[], bool]) -> bool:
    """Work off the most urgent part of `backlog`, inside the caller's transaction. True if that was all of it."""
    is_build = diff.size > max(_BATCH_BYTES, sum(stamp[1] for stamp in diff.files.values()) / 4)
    batch, left = _Batch(connection, layer, counting=diff.counted and not is_build), len(diff.changed)
    for name in diff.gone:
        batch.drop(diff.indexed[name].slot)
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
            old = replace(_decode_indexed(record), stamp=(0, 0, 0))
            connection.execute("UPDATE files SET record = ? WHERE name = ?", (msgspec.msgpack.encode(old), name))
    connection.execute("UPDATE state SET revision = random()")


def sweep_lost(connection: apsw.Connection) -> None:
    """Nothing but the posting lists knows the terms of a lost block, so this reads them all."""
    if lost := [
        rowid_of(block.first + place) for block in blocks(connection, "packed IS NULL") for place in range(BLOCK)
    ]:
        connection.execute(
            """INSERT INTO postings(postings, rowid, terms) SELECT 'delete', doc, group_concat(term, ' ')
               FROM instances WHERE doc IN (SELECT value FROM json_each(?)) GROUP BY doc;
               DELETE FROM passages WHERE packed IS NULL; DELETE FROM frequencies""",
            (_encode(lost).decode(),),
        )
        connection.execute(_COPY_COMMON, (database.COMMON,))


def settle(connection: apsw.Connection, layer: Layer) -> None:
    """Compress against their files the blocks of those that have grown old."""
    query = f"""SELECT name, record FROM files
                WHERE slot IN (SELECT first >> {PLACE_BITS} FROM passages WHERE basis_size = 0)"""
    for name, indexed in [(os.fsdecode(name), _decode_indexed(record)) for name, record in connection.execute(query)]:
        basis = _basis(layer, name, indexed.slot, indexed.stamp)
        for block in list(blocks(connection, f"{_IN_SLOT} AND basis_size = 0", indexed.slot)) if basis else ():
            smaller = Block.of(block.first, block.rows(connection, layer), basis)
            _put(connection, replace(smaller, checksum=block.checksum))


def _basis(layer: Layer, name: str, slot: int, stamp: Stamp) -> bytes:
    is_settled = slot >= NOTE_SLOTS and not passages.is_log(name) and time.time_ns() - stamp[0] > _SETTLED_NS
    return layer.data(name)[:LONGEST_BASIS] if is_settled and stamp[1] <= LONGEST_BASIS else b""


def _put(connection: apsw.Connection, block: Block) -> None:
    connection.execute("INSERT OR REPLACE INTO passages VALUES(?, ?, ?, ?, ?, ?)", astuple(block))


def _most_urgent(connection: apsw.Connection, layer: Layer, diff: IndexDiff) -> Iterator[tuple[str, int]]:
    """Files with their slots: notes, then the newest."""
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
        self._counts: Counter[str] = Counter()  # by how many passages each term has grown
        self._passages = 0
        self._postings: list[tuple[int, str]] = []

    def update(self, name: str, slot: int, stamp: Stamp, old: Indexed | None) -> None:
        reading = passages.read(self._layer, name, old.cursor if old else None)
        fresh = reading.passages
        if old and not reading.appended:
            # Order matters only between turns, so in other files the unchanged passages can stay.
            wanted = {} if passages.is_log(name) else {_encode(passage): passage for passage in fresh}
            self.drop(slot, lambda row: wanted.pop(_encode(row.passage), None) is not None)
            fresh = fresh if passages.is_log(name) else wanted.values()
        last = next(blocks(self._connection, f"{_IN_SLOT} ORDER BY first DESC LIMIT 1", slot), None)
        numbered = enumerate(map(Row, fresh), last.first + last.places.bit_length() if last else slot << PLACE_BITS)
        basis = _basis(self._layer, name, slot, stamp)
        for first, added in groupby(numbered, lambda pair: block_of(*pair)):
            self._rewrite(first, last if last and last.first == first else None, dict(added), basis=basis)
        record = msgspec.msgpack.encode(Indexed(slot, stamp, reading.cursor, name in self._layer.warnings))
        self._connection.execute("INSERT OR REPLACE INTO files VALUES(?, ?, ?)", (os.fsencode(name), slot, record))

    def drop(self, slot: int, stays: Callable[[Row], bool] = lambda row: False) -> None:
        for block in list(blocks(self._connection, f"{_IN_SLOT} AND packed NOT NULL", slot)):
            rows = block.rows(self._connection, self._layer)
            if not rows:  # its ids stay taken until `sweep_lost`, which is too slow for a query to wait for
                self._release(ids_in(block.first, block.places))
                _put(self._connection, replace(block, places=(1 << BLOCK) - 1, packed=None))
            elif gone := [number for number, row in rows.items() if not stays(row)]:
                self._rewrite(block.first, block, {}, gone)

    def _rewrite(
        self, first: int, old: Block | None, added: dict[int, Row], gone: Collection[int] = (), basis: bytes = b""
    ) -> None:
        rows = old.rows(self._connection, self._layer) if old else {}
        # FTS5 deletes only the terms that it is told, and another stemmer would leave the old ones behind.
        if old and old.checksum != checksum(rows):
            raise apsw.CorruptError("a block's terms are not those that were indexed")
        for number in gone:
            posting = self._counted(number, rows.pop(number), -1)
            self._connection.execute("INSERT INTO postings(postings, rowid, terms) VALUES('delete', ?, ?)", posting)
        self._release(gone)
        self._postings += (self._counted(number, row, 1) for number, row in added.items())
        self._passages += len(added)
        if rows := rows | added:
            _put(self._connection, Block.of(first, rows, basis))
        else:
            self._connection.execute("DELETE FROM passages WHERE first = ?", (first,))
        if len(self._postings) >= _POSTINGS_AT_ONCE:
            self._post()

    def _release(self, numbers: Collection[int]) -> None:
        self._passages -= len(numbers)
        if numbers and list(self._connection.executemany("DELETE FROM vectors WHERE id = ? RETURNING 1", zip(numbers))):
            self._connection.execute("UPDATE state SET vector_revision = random()")

    def _counted(self, number: int, row: Row, change: int) -> tuple[int, str]:
        """A passage that comes or goes, as FTS5 takes it."""
        joined = row.terms + row.aside
        tokens = {*joined.split(), *characters(joined), *labels(row.passage, self._zone)}
        if self._counting:
            self._counts.update(dict.fromkeys(tokens, change))
        return rowid_of(number), " ".join(tokens)

    def _post(self) -> None:
        """FTS5 is quickest when rowids arrive in rising order."""
        self._connection.executemany("INSERT INTO postings(rowid, terms) VALUES(?, ?)", sorted(self._postings))
        self._postings.clear()

    def finish(self, *, is_last: bool) -> None:
        self._post()
        execute, executemany = self._connection.execute, self._connection.executemany
        if self._counting:
            counts = sorted(self._counts.items())
            fewer, more = ([(database.COMMON, term) for term, n in counts if n * sign > 0] for sign in (-1, 1))
            executemany("UPDATE frequencies SET doc = doc + ?2 WHERE term = ?1", counts)
            executemany("DELETE FROM frequencies WHERE doc < ? AND term = ?", fewer)
            executemany(
                f"{_COPY_COMMON} AND term = ?2 AND NOT EXISTS (SELECT 1 FROM frequencies WHERE term = ?2)", more
            )
        else:
            execute("DELETE FROM frequencies")
            if is_last:  # a build leaves each posting list in many parts, which every query would have to join
                execute("INSERT INTO postings(postings) VALUES('optimize')")
                execute(_COPY_COMMON, (database.COMMON,))
        execute(
            "UPDATE state SET revision = random(), passages = passages + ?, counted = ?",
            (self._passages, self._counting or is_last),
        )
