import json

import pytest

from dsh_memory.core.model import ModelError
from dsh_memory.learn import cues, languages
from dsh_memory.store.records import Route

NOTE, CUES = "I never eat peanuts or walnuts", ["snack", "recipe", "坚果"]


@pytest.fixture
def note(world):
    world.say("Good morning to you and to the team")
    world.model.cues = {NOTE: CUES}
    return world.memory.add(NOTE, "prefs")


def found(world, query):
    return [hit.text for hit in world.memory.search(query) if hit.note]


def test_a_typed_note_gets_cues_once_and_history_shows_nothing_of_it(world, note):
    other = world.memory.add("The gate is green")
    history = world.memory.history()
    assert found(world, "snack") == []
    for _ in range(2):
        world.runtime.memory(world.project).run_due("cues")
    assert len(world.model.cue_calls) == 1
    assert [(hit.text, hit.cues) for hit in world.memory.search("坚果")] == [(NOTE, ("坚果",))]
    assert "snack" in world.command("search snack")
    assert world.memory.why(note.id).cues == tuple(CUES)
    assert world.memory.history() == history
    assert world.memory.undo().changes[0].note.id == other.id


def test_cues_bring_a_note_to_the_model_but_are_not_shown_to_it(world, note):
    world.memory.run_due("cues")
    given = world.memory.recall("Suggest a snack").text
    assert NOTE in given and "snack" not in given
    assert "recipe" not in world.tool("memory_search", query="recipe")


def test_cues_follow_an_edit_by_hand_a_command_and_a_move(world, note):
    world.memory.run_due("cues")
    edited = world.memory.edit(note.id, f"{NOTE} at all")
    assert found(world, "snack") == [edited.text]
    world.memory.move(edited.id, "global")
    assert [hit.scope for hit in world.memory.search("snack")] == ["global"]
    world.memory.move(edited.id, "project")
    world.write("prefs.md", world.read("prefs.md").replace("walnuts", "pecans") + "- Tabs are four wide\n")
    assert found(world, "snack") == ["I never eat peanuts or pecans at all"]


@pytest.mark.parametrize("by_id", [True, False])
def test_cues_go_with_forget(world, note, by_id):
    world.memory.run_due("cues")
    assert found(world, "snack") == [NOTE]
    world.memory.forget(note.id if by_id else "snack")
    assert world.files_holding("snack") == []


def test_a_model_that_gives_none_is_not_asked_for_ever(world, note):
    world.model.cues = {}
    for _ in range(6):
        world.memory.run_due("cues")
        world.clock.advance(days=1)
    assert len(world.model.cue_calls) == 3
    assert world.memory.status().warnings == []


def test_an_outage_only_delays_them(world, note):
    def down(_):
        raise ModelError("SERVER")

    for _ in range(4):
        cues.run(world.context.but(model=down))
        world.clock.advance(days=1)
    world.memory.run_due("cues")
    assert found(world, "snack") == [NOTE]


@pytest.mark.parametrize("settings", [{"distillEveryTurns": 0}, {"dailyTokenBudget": 5000}, {"audience": "shared"}])
def test_settings_can_forbid_the_call(world, note, settings):
    world.configure(**settings)
    cues.run(world.context)
    assert world.model.cue_calls == []


def test_with_two_models_in_use_only_the_one_in_the_settings_sees_the_notes(world, note):
    world.say("And hello from the laptop", session="s9", route=Route("local", "small"))
    world.memory.run_due("cues")
    assert world.model.cue_calls == []
    world.configure(modelProvider="local", model="small")
    world.memory.run_due("cues")
    assert [call.route for call in world.model.cue_calls] == [Route("local", "small")]


def test_only_languages_that_the_user_has_written_are_asked_for(world):
    world.say(
        "把导出功能改成 CSV 格式\n```\nthis is not a valid option for the tool\n```", "This is done as you asked."
    )
    world.memory.add("端口用 8300")
    world.memory.run_due("cues")
    assert json.loads(world.model.cue_calls[0].prompt)["languages"] == ["Chinese"]


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("ok", ""),
        ("npm run build", ""),
        ("Send it to 王小明 when you are done", "English"),
        ("これはテストですね", "Japanese"),
        ("用 pnpm install 装依赖", "Chinese"),
    ],
)
def test_a_language_is_named_only_where_the_words_show_it(text, language):
    assert languages.of(text) == language
