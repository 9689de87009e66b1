"""A write that a model asks for in the middle of a turn. It takes effect at once, and is checked when the turn ends."""

from __future__ import annotations

from collections.abc import Sequence

from msgspec.structs import replace

from dsh_memory.core.context import Context
from dsh_memory.evidence import grounds
from dsh_memory.learn import capture, claims
from dsh_memory.learn.admit import Outcome, admit
from dsh_memory.learn.proposals import Proposal
from dsh_memory.notes import edit
from dsh_memory.store import turns
from dsh_memory.store.records import Logged, Message

_RECENT_MESSAGES = 24


def recent_messages(context: Context, session: str, said: Sequence[Message]) -> list[Logged]:
    """The end of the conversation. `said` is the user's part of the open turn, which is not in the log yet."""
    earlier = turns.around(context.project, session, context.now())[-_RECENT_MESSAGES:]
    recent = {m.key: m for m in (*earlier, *(capture.logged(context, message) for message in said))}
    return [message for message in recent.values() if not context.excluded.blocks(message)]


def propose(context: Context, session: str, said: Sequence[Message], proposal: Proposal) -> Outcome:
    proposal = replace(proposal, text=edit.checked_text(proposal.text))
    messages, known = recent_messages(context, session, said), claims.known_notes(context)
    grounded = claims.ground(proposal, messages, known)
    if grounded == "no_quote":  # a tool is often called without one
        replaced = " ".join(known[key].text for key in proposal.replaces if key in known)
        quote = proposal.accepted or grounds.likeliest_quote(proposal.text, replaced, messages)
        grounded = claims.ground(replace(proposal, quote=quote), messages, known)
    if isinstance(grounded, str):  # the call itself is the assistant's word for it
        grounded = claims.with_grounds(proposal, grounds.NONE, known, None)
    with context.editing("tool", context.layers, session) as editors:
        return admit(context, editors, grounded, None)
