"""Commands that keep things out of memory."""

from __future__ import annotations

import re

from dsh_memory import Call, DshMemoryError, Reply
from dsh_memory.plugins.declare import command
from dsh_memory.plugins.wording import Wording

_PREVIEWED = 50


@command("forget", "<text | id | session> [+mention…]", ("yes", "all"))
def forget(call: Call, words: str, flags: set[str]) -> Reply:
    also = ["all"] if "all" in flags else []
    while chosen := re.search(r"\s\+(m[0-9a-f]{6})(\s+|$)", words):
        words, also = f"{words[: chosen.start()]} {words[chosen.end() :]}".strip(), [*also, chosen[1]]
        if words.endswith(" --yes"):  # ids that were added to the end of the command
            words, flags = words.removesuffix(" --yes"), {*flags, "yes"}
    wording = Wording(call.memory)
    result = call.memory.forget(words, dry_run="yes" not in flags, also=also, progress=call.progress)
    counts = {"count": len(result.erased), "files": len({item.file for item in result.erased})}

    def listed(lines: list[str]) -> list[str]:
        return [f"  {line}" for line in wording.at_most(_PREVIEWED, lines)]

    if not result.erased:
        lines = [wording.say("forget.noExact" if result.mentions or result.remaining else "forget.nothing")]
    elif result.dry_run:
        shown = listed([f"{item.file}: {item.text}" for item in result.erased])
        lines = [wording.say("forget.preview", **counts), *shown, wording.say("forget.confirm")]
    else:
        lines = [wording.say("forget.partly" if result.remaining else "forget.done", **counts)]
    if result.mentions:
        # Once it is erased, without any text: the host logs a command's result.
        shown = listed([f"+{item.id} {item.file}{f': {item.text}' * result.dry_run}" for item in result.mentions])
        lines += [wording.say("forget.mentions", count=len(result.mentions)), *shown]
        lines += [wording.say("forget.choose", id=result.mentions[0].id)] * result.dry_run
    return wording.lines([*lines, *result.unreached], result)


def _switch(call: Call, words: str, *, on: bool) -> Reply:
    if words and call.session:  # "off please" must not switch off a conversation named "please"
        raise DshMemoryError("input.usage", usage="on" if on else "off")
    wording, session = Wording(call.memory), words or call.session
    call.memory.switch(session, on=on)
    lines = [(f"{words}: " if words else "") + wording.say("reply.on" if on else "reply.off")]
    if not on and call.memory.settings.audience != "shared" and call.memory.session(session):
        lines.append(wording.say("reply.offKeeps", session=session))
    return wording.lines(lines, {"on": on})


@command("off", "[session]")
def off(call: Call, words: str, flags: set[str]) -> Reply:
    return _switch(call, words, on=False)


@command("on", "[session]")
def on(call: Call, words: str, flags: set[str]) -> Reply:
    return _switch(call, words, on=True)
