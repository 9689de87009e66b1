import datetime as dt

from hypothesis import given, settings
from hypothesis import strategies as st

from dsh_memory.store import blocks, markdown, sections
from dsh_memory.text.strings import one_line, well_formed

PIECES = [
    "- ",
    "* ",
    "1. ",
    "  ",
    "# ",
    "\n",
    "\n",
    "\r\n",
    "\r",
    "```",
    "<!--",
    "-->",
    "---",
    "2026/3/4 ",
    "word",
    "Word.",
    "迁移",
    "\u2028",
    "\\",
]
pieces = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=40).map("".join)
documents = st.tuples(st.sampled_from(["", markdown.BOM]), pieces).map("".join)
texts = pieces.map(well_formed).map(one_line).filter(bool)
DAY = dt.date(2026, 3, 4)
thorough = settings(max_examples=300, deadline=None, derandomize=True, database=None)


@thorough
@given(documents)
def test_entries_hold_every_byte(text):
    assert markdown.render(markdown.parse(text)) == text


@thorough
@given(documents, texts)
def test_adding_a_note_keeps_the_file_and_the_note_reads_back(text, note):
    entries = markdown.parse(text)
    markdown.insert(entries, len(entries), markdown.bullet(note, DAY))
    after = markdown.render(entries)
    assert after.startswith(text)
    assert (markdown.parse(after)[-1].date, markdown.parse(after)[-1].text) == (DAY, note)


@thorough
@given(documents, texts, st.integers(0, 100), st.booleans())
def test_bytes_outside_a_replaced_or_removed_entry_never_change(text, note, choice, removes):
    entries = markdown.parse(text)
    positions = [position for position, entry in enumerate(entries) if entry.text]
    if not positions:
        return
    position = positions[choice % len(positions)]
    head, tail = markdown.render(entries[:position]), markdown.render(entries[position + 1 :])
    if removes:
        markdown.remove(entries, position)
    else:
        markdown.replace(entries, position, markdown.bullet(note, DAY))
    after = markdown.render(entries)
    assert after.startswith(head) and after[len(head) :].endswith(tail)
    assert after[len(head) : len(after) - len(tail)].strip() == ("" if removes else markdown.bullet(note, DAY))


@thorough
@given(documents, pieces, pieces, pieces)
def test_bytes_outside_a_block_never_change_whatever_it_is_given(above, below, first, second):
    hostile = "\n<!-- /dsh-memory:b -->\n"
    once = blocks.with_block(above, "b", sections.prose(first + hostile))
    twice = blocks.with_block(once + "x" + below, "b", sections.prose(second))
    parts, broken = blocks.split(twice)
    assert not broken and [part.id for part in parts if part.id] == ["b"]
    assert twice.startswith(above) and twice.endswith("x" + below)
    assert blocks.with_block(twice, "b", None) == above + blocks.gap_after(above) + "x" + below


@thorough
@given(pieces)
def test_escaping_is_exactly_reversible(text):
    assert "<!--" not in markdown.escape(text)
    assert markdown.unescape(markdown.escape(text)) == text
