"""Other plugins' folders, opened in place or imported, and a person's own Markdown."""

import datetime as dt
import json
import os
import sys

import pytest

from dsh_memory import Memory
from tests.transfer.terminal import block, contents, put

TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "F6g7H8"
LAYERED = {
    "facts.md": "# 事实\r\n\r\n- 2026-01-05 灯塔项目部署在青岛机房\r\n",
    "prefs.md": "\ufeff- 2026-01-06 回答要简短\n",
    "index.md": "# 索引\n- 灯塔\n",
    "diary/2026-01-05.md": "## 21:30\n\n今天聊了陶艺课。\n",
    ".raw/2026-01-05.jsonl": json.dumps({"sid": "old-1", "user": "the ferry leaves from pier nine"}) + "\n",
}
THREE_LAYER = {
    "README.md": "Theirs.\n",
    "long-term/profile.md": "# Profile\n\nWorks as a cartographer.\n",
    "long-term/facts.md": "## Home\n\n* The cat is called Miso\n",
    "episodes/old-2.md": "- talked about the kiln\n",
    "short-term/old-2.md": "user: my telescope is a dobsonian\n",
}
DAILY = block("daily-2026-03-04", "## 2026-03-04\n\nPlanned the orchard irrigation.")
DREAMING = {
    "MEMORY.md": "Mine.\n\n" + block("0123456789abcdef" * 4, "- 灯塔项目用 uv 管理依赖\n  来源：session-aaaa#12"),
    "memory/2026-03-04.md": DAILY,
    "memory/history/daily/2026/2026-03-04.md": DAILY,
}


def found(world, query):
    return [hit.text for hit in world.memory.search(query)]


def test_the_folders_of_all_three_plugins_open_in_place_and_no_byte_changes(world):
    put(world.root, LAYERED), put(world.project, DREAMING), put(world.home / "memory", THREE_LAYER)
    before = contents(world.project), contents(world.home / "memory")
    for query in ("青岛", "陶艺", "ferry", "cartographer", "kiln", "dobsonian", "irrigation", "依赖"):
        assert len(found(world, query)) == 1, query
    assert all(rule in world.memory.snapshot() for rule in ("回答要简短", "cartographer", "uv 管理依赖"))
    assert (contents(world.project), contents(world.home / "memory")) == before


def test_a_gbk_file_in_place_is_named_and_never_rewritten(world, cli):
    path = world.write("facts.md", "- 2026-01-05 灯塔项目\n".encode("gbk"))
    assert str(path) in cli("status")
    assert "UTF-8" in cli.error("add", "another fact")
    assert path.read_bytes().decode("gbk") == "- 2026-01-05 灯塔项目\n"


@pytest.mark.parametrize("name", [".", "memory", "MEMORY.md"])
def test_importing_what_is_read_in_place_says_so(world, cli, name):
    put(world.project, {**DREAMING, "README.md": "- Not a memory\n"})
    before = contents(world.project)
    assert "needs no import" in cli("import", name)
    assert "not imported" not in cli("import", name)
    assert contents(world.project) == before


@pytest.mark.parametrize(("name", "unread"), [(".", "2 (ideas.md, memory/people.md)"), ("memory", "1 (people.md)")])
def test_markdown_that_is_not_read_in_place_is_named(world, cli, name, unread):
    put(world.project, {**DREAMING, "memory/people.md": "- Carol likes figs\n", "ideas.md": "- A kite\n"})
    assert f"not imported: {unread}" in cli("import", name)


def test_the_projects_markdown_goes_to_the_global_layer_without_its_memory(world, cli):
    world.learn("The kiln is electric")
    put(world.project, {"ideas.md": "- A kite\n"})
    assert cli.json("import", ".", "--global")["new"] == {"notes": 1}
    assert [note.text for note in world.memory.notes() if note.scope == "global"] == ["A kite"]


def test_a_projects_own_memory_md_can_be_imported_into_the_global_layer(world, cli):
    put(world.project, {"MEMORY.md": "- My dog is called Rex\n"})
    cli("import", "MEMORY.md", "--global")
    assert [(note.scope, note.text) for note in world.memory.notes()] == [("global", "My dog is called Rex")]


@pytest.mark.parametrize(
    ("files", "queries"),
    [
        (LAYERED, ["青岛", "陶艺", "ferry"]),
        (THREE_LAYER, ["cartographer", "kiln", "dobsonian"]),
        (DREAMING, ["irrigation", "依赖"]),
        ({"memory/2026-03-04.md": DAILY}, ["irrigation"]),
    ],
)
def test_a_memory_folder_is_imported_once_and_left_as_it_was(world, cli, tmp_path_factory, files, queries):
    source = put(tmp_path_factory.mktemp("old"), files)
    before = contents(source)
    assert "a memory folder" in cli("import", source)
    assert [len(found(world, query)) for query in queries] == [1] * len(queries)
    live = contents(world.project), contents(world.home / "memory")
    assert "Nothing is new" in cli("import", source)
    assert (contents(world.project), contents(world.home / "memory")) == live
    assert contents(source) == before


