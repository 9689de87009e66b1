"""Seeing and correcting notes, in a real browser on the real host."""

import re
import shutil

from playwright.sync_api import expect

from tests.host.harness import eventually
from tests.host.stub_model import Reply

MARKUP = '<img src="/pixel" onerror="window.hit=1"><script>window.hit=1</script> ![x](/pixel) [a](javascript:hit=1)'


def test_only_the_chosen_note_goes_when_the_agent_has_added_another_and_undo_brings_that_one_back(site, live, visit):
    live.memory.add("Staging listens on 8200")
    live.memory.add("Use uv, never pip", "prefs")
    chat = visit()
    chat.open()
    expect(chat.rows).to_have_count(2)

    def agent_adds(text):
        site.model.script(Reply(tools=[("memory", {"action": "add", "kind": "facts", "text": text})]), Reply("Saved."))
        chat.send(f"Remember: {text}")
        eventually(lambda: text in live.texts())

    agent_adds("The ledger runs on Postgres")
    chat.press("Remove", chat.row("Staging"))
    expect(chat.row("Staging")).to_have_count(0)
    assert set(live.texts()) == {"Use uv, never pip", "The ledger runs on Postgres"}
    chat.panel.locator(".dm-toast").hover()  # which keeps it there
    live.memory.add("Backups run at night")
    chat.press("Undo")
    expect(chat.rows).to_have_count(4)
    assert {"Staging listens on 8200", "Backups run at night"} < set(live.texts())


def test_a_note_is_added_edited_and_moved_with_the_keyboard(live, visit):
    chat = visit()
    keys, panel = chat.page.keyboard, chat.open()
    expect(panel).to_contain_text("No notes here yet.")
    expect(chat.search).to_be_focused()
    for _ in range(4):  # settings, the tabs, the layers, Add note
        keys.press("Tab")
    keys.press("Enter")
    expect(panel.get_by_label("Note text")).to_be_focused()
    keys.type("Staging listens on 8100\n")
    chat.row("8100").get_by_role("button", name="Edit").press("Enter")
    expect(panel.get_by_label("Note text")).to_be_focused()
    for _ in "100":
        keys.press("Backspace")
    keys.type("200\n")
    chat.row("8200").locator(".dm-row-main").press("Enter")
    expect(panel.get_by_label("History").locator("del").first).to_have_text("Staging listens on 8100")
    panel.get_by_role("button", name="Move to global").press("Enter")
    expect(chat.rows).to_have_count(0)
    expect(chat.toast).to_contain_text("Moved “Staging listens on 8200” to global memory.")
    expect(chat.toast.get_by_role("button", name="Undo")).to_be_focused()
    panel.get_by_role("radio", name="Project").press("ArrowRight")
    expect(chat.row("8200")).to_contain_text("user")
    chat.row("8200").locator(".dm-row-main").press("Enter")
    expect(panel.get_by_label("History").locator("b")).to_have_text(["added", "edited", "moved to global"])
    assert live.command("history 1").count("moved") == live.command("history 1").count("moved to global") == 1
    assert [(note.scope, note.text) for note in live.memory.notes()] == [("global", "Staging listens on 8200")]


def test_undo_is_one_key_after_remove_and_then_the_keyboard_is_back_among_the_rows(live, visit):
    live.write("facts.md", "".join(f"- Fact number {n}.\n" for n in range(40)))
    chat = visit()
    chat.open()
    chat.row("number 20.").get_by_role("button", name="Remove").press("Enter")
    expect(chat.toast).to_contain_text("Removed “Fact number 20.”")
    expect(chat.toast.get_by_role("button", name="Undo")).to_be_focused()
    chat.page.keyboard.press("Enter")
    expect(chat.rows).to_have_count(40)
    expect(chat.panel.locator(".dm-row-main:focus")).to_contain_text(re.compile("number (19|21)"))


