"""Background work on one project. Each entry decides for itself what is due, and is safe to repeat."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from dsh_memory.core.context import Context
from dsh_memory.cycle import daily, jobs
from dsh_memory.learn import cues, queue
from dsh_memory.notes import expiry
from dsh_memory.store import safety_copy
from dsh_memory.transfer import backfill, backlog, legacy


def prune(context: Context) -> expiry.Pruned:
    return expiry.prune(context, spared=daily.spared(context))


def _expire(context: Context) -> None:
    context.project.cached("pruned", context.now().date(), lambda: prune(context))


def _index(context: Context) -> None:
    """Keeps indexing off the next message's path."""
    context.finder.sync(context.layers, thorough=False)


JOBS: dict[str, Callable[[Context], object]] = {
    "cycle": jobs.run_due,
    "index": _index,
    "distill": partial(queue.run, automatic=True),
    "cues": cues.run,
    "expire": _expire,
    "legacy": legacy.merge_once,
    "backfill": backfill.work,
    "imported": backlog.work,
    "copy": lambda context: safety_copy.update(context.project),
}
