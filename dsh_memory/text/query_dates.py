"""The days that a query names, in English or Chinese: "last week", "8 May", "上周三", "去年"."""

from __future__ import annotations

import calendar
import datetime as dt
import re
from collections.abc import Callable, Iterator
from functools import cache

from dsh_memory.text.date_words import (
    COUNT,
    DAYS,
    HAN_COUNT,
    HAN_WEEK,
    HAN_WORD_START,
    MONTH,
    MONTHS,
    STEPS,
    WEEKDAY,
    month_of,
    unit_of,
    weekday_of,
)
from dsh_memory.text.numbers import number

Span = tuple[int, int]  # the first and last day, as ordinals
_Rule = Callable[[re.Match[str], dt.date], list[Span]]

_YEARS_BACK = 6  # a date without a year may mean any recent one
_MOST_DATES = 3

_DAYS_AGO = {word.removeprefix("the "): -ahead for word, ahead in DAYS.items() if ahead <= 0}
_MONTH = rf"(?P<month>{MONTH})\b"
_WEEKDAY = rf"(?P<weekday>{WEEKDAY})\b"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?\b"
_YEAR = r"(?P<year>(?:19|20)\d\d)(?!\d)"
_AND_YEAR = rf"(?:,?\ ?(?:of\ )?(?:{_YEAR}|(?P<step>last|this)\ year\b))?"
_WORD_END = "(?!(?<=周)[期围边]|(?<=月)[球亮饼]|(?<=年)[轻龄份])"  # nor end inside one: 这/周围, 减去/年龄
_HINT = re.compile(rf"[0-9天日周月年期拜晚早]|\b(?:last|this|past|ago|tonight|{'|'.join(MONTHS)})|day\b")


def named_days(text: str, today: dt.date) -> tuple[list[Span], list[str]]:
    """The spans that `text` names, and the words that name them. `text` is normalised and Simplified."""
    spans: list[Span] = []
    phrases: list[str] = []
    text = text.lower()
    for pattern, rule in _rules() if _HINT.search(text) else ():
        while len(phrases) < _MOST_DATES and (match := pattern.search(text)):
            text = f"{text[: match.start()]}|{text[match.end() :]}"
            try:
                spans += rule(match, today)
            except (ValueError, OverflowError):  # 30 February, or before the year 1
                continue
            phrases.append(match[0])
    return spans, phrases


@cache
def _rules() -> list[tuple[re.Pattern[str], _Rule]]:
    """The more specific come first."""
    rules: list[tuple[str, _Rule]] = [
        (rf"(?<!\d){_YEAR}[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)(?!\d)", _calendar),
        (rf"\b{_DAY}\ (?:of\ )?{_MONTH}{_AND_YEAR}", _calendar),
        (rf"\b{_MONTH}\.?\ {_DAY}{_AND_YEAR}", _calendar),
        (rf"\b(?:in|of|during|last|early|late|mid|(?=\w+,?\ (?:19|20)\d\d))[-\ ]?{_MONTH}{_AND_YEAR}", _calendar),
        (rf"\b(?:in|of|during|spring|summer|autumn|fall|winter)\ {_YEAR}", _calendar),
        (
            rf"(?:{_YEAR}\ ?年|(?P<step>[今去前])年)?\ ?(?P<month>{HAN_COUNT})\ ?月"
            rf"(?:\ ?(?P<day>{HAN_COUNT})\ ?[日号])?",
            _calendar,
        ),
        (rf"{_YEAR}\ ?年", _calendar),
        (rf"\b(?:last|past)\ (?P<count>few|{COUNT})\ (?P<unit>day|week|month)s\b", _latest),
        (rf"(?:最近|过去|这|前)(?P<count>{HAN_COUNT}|几)个?(?P<unit>天|{HAN_WEEK}|月)", _latest),
        (rf"\b(?P<count>few|{COUNT})\ (?P<unit>day|week|month|year)s?\ ago\b", _ago),
        (rf"(?P<count>{HAN_COUNT}|几)\ ?个?(?P<unit>天|{HAN_WEEK}|月|年)[之以]?前(?!往|端(?!口))", _ago),
        (rf"\b(?P<step>last|this)\ week(?:\ on|'s)?\ {_WEEKDAY}", _weekday),
        (rf"(?<!next\ )(?<!every\ )\b(?:(?:last|on)\ {_WEEKDAY}|last\ (?P<end>weekend))", _weekday),
        (
            rf"(?P<step>上上|[上这本]|(?<![上下每个]))个?{HAN_WEEK}(?:(?P<weekday>[一二三四五六日天])"
            "|(?P<end>末))",
            _weekday,
        ),
        (r"\b(?P<step>last|this)\ (?P<unit>week|month|year)\b", _period),
        (rf"(?P<step>上上|[上这本])个?(?P<unit>{HAN_WEEK}|月)", _period),
        (r"(?P<step>[今去前])(?P<unit>年)", _period),
        ("|".join(map(re.escape, sorted(_DAYS_AGO, key=len, reverse=True))), _day),
    ]
    return [(re.compile(f"{HAN_WORD_START}(?:{form}){_WORD_END}", re.VERBOSE | re.ASCII), rule) for form, rule in rules]


