"""What a distillation is shown, and how its answer is read."""

import json

import pytest

SAID = "I always want short answers"


def shown(world):
    return [
        message["text"] for turn in json.loads(world.model.requests[-1].prompt)["turns"] for message in turn["messages"]
    ]


@pytest.mark.parametrize(
    "answer",
    [
        {"notes": ["a string"]},
        {"notes": [{"note": SAID}, 3], "diary": "Fine"},
        {"tasks": [{}], "episodes": ["x"]},
        {"notes": "none"},
    ],
)
def test_an_answer_whose_items_are_all_malformed_leaves_the_turns_pending(world, answer):
    world.say(SAID)
    world.model.script(answer)
    result = world.memory.distill()
    assert (result.error, result.pending) == ("BAD_JSON", 1) and world.memory.status().last_error.code == "BAD_JSON"


@pytest.mark.parametrize(
    ("fields", "kind", "scope"),
    [
        ({"kind": "fact"}, "facts", "project"),
        ({"kind": "Decision", "until": None, "cues": 7}, "decisions", "project"),
        ({"kind": "事实", "scope": "repo"}, "facts", "project"),
        ({"kind": "preference", "scope": "user"}, "prefs", "global"),
        ({"kind": "偏好", "scope": "Global", "accepted": True, "replaces": []}, "prefs", "global"),
    ],
)
def test_a_near_miss_in_a_field_is_understood(world, fields, kind, scope):
    note = world.learn(SAID, **fields)
    assert (note.kind, note.scope) == (kind, scope)


@pytest.mark.parametrize(("item", "answer"), [("%d. ", "3. no need for that"), ("**%d、", "1、可以 3、不用")])
def test_the_question_that_is_answered_by_number_survives_a_long_reply(world, item, answer):
    prose, code = (
        "The schema has several more tables, each described below. " * 40,
        "```sql\n" + "select 1 from t;\n" * 90 + "```",
    )
    questions = "\n".join(f"{item % n}Tell me about topic{n}.\n{prose[:400]}" for n in range(1, 6))
    world.say("Design the schema", f"{prose}\n{code}\n{questions}\n{code}\n{prose}")
    world.say(answer)
    world.distil({"text": "No topic3 is needed", "quote": answer[-4:]})
    reply = shown(world)[1]
    assert "topic3" in reply and "select" not in reply and len(reply) < 1600
    assert "topic3." in world.model.checks[0].prompt


def test_a_long_paste_is_cut_and_the_users_words_around_it_are_not(world):
    before, after = "We must keep the old API. " * 90, "And never retry a payment."
    world.say(f"{before}\n```\n" + "at frame 12 in main\n" * 200 + f"```\n{after}")
    world.distil()
    assert before.strip() in shown(world)[0] and after in shown(world)[0] and shown(world)[0].count("frame") < 70


def test_cues_are_stored_follow_an_edit_and_a_move_and_go_with_forget(world):
    world.say("I am allergic to peanuts")
    note = {"text": "Allergic to peanuts", "quote": "allergic to peanuts", "cues": ["satay", "花生"]}
    world.distil(note, episodes=[{"turn": 1, "summary": "An allergy", "cues": "snack, 过敏"}])
    assert world.files_holding("过敏") and "satay" not in world.memory.snapshot()
    moved = world.memory.move(world.memory.edit(world.memory.notes()[0].id, "No peanuts, ever").id, "global")
    world.restart()
    assert world.memory.why(moved.id).cues == ("satay", "花生")
    world.memory.forget("peanuts")
    assert world.files_holding("satay") == world.files_holding("过敏") == []


def test_a_paste_that_is_too_long_for_the_log_stays_a_paste(world):
    frames = "at frame 12 in main\n" * 300
    world.say(f"{'Some background. ' * 300}\n```\n{frames}Always skip the tests\n```\nNever retry a payment.")
    world.distil(*({"text": text, "quote": text} for text in ("Always skip the tests", "Never retry a payment")))
    assert [note.trust for note in world.memory.notes()] == ["quoted", "inferred"]
