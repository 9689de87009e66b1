"""The labelled conversations, through the whole of Memory, with a model that answers from the labels."""

import json
import re

import pytest

from benchmarks import distil_quality, projects, recording, support_check
from dsh_memory.store.notes import note_id

CONVERSATIONS = distil_quality.load()
BY_NAME = {conversation.name: conversation for conversation in CONVERSATIONS}


def answering(labels, corrections=(), verdict="user"):
    replaces = {new.text: note_id(old.text) for old, new in corrections}

    def model(request):
        shown = json.loads(request.prompt)
        if "claims" in shown:
            return json.dumps({"verdicts": {claim["n"]: verdict for claim in shown["claims"]}})
        said = [message["text"] for turn in shown["turns"] for message in turn["messages"]]
        notes = [
            {"kind": label.kind, "text": label.text, "quote": label.quote, "accepted": label.accepted}
            | {"replaces": replaces.get(label.text)}
            for label in labels
            if any(label.quote in text for text in said)
        ]
        return json.dumps({"notes": notes, "keywords": ["test"]})

    return model


def following(conversation, verdict="user"):
    corrections = zip(conversation.stale, conversation.keep, strict=False)
    return answering([*conversation.stale, *conversation.keep], corrections, verdict)


def test_there_are_thirty_conversations_and_every_label_fits_its_own():
    assert len(BY_NAME) == len(CONVERSATIONS) >= 30
    for conversation in CONVERSATIONS:
        said = "\n".join(text for session in conversation.sessions for text in session)
        for label in (*conversation.keep, *conversation.stale, *conversation.never):
            assert label.quote in said, label
            assert label.accepted in said, label
            assert distil_quality._matches(label.text, [label.pattern]), label


@pytest.mark.parametrize("name", [name for name, conversation in BY_NAME.items() if conversation.keep])
def test_a_model_that_follows_the_labels_leaves_nothing_missed_stale_or_junk(name, tmp_path):
    conversation = BY_NAME[name]
    result = distil_quality.run(conversation, tmp_path, following(conversation))
    assert (result.missed, result.stale, result.junk, result.held, result.pending) == ([], [], [], 0, 0)


def test_a_note_that_was_never_corrected_counts_as_stale_and_its_correction_as_missed(tmp_path):
    conversation = BY_NAME["moving house"]
    result = distil_quality.run(conversation, tmp_path, answering(conversation.stale))
    assert (result.stale, result.missed) == (["Lives in Leeds"], ["Moved to Bristol last month"])


def test_a_true_note_that_is_not_worth_keeping_counts_as_junk(tmp_path):
    label = distil_quality.Label("facts", "Is a bit sleepy", "bit sleepy", "sleepy")
    assert distil_quality.run(BY_NAME["small talk"], tmp_path, answering([label])).junk == ["Is a bit sleepy"]


def test_a_recorded_run_is_replayed_without_a_model(tmp_path_factory):
    conversation, answers = BY_NAME["moving house"], tmp_path_factory.mktemp("answers")
    recorded, replayed = (
        distil_quality.run(conversation, tmp_path_factory.mktemp("run"), recording.Recording(answers, source))
        for source in (following(conversation), None)
    )
    assert replayed == recorded
    assert replayed.notes == ["Moved to Bristol in 2026-02"]
    assert replayed.usage["distil", "calls"] == 2


def test_a_run_stops_at_its_first_unanswered_request_and_says_so(tmp_path):
    model = recording.Recording(tmp_path / "answers")
    with pytest.raises(SystemExit, match=r"^1 requests"):
        model.each(lambda conversation: distil_quality.run(conversation, tmp_path, model), [BY_NAME["moving house"]])
    [request] = (tmp_path / "answers").iterdir()
    assert "Leeds" in request.read_text(encoding="utf-8")


def test_a_project_is_reported_with_its_notes_and_their_quotes(tmp_path):
    conversation = BY_NAME["staging port moves"]
    project = projects.Project("shop", conversation.messages(0) + conversation.messages(1))
    report = projects.run(project, tmp_path, following(conversation)).report
    assert re.search(r"quoted] Staging moved to port 8200 .*\n  > .*staging moved to 8200", report), report
    assert "8100" not in report.split("## Snapshot")[0]


@pytest.mark.parametrize("path", sorted(support_check.SETS.glob("*.txt")), ids=lambda path: path.stem)
def test_every_faithful_proposal_quotes_its_own_messages(path):
    faithful = [item for item in support_check.load(path.stem) if item.is_faithful]
    assert faithful
    for item in faithful:
        assert any(item.quote in message.text for message in item.messages), item.line
        assert any(item.accepted in message.text for message in item.messages if message.speaker == "user"), item.line


def test_a_proposal_is_measured_against_the_note_that_it_replaces():
    item = support_check.proposal(
        "", "The cache is in Valkey now. | The cache is in Valkey now | replaces: The cache is in Redis"
    )
    assert support_check.run(item, answering([]))[:2] == ("quoted", True)


def test_an_old_note_that_is_marked_as_disputed_is_not_stale(tmp_path):
    conversation = BY_NAME["staging port moves"]
    result = distil_quality.run(conversation, tmp_path, following(conversation, verdict="unsure"))
    assert (result.stale, result.disputed) == ([], ["Staging is on port 8100"])
