"""Switching memory off in a conversation, so that it holds for its branches and for later echoes too.

What was said while it was off stays in the model's context. To know an echo of it we keep its words, in this process
alone, since on disk even their hashes would give them away. A new process reads them from the host's own log. Where we
lack them, any reply may be an echo.
"""

from __future__ import annotations

import datetime as dt
from collections.abc import Iterable, Iterator
from contextlib import suppress

from msgspec.structs import replace

from dsh_memory.core.context import Context
from dsh_memory.core.host_protocol import Channels
from dsh_memory.i18n import DshMemoryError
from dsh_memory.store import exclusions, receipts
from dsh_memory.store.records import Message, Turn
from dsh_memory.store.transaction import change
from dsh_memory.text.stopwords import SMALL_TALK
from dsh_memory.text.terms import terms


def switch(context: Context, session: str, *, on: bool) -> None:
    """Only from the first `off` on can this process hear all that is said while memory is off."""
    if not on and not context.excluded.was_off(session):
        context.global_layer.overheard[session] = set()
    with change(context.global_layer) as transaction:
        exclusions.add(transaction, [exclusions.of("on" if on else "off", session, context.now())])


def overhear(context: Context, turn: Turn) -> None:
    if (words := context.global_layer.overheard.get(turn.session)) is not None:
        words.update(_said_while_off(context, turn))


def overhear_all(context: Context, session: str, turns: Iterable[Turn]) -> None:
    """`turns` are all that the conversation has in its context. A log without any has told us nothing."""
    if heard := [set(_said_while_off(context, turn)) for turn in turns]:
        context.global_layer.overheard[session] = set().union(*heard)


def _said_while_off(context: Context, turn: Turn) -> Iterator[str]:
    """The user's words, and of the assistant's those with a digit: its ordinary words are in every reply."""
    for message in turn.messages:
        if context.excluded.is_off(turn.session, context.local(message.time)):
            said = terms(exclusions.said_in(message))
            yield from (word for word in said if not message.is_assistant or any(map(str.isdigit, word)))


def is_echo(context: Context, session: str, text: str, asked: Iterable[Message]) -> bool:
    """Whether the assistant's `text` may repeat what was said while memory was off, beyond what the user `asked`."""
    if not context.excluded.was_off(session):
        return False
    if session not in context.global_layer.overheard and (host := context.host) and isinstance(host, Channels):
        with suppress(OSError):
            overhear_all(context, session, (turn for key in host.origins(session) for turn in host.turns(key)))
    words = context.global_layer.overheard.get(session)
    unasked = set(terms(text)).difference(*(terms(message.text) for message in asked if not message.is_assistant))
    return bool(unasked.difference(terms(SMALL_TALK)) if words is None else unasked & words)


def refuse_echo(context: Context, text: str, asked: Iterable[Message]) -> None:
    if is_echo(context, context.session or "", text, asked):
        raise DshMemoryError("tool.echo")


def inherit(context: Context, branch: str, parent: str, made: dt.datetime) -> None:
    """A branch starts with its parent's context: off if that was, and with what that was given. Safe to repeat."""
    if inherited := context.excluded.for_branch(branch, parent, made):
        if parent in context.global_layer.overheard:
            context.global_layer.overheard.setdefault(branch, set(context.global_layer.overheard[parent]))
        with change(context.global_layer) as transaction:
            exclusions.add(transaction, inherited)
    if not receipts.receipts(context.state_dir, branch):
        for receipt in receipts.receipts(context.state_dir, parent):
            if receipt.time <= made:
                receipts.record(context.state_dir, replace(receipt, session=branch))
