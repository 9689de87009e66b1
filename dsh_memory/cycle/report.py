"""What a run came to."""

from __future__ import annotations

import datetime as dt
from typing import Literal

from msgspec import Struct

from dsh_memory.store.runs import JobKind, Outcome

# Why a source was not read. locale/ explains each as `cycle.skip.<reason>`.
Reason = Literal[
    "covered",
    "off",
    "forgotten",
    "removed",
    "imported",
    "reply_only",
    "stranger",
    "raw_off",
    "unaccepted",
    "too_old",
    "not_over",
    "limit",
    "no_route",
    "damaged",
    "unfinished",
]


class JobInput(Struct, frozen=True, omit_defaults=True):
    """A conversation's messages of one day, or a journal. With no `name`, the whole day."""

    day: dt.date
    name: str = ""
    reason: Reason | None = None


class Report(Struct, kw_only=True):
    """A failed run may have finished some of its work; the rest stays eligible."""

    kind: JobKind
    status: Outcome = "empty"
    error: str = ""
    is_draft: bool = False
    files: list[str] = []
    draft: str = ""
    filed: list[str] = []  # archived, moved to history, or deleted from the archive
    made: int = 0  # journals, dreams or reviews
    distilled: int = 0  # turns
    models: list[str] = []  # with more than one, each was given only its own conversations
    eligible: list[JobInput] = []
    skipped: list[JobInput] = []
    warnings: list[str] = []
