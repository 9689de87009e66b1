"""A write that a model asks for in the middle of a turn. It takes effect at once, and is checked when the turn ends."""

from __future__ import annotations

from msgspec.structs import replace

from dsh_memory.core.context import Context
from dsh_memory.evidence import grounds
from dsh_memory.learn import capture, claims, off, withdrawal
from dsh_memory.learn.admit import Outcome, admit
from dsh_memory.learn.proposals import Proposal
from dsh_memory.notes import edit
from dsh_memory.store import sections, turns
from dsh_memory.store.records import Logged, Note

_RECENT_MESSAGES = 24


def _recent_messages(context: Context) -> list[Logged]:
    """The end of the bound conversation. Its open turn is not in the log yet."""
    earlier = turns.around(context.project, context.session or "", context.now())[-_RECENT_MESSAGES:]
    recent = {m.key: m for m in (*earlier, *(capture.logged(context, message) for message in context.said))}
    return [message for message in recent.values() if not context.excluded.blocks(message)]


def propose(context: Context, proposal: Proposal) -> Outcome:
    proposal = replace(proposal, text=edit.checked_text(proposal.text))
    messages, known = _recent_messages(context), claims.known_notes(context)
    off.refuse_echo(context, proposal.text, messages)
    grounded = claims.ground(proposal, messages, known)
    if grounded == "no_quote":  # a tool is often called without one
        replaced = " ".join(known[key].text for key in proposal.replaces if key in known)
        quote = proposal.accepted or grounds.likeliest_quote(proposal.text, replaced, messages)
        grounded = claims.ground(replace(proposal, quote=quote), messages, known)
    if isinstance(grounded, str):  # the call itself is the assistant's word for it
        grounded = claims.with_grounds(proposal, grounds.NONE, known, None)
    with context.editing("tool", context.layers, context.session or "") as editors:
        return admit(context, editors, grounded, None)


def withdraw(context: Context, note: Note | None, words: str) -> Note:
    return withdrawal.by_tool(context, note, words, _recent_messages(context))


def write_prose(context: Context, source: str, text: str) -> None:
    off.refuse_echo(context, edit.checked_text(text), _recent_messages(context))
    session = context.session or ""
    # With no message to name, the bare session still lets a forgotten conversation take this with it.
    sources = [message.key for message in _recent_messages(context) if message.is_human] or [f"{session}#"]
    with context.editing("tool", [context.project], session) as editors:
        sections.add_entry(editors["project"], source, context.now(), text, sources)
