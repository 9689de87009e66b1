"""Long-term memory for DeepSeek Harness. The names here are public; the modules behind them are not."""

from typing import TYPE_CHECKING

from dsh_memory.core.model import ModelError, ModelReply, ModelRequest
from dsh_memory.hookspecs import Call, Command, Injection, Job, Prompt, Reply, Tool, hookimpl
from dsh_memory.i18n import DshMemoryError
from dsh_memory.store.records import Action, Message, Note, Turn

if TYPE_CHECKING:
    from dsh_memory.memory import Memory
    from dsh_memory.recall.lookup import Hit

__all__ = [
    "Action",
    "Call",
    "Command",
    "DshMemoryError",
    "Hit",
    "Injection",
    "Job",
    "Memory",
    "Message",
    "ModelError",
    "ModelReply",
    "ModelRequest",
    "Note",
    "Prompt",
    "Reply",
    "Tool",
    "Turn",
    "hookimpl",
]


def __getattr__(name: str) -> object:
    # These bring in the whole engine, and the sidecar must answer its first request before that.
    if name == "Memory":
        from dsh_memory.memory import Memory

        return Memory
    if name == "Hit":
        from dsh_memory.recall.lookup import Hit

        return Hit
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
