import datetime as dt
import os

import pytest

from dsh_memory import DshMemoryError

CLEAN = "- 2026-03-04 Staging listens on 8200\n- 2026-03-05 周五前完成仓库迁移\n"
EXPECTED = [(dt.date(2026, 3, 5), "周五前完成仓库迁移"), (dt.date(2026, 3, 4), "Staging listens on 8200")]


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN,
        CLEAN.rstrip(),
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "  \n\n"),
        CLEAN.replace("- 2", "* 2"),
        CLEAN.replace("- 2", "+\t2"),
        CLEAN.replace("- 2", "-2"),
        CLEAN.replace("- 2", "2"),
        CLEAN.replace("- 2", "  12. 2"),
        CLEAN.replace("- 2", "1、2"),
        CLEAN.replace("2026-03-0", "2026/3/"),
        "- 2026年3月4日 Staging listens on 8200\n- 2026年3月5日周五前完成仓库迁移\n",
        "- 2026-03-04: Staging listens on 8200\n- 2026-03-05：周五前完成仓库迁移\n",
        "- **2026-03-04** Staging listens on 8200\n- [2026-03-05] 周五前完成仓库迁移\n",
        "- 2026-03-04 - Staging listens on 8200\n- 2026-03-05周五前完成仓库迁移\n",
        "# Facts\n\n## Notes\n" + CLEAN + "\n---\n",
        "Facts\n=====\n<!-- mine\n  alone -->\n" + CLEAN,
        "---\ntags: memory\n---\n" + CLEAN,
        "- 2026-03-04 Staging listens\n  on 8200\n- 2026-03-05 周五前完成\n  仓库迁移\n",
        "- 2026-03-04 Staging\nlistens on 8200\n- 2026-03-05 周五前完成仓库迁移\n",
        CLEAN + CLEAN,
    ],
)
def test_a_file_as_people_save_it_reads_like_the_clean_one(world, saved):
    world.write("facts.md", saved)
    assert [(note.date, note.text) for note in world.memory.notes()] == EXPECTED
    assert world.memory.status().warnings == []


def test_undated_bullets_and_paragraphs_are_notes(world):
    world.write("facts.md", "- no date here\nA paragraph right below,\nover two lines.\n\n```\nmake all\n```\n")
    assert sorted(world.texts()) == ["A paragraph right below, over two lines.", "``` make all ```", "no date here"]
    assert {note.trust for note in world.memory.notes()} == {"user"}


def test_a_persons_paragraph_survives_an_edit_byte_for_byte_and_is_searchable(world):
    paragraph = "My own  words on the *heron* project,\r\nwrapped by hand.   \r\n"
    world.write("facts.md", f"\ufeff# Mine\r\n\r\n- 2026-03-01 Port is 8100\r\n\r\n{paragraph}")
    old = next(note for note in world.memory.notes() if "8100" in note.text)
    world.memory.edit(old.id, "Port is 8200")
    world.memory.add("Another")
    expected = f"\ufeff# Mine\r\n\r\n- 2026-03-01 Port is 8200\r\n\r\n{paragraph}"
    expected += "\r\n# dsh-memory\r\n\r\n- 2026-03-10 Another\r\n"
    assert world.read("facts.md") == expected
    assert "heron" in world.memory.search("heron")[0].text


def test_a_hand_edit_wins_and_is_searchable_at_once(world):
    world.memory.add("The office is in Lisbon")
    assert world.memory.search("Lisbon")
    world.write("facts.md", world.read("facts.md").replace("Lisbon", "Oporto"))
    assert world.texts() == ["The office is in Oporto"]
    assert world.memory.search("Oporto") and not world.memory.search("Lisbon")


@pytest.mark.parametrize(
    "text",
    [
        "页脚写 {{ year }}、{{}} 和 {{{x}}}",
        "<!-- inferred -->",
        "ends with <!-- until 2020-01-01 -->",
        "<!-- dsh-memory:abc -->",
        r"<\!-- already escaped",
        "2020-01-01 starts with a date",
        "- starts with a bullet",
        "# heading",
        "<<<<<<< HEAD",
        "'; DROP TABLE x; -- \" OR *",
    ],
)
def test_a_notes_text_stays_text(world, text):
    note = world.memory.add(text)
    world.restart()
    assert world.memory.notes() == [note] and note.text == text
    world.memory.publish(note.id)
    assert [(found.text, found.trust) for found in world.memory.notes()] == [(text, "published")]


def test_events_stand_newest_first(world):
    for day in (10, 12, 11):
        world.clock.time = world.clock.time.replace(day=day)
        world.memory.add(f"Event of day {day}", "events")
    assert [line[-2:] for line in world.read("events.md").splitlines()] == ["12", "11", "10"]


