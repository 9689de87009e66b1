"""Whether a passage is worth putting before the model unasked.

Something always ranks first. The gate asks instead how much of what is distinctive in the message the passage holds,
and is easier to pass when the message points at the past or at the user's own affairs.
"""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Mapping
from functools import cache

from msgspec import Struct

from dsh_memory.search.query import Query, is_question
from dsh_memory.search.scoring import ScoredPassage, Scorer
from dsh_memory.text.stopwords import EVERYDAY, SMALL_TALK, STOP_CHARACTERS, STOP_PAIRS, WEAK_CHARACTERS
from dsh_memory.text.terms import RUN, characters, normalise, simplified, spaced_terms, terms

BAR = 1.15  # for a turn not yet distilled, or other prose, in which many words meet by chance
BAR_WHEN_DISTILLED = 0.77
BAR_FOR_RULES = 0.28  # to break a rule costs more than to be reminded of it needlessly
EASED = 0.7  # of the bar
BAR_WHEN_PERSONAL = 0.3
BAR_BY_MEANING = 0.35
EVERYDAY_WORTH = 0.2
EVERYDAY_WORTH_WHEN_PERSONAL = 0.5
UNMATCHED = 0.5
PRESENT = 1.5  # a term that counts two thirds, as a question's does for its answer, is wholly there
PRESENT_WHEN_DISTILLED = 2  # and so is a cue
DISTILLED = ("note", "episode", "task")
_WHOLE_CHARS = 400
_QUESTION_CHARS = 150  # anything longer is an account of some work, with an "I" or a "we" in it
_SMALL_TALK_CHARS = 40
_IMAGINED_PASSAGES = 500  # so that in a store of five notes a word that occurs once is rare

_PAST = re.compile(
    r"""\b(?:remember|recall|remind|last\ time|earlier|previous(?:ly)?
    |^(?:what|who)\ \w+(?<!e)ed
    |we\ (?:\w+(?<!e)ed|agreed|said|chose|had|did|were)
    |(?:i|you)\ (?:said|told|mentioned|suggested|recommended|asked)|as\ usual|as\ before|the\ usual)\b
    | 记得|上次|上回|之前|以前|曾经|当时|来着|[说提聊讲]过|提到|老规矩|是(?:怎么|谁)\w{1,6}的\W*$""",
    re.IGNORECASE | re.VERBOSE,
)
_OWN_AFFAIRS = re.compile(
    r"""\b(?:my|our|we|did|was|were|(?:have|had|am)\ i|(?<!how\ )do\ i|he|she|his|her)\b
    | (?<![帮给请])我(?![不没]?太?[想要该应能可怎如问懂知]) | 咱|那个|那位|[他她]|过[哪什啥几]""",
    re.IGNORECASE | re.VERBOSE,
)
_IMPLIED_SELF = re.compile("了[什啥哪谁几]|那")  # Chinese leaves the "I" out of 昨天吃了什么
_ACKNOWLEDGED = re.compile(r"\b(?:got it|noted|understood|will do|done|no problem)\b|记[下住]了|好嘞", re.IGNORECASE)
# "Can you add it to our page?" has the form of a question, but asks for work.
_REQUEST = re.compile(
    r"\bhow (?:to|(?:do|can|should|would) (?:i|you)|(?:can|should) we)\b"
    r"|\b(?:can|could|would|will) you\b(?! tell)"
    r"|(?:(?:^|\W|你)能|你会)(?!告诉)",
    re.IGNORECASE,
)


class _Unit(Struct):
    """A word, or one character of Chinese, with the terms that would show it to be in a passage."""

    size: float
    terms: tuple[str, ...]
    everyday: bool
    character: str = ""  # proves nothing in running text, but does as a cue


