"""The other tabs and the chat's own parts, in a real browser on the real host."""

import datetime as dt
import re

from playwright.sync_api import expect

from tests.panel import browser, sample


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
    card.get_by_text("Snapshot (").click()
    expect(card.get_by_text("Use uv, never pip")).to_be_visible()
    figures = chat.open("Status").locator(".dm-card")
    expect(figures.filter(has_text="Snapshot tokens").locator(".dm-figure")).to_have_text(re.compile(r"^[1-9]\d+$"))
    expect(figures.filter(has_text="Recall tokens").locator(".dm-figure")).to_have_text(re.compile(r"^[1-9]\d+$"))
    chat.open("This chat").get_by_role("switch", name="Memory in this conversation").click()
    expect(chat.button).to_have_accessible_name("Memory · off")
    assert live.context.excluded.is_off(chat.session)
    chat.send("/memory on")
    expect(panel.get_by_role("switch")).to_be_checked()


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


def test_a_narrow_chinese_page_fits_is_legible_in_both_themes_and_answers_in_chinese(site, live, visit):
    sample.fill(live, today=live.clock().date())  # with `language` set to English
    live.memory.add("x" * 300)
    chat = visit(locale="zh-CN", color_scheme="dark", viewport={"width": 360, "height": 700})
    panel = chat.open()
    body = panel.get_by_role("tabpanel")
    for tab in ("状态", "本次对话", "审核", "任务", "日历", "笔记"):
        chat.open(tab)
        expect(body.locator(".dm-row, .dm-card, .dm-empty").first).to_be_visible()
        assert body.evaluate("body => body.scrollWidth <= body.clientWidth && body.clientWidth <= 360"), tab
        assert "panel." not in panel.inner_text() and "undefined" not in panel.inner_text()
        for theme in ("light", "dark"):
            chat.page.emulate_media(color_scheme=theme)
            chat.page.wait_for_function(f"{browser.IS_DARK} === {str(theme == 'dark').lower()}")
            assert panel.evaluate(browser.FAINT_TEXTS) == [], (tab, theme)
    chat.press("添加笔记")
    panel.get_by_label("笔记内容").fill("长" * 2001)
    chat.press("保存")
    expect(panel.get_by_role("alert")).to_contain_text("2001 个字符")

    assert "Today:" in site.web.command(chat.session, "/memory status")["text"]  # the setting wins over the page
    live.configure(language=None)
    for line, answer in (("status", "今天："), ("help", "启用待审"), ("lisst", "命令")):
        assert answer in site.web.command(chat.session, f"/memory {line}")["text"]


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
