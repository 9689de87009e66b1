"""Review, and the remarks beside a note, in a real browser on the real host."""

from playwright.sync_api import expect

from dsh_memory import ModelError


def test_a_disputed_note_is_marked_everywhere_until_its_correction_is_approved(live, visit):
    old = live.learn("Staging listens on port 8100", cues=["test server"])
    live.memory.publish(old.id)
    live.learn("No, staging listens on port 8200 now", "Staging listens on port 8200", replaces=old.id)
    chat = visit()
    expect(chat.button).to_have_accessible_name("Memory · 1 to review")
    chat.open()
    expect(chat.row("port 8100")).to_contain_text("disputed")
    chat.row("port 8100").locator(".dm-row-main").click()
    expect(chat.row("port 8100")).to_contain_text("Also found by: test server")
    chat.search.fill("8100")
    expect(chat.row("disputed").filter(has=chat.page.locator("mark"))).to_contain_text("“No, staging listens")
    card = chat.open("Review").locator(".dm-card")
    expect(card).to_contain_text("it would replace a published note")
    chat.press("Approve", card)
    expect(chat.toast).to_contain_text("Approved “Staging listens on port 8200”.")
    expect(chat.button).to_have_accessible_name("Memory")
    assert [(note.text, note.trust) for note in live.memory.notes()] == [("Staging listens on port 8200", "user")]


def test_an_unchecked_note_is_marked_and_can_be_checked_again(live, visit):
    live.configure(modelProvider="deepseek-official", model="deepseek-v4-pro")
    live.model.verdict = ModelError("SERVER")
    live.learn("Oh, and we keep the ledger on Postgres these days", "The ledger runs on Postgres")
    chat = visit()
    chat.open()
    expect(chat.row("Postgres")).to_contain_text("unchecked")
    expect(chat.row("Postgres")).to_contain_text("Rests on “Oh, and we keep")
    expect(chat.open("Review")).to_contain_text("1 note waits")
    chat.press("Check again")
    expect(chat.panel.locator(".dm-card").filter(has_text="Postgres")).to_contain_text("quoted")


def test_review_keeps_its_place_over_a_quote_and_never_hides_the_focus(live, visit):
    said = [f"Service {name} belongs to team {name.upper()}" for name in "abcdefghijklmnopqrstuv"]
    for start in range(0, len(said), 6):
        live.say(". ".join(said[start : start + 6]))
        live.distil(*({"text": text, "quote": text} for text in said[start : start + 6]))
    chat = visit()
    panel = chat.open("Review")
    cards, body = panel.locator(".dm-card"), panel.get_by_role("tabpanel")
    expect(panel.get_by_label("Select the 20 shown")).to_be_visible()
    cards.nth(12).get_by_role("checkbox").check()
    quote = cards.nth(12).get_by_role("button", name="Open")
    quote.focus()
    scrolled = body.evaluate("body => body.scrollTop")
    quote.press("Enter")
    expect(chat.opened.locator("[aria-current]")).to_be_in_viewport()
    chat.press("Back")
    expect(quote).to_be_focused()
    expect(cards.nth(12).get_by_role("checkbox")).to_be_checked()
    assert body.evaluate("body => body.scrollTop") == scrolled > 0

    gap = "bar => document.activeElement.getBoundingClientRect().top - bar.getBoundingClientRect().bottom"
    for _ in range(30):
        chat.page.keyboard.press("Shift+Tab")
        assert panel.locator(".dm-sticky").evaluate(gap) >= 0

    chat.press("Reject selected")
    expect(chat.toast).to_contain_text("Rejected “Service")
    chat.press("Show more")
    panel.get_by_label("Select all 21").check()
    chat.press("Publish selected")
    expect(chat.toast).to_contain_text("Published 21 notes.")
    expect(panel).to_contain_text("Nothing awaits review.")
    assert {note.trust for note in live.memory.notes()} == {"published"}
