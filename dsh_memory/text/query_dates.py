"""The days that a query names, in English or Chinese: "last week", "8 May", "上周三", "去年"."""

from __future__ import annotations

import calendar
import datetime as dt
import re
from collections.abc import Callable, Iterator
from functools import cache

Span = tuple[int, int]  # the first and last day, as ordinals
_Rule = Callable[[re.Match[str], dt.date], list[Span]]

_YEARS_BACK = 6  # a date without a year may mean any recent one
_MOST_DATES = 3
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_NUMBERS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_DIGITS = "零一二三四五六七八九"
_UNITS = {"天": "day", "周": "week", "星期": "week", "礼拜": "week", "月": "month", "年": "year"}
_DAYS_BACK = {
    **dict.fromkeys(("today", "tonight", "this morning", "this afternoon", "今天", "今日", "今早", "今晚"), 0),
    **dict.fromkeys(("yesterday", "last night", "昨天", "昨日", "昨晚"), 1),
    **dict.fromkeys(("day before yesterday", "前天"), 2),
    "大前天": 3,
}
_STEPS_BACK = {"this": 0, "这": 0, "本": 0, "今": 0, "last": 1, "上": 1, "去": 1, "上上": 2, "前": 2}

_MONTH = r"""(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?
    |sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b"""
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?\b"
_YEAR = r"(?P<year>(?:19|20)\d\d)(?!\d)"
_AND_YEAR = rf"(?:,?\ ?(?:of\ )?(?:{_YEAR}|(?P<step>last|this)\ year\b))?"
_WEEKDAY = r"(?P<weekday>(?:mon|tues|wednes|thurs|fri|satur|sun)day)\b"
_COUNT = "[0-9一二两三四五六七八九十]{1,3}"
_WEEK = "(?:周|星期|礼拜)"
_HINT = re.compile(rf"[0-9天日周月年期拜晚早]|\b(?:last|this|past|ago|tonight|{'|'.join(_MONTHS)})|day\b")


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
            rf"(?:{_YEAR}\ ?年|(?P<step>[今去前])年)?\ ?(?P<month>{_COUNT})\ ?月(?:\ ?(?P<day>{_COUNT})\ ?[日号])?",
            _calendar,
        ),
        (rf"{_YEAR}\ ?年", _calendar),
        (rf"\b(?:last|past)\ (?P<count>\d{{1,3}}|few|{'|'.join(_NUMBERS)})\ (?P<unit>day|week|month)s\b", _latest),
        (rf"(?:最近|过去|这|前)(?P<count>{_COUNT}|几)个?(?P<unit>天|{_WEEK}|月)", _latest),
        (rf"\b(?P<count>\d{{1,3}}|a|few|{'|'.join(_NUMBERS)})\ (?P<unit>day|week|month|year)s?\ ago\b", _ago),
        (rf"(?P<count>{_COUNT}|几)\ ?个?(?P<unit>天|{_WEEK}|月|年)[之以]?前", _ago),
        (rf"\b(?P<step>last|this)\ week(?:\ on|'s)?\ {_WEEKDAY}", _weekday),
        (rf"(?<!next\ )(?<!every\ )\b(?:(?:last|on)\ {_WEEKDAY}|last\ (?P<end>weekend))", _weekday),
        (rf"(?P<step>上上|[上这本]|(?<![下每个]))个?{_WEEK}(?:(?P<weekday>[一二三四五六日天])|(?P<end>末))", _weekday),
        (r"\b(?P<step>last|this)\ (?P<unit>week|month|year)\b", _period),
        (rf"(?P<step>上上|[上这本])个?(?P<unit>{_WEEK}|月)", _period),
        (r"(?P<step>[今去前])(?P<unit>年)", _period),
        ("|".join(map(re.escape, sorted(_DAYS_BACK, key=len, reverse=True))), _day),
    ]
    return [(re.compile(pattern, re.VERBOSE | re.ASCII), rule) for pattern, rule in rules]


def _number(word: str) -> int:
    if word.isdigit():
        return int(word)
    if word.isascii():
        return _MONTHS.index(word[:3]) + 1 if word[:3] in _MONTHS else 1 if word == "a" else _NUMBERS.index(word)
    tens, ten, ones = word.replace("两", "二").rpartition("十")
    return (10 * _DIGITS.index(tens or "一") if ten else 0) + _DIGITS.index(ones or "零")


def _calendar(match: re.Match[str], today: dt.date) -> list[Span]:
    named = match.groupdict()
    if named["year"]:
        years = [int(named["year"])]
    elif named.get("step"):
        years = [today.year - _STEPS_BACK[named["step"]]]
    else:
        years = [today.year - back for back in range(_YEARS_BACK)]
    if not named.get("month"):
        return [_whole("year", dt.date(years[0], 1, 1))]
    firsts = [dt.date(year, _number(named["month"]), 1) for year in years]
    if not named.get("day"):
        return [_whole("month", first) for first in firsts]
    return [(day, day) for day in _each(firsts, _number(named["day"]))]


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


def _unit(match: re.Match[str]) -> str:
    return _UNITS.get(match["unit"], match["unit"])


def _counts(match: re.Match[str]) -> tuple[int, int]:
    return (2, 6) if match["count"] in ("few", "几") else (_number(match["count"]),) * 2


def _latest(match: re.Match[str], today: dt.date) -> list[Span]:
    return [(_back(today, _unit(match), _counts(match)[1]).toordinal(), today.toordinal())]


def _ago(match: re.Match[str], today: dt.date) -> list[Span]:
    unit, (least, most) = _unit(match), _counts(match)
    slack = {"day": 0, "week": 4, "month": 18, "year": 183}[unit]  # "two weeks ago" is seldom 14 days exactly
    return [(max(_back(today, unit, most).toordinal() - slack, 1), _back(today, unit, least).toordinal() + slack)]


def _period(match: re.Match[str], today: dt.date) -> list[Span]:
    return [_whole(_unit(match), _back(today, _unit(match), _STEPS_BACK[match["step"]]))]


def _weekday(match: re.Match[str], today: dt.date) -> list[Span]:
    named = match.groupdict()
    name = named["weekday"] or "sat"
    weekday = _WEEKDAYS.index(name[:3]) if name.isascii() else min("一二三四五六日天".index(name), 6)
    if named.get("step"):
        day = today.toordinal() - today.weekday() - 7 * _STEPS_BACK[named["step"]] + weekday
    else:
        day = today.toordinal() - ((today.weekday() - weekday) % 7 or 7)
    days = [day]
    if match[0].startswith("last") and not named.get("step") and weekday < today.weekday():
        days.append(day - 7)  # to some it is the latest Monday, to others the Monday of last week
    return [(first, first + bool(named.get("end"))) for first in days if 0 < first < dt.date.max.toordinal()]


def _day(match: re.Match[str], today: dt.date) -> list[Span]:
    return [_whole("day", _back(today, "day", _DAYS_BACK[match[0]]))]
