"""Getting messages in: a live turn, or many from elsewhere. Neither calls a model."""

from __future__ import annotations

import datetime as dt
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import filterfalse

import msgspec

from dsh_memory.core import audience
from dsh_memory.core.context import Context
from dsh_memory.evidence import excerpts
from dsh_memory.i18n import DshMemoryError
from dsh_memory.learn import off
from dsh_memory.store import actions, episodes, strangers, turns, work
from dsh_memory.store.exclusions import said_in
from dsh_memory.store.records import MAX_NAME_CHARS, Action, Logged, Message, Route, Turn, role_of
from dsh_memory.text.strings import well_formed

_MESSAGES_PER_COMMIT = 20_000


def _is_action(action: object) -> bool:
    return (
        isinstance(action, Action)
        and action.tool in ("edit", "read", "run", "other")
        and tuple(map(type, msgspec.structs.astuple(action))) == (str, str, bool, str)
    )


def _check(message: Message) -> None:
    if not isinstance(message, Message):
        raise DshMemoryError("input.message", name="Message", id=repr(message)[:40])
    for name in ("id", "session", "speaker"):
        value = getattr(message, name)
        if not isinstance(value, str) or not 0 < len(value) <= MAX_NAME_CHARS or value != well_formed(value):
            raise DshMemoryError("input.message", name=name, id=repr(message.id)[:40])
    for name in ("text", "branch"):
        if not isinstance(getattr(message, name), str):
            raise DshMemoryError("input.message", name=name, id=repr(message.id))
    if not isinstance(message.actions, tuple | list) or not all(map(_is_action, message.actions)):
        raise DshMemoryError("input.message", name="actions", id=repr(message.id))
    if not isinstance(message.time, dt.datetime) or not 1900 <= message.time.year < 9999:
        raise DshMemoryError("input.message", name="time", id=repr(message.id))


def logged(
    context: Context, message: Message, turn: int = 0, route: Route | None = None, imported: bool = False
) -> Logged:
    time = context.local(message.time)
    text = turns.redact_and_clip(message.text, partial(excerpts.fitted, is_reply=message.is_assistant))
    machine = context.project.machine
    done = actions.cleaned(message.actions, (context.workspace, context.project.project))
    branch = message.branch and actions.clean_line(message.branch)
    if not context.settings.capture_actions:
        done, branch = (), ""
    speaker = strangers.SPEAKER if context.with_stranger and message.is_human else role_of(message.speaker)
    said = (message.id, message.session, time, speaker, text, done, branch)
    return Logged(*said, turn=turn, imported=imported, route=route, machine=machine)


def admissible(context: Context, turn: Turn, *, imported: bool = False) -> list[Logged]:
    """The turn as it would be stored: nothing, unless a person spoke in it and memory was on."""
    off.overhear(context, turn)
    if turn.subagent or not context.settings.notes_enabled or context.excluded.is_off(turn.session):
        return []
    for message in turn.messages:
        _check(message)
    context = audience.bind(context, turn.session)
    allowed, excluded = context.settings.capture_sources, context.excluded
    spoken = [m for m in turn.messages if m.is_assistant or turn.sources.get(m.id, "user") in allowed]
    messages = [m for said in spoken if not (m := logged(context, said, turn.number, turn.route, imported)).is_empty]
    humans = [message for message in messages if not message.is_assistant]
    asked = "\n".join(message.text for message in humans)
    replies = (m for m in messages if m.is_assistant)
    echoes = [m for m in replies if excluded.is_echo(m, asked) or off.is_echo(context, m.session, said_in(m), humans)]
    kept = [m for m in messages if not excluded.blocks(m) and m not in echoes]
    # A reply may repeat what it answers, so it goes with any message that was excluded.
    return kept if humans and set(humans) <= set(kept) else [m for m in kept if not m.is_assistant]


def store_turns(context: Context, admitted: Sequence[Sequence[Logged]]) -> int:
    """Log and queue turns that `admissible` gave. Returns how many were new."""
    settings = context.settings
    if not any(admitted):
        return 0
    with context.changing(context.project) as transaction:
        messages = [message for turn in admitted for message in turn]
        fresh = set(turns.store(transaction, messages, log=settings.raw_enabled, queue=True))
        new = [turn for turn in admitted if turn and turn[0] in fresh]
        # A summary does not say who spoke, so a stranger's turn gets none.
        owners = [turn for turn in new if not strangers.among(turn)]
        for turn in owners if settings.raw_enabled and settings.episode_summary != "off" else ():
            episodes.add(transaction, turn[0].session, episodes.draft(turn))
        visited = {message for turn in admitted if strangers.among(turn) for message in turn}
        work.add(transaction, [message for message in messages if message in fresh and message not in visited])
    return len(new)


def ingest(context: Context, messages: Iterable[Message], *, distill: bool) -> int:
    """All messages are checked before any is stored. Returns how many were new."""
    given = list(messages)
    for message in given:
        _check(message)
    if not context.settings.raw_enabled and not distill:
        raise DshMemoryError("input.noLog")
    stored = 0
    for start in range(0, len(given), _MESSAGES_PER_COMMIT):
        chunk = (logged(context, m, imported=True) for m in given[start : start + _MESSAGES_PER_COMMIT])
        before, excluded = context.exclusions_version, context.excluded
        wanted = [message for message in chunk if not message.is_empty and not excluded.blocks(message)]
        with context.changing(context.project) as transaction:
            if context.exclusions_version != before:  # a `forget` has passed meanwhile
                wanted = list(filterfalse(context.excluded.blocks, wanted))
            fresh = turns.store(transaction, wanted, log=context.settings.raw_enabled, queue=distill)
            work.add(transaction, fresh)
        stored += len(fresh)
    return stored
