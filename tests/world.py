"""A throwaway home and project, driven through the real hooks, with a clock to set and a model to script."""

import datetime as dt
import json
import subprocess
from collections import Counter, deque
from zoneinfo import ZoneInfo

from dsh_memory import Message, Prompt, Turn
from dsh_memory.runtime import Runtime
from dsh_memory.store import settings_file
from dsh_memory.store.records import Route

ZONE = ZoneInfo("Asia/Shanghai")
ROUTE = Route("local", "tiny")


class Clock:
    def __init__(self):
        self.time = dt.datetime(2026, 3, 10, 9, 0, tzinfo=ZONE)

    def __call__(self):
        return self.time

    def advance(self, **span):
        self.time += dt.timedelta(**span)


class ScriptedModel:
    """Gives the scripted answers in order, then `default`. An answer may be a dict, an error or a function.

    Check calls are kept apart, in `checks`. Each claim gets `verdict`: a word, or a function of the claim. An error
    fails the call, and None answers nonsense. So are calls for cues, in `cue_calls`; `cues` maps a note's text to its.
    """

    def __init__(self):
        self.requests, self.answers, self.default = [], deque(), {}
        self.checks, self.verdict = [], "user"
        self.cue_calls, self.cues = [], {}

    def script(self, *answers):
        self.answers.extend(answers)

    def _check(self, request):
        self.checks.append(request)
        if isinstance(self.verdict, Exception):
            raise self.verdict
        judge = self.verdict if callable(self.verdict) else lambda _: self.verdict
        return json.dumps({"verdicts": {claim["n"]: judge(claim) for claim in json.loads(request.prompt)["claims"]}})

    def __call__(self, request):
        if request.prompt.startswith('{"claims"'):
            return self._check(request)
        if request.prompt.startswith('{"notes":{'):
            self.cue_calls.append(request)
            asked = json.loads(request.prompt)["notes"]
            return json.dumps({"cues": {n: self.cues.get(text, []) for n, text in asked.items()}})
        self.requests.append(request)
        answer = self.answers.popleft() if self.answers else self.default
        answer = answer(request) if callable(answer) else answer
        if isinstance(answer, Exception):
            raise answer
        return json.dumps(answer) if isinstance(answer, dict) else answer


class World:
    def __init__(self, folder):
        self.folder, self.home, self.project = folder, folder / "home", folder / "project"
        self.project.mkdir()
        self.clock, self.model, self.host, self.runtime = Clock(), ScriptedModel(), None, None
        self._turns = Counter()
        self.configure(timeZone=ZONE.key, language="en")
        self.restart()

    def restart(self):
        if self.runtime:
            self.runtime.close()
        self.runtime = Runtime(self.home, model=self.model, host=self.host, clock=self.clock)

    def configure(self, **settings):
        settings_file.save(self.home, settings)

    def other_project(self, name="other"):
        (self.folder / name).mkdir(exist_ok=True)
        return self.folder / name

    @property
    def memory(self):
        return self.runtime.memory(self.project)

    @property
    def context(self):
        return self.runtime.context(self.project)

    @property
    def root(self):
        return self.project / "memory"

    def write(self, name, content):
        """Put a file in the project's memory folder, as a person would."""
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def read(self, name):
        return (self.root / name).read_bytes().decode()

    def say(self, text, reply="Okay.", session="s1", project=None, source="user", route=ROUTE, subagent=False):
        """A finished turn, a second after whatever came before."""
        self._turns[session] += 1
        number = self._turns[session]
        self.clock.advance(seconds=1)
        asked = Message(f"{number}u", session, self.clock(), "user", text)
        answered = Message(f"{number}a", session, self.clock(), "assistant", reply)
        turn = Turn(session, number, [asked, answered], {asked.id: source}, route, subagent)
        self.runtime.turn_end(project or self.project, turn)
        self.clock.advance(seconds=1)
        return turn

    def distil(self, *notes, project=None, **answer):
        self.model.script({"notes": list(notes), **answer})
        return self.runtime.memory(project or self.project).distill()

    def learn(self, said, text=None, session="s1", **fields):
        """Say something, have the model propose it as a note, and return that note if it is in use."""
        self.say(said, session=session)
        self.distil({"text": text or said, "quote": said, **fields})
        return next((note for note in self.memory.notes() if note.text == (text or said)), None)

    def ask(self, text, session="s2", project=None, logged=True):
        """What is injected after a message."""
        found = self.runtime.inject(project or self.project, Prompt(session, text))
        for injection in found if logged else ():
            self.runtime.logged(project or self.project, injection.receipt)
        return "\n".join(injection.text for injection in found)

    def command(self, line, session="s1"):
        return self.runtime.command(self.project, line, session).text

    def tool(self, name, said=(), session="s1", **arguments):
        messages = [Message(f"open{n}", session, self.clock(), "user", text) for n, text in enumerate(said)]
        return self.runtime.tool(self.project, name, arguments, session, messages)

    def texts(self, kind=None):
        return [note.text for note in self.memory.notes(kind)]

    def files(self):
        return {
            path: path.read_bytes() for path in self.folder.rglob("*") if path.is_file() and ".git" not in path.parts
        }

    def files_holding(self, text):
        needle = text.lower().encode()
        return [str(path.relative_to(self.folder)) for path, data in self.files().items() if needle in data.lower()]


def git(folder, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "init.defaultBranch=main"]
    done = subprocess.run(["git", *identity, *arguments], cwd=folder, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
