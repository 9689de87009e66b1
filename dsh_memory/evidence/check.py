"""The check: claims as a model is shown them, and its verdicts. Whoever has a model makes the call."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal, get_args

import msgspec
from msgspec import Struct

from dsh_memory.evidence import excerpts
from dsh_memory.evidence.grounds import Grounds
from dsh_memory.store import actions

Verdict = Literal["user", "assistant", "unsure", "no"]
_QUOTED_CHARS = 400
_ANSWERED_CHARS = 300
_NEARBY_CHARS = 140


class Claim(Struct, frozen=True):
    """`replaces` and `repeats` are the texts of known notes."""

    note: str
    kind: str
    grounds: Grounds
    replaces: Sequence[str] = ()
    repeats: str = ""


def prompt(claims: Sequence[Claim]) -> str:
    return msgspec.json.encode({"claims": [_shown(n, claim) for n, claim in enumerate(claims, 1)]}).decode()


def verdicts(answer: dict[str, Any], count: int) -> list[Verdict | None]:
    """One for each of `count` claims: None where the answer has none that can be read."""
    given = answer.get("verdicts")
    if isinstance(given, list):  # a bare list says which claim is meant only if none is missing
        numbered = {
            item.get("n"): item for item in given if isinstance(item, dict) and type(item.get("n")) in (int, str)
        }
        given = numbered or (dict(enumerate(given, 1)) if len(given) == count else {})
    found = {str(n).strip(): _verdict(value) for n, value in given.items()} if isinstance(given, dict) else {}
    return [found.get(str(n)) for n in range(1, count + 1)]


def _verdict(value: object) -> Verdict | None:
    word = value.get("verdict") if isinstance(value, dict) else value
    return next((known for known in get_args(Verdict) if known == str(word).strip().lower()), None)


def _shown(n: int, claim: Claim) -> dict[str, object]:
    grounds = claim.grounds
    said = [grounds.messages[place.index].text[slice(*place.span)][:_QUOTED_CHARS] for place in grounds.places]
    fields = {"n": n, "note": claim.note, "kind": claim.kind, **dict(zip(("quote", "accepted"), said, strict=False))}
    fields |= {"replaces": "\n".join(claim.replaces), "repeats": claim.repeats, "messages": _around(claim)}
    fields["where"] = ", ".join(actions.places_named(claim.note, grounds.messages))
    return {name: value for name, value in fields.items() if value}


def _around(claim: Claim) -> list[dict[str, str]]:
    """The quoted messages, what they answer, and enough on each side to show a joke, a paste or a retraction."""
    messages, places = claim.grounds.messages, claim.grounds.places
    quoted = {place.index: place.span for place in reversed(places)}
    shown = []
    first, last = min(quoted), max(quoted)
    after = (last + 1, last + 2) if len(quoted) == 1 else (last + 2,)
    # What the user said two messages back matters only to words of their own: it may have begun a game or a paste.
    before = (first - 2, first - 1) if not messages[first].is_assistant else (first - 1,)
    for at in sorted({*before, *quoted, last - 1, *after}.intersection(range(len(messages)))):
        message, is_answered = messages[at], at + 1 in quoted and messages[at].is_assistant
        answer = next((messages[p.index].text[slice(*p.span)] for p in places if p.index == at + 1), "")
        limit = _QUOTED_CHARS if at in quoted else _ANSWERED_CHARS if is_answered else _NEARBY_CHARS
        text = excerpts.abridge(message.text, limit, answer=answer, about=claim.note, keep=quoted.get(at))
        shown.append({"speaker": message.speaker, "text": text or message.text[:limit]})
    return shown
