"""Phone, card and identity numbers in a text."""

from __future__ import annotations

import re
from collections.abc import Iterator

# A marker counts as part of a word, so that one redaction does not open a boundary for the next.
_START = r"(?<![A-Za-z0-9_])(?<!redacted\])(?<![0-9A-Za-z][-./])(?<![#/$¥])"
_END = r"(?![A-Za-z0-9_]|[-.]\w|\[redacted)"
_PHONE = rf"""{_START}(?<!=)(?P<secret>
    (?:(?:\+|00)?86[-\ ]?)?1[3-9]\d(?:\d{{8}}|[-\ ]\d{{4}}[-\ ]\d{{4}})
  | \+[1-9](?:[-\ .]?\(\d{{1,4}}\)|[-\ .]?\d){{6,14}}
  | (?:1[-\ .])?(?:\([2-9]\d\d\)\ ?\d{{3}}[-\ .]|[2-9]\d\d-\d{{3}}-|[2-9]\d\d\.\d{{3}}\.)\d{{4}}
  | 0(?:10|2\d|[3-9]\d\d)-[2-9]\d{{6,7}}
){_END}"""
# Bare digits are a phone number only when the text says so.
_NAMED_PHONE = r"""(?i:\b(?:(?:tele)?phone|mobile|cell|tel|whatsapp|(?:call|text|reach)\ (?:me|him|her|us)|my\ number)
    (?:\ (?:number|no\.?))?(?:\ (?:is|at|on))?|(?:电话|手机|座机)(?:号码?)?[是为]?)[\"':：=\ ]{0,4}
    (?!\d{4}-\d\d-\d\d)(?P<secret>\(?\d(?:[-\ ()]{0,2}\d){6,14})(?![\w:])"""
_OTHER_NUMBER = r"""(?i:\b(?:order|invoice|ticket|tracking|build|run|job|serial|id|sku|timestamp|size)
    (?:[\ _](?:number|no\.?|id))?(?:\ is)?|(?:订单|单号|编号|流水|工单|时间戳)号?[是为]?)[\"':：#\ ]{0,4}$"""
_CARD = rf"""{_START}(?P<secret>(?:4\d|5[1-5]|2[2-7]|3[47]|6[025])\d\d
    (?:\d{{11,15}}|(?P<gap>[-\ ])(?:\d{{6}}(?P=gap)\d{{5}}
    | \d{{4}}(?:(?P=gap)\d{{4}}){{2}}(?:(?P=gap)\d{{3}})?))){_END}"""
_IDENTITY = rf"{_START}(?P<secret>[1-8]\d{{5}}(?:19|20)\d\d(?:0[1-9]|1[0-2])[0-3]\d{{4}}[\dXx]){_END}"
_DIGITS = re.compile(r"[0-9][-0-9 .()]{5}[-0-9 .()]*[0-9]")
_FLAGS = re.VERBOSE | re.ASCII


def spans(text: str) -> Iterator[tuple[int, int]]:
    if not _DIGITS.search(text):
        return
    yield from (found.span("secret") for found in re.finditer(_NAMED_PHONE, text, _FLAGS))
    for pattern, is_valid in ((_PHONE, _is_phone), (_CARD, _is_card), (_IDENTITY, _is_identity)):
        for found in re.finditer(pattern, text, _FLAGS):
            before = text[max(0, found.start() - 30) : found.start()]
            is_other = pattern is not _IDENTITY and re.search(_OTHER_NUMBER, before, _FLAGS)
            if is_valid(found["secret"]) and not is_other:
                yield found.span("secret")


def _is_phone(number: str) -> bool:
    """Not a decimal, an amount in thousands, or a size in whole mebibytes."""
    is_figure = re.fullmatch(r"\+\d+\.\d+|\+\d{1,3}(?:[ .]\d{3})+[ .]000", number)
    return sum(map(str.isdigit, number)) >= 9 and not is_figure and not (number.isdigit() and int(number) % 2**20 == 0)


def _is_card(number: str) -> bool:
    """Luhn's check."""
    digits = [int(digit) for digit in reversed(number) if digit.isdigit()]
    return (sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])) % 10 == 0


def _is_identity(number: str) -> bool:
    """The check of a Chinese identity number: ISO 7064, MOD 11-2."""
    return sum((int(c) if c.isdigit() else 10) << place for place, c in enumerate(reversed(number))) % 11 == 1
