"""Importing what the real Claude Code and Codex have kept."""

import json

from tests.agents.test_clients import distils
from tests.host.harness import eventually


def test_what_was_said_before_the_install_is_imported_once_and_distilled_by_its_own_client(clients):
    clients.model.answer = distils
    for agent, said in ("claude", "Always use pnpm here."), ("codex", "Deploys go out on Fridays."):
        getattr(clients, agent)(said)
        clients.run("dsh-memory", "install", "--agent", agent)
        getattr(clients, agent)("Thanks")
        seen = len(clients.model.requests)
        assert json.loads(clients.run("dsh-memory", "import", "--agent", agent, "--json"))["new"] == {"messages": 2}
        assert len(clients.model.requests) == seen
        clients.run("dsh-memory", "install", "--agent", agent, "--distill")
        assert "All of them are distilled" in clients.run("dsh-memory", "import", "--agent", agent, "--distill")
        eventually(lambda: not clients.workers(), 60)
    notes = json.loads(clients.run("dsh-memory", "list", "--json"))
    assert [note["trust"] for note in notes] == ["quoted", "quoted"]
    assert sorted(clients.home.said()) == ["Always use pnpm here.", "Deploys go out on Fridays.", "Thanks", "Thanks"]
