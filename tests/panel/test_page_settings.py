"""The settings card, in a real browser on the real host."""

import json

from playwright.sync_api import expect

from dsh_memory import config
from dsh_memory.core import model_calls
from dsh_memory.store import settings_file
from tests.host.harness import eventually


def stored(live):
    return settings_file.stored(live.home)[0]


def test_the_card_saves_each_kind_of_field_and_the_next_model_call_uses_it(site, live, visit):
    chat = visit()
    chat.open()
    chat.press("Memory settings")
    expect(chat.page.locator("[data-setting]")).to_have_count(len(config.schema()) - 1)  # `model` sets its provider
    expect(chat.setting("recallChars")).to_contain_text("fixed by the profile's patch")
    expect(chat.setting("recallChars").get_by_role("textbox")).to_be_disabled()

    limit = chat.setting("recallLimit")
    limit.get_by_label("Items per message").fill("99")
    chat.page.keyboard.press("Enter")
    expect(limit.get_by_role("alert")).to_contain_text("0..20")
    assert "recallLimit" not in stored(live)
    limit.get_by_role("textbox").fill("5")
    chat.page.keyboard.press("Tab")
    expect(limit.get_by_role("status")).to_have_text("Saved")
    expect(limit.get_by_role("alert")).to_have_count(0)

    chat.setting("model").get_by_role("combobox").select_option(label="deepseek-official / deepseek-v4-pro")
    chat.setting("weeklyDay").get_by_role("combobox").select_option(label="Friday")
    chat.setting("dailyTime").get_by_label("Daily journal at").fill("23:30")
    chat.setting("autoPromote").get_by_role("switch").click()
    chat.setting("tools").get_by_label("memory_dream").click()
    prompt = chat.setting("distillPrompt")
    expect(prompt.get_by_role("textbox")).to_have_value(model_calls.prompt_text("distil"))
    prompt.get_by_role("textbox").fill("x" * 8001)
    chat.page.keyboard.press("Tab")
    expect(prompt.get_by_role("alert")).to_contain_text("too long: it has 8001 characters, and the limit is 8000")
    prompt.get_by_role("textbox").fill("Keep only recipes.")
    chat.page.keyboard.press("Tab")
    expect(prompt.get_by_role("status")).to_have_text("Saved")
    wanted = {"recallLimit": 5, "weeklyDay": 5, "dailyTime": "23:30", "autoPromote": True}
    assert wanted.items() <= stored(live).items()

    eventually(lambda: "memory_dream" not in site.web.say(chat.session, "I bake on Sundays").tools)
    eventually(lambda: live.memory.status().pending_turns)
    site.web.command(chat.session, "/memory distill")
    assert site.model.jobs[-1].has("Keep only recipes.")
    assert site.model.jobs[-1].body["model"] == "deepseek-v4-pro"

    chat.press("Restore default", prompt)
    expect(prompt.get_by_role("textbox")).to_have_value(model_calls.prompt_text("distil"))
    assert "distillPrompt" not in stored(live)


def test_a_wrong_value_in_the_file_leads_from_the_panel_to_its_field(live, visit):
    settings_file.path_of(live.home).write_text(json.dumps({"rawKeepDays": "many", "recalLimit": 1}))
    chat = visit()
    problem = chat.open().get_by_role("alert")
    expect(problem).to_contain_text("rawKeepDays")
    chat.press("Memory settings", problem)
    row = chat.page.locator("[data-setting=rawKeepDays]")
    expect(row.get_by_role("alert")).to_be_visible()
    expect(chat.page.locator(".dm-settings")).to_contain_text('Did you mean "recallLimit"?')
    chat.press("Restore default", row)
    expect(row.get_by_role("textbox")).to_have_value("30")
    expect(row.get_by_role("alert")).to_have_count(0)
    assert live.runtime.settings.raw_keep_days == 30
