"""The six hooks, and the values that they take and return."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import pluggy
from msgspec import Struct

from dsh_memory.store.records import Message, Turn

if TYPE_CHECKING:
    from dsh_memory.memory import Memory

hookspec = pluggy.HookspecMarker("dsh_memory")
hookimpl = pluggy.HookimplMarker("dsh_memory")


class Prompt(Struct, frozen=True):
    """A user's message that the model has not seen yet, and the one before it, if this host has seen that."""

    session: str
    text: str
    previous: str = ""


class Injection(Struct, frozen=True):
    """Text for the model. Once the host has logged it, `receipt` marks its items as given."""

    text: str
    receipt: dict[str, Any] | None = None


class Call(Struct, frozen=True):
    """Where a tool or command runs. `session` is empty in the CLI; `said` is the user's part of the open turn.

    `memory` is bound to both, as by `Memory.for_session`, so it shows only what this conversation may see.
    """

    memory: Memory
    session: str = ""
    said: Sequence[Message] = ()
    progress: Callable[[int, int], None] | None = None  # takes the work done and the work in all, where it can be shown


class Tool(Struct, frozen=True):
    """A model tool. Its input is checked against the Struct `arguments` before `run` gets it."""

    name: str
    description: str
    arguments: type[Struct]
    run: Callable[[Call, Any], str]


class Reply(Struct, frozen=True):
    """A command's result: `text` for people, `data` for `--json`."""

    text: str
    data: Any = None


class Command(Struct, frozen=True):
    """A subcommand of `/memory` and `dsh-memory`.

    `run` gets the words after the name, and those of its `flags` that were given as `--flag`. A `usage` with
    `<…>` in it demands words, and an empty one allows none.
    """

    name: str
    usage: str
    help: str
    run: Callable[[Call, str, set[str]], Reply | str]
    flags: tuple[str, ...] = ()


class Job(Struct, frozen=True):
    """Background work. `run` is called for each known project about once a minute, and decides what is due."""

    name: str
    run: Callable[[Memory], object]


@hookspec
def turn_end(memory: Memory, turn: Turn) -> None:
    """A turn finished. It may be delivered twice after a crash. Keep this quick, and call no model."""


@hookspec
def system_prompt() -> str | None:
    """Text for the system prompt. It must be the same in every conversation, or the provider's cache is lost."""


@hookspec
def context_inject(memory: Memory, prompt: Prompt) -> Injection | str | None:
    """Text to place after the user's message. A result that misses the bridge's deadline is dropped."""


@hookspec
def tool_register() -> Sequence[Tool] | None:
    """Tools for the model."""


@hookspec
def command_register() -> Sequence[Command] | None:
    """Subcommands for the chat and the CLI."""


@hookspec
def schedule() -> Sequence[Job] | None:
    """Jobs to run in the background while a host is open."""
