"""Every background model call goes through `ask`, which holds it to the daily budget and gets JSON out of it."""

from __future__ import annotations

from collections import Counter
from functools import cache
from importlib import resources
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from dsh_memory.core import model_answers
from dsh_memory.core.context import Context
from dsh_memory.core.model import AgentModel, ModelError, ModelReply, ModelRequest
from dsh_memory.store import state, turns
from dsh_memory.store.records import Route
from dsh_memory.text.strings import estimate_tokens

CLOSED = "CLOSED"  # the host was shutting down, or the user had just cancelled
ELSEWHERE = "ELSEWHERE"  # the model is for another program to call, which is no failure
# The request never reached a model, so it cost nothing and says nothing about the batch.
NOT_SENT = ("NO_MODEL", "NO_ROUTE", "NO_ADAPTER", "NO_CLIENT", "BUDGET", CLOSED, ELSEWHERE)
# The user cancelled, or the host left while the model wrote, as a one-shot run does. That is paid for, but no fault.
INTERRUPTED = "INTERRUPTED"
STOPPED = (CLOSED, INTERRUPTED, ELSEWHERE)  # these leave nothing to mend
# The provider turned it away, whatever it held.
TURNED_AWAY = (
    *("AUTH", "MISSING_CREDENTIAL", "INVALID_CREDENTIAL", "ACCOUNT_SIGN_IN_REQUIRED", "ACCOUNT_TOKEN_INVALID"),
    *("RATE_LIMIT", "QUOTA", "ACCOUNT_QUOTA", "UNKNOWN_MODEL", "HTTP_404", "TRANSPORT"),
)
# The model answered, but not with anything that can be used.
UNUSABLE = ("BAD_JSON", "TRUNCATED", "ONLY_REASONING", "EMPTY_RESPONSE")
# A smaller batch, or another, may well get through. A code in none of these lists is first taken for an outage.
BATCH_FAULTS = (*UNUSABLE, "CONTEXT_WINDOW_EXCEEDED", "CONTENT_FILTER", "INVALID_REQUEST", "TIMEOUT")
_UNBILLED = (*NOT_SENT, *TURNED_AWAY, "SERVER")
_SMALLEST_ANSWER = 256
booked: list[int] = []  # the tokens held for each call that this process is waiting for


@cache
def prompt_text(name: str) -> str:
    return (resources.files("dsh_memory.core") / "prompts" / f"{name}.txt").read_text("utf-8").strip()


def system_prompt(job: str, guidance: str) -> str:
    """The user's guidance for a job, or else ours, followed by the rules that the code relies on."""
    return f"{guidance.strip() or prompt_text(job)}\n\n{prompt_text(f'{job}-format')}"


def route_for(context: Context, held_with: Route | None) -> Route | None:
    """The model that the turns were held with, unless the settings name one."""
    settings = context.settings
    # `model` alone names another model of the same provider in DSH, and means nothing to another agent.
    if not settings.model or (turns.agent_of(held_with) and not settings.model_provider):
        return held_with
    return Route(settings.model_provider or (held_with.provider if held_with else ""), settings.model)


def is_elsewhere(context: Context, route: Route | None) -> bool:
    """DSH cannot call another agent's model, and an agent's client can call no model but its own."""
    if isinstance(context.model, AgentModel):
        return route is None or route.provider != context.model.provider
    return bool(turns.agent_of(route)) and (context.host is not None or context.model is None)


def _spend_file(context: Context) -> Path:
    return context.state_dir / "spend.json"


def spend(context: Context) -> state.Spend:
    return state.load(_spend_file(context), state.Spend)


def used_today(context: Context) -> state.Usage:
    return spend(context).days.get(context.now().date(), state.Usage())


def count_rejections(context: Context, reasons: Counter[str]) -> None:
    if reasons:
        with state.updating(_spend_file(context), state.Spend) as spent:
            spent.rejections = dict(Counter(spent.rejections) + reasons)


def note_error(context: Context, code: str | None) -> None:
    if code in STOPPED:
        return
    last = spend(context).last_error
    if code != (last and last.code) or code not in (None, *NOT_SENT):
        with state.updating(_spend_file(context), state.Spend) as spent:
            spent.last_error = state.Failure(code, context.now()) if code else None


def ask(context: Context, request: ModelRequest, keys: tuple[str, ...], *, quiet: bool = False) -> dict[str, Any]:
    """The model's JSON object, which is empty or has one of `keys`. Raises ModelError otherwise.

    With `quiet`, for a call that the job can do without, an unusable answer is not recorded as the last error.
    """
    try:
        answer = model_answers.parse(_call(context, request), keys)
    except ModelError as error:
        if not (quiet and error.code in UNUSABLE):
            note_error(context, error.code)
        raise
    note_error(context, None)
    return answer


def is_answering(context: Context, route: Route | None) -> bool:
    """Whether the model takes a request that holds no conversation. That tells an outage from a bad batch."""
    try:
        _call(context, ModelRequest("Answer with {} and nothing else.", '{"turns":[]}', _SMALLEST_ANSWER, route))
    except ModelError as error:
        return error.code in UNUSABLE
    return True


def _call(context: Context, request: ModelRequest) -> ModelReply:
    if is_elsewhere(context, request.route):
        raise ModelError(ELSEWHERE)
    if context.model is None:
        raise ModelError("NO_MODEL")
    today, sent = context.now().date(), estimate_tokens(request.system + request.prompt)
    # The worst case is booked first, so that neither a crash nor a second host can overspend.
    with state.updating(_spend_file(context), state.Spend) as spent:
        spent.days = dict(list(spent.days.items())[-30:])
        usage = spent.days.setdefault(today, state.Usage())
        room = min(request.max_tokens, context.settings.daily_token_budget - usage.tokens - sent)
        if room < min(request.max_tokens, _SMALLEST_ANSWER):
            raise ModelError("BUDGET")
        usage.calls, usage.tokens = usage.calls + 1, usage.tokens + sent + room
    calls, tokens = 1, sent
    booked.append(sent + room)
    try:
        answer = context.model(replace(request, max_tokens=room))
        reply = ModelReply(answer) if isinstance(answer, str) else answer
        tokens = reply.tokens or sent + estimate_tokens(reply.text)
    except ModelError as error:
        calls, tokens = int(error.code not in NOT_SENT), 0 if error.code in _UNBILLED else sent
        raise
    except Exception as error:  # a caller's own model may raise anything
        raise ModelError("TIMEOUT" if isinstance(error, TimeoutError) else "TRANSPORT") from error
    finally:
        booked.remove(sent + room)
        with state.updating(_spend_file(context), state.Spend) as spent:
            usage = spent.days.setdefault(today, state.Usage(1, sent + room))
            usage.calls, usage.tokens = usage.calls - 1 + calls, usage.tokens - sent - room + tokens
    if reply.truncated and room < request.max_tokens:
        raise ModelError("BUDGET")
    return reply
