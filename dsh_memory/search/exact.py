"""Looking passages up by their exact terms, with no ranking and no model."""

from __future__ import annotations

import time
from collections.abc import Sequence

from dsh_memory.search.database import PLACE_BITS
from dsh_memory.search.finder import Finder
from dsh_memory.search.reader import Reader
from dsh_memory.store.layer import Layer
from dsh_memory.store.records import Passage

_SECONDS = 0.3


def having(finder: Finder, layer: Layer, groups: Sequence[Sequence[str]], limit: int) -> list[Passage]:
    """The passages that have a term of each group, from the newest files."""

    def look_up(readers: list[Reader]) -> list[Passage]:
        for reader in readers:
            ids = map(int, filter(None, reader.postings(groups, limit).split(",")))
            reader.load(number for number in ids if number >> PLACE_BITS not in reader.outdated)
        return [row.passage for reader in readers for row in reader.rows.values()]

    indexes = finder._open([layer])
    finder._refresh(indexes, time.monotonic() + _SECONDS)
    return finder._read(indexes, look_up)
