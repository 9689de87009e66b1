"""Reading an index, within one transaction."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable
from itertools import islice

import apsw
import msgspec

from dsh_memory.search import rows
from dsh_memory.search.database import FAR, NEAR_BITS, PLACE_BITS
from dsh_memory.search.rows import Row
from dsh_memory.store.layer import Layer
from dsh_memory.store.records import Passage

Keep = Callable[[Passage, Layer], bool]
_VOCABULARY_SCANNED = 3000
_PASSAGES_SCANNED = 50_000
_POSTINGS = f"""SELECT
    (SELECT json_group_array((rowid >> {NEAR_BITS} << {PLACE_BITS}) + rowid % {1 << NEAR_BITS})
     FROM (SELECT rowid FROM postings WHERE postings MATCH ?1 AND rowid < {FAR} LIMIT ?2)),
    (SELECT json_group_array(rowid - {FAR})
     FROM (SELECT rowid FROM postings WHERE postings MATCH ?1 AND rowid >= {FAR} LIMIT ?2))"""


class Reader:
    """`outdated` are the slots of files that have changed since they were indexed: their text must not be shown."""

    def __init__(self, connection: apsw.Connection, layer: Layer, outdated: Collection[int]) -> None:
        self.connection, self.layer, self.outdated = connection, layer, outdated
        self.passages, self.vector_revision = connection.execute("SELECT passages, vector_revision FROM state").get
        self.rows: dict[int, Row] = {}
        self.closeness: dict[int, float] = {}  # by meaning, nearest first, where a model has been asked
        self._asked: set[int] = set()

    def frequencies(self, terms: Iterable[str]) -> dict[str, int]:
        """In how many passages each term occurs. Those in none are left out."""
        query = """SELECT value, coalesce((SELECT doc FROM frequencies WHERE term = value),
                                          (SELECT doc FROM vocabulary WHERE term = value)) FROM json_each(?)"""
        counts = self.connection.execute(query, (msgspec.json.encode(list(terms)).decode(),))
        return {term: count for term, count in counts if count}

    def completions(self, prefix: str, limit: int) -> list[str]:
        """The most frequent terms that begin with `prefix`."""
        for table in ("frequencies", "vocabulary"):
            query = f"""SELECT term FROM (SELECT term, doc FROM {table} WHERE term >= ? AND term < ? LIMIT ?)
                        ORDER BY doc DESC LIMIT ?"""
            best = self.connection.execute(query, (prefix, prefix + "\U0010ffff", _VOCABULARY_SCANNED, limit))
            if len(found := [term for (term,) in best]) == limit:
                break
        return found

    def postings(self, groups: Iterable[Iterable[str]], limit: int) -> list[int]:
        """The first ids of the passages that have a term of each group."""
        # Terms hold no quotes, so each is one FTS5 string and never an operator.
        match = " AND ".join('("' + '" OR "'.join(group) + '")' for group in groups)
        near, far = map(msgspec.json.decode, self.connection.execute(_POSTINGS, (match, limit)).get)
        return sorted(near + far)[:limit]

    def having(self, groups: Iterable[Iterable[str]], limit: int) -> list[Passage]:
        numbers = [number for number in self.postings(groups, limit) if number >> PLACE_BITS not in self.outdated]
        self.load(numbers)
        return [self.rows[number].passage for number in numbers if number in self.rows]

    def first_ids(self, limit: int) -> list[int]:
        """The notes, then the newest passages."""
        blocks = self.connection.execute("SELECT first, places FROM passages WHERE packed NOT NULL")
        return list(islice((number for block in blocks for number in rows.ids_in(*block)), limit))

    def containing(self, text: str) -> list[int]:
        """Among the notes and the newest passages, those that hold `text` itself."""
        found, wanted = (
            (block.rows(self.connection, self.layer) for block in rows.blocks(self.connection, "1")),
            text.lower(),
        )
        newest = islice((pair for block in found for pair in block.items()), _PASSAGES_SCANNED)
        return list(islice((number for number, row in newest if wanted in row.passage.text.lower()), 1000))

    def load(self, ids: Iterable[int]) -> None:
        """Put into `rows` those of `ids` that exist."""
        missing = set(ids) - self._asked
        self._asked |= missing
        self.rows |= rows.load(self.connection, self.layer, missing)
