"""A note that was stored under narrower rules of redaction than today's."""

import pytest

from dsh_memory.text import redact

SAID = "Staging is reached with sshpass -p maple2041 on the bastion"
MASKED = SAID.replace("maple2041", redact.MARKER)


@pytest.fixture
def note(world, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr(redact, "_secrets", lambda text: ())
        assert world.learn(SAID).trust == "quoted"
    world.restart()
    [found] = world.memory.notes()
    return found


def test_it_keeps_its_trust_and_evidence_when_it_moves(world, note):
    assert (note.text, note.trust) == (MASKED, "quoted")
    assert world.memory.why(note.id).evidence
    world.memory.move(note.id, "global")
    [moved] = world.memory.notes()
    assert (moved.text, moved.trust, moved.scope) == (MASKED, "quoted", "global")
    assert world.memory.why(moved.id).evidence
    world.memory.undo()
    assert world.memory.notes() == [note]


def test_said_again_it_is_the_same_note(world, note):
    assert world.learn(SAID, MASKED, session="s2").id == note.id
    assert world.read("facts.md").count("bastion") == 1


def test_it_can_be_edited_and_that_undone(world, note):
    world.memory.edit(note.id, "Staging is reached through the bastion")
    assert "maple2041" not in world.read("facts.md")
    world.memory.undo()
    assert world.memory.notes() == [note]


def test_it_can_be_published(world, note):
    assert [published.text for published in world.memory.publish(note.id)] == [MASKED]
    assert "maple2041" not in (world.project / "MEMORY.md").read_text()


@pytest.mark.parametrize("is_moved", [False, True])
def test_forgetting_it_reaches_the_unmasked_words(world, note, is_moved):
    world.memory.forget(world.memory.move(note.id, "global").id if is_moved else note.id)
    assert world.files_holding("maple2041") + world.files_holding("on the bastion") == []


def test_a_private_passage_of_several_lines_is_stored_nowhere(world):
    world.say("Plan the trip. <private>Room 12\nwith Zanzibar</private> Two nights.")
    assert (world.files_holding("Zanzibar"), bool(world.files_holding("Two nights"))) == ([], True)