def _calendar(match: re.Match[str], today: dt.date) -> list[Span]:
    named = match.groupdict()
    if named["year"]:
        years = [int(named["year"])]
    elif named.get("step"):
        years = [today.year + STEPS[named["step"]]]
    else:
        years = [today.year - back for back in range(_YEARS_BACK)]
    if not named.get("month"):
        return [_whole("year", dt.date(years[0], 1, 1))]
    firsts = [dt.date(year, month_of(_range(named["month"])[0]), 1) for year in years]
    if not named.get("day"):
        return [_whole("month", first) for first in firsts]
    return [(day, day) for day in _each(firsts, number(_range(named["day"])[0]))]


def _each(months: list[dt.date], day: int) -> Iterator[int]:
    return (
        month.toordinal() + day - 1 for month in months if 1 <= day <= calendar.monthrange(month.year, month.month)[1]
    )


def _whole(unit: str, day: dt.date) -> Span:
    """The day, week, month or year that `day` lies in."""
    if unit == "year":
        return dt.date(day.year, 1, 1).toordinal(), dt.date(day.year, 12, 31).toordinal()
    before, length = {
        "day": (0, 1),
        "week": (day.weekday(), 7),
        "month": (day.day - 1, calendar.monthrange(day.year, day.month)[1]),
    }[unit]
    return day.toordinal() - before, day.toordinal() - before + length - 1


def _back(today: dt.date, unit: str, count: int) -> dt.date:
    if unit in ("day", "week"):
        return today - dt.timedelta(count * (7 if unit == "week" else 1))
    year, month = divmod(today.year * 12 + today.month - 1 - count * (12 if unit == "year" else 1), 12)
    return dt.date(year, month + 1, min(today.day, 28))


def _counts(match: re.Match[str]) -> tuple[int, int]:
    least, most = ("2", "6") if match["count"] in ("few", "几") else _range(match["count"])
    return number(least), number(most)


def _range(count: str) -> tuple[str, str]:
    """两三 is "two or three", not 23."""
    return (count[0], count[1]) if len(count) == 2 and not count.isascii() and "十" not in count else (count, count)


def _latest(match: re.Match[str], today: dt.date) -> list[Span]:
    return [(_back(today, unit_of(match["unit"]), _counts(match)[1]).toordinal(), today.toordinal())]


def _ago(match: re.Match[str], today: dt.date) -> list[Span]:
    unit, (least, most) = unit_of(match["unit"]), _counts(match)
    slack = {"day": 0, "week": 4, "month": 18, "year": 183}[unit]  # "two weeks ago" is seldom 14 days exactly
    return [(max(_back(today, unit, most).toordinal() - slack, 1), _back(today, unit, least).toordinal() + slack)]


def _period(match: re.Match[str], today: dt.date) -> list[Span]:
    return [_whole(unit_of(match["unit"]), _back(today, unit_of(match["unit"]), -STEPS[match["step"]]))]


def _weekday(match: re.Match[str], today: dt.date) -> list[Span]:
    named = match.groupdict()
    weekday = weekday_of(named["weekday"] or "sat")
    if named.get("step"):
        day = today.toordinal() - today.weekday() + 7 * STEPS[named["step"]] + weekday
    else:
        day = today.toordinal() - ((today.weekday() - weekday) % 7 or 7)
    days = [day]
    if match[0].startswith("last") and not named.get("step") and weekday < today.weekday():
        days.append(day - 7)  # to some it is the latest Monday, to others the Monday of last week
    return [(first, first + bool(named.get("end"))) for first in days if 0 < first < dt.date.max.toordinal()]


def _day(match: re.Match[str], today: dt.date) -> list[Span]:
    return [_whole("day", _back(today, "day", _DAYS_AGO[match[0]]))]
