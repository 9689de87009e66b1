"""Data exports of chat apps. Each module's `messages` reads the kept branch of a conversation that has its `KEY`."""

from __future__ import annotations

import datetime as dt
from collections.abc import Mapping

from dsh_memory.transfer.from_jsonl import moment


def time_of(value: object) -> dt.datetime:
    if time := moment(str(value)):  # the parser gives fractions as decimals
        return time
    raise ValueError(value)


def branch(parents: Mapping[str, str | None], leaf: str | None) -> list[str]:
    """From the first message to `leaf`. An edit or a retry leaves the other branches in the export."""
    path: dict[str, None] = {}
    while leaf is not None and leaf in parents and leaf not in path:
        path[leaf], leaf = None, parents[leaf]
    return list(path)[::-1]
