"""Records each turn."""

from __future__ import annotations

from typing import TYPE_CHECKING

from dsh_memory.hookspecs import hookimpl
from dsh_memory.store.records import Turn

if TYPE_CHECKING:
    from dsh_memory.memory import Memory


@hookimpl
def turn_end(memory: Memory, turn: Turn) -> None:
    from dsh_memory.learn import capture
    from dsh_memory.memory import context_of

    context = context_of(memory)
    capture.store_turns(context, [capture.admissible(context, turn)])
