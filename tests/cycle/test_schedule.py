import datetime as dt
import re

import msgspec
import pytest

from dsh_memory import DshMemoryError
from dsh_memory.core.model import ModelError
from dsh_memory.runtime import Runtime
from tests.cycle.cycling import day, echo, shown


@pytest.fixture
def on(world):
    """`automatic` is on, and the jobs have had their first, empty turn."""
    world.configure(automatic=True)
    world.say("Tuesday words")
    world.runtime.tick()
    return world


def later_runs(world):
    return [(run.kind, run.status) for run in world.runs[3:]]


def test_nothing_runs_by_itself_unless_automatic_is_on(world):
    world.say("Some words")
    world.tick(day(16), "09:00")
    assert (world.runs, world.calls) == ([], [])


def test_each_job_runs_once_at_its_time(on):
    seen = []
    for date, time in [(11, "00:14"), (11, "00:15"), (11, "03:59"), (11, "04:00"), (16, "04:29"), (16, "04:30")]:
        for _ in range(2):
            on.tick(day(date), time)
        seen.append(len(later_runs(on)))
    assert seen == [0, 1, 1, 2, 4, 5]
    assert [kind for kind, status in later_runs(on) if status == "ok"] == ["daily", "dream", "weekly"]


@pytest.mark.parametrize("sunday", [0, 7])
def test_sunday_is_day_zero_or_seven(on, sunday):
    on.configure(weeklyDay=sunday)
    for date, count in ((14, 0), (15, 1)):
        on.tick(day(date), "05:00")
        assert [kind for kind, _ in later_runs(on)].count("weekly") == count


@pytest.mark.parametrize(("time", "written"), [("09:30", False), ("23:30", True)])
def test_only_a_daily_time_after_noon_covers_its_own_day(on, time, written):
    on.configure(dailyTime=time)
    on.tick(day(10), time)
    assert on.has("2026-03-10.md") == written


@pytest.mark.parametrize(
    ("start", "time", "expected"),
    [
        (day(7), "02:30", ["07 02:30 EST", "08 03:30 EDT", "09 02:30 EDT"]),
        (day(31, 10), "01:30", ["31 01:30 EDT", "01 01:30 EDT", "02 01:30 EST"]),
    ],
)
def test_a_time_that_daylight_saving_skips_or_repeats_comes_once(world, start, time, expected):
    world.configure(automatic=True, timeZone="America/New_York", dreamTime=time)
    world.go(start, "00:00")
    world.say("Some words")
    world.clock.time = world.clock.time.astimezone(dt.timezone.utc)
    for _ in range(106):
        world.runtime.plugins.jobs["cycle"].run(world.memory)
        world.clock.advance(minutes=30)
    times = [world.context.local(run.time) for run in world.runs if run.kind == "dream"][1:]
    assert [f"{time:%d %H:%M %Z}" for time in times] == expected


def test_after_a_long_downtime_each_job_catches_up_once_and_nothing_has_expired_unwritten(on):
    on.restart()
    for _ in range(3):
        on.tick(day(20, 5), "12:00")
    assert later_runs(on) == [("daily", "ok"), ("dream", "empty"), ("weekly", "ok")]
    assert "Tuesday words" in on.read("weekly/2026-03-09_2026-03-15.md")
    assert not on.has(".raw/2026-03-10.jsonl")


@pytest.mark.parametrize("automatic", [True, False])
def test_expiry_spares_a_day_only_while_the_scheduled_job_still_owes_its_journal(on, automatic):
    on.configure(automatic=automatic, rawKeepDays=2)
    on.model.default = lambda request: ModelError("SERVER") if shown(request) else {}
    on.tick(day(20), "09:00")
    assert on.has(".raw/2026-03-10.jsonl") == automatic
    on.model.default = echo
    on.tick(day(21), "09:00")
    assert (on.has("2026-03-10.md") or on.has(".archive/daily/2026-03-10.md")) == automatic
    assert not on.has(".raw/2026-03-10.jsonl")


def test_a_clock_that_was_years_ahead_does_not_stop_the_jobs(on):
    on.tick(dt.date(2031, 1, 1), "09:00")
    on.go(day(11))
    on.say("Wednesday words")
    on.tick(day(12), "00:15")
    assert on.has("2026-03-11.md")


def test_a_second_host_neither_joins_a_run_nor_repeats_it(on):
    other = Runtime(on.home, model=on.model, host=on.host, clock=on.clock)
    on.answer(lambda request: other.tick() or echo(request))
    on.tick(day(11), "05:00")
    other.tick()
    other.close()
    assert later_runs(on) == [("daily", "ok"), ("dream", "ok")]
    assert len(on.calls) == 2


def test_every_known_project_gets_its_own_journal_even_if_it_is_not_open(on):
    on.say("Other words", session="s2", project=on.other_project())
    on.restart()
    on.tick(day(11), "00:15")
    assert "Other words" in (on.other_project() / "memory/2026-03-10.md").read_text(encoding="utf-8")
    assert "Other words" not in on.read("2026-03-10.md")


