"""Two-way JSON-RPC over a pair of streams, one object a line."""

from __future__ import annotations

import itertools
import json
import threading
from collections.abc import Callable, Iterator
from queue import Empty, SimpleQueue
from typing import IO, Any

import msgspec

FRAME_BYTES = 16 * 1024 * 1024


class RpcError(OSError):
    """A request that failed. `code` is fixed and holds no content; `details` reach the caller beside it."""

    def __init__(self, code: str, message: str = "", **details: object) -> None:
        super().__init__(message or code)
        self.code = code
        self.details = details


class _Failure(msgspec.Struct):
    message: str = ""
    data: dict[str, Any] = {}


class _Frame(msgspec.Struct):
    id: int
    method: str | None = None
    params: dict[str, Any] = {}
    result: Any = None
    error: _Failure | None = None


Handler = Callable[[str, dict[str, Any]], object]


class Connection:
    def __init__(self, incoming: IO[bytes], outgoing: IO[bytes]) -> None:
        self._incoming, self._outgoing = incoming, outgoing
        self._writing = threading.Lock()
        self._ids = itertools.count(1)
        self._waiting: dict[int, SimpleQueue[_Frame | None]] = {}
        self._closed = False

    def call(self, method: str, seconds: float, /, **params: object) -> Any:
        """Ask the other side. Raises RpcError, with code CLOSED if unsent, INTERRUPTED or TIMEOUT if unanswered."""
        number = next(self._ids)
        box = self._waiting[number] = SimpleQueue()
        try:
            if self._closed:
                raise RpcError("CLOSED")
            self._send(id=number, method=method, params=params)
            frame = box.get(timeout=seconds)
        except Empty:
            raise RpcError("TIMEOUT") from None
        finally:
            del self._waiting[number]
        if frame is None:
            raise RpcError("INTERRUPTED")
        if frame.error:
            raise RpcError(frame.error.data.get("code", "FAILED"), frame.error.message)
        return frame.result

    def serve(self, handle: Handler) -> list[threading.Thread]:
        """Answer requests until the input ends, and return the threads that are still at work.

        Each request gets a thread, since a handler may be waiting for an answer that only this loop can read.
        """
        workers: list[threading.Thread] = []
        for frame in self._frames():
            if frame.method is None:
                if box := self._waiting.get(frame.id):
                    box.put(frame)
            elif frame.method == "ping":
                self._answer(frame, lambda *_: None)
            else:
                workers = [worker for worker in workers if worker.is_alive()]
                workers.append(threading.Thread(target=self._answer, args=(frame, handle), daemon=True))
                workers[-1].start()
        self._closed = True
        for box in self._waiting.copy().values():
            box.put(None)
        return workers

    def _frames(self) -> Iterator[_Frame]:
        # A line with no end is over the limit, or was cut short by the host's death. Nothing after it can be trusted.
        while (line := self._incoming.readline(FRAME_BYTES)).endswith(b"\n"):
            yield msgspec.convert(json.loads(line), _Frame)

    def _answer(self, request: _Frame, handle: Handler) -> None:
        try:
            self._send(id=request.id, result=handle(request.method or "", request.params))
        except Exception as error:
            failure = error if isinstance(error, RpcError) else RpcError("FAILED", repr(error))
            data = {"code": failure.code, **failure.details}
            self._send(id=request.id, error={"code": -32000, "message": str(failure), "data": data})

    def _send(self, **frame: object) -> None:
        # Unlike msgspec, json can write the half surrogates of a file name that is not UTF-8.
        line = json.dumps({"jsonrpc": "2.0", **frame}, default=_plain, ensure_ascii=False)
        data = line.encode(errors="replace") + b"\n"
        if len(data) > FRAME_BYTES:
            raise RpcError("TOO_LARGE", "The answer is over the 16 MiB that can pass to DSH at once.")
        try:
            with self._writing:
                self._outgoing.write(data)
                self._outgoing.flush()
        except OSError:
            pass  # the host has gone, and the end of the input will say so


def _plain(value: object) -> object:
    return msgspec.to_builtins(value, enc_hook=str)
