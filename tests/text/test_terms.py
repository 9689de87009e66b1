import datetime as dt

import pytest

from dsh_memory.search.excerpt import EXCERPT_CHARS, excerpt
from dsh_memory.text.query_dates import named_days
from dsh_memory.text.terms import terms

THURSDAY = dt.date(2026, 3, 12)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("ＡＰＩ　８２００", "api 8200"),
        ("倉庫遷移", "仓库迁移"),
        ("Café", "cafe"),
        ("she bought the tickets", "buying a ticket"),
        ("getUserName", "get_user_name"),
        ("Ivy's", "Ivy"),
    ],
)
def test_two_spellings_of_one_thing_give_the_same_terms(one, other):
    assert terms(one) == terms(other) != []


def test_languages_and_versions_stay_apart():
    assert len({*terms("C"), *terms("C++"), *terms("C#")}) == 3
    assert not set(terms("3.11")) & set(terms("311"))


def test_grammar_alone_gives_no_terms():
    assert terms("What did you do about it? 你们的呢") == []


@pytest.mark.parametrize(
    ("text", "first", "last"),
    [
        ("what broke yesterday?", "2026-03-11", "2026-03-11"),
        ("the day before yesterday", "2026-03-10", "2026-03-10"),
        ("last week", "2026-03-02", "2026-03-08"),
        ("last Friday", "2026-03-06", "2026-03-06"),
        ("last weekend", "2026-03-07", "2026-03-08"),
        ("three days ago", "2026-03-09", "2026-03-09"),
        ("in the past 5 days", "2026-03-07", "2026-03-12"),
        ("last month", "2026-02-01", "2026-02-28"),
        ("on 8 May, 2023", "2023-05-08", "2023-05-08"),
        ("May 8th 2023", "2023-05-08", "2023-05-08"),
        ("in October last year", "2025-10-01", "2025-10-31"),
        ("2024-02-29", "2024-02-29", "2024-02-29"),
        ("上周三", "2026-03-04", "2026-03-04"),
        ("上上个星期天", "2026-03-01", "2026-03-01"),
        ("这周一", "2026-03-09", "2026-03-09"),
        ("去年", "2025-01-01", "2025-12-31"),
        ("去年十二月二十五号", "2025-12-25", "2025-12-25"),
        ("上个月", "2026-02-01", "2026-02-28"),
        ("两天前", "2026-03-10", "2026-03-10"),
        ("大前天", "2026-03-09", "2026-03-09"),
    ],
)
def test_a_date_in_words_is_counted_from_today(text, first, last):
    spans, _ = named_days(text, THURSDAY)
    assert [tuple(dt.date.fromordinal(day).isoformat() for day in span) for span in spans] == [(first, last)]


@pytest.mark.parametrize("text", ["you may go", "2026-02-30", "下周五", "每周二", "next Monday", "port 2024", "13月"])
def test_what_is_no_past_date_names_no_day(text):
    assert named_days(text, THURSDAY)[0] == []


def test_an_excerpt_shows_where_the_terms_meet():
    filler = "Nothing of note happened here. " * 60
    text = f"The harbour was calm. {filler}The harbour cranes were repainted. {filler}"
    shown, matched = excerpt(text, {"harbour": 1, "crane": 1})
    assert "The harbour cranes were repainted." in shown
    assert len(shown) <= EXCERPT_CHARS
    assert matched == ["harbour", "cranes"]


def test_matches_are_given_as_they_were_written():
    weights = dict.fromkeys(terms("仓库迁移 api"), 1.0)
    assert excerpt("週五前完成倉庫遷移（ＡＰＩ）", weights)[1] == ["倉庫遷移", "ＡＰＩ"]
