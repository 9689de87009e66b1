"""Commands that distil turns, and decide on what was learnt."""

from __future__ import annotations

import sys

from dsh_memory import DshMemoryError, Reply
from dsh_memory.plugins.declare import Request, command
from dsh_memory.plugins.wording import outcome

_PAGE = 20


@command("distill")
def distill(request: Request) -> Reply:
    result = request.memory.distill()
    waits = request.memory.status().waits if result.pending else []
    has_news = result.error or result.turns or result.checked or not waits
    return outcome("\n".join([request.distilled(result), *waits] if has_news else waits), result)


@command("review", "[page]")
def review(request: Request) -> Reply:
    page, lines = request.count(1), []
    found = request.memory.review(_PAGE + 1, (page - 1) * _PAGE)
    if not found and (waiting := len(request.memory.review(sys.maxsize))):
        raise DshMemoryError("input.choice", name="page", value=page, allowed=f"1..{-(-waiting // _PAGE)}")
    for at, candidate in enumerate(found[:_PAGE]):
        if not at or bool(candidate.reason) != bool(found[at - 1].reason):
            lines += [""] * bool(at) + [request.say("review.needsYou" if candidate.reason else "review.candidates")]
        lines += [request.note(candidate.note), *map(request.quote, candidate.evidence[-3:])]
        if candidate.reason:
            lines.append("  " + request.say("review.heldBecause", reason=request.say(f"reason.{candidate.reason}")))
        conflict = "review.replaces" if candidate.reason else "review.conflicts"
        lines += ("  " + request.say(conflict, note=request.note(note)) for note in candidate.conflicts)
    if len(found) > _PAGE:
        lines.append(request.say("review.nextPage", page=page + 1))
    return request.listing(lines, found[:_PAGE], "review.nothing")


@command("publish", "<id>…")
def publish(request: Request) -> Reply:
    return request.each("review.published", request.memory.publish(*request.words.split()))


@command("reject", "<id>…")
def reject(request: Request) -> Reply:
    return request.each("review.rejected", request.memory.reject(*request.words.split()))


@command("accept")
def accept(request: Request) -> Reply:
    count = request.memory.accept()
    return request.reply("review.accepted", {"accepted": count}, count=count)


@command("approve", "<id>…")
def approve(request: Request) -> Reply:
    return request.each("review.approved", request.memory.approve(*request.words.split()))


@command("recheck")
def recheck(request: Request) -> Reply:
    result = request.memory.recheck()
    return outcome(request.rechecked(result), result)
