"""Distils through the user's own client, in a detached process that ends when nothing is left that it can do."""

from __future__ import annotations

import sys
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from dsh_memory.clients import CLIENTS
from dsh_memory.clients.client import Client, detach, folder_in
from dsh_memory.core.context import Context
from dsh_memory.core.model import AgentModel
from dsh_memory.i18n import DshMemoryError
from dsh_memory.learn import queue, recheck
from dsh_memory.runtime import Runtime
from dsh_memory.store import disk, settings_file

_WAIT_SECONDS = 1800


def start_if_due(context: Context, client: Client, session: str, least: int) -> None:
    """Once `least` turns of `session` wait. With 1, any turn that this client can take will do."""
    ours = [t[0].session for t in queue.pending_turns(context) if t[0].route and t[0].route.provider == client.provider]
    is_due = (ours.count(session) if least > 1 else len(ours)) >= least or recheck.due(context, automatic=True)
    if is_due and context.settings.distill_every_turns:
        detach(context.home, __name__, client.name, str(context.home))


def work(home: Path, client: Client) -> None:
    """One worker runs and at most one waits, to take the turns that came in meanwhile."""
    name = disk.digest(client.provider)
    with ExitStack() as running:
        with disk.lock(folder_in(home) / f"{name}.waiting.lock", 0):
            running.enter_context(disk.lock(folder_in(home) / f"{name}.running.lock", _WAIT_SECONDS))
        fixed = settings_file.profile_settings(home, client.profile)
        settings = settings_file.load(home, fixed)[0]
        own = None if settings.model_base_url and settings.model else AgentModel(client.provider, client.complete)
        with closing(Runtime(home, config=fixed, model=own)) as runtime:
            # A run uses up the day's slot, and DSH would then never write the journals of its own conversations.
            runtime.plugins.jobs.pop("cycle", None)
            if client.name in settings.agent_distill:
                runtime.tick()


if __name__ == "__main__":
    with suppress(DshMemoryError):  # another worker waits already, or the settings are wrong and the hooks say so
        work(Path(sys.argv[2]), CLIENTS[sys.argv[1]].of(Path(sys.argv[2])))
