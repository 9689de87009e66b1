import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from dsh_memory.search import shortlist


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("周五前完成仓库迁移", "迁移"),
        ("周五前完成仓库迁移", "移"),
        ("週五前完成倉庫遷移", "迁移"),
        ("周五前完成仓库迁移", "倉庫"),
        ("来週の会議は延期", "会議"),
        ("배포일정은 금요일", "일정"),
        ("The migrations were slow", "migrating"),
        ("It crashes in getUserName", "getUserName"),
        ("It crashes in getUserName", "user name"),
        ("Look at src/app.py first", "app.py"),
        ("预发端口是８２００", "8200"),
        ("Tickets for The Who", "the who"),
        ("Shipped ✅", "✅"),
        ("我养了一只猫，它很胖", "我的猫叫什么？"),
    ],
)
def test_a_passage_is_found_by_a_part_of_it(shelf, text, query):
    shelf.told(text, "Something else entirely", "移动到别处" if len(query) > 1 else "别处")
    assert shelf.found(query) == [text]


def test_the_whole_identifier_ranks_above_its_scattered_parts(shelf):
    shelf.told("getUserName is slow", "get the user a name", "see src/app.py", "the py app lives in src")
    assert shelf.found("getUserName")[0] == "getUserName is slow"
    assert shelf.found("src/app.py")[0] == "see src/app.py"


def test_a_word_is_found_in_a_note_a_diary_and_a_turn(shelf):
    shelf.memory.add("灰度发布从周二开始")
    shelf.write("diary/2026-03-01.md", "## 10:00\n今天聊了灰度发布。\n")
    shelf.told("灰度发布先放百分之五")
    assert sorted(hit.source for hit in shelf.memory.search("灰度")) == ["diary", "message", "note"]


def test_keywords_find_only_passages_that_hold_them(shelf):
    shelf.chat("Is the greenhouse finished?", "Almost, the door is missing.")
    assert shelf.found("greenhouse") == ["Is the greenhouse finished?"]


def test_a_question_finds_the_answer_that_shares_no_word_with_it(shelf):
    shelf.chat("Which colour should the greenhouse door be?", "Teal, like your bicycle.")
    assert "Teal, like your bicycle." in shelf.recalled("What colour did we pick for the greenhouse door?")


def test_a_turn_of_another_conversation_is_no_neighbour(shelf):
    shelf.told("Which colour should the greenhouse door be?", "Teal, like your bicycle.")
    assert "Teal, like your bicycle." not in shelf.found("What colour did we pick for the greenhouse door?")


@pytest.mark.parametrize(
    ("query", "day"),
    [
        ("what did I cook yesterday?", "2026-03-11"),
        ("what did I cook last week?", "2026-03-04"),
        ("what did I cook in January?", "2026-01-20"),
        ("上周三我做了什么菜？", "2026-03-04"),
        ("去年我做了什么菜？", "2025-06-01"),
        ("what did we talk about yesterday?", "2026-03-11"),
    ],
)
def test_a_named_day_decides_between_equal_turns(shelf, query, day):
    dishes = {
        "2025-06-01": "laksa",
        "2026-01-20": "pho",
        "2026-03-04": "dal",
        "2026-03-11": "stew",
        "2026-03-12": "pie",
    }
    for date, dish in dishes.items():
        shelf.told(f"I cooked {dish} 我做的菜", on=date)
    shelf.told("Yesterday was windy", on="2024-01-01")
    assert dishes[day] in shelf.recalled(query)[0]


def test_a_named_speaker_outranks_one_who_only_says_the_name(shelf):
    shelf.chat("Mira, sailing is my hobby", "Pottery is a hobby of mine", speakers=("Jon", "Mira"))
    assert shelf.found("What is Mira's hobby?")[0] == "Pottery is a hobby of mine"


def test_the_best_hit_leads_to_another_about_the_same_thing(shelf):
    shelf.told("The fair that lasts nine days is Brightwater", "Brightwater is held in Leeds")
    shelf.told(*(f"Meeting {n} is held in room {n + 40}" for n in range(8)))
    assert shelf.found("Where is the fair that lasts nine days held?")[1] == "Brightwater is held in Leeds"


