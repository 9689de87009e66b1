"""Search by meaning with one model. Every call to the model runs on a thread, so a caller can stop waiting."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from msgspec import Struct

from dsh_memory.config import Settings
from dsh_memory.i18n import DshMemoryError, Notice
from dsh_memory.search import database, embedders, vectors
from dsh_memory.search.background import BackgroundTask
from dsh_memory.search.index import Index, Progress
from dsh_memory.search.reader import Reader
from dsh_memory.search.vectors import Vectors
from dsh_memory.text.redact import redact
from dsh_memory.text.strings import clip

_BATCH = 10  # some endpoints take no more
_TEXT_CHARS = 1000
_REST_SECONDS = 30  # after a failure
_STALL_SECONDS = 2.0
_POLL_SECONDS = 0.05
# One model gives unrelated texts a cosine of 0.1, another 0.8. A query's cosine with these shows where zero is.
_UNRELATED = (
    "The glacier moved a little further down the valley.",
    "Could you read that paragraph aloud once more?",
    "A heron stood in the reeds until dusk.",
    "The committee postponed its vote on the harbour tax.",
    "冰川沿着山谷又向下移动了一点。",
    "你能把那一段再念一遍吗？",
    "一只苍鹭在芦苇里站到了黄昏。",
    "委员会推迟了对港口税的表决。",
)


class QueryVector(Struct):
    """A query's vector, and the cosine that unrelated text has with it."""

    vector: Vectors
    floor: float


class SemanticSearch:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        place = settings.model_base_url if settings.embedding_provider == "openai" else "onnx"
        self.model = f"{place} {settings.embedding_model}"
        self.error: Notice | None = None
        self.closed = False
        self._embed: embedders.Embed | None = None
        self._unrelated: Vectors | None = None
        self._resting_until = 0.0
        self._loading = threading.Lock()
        self._asking = threading.Lock()
        self._fillers: dict[Index, BackgroundTask] = {}
        self._filled: dict[Index, int] = {}  # the revision at which nothing was missing
        self._progress: dict[Index, tuple[int, int]] = {}
        self._tables: dict[Path, vectors.Table] = {}
        self._calling_since: dict[int, float] = {}

    def fill_soon(self, index: Index) -> threading.Event | None:
        """Load the model and make the missing vectors. Returns the event of the end, if there is anything to do."""
        if self._is_resting or self._filled.get(index) == index.revision:
            return None
        return self._fillers.setdefault(
            index, BackgroundTask(partial(self._guarded, partial(self._fill, index)))
        ).request()

    def fill(self, index: Index, progress: Progress | None) -> None:
        done, finished = self.fill_soon(index), False
        while done and not finished:
            finished = done.wait(_POLL_SECONDS)
            if progress and index in self._progress:
                progress(*self._progress[index])

    def get_ready(self, indexes: Sequence[Index], seconds: float) -> None:
        """Wait for the vectors, but no longer than `seconds`, nor for a model that has stopped answering."""
        deadline = time.monotonic() + seconds
        for done in filter(None, map(self.fill_soon, indexes)):
            while not (self._is_stalled or time.monotonic() > deadline or done.wait(_POLL_SECONDS)):
                pass

    def query_vector(self, text: str, seconds: float) -> QueryVector | None:
        """None if the model does not answer in time."""
        found: list[QueryVector] = []

        def ask() -> None:
            if self._unrelated is None:
                self._unrelated = self._vectors(_UNRELATED)
            vector = self._vectors([redact(text)], are_queries=True)[0]
            found.append(QueryVector(vector, float(np.sort(self._unrelated @ vector)[-2])))

        def run() -> None:
            try:
                self._guarded(ask)
            finally:
                self._asking.release()

        # While one query hangs, the next ones don't pile up behind it.
        if self._is_resting or self._is_stalled or not self._asking.acquire(blocking=False):
            return None
        thread = threading.Thread(target=run, name="dsh-memory-meaning", daemon=True)
        thread.start()
        thread.join(max(seconds, 0))
        return found[0] if found else None

    def closeness(self, reader: Reader, query_vector: QueryVector) -> dict[int, float]:
        """For the nearest passages, from 0 for unrelated to 1 for the same meaning."""
        version = (reader.vector_revision, len(query_vector.vector))
        table = self._tables.get(reader.layer.cache)
        if table is None or table.version != version:
            table = self._tables[reader.layer.cache] = vectors.Table(self.model, *version)
        span = max(1 - query_vector.floor, 0.05)
        cosines = table.similar(reader, query_vector.vector)
        return {
            number: (cosine - query_vector.floor) / span
            for number, cosine in cosines.items()
            if cosine > query_vector.floor
        }

    def count(self, reader: Reader) -> int:
        return vectors.count(reader, self.model)

    def drop_tables(self) -> None:
        self._tables.clear()

    def close(self) -> None:
        self.closed = True
        for filler in list(self._fillers.values()):
            filler.join(0 if self._is_stalled else _STALL_SECONDS)

    @property
    def _is_resting(self) -> bool:
        return time.monotonic() < self._resting_until

    @property
    def _is_stalled(self) -> bool:
        return any(time.monotonic() > since + _STALL_SECONDS for since in list(self._calling_since.values()))

    def _guarded(self, work: Callable[[], None]) -> None:
        try:
            work()
        except Exception as error:  # whatever a model, a download or an endpoint does, keywords must go on working
            other = Notice("meaning.failed", {"cause": type(error).__name__})
            self.error = error.notice if isinstance(error, DshMemoryError) else other
            self._resting_until = time.monotonic() + _REST_SECONDS

    def _loaded(self) -> embedders.Embed:
        with self._loading:
            self._embed = self._embed or embedders.load(self.settings)
            return self._embed

    def _vectors(self, texts: Sequence[str], *, are_queries: bool = False) -> Vectors:
        embed = self._loaded()
        self._calling_since[threading.get_ident()] = time.monotonic()
        try:
            rows = np.array(embed([clip(text, _TEXT_CHARS) or "-" for text in texts], are_queries), np.float32)
        finally:
            del self._calling_since[threading.get_ident()]
        if rows.ndim != 2 or len(rows) != len(texts) or not rows.size or not np.isfinite(rows).all():
            raise DshMemoryError("meaning.malformed")
        self.error = None
        unit: Vectors = rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(1e-9)
        return unit

    def _fill(self, index: Index) -> None:
        revision = index.revision
        self._loaded()
        with database.explained(index.path):
            with index.read() as reader:
                wanted = vectors.missing(reader, self.model) if reader else []
            for start in range(0, len(wanted), _BATCH):
                if self.closed or index.closed:
                    return
                self._fill_batch(index, wanted[start : start + _BATCH])
                self._progress[index] = (min(start + _BATCH, len(wanted)), len(wanted))
        self._filled[index] = revision

    def _fill_batch(self, index: Index, numbers: list[int]) -> None:
        with index.read() as reader:
            if reader is None:
                return
            reader.load(numbers)
        if texts := {number: row.passage.text for number, row in reader.rows.items()}:
            found = self._vectors(list(texts.values()))
            if not index.closed:
                with index.write() as connection, database.writing(connection):
                    vectors.store(connection, index.layer, self.model, texts, found)
