"""What we need of a client. Each has one subclass, in the file that holds all that is particular to it."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

import msgspec

from dsh_memory.clients.transcript import Reader, Row
from dsh_memory.core.model import ModelReply, ModelRequest
from dsh_memory.i18n import DshMemoryError, Notice
from dsh_memory.store import disk
from dsh_memory.store.places import own_folder

if TYPE_CHECKING:
    from subprocess import CompletedProcess

NAME = "dsh-memory"  # of the plugin, and of the marketplace that holds it
PLUGIN = f"{NAME}@{NAME}"
SWITCH = "DSH_MEMORY_HOOKS"  # "off" in the environment stops every hook
CONTEXT_LIMIT = 10_000  # what one hook may add, as `Client.size` counts


def folder_in(home: Path) -> Path:
    return own_folder(home) / "agents"


class Client(msgspec.Struct, frozen=True):
    """A client as it was installed into: its program, and the DSH profile whose settings its hooks use."""

    program: str = ""
    profile: str | None = None

    reader: ClassVar[type[Reader]]
    title: ClassVar[str]
    manifest: ClassVar[str]  # where it looks for a plugin's description
    failure_event: ClassVar[str]
    endpoint_variables: ClassVar[tuple[str, ...]]  # they decide where its requests go
    logs_branch: ClassVar[bool]  # for each message, and not only at the start
    install_verbs: ClassVar[tuple[str, str]]  # to add a plugin, and to remove it
    approval: ClassVar[str]  # the key of what the user has yet to allow

    @property
    def name(self) -> str:
        return self.reader.agent

    @classmethod
    def record_in(cls, home: Path) -> Path:
        return folder_in(home) / f"{cls.reader.agent}.json"

    @classmethod
    def of(cls, home: Path) -> Client:
        return disk.decode_line(disk.read_bytes(cls.record_in(home)), cls) or cls()

    @property
    def provider(self) -> str:
        """Names the endpoint that this environment leads to: the same client may talk to another vendor tomorrow."""
        chosen = [(name, os.environ[name]) for name in self.endpoint_variables if os.environ.get(name)]
        return f"agent:{self.name}" + (f"@{disk.digest(str(chosen), 8)}" if chosen else "")

    def run(self, *words: str, stdin: str = "", seconds: float = 60, **variables: str) -> CompletedProcess[str]:
        """In an empty folder, so that no project's instructions or settings apply, and with our hooks off."""
        import subprocess
        import tempfile

        with tempfile.TemporaryDirectory(prefix=f"{NAME}-") as empty:
            try:
                return subprocess.run(
                    [self.program, *words],
                    cwd=empty,
                    env={**os.environ, SWITCH: "off", **variables},
                    input=stdin,
                    capture_output=True,
                    encoding="utf-8",
                    errors="replace",
                    timeout=seconds,
                )
            except subprocess.TimeoutExpired:
                raise TimeoutError(f"no answer in {seconds} s") from None

    def output(self, *words: str) -> str:
        """Raises, with the client's own complaint, if the command fails."""
        try:
            done = self.run(*words)
        except OSError as error:
            cause = str(error)
        else:
            if not done.returncode:
                return done.stdout.strip()
            cause = (done.stderr.strip() or done.stdout.strip())[-300:]
        raise DshMemoryError("agents.commandFailed", command=" ".join([self.program, *words]), cause=cause)

    def size(self, text: str) -> int:
        raise NotImplementedError

    def typed(self, prompt: str) -> str:
        """What the user wrote of a prompt."""
        raise NotImplementedError

    def failure(self, event: Row) -> str:
        """The output of the tool call that `event` tells of, if it failed."""
        raise NotImplementedError

    def callers(self, meta: Row, transcripts: dict[str, Path]) -> list[str]:
        """The conversations that an MCP call with this `_meta` may come from; none if it is not this client's.

        `transcripts` are those of the open conversations, by our names for them.
        """
        raise NotImplementedError

    def plugins(self) -> dict[str, bool]:
        """The installed plugins, and whether each is enabled."""
        raise NotImplementedError

    def unapproved(self) -> list[Notice]:
        """What keeps our hooks from running until the user allows it."""
        return []

    def complete(self, request: ModelRequest, model: str) -> ModelReply:
        """One call with no tools, hooks, MCP servers or saved conversation. Raises ModelError or TimeoutError."""
        raise NotImplementedError


def rows_in(output: str) -> Iterator[Row]:
    return (json.loads(line) for line in output.split("\n") if line.startswith("{"))


def detach(home: Path, module: str, *arguments: str) -> None:
    """Runs one of our modules in a process that outlives the hook."""
    import subprocess

    subprocess.Popen(
        [sys.executable, "-E", "-m", module, *arguments],
        cwd=folder_in(home),  # not the project, whose files could shadow an import
        env={**os.environ, SWITCH: "off"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=getattr(subprocess, "DETACHED_PROCESS", 0),
    )
