"""How memory stands, and the work that the page can start."""

from __future__ import annotations

import datetime as dt
import logging
import threading
from pathlib import Path
from typing import Literal

from msgspec import Struct

from dsh_memory.core import model_calls
from dsh_memory.cycle import jobs
from dsh_memory.cycle.report import Report
from dsh_memory.i18n import DshMemoryError
from dsh_memory.learn import queue
from dsh_memory.learn.distil import Distilled
from dsh_memory.memory import context_of
from dsh_memory.notes import review
from dsh_memory.panel.request import Operation, PanelRequest
from dsh_memory.plugins.wording import Wording
from dsh_memory.store import dated, disk, settings_file

Kind = Literal["distill", "daily", "dream", "weekly"]
_Outcome = Distilled | Report | DshMemoryError
_RECENT_RUNS = 10
_RESULT_SHOWN = dt.timedelta(minutes=5)  # after that, background work may have made it untrue


class _Work(Struct):
    """It runs apart from its request, since a dream may outlast a browser's patience, or the page."""

    kind: Kind
    turns: int  # pending when it began
    outcome: _Outcome | None = None
    ended: dt.datetime | None = None


_latest: dict[Path, _Work] = {}  # by project folder
_starting = threading.Lock()


def _carry_out(request: PanelRequest, work: _Work) -> None:
    outcome: _Outcome
    try:
        outcome = request.memory.distill() if work.kind == "distill" else request.memory.consolidate(work.kind)
    except DshMemoryError as error:
        outcome = error
    except Exception as error:
        logging.getLogger("dsh_memory").exception("the job %s failed", work.kind)
        outcome = DshMemoryError("bridge.failed", kind=type(error).__name__)
    work.ended, work.outcome = context_of(request.memory).now(), outcome


def _progress(request: PanelRequest, work: _Work) -> dict[str, object] | None:
    outcome, context, wording = work.outcome, context_of(request.localised), Wording(request.localised)
    if work.ended and context.now() - work.ended > _RESULT_SHOWN:
        return None
    if outcome is None:
        done = max(work.turns - len(queue.pending_turns(context)), 0)
        return {"kind": work.kind, "running": True, "done": done, "turns": work.turns}
    if isinstance(outcome, DshMemoryError):
        failed, text = True, context.explain(outcome)
    elif isinstance(outcome, Distilled):
        failed, text = bool(outcome.error), wording.distilled(outcome)
    else:
        failed, text = outcome.status == "failed", wording.report(outcome)
    return {"kind": work.kind, "running": False, "failed": failed, "text": text}


class Pulse(Operation, frozen=True):
    """Asked for every few seconds, so it must stay cheap. The page loads its views again when `version` changes."""

    def run(self, request: PanelRequest) -> object:
        context = context_of(request.memory)
        spent, work = model_calls.spend(context), _latest.get(context.project.root)
        progress = work and _progress(request, work)
        stamps = [*map(dated.version, context.layers), disk.stamp(settings_file.path_of(context.home)), spent, progress]
        return {
            "version": disk.digest(repr(stamps)),
            "today": context.now().date(),
            "enabled": context.settings.notes_enabled,
            "hasGlobal": not context.has_shared_audience,
            "off": context.excluded.is_off(request.session),
            "accepted": context.project.accepted,
            "held": len(review.held(context)),
            "failing": spent.last_error is not None,
            "work": progress,
        }


class Status(Operation, frozen=True):
    def run(self, request: PanelRequest) -> object:
        return {
            "status": request.localised.status(),
            "runs": jobs.recent_runs(context_of(request.memory), _RECENT_RUNS),
        }


class Run(Operation, frozen=True):
    """Starts the work and answers at once. `Pulse` follows it."""

    kind: Kind

    def run(self, request: PanelRequest) -> object:
        root = context_of(request.memory).project.root
        with _starting:
            if root in _latest and _latest[root].outcome is None:
                raise DshMemoryError("panel.busy")
            turns = len(queue.pending_turns(context_of(request.memory))) if self.kind in ("distill", "daily") else 0
            work = _latest[root] = _Work(self.kind, turns)
        threading.Thread(target=_carry_out, args=(request, work), daemon=True).start()
        return {"kind": self.kind}


OPERATIONS = (Pulse, Status, Run)
