"""Passages as an index holds them, in blocks of neighbouring ids.

A block is compressed, and its terms are made again when asked for. That of an old file is compressed against the file
itself, its *basis*: it then holds little more than cues and where the text stands, and gives nothing once those bytes
have changed. A message may be long, and a query reads four more with each, so it is a block by itself, plain and with
its terms.
"""

from __future__ import annotations

import os
import re
import zlib
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Mapping
from itertools import starmap

import apsw
import msgspec
from msgspec.structs import astuple

from dsh_memory.search.database import PLACE_BITS
from dsh_memory.store.layer import Layer
from dsh_memory.store.records import Passage
from dsh_memory.text import envelope
from dsh_memory.text.terms import characters, simplified, terms

BLOCK = 16  # a compressed block holds the ids from one multiple of this to the next
LONGEST_BASIS = 32_000  # as far as deflate looks back
_DEFLATE = -15  # without zlib's own check of the basis, so that `own_bytes` can do without it
_decode_message = msgspec.json.Decoder(tuple[Passage, list[str]]).decode
_CODE = re.compile(r"```\w*(.*?)(?:```|\Z)", re.DOTALL)


class Row:
    def __init__(self, passage: Passage, stored: list[str] | None = None) -> None:
        self.passage, self._stored = passage, stored

    @property
    def fields(self) -> list[str]:
        self._stored = self._stored or [f" {' '.join(terms(field))} " for field in _fields(self.passage)]
        return self._stored

    @property
    def terms(self) -> str:
        """With a space on either side of each."""
        return self.fields[0]

    @property
    def aside(self) -> str:
        """The same for what counts less: cues, actions and code."""
        return self.fields[1]


class Block(msgspec.Struct, gc=False):
    """A row of the table `passages`."""

    first: int
    places: int  # a bit for each id from `first` on that is there
    checksum: int  # of its terms
    basis_size: int | None  # None for a message
    basis_checksum: int
    packed: bytes | None  # None once it is lost, until its postings have been swept away

    @classmethod
    def of(cls, first: int, rows: Mapping[int, Row], basis: bytes) -> Block:
        head = first, sum(1 << number - first for number in rows), checksum(rows)
        if first in rows and rows[first].passage.source == "message":
            return cls(*head, None, 0, msgspec.json.encode((rows[first].passage, rows[first].fields)))
        columns = zip(*(astuple(row.passage) for row in rows.values()), strict=True)  # like values compress together
        packer = zlib.compressobj(wbits=_DEFLATE, zdict=basis)
        packed = packer.compress(msgspec.json.encode(list(columns))) + packer.flush()
        return cls(*head, len(basis), zlib.crc32(basis + packed), packed)

    def rows(self, connection: apsw.Connection, layer: Layer, only: Container[int] | None = None) -> dict[int, Row]:
        """None at all if its basis has changed."""
        if self.packed is None:
            return {}
        if self.basis_size is None:
            return {self.first: Row(*_decode_message(self.packed))} if only is None or self.first in only else {}
        query, slot = "SELECT name FROM files WHERE slot = ?", self.first >> PLACE_BITS
        name = self.basis_size and connection.execute(query, (slot,)).get
        basis = layer.data(os.fsdecode(name))[: self.basis_size] if name else b""
        if zlib.crc32(basis + self.packed) != self.basis_checksum:
            if not self.basis_size:
                raise apsw.CorruptError("a block fails its checksum")
            return {}
        table = zip(*msgspec.json.decode(self._inflated(basis)), strict=True)
        return {
            number: Row(msgspec.convert(dict(zip(Passage.__struct_fields__, values, strict=True)), Passage))
            for number, values in zip(ids_in(self.first, self.places), table, strict=True)
            if only is None or number in only
        }

    def own_bytes(self) -> bytes:
        """What a compressed block holds by itself, with blanks for what it takes from its basis."""
        return self._inflated(b" " * (self.basis_size or 0))

    def _inflated(self, basis: bytes) -> bytes:
        return zlib.decompressobj(_DEFLATE, basis).decompress(self.packed or b"")


def blocks(connection: apsw.Connection, condition: str, *values: int | str) -> Iterator[Block]:
    return starmap(Block, connection.execute(f"SELECT * FROM passages WHERE {condition}", values))


def load(connection: apsw.Connection, layer: Layer, ids: set[int]) -> dict[int, Row]:
    """Those of `ids` that exist."""
    firsts = msgspec.json.encode(list(ids.union(number - number % BLOCK for number in ids))).decode()
    found = blocks(connection, "first IN (SELECT value FROM json_each(?))", firsts) if ids else ()
    return {number: row for block in found for number, row in block.rows(connection, layer, ids).items()}


def block_of(number: int, row: Row) -> int:
    """The first id of its block."""
    return number if row.passage.source == "message" else number - number % BLOCK


def ids_in(first: int, places: int) -> list[int]:
    return [first + place for place in range(places.bit_length()) if places >> place & 1]


def checksum(rows: Mapping[int, Row]) -> int:
    return zlib.crc32(msgspec.json.encode([row.fields for row in rows.values()]))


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
