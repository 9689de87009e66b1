"""A layer with many files: a question looks at the current ones alone, and nothing is missed for long."""

import os
import shutil

import pytest

from dsh_memory.search import finder, freshness
from dsh_memory.store import passages


@pytest.fixture
def old_page(shelf, monkeypatch):
    monkeypatch.setattr(freshness, "_FEW_FILES", 10)
    monkeypatch.setattr(freshness, "_CURRENT_FILES", 4)
    shelf.told("The first day", on="2020-01-01")
    for day in range(1, 21):
        shelf.told(f"Day {day}", on=f"2025-02-{day:02}")
        page = shelf.write(f"diary/2025-01-{day:02}.md", "Calm.\n")
    shelf.found("calm")
    return page.with_name("2025-01-01.md")


def recalled(shelf, message):
    """In a new process."""
    with shelf.open() as memory:
        return [hit.text for hit in memory.recall(message).hits]


def test_a_question_lists_no_old_files_yet_sees_our_writes_and_edited_notes(shelf, old_page, monkeypatch):
    listed, files = [], passages.files
    monkeypatch.setattr(passages, "files", lambda *given: listed.append(files(*given)) or listed[-1])
    shelf.told("The kiln is in the cellar", on="2020-01-01")
    assert recalled(shelf, "where is our kiln?") == ["The kiln is in the cellar"]
    shelf.write("facts.md", "- The ladder is in the shed\n")
    assert recalled(shelf, "where is our ladder?") == ["The ladder is in the shed"]
    assert 0 < max(map(len, listed)) < 10
    assert not any((shelf.context.project.cache / "written").iterdir())


def test_an_old_file_is_seen_at_an_explicit_search(shelf, old_page):
    old_page.write_text("A heron came.\n")
    assert shelf.found("heron") == ["A heron came."]


@pytest.mark.parametrize("background", [False, True])
def test_an_old_file_is_seen_by_the_next_minutes_upkeep(shelf, old_page, background):
    old_page.write_text("A heron came to the pond.\n")
    assert recalled(shelf, "when did the heron come to the pond?") == []
    layer, host = shelf.context.project, finder.Finder(shelf.context.settings, background=background)
    host.recall([layer], "where is our kiln?", now=shelf.context.now(), limit=1)
    looked = layer.cache / "looked"
    os.utime(looked, (looked.stat().st_mtime - 60,) * 2)
    host.sync([layer], thorough=False)
    host._indexes[layer.cache].background_look.join(30)
    host.close()
    assert recalled(shelf, "when did the heron come to the pond?") == ["A heron came to the pond."]


def test_the_upkeep_of_a_layer_that_nobody_asks_follows_our_writes_and_lists_nothing_else(shelf, old_page, monkeypatch):
    monkeypatch.setattr(freshness, "_TRUSTED_SECONDS", 0)
    layer, host = shelf.context.project, finder.Finder(shelf.context.settings, background=True)
    host.sync([layer], thorough=False)
    listed, files = [], passages.files
    monkeypatch.setattr(passages, "files", lambda *given: listed.append(given) or files(*given))
    host.sync([layer], thorough=False)
    assert listed == []
    shelf.told("The qzvxkw is in the cellar", on="2020-01-01")
    host.sync([layer], thorough=False)
    host._indexes[layer.cache].background_refresh.join(30)
    host.close()
    assert b"qzvxkw" in shelf.index_bytes()


@pytest.mark.parametrize("how", ["deleted", "switched off"])
def test_old_turns_are_not_recalled_once_the_log_is_gone(shelf, old_page, how):
    shelf.told("The kiln is in the cellar", on="2020-01-01")
    assert recalled(shelf, "where is our kiln?")
    if how == "deleted":
        shutil.rmtree(shelf.root)
    with shelf.open(rawEnabled=how == "deleted") as memory:
        assert memory.recall("where is our kiln?").hits == []


def test_a_deleted_index_is_built_from_every_file(shelf, old_page):
    shelf.told("The kiln is in the cellar", on="2020-01-01")
    assert shelf.recalled("where is our kiln?")
    shelf.index_file.unlink()
    assert shelf.recalled("where is our kiln?") == ["The kiln is in the cellar"]
