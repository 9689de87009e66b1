"""What we ask of a language model, whoever provides it."""

from __future__ import annotations

from collections.abc import Callable

from msgspec import Struct

from dsh_memory.i18n import DshMemoryError, catalogue
from dsh_memory.store.records import Route

REQUEST_SECONDS = 120


class ModelRequest(Struct, frozen=True):
    """One call. `route` is None where the turns came with no model and the settings name none."""

    system: str
    prompt: str
    max_tokens: int
    route: Route | None = None
    seconds: float = REQUEST_SECONDS


class ModelReply(Struct, frozen=True):
    """The answer, without any reasoning. `tokens` is input plus output, or 0 to have it estimated."""

    text: str
    tokens: int = 0
    truncated: bool = False


Model = Callable[[ModelRequest], ModelReply | str]


class AgentModel(Struct, frozen=True):
    """A `Model` that is another agent's client. It takes only what was held with its `provider`."""

    provider: str
    complete: Callable[[ModelRequest, str], ModelReply]

    def __call__(self, request: ModelRequest) -> ModelReply:
        return self.complete(request, request.route.model if request.route else "")


class ModelError(DshMemoryError):
    """A call that gave nothing usable. `code` is fixed, such as RATE_LIMIT, and never holds content."""

    def __init__(self, code: str) -> None:
        self.code = code
        key = f"model.{code}"
        super().__init__(key if key in catalogue("en") else "model.other", code=code)
