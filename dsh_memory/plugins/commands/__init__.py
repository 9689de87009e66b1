"""The commands behind `/memory …` and `dsh-memory …`, a file for each subject."""

from __future__ import annotations

from dsh_memory import Command, hookimpl
from dsh_memory.plugins.commands import editing, history, learning, places, privacy, reading, status, work
from dsh_memory.plugins.declare import commands_in


@hookimpl
def command_register() -> list[Command]:
    return commands_in(reading, work, status, editing, history, privacy, learning, places)
