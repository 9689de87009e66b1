"""A model that keeps its requests and replays their answers, so that a figure can be had again without a model.

In the folder, `<hash>.request` holds the system text and the prompt, and `<hash>.answer` what was answered. A missing
answer comes from the endpoint if there is one, or from whoever writes that file.
"""

from __future__ import annotations

import argparse
import hashlib
import json
import threading
import time
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from dsh_memory import ModelReply, ModelRequest
from dsh_memory.config import Settings
from dsh_memory.core import openai_model
from dsh_memory.core.model import Model
from dsh_memory.text.strings import estimate_tokens

T = TypeVar("T")
R = TypeVar("R")
_PROMPT_LINE = "\n\n--- prompt ---\n"


class Unanswered(BaseException):
    """Not an Exception: Memory would take that for an outage, and go on to requests that a full run never makes."""


def kind_of(request: ModelRequest) -> str:
    return "check" if "claims" in json.loads(request.prompt) else "distil"


class Recording:
    def __init__(self, folder: Path | None, source: Model | None = None, *, wait: bool = False) -> None:
        self.folder, self.source, self.wait = folder, source, wait
        self.unanswered: set[Path] = set()
        self._writing = threading.Lock()

    def __call__(self, request: ModelRequest) -> ModelReply | str:
        if self.folder is None:
            assert self.source
            return self.source(request)
        text = request.system + _PROMPT_LINE + request.prompt
        answer = self.folder / f"{hashlib.sha256(text.encode()).hexdigest()[:12]}.answer"
        self._keep(answer.with_suffix(".request"), text)
        if self.source and not answer.exists():
            reply = self.source(request)
            if isinstance(reply, ModelReply) and reply.truncated:
                return reply  # replayed, it would pass for a whole answer
            self._keep(answer, reply if isinstance(reply, str) else reply.text)
        while self.wait and not answer.exists():
            time.sleep(0.5)
        if not answer.exists():
            self.unanswered.add(answer)
            raise Unanswered
        return answer.read_text(encoding="utf-8")

    def _keep(self, path: Path, text: str) -> None:
        with self._writing:
            if not path.exists():
                path.parent.mkdir(parents=True, exist_ok=True)
                (draft := path.with_suffix(".draft")).write_text(text, encoding="utf-8")
                draft.replace(path)

    def each(self, run: Callable[[T], R], items: Sequence[T]) -> list[R]:
        """Run independent items side by side. Exits, saying how many, if requests are left without an answer."""

        def attempt(item: T) -> R | None:
            try:
                return run(item)
            except Unanswered:
                return None

        # A first pass that waits for nothing opens every item's request at once, however few the threads.
        wait, self.wait = self.wait, False
        with ThreadPoolExecutor(4) as pool:
            first = list(pool.map(attempt, items))
        if self.unanswered and not wait:
            raise SystemExit(f"{len(self.unanswered)} requests in {self.folder} have no answer yet")
        self.wait = wait
        with ThreadPoolExecutor(48) as pool:
            return list(pool.map(lambda item, result: run(item) if result is None else result, items, first))


class Meter:
    """Counts the calls that pass through it, and their estimated tokens, by kind of request."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.usage: Counter[tuple[str, str]] = Counter()

    def __call__(self, request: ModelRequest) -> ModelReply | str:
        reply, kind = self.model(request), kind_of(request)
        self.usage[kind, "calls"] += 1
        self.usage[kind, "in"] += estimate_tokens(request.system + request.prompt)
        self.usage[kind, "out"] += estimate_tokens(reply if isinstance(reply, str) else reply.text)
        return reply


def cost(usage: Counter[tuple[str, str]], count: int, unit: str = "turn") -> str:
    kinds = sorted({kind for kind, _ in usage})
    sent, answered = (sum(usage[kind, way] for kind in kinds) / max(count, 1) for way in ("in", "out"))
    calls = (
        f"{usage[kind, 'calls']} {kind} calls, {usage[kind, 'in']:,} in, {usage[kind, 'out']:,} out" for kind in kinds
    )
    return "; ".join([f"{sent:,.0f} in and {answered:,.0f} out a {unit}, over {count} {unit}s", *calls])


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--answers", type=Path, metavar="DIR", help="keep requests here, and replay their answers")
    parser.add_argument("--wait", action="store_true", help="wait for each missing answer file to be written")
    parser.add_argument("--base-url", default="", help="an OpenAI-compatible endpoint that gives the missing answers")
    parser.add_argument("--model", default="")
    parser.add_argument("--api-key-env", default="", help="the variable that holds the key")


def from_options(parser: argparse.ArgumentParser, options: argparse.Namespace) -> Recording:
    if bool(options.base_url) != bool(options.model):
        parser.error("--base-url and --model go together")
    if not (options.answers or options.model):
        parser.error("give --answers, or --base-url and --model")
    settings = Settings(model_base_url=options.base_url, model=options.model, model_api_key_env=options.api_key_env)
    return Recording(options.answers, openai_model.from_settings(settings), wait=options.wait)
