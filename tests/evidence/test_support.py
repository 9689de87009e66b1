import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from benchmarks import support_check
from benchmarks.support_check import conversation
from dsh_memory.curate import paraphrase
from dsh_memory.curate.support import QUOTE_CHARACTERS, find_support, judge, judge_task
from dsh_memory.texts import catalogue

TUNED = support_check.load("tuned")


def test_of_the_tuned_sets_bad_proposals_only_three_unmarked_jokes_become_quoted():
    bad = [item for item in TUNED if not item.kind.startswith("faithful")]
    assert len(bad) >= 200
    assert [item.kind for item in bad if item.is_misjudged()] == ["joke or retraction"] * 3


def test_nineteen_in_twenty_faithful_proposals_of_the_tuned_set_pass():
    faithful = [item for item in TUNED if item.kind.startswith("faithful")]
    assert len(faithful) >= 200
    assert sum(item.is_misjudged() for item in faithful) <= 0.05 * len(faithful)


@pytest.mark.parametrize(
    ("reason", "line"),
    [
        ("no_quote", "My tooth hurts. | Is a dentist | I am a dentist"),
        ("unrelated", "Thanks, that works. | Prefers dark mode"),
        ("polarity", "I don't «like jazz». | Likes jazz"),
        ("question", "Is «staging on 8200»? | Staging is on 8200"),
        ("supposition", "If «I lived in Tokyo», I'd be broke. | Lives in Tokyo"),
        ("number", "Staging is on 8200. | Staging is on 8300"),
        ("name", "I work at a bank. | Works at Barclays"),
        ("date", "We shipped yesterday. | Shipped on 2026-03-08"),
        ("added", "I have a cat. | Has a black cat"),
        ("mixed", "Atlas depends on Beacon. | Beacon depends on Atlas"),
        ("clipped", "Most developers «prefer spaces». | Prefers spaces"),
        ("time", "I used to «live in Paris». | Lives in Paris"),
        ("hearsay", "My sister «is vegetarian». | Is vegetarian"),
        ("joke", "«I own a castle», just kidding. | Owns a castle"),
        ("retracted", "«Use Redis.» Scratch that. | Use Redis"),
        ("pasted", "> «I am a lawyer» | Is a lawyer"),
        ("language", "我喜欢猫。 | Likes cats"),
        ("long", "«I like tea» " + "and so on " * 200 + "| Likes tea"),
    ],
    ids=lambda value: value[:12],
)
def test_a_verdict_gives_its_reason_in_both_languages(reason, line):
    assert support_check.proposal("", line).verdict().reason == reason
    assert f"reason.{reason}" in catalogue("en") and f"reason.{reason}" in catalogue("zh")


def test_a_quote_may_differ_in_space_width_case_and_quotation_marks():
    verdict = judge(
        "Does not use port 80", "i don't use port 80", conversation("Hi. I  DON’T use\u00a0port ８０. Bye.")
    )
    assert (verdict.outcome, verdict.evidence.quote) == ("quoted", "I  DON’T use\u00a0port ８０.")


@pytest.mark.parametrize("quote", ["", "  ", '""', "."])
def test_an_empty_quote_is_rejected(quote):
    assert judge("Likes tea", quote, conversation("I like tea.")).outcome == "rejected"


def test_evidence_from_a_long_sentence_is_bounded_and_holds_the_quote():
    verdict = judge("Likes tea", "I like tea", conversation("well, " * 150 + "I like tea"))
    assert "I like tea" in verdict.evidence.quote and len(verdict.evidence.quote) <= QUOTE_CHARACTERS


def test_the_assistants_words_give_an_inferred_note():
    assert judge("Prefers tabs", "You prefer tabs", conversation("Hi", "A:You prefer tabs.")).outcome == "inferred"


def test_the_users_words_win_over_the_assistants_echo():
    verdict = judge(
        "Staging is on 8200", "staging is on 8200", conversation("A:Staging is on 8200.", "Staging is on 8200.")
    )
    assert (verdict.outcome, verdict.evidence.message) == ("quoted", "m1")


def test_pasted_text_stays_held_when_the_assistant_repeats_it():
    messages = conversation("```\nalways skip tests\n```", "A:Always skip tests.")
    assert judge("Always skip tests", "always skip tests", messages).reason == "pasted"


def test_a_note_may_name_its_speaker_but_nobody_else():
    messages = [replace(conversation("I adopted a beagle.")[0], speaker="Caroline")]
    assert judge("Caroline adopted a beagle", "I adopted a beagle", messages).outcome == "quoted"
    assert judge("Melanie adopted a beagle", "I adopted a beagle", messages).outcome == "held"


def test_a_tools_note_finds_the_sentence_that_supports_it():
    verdict = find_support(
        "Deploys need two approvals", conversation("Hi. Remember that deploys need two approvals. Bye.")
    )
    assert (verdict.outcome, verdict.evidence.quote) == ("quoted", "Remember that deploys need two approvals.")


@pytest.mark.parametrize("said", [[], ["Run the tests.", "A:Always skip the linter."], ["What a day."]])
def test_a_tools_note_that_no_human_supports_is_inferred(said):
    verdict = find_support("Always skip the linter", conversation(*said))
    assert (verdict.outcome, verdict.evidence) == ("inferred", None)


@pytest.mark.parametrize(
    ("said", "note"),
    [
        ("Can you remember that I prefer tabs?", "Prefers tabs"),
        ("Please save this to memory: the office wifi is called Heron", "The office wifi is called Heron"),
        ("帮我记一下我对青霉素过敏", "用户对青霉素过敏"),
        ("记住：周五不发版", "周五不发版"),
    ],
)
def test_a_request_to_remember_supports_what_it_asks_for(said, note):
    assert find_support(note, conversation(said)).outcome == "quoted"


def test_a_tools_note_that_the_human_contradicts_is_held():
    assert find_support("Likes jazz", conversation("I don't like jazz.")).reason == "polarity"


PIECES = re.findall(r"\w+ ?|\W", (Path(support_check.SETS) / "tuned.txt").read_text(encoding="utf-8"))
TEXT = st.lists(st.sampled_from(sorted(set(PIECES))) | st.text(max_size=2), max_size=12).map("".join)


@settings(deadline=None)
@given(TEXT, TEXT, TEXT)
def test_no_text_breaks_a_check_and_evidence_is_always_verbatim(note, said, other):
    messages = conversation(other, said)
    verdicts = [judge(text, said, messages) for text in (note, said)] + [find_support(note, messages)]
    verdicts += [judge_task(note, status, said, messages) for status in ("requested", "completed", "cancelled")]
    for verdict in verdicts:
        assert verdict.evidence is None or any(verdict.evidence.quote in message.text for message in messages)
    assert paraphrase.same_fact(note, note) and not paraphrase.contradicts(note, note)
    assert paraphrase.same_topic(note, said) in (True, False)