def test_of_two_equal_statements_the_newer_comes_first(shelf):
    shelf.told("Staging listens on 8200", on="2026-03-01")
    shelf.told("Staging listens on 8100", on="2026-01-01")
    assert shelf.recalled("what does our staging listen on?") == ["Staging listens on 8200", "Staging listens on 8100"]


def test_a_near_duplicate_gives_way_to_something_new(shelf):
    shelf.told(*(f"{opening} the nightly backup goes to the Oslo vault" for opening in ("So", "And", "Note:", "But")))
    shelf.told("The backup key is with Priya", "A backup takes two hours")
    query = "where does our nightly backup go?"
    assert sum("Oslo" in text for text in shelf.found(query)[:3]) == 1
    assert sum("Oslo" in text for text in shelf.recalled(query)) == 1
    assert sum("Oslo" in text for text in shelf.found(query)) == 4


def test_a_question_after_a_long_paste_finds_its_answer(shelf):
    shelf.told("The spare key hangs behind the barometer", *(f"worker{n} shard{n} timed out" for n in range(80)))
    paste = "\n".join(f"ERROR worker{n} shard{n} timed out" for n in range(80))
    assert shelf.recalled(f"{paste}\nAnyway, where is the spare key?")[0] == "The spare key hangs behind the barometer"


def test_an_old_turn_is_found_where_two_common_words_meet(shelf, monkeypatch):
    monkeypatch.setattr(shortlist, "_BUDGET", 0)
    shelf.told("The invoice for the ladder is paid", on="2024-01-01")
    shelf.told(*(f"{word} {n}" for word in ("invoice", "ladder") for n in range(200)))
    assert shelf.found("ladder invoice")[0] == "The invoice for the ladder is paid"


@pytest.mark.parametrize("typed", ["m", "migr", "migrati", "the migration is pl"])
def test_an_unfinished_word_is_completed(shelf, typed):
    shelf.told("The migration is planned", "Something else")
    assert shelf.ask(shelf.context.finder, typed, prefix=True) == ["The migration is planned"]


def test_a_filter_does_not_starve_the_result(shelf):
    shelf.told("One old remark about the ladder, among other things", on="2024-01-01")
    busy = shelf.chat(*(f"ladder {n}" for n in range(600)))
    found = shelf.ask(shelf.context.finder, "ladder", limit=3, keep=lambda passage, _: passage.session != busy)
    assert found == ["One old remark about the ladder, among other things"]


def test_a_word_that_fills_one_layer_is_not_rare_in_the_other(shelf):
    shelf.told(*(f"deploy number {n}" for n in range(30)), "The zebra crossing")
    shelf.memory.add("deploy quietly", scope="global")
    assert shelf.found("deploy zebra")[0] == "The zebra crossing"


SYNTAX = [
    '"',
    "*",
    "(",
    "NEAR",
    " OR ",
    "-",
    "^",
    "a:b",
    "\0",
    "\ud800",
    "#d1",
    "?",
    "上周",
    "9999年",
    "0天前",
    "ß",
    " ",
]


@settings(max_examples=150, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.text(max_size=8) | st.sampled_from(SYNTAX), max_size=8).map("".join))
def test_any_text_is_a_valid_query_and_harms_nothing(shelf, monkeypatch, query):
    if not shelf.root.exists():
        shelf.told('She said "NEAR (a OR b)*" 在上周', "Something else")
        shelf.found("else")
        monkeypatch.setattr("dsh_memory.search.database.prepare", None)  # an error must not pass for a damaged index
    for hit in (*shelf.memory.search(query), *shelf.memory.recall(query, previous=query).hits):
        assert all(piece in hit.text for piece in hit.matched)
    shelf.ask(shelf.context.finder, query, prefix=True)


def test_a_typed_note_is_found_by_its_heading_until_that_is_forgotten(shelf):
    shelf.write("projects.md", "# Projects\n\n## Lighthouse\n- deploys to Hangzhou\n\n## Quarry\n- is paused\n")
    shelf.memory.add("Beacon is new", "projects")
    assert shelf.found("Lighthouse") == ["Lighthouse: deploys to Hangzhou"]
    assert shelf.found("Quarry") == ["Quarry: is paused"]
    shelf.memory.forget("Lighthouse")
    assert shelf.found("Lighthouse") == []
    assert b"lighthous" not in shelf.index_bytes().lower()
