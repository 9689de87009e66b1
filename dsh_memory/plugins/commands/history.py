"""Commands that show what has changed, and take it back."""

from __future__ import annotations

from dsh_memory import Call, Reply
from dsh_memory.plugins.commands.parsing import count_in, scope_in
from dsh_memory.plugins.declare import command
from dsh_memory.plugins.wording import Wording

_REVISIONS_SHOWN = 20


@command("why", "<id>", ("global",))
def why(call: Call, words: str, flags: set[str]) -> Reply:
    wording, found = Wording(call.memory), call.memory.why(words, scope=scope_in(flags))
    quotes = [*map(wording.quote, found.evidence)] or [f"  {wording.say('reply.noQuote')}"]
    quotes += [f"  {wording.say('reply.cues', cues=', '.join(found.cues))}"] if found.cues else []
    past = [f"{wording.time(c.time)} {wording.say(f'author.{c.author}')}: {wording.change(c)}" for c in found.history]
    return wording.lines([wording.note(found.note), *quotes, *dict.fromkeys(past)], found)


@command("history", "[count]")
def history(call: Call, words: str, flags: set[str]) -> Reply:
    wording, revisions = Wording(call.memory), call.memory.history()[: count_in(words, _REVISIONS_SHOWN)]
    return wording.lines((line for revision in revisions for line in wording.revision(revision)), revisions)


@command("undo", "[change]")
def undo(call: Call, words: str, flags: set[str]) -> Reply:
    wording, revision = Wording(call.memory), call.memory.undo(words or None)
    return wording.lines([wording.say("reply.tookBack"), *wording.revision(revision)], revision)
