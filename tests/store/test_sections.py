"""The log of where each piece of prose came from."""

import datetime as dt

import pytest
from msgspec.structs import replace

from dsh_memory.store import disk, episodes, sections
from dsh_memory.store.records import message_key

NOW = dt.datetime(2026, 3, 10, 9, tzinfo=dt.timezone.utc)


def distilled(session, ids):
    batch = sections.Section(
        "batch-1", "", NOW, tuple(message_key(session, key) for key in ids), "", "1", "distillation"
    )
    where = (episodes.file_of(session), NOW, (batch.id,), "digest", "1", "distillation")
    turns = enumerate(ids[::2], 1)
    return [batch, *(sections.Section(episodes.section_id(session, n), *where, (), ("cue",), key) for n, key in turns)]


@pytest.mark.parametrize("session", ["s1", "a#b", "频道:7"])
def test_a_batch_and_its_episodes_are_one_line_and_read_back_the_same(session):
    records = distilled(session, ["8", "14", "a#1", "100%"])
    data = disk.encode_lines(sections.packed(records))
    assert data.count(b"\n") == 1 and sections.decode(data) == records


def test_an_episode_that_its_batch_cannot_describe_keeps_its_own_line():
    batch, first, second = distilled("s1", ["8", "14", "20", "26"])
    records = [batch, replace(first, opening="gone"), replace(second, author="job")]
    data = disk.encode_lines(sections.packed(records))
    assert data.count(b"\n") == 3 and sections.decode(data) == records
