"""Two months of a project, by the timetable alone, with outages, restarts, downtime, late turns and hand edits."""

import datetime as dt
import re
from collections import Counter

from dsh_memory.core.model import ModelError
from dsh_memory.store import journals
from tests.cycle.cycling import CLOUD, day, echo
from tests.world import ROUTE

START = day(2)  # a Monday; Berlin changes its clocks on the 29th
QUIET = {5, 6, 19, 40}
HOST_CLOSED = range(30, 39)
OUTAGES = {7: "TRANSPORT", 8: "TRANSPORT", 9: "SERVER", 10: "AUTH", 21: "TIMEOUT", 49: "RATE_LIMIT"}
LATE_TURNS = {13: 12, 16: 15, 24: 17, 44: 43}  # on this day, a turn of that one arrives


def date(number):
    return START + dt.timedelta(days=number)


def words_in(world, *patterns):
    paths = [path for pattern in patterns for path in world.root.glob(pattern)]
    return Counter(word for path in paths for word in re.findall(r"(?:said|edit)\d+\w*", path.read_text("utf-8")))


def edit_by_hand(world, number):
    """Returns the word that the edit added."""
    word, yesterday = f"edit{number}", f"{date(number - 1)}.md"
    if number in (2, 44):
        world.write(yesterday, (world.read(yesterday) + f"\nMy note {word}\n").replace("\n", "\r\n"))
    elif number in (4, 16):
        world.edit(yesterday, f"said{number - 1}", f"said{number - 1} {word}")
    elif number == 20:
        world.write(yesterday, f"A day without chat: {word}\n")
    elif number == 23:
        world.edit(f".archive/daily/{date(14)}.md", "said14", f"said14 {word}")
    elif number == 18:
        world.edit(journals.week_files(date(7))[0], "said8", f"said8 {word}")
    elif number == 3:
        world.edit("DREAMS.md", "said0", f"said0 {word}")
    else:
        return None
    return word


def test_every_day_is_covered_once_and_no_edit_is_lost(world):
    world.configure(automatic=True, timeZone="Europe/Berlin", rawKeepDays=3)
    said, edits = set(), set()
    for number in range(60):
        if number in HOST_CLOSED:
            continue
        if number % 4 == 0:
            world.restart()
        world.model.default = ModelError(OUTAGES[number]) if number in OUTAGES else echo
        for time in ("00:15", "04:30"):
            world.tick(date(number), time)
        edits.add(edit_by_hand(world, number))
        if number in LATE_TURNS:
            world.go(date(LATE_TURNS[number]), "23:00")
            world.say(f"said{number}late", session=f"late{number}")
            said.add(f"said{number}late")
        if number not in QUIET:
            world.go(date(number), "10:00")
            world.say(f"said{number}", session=f"s{number // 3}", route=CLOUD if number % 5 == 3 else ROUTE)
            said.add(f"said{number}")
    world.tick(date(63), "05:00")
    edits.discard(None)

    once = Counter(said)
    in_journals, in_reviews = words_in(world, "history/daily/*/*.md"), words_in(world, "history/weekly/*/*.md")
    assert in_journals == once + Counter(edits - {"edit3", "edit18"})
    assert in_reviews == once + Counter(edits - {"edit3"})
    assert words_in(world, "weekly/*.md") == in_reviews
    assert words_in(world, "DREAMS.md", "history/dreams/*.md").keys() == said | edits - {"edit18"}
    assert all(sum(hit.source == "daily" for hit in world.memory.search(word)) == 1 for word in said)

    archived = {path.stem for path in world.root.glob(".archive/daily/*.md")}
    assert {name for name in archived if name < str(date(42))} == {str(date(14))}
    assert list(world.root.glob("20*.md")) == list(world.root.glob(".raw/*")) == []
    assert str(date(32)) <= min(re.findall(r"dream-([\d-]{10})", world.read("DREAMS.md")))

    cloud_words = {f"said{number}" for number in range(3, 60, 5)}
    for request in world.calls:
        assert {word in cloud_words for word in re.findall(r"said\d+\w*", request.prompt)} <= {request.route == CLOUD}
    failed = [run for run in world.runs if run.status == "failed"]
    assert {run.time.date() for run in failed} <= set(map(date, OUTAGES))
    alerted = {alert["id"] for alert in world.host.alerts}
    first_failures = {run.time.date(): run.id for run in reversed(failed) if run.kind == "daily"}
    assert {alert["id"] for alert in world.host.alerts if alert["kind"] == "daily"} == set(first_failures.values())
    assert len(alerted) == len(world.host.alerts) < len(failed)
