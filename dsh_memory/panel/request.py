"""What every operation of the page has in common."""

from __future__ import annotations

import copy
from functools import cached_property
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta, Struct
from msgspec.structs import replace

from dsh_memory.core.context import Context
from dsh_memory.core.host_protocol import Host
from dsh_memory.i18n import DshMemoryError
from dsh_memory.memory import Memory, context_of
from dsh_memory.runtime import Runtime

Language = Literal["en", "zh"]
Name = Annotated[str, Meta(min_length=1, max_length=500)]
Offset = Annotated[int, Meta(ge=0, le=100_000_000)]


class PanelRequest:
    """Who asks: a page in `language` that shows the conversation `session`, or none on the settings card."""

    def __init__(self, runtime: Runtime, host: Host, workspace: Path | None, session: str, language: Language) -> None:
        self.runtime, self.host, self.session, self.language = runtime, host, session, language
        self._workspace = workspace

    @cached_property
    def memory(self) -> Memory:
        if self._workspace is None:
            raise DshMemoryError("input.noSession")
        return self.runtime.memory(self._workspace)

    @property
    def context(self) -> Context:
        return context_of(self.memory)

    @property
    def localised(self) -> Context:
        """The context with its messages in the page's language. Nothing that writes prose to a file may use it."""
        context = copy.copy(self.context)
        context.settings = replace(context.settings, language=self.language)
        return context


class Operation(Struct, frozen=True, kw_only=True, rename="camel", forbid_unknown_fields=True):
    """A request's body. Its `op` is the name of the subclass, in lower case."""

    session_id: str = ""
    language: Language = "en"

    def run(self, request: PanelRequest) -> object:
        raise NotImplementedError
