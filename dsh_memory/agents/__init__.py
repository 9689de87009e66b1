"""Claude Code and Codex: their transcripts, their hooks, and the plugin that both install."""

from dsh_memory.agents.claude import Claude
from dsh_memory.agents.client import Client
from dsh_memory.agents.codex import Codex

CLIENTS: dict[str, type[Client]] = {"claude": Claude, "codex": Codex}
