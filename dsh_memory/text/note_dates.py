"""Dates in notes: relative ones become absolute, counted from the day on which they were said."""

from __future__ import annotations

import datetime as dt
import re
from collections.abc import Iterator

from dsh_memory.text.date_words import (
    COUNT,
    DAYS,
    HAN_COUNT,
    HAN_WEEK,
    HAN_WORD_START,
    MONTH,
    STEPS,
    WEEKDAY,
    month_of,
    unit_of,
    weekday_of,
)
from dsh_memory.text.numbers import number

ISO_DATE = re.compile(r"(?<![\d-])\d{4}-(?:0[1-9]|1[0-2])(?:-\d\d)?(?![\d-])")

_PART_OF_DAY = {
    "night": "night", "tonight": "night", "morning": "morning", "afternoon": "afternoon", "evening": "evening",
    "晚": "晚上", "早": "早上",
}  # fmt: skip

# A note is rewritten, so its guards are stricter than a query's: 以后/天天 and 说明/天数 hold no date.
_RELATIVE = re.compile(
    rf"""`[^`]*`|"[^"\n]*"|“[^”\n]*”|「[^」\n]*」|《[^》\n]*》
    |(?<![a-z0-9_/.-])(?:
        (?P<day>{"|".join(sorted(filter(str.isascii, DAYS), key=len, reverse=True)).replace(" ", "[ ]")})
            (?:[ ](?P<part>morning|afternoon|evening|night))?
      | (?<!the[ ])(?<!every[ ])(?<!each[ ])(?<!her[ ])(?<!his[ ])(?<!my[ ])(?<!their[ ])(?<!'s[ ])
            (?P<step>last|this|next)[ ](?:(?P<weekday>{WEEKDAY})|(?P<unit>week|month|year))(?![ ]of\b)
      | (?P<ago>{COUNT})[ ](?P<ago_unit>day|week|month|year)s?[ ]ago
      | (?P<ahead>{COUNT})[ ](?P<ahead_unit>day|week|month|year)s?[ ]from[ ](?:now|today)
    )(?![a-z0-9_/(-]|['’]s|\.\w)
    |{HAN_WORD_START}
        (?P<han_day>大前天|大后天|(?<![之以从此午点饭睡年月周天然最])[前后]天(?![性努培形养]|生(?![日病]))(?!天(?!气))
        |昨[天晚]|昨日(?!重现)|今(?:[天晚早]|日(?!头条))
        |(?<![说证聪文发透声表注])明[天早晚])
    |{HAN_WORD_START}(?<![每线以之向加路楼一剩如私脚成日文样上下])(?P<han_step>上上|下下|[上下这本])个?
        (?:{HAN_WEEK}(?P<han_weekday>[一二三四五六日天](?![次共直起定般些下样天]))
          |(?P<han_unit>月(?![球亮饼台子])|{HAN_WEEK}(?![末期围边年报会])))
    |{HAN_WORD_START}(?<![之以从说证聪文发透声表最然])(?P<han_year>[前去今明后])年(?![轻龄纪级薪会])
        (?:[ ]?(?P<han_month>{HAN_COUNT})[ ]?月份?(?:[ ]?(?P<han_date>{HAN_COUNT})[ ]?[日号])?)?
    |(?<![\d.每第几十百千万零点到至~一二两三四五六七八九-])(?![一二两三四五六七八九]{{2}})(?P<han_ago>{HAN_COUNT})
        [ ]?(?P<han_ago_unit>天|个?{HAN_WEEK}|个月|年)[以之]?前(?![端台的往])
    """,
    re.IGNORECASE | re.VERBOSE | re.ASCII,
)
_CALENDAR = re.compile(
    rf"""\b(?:(?P<before>\d\d?)(?:st|nd|rd|th)?[ ](?:of[ ])?)?(?P<month>{MONTH})\b
        (?:\.?[ ](?:the[ ])?(?P<after>\d\d?)(?:st|nd|rd|th)?\b)?(?:,?[ ](?P<year>\d{{4}}))?
    |(?:(?P<han_year>\d{{4}})[ ]?年[ ]?)?(?P<han_month>{HAN_COUNT})[ ]?月(?:[ ]?(?P<han_day>{HAN_COUNT})[ ]?[日号])?
    |\b(?P<weekday>{WEEKDAY})\b|{HAN_WEEK}(?P<han_weekday>[一二三四五六日天])
    |\bin[ ](?P<count>{COUNT})[ ](?P<unit>day|week|month|year)s?\b
    |(?P<han_count>{HAN_COUNT})[ ]?个?(?P<han_unit>天|周|星期|月|年)[以之]?后
    """,
    re.IGNORECASE | re.VERBOSE | re.ASCII,
)
_HAS_PREPOSITION = re.compile(
    r"\b(?:on|in|by|since|until|till|from|before|after|for|of|to|than|through|is|was|due|starting|as|early|late)\s+$",
    re.IGNORECASE,
)
# In a rule, "yesterday" is whichever day came before: "every morning, summarise what happened yesterday".
_HABIT = re.compile(
    r"\b(?:whenever|always|(?:every|each) (?:day|morning|evening|night|time)|daily)\b|每[天日次晚早]|总是",
    re.IGNORECASE,
)
_VAGUE = re.compile(r"(?:about|around|over|nearly|almost|or|to|half|twenty|thirty|大约|大概|约)[ -]?$", re.IGNORECASE)


