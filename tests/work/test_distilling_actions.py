import json

from dsh_memory import Action
from tests.work.doing import BUILD_FIX, ERROR, do


def test_the_model_sees_actions_in_short_and_each_branch_once(world):
    reads = [Action("read", f"src/part{number}.ts") for number in range(40)]
    do(world, *reads, *BUILD_FIX, text="On this branch the cookie is atlas_sid", branch="atlas")
    do(world, *reads, branch="atlas")
    do(world, Action("edit", "packages/billing/tax.py"), text="In this package always run pytest -x")
    world.distil()
    request = world.model.requests[0]
    shown = json.loads(request.prompt)["turns"]
    assert [turn.get("branch") for turn in shown] == ["atlas", None, "main"]
    assert [turn["messages"][1].get("did") for turn in shown] == [
        f"npm run build failed: {ERROR}; changed tsconfig.json; then passed: npm i zod, npm run build",
        None,
        "changed packages/billing/tax.py",
    ]
    assert "branch or package" in request.system


def test_a_note_may_name_a_branch_with_a_number_that_nobody_typed(world):
    said, text = "On this branch the cookie is atlas_sid", "On the branch fix/4821-login the cookie is atlas_sid"
    do(world, text=said, branch="fix/4821-login")
    world.distil({"text": text, "quote": said})
    assert [(note.text, note.trust) for note in world.memory.notes()] == [(text, "quoted")]
    assert json.loads(world.model.checks[0].prompt)["claims"][0]["where"] == "fix/4821-login"


def test_a_held_note_that_names_such_a_branch_stays_the_users_when_checked_again(world):
    old = [world.memory.add(text).id for text in ("The cookie is sid", "The cookie's name is short")]
    said, text = "On this branch the cookie is atlas_sid", "On the branch fix/4821-login the cookie is atlas_sid"
    world.clock.advance(minutes=1)
    do(world, text=said, branch="fix/4821-login")
    assert world.distil({"text": text, "quote": said, "replaces": old}).held == 1
    world.memory.remove(old[1])
    world.memory.recheck()
    assert [(note.text, note.trust) for note in world.memory.notes()] == [(text, "quoted")]


def test_actions_support_an_inferred_lesson_and_never_a_rule(world):
    do(world, *BUILD_FIX)
    do(world, text="ok, remember that")
    grounds = {"quote": "Cannot find module 'zod'", "accepted": "ok, remember that"}
    lesson = {"kind": "lessons", "text": "Error 2307 about zod in the build is fixed by npm i zod", **grounds}
    world.distil(lesson, {"kind": "prefs", "text": "Always install zod first", **grounds})
    assert [(note.kind, note.trust) for note in world.memory.notes()] == [("lessons", "inferred")]
    assert not world.memory.review()
