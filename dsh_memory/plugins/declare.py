"""Declaring a built-in command or job."""

from __future__ import annotations

from collections.abc import Callable
from types import ModuleType

from dsh_memory import Call, Command, Job, Reply

Handler = Callable[[Call, str, set[str]], Reply]


def command(name: str, usage: str = "", flags: tuple[str, ...] = ()) -> Callable[[Handler], Command]:
    """Makes a Command of a function. locale/ describes it as `command.<name>`."""
    return lambda run: Command(name, usage, f"command.{name}", run, flags)


def commands_in(*modules: ModuleType) -> list[Command]:
    """In the order in which they are written, which is their order in `help`."""
    return [found for module in modules for found in vars(module).values() if isinstance(found, Command)]


def job(name: str) -> Job:
    """The Job for one entry of the table in upkeep.py."""
    return Job(name, lambda memory: memory.run_due(name))
