"""Recent work, tasks, and a conversation's handoff and actions on the page."""

from playwright.sync_api import expect

from dsh_memory import Action, Message, Turn


def test_recent_work_leads_to_its_handoff_and_actions_and_a_task_can_be_closed(live, visit):
    failed = Action("run", "pytest tests/test_login.py -k '<b>lockout</b>'", False, "AssertionError: expected 429")
    actions = (Action("read", "app/login.py"), Action("edit", "app/limits.py"), failed)
    asked = Message("1", "work", live.clock(), "user", "Add rate limiting to the login route", branch="login")
    answer = Message("2", "work", live.clock(), "assistant", "One test still fails.", actions, "login")
    live.runtime.turn_end(live.project, Turn("work", 1, [asked, answer]))
    task = {"title": "rate limiting", "status": "requested", "quote": asked.text}
    live.distil(
        tasks=[task], handoff={"goal": "Throttle logins", "done": "The limiter is in place", "next": "Test the lockout"}
    )
    chat = visit()
    panel = chat.open("Tasks")
    expect(chat.row("Throttle logins")).to_contain_text("Next Test the lockout")
    chat.press("Mark done")
    expect(panel.locator(".dm-timeline b")).to_have_text(["requested", "completed"])
    chat.press("Undo")
    expect(panel.locator(".dm-timeline b")).to_have_text(["requested"])
    chat.row("Throttle logins").click()
    handoff = panel.get_by_role("region", name="Where it was left")
    for part in ("login", "Throttle logins", "Test the lockout", "app/limits.py", "expected 429"):
        expect(handoff).to_contain_text(part)
    panel.get_by_text("3 actions").click()
    expect(panel.locator(".dm-deed").last).to_contain_text(f"failed{failed.target}{failed.detail}")


def test_a_conversation_shows_the_agent_that_it_was_held_in(live, visit):
    live.say("Rename the cart module", session="claude-1")
    chat = visit()
    chat.open("Days")
    expect(chat.row("Rename the cart")).to_contain_text("Claude Code")
    chat.row("Rename the cart").click()
    expect(chat.opened).to_contain_text("Claude Code")
