"""The support check: code, not a model, decides whether a conversation backs a proposed note."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Literal

from msgspec import Struct

from dsh_memory.curate.dates import meant_dates, resolve
from dsh_memory.curate.entailment import Said, counterparts, objection
from dsh_memory.curate.grammar.clauses import content, read
from dsh_memory.curate.grammar.sentences import (
    Sentence,
    announces_paste,
    find_quote,
    is_playing,
    sentences,
    taken_back,
)
from dsh_memory.curate.grammar.words import Word
from dsh_memory.curate.statuses import status_objection
from dsh_memory.store.records import Evidence, Logged

QUOTE_CHARACTERS = 500
# How many places are tried for one note, and how far its referents are looked for.
_CANDIDATES = 8
_NEARBY_SENTENCES = 6
_OPEN_QUESTION = re.compile(r"\b(?:what|which|who|where|when|how)\b|什么|哪|谁|几|多少|多大", re.IGNORECASE)


class Verdict(Struct, frozen=True):
    """`reason` is empty, or a code with a string `reason.<code>`. `evidence` holds the words as they were written."""

    outcome: Literal["quoted", "inferred", "held", "rejected"]
    reason: str = ""
    evidence: Evidence | None = None


class _Place(Struct):
    """Some whole sentences of one message, since a quote may have lost its "don't" or its "if"."""

    messages: Sequence[Logged]
    index: int
    sentences: list[Sentence]
    start: int
    end: int

    @property
    def message(self) -> Logged:
        return self.messages[self.index]

    @property
    def quoted(self) -> list[Sentence]:
        return [sentence for sentence in self.sentences if sentence.start < self.end and sentence.end > self.start]

    @property
    def text(self) -> str:
        return "".join(sentence.text for sentence in self.quoted)


def judge(text: str, quote: str, messages: Sequence[Logged]) -> Verdict:
    """What becomes of the note `text`, which a model says that `quote` in `messages` supports."""
    verdicts = [_verdict(place, _note_objection(text, place)) for place in _places(quote, messages)]
    return min(verdicts, key=_rank, default=Verdict("rejected", "no_quote"))


def find_support(text: str, messages: Sequence[Logged]) -> Verdict:
    """Judges a note that came with no quote by the human's sentences that are most like it."""
    claims = content(read(text))
    scored = []
    for index, message in enumerate(messages):
        parts = sentences(message.text) if _is_human(message) else []
        for sentence in parts:
            words = read(sentence.text)
            if shared := sum(bool(counterparts(word, words)) for word in claims):
                scored.append((shared, _Place(messages, index, parts, sentence.start, sentence.end)))
    scored.sort(key=lambda entry: (entry[0], entry[1].index), reverse=True)
    verdicts = [_verdict(place, _note_objection(text, place)) for _, place in scored[:_CANDIDATES]]
    for verdict in verdicts:
        if verdict.outcome == "quoted":
            return verdict
    # Words that speak against the note are worth a review; words that merely resemble it are not.
    if verdicts and 2 * scored[0][0] > len(claims) and verdicts[0].reason not in ("added", "unrelated", "language"):
        return verdicts[0]
    return Verdict("inferred")


def judge_task(title: str, status: str, quote: str, messages: Sequence[Logged]) -> Verdict:
    """Whether a human's own words put the task `title` in `status`: "quoted", or else "rejected"."""
    verdicts = []
    for place in _places(quote, messages):
        reason = _doubt(place) if _is_human(place.message) else "assistant"
        reason = reason or status_objection(read(title), status, read(place.text), read(_text_at(place)))
        verdicts.append(Verdict("rejected" if reason else "quoted", reason, _evidence(place)))
    return min(verdicts, key=_rank, default=Verdict("rejected", "no_quote"))


def _is_human(message: Logged) -> bool:
    return message.speaker != "assistant"


def _text_at(place: _Place) -> str:
    return place.message.text[place.start : place.end]


def _places(quote: str, messages: Sequence[Logged]) -> Iterator[_Place]:
    for index, message in enumerate(messages):
        if spans := find_quote(quote, message.text):
            parts = sentences(message.text)
            yield from (_Place(messages, index, parts, start, end) for start, end in spans[:_CANDIDATES])


