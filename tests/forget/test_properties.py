"""After any sequence of what people and jobs do, a forgotten word is in no byte of ours, and other notes survive."""

import json
import os
import random
import shutil
from contextlib import suppress

import pytest

from dsh_memory import Action, DshMemoryError, Message, Turn
from tests.cycle.cycling import echo, shown

SEEDS = int(os.environ.get("DSH_MEMORY_TEST_SEEDS", 6))
SECRETS = ("zorblatt", "Quexmoor", "甲乙丙丁", "xk-90417z")


class Life:
    """Each step concerns the secret, or something else. The model repeats whatever it is shown, wherever it can."""

    def __init__(self, world, seed):
        self.world, self.random, self.count = world, random.Random(seed), 0
        self.secret, self.projects = SECRETS[seed % len(SECRETS)], [world.project, world.other_project()]
        world.model.default = self.answer

    def answer(self, request):
        if shown(request):
            return echo(request)
        texts = [text for text in self.said if json.dumps(text, ensure_ascii=False)[1:-1] in request.prompt]
        cues = [self.secret] * (self.secret in request.prompt)
        return {
            "notes": [{"text": text, "quote": text, "cues": cues, "topic": text[-20:]} for text in texts],
            "tasks": [{"title": text, "status": "requested", "quote": text} for text in texts[:1]],
            "episodes": [{"turn": 1, "summary": " ".join(texts) or "Talk", "cues": cues}],
            "handoff": {"goal": " ".join(texts) or "Talk", "next": " ".join(cues)},
            "keywords": cues,
            "diary": ". ".join(texts),
        }

    def sentence(self):
        self.count += 1
        about = self.secret if self.random.random() < 0.4 else f"gadget{self.count}"
        return f"Shelf {self.count} has {about}"

    def chat(self):
        self.said.append(text := self.sentence())
        session, now = f"s{self.projects.index(self.project)}-{self.count}", self.world.clock()
        word = text.split()[-1]
        done = (Action("run", f"make {word}", False, f"error: no {word}"), Action("edit", f"{word}.py"))
        messages = [Message("1", session, now, "user", text), Message("2", session, now, "assistant", word, done, word)]
        self.world.ask(text, session=session, project=self.project)
        self.world.runtime.turn_end(self.project, Turn(session, 1, messages))

    def distil(self):
        self.world.model.verdict = self.random.choice(["user", "user", "unsure", "no", None])
        self.memory.distill()

    def add(self):
        text = self.sentence()
        self.memory.add(text, scope=self.random.choice(["project", "global"]), cues=[text.split()[-1]])

    def change(self):
        for note in self.random.sample(notes := self.memory.notes(), min(len(notes), 1)):
            self.random.choice(
                [
                    lambda note: self.memory.edit(note.id, f"{note.text} again"),
                    lambda note: self.memory.move(note.id, "global" if note.scope == "project" else "project"),
                    lambda note: self.memory.publish(note.id),
                    lambda note: self.memory.remove(note.id),
                    lambda note: self.memory.undo(),
                ]
            )(note)

    def edit_by_hand(self):
        for path in self.project.glob("memory/facts.md"):
            path.write_text(path.read_text(encoding="utf-8").replace(" has ", " holds ", 1), encoding="utf-8")

    def jobs(self):
        self.world.clock.advance(days=self.random.choice([1, 1, 8, 35]))
        self.memory.consolidate(self.random.choice(["daily", "daily", "dream", "weekly"]))
        self.memory.prune()
        self.world.runtime.tick()

    def live(self, steps):
        self.said = []
        choices = [self.chat] * 4 + [self.distil, self.add, self.change, self.jobs] * 2 + [self.edit_by_hand]
        for step in self.random.choices(choices, k=steps):
            self.project = self.random.choice(self.projects)
            self.memory = self.world.runtime.memory(self.project)
            self.world.clock.advance(minutes=1)
            with suppress(DshMemoryError):  # such as an undo with nothing to take back
                step()
            self.memory.search("shelf")

    def others(self):
        notes = (note for project in self.projects for note in self.world.runtime.memory(project).notes())
        return {note.text for note in notes if self.secret not in note.text}


@pytest.mark.parametrize("seed", range(SEEDS))
def test_forgotten_text_is_in_no_byte_and_other_notes_survive(world, seed):
    life = Life(world, seed)
    life.live(40)
    if seed % 3 == 0:
        shutil.rmtree(life.projects.pop() / "memory", ignore_errors=True)  # its index and safety copy stay
    before = life.others()
    assert world.files_holding(life.secret)
    result = world.memory.forget(life.secret)
    assert world.files_holding(life.secret) == result.remaining == []
    assert life.others() == before
    life.project, life.memory = world.project, world.memory
    life.distil(), life.jobs()
    assert world.files_holding(life.secret) == []