@pytest.mark.parametrize("encoding", ["gbk", "utf-16", "utf-16-le"])
def test_a_file_in_another_encoding_is_named_and_left_alone(world, encoding):
    path = world.write("facts.md", CLEAN.encode(encoding))
    assert world.memory.notes() == []
    assert any("facts.md" in warning and "UTF-8" in warning for warning in world.memory.status().warnings)
    with pytest.raises(DshMemoryError, match="not UTF-8"):
        world.memory.add("anything")
    assert path.read_bytes() == CLEAN.encode(encoding)


def test_a_note_for_a_file_that_cannot_be_edited_is_held_and_not_lost(world):
    world.write("facts.md", CLEAN.encode("gbk"))
    world.learn("The build server is called hopper")
    assert [(c.note.text, c.reason) for c in world.memory.review()] == [
        ("The build server is called hopper", "unwritable")
    ]


def test_conflict_markers_are_named_with_file_and_line(world):
    path = world.write("facts.md", "- one\n<<<<<<< HEAD\n- ours\n=======\n- theirs\n>>>>>>> other\n")
    before = path.read_bytes()
    assert sorted(world.texts()) == ["one", "ours", "theirs"]
    assert any("facts.md, line 2" in warning for warning in world.memory.status().warnings)
    with pytest.raises(DshMemoryError, match="line 2: a git conflict marker"):
        world.memory.add("more")
    assert path.read_bytes() == before


def test_a_broken_block_marker_is_named_with_file_and_line(world):
    note = world.memory.add("Deploys run on Fridays")
    (world.project / "MEMORY.md").write_text("Mine\n\n<!-- dsh-memory:abc -->\n- never closed\n")
    assert any("MEMORY.md, line 3" in warning for warning in world.memory.status().warnings)
    with pytest.raises(DshMemoryError, match="line 3"):
        world.memory.publish(note.id)
    assert world.memory.notes() == [note]


def test_a_file_over_the_limit_is_skipped_with_a_warning(world):
    world.write("facts.md", "- x\n" * 2_200_000)
    assert world.memory.notes() == []
    assert any("8 MiB" in warning for warning in world.memory.status().warnings)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [(("",), "missing"), (("x" * 2001,), "2000"), (("ok", "fact"), "facts, prefs"), (("ok", "facts", "all"), "scope")],
)
def test_a_bad_note_is_refused_and_nothing_is_created(world, arguments, cause):
    with pytest.raises(DshMemoryError, match=cause):
        world.memory.add(*arguments)
    assert not world.root.exists()


def test_overflow_archives_the_oldest_automatic_notes_and_they_stay_recallable(world):
    world.configure(maxFileLines=3)
    world.memory.add("Typed by the user long ago")
    for animal in ("aardvark", "buffalo", "cheetah"):
        world.clock.advance(days=1)
        world.learn(f"The {animal} server runs the nightly backups", topic=animal)
    assert len(world.read("facts.md").splitlines()) == 3
    assert "Typed by the user" in world.read("facts.md")
    assert "aardvark server runs the nightly backups <!-- overflowed -->" in world.read("archive/facts-2026.md")
    assert world.memory.recall("what does the aardvark server run?").hits[0].note.place == "overflowed"


def test_standing_rules_never_overflow(world):
    world.configure(maxFileLines=1)
    world.learn("I prefer tabs for indentation", kind="prefs")
    world.learn("I want answers in Chinese", kind="prefs")
    assert len(world.texts("prefs")) == 2


def test_index_md_follows_the_notes_and_another_plugins_index_is_archived(world):
    world.write("facts.md", "")
    world.write("index.md", "# The old plugin's index\n")
    world.say("The staging port is 8200")
    note = {"text": "The staging port is 8200", "quote": "The staging port is 8200", "topic": "staging port"}
    world.distil(note, keywords=["deploy"])
    assert all(part in world.read("index.md") for part in ("facts: 1", "staging port: 1", "deploy"))
    assert world.read("archive/index-2026-03-10.md") == "# The old plugin's index\n"


@pytest.mark.skipif(os.name == "nt", reason="POSIX permissions")
def test_every_file_is_private_to_its_owner(world):
    world.learn("The staging port is 8200")
    world.ask("staging port?")
    assert [path for path in world.files() if path.stat().st_mode & 0o077] == []


def test_a_newer_format_is_refused(world):
    world.write(".format", "2\n")
    with pytest.raises(DshMemoryError, match="Upgrade"):
        world.memory.notes()
