import datetime as dt

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dsh_memory.text.note_dates import event_day, resolve

TUESDAY = dt.date(2026, 3, 10)


@pytest.mark.parametrize(
    ("text", "resolved"),
    [
        ("Shipped yesterday", "Shipped on 2026-03-09"),
        ("Yesterday the build broke", "On 2026-03-09 the build broke"),
        ("Due by tomorrow.", "Due by 2026-03-11."),
        ("Arrived the day before yesterday", "Arrived on 2026-03-08"),
        ("Slept badly last night", "Slept badly on the night of 2026-03-09"),
        ("Flies tomorrow morning", "Flies on the morning of 2026-03-11"),
        ("Quit 3 days ago", "Quit on 2026-03-07"),
        ("Quit two weeks ago", "Quit on 2026-02-24"),
        ("Moved three months ago", "Moved in 2025-12"),
        ("Moved last month", "Moved in 2026-02"),
        ("Graduates next year", "Graduates in 2027"),
        ("Was ill last week", "Was ill in the week of 2026-03-02"),
        ("Met Jo last Friday", "Met Jo on 2026-03-06"),
        ("Starts next Monday", "Starts on 2026-03-16"),
        ("Demo is this Friday", "Demo is 2026-03-13"),
        ("昨天上线了", "2026-03-09 上线了"),
        ("用户前天感冒了", "用户 2026-03-08 感冒了"),
        ("上周三面试", "2026-03-04 面试"),
        ("下个星期天搬家", "2026-03-22 搬家"),
        ("三天前到的", "2026-03-07 到的"),
        ("上个月离职", "2026-02 离职"),
        ("去年结婚", "2025 年结婚"),
        ("去年十月结婚", "2025-10 结婚"),
        ("昨晚失眠", "2026-03-09 晚上失眠"),
        ("上周去了西安", "2026-03-02 那周去了西安"),
    ],
)
def test_a_relative_date_is_counted_from_the_day_it_was_said(text, resolved):
    assert resolve(text, TUESDAY) == resolved


@pytest.mark.parametrize(
    "text",
    [
        "Pottery every Tuesday",
        "Payroll runs on the last Friday of the month",
        "Use `today` and date.today() in today.py",
        'The label says "due tomorrow"',
        "Reads USA Today",
        "Every morning, list what changed yesterday",
        "Is in her last year at school",
        "Started about two weeks ago",
        "每周二上陶艺课",
        "每天晚上周会",
        "如今住在杭州，目前天气不错",
        "以后天天跑步",
        "后天培养的习惯很重要",
        "说明天数的算法",
        "马上周末了",
        "需要在 3 天前端联调",
        "提前三天前往机场",
        "两三天前到的",
        "喜欢《明天会更好》",
    ],
)
def test_habits_idioms_titles_and_code_stay(text):
    assert resolve(text, TUESDAY) == text


def test_next_friday_is_resolved_only_when_speakers_agree_on_it():
    assert resolve("Demo next Friday", TUESDAY) == "Demo next Friday"
    assert resolve("Demo next Friday", dt.date(2026, 3, 14)) == "Demo on 2026-03-20"


@pytest.mark.parametrize(
    ("text", "day"),
    [
        ("Shipped on 2026-03-09", dt.date(2026, 3, 9)),
        ("Booked on 2026-03-09 for 2026-04-01", dt.date(2026, 3, 9)),
        ("Flies on 2026-03-11", TUESDAY),
        ("Away from 2026-03-01 to 2026-03-05", TUESDAY),
        ("Was ill in the week of 2026-03-02", TUESDAY),
        ("Moved in 2026-02, not on 2026-02-31", TUESDAY),
    ],
)
def test_an_event_takes_the_one_past_day_that_it_names(text, day):
    assert event_day(text, TUESDAY) == day


WORDS = [
    "yesterday",
    "last ",
    "next ",
    "week",
    "Friday",
    " ago",
    "3 days",
    "前",
    "天",
    "上",
    "周",
    "三",
    "去年",
    "月",
    " ",
    "万",
]


@given(st.lists(st.sampled_from(WORDS) | st.text(max_size=2), max_size=8).map("".join))
def test_any_text_can_be_resolved(text):
    assert event_day(resolve(text, TUESDAY), TUESDAY) <= TUESDAY
