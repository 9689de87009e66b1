"""Numbers that are written as words."""

from __future__ import annotations

_ONES = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_ONES += " seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
NUMBER_WORDS = {word: value for value, word in enumerate(_ONES.split())}
NUMBER_WORDS |= {word: 10 * value for value, word in enumerate(_TENS.split(), start=2)}

HAN_NUMERAL = "[零一二两三四五六七八九十][零一二两三四五六七八九十百千万]{0,8}"
_HAN_DIGITS = {digit: value for value, digit in enumerate("零一二三四五六七八九")} | {"两": 2}
_HAN_POWERS = {"十": 10, "百": 100, "千": 1000}


def number(word: str) -> int:
    """The value of digits, of a match of `HAN_NUMERAL`, or of English such as "a", "six" and "forty-two"."""
    if word.isdecimal():
        return int(word)
    if word[0] not in _HAN_DIGITS and word[0] not in _HAN_POWERS:
        return sum(NUMBER_WORDS.get(part, 1) for part in word.casefold().split("-"))
    total = digits = 0
    last_power = 1
    for character in word:
        if character in _HAN_DIGITS:
            digits = digits * 10 + _HAN_DIGITS[character]
            last_power = 1 if character == "零" else last_power
        elif character == "万":
            total, digits, last_power = (total + digits) * 10_000, 0, 10_000
        else:
            last_power = _HAN_POWERS[character]
            total, digits = total + (digits or 1) * last_power, 0
    # A last digit stands one place below the last power: 三千五 is 3500.
    return total + digits * max(last_power // 10, 1)
