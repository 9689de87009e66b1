"""Claude Code and Codex: how to run each, and how to read its transcripts."""

from dsh_memory.clients.claude import Claude
from dsh_memory.clients.client import Client
from dsh_memory.clients.codex import Codex

CLIENTS: dict[str, type[Client]] = {"claude": Claude, "codex": Codex}
