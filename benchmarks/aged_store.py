"""Builds a store as daily use leaves it, by writing the product's records straight to their files.

Each day has nine conversations of eleven turns, 70% of them in one of 30 projects. Each gives a note with its evidence,
episodes with cues and actions, a diary entry and a handoff. A tenth of the notes are corrections, one in fifty is
removed, and a full file overflows into the archive. A third of the conversations report on a task. Raw turns and
receipts cover the last 30 days. A third of the text is Chinese.
"""

import datetime as dt
import os
import uuid
from collections import defaultdict

from msgspec.structs import replace

from benchmarks.recall_speed import InventedText
from dsh_memory import Memory
from dsh_memory.memory import context_of
from dsh_memory.store import blocks, disk, episodes, journals, ledger, markdown, notes, receipts, sections, tasks, turns
from dsh_memory.store.records import Action, Evidence, Logged, Note
from dsh_memory.store.work import Work

PROJECTS, CONVERSATIONS, TURNS, RAW_DAYS = 30, 9, 11, 30
SETTINGS = {"timeZone": "UTC"}
_KINDS = ("facts", "decisions", "lessons", "events", "prefs", "projects")
_KIND_WEIGHTS = (40, 25, 18, 12, 3, 2)


class _Project:
    def __init__(self, folder, home, text):
        folder.mkdir(parents=True)
        with Memory(folder, home=home, config=SETTINGS) as memory:
            memory.add(text.sentence(False))
            self.layer = context_of(memory).project
        self.text, self.random = text, text.random
        self.in_use, self.archived, self.open_tasks, self.seen = defaultdict(list), [], [], defaultdict(list)

    def append(self, name, data, now):
        path = self.layer.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        with open(path, "ab") as file:
            file.write(data.encode() if isinstance(data, str) else disk.encode_lines(data))
        os.utime(path, (now.timestamp(), now.timestamp()))

    def converse(self, now, is_recent):
        """Returns the keys of the messages."""
        pick, chinese = self.random, self.random.random() < 1 / 3
        session, change = (
            f"session-{uuid.UUID(int=pick.getrandbits(128))}",
            f"{int(now.timestamp()):08x}{pick.getrandbits(16):04x}",
        )
        ids = [str(8 + 20 * position) for position in range(2 * TURNS)]  # as in DSH: positions in the host's log
        keys, batch, name = tuple(f"{session}#{key}" for key in ids), sections.BATCH + change, episodes.file_of(session)

        def say(length):
            return self.text.sentence(chinese, length).strip()

        def words(count):
            return tuple(pick.choices(self.text.words[chinese], cum_weights=self.text.odds, k=count))

        written, lines = [sections.Section(batch, "", now, keys, "", change, "distillation", words(5))], []
        for turn in range(1, TURNS + 1):
            summary, where = say(14), (session, turn, now, "main", (f"src/{say(1)[:6]}.py",))
            done = [Work(*where)] if turn % 3 == 0 else []
            done += [Work(*where, "pytest", f"KeyError: {say(3)}", (), True)] if turn == 7 else []
            lines += (f"{now:%H:%M} #{turn} {summary}", *(work.line for work in done))
            made = (episodes.section_id(session, turn), name, now, (batch,), sections.digest_of(summary), change)
            written.append(sections.Section(*made, "distillation", cues=words(6), opening=ids[2 * turn - 2]))
        self.append(name, "".join(markdown.bullet(line, now.date()) + "\n" for line in lines), now)
        for source, folder, body in (
            ("diary", "diary", f"## {now:%H:%M}\n\n{say(30)}"),
            ("handoff", "handoffs", f"## {now:%H:%M} {session}\n\n- goal: {say(8)}\n- done: {say(12)}"),
        ):
            made = (f"{source}-{change}", f"{folder}/{now:%F}.md", now, (batch,), sections.digest_of(body), change)
            self.append(made[1], blocks.with_block("", made[0], body) + "\n", now)
            written.append(sections.Section(*made, "distillation"))
        self.append(sections.FILE, sections.packed(written), now)
        evidence = Evidence(session, ids[0], now, "user", say(10), 1)
        self.learn(change, evidence, " ".join(words(2)), words(6))
        if pick.random() < 1 / 3:
            ends = bool(self.open_tasks) and pick.random() < 0.5
            self.open_tasks += [] if ends else [say(4)]
            title, status = (self.open_tasks.pop(0), "completed") if ends else (self.open_tasks[-1], "requested")
            event = tasks.TaskEvent(tasks.task_id("", title), title, status, evidence, change=change)
            self.append(tasks.FILE, [event], now)
        for key in keys:
            self.seen[turns._seen_file(disk.digest(key))].append(f"{disk.digest(key)}\n")
        if is_recent:
            self.log(session, ids, now, say)
        return keys

    def log(self, session, ids, now, say):
        said = []
        for number, key in enumerate(ids):
            time, done = now + dt.timedelta(seconds=number), (Action("edit", "src/a.py"), Action("run", "pytest"))
            message = ("assistant", say(120), done, "main") if number % 2 else ("user", say(20))
            said.append(Logged(key, session, time, *message, turn=number // 2 + 1, machine=self.layer.machine))
        self.append(turns.log_file(now.date()), said, now)
        given = tuple(receipts.Given(f"note:{n}", str(n), "note", "project", say(12)) for n in range(30))
        receipts.record(self.layer.state_dir, receipts.Receipt(session, now, say(10), given))

    def learn(self, change, evidence, topic, cues):
        now, kind, luck = evidence.time, self.random.choices(_KINDS, _KIND_WEIGHTS)[0], self.random.random()
        note = Note(notes.note_id(evidence.quote), kind, "project", now.date(), evidence.quote, "quoted")
        made, here = (change, now, "distillation"), self.in_use[kind]
        old = here.pop(self.random.randrange(len(here))) if here and luck < 0.12 else None
        about = {"replaces": (old.id,) if old and luck < 0.1 else (), "cues": cues, "session": evidence.session}
        changes = [ledger.Change(*made, "add", self.layer.machine, None, note, (evidence,), topic, **about)]
        here.append(note)
        if old and luck < 0.1:
            ended = replace(old, place="replaced", until=now.date())
            changes.append(ledger.Change(*made, "replace", self.layer.machine, old, ended))
        elif old:
            changes.append(ledger.Change(f"{change[:8]}ffff", now, "user", "remove", self.layer.machine, old))
        if len(here) >= self.layer.settings.max_file_lines and not note.is_rule:
            old = here.pop(0)
            changes.append(ledger.Change(*made, "overflow", self.layer.machine, old, replace(old, place="overflowed")))
        self.archived += (change.after for change in changes[1:] if change.after)
        self.append(ledger.FILE, changes, now)

    def journal(self, block, name, sources, now):
        body = f"## {now:%F}\n\n{self.text.sentence(False, 80)}"
        self.append(name, blocks.with_block("", block, body), now)
        self.append(sections.FILE, [sections.Section(block, name, now, tuple(sources), sections.digest_of(body))], now)
        self.append(journals.ORIGINS, [{"id": block, "machine": self.layer.machine}], now)

    def finish(self, now):
        files = self.seen
        for note in (note for of_kind in self.in_use.values() for note in of_kind):
            files[self.layer.note_file(note.kind)].append(notes.line_of(note) + "\n")
        for note in self.archived:
            files[notes.archive_file(note.kind, note.date.year)].append(notes.line_of(note) + "\n")
        for name, lines in files.items():
            self.append(name, "".join(lines), now)


def build(folder, days):
    text, today = InventedText(), dt.datetime.now(dt.timezone.utc).replace(hour=8, minute=0, second=0, microsecond=0)
    projects = [_Project(folder / f"p{number}", folder / "home", text) for number in range(PROJECTS)]
    week = defaultdict(list)
    for ago in range(days, 0, -1):
        now, said = today - dt.timedelta(days=ago), defaultdict(list)
        for number in range(CONVERSATIONS):
            project = projects[0] if text.random.random() < 0.7 else text.random.choice(projects[1:])
            said[project] += project.converse(now + dt.timedelta(hours=number), ago <= RAW_DAYS)
        for project, keys in said.items():
            project.journal(f"daily-{now:%F}", journals.day_files(now.date())[2], keys, now)
            week[project].append(f"daily-{now:%F}")
        for project in list(week) if now.weekday() == 6 else ():
            monday = now.date() - dt.timedelta(days=6)
            project.journal(f"weekly-{monday}-{now:%F}", journals.week_files(monday)[1], week.pop(project), now)
    for project in projects:
        project.finish(now)
