"""Text to words, each with its role and meanings. Chinese outside the lexicon is read a character at a time."""

from __future__ import annotations

import re
from collections import defaultdict
from functools import cache

from msgspec import Struct

from dsh_memory.curate.grammar.lexicon import CHAT_SPELLINGS, PEOPLE, ROLES
from dsh_memory.curate.grammar.numbers import HAN_NUMERAL, NUMBER_WORDS, number
from dsh_memory.curate.grammar.synonyms import CLASSIFIERS, ELASTIC, SYNONYMS
from dsh_memory.search.terms import RUN, UNSPACED, normalise, simplified, stem

_Phrase = tuple[str, ...]
_LONGEST_PHRASE = 4
_TOKEN = re.compile(
    rf"""(?P<date>(?<![\d-])\d{{4}}-(?:0[1-9]|1[0-2])(?:-\d\d)?(?![\d-]))
    |(?P<weekday>(?:周|星期|礼拜)[一二三四五六日天](?![次天]))
    |(?P<currency>[$€£¥])
    |(?P<figure>(?<![\w%)-])-\d+(?:\.\d+)?|\d{{1,3}}(?:,\d{{3}})+(?!\d)|\d+(?:[.:]\d+)*)
        (?:(?:st|nd|rd|th)\b|(?P<thousands>k\b|万)|[ ]?(?P<half>[ap]m\b))?
    |(?P<numeral>(?!一(?![十百千万点岁号月]))
        (?!一点|十分(?!钟)|十足|四川|三亚|九江|五金|零食|万一){HAN_NUMERAL})
    |(?P<unspaced>[{UNSPACED}])
    |(?P<word>[^\W\d_{UNSPACED}][^\W_{UNSPACED}]*(?:\+\+|\#)?)
    |(?P<stop>[,;!?。、\n()—…]|[.:](?![^\s{UNSPACED}])|(?<=[{UNSPACED}])[.:]|[ ]-[ ])""",
    re.VERBOSE,
)
_CONTRACTIONS = [
    (re.compile(pattern, re.IGNORECASE), full)
    for pattern, full in {
        r"\b(?:can'?t|cannot)\b": "can not",
        r"\bwon'?t\b": "will not",
        r"n't\b|\bain'?t\b": " not",
        r"\b(do|does|did|is|are|was|were|has|have|had|should|would|could)nt\b": r"\1 not",
        r"\blet'?s\b": "let us",
        r"'m\b|(?<=\bi)m\b": " am",
        r"'re\b|(?<=\byou)re\b|(?<=\bthey)re\b": " are",
        r"'ve\b|(?<=\bi)ve\b|(?<=\bwe)ve\b": " have",
        r"'ll\b": " will",
        r"'d\b": " would",
        r"\b(it|that|there|he|she|what)'?s(?= (?:not|an?|the|in|on|at|just|all)\b)|'s(?= not\b)": r"\1 is",
        r"'s\b|(?<=\bthat)s\b|(?<=\bthere)s\b|(?<=\bwhat)s\b|(?<=\bhe)s\b|(?<=\bshe)s\b": "",
        r"\b(\w+)-free\b": r"without \1",
        r'[?!](?=["”] [a-z])': "",
        r"\bnon-": "without ",
        r"\bdaily\b": "every day",
        r"\bannual(?:ly)?\b": "every year",
        r"\b(hour|night|week|month|quarter|year)ly\b": r"every \1",
        r"\bPRs\b": "PR",
        r"\bits(?= (?:\w+ed|\w+ing|\w+en|so|too|really|way)\b)": "it is",
        r"\bzero(?= [a-z])": "no",
        r"(?<=[a-z])/(?=(?:sec|min|hr|hour|day|week|month|year)\b)": " per ",
        r"\bw/o\b": "without",
        r"\bw/": "with ",
        # Chinese is typed with a space for a comma. Spaces on both sides of a foreign word are only padding.
        r"(?<=[\u4e00-\u9fff]) +(?=[\u4e00-\u9fff]|[a-z][-a-z\d.]{0,40}[\u4e00-\u9fff])": ",",
        r"(?<=[\u4e00-\u9fff])([a-z\d][-a-z\d.]{0,40}(?: [\d.]{1,9})?) +(?=[\u4e00-\u9fff])": r"\1,",
        "天天": "每天",
        r"(?<![了要得])([\u4e00-\u9fff])不[了上到动起](?![班线课学传来])": r"不能\1",
        r"([能会要可用是])[不没]\1": r"是否\1",
    }.items()
]
_TENS_AND_ONES = re.compile(
    rf"\b(?:{'|'.join(list(NUMBER_WORDS)[20:])})[ -](?:{'|'.join(list(NUMBER_WORDS)[1:10])})\b",
    re.IGNORECASE | re.ASCII,
)
_COUNTS = {word: value for word, value in NUMBER_WORDS.items() if word != "one"} | {"twice": 2, "dozen": 12}


