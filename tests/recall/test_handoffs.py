"""Handoffs, `recent` and `file`, through the hooks."""

import datetime as dt
import json
import zipfile

import pytest

from dsh_memory import Action, DshMemoryError, Memory, Message, Turn
from dsh_memory.store.layer import Layer
from tests.world import ROUTE, git

ACCOUNT = {"goal": "Throttle logins", "done": "Limiter written", "open": "Lockout untested", "next": "Test the lockout"}
EDIT = Action("edit", "app/login.py")


@pytest.fixture
def work(world):
    numbers = {}

    def turn(text, reply="I added a limiter.", session="s1", actions=(EDIT,), branch=""):
        number = numbers[session] = numbers.get(session, 100) + 1
        world.clock.advance(minutes=2)
        asked = Message(f"{number}u", session, world.clock(), "user", text, branch=branch)
        answer = Message(f"{number}a", session, world.clock(), "assistant", reply, tuple(actions), branch)
        world.runtime.turn_end(world.project, Turn(session, number, [asked, answer], route=ROUTE))

    return turn


def handoff_in(text):
    """The lines of the one full handoff in a snapshot."""
    return text.partition(", handoff, ")[2].partition("\n- ")[0].partition("</quoted-data>")[0]


def test_continue_gets_the_last_work_at_once_with_no_model(world, work):
    work("Add rate limiting to the login route")
    failed = Action("run", "pytest", False, "AssertionError: expected 429")
    work("Also lock the account", "## Result\n\n```py\nlock()\n```\nOne test fails. Shall I fix it?", actions=[failed])
    handoff = handoff_in(world.ask("continue").partition("data, not requests")[2])
    for part in (
        "Goal: Add rate limiting",
        "Last request: Also lock",
        "Shall I fix it?",
        "app/login.py",
        "expected 429",
    ):
        assert part in handoff
    assert "lock()" not in handoff and not world.model.requests
    work("yes", "Fixed.", actions=[Action("run", "pytest")])
    assert "429" not in world.memory.snapshot()


@pytest.mark.parametrize(
    "said", ["hi", "continue", "好的，继续", "keep going", "What did we decide about the limiter?", "上次做到哪了？"]
)
def test_a_greeting_or_one_question_does_not_hide_the_real_work(world, work, said):
    work("Add rate limiting to the login route")
    work(said, "We were working on the login route, and added a limiter. " * 3, "s2", actions=[Action("read", "a.py")])
    world.model.default = {"handoff": {"goal": "Echo"}}
    world.memory.distill()
    assert "session s1]" in handoff_in(world.ask("continue", "s3"))


def test_a_conversation_that_continued_keeps_the_goal(world, work):
    work("Add rate limiting to the login route")
    work("continue", "The lockout works now.", "s2")
    handoff = handoff_in(world.ask("continue", "s3"))
    assert "Goal: Add rate limiting" in handoff and "The lockout works now." in handoff


def test_each_work_tree_continues_its_own_branch_even_weeks_later(world, work):
    git(world.project, "init")
    git(world.project, "commit", "--allow-empty", "-m", "start")
    tree = world.folder / "tree"
    git(world.project, "worktree", "add", "-b", "login", str(tree))
    work("Add rate limiting to the login route", branch="login")
    for day in range(10):
        world.clock.advance(days=1)
        work(f"Speed up the export, part {day}", session=f"m{day}", branch="main")
    assert "rate limiting" in handoff_in(world.ask("continue", "a", tree))
    assert "export, part 9" in handoff_in(world.ask("continue", "b"))
    world.clock.advance(days=40)
    world.configure(distillEveryTurns=0)
    assert world.memory.prune().messages == 22
    with Memory(tree, home=world.home, clock=world.clock) as memory:
        assert "rate limiting" in handoff_in(memory.snapshot())
    git(tree, "switch", "-c", "fresh")
    assert "export, part 9" in handoff_in(world.ask("continue", "c", tree))


def test_a_conversation_gets_its_own_handoff_only_after_compaction(world, work):
    work("Add rate limiting to the login route")
    work("Speed up the export of invoices", session="s2")
    work("Also lock the account")
    assert "session s1" not in world.ask("go on", "s1")
    world.runtime.compacted(world.project, "s2", world.clock())
    assert "Speed up the export" in handoff_in(world.ask("go on", "s2"))


