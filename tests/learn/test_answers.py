"""Whatever a model wraps its answer in, the answer counts, and what is no answer uses up no turn."""

import json

import pytest

from dsh_memory import ModelError, ModelReply
from dsh_memory.core import model_answers

SAID = "This repo uses uv"
NOTE = {"text": SAID, "quote": SAID}
REAL = json.dumps({"notes": [NOTE]})
DRAFT = '{"notes": [{"text": "a draft", "quote": "a draft"}]}'
EXAMPLE = '{"notes": [{"text": "…", "quote": "…", "replaces": "<note id>", "until": "YYYY-MM-DD"}], "diary": "…"}'


def parse(text, truncated=False):
    try:
        return model_answers.parse(ModelReply(text, 0, truncated), ("notes", "episodes"))
    except ModelError as error:
        return error.code


@pytest.mark.parametrize(
    "text",
    [
        f"Here's what I found:\n```json\n{REAL}\n```\nAnything else?",
        f'<thinking>Perhaps {{"notes": []}}</thinking>\n{REAL}',
        f"<Reasoning>{DRAFT}</Reasoning>{REAL}<reflection>{DRAFT}</reflection>",
        f"先想想：{DRAFT}\n</think>\n\n{REAL}",
        f'I could begin {{"notes": [ but no.</think>{REAL}',
        f"<|channel|>analysis<|message|>{DRAFT}<|channel|>final<|message|>{REAL}",
        f"First try: {DRAFT} That was wrong. Corrected: {REAL}",
        f'{REAL}\nWith nothing to keep I would have said {{"notes": []}} or {{}}.',
        f"The format is {EXAMPLE}, so:\n{REAL}",
        f"{REAL}\nas in {EXAMPLE}",
        f'Given {{name}}, a lone {{ and {{"port": 1}}: {REAL}',
        f'{{"result": {{"data": {REAL}}}}}',
        f"[{REAL}]",
        f"{REAL}\n{REAL}",
        REAL.replace('"', "'"),
        REAL.replace("}]", "},],"),
        REAL.replace('"notes"', "notes"),
        REAL[:-1],
    ],
)
def test_the_real_answer_is_found(text):
    assert parse(text) == {"notes": [NOTE]}


def test_objects_in_a_row_are_one_answer():
    found = parse(f'{REAL}\n{DRAFT}\n{{"episodes": [1]}}')
    assert [note["text"] for note in found["notes"]] == [SAID, "a draft"] and found["episodes"] == [1]


@pytest.mark.parametrize(
    "said", ["Strip </think> and <think> tags", 'Use ```{"notes": []}```', "a } and a \\", "it's'"]
)
def test_what_a_note_says_is_only_text(said):
    answer = {"notes": [{"text": said, "quote": said}]}
    assert parse(f"<think>hm</think>{json.dumps(answer)}") == answer


def test_an_unescaped_quote_is_no_cut():
    assert parse('{"notes": [{"text": "Has a 27" screen"}]}') == {"notes": [{"text": 'Has a 27" screen'}]}


@pytest.mark.parametrize("text", ["{}", " { }\n", "```json\n{}\n```", "None:\n```\n{}\n```", f"{DRAFT}</think>\n{{}}"])
def test_an_empty_object_alone_or_fenced_is_an_empty_answer(text):
    assert parse(text) == {}


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("I cannot help. Try `const x = {}` instead.", "BAD_JSON"),
        ("{} is an empty dict in Python", "BAD_JSON"),
        ('{"error": {}}', "BAD_JSON"),
        ('{"turns": [{"text": "my notes"}]}', "BAD_JSON"),
        (EXAMPLE, "BAD_JSON"),
        ('{"notes":' * 5000 + "1" + "}" * 5000, "BAD_JSON"),
        (f"<think>{DRAFT}", "EMPTY_RESPONSE"),
        (f"<thinking>{DRAFT}</thinking>", "EMPTY_RESPONSE"),
        (f'{{"notes": []}} or rather {REAL[:30]}', "TRUNCATED"),
    ],
    ids=lambda value: value[:30],
)
def test_what_is_no_answer_is_an_error(text, code):
    assert parse(text) == code


def test_an_answer_cut_anywhere_among_its_notes_is_an_error_though_nobody_says_so():
    whole = json.dumps({"notes": [NOTE, {"text": "a ] and a }", "cues": ["x"]}]})
    assert {parse(whole[:end]) for end in range(1, len(whole) - 1)} == {"BAD_JSON", "TRUNCATED"}


def test_prose_with_braces_leaves_the_turn_pending_until_a_real_answer(world):
    world.say(SAID)
    world.model.script("Sorry, I only know {} here.", f'<thinking>{{"notes": []}}</thinking>{REAL}')
    first = world.memory.distill()
    assert (first.error, first.pending) == ("BAD_JSON", 1)
    assert world.memory.distill().added == 1
