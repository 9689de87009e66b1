"""A process that writes to memory until it is done or killed, and prints each step once it has been acknowledged."""

import datetime as dt
import json
import os
import random
import shutil
import sys
from pathlib import Path

from dsh_memory import Action, DshMemoryError, Message, Turn
from dsh_memory.runtime import Runtime
from dsh_memory.store import ledger

SHARED_STEPS = (
    *("turn", "add", "add_global", "edit", "remove", "move", "publish", "undo", "distil", "ingest", "forget", "prune"),
    *("tool", "correct", "approve", "cues", "stream", "copy"),
)
STEPS = (*SHARED_STEPS, "restore", "relocate")  # these take the folder from under any other process
STREAMED = 4


def sentence(name):
    return f"The server {name} is ready"


def model(request):
    """Makes a note, a diary line and a handoff of every turn, so that a turn distilled twice shows."""
    asked = json.loads(request.prompt)
    if "claims" in asked:
        return json.dumps({"verdicts": {claim["n"]: "user" for claim in asked["claims"]}})
    if "turns" not in asked:
        return json.dumps({"cues": {n: [f"cue{text.split()[2]}"] for n, text in asked["notes"].items()}})
    said = [text for turn in asked["turns"] if (text := turn["messages"][0]["text"]).startswith("The server")]
    notes, diary = [{"text": text, "quote": text} for text in said], "\n\n".join(f"Heard: {text}" for text in said)
    return json.dumps({"notes": notes, "diary": diary, "handoff": {"goal": " ".join(said), "next": "Deploy"}})


def open_runtime(folder):
    return Runtime(folder / "home", config={"dailyTokenBudget": 10**9, "maxFileLines": 10_000}, model=model)


def say(line):
    os.write(1, f"{line}\n".encode())


def now():
    return dt.datetime.now(dt.timezone.utc)


class Step:
    """A method for each kind of write. `ready` is called once the stage is set, before the write that is meant."""

    def __init__(self, runtime, folder, name, ready=lambda: None):
        self.runtime, self.folder, self.project = runtime, folder, folder / "project"
        self.name, self.ready, self.memory = name, ready, runtime.memory(self.project)

    def _mark(self, word):
        say(f"{word} {self.name}")

    def _added(self, **options):
        note = self.memory.add(sentence(self.name), **options)
        self._mark("added")
        return note

    def _end_turn(self, text, actions=()):
        said = [
            Message("1", self.name, now(), "user", text),
            Message("2", self.name, now(), "assistant", "Ok", actions),
        ]
        self.runtime.turn_end(self.project, Turn(self.name, 1, said))

    def _worked(self, text):
        failed, passed = Action("run", "make", False, "Error: no port"), Action("run", "make")
        self._end_turn(text, (failed, Action("edit", f"src/{self.name}.py"), passed))

    def _by_tool(self, text, **arguments):
        said = Message("1", self.name, now(), "user", f"Remember: {text}")
        self.runtime.tool(self.project, "memory", {"text": text, "quote": text, **arguments}, self.name, [said])
        self._mark("proposed")
        self._end_turn(said.text)

    def _on_a_note(self, change):
        note = self._added()
        self.ready()
        change(note)

    def turn(self):
        self.ready()
        self._worked(sentence(self.name))

    def add(self, scope="project"):
        self.ready()
        self._added(scope=scope)

    def add_global(self):
        self.add("global")

    def edit(self):
        self._on_a_note(lambda note: self.memory.edit(note.id, sentence(f"{self.name}e")))

    def remove(self):
        self._on_a_note(lambda note: self.memory.remove(note.id))

    def move(self):
        self._on_a_note(lambda note: self.memory.move(note.id, "global"))

    def publish(self):
        self._on_a_note(lambda note: self.memory.publish(note.id))

    def undo(self):
        def revision(note):
            made = (r for r in self.memory.history() if r.author == "user" and r.changes)
            return next(r.id for r in made if r.changes[0].note == note)

        self._on_a_note(lambda note: self.memory.undo(revision(note)))

    def distil(self):
        self.ready()
        self.memory.distill()

    def ingest(self):
        self.ready()
        times = (now() - dt.timedelta(days=n) for n in range(3))
        self.memory.ingest([Message(str(n), self.name, at, "user", sentence(self.name)) for n, at in enumerate(times)])

    def prune(self):
        self.memory.add(sentence(self.name), until=dt.date(2000, 1, 1))
        self.ready()
        self.memory.prune()

    def tool(self):
        self.ready()
        self._by_tool(sentence(self.name), action="add")
        self.memory.distill()

    def correct(self):
        self._on_a_note(lambda note: self._by_tool(sentence(f"{self.name}e"), action="replace", id=note.id))
        self.memory.distill()

    def approve(self):
        [old] = self.memory.publish(self._added().id)
        self._by_tool(sentence(f"{self.name}e"), action="replace", id=old.id)
        self.memory.distill()
        [held] = [found.note for found in self.memory.review(1000) if found.note.text == sentence(f"{self.name}e")]
        self.ready()
        self.memory.approve(held.id)

    def cues(self):
        note = self._added()
        self.ready()
        for _ in range(20):  # a call takes only so many notes
            if note.id not in ledger.read(self.runtime.context(self.project).project).cues:
                self.memory.run_due("cues")

    def copy(self):
        self._on_a_note(lambda _: self.memory.run_due("copy"))

    def forget(self):
        self._worked(sentence(f"{self.name}secret"))
        self.memory.distill()
        self.memory.run_due("copy")
        self._run("forget")

    def stream(self):
        line = {"session": self.name, "speaker": "user", "text": sentence(self.name)}
        lines = ({**line, "id": n, "time": str(now() - dt.timedelta(days=n % 2))} for n in range(STREAMED))
        (self.folder / f"{self.name}.jsonl").write_text("\n".join(map(json.dumps, lines)))
        self._run("stream")

    def restore(self):
        self.again("relocate")
        self.memory.run_due("copy")
        self._mark("started")
        shutil.rmtree((self.project / "memory").rename(self.folder / self.name))  # as `git clean -fdx` does
        self.memory = self.runtime.memory(self.project)
        self._run("restore")

    def relocate(self):
        """There and back. The kill falls on either way."""
        self._mark("started")
        if random.Random(self.name).random() < 0.5:
            self.ready()
        self.memory.relocate("home")
        self._run("relocate")

    def _run(self, kind):
        self._mark("started")
        self.ready()
        self.again(kind)

    def again(self, kind):
        """These make several commits, so a user repeats one that was cut off."""
        if kind == "forget":
            assert self.memory.forget(f"{self.name}secret").remaining == []
        elif kind == "stream":
            try:
                self.memory.import_from(self.folder / f"{self.name}.jsonl")
            except DshMemoryError as error:
                if error.notice.key != "import.overtaken":  # by another process's `forget`
                    raise
                self.again(kind)
        elif kind == "restore":
            self.memory.restore()
        else:
            self.memory.relocate("inside")


def work(runtime, folder, seed, count, kinds=STEPS, ready=lambda: None):
    chance = random.Random(seed)
    for number in range(count):
        kind, name = chance.choice(kinds), f"x{seed}n{number}z"
        say(f"begin {name} {kind}")
        step = Step(runtime, folder, name, ready)
        getattr(step, kind)()
        say(f"done {name}")
        step.memory.search(name)


if __name__ == "__main__":
    opened = open_runtime(Path(sys.argv[1]))
    work(opened, Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]), sys.argv[4:])
    opened.close()
