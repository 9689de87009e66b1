import pytest

from dsh_memory.core.model import ModelError
from tests.cycle.cycling import CLOUD, block, day, echo, reasons, shown
from tests.world import ROUTE


def days_in(request):
    return [int(item["day"][8:10]) for item in shown(request)]


def test_journals_are_consolidated_into_a_block_that_names_them(world):
    world.configure(language="zh")
    world.journal(day(10), "灯塔项目用 uv")
    world.go(day(11))
    world.run("dream")
    body = "## 2026-03-11 · 记忆巩固\n\n灯塔项目用 uv\n\n依据的日志：2026-03-10"
    assert world.read("DREAMS.md") == block("dream-2026-03-11", body)


def test_a_dream_never_reads_a_turn(world):
    world.say("Words of the turn")
    world.answer({"summary": "Words of the journal"})
    world.run("daily")
    world.say("Words with no journal yet")
    world.run("dream")
    assert [item["text"] for item in shown(world.calls[-1])] == ["## 2026-03-10\n\nWords of the journal"]


def test_a_run_takes_seven_journals_of_the_last_thirty_days_and_the_next_takes_the_rest(world):
    for date in (day(7, 2), day(8, 2), *map(day, range(1, 9))):
        world.write(f"{date}.md", f"Written on {date}\n")
    assert reasons(world.run("dream")) == {"too_old", "limit"}
    world.run("dream")
    assert world.run("dream").status == "empty"
    assert [days_in(request) for request in world.calls] == [[8, 1, 2, 3, 4, 5, 6], [7, 8]]
    assert "2026-02-07" not in world.read("DREAMS.md")


def test_an_edited_journal_is_read_again_but_one_that_was_moved_or_resaved_is_not(world):
    world.journal(day(10), "The kiln is blue")
    world.journal(day(11), "The ferry is late")
    world.write("2026-03-11.md", world.read("2026-03-11.md") + "\nMy own note\n")
    world.run("dream")
    world.edit("2026-03-11.md", "\n", "\r\n")
    world.go(day(16))
    world.run("weekly")
    assert world.run("dream").status == "empty"
    world.edit(".archive/daily/2026-03-10.md", "blue", "green")
    world.run("dream")
    assert [item["text"] for item in shown(world.calls[-1])] == ["## 2026-03-10\n\nThe kiln is green"]


def test_another_plugins_journals_are_read_wherever_they_lie_with_the_text_around_them(world):
    theirs = "我的批注\n\n" + block("daily-2026-03-02", "## 2026-03-02\n\n灯塔项目用 uv")
    for name in (".archive/daily/2026-03-02.md", "history/daily/2026/2026-03-02.md"):
        world.write(name, theirs)
    world.write("history/daily/2026/2026-03-03.md", block("daily-2026-03-03", "周五迁移"))
    world.run("dream")
    assert [world.read("DREAMS.md").count(text) for text in ("我的批注", "灯塔项目", "周五迁移")] == [1, 1, 1]
    assert world.read(".archive/daily/2026-03-02.md") == theirs


def test_a_journal_of_unknown_origin_goes_to_no_chats_model_and_the_report_asks_for_one(world):
    world.write("2026-03-02.md", block("daily-2026-03-02", "Their words"))
    world.journal(day(10), "Cloud words", route=CLOUD)
    world.model.default = lambda request: echo(request) if request.route else ModelError("NO_ROUTE")
    assert "set model and modelProvider): daily-2026-03-02" in world.command("dream")
    assert "Their words" not in world.read("DREAMS.md")
    world.configure(model="chosen", modelProvider="third")
    world.run("dream")
    assert "Their words" in world.read("DREAMS.md")


@pytest.mark.parametrize(("second", "expected"), [(ROUTE, ROUTE), (CLOUD, None)])
def test_a_handwritten_journal_goes_to_the_projects_model_only_if_there_is_just_one(world, second, expected):
    world.write("2026-03-02.md", "My own day\n")
    world.journal(day(10), "One")
    world.journal(day(11), "Two", route=second)
    world.run("dream")
    assert [request.route for request in world.calls if "My own day" in request.prompt] == [expected]


def test_a_damaged_journal_is_named_and_the_others_are_read(world):
    world.write("2026-03-02.md", "日志".encode("gbk"))
    report = world.journal(day(10), "Good words") and world.run("dream")
    assert (report.status, reasons(report)) == ("ok", {"damaged"})
    assert "2026-03-02.md" in report.warnings[0]


