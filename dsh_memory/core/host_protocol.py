"""What memory may ask of a running host. Outside DSH there is none, and everything works without it."""

from __future__ import annotations

import datetime as dt
from collections.abc import Iterable, Mapping
from typing import Protocol, runtime_checkable

from msgspec import Struct

from dsh_memory.store.records import Route, Turn


class HostSession(Struct, frozen=True):
    id: str
    workspace: str
    created: dt.datetime


class Host(Protocol):
    """Each method raises OSError when the host cannot be reached."""

    def sessions(self) -> list[HostSession]:
        """Every conversation that the host has stored, without those of subagents."""

    def turns(self, session: str) -> Iterable[Turn]:
        """A conversation's own turns, without those that a branch inherited."""

    def message(self, session: str, message_id: str, /) -> str | None:
        """A message's text in the host's own log, or None if the log does not have it."""

    def alert(self, payload: Mapping[str, str], /) -> None:
        """Emit `dsh/task-alert`."""

    def diagnose(self, level: str, event: str, details: Mapping[str, object], /) -> None:
        """Tell dsh-plugin-diagnostics, if it is installed."""

    def models(self) -> list[Route]: ...


@runtime_checkable
class Channels(Protocol):
    """A host into which a chat service may bring conversations."""

    def origins(self, session: str) -> Mapping[str, str]:
        """By id, the origin of a conversation and of each that it was branched from. Raises OSError."""

    def is_trusted(self, session: str, identity: str) -> bool:
        """Whether this is now the verified private chat of `identity`. Any failure is a no."""