def test_a_global_folder_goes_to_the_global_layer_and_published_facts_stay_published(world, cli, tmp_path):
    cli("import", put(tmp_path / "a", THREE_LAYER))
    cli("import", put(tmp_path / "b", DREAMING) / "memory")
    assert {(note.scope, note.kind, note.trust) for note in world.memory.notes()} == {
        ("global", "profile", "user"),
        ("global", "facts", "user"),
        ("project", "facts", "published"),
    }


def test_a_diary_of_the_same_day_gains_the_missing_sections_and_keeps_its_bytes(world, cli, tmp_path):
    mine = "## 09:00\r\n\r\nMorning.\r\n"
    world.write("diary/2026-01-05.md", mine)
    source = put(tmp_path / "old", {**LAYERED, "diary/2026-01-05.md": "## 09:00\n\nMorning.\n\n## 21:30\n\nNight.\n"})
    cli("import", source), cli("import", source)
    assert world.read("diary/2026-01-05.md") == mine + "\r\n## 21:30\r\n\r\nNight.\r\n"


def test_two_journals_of_one_day_are_both_kept_once(world, cli, tmp_path):
    world.write("2026-03-04.md", block("daily-2026-03-04", "Fixed the sluice."))
    source = put(tmp_path / "old", DREAMING)
    cli("import", source), cli("import", source)
    assert [world.read("2026-03-04.md").count(word) for word in ("sluice", "irrigation")] == [1, 1]


def test_markdown_gives_notes_with_the_kind_date_and_topic_of_their_heading(world, cli, tmp_path):
    text = "# Staging\n\n1. It listens on\n   port 8200\n\n## Preferences\n\nUse uv.\n\n## 2026/3/4\n\n+ Shipped v2\n"
    cli("import", put(tmp_path, {"mine.md": text}) / "mine.md")
    assert {(note.kind, note.date, note.text, note.trust) for note in world.memory.notes()} == {
        ("facts", None, "Staging: 1. It listens on port 8200", "user"),
        ("prefs", None, "Staging: Use uv.", "user"),
        ("facts", dt.date(2026, 3, 4), "Staging: Shipped v2", "user"),
    }
    assert "Staging" in [topic.name for topic in world.memory.topics()]


def test_a_kind_or_date_reaches_the_subsections_of_its_heading_and_no_further(world, cli, tmp_path):
    text = "## Preferences\n### Code\n- Use tabs\n\nServers\n---\n- Two racks\n## 2026-03-04\n### Morning\n- Shipped\n"
    cli("import", put(tmp_path, {"mine.md": text.replace("\n", "\r\n")}) / "mine.md")
    assert {(note.kind, note.date, note.text) for note in world.memory.notes()} == {
        ("prefs", None, "Code: Use tabs"),
        ("facts", None, "Servers: Two racks"),
        ("facts", dt.date(2026, 3, 4), "Morning: Shipped"),
    }


def test_the_same_words_under_two_headings_stay_two_notes(world, cli, tmp_path):
    path = put(tmp_path, {"people.md": "## Alice\n- Allergic to nuts\n## Bob\n- Allergic to nuts\n"}) / "people.md"
    cli("import", path), cli("import", path)
    assert sorted(world.texts()) == ["Alice: Allergic to nuts", "Bob: Allergic to nuts"]


def test_a_folder_whose_files_are_not_markdown_is_refused(cli, tmp_path):
    assert "no format that can be imported" in cli.error("import", put(tmp_path / "chats", {"march.jsonl": "{}\n"}))


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have no such names")
@pytest.mark.parametrize("sign", [{}, {".format": "1"}])
def test_file_names_that_are_not_utf8_are_imported_and_exported(world, cli, tmp_path, sign):
    one, two, bad = (f"diary/{os.fsdecode(name.encode('gbk'))}.md" for name in ("日记", "周记", "坏的"))
    source = put(tmp_path / "old", {**sign, one: "A walrus\n", two: "A quokka\n", bad: b"\xff"})
    assert len(cli.json("import", source)["left_out"]) == 1
    assert all(found(world, word) for word in ("walrus", "quokka"))
    world.write(one, "An otter\n")
    cli("export", tmp_path / "all.zip")


def test_code_tables_and_long_paragraphs_stay_whole_and_searchable(world, cli, tmp_path):
    code, table, essay = "```\nmake zeppelin\n  -j4\n```", "| a | b |\n| walrus | 2 |", "long " * 500 + "quokka"
    path = put(tmp_path, {"mine.md": f"{code}\n\n{table}\n\n{essay}\n"}) / "mine.md"
    cli("import", path), cli("import", path)
    assert world.texts() == []
    assert world.read("history/notes/mine.md") == f"{code}\n\n{table}\n\n{essay}\n\n"
    assert all(found(world, word) for word in ("zeppelin", "walrus", "quokka"))


def test_a_dry_run_reports_what_the_import_then_does_and_changes_nothing(world, cli, tmp_path):
    source = put(tmp_path / "old", LAYERED)
    preview = cli.json("import", source, "--dry-run")
    assert not world.root.exists()
    assert not (world.home / "memory").exists()
    assert preview["new"] == cli.json("import", source)["new"] == {"notes": 2, "documents": 1, "messages": 1}


