"""The weekly job: review each finished week's journals, keep permanent copies, and archive the dailies."""

from __future__ import annotations

import datetime as dt
from collections.abc import Sequence
from functools import partial

from dsh_memory.cycle import daily, sources, writing
from dsh_memory.cycle.report import JobInput
from dsh_memory.cycle.run import JobRun, first_day
from dsh_memory.cycle.sources import Input
from dsh_memory.i18n import DshMemoryError
from dsh_memory.store import journal_archive, journals
from dsh_memory.store.transaction import Transaction


def _monday(day: dt.date) -> dt.date:
    return day - dt.timedelta(days=day.weekday())


def run(job: JobRun) -> None:
    for monday in reversed(_weeks(job)):
        _review(job, monday)
    for day in journal_archive.archived_days(Transaction(job.layer)):
        _, archived, permanent = journals.day_files(day)
        job.housekeep(partial(journal_archive.carry_edits, name=archived, permanent=permanent))
        job.housekeep(partial(journal_archive.expire_day, day=day, today=job.today))
    for monday in filter(None, map(journals.day_in, journals.written(job.layer, "weekly-"))):
        name, permanent = journals.week_files(monday)
        job.housekeep(partial(journal_archive.carry_edits, name=name, permanent=permanent))


def _weeks(job: JobRun) -> list[dt.date]:
    """Last week, and those before it that were missed or have changed. A draft may also be of this week."""
    days, this_week = sources.journal_days(job), _monday(job.today)
    if job.day:
        days = [day for day in days if _monday(day) == _monday(job.day)]
    else:
        first, erased = _monday(first_day(job.context, "weekly")), journals.erased_days(job.layer, "weekly-")
        old = {day for day in days if day < first and _monday(day) not in erased}
        job.skip(JobInput(day, "", "too_old") for day in sorted(old) if job.session is None)
        days = [day for day in days if day not in old]
    if job.session is None and not (job.day and job.report.is_draft):
        job.skip(JobInput(day, "", "not_over") for day in days if day >= this_week)
        days = [day for day in days if day < this_week]
    return sorted(set(map(_monday, days)))


def _review(job: JobRun, monday: dt.date) -> None:
    week = [monday + dt.timedelta(days=offset) for offset in range(7)]
    block, files = f"weekly-{monday}-{week[-1]}", journals.week_files(monday)
    found = {day: sources.journals_of(job, day) for day in week}
    inputs = [item for of_day, _ in found.values() for item in of_day]
    job.skip(source for _, skipped in found.values() for source in skipped)

    def coverage(day: dt.date, used: Sequence[Input]) -> str:
        of_day, skipped = found[day]
        waiting = job.session is None and bool(daily.awaiting(job.context, day))
        if any(item.source.day == day for item in used):
            return "partial" if skipped or waiting else "covered"
        return "elsewhere" if of_day else "left_out" if skipped else "waiting" if waiting else "none"

    def body(text: str, used: Sequence[Input]) -> str:
        lines = (f"- {day}: {job.context.say(f'cycle.day.{coverage(day, used)}')}" for day in week)
        return "\n".join([f"## {monday} – {week[-1]}", "", *lines, "", text])

    inherited = _reviewed_by_others(job, block, files, inputs)
    target = writing.Target(block, monday, f"{monday} to {week[-1]}", files, body)
    fresh = writing.new_among(job, inputs, writing.covered(job.layer, block) | inherited)
    for route, batch in writing.by_route(job, fresh).items():
        writing.write(job, target, route, batch, inputs)
    done = writing.covered(job.layer, block) | inherited
    for day, (of_day, _) in found.items():
        if all(item.version in done for item in of_day):
            job.housekeep(partial(journal_archive.archive_day, day=day, today=job.today))


def _reviewed_by_others(job: JobRun, block: str, files: Sequence[str], inputs: Sequence[Input]) -> set[str]:
    """A review that another plugin wrote stands for the journals that it wrote."""
    try:
        present = any(part.id == block for name in files for part in journals.parts_of(job.layer, name))
    except DshMemoryError:
        return set()  # writing reports it
    if not present or block in journals.written(job.layer, block):
        return set()
    ours = journals.written(job.layer, "daily-")
    return {item.version for item in inputs if item.id.startswith("daily-") and item.id not in ours}
