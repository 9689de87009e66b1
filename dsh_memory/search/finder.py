"""Search and recall over the layers of a home."""

from __future__ import annotations

import datetime as dt
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TypeVar

from msgspec import Struct

from dsh_memory.config import Settings
from dsh_memory.search import database
from dsh_memory.search.excerpt import excerpt
from dsh_memory.search.index import DAMAGE, Index, Progress
from dsh_memory.search.labels import forget_cached_names
from dsh_memory.search.query import parse
from dsh_memory.search.reader import Keep, Reader
from dsh_memory.search.terms import forget_cached_words
from dsh_memory.store.layer import Layer
from dsh_memory.store.records import Passage
from dsh_memory.texts import DshMemoryError, Notice

T = TypeVar("T")
# How long the host waits for a small change to be indexed. The bridge gives recall 500 ms in all.
_RECALL_SECONDS = 0.25
_SEARCH_SECONDS = 3.0


class Match(Struct, frozen=True):
    """`matched` holds pieces of `excerpt`, exactly as they are written there."""

    passage: Passage
    layer: Layer
    score: float
    excerpt: str
    matched: list[str]


class Status(Struct, frozen=True):
    passages: int
    building: bool
    vectors: int
    embedding_error: Notice | None


class Finder:
    """Thread-safe. With `background`, large builds run on a thread, and calls answer from what is there."""

    def __init__(self, settings: Settings, *, background: bool = False) -> None:
        self.settings = settings
        self._background = background
        self._indexes: dict[Path, Index] = {}
        self._answering = threading.RLock()

    def search(
        self,
        layers: Sequence[Layer],
        query: str,
        *,
        now: dt.datetime,
        limit: int,
        keep: Keep | None = None,
        prefix: bool = False,
    ) -> list[Match]:
        """The best matches for any text. With `prefix`, the last word counts as unfinished."""
        from dsh_memory.search import answers

        def answer(readers: list[Reader]) -> list[Match]:
            parsed = parse(query, self._today(now), prefix=prefix)
            found, weights = answers.search(readers, parsed, limit, keep or (lambda passage, layer: True))
            return [Match(f.row.passage, f.reader.layer, f.score, *excerpt(f.row.passage.text, weights)) for f in found]

        return self._answer(layers, answer, _SEARCH_SECONDS, thorough=not prefix)

    def recall(
        self,
        layers: Sequence[Layer],
        message: str,
        *,
        now: dt.datetime,
        limit: int,
        previous: str = "",
        keep: Keep | None = None,
    ) -> list[Match]:
        """What would help with `message`: often nothing. `previous` is the user's message before it."""
        from dsh_memory.search import answers

        def wanted(passage: Passage, layer: Layer) -> bool:
            return passage.recallable and (keep is None or keep(passage, layer))

        def answer(readers: list[Reader]) -> list[Match]:
            found, weights = answers.recall(readers, parse(message, self._today(now), previous=previous), limit, wanted)
            return [Match(f.row.passage, f.reader.layer, f.score, *excerpt(f.row.passage.text, weights)) for f in found]

        return self._answer(layers, answer, _RECALL_SECONDS)

    def sync(self, layers: Sequence[Layer], progress: Progress | None = None) -> None:
        """Index what has changed. `progress` gets bytes done and bytes in all, for one layer after another."""
        for index in self._open(layers):
            if self._background:
                index.refresh_soon(thorough=True)
            else:
                index.refresh(thorough=True, progress=progress)

    def rebuild(self, layers: Sequence[Layer], progress: Progress | None = None) -> None:
        for index in self._open(layers):
            index.afresh = index.path.exists()
        self.sync(layers, progress)

    def purge(self, layers: Sequence[Layer]) -> None:
        """Leave no trace of text that has gone from the files. It always waits until that is so."""
        for index in self._open(layers):
            index.refresh(thorough=True)
            if index.path.exists():
                with database.explained(index.path), index.write() as connection:
                    database.scrub(connection)
                index.disconnect()
        forget_cached_words()
        forget_cached_names()

    def status(self, layers: Sequence[Layer]) -> Status:
        passages = self._answer(layers, lambda readers: sum(reader.passages for reader in readers), _RECALL_SECONDS)
        return Status(passages, any(index.chore.running for index in self._open(layers)), 0, None)

    def close(self) -> None:
        with self._answering:
            indexes, self._indexes = self._indexes, {}
        for index in indexes.values():
            index.close()

    def _today(self, now: dt.datetime) -> dt.date:
        return (now.astimezone(self.settings.zone) if now.tzinfo else now).date()

    def _open(self, layers: Sequence[Layer]) -> list[Index]:
        with self._answering:
            for layer in layers:
                if layer.cache not in self._indexes:
                    self._indexes[layer.cache] = Index(layer, self._make_way)
                self._indexes[layer.cache].layer = layer
            return [self._indexes[cache] for cache in dict.fromkeys(layer.cache for layer in layers)]

    def _make_way(self) -> None:
        """Threads share one interpreter, so a build stands still while a query is answered."""
        with self._answering:
            pass

    def _answer(
        self, layers: Sequence[Layer], answer: Callable[[list[Reader]], T], seconds: float, *, thorough: bool = False
    ) -> T:
        indexes = self._open(layers)
        try:
            with self._fresh(indexes, seconds, thorough) as readers:
                return answer(readers)
        except _Damaged:
            for index in indexes:
                index.afresh = index.path.exists()
        with self._fresh(indexes, seconds, thorough) as readers:
            return answer(readers)

    @contextmanager
    def _fresh(self, indexes: list[Index], seconds: float, thorough: bool) -> Iterator[list[Reader]]:
        if self._background:
            deadline = time.monotonic() + seconds
            with self._answering:
                updates = [index.refresh_soon(thorough=thorough) for index in indexes]
            for done in filter(None, updates):
                done.wait(deadline - time.monotonic())
        else:
            for index in indexes:
                index.refresh(thorough=thorough)
        folder = indexes[0].path.parent.parent if indexes else Path()
        with self._answering, database.explained(folder), ExitStack() as stack:
            try:
                yield [reader for index in indexes if (reader := stack.enter_context(index.read()))]
            except DAMAGE as error:
                raise _Damaged("search.failed", path=str(folder), cause=str(error)) from error


class _Damaged(DshMemoryError):
    """An index turned out to be corrupt while it was read."""
