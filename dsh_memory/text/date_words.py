"""The English and Chinese words for dates, shared by the parser of notes and the parser of queries."""

from __future__ import annotations

from dsh_memory.text.numbers import NUMBER_WORDS, number

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
# How many days, or units, from now.
DAYS = {
    "the day before yesterday": -2, "yesterday": -1, "last night": -1, "today": 0, "tonight": 0, "this morning": 0,
    "this afternoon": 0, "this evening": 0, "tomorrow": 1, "the day after tomorrow": 2,
    "大前天": -3, "前天": -2, "昨天": -1, "昨日": -1, "昨晚": -1, "今天": 0, "今日": 0, "今早": 0, "今晚": 0,
    "明天": 1, "明早": 1, "明晚": 1, "后天": 2, "大后天": 3,
}  # fmt: skip
STEPS = {
    "last": -1, "this": 0, "next": 1, "上上": -2, "上": -1, "这": 0, "本": 0, "下": 1, "下下": 2,
    "前": -2, "去": -1, "今": 0, "明": 1, "后": 2,
}  # fmt: skip
_UNITS = {"天": "day", "周": "week", "星期": "week", "礼拜": "week", "月": "month", "年": "year"}

# Parts of patterns.
MONTH = r"jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?"
MONTH += r"|nov(?:ember)?|dec(?:ember)?"
WEEKDAY = "(?:mon|tues|wednes|thurs|fri|satur|sun)day"
COUNT = rf"\d{{1,3}}|an?|{'|'.join(NUMBER_WORDS)}"
HAN_COUNT = r"(?:\d{1,3}|[一二两三四五六七八九十]{1,3})"
HAN_WEEK = "(?:周|星期|礼拜)"
# Chinese has no spaces, so a date must not begin inside a word: 目前/天气, 如今/年轻, 过去/年度, 马上/周末, 版本/月报.
HAN_WORD_START = "(?!(?<=[目之以提当])前|(?<=[如至当])今|(?<=[过失])去|(?<=[马晚早线网])上|(?<=[基版脚成日文样])本)"


def month_of(word: str) -> int:
    """1 to 12 for an English name; else the number that `word` is."""
    name = word[:3].casefold()
    return MONTHS.index(name) + 1 if name in MONTHS else number(word)


def weekday_of(word: str) -> int:
    """From 0 for Monday, of an English name or of the character after 周."""
    return _WEEKDAYS.index(word[:3].casefold()) if word.isascii() else min("一二三四五六日天".index(word), 6)


def unit_of(word: str) -> str:
    """One of day, week, month and year."""
    return _UNITS.get(word.lstrip("个"), word.casefold())
