"""The index leaves an old file's text in the file."""

import os
import random
from contextlib import closing

import apsw
import pytest

from dsh_memory.search import database, rows, writer
from dsh_memory.search.index import Index

PAGE = "## 09:00\n\nA heron came to the qzvxkw pond.\n\n## 10:00\n\nThe kiln is in the cellar.\n"


def aged(path):
    os.utime(path, (1e9, 1e9))
    return path


@pytest.fixture
def page(shelf):
    shelf.write("diary/2025-01-02.md", "An otter came.\n")
    path = aged(shelf.write("diary/2025-01-01.md", PAGE))
    assert shelf.found("heron") == ["A heron came to the qzvxkw pond."]
    return path


def held(shelf):
    """The text that the index holds by itself, its terms with their counts, and the number of passages."""
    with closing(apsw.Connection(str(shelf.index_file))) as connection:
        text = b"".join(block.own_bytes() for block in rows.blocks(connection, "basis_size NOT NULL"))
        queries = ("SELECT term, doc FROM vocabulary", "SELECT * FROM frequencies", "SELECT passages FROM state")
        return text, *(list(connection.execute(query)) for query in queries)


def test_only_a_recent_file_has_its_text_in_the_index_until_it_has_grown_old(shelf, page, monkeypatch):
    assert b"otter came" in held(shelf)[0]
    assert b"heron came" not in held(shelf)[0]
    monkeypatch.setattr(writer, "_SETTLED_NS", 0)
    monkeypatch.setattr(database, "is_loose", lambda connection: True)
    shelf.memory.run_due("index")
    assert b"otter came" not in held(shelf)[0]
    assert shelf.found("otter") == ["An otter came."]


@pytest.mark.parametrize("text", [PAGE.replace("pond", "lake"), f"\n{PAGE}", "", None])
def test_a_change_that_the_index_has_not_seen_gives_no_text(shelf, page, monkeypatch, text):
    monkeypatch.setattr(Index, "refresh", lambda *_, **__: None)
    page.unlink() if text is None else page.write_text(text)
    assert shelf.found("heron") == shelf.context.finder.having(shelf.context.project, [["heron"]], 5) == []
    assert shelf.found("came") == ["An otter came."]


def test_an_old_file_that_grows_loses_nothing(shelf, page):
    page.write_text(f"{PAGE}\n## 11:00\n\nThe heron left.\n")
    assert len(shelf.found("heron")) == 2
    assert dict(held(shelf)[1])["heron"] == 2


def test_after_the_upkeep_an_index_that_followed_edits_equals_a_rebuilt_one(shelf, page, monkeypatch):
    monkeypatch.setattr(database, "COMMON", 2)
    pick = random.Random(1)
    for step in range(12):
        said = pick.sample(range(60), pick.choice((0, 3, 40)))
        path = shelf.write(f"diary/2025-01-0{pick.randint(1, 3)}.md", "".join(f"# H\n\nStoat w{n}\n\n" for n in said))
        os.utime(path, (1e9 + step,) * 2) if said else path.unlink()
        assert {f"H\nStoat w{n}" for n in said} <= set(shelf.found("stoat", limit=200))
    shelf.memory.run_due("index")
    followed = held(shelf)[1:]
    shelf.context.finder.rebuild(shelf.context.layers)
    assert held(shelf)[1:] == followed


def test_forgetting_leaves_no_term_of_an_old_file(shelf, page):
    assert b"zvxk" in shelf.index_bytes()
    assert shelf.memory.forget("qzvxkw").remaining == []
    assert b"zvxk" not in shelf.index_bytes()
    assert shelf.found("kiln") == ["The kiln is in the cellar."]
