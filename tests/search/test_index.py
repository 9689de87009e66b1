import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import apsw
import pytest

from dsh_memory import DshMemoryError
from dsh_memory.search import database, freshness, index, writer
from dsh_memory.search.finder import Finder
from dsh_memory.store import passages


@pytest.fixture
def reads(monkeypatch):
    """The passages that are read from files."""
    texts, read = [], passages.read

    def counting(*arguments):
        reading = read(*arguments)
        reading.passages = list(reading.passages)
        texts.extend(passage.text for passage in reading.passages)
        return reading

    monkeypatch.setattr(passages, "read", counting)
    return texts


@pytest.fixture
def hosted(shelf):
    with closing(Finder(shelf.memory.settings, background=True)) as finder:
        yield finder


def statistics(shelf):
    with closing(apsw.Connection(str(shelf.index_file))) as connection:
        queries = (
            "SELECT * FROM frequencies",
            f"SELECT term, doc FROM vocabulary WHERE doc >= {database.COMMON}",
            "SELECT term, doc FROM vocabulary",
            "SELECT passages FROM state",
        )
        return [list(connection.execute(query)) for query in queries]


def test_searching_an_empty_project_creates_nothing(shelf):
    assert shelf.found("anything") == []
    assert not shelf.root.exists()
    assert not shelf.index_file.exists()


def test_a_hand_edit_is_seen_at_once(shelf):
    for text in ("The kiln is in the cellar", "The kiln is in the old garage", "The kiln was sold"):
        shelf.write("facts.md", f"- {text}\n")
        assert shelf.recalled("where is our kiln?") == [text]
    (shelf.root / "facts.md").unlink()
    assert shelf.found("kiln") == []


def test_changes_to_old_files_among_many_are_seen(shelf, monkeypatch):
    monkeypatch.setattr(freshness, "_TRUSTED_SECONDS", 1000)
    monkeypatch.setattr(freshness, "_CLOCK_TICK_NS", 0)
    shelf.told("The first day", on="2020-01-01")
    pages = [shelf.write(f"diary/2025-{month:02}-{day:02}.md", "Calm.\n") for month in (1, 2) for day in range(1, 29)]
    for age, path in enumerate([*pages, shelf.root / ".raw/2020-01-01.jsonl", shelf.root / ".state"]):
        os.utime(path, (1e9 - age, 1e9 - age))
    assert shelf.recalled("where is our kiln?") == []
    shelf.told("The kiln is in the cellar", on="2020-01-01")
    assert shelf.recalled("where is our kiln?") == ["The kiln is in the cellar"]
    pages[-1].write_text("A heron came.\n")
    assert shelf.found("heron") == ["A heron came."]


def test_only_a_new_turn_is_read(shelf, reads):
    shelf.told("The first ladder")
    shelf.found("ladder")
    shelf.told("The second ladder")
    assert len(shelf.found("ladder")) == len(shelf.open().search("ladder")) == 2
    assert reads == ["The first ladder", "The second ladder"]


def test_a_log_that_was_edited_and_grew_is_read_again(shelf):
    shelf.told("The ladder is red")
    shelf.found("ladder")
    log = shelf.root / ".raw/2026-01-15.jsonl"
    log.write_bytes(log.read_bytes().replace(b"is red", b"is tan"))
    shelf.told("Something else")
    assert shelf.found("ladder") == ["The ladder is tan"]


def test_a_half_written_line_is_indexed_once_it_is_whole(shelf):
    shelf.told("The ladder is red")
    log = shelf.root / ".raw/2026-01-15.jsonl"
    whole = log.read_bytes()
    log.write_bytes(whole[:40])
    assert shelf.found("ladder") == []
    log.write_bytes(whole)
    assert shelf.found("ladder") == ["The ladder is red"]


def test_copies_are_one_hit_for_as_long_as_one_remains(shelf):
    copies = [shelf.write(name, "A heron came.\n") for name in ("2026-01-01.md", "history/daily/2026-01-01.md")]
    for copy in copies:
        assert shelf.found("heron") == ["A heron came."]
        copy.unlink()
    assert shelf.found("heron") == []


def test_every_process_names_an_unreadable_file(shelf):
    shelf.write("diary/2026-01-01.md", "").write_bytes("苍鹭来了".encode("gbk"))
    shelf.found("苍鹭")
    shelf.memory = shelf.open()
    shelf.found("苍鹭")
    assert "diary/2026-01-01.md" in shelf.context.project.warnings