def test_journals_from_a_conversation_switched_off_or_a_removed_note_are_left_out(world):
    world.learn("Staging listens on port 8200")
    world.run("daily")
    world.journal(day(11), "Private words", session="private")
    world.memory.remove(world.memory.notes("facts")[0].id)
    world.command("off", session="private")
    report = world.run("dream")
    assert (report.status, reasons(report)) == ("empty", {"removed", "off"})


@pytest.mark.parametrize("kind", ["dream", "weekly"])
@pytest.mark.parametrize("extra", [{"notes": [{"text": "Is a dentist"}]}, {"tasks": "x"}, {"todo": [{"title": "x"}]}])
def test_an_answer_with_facts_or_tasks_of_its_own_is_rejected(world, kind, extra):
    world.journal(day(10), "Some words")
    world.go(day(16))
    world.answer({"summary": "A fine dentist", **extra}, {"summary": "Fine", "notes": [], "language": "en"})
    assert world.run(kind).error == "OUT_OF_SCOPE"
    assert world.files_holding("dentist") == []
    assert world.run(kind).status == "ok"


@pytest.mark.parametrize(
    ("failures", "calls", "error"),
    [(["TRANSPORT"], 2, ""), (["TRANSPORT"] * 2, 2, "TRANSPORT"), (["AUTH"], 1, "AUTH"), (["TIMEOUT"], 1, "TIMEOUT")],
)
def test_only_a_transport_failure_is_retried_and_only_once(world, failures, calls, error):
    world.write("2026-03-09.md", "Some words\n")
    world.answer(*map(ModelError, failures))
    assert (world.run("dream").error, len(world.calls)) == (error, calls)


def test_a_run_stops_after_eight_minutes_and_the_next_goes_on_from_its_finished_batches(world):
    for number in range(1, 8):
        world.write(f"{day(number)}.md", f"Day{number} " + "words " * 2000)

    def slowly(request):
        world.clock.advance(seconds=min(110, request.seconds))
        return {"summary": "Short"}

    world.model.default = slowly
    assert world.run("dream").error == "DEADLINE"
    assert [request.seconds for request in world.calls] == [120, 120, 120, 120, 40]
    assert world.run("dream").status == "ok"
    assert len({request.prompt for request in world.calls}) == len(world.calls) == 8


def test_a_finished_batch_is_cached_for_seven_days_and_then_deleted(world):
    world.write("2026-03-09.md", "Some words\n")
    world.answer({"summary": "Cached answer"})
    world.run("dream", draft=True)
    world.go(day(17), "08:59")
    assert "Cached answer" in world.run("dream", draft=True).draft
    world.tick(day(17), "09:00")
    assert world.files_holding("Cached answer") == []


def test_a_journal_that_the_model_always_refuses_does_not_hold_up_the_others(world):
    world.write("2026-03-08.md", "Poison\n")
    world.write("2026-03-09.md", "Good words\n")
    world.model.default = lambda request: "I cannot help." if "Poison" in request.prompt else echo(request)
    assert [world.run("dream").made for _ in range(3)] == [0, 0, 1]


def test_old_dreams_move_to_history_as_they_stand_and_the_users_text_stays(world):
    world.say("Hello")
    old = block("dream-2026-02-01", "## 2026-02-01 · 记忆巩固\n\nEdited  by hand")
    recent = block("dream-2026-02-08", "Recent")
    world.write("DREAMS.md", f"# Mine\n\n{old}\n{recent}\nMy closing words\n")
    world.write("history/dreams/2026-02.md", "Already here\n")
    assert world.run("dream", draft=True).filed == []
    world.run("dream")
    assert world.read("DREAMS.md") == f"# Mine\n\n{recent}\nMy closing words\n"
    assert world.read("history/dreams/2026-02.md") == f"Already here\n\n{old}"
    assert [hit.source for hit in world.memory.search("edited by hand")] == ["dream"]


def test_a_retention_of_zero_keeps_every_dream_in_place(world):
    world.configure(dreamRetentionDays=0)
    world.say("Hello")
    world.write("DREAMS.md", block("dream-2020-02-01", "Ancient"))
    world.run("dream")
    assert "Ancient" in world.read("DREAMS.md")


def test_a_dreams_file_at_the_projects_root_is_used_there_even_after_it_was_emptied(world):
    (world.project / "DREAMS.md").write_text(block("dream-2026-01-01", "Old"), encoding="utf-8")
    world.run("dream")
    world.journal(day(10), "New words")
    world.run("dream")
    assert "New words" in (world.project / "DREAMS.md").read_text(encoding="utf-8")
    assert not world.has("DREAMS.md")
