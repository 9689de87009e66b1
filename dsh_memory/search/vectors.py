"""Passages' vectors: kept in the index under the model's name, and compared in memory at one byte a number."""

from __future__ import annotations

import apsw
import numpy as np
from numpy.typing import NDArray

from dsh_memory.search import rows
from dsh_memory.search.reader import Reader
from dsh_memory.store.layer import Layer

Vectors = NDArray[np.float32]

MOST_VECTORS = 30_000  # of a layer: its notes, then its newest passages
_NEAREST = 500
_ROWS_AT_ONCE = 2048


def missing(reader: Reader, model: str) -> list[int]:
    made = {number for (number,) in reader.connection.execute("SELECT id FROM vectors WHERE model = ?", (model,))}
    return [number for number in reader.first_ids(MOST_VECTORS) if number not in made]


def count(reader: Reader, model: str) -> int:
    found: int = reader.connection.execute("SELECT count(*) FROM vectors WHERE model = ?", (model,)).get
    return found


def store(connection: apsw.Connection, layer: Layer, model: str, texts: dict[int, str], vectors: Vectors) -> None:
    """A passage that was changed or forgotten while its vector was being made does not get it."""
    small = (vectors * (127 / np.abs(vectors).max(axis=1, keepdims=True).clip(1e-9))).round().astype(np.int8)
    standing = rows.load(connection, layer, set(texts))
    for (number, text), vector in zip(texts.items(), small, strict=True):
        if number in standing and standing[number].passage.text == text:
            row = (number, model, vector.tobytes())
            connection.execute("INSERT OR IGNORE INTO vectors(id, model, vector) VALUES(?, ?, ?)", row)


class Table:
    """One layer's vectors for one model. It reads only what is new, until some are deleted."""

    def __init__(self, model: str, revision: int, width: int) -> None:
        self.version = (revision, width)
        self._model, self._serial = model, 0
        self._ids: list[int] = []
        self._rows: NDArray[np.int8] = np.empty((0, width), np.int8)
        self._lengths: Vectors = np.empty(0, np.float32)

    def similar(self, reader: Reader, vector: Vectors) -> dict[int, float]:
        """The cosines of the passages nearest to `vector`, nearest first."""
        self._read(reader)
        if not self._ids:
            return {}
        starts = range(0, len(self._ids), _ROWS_AT_ONCE)
        cosines = np.concatenate([self._rows[at : at + _ROWS_AT_ONCE] @ vector for at in starts]) / self._lengths
        return {self._ids[at]: float(cosines[at]) for at in np.argsort(-cosines)[:_NEAREST].tolist()}

    def _read(self, reader: Reader) -> None:
        width = self._rows.shape[1]
        query = """SELECT serial, id, vector FROM vectors NOT INDEXED
                   WHERE serial > ? AND model = ? AND length(vector) = ? ORDER BY +id LIMIT ?"""
        found = list(reader.connection.execute(query, (self._serial, self._model, width, MOST_VECTORS)))
        if found:
            rows = np.frombuffer(b"".join(row[2] for row in found), np.int8).reshape(-1, width)
            lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows, dtype=np.float32)).clip(1)
            self._serial = reader.connection.execute("SELECT max(serial) FROM vectors").get
            self._ids += [row[1] for row in found]
            self._rows, self._lengths = np.concatenate([self._rows, rows]), np.concatenate([self._lengths, lengths])