def _rank(verdict: Verdict) -> int:
    # Pasted text stays pasted when the assistant repeats it.
    if verdict.outcome == "held" and verdict.reason == "pasted":
        return 1
    return {"quoted": 0, "inferred": 2, "held": 3, "rejected": 4}[verdict.outcome]


def _verdict(place: _Place, reason: str) -> Verdict:
    if reason:
        return Verdict("held", reason, _evidence(place))
    return Verdict("quoted" if _is_human(place.message) else "inferred", "", _evidence(place))


def _evidence(place: _Place) -> Evidence:
    message, quoted = place.message, place.quoted
    whole = message.text[quoted[0].start : quoted[-1].end] if quoted else ""
    words = whole if 0 < len(whole) <= QUOTE_CHARACTERS else _text_at(place)[:QUOTE_CHARACTERS]
    return Evidence(message.session, message.id, message.time, message.speaker, words.strip(), message.turn)


def _own(place: _Place, indexes: range) -> list[str]:
    """What the same speaker wrote in other messages."""
    return [place.messages[at].text for at in indexes if place.messages[at].speaker == place.message.speaker]


def _doubt(place: _Place) -> str:
    """Why these words are not their speaker's own, or not meant."""
    for sentence in place.quoted:
        if sentence.doubt:
            return sentence.doubt
    if not place.quoted:
        return "unrelated"
    earlier, later = _own(place, range(place.index)), _own(place, range(place.index + 1, len(place.messages)))
    if earlier and announces_paste(earlier[-1]):
        return "pasted"
    if is_playing([*earlier, place.message.text[: place.quoted[-1].end]]):
        return "joke"
    return taken_back(later[0]) if later and place.quoted[-1] is place.sentences[-1] else ""


def _note_objection(text: str, place: _Place) -> str:
    if doubt := _doubt(place):
        return doubt
    day = place.message.time.date()
    resolved, spoken = resolve(text, day), resolve(place.text, day)
    if _is_translated(text, place.text):
        return "language"
    meant = meant_dates(place.text, day) or {day.isoformat()}
    note = read(resolved)
    if any(not any(date.startswith(word.key) for date in meant) for word in note if word.sort == "date"):
        return "date"
    # Both wordings count, so that the note may keep "yesterday" or give its date.
    readings = [place.text] if spoken == place.text else [spoken, place.text]
    years = {date[:4] for date in meant_dates(place.text, day)}
    note = [word for word in note if not (word.sort == "number" and word.key in years)] or note
    reasons = [objection(note, _said(reading, place)) for reading in readings]
    return reasons[0] if all(reasons) else ""


def _is_translated(text: str, spoken: str) -> bool:
    mine, theirs = read(text), read(spoken)
    in_chinese: Callable[[list[Word]], bool] = lambda words: any(word.is_unspaced for word in words)  # noqa: E731
    if in_chinese(mine):
        return not in_chinese(theirs) and bool(content(theirs)) and any(word.role for word in theirs)
    return in_chinese(theirs) and any(not counterparts(word, theirs) or word.meanings for word in mine)


def _said(reading: str, place: _Place) -> Said:
    quoted = place.quoted
    before = [sentence.text for sentence in place.sentences if sentence.end <= quoted[0].start and not sentence.doubt]
    after = [sentence.text for sentence in place.sentences if sentence.start >= quoted[-1].end and not sentence.doubt]
    for text in reversed(_own(place, range(place.index))[-2:]):
        before = [sentence.text for sentence in sentences(text) if not sentence.doubt] + before
    nearby = before[-_NEARBY_SENTENCES:] + after[:_NEARBY_SENTENCES]
    count = len(read(reading))
    words = read("\n".join([reading, *nearby, _question_answered(place)]))
    speaker = [] if place.message.speaker in ("user", "assistant") else read(place.message.speaker)
    return Said(words[:count], words[count:], speaker)


def _question_answered(place: _Place) -> str:
    """The subject of an open question just asked, without its question words: "Helix" answers "Which editor?"."""
    previous = place.messages[place.index - 1] if place.index else None
    if previous is None or previous.speaker == place.message.speaker or place.quoted[0] is not place.sentences[0]:
        return ""
    for sentence in sentences(previous.text)[-1:]:
        if not sentence.doubt and sentence.text.rstrip().endswith(("?", "？")) and _OPEN_QUESTION.search(sentence.text):
            return " ".join(word.text for word in content(read(_OPEN_QUESTION.sub(" ", sentence.text))))
    return ""
