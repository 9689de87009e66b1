"""From inputs to blocks, alike for the three jobs: one block for each model, and never over a person's edit."""

from __future__ import annotations

import datetime as dt
from collections.abc import Callable, Iterable, Sequence

from msgspec import Struct

from dsh_memory.core import model_calls
from dsh_memory.core.model import ModelError
from dsh_memory.cycle import summary
from dsh_memory.cycle.run import JobRun, Overtaken
from dsh_memory.cycle.sources import Input, sources_of
from dsh_memory.i18n import DshMemoryError
from dsh_memory.store import disk, journals, scratch
from dsh_memory.store.journals import Journal, Written
from dsh_memory.store.layer import Layer
from dsh_memory.store.records import Route

_FAILURES_A_RUN = 3
# These say that the model is out of reach, whatever it is asked.
OUTAGES = (*model_calls.NOT_SENT, *model_calls.TURNED_AWAY, model_calls.INTERRUPTED, "DEADLINE")


class Target(Struct, frozen=True):
    """Where a job writes. `body` gets the summary and what it was made from."""

    block: str
    day: dt.date
    period: str
    files: Sequence[str]
    body: Callable[[str, Sequence[Input]], str]
    archived: Sequence[str] = ()  # where earlier blocks may have gone


def covered(layer: Layer, prefix: str) -> set[str]:
    return {version for record in journals.written(layer, prefix).values() for version in record.versions}


def new_among(job: JobRun, inputs: Sequence[Input], done: set[str]) -> list[Input]:
    """A conversation's draft stands alone, whatever has been published."""
    if job.session is not None:
        return list(inputs)
    fresh = [item for item in inputs if item.version not in done]
    changing = {item.source for item in fresh}
    job.skip(sources_of((item for item in inputs if item.source not in changing), "covered"))
    return fresh


def by_route(job: JobRun, inputs: Iterable[Input]) -> dict[Route | None, list[Input]]:
    groups: dict[Route | None, list[Input]] = {}
    for item in inputs:
        groups.setdefault(model_calls.route_for(job.context, item.route), []).append(item)
    return groups


def write(
    job: JobRun, target: Target, route: Route | None, fresh: Sequence[Input], available: Sequence[Input] = ()
) -> bool:
    """Cover `fresh`, and say whether that worked. An earlier block is written anew if `available` has its sources."""
    if job.failures[route] >= _FAILURES_A_RUN:
        job.skip(sources_of(fresh, "unfinished"))
        return False
    try:
        _write(job, target, route, fresh, available)
    except ModelError as error:
        if error.code in ("NO_ROUTE", model_calls.ELSEWHERE):
            job.skip(sources_of(fresh, "no_route"))
            return False
        job.failures[route] += _FAILURES_A_RUN if error.code in OUTAGES else 1
        job.fail(error.code)
    except DshMemoryError as error:
        job.warn(error)
        job.fail("STORE")
    else:
        return True
    job.skip(sources_of(fresh, "unfinished"))
    return False


def _write(
    job: JobRun, target: Target, route: Route | None, fresh: Sequence[Input], available: Sequence[Input]
) -> None:
    layer, report, places = job.layer, job.report, (*target.files, *target.archived)
    ours = journals.written(layer, target.block)
    earlier, inputs = None, fresh
    if not report.is_draft:
        journals.free_id(layer, places, target.block)  # raises on a damaged file, before anything is paid for
    if job.session is None:
        own = by_route(job, available).get(route, [])
        ids = {item.id for item in own}
        earlier = next((r for r in ours.values() if ids >= {*r.sources} and journals.is_intact(layer, places, r)), None)
        if earlier:
            wanted = {*earlier.sources, *(item.id for item in fresh)}
            inputs = [item for item in own if item.id in wanted]
    may_be_empty = job.kind != "weekly" and not (earlier and earlier.digest)
    text = summary.summarise(job, target.period, inputs, route, may_be_empty=may_be_empty)
    body = target.body(text, inputs) if text else ""
    held_with = {item.route for item in inputs}
    # A text made from several models' conversations may only go back to the one that has seen them all.
    origin, now = held_with.pop() if len(held_with) == 1 else route, job.context.now()
    sources, versions = tuple(item.id for item in inputs), tuple(item.version for item in inputs)
    if report.is_draft:
        if job.session is not None and body:
            name = f"{target.block}-{disk.digest(str(route), 4)}"
            with job.storing() as transaction:
                scratch.stage(transaction, job.session, Journal(name, target.day, body, now, origin, sources))
        job.check()
        report.draft = f"{report.draft}\n\n{body}".strip()
    else:
        with job.storing() as transaction:
            if journals.written(layer, target.block) != ours or (
                earlier and not journals.is_intact(layer, places, earlier)
            ):
                raise Overtaken
            block = earlier.id if earlier else journals.free_id(layer, places, target.block)
            journals.write(transaction, target.files, body, Written(block, now, "", origin, sources, versions))
        paths = (str(layer.path(name)) for name in target.files if body)
        report.files = list(dict.fromkeys([*report.files, *paths]))
    report.made += bool(body)
    report.eligible = list(dict.fromkeys([*report.eligible, *sources_of(inputs)]))
    if route and (name := f"{route.provider}/{route.model}".lstrip("/")) not in report.models:
        report.models.append(name)
