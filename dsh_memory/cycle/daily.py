"""The daily job: distil what is pending, then write each day's journal from its messages."""

from __future__ import annotations

import datetime as dt
from contextlib import suppress

from dsh_memory.core.context import Context
from dsh_memory.cycle import sources, writing
from dsh_memory.cycle.report import Source
from dsh_memory.cycle.run import Work, first_day
from dsh_memory.cycle.sources import Input
from dsh_memory.cycle.timetable import latest_slot
from dsh_memory.i18n import DshMemoryError
from dsh_memory.learn import queue
from dsh_memory.recall import visibility
from dsh_memory.store import journals, turns

_DAYS_FOR_A_CONVERSATION = 7
_NOON = 12


def distil_pending(work: Work) -> None:
    """A scheduled run keeps to `distillEveryTurns: 0`, and to the waits that follow a failure."""
    context, scheduled = work.context, work.origin == "scheduled"
    if scheduled and context.settings.distill_every_turns:
        for session in {message.session for message in turns.pending(work.layer)}:
            queue.hurry(context, session)
    done = queue.run(context, automatic=scheduled)
    work.report.distilled = done.turns
    if done.error not in ("", "NO_ROUTE"):
        work.fail(done.error)


def run(work: Work) -> None:
    if not work.context.settings.raw_enabled:
        work.skip([Source(work.day or work.today, "", "raw_off")])
        return
    erased = journals.erased_days(work.layer, "daily-")
    days = _days(work, erased)
    # The newest first, so that a day on which the model always fails holds up no later one.
    for day in days if work.report.is_draft else reversed(days):
        _write_day(work, day, imported=work.day is not None or work.session is not None or day in erased)


def renew(work: Work) -> None:
    """Before a dream or a review: write again, without those turns, each day whose journal a removed note spoils."""
    context, muted = work.context, visibility.muted(work.context)
    spoilt = (block for block in journals.written(work.layer, "daily-") if block in muted)
    daily = Work(context, "daily", work.origin, None, False, None)
    for day in sorted(set(filter(None, map(journals.day_in, spoilt))), reverse=True):
        _write_day(daily, day, imported=False)
    if daily.report.error:
        work.fail(daily.report.error)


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


def _days(work: Work, erased: set[dt.date]) -> list[dt.date]:
    if work.day:
        return [work.day]
    if work.session is not None:
        spoken = {work.context.local(m.time).date() for m in turns.of_session(work.layer, work.session)}
        return sorted(spoken)[-_DAYS_FOR_A_CONVERSATION:]
    first, last, logged = first_day(work.context, "daily"), work.today, turns.logged_days(work.layer)
    if work.origin == "scheduled":
        # A run in the morning is for the day before, and one in the evening for its own.
        slot = latest_slot(work.context, "daily")
        last = slot.date() - dt.timedelta(days=slot.hour < _NOON)
    work.skip(Source(day, "", "too_old") for day in logged if day < first and day not in erased)
    work.skip(Source(day, "", "not_over") for day in logged if day > last)
    return [day for day in logged if (first <= day or day in erased) and day <= last]


def _write_day(work: Work, day: dt.date, *, imported: bool) -> None:
    block, done = f"daily-{day}", _covered(work.context, day)
    messages = [m for m in sources.logged_on(work.context, day) if work.session in (None, m.session)]
    if work.session is None and all(message.key in done for message in messages):
        work.skip(Source(day, message.session, "covered") for message in messages)
        return
    read_before = writing.covered(work.layer, block)
    imported = imported or any(message.imported and message.key in read_before for message in messages)
    inputs, skipped = sources.messages_of(work.context, day, messages, imported=imported)
    work.skip(skipped)
    live, *archived = journals.day_files(day)
    target = writing.Target(block, day, f"{day:%Y-%m-%d %A}", [live], lambda text, _: f"## {day}\n\n{text}", archived)
    for route, fresh in writing.by_route(work, writing.new_among(work, inputs, done)).items():
        writing.write(work, target, route, fresh, inputs)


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
