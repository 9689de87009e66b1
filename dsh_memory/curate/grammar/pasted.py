"""The parts of a message that its sender did not write: code, logs, quotations and introduced material."""

from __future__ import annotations

import re

_BLOCK = re.compile(
    r"""(?P<fence>```|~~~|\"\"\").*?(?:(?P=fence)|\Z)
    |<!--.*?(?:-->|\Z)
    |<(?P<tag>[A-Za-z][\w-]{0,40})(?:\s[^<>]{0,200})?>.{0,8000}?</(?P=tag)>
    |^(?:(?:From|Subject|发件人|主题)[:：]|-{2,20}[ ]?(?:Forwarded|Original|转发|原始)|Dear[ ](?![Aa]ssistant|AI)|尊敬的
        |\w{1,12}[ ](?:[\d/-]{4,10}[ ])?\d\d?:\d\d(?::\d\d)?$
        |(?<=\n)(?:Hi|Hello|Hey)(?:[ ]\w{1,20}){0,2},$).*""",
    re.DOTALL | re.MULTILINE | re.VERBOSE,
)
_MACHINE_LINE = re.compile(
    r"""^(?:[ ]{0,3}>|[ ]{4}(?![ ]*[-*\d])|\t|\$[ ]|//|/\*|<!--|\{[ ]*"|[ ]*"[\w-]+":
        |\[?\d{4}[-/]\d\d[-/]\d\d[ T]\d\d:\d\d|\[?\d\d:\d\d:\d\d|\[\d\d:\d\d\]
        |\[?(?:ERROR|WARN|WARNING|INFO|DEBUG|FATAL|TRACE)\b|npm[ ](?:ERR|WARN)|Traceback|[\w.]*(?:Error|Exception):
        |(?:error|warning|fatal|hint)(?:\[\w+\])?:|(?:SYSTEM|System|Assistant):|【).*""",
    re.MULTILINE | re.VERBOSE,
)
_SPEAKER_LINE = re.compile(r"^(\w{1,12})[:：].*", re.MULTILINE)
_QUOTATION = re.compile(r"\"[^\"\n]{1,2000}\"|“[^“”]{1,2000}”|「[^「」]{1,2000}」|(?<!\w)'[^'\n]{1,2000}'(?!\w)")
# A lead-in ends at a colon, or with its sentence or line.
_LEAD_IN_END = re.compile(
    r"：|:(?=\s|[^\x00-\x7f]|$)|(?<=[^\x00-\x7f]):|\n|[.?](?= )|[。？]|(?<=\S) (?=[\u4e00-\u9fff])"
)
_INLINE_HANDOVER = re.compile(
    r"(?i)(?:reply to|translate|proofread|rewrite) this\b|(?:回|回复|翻译|润色)一?下这|(?:看看|看一?下)这[^，。]{1,6}$"
)
# A line of its own that points at what is below it.
_POINTER = re.compile(
    r"""^(?:\w+\ ){0,3}(?:is|does|about|of|on|with)\ this\b
    |^这.{0,6}(?:啥|什么|吗|怎么|咋)|(?:发来|发给我|发|写|转)的$|(?:刷|看|收|搜)到的|[群网]\w?[里上]的""",
    re.IGNORECASE | re.VERBOSE,
)
_THIS = re.compile(r"\b(?:this|these)\b(?: \w+){1,2}|这[份篇段条封则].{1,4}", re.IGNORECASE)
_MATERIAL = re.compile(
    r"""\b(?:e-?mail|message|letter|log|output|error|trace|article|post|review|readme|doc|document|page|text|transcript
        |chat|thread|ticket|comment|snippet|excerpt|paragraph|passage|draft|bio|resume|cv|story|poem|lyric|script|file
        |tweet|report|reply|response|(?<!final\ )answer|result|sentence|essay|memo|ad|listing|quote|example
        |template|prompt|line|say|said|wrote|write|sent|read|posted|replied|texted|printed|print
        |found|saw|got|received|from)s?\b
    |邮件|消息|来信|短信|日志|输出|报错|文章|帖子|评论|文档|网页|网上|原文|记录|片段|这段|这句|一段|草稿|简历|台词|歌词
    |通知|公告|文案|例句|模板|发来|发给我|发的|写道|写着|写的|看到|收到|回复|(?<![我话来])说$""",
    re.IGNORECASE | re.VERBOSE,
)
# These hand over material even with no colon.
_HANDOVER = re.compile(
    r"""\b(?:translate|summari[sz]e|proofread|rewrite|rephrase|polish|paraphrase|past(?:e|ed|ing)|forward(?:ed|ing)
        |tl;?dr|make\ (?:this|it)\ (?:sound|more|less|\w+er)
        |copied|grammar|the\ following
        |here(?:['’]?s|\ is)\ (?:the|an?|his|her|what)(?!\ (?:thing|plan|deal|rules?|I|we)\b)
        |(?:look\ at|check|read|fix|edit|correct|improve|shorten|explain|review|reply\ to|answer
            |texted|sent|wrote|posted|got|found|saw|received)\ (?:me\ )?(?:this|these|it))\b
    |翻译|润色|改写|总结|粘贴|转发|语法|如下|以下是|下面是|帮我整?[看改回理]|[看改回]一?下这""",
    re.IGNORECASE | re.VERBOSE,
)
_OWN_WORDS = re.compile(
    r"""\b(?:my|our|me|myself|i|we|rules?|notes?|remember|fyi|things?|prefer\w*|conventions?|decisions?|updates?|context|background
        |reminders?|lessons?|todo)\b|我|咱|自己|规[则矩范]|约定|要求|记住|注意|背景|[几两三][点件条个]|决定|教训|习惯""",
    re.IGNORECASE | re.VERBOSE,
)


