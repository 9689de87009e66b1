"""Records each turn."""

from __future__ import annotations

from typing import TYPE_CHECKING

from dsh_memory import Turn, hookimpl

if TYPE_CHECKING:
    from dsh_memory import Memory


@hookimpl
def turn_end(memory: Memory, turn: Turn) -> None:
    memory.record(turn)
