"""Commands that show what has changed, and take it back."""

from __future__ import annotations

from dsh_memory import Reply
from dsh_memory.plugins.declare import Request, command

_REVISIONS_SHOWN = 20


@command("why", "<id>", ("global",))
def why(request: Request) -> Reply:
    found = request.memory.why(request.words, scope=request.scope)
    quotes = [*map(request.quote, found.evidence)] or [f"  {request.say('reply.noQuote')}"]
    quotes += [f"  {request.say('reply.cues', cues=', '.join(found.cues))}"] if found.cues else []
    past = [f"{request.time(c.time)} {request.say(f'author.{c.author}')}: {request.change(c)}" for c in found.history]
    return request.listing([request.note(found.note), *quotes, *dict.fromkeys(past)], found)


@command("history", "[count]")
def history(request: Request) -> Reply:
    revisions = request.memory.history()[: request.count(_REVISIONS_SHOWN)]
    return request.listing((line for revision in revisions for line in request.revision(revision)), revisions)


@command("undo", "[change]")
def undo(request: Request) -> Reply:
    revision = request.memory.undo(request.words or None)
    return request.listing([request.say("reply.tookBack"), *request.revision(revision)], revision)
