import datetime as dt

import pytest

from dsh_memory.text.query_dates import named_days

TODAY = dt.date(2026, 3, 10)


@pytest.mark.parametrize(
    "query",
    [
        "目前天气怎么样",
        "如今年轻人喜欢什么",
        "提前三天提醒我",
        "这个版本月活多少",
        "提前三天前往",
        "马上周末",
        "马上周五了",
        "做了两年前端",
    ],
)
def test_a_date_does_not_begin_inside_a_chinese_word(query):
    assert named_days(query, TODAY) == ([], [])


@pytest.mark.parametrize(
    ("query", "first", "last"),
    [("从前天开始的报错", 2, 2), ("看一下上周的会议", 8, 2), ("两三天前说的", 3, 2), ("twelve days ago", 12, 12)],
)
def test_days_are_counted_back_from_today(query, first, last):
    assert named_days(query, TODAY)[0] == [(TODAY.toordinal() - first, TODAY.toordinal() - last)]
