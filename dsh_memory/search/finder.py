"""Search and recall over the layers of a home."""

from __future__ import annotations

import datetime as dt
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from msgspec import Struct

from dsh_memory.config import Settings
from dsh_memory.i18n import Notice
from dsh_memory.search import database, freshness
from dsh_memory.search.background import BackgroundTask
from dsh_memory.search.excerpt import Match
from dsh_memory.search.index import Index, Progress
from dsh_memory.search.labels import forget_cached_names
from dsh_memory.search.query import Query, parse
from dsh_memory.search.reader import Keep, Reader
from dsh_memory.store import derived, ledger, sections, written
from dsh_memory.store.layer import Layer
from dsh_memory.store.records import Passage
from dsh_memory.text.terms import forget_cached_words

if TYPE_CHECKING:
    from dsh_memory.search.answers import Answer
    from dsh_memory.search.semantic import SemanticSearch

T = TypeVar("T")
# How long to wait for the embedding model and, in the host, for a small change to be indexed.
# The bridge gives recall 500 ms in all.
_RECALL_SECONDS = 0.3
_SEARCH_SECONDS = 2.0
LOOK_SECONDS = 50  # so that the tick of each minute looks at the old files of a layer that is in use
_IN_USE_SECONDS = 900
_READY_SECONDS = 30.0  # outside the host, for the model to load and the vectors to be made


class IndexStatus(Struct, frozen=True):
    passages: int
    building: bool
    vectors: int


