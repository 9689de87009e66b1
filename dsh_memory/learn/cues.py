"""Cues for the notes that no distillation gave any: those typed, imported, or stored by an earlier release."""

from __future__ import annotations

from collections.abc import Sequence

import msgspec

from dsh_memory.core import model_calls
from dsh_memory.core.context import Context
from dsh_memory.core.model import ModelError, ModelRequest
from dsh_memory.learn import languages, proposals
from dsh_memory.store import disk, ledger, notes, state
from dsh_memory.store.layer import Layer
from dsh_memory.store.records import Note, Route
from dsh_memory.text.strings import shorten

_BATCH = 25
_ANSWER_TOKENS = 4000
_BUDGET_SHARE = 0.5  # the rest of the day's tokens is left to the distillation


def run(context: Context) -> None:
    """One batch, if any note waits and there is a model that may see it."""
    settings, now = context.settings, context.now()
    if not (context.model and settings.notes_enabled and settings.distill_every_turns) or context.has_shared_audience:
        return
    waiting = [note for layer in context.layers for note in _waiting(context, layer)]
    share = _BUDGET_SHARE * settings.daily_token_budget
    if not waiting or model_calls.used_today(context).tokens + _ANSWER_TOKENS > share:
        return
    # A typed note was held with no model, so it goes to the one in the settings, or to the only one in use here.
    said = languages.said_lately(context)
    routes = {model_calls.route_for(context, message.route) for message in said if message.route}
    route = next(iter(routes), model_calls.route_for(context, None))
    name = f"cues {disk.digest(str(route))}"
    is_unknown = len(routes) > 1 or (route is None and context.host)
    if is_unknown or not state.retries(context.global_layer).may_check(name, now):
        return
    known = (note for layer in context.layers for note in notes.read(layer).in_use)
    waiting.sort(key=lambda note: not note.is_rule)
    try:
        code = "" if _ask(context, waiting[:_BATCH], sorted(languages.seen(said, known)), route) else "EMPTY_RESPONSE"
    except ModelError as error:
        code = error.code
    if code == model_calls.ELSEWHERE:  # another agent's process will ask
        return
    with state.updating_retries(context.global_layer) as tried:
        tried.record_check(name, now, failed=bool(code), unanswered=code in model_calls.BATCH_FAULTS)


def _waiting(context: Context, layer: Layer) -> list[Note]:
    """A cloned repository's notes are left alone, and what was learnt today has just had its chance."""
    if not (layer.root.is_dir() and layer.accepted):
        return []
    known, today = ledger.read(layer), context.now().date()
    lacking = (note for note in notes.read(layer).in_use if note.id not in known.cues and note.id not in known.cued)
    return [note for note in lacking if not (note.date == today and note.trust in ("quoted", "inferred"))]


def _ask(context: Context, batch: Sequence[Note], spoken: list[str], route: Route | None) -> bool:
    """Whether the model gave any cues. If so, the notes that it passed over are not asked about again either."""
    before = context.exclusions_version
    shown = {"notes": {n: shorten(note.text, 400) for n, note in enumerate(batch, 1)}, "languages": spoken}
    request = ModelRequest(model_calls.prompt_text("cues"), msgspec.json.encode(shown).decode(), _ANSWER_TOKENS, route)
    given = model_calls.ask(context, request, ("cues",), quiet=True).get("cues")
    given = given if isinstance(given, dict) else {}
    found = {note: proposals.words(given.get(str(n))) for n, note in enumerate(batch, 1)}
    if not any(found.values()):
        return False
    layers = [layer for layer in context.layers if any(note.scope == layer.scope for note in batch)]
    with context.editing("job", layers) as editors:
        for note, cues in found.items() if context.exclusions_version == before else ():
            if current := editors[note.scope].live.get(note.id):
                editors[note.scope].put("cue", current, current, cues=cues)
    return True
