"""The shapes that cross module borders. Those that reach a file are described in docs/files.md."""

from __future__ import annotations

import datetime as dt
from typing import Literal, get_args

from msgspec import Struct

Kind = Literal["facts", "prefs", "events", "lessons", "profile", "decisions", "projects"]
Scope = Literal["project", "global"]
Trust = Literal["published", "user", "quoted", "inferred"]
# Where a note stands. The first two are in use, the next three in archive/, the last two in the ledger alone.
Place = Literal["current", "published", "overflowed", "replaced", "expired", "held", "rejected"]
Source = Literal[
    "note", "archive", "message", "diary", "letter", "episode", "daily", "dream", "weekly", "task", "file", "handoff"
]

KINDS: tuple[Kind, ...] = get_args(Kind)
RULE_KINDS: tuple[Kind, ...] = ("prefs", "profile")
IN_USE: tuple[Place, ...] = ("current", "published")
LIVE: tuple[Place, ...] = (*IN_USE, "overflowed")  # still held to be true
ARCHIVED: tuple[Place, ...] = ("overflowed", "replaced", "expired")
MACHINES = ("system", "developer", "tool", "function")  # speakers that are neither a person nor the assistant
MAX_NAME_CHARS = 500  # of a message's id, session or speaker
_OTHER_WORDS = {"human": "user", "ai": "assistant", "model": "assistant", "bot": "assistant"}


class Note(Struct, frozen=True, omit_defaults=True, gc=False):
    """One remembered sentence. `id` is a hash of the text after its `context`, so it survives a move."""

    id: str
    kind: Kind
    scope: Scope
    date: dt.date | None
    text: str
    trust: Trust
    until: dt.date | None = None
    place: Place = "current"
    context: str = ""  # the start of `text` that came from a heading, lead-in, parent or step number

    def has_lapsed(self, today: dt.date) -> bool:
        """Whether `today` is past its `until`."""
        return self.until is not None and self.until < today

    @property
    def is_rule(self) -> bool:
        """Whether it is a standing rule: published, or a preference or profile that is not inferred."""
        return self.trust == "published" or (self.kind in RULE_KINDS and self.trust != "inferred")


class Action(Struct, frozen=True, omit_defaults=True):
    """Something that the assistant did with a tool.

    `target` is a path relative to the project, or a command. `detail` is the first line of the error, if not `ok`.
    """

    tool: Literal["edit", "read", "run", "other"]
    target: str
    ok: bool = True
    detail: str = ""


class Message(Struct, frozen=True, omit_defaults=True):
    """Something said. `speaker` is `user`, `assistant` or a person's name; a naive `time` is in `timeZone`.

    `actions` are what the speaker did before saying it, in order, and `branch` is the git branch that they were on.
    """

    id: str
    session: str
    time: dt.datetime
    speaker: str
    text: str
    actions: tuple[Action, ...] = ()
    branch: str = ""

    @property
    def is_empty(self) -> bool:
        """It has neither text nor actions."""
        return not self.actions and not self.text.strip()

    @property
    def is_assistant(self) -> bool:
        """The model said it, under any of that role's spellings."""
        return role_of(self.speaker) == "assistant"

    @property
    def is_human(self) -> bool:
        """The user, or a guest with a name."""
        return role_of(self.speaker) not in ("assistant", *MACHINES)

    @property
    def is_owner(self) -> bool:
        """The user whose memory this is. Only their words make a note `quoted`."""
        return role_of(self.speaker) == "user"


def role_of(speaker: str, *, may_be_name: bool = True) -> str:
    """A role in its one spelling; a person's name as it is. As a name, Ai is somebody."""
    word = speaker.strip().lower()
    if word in _OTHER_WORDS and not (may_be_name and speaker == "Ai"):
        return _OTHER_WORDS[word]
    return word if word in ("user", "assistant", *MACHINES) else speaker


class Route(Struct, frozen=True):
    """A model as the host names it."""

    provider: str
    model: str


class Logged(Message, frozen=True, omit_defaults=True, kw_only=True):
    """A line of the turn log or of the pending queue: redacted, clipped, and with a zone on its time."""

    turn: int = 0
    imported: bool = False
    route: Route | None = None
    machine: str = ""

    @property
    def key(self) -> str:
        return message_key(self.session, self.id)


def message_key(session: str, message_id: str) -> str:
    return f"{session}#{message_id.replace('%', '%25').replace('#', '%23')}"


def parse_message_key(key: str) -> tuple[str, str]:
    """The session and the message's id. The session is empty if `key` is no message key."""
    session, _, message_id = key.rpartition("#")
    return session, message_id.replace("%23", "#").replace("%25", "%")


class Turn(Struct, frozen=True):
    """One finished exchange. `sources` maps a message's id to the host's kind of source; the default is `user`."""

    session: str
    number: int
    messages: list[Message]
    sources: dict[str, str] = {}
    route: Route | None = None
    subagent: bool = False


class Evidence(Struct, frozen=True):
    """Words that code found in a conversation, kept so that they outlive the turn log."""

    session: str
    message: str
    time: dt.datetime
    speaker: str
    quote: str
    turn: int = 0

    @property
    def key(self) -> str:
        return message_key(self.session, self.message)


class Passage(Struct, frozen=True, omit_defaults=True):
    """One searchable piece of a memory file: a note, a message, a section or a paragraph."""

    key: str  # unique in its layer, and the same for copies of one thing, such as a day kept in three places
    id: str  # a note's id, a message's id, or else the key
    source: Source
    text: str
    time: dt.datetime | None = None
    session: str = ""
    speaker: str = ""
    turn: int = 0
    recallable: bool = True  # False: found by search alone, as a replaced or expired note is
    heading: str = ""  # terms that count as its text does, but are not shown
    cues: tuple[str, ...] = ()  # other words that a note or an episode is found by
    actions: str = ""  # what was done for a reply, one action a line
    opening: str = ""  # an episode: the id of the message that began its exchange
    is_rule: bool = False
