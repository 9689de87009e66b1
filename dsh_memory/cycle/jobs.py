"""Running the three jobs, by request or by the timetable, and telling the log and the host how it went."""

from __future__ import annotations

import datetime as dt
import logging
import os
import re
from contextlib import nullcontext, suppress
from typing import get_args

from dsh_memory.core.context import Context
from dsh_memory.cycle import daily, dream, timetable, weekly
from dsh_memory.cycle.report import Report
from dsh_memory.cycle.run import LOOK_BACK, JobRun, Overtaken, first_day
from dsh_memory.i18n import DshMemoryError
from dsh_memory.store import disk, runs, scratch
from dsh_memory.store.runs import JobKind, JobState, Run

KINDS: tuple[JobKind, ...] = get_args(JobKind)
_JOBS = {"daily": daily.run, "dream": dream.run, "weekly": weekly.run}
_ATTEMPTS = 3
_LOCK_SECONDS = 30


def run(
    context: Context, kind: JobKind, *, day: dt.date | None = None, draft: bool = False, session: str | None = None
) -> Report:
    """Run a job now. A model's failure is in the report, and its work stays eligible.

    `day` is the daily's day, the dream's last day, or any day of the weekly's week. A `draft` publishes nothing.
    With `session`, the job reads that conversation alone and stages a draft.
    """
    context.require_enabled()
    if day and day > context.now().date():
        raise DshMemoryError("cycle.future", day=str(day))
    job = JobRun(context, kind, "manual" if session is None else "tool", day, draft, session)
    with (
        disk.explained(context.state_dir),
        nullcontext() if job.report.is_draft else runs.lock(job.layer, _LOCK_SECONDS),
    ):
        _diagnose(context, _perform(job))
    _drop_stale_scratch(context)
    return job.report


def run_due(context: Context) -> None:
    """One tick of the timetable for this project."""
    layer = context.project
    layer.cached("scratch", f"{context.now():%F %H}", lambda: _drop_stale_scratch(context))
    for kind in KINDS if context.settings.automatic and context.settings.notes_enabled else ():
        if timetable.is_due(context, kind, runs.timetable(layer).jobs.get(kind)):
            try:
                with disk.explained(context.state_dir), runs.lock(layer, 0):
                    _run_scheduled(context, kind)
            except disk.Busy:
                return  # another host is at it, and the later jobs need its results


def _run_scheduled(context: Context, kind: JobKind) -> None:
    layer, started = context.project, context.now()
    with runs.updating_timetable(layer) as table:
        known = table.jobs.get(kind)
        if not timetable.is_due(context, kind, known):
            return  # another host has just done it
        job_state = table.jobs[kind] = known or JobState(first_day(context, kind))
    earlier_failures = 0 if timetable.has_come_round(context, kind, job_state) else job_state.failures
    done = _perform(JobRun(context, kind, "scheduled", None, False, None))
    with runs.updating_timetable(layer) as table:
        if done.status == "failed":
            table.jobs[kind] = JobState(job_state.since, started.timestamp(), earlier_failures + 1)
        else:
            table.jobs[kind] = JobState(started.date() - LOOK_BACK, started.timestamp())
    _diagnose(context, done)
    if context.host and done.status == "failed" and not earlier_failures:  # its retries add no alert
        with suppress(OSError):
            context.host.alert(
                {"source": "dsh-memory", "id": done.id, "kind": kind, "origin": "scheduled", "state": "failed"}
            )


def _perform(job: JobRun) -> Run:
    """Does the job, and logs it."""
    report, started = job.report, job.context.now()
    try:
        if job.kind == "daily" and not report.is_draft:
            daily.distil_pending(job)
        job.start_clock()
        _attempt(job)
    except DshMemoryError as error:
        job.warn(error)
        job.fail("STORE")
    except Exception:
        # A bug must count as a failure, or the timetable would run into it every minute.
        logging.getLogger("dsh_memory").exception("the job %s failed", job.kind)
        job.fail("INTERNAL")
    if report.error and not re.fullmatch(r"[A-Z][A-Z0-9_]{0,39}", report.error):
        report.error = "UNKNOWN"  # a provider's own code could hold anything
    worked = report.eligible or report.filed or report.distilled
    report.status = "failed" if report.error else "ok" if worked else "empty"
    duration = max(round((job.context.now().timestamp() - started.timestamp()) * 1000), 0)
    done = Run(
        *(f"run-{os.urandom(6).hex()}", job.kind, job.origin, report.status, report.error),
        *(started, duration, report.made, report.is_draft),
    )
    runs.log(job.layer, done)
    return done


def _attempt(job: JobRun) -> None:
    for _ in range(_ATTEMPTS):
        with suppress(Overtaken):
            job.begin()
            if job.kind != "daily" and not job.report.is_draft:
                daily.renew(job)
            _JOBS[job.kind](job)
            if job.report.is_draft:
                job.check()
            return
    job.begin()
    job.fail("OVERTAKEN")


def _diagnose(context: Context, done: Run) -> None:
    state = "timeout" if done.error in ("TIMEOUT", "DEADLINE") else done.status.replace("empty", "skipped")
    details: dict[str, object] = {"state": state, "durationMs": done.duration_ms, "count": done.count}
    level, code = ("error", {"code": done.error}) if done.error else ("info", {})
    context.diagnose(level, f"cycle.{done.kind}", details | code)


def _drop_stale_scratch(context: Context) -> None:
    if context.settings.notes_enabled and (names := scratch.stale(context.project, context.now())):
        with context.changing(context.project) as transaction:
            for name in names:
                transaction.delete(name)
