"""When a late check is due, and what follows its failure."""

from __future__ import annotations

from dsh_memory.core import model_calls
from dsh_memory.core.context import Context
from dsh_memory.core.model import ModelError
from dsh_memory.learn import recheck
from dsh_memory.learn.distil import Distilled
from dsh_memory.store import disk, state
from dsh_memory.store.state import Backoff, Retries

_UNANSWERED_CHECKS = 3  # a model that never gives a verdict is not asked for ever
_LONGEST_TURN = 6 * 3600  # seconds, after which a tool's write is checked even if its turn was never recorded


def due(context: Context, automatic: bool) -> list[recheck.Item]:
    waiting = recheck.unchecked(context) if context.settings.distill_every_turns or not automatic else []
    known, now = state.retries(context.project) if waiting else Retries(), context.now()

    def is_due(item: recheck.Item) -> bool:
        said = recheck.evidence_of(item)[-1]
        name = disk.digest(said.session)
        is_resting = automatic and known.checks.get(name, Backoff()).holds(now)
        if is_resting or known.unanswered.get(name, 0) >= _UNANSWERED_CHECKS:
            return False
        is_old = now.timestamp() - said.time.timestamp() > _LONGEST_TURN
        return not automatic or is_old or recheck.has_ended(context, item)

    return list(filter(is_due, waiting))


def run(context: Context, items: list[recheck.Item], total: Distilled, *, insist: bool = False) -> str:
    """Returns the code of the last failure. Unless we `insist`, one call that was sent in vain ends the run."""
    failure = ""
    for session, of_session in recheck.by_conversation(items).items():
        code, name = "", disk.digest(session)
        try:
            recheck.check(context, of_session, total)
        except ModelError as error:
            if error.code == model_calls.ELSEWHERE:
                continue
            code = failure = error.code
        is_left = any(item in of_session for item in recheck.unchecked(context))
        with state.updating_retries(context.project) as known:
            known.record_check(name, context.now(), failed=is_left, unanswered=code in ("", *model_calls.UNUSABLE))
        if code and code not in model_calls.NOT_SENT and not (insist and code in model_calls.BATCH_FAULTS):
            break
    return failure