class Gate:
    def __init__(self, query: Query) -> None:
        # "The export died again. Any idea why?" has its subject outside its question.
        sentences = list(dict.fromkeys([*query.focus, *[query.plain] * (len(query.plain) <= _WHOLE_CHARS)]))
        self._own_subject: set[str] = set()  # "is it raining?" only looks like a follow-up
        last, asks = query.focus[-1], [(sentence, _is_personal(sentence)) for sentence in sentences]
        if query.leans_on:
            self._own_subject = {t for unit in _units(query.plain, set()) if not unit.everyday for t in unit.terms}
            asks += [(f"{earlier} {last}", _is_personal(earlier) or _is_personal(last)) for earlier in query.leans_on]
        self._asks = [(units, personal) for s, personal in asks if (units := _units(s, query.date_terms))]
        self._asks_about_days = any(first < query.today for first, _ in query.spans) and is_question(last)
        self._inquires = _inquires(query.plain)
        self._is_own = any(personal for _, personal in asks) or bool(_IMPLIED_SELF.search(last))

    @property
    def is_small_talk(self) -> bool:
        return not self._asks and not self._asks_about_days

    def looks_back(self, scorer: Scorer) -> bool:
        """Whether the message asks about the past, somebody who has spoken, or the user's own affairs."""
        return self._asks_about_days or bool(scorer.speakers) or any(personal for _, personal in self._asks)

    def fit(self, scorer: Scorer, candidate: ScoredPassage, *, looking_back: bool = False) -> float:
        """How much of what is distinctive in the message the passage holds: about 1 for one rare word of a few."""
        if self._own_subject and self._own_subject.isdisjoint(candidate.counts):
            return 0
        wholly = not looking_back or self._asks_about_days or bool(scorer.speakers)
        asks = [units for units, personal in self._asks if personal or wholly] or [[]]
        return max(self._fit(scorer, candidate, units, looking_back) for units in asks)

    def _fit(self, scorer: Scorer, candidate: ScoredPassage, units: list[_Unit], personal: bool) -> float:
        held, missing, counts = 0.0, 0.0, candidate.counts
        present = PRESENT_WHEN_DISTILLED if candidate.row.passage.source in DISTILLED else PRESENT
        has_all = all(not counts.keys().isdisjoint(unit.terms) for unit in units)  # then its length does not matter
        is_vague = all(unit.everyday for unit in units)
        for unit in units:
            size = unit.size * ((EVERYDAY_WORTH_WHEN_PERSONAL if personal else EVERYDAY_WORTH) if unit.everyday else 1)
            if unit.terms[0] in scorer.speakers:
                continue
            term = max(unit.terms, key=lambda term: counts.get(term, 0))
            count = counts.get(term, 0)
            if (not count or term == unit.character) and unit.character in counts and candidate.row.passage.cues:
                # Cues are whole words, so 猫 is one of them, and the 类 of 贝类 is not.
                if f" {unit.character} " in candidate.row.aside:
                    term, count, size = unit.character, counts[unit.character], 2 * size
                elif unit.character not in candidate.row.terms:
                    count = 0
            share = min(present * count, 1) if not (count and has_all) else 1
            worth = size * _specificity(scorer.frequencies, term, scorer.total)
            held += worth * share
            missing += worth * (1 - share)
        # The day counts if the question is about people or about nothing else. 上月 may be a slip of 页面上/月份.
        if self._asks_about_days and candidate.dated and (self._is_own or scorer.speakers or is_vague):
            held += 0.5
        return held / math.sqrt(max(held + UNMATCHED * missing, 1))

    def passes(self, candidate: ScoredPassage, fit: float, *, looking_back: bool = False, alone: bool = False) -> bool:
        """A passage is `alone` when hardly any other comes near it: where many match, the words are the project's."""
        is_distilled = candidate.row.passage.source in DISTILLED
        bar = BAR_WHEN_DISTILLED if is_distilled else BAR
        if alone or (self._inquires and not is_distilled):  # a question may be answered by a turn, an order seldom
            bar *= EASED
        return fit >= (BAR_WHEN_PERSONAL if looking_back else bar) or candidate.closeness >= BAR_BY_MEANING


def says_something(candidate: ScoredPassage) -> bool:
    """False for "Okay." and "好的，谢谢", however well the message before them matched."""
    text = candidate.row.passage.text
    return len(text) > _SMALL_TALK_CHARS or bool(_units(_ACKNOWLEDGED.sub(" ", simplified(normalise(text))), set()))


def _specificity(frequencies: Mapping[str, int], term: str, total: int) -> float:
    """1 for a term that occurs once or never, falling to 0 for one that is everywhere."""
    total += _IMAGINED_PASSAGES
    return math.log(total / max(frequencies.get(term, 0), 1)) / math.log(total)


def _is_personal(sentence: str) -> bool:
    return bool(_PAST.search(sentence) or (_inquires(sentence) and _OWN_AFFAIRS.search(sentence)))


def _inquires(text: str) -> bool:
    return len(text) <= _QUESTION_CHARS and is_question(text) and not _REQUEST.search(text)


def _units(sentence: str, skipped: set[str]) -> list[_Unit]:
    """Nothing for mere small talk. Beside other words, "night" or "second" may well be meant."""
    small_talk, everyday = _english_words()
    units: list[_Unit] = []
    seen, has_content = set(skipped), False
    for place, piece in enumerate(RUN.split(sentence)):
        if place % 2:
            found = [unit for unit in _character_units(piece) if not seen.issuperset(unit.terms)]
            seen.update(terms(piece), piece)
            units, has_content = units + found, has_content or bool(found)
            continue
        for term in spaced_terms(piece):
            if term not in seen:
                seen.add(term)
                has_content = has_content or term not in small_talk
                is_slight = len(term) <= (2 if term.isdigit() else 1)
                units.append(_Unit(1, (term,), is_slight or term in everyday or term in small_talk))
    return units if has_content else []


def _character_units(run: str) -> Iterator[_Unit]:
    """Two characters make about one word. Pairs that straddle a known word or a particle prove nothing."""
    everyday, known_word = _chinese_words()
    for place, piece in enumerate(known_word.split(run)):
        if place % 2 and piece not in everyday:
            continue
        for at, character in enumerate(piece):
            pairs = tuple(piece[start : start + 2] for start in (at - 1, at) if 0 <= start < len(piece) - 1)
            # In so short a piece, a character is often a word: 猫 in 我的猫叫什么.
            if proofs := (
                *pairs,
                *(characters(character) - WEAK_CHARACTERS if len(piece) <= 3 and not place % 2 else ()),
            ):
                yield _Unit(0.5, proofs, bool(place % 2), "" if character in WEAK_CHARACTERS else character)


@cache
def _english_words() -> tuple[frozenset[str], frozenset[str]]:
    """The terms of small talk, and of everyday words."""
    return frozenset(spaced_terms(RUN.sub(" ", SMALL_TALK))), frozenset(spaced_terms(RUN.sub(" ", EVERYDAY)))


@cache
def _chinese_words() -> tuple[frozenset[str], re.Pattern[str]]:
    """The everyday words, and a pattern for these, small talk and particles, with the longest first."""
    everyday = frozenset(RUN.findall(EVERYDAY))
    known = everyday.union(RUN.findall(SMALL_TALK), STOP_PAIRS, STOP_CHARACTERS)
    return everyday, re.compile(f"({'|'.join(sorted(known, key=lambda word: (-len(word), word)))})")
