"""Indexing that is too much for a hook, in a detached process: a rebuild, or the look at a large layer's old files."""

from __future__ import annotations

import os
import sys
from contextlib import closing, suppress
from pathlib import Path

from dsh_memory.clients import CLIENTS
from dsh_memory.clients.client import Client, detach
from dsh_memory.core.context import Context
from dsh_memory.i18n import DshMemoryError
from dsh_memory.runtime import Runtime
from dsh_memory.search import freshness
from dsh_memory.search.finder import LOOK_SECONDS
from dsh_memory.store import disk, ledger, sections, settings_file


def start_if_due(context: Context, client: Client) -> bool:
    """Returns whether memory can be read without waiting for it. Search answers from what is indexed so far."""
    layers = context.layers if context.settings.notes_enabled else []
    is_ready = not any(log.is_far_behind for layer in layers for log in (ledger.log_of(layer), sections.log_of(layer)))
    is_building = context.finder.leave_builds(layers)
    if is_building or not is_ready or any(freshness.since_last_look(layer) > LOOK_SECONDS for layer in layers):
        detach(context.home, __name__, client.name, str(context.home), str(context.workspace))
    return is_ready


def work(home: Path, client: Client, workspace: Path) -> None:
    with closing(Runtime(home, config=settings_file.profile_settings(home, client.profile))) as runtime:
        context = runtime.context(workspace)
        with disk.lock(context.project.cache / "indexer.lock", 0):
            runtime.memory(workspace).snapshot()
            context.finder.sync(context.layers)


if __name__ == "__main__":
    if hasattr(os, "nice"):
        os.nice(10)
    with suppress(DshMemoryError):  # another one is at it, or the settings are wrong and the hooks say so
        work(Path(sys.argv[2]), CLIENTS[sys.argv[1]].of(Path(sys.argv[2])), Path(sys.argv[3]))
