import datetime as dt
import json
import shutil

import msgspec
import pytest

from dsh_memory import DshMemoryError, Message
from dsh_memory.learn import capture

SAID = "At the gym I use locker 4417"


@pytest.fixture
def learnt(world):
    """One secret, in every place that memory can put it, among things that must stay."""
    world.learn("The build server is called hopper", session="other")
    world.say(SAID, "Noted: forty-four seventeen.")
    world.distil(
        {"text": "Uses locker 4417 at the gym", "quote": SAID, "kind": "profile", "topic": "locker 4417"},
        diary="They told me their paraphrased number.",
        letter="Mind the paraphrased number.",
        keywords=["paraphrased"],
        episodes=[{"turn": 1, "summary": "A paraphrased number"}],
    )
    world.say("Please label Locker  4417 tomorrow", session="waiting", project=world.other_project())
    world.write("history/notes/old.md", "Kept paragraph.\n\nWrote down locker 4417 once.\n")
    world.write(".raw/2026-01-01.jsonl", json.dumps({"said": "储物柜 locker 4417"}) + '\n{"torn": "locker 4417')
    assert "4417" in world.ask("which locker do I use at the gym?")
    assert world.memory.search("4417", all_projects=True)
    return next(note for note in world.memory.notes() if "4417" in note.text)


def test_a_preview_lists_what_would_go_and_changes_nothing(world, learnt):
    before = world.files()
    preview = world.command("forget locker 4417")
    assert all(name in preview for name in ("profile.md", "diary", "episodes", "pending.jsonl", "old.md", "--yes"))
    assert world.files() == before


def test_forgotten_text_and_what_came_from_it_is_in_no_file(world, learnt):
    reply = world.command("forget locker 4417 --yes")
    assert "conversation logs" in reply and "git history" in reply and "4417" not in reply
    for word in ("locker", "paraphras", "forty"):
        assert world.files_holding(word) == []
    assert not world.memory.search("4417", all_projects=True)
    assert world.texts() == ["The build server is called hopper"]
    assert world.read("history/notes/old.md").strip() == "Kept paragraph."
    assert len(world.memory.session("other").messages) == 2


def test_a_note_is_forgotten_by_id_with_its_sources_and_earlier_wordings(world, learnt):
    edited = world.memory.edit(learnt.id, "Has a place for sports things")
    assert world.memory.forget(edited.id).target == "note"
    for word in ("gym i use", "at the gym<", "sports things", "paraphras", "forty"):
        assert world.files_holding(word) == []


def test_a_conversation_is_forgotten_but_a_fact_also_said_elsewhere_stays(world, learnt):
    world.learn("Yes, the build server is called hopper", "The build server is called hopper")
    world.tool("memory_write", text="Probably likes squash")
    world.tool("memory", action="diary", text="A squash entry")
    assert world.memory.forget("s1").target == "session"
    [kept] = world.memory.notes()
    assert [item.session for item in world.memory.why(kept.id).evidence] == ["other"]
    assert world.memory.session("s1") is None
    for word in ("gym i use", "paraphras", "squash"):
        assert world.files_holding(word) == []


def test_it_is_forgotten_after_the_turn_log_has_expired(world, learnt):
    world.clock.advance(days=40)
    world.memory.prune()
    world.memory.forget("locker 4417")
    assert world.files_holding("locker") == world.files_holding("paraphras") == []


def test_published_replaced_held_and_task_copies_go(world):
    old = world.learn("The wombat key is in drawer 1")
    world.memory.publish(world.learn("The wombat key is in drawer 2", replaces=old.id).id)
    world.learn("Is the wombat key lost?", "The wombat key is lost")
    world.say("Please copy the wombat key")
    world.distil(tasks=[{"title": "copy key", "status": "requested", "quote": "Please copy the wombat key"}])
    assert world.memory.tasks() and world.memory.review()
    world.memory.forget("wombat")
    assert world.files_holding("wombat") == [] and world.memory.tasks() == []


def test_chinese_text_is_forgotten_from_the_index_too(world):
    world.learn("我的病历号是甲乙丙丁")
    assert world.memory.search("甲乙")
    world.memory.forget("甲乙丙丁")
    assert world.files_holding("甲乙") == world.files_holding("乙丙") == []


def test_the_same_sources_cannot_teach_it_again_but_the_user_can(world, learnt):
    earlier = world.clock()
    world.clock.advance(minutes=1)
    world.memory.forget("locker 4417")
    while any(not r.undone and not any(c.undoes for c in r.changes) for r in world.memory.history()):
        world.memory.undo()
    assert world.memory.ingest([Message("new", "export", earlier, "user", "it was LOCKER 4417")]) == 0
    world.say("anything", "You use locker 4417", session="echo")
    world.distil({"text": "Uses locker 4417", "quote": "You use locker 4417"})
    assert world.texts() == []
    assert world.learn(SAID, session="again")


def test_an_answer_that_was_being_written_during_a_forget_is_dropped(world):
    world.say(SAID)
    world.say("This repo uses uv")

    def answer(_):
        world.memory.forget("locker 4417")
        return {"diary": "A paraphrased number"}

    world.model.script(answer)
    world.memory.distill()
    assert world.files_holding("paraphrased") == [] and world.memory.status().pending_turns == 0


