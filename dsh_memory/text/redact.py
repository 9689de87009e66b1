"""Redaction of keys, tokens, passwords and phone numbers.

Every pattern starts at a literal or a boundary, and either bounds its repeats or cannot fail after one, so time is
linear. Each runs only on text that passes a cheap test, since every stored message and indexed passage comes here.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import cache

MARKER = "[redacted]"

_Span = tuple[int, int]
_Test = Callable[[re.Match[str]], bool]

# A marker counts as part of a word, so that one redaction does not open a boundary for the next.
_START = r"(?<![A-Za-z0-9_])(?<!redacted\])"
_TOKEN = r"""(?<![\w-])(?P<secret>
    (?:sk|rk)[-_](?=[\w-]{0,60}(?:\d|[a-z][A-Z]))(?![a-z]+-[a-z]+-[a-z]+-)[\w-]{16,}
  | (?:gh[pousr]|hf|npm|gsk|r8|whsec|shp(?:at|ss|ca)|do[opr]_v1|lin_api|ntn|sbp)_[A-Za-z0-9]{20,}
  | (?:github_pat_|glpat-|glrt-|pypi-Ag|xox[abeprs]-|xapp-\d|GOCSPX-|ya29\.|hvs\.|dckr_pat_|AGE-SECRET-KEY-)[\w-]{16,}
  | (?:xai|pplx|tvly|nvapi)-[A-Za-z0-9_]{24,}[\w-]*
  | (?:AKIA|ASIA)[A-Z0-9]{16,} | LTAI[A-Za-z0-9]{12,} | AKID[A-Za-z0-9]{28,} | AIza[\w-]{30,}
  | SG\.[\w-]{16,40}\.[\w-]{16,} | \d{8,10}:AA[\w-]{30,}
  | eyJ[\w-]{8,}\.[\w-]{2,}\.[\w-]*
)"""
# A key that was cut off has no END line, so the body is told by its shape.
_PRIVATE_KEY = r"""(?P<secret>-----BEGIN[A-Z0-9 ]{0,30}PRIVATE\ KEY(?:\ BLOCK)?-----
    (?:(?:\s|\\[rn]){0,40}(?:[A-Za-z0-9+/=]{16,}|(?:Proc-Type|DEK-Info|Version|Comment):[^\n\\]{0,80}))*
    (?:[\s\w+/=\\]{0,80}-----END[A-Z0-9 ]{0,30}PRIVATE\ KEY(?:\ BLOCK)?-----)?)"""
_URL_PASSWORD = r"://[^\s:/@]{0,100}:(?!\d{1,5}[/?#,])(?P<secret>[^\s/\"'<>]{1,200})@(?=[\w\[])"
_URL_TOKEN = r"://(?P<secret>[\w-]{24,200})@(?=\w)"
_WEBHOOK = r"""(?:hooks\.slack\.com/services/|discord(?:app)?\.com/api/webhooks/|/bot/v2/hook/|[?&]sig=|[?&]key=)
    (?P<secret>[\w/%+-]{20,})"""
_AUTHORIZATION = r"(?i:\bbearer|authorization[\"']?:\ ?[\"']?(?:basic|token))\ {1,4}(?P<secret>[\w.~+/-]{8,}=*)"
_BASIC_AUTH = r"\bcurl\b[^\n]{0,200}?\ (?:-u|--user)\ [\"']?[\w.@-]{1,60}:(?P<secret>[^\s\"']{1,200})"
_MYSQL = r"\bmysql(?:dump|admin)?\ [^\n]{0,120}?(?<=\ )-p[\"']?(?P<secret>[^\s\"']{3,200})"

_VALUE = r"""(?:(?P<quote>["'`“‘「])(?P<quoted>[^\n"'`”’」]{1,200})["'`”’」]
    | ["'`]?(?P<secret>(?=[!-~])[^\s"'`\x80-\U0010ffff]{1,200}))"""
_PASSWORD = r"pass(?:word|wd|phrase|code)|(?<![a-z])(?:pwd|pw)|(?<=_)pass"
_KEY = r"""(?:api|access|secret|private|app|auth|signing|encryption|license|master|account)[-_\ ]?key(?:_base)?
    | secret | token | credentials?"""
_HAN_PASSWORD = "密码|密碼|口令|验证码"
_HAN_KEY = "密钥|秘钥|密鑰|令牌"
_LABEL = rf"(?i:(?P<password>{_PASSWORD}|(?-i:\bPIN)(?:\ code|码)?|\bpin\ code|{_HAN_PASSWORD})|{_KEY}|{_HAN_KEY})"
_ASSIGNED = rf"{_LABEL}[\"'*]{{0,2}}[\ \t]{{0,8}}(?P<sign>:=|=>|=(?!=)|[:：](?:\*\*(?=\ ))?)[\ \t]{{0,8}}{_VALUE}"
_STATED = rf"""{_LABEL}(?i:
    (?:\ (?:for|to|of|on)(?:\ [\w.@'-]{{1,40}}){{1,4}}?)?
    (?P<verb>\ (?:is|was)(?:\ (?:now|still|just))?:?|'s|(?:\ is|\ was|\ has\ been)?(?:\ (?:changed|set|reset))?\ to)\ +
  | \ ?(?:[已就还也都现在经被我]{{0,4}}(?:是|为|為|(?:改|换|设|设置|重置|修改|更新)(?:成|为|為)了?))[:：]?\ ?
){_VALUE}"""
_ADJACENT = rf"{_LABEL}\ ?(?<![A-Za-z]){_VALUE}"

_PHONE = rf"""{_START}(?<![0-9A-Za-z][-./])(?<![#/=$¥])(?P<secret>
    (?:(?:\+|00)?86[-\ ]?)?1[3-9]\d(?:\d{{8}}|[-\ ]\d{{4}}[-\ ]\d{{4}})
  | \+[1-9](?:[-\ .]?\(\d{{1,4}}\)|[-\ .]?\d){{6,14}}
  | (?:1[-\ .])?(?:\([2-9]\d\d\)\ ?\d{{3}}[-\ .]|[2-9]\d\d-\d{{3}}-|[2-9]\d\d\.\d{{3}}\.)\d{{4}}
  | 0(?:10|2\d|[3-9]\d\d)-[2-9]\d{{6,7}}
)(?![A-Za-z0-9_]|[-.]\w|\[redacted)"""
# Bare digits are a phone number only when the text says so.
_NAMED_PHONE = r"""(?i:\b(?:(?:tele)?phone|mobile|cell|tel|whatsapp|(?:call|text|reach)\ (?:me|him|her|us)|my\ number)
    (?:\ (?:number|no\.?))?(?:\ (?:is|at|on))?|(?:电话|手机|座机)(?:号码?)?[是为]?)[\"':：=\ ]{0,4}
    (?!\d{4}-\d\d-\d\d)(?P<secret>\(?\d(?:[-\ ()]{0,2}\d){6,14})(?![\w:])"""
_OTHER_NUMBER = r"""(?i:\b(?:order|invoice|ticket|tracking|build|run|job|serial|id|sku|timestamp|size)
    (?:[\ _](?:number|no\.?|id))?(?:\ is)?|(?:订单|单号|编号|流水|工单|时间戳)号?[是为]?)[\"':：#\ ]{0,4}$"""

# What stands where a secret would: a variable, a call, a path, a mask, a type or a placeholder.
_REFERENCE = r"""(?:\$\{.*|\$\(.*|\$[A-Z_]+|\$[a-z_]+|%\w+%|%s|\{.*|<.*|[*xX.•_-]+|[~.]{0,2}/[\w./-]+|\w+://.*
    | [A-Za-z_][\w.]*[(\[].*|[A-Za-z_]+(?:\.[A-Za-z_]+)+|[A-Z]+(?:_[A-Z]+)+|\.env[\w.]*
    | (?i:your[-_].*|\w*(?:password|token|secret|key)|none|null|nil|true|false|str|string|bytes|int|required|optional
        |empty|1password|(?:bcrypt|argon2|sha-?|md|aes-?|base|utf-?|oauth|ed|rsa-?|[hre]s)\d{1,5}(?:id)?
        |\d{1,3}-?(?:bit|char|digit|byte)\w*))"""
_DESCRIPTION = r"""(?i:\w+(?:ed|ing|ly|able|ive|less|ous|ful)|wrong|right|(?:in)?correct|(?:in)?valid|weak|strong|long
    |short|blank|safe|(?:in)?secure|fine|ok|okay|good|bad|set|unset|reset|unknown|same|different|new|old|here|there|gone
    |lost|stolen|forgotten|hidden|broken|private|public|case-sensitive|random|simple|easy|hard|mandatory|temporary|it
    |this|that|what|mine|yours|not|below|above|elsewhere|vault|bitwarden|keychain|keepass|lastpass|stale|out|due|now
    |again|unique|plaintext|anyone|me|you|them|him|her|something|default|important|login|production|staging)"""


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.VERBOSE | re.ASCII)


_LONG_RUN = re.compile(r"[\w-]{16}", re.ASCII)
_DIGITS = re.compile(r"[0-9][-0-9 .()]{5}[-0-9 .()]*[0-9]")
_LABEL_HINT = re.compile("pass|pw|pin|key|secret|token|credential|密|口令|验证码|秘钥|令牌")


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
    if _LONG_RUN.search(text):
        yield from _find(_TOKEN, text)
        yield from _find(_WEBHOOK, text)
    if "private key" in lower:
        yield from _find(_PRIVATE_KEY, text, lambda match: len(match["secret"]) > 60)
    if "@" in text and "://" in text:
        yield from _find(_URL_PASSWORD, text, _is_literal)
        yield from _find(_URL_TOKEN, text)
    if "bearer" in lower or "authorization" in lower:
        yield from _find(_AUTHORIZATION, text, lambda match: _is_literal(match) and _is_mixed(match["secret"]))
    if " -" in text:
        yield from _find(_BASIC_AUTH, text, _is_literal)
        yield from _find(_MYSQL, text, _is_literal)
    if _LABEL_HINT.search(lower):
        yield from _find(_ASSIGNED, text, _is_assigned_secret)
        yield from _find(_STATED, text, _is_stated_secret)
        yield from _find(_ADJACENT, text, _is_adjacent_secret)
    if _DIGITS.search(text):
        yield from _find(_PHONE, text, _is_phone)
        yield from _find(_NAMED_PHONE, text)


def _find(pattern: str, text: str, test: _Test | None = None) -> Iterator[_Span]:
    position = 0
    while match := _compiled(pattern).search(text, position):
        start, end = _value_span(match)
        found = end > start and MARKER not in text[start:end] and (test is None or test(match))
        if not found:
            # What is no secret may hold the label of one, as in "token: password=…".
            position = max(start, match.start() + 1)
            continue
        # A value is judged by its first 200 characters, and goes whole.
        if end - start == 200 and (rest := _compiled(r"[!#-&(-_a-~]+").match(text, end)):
            end = rest.end()
        yield start, end
        position = end


def _value_span(match: re.Match[str]) -> _Span:
    if "quoted" not in match.re.groupindex:
        return match.span("secret")
    if match["quoted"]:
        return match.span("quoted")
    start, value = match.start("secret"), match["secret"]
    value = _compiled(r"[&;,](?=[\w-]{1,40}=)").split(value, maxsplit=1)[0]
    return start, start + len(value.rstrip(".,;:?)}"))


def _value(match: re.Match[str]) -> str:
    return match.string[slice(*_value_span(match))]


def _is_literal(match: re.Match[str]) -> bool:
    return not _compiled(_REFERENCE).fullmatch(_value(match))


def _is_mixed(value: str) -> bool:
    """Whether `value` is unlike a word: it has a digit, a symbol or a capital inside."""
    return bool(_compiled(r"[\d!@\#$%^&*+=]|[a-z][A-Z]").search(value.rstrip("!")))


def _is_key(value: str) -> bool:
    return len(value) >= 8 and value.isascii() and " " not in value and _is_mixed(value) and not _is_figure(value)


def _is_figure(value: str) -> bool:
    return bool(_compiled(r"[\d,._]{1,12}[kKmM]?|\d{4}-\d\d-\d\d.*").fullmatch(value))


def _ends_clause(match: re.Match[str]) -> bool:
    end = _value_span(match)[1]
    return not _compiled(r"\ (?!(?:and|but|so|btw|if)\b)[A-Za-z]").match(match.string, end)


def _is_assigned_secret(match: re.Match[str]) -> bool:
    if not _is_literal(match):
        return False
    if match["password"]:
        return match["sign"] == "=" or _is_password(match)
    value = _value(match)
    return _is_key(value) or (match["sign"] == "=" and value.isalpha() and value.isascii() and len(value) >= 12)


def _is_stated_secret(match: re.Match[str]) -> bool:
    if not _is_literal(match):
        return False
    if not match["password"]:
        return _is_key(_value(match))
    return _is_password(match) and (match["verb"] != " to" or bool(match["quoted"]) or _is_mixed(_value(match)))


def _is_password(match: re.Match[str]) -> bool:
    value = _value(match)
    if match["quoted"]:
        return True
    if len(value) < 4 or _compiled(_DESCRIPTION).fullmatch(value):
        return False
    return _is_mixed(value) or _ends_clause(match)


def _is_adjacent_secret(match: re.Match[str]) -> bool:
    """With nothing between label and value ("--password hunter2", "密码123456"), only its shape tells."""
    value = _value(match)
    if not (value[0].isalnum() and _is_literal(match) and _compiled(r"\d").search(value)):
        return False
    if match["password"]:
        return len(value) >= (4 if "PIN" in match["password"] else 6) and not _compiled(r"\d+[-.]\d").match(value)
    return len(value) >= 20 and _is_key(value)


def _is_phone(match: re.Match[str]) -> bool:
    number = match["secret"]
    if sum(map(str.isdigit, number)) < 9 or _compiled(r"\+\d+\.\d+").fullmatch(number):
        return False
    return not _compiled(_OTHER_NUMBER).search(match.string, max(0, match.start() - 30), match.start())