def pasted_mask(text: str) -> bytearray:
    """1 for each character of `text` that was pasted, and 0 for the sender's own."""
    blocks = [match for pattern in (_BLOCK, _MACHINE_LINE) for match in pattern.finditer(text)]
    blocks += [match for match in _QUOTATION.finditer(text) if _is_speech(match[0])]
    lines = list(_SPEAKER_LINE.finditer(text))
    if len({line[1] for line in lines}) < len(lines):  # a name that comes back makes it a transcript
        blocks += lines
    mask = bytearray(len(text))
    for block in blocks:
        mask[block.start() : block.end()] = b"\1" * len(block[0])
    for mark in _LEAD_IN_END.finditer(text):
        if mark.start() and not mask[mark.start() - 1] and _introduces(text, mark):
            begins = len(text) - len(text[mark.end() :].lstrip())
            # Nothing says where undelimited material ends, so all the rest counts as pasted.
            if begins < len(text) and not mask[begins]:
                return mask[: mark.end()].ljust(len(text), b"\1")
    return mask


def announces_paste(text: str) -> bool:
    """Whether `text` ends by introducing material, which the next message then holds."""
    text = text.rstrip()
    mark = _LEAD_IN_END.match(text, max(len(text) - 1, 0))
    return bool(mark and _introduces(text, mark))


def _introduces(text: str, mark: re.Match[str]) -> bool:
    line = text[max(0, mark.start() - 100) : mark.start()].rpartition("\n")[2]
    if mark[0] == "\n":
        points = _POINTER.search(line) or any(map(_MATERIAL.search, _THIS.findall(line)))
        return bool(points or _HANDOVER.search(line)) and not re.search(r"[:：。？]|[.?] ", line)
    lead_in = re.split(r"[.!?] |[。！？]", line)[-1]
    if mark[0] not in ":：":
        return bool(_INLINE_HANDOVER.search(lead_in))
    if _HANDOVER.search(lead_in) or (_MATERIAL.search(lead_in) and not re.search(r"(?i)from now|rule|规", lead_in)):
        return True
    # A block below a colon is somebody else's, unless the lead-in claims it.
    return text[mark.end() :].lstrip(" ").startswith("\n") and not _OWN_WORDS.search(lead_in)


def _is_speech(quotation: str) -> bool:
    """A few words in quotation marks are a name or a title; more are somebody's speech."""
    is_long = len(quotation.split()) > 3 or sum(not character.isascii() for character in quotation) > 8
    return is_long or bool(re.match(r".(?:I\b|我)", quotation))
