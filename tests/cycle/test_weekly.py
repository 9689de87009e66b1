import pytest

from dsh_memory.core.model import ModelError
from tests.cycle.cycling import block, day, reasons

REVIEW = "weekly/2026-03-09_2026-03-15.md"
REVIEW_COPY = "history/weekly/2026/2026-03-09_2026-03-15.md"
LIVE, ARCHIVED, PERMANENT = "2026-03-10.md", ".archive/daily/2026-03-10.md", "history/daily/2026/2026-03-10.md"


@pytest.fixture
def week(world):
    """Monday the 16th, after a week with one journal."""
    world.answer({"summary": "The journal says cobalt"})
    world.journal(day(10), "The kiln is blue")
    world.go(day(16))
    return world


def journals_found(world, query):
    return [hit.text for hit in world.memory.search(query) if hit.source == "daily"]


def test_last_week_is_reviewed_with_the_coverage_of_each_day(world):
    for number, text in ((10, "Tuesday words"), (11, "Wednesday words"), (16, "Next week's words")):
        world.journal(day(number), text)
    world.journal(day(13), "Private words", session="private")
    world.command("off", session="private")
    for number in (11, 12):
        world.go(day(number))
        world.say("Not in a journal yet")
    world.go(day(17))
    assert reasons(world.run("weekly")) == {"not_over", "off"}
    body = """## 2026-03-09 – 2026-03-15

- 2026-03-09: no journal
- 2026-03-10: covered
- 2026-03-11: partly covered
- 2026-03-12: has conversations, but no journal yet
- 2026-03-13: its journal was left out
- 2026-03-14: no journal
- 2026-03-15: no journal

Tuesday words
Wednesday words"""
    assert world.read(REVIEW) == world.read(REVIEW_COPY) == block("weekly-2026-03-09-2026-03-15", body)
    assert world.has("2026-03-16.md")


def test_dailies_are_archived_with_a_permanent_copy_and_search_finds_the_day_once(week):
    week.write(LIVE, "My own note\r\n\r\n" + week.read(LIVE))
    text = week.read(LIVE)
    week.run("weekly")
    assert (week.has(LIVE), week.read(ARCHIVED), week.read(PERMANENT)) == (False, text, text)
    assert len(journals_found(week, "cobalt")) == 1


def test_nothing_is_archived_by_a_failed_run_or_a_draft(week):
    before = week.pages()
    week.answer(ModelError("SERVER"))
    assert week.run("weekly").error == "SERVER"
    assert "- 2026-03-10: covered" in week.command("weekly --draft")
    assert week.pages() == before


def test_an_unfinished_week_can_be_drafted_but_not_published(world):
    world.journal(day(10), "Some words")
    assert world.run("weekly", day=day(10)).status == "empty"
    assert "Some words" in world.command("weekly today --draft")


def test_an_unedited_archive_is_deleted_after_fourteen_days_and_the_day_stays_searchable(week):
    week.run("weekly")
    for number, kept in ((29, True), (30, False)):
        week.go(day(number))
        week.run("weekly")
        assert week.has(ARCHIVED) == kept
    assert len(journals_found(week, "cobalt")) == 1


def test_an_edited_archive_stays_and_its_correction_is_what_search_finds(week):
    week.run("weekly")
    week.edit(ARCHIVED, "cobalt", "celadon")
    week.go(day(6, 4))
    week.run("weekly")
    assert "celadon" in week.read(ARCHIVED)
    assert "celadon" in week.read(REVIEW)
    assert (len(journals_found(week, "celadon")), journals_found(week, "cobalt")) == (1, [])


def test_an_edited_archive_stays_after_a_late_journal_joins_it(week):
    week.run("weekly")
    week.write(ARCHIVED, week.read(ARCHIVED) + "\nMy afterthought\n")
    week.journal(day(10), "Late words")
    for date in (day(23), day(13, 4)):
        week.go(date)
        week.run("weekly")
    assert all(text in week.read(ARCHIVED) for text in ("cobalt", "My afterthought", "Late words"))


@pytest.mark.parametrize(("own", "kept"), [("", False), ("\nMy own note\n", True)])
def test_without_permanent_copies_only_what_nobody_wrote_by_hand_is_deleted(week, own, kept):
    week.configure(historyKeepDaily=False)
    week.write(LIVE, week.read(LIVE) + own)
    week.run("weekly")
    week.go(day(30))
    week.run("weekly")
    assert (week.has(ARCHIVED), week.has(PERMANENT), week.has(REVIEW_COPY)) == (kept, False, True)


def test_late_turns_reach_an_archived_day_and_its_review(week):
    week.run("weekly")
    week.journal(day(10), "Late words")
    week.go(day(23))
    week.run("weekly")
    for name in (PERMANENT, ARCHIVED, REVIEW, REVIEW_COPY):
        assert [week.read(name).count(text) for text in ("cobalt", "Late words")] == [1, 1]
    assert not week.has(LIVE)


@pytest.mark.parametrize("name", [REVIEW, REVIEW_COPY])
def test_a_review_edited_in_either_copy_is_added_to_and_not_written_over(week, name):
    week.run("weekly")
    week.edit(name, "cobalt", "celadon")
    week.write("2026-03-12.md", "A day by hand\n")
    week.run("weekly")
    for kept in (name, REVIEW_COPY):
        assert [week.read(kept).count(text) for text in ("celadon", "cobalt", "A day by hand")] == [1, 0, 1]


def test_another_plugins_review_and_archive_are_left_as_they_are(world):
    world.write(REVIEW, block("weekly-2026-03-09-2026-03-15", "他们的周回顾"))
    world.write(ARCHIVED, block("daily-2026-03-10", "他们的日志"))
    before = world.pages()
    for date in (day(16), day(6, 4)):
        world.go(date)
        assert world.run("weekly").status == "empty"
    assert (world.pages(), world.calls) == (before, [])


def test_an_old_week_is_reviewed_only_when_it_is_named(world):
    world.write("2025-12-31.md", "Last year\n")
    assert reasons(world.run("weekly")) == {"too_old"}
    world.command("weekly 2026-01-02")
    assert "Last year" in world.read("history/weekly/2025/2025-12-29_2026-01-04.md")


def test_the_users_own_archives_under_history_are_searchable(world):
    world.say("Hello")
    for folder in ("monthly", "notes", "dreams"):
        world.write(f"history/{folder}/2025-11.md", f"Quince harvest in {folder}\n")
    assert len(world.memory.search("quince")) == 3


@pytest.mark.parametrize("language", ["en", "zh"])
def test_search_gives_a_review_or_a_dream_without_its_list_of_days(week, language):
    week.configure(language=language)
    week.answer({"summary": "A cobalt dream"}, {"summary": "A cobalt week"})
    week.run("dream")
    week.run("weekly")
    assert sorted(hit.text for hit in week.memory.search("cobalt") if hit.source != "daily") == [
        "A cobalt dream",
        "A cobalt week",
    ]
