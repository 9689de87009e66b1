"""How fast the panel is with 10,000 notes and 100,000 turns, against 100 of each, in Chromium on the real host.

    python -m benchmarks.panel_speed [--notes 10000] [--turns 100000] [--runs 15]

Both projects are open in one host and take turns, so that the machine's load falls on both. A time runs from the click,
or from the search request that follows the pause in typing, to the frame that shows the result. Times are medians.
"""

import argparse
import datetime as dt
import statistics
import tempfile
from collections import defaultdict
from itertools import groupby

from playwright.sync_api import sync_playwright

from benchmarks.recall_speed import DAYS, START, InventedText
from dsh_memory import Memory, Message
from dsh_memory.memory import context_of
from dsh_memory.store import disk, episodes, ledger, notes, sections
from dsh_memory.store.records import KINDS, Evidence, Note
from tests.host.harness import Home
from tests.host.stub_model import StubModel
from tests.panel import browser

SMALL = 100
TURNS_IN_A_CONVERSATION = 20
SPEAKERS = ("user", "assistant")
TABS = {"Days": ".dm-card", "Review": ".dm-card", "Status": ".dm-figure", "Notes": ".dm-row"}

# Resolves at the first frame after `shown` has appeared. With `query`, the clock starts at its request.
TIMED = """async ({ target, query, shown }) => {
  const { fetch } = window
  let started = performance.now(), asked = !query
  window.fetch = (url, request) => {
    if (!asked && request?.body?.includes?.('"op":"search"')) [started, asked] = [performance.now(), true]
    return fetch(url, request)
  }
  const old = query ? null : document.querySelector(shown)
  if (query) {
    Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, 'value').set.call(target, query)
    target.dispatchEvent(new Event('input', { bubbles: true }))
  } else target.click()
  await new Promise((resolve) => {
    const observer = new MutationObserver(() => {
      const found = asked && document.querySelector(shown)
      if (found && found !== old) resolve(observer.disconnect())
    })
    observer.observe(document.body, { childList: true, subtree: true, attributes: true })
  })
  await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)))
  window.fetch = fetch
  return performance.now() - started
}"""


def fill(memory, text, note_count, turn_count):
    """Turns with their summaries, a diary for each day, and quoted notes with their evidence. Returns the notes."""
    context, said, files = context_of(memory), [], defaultdict(list)
    for number in range(turn_count):
        conversation, turn = divmod(number, TURNS_IN_A_CONVERSATION)
        day = dt.timedelta(days=DAYS * conversation * TURNS_IN_A_CONVERSATION // turn_count)
        time, session = context.local(START + day + dt.timedelta(minutes=turn)), f"s{conversation}"
        said += (Message(f"{turn}{who}", session, time, who, text.sentence(conversation % 2)) for who in SPEAKERS)
        files[episodes.file_of(session)].append(f"- {time:%Y-%m-%d %H:%M} #{turn + 1} {said[-1].text}")
    for day, messages in groupby(said, lambda message: message.time.date()):
        files[sections.day_file("diary", day)].append(f"## 09:00\n\n{next(messages).text}")
    memory.ingest(said)
    changes = []
    for number, message in enumerate(said[:: len(said) // note_count][:note_count]):
        words, kind = message.text.strip(), KINDS[number % len(KINDS)]
        note = Note(notes.note_id(words), kind, "project", message.time.date(), words, "quoted")
        evidence = (Evidence(message.session, message.id, message.time, "user", words),)
        made = (f"c{number}", message.time, "distillation", "add", context.project.machine)
        changes.append(ledger.Change(*made, after=note, evidence=evidence))
        files[context.project.note_file(kind)].append(notes.line_of(note))
    contents = {name: "\n".join([*lines, ""]).encode() for name, lines in files.items()}
    for name, data in {**contents, ledger.FILE: disk.encode_lines(changes)}.items():
        path = context.project.path(name)
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(data)
    memory.search("builds the index")
    assert len(memory.notes()) == note_count
    return [change.note.text for change in changes]


def measure(chat, query):
    """One round, from the closed panel back to the closed panel."""

    def timed(target, shown, query=""):
        return chat.page.evaluate(TIMED, {"target": target.element_handle(), "shown": shown, "query": query})

    chat.page.bring_to_front()
    times = {"Open the panel": timed(chat.button, ".dm-row")}
    chat.page.wait_for_timeout(500)  # the sidebar slides in
    times["Search"] = timed(chat.search, "mark", query)
    for tab, shown in TABS.items():
        times[f"{tab} tab"] = timed(chat.panel.get_by_role("tab", name=tab), f".dm-body {shown}")
    chat.page.locator("[data-dockkit-tab]").filter(has_text="Memory").get_by_role("button").click()
    chat.panel.wait_for(state="detached")
    chat.page.wait_for_timeout(500)
    return times


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for name, default in (("notes", 10_000), ("turns", 100_000), ("runs", 15)):
        parser.add_argument(f"--{name}", type=int, default=default)
    options, text = parser.parse_args(), InventedText()
    with StubModel() as model, Home(tempfile.mkdtemp(), model) as home, sync_playwright() as playwright:
        projects = {home.project("small"): (SMALL, SMALL), home.project("large"): (options.notes, options.turns)}
        written = []
        for folder, counts in projects.items():
            with Memory(folder, home=home.path) as memory:
                written.append(fill(memory, text, *counts))
        with home.install("web").web() as web, browser.logged_in(browser.launch(playwright), web) as context:
            browser.dismiss_notice(context, web)
            chats = [browser.Chat(context, web, browser.new_session(web, folder)) for folder in projects]
            rounds = [
                # The start of a note, cut off as it is in mid-typing.
                [measure(chat, text.random.choice(known)[:14]) for chat, known in zip(chats, written, strict=True)]
                for _ in range(options.runs + 1)
            ]
    print(f"| | {SMALL} of each | {options.notes:,} notes, {options.turns:,} turns | Ratio | First time |")
    print("|---|---|---|---|---|")
    for name in rounds[0][0]:
        small, large = (statistics.median(pair[side][name] for pair in rounds[1:]) for side in (0, 1))
        first = " against ".join(f"{rounds[0][side][name]:,.0f} ms" for side in (1, 0))
        print(f"| {name} | {small:,.0f} ms | {large:,.0f} ms | {large / small:.2f}× | {first} |")


if __name__ == "__main__":
    main()
