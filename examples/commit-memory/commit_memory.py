"""Makes a repository's commit messages part of its memory, with one job and one tool."""

from __future__ import annotations

import datetime as dt
import subprocess
from typing import TYPE_CHECKING

from msgspec import Struct

from dsh_memory import Call, Job, Message, Tool, hookimpl

if TYPE_CHECKING:
    from dsh_memory import Memory  # importing it for real would slow the sidecar's start

SESSION = "commits"


class Query(Struct):
    query: str


def read_commits(memory: Memory) -> None:
    """Runs about once a minute. A message is stored once per id, so it needs no cursor."""
    command = ["git", "log", "--max-count=50", "--no-show-signature", "--format=%h%x09%at%x09%an%x09%s"]
    log = subprocess.run(command, cwd=memory.project, capture_output=True, encoding="utf-8", errors="replace")
    commits = (line.split("\t", 3) for line in log.stdout.split("\n") if line)
    memory.ingest(
        Message(commit, SESSION, dt.datetime.fromtimestamp(int(time), dt.timezone.utc), f"git {author}", subject)
        for commit, time, author, subject in commits
    )


def search_commits(call: Call, arguments: Query) -> str:
    hits = [hit for hit in call.memory.search(arguments.query, limit=20) if hit.session == SESSION]
    return "\n".join(f"{hit.id} {hit.text}" for hit in hits) or "No commit matches."


@hookimpl
def schedule() -> list[Job]:
    return [Job("commits", read_commits)]


@hookimpl
def tool_register() -> list[Tool]:
    return [Tool("commit_search", "Find commits of this project by what their message says.", Query, search_commits)]