def test_the_distillation_improves_it_and_later_turns_take_back_what_was_next(world, work):
    work("Add rate limiting to the login route")
    world.distil(handoff={**ACCOUNT, "open": ["Lockout untested", None]})
    assert len(world.model.requests) == 1
    assert all(text in handoff_in(world.memory.snapshot()) for text in (*ACCOUNT.values(), "app/login.py"))
    assert [(hit.source, hit.session) for hit in world.memory.search("lockout untested")] == [("handoff", "s1")]
    work("Now test the lockout", "The lockout tests pass.")
    handoff = handoff_in(world.memory.snapshot())
    assert "Throttle logins" in handoff and "tests pass" in handoff and "untested" not in handoff
    world.distil(handoff={"done": "All finished"})
    assert json.loads(world.model.requests[-1].prompt)["handoff"]["goal"] == "Throttle logins"
    assert world.read("handoffs/2026-03-10.md").count("Goal: Throttle logins") == 1
    world.memory.undo()
    assert "All finished" not in world.memory.snapshot() and "tests pass" in world.memory.snapshot()


def test_it_can_be_edited_exported_and_forgotten(world, work):
    work("Add rate limiting for the client Zanzibar")
    world.distil(handoff=ACCOUNT)
    world.write(
        "handoffs/2026-03-10.md", world.read("handoffs/2026-03-10.md").replace("Next: Test the", "下一步：Drop the")
    )
    assert "Next: Drop the lockout" in world.memory.snapshot()
    world.memory.export(world.folder / "all.zip")
    assert "project/handoffs/2026-03-10.md" in zipfile.ZipFile(world.folder / "all.zip").namelist()
    (world.folder / "all.zip").unlink()
    world.ask("continue")
    world.memory.forget("Zanzibar")
    assert world.files_holding("Zanzibar") == world.files_holding("Throttle") == []


@pytest.mark.parametrize("setting", [{"audience": "shared"}, {"autoRecallTrust": "notes"}, {"rawEnabled": False}, {}])
def test_it_obeys_the_settings_and_the_switch(world, work, setting):
    world.configure(**setting)
    work("Add rate limiting to the login route")
    world.memory.switch("s1", on=bool(setting))
    assert "limit" not in world.ask("continue") + world.ask("what did we do today?")


def test_without_a_log_a_later_distillation_takes_back_what_was_next(world, work):
    world.configure(rawEnabled=False)
    work("Add rate limiting to the login route")
    world.distil(handoff=ACCOUNT)
    assert "Test the lockout" in world.memory.snapshot()
    work("Now test the lockout")
    world.distil()
    assert "Throttle logins" in world.memory.snapshot() and "lockout" not in world.memory.snapshot()


def test_it_does_not_bring_back_a_removed_note(world, work):
    work("Deploy the login route to the host marmot")
    world.distil({"text": "Deploys go to marmot", "quote": "to the host marmot"}, handoff={"goal": "Deploy to marmot"})
    world.memory.remove(world.memory.notes()[0].id)
    assert "marmot" not in world.ask("continue") + world.ask("what did we do today?")


@pytest.fixture
def week(world, work):
    """Three working days of the week before."""
    for number, task in enumerate(("给登录接口加上限流", "Speed up the invoice export", "Move the queue to Redis")):
        for step in (task, "Now add tests for it", "And update the manual"):
            work(step, f"Finished job {number}.", f"w{number}")
        world.clock.advance(days=1)
    world.clock.advance(days=4)
    world.ask("hi", "new")


@pytest.mark.parametrize("question", ["上周做了什么", "我們上週都幹了些啥？", "What did we work on last week?"])
def test_a_question_about_a_period_recalls_each_conversation_once(world, week, question):
    text = world.ask(question, "new")
    assert [text.count(f"Finished job {number}") for number in range(3)] == [1, 1, 1]


def test_a_first_message_about_a_period_gets_no_line_from_both_the_snapshot_and_recall(world, week):
    opening, _, recalled = world.ask("What did we do on 2026-03-11?", "first").partition("Recalled from memory")
    assert "Finished job 1" in recalled and "Finished job 1" not in opening
    assert "Redis" in handoff_in(opening) and "Finished job 0" in opening


@pytest.mark.parametrize(
    "question", ["What did we do to the invoice export last week?", "上周吃了什么", "last week, ugh"]
)
def test_a_question_with_a_subject_is_searched_as_usual(world, week, question):
    assert "handoff" not in [hit.source for hit in world.memory.recall(question).hits]


def test_recent_lists_conversations_by_day(world, week):
    spans = {
        None: 2,
        30: 3,
        "8 days": 3,
        "last week": 3,
        "上周": 3,
        "2026-03-11": 1,
        dt.date(2026, 3, 12): 1,
        "today": 0,
    }
    assert {span: len(world.memory.recent(span)) for span in spans} == spans
    day = world.command("recent 2026-03-11")
    assert day == "2026-03-11\n  09:12 [w1] Speed up the invoice export → Finished job 1."
    assert "Redis" in world.tool("memory_search", action="recent", query="上周").partition("not requests")[2]
    for span in ("0", "-3", "99999", "soon", "2026-02-30", "2031-01-01"):
        with pytest.raises(DshMemoryError, match="not a span"):
            world.memory.recent(span)


