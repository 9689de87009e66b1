"""Work that runs on a thread of its own, as often as it is asked for and never twice at once."""

from __future__ import annotations

import threading
from collections.abc import Callable


class BackgroundTask:
    def __init__(self, work: Callable[[], None]) -> None:
        self._work = work
        self._lock = threading.Lock()
        self._next: threading.Event | None = None
        self._thread: threading.Thread | None = None

    @property
    def running(self) -> bool:
        return self._thread is not None

    def request(self) -> threading.Event:
        """An event that is set when a run that began after this call has ended."""
        with self._lock:
            self._next = self._next or threading.Event()
            if self._thread is None:
                self._start()
            return self._next

    def join(self, seconds: float) -> None:
        if thread := self._thread:
            thread.join(seconds)

    def _start(self) -> None:
        self._thread = threading.Thread(target=self._run, name="dsh-memory-search", daemon=True)
        self._thread.start()

    def _run(self) -> None:
        with self._lock:
            done, self._next = self._next, None
        assert done is not None
        try:
            self._work()
        finally:
            with self._lock:
                self._thread = None
                if self._next:
                    self._start()
            done.set()
