"""A message as sentences, telling the speaker's own serious words from pasted text, jokes and retractions."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator

from msgspec import Struct

Span = tuple[int, int]

_END = re.compile(
    r"[。！？]+|\n|(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<!\b[DM]r)(?<!\bMs)(?<!\bMrs)[.!?]{1,9}[\"'”’)]?(?=\s|$)"
)
_ALIKE = str.maketrans("‘’“”「」『』–—。", '\'\'""""""--.')
_BLOCK = re.compile(
    r"""(?P<fence>```|~~~|\"\"\").*?(?:(?P=fence)|\Z)
    |<(?P<tag>[A-Za-z][\w-]{0,40})(?:\s[^<>]{0,200})?>(?=.{0,8000}?</(?P=tag)>).*?</(?P=tag)>
    |^(?:From|Subject|发件人|主题)[:：].*|^-{2,20}[ ]?(?:Forwarded|Original|转发|原始).*|^(?:Dear[ ]|尊敬的).*""",
    re.DOTALL | re.MULTILINE | re.VERBOSE,
)
_MACHINE_LINE = re.compile(
    r"""^(?:[ ]{0,3}>|[ ]{4}(?![ ]*[-*\d])|\t|\$[ ]|//|/\*|<!--|\{[ ]*"|[ ]*"[\w-]+":|\[?\d{4}[-/]\d\d[-/]\d\d[ T]\d\d:\d\d
        |\[?\d\d:\d\d:\d\d|\[\d\d:\d\d\]|\[?(?:ERROR|WARN|WARNING|INFO|DEBUG|FATAL|TRACE)\b|npm[ ](?:ERR|WARN)|Traceback
        |[\w.]*(?:Error|Exception):|(?:error|warning|fatal|hint)(?:\[\w+\])?:|(?:SYSTEM|System|Assistant):).*""",
    re.MULTILINE | re.VERBOSE,
)
_SPEAKER_LINE = re.compile(r"^(\w{1,12})[:：].*", re.MULTILINE)
_QUOTATION = re.compile(r"\"[^\"\n]{1,2000}\"|“[^“”]{1,2000}”|「[^「」]{1,2000}」|(?<!\w)'[^'\n]{1,2000}'(?!\w)")
_MATERIAL = r"""e-?mail|message|letter|log|output|error|trace|article|post|review|readme|doc|document|page|text|transcript
    |chat|thread|ticket|comment|snippet|excerpt|paragraph|passage|draft|bio|resume|cv|story|poem|lyrics|script|file|tweet
    |report|reply|response|result|sentence|essay|memo|ad|listing"""
_HAN_MATERIAL = "邮件|消息|来信|短信|日志|输出|报错|文章|帖子|评论|文档|网页|原文|记录|片段|这段|这句|一段|草稿|简历|台词|歌词|通知|公告|文案"
_INTRODUCTION = re.compile(
    rf"""(?:\b(?:here(?:['’]s|\ is|\ are)|this\ is|below\ is|look\ at|check|read|see|got|received|found|from|following|this)
            \b[^.:\n]{{0,50}}\b(?:{_MATERIAL})s?\b
        |^(?:the\ )?(?:{_MATERIAL})s?\b
        |\b(?:translate|summari[sz]e|proofread|rewrite|rephrase|polish|paraphrase|past(?:e|ed|ing)|forward(?:ed)?|copied
            |wrote|writes|sent|says|said|reads|posted|replied|texted|prints|printed)\b
        |{_HAN_MATERIAL}|翻译|润色|改写|总结|粘贴|转发|发来|发给我|写道|写着|(?<![我实话来])说(?=[:：])
    )[^.。:：\n,，]{{0,50}}(?:[,，][^.。:：\n]{{0,30}})?(?:：|:(?!\d|//))
    |(?:\b(?:translate|summari[sz]e|proofread|rewrite|pasting|here(?:['’]s|\ is)\ (?:the|an?|his|her))\b|翻译|润色|如下|以下是|下面是)
        [^\n]{{0,60}}(?=\n)""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
_JOKE = re.compile(
    r"""(?<!not\ )(?<!no\ )\b(?:kidding|joking|jk|j/k|sarcas\w+|yeah,?\ right|(?:a|just\ a)\ joke|said\ no\ one|as\ if!)(?!\w)
    |(?<!\S)/s\b|🙄|(?<![没是])(?<!没有)(?<!不是在)开个?玩笑|逗你|骗你的|说着玩|才怪|狗头|瞎说的|瞎编的""",
    re.IGNORECASE | re.VERBOSE,
)
_RETRACTION = re.compile(
    r"""\b(?:scratch\ that|never\ ?mind|(?:ignore|forget|disregard)\ (?:that|what\ i)|i\ take\ (?:that|it)\ back|i\ lied
        |(?:wait|actually),?\ no(?=[,.!])|no,?\ wait|not\ really(?=[,.!]|$)|that(?:['’]s|\ is|\ was)\ (?:wrong|not\ true|a\ lie))
    |(?<!\w)[哦啊噢]?(?:不对|算了)(?!\w)|说错了|记错了|当我没说|收回""",
    re.IGNORECASE | re.VERBOSE,
)
_PLAY = re.compile(
    r"""\brole[- ]?play|\blet['’]?s\ (?:pretend|play)\b|\bin\ character\b|\bpretend\ (?:that\ )?(?:i|we)\b
    |\b(?:in|for)\ (?:my|this|the|our)\ (?:novel|story|screenplay|campaign)\b|角色扮演|扮演|[我咱]们?来?假装|我来?演|小说里""",
    re.IGNORECASE | re.VERBOSE,
)
_PLAY_ENDS = re.compile(
    r"\b(?:out of character|ooc|in real life|irl|seriously|(?:stop|end|enough)\b.{0,12}(?:play|game))|不演了|不玩了|说正经的|现实中|退出角色",
    re.IGNORECASE,
)
_SUPPOSES = re.compile(r"(?:suppose|imagine|let['’]?s say|hypothetically|what if)\b|假设|假如|想象", re.IGNORECASE)


class Sentence(Struct):
    """`doubt` is empty for the speaker's own serious words, or else the reason for not taking them as such."""

    start: int
    end: int
    text: str
    doubt: str = ""


def find_quote(quote: str, text: str) -> list[Span]:
    """Where `quote` stands in `text`, whatever its white space, width, case and style of quotation mark."""
    wanted = _folded(quote)[0]
    haystack, places = _folded(text)
    for candidate in (wanted, wanted.strip("\"'").rstrip(".")):
        found = re.finditer(re.escape(candidate), haystack) if candidate else ()
        spans = [(places[match.start()], places[match.end() - 1] + 1) for match in found]
        if spans := [span for span in spans if not any(_cuts_word(text, edge) for edge in span)]:
            return spans
    return []


def sentences(text: str) -> list[Sentence]:
    pasted = sorted(_pasted(text))
    cuts = {0, len(text), *(match.end() for match in _END.finditer(text)), *(edge for span in pasted for edge in span)}
    edges = sorted(cuts)
    found = []
    for start, end in zip(edges, edges[1:], strict=False):
        if any(map(str.isalnum, text[start:end])) or _JOKE.search(text, start, end):
            is_pasted = any(left <= start < right for left, right in pasted)
            found.append(Sentence(start, end, text[start:end], "pasted" if is_pasted else ""))
    own = [sentence for sentence in found if not sentence.doubt]
    for at, sentence in enumerate(own):
        following = own[at + 1].text if at + 1 < len(own) else ""
        if _JOKE.search(sentence.text):
            sentence.doubt = "joke"
        elif at and _SUPPOSES.match(own[at - 1].text.strip()):
            sentence.doubt = "supposition"
        else:
            sentence.doubt = taken_back(following) or ("retracted" if _RETRACTION.search(sentence.text, 8) else "")
    return found


def taken_back(following: str) -> str:
    """The doubt that the opening of `following` casts on what was said just before."""
    opening = following.strip()[:30]
    return "joke" if _JOKE.search(opening) else "retracted" if _RETRACTION.search(opening) else ""


def is_playing(said: list[str]) -> bool:
    """Whether a role-play was begun in `said`, a speaker's words so far, and not ended."""
    text = "\n".join(said)
    begun = [match.end() for match in _PLAY.finditer(text)]
    return bool(begun) and not _PLAY_ENDS.search(text, max(0, begun[-1] - 25))


def announces_paste(text: str) -> bool:
    """Whether `text` ends by introducing material, which the next message then holds."""
    ending = text.rstrip()[-200:]
    return any(match.end() == len(ending) for match in _INTRODUCTION.finditer(ending))


def _pasted(text: str) -> Iterator[Span]:
    blocks = [match.span() for pattern in (_BLOCK, _MACHINE_LINE) for match in pattern.finditer(text)]
    # A few words in quotation marks are a name or a title; more are somebody's speech.
    blocks += [match.span() for match in _QUOTATION.finditer(text) if _is_speech(match[0])]
    yield from blocks
    lines = list(_SPEAKER_LINE.finditer(text))
    if len({line[1] for line in lines}) < len(lines):
        yield from (line.span() for line in lines)
    for match in _INTRODUCTION.finditer(text):
        if not any(start <= match.start() < end for start, end in blocks):
            begins = len(text) - len(text[match.end() :].lstrip())
            # Nothing says where undelimited material ends, so all the rest counts as pasted.
            if not any(match.end() <= start <= begins for start, _ in blocks):
                yield match.end(), len(text)
                return


def _is_speech(quotation: str) -> bool:
    return (
        len(quotation.split()) > 3
        or sum(not c.isascii() for c in quotation) > 8
        or bool(re.match(r".(?:I\b|我)", quotation))
    )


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
