import json
import subprocess
import sys
from pathlib import Path

import pytest

CASES = json.loads((Path(__file__).parents[2] / "benchmarks" / "recall_cases.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("language", CASES)
def test_five_notes_are_recalled_when_they_fit_and_only_then(shelf, language):
    cases = CASES[language]
    for note in cases["notes"]:
        shelf.memory.add(note)
    assert [text for text, answer in cases["note_questions"] if answer not in "".join(shelf.recalled(text))] == []
    assert len([text for text in cases["unrelated"] if shelf.recalled(text)]) <= 0.05 * len(cases["unrelated"])


@pytest.mark.parametrize("language", CASES)
def test_talk_about_code_is_recalled_for_its_particulars_and_seldom_for_generic_requests(shelf, language):
    cases = CASES[language]
    for exchange in cases["exchanges"]:
        shelf.chat(*exchange)
    assert (
        len([text for text, answer in cases["exchange_questions"] if answer not in "".join(shelf.recalled(text))]) <= 2
    )
    assert len([text for text in cases["unrelated"] if shelf.recalled(text)]) <= 0.1 * len(cases["unrelated"])


@pytest.mark.parametrize("message", ["good morning", "thanks, that helps", "早上好", "好的，谢谢"])
def test_small_talk_recalls_nothing_even_if_it_was_said_before(shelf, message):
    shelf.chat(f"{message}, the kiln is fixed", "Glad to hear about the kiln")
    assert shelf.recalled(message) == []


@pytest.mark.parametrize(
    ("previous", "follow_up"),
    [("Which port does the billing gateway use?", "and the other one?"), ("计费网关用哪个端口？", "那另一个呢？")],
)
def test_a_follow_up_leans_on_the_previous_message(shelf, previous, follow_up):
    shelf.told("The second billing gateway uses port 7300 第二个计费网关的端口", "The other one was blue")
    assert shelf.recalled(follow_up) == []
    assert "7300" in shelf.recalled(follow_up, previous=previous)[0]


@pytest.mark.parametrize("message", ["thanks, that is it", "How tall is Everest?", "is it raining?"])
def test_a_new_subject_does_not_lean_on_the_previous_message(shelf, message):
    shelf.told("The second billing gateway uses port 7300")
    assert shelf.recalled(message, previous="Which port does the billing gateway use?") == []


def test_the_subject_may_stand_before_the_question(shelf):
    shelf.told("The nightly export needs the Oslo vault mounted")
    assert shelf.recalled("The nightly export died again. Any idea why?") != []


def test_the_same_question_asked_before_recalls_its_answer_and_not_itself(shelf):
    shelf.chat("Where is the spare key?", "Behind the barometer.")
    assert shelf.recalled("Where is the spare key?") == ["Behind the barometer."]


def test_an_empty_reply_is_not_recalled(shelf):
    shelf.chat("We chose teal for the greenhouse door", "Okay, thanks!")
    assert shelf.recalled("which colour did we choose for the door?") == ["We chose teal for the greenhouse door"]


def test_a_note_ranks_above_the_turn_that_it_came_from(world):
    note = world.learn("I rent plot 14 at the Riverside allotments", "Rents plot 14 at the Riverside allotments")
    assert world.memory.search("which allotment plot do I have?")[0].id == note.id


def corrected_port(world, said="Staging is on port 8100"):
    world.say(said, reply="Noted, staging is on port 8100.")
    world.distil({"text": "Staging is on port 8100", "quote": "Staging is on port 8100", "topic": "staging port"})
    (old,) = world.memory.notes()
    world.clock.advance(days=1)
    return world.learn("Staging moved to 8200", topic="staging port", replaces=old.id, session="s3")


def test_a_note_ranks_above_what_it_corrects_though_that_matches_better(world):
    note = corrected_port(world)
    assert world.memory.search("staging port 8100")[0].id == note.id


def test_a_corrected_turn_and_its_reply_are_not_recalled(world):
    corrected_port(world)
    text = world.memory.recall("which port is our staging on?").text
    assert "8200" in text
    assert "8100" not in text


def test_a_corrected_turn_is_still_recalled_for_what_else_it_said(world):
    corrected_port(world, "Staging is on port 8100, and the kiln is in the cellar")
    assert "cellar" in world.memory.recall("where is our kiln?").hits[0].text


def test_a_first_recall_does_not_wait_for_the_grammar_to_load(tmp_path):
    script = """import sys; from dsh_memory import Memory
with Memory(sys.argv[1], home=sys.argv[1] + "/home") as memory:
    memory.add("The kiln is in the cellar")
    print(memory.recall("where is our kiln?").hits[0].text, [name for name in sys.modules if ".grammar" in name])"""
    assert (
        subprocess.check_output([sys.executable, "-c", script, tmp_path], text=True) == "The kiln is in the cellar []\n"
    )


def test_a_shared_date_does_not_bring_in_another_subject(shelf):
    shelf.told("The kiln was serviced on 2026-01-09", "Passport expired 2026-01-09")
    assert shelf.recalled("When was our kiln serviced?") == ["The kiln was serviced on 2026-01-09"]


def test_the_rare_name_in_the_best_hit_brings_in_the_next_conversation(shelf):
    shelf.told("The fair that lasts nine days is Quillmarket", "Quillmarket takes place in Ghent")
    assert "Ghent" in shelf.recalled("Where is our fair that lasts nine days?")[1]


@pytest.mark.parametrize("reply", ["Got it.", "Noted, will do!", "好的，记下了。"])
def test_a_question_about_a_day_recalls_what_was_told_and_no_acknowledgement(shelf, reply):
    shelf.chat("I had ramen with Priya", reply, on="2026-03-11")
    shelf.told("We renamed getUserName")
    assert shelf.recalled("what did I eat yesterday?") == ["I had ramen with Priya"]
