"""What must not be learnt: forgotten things, and conversations with memory switched off. Hashes only."""

from __future__ import annotations

import datetime as dt
import re
import unicodedata
from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

from dsh_memory.store import actions, disk, markdown
from dsh_memory.store.layer import Layer
from dsh_memory.store.records import Message, message_key
from dsh_memory.store.transaction import Transaction
from dsh_memory.text import phrases, strings
from dsh_memory.text.strings import folded

FILE = ".state/exclusions.jsonl"  # in the global layer, since it holds for every project
_START = re.compile(r"[a-z]+|\d+|\S")


class Exclusion(Struct, frozen=True, omit_defaults=True):
    what: Literal["message", "session", "note", "text", "echo", "off", "on", "fact"]
    hash: str
    time: dt.datetime
    length: int = 0  # text: of the folded phrase
    salt: str = ""
    lead: int = 0  # text: four bits of its first character, which spare hashing most of what is checked
    name: bool = False  # text: it counts only with a capital


def of(what: Literal["message", "session", "note", "echo", "off", "on"], key: str, now: dt.datetime) -> Exclusion:
    return Exclusion(what, disk.digest(key), now)


def of_text(phrase: str, now: dt.datetime, salt: str) -> Exclusion:
    """`phrase` is from `phrases.phrase_of`."""
    plain = folded(phrase)
    return Exclusion("text", disk.digest(salt + plain), now, len(plain), salt, ord(plain[0]) % 16, plain != phrase)


def said_in(message: Message) -> str:
    return f"{message.text}\n{actions.text_of(message.actions)}" if message.actions else message.text


def _fact_hash(scope: str, text: str) -> str:
    """The id that dsh-memory-dreaming gives a fact."""
    letters = (c for c in unicodedata.normalize("NFKC", text).lower() if unicodedata.category(c)[0] not in "PS")
    return disk.digest(scope + "\0" + "".join("".join(letters).split()), 64)


def add(transaction: Transaction, exclusions: Iterable[Exclusion]) -> None:
    transaction.log(FILE, exclusions)


class Exclusions:
    """Each holds for what was said up to its time: the user may always say a thing again."""

    def __init__(self, entries: list[Exclusion]) -> None:
        self._until = {(entry.what, entry.hash): entry.time.timestamp() for entry in entries}
        self._phrases = [entry for entry in entries if entry.what == "text"]
        self._scopes = {entry.salt for entry in entries if entry.what == "fact"}
        self._switches: dict[str, list[Exclusion]] = {}
        for entry in entries:
            if entry.what in ("off", "on"):
                self._switches.setdefault(entry.hash, []).append(entry)

    def is_off(self, session: str, time: dt.datetime | None = None) -> bool:
        """Whether memory is off in this conversation, or was at `time`."""
        switches = self._switches.get(disk.digest(session), []) if self._switches else []
        before = [entry for entry in switches if time is None or entry.time.timestamp() <= time.timestamp()]
        return bool(before) and before[-1].what == "off"

    def was_off(self, session: str) -> bool:
        return any(entry.what == "off" for entry in self._switches.get(disk.digest(session), ()))

    def for_branch(self, branch: str, parent: str, made: dt.datetime) -> list[Exclusion]:
        """What a branch still lacks of its parent's state at the time when it was `made`."""
        key, found = disk.digest(branch), []
        if not any(entry.time <= made for entry in self._switches.get(key, ())):
            found = [
                Exclusion(e.what, key, e.time) for e in self._switches.get(disk.digest(parent), ()) if e.time <= made
            ]
        if ("echo", disk.digest(parent)) in self._until and ("echo", key) not in self._until:
            found.append(of("echo", branch, made))
        # Switches count in the order of the file, so one that the user has made in the branch must stay the last.
        return found + self._switches.get(key, []) if found else []

    def blocks_source(self, session: str, message_id: str, time: dt.datetime) -> bool:
        return bool(self._until) and (
            ("message", disk.digest(message_key(session, message_id))) in self._until
            or time.timestamp() <= self._until.get(("session", disk.digest(session)), float("-inf"))
            or self.is_off(session, time)
        )

    def blocks_text(self, text: str, time: dt.datetime | None = None) -> bool:
        """Whether a note or passage is, or holds, something forgotten since `time`. None means an unknown time."""
        if not self._until:
            return False
        since = time.timestamp() if time else 0.0
        if since < self._until.get(("note", disk.digest(markdown.text_hash(text))), float("-inf")):
            return True
        if any(since < self._until.get(("fact", _fact_hash(scope, text)), float("-inf")) for scope in self._scopes):
            return True
        wanted = [entry for entry in self._phrases if since < entry.time.timestamp()]
        folded = strings.folded(text) if wanted else ""
        starts: dict[int, list[int]] = {}
        for word in _START.finditer(folded):
            starts.setdefault(ord(word[0][0]) % 16, []).append(word.start())
        return any(
            disk.digest(entry.salt + (found := folded[start : start + entry.length])) == entry.hash
            and phrases.holds(text, found.title() if entry.name else found)
            for entry in wanted
            for start in starts.get(entry.lead, ())
        )

    def is_echo(self, reply: Message, asked: str) -> bool:
        """Whether the assistant repeats, unasked, a forgotten thing that is still in that conversation's context."""
        knows = ("echo", disk.digest(reply.session)) in self._until
        return knows and self.blocks_text(said_in(reply)) and not self.blocks_text(asked)

    def blocks(self, message: Message) -> bool:
        return self.blocks_source(message.session, message.id, message.time) or self.blocks_text(
            said_in(message), message.time
        )


def read(shared: Layer) -> Exclusions:
    return shared.cached("exclusions", shared.stamp(FILE), lambda: Exclusions(shared.records(FILE, Exclusion)))
