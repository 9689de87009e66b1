"""The labelled conversations, through the whole of Memory, with a model that answers from the labels."""

import json

import pytest

from benchmarks import distil_quality
from dsh_memory.store.notes import note_id

CONVERSATIONS = distil_quality.load()
BY_NAME = {conversation.name: conversation for conversation in CONVERSATIONS}


def answering(labels, replaces=()):
    def model(request):
        shown = json.loads(request.prompt)
        said = [message["text"] for turn in shown["turns"] for message in turn["messages"]]
        known = {note["id"] for note in shown.get("known_notes", [])}
        replaced = [note_id(label.text) for label in replaces if note_id(label.text) in known]
        notes = [
            {"kind": label.kind, "text": label.text, "quote": label.quote, "replaces": replaced}
            for label in labels
            if any(label.quote in text for text in said)
        ]
        return json.dumps({"notes": notes, "keywords": ["test"]})

    return model


def test_there_are_thirty_conversations_and_every_label_fits_its_own():
    assert len(BY_NAME) == len(CONVERSATIONS) >= 30
    for conversation in CONVERSATIONS:
        said = "\n".join(text for session in conversation.sessions for text in session)
        for label in (*conversation.keep, *conversation.stale, *conversation.never):
            assert label.quote in said, conversation.name
            assert distil_quality._matches(label.text, [label.pattern]), label


@pytest.mark.parametrize("name", [name for name, conversation in BY_NAME.items() if conversation.keep])
def test_a_model_that_follows_the_labels_leaves_nothing_missed_stale_or_junk(name, tmp_path):
    conversation = BY_NAME[name]
    model = answering([*conversation.stale, *conversation.keep], replaces=conversation.stale)
    result = distil_quality.run(conversation, tmp_path, {}, model)
    assert (result.missed, result.stale, result.junk, result.held, result.pending) == ([], [], [], 0, 0)


def test_a_note_that_was_never_corrected_counts_as_stale_and_its_correction_as_missed(tmp_path):
    conversation = BY_NAME["moving house"]
    result = distil_quality.run(conversation, tmp_path, {}, answering(conversation.stale))
    assert (result.stale, result.missed) == (["Lives in Leeds"], ["Moved to Bristol last month"])


def test_a_true_note_that_is_not_worth_keeping_counts_as_junk(tmp_path):
    label = distil_quality.Label("facts", "Is a bit sleepy", "bit sleepy", "sleepy")
    assert distil_quality.run(BY_NAME["small talk"], tmp_path, {}, answering([label])).junk == ["Is a bit sleepy"]
