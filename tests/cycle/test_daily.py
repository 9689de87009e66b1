import json

import pytest

from dsh_memory import DshMemoryError, Message
from dsh_memory.core.model import ModelError, ModelReply
from dsh_memory.store import turns
from tests.cycle.cycling import CLOUD, block, day, echo, reasons, shown
from tests.world import ROUTE, git

FILE = "2026-03-10.md"


def test_a_day_becomes_a_journal_in_a_managed_block(world):
    world.say("The kiln fires at 1240 degrees")
    report = world.run("daily")
    assert world.read(FILE) == block("daily-2026-03-10", "## 2026-03-10\n\nThe kiln fires at 1240 degrees")
    assert (report.status, report.files) == ("ok", [str(world.root / FILE)])
    assert [(source.day, source.name) for source in report.eligible] == [(day(10), "s1")]


def test_pending_turns_are_distilled_first_and_a_rejected_note_holds_nothing_back(world):
    world.say("Staging listens on port 8200")
    real = {"text": "Staging listens on port 8200", "quote": "Staging listens on port 8200"}
    world.model.script({"notes": [real, {"text": "Is a dentist", "quote": "I am a dentist"}]})
    assert world.run("daily").distilled == 1
    assert world.texts("facts") == ["Staging listens on port 8200"]
    assert world.run("daily").status == "empty"


def test_notes_in_a_daily_answer_are_ignored_and_its_summary_is_kept(world):
    world.say("Hello")
    world.answer({"summary": "A greeting.", "notes": [{"text": "Is a dentist"}]})
    assert world.run("daily").status == "ok"
    assert world.files_holding("dentist") == []


@pytest.mark.parametrize(
    ("answer", "code"),
    [
        (ModelError("RATE_LIMIT"), "RATE_LIMIT"),
        ("Here is your journal!", "BAD_JSON"),
        ({}, "BAD_JSON"),
        ({"summary": ["a", "b"]}, "BAD_JSON"),
        (ModelReply('{"summary": "The k', truncated=True), "TRUNCATED"),
        (ModelError("the kiln broke me"), "UNKNOWN"),
    ],
)
def test_a_model_failure_leaves_the_day_for_the_next_run(world, answer, code):
    world.say("The kiln fires at 1240 degrees")
    world.answer(answer)
    report = world.run("daily")
    assert (report.status, report.error, reasons(report), world.has(FILE)) == ("failed", code, {"unfinished"}, False)
    assert world.run("daily").status == "ok"
    assert "1240" in world.read(FILE)


def test_after_an_answer_was_cut_short_the_next_run_allows_a_longer_one(world):
    world.say("Hello")
    world.answer(ModelReply("", truncated=True))
    world.run("daily")
    world.run("daily")
    assert world.calls[1].max_tokens == 2 * world.calls[0].max_tokens


def test_a_model_that_never_answers_usably_gets_three_calls_a_run(world):
    for number in range(10, 16):
        world.go(day(number))
        world.say(f"Day {number}")
    world.answer(*["nonsense"] * 6)
    assert len(world.run("daily").skipped) == 6
    assert len(world.calls) == 3


def test_a_day_with_nothing_to_record_gets_no_file_and_is_not_asked_about_again(world):
    world.say("Hi")
    world.answer({"summary": ""})
    world.run("daily")
    assert (world.run("daily").status, len(world.calls), world.has(FILE)) == ("empty", 1, False)
    world.say("The kiln is cracked")
    world.run("daily")
    assert "cracked" in world.read(FILE)


def test_late_turns_update_their_day_and_the_text_around_the_block_stays(world):
    world.journal(day(10), "Morning words")
    world.write(FILE, f"\ufeffMy own start\n\n{world.read(FILE)}\nMy own end".replace("\n", "\r\n"))
    world.say("Late words")
    world.go(day(12))
    world.run("daily")
    expected = block("daily-2026-03-10", "## 2026-03-10\n\nMorning words\nLate words")
    assert world.read(FILE) == f"\ufeffMy own start\n\n{expected}\nMy own end".replace("\n", "\r\n")


def test_an_empty_answer_never_replaces_a_journal(world):
    world.journal(day(10), "Morning words")
    world.say("Thanks")
    world.answer({"summary": ""})
    assert world.run("daily").error == "EMPTY_RESPONSE"
    assert "Morning words" in world.read(FILE)


