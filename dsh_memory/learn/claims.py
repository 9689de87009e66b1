"""From a proposal to a claim that code has found grounds for, and from claims to a model's verdicts."""

from __future__ import annotations

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from dsh_memory.core import model_calls
from dsh_memory.core.context import Context
from dsh_memory.core.model import ModelError, ModelRequest
from dsh_memory.evidence import check, figures, grounds
from dsh_memory.evidence.check import Claim, Verdict
from dsh_memory.evidence.grounds import Grounds
from dsh_memory.learn.proposals import Proposal
from dsh_memory.notes import edit
from dsh_memory.store import actions, ledger, notes
from dsh_memory.store.records import RULE_KINDS, Logged, Note, Route

_ANSWER_TOKENS = 1000  # the verdicts take a tenth of it; the rest is for a model that cannot help thinking


class Grounded(Struct, frozen=True):
    """A proposal that has passed code's checks. `route` is the model that its conversation was held with."""

    proposal: Proposal
    claim: Claim
    route: Route | None = None


def known_notes(context: Context) -> dict[str, Note]:
    """What a proposal may repeat or correct, held and rejected notes too. Strangers' words meet only published ones."""
    rejected = (note for layer in context.layers for note in ledger.read(layer).rejected.values())
    known = [*rejected, *edit.held(context), *reversed(edit.live(context))]
    return {note.id: note for note in known if note.trust == "published" or not context.has_shared_audience}


def ground(proposal: Proposal, messages: Sequence[Logged], known: dict[str, Note]) -> Grounded | str:
    """The proposal with its grounds, or the reason for rejecting it."""
    found = _located(proposal, messages, known)
    if isinstance(found, str) and proposal.kind not in RULE_KINDS and any(m.actions for m in messages):
        # What was done can support a lesson. Nobody said it, so no agreement makes it the user's.
        done = [replace(m, text=f"{m.text}\n{actions.in_short(m.actions)}") if m.is_assistant else m for m in messages]
        found = _located(replace(proposal, accepted=""), done, known)
        found = found if isinstance(found, str) else found.disowned()
    route = next((message.route for message in reversed(messages) if message.route), None)
    return found if isinstance(found, str) else with_grounds(proposal, found, known, route)


def _located(proposal: Proposal, messages: Sequence[Logged], known: dict[str, Note]) -> Grounds | str:
    found = grounds.locate(proposal.quote, proposal.accepted, messages)
    return "no_quote" if found is None else with_numbers(proposal, found, known) or "number"


def with_numbers(proposal: Proposal, found: Grounds, known: dict[str, Note]) -> Grounds | None:
    """`found`, as far as it bears out the note's numbers. None if one of them was never said."""
    # A note that the model is told of may be the only place where a number of the subject stands.
    named = [known[key].text for key in (*proposal.replaces, proposal.repeats) if key in known]
    where = grounds.numbers_stand(proposal.text[: notes.MAX_NOTE_CHARS], found, named)
    return found if where == "here" else found.disowned() if where == "elsewhere" else None


def with_grounds(proposal: Proposal, found: Grounds, known: dict[str, Note], route: Route | None) -> Grounded:
    repeated = known.get(proposal.repeats)
    if proposal.replaces or not (repeated and figures.may_repeat(proposal.text, repeated.text)):
        proposal, repeated = replace(proposal, repeats=""), None
    replaced = [known[key].text for key in proposal.replaces if key in known]
    text = proposal.text[: notes.MAX_NOTE_CHARS]
    return Grounded(proposal, Claim(text, proposal.kind, found, replaced, repeated.text if repeated else ""), route)


def verdicts(context: Context, claims: Sequence[Claim], route: Route | None) -> list[Verdict | None]:
    """One call. Raises ModelError if it gives no verdict at all."""
    system, tokens = model_calls.prompt_text("check"), _ANSWER_TOKENS + 10 * len(claims)
    request = ModelRequest(system, check.prompt(claims), tokens, model_calls.route_for(context, route))
    found = check.verdicts(model_calls.ask(context, request, ("verdicts",), quiet=True), len(claims))
    if not any(found):
        raise ModelError("BAD_JSON")
    return found