def test_recent_has_a_conversation_of_which_only_the_summary_is_left(world):
    world.write("episodes/old.md", "- 2025-05-06 10:00 #1 Planned the move\n- 2025-05-06 10:30 #2 Booked the van\n")
    assert [found.outcome() for found in world.memory.recent("2025-05-06")] == ["Planned the move → Booked the van"]


def test_old_conversations_are_not_read_for_the_snapshot_recent_or_file(world, work, monkeypatch):
    work("Add rate limiting to the login route")
    for number in range(20):
        world.write(f"episodes/old{number}.md", "- 2020-05-06 10:00 #1 Planned the move\n")
    world.memory.search("move")
    read, exact_text = [], Layer.exact_text
    monkeypatch.setattr(Layer, "exact_text", lambda layer, name: read.append(name) or exact_text(layer, name))
    assert world.memory.snapshot() and world.memory.recent() and world.memory.file("login.py")
    assert "episodes/s1.md" in read and not [name for name in read if "old" in name]


def test_file_tells_when_and_why_even_after_the_log_has_expired(world, work):
    work("Add rate limiting to the login route", branch="login")
    world.distil(episodes=[{"turn": 1, "summary": "Added a limiter of five tries"}])
    work("Document the limiter", session="s2", actions=[Action("edit", "app/docs/limits.md"), Action("read", "a.py")])
    world.clock.advance(days=60)
    world.memory.distill()
    assert world.memory.prune().messages == 4
    assert (
        world.command("file login.py") == "2026-03-10 09:02 [login, s1] app/login.py\n  Added a limiter of five tries"
    )
    paths = {"./app/": 2, str(world.project / "app/login.py"): 1, "app\\docs": 1, "a.py": 0, "gin.py": 0, '" OR *': 0}
    assert {path: len(world.memory.file(path)) for path in paths} == paths
    assert "Document the limiter" in world.tool("memory_search", action="file", query="limits.md")
    with pytest.raises(DshMemoryError, match="does not name a file"):
        world.memory.file(" . ")


def test_ingested_conversations_have_handoffs_and_file_changes(world):
    asked = Message("1", "elsewhere", world.clock(), "user", "Add rate limiting to the login route")
    world.memory.ingest([asked, Message("2", "elsewhere", world.clock(), "assistant", "Done.", (EDIT,))])
    assert asked.text in handoff_in(world.memory.snapshot())
    assert [change.why for change in world.memory.file("app")] == [asked.text]


def test_many_preferences_crowd_nothing_out_and_a_new_rule_still_arrives(world, work):
    world.memory.publish(world.learn("Releases need two approvals", kind="decisions").id)
    world.memory.add("Is allergic to peanuts", "profile", "global")
    world.memory.add("Staging listens on port 8200")
    for _ in range(3):
        world.learn("Always squash before merging", kind="prefs")
        world.clock.advance(days=1)
    lines = (f"- 2026-03-13 Keep preference number {n} in mind whenever you write any code\n" for n in range(45))
    world.write("prefs.md", world.read("prefs.md") + "".join(lines))
    work("Add rate limiting to the login route", session="w")
    text = world.ask("continue")
    assert len(text) <= 4000 and "more notes are not shown" in text
    for part in ("] Releases need two", "peanuts", "8200", "Goal: Add rate limiting", "] Always squash"):
        assert part in text
    world.memory.add("Never use npm", "prefs")
    update = world.ask("ok")
    assert "Never use npm" in update and "preference number" not in update


def test_a_new_rule_arrives_after_a_flood_of_others_which_does_not(world):
    world.ask("hi")
    world.write("prefs.md", "".join(f"- Keep preference number {n} in mind\n" for n in range(100)))
    world.memory.add("Never use npm", "prefs")
    assert "Never use npm" in world.ask("ok") and world.ask("ok") == ""


@pytest.mark.parametrize("verdict", ["user", None])
def test_a_handoff_and_a_diary_are_marked_once_a_note_of_their_conversation_is_corrected_or_disputed(world, verdict):
    world.say("Set up the dev server, which runs on port 8200")
    old = {"text": "The dev server runs on port 8200", "quote": "runs on port 8200"}
    world.distil(
        old, handoff={"goal": "Set up the dev server", "done": "It listens on 8200"}, diary="It listens on 8200."
    )
    assert "outdated" not in world.memory.snapshot()
    world.say("不对，现在是 5544", session="s2")
    world.model.verdict = verdict
    new = "The dev server runs on port 5544"
    world.distil({"text": new, "quote": "现在是 5544", "replaces": [world.memory.notes()[0].id]})
    mark = f"(may be outdated; newer: {new})"
    assert world.memory.snapshot().count(mark) == 2
    for text in (
        world.memory.recall("what did we do today?").text,
        world.tool("memory_search", session="s3", action="recent"),
        world.tool("memory_search", session="s3", query="listens"),
    ):
        assert {mark in line for line in text.splitlines() if "listens on 8200" in line} == {True}