@pytest.mark.parametrize("batch_bytes", [200, writer._BATCH_BYTES])
def test_an_index_that_followed_changes_equals_a_rebuilt_one(shelf, monkeypatch, batch_bytes):
    monkeypatch.setattr(writer, "_BATCH_BYTES", batch_bytes)
    monkeypatch.setattr(database, "COMMON", 2)
    for day in range(1, 6):
        shelf.chat(f"Where is ladder {day}? 梯子在哪", "In the shed", on=f"2026-01-0{day}")
        shelf.write("facts.md", f"- A ladder has {day} rungs\n- The shed is locked\n")
        shelf.found("ladder")
    (shelf.root / ".raw/2026-01-02.jsonl").unlink()
    followed = shelf.memory.search("where is the ladder?"), statistics(shelf)
    shelf.context.finder.rebuild(shelf.context.layers)
    assert (shelf.memory.search("where is the ladder?"), statistics(shelf)) == followed
    assert followed[1][0] == followed[1][1] != []


def test_a_long_file_is_found_in_order_and_with_its_neighbours(shelf):
    shelf.chat(*(f"Filler number {n}" for n in range(62)), "Where is the old kiln?", "In the cellar", on="2026-01-02")
    shelf.told("Filler of an earlier day", on="2026-01-01")
    found = shelf.context.finder.having(shelf.context.project, [["filler"]], 62)
    assert [passage.text for passage in found] == [f"Filler number {n}" for n in range(62)]
    assert shelf.recalled("where did we put the old kiln?") == ["In the cellar"]


def test_terms_that_another_stemmer_made_do_not_outlive_their_passage(shelf, monkeypatch):
    shelf.write("facts.md", "- The ladder is red\n")
    with monkeypatch.context() as patch:
        patch.setattr("dsh_memory.search.rows.terms", lambda text: ["qzvxkw"])
        assert shelf.found("qzvxkw")
    shelf.write("facts.md", "- No more\n")
    assert shelf.found("more or ladder") == []
    assert "qzvxkw" not in dict(statistics(shelf)[2])


def test_an_index_that_has_grown_is_compacted_by_the_upkeep(shelf):
    shelf.told(*(f"Filler number {n} " * 20 for n in range(1000)))
    shelf.found("filler")
    (shelf.root / ".raw/2026-01-15.jsonl").unlink()
    shelf.found("filler")
    before = len(shelf.index_bytes())
    shelf.memory.run_due("index")
    assert len(shelf.index_bytes()) < before / 4


