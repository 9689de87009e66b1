"""A world whose model writes journals by repeating what it is shown, so that a test can follow each sentence."""

import datetime as dt
import json

from dsh_memory.cycle import jobs
from dsh_memory.store import runs
from dsh_memory.store.records import Route
from tests.world import World

CLOUD = Route("cloud", "big")


def day(number, month=3):
    """The world begins on Tuesday, 10 March 2026."""
    return dt.date(2026, month, number)


def shown(request):
    """The messages, journals or parts in a request of the cycle; None for a distillation."""
    content = json.loads(request.prompt)
    return content.get("messages") or content.get("journals") or content.get("parts")


def echo(request):
    items = shown(request)
    if items is None:
        return {}
    lines = (line for item in items if item.get("speaker") != "assistant" for line in item["text"].splitlines())
    return {"summary": "\n".join(line for line in lines if line and not line.startswith("#"))}


def block(name, body):
    return f"<!-- dsh-memory:{name} -->\n{body}\n<!-- /dsh-memory:{name} -->\n"


def reasons(report):
    return {source.reason for source in report.skipped}


class Listener:
    """The host, as far as the cycle speaks to it."""

    def __init__(self):
        self.alerts, self.diagnoses = [], []

    def alert(self, payload):
        self.alerts.append(payload)

    def diagnose(self, level, event, details):
        self.diagnoses.append((level, event, details))


class Cycling(World):
    def __init__(self, folder):
        super().__init__(folder)
        self.model.default, self.host = echo, Listener()
        self.restart()

    def run(self, kind, **options):
        return jobs.run(self.context, kind, **options)

    def answer(self, *answers):
        """Script the cycle's next calls. Distillations in between get an empty answer."""
        waiting = list(answers)

        def respond(request):
            answer = waiting.pop(0) if waiting and shown(request) else echo
            return answer(request) if callable(answer) else answer

        self.model.default = respond

    @property
    def calls(self):
        return [request for request in self.model.requests if shown(request)]

    @property
    def runs(self):
        return runs.read(self.context.project)[::-1]

    def go(self, date, time="09:00"):
        self.clock.time = dt.datetime.combine(date, dt.time.fromisoformat(time), self.context.settings.zone)

    def tick(self, date, time):
        self.go(date, time)
        self.runtime.tick()

    def journal(self, date, text, **options):
        """A day on which `text` was said, and its journal."""
        self.go(date)
        self.say(text, **options)
        return self.run("daily")

    def edit(self, name, old, new):
        assert old in self.read(name)
        self.write(name, self.read(name).replace(old, new))

    def has(self, name):
        return (self.root / name).exists()

    def pages(self):
        return {path: data for path, data in self.files().items() if path.suffix == ".md"}
