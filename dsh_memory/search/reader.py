"""Reading an index, within one transaction."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable

import apsw
import msgspec

from dsh_memory.search.database import PLACE_BITS
from dsh_memory.search.writer import decode_passage
from dsh_memory.store.layer import Layer
from dsh_memory.store.records import Passage

Keep = Callable[[Passage, Layer], bool]
_VOCABULARY_SCANNED = 3000
_PASSAGES_SCANNED = 50_000


class Row(msgspec.Struct, gc=False):
    terms: str  # with a space on either side of each
    aside: str  # the same for what counts less: cues, actions and code
    passage: Passage


class Reader:
    """`outdated` are the slots of files that have changed since they were indexed: their text must not be shown."""

    def __init__(self, connection: apsw.Connection, layer: Layer, outdated: Collection[int]) -> None:
        self.connection, self.layer, self.outdated = connection, layer, outdated
        self.passages, counted, self.vector_revision = connection.execute(
            "SELECT passages, counted, vector_revision FROM state"
        ).get
        self._frequencies = "frequencies" if counted else "vocabulary"
        self.rows: dict[int, Row] = {}
        self.closeness: dict[int, float] = {}  # by meaning, nearest first, where a model has been asked
        self._asked: set[int] = set()

    def frequencies(self, terms: Iterable[str]) -> dict[str, int]:
        """In how many passages each term occurs. Those in none are left out."""
        query = f"SELECT term, doc FROM json_each(?) CROSS JOIN {self._frequencies} ON term = value"
        return dict(self.connection.execute(query, (_json(terms),)))

    def completions(self, prefix: str, limit: int) -> list[str]:
        """The most frequent terms that begin with `prefix`."""
        query = f"""SELECT term FROM (SELECT term, doc FROM {self._frequencies} WHERE term >= ? AND term < ? LIMIT ?)
                   ORDER BY doc DESC LIMIT ?"""
        rows = self.connection.execute(query, (prefix, prefix + "\U0010ffff", _VOCABULARY_SCANNED, limit))
        return [term for (term,) in rows]

    def postings(self, groups: Iterable[Iterable[str]], limit: int) -> str:
        """The first ids, joined by commas, of the passages that have a term of each group."""
        # Terms hold no quotes, so each is one FTS5 string and never an operator.
        match = " AND ".join('("' + '" OR "'.join(group) + '")' for group in groups)
        query = "SELECT group_concat(rowid) FROM (SELECT rowid FROM postings WHERE postings MATCH ? LIMIT ?)"
        return self.connection.execute(query, (match, limit)).get or ""

    def having(self, groups: Iterable[Iterable[str]], limit: int) -> list[Passage]:
        numbers = [int(number) for number in self.postings(groups, limit).split(",") if number]
        self.load(numbers)
        return [self.rows[number].passage for number in numbers if number >> PLACE_BITS not in self.outdated]

    def containing(self, text: str) -> list[int]:
        """Among the notes and the newest passages, those that hold `text` itself."""
        query = """SELECT id FROM (SELECT id, passage FROM passages LIMIT ?)
                   WHERE instr(lower(CAST(passage AS TEXT) ->> 'text'), lower(?)) LIMIT 1000"""
        return [number for (number,) in self.connection.execute(query, (_PASSAGES_SCANNED, text))]

    def load(self, ids: Iterable[int]) -> None:
        """Put into `rows` those of `ids` that exist."""
        missing = set(ids) - self._asked
        self._asked |= missing
        query = """SELECT p.id, ' ' || terms || ' ', ' ' || aside || ' ', passage
                   FROM json_each(?) CROSS JOIN passages p ON p.id = value"""
        for number, terms, aside, passage in self.connection.execute(query, (_json(missing),)) if missing else ():
            self.rows[number] = Row(terms, aside, decode_passage(passage))


def _json(values: Iterable[object]) -> str:
    return msgspec.json.encode(list(values)).decode()