def resolve(text: str, said: dt.date) -> str:
    """`text` with its relative dates in ISO form. Habits, quoted text and dates with two readings stay as they are."""

    def absolute(match: re.Match[str]) -> str:
        before = text[max(0, match.start() - 80) : match.start()]
        clause = re.split(r"[.;。；]", before)[-1]
        readings = _readings(match, said)
        is_title = match[0][0].isupper() and bool(re.search(r"\w $", before))
        if len(readings) != 1 or is_title or _HABIT.search(clause) or _VAGUE.search(before):
            return match[0]
        if match[0].isascii():
            return _in_english(match, readings[0], before)
        return _in_chinese(match, readings[0], before)

    return _RELATIVE.sub(absolute, text)


def event_day(text: str, said: dt.date) -> dt.date:
    """The one day, up to `said`, that a resolved note names; else `said`."""
    named = {day for found in ISO_DATE.findall(re.sub(r"week of \S+|\S{10} ?那周", "", text)) if (day := _day(found))}
    past = [day for day in named if day <= said]
    return past[0] if len(past) == 1 else said


def meant_dates(text: str, said: dt.date) -> set[str]:
    """Every ISO day, month or year that the dates in `text` can be read as."""
    meant = set(ISO_DATE.findall(text))
    for match in _RELATIVE.finditer(text):
        meant.update(_readings(match, said))
    for match in _CALENDAR.finditer(_RELATIVE.sub(" ", text)):
        meant.update(_calendar_readings(match, said))
    return meant


def _day(iso: str) -> dt.date | None:
    try:
        return dt.date.fromisoformat(iso)
    except ValueError:
        return None


def _readings(match: re.Match[str], said: dt.date) -> list[str]:
    if word := match["day"] or match["han_day"]:
        return [_shift(said, DAYS[word.casefold()], "day")]
    if match["han_year"]:
        year = _shift(said, STEPS[match["han_year"]], "year")
        parts = [f"{number(part):02}" for part in (match["han_month"], match["han_date"]) if part]
        return ["-".join([year, *parts])]
    if count := match["ago"] or match["han_ago"]:
        return [_count_from(said, -number(count), unit_of(match["ago_unit"] or match["han_ago_unit"]))]
    if match["ahead"]:
        return [_count_from(said, number(match["ahead"]), unit_of(match["ahead_unit"]))]
    if not (word := match["step"] or match["han_step"]):
        return []
    step = STEPS[word.casefold()]
    if unit := match["unit"] or match["han_unit"]:
        return [_shift(said, step, unit_of(unit))]
    offset = weekday_of(match["weekday"] or match["han_weekday"]) - said.weekday()
    offsets = {offset + 7 * step}
    if match["weekday"]:
        # On a Tuesday, "next Friday" is three days off for some speakers and ten for others.
        offsets.add({-1: -(-offset % 7 or 7), 0: offset % 7, 1: offset % 7 or 7}[step])
    return [_shift(said, days, "day") for days in sorted(offsets)]


def _calendar_readings(match: re.Match[str], said: dt.date) -> Iterator[str]:
    if match["weekday"] or match["han_weekday"]:
        ahead = (weekday_of(match["weekday"] or match["han_weekday"]) - said.weekday()) % 7
        yield from (_shift(said, days, "day") for days in (ahead, ahead - 7))
    elif count := match["count"] or match["han_count"]:
        yield _count_from(said, number(count), unit_of(match["unit"] or match["han_unit"]))
    else:
        month = month_of(match["month"] or match["han_month"])
        day = match["before"] or match["after"] or match["han_day"]
        year = match["year"] or match["han_year"]
        other_year = said.year + (1 if (month, number(day or "31")) < (said.month, said.day) else -1)
        for candidate in [year] if year else [said.year, other_year]:
            yield f"{candidate}-{month:02}" + (f"-{number(day):02}" if day else "")


def _count_from(said: dt.date, count: int, unit: str) -> str:
    return _shift(said, 7 * count, "day") if unit == "week" else _shift(said, count, unit)


def _shift(said: dt.date, count: int, unit: str) -> str:
    """The day, month or year `count` units from `said`; for a week, its Monday."""
    if unit == "year":
        return str(said.year + count)
    if unit == "month":
        year, month = divmod(said.year * 12 + said.month - 1 + count, 12)
        return f"{year}-{month + 1:02}"
    return (said + dt.timedelta(days=count if unit == "day" else 7 * count - said.weekday())).isoformat()


def _in_english(match: re.Match[str], date: str, before: str) -> str:
    preposition = "on" if len(date) == 10 else "in"
    if (match["unit"] or "").casefold() == "week":
        preposition, date = "in", f"the week of {date}"
    elif match["day"] and (part := _PART_OF_DAY.get((match["part"] or match["day"]).casefold().split()[-1])):
        date = f"the {part} of {date}"
    is_subject = re.compile(r" (?:is|was)\b").match(match.string, match.end()) and not before.strip()
    words = date if is_subject or _HAS_PREPOSITION.search(before) else f"{preposition} {date}"
    return words[0].upper() + words[1:] if match[0][0].isupper() else words


def _in_chinese(match: re.Match[str], date: str, before: str) -> str:
    if match["han_unit"] and unit_of(match["han_unit"]) == "week":
        date += " 那周"
    elif match["han_day"] and (part := _PART_OF_DAY.get(match["han_day"][-1])):
        date += f" {part}"
    elif len(date) == 4:
        date += " 年"
    after = match.string[match.end() : match.end() + 1]
    return " " * before[-1:].isalnum() + date + " " * (after.isalnum() and date[-1].isdigit())
