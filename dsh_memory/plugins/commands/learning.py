"""Commands that distil turns, and decide on what was learnt."""

from __future__ import annotations

import sys

from dsh_memory import Call, DshMemoryError, Reply
from dsh_memory.plugins.commands.parsing import count_in
from dsh_memory.plugins.declare import command
from dsh_memory.plugins.wording import Wording, outcome

_PAGE = 20


@command("distill")
def distill(call: Call, words: str, flags: set[str]) -> Reply:
    result = call.memory.distill()
    waits = call.memory.status().waits if result.pending else []
    has_news = result.error or result.turns or result.checked or not waits
    return outcome("\n".join([Wording(call.memory).distilled(result), *waits] if has_news else waits), result)


@command("review", "[page]")
def review(call: Call, words: str, flags: set[str]) -> Reply:
    wording, page, lines = Wording(call.memory), count_in(words, 1), []
    found = call.memory.review(_PAGE + 1, (page - 1) * _PAGE)
    if not found and (waiting := len(call.memory.review(sys.maxsize))):
        raise DshMemoryError("input.choice", name="page", value=page, allowed=f"1..{-(-waiting // _PAGE)}")
    for at, candidate in enumerate(found[:_PAGE]):
        if not at or bool(candidate.reason) != bool(found[at - 1].reason):
            lines += [""] * bool(at) + [wording.say("review.needsYou" if candidate.reason else "review.candidates")]
        lines += [wording.note(candidate.note), *map(wording.quote, candidate.evidence[-3:])]
        if candidate.reason:
            lines.append("  " + wording.say("review.heldBecause", reason=wording.say(f"reason.{candidate.reason}")))
        conflict = "review.replaces" if candidate.reason else "review.conflicts"
        lines += ("  " + wording.say(conflict, note=wording.note(note)) for note in candidate.conflicts)
    if len(found) > _PAGE:
        lines.append(wording.say("review.nextPage", page=page + 1))
    return wording.lines(lines, found[:_PAGE], "review.nothing")


@command("publish", "<id>…")
def publish(call: Call, words: str, flags: set[str]) -> Reply:
    return Wording(call.memory).notes("review.published", call.memory.publish(*words.split()))


@command("reject", "<id>…")
def reject(call: Call, words: str, flags: set[str]) -> Reply:
    return Wording(call.memory).notes("review.rejected", call.memory.reject(*words.split()))


@command("accept")
def accept(call: Call, words: str, flags: set[str]) -> Reply:
    count = call.memory.accept()
    return Reply(Wording(call.memory).say("review.accepted", count=count), {"accepted": count})


@command("approve", "<id>…")
def approve(call: Call, words: str, flags: set[str]) -> Reply:
    return Wording(call.memory).notes("review.approved", call.memory.approve(*words.split()))


@command("recheck")
def recheck(call: Call, words: str, flags: set[str]) -> Reply:
    result = call.memory.recheck()
    return outcome(Wording(call.memory).rechecked(result), result)
