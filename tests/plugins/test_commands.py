import pytest

from dsh_memory import DshMemoryError, hookimpl


def test_a_note_is_added_listed_edited_found_and_removed(world):
    note_id = world.command("add --global prefs Never run npm install --global").split()[1]
    assert world.command("list prefs").endswith("[prefs, user, global] Never run npm install --global")
    new_id = world.command(f"edit {note_id} Use pipx").split()[1]
    assert world.command("search pipx").startswith(new_id)
    world.command(f"remove {new_id}")
    assert world.command("list") == "There are no notes yet."
    assert "removed" in world.command("undo") and "(undone)" in world.command("history")


@pytest.mark.parametrize("language", ["en", "zh"])
def test_every_command_without_arguments_answers_in_an_empty_and_a_used_project(world, language):
    world.configure(language=language)
    names = [c.name for c in world.runtime.plugins.commands.values() if "<" not in c.usage]
    names = [name for name in names if name not in ("undo", "off", "backfill", "daily", "dream", "weekly")]
    assert all(world.command(name) for name in names)
    world.learn("This repo uses uv")
    world.learn("Is it raining?", "It is raining")
    assert all(world.command(name) for name in names)
    assert ("笔记" in world.command("status")) == (language == "zh")


def test_help_lists_every_command(world):
    assert len(world.command("").splitlines()) == len(world.runtime.plugins.commands)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("serach x", 'Did you mean "search"'),
        ("LIST", 'Did you mean "list"'),
        ("add", "Usage: add"),
        ("add prefs", "text is missing"),
        ("off please", "Usage: off"),
        ("status now", "Usage: status"),
        ("list recipes", "Allowed: facts"),
        ("diary 2026-13-01", "not a day"),
        ("history many", "whole number"),
        ("session nope", "no conversation"),
        ("why abcdef", "no note"),
        ("undo abc", "no change"),
    ],
)
def test_a_bad_command_gets_one_line_that_names_the_cause(world, line, cause):
    with pytest.raises(DshMemoryError, match=cause) as refusal:
        world.command(line)
    assert "\n" not in str(refusal.value) and not world.root.exists()


def test_a_warning_reaches_the_chat(world):
    world.write("facts.md", "- 迁移\n".encode("gbk"))
    assert "⚠" in world.command("list") and world.command("status").count("facts.md") == 1


def test_a_plugin_that_fails_harms_neither_capture_nor_the_others(world):
    class Broken:
        @hookimpl
        def turn_end(self):
            raise RuntimeError("broken")

        @hookimpl
        def context_inject(self):
            raise RuntimeError("broken")

    class Weather:
        @hookimpl
        def context_inject(self, prompt):
            return f"Sunny, for {prompt.session}"

    world.runtime.plugins.manager.register(Broken())
    world.runtime.plugins.manager.register(Weather())
    world.learn("This repo uses uv")
    text = world.ask("hello", logged=False)
    assert "uses uv" in text and text.endswith("Sunny, for s2")


def test_help_puts_a_flag_where_it_is_not_taken_for_the_notes_text(world):
    assert "add [--global] [kind] <text> —" in world.command("help")


def test_a_kind_may_be_named_as_the_chinese_replies_show_it(world):
    world.configure(language="zh")
    world.command("add 偏好 回答要简短")
    assert world.texts("prefs") == ["回答要简短"] and "回答要简短" in world.command("list 偏好")


def test_a_reply_does_not_suggest_that_memory_holds_less_than_it_does(world):
    note = world.learn("This repo uses uv")
    with pytest.raises(DshMemoryError, match=r"Allowed: 1\.\.1"):
        world.command("review 2")
    world.memory.remove(note.id)
    world.memory.undo()
    assert f"restored {note.id}" in world.command("history 1")
    assert "forget s1" in world.command("off") and "forget" not in world.command("off", session="new")


def test_a_mistyped_flag_is_not_saved_as_a_note(world):
    with pytest.raises(DshMemoryError, match="--global"):
        world.command("add --globl I take insulin")
    world.command("add --verbose is on in CI")
    assert world.texts() == ["--verbose is on in CI"]
