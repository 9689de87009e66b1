"""The page's one route. It takes the operations listed here, each with a typed body, and never a file path."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from dsh_memory.i18n import DshMemoryError
from dsh_memory.panel import changes, settings, status, views
from dsh_memory.panel.request import Operation, PanelRequest
from dsh_memory.runtime import Runtime

if TYPE_CHECKING:
    from dsh_memory.core.host_protocol import Host

OPERATIONS: dict[str, type[Operation]] = {
    operation.__name__.lower(): operation
    for module in (views, changes, status, settings)
    for operation in module.OPERATIONS
}


def handle(runtime: Runtime, host: Host, workspace: Path | None, body: dict[str, Any]) -> object:
    """`workspace` is that of the conversation `body["sessionId"]`, as the host has it."""
    fields = dict(body)
    name = str(fields.pop("op", ""))[:40]
    if name not in OPERATIONS:
        raise DshMemoryError("input.choice", name="op", value=name, allowed=", ".join(OPERATIONS))
    try:
        operation = msgspec.convert(fields, OPERATIONS[name])
    except msgspec.ValidationError as error:
        raise DshMemoryError("tool.input", name=name, cause=str(error)[:200]) from None
    return operation.run(PanelRequest(runtime, host, workspace, operation.session_id, operation.language))
