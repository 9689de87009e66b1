"""Opening what was found, in a real browser on the real host."""

import datetime as dt
from zoneinfo import ZoneInfo

from playwright.sync_api import expect


def test_a_diary_hit_opens_at_its_passage_and_a_review_is_found_from_any_of_its_days(live, visit):
    today = live.clock().date()
    lines = [f"Paragraph {n} is about nothing much at all, and goes on for a while." for n in range(120)]
    lines[90] = "We found the **kestrel** nesting above the server room."
    live.write(f"diary/{today}.md", "\n\n".join(lines))
    first = today - dt.timedelta(days=3)
    live.write(f"weekly/{first}_{first + dt.timedelta(days=6)}.md", "A week spent on billing.")
    chat = visit()
    panel = chat.open()
    chat.search.fill("kestrel")
    chat.row("kestrel").click()
    expect(chat.opened.locator("[aria-current]")).to_have_text("We found the kestrel nesting above the server room.")
    expect(chat.opened.locator("mark")).to_be_in_viewport()
    chat.press("Back")
    expect(chat.row("kestrel").locator(".dm-row-main")).to_be_focused()

    chat.open("Days").locator(".dm-month [aria-current]").click()
    expect(panel.get_by_role("heading", level=3)).to_have_count(2)  # the month, and that day alone
    expect(panel).to_contain_text("A week spent on billing.")


def test_a_global_notes_quote_opens_from_another_project_as_markdown_and_in_the_present_zone(live, visit):
    elsewhere, said = live.other_project(f"{live.project.name}-other"), "I am allergic to *walnuts*"
    time = live.say(said, "**Noted**:\n\n- no walnuts", session="there", project=elsewhere).messages[0].time
    live.distil({"kind": "profile", "scope": "global", "text": said, "quote": said}, project=elsewhere)
    chat = visit()
    chat.open()
    chat.choose("Global")
    chat.row("walnuts").locator(".dm-row-main").click()
    chat.press("Open")
    own, reply = chat.opened.locator(".dm-message").first, chat.opened.locator(".dm-message").last
    expect(own).to_contain_text(f"{time:%H:%M}{said}")
    expect(reply.locator("strong, li")).to_have_text(["Noted", "no walnuts"])
    live.configure(timeZone="asia/kolkata")
    expect(own).to_contain_text(f"{time.astimezone(ZoneInfo('Asia/Kolkata')):%H:%M}")
