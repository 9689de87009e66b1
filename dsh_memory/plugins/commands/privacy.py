"""Commands that keep things out of memory."""

from __future__ import annotations

import re

from dsh_memory import DshMemoryError, Reply
from dsh_memory.plugins.declare import Request, command

_PREVIEWED = 50


@command("forget", "<text | id | session> [+mention…]", ("yes", "all"))
def forget(request: Request) -> Reply:
    words, flags = request.words, request.flags
    also = ["all"] if "all" in flags else []
    while chosen := re.search(r"\s\+(m[0-9a-f]{6})(\s+|$)", words):
        words, also = f"{words[: chosen.start()]} {words[chosen.end() :]}".strip(), [*also, chosen[1]]
        if words.endswith(" --yes"):  # ids that were added to the end of the command
            words, flags = words.removesuffix(" --yes"), {*flags, "yes"}
    result = request.memory.forget(words, dry_run="yes" not in flags, also=also, progress=request.progress)
    counts = {"count": len(result.erased), "files": len({item.file for item in result.erased})}

    def listed(lines: list[str]) -> list[str]:
        return [f"  {line}" for line in request.at_most(_PREVIEWED, lines)]

    if not result.erased:
        lines = [request.say("forget.noExact" if result.mentions or result.remaining else "forget.nothing")]
    elif result.dry_run:
        shown = listed([f"{item.file}: {item.text}" for item in result.erased])
        lines = [request.say("forget.preview", **counts), *shown, request.say("forget.confirm")]
    else:
        lines = [request.say("forget.partly" if result.remaining else "forget.done", **counts)]
    if result.mentions:
        # Once it is erased, without any text: the host logs a command's result.
        shown = listed([f"+{item.id} {item.file}{f': {item.text}' * result.dry_run}" for item in result.mentions])
        lines += [request.say("forget.mentions", count=len(result.mentions)), *shown]
        lines += [request.say("forget.choose", id=result.mentions[0].id)] * result.dry_run
    return request.listing([*lines, *result.unreached], result)


def _switch(request: Request, *, on: bool) -> Reply:
    if request.words and request.session:  # "off please" must not switch off a conversation named "please"
        raise DshMemoryError("input.usage", usage="on" if on else "off")
    session = request.words or request.session
    request.memory.switch(session, on=on)
    lines = [(f"{request.words}: " if request.words else "") + request.say("reply.on" if on else "reply.off")]
    if not on and request.memory.settings.audience != "shared" and request.memory.session(session):
        lines.append(request.say("reply.offKeeps", session=session))
    return request.listing(lines, {"on": on})


@command("off", "[session]")
def off(request: Request) -> Reply:
    return _switch(request, on=False)


@command("on", "[session]")
def on(request: Request) -> Reply:
    return _switch(request, on=True)
