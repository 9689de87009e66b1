"""What users stored with the last release opens whole. The expectations are what write_store.py put in."""

import datetime as dt

from dsh_memory import Message
from tests.cycle.cycling import day

IN_USE = {
    "Deploys go out on Tuesdays": ("project", "decisions", "user"),
    "The office is closed in August": ("project", "events", "user"),
    "This repo uses uv, not pip": ("project", "facts", "published"),
    "Staging listens on port 8200 now": ("project", "facts", "quoted"),
    "Atlas handles all the invoices": ("project", "projects", "quoted"),
    "Probably prefers tabs": ("project", "lessons", "inferred"),
    "I always want short answers": ("global", "prefs", "published"),
    "我对花生过敏": ("global", "profile", "user"),
    "我每周二晚上上陶艺课": ("global", "profile", "quoted"),
}
ARCHIVED = {
    "Heron is our mobile app": "overflowed",
    "Staging listens on port 8100": "replaced",
    "On call this week": "expired",
}


def found(world, text):
    return next(hit.note for hit in world.memory.search(text, 50) if hit.note and hit.note.text == text)


def test_every_note_is_there_with_its_trust_and_its_quote(old):
    notes = old.memory.notes()
    assert {note.text: (note.scope, note.kind, note.trust) for note in notes} == IN_USE
    for note in notes:
        quotes = [item.quote for item in old.memory.why(note.id).evidence]
        assert quotes == ([note.text] if note.trust in ("quoted", "published") else [])
        assert (found(old, note.text).id, note.date) == (note.id, day(10))
    assert found(old, "The office is closed in August").until == day(31, 8)
    assert old.memory.status().warnings == []


def test_archived_notes_are_found_in_their_places(old):
    assert {text: found(old, text).place for text in ARCHIVED} == ARCHIVED


def test_a_held_note_still_waits_and_can_be_published(old):
    held = old.memory.review()[0]
    assert [held.note.text] == [item.quote for item in held.evidence] == ["This repo uses poetry now, not uv"]
    assert [note.text for note in held.conflicts] == ["This repo uses uv, not pip"]
    old.memory.publish(held.note.id)
    assert held.note.text in old.texts() and "This repo uses uv, not pip" not in old.texts()


def test_a_rejected_note_stays_out_and_a_removed_one_can_come_back(old):
    assert old.learn("The logo is green", session="new") is None
    [removal] = [r for r in old.memory.history() if any(change.action == "remove" for change in r.changes)]
    old.memory.undo(removal.id)
    assert "The wiki lives on the old server" in old.texts()


def test_a_task_keeps_its_events(old):
    [task] = old.memory.tasks()
    assert (task.title, task.project, task.status) == ("billing migration", "Atlas", "blocked")
    assert [(event.status, event.evidence.quote) for event in task.events] == [
        ("requested", "Please start the billing migration for Atlas"),
        ("blocked", "The migration is blocked on the schema review"),
    ]


def test_prose_and_conversations_can_be_read(old):
    assert "We planned the migration." in old.memory.diary().text
    assert "Ask about the schema." in old.memory.letter().text
    assert "The billing migration was requested" in old.memory.session("s2").episodes
    assert "daily" in [hit.source for hit in old.memory.search("schema review", 50)]
    [message] = old.memory.session("imported").messages
    assert (message.speaker, message.text) == ("Lin", "The warehouse is in Ningbo")
    assert old.memory.ingest([message]) == 0


def test_what_was_forgotten_or_switched_off_stays_excluded(old):
    def stored(session, text):
        return old.memory.ingest([Message("late", session, dt.datetime(2026, 3, 9), "user", text)])

    assert (stored("other", "Marzipan again"), stored("gone", "Hello"), stored("other", "Hello")) == (0, 0, 1)
    old.say("This one is about walruses", session="private")
    assert old.files_holding("walruses") == old.files_holding("marzipan") == []


def test_pending_turns_are_distilled(old):
    assert old.memory.status().pending_turns == 2
    said = ["The backup runs at midnight", "发布之前先跑迁移"]
    assert old.distil(*({"text": text, "quote": text} for text in said)).turns == 2
    assert set(said) <= set(old.texts()) and old.memory.status().pending_turns == 0


def test_a_conversation_is_not_given_its_snapshot_again(old):
    assert [old.runtime.snapshot_due(old.project, session) for session in ("s4", "new")] == [False, True]
