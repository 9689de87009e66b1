"""The host's model and its stored conversations, as seen from the sidecar."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

import msgspec

from dsh_memory.core.host_protocol import HostSession
from dsh_memory.core.model import ModelError, ModelReply, ModelRequest
from dsh_memory.host.rpc import Connection, RpcError
from dsh_memory.store.records import Route, Turn

_QUERY_SECONDS = 60
_NOTICE_SECONDS = 5
_TRUST_SECONDS = 1


class _Page(msgspec.Struct):
    turns: list[Turn]
    more: bool


class RemoteHost:
    """A `Host` with `Channels`, whose `complete` is a `Model`."""

    def __init__(self, connection: Connection) -> None:
        self._call = connection.call
        self._origins: dict[str, dict[str, str]] = {}  # they never change, so an ordinary turn asks nothing

    def complete(self, request: ModelRequest) -> ModelReply:
        if request.route is None:
            raise ModelError("NO_ROUTE")
        try:
            reply = self._call(
                "complete",
                request.seconds + _NOTICE_SECONDS,  # the bridge cancels first, so that the provider stops too
                route=request.route,
                system=request.system,
                prompt=request.prompt,
                maxTokens=request.max_tokens,
                seconds=request.seconds,
            )
        except RpcError as error:
            raise ModelError(error.code) from None
        return msgspec.convert(reply, ModelReply)

    def sessions(self) -> list[HostSession]:
        return msgspec.convert(self._call("sessions", _QUERY_SECONDS), list[HostSession])

    def turns(self, session: str) -> Iterator[Turn]:
        skip, more = 0, True
        while more:
            page = msgspec.convert(self._call("turns", _QUERY_SECONDS, session=session, skip=skip), _Page)
            yield from page.turns
            skip, more = skip + len(page.turns), page.more

    def message(self, session: str, message_id: str, /) -> str | None:
        if not message_id.isdecimal():
            return None
        try:
            text: str | None = self._call("message", _QUERY_SECONDS, session=session, seq=int(message_id))
        except RpcError as error:
            if error.code in ("SESSION_QUERY_SESSION_NOT_FOUND", "SESSION_QUERY_EVENT_NOT_FOUND"):
                return None
            raise
        return text

    def origins(self, session: str) -> dict[str, str]:
        if session not in self._origins:
            self._origins[session] = self._call("origins", _NOTICE_SECONDS, session=session)
        return self._origins[session]

    def is_trusted(self, session: str, identity: str) -> bool:
        try:
            return self._call("trusted", _TRUST_SECONDS, session=session, identity=identity) is True
        except RpcError:
            return False

    def alert(self, payload: Mapping[str, str], /) -> None:
        self._call("alert", _NOTICE_SECONDS, payload=dict(payload))

    def diagnose(self, level: str, event: str, details: Mapping[str, object], /) -> None:
        self._call("diagnose", _NOTICE_SECONDS, level=level, event=event, details=dict(details))

    def models(self) -> list[Route]:
        return msgspec.convert(self._call("models", _QUERY_SECONDS), list[Route])