class Finder:
    """Thread-safe. With `background`, large builds run on a thread, and calls answer from what is there."""

    def __init__(self, settings: Settings, *, background: bool = False) -> None:
        self.settings = settings
        self._background = background
        self._is_warm = False
        self._left: set[Index] = set()
        self._indexes: dict[Path, Index] = {}
        self._answering = threading.RLock()
        self._semantic: SemanticSearch | None = None

    def search(
        self,
        layers: Sequence[Layer],
        query: str,
        *,
        now: dt.datetime,
        limit: int,
        keep: Keep | None = None,
        prefix: bool = False,
        thorough: bool = True,
    ) -> list[Match]:
        """The best matches for any text. With `prefix`, the last word counts as unfinished."""
        from dsh_memory.search import answers  # with numpy, which start-up does not wait for

        parsed = parse(query, self._today(now), prefix=prefix)
        answer = partial(answers.search, parsed, limit, keep or (lambda passage, layer: True))
        return self._find(layers, parsed, answer, _SEARCH_SECONDS, thorough=thorough and not prefix)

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
        from dsh_memory.search.gate import Gate

        def wanted(passage: Passage, layer: Layer) -> bool:
            return passage.recallable and (keep is None or keep(passage, layer))

        parsed = parse(message, self._today(now), previous=previous)
        gate = Gate(parsed)
        if gate.is_small_talk:
            return []
        answer = partial(answers.recall, parsed, gate, limit, wanted)
        return self._find(layers, parsed, answer, _RECALL_SECONDS if self._background else _SEARCH_SECONDS)

    def having(self, layer: Layer, groups: Sequence[Sequence[str]], limit: int) -> list[Passage]:
        """Unranked, newest files first: the passages that have a term of each group."""

        def passages(readers: list[Reader]) -> list[Passage]:
            return [passage for reader in readers for passage in reader.having(groups, limit)]

        indexes = self._open([layer])
        self._refresh(indexes, time.monotonic() + _RECALL_SECONDS)
        return self._read(indexes, passages)

    def sync(self, layers: Sequence[Layer], progress: Progress | None = None, *, thorough: bool = True) -> None:
        """Index what has changed. `progress` gets the work done and the work in all, for one stage after another.

        Unless `thorough`, the old files of a large layer are looked at only when that is due.
        """
        if self._background and not self._is_warm:
            self._is_warm = True
            BackgroundTask(_warm_up).request()
        for index in self._open(layers):
            is_in_use = not self._background or (index.asked and time.monotonic() - index.asked < _IN_USE_SECONDS)
            since = freshness.since_last_look(index.layer)
            is_due = since > (LOOK_SECONDS if is_in_use else _IN_USE_SECONDS)
            if self._background:
                # A large layer that nobody asks is looked at when we have written to it, or at the next question.
                if thorough or is_in_use or not (since and index.revision) or written.read(index.layer)[0]:
                    index.refresh_soon(thorough=thorough)
                if is_due and not thorough:
                    index.background_look.request()
                self._fill_soon(index)
            elif index not in self._left:
                index.refresh(thorough=thorough or is_due, progress=progress)
                index.tidy()
                if semantic := self._current_semantic():
                    semantic.fill(index, progress)

    def leave_builds(self, layers: Sequence[Layer]) -> bool:
        """Whether there is much to index. If so, this finder leaves it to another, and answers from what is there."""
        self._left = {index for index in self._open(layers) if index.is_far_behind}
        return bool(self._left)

    def rebuild(self, layers: Sequence[Layer], progress: Progress | None = None) -> None:
        for index in self._open(layers):
            derived.drop_all(index.layer)
            index.afresh = index.path.exists()
        self.sync(layers, progress)

    def purge(self, layers: Sequence[Layer], recued: Sequence[str] = ()) -> None:
        """Leave no trace of text that has gone from the files, or from the cues of the files `recued`.

        It always waits until that is so.
        """
        for index in self._open(layers):
            derived.drop_outdated(index.layer)
            ledger.read(index.layer), sections.read(index.layer)  # a log that was rewritten is indexed afresh
            if index.path.exists():
                index.refresh(thorough=True)
                index.read_again(recued)
                index.tidy(thorough=True)
                index.disconnect()
        if self._semantic:
            self._semantic.drop_tables()
        forget_cached_words()
        forget_cached_names()

    def status(self, layers: Sequence[Layer]) -> IndexStatus:
        indexes, semantic = self._open(layers), self._current_semantic()
        self._refresh(indexes, time.monotonic() + _RECALL_SECONDS)

        def counts(readers: list[Reader]) -> tuple[int, int]:
            return sum(reader.passages for reader in readers), sum(map(semantic.count, readers)) if semantic else 0

        passages, vectors = self._read(indexes, counts)
        return IndexStatus(passages, any(index.background_refresh.running for index in indexes), vectors)

    @property
    def warnings(self) -> list[Notice]:
        """Why the embedding model failed, until it next works."""
        semantic = self._semantic and self._current_semantic()
        return [semantic.error] if semantic and semantic.error else []

    def close(self) -> None:
        with self._answering:
            indexes, self._indexes = self._indexes, {}
            semantic, self._semantic = self._semantic, None
        if semantic:
            semantic.close()
        for index in indexes.values():
            index.close()

    def _today(self, now: dt.datetime) -> dt.date:
        return (now.astimezone(self.settings.zone) if now.tzinfo else now).date()

    def _open(self, layers: Sequence[Layer]) -> list[Index]:
        with self._answering:
            for layer in layers:
                if layer.cache not in self._indexes:
                    self._indexes[layer.cache] = Index(layer, self._make_way, self._fill_soon)
                self._indexes[layer.cache].layer = layer
            return [self._indexes[cache] for cache in dict.fromkeys(layer.cache for layer in layers)]

    def _make_way(self) -> None:
        """Threads share one interpreter, so a build stands still while a query is answered."""
        with self._answering:
            pass

    def _current_semantic(self) -> SemanticSearch | None:
        settings = self.settings
        with self._answering:
            if self._semantic and _model_of(self._semantic.settings) != _model_of(settings):
                self._semantic.closed = True
                self._semantic = None
            if self._semantic is None and _model_of(settings):
                from dsh_memory.search.semantic import SemanticSearch

                self._semantic = SemanticSearch(settings)
            return self._semantic

    def _fill_soon(self, index: Index) -> None:
        if not index.closed and (semantic := self._current_semantic()):
            semantic.fill_soon(index)

    def _find(
        self,
        layers: Sequence[Layer],
        query: Query,
        answer: Callable[[list[Reader]], Answer],
        seconds: float,
        *,
        thorough: bool = False,
    ) -> list[Match]:
        indexes, semantic, deadline = self._open(layers), self._current_semantic(), time.monotonic() + seconds
        self._refresh(indexes, deadline, thorough=thorough)
        found = self._read(indexes, answer)
        if semantic and query.text and (found.wants_more or self.settings.auto_recall_mode == "hybrid"):
            if self._background:
                for index in indexes:
                    semantic.fill_soon(index)
            else:
                semantic.get_ready(indexes, _READY_SECONDS)
                deadline = time.monotonic() + seconds
            if query_vector := semantic.query_vector(query.gist, deadline - time.monotonic()):

                def with_meaning(readers: list[Reader]) -> Answer:
                    for reader in readers:
                        reader.closeness = semantic.closeness(reader, query_vector)
                    return answer(readers)

                found = self._read(indexes, with_meaning)
        for index in indexes:
            index.asked = time.monotonic()
            # A process that lives for one question must not pay for it.
            if min(index.asked - index.opened, freshness.since_last_look(index.layer)) > LOOK_SECONDS:
                index.background_look.request()
        return found.matches

    def _refresh(self, indexes: list[Index], deadline: float, *, thorough: bool = False) -> None:
        if not self._background:
            for index in set(indexes) - self._left:
                index.refresh(thorough=thorough)
            return
        with self._answering:
            updates = [index.refresh_soon(thorough=thorough) for index in indexes]
        for done in filter(None, updates):
            done.wait(deadline - time.monotonic())

    def _read(self, indexes: list[Index], use: Callable[[list[Reader]], T]) -> T:
        def attempt() -> T:
            with self._answering, ExitStack() as stack:
                readers = [stack.enter_context(index.read()) for index in indexes]
                return use([reader for reader in readers if reader and reader.passages])

        with database.explained(indexes[0].path.parent if indexes else Path()):
            try:
                return attempt()
            except database.DAMAGE:
                for index in indexes:
                    index.afresh = index.path.exists()
                self._refresh(indexes, time.monotonic() + _RECALL_SECONDS)
                return attempt()


def _model_of(settings: Settings) -> tuple[str, ...]:
    """The settings that choose the embedding model; empty when there is none."""
    if settings.auto_recall_mode == "keyword" or not settings.embedding_provider:
        return ()
    return settings.embedding_provider, settings.embedding_model, settings.model_base_url, settings.model_api_key_env


def _warm_up() -> None:
    """Pay for imports and patterns before the first message has to."""
    from dsh_memory.search import answers, gate  # noqa: F401

    gate.Gate(parse("昨天 yesterday", dt.date.today()))
