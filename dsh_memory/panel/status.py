"""How memory stands, and the work that the page can start."""

from __future__ import annotations

import datetime as dt
import logging
import threading
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from msgspec import Struct, to_builtins
from msgspec.structs import replace

from dsh_memory import status
from dsh_memory.i18n import DshMemoryError
from dsh_memory.memory import context_of
from dsh_memory.panel.request import Operation, PanelRequest
from dsh_memory.plugins.wording import Wording

if TYPE_CHECKING:
    from dsh_memory.cycle.report import Report
    from dsh_memory.learn.distil import Distilled

Kind = Literal["distill", "recheck", "daily", "dream", "weekly"]
_RECENT_RUNS = 10
_RESULT_SHOWN = dt.timedelta(minutes=5)


class _Work(Struct):
    """It runs apart from its request, since a dream may outlast a browser's patience, or the page."""

    kind: Kind
    turns: int  # pending when it began
    learnt: Distilled | None = None
    report: Report | None = None
    refusal: DshMemoryError | None = None
    ended: dt.datetime | None = None
    facts: object = None  # as they were when it ended


_latest: dict[Path, _Work] = {}  # by project
_starting = threading.Lock()


def _facts(request: PanelRequest) -> object:
    """All that a result says about the present. Once any of it changes, the result may be untrue."""
    context = context_of(request.memory)
    pulse = status.pulse(context, request.session)
    return status.pending(context), pulse.failing, pulse.held, status.recent_runs(context)[:1]


def _carry_out(request: PanelRequest, work: _Work) -> None:
    try:
        if work.kind == "distill" or work.kind == "recheck":
            work.learnt = request.memory.distill() if work.kind == "distill" else request.memory.recheck()
        else:
            work.report = request.memory.consolidate(work.kind)
    except DshMemoryError as error:
        work.refusal = error
    except Exception as error:
        logging.getLogger("dsh_memory").exception("the job %s failed", work.kind)
        work.refusal = DshMemoryError("bridge.failed", kind=type(error).__name__)
    try:
        work.facts = _facts(request)
    finally:
        work.ended = context_of(request.memory).now()


def _progress(request: PanelRequest, work: _Work) -> dict[str, object] | None:
    context, wording = context_of(request.localised), Wording(request.localised)
    if work.ended is None:
        return {"running": True, "done": max(work.turns - status.pending(context), 0), "turns": work.turns}
    if work.facts is None or context.now() - work.ended > _RESULT_SHOWN or work.facts != _facts(request):
        work.facts = None
        return None
    if report := work.report:
        # The page turns the files into links, and needs no ids.
        brief = wording.report(replace(report, files=[], filed=[], eligible=[], skipped=[]))
        names, skipped = [Path(file).name for file in report.files], [source.reason for source in report.skipped]
        return {"error": report.error, "text": brief, "files": names, "skipped": list(dict.fromkeys(skipped))}
    if work.learnt:
        worded = wording.distilled if work.kind == "distill" else wording.rechecked
        return {"error": work.learnt.error, "text": worded(work.learnt)}
    return {"error": "REFUSED", "text": work.refusal and context.explain(work.refusal)}


class Pulse(Operation, frozen=True):
    def run(self, request: PanelRequest) -> object:
        work = _latest.get(request.memory.project)
        progress = work and (found := _progress(request, work)) and {"kind": work.kind, "running": False, **found}
        return {**to_builtins(status.pulse(context_of(request.memory), request.session)), "work": progress}


class Status(Operation, frozen=True):
    def run(self, request: PanelRequest) -> object:
        context = context_of(request.memory)
        return {
            "status": request.localised.status(),
            "runs": status.recent_runs(context)[:_RECENT_RUNS],
            "recalled": status.recall_tokens(context, request.session),
        }


class Run(Operation, frozen=True):
    """Starts the work and answers at once. `Pulse` follows it."""

    kind: Kind

    def run(self, request: PanelRequest) -> object:
        project = request.memory.project
        with _starting:
            if project in _latest and _latest[project].ended is None:
                raise DshMemoryError("panel.busy")
            turns = status.pending(context_of(request.memory)) if self.kind in ("distill", "daily") else 0
            work = _latest[project] = _Work(self.kind, turns)
        threading.Thread(target=_carry_out, args=(request, work), daemon=True).start()
        return {"kind": self.kind}


OPERATIONS = (Pulse, Status, Run)