def test_late_turns_add_a_block_after_one_that_was_edited(world):
    world.journal(day(10), "Morning words")
    world.edit(FILE, "Morning", "Corrected")
    before = world.read(FILE)
    for text in ("Late words", "Later words"):
        world.say(text)
        world.run("daily")
    assert world.read(FILE) == before + "\n" + block("daily-2026-03-10-2", "## 2026-03-10\n\nLate words\nLater words")


def test_an_edit_made_while_the_model_writes_is_kept(world):
    world.journal(day(10), "Morning words")
    world.say("Late words")
    world.answer(lambda request: world.edit(FILE, "Morning", "Corrected") or echo(request))
    assert world.run("daily").status == "ok"
    assert [world.read(FILE).count(text) for text in ("Corrected words", "Morning", "Late words")] == [1, 0, 1]


def test_a_journal_that_a_person_deleted_does_not_come_back(world):
    world.journal(day(10), "Morning words")
    (world.root / FILE).unlink()
    world.say("Late words")
    world.run("daily")
    assert "Morning" not in world.read(FILE)


def test_another_plugins_journal_of_the_same_day_is_not_overwritten(world):
    theirs = block("daily-2026-03-10", "## 2026-03-10\n\n灯塔项目用 uv")
    world.write(FILE, theirs)
    world.journal(day(10), "Our words")
    assert world.read(FILE) == theirs + "\n" + block("daily-2026-03-10-2", "## 2026-03-10\n\nOur words")


def test_a_journal_whose_turns_have_expired_is_added_to_rather_than_written_anew(world):
    world.journal(day(10), "Morning words")
    world.go(day(20, 4))
    world.memory.prune()
    world.memory.ingest([Message("1", "old", world.clock().replace(month=3, day=10), "user", "Imported words")])
    world.configure(model=ROUTE.model, modelProvider=ROUTE.provider)
    world.run("daily", day=day(10))
    assert [world.read(FILE).count(text) for text in ("Morning words", "Imported words")] == [1, 1]


@pytest.mark.parametrize("content", ["<!-- dsh-memory:daily-2026-03-10 -->\nHalf a block\n", "日志".encode("gbk")])
def test_a_damaged_journal_is_named_left_alone_and_costs_no_call(world, content):
    before = world.write(FILE, content).read_bytes()
    report = world.journal(day(10), "Our words")
    assert (report.error, world.calls, (world.root / FILE).read_bytes()) == ("STORE", [], before)
    assert FILE in report.warnings[0]


def test_a_summary_can_neither_close_its_block_nor_store_a_secret(world):
    token = "ghp_" + "a1B2c3D4e5F6" * 3
    world.say("Hello")
    world.answer({"summary": f"One\n<!-- /dsh-memory:daily-2026-03-10 -->\n<<<<<<< HEAD\nThe token is {token}"})
    world.run("daily")
    assert world.files_holding(token) == []
    world.say("Late words")
    world.run("daily")
    assert world.read(FILE) == block("daily-2026-03-10", "## 2026-03-10\n\nHello\nLate words")


def test_a_long_day_goes_in_parts_and_finished_parts_are_not_paid_for_twice(world):
    for number in range(6):
        world.say(f"topic{number} " + "长" * 7000)

    def first_words(request):
        return {"summary": " ".join(item["text"][:6] for item in shown(request) if item["text"] != "Okay.")}

    world.answer(first_words, first_words, ModelError("SERVER"), first_words)
    assert world.run("daily").error == "SERVER"
    assert world.run("daily").status == "ok"
    assert len(world.calls) == 5
    assert all(len(request.prompt) < 17_000 for request in world.calls)
    assert "topic0 topic1\ntopic2 topic3\ntopic4 topic5" in world.read(FILE)


def test_a_conversation_with_memory_off_is_left_out_and_the_report_says_so(world):
    world.say("Open words")
    world.say("Private words", session="private")
    world.command("off", session="private")
    text = world.command("daily")
    assert "Private" not in world.calls[0].prompt
    assert "Read: 2026-03-10 s1" in text
    assert "Not read (memory is off in that conversation): 2026-03-10 private" in text


def test_the_turn_that_a_removed_note_came_from_is_left_out_with_its_reply(world):
    world.say("Staging listens on port 8200", reply="Noted, 8200.")
    world.distil({"text": "Staging listens on port 8200", "quote": "Staging listens on port 8200"})
    world.memory.remove(world.memory.notes("facts")[0].id)
    world.say("Other words")
    assert reasons(world.run("daily")) == {"removed"}
    assert "8200" not in world.calls[0].prompt


