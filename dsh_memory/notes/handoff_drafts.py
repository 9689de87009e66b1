"""Where each conversation stands: its stored handoff, if it has one, carried forward through the turns since.

Code's part is drawn from the turn log when it is wanted. So it costs a turn nothing, is never behind, and cannot keep
what was forgotten. It is stored only before the turns expire.
"""

from __future__ import annotations

import datetime as dt
import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import cache, reduce

from msgspec import Struct
from msgspec.structs import replace

from dsh_memory.evidence import pasted, quotes
from dsh_memory.i18n import DshMemoryError
from dsh_memory.search.query import is_question
from dsh_memory.store import episodes, handoffs, sections, strangers, turns
from dsh_memory.store.handoffs import Handoff
from dsh_memory.store.layer import Layer
from dsh_memory.store.records import Logged
from dsh_memory.store.transaction import Transaction
from dsh_memory.text.redact import redact
from dsh_memory.text.stopwords import SMALL_TALK
from dsh_memory.text.strings import one_line, shorten
from dsh_memory.text.terms import RUN, normalise, simplified, terms

WORK = 2  # the weight of a request or an edit; a question for information has half of it, and small talk none
_REQUEST_CHARS = 220
_REPLY_CHARS = 420
_STEP_CHARS = 70
_MOST_FILES = 12
_ENQUIRY = re.compile(
    r"\b(?:wh(?:at|en|ere|ich|o|y)|how|did|remember|remind)\b|什么|啥|哪|怎么|多少|来着|记得|上次", re.I
)
_MARKUP = re.compile(
    r"\*\*|^#+ .*\n|^[ \t]*(?:[-*+]|-{3,})(?:[ \t]+|$)|[\u2600-\u27bf\ufe0f\U0001f300-\U0001faff]", re.M
)


class Standing(Struct, frozen=True):
    """`weight` tells a conversation that has work to continue from a greeting or one quick question."""

    handoff: Handoff
    weight: int = WORK
    is_stored: bool = False  # it begins with a stored handoff, which speaks for all before it


def on_day(layer: Layer, day: dt.date, hidden: Collection[str] = frozenset()) -> dict[str, Standing]:
    """By conversation, what it came to on that day. `hidden` are message keys and section ids to leave out."""

    def draft() -> dict[str, Standing]:
        stored = {key: found for key, found in handoffs.on_day(layer, day).items() if found.id not in hidden}
        said = _turns_on(layer, day)
        found = {key: _standing(layer, stored.get(key), said.get(key, []), hidden) for key in (*stored, *said)}
        return {key: standing for key, standing in found.items() if standing}

    version = (layer.stamp(turns.log_file(day)), layer.stamp(handoffs.file_of(day)), hidden)
    return layer.cached(("standing", day), version, draft)


def _turns_on(layer: Layer, day: dt.date) -> dict[str, list[list[Logged]]]:
    """A log that came with a cloned repository is not the user's work."""
    said, accepted = turns.on_day(layer, day) if layer.settings.raw_enabled else [], layer.accepted
    return turns.by_conversation(message for message in said if accepted or message.machine == layer.machine)


def _standing(
    layer: Layer, stored: Handoff | None, said: Sequence[Sequence[Logged]], hidden: Collection[str]
) -> Standing | None:
    def is_hidden(turn: Sequence[Logged]) -> bool:
        name = episodes.section_id(turn[0].session, turn[0].turn)
        return name in hidden or any(m.key in hidden or m.speaker == strangers.SPEAKER for m in turn)

    covered = 0
    if stored:
        taken_in, end = sections.read(layer).messages_of(stored.id), stored.time + dt.timedelta(minutes=1)
        places = [at for at, turn in enumerate(said, 1) if any(m.key in taken_in for m in turn)]
        covered = max(places) if places else sum(turn[0].time.timestamp() < end.timestamp() for turn in said)
    earlier, later = ([turn for turn in part if not is_hidden(turn)] for part in (said[:covered], said[covered:]))
    found = of_turns(layer, earlier)
    if stored:  # the log knows the time to the second
        account = Standing(replace(stored, time=found.handoff.time) if found else stored, is_stored=True)
        found = joined(found, account) if found else account
    return of_turns(layer, later, found)


def of_turns(layer: Layer, said: Sequence[Sequence[Logged]], start: Standing | None = None) -> Standing | None:
    """`start`, carried forward through the turns."""
    if not said:
        return start
    found = reduce(joined, [*filter(None, [start]), *(_of_turn(layer, turn) for turn in said)])
    runs = ([action for message in turn for action in message.actions if action.tool == "run"] for turn in said[::-1])
    latest = next(filter(None, runs), [])  # a command that failed in a turn before that has been moved on from
    failing = [start.handoff.failure] if start and not latest else []
    for action in latest:
        command = f"`{shorten(action.target, 100)}`"
        failing = [text for text in failing if not text.startswith(command)]
        if not action.ok and action.detail:  # without an error line, it may be a search that found nothing
            failing.append(redact(f"{command} → {shorten(action.detail, 140)}"))
    whole = found.handoff
    goal, asked, reply = _gist(whole.goal), _gist(whole.asked), _gist(whole.reply, _REPLY_CHARS)
    handoff = replace(whole, goal=goal, asked=asked, reply=reply, failure=next(reversed(failing), ""))
    handoff = replace(handoff, steps=redact(whole.steps))
    return replace(found, handoff=handoff)


