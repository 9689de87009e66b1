"""The background work that needs no timetable: indexing, distillation and expiry."""

from __future__ import annotations

from typing import TYPE_CHECKING

from dsh_memory.hookspecs import Job, hookimpl

if TYPE_CHECKING:
    from dsh_memory.memory import Memory


def _distill(memory: Memory) -> None:
    from dsh_memory.learn import queue
    from dsh_memory.memory import context_of

    queue.run(context_of(memory), automatic=True)


def _expire(memory: Memory) -> None:
    from dsh_memory.memory import context_of

    context = context_of(memory)
    context.project.cached("pruned", context.now().date(), memory.prune)


def _index(memory: Memory) -> None:
    """Keeps indexing off the next message's path."""
    from dsh_memory.memory import context_of

    context = context_of(memory)
    context.finder.sync(context.layers)


@hookimpl
def schedule() -> list[Job]:
    return [Job("index", _index), Job("distill", _distill), Job("expire", _expire)]