def test_undo_takes_the_notes_back_and_they_can_be_imported_again(world, cli, tmp_path):
    source = put(tmp_path / "notes", {"a.md": "- One thing\n", "deep/b.md": "- Another\n", ".hidden/c.md": "- No\n"})
    cli("import", source, "--global"), cli("undo")
    assert world.texts() == []
    cli("import", source)
    assert sorted(world.texts()) == ["Another", "One thing"]


def test_what_was_removed_edited_or_forgotten_does_not_come_back(world, cli, tmp_path):
    notes = "- Likes jazz\n- Lives in Porto\n- The key is in locker 4417\n"
    prose = {"diary/2026-01-05.md": "Locker 4417 again.\n\nRain.\n", ".raw/2026-01-05.jsonl": '{"u": "locker 4417"}\n'}
    source = put(tmp_path / "old", {"facts.md": notes, **prose})
    cli("import", source)
    ids = {note.text: note.id for note in world.memory.notes()}
    cli("remove", ids["Likes jazz"]), cli("edit", ids["Lives in Porto"], "Lives in Braga")
    cli("forget", "locker 4417", "--yes")
    assert "Skipped" in cli("import", source)
    assert world.texts() == ["Lives in Braga"]
    assert all(name.startswith("old") for name in world.files_holding("locker 4417"))


def test_secrets_are_masked_in_notes_prose_and_logs(world, cli, tmp_path):
    files = dict.fromkeys(["facts.md", "diary/2026-01-05.md"], f"- The token is {TOKEN}\n")
    cli("import", put(tmp_path / "old", {**files, ".raw/2026-01-05.jsonl": json.dumps({"u": [f"token {TOKEN}"]})}))
    assert len(found(world, "token")) == 3
    assert all(name.startswith("old") for name in world.files_holding(TOKEN))


def test_unreadable_files_of_a_folder_are_named_and_links_are_not_followed(world, cli, tmp_path):
    conflict = "- a\n<<<<<<< HEAD\n- b\n=======\n- c\n>>>>>>> x\n"
    source = put(tmp_path / "notes", {"a.md": "- Fine\n", "gbk.md": "- 灯塔\n".encode("gbk"), "merge.md": conflict})
    (source / "link.md").symlink_to(put(tmp_path, {"private.md": "- Private\n"}) / "private.md")
    report = cli("import", source)
    assert "gbk.md is not UTF-8" in report
    assert "merge.md, line 2" in report
    assert world.texts() == ["Fine"]
    assert "line 2" in cli.error("import", source / "merge.md")


def test_a_line_torn_in_mid_character_does_not_keep_its_log_out(world, cli, tmp_path):
    log = '{"u": "灯'.encode()[:-1] + b'\n{"u": "the ferry"}\n'
    cli("import", put(tmp_path / "old", {".raw/2026-01-05.jsonl": log}))
    assert found(world, "ferry") == ["the ferry"]


def test_an_import_that_fails_halfway_leaves_the_live_files_and_the_source_intact(world, cli, tmp_path):
    world.memory.add("Mine")
    world.write("prefs.md", "<<<<<<< HEAD\n- b\n")
    source = put(tmp_path / "old", LAYERED)
    before = contents(world.project), contents(source)
    assert "prefs.md, line 1" in cli.error("import", source)
    assert (contents(world.project), contents(source)) == before


def test_legacy_root_merges_once_so_that_a_deleted_line_stays_deleted(world, tmp_path):
    source = put(tmp_path / "old", {**THREE_LAYER, "long-term/decisions.md": "- 用 uv\n".encode("gbk")})
    before, facts = contents(source), world.home / "memory/long-term/facts.md"
    world.memory.add("Mine", scope="global")

    def opened():
        with Memory(world.project, home=world.home, config={"legacyRoot": source}) as memory:
            return {note.text for note in memory.notes(scope="global")}, memory.status().warnings

    texts, warnings = opened()
    assert texts == {"Mine", "Works as a cartographer.", "Home: The cat is called Miso"}
    assert "decisions.md" in warnings[0]
    assert contents(source) == before
    facts.write_text("- Mine\n")
    put(source, {"long-term/decisions.md": "- 用 uv\n"})
    assert opened() == opened() == ({"Mine", "Works as a cartographer.", "用 uv"}, [])


def test_a_missing_legacy_root_is_a_warning(world):
    world.configure(legacyRoot="nowhere")
    assert "nowhere" in world.memory.status().warnings[0]


def test_note_files_beside_a_diary_are_a_memory_folder_so_the_diary_is_not_cut_into_notes(world, cli, tmp_path_factory):
    files = {"facts.md": "- The kiln is electric\n", "diary/2026-03-04.md": "## 10:00\n\nA long day at the kiln.\n"}
    cli("import", put(tmp_path_factory.mktemp("old"), files))
    assert world.texts() == ["The kiln is electric"] and "A long day" in world.memory.diary("2026-03-04").text
