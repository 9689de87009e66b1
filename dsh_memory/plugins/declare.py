"""Declaring a built-in command or job, and reading what a command was given."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from dsh_memory import Call, Command, DshMemoryError, Job, Note, Reply
from dsh_memory.i18n import LANGUAGES, say
from dsh_memory.plugins.wording import Wording
from dsh_memory.store.records import KINDS

_LISTED_IN_CHAT = 100


class Request(Wording):
    """One use of a command: what was typed, and the wording of its reply."""

    def __init__(self, call: Call, words: str, flags: set[str]) -> None:
        super().__init__(call.memory)
        self.session, self.progress, self.words, self.flags = call.session, call.progress, words, flags
        self.scope = next((scope for scope in ("global", "project") if scope in flags), None)

    def count(self, default: int) -> int:
        if self.words and not (self.words.isdecimal() and len(self.words) < 9 and int(self.words) > 0):
            raise DshMemoryError("input.count", value=self.words[:40])
        return int(self.words or default)

    def reply(self, key: str, data: object, /, **values: object) -> Reply:
        return Reply(self.say(key, **values), data)

    def listing(self, lines: Iterable[str], data: object, empty: str = "reply.nothing") -> Reply:
        return Reply("\n".join(lines) or self.say(empty), data)

    def each(self, key: str, notes: list[Note]) -> Reply:
        """The string `key` once for each note."""
        return self.listing((self.say(key, note=self.note(note)) for note in notes), notes)

    def for_chat(self, lines: list[str]) -> list[str]:
        """A long list is cut in a chat, and not in a terminal."""
        return self.at_most(_LISTED_IN_CHAT, lines) if self.session else lines


def kind_in(word: str) -> str | None:
    """The kind that a word names, also as a reply in any language shows it."""
    shown = {say(language, f"kind.{kind}"): kind for language in LANGUAGES for kind in KINDS}
    return word if word in KINDS else shown.get(word)


def command(name: str, usage: str = "", flags: tuple[str, ...] = ()) -> Callable[[Callable[[Request], Reply]], Command]:
    """Makes a Command of a function. locale/ describes it as `command.<name>`."""
    return lambda run: Command(name, usage, f"command.{name}", lambda *given: run(Request(*given)), flags)


def job(name: str) -> Job:
    """The Job for one entry of the table in upkeep.py."""
    return Job(name, lambda memory: memory.run_due(name))
