"""Forget takes no more than it must, offers what it is unsure of, and names what it leaves."""

import json
import re
from contextlib import closing
from itertools import count

import apsw
import pytest

from dsh_memory import Action, DshMemoryError, Memory, Message, Turn
from dsh_memory.cli import main
from dsh_memory.store import scrub
from tests.world import git

TRIED = "I tried 4417 on the locker"


def said(world):
    return [json.loads(line)["text"] for path in world.root.glob(".raw/*") for line in path.read_bytes().splitlines()]


@pytest.fixture
def note(world):
    world.say(TRIED, session="tried")
    world.say("The invoice came to 4417 yen", session="invoice")
    world.distil(), world.say("The locker room is closed", session="room"), world.distil()
    return world.learn("My locker code is 4417", "locker code is 4417")


@pytest.mark.parametrize("reworded", ["The gym's locker code is 9900", "Has a place for sports things"])
def test_a_note_edited_by_hand_takes_its_source_and_old_wording(world, reworded):
    world.learn("The build server is called hopper", session="other")
    world.learn("My locker code is 4417", "Locker code is 4417")
    world.write("facts.md", world.read("facts.md").replace("Locker code is 4417", reworded))
    world.memory.forget(next(note.id for note in world.memory.notes() if note.text == reworded))
    assert world.files_holding("4417") == world.files_holding(reworded) == []
    assert "The build server is called hopper" in world.texts() and "hopper" in " ".join(said(world))


def test_mentions_are_listed_once_and_only_the_chosen_ones_go(world, note):
    preview = world.command(f"forget {note.id}")
    listed = dict(re.findall(r"(\+m\w{6}) \S+: (.*)", preview))
    assert sorted(listed.values()) == [TRIED, "The invoice came to 4417 yen"]
    chosen = next(key for key, text in listed.items() if text == TRIED)
    reply = world.command(f"forget {note.id} --yes {chosen}")
    assert "Other mentions" in reply and "4417" not in reply
    assert [text for text in said(world) if text != "Okay."] == [
        "The invoice came to 4417 yen",
        "The locker room is closed",
    ]
    assert world.files_holding("I tried") == []


def test_the_terminal_takes_every_mention_and_an_unknown_one_is_refused(world, note, monkeypatch, capsys):
    with pytest.raises(DshMemoryError, match="no mention"):
        world.memory.forget(note.id, also=["m000000"])
    monkeypatch.chdir(world.project)
    assert main(["forget", note.id, "--all", "--yes"]) == 0
    assert "Erased" in capsys.readouterr().out and world.files_holding("4417") == []


def test_it_does_not_claim_to_hold_nothing_when_search_has_a_hit(world):
    world.say(TRIED)
    reply = world.command("forget locker 4417")
    assert "holds nothing" not in reply and TRIED in reply


def test_an_episode_line_cut_off_inside_the_secret_goes(world):
    world.configure(distillEveryTurns=0)
    world.say("word " * 21 + "open marmalade-quokka-77")
    world.clock.advance(days=40)
    world.memory.prune()
    assert "marmalade…" in world.read("episodes/s1.md") and not said(world)
    world.memory.forget("marmalade-quokka")
    assert world.files_holding("marmalade") == []


@pytest.mark.parametrize("copy", ["memory/facts.md~", "memory/facts (conflicted copy).md", "MEMORY.md.bak"])
def test_a_copy_that_is_not_ours_is_erased_or_named(world, copy):
    world.memory.add("Locker code is 4417")
    (world.project / copy).write_text(world.read("facts.md"))
    assert world.memory.forget("4417", dry_run=True).remaining == [str(world.project / copy)]
    reply = world.command("forget 4417 --yes")
    assert "Erased in part" in reply and f"Still in {world.project / copy}" in reply


@pytest.mark.parametrize("target", ["quokka", "owns a quokka"])
def test_the_closing_scan_reads_the_index_and_what_is_packed_in_it(world, monkeypatch, target):
    world.memory.add("Owns a quokka")
    world.memory.search("quokka")
    monkeypatch.setattr(world.context.finder, "purge", lambda *_: None)
    assert [name.endswith("index.db") for name in world.memory.forget(target).remaining] == [True]


@pytest.mark.parametrize("name", ["Quokka", "Émile"])
def test_the_closing_scan_reads_the_other_databases_of_the_cache(world, name):
    world.memory.add("Likes tea")
    world.memory.search("tea")
    path = world.context.project.cache / "other.db"
    with closing(apsw.Connection(str(path))) as connection:
        connection.execute("CREATE TABLE said(text); INSERT INTO said VALUES(?)", (f"Saw {name} there",))
    assert world.memory.forget(name).remaining == [str(path)]


@pytest.mark.parametrize("imported", [False, True])
@pytest.mark.parametrize("days", [0, 40])
def test_one_name_leaves_the_other_episodes_and_the_rest_of_the_diary(world, imported, days):
    texts = [f"Marguerite came at step {n}" if n == 3 else f"We finished step {n}" for n in range(1, 9)]
    for number, text in enumerate(texts):
        world.clock.advance(minutes=2)
        message = Message(str(number), "s1", world.clock(), "user", text)
        world.memory.ingest([message], distill=True) if imported else world.say(text)
    lines = [{"turn": turn, "summary": text} for turn, text in enumerate(texts, 1)]
    world.distil(episodes=lines, diary="We built the export. Marguerite visited. The tests pass.")
    world.write(
        "2026-03-09.md",
        "<!-- dsh-memory:daily-2026-03-09 -->\n- Met Marguerite\n- Fixed it\n<!-- /dsh-memory:daily-2026-03-09 -->\n",
    )
    world.clock.advance(days=days)
    world.memory.prune()
    assert world.memory.forget("Marguerite").remaining == world.files_holding("Marguerite") == []
    assert world.read("episodes/s1.md").count("We finished") == 7
    assert "We built the export. The tests pass." in world.memory.diary().text
    assert world.memory.search("Fixed it")


