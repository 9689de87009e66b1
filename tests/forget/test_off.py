from types import SimpleNamespace

import pytest

from dsh_memory import DshMemoryError


def replies(world, session="s1"):
    return [message.text for message in world.memory.session(session).messages if message.is_assistant]


@pytest.fixture
def told(world):
    world.command("off")
    world.say("Between us, the safe opens with swordfish", "Understood, and the spare is 90210.")
    world.command("on")
    world.clock.advance(seconds=1)


def test_what_was_said_while_off_is_not_stored_when_the_assistant_repeats_it(world, told):
    world.say("What was it again?", "Swordfish.")
    world.say("And the other?", "It is 90210")
    world.say("What colour is the kiln?", "Understood: blue.")
    for name, arguments in (("memory_write", {}), ("memory", {"action": "diary"})):
        with pytest.raises(DshMemoryError, match="while memory was off"):
            world.tool(name, said=["remember it"], text="The safe opens with swordfish", **arguments)
    assert replies(world) == ["Understood: blue."]
    assert world.files_holding("swordfish") == world.files_holding("90210") == []


def test_the_user_may_say_it_again(world, told):
    world.say("I had swordfish for dinner", "Swordfish is tasty")
    assert replies(world) == ["Swordfish is tasty"]


def test_after_a_restart_with_no_host_to_ask_only_the_users_words_are_kept(world, told):
    world.restart()
    world.say("What was it again?", "Swordfish.")
    assert [message.text for message in world.memory.session("s1").messages] == ["What was it again?"]


@pytest.mark.parametrize("session", ["s1", "branch"])
def test_after_a_restart_the_hosts_log_tells_an_echo_from_any_other_reply(world, session):
    world.command("off")
    log = {"s1": [world.say("保险箱的暗号是剑鱼", "知道了")]}
    world.command("on")
    world.runtime.branched(world.project, "branch", "s1", world.clock())
    world.host = SimpleNamespace(
        origins=lambda key: {key: "", "s1": ""}, turns=lambda key: log.get(key, []), is_trusted=lambda *_: False
    )
    world.restart()
    world.say("刚才说的是什么？", "剑鱼。", session=session)
    world.say("窑是什么颜色？", "蓝色。", session=session)
    assert replies(world, session) == ["蓝色。"]
    assert world.files_holding("剑鱼") == []


def test_a_branch_knows_the_same_echoes_and_keeps_its_own_switch(world, told):
    made = world.clock()
    world.runtime.branched(world.project, "branch", "s1", made)
    world.say("What was it again?", "Swordfish.", session="branch")
    world.command("off")
    world.runtime.branched(world.project, "branch", "s1", made)
    world.say("And the kiln?", "Blue.", session="branch")
    assert replies(world, "branch") == ["Blue."]


def test_a_move_is_undone_whole_or_not_at_all(world):
    world.memory.move(world.memory.add("The kiln is blue").id, "global")
    other = world.runtime.memory(world.other_project())
    with pytest.raises(DshMemoryError, match="Undo it there"):
        other.undo()
    assert [note.scope for note in other.notes()] == ["global"]
    world.memory.undo()
    assert [note.scope for note in world.memory.notes()] == ["project"]
