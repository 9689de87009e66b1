"""When a scheduled job is due."""

from __future__ import annotations

import datetime as dt

from dsh_memory.core.context import Context
from dsh_memory.store.runs import JobKind, JobState

_HOUR = 3600
_DAY = 24 * _HOUR
# A laptop that has just woken may have no network yet, and a weekly review should not wait a week.
_RETRY_AFTER = (_HOUR, 4 * _HOUR, _DAY)


def latest_slot(context: Context, kind: JobKind) -> dt.datetime:
    """When the job's time last came round.

    A local time that daylight saving skips comes an hour later, and one that it repeats counts the first time.
    """
    settings, now = context.settings, context.now()
    time = dt.time.fromisoformat(getattr(settings, f"{kind}_time"))
    slots = (dt.datetime.combine(now.date() - dt.timedelta(days=back), time, settings.zone) for back in range(15))
    return next(
        slot
        for slot in slots
        if slot.timestamp() <= now.timestamp() and (kind != "weekly" or slot.isoweekday() == (settings.weekly_day or 7))
    )


def has_come_round(context: Context, kind: JobKind, state: JobState) -> bool:
    """However often it was missed. A run dated far ahead was made by a wrong clock, and does not count."""
    return not latest_slot(context, kind).timestamp() <= state.ran <= context.now().timestamp() + _DAY


def is_due(context: Context, kind: JobKind, state: JobState | None) -> bool:
    if state is None or has_come_round(context, kind, state):
        return True
    wait = _RETRY_AFTER[min(state.failures, len(_RETRY_AFTER)) - 1]
    return state.failures > 0 and context.now().timestamp() - state.ran >= wait