class Word(Struct):
    """`role` is a key of `ROLES`, or "stop" for punctuation, or empty for a word with content."""

    text: str
    key: str
    role: str = ""
    meanings: tuple[str, ...] = ()
    sort: str = ""  # "number", "date", "name" or nothing
    # The rest is filled in by clauses.read.
    place: int = 0
    clause: int = 0
    phrase: int = 0
    polarity: str = "+"  # "+", "-", or "?" in a denial but outside its focus
    marks: frozenset[str] = frozenset()

    @property
    def is_unspaced(self) -> bool:
        return bool(RUN.match(self.key))

    @property
    def is_person(self) -> bool:
        return not _listed(PEOPLE).isdisjoint((self.key, *self.meanings))

    @property
    def is_classifier(self) -> bool:
        return self.key in _listed(CLASSIFIERS)

    @property
    def is_elastic(self) -> bool:
        return self.key in _listed(ELASTIC)


def split_words(text: str) -> list[Word]:
    text = normalise(text).replace("’", "'")
    if not text.isascii():
        text = simplified(text)
    text = _TENS_AND_ONES.sub(lambda match: str(number(match[0].replace(" ", "-"))), text)
    for pattern, full in _CONTRACTIONS:
        text = pattern.sub(full, text)
    matches = list(_TOKEN.finditer(text))
    tokens = list(map(_token, matches))
    words: list[Word] = []
    at = 0
    while at < len(tokens):
        word, length = _longest_entry(tokens[at : at + _LONGEST_PHRASE])
        opens_sentence = not words or (words[-1].role == "stop" and words[-1].text != ",")
        if length == 1 and matches[at]["word"] and _is_name(matches[at][0], word.role, opens_sentence):
            word.role, word.sort = "", "name"
        words.append(word)
        at += length
    return words


def _token(match: re.Match[str]) -> Word:
    text = match[0].lower()
    text = CHAT_SPELLINGS.get(match[0], text)
    if match["date"]:
        return Word(text, text, sort="date")
    if match["weekday"]:
        return Word(text, "周" + text[-1].replace("天", "日"), sort="number")
    if match["figure"]:
        return _figure(match)
    if match["numeral"] or text in _COUNTS:
        return Word(text, str(_COUNTS[text] if text in _COUNTS else number(text)), sort="number")
    if match["stop"]:
        return Word(text, text, "and" if text == "、" else "stop")
    if match["unspaced"] or match["currency"]:
        return Word(text, text)
    return Word(text, stem(text))


def _is_name(written: str, role: str, opens_sentence: bool) -> bool:
    if written.istitle():
        # "Go" and "May" in the middle of a sentence are names, whatever else they can be.
        return not opens_sentence and role in ("", "filler", "hedge")
    return not written.islower() and not role


def _figure(match: re.Match[str]) -> Word:
    figure = match["figure"].replace(",", "").removesuffix(":00")
    if match["thousands"] and re.fullmatch(r"\d{1,9}(\.\d+)?", figure):
        figure = f"{float(figure) * (1000 if match['thousands'] == 'k' else 10_000):.0f}"
    hour, colon, minutes = figure.partition(":")
    if len(hour) > 2 or not hour.isdecimal():
        return Word(match[0], figure, sort="number")
    plain = f"{int(hour)}{colon}{minutes}"
    if not match["half"]:
        return Word(match[0], plain, sort="number")
    # 3pm is 15:00 and "at 3", but never 3am.
    on_the_clock = f"{int(hour) % 12 + 12 * (match['half'] == 'pm')}{colon}{minutes}"
    return Word(match[0], plain + match["half"], meanings=(on_the_clock, plain), sort="number")


def _longest_entry(tokens: list[Word]) -> tuple[Word, int]:
    first = tokens[0]
    if first.role or first.sort in ("number", "date"):
        return first, 1
    exact, inflected, meanings = _lexicon()
    texts, keys = tuple(token.text for token in tokens), tuple(token.key for token in tokens)
    for length in range(len(tokens), 0, -1):
        role = exact.get(texts[:length]) or inflected.get(keys[:length], "")
        if role or keys[:length] in meanings or length == 1:
            break
    joint = "" if first.is_unspaced else " "
    role = "" if role == "plain" else role
    return Word(joint.join(texts[:length]), joint.join(keys[:length]), role, meanings.get(keys[:length], ())), length


def _parts(entry: str) -> _Phrase:
    return tuple(entry.rstrip("*").split("_")) if entry.isascii() else tuple(entry)


def _stems(entry: str) -> _Phrase:
    return tuple(map(stem, _parts(entry)))


@cache
def _listed(entries: str) -> frozenset[str]:
    return frozenset(map(stem, entries.split()))


@cache
def _lexicon() -> tuple[dict[_Phrase, str], dict[_Phrase, str], dict[_Phrase, tuple[str, ...]]]:
    entries = [(entry, role) for role, listed in ROLES.items() for entry in listed.split()]
    meanings: dict[_Phrase, tuple[str, ...]] = defaultdict(tuple)
    for line in SYNONYMS.replace("\n ", " ").strip().splitlines():
        for phrase in {_stems(entry) for entry in line.split()}:
            meanings[phrase] += (line.split()[0],)
    for entry in f"{PEOPLE} {CLASSIFIERS} {ELASTIC}".split():
        meanings.setdefault(_stems(entry), ())
    return (
        {_parts(entry): role for entry, role in entries},
        {_stems(entry): role for entry, role in entries if entry.endswith("*")},
        dict(meanings),
    )