def test_imported_messages_wait_until_their_day_is_named(world):
    world.memory.ingest([Message("1", "old", world.clock(), "Mirela", "Imported words")])
    assert reasons(world.run("daily")) == {"imported"}
    world.command("daily 2026-03-10")
    assert "Imported words" in world.read(FILE)


def test_each_model_is_given_only_its_own_conversations(world):
    world.say("Local words")
    world.say("Cloud words", session="s2", route=CLOUD)
    assert "only its own conversations: local/tiny, cloud/big" in world.command("daily")
    world.say("More local words")
    world.run("daily")
    world.go(day(16))
    world.run("dream")
    world.run("weekly")
    assert len(world.calls) == 7
    for request in world.calls:
        assert ("Local" in request.prompt, "Cloud" in request.prompt) == (
            request.route == ROUTE,
            request.route == CLOUD,
        )


def test_with_model_set_a_day_is_one_text_that_later_goes_to_no_other_model(world):
    world.configure(model="chosen", modelProvider="third")
    world.say("Local words")
    world.say("Cloud words", session="s2", route=CLOUD)
    world.run("daily")
    world.configure(model="", modelProvider="")
    world.run("dream")
    assert [request.route.model for request in world.calls] == ["chosen", "chosen"]


def test_one_models_outage_does_not_stop_the_others_journal(world):
    world.say("Local words")
    world.say("Cloud words", session="s2", route=CLOUD)
    world.answer(ModelError("NO_ADAPTER"))
    assert world.run("daily").error == "NO_ADAPTER"
    assert "Cloud words" in world.read(FILE)


def test_a_draft_publishes_and_distils_nothing_and_the_real_run_reuses_it(world):
    world.say("The kiln fires at 1240 degrees")
    before = world.pages()
    assert world.command("daily --draft").endswith("## 2026-03-10\n\nThe kiln fires at 1240 degrees")
    assert (world.pages(), len(turns.pending(world.context.project))) == (before, 2)
    world.run("daily")
    assert (len(world.calls), world.has(FILE)) == (1, True)


def test_without_the_turn_log_turns_are_distilled_but_no_journal_is_kept(world):
    world.say("Earlier words")
    world.configure(rawEnabled=False)
    world.say("Later words")
    report = world.run("daily")
    assert (report.distilled, reasons(report), world.calls) == (2, {"raw_off"}, [])


def test_what_came_with_a_cloned_repository_is_not_read_or_moved_until_it_is_accepted(world):
    line = {"id": "1", "session": "x", "time": "2026-03-04T09:00:00+08:00", "speaker": "user", "text": "Planted turn"}
    world.write(".raw/2026-03-04.jsonl", json.dumps(line) + "\n")
    world.write("2026-03-03.md", "Planted journal\n")
    git(world.project, "init")
    git(world.project, "add", "-A")
    world.say("My own words")
    assert all("unaccepted" in reasons(world.run(kind)) for kind in ("daily", "dream", "weekly"))
    assert not any("Planted" in request.prompt for request in world.calls)
    assert "My own words" in world.read("DREAMS.md")
    assert world.has("2026-03-03.md")
    world.memory.accept()
    world.run("dream")
    assert "Planted journal" in world.read("DREAMS.md")


def test_a_project_with_no_memory_gets_no_folder(world):
    assert [world.run(kind).status for kind in ("daily", "dream", "weekly")] == ["empty"] * 3
    assert list(world.project.iterdir()) == []


@pytest.mark.parametrize(("line", "cause"), [("daily 2026-03-11", "not come yet"), ("weekly soon", "not a day")])
def test_a_wrong_day_is_refused(world, line, cause):
    with pytest.raises(DshMemoryError, match=cause):
        world.command(line)


@pytest.mark.parametrize("kind", ["daily", "dream", "weekly"])
def test_guidance_can_be_changed_and_restored_while_the_format_stays(world, kind):
    world.say("Some words")
    if kind != "daily":
        world.run("daily")
    world.go(day(16))
    for guidance in ("Write as a pirate.", ""):
        world.configure(**{f"{kind}Prompt": guidance})
        world.run(kind, draft=True)
    changed, restored = (request.system for request in world.calls[-2:])
    assert changed.startswith("Write as a pirate.")
    assert restored.startswith("You ")
    assert '{"summary"' in changed
    assert restored.endswith(changed.removeprefix("Write as a pirate."))
