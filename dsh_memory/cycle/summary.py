"""Getting one summary from the model: in parts if need be, within the run's time, and checked by code."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import msgspec

from dsh_memory.core import model_calls
from dsh_memory.core.model import REQUEST_SECONDS, ModelError, ModelRequest
from dsh_memory.cycle.run import JobRun
from dsh_memory.cycle.sources import Input
from dsh_memory.store import scratch
from dsh_memory.store.records import Route
from dsh_memory.text.redact import redact
from dsh_memory.text.strings import clip, well_formed

_PART_CHARS = 16_000
_ITEM_CHARS = 8000
_LABEL_CHARS = 70  # what JSON adds to an item
_SUMMARY_CHARS = 6000  # two fit in a part, so merging comes to an end
_ANSWER_TOKENS = 3000
_CUT_SHORT = ("TRUNCATED", "ONLY_REASONING")
_RUNS_RECALLED = 30  # a model that once needed more room will need it again
_CLAIMS = ("notes", "facts", "candidates", "memories", "tasks", "events", "task_events", "taskEvents")
_Item = dict[str, str]


def summarise(job: JobRun, period: str, inputs: Sequence[Input], route: Route | None, *, may_be_empty: bool) -> str:
    """Raises ModelError. The parts that were finished by then are not paid for again."""
    name = "messages" if job.kind == "daily" else "journals"
    items = [
        {**item.labels, "text": item.text[start : start + _ITEM_CHARS]}
        for item in inputs
        for start in range(0, len(item.text), _ITEM_CHARS)
    ]
    while len(parts := list(_parts(items))) > 1:
        found = [_summary(job, {"period": period, name: part}, route, may_be_empty) for part in parts]
        name, items = "parts", [{"text": text} for text in found if text]
    return _summary(job, {"period": period, name: items}, route, may_be_empty) if items else ""


def _parts(items: Iterable[_Item]) -> Iterator[list[_Item]]:
    part: list[_Item] = []
    size = 0
    for item in items:
        length = len(item["text"]) + _LABEL_CHARS
        if part and size + length > _PART_CHARS:
            yield part
            part, size = [], 0
        part.append(item)
        size += length
    yield part


def _summary(job: JobRun, content: dict[str, Any], route: Route | None, may_be_empty: bool) -> str:
    context = job.context
    system = model_calls.system_prompt(job.kind, getattr(context.settings, f"{job.kind}_prompt"))
    prompt = msgspec.json.encode(content).decode()
    key = f"{route}\n{system}\n{prompt}"
    text = scratch.cached(job.layer, key, context.now())
    if text is None:
        text = _checked(job, _ask(job, system, prompt, route))
        if not text and not may_be_empty:
            raise ModelError("EMPTY_RESPONSE")
        with job.storing() as transaction:
            scratch.cache(transaction, key, text, context.now())
    return text


def _ask(job: JobRun, system: str, prompt: str, route: Route | None) -> dict[str, Any]:
    tokens = _ANSWER_TOKENS * (2 if any(code in _CUT_SHORT for code in job.earlier_errors[:_RUNS_RECALLED]) else 1)

    def once() -> dict[str, Any]:
        job.check()  # a forgotten thing must not even be sent
        if (seconds := min(REQUEST_SECONDS, job.seconds_left)) < 1:
            raise ModelError("DEADLINE")
        return model_calls.ask(job.context, ModelRequest(system, prompt, tokens, route, seconds), ("summary", *_CLAIMS))

    try:
        return once()
    except ModelError as error:
        if error.code != "TRANSPORT":
            raise
    return once()


def _checked(job: JobRun, answer: dict[str, Any]) -> str:
    """Facts and tasks need a quote, which a journal cannot give. A daily's are ignored: distillation has its own."""
    extras = {key: value for key, value in answer.items() if key != "summary" and value}
    if job.kind != "daily" and any(key in _CLAIMS or isinstance(value, dict | list) for key, value in extras.items()):
        raise ModelError("OUT_OF_SCOPE")
    if not isinstance(text := answer.get("summary"), str):
        raise ModelError("BAD_JSON")
    return clip(redact(well_formed(text)).strip(), _SUMMARY_CHARS)
