"""The dream job: consolidate new and changed journals into DREAMS.md. It never reads a raw turn."""

from __future__ import annotations

import datetime as dt
from collections.abc import Sequence
from functools import partial

from dsh_memory.cycle import sources, writing
from dsh_memory.cycle.report import JobInput
from dsh_memory.cycle.run import LOOK_BACK, JobRun
from dsh_memory.cycle.sources import Input
from dsh_memory.store import journal_archive
from dsh_memory.store.layer import DREAMS

_JOURNALS_A_RUN = 7


def run(job: JobRun) -> None:
    read = {source.day for source in job.report.eligible}
    for route, waiting in writing.by_route(job, _new_journals(job)).items():
        # The oldest first, as they are the next to pass out of reach. A model that fails uses up no room.
        days = read | set([day for day in _days(waiting) if day not in read][: _JOURNALS_A_RUN - len(read)])
        job.skip(sources.sources_of((item for item in waiting if item.source.day not in days), "limit"))
        for group in [{day} for day in sorted(days)] if _keeps_failing(job) else [days]:
            batch = [item for item in waiting if item.source.day in group]
            if batch and writing.write(job, _target(job, batch), route, batch):
                read |= set(_days(batch))
    if keep := job.context.settings.dream_retention_days:
        job.housekeep(partial(journal_archive.retire_dreams, before=job.today - dt.timedelta(days=keep)))


def _keeps_failing(job: JobRun) -> bool:
    """Then one journal may be the cause, and each goes alone, so that it does not hold up the others."""
    return sum(code not in ("", *writing.OUTAGES) for code in job.earlier_errors[:2]) == 2


def _target(job: JobRun, batch: Sequence[Input]) -> writing.Target:
    say, today, days = job.context.say, job.today, _days(batch)
    heading = f"## {today} · {say('cycle.dream.heading')}"
    closing = say("cycle.dream.sources", days=", ".join(map(str, days)))
    period = f"{days[0]} to {days[-1]}"
    return writing.Target(
        f"dream-{today}", today, period, [DREAMS], lambda text, _: f"{heading}\n\n{text}\n\n{closing}"
    )


def _days(inputs: Sequence[Input]) -> list[dt.date]:
    return sorted({item.source.day for item in inputs})


def _new_journals(job: JobRun) -> list[Input]:
    """Up to `job.day`, if one was named."""
    first, last = job.today - LOOK_BACK, min(job.day or job.today, job.today)
    days, found = sources.journal_days(job), []
    if job.session is None:
        job.skip(JobInput(day, "", "too_old") for day in days if day < first)
    for day in days:
        if first <= day <= last:
            inputs, skipped = sources.journals_of(job, day)
            found += inputs
            job.skip(skipped)
    return writing.new_among(job, found, writing.covered(job.layer, "dream-"))
