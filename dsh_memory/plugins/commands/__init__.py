"""The commands behind `/memory …` and `dsh-memory …`, a file for each subject."""

from __future__ import annotations

from dsh_memory import Command, hookimpl
from dsh_memory.plugins.commands import editing, history, learning, places, privacy, reading, status, work


@hookimpl
def command_register() -> list[Command]:
    """In the order in which they are written, which is their order in `help`."""
    modules = (reading, work, status, editing, history, privacy, learning, places)
    return [found for module in modules for found in vars(module).values() if isinstance(found, Command)]
