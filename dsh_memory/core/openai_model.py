"""A model behind any OpenAI-compatible endpoint, for use outside DSH."""

from __future__ import annotations

import os
import re
from typing import Any

import msgspec
from msgspec import Struct

from dsh_memory.config import Settings
from dsh_memory.core.model import Model, ModelError, ModelReply, ModelRequest

_STATUSES = {401: "AUTH", 402: "QUOTA", 403: "AUTH", 404: "HTTP_404", 408: "TIMEOUT", 429: "RATE_LIMIT"}
# One status serves several causes, which only the error's code or message tells apart.
_CAUSES = {
    "QUOTA": r"insufficient[_ ](quota|balance|credits)|credit[_ ]balance|(spend|usage)_limit",
    "CONTEXT_WINDOW_EXCEEDED": r"context[_ ](length|window|size)|prompt is too long",
    "UNKNOWN_MODEL": r"\bmodel[ _].{0,100}not[ _](exist|found)|(unknown|invalid|supported api) model",
    "CONTENT_FILTER": r"content_filter|content_policy|content exists risk|data_inspection_failed",
}
_ERROR_CHARS = 1000  # further on, an error may repeat the conversation
_UNFINISHED = {"content_filter": "CONTENT_FILTER", "insufficient_system_resource": "SERVER", "error": "SERVER"}


class _Part(Struct):
    type: str = ""
    text: str = ""


class _Message(Struct):
    content: str | list[_Part] | None = None
    refusal: str | None = None


class _Choice(Struct):
    message: _Message | None = None
    finish_reason: str | None = None


class _Usage(Struct):
    """The first two include cached and reasoning tokens."""

    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    total_tokens: int | None = None


class _Completion(Struct):
    choices: list[_Choice] | None = None
    usage: _Usage | None = None
    error: Any = None


class _Refused(ModelError):
    """Keeps the provider's words out of the message, as they may repeat the request."""

    def __init__(self, status: int, body: str) -> None:
        causes = (code for code, pattern in _CAUSES.items() if re.search(pattern, body[:_ERROR_CHARS], re.I))
        fallback = _STATUSES.get(status, "SERVER" if status >= 500 else "INVALID_REQUEST")
        super().__init__(next(causes, fallback))
        self.body = body


def from_settings(settings: Settings) -> Model | None:
    if not (settings.model_base_url and settings.model):
        return None
    limit = "max_tokens"  # most servers know only this name, and some ignore the newer one
    # DeepSeek thinks unless told not to, and would spend the whole limit on it.
    is_deepseek = "deepseek" in f"{settings.model_base_url} {settings.model}".lower()
    options: dict[str, Any] = {"thinking": {"type": "disabled"}} if is_deepseek else {}

    def complete(request: ModelRequest) -> ModelReply:
        nonlocal limit, options
        name, extra = limit, options
        while True:
            try:
                body = _post(settings, request, {name: request.max_tokens, **extra})
            except _Refused as error:
                if error.code == "INVALID_REQUEST" and name == "max_tokens" and "max_completion_tokens" in error.body:
                    name = "max_completion_tokens"
                elif error.code == "INVALID_REQUEST" and extra:
                    extra = {}
                else:
                    raise
            else:
                limit, options = name, extra
                return _reply(body)

    return complete


def _post(settings: Settings, request: ModelRequest, options: dict[str, Any]) -> str:
    try:
        import openai
    except ImportError:
        raise ModelError("NO_CLIENT") from None
    # Always pass a key: the client would otherwise send OPENAI_API_KEY to whatever endpoint this is.
    key = os.environ.get(settings.model_api_key_env, "").strip() or "none"
    if not (key.isascii() and key.isprintable()):
        raise ModelError("INVALID_CREDENTIAL")
    try:
        with openai.OpenAI(base_url=settings.model_base_url, api_key=key, max_retries=0) as client:
            return client.chat.completions.with_raw_response.create(
                model=settings.model,
                messages=[{"role": "system", "content": request.system}, {"role": "user", "content": request.prompt}],
                extra_body=options,
                timeout=request.seconds,
            ).text
    except openai.APITimeoutError:
        raise ModelError("TIMEOUT") from None
    except openai.APIConnectionError:
        raise ModelError("TRANSPORT") from None
    except openai.APIStatusError as error:
        raise _Refused(error.status_code, error.response.text) from None


def _reply(body: str) -> ModelReply:
    try:
        answer = msgspec.json.decode(body, type=_Completion, strict=False)
    except msgspec.DecodeError:
        raise ModelError("MALFORMED_RESPONSE") from None
    if answer.error:  # a gateway that has already sent its 200
        status = answer.error.get("code") if isinstance(answer.error, dict) else None
        raise _Refused(status if isinstance(status, int) else 500, str(answer.error))
    if not answer.choices:
        raise ModelError("MALFORMED_RESPONSE")
    choice, usage = answer.choices[0], answer.usage or _Usage()
    message = choice.message or _Message()
    if code := "CONTENT_FILTER" if message.refusal else _UNFINISHED.get(choice.finish_reason or ""):
        raise ModelError(code)
    content = message.content or ""
    text = content if isinstance(content, str) else "".join(part.text for part in content if part.type == "text")
    tokens = usage.total_tokens or (usage.prompt_tokens or 0) + (usage.completion_tokens or 0)
    return ModelReply(text, max(tokens, 0), choice.finish_reason == "length")
