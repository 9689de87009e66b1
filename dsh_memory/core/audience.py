"""Whether a conversation is with a stranger. It is asked each time, since trust can be revoked."""

from __future__ import annotations

import logging
from collections.abc import Iterable

from dsh_memory.core.context import Context
from dsh_memory.core.host_protocol import Channels
from dsh_memory.search import channel_core
from dsh_memory.store import strangers
from dsh_memory.store.records import Message

_CHANNEL_ORIGINS = ("channel", "discord", "feishu")


def bind(context: Context, session: str, messages: Iterable[Message] = ()) -> Context:
    """`context` with the audience of this conversation. Trust that comes later does not cover stored `messages`."""
    was_strangers = any(message.speaker == strangers.SPEAKER for message in messages)
    return context.but(with_stranger=was_strangers or (bool(session) and _is_strangers(context, session)))


def _is_strangers(context: Context, session: str) -> bool:
    host = context.host if isinstance(context.host, Channels) else None
    try:
        origins = host.origins(session) if host else {session: ""}
        # A branch holds what was said before it, so it has the audience of the conversations that it comes from.
        channels = [
            key
            for key, origin in origins.items()
            if origin in _CHANNEL_ORIGINS or channel_core.lists(context.home, key)
        ]
    except OSError as error:
        # Where Channel Core has never run, a host that is closing must not make a stranger of the owner.
        if has_run := channel_core.state_file(context.home).exists():
            logging.getLogger("dsh_memory").warning(context.say("audience.unknown", cause=str(error)))
        return has_run
    return not all(host and host.is_trusted(key, context.settings.owner_identity_id) for key in channels)