def test_the_token_budget_holds_a_job_back_until_there_is_room(on):
    on.memory.distill()
    on.configure(dailyTokenBudget=100)
    on.tick(day(11), "00:15")
    assert (on.runs[-1].error, on.calls) == ("BUDGET", [])
    on.configure(dailyTokenBudget=10_000)
    on.tick(day(12), "00:15")
    assert on.has("2026-03-10.md")
    assert on.memory.status().calls == len(on.calls)


def test_a_scheduled_daily_does_not_distil_when_automatic_distillation_is_off(on):
    on.configure(distillEveryTurns=0)
    on.say("Undistilled words")
    on.tick(day(11), "00:15")
    assert "Undistilled words" in on.read("2026-03-10.md")
    assert on.memory.status().pending_turns == 1


def test_consolidating_three_times_with_no_new_turns_changes_nothing_and_calls_no_model(world):
    world.learn("Staging listens on port 8200")
    world.go(day(16))

    def consolidate():
        statuses = [world.memory.consolidate(kind).status for kind in ("daily", "dream", "weekly")]
        found = world.memory.search("staging port")
        files = {path: data for path, data in world.files().items() if world.project in path.parents}
        return statuses, (files, found, len(world.model.requests))

    statuses, first = consolidate()
    assert statuses == ["ok"] * 3
    assert {"daily", "dream", "weekly"} <= {hit.source for hit in first[1]}
    assert [consolidate() for _ in range(3)] == [(["empty"] * 3, first)] * 3


def test_a_week_with_no_new_turns_costs_no_model_call(on):
    on.tick(day(16), "05:00")
    spent = len(on.model.requests)
    for number in range(17, 24):
        on.tick(day(number), "05:00")
    assert len(on.model.requests) == spent
    assert {status for _, status in later_runs(on)[3:]} == {"empty"}
    assert on.host.alerts == []


def test_a_failed_scheduled_run_is_logged_first_and_alerts_once_however_often_it_is_retried(on):
    on.memory.distill()
    on.model.default, logged = ModelError("RATE_LIMIT"), []
    on.host.alert = lambda payload: logged.append((payload, on.runs[-1]))
    for hour in range(24):
        on.tick(day(11), f"{hour:02}:20")
    ((payload, run),) = logged
    assert payload == {"source": "dsh-memory", "id": run.id, "kind": "daily", "origin": "scheduled", "state": "failed"}
    assert re.fullmatch(r"[a-zA-Z0-9:_-]{1,120}", run.id)
    assert [run.time.hour for run in on.runs if run.status == "failed"] == [0, 1, 5]


def test_a_failed_weekly_review_does_not_wait_a_week(on):
    on.tick(day(15), "09:00")
    on.answer(ModelError("SERVER"))
    on.tick(day(16), "04:30")
    on.tick(day(16), "05:30")
    assert later_runs(on)[-2:] == [("weekly", "failed"), ("weekly", "ok")]


def test_a_failed_command_is_an_error_that_names_its_cause_and_raises_no_alert(on):
    on.answer(ModelError("AUTH"))
    with pytest.raises(DshMemoryError, match=r"Daily journal: failed \(AUTH\)\. The provider refused"):
        on.command("daily")
    assert (on.runs[-1].origin, on.host.alerts) == ("manual", [])


def test_the_log_and_diagnostics_get_type_status_code_and_duration_but_no_content(world):
    world.say("Tuesday words")
    world.answer(lambda _: world.clock.advance(seconds=3) or ModelError("RATE_LIMIT"))
    for _ in range(3):
        world.run("daily")
    assert [(run.kind, run.status, run.error, run.duration_ms) for run in world.runs] == [
        ("daily", "failed", "RATE_LIMIT", 3000),
        ("daily", "ok", "", 0),
        ("daily", "empty", "", 0),
    ]
    assert world.host.diagnoses == [
        ("error", "cycle.daily", {"state": "failed", "code": "RATE_LIMIT", "durationMs": 3000, "count": 0}),
        ("info", "cycle.daily", {"state": "ok", "durationMs": 0, "count": 1}),
        ("info", "cycle.daily", {"state": "skipped", "durationMs": 0, "count": 0}),
    ]
    assert b"Tuesday" not in msgspec.json.encode(world.runs)


def test_a_host_that_cannot_be_told_does_not_disturb_the_timetable(on):
    def unreachable(*_):
        raise OSError

    on.host.alert = on.host.diagnose = unreachable
    on.answer(ModelError("SERVER"))
    on.tick(day(11), "04:00")
    on.tick(day(11), "04:01")
    assert later_runs(on) == [("daily", "failed"), ("dream", "empty")]


def test_a_host_that_dies_in_a_run_leaves_it_to_the_next(on):
    def die(_):
        raise SystemExit

    on.answer(die)
    with pytest.raises(SystemExit):
        on.tick(day(11), "00:15")
    on.restart()
    on.tick(day(11), "00:16")
    assert later_runs(on) == [("daily", "ok")]


def test_a_day_that_the_model_always_refuses_holds_up_no_later_one(on):
    on.model.default = lambda request: ModelError("TIMEOUT") if "Poison" in request.prompt else echo(request)
    for number, text in ((11, "Poison"), (12, "Poison"), (13, "Poison"), (14, "Good words")):
        on.go(day(number))
        on.say(text)
    on.tick(day(15), "00:15")
    assert on.has("2026-03-14.md")
