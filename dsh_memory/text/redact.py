"""Redaction of keys, tokens, passwords, personal numbers and what the user marks as private.

A secret is known by its own form, by its place in a URL or a command, or by a label. The more loosely a label is tied
to a value, the more the value must look like a secret.

Every pattern starts at a literal or a boundary, and either bounds its repeats or cannot fail after one, so time is
linear. Each runs only on text that passes a cheap test, since every stored message and indexed passage comes here.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache

from dsh_memory.text import personal_numbers
from dsh_memory.text.secret_values import is_code, is_description, is_mixed, is_phrase, is_random, is_stand_in

MARKER = "[redacted]"

_Span = tuple[int, int]

_TOKEN = r"""(?<![\w-])(?P<secret>
    (?:sk|rk)[-_](?=[\w-]{0,60}?[A-Za-z0-9]{12})
        (?=[\w-]{0,60}(?:\d|[a-z][A-Z]))(?![a-z]+-[a-z]+-[a-z]+-)[\w-]{16,}
  | (?:gh[pousr]|hf|npm|gsk|r8|whsec|shp(?:at|ss|ca)|do[opr]_v1|lin_api|ntn|sbp)_[A-Za-z0-9]{20,}
  | (?:github_pat_|glpat-|glrt-|pypi-Ag|xox[abeprs]-|xapp-\d|GOCSPX-|ya29\.|hvs\.|dckr_pat_|AGE-SECRET-KEY-)[\w-]{16,}
  | (?:xai|pplx|tvly|nvapi)-[A-Za-z0-9_]{24,}[\w-]*
  | (?:AKIA|ASIA)[A-Z0-9]{16,} | LTAI[A-Za-z0-9]{12,} | AKID[A-Za-z0-9]{28,} | AIza[\w-]{30,}
  | SG\.[\w-]{16,40}\.[\w-]{16,} | \d{8,10}:AA[\w-]{30,}
  | eyJ[\w-]{8,}\.[\w-]{2,}\.[\w-]*
)"""
# A key that was cut off has no END line, so the body is told by its shape. Its lines may be quoted, or in a diff.
_PRIVATE_KEY = r"""(?P<secret>-----BEGIN[A-Z0-9 ]{0,30}PRIVATE\ KEY(?:\ BLOCK)?-----(?=[\s\S]{40})
    (?:(?:[-\s>\#"',]|\+\s|\\[rn]){0,40}(?:[A-Za-z0-9+/=]{16,}|(?:Proc-Type|DEK-Info|Version|Comment):[^\n\\]{0,80}))+
    (?:[-\s\w+/=\\>\#"',]{0,80}?-----END[A-Z0-9 ]{0,30}PRIVATE\ KEY(?:\ BLOCK)?-----)?)"""
_URL_PASSWORD = r"://[^\s:/@]{0,100}:(?!\d{1,5}(?:[,?\#]|/[a-z@_/.-]))(?P<secret>[^\s\"'<>]{1,200})@(?=[\w\[])"
_URL_TOKEN = r"://(?P<secret>[\w-]{24,200})@(?=\w)"
_WEBHOOK = r"""(?:hooks\.slack\.com/services/|discord(?:app)?\.com/api/webhooks/|/bot/v2/hook/|[?&]sig=|[?&]key=)
    (?P<secret>[\w/%+-]{20,})"""
# What comes just before a password in a command or a call. To most commands, -p is a port or a path.
_COMMAND = r"""\bcurl\b[^\n]{0,200}?\ (?:-u|--user)\ [\"']?[\w.@-]{1,60}:
  | \bmysql(?:dump|admin)?\ (?:[^\n]{0,120}?\ )?-p(?=\S)
  | \b(?:sshpass|login|mongo(?:sh|dump|restore)?)\ (?:(?:-\S{1,40}\ )?\S{1,80}\ )??(?:-\S{1,40}\ \S{1,80}\ ){0,5}?-p\ ?
  | \bredis-cli\ (?:[^\n|;&]{0,120}?\ )??-a\ | (?i:\bidentified\ (?:with\ \w{1,40}\ )?by)\ (?=["'])
  | \becho\ (?=\S{1,200}\ ?\|\ ?(?:sudo\ -S|[^\n|]{0,120}--password-stdin))
  | \bauth=\(["'][\w.@-]{1,60}["'],\ ?(?=["'])"""
_BEFORE_LABEL = (
    r"(?<!\S)[`\"']?(?P<secret>[!\#-&(-_a-~]{6,200})[`\"']?\ (?:as|is)\ (?:the|my)\ (?:\w{1,20}\ )?password\b"
)
_COOKIES = r"(?i:\bcookie)[\"']?:\ ?[\"']?(?P<secret>[\w.-]{1,80}=[^\s\"';]*(?:;\ ?[\w.-]{1,80}=[^\s\"';]*)*)"

_LABEL = r"""(?i:(?P<password>pass(?:word|wd|phrase|code)|(?<![a-z])(?:pwd|pw)|(?<=_)pass(?![a-z])
        |(?-i:(?<=[a-z])P(?:ass|wd)(?![a-z]))|密码|密碼|口令|验证码|授权码)
  | (?P<pin>(?-i:\bPIN\b)(?:\ code|码)?|\bpin\ code)
  | (?P<key>(?:api|access|secret|private|app|auth|signing|encryption|license|master|account)[-_\ ]?key(?:_base)?
        |secret|token|credentials?|bearer|authorization|密钥|秘钥|密鑰|令牌)
  | (?P<maybe_password>pass\b|psk\b|\blogin\b)
  | key(?![a-z])|auth\b
)(?P<suffix>(?:(?<=\w)[_-]?[A-Za-z0-9]){0,30})"""
# Between a label and its value: an assignment, a statement in words, or mere punctuation.
_TIE = r"""(?P<sign>[\\"'`*\])]{0,4}(?::\ ?[\w\[\]&|.]{1,30}(?=\ =\ ))?[\ \t]{0,8}
        (?::=|=>|=(?!=)|[:：](?![:\n])(?:\*\*(?=\ ))?)[\ \t]{0,8}(?i:(?:basic|token|bearer)\ )?
      | >(?=[^<\s]{1,200}</) | [\\"',]{0,3}\s{1,40}[\\"']{0,2}value[\\"']{0,2}[:=]\ ?)
  | (?P<verb>(?i:(?:\ (?:for|to|of|on)(?:\ [\w.@'-]{1,40}){1,4}?)?
        (?:\ (?:is|was)(?:\ (?:now|still|just))?:?|'s|(?:\ is|\ was|\ has\ been)?\ (?:changed|set|reset)\ to)\ +)
      | \ ?[已就还也都现在经被我]{0,4}(?:是|为|為|用|(?:改|换|设|设置|重置|修改|更新)(?:成|为|為)了?)[:：]?\ ?)
  | (?P<loose>(?:["'],\ ?|\(|\ (?:\|\||\?\?|or)\ )(?=["'])
      | (?:\ to|\ [-/|]|\ \w{1,40}\ /)?\  | :\s{1,40} | (?<![!-~]))"""
# A value ends at the quote that it began with, or else at a space, a quote, a closing tag or the next parameter.
_VALUE = r"""(?P<quote>\\?["'`])(?P<quoted>(?:(?!(?P=quote))[^\n]){1,200})(?P=quote)
  | [“‘「](?P<wide>[^\n”’」]{1,200})[”’」]
  | ["'`]?(?P<bare>(?:(?!</|\\[n"]|[&;,][A-Za-z][a-z_]{2,20}(?:[A-Z]\w{1,9})?=)[!\#-&(-_a-~]){1,200})"""
_STAGE = r"(?i:_?(?:prod(?:uction)?|stag(?:e|ing)|dev|test|old|new|\d))"  # other suffixes name something about it
_REACH = 50  # of a label, in characters, for a value that is plainly random
_WORD = r"(?<![!\#-&*-+\--9?-Z^_a-z~])[!\#-&*-+\--9=?-Z^_a-z~]{10,}"

_LONG_RUN = re.compile(r"[\w-]{16}", re.ASCII)
_LABEL_HINT = re.compile("pass|pw|pin|key|secret|token|credential|bearer|auth|login|psk|密|口令|码|秘钥|令牌")
_PRIVATE_TAG = re.compile("<(/?)private>", re.IGNORECASE)


@cache
def _compiled(pattern: str, flags: int = re.ASCII) -> re.Pattern[str]:
    return re.compile(pattern, re.VERBOSE | flags)


def redact(text: str) -> str:
    """`text` with each secret replaced by `MARKER`. Redacting the result again changes nothing."""
    while spans := sorted(_secrets(text)):
        pieces, done = [], 0
        for start, end in spans:
            if start >= done:
                pieces += [text[done:start], MARKER]
            done = max(done, end)
        text = "".join(pieces) + text[done:]
    return text


def _secrets(text: str) -> Iterator[_Span]:
    lower = text.lower()
    if "<private>" in lower:
        yield from _private(text)
    if _LONG_RUN.search(text):
        yield from _find(_TOKEN, text)
        yield from _find(_WEBHOOK, text)
    if "private key" in lower:
        yield from _find(_PRIVATE_KEY, text)
    if "@" in text and "://" in text:
        yield from _find(_URL_PASSWORD, text)
        yield from _find(_URL_TOKEN, text)
    if "cookie" in lower:
        yield from (
            span for span in _find(_COOKIES, text) if _LONG_RUN.search(text, *span) or is_random(text[slice(*span)])
        )
    if " -" in text or "identified" in lower or "auth=" in text:
        values = (_value(text, found.end()) for found in _compiled(_COMMAND).finditer(text))
        yield from (span for span, _ in values if span[1] - span[0] > 2 and _is_literal(text[slice(*span)]))
    if " password" in text:
        yield from (span for span in _find(_BEFORE_LABEL, text) if is_mixed(text[slice(*span)]))
    if _LABEL_HINT.search(lower):
        yield from _labelled(text)
    yield from personal_numbers.spans(text)


def _private(text: str) -> Iterator[_Span]:
    opened = []
    for tag in _PRIVATE_TAG.finditer(text):
        if not tag[1]:
            opened.append(tag.start())
        elif opened:
            yield opened.pop(), tag.end()
    # Without its closing tag it holds to the end. Apple's logs print the same tag in the place of each value.
    opening = _compiled(r"(?m)^.{9}\s*\S|.{9}\w" + (r"|.{9}\ +\w" if len(opened) == 1 else ""), 0)
    yield from ((start, len(text)) for start in opened if opening.match(text, start))


def _find(pattern: str, text: str) -> Iterator[_Span]:
    return (found.span("secret") for found in _compiled(pattern).finditer(text) if _is_literal(found["secret"]))


def _is_literal(value: str) -> bool:
    return bool(value) and MARKER[:-1] not in value and not is_stand_in(value)


def _value(text: str, position: int) -> tuple[_Span, bool]:
    """The value that starts at `position`, which may be empty, and whether it is in quotes."""
    found = _compiled(_VALUE).match(text, position)
    if found and found["bare"]:
        return (found.start("bare"), found.start("bare") + len(found["bare"].rstrip(".,;:?)}"))), False
    return (found.span(found.lastgroup or 0), True) if found else ((position, position), False)


def _labelled(text: str) -> Iterator[_Span]:
    done = 0
    for label in _compiled(_LABEL).finditer(text):
        if label.end() <= done:
            continue
        tie = _compiled(_TIE).match(text, label.end())
        (start, end), is_quoted = _value(text, tie.end()) if tie else ((0, 0), False)
        if tie and _is_secret(label, tie, text[start:end], is_quoted):
            # A value is judged by its first 200 characters, and goes whole.
            rest = end - start > 190 and not is_quoted and _compiled(r"[!\#-&(-_a-~]*").match(text, end)
            yield start, (done := rest.end() if rest else end)
        elif (label["password"] or label["key"]) and not label["suffix"]:
            yield from _random_near(text, label)


def _is_secret(label: re.Match[str], tie: re.Match[str], value: str, is_quoted: bool) -> bool:
    if not _is_literal(value) or (not is_quoted and is_code(value)):
        return False
    is_tied, is_one_word = bool(tie["sign"] or tie["verb"]), value.isascii() and " " not in value
    if label["pin"]:  # in code, a shorter one is a chip's
        return value.isdecimal() and len(value) >= 4
    if label["password"] and is_tied and (not label["suffix"] or _compiled(_STAGE).fullmatch(label["suffix"])):
        return _is_password(label, tie, value, is_quoted)
    if not is_one_word or re.match(r"[a-z_-]{4,}=\w", value):
        return False
    if label["password"] or label["maybe_password"]:
        is_figure = not re.search("[A-Za-z]", value) and bool(label["suffix"] or not label["password"] or "-" in value)
        return len(value) >= 6 and is_mixed(value) and not is_figure and not (label["suffix"] and is_code(value))
    if label["key"] and is_tied and not label["suffix"]:
        is_made_up = is_mixed(value) or (len(value) >= 11 and (is_quoted or tie[0] == "="))
        is_name = is_phrase(value) and ("secret" not in label["key"].lower() or not is_mixed(value))
        is_name |= label["key"].lower() in value.lower() and value.isalpha() and not (is_quoted or label[0].isupper())
        return len(value) >= 8 and is_made_up and not is_name and not re.fullmatch(r"[\d,_]+[kKmM]?", value)
    return len(value) >= 16 and is_random(value) and not re.search(r"[{(:]|^(?:[a-z]{3,}[-_/]){2}", value)


def _is_password(label: re.Match[str], tie: re.Match[str], value: str, is_quoted: bool) -> bool:
    """Whether what is assigned to a password, or said to be one, is one. A word may be."""
    if is_quoted:  # unless it is a caption, such as "Forgot your password?"
        return not re.search(r"(?i)(?:^|\s)passwords?(?:$|[\s?.!:])|密码|^[,)+]? ", value)
    if len(value) < 4 or (value.lower() == label["password"].lower() and not label["password"].isupper()):
        return False
    if is_mixed(value) or (tie[0] == "=" and label["password"].isupper()):
        return True
    rest = label.string[tie.end() + len(value) : tie.end() + len(value) + 8]
    goes_on = re.match(r" (?!(?:and|but|so|btw|if)\b)[^\s#]" if tie["verb"] else r"[,;)]| [^\s#]|:", rest)
    return not goes_on and not is_description(value) and not (tie[0].endswith("= ") and _is_variable(label, value))


def _is_variable(label: re.Match[str], word: str) -> bool:
    """Of the word in `password = word`. A settings file has no declaration, indent or dot, and says the word once."""
    before = label.string[max(label.start() - 40, 0) : label.start()]
    around = label.string[max(label.start() - 400, 0) : label.end() + 400]
    is_statement = re.search(r"(?:[.$>\t]|  |\b(?:const|let|var|[Ss]tring) )\w*\Z", before)
    return bool(is_statement or len(word) < 6 or around.count(word) > 1 or _LABEL_HINT.search(word.lower()))


def _random_near(text: str, label: re.Match[str]) -> Iterator[_Span]:
    """With small and capital letters, so that commits and UUIDs stay."""
    start = max(label.start() - _REACH, 0)
    start = max(start, text.rfind("\n", start, label.start()))
    for found in _compiled(_WORD).finditer(text, start, label.end() + _REACH + 200):
        word = found[0].rstrip(".?")
        if found.start() > label.end() + _REACH or "\n" in text[label.end() : found.start()]:
            return
        changes = len(re.findall(r"[a-z]\d*[A-Z]|[A-Za-z]\d+(?=[A-Za-z])", word))
        is_plain = (
            changes >= (2 if re.search(r"\d", word) else 3)
            and word.lower() != word != word.upper()
            and not re.search(r"\.|//|=.{3}", word)
        )
        if (
            is_plain
            and is_random(word)
            and not _compiled(_LABEL).search(word)
            and not text.startswith("(", found.end())
        ):
            yield found.start(), found.start() + len(word)
