import pytest

from dsh_memory import DshMemoryError


def report(world, said, status, session="s1", **fields):
    world.say(said, session=session)
    world.distil(tasks=[{"status": status, "quote": said, **fields}])
    world.clock.advance(days=1)


@pytest.fixture
def billing(world):
    report(
        world, "Please start the billing migration for Atlas", "requested", title="billing migration", project="Atlas"
    )
    [task] = world.memory.tasks()
    report(world, "The migration is blocked on the schema review", "blocked", "s3", title="the migration", task=task.id)
    return task


def test_a_question_about_a_task_gets_its_dated_timeline_as_reported_speech(world, billing):
    for text in (world.memory.recall("How is the billing migration going?").text, world.command("tasks billing")):
        assert "as reported (not verified)" in text
        assert "2026-03-10 requested" in text and "2026-03-11 blocked" in text
    assert "task" in [hit.source for hit in world.memory.search("How is the billing migration going?")]
    assert world.texts() == []


def test_an_open_task_is_in_the_snapshot_until_it_is_completed_in_either_language(world, billing):
    assert "[open task] billing migration" in world.memory.snapshot()
    report(world, "billing migration 已经做完了", "completed", task=billing.id)
    assert [(task.id, task.status) for task in world.memory.tasks()] == [(billing.id, "completed")]
    assert "open task" not in world.memory.snapshot()


def test_an_unclear_alias_stays_separate(world, billing):
    report(world, "The search migration is done", "completed", title="search migration", task=billing.id)
    assert sorted(task.status for task in world.memory.tasks()) == ["blocked", "completed"]


@pytest.mark.parametrize("verdict", ["no", None])
def test_the_assistants_claim_or_a_question_completes_nothing(world, billing, verdict):
    world.model.verdict = verdict
    world.say("Is the billing migration done?", "The billing migration is done")
    quotes = ("Is the billing migration done?", "The billing migration is done")
    world.distil(tasks=[{"task": billing.id, "status": "completed", "quote": quote} for quote in quotes])
    assert world.memory.tasks()[0].status == "blocked"


def test_a_forgotten_source_drops_out(world, billing):
    world.memory.forget("s3")
    assert [event.status for event in world.memory.tasks()[0].events] == ["requested"]


def test_tracking_can_be_switched_off(world):
    world.configure(taskTracking=False)
    report(world, "Please start the billing migration", "requested", title="billing migration")
    assert world.memory.tasks() == []


@pytest.mark.parametrize(("status", "is_open"), [("completed", False), ("cancelled", True)])
def test_the_assistants_report_closes_a_task_as_reported_done_and_can_do_nothing_else(world, billing, status, is_open):
    world.model.verdict = "assistant"
    world.say("Merge it when the review is in", "The billing migration is merged.")
    world.distil(tasks=[{"task": billing.id, "status": status, "quote": "The billing migration is merged"}])
    assert ("reported done" not in world.command("tasks")) is ("open task" in world.memory.snapshot()) is is_open


def test_done_closes_a_task_by_hand_and_undo_opens_it(world, billing):
    report(world, "Please start the search migration", "requested", title="search migration")
    for words, cause in (("migration", "several"), ("payroll", "No open task")):
        with pytest.raises(DshMemoryError, match=cause):
            world.command(f"done {words}")
    assert world.command("done Billing") == 'Closed the task "billing migration".'
    assert [task.title for task in world.memory.tasks() if task.is_open] == ["search migration"]
    world.memory.undo()
    assert [task.is_open for task in world.memory.tasks()] == [True, True]


def test_a_task_untouched_for_30_days_leaves_the_snapshot_but_not_the_list(world, billing):
    world.clock.advance(days=28)
    assert "open task" in world.memory.snapshot()
    world.clock.advance(days=1)
    assert "open task" not in world.memory.snapshot() and world.memory.tasks()[0].is_open
