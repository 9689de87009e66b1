"""Commands that keep things out of memory."""

from __future__ import annotations

from dsh_memory import Call, DshMemoryError, Reply
from dsh_memory.plugins.declare import command
from dsh_memory.plugins.wording import Wording

_PREVIEWED = 50


@command("forget", "<text | id | session>", ("yes",))
def forget(call: Call, words: str, flags: set[str]) -> Reply:
    wording, result = Wording(call.memory), call.memory.forget(words, dry_run="yes" not in flags)
    counts = {"count": len(result.erased), "files": len({item.file for item in result.erased})}
    if result.erased and not result.dry_run:
        # Without the text: the host logs a command's result.
        lines = [wording.say("forget.done", **counts)]
    elif result.erased:
        shown = wording.at_most(_PREVIEWED, [f"{item.file}: {item.text}" for item in result.erased])
        lines = [wording.say("forget.preview", **counts), *(f"  {x}" for x in shown), wording.say("forget.confirm")]
    else:
        lines = [wording.say("forget.nothing")]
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
