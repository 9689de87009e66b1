"""A message as sentences, telling the speaker's own serious words from pasted text, jokes and retractions."""

from __future__ import annotations

import re
import unicodedata
from itertools import pairwise

from msgspec import Struct

from dsh_memory.curate.grammar.pasted import pasted_mask

_END = re.compile(
    r"[。！？]+|\n|(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<!\b[DM]r)(?<!\bMs)(?<!\bMrs)[.!?]{1,9}"
    r"(?:[\"'”’)](?! [a-z]))?(?=\s|$)"
)
_ALIKE = str.maketrans("‘’“”「」『』–—。", '\'\'""""""--.')
_JOKE = re.compile(
    r"""(?<!not\ )(?<!no\ )\b(?:kidding|joking|jk|j/k|sarcas\w+|yeah,?\ right|oh,?\ sure
        |messing\ with\ you|pulling\ your\ leg|winding\ you\ up|made\ (?:that|it)\ up|trolling
        |a\ joke|said\ no\ one|as\ if!)(?!\w)
    |(?:\bI(?:['’]?m|\ am)\ (?:\w+ly\ )?(?:an?|the)\b|我是).{0,30}(?:\blol|\blmao|haha|😂|哈哈)
    |(?<!\S)/s\b|^\s*not[.!]|🙄|🙃|🤣|\b(?:is|are)\b.{0,80}😂
    |(?<![没是])(?<!没有)(?<!不是在)开个?玩笑|逗你|骗你的|说着玩|闹着玩|才怪|狗头|瞎说的|瞎编的|吹牛|呵呵""",
    re.IGNORECASE | re.VERBOSE,
)
_RETRACTION = re.compile(
    r"""\b(?:scratch\ that|never\ ?mind|(?:ignore|forget|disregard)\ (?:that|what\ i)|i\ take\ (?:that|it)\ back
        |i\ (?:lied|misspoke|misremembered|meant|was\ wrong)|my\ (?:mistake|bad)|w?h?oops|typo(?=[,.!]|$)
        |correction|or\ (?:did|was|used\ to)|sorry,\ (?:no,\ )?\w+[.!]?$
        |(?:wait|actually),?\ no(?=[,.!])|no,?\ wait
        |not\ really(?=[,.!]|$)|that(?:['’]s|\ is|\ was)\ (?:wrong|not\ true|a\ lie))
    |(?<!\w)[哦啊噢]?(?:不对|算了){1,3}(?!\w)|[哦啊噢]不(?!\w)|[说记打写]错了|当我没说|收回""",
    re.IGNORECASE | re.VERBOSE,
)
# How a sentence opens that puts something else in place of what was just said.
_CORRECTION = re.compile(
    r"""\*[^*]+$|(?:(?:ok|oh|hm+|no|wait),?\ )?(?:actually|on\ second\ thoughts?),?\ (?:use|make|let|go|do|it|no|scrap)
    |.{0,2}还是.{1,20}吧|(?:不是|不|错了)[，,\ ]""",
    re.IGNORECASE | re.VERBOSE,
)
_ASKS_UNMARKED = re.compile(
    r"\s*(?:(?:so|and|but|hey|ok|btw|wait) |\w+(?: \w+)? ?, )?(?:is|are|does) (?!not\b)[^,，]*$", re.IGNORECASE
)
_PLAY = re.compile(
    r"""\brole[- ]?play|\blet['’]?s\ (?:pretend|play)\b|\bin\ character\b|\bpretend\ (?:that\ )?(?:i|we)\b
    |\b(?:in|for)\ (?:my|this|the|our)\ (?:novel|story|screenplay|campaign)\b
    |扮演|[我咱]们?来?假装|我来?演|小说里|故事里|游戏里""",
    re.IGNORECASE | re.VERBOSE,
)
_PLAY_ENDS = re.compile(
    r"""\b(?:out\ of\ character|ooc|in\ real\ life|irl|seriously|(?:stop|end|enough)\b.{0,12}(?:play|game))
    |不演了|不玩了|说正经的|现实中|退出角色""",
    re.IGNORECASE | re.VERBOSE,
)
_SUPPOSES = re.compile(r"(?:suppose|imagine|let['’]?s say|hypothetically|what if)\b|假设|假如|想象", re.IGNORECASE)


class Sentence(Struct):
    """`doubt` is empty for the speaker's own serious words, or else the reason for not taking them as such."""

    start: int
    end: int
    text: str
    doubt: str = ""


def find_quote(quote: str, text: str) -> list[tuple[int, int]]:
    """Where `quote` stands in `text`, whatever its white space, width, case and style of quotation mark."""
    wanted = _folded(quote)[0]
    haystack, places = _folded(text)
    for candidate in (wanted, wanted.strip("\"'").rstrip(".")):
        found = re.finditer(re.escape(candidate), haystack) if any(map(str.isalnum, candidate)) else ()
        spans = [(places[match.start()], places[match.end() - 1] + 1) for match in found]
        if spans := [span for span in spans if not any(_cuts_word(text, edge) for edge in span)]:
            return spans
    return []


def sentences(text: str) -> list[Sentence]:
    pasted = pasted_mask(text)
    edges = (edge for run in re.finditer(b"\1+", pasted) for edge in run.span())
    cuts = {0, len(text), *(match.end() for match in _END.finditer(text)), *edges}
    found = [
        Sentence(start, end, text[start:end], "pasted" if pasted[start] else "")
        for start, end in pairwise(sorted(cuts))
        if any(map(str.isalnum, text[start:end])) or _JOKE.search(text, start, end)
    ]
    own = [sentence for sentence in found if not sentence.doubt]
    for at, sentence in enumerate(own):
        following = own[at + 1].text if at + 1 < len(own) else ""
        if _JOKE.search(sentence.text):
            sentence.doubt = "joke"
        elif _ASKS_UNMARKED.match(sentence.text):
            sentence.doubt = "question"
        elif at and _SUPPOSES.match(own[at - 1].text.strip()):
            sentence.doubt = "supposition"
        else:
            # A retraction that opens a sentence is about the one before; the correction follows it.
            retraction = _RETRACTION.search(sentence.text)
            is_retracted = retraction and len(sentence.text[: retraction.start()].strip().encode()) > 12
            sentence.doubt = "retracted" if is_retracted else taken_back(following)
    return found


def taken_back(following: str) -> str:
    """The doubt that the opening of `following` casts on what was said just before."""
    opening = following.strip()[:30]
    if _JOKE.search(following.strip()[:50]):
        return "joke"
    return "retracted" if _RETRACTION.search(opening) or _CORRECTION.match(opening) else ""


def is_retraction(text: str) -> bool:
    return bool(_RETRACTION.search(text))


def is_playing(said: list[str]) -> bool:
    """Whether a role-play was begun in `said`, a speaker's words so far, and not ended."""
    text = "\n".join(said)
    begun = [match.end() for match in _PLAY.finditer(text)]
    return bool(begun) and not _PLAY_ENDS.search(text, max(0, begun[-1] - 25))


def _folded(text: str) -> tuple[str, list[int]]:
    """`text` in a form for comparing, with the place that each character came from."""
    characters, places = [], []
    for place, original in enumerate(text):
        for character in unicodedata.normalize("NFKD", original).casefold().translate(_ALIKE):
            if not character.isspace():
                characters.append(character)
                places.append(place)
    return "".join(characters), places


def _cuts_word(text: str, edge: int) -> bool:
    pair = text[max(edge - 1, 0) : edge + 1]
    return len(pair) == 2 and pair.isascii() and pair.isalnum()
