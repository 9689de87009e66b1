"""A model behind any OpenAI-compatible endpoint, for use outside DSH."""

from __future__ import annotations

import os

from dsh_memory.config import Settings
from dsh_memory.curate.model import Model, ModelError, ModelReply, ModelRequest

_CODES = {401: "AUTH", 402: "QUOTA", 403: "AUTH", 429: "RATE_LIMIT"}


def from_settings(settings: Settings) -> Model | None:
    if not (settings.model_base_url and settings.model):
        return None

    def complete(request: ModelRequest) -> ModelReply:
        try:
            import openai
        except ImportError:
            raise ModelError("NO_CLIENT") from None
        # Always pass a key: the client would otherwise send OPENAI_API_KEY to whatever endpoint this is.
        key = os.environ.get(settings.model_api_key_env) or "none"
        try:
            with openai.OpenAI(base_url=settings.model_base_url, api_key=key, max_retries=0) as client:
                answer = client.chat.completions.create(
                    model=settings.model,
                    messages=[
                        {"role": "system", "content": request.system},
                        {"role": "user", "content": request.prompt},
                    ],
                    max_tokens=request.max_tokens,
                    timeout=request.seconds,
                )
        except openai.APITimeoutError:
            raise ModelError("TIMEOUT") from None
        except openai.APIStatusError as error:
            status = error.status_code
            raise ModelError(_CODES.get(status, "SERVER" if status >= 500 else "INVALID_REQUEST")) from None
        choice, tokens = answer.choices[0], answer.usage and answer.usage.total_tokens
        return ModelReply(choice.message.content or "", tokens or 0, choice.finish_reason == "length")

    return complete
