"""The support check: code, not a model, decides whether a conversation backs a proposed note."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Literal

from msgspec import Struct

from dsh_memory.curate.dates import meant_dates, resolve
from dsh_memory.curate.entailment import objection
from dsh_memory.curate.grammar.clauses import content, read
from dsh_memory.curate.grammar.matching import counterparts
from dsh_memory.curate.grammar.pasted import announces_paste
from dsh_memory.curate.grammar.sentences import (
    Sentence,
    find_quote,
    is_playing,
    is_retraction,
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
# Words are compared pair by pair under the layer's lock, and no one writes a sentence of their own that is longer.
_SENTENCE_BYTES = 1200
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
    verdicts = [
        _verdict(place, _note_objection(text, place)) for place in islice(_places(quote, messages), _CANDIDATES)
    ]
    return min(verdicts, key=_rank, default=Verdict("rejected", "no_quote"))


def find_support(text: str, messages: Sequence[Logged]) -> Verdict:
    """Judges a note that came with no quote by the human's sentences that are most like it."""
    claims = list({word.key: word for word in content(read(_cut(text)))}.values())
    scored = []
    for index, message in enumerate(messages):
        parts = sentences(message.text) if _is_human(message) else []
        for sentence in parts:
            words = list({word.key: word for word in read(_cut(sentence.text))}.values())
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
    for place in islice(_places(quote, messages), _CANDIDATES):
        reason = _doubt(place) if _is_human(place.message) else "assistant"
        if status == "cancelled" and is_retraction(place.text):  # "never mind" is how a task is cancelled
            reason = reason.replace("retracted", "")
        reason = reason or status_objection(read(_cut(title)), status, read(place.text), read(_text_at(place)))
        verdicts.append(Verdict("rejected" if reason else "quoted", reason, _evidence(place)))
    return min(verdicts, key=_rank, default=Verdict("rejected", "no_quote"))


def _is_human(message: Logged) -> bool:
    return message.speaker != "assistant"


def _text_at(place: _Place) -> str:
    return place.message.text[place.start : place.end]


def _cut(text: str) -> str:
    """As much of `text` as a sentence may hold. Bytes weigh Chinese and English about alike."""
    return text.encode(errors="replace")[:_SENTENCE_BYTES].decode(errors="ignore")


def _places(quote: str, messages: Sequence[Logged]) -> Iterator[_Place]:
    """Where the quote stands: in the humans' messages first."""
    for index in sorted(range(len(messages)), key=lambda index: not _is_human(messages[index])):
        if spans := find_quote(quote, messages[index].text):
            parts = sentences(messages[index].text)
            yield from (_Place(messages, index, parts, start, end) for start, end in spans)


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
    if _cut(place.text) != place.text:
        return "long"
    earlier, later = _own(place, range(place.index)), _own(place, range(place.index + 1, len(place.messages)))
    if earlier and announces_paste(earlier[-1]):
        return "pasted"
    if is_playing([*earlier, place.message.text[: place.quoted[-1].end]]):
        return "joke"
    return taken_back(later[0]) if later and place.quoted[-1] is place.sentences[-1] else ""


def _note_objection(text: str, place: _Place) -> str:
    if doubt := _doubt(place) or ("long" if _cut(text) != text else ""):
        return doubt
    if _is_translated(read(text), read(place.text)):
        return "language"
    day = place.message.time.date()
    meant = meant_dates(place.text, day)
    note = read(resolve(text, day))
    # A note may carry the day on which it was said, unless the words name another.
    if any(word.sort == "date" and not any(d.startswith(word.key) for d in meant or [str(day)]) for word in note):
        return "date"
    years = {date[:4] for date in meant}
    note = [word for word in note if word.key not in years]
    around = _around(place)
    user = read({"user": "", "assistant": "you 你 您"}.get(place.message.speaker, place.message.speaker))
    reasons = []
    # Both wordings count, since resolving a date also rewrites the words beside it.
    for wording in dict.fromkeys([resolve(place.text, day), place.text]):
        words, count = read(f"{wording}\n{around}"), len(read(wording))
        reasons.append(objection(note, words[:count], words[count:], user))
    return reasons[0] if all(reasons) else ""


def _is_translated(note: list[Word], said: list[Word]) -> bool:
    """A name or an identifier belongs to neither language, so only words of the lexicon show English."""
    note_is_chinese, said_is_chinese = (any(word.is_unspaced for word in words) for words in (note, said))
    if note_is_chinese:
        return not said_is_chinese and any(word.role for word in said)
    return said_is_chinese and any(word.key not in {other.key for other in said} for word in note)


def _around(place: _Place) -> str:
    """The speaker's neighbouring sentences, and the question that they answer."""
    quoted = place.quoted
    earlier = [sentence for text in _own(place, range(place.index))[-2:] for sentence in sentences(text)]
    earlier += [sentence for sentence in place.sentences if sentence.end <= quoted[0].start]
    later = [sentence for sentence in place.sentences if sentence.start >= quoted[-1].end]
    nearby = earlier[-_NEARBY_SENTENCES:] + later[:_NEARBY_SENTENCES]
    texts = [sentence.text for sentence in nearby if not sentence.doubt] + [_question_answered(place)]
    return "\n".join(text for text in texts if len(text.encode(errors="replace")) <= QUOTE_CHARACTERS)


def _question_answered(place: _Place) -> str:
    """The subject of an open question just asked, without its question words: "Helix" answers "Which editor?"."""
    previous = place.messages[place.index - 1] if place.index else None
    if previous is None or previous.speaker == place.message.speaker or place.quoted[0] is not place.sentences[0]:
        return ""
    for sentence in sentences(previous.text)[-1:]:
        if not sentence.doubt and sentence.text.rstrip().endswith(("?", "？")) and _OPEN_QUESTION.search(sentence.text):
            return " ".join(word.text for word in content(read(_OPEN_QUESTION.sub(" ", sentence.text[-200:]))))
    return ""
