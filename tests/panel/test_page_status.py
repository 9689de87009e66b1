"""Starting, following and cancelling work, in a real browser on the real host."""

import threading

from playwright.sync_api import expect

from tests.host.harness import eventually
from tests.host.stub_model import Reply


def test_distil_shows_its_failure_its_progress_and_its_result_while_that_is_true(site, live, visit):
    chat = visit()
    chat.send("Staging listens on port 8200")
    eventually(lambda: live.memory.status().pending_turns)
    panel = chat.open("Status")
    pending, spent = panel.locator(".dm-figure").nth(0), panel.locator(".dm-figure").nth(1)
    expect(pending).to_have_text("1")
    site.model.answer = Reply("no", status=401)
    chat.press("Distil")
    expect(panel.get_by_role("alert").first).to_contain_text("Check the key.")
    expect(chat.button).to_have_accessible_name("Memory · distillation is failing")

    released = threading.Event()
    note = {"kind": "facts", "text": "Staging listens on port 8200", "quote": "Staging listens on port 8200"}
    site.model.answer = lambda _: released.wait(60) and {"notes": [note]}
    chat.press("Distil")
    expect(panel.get_by_role("progressbar", name="Distilling: 0 of 1 turn…")).to_be_visible()
    expect(panel.get_by_role("button", name="Dream")).to_be_disabled()
    expect(panel).to_contain_text("booked for a call in progress")
    expect(spent).to_have_text("0 / 200,000")
    released.set()
    expect(panel).to_contain_text("Distilled 1 turn: 1 new note,")
    expect(panel.get_by_role("button", name="Distil")).to_be_focused()
    expect(chat.button).to_have_accessible_name("Memory")
    expect(pending).to_have_text("0")

    chat.press("Distil")
    expect(panel.locator(".dm-banner")).not_to_contain_text("1 new note")
    live.say("One more thing")
    expect(panel.locator(".dm-banner")).to_have_count(0)


def test_a_job_links_to_what_it_wrote_a_failed_one_is_named_and_a_hanging_one_is_cancelled(site, live, visit):
    chat = visit()
    chat.send("Staging listens on port 8200")
    eventually(lambda: live.memory.status().pending_turns)
    panel, released = chat.open("Status"), threading.Event()
    result, before = panel.locator(".dm-banner"), len(site.model.jobs)
    site.model.answer = lambda _: released.wait(60) and {}
    chat.press("Daily journal")
    eventually(lambda: len(site.model.jobs) > before)
    chat.press("Cancel")
    expect(result).to_contain_text("Daily journal: stopped.")
    released.set()
    assert (len(site.model.jobs), live.memory.status().pending_turns) == (before + 1, 1)
    expect(chat.button).to_have_accessible_name("Memory")

    site.model.answer = {"notes": [], "summary": "Staging was discussed."}
    chat.press("Daily journal")
    expect(result).to_contain_text("Daily journal: done.")
    assert ".md" not in result.inner_text() and chat.session not in result.inner_text()
    result.get_by_role("button", name="Daily journal ·").click()
    expect(chat.opened).to_contain_text("Staging was discussed.")
    chat.press("Back")

    site.model.answer = Reply("no", status=401)
    chat.press("Dream")
    expect(chat.button).to_have_accessible_name("Memory · the dream failed")
    site.model.answer = {"summary": "Staging keeps coming back."}
    chat.press("Dream")
    result.get_by_role("button", name="Dream ·").click()
    expect(chat.opened).to_contain_text("Staging keeps coming back.")
    expect(chat.button).to_have_accessible_name("Memory")
