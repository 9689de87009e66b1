"""What a message asks for: its terms and their weights, the days that it names, and the part that is the question."""

from __future__ import annotations

import datetime as dt
import re

from msgspec import Struct

from dsh_memory.search import weights as w
from dsh_memory.text import envelope
from dsh_memory.text.query_dates import Span, named_days
from dsh_memory.text.stopwords import SMALL_TALK, STOP_CHARACTERS, STOP_WORDS
from dsh_memory.text.strings import clip
from dsh_memory.text.terms import WORD, characters, normalise, simplified, terms

MAX_QUERY_CHARS = 8000
_SENTENCE_CHARS = 200
_FOLLOW_UP_CHARS = 60
_COURTESIES = frozenset(SMALL_TALK.split())
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。?!])(?=\w)(?:(?<=。)|(?![\x00-\x7f]))|\n+")
_QUESTION = re.compile(
    r"""\?\W*$ | ^\W*(?:wh(?:at|en|ere|ich|o|y)|how|did|do\ (?:i|we|you)|remind\ me|tell\ me)\b
    | 什么|啥|哪|多少|多[大久高长]|几[个点号月岁天]|怎么|谁|来着|是不是|有没有|[吗呢]\W*$""",
    re.IGNORECASE | re.VERBOSE,
)
_FOLLOW_UP = re.compile(
    r"""^\W*(?:and|but|so|(?:what|how)\ about)\b | \b(?:it|its|that|those|they|them|their|he|she|his|her|other)\b
    | ^\W*(?:那|还有) | 呢\W*$ | [他她它另]|[这那]个""",
    re.IGNORECASE | re.VERBOSE,
)


class Query(Struct):
    text: str
    today: int
    weights: dict[str, float]
    spans: list[Span]
    date_terms: set[str]
    plain: str  # in Simplified characters
    focus: list[str]  # the sentences that say what is wanted
    leans_on: list[str]  # for a follow-up, the focus of the previous message
    is_prose: bool  # False for bare keywords, which find only passages that hold them
    unfinished: str

    @property
    def gist(self) -> str:
        """The text to compare by meaning."""
        return " ".join([*self.leans_on, *([self.text] if len(self.text) <= _SENTENCE_CHARS else self.focus)])


def parse(text: str, today: dt.date, *, prefix: bool = False, previous: str = "") -> Query:
    text = _tidy(text)
    plain = simplified(text)
    focus = _focus(plain)
    asked = "\n".join(focus)
    is_prose = _is_prose(plain)
    weights = term_weights(asked, with_characters=is_prose)
    spans, phrases = named_days(asked, today)
    date_terms = term_weights("\n".join(phrases)).keys() & weights.keys()
    relative = term_weights("\n".join(phrase for phrase in phrases if is_prose and not re.search(r"\d", phrase)))
    weights |= {term: weights[term] * w.RELATIVE_WORD for term in date_terms.intersection(relative)}
    if len(asked) < len(plain):
        weights = _scaled(term_weights(plain, with_characters=False), w.BACKGROUND) | weights
    leans_on = []
    if previous and len(plain) <= _FOLLOW_UP_CHARS and is_question(plain) and _FOLLOW_UP.search(plain):
        leans_on = _focus(simplified(_tidy(previous)))
        weights = _scaled(term_weights("\n".join(leans_on)), w.PREVIOUS_MESSAGE) | weights
    last_word = (WORD.findall(text[-80:]) or [""])[-1]
    unfinished = last_word.lower() if prefix and text.endswith(last_word) else ""
    return Query(text, today.toordinal(), weights, spans, date_terms, plain, focus, leans_on, is_prose, unfinished)


def is_question(sentence: str) -> bool:
    return bool(_QUESTION.search(sentence))


def only_asks(text: str) -> bool:
    """Whether `text` is a short question and nothing besides. Before a comma there may be news."""
    if len(text) > 2 * _SENTENCE_CHARS:
        return False
    clauses = (clause for sentence in _SENTENCE_END.split(_tidy(text)) for clause in sentence.split(","))
    telling = [clause for clause in clauses if terms(clause) and clause.strip(" !.。").lower() not in _COURTESIES]
    return bool(telling) and all(is_question(clause) and not clause.endswith((".", "。", "!")) for clause in telling)


def term_weights(text: str, *, with_characters: bool = True) -> dict[str, float]:
    weights = dict.fromkeys(sorted(characters(text)) if with_characters else (), w.CHARACTER)
    for term in terms(text):
        weights[term] = 1.0 if STOP_CHARACTERS.isdisjoint(term) else w.BROKEN_PAIR
    return weights


def _tidy(text: str) -> str:
    text = clip(normalise(clip(text, MAX_QUERY_CHARS)), MAX_QUERY_CHARS)
    return envelope.opened(text.replace("\0", " ").strip())


def _scaled(weights: dict[str, float], factor: float) -> dict[str, float]:
    return {term: weight * factor for term, weight in weights.items()}


def _is_prose(text: str) -> bool:
    if "?" in text or not STOP_WORDS.isdisjoint(text.lower().split()):
        return " " in text or len(text) > 4
    return (len(text) > 4 and not STOP_CHARACTERS.isdisjoint(text)) or is_question(text)


def _focus(text: str) -> list[str]:
    """People put what they want at the end of a long message, or else before what they paste."""
    sentences = [sentence for sentence in _SENTENCE_END.split(text) if sentence.strip()]
    if len(text) <= _SENTENCE_CHARS and (len(sentences) < 2 or not is_question(sentences[-1])):
        return [text]
    # A question such as "do you remember?" or "what was its name?" needs the sentence before it.
    count = 2 if len(terms(sentences[-1])) < 4 and _FOLLOW_UP.search(sentences[-1]) else 1
    last = " ".join(sentences[-count:])[-_SENTENCE_CHARS:]
    if is_question(sentences[-1]) or len(sentences) == 1:
        return [last]
    return [sentences[0][:_SENTENCE_CHARS], last]