@pytest.mark.parametrize(
    ("name", "goes", "stays"),
    [
        ("Will", "Will is my brother", "We will ship"),
        ("Will", "Is Will's car blue?", "Will it rain?"),
        ("Mark", "Lunch with MARK", "Please mark it as done"),
        ("小明", "同事小明住在上海", "缩小明细表"),
    ],
)
def test_a_name_does_not_take_the_same_letters_in_another_sense_unless_chosen(world, name, goes, stays):
    world.say(goes, session="one"), world.say(stays, session="two")
    world.clock.advance(seconds=1)
    [mention] = world.memory.forget(name).mentions
    assert said(world) == [stays, "Okay."] and mention.text == stays
    assert not world.context.excluded.blocks_text(stays) and world.context.excluded.blocks_text(goes)
    world.memory.forget(name, also=[mention.id])
    assert said(world) == []


@pytest.mark.parametrize("written", ["ｑｕｏｋｋａ ４４１７", "QUOKKA\n4417", 'Quokka\xa04417 "quoted"'])
def test_it_is_found_however_it_was_typed_or_escaped(world, written):
    world.say(f"about {written}")
    world.write(".raw/2026-01-01.jsonl", json.dumps({"said": f"关于 {written}"}) + "\n")
    world.memory.forget("quokka 4417")
    assert list(world.root.glob(".raw/*")) == []


def test_only_the_command_or_cue_that_holds_it_goes(world):
    world.memory.add("Has a place for sports things", cues=["quokka", "gym"])
    done = (Action("run", "grep quokka notes.txt", False, "no such file"), Action("edit", "kiln.py"))
    asked = Message("1", "s1", world.clock(), "user", "Fix the kiln")
    world.runtime.turn_end(
        world.project, Turn("s1", 1, [asked, Message("2", "s1", world.clock(), "assistant", "Done", done)])
    )
    world.memory.forget("quokka")
    assert world.files_holding("quokka") == [] and said(world) == ["Fix the kiln", "Done"]
    assert "kiln.py" in world.read("episodes/s1.md") and world.memory.why(world.memory.notes()[0].id).cues == ("gym",)


def test_a_cue_leaves_the_index_although_its_episode_stays(world):
    world.say("Fix the kiln")
    world.distil(episodes=[{"turn": 1, "summary": "Fixed the kiln", "cues": ["quokka"]}])
    assert world.memory.search("quokka")
    world.memory.forget("quokka")
    assert world.files_holding("quokka") == [] and "Fixed the kiln" in world.read("episodes/s1.md")


def test_progress_runs_to_the_end(world, note):
    steps = []
    world.memory.forget(note.id, progress=lambda done, total: steps.append(done / total))
    assert steps == sorted(steps) and steps[-1] == 1


def test_a_removed_line_that_a_merge_brought_back_is_not_exported(world, tmp_path):
    world.memory.add("Likes tea", scope="global")
    root = world.home / "memory"
    git(root, "init")
    note, path = world.memory.add("Likes walruses", scope="global"), root / "long-term/facts.md"
    merged = path.read_text()
    world.memory.remove(note.id)
    path.write_text(merged)
    git(root, "add", "."), git(root, "commit", "-m", "merge")
    assert world.texts() == ["Likes tea"]
    exported = world.memory.export(tmp_path / "export.zip")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DSH_HOME", str(tmp_path / "new"))
        patch.chdir(world.other_project())
        assert main(["import", exported.path]) == 0
        with Memory() as there:
            assert [note.text for note in there.notes()] == ["Likes tea"]


@pytest.mark.parametrize("by_id", [False, True])
@pytest.mark.parametrize("files_done", [0, 1, 2, 3, 4, 5, 6])
def test_a_forget_that_was_cut_off_is_finished_by_running_it_again(world, monkeypatch, by_id, files_done):
    kept = world.learn("The kiln is blue", session="other")
    world.say("My locker code is 4417", "Noted: quokka.")
    world.distil(
        {"text": "The locker code is 4417", "quote": "My locker code is 4417"},
        episodes=[{"turn": 1, "summary": "Told of a gymnasium combination"}],
        handoff={"goal": "Keep the gymnasium combination"},
        diary="Heard of the gymnasium combination.",
    )
    world.runtime.tick()
    target, scrub_file, calls = world.memory.notes()[0].id if by_id else "locker code is 4417", scrub.scrub, count()

    def cut_off(*arguments, **named):
        if next(calls) == files_done:
            raise KeyboardInterrupt
        return scrub_file(*arguments, **named)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(scrub, "scrub", cut_off)
        world.memory.forget(target)
    world.restart()
    assert world.memory.forget(target).remaining == []
    assert world.files_holding("is 4417") == world.files_holding("gymnasium") == []
    assert world.memory.notes() == [kept]
