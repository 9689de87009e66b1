"""The other tabs and the chat's own parts, in a real browser on the real host."""

import datetime as dt
import threading

from playwright.sync_api import expect

from tests.host.harness import eventually
from tests.host.stub_model import Reply
from tests.panel import sample


def test_the_calendar_leads_to_a_day_and_tasks_are_timelines(live, visit):
    today = live.clock().date()
    sample.fill(live, today=today)
    yesterday, chat = today - dt.timedelta(days=1), visit()
    panel = chat.open("Days")
    expect(panel.locator(".dm-card .dm-tag")).to_contain_text(["dream", "diary", "letter", "journal", "weekly review"])
    panel.locator(".dm-month [aria-current]").press("ArrowLeft")
    expect(panel.locator(".dm-month :focus")).to_have_accessible_name(
        f"{yesterday:%B} {yesterday.day}, {yesterday.year}, has memories"
    )
    chat.page.keyboard.press("Enter")
    expect(panel.locator(".dm-card .dm-tag")).to_have_text(["diary", "letter", "journal"])
    expect(chat.row("Use uv for everything")).to_be_visible()
    chat.choose("Letters")
    expect(panel.locator(".dm-card")).to_contain_text(["Take the evening off"])
    expect(chat.open("Tasks").locator(".dm-timeline b")).to_have_text(["requested", "blocked", "completed"])
    chat.open("Notes")
    chat.choose("Archive")
    expect(chat.row("8100")).to_contain_text("replaced")
    chat.choose("Index")
    expect(panel.locator(".dm-markdown")).to_contain_text("Topics")


def test_review_clears_the_badge_singly_or_in_bulk(live, visit):
    live.learn("Should we move the queue to Kafka?", "The queue runs on Kafka")
    live.learn("Staging listens on port 8200")
    live.learn("The ledger runs on Postgres")
    chat = visit()
    expect(chat.button).to_have_accessible_name("Memory · 1 to review")
    cards = chat.open("Review").locator(".dm-card")
    expect(cards.first).to_contain_text("the quote is a question")
    expect(cards.first.locator("blockquote")).to_contain_text("Should we move the queue to Kafka?")
    chat.press("Reject", cards.first)
    expect(chat.button).to_have_accessible_name("Memory")
    expect(cards).to_have_count(2)
    chat.panel.get_by_label("Select all").check()
    chat.press("Publish selected")
    expect(chat.panel).to_contain_text("Nothing awaits review.")
    assert [note.trust for note in live.memory.notes()] == ["published", "published"]


def test_this_chat_shows_what_the_model_was_given_and_why_and_can_switch_memory_off(site, live, visit):
    live.memory.add("Use uv, never pip", "prefs")
    live.say("The flaky upload test was caused by clock skew on the runner", session="earlier")
    chat = visit()
    panel = chat.open("This chat")
    expect(panel).to_contain_text("Nothing has been recalled here yet.")
    assert site.web.say(chat.session, "Why was the upload test flaky?").has("clock skew")
    card = panel.locator(".dm-card")
    expect(card.locator(".dm-message")).to_contain_text("Why was the upload test flaky?")
    expect(card).to_contain_text("Matched: flaky, upload, test")
    card.get_by_text("Snapshot (1)").click()
    expect(card.get_by_text("Use uv, never pip")).to_be_visible()
    panel.get_by_role("switch", name="Memory in this conversation").click()
    expect(chat.button).to_have_accessible_name("Memory · off")
    assert live.context.excluded.is_off(chat.session)
    chat.send("/memory on")
    expect(panel.get_by_role("switch")).to_be_checked()


def test_distil_shows_its_progress_its_failure_with_the_remedy_and_its_result(site, live, visit):
    chat = visit()
    chat.send("Staging listens on port 8200")
    eventually(lambda: live.memory.status().pending_turns)
    panel = chat.open("Status")
    expect(panel.locator(".dm-figure").first).to_have_text("1")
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
    released.set()
    expect(panel).to_contain_text("1 new note,")
    expect(chat.button).to_have_accessible_name("Memory")
    expect(panel.locator(".dm-figure").first).to_have_text("0")

    site.model.answer = {"summary": "Staging was discussed."}
    chat.press("Daily journal")
    expect(panel.get_by_role("listitem").filter(has_text="Daily journal")).to_contain_text("done")
    expect(chat.open("Days").locator(".dm-card")).to_contain_text("Staging was discussed.")


def test_a_commands_lines_are_shown_one_by_one_even_before_the_first_message(live, visit):
    live.write("facts.md", "".join(f"- Fact number {n}\n" for n in range(30)))
    chat = visit()
    chat.send("/memory list")
    lines = chat.page.locator(".dm-command-result > p")
    expect(lines).to_have_count(16)
    expect(lines.nth(5)).to_be_in_viewport()
    chat.send("hello")
    expect(chat.page.get_by_text("stub reply")).to_be_visible()
    chat.press("Show all 30 lines", chat.page)
    expect(lines).to_have_count(30)
    chat.send("/memory lisst")
    expect(chat.page.locator(".dm-command[data-failed]")).to_contain_text('Did you mean "list"?')


def test_a_narrow_dark_chinese_page_fits_and_words_errors_in_chinese(live, visit):
    sample.fill(live, today=live.clock().date())  # with `language` set to English
    live.memory.add("x" * 300)
    chat = visit(locale="zh-CN", color_scheme="dark", viewport={"width": 360, "height": 700})
    panel = chat.open()
    body = panel.get_by_role("tabpanel")
    for tab in ("状态", "本次对话", "审核", "任务", "日历", "笔记"):
        chat.open(tab)
        expect(body.locator(".dm-row, .dm-card, .dm-empty").first).to_be_visible()
        assert body.evaluate("body => body.scrollWidth <= body.clientWidth && body.clientWidth <= 360"), tab
        assert "panel." not in panel.inner_text()
    assert panel.evaluate("panel => getComputedStyle(panel).color.match(/\\d+/g).every(part => part > 200)")
    chat.press("添加笔记")
    panel.get_by_label("笔记内容").fill("长" * 2001)
    chat.press("保存")
    expect(panel.get_by_role("alert")).to_contain_text("2001 个字符")


def test_with_the_sidecar_down_the_panel_says_so_and_the_chat_works(site, live, visit):
    live.memory.add("Staging listens on 8200")
    chat = visit()
    expect(chat.open()).to_contain_text("Staging")
    # The bridge keeps starting it again, so it is kept from starting: Python runs this file first.
    stopper = site.home.project("site") / "sitecustomize.py"
    stopper.write_text("import os; os._exit(1)")
    try:
        for sidecar in site.home.sidecars():
            sidecar.kill()
        expect(chat.panel.get_by_role("alert")).to_contain_text("Memory is not running just now.")
        expect(chat.button).to_have_accessible_name("Memory · not available")
        chat.send("hello")
        expect(chat.page.get_by_text("stub reply")).to_be_visible()
    finally:
        stopper.unlink()
    expect(chat.row("Staging")).to_be_visible(timeout=90_000)
