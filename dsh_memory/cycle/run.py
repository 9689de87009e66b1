"""One run in progress: what was asked of it, its limits, and its report so far."""

from __future__ import annotations

import datetime as dt
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from dsh_memory.core.context import Context
from dsh_memory.cycle.report import JobInput, Report
from dsh_memory.i18n import DshMemoryError
from dsh_memory.store import runs
from dsh_memory.store.records import Route
from dsh_memory.store.runs import JobKind, Origin
from dsh_memory.store.transaction import Transaction

LOOK_BACK = dt.timedelta(days=30)
RUN_SECONDS = 8 * 60


class Overtaken(Exception):
    """While the model wrote, something was forgotten or the block was edited. The job starts afresh."""


def first_day(context: Context, kind: JobKind) -> dt.date:
    """How far back a job looks unasked: 30 days, or further where downtime or failures left it behind."""
    usual, state = context.now().date() - LOOK_BACK, runs.timetable(context.project).jobs.get(kind)
    return min(usual, state.since) if state else usual


class JobRun:
    """With a `session`, the run reads that conversation alone."""

    def __init__(
        self, context: Context, kind: JobKind, origin: Origin, day: dt.date | None, draft: bool, session: str | None
    ) -> None:
        self.context, self.layer = context, context.project
        self.kind, self.origin, self.day, self.session = kind, origin, day, session
        self.report = Report(kind=kind, is_draft=draft or session is not None)
        self.today = context.now().date()
        self.earlier_errors = [run.error for run in runs.read(self.layer) if run.kind == kind]  # newest first
        self.failures: Counter[Route | None] = Counter()
        self.start_clock()
        self.begin()

    def start_clock(self) -> None:
        self._deadline = self.context.now().timestamp() + RUN_SECONDS

    @property
    def seconds_left(self) -> float:
        return self._deadline - self.context.now().timestamp()

    def begin(self) -> None:
        """Before any source is read. What an overtaken attempt drafted may hold something now forgotten."""
        self._exclusions = self.context.exclusions_version
        self.report.skipped = []
        if self.report.is_draft:
            self.report.draft, self.report.eligible, self.report.made = "", [], 0

    def check(self) -> None:
        if self.context.exclusions_version != self._exclusions:
            raise Overtaken

    @contextmanager
    def storing(self) -> Iterator[Transaction]:
        """The only way in which a model's words reach a file."""
        with self.context.changing(self.layer) as transaction:
            self.check()
            yield transaction

    def skip(self, sources: Iterable[JobInput]) -> None:
        self.report.skipped = list(dict.fromkeys([*self.report.skipped, *sources]))

    def warn(self, error: DshMemoryError) -> None:
        self.report.warnings = list(dict.fromkeys([*self.report.warnings, self.context.explain(error)]))

    def fail(self, code: str) -> None:
        self.report.error = self.report.error or code

    def housekeep(self, step: Callable[[Transaction], list[str]]) -> None:
        """One step of housekeeping. It takes no lock unless it has something to do, and spares a clone's files."""
        if self.report.is_draft or not self.layer.accepted:
            return
        try:
            preview = Transaction(self.layer)
            step(preview)
            if not preview.is_empty:
                with self.context.changing(self.layer) as transaction:
                    names = step(transaction)
                self.report.filed += (str(self.layer.path(name)) for name in names)
        except DshMemoryError as error:
            self.warn(error)
