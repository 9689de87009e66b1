"""What a run came to, and how that reads."""

from __future__ import annotations

import datetime as dt
from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from dsh_memory.core.context import Context
from dsh_memory.core.model import ModelError
from dsh_memory.store.runs import JobKind, Outcome

# Why a source was not read. locale/ explains each as `cycle.skip.<reason>`.
Reason = Literal[
    "covered",
    "off",
    "forgotten",
    "removed",
    "imported",
    "reply_only",
    "raw_off",
    "unaccepted",
    "too_old",
    "not_over",
    "limit",
    "no_route",
    "damaged",
    "unfinished",
]
_NAMES_SHOWN = 8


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


def describe(context: Context, report: Report) -> str:
    """Plain text for a person."""
    say = context.say
    cause = context.explain(ModelError(report.error)) if report.error else ""
    lines = [say(f"cycle.{report.status}", job=say(f"cycle.job.{report.kind}"), cause=cause, code=report.error)]
    lines += (f"⚠ {warning}" for warning in report.warnings)
    if report.distilled:
        lines.append(say("cycle.distilled", count=report.distilled))
    for key, names in (("wrote", report.files), ("filed", report.filed), ("eligible", _names(report.eligible))):
        if names:
            lines.append(say(f"cycle.{key}", names=_listed(context, names)))
    if len(report.models) > 1:
        lines.append(say("cycle.split", names=_listed(context, report.models)))
    for reason in dict.fromkeys(source.reason for source in report.skipped):
        names = _names([source for source in report.skipped if source.reason == reason])
        lines.append(say("cycle.skipped", reason=say(f"cycle.skip.{reason}"), names=_listed(context, names)))
    if report.draft:
        lines += [say("cycle.draft"), "", report.draft]
    return "\n".join(lines)


def _names(sources: Sequence[JobInput]) -> list[str]:
    newest_first = sorted(sources, key=lambda source: source.day, reverse=True)
    return [s.name if str(s.day) in s.name else f"{s.day} {s.name}".strip() for s in newest_first]


def _listed(context: Context, names: Sequence[str]) -> str:
    more = len(names) - _NAMES_SHOWN
    return ", ".join([*names[:_NAMES_SHOWN], *([context.say("cycle.more", count=more)] if more > 0 else [])])