def test_a_new_note_goes_to_the_selected_layer_and_whatever_differs_from_the_typing_is_said(live, visit):
    chat = visit()
    field = chat.open().get_by_label("Note text")

    def add(text, kind="Facts"):
        chat.press("Add note")
        chat.panel.get_by_role("combobox").select_option(label=kind)
        field.fill(text)
        field.press("Enter")
        expect(field).to_have_count(0)
        return chat.toast

    chat.press("Add note")
    field.fill("Use uv")
    chat.choose("Global")
    field.press("End")
    field.press("Shift+Enter")
    chat.page.keyboard.type("always")
    expect(field).to_have_value("Use uv\nalways")
    field.press("Enter")
    expect(chat.toast).to_contain_text("Saved “Use uv always”.")
    assert [note.scope for note in live.memory.notes()] == ["global"]
    expect(add("Use uv always")).to_contain_text("was there already.")
    expect(add("Use uv always", "Preferences")).to_contain_text("from Facts to Preferences")
    expect(add("The key is sk-demo4f9a8b7c6d5e4f3a2b1c")).to_contain_text("A secret in it was masked.")


def test_vanished_memory_is_offered_back(live, visit):
    live.memory.add("Staging listens on 8200")
    live.memory.close()
    shutil.rmtree(live.root)
    chat = visit()
    expect(chat.button).to_have_accessible_name("Memory · memory can be restored")
    expect(chat.open("Status").get_by_text("deleted or overwritten")).to_have_count(1)
    chat.open("Notes")
    chat.press("Delete the copy…")
    chat.press("Cancel")
    chat.press("Restore")
    expect(chat.row("Staging")).to_be_visible()
    expect(chat.button).to_have_accessible_name("Memory")


def test_an_edit_of_a_note_that_has_changed_is_reported_and_the_typing_is_kept(live, visit):
    live.write("facts.md", "- Staging listens on 8100\n")
    chat = visit()
    field = chat.open().get_by_label("Note text")
    chat.press("Edit")
    field.fill("Staging listens on 8100, behind the VPN")
    live.write("facts.md", "- Staging listens on 8200\n")
    expect(chat.row("8200")).to_be_visible()
    chat.button.click()  # closing the panel loses nothing either
    expect(chat.panel).not_to_be_in_viewport()
    chat.button.click()
    chat.press("Save")
    expect(chat.panel.get_by_role("alert")).to_contain_text("nothing was overwritten")
    expect(field).to_have_value("Staging listens on 8100, behind the VPN")
    assert live.read("facts.md") == "- Staging listens on 8200\n"
    chat.press("Save as a new note")
    expect(field).to_have_count(0)
    assert set(live.texts()) == {"Staging listens on 8200", "Staging listens on 8100, behind the VPN"}
    chat.press("Undo")
    eventually(lambda: live.texts() == ["Staging listens on 8200"])


def test_a_note_opens_to_its_quote_and_is_forgotten_only_after_the_preview(live, visit):
    live.learn("Well, my gym locker is number 4417", "Gym locker is number 4417")
    chat = visit()
    chat.open()
    expect(chat.row("4417")).to_contain_text("quoted")
    chat.row("4417").locator(".dm-row-main").click()
    expect(chat.row("4417").locator("blockquote")).to_contain_text("Well, my gym locker")
    dialog = chat.page.get_by_role("dialog", name="Forget this everywhere?")
    chat.press("Forget…")
    expect(dialog).to_contain_text("facts.md")
    chat.page.keyboard.press("Escape")
    expect(dialog).to_have_count(0)
    assert live.texts() == ["Gym locker is number 4417"]
    chat.press("Forget…")
    chat.press("Forget for good")
    expect(chat.page.get_by_role("dialog", name="Forgotten")).to_contain_text("Not reached")
    chat.press("Close")
    expect(chat.rows).to_have_count(0)
    assert not [path for path in live.root.rglob("*") if path.is_file() and b"locker" in path.read_bytes()]


