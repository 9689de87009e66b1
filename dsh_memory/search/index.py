"""One layer's index, kept fresh: at once, or by a thread of its own."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import closing, contextmanager, suppress

import apsw

from dsh_memory.i18n import DshMemoryError
from dsh_memory.search import database, freshness, writer
from dsh_memory.search.background import BackgroundTask
from dsh_memory.search.database import DAMAGE
from dsh_memory.search.freshness import Listing, Watch
from dsh_memory.search.reader import Reader
from dsh_memory.store import disk, written
from dsh_memory.store.layer import Layer

Progress = Callable[[int, int], None]
_QUICK_BYTES = 2_000_000  # a larger backlog is a build, which nobody in the host waits for
_READ_SECONDS = 0.2
_CLOSE_SECONDS = 5


class Index:
    """Any thread may call it. Readers take turns on one connection, and never wait for a writer."""

    def __init__(self, layer: Layer, make_way: Callable[[], object], then: Callable[[Index], object]) -> None:
        """The thread calls `make_way` between files, and `then` when it has caught up."""
        self.layer = layer
        self.path = layer.cache / database.FILE
        self.afresh = False  # set it to have the next refresh start from nothing
        self.closed = False
        self.background_refresh = BackgroundTask(self._refresh_quietly)
        self.background_look = BackgroundTask(self._look_quietly)
        self.opened = time.monotonic()
        self.asked: float | None = None  # when it last answered a query
        self._make_way, self._then = make_way, then
        self._watch = Watch()
        self._reading = threading.RLock()
        self._writing = threading.RLock()
        self._connection: apsw.Connection | None = None
        self._inode = 0
        self._agreed: tuple[object, int] = (None, 0)  # the listing and the revision that last agreed
        self._outdated: Collection[int] = ()

    @property
    def revision(self) -> int:
        """Changes with what the index holds, as of the last refresh."""
        return self._agreed[1]

    def refresh(self, *, thorough: bool = False, progress: Progress | None = None) -> None:
        """Return once the index agrees with the files."""
        with database.explained(self.path):
            if self._pending_bytes(thorough) is not None:
                self._catch_up(progress, lambda: None)

    def refresh_soon(self, *, thorough: bool = False) -> threading.Event | None:
        """Leave the work to the thread. Returns the event of its end, if that is near."""
        with database.explained(self.path):
            size = self._pending_bytes(thorough)
        if size is None:
            return None
        done = self.background_refresh.request()
        return done if size <= _QUICK_BYTES else None

    @property
    def is_far_behind(self) -> bool:
        with database.explained(self.path):
            return (self._pending_bytes(False) or 0) > _QUICK_BYTES

    def look(self) -> None:
        """Compare every file with the index, and mark those that differ. No query waits for it."""
        listing = freshness.whole(self.layer)
        with database.explained(self.path), closing(database.connect(self.path, _READ_SECONDS)) as connection:
            if database.identity_of(connection) != self._identity:
                return
            diff = writer.IndexDiff(connection, self.layer, listing)
        if diff.counted:  # or else a build is under way, which lists everything
            written.mark(self.layer, [*diff.gone, *diff.changed])
            freshness.note_look(self.layer, listing)
            self._watch.distrust()

    def _look_quietly(self) -> None:
        with suppress(DshMemoryError, *DAMAGE):  # a refresh reports or mends it
            self.look()
            if not self.closed:
                self.refresh_soon()

    @contextmanager
    def read(self) -> Iterator[Reader | None]:
        """None while there is no usable index."""
        with self._snapshot() as connection:
            yield Reader(connection, self.layer, self._outdated) if connection else None

    @contextmanager
    def write(self) -> Iterator[apsw.Connection]:
        with self._writing, closing(database.open_for_writing(self.path)) as connection:
            yield connection

    def read_again(self, names: Collection[str]) -> None:
        """Cues are kept apart from the text that they lead to, and can be erased while its file stays as it is."""
        with database.explained(self.path), self.write() as connection, database.writing(connection):
            writer.outdate(connection, names)
        self.refresh()

    def tidy(self, *, thorough: bool = False) -> None:
        """The slow work that a refresh leaves. After a `thorough` one, the file holds nothing that was deleted."""
        with database.explained(self.path):
            try:
                self._tidy(thorough)
            except DAMAGE:
                self.afresh = True
                self.refresh()

    def _tidy(self, thorough: bool) -> None:
        with self._snapshot() as connection:
            if not connection or self.closed:
                return
            has_lost = connection.execute("SELECT 1 FROM passages WHERE packed IS NULL LIMIT 1").get
            compacts = thorough or database.is_loose(connection)
        if has_lost or compacts:
            with self.write() as connection:
                with database.writing(connection):
                    writer.sweep_lost(connection)
                    writer.settle(connection, self.layer)
                if compacts:
                    database.compact(connection)

    def disconnect(self) -> None:
        with self._reading:
            if self._connection:
                self._connection.close()
            self._connection = None

    def close(self) -> None:
        self.closed = True
        self.background_look.join(_CLOSE_SECONDS)
        self.background_refresh.join(_CLOSE_SECONDS)
        self.disconnect()

    @property
    def _identity(self) -> str:
        return f"{database.FORMAT} {self.layer.settings.zone}"

    @contextmanager
    def _snapshot(self) -> Iterator[apsw.Connection | None]:
        with self._reading:
            stamp = disk.stamp(self.path)
            if stamp is None or stamp[2] != self._inode:
                self.disconnect()
            if stamp is None or self.afresh:
                yield None
                return
            if self._connection is None:
                self._connection, self._inode = database.connect(self.path, _READ_SECONDS), stamp[2]
            connection = self._connection
            connection.execute("BEGIN")
            try:
                yield connection if database.identity_of(connection) == self._identity else None
            finally:
                if connection.in_transaction:
                    connection.execute("ROLLBACK")

    def _pending_bytes(self, thorough: bool) -> int | None:
        """How much there is to read, or None if the index is up to date."""
        with self._snapshot() as connection:
            if connection is None:
                files = self._list_all(thorough).files
                return sum(stamp[1] for stamp in files.values()) if files or self.path.exists() else None
            try:
                revision = connection.execute("SELECT revision FROM state").get
                listing = self._watch.listing(self.layer, connection, thorough=thorough)
                if listing is self._agreed[0] and revision == self._agreed[1]:
                    if self._watch.must_list_all:
                        self._agree(listing, revision)
                    return None
                diff = writer.IndexDiff(connection, self.layer, listing)
            except DAMAGE:
                self.afresh = True
                return self._pending_bytes(thorough)
            self._outdated = diff.outdated
            if diff:
                return diff.size
            self._agree(listing, revision)
            return None

    def _agree(self, listing: Listing, revision: int) -> None:
        self._agreed, self._outdated, self._watch.must_list_all = (listing, revision), (), False
        written.clear(listing.marks)
        if listing.names is None:
            freshness.note_look(self.layer, listing)

    def _refresh_quietly(self) -> None:
        try:
            with database.explained(self.path):
                self._catch_up(None, self._make_way)
            self._then(self)
            self.tidy()
        except DshMemoryError as error:
            self.layer.warn(self.path, error.notice)

    def _catch_up(self, progress: Progress | None, pause: Callable[[], object]) -> None:
        with self._writing:
            try:
                self._write_backlog(progress, pause)
            except DAMAGE:
                self.afresh = True
                self._write_backlog(progress, pause)
        self.layer.warnings.pop(str(self.path), None)

    def _write_backlog(self, progress: Progress | None, pause: Callable[[], object]) -> None:
        def go_on() -> bool:
            pause()
            return not (self.closed or self.afresh)

        total, finished = 0, False
        while not (finished or self.closed):
            self._make_usable()
            with self.write() as connection, database.writing(connection):
                with self._reading:
                    listing = self._watch.listing(self.layer, connection) if total else self._watch.latest
                # Another process may have done some of the work while this one waited for the lock.
                diff = writer.IndexDiff(connection, self.layer, listing)
                total = max(total, diff.size, 1)
                if progress:
                    progress(total - diff.size, total)
                finished = writer.write_batch(connection, self.layer, diff, go_on) and not self.afresh
                revision = connection.execute("SELECT revision FROM state").get
        with self._reading:
            if finished and listing is self._watch.latest:
                self._agree(listing, revision)
        if progress:
            progress(total, total)

    def _make_usable(self) -> None:
        with self._snapshot() as connection:
            if connection:
                return
        self.disconnect()
        freshness.note_look(self.layer, Listing())  # what the last one found is about to go
        database.prepare(self.path, self._identity, afresh=self.afresh)
        self.afresh = False
        with self._snapshot():  # while one connection stays open, closing another costs no checkpoint
            self._list_all(False)

    def _list_all(self, thorough: bool) -> Listing:
        return self._watch.listing(self.layer, None, thorough=thorough or self._watch.latest.names is not None)