def overwrite_middle(path):
    data = path.read_bytes()
    path.write_bytes(data[: len(data) // 2] + b"\xff" * (len(data) - len(data) // 2))


def drop_table(path):
    with closing(apsw.Connection(str(path))) as connection:
        connection.execute("DROP TABLE passages")


@pytest.mark.parametrize(
    "damage",
    [
        os.remove,
        overwrite_middle,
        drop_table,
        lambda path: path.write_bytes(b"?" * 9000),
        lambda p: os.truncate(p, 5000),
    ],
)
def test_a_missing_or_damaged_index_rebuilds_itself(shelf, damage):
    shelf.told(*(f"Filler number {n}" for n in range(300)), "The ladder is red")
    shelf.found("ladder")
    shelf.memory.close()
    damage(shelf.index_file)
    assert shelf.found("ladder") == ["The ladder is red"]


@pytest.mark.skipif(os.name == "nt", reason="Windows does not delete an open file")
def test_an_index_that_is_deleted_while_open_comes_back(shelf):
    shelf.told("The ladder is red")
    other = shelf.open()
    assert shelf.memory.search("ladder") == other.search("ladder")
    shelf.index_file.unlink()
    shelf.told("The ladder is long")
    assert len(shelf.found("ladder")) == len(other.search("ladder")) == 2


def test_another_time_zone_counts_the_days_anew(shelf):
    shelf.told("A heron came", on="2026-03-11T01:00")
    assert shelf.found("what happened yesterday?") == ["A heron came"]
    assert len(shelf.open(timeZone="UTC").search("what happened the day before yesterday?")) == 1


def test_a_rebuild_by_another_process_happens_in_place(shelf):
    shelf.told("The ladder is red")
    shelf.found("ladder")
    before = shelf.index_file.stat().st_ino, sorted(os.listdir(shelf.index_file.parent))
    script = """import sys; from dsh_memory.memory import Memory, context_of
context = context_of(Memory(sys.argv[1], config={"timeZone": "Asia/Shanghai"}))
context.finder.rebuild(context.layers)"""
    subprocess.run([sys.executable, "-c", script, shelf.project], check=True)
    assert (shelf.index_file.stat().st_ino, sorted(os.listdir(shelf.index_file.parent))) == before
    assert shelf.found("ladder") == ["The ladder is red"]


def test_a_build_of_several_batches_leaves_each_posting_list_in_one_part(shelf, monkeypatch):
    monkeypatch.setattr(writer, "_BATCH_BYTES", 1)
    for day in range(1, 4):
        shelf.told("A heron came", on=f"2026-01-0{day}")
    assert shelf.found("heron")
    with closing(database.connect(shelf.context.project.cache / database.FILE, 1)) as connection:
        assert connection.execute("SELECT count(DISTINCT segid) FROM postings_idx").get == 1


def test_progress_rises_to_the_whole(shelf, monkeypatch):
    monkeypatch.setattr(writer, "_BATCH_BYTES", 1)
    for day in range(1, 4):
        shelf.told("A heron came", on=f"2026-01-0{day}")
    steps = []
    shelf.context.finder.rebuild([shelf.context.project], lambda done, total: steps.append(done / total))
    assert steps == sorted(steps)
    assert len(set(steps)) > 2
    assert steps[-1] == 1


def test_finders_that_share_an_index_each_see_their_own_turn(shelf):
    def work(name):
        memory = shelf.open()
        for number in range(5):
            shelf.told(f"{name}{number}x")
            assert len(memory.search(f"{name}{number}x")) == 1

    with ThreadPoolExecutor() as pool:
        list(pool.map(work, ("heron", "otter", "stoat")))
    assert shelf.context.finder.status(shelf.context.layers).passages == 15


@pytest.mark.skipif(os.name == "nt", reason="Windows has no modes")
def test_the_index_is_private(shelf):
    shelf.told("The ladder is red")
    shelf.found("ladder")
    assert {path.stat().st_mode & 0o777 for path in shelf.index_file.parent.glob("index*")} == {0o600}


def test_forgetting_leaves_no_term_in_the_index_that_another_has_open(shelf):
    for day in range(1, 20):
        shelf.told(
            *(f"Filler {day} w{day}x{n}" for n in range(40)), f"Locker qzvxkw {day} 貔貅", on=f"2026-01-{day:02}"
        )
        shelf.found("filler")
    other = shelf.open()
    assert other.search("qzvxkw")
    assert b"qzvxkw" in shelf.index_bytes()
    shelf.memory.forget("qzvxkw")
    assert b"zvxk" not in shelf.index_bytes()
    assert "貅".encode() not in shelf.index_bytes()
    assert other.search("qzvxkw") == []


def test_a_full_disk_is_named_and_the_index_recovers(shelf, monkeypatch):
    shelf.told("The ladder is red")
    shelf.found("ladder")
    shelf.told(*(f"Filler number {n}" for n in range(500)))
    open_for_writing = database.open_for_writing

    def cramped(path):
        connection = open_for_writing(path)
        connection.pragma("max_page_count", 1)
        return connection

    with monkeypatch.context() as patch:
        patch.setattr(database, "open_for_writing", cramped)
        with pytest.raises(DshMemoryError, match="disk is full"):
            shelf.found("filler")
    assert len(shelf.found("filler")) == 10


def test_the_host_finds_notes_while_a_large_build_is_under_way(shelf, hosted, monkeypatch):
    monkeypatch.setattr(writer, "_BATCH_BYTES", 100)
    monkeypatch.setattr(index, "_QUICK_BYTES", 0)
    shelf.told("The ladder is red")
    shelf.memory.add("The ladder is long")
    reached, go_on, read = threading.Event(), threading.Event(), passages.read

    def slow(layer, name, cursor):
        if passages.is_log(name):
            reached.set()
            assert go_on.wait(20)
        return read(layer, name, cursor)

    monkeypatch.setattr(passages, "read", slow)
    hosted.sync(shelf.context.layers)
    assert reached.wait(20)
    assert shelf.ask(hosted, "ladder") == ["The ladder is long"]
    assert hosted.status(shelf.context.layers).building
    go_on.set()
    assert len(shelf.found("ladder")) == len(shelf.ask(hosted, "ladder")) == 2


def test_the_host_shows_no_deleted_text_while_another_process_holds_the_index(shelf, hosted, monkeypatch):
    shelf.told("The ladder is red")
    shelf.write("facts.md", "- The ladder is long\n")
    assert len(shelf.found("ladder")) == 2
    monkeypatch.setattr("dsh_memory.search.finder._SEARCH_SECONDS", 0.05)
    with closing(apsw.Connection(str(shelf.index_file))) as other:
        other.execute("BEGIN IMMEDIATE")
        shelf.write("facts.md", "- No more\n")
        assert shelf.ask(hosted, "ladder") == ["The ladder is red"]
