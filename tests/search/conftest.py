import datetime as dt
from itertools import count

import pytest

from dsh_memory import Memory, Message
from dsh_memory.memory import context_of

NOW = dt.datetime(2026, 3, 12, 10)  # a Thursday


class Shelf:
    """A project whose memory a test fills, reached through the public API."""

    def __init__(self, folder):
        self.project, self.home, self.root = folder / "project", folder / "home", folder / "project" / "memory"
        self.project.mkdir()
        self._numbers, self._opened = count(), []
        self.memory = self.open()

    def open(self, **config):
        config = {"timeZone": "Asia/Shanghai", "language": "en", **config}
        self._opened.append(Memory(self.project, home=self.home, config=config, clock=lambda: NOW))
        return self._opened[-1]

    def close(self):
        for memory in self._opened:
            memory.close()

    @property
    def context(self):
        return context_of(self.memory)

    @property
    def index_file(self):
        return self.context.project.cache / "index.db"

    def told(self, *texts, on="2026-01-15"):
        """Each text is a conversation of its own."""
        time = dt.datetime.fromisoformat(on)
        self.memory.ingest(Message("m", f"s{next(self._numbers)}", time, "user", text) for text in texts)

    def chat(self, *texts, on="2026-01-15", speakers=("user", "assistant")):
        session, time = f"s{next(self._numbers)}", dt.datetime.fromisoformat(on)
        self.memory.ingest(Message(str(n), session, time, speakers[n % 2], text) for n, text in enumerate(texts))
        return session

    def write(self, name, text):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        return path

    def found(self, query, **options):
        return [hit.text for hit in self.memory.search(query, **options)]

    def recalled(self, message, **options):
        return [hit.text for hit in self.memory.recall(message, **options).hits]

    def ask(self, finder, query, **options):
        matches = finder.search(self.context.layers, query, now=NOW, **{"limit": 10, **options})
        return [match.passage.text for match in matches]

    def index_bytes(self):
        return b"".join(path.read_bytes() for path in self.context.project.cache.glob("index*"))


@pytest.fixture
def shelf(tmp_path):
    made = Shelf(tmp_path)
    yield made
    made.close()