@pytest.mark.parametrize(
    ("target", "goes", "stays"),
    [
        ("Ann", "Ann's a friend", "Planning starts on Monday"),
        ("Maria", "Two Marias came", "We use MariaDB"),
        ("New York", "Lives in new york", "The new office is in York"),
        ("locker 4417", "The locker's number is 4417", "Locker 44170 is free"),
    ],
)
def test_text_is_forgotten_as_whole_words(world, target, goes, stays):
    world.memory.add(goes), world.memory.add(stays)
    world.memory.forget(target)
    assert world.texts() == [stays]


@pytest.mark.parametrize("by_id", [False, True])
def test_another_fact_from_the_same_message_stays_without_that_quote(world, by_id):
    said = "The code for my locker is 4417 and I prefer green tea"
    world.say(said)
    world.distil({"text": "Locker code is 4417", "quote": said}, {"text": "Prefers green tea", "quote": said})
    tea = world.learn("I prefer green tea", "Prefers green tea", session="s2")
    code = next(note for note in world.memory.notes() if note != tea)
    world.memory.forget(code.id[:6] if by_id else "4417")
    assert world.memory.notes() == [tea] and world.files_holding("locker") == []
    assert len(world.memory.session("s2").messages) == 2


def test_a_message_with_the_same_ids_in_another_project_stays(world):
    other = world.runtime.memory(world.other_project())
    for memory, text in ((world.memory, SAID), (other, "Deploys need the blue key")):
        memory.ingest([Message("1", "chat", world.clock(), "user", text)])
    world.memory.forget("locker 4417")
    assert other.search("blue key")


def test_a_persons_neighbouring_lines_stay(world):
    world.memory.publish(world.memory.add("Locker 4417").id)
    path = world.project / "MEMORY.md"
    path.write_text(path.read_text().replace("4417\n", "4417\n- my own bullet\n"))
    world.write("lessons.md", "First thought.\nThe code is 4417.\nLast thought.\n")
    world.memory.forget("4417")
    assert world.read("lessons.md") == "First thought.\nLast thought.\n" and "my own bullet" in world.texts()
    assert "4417" not in path.read_text()


def test_the_answer_that_our_own_recall_produced_goes_and_a_later_echo_is_not_stored(world):
    note = world.learn("The locker code is 4417")
    world.ask("what is my code?")
    world.say("what is my code?", "It is 4417.", session="s2")
    world.memory.forget(note.id)
    world.say("what did I tell you?", "You said that the locker code is 4417", session="s2")
    assert [message.text for message in world.memory.session("s2").messages] == [
        "what is my code?",
        "what did I tell you?",
    ]


def test_a_passage_that_names_it_leads_to_its_siblings_after_the_log_has_expired(world):
    world.say("long story " * 20 + "lupus")
    world.distil(diary="About their autoimmune illness", episodes=[{"turn": 1, "summary": "Disclosed lupus"}])
    world.clock.advance(days=40)
    world.memory.prune()
    world.memory.forget("lupus")
    assert world.files_holding("autoimmune") == []


def test_the_index_of_a_deleted_project_is_emptied(world):
    world.say(SAID)
    assert world.memory.search("locker")
    shutil.rmtree(world.project)
    world.runtime.tick()
    assert world.files_holding("locker") == []


def test_a_file_that_cannot_be_read_is_named(world):
    world.write("facts.md", "- 储物柜 4417\n".encode("gbk"))
    assert any("facts.md" in line for line in world.memory.forget("4417").unreached)


@pytest.mark.parametrize("target", ["", " a ", "x" * 8001])
def test_a_target_that_is_too_short_or_too_long_is_refused(world, target):
    with pytest.raises(DshMemoryError):
        world.memory.forget(target)


@pytest.mark.parametrize("typed", ['"Maria Lopez"', "“Maria Lopez”", "「Maria Lopez」", "My therapist is Maria Lopez."])
def test_quotes_and_a_full_stop_are_no_part_of_what_to_forget(world, typed):
    world.learn("My therapist is Maria Lopez")
    world.command(f"forget {typed} --yes")
    assert world.files_holding("Lopez") == []


@pytest.fixture
def forgets_meanwhile(world, monkeypatch):
    """Two old messages. A `forget` passes once, while the second is being made ready to store."""
    texts, logged = ["Likes tea", "The locker code is 4417"], capture.logged

    def overtaken(context, message, **options):
        if message.id == "1":
            monkeypatch.setattr(capture, "logged", logged)
            world.memory.forget("locker code is 4417")
        return logged(context, message, **options)

    monkeypatch.setattr(capture, "logged", overtaken)
    return [Message(str(n), "old", world.clock() - dt.timedelta(1), "user", text) for n, text in enumerate(texts)]


def test_what_is_forgotten_during_an_ingest_stays_out(world, forgets_meanwhile):
    assert world.memory.ingest(forgets_meanwhile) == 1
    assert world.files_holding("locker") == []


def test_an_import_that_a_forget_overtakes_stops_and_can_be_run_again(world, forgets_meanwhile, tmp_path_factory):
    path = tmp_path_factory.mktemp("outside") / "old.jsonl"
    path.write_bytes(msgspec.json.Encoder().encode_lines(forgets_meanwhile))
    with pytest.raises(DshMemoryError, match="Run it again"):
        world.memory.import_from(path)
    assert world.memory.import_from(path).new == {"messages": 1}
    assert world.files_holding("locker") == []
