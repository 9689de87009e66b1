"""What every operation of the page has in common."""

from __future__ import annotations

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from msgspec import Meta, Struct

from dsh_memory.i18n import DshMemoryError
from dsh_memory.runtime import Runtime

if TYPE_CHECKING:
    from dsh_memory import Memory
    from dsh_memory.core.host_protocol import Host

Language = Literal["en", "zh"]
Name = Annotated[str, Meta(min_length=1, max_length=500)]
Offset = Annotated[int, Meta(ge=0, le=100_000_000)]


class PanelRequest:
    """Who asks: a page in `language` that shows the conversation `session`, or none on the settings card."""

    def __init__(self, runtime: Runtime, host: Host, workspace: Path | None, session: str, language: Language) -> None:
        self.runtime, self.host, self.session, self.language = runtime, host, session, language
        self._workspace = workspace
        self.revisions: list[str] = []  # that this request has made

    @property
    def workspace(self) -> Path:
        if self._workspace is None:
            raise DshMemoryError("input.noSession")
        return self._workspace

    @cached_property
    def memory(self) -> Memory:
        return self.runtime.memory(self.workspace, on_revision=self.revisions.append)

    @cached_property
    def localised(self) -> Memory:
        """With its messages in the page's language. Nothing that writes prose to a file may use it."""
        return self.runtime.memory(self.workspace, language=self.language)


class Operation(Struct, frozen=True, kw_only=True, rename="camel", forbid_unknown_fields=True):
    """A request's body. Its `op` is the name of the subclass, in lower case."""

    session_id: str = ""
    language: Language = "en"

    def run(self, request: PanelRequest) -> object:
        raise NotImplementedError
