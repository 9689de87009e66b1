"""The daily job: distil what is pending, then write each day's journal from its messages."""

from __future__ import annotations

import datetime as dt
from contextlib import suppress

from dsh_memory.core.context import Context
from dsh_memory.cycle import sources, writing
from dsh_memory.cycle.report import JobInput
from dsh_memory.cycle.run import JobRun, first_day
from dsh_memory.cycle.sources import Input
from dsh_memory.cycle.timetable import latest_slot
from dsh_memory.i18n import DshMemoryError
from dsh_memory.learn import queue
from dsh_memory.recall import visibility
from dsh_memory.store import journals, turns

_DAYS_FOR_A_CONVERSATION = 7
_NOON = 12


def distil_pending(job: JobRun) -> None:
    """A scheduled run keeps to `distillEveryTurns: 0`, and to the waits that follow a failure."""
    context, scheduled = job.context, job.origin == "scheduled"
    if scheduled and context.settings.distill_every_turns:
        for session in {message.session for message in turns.pending(job.layer)}:
            queue.hurry(context, session)
    done = queue.run(context, automatic=scheduled)
    job.report.distilled = done.turns
    if done.error not in ("", "NO_ROUTE"):
        job.fail(done.error)


def run(job: JobRun) -> None:
    if not job.context.settings.raw_enabled:
        job.skip([JobInput(job.day or job.today, "", "raw_off")])
        return
    erased = journals.erased_days(job.layer, "daily-")
    days = _days(job, erased)
    # The newest first, so that a day on which the model always fails holds up no later one.
    for day in days if job.report.is_draft else reversed(days):
        _write_day(job, day, imported=job.day is not None or job.session is not None or day in erased)


def renew(job: JobRun) -> None:
    """Before a dream or a review: write again, without those turns, each day whose journal a removed note spoils."""
    context, muted = job.context, visibility.muted(job.context)
    spoilt = (block for block in journals.written(job.layer, "daily-") if block in muted)
    daily = JobRun(context, "daily", job.origin, None, False, None)
    for day in sorted(set(filter(None, map(journals.day_in, spoilt))), reverse=True):
        _write_day(daily, day, imported=False)
    if daily.report.error:
        job.fail(daily.report.error)


def _covered(context: Context, day: dt.date) -> set[str]:
    """A journal that holds a removed note's turn is read no more, so it covers nothing, unless a person edited it.

    Its successor is a new block. In the old one's place it would unmute the dreams that were made from that.
    """
    written, muted = journals.written(context.project, f"daily-{day}"), visibility.muted(context)
    if not muted.isdisjoint(written):
        with suppress(DshMemoryError):  # a damaged file is reported by whoever reads or writes it
            spoilt = {j.id for j in journals.read_day(context.project, day) if j.id in muted and not j.edited}
            written = {block: record for block, record in written.items() if block not in spoilt}
    return {version for record in written.values() for version in record.versions}


def _days(job: JobRun, erased: set[dt.date]) -> list[dt.date]:
    if job.day:
        return [job.day]
    if job.session is not None:
        spoken = {job.context.local(m.time).date() for m in turns.of_session(job.layer, job.session)}
        return sorted(spoken)[-_DAYS_FOR_A_CONVERSATION:]
    first, last, logged = first_day(job.context, "daily"), job.today, turns.logged_days(job.layer)
    if job.origin == "scheduled":
        # A run in the morning is for the day before, and one in the evening for its own.
        slot = latest_slot(job.context, "daily")
        last = slot.date() - dt.timedelta(days=slot.hour < _NOON)
    job.skip(JobInput(day, "", "too_old") for day in logged if day < first and day not in erased)
    job.skip(JobInput(day, "", "not_over") for day in logged if day > last)
    return [day for day in logged if (first <= day or day in erased) and day <= last]


def _write_day(job: JobRun, day: dt.date, *, imported: bool) -> None:
    block, done = f"daily-{day}", _covered(job.context, day)
    messages = [m for m in sources.logged_on(job.context, day) if job.session in (None, m.session)]
    if job.session is None and all(message.key in done for message in messages):
        job.skip(JobInput(day, message.session, "covered") for message in messages)
        return
    read_before = writing.covered(job.layer, block)
    imported = imported or any(message.imported and message.key in read_before for message in messages)
    inputs, skipped = sources.messages_of(job.context, day, messages, imported=imported)
    job.skip(skipped)
    live, *archived = journals.day_files(day)
    target = writing.Target(block, day, f"{day:%Y-%m-%d %A}", [live], lambda text, _: f"## {day}\n\n{text}", archived)
    for route, fresh in writing.by_route(job, writing.new_among(job, inputs, done)).items():
        writing.write(job, target, route, fresh, inputs)


def awaiting(context: Context, day: dt.date) -> list[Input]:
    """The day's messages that a scheduled run would read, and that no journal covers yet."""
    done = _covered(context, day)
    messages = [m for m in sources.logged_on(context, day) if not m.imported and m.key not in done]
    return sources.messages_of(context, day, messages, imported=False)[0]


def spared(context: Context) -> set[str]:
    """The keys of expired messages that must stay until the scheduled job has written their day."""
    if not context.settings.automatic:
        return set()
    first, expired = first_day(context, "daily"), turns.expired_days(context.project, context.now().date())
    return {item.id for day in expired if day >= first for item in awaiting(context, day)}