def _of_turn(layer: Layer, turn: Sequence[Logged]) -> Standing:
    request = "\n".join(message.text for message in turn if message.is_human)
    reply = next((message.text for message in reversed(turn) if message.is_assistant and message.text.strip()), "")
    actions = [action for message in turn for action in message.actions]
    files = [redact(action.target) for action in reversed(actions) if action.tool == "edit" and action.ok]
    words = _telling_words(request[:300])
    asks = len(request) <= 200 and _ENQUIRY.search(request) and (is_question(request) or len(request) <= 30)
    weight = WORK if files or (len(words) > 2 and not asks) else 1 if words or asks else 0
    time, branch = turn[-1].time.astimezone(layer.settings.zone), next((m.branch for m in turn[::-1] if m.branch), "")
    handoff = Handoff(turn[0].session, time, request if words or asks else "", reply=reply, branch=branch)
    return Standing(replace(handoff, files=tuple(dict.fromkeys(files))[:_MOST_FILES]), weight)


def joined(earlier: Standing, later: Standing) -> Standing:
    """One conversation's standing after both parts. What was open or next no longer is, once the work has gone on."""
    old, new, weight = earlier.handoff, later.handoff, earlier.weight + later.weight
    files = tuple(dict.fromkeys((*new.files, *old.files)))[:_MOST_FILES]
    new = replace(new, files=files, branch=new.branch or old.branch, id=new.id or old.id)
    if later.is_stored:
        reply = new.reply or ("" if new.done or new.next else old.reply)
        return Standing(replace(new, goal=new.goal or old.goal, reply=reply), weight, is_stored=True)
    if not later.weight and len(new.reply) < 80:  # "thanks", "you're welcome"
        reply = " … ".join(filter(None, (old.reply, new.reply)))
        return Standing(replace(old, time=new.time, reply=reply), weight, earlier.is_stored)
    goal = (old.goal if earlier.weight >= WORK or later.weight < WORK else "") or new.goal or old.goal
    asked = new.asked or new.goal or old.asked
    passed = (shorten(text[:400], _STEP_CHARS) for text in (old.asked, new.goal) if text not in ("", goal, asked))
    steps = " | ".join([step for text in (old.steps, *passed, new.steps) for step in text.split(" | ") if step][-4:])
    handoff = replace(new, goal=goal, done=old.done, steps=steps, asked="" if asked == goal else asked)
    return Standing(handoff, weight, earlier.is_stored)


def _telling_words(text: str) -> set[str]:
    spaced, unspaced = _small_talk()
    return {word for word in terms(unspaced.sub(" ", simplified(normalise(text)))) if len(word) > 1} - spaced


@cache
def _small_talk() -> tuple[set[str], re.Pattern[str]]:
    longest_first = sorted(RUN.findall(SMALL_TALK), key=len, reverse=True)
    return set(terms(RUN.sub(" ", SMALL_TALK))), re.compile("|".join([*longest_first, "[好吧请]"]))


def _gist(text: str, limit: int = _REQUEST_CHARS) -> str:
    """The opening and the closing sentences of the prose: what it is about, and what it came to or asks."""
    prose = _MARKUP.sub("", pasted.own_words(text).strip() or text)
    prose = re.sub(r"(?<=[\w`])[ \t]*(?=\r?\n)", ";", prose.strip())  # the end of a line, once all is on one
    pieces = [one_line(prose[start:end]) for start, end in quotes.pieces(prose)]
    if sum(map(len, pieces)) + len(pieces) <= limit:
        return redact(one_line(prose))
    tail = ""
    is_paste = limit == _REQUEST_CHARS and len(prose) > 4 * limit and not quotes.is_question(pieces[-1])
    while not is_paste and len(pieces) > 1 and len(tail) + len(pieces[-1]) < limit * 0.45:
        tail = f"{pieces.pop()} {tail}"
    return f"{shorten(redact(' '.join(pieces)[: 4 * limit]), limit - len(tail))} {redact(tail)}".strip()


def keep(transaction: Transaction, day: dt.date, now: dt.datetime) -> None:
    """Store the handoffs of a day whose turns are about to expire, unless the user wants no trace of single turns."""
    layer = transaction.layer
    if layer.settings.episode_summary == "off" or not turns.has_own_turns(layer.data(turns.log_file(day))):
        return
    standings = on_day(layer, day)
    for session, said in _turns_on(layer, day).items():
        found, keys = standings.get(session), [message.key for turn in said for message in turn]
        if found and found.weight >= WORK and keys[-1] not in sections.read(layer).messages_of(found.handoff.id):
            with suppress(DshMemoryError):  # a damaged file is named in a warning, and must not stop the expiry
                handoffs.write(transaction, replace(found.handoff, time=_within(day, found.handoff.time)), keys, now)


def _within(day: dt.date, time: dt.datetime) -> dt.datetime:
    """The log's days are those of the time zone in which it was written."""
    return dt.datetime.combine(day, time.timetz())
