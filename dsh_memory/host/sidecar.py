"""The process that the bridge starts. It maps each request to the Runtime, and exits when its input ends."""

from __future__ import annotations

import datetime as dt
import faulthandler
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from dsh_memory.config import dsh_home
from dsh_memory.hookspecs import Injection, Prompt
from dsh_memory.host.dsh_client import RemoteHost
from dsh_memory.host.prompt_prefix import surface, version
from dsh_memory.host.rpc import Connection, RpcError
from dsh_memory.i18n import DshMemoryError
from dsh_memory.runtime import Runtime
from dsh_memory.store.records import Turn

_FIRST_TICK_SECONDS = 3
_TICK_SECONDS = 60
# A one-shot host has left by then, so that no model call is begun only to be cut off.
_SETTLE_SECONDS = 0.5
_EXIT_SECONDS = 4


class Ticker(threading.Thread):
    """Runs background work soon after the start, when woken, and once a minute."""

    def __init__(self, tick: Callable[[], object]) -> None:
        super().__init__(daemon=True)
        self._tick = tick
        self._woken = threading.Event()
        self._ending = threading.Event()
        self._delay = 0.0
        self.has_run = False

    def wake(self, delay: float) -> None:
        self._delay = delay
        self._woken.set()

    def end(self) -> None:
        self._ending.set()
        self._woken.set()

    def run(self) -> None:
        while True:
            self._woken.wait(_TICK_SECONDS if self.has_run else _FIRST_TICK_SECONDS)
            if self._ending.wait(self._delay):
                return
            self._woken.clear()
            self.has_run = True
            try:
                self._tick()
            except DshMemoryError:
                pass  # wrong settings, which the bridge reports at the next message
            except Exception:
                sys.excepthook(*sys.exc_info())


class Methods:
    """Each public method is a request of the same name."""

    def __init__(self, runtime: Runtime, host: RemoteHost, ticker: Ticker) -> None:
        self._runtime, self._host, self._ticker = runtime, host, ticker

    def surface(self) -> object:
        return surface(self._runtime)

    def warm(self, workspace: Path) -> None:
        self._runtime.warm(workspace)

    def snapshot_due(self, workspace: Path, session: str) -> bool:
        return self._runtime.snapshot_due(workspace, session)

    def inject(self, workspace: Path, session: str, inputs: list[dict[str, str]]) -> list[Injection]:
        kinds = self._human_kinds()
        text = "\n".join(message["text"] for message in inputs if message["kind"] in kinds)
        injections = self._runtime.inject(workspace, Prompt(session, text))
        if not self._ticker.has_run:
            self._ticker.wake(0)  # a one-shot host has only this turn's length in which to distil earlier ones
        return injections

    def known_fix(self, workspace: Path, session: str, output: str) -> Injection | None:
        return self._runtime.known_fix(workspace, session, output)

    def standing_rules(self, workspace: Path, session: str) -> str:
        return self._runtime.standing_rules(workspace, session)

    def logged(self, workspace: Path, receipt: dict[str, Any]) -> None:
        with suppress(msgspec.ValidationError):  # another plugin's own shape; refusing it would hold up every recall
            self._runtime.logged(workspace, receipt)

    def turn_end(self, workspace: Path, turn: object) -> None:
        self._runtime.turn_end(workspace, msgspec.convert(turn, Turn))
        self._ticker.wake(_SETTLE_SECONDS)

    def branched(self, workspace: Path, session: str, parent: str, time: str) -> None:
        self._runtime.branched(workspace, session, parent, msgspec.convert(time, dt.datetime))

    def compacting(self, workspace: Path, session: str) -> None:
        self._runtime.compacting(workspace, session)
        self._ticker.wake(0)

    def compacted(self, workspace: Path, session: str, time: str) -> None:
        self._runtime.compacted(workspace, session, msgspec.convert(time, dt.datetime))

    def tool(self, workspace: Path, session: str, name: str, arguments: Any, turn: object) -> str:
        now = msgspec.convert(turn, Turn) if turn else Turn(session, 0, [])
        kinds = set() if now.subagent else self._human_kinds()
        said = [message for message in now.messages if now.sources.get(message.id) in kinds]
        return self._runtime.tool(workspace, name, arguments, session, said)

    def command(self, workspace: Path, session: str, line: str, shown: str = "") -> str:
        reply = self._runtime.command(workspace, line, session, shown)
        self._ticker.wake(_SETTLE_SECONDS)  # it may have left work for a job, as `backfill` does
        return reply.text

    def panel(self, workspace: Path | None, body: dict[str, Any]) -> object:
        from dsh_memory.panel import handle

        return handle(self._runtime, self._host, workspace, body)

    def _human_kinds(self) -> set[str]:
        return {"user", *self._runtime.settings.capture_sources}


class Sidecar:
    """Opens the Runtime at `hello`, which the bridge sends first, and words each failure for the user."""

    def __init__(self, connection: Connection) -> None:
        self._host = RemoteHost(connection)
        self.ticker = Ticker(lambda: self._runtime.tick())

    def handle(self, method: str, params: dict[str, Any]) -> object:
        if method == "hello":
            return self._hello(**params)
        if params.get("workspace"):
            params["workspace"] = Path(params["workspace"])
        try:
            return getattr(self._methods, method)(**params)
        except DshMemoryError as error:
            message = self._runtime.explain(error, params.get("shown", ""))
            raise RpcError("REFUSED", message, key=error.notice.key, values=error.notice.values) from None
        except Exception as error:
            sys.excepthook(*sys.exc_info())
            unexpected = DshMemoryError("bridge.failed", kind=type(error).__name__)
            raise RpcError("FAILED", self._runtime.explain(unexpected)) from None

    def _hello(self, profile: str | None, config: dict[str, Any]) -> dict[str, object]:
        self._runtime = Runtime(
            dsh_home(), config=config, profile=profile, model=self._host.complete, host=self._host, background=True
        )
        self._methods = Methods(self._runtime, self._host, self.ticker)
        answer: dict[str, object] = {"version": version(), "surface": surface(self._runtime)}
        self.ticker.start()
        return answer

    def close(self, workers: list[threading.Thread]) -> None:
        """Give writes in progress a moment. Each of them is also safe to cut off."""
        self.ticker.end()
        deadline = time.monotonic() + _EXIT_SECONDS
        busy = [thread for thread in (*workers, self.ticker) if thread.is_alive()]
        for thread in busy:
            thread.join(max(deadline - time.monotonic(), 0))
        if self.ticker.ident and not any(thread.is_alive() for thread in busy):
            self._runtime.close()
        elif self.ticker.ident:  # a job still waits for the model, and os._exit runs no exit handlers
            from dsh_memory.store import safety_copy

            safety_copy.flush()


def main() -> None:
    # The protocol gets private copies of stdin and stdout, out of reach of a plugin's print() or child process.
    connection = Connection(os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb"))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    # Ctrl-C reaches the host's whole process group. The end of input follows, and comes even if the host is killed.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    sidecar = Sidecar(connection)
    try:
        workers = connection.serve(sidecar.handle)
        faulthandler.dump_traceback_later(_EXIT_SECONDS + 1, exit=True)  # works even if a thread holds the GIL
        sidecar.close(workers)
    except BaseException:
        sys.excepthook(*sys.exc_info())
        os._exit(1)
    os._exit(0)  # not sys.exit(), which would wait for any thread that a plugin has left running


if __name__ == "__main__":
    main()