def test_the_preview_of_a_forget_lets_a_person_choose_among_other_mentions(live, visit):
    live.memory.add("Gym locker is number 4417")
    live.say("I tried 4417 on the door", session="tried")
    live.say("The invoice came to 4417 yen", session="invoice")
    chat = visit()
    chat.open()
    chat.row("4417").locator(".dm-row-main").click()
    chat.press("Forget…")
    dialog = chat.page.get_by_role("dialog")
    expect(dialog.get_by_role("checkbox")).to_have_count(2)
    dialog.get_by_role("checkbox", name="I tried 4417 on the door").check()
    chat.press("Forget for good")
    expect(dialog).to_contain_text("Erased")
    assert live.memory.session("tried") is None and len(live.memory.session("invoice").messages) == 2


def test_markup_in_memory_stays_text_in_every_view(live, visit):
    live.memory.add(f"alpha {MARKUP}")
    live.say(f"alpha {MARKUP}")
    live.write(f"diary/{live.clock().date()}.md", f"## 09:00\n\nalpha **bold** {MARKUP}\n\n<iframe src='/pixel'>\n")
    chat, fetched = visit(), []
    chat.page.on("request", lambda request: "pixel" in request.url and fetched.append(request.url))

    def shows_as_text(place, times):
        expect(place.get_by_text(MARKUP)).to_have_count(times)
        assert place.locator("img, script, iframe, a").count() == 0

    shows_as_text(chat.open(), 1)
    expect(chat.open("Days").locator("strong")).to_have_text("bold")
    shows_as_text(chat.panel, 2)
    chat.search.fill("alpha")
    expect(chat.panel.locator("mark")).to_have_count(3)
    shows_as_text(chat.panel, 3)
    chat.send("/memory list")
    shows_as_text(chat.page.locator(".dm-command"), 1)
    assert (chat.page.evaluate("window.hit"), fetched) == (None, [])


def test_search_highlights_an_unfinished_word_and_waits_for_an_input_method(live, visit):
    live.write("facts.md", "".join(f"- Filler number {n}\n" for n in range(60)))
    live.memory.add("账单迁移在周二完成", scope="global")
    live.say("The migration needs a rollback plan (C++)", session="earlier")
    chat, asked = visit(), []
    chat.page.on("request", lambda r: r.url.endswith("/call") and asked.append(r.post_data_json.get("query")))
    chat.open()
    expect(chat.rows).to_have_count(50)
    chat.press("Show more")
    expect(chat.rows).to_have_count(60)

    chat.search.focus()
    method = chat.page.context.new_cdp_session(chat.page)
    method.send("Input.imeSetComposition", {"text": "qian yi", "selectionStart": 7, "selectionEnd": 7})
    expect(chat.search).to_have_value("qian yi")
    chat.page.wait_for_timeout(400)  # well past the pause after which typing is searched for
    method.send("Input.insertText", {"text": "迁移"})
    expect(chat.panel.locator("mark")).to_have_text(["迁移"])
    assert set(asked) == {None, "迁移"}

    chat.search.fill("rollb")
    expect(chat.panel.locator("mark")).to_have_text(["rollback"])
    chat.row("rollback").click()
    expect(chat.panel.locator(".dm-message")).to_contain_text(["rollback plan (C++)", "Okay."])
    chat.search.fill("zzzzqq")
    expect(chat.panel).to_contain_text("Nothing matches.")
    chat.search.press("Escape")
    expect(chat.rows).to_have_count(50)


def test_a_note_found_by_a_cue_says_so_and_lists_its_cues(live, visit):
    live.memory.add("Never eats peanuts", "prefs", cues=["snack", "零食"])
    chat = visit()
    chat.open()
    chat.search.fill("零食")
    expect(chat.row("peanuts")).to_contain_text("Found by its cues: 零食")
    chat.row("peanuts").click()
    expect(chat.panel).to_contain_text("Also found by: snack, 零食")
