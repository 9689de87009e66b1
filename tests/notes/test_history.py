import pytest

from dsh_memory import DshMemoryError


def test_why_shows_the_quote_after_the_log_has_expired(world):
    note = world.learn("By the way, the staging port is 8200.", "The staging port is 8200")
    world.clock.advance(days=40)
    assert world.memory.prune().messages == 2
    shown = world.command(f"why {note.id[:5]}")
    assert "“By the way, the staging port is 8200.” (user, 2026-03-10 09:00, conversation s1)" in shown


def test_history_names_each_changes_author(world):
    world.memory.add("Typed")
    world.learn("I am away until 2026-03-11", until="2026-03-11")
    world.clock.advance(seconds=1)
    world.tool("memory_write", text="Guessed")
    world.clock.advance(days=3)
    world.runtime.tick()
    assert [revision.author for revision in world.memory.history()] == ["job", "tool", "distillation", "user"]


@pytest.mark.parametrize("action", ["add", "edit", "remove", "move", "publish", "reject"])
def test_undo_takes_back_each_kind_of_change(world, action):
    note = world.learn("The staging port is 8200")
    arguments = {"add": ["More"], "edit": [note.id, "Changed"], "move": [note.id, "global"]}.get(action, [note.id])
    getattr(world.memory, action)(*arguments)
    assert world.memory.notes() != [note]
    world.memory.undo()
    assert world.memory.notes() == [note]
    assert len(world.memory.why(note.id).evidence) == 1


def test_undo_walks_back_one_change_at_a_time(world):
    first = world.memory.add("one")
    world.memory.remove(world.memory.edit(first.id, "two").id)
    for expected in (["two"], ["one"], []):
        world.memory.undo()
        assert world.texts() == expected
    with pytest.raises(DshMemoryError, match="nothing to undo"):
        world.memory.undo()


def test_undo_takes_back_a_whole_distillation(world):
    old = world.learn("Staging is on 8100")
    world.say("staging moved to 8200. I prefer short answers. Please migrate the billing tables.")
    drafts = world.read("episodes/s1.md")
    world.distil(
        {"text": "Staging moved to 8200", "quote": "staging moved to 8200", "replaces": old.id},
        {"text": "Prefers short answers", "quote": "I prefer short answers", "kind": "prefs", "scope": "global"},
        tasks=[
            {"title": "migrate billing tables", "status": "requested", "quote": "Please migrate the billing tables"}
        ],
        episodes=[{"turn": 1, "summary": "Moved staging"}],
        diary="Busy day",
    )
    assert len(world.texts()) == 2 and world.memory.tasks()
    world.memory.undo()
    assert world.memory.notes() == [old] and world.memory.tasks() == [] and world.memory.diary() is None
    assert world.read("episodes/s1.md") == drafts and "8100" not in world.read("archive/facts-2026.md")


def test_undo_refuses_to_overwrite_a_later_change(world):
    note = world.memory.add("one")
    [added] = world.memory.history()
    world.memory.edit(note.id, "two")
    with pytest.raises(DshMemoryError, match="later change"):
        world.memory.undo(added.id)
    assert world.texts() == ["two"]


@pytest.mark.parametrize("name", ["facts.md", "diary/2026-03-10.md"])
def test_undo_refuses_to_overwrite_a_hand_edit_and_changes_nothing(world, name):
    world.say("The port is 8200. I prefer short answers.")
    short = {"text": "Prefers short answers", "quote": "I prefer short answers", "kind": "prefs", "scope": "global"}
    world.distil({"text": "The port is 8200", "quote": "The port is 8200"}, short, diary="The port is 8200")
    world.write(name, world.read(name).replace("8200", "8300"))
    before = world.files()
    with pytest.raises(DshMemoryError, match="edited since"):
        world.memory.undo()
    assert world.files() == before


def test_an_edit_against_a_stale_view_is_refused(world):
    seen = world.memory.add("one")
    world.memory.edit(seen.id, "two")
    with pytest.raises(DshMemoryError, match="changed or removed"):
        world.memory.edit(seen.id, "three")
    assert world.texts() == ["two"]


def test_a_note_keeps_its_id_trust_and_evidence_when_it_moves(world):
    note = world.learn("The staging port is 8200")
    moved = world.memory.move(note.id, "global")
    assert world.memory.notes() == [moved] and (moved.id, moved.trust, moved.scope) == (note.id, "quoted", "global")
    assert world.memory.why(note.id).evidence[0].session == "s1"


def test_a_bare_undo_leaves_another_projects_distillation_alone(world):
    world.memory.add("Mine")
    world.say("I prefer short answers", project=world.other_project())
    short = {"text": "Prefers short answers", "quote": "I prefer short answers", "kind": "prefs", "scope": "global"}
    world.distil(short, project=world.other_project())
    world.memory.undo()
    assert world.texts() == ["Prefers short answers"]


@pytest.mark.parametrize("action", ["remove", "publish"])
def test_a_line_with_a_masked_secret_is_never_rewritten(world, action):
    world.write("facts.md", "- Mum's phone: 13800138000\n")
    with pytest.raises(DshMemoryError, match="masked"):
        getattr(world.memory, action)(world.memory.notes()[0].id)
    assert "13800138000" in world.read("facts.md")


@pytest.mark.parametrize(("how", "left"), [("undo", []), ("edit", ["Hanna"]), ("by hand", ["Hanna"])])
def test_distilling_a_turn_does_not_bring_back_what_the_user_took_back(world, how, left):
    said = "My daughter is called Anna"
    world.say(said)
    world.tool("memory_write", text=said, quote=said)
    if how == "undo":
        world.memory.undo()
    elif how == "edit":
        world.memory.edit(world.memory.notes()[0].id, said.replace("Anna", "Hanna"))
    else:
        world.write("facts.md", world.read("facts.md").replace("Anna", "Hanna"))
    result = world.distil({"text": said, "quote": said, "replaces": [note.id for note in world.memory.notes()]})
    assert result.rejected == {"removed": 1} and [text.split()[-1] for text in world.texts()] == left
    assert world.learn(said, session="s2")


def test_the_assistant_cannot_teach_a_wording_that_the_user_corrected(world):
    world.memory.edit(world.learn("The mascot is an otter").id, "The mascot is a beaver")
    world.say("Draw it", "The mascot is an otter", session="s2")
    world.distil({"text": "The mascot is an otter", "quote": "The mascot is an otter"})
    assert world.texts() == ["The mascot is a beaver"]


def test_a_waiting_turn_does_not_replace_what_the_user_typed_after_it(world):
    said = "Staging listens on port 8100"
    world.say(said)
    typed = world.memory.add("Staging listens on port 8200")
    world.distil({"text": said, "quote": said, "replaces": typed.id})
    assert world.memory.notes() == [typed] and "8100" in world.read("archive/facts-2026.md")
    world.learn("Staging listens on port 8300", replaces=typed.id)
    assert world.texts() == ["Staging listens on port 8300"]


def test_history_shows_task_events_and_no_distillation_that_kept_nothing(world):
    said = "Please migrate the billing tables"
    world.say(said)
    world.distil(tasks=[{"title": "migrate billing tables", "status": "requested", "quote": said}])
    world.say("Thanks")
    world.distil()
    assert [revision.files for revision in world.memory.history()] == [[".state/tasks.jsonl"]]
    world.memory.undo()
    assert world.memory.tasks() == []


def test_a_note_said_again_after_its_last_day_stays(world):
    world.learn("I am on call", until="2026-03-12")
    world.clock.advance(days=4)
    world.learn("I am on call", session="s2")
    world.memory.prune()
    assert world.texts() == ["I am on call"]
