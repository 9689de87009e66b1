import json
from pathlib import Path

import pytest

from tests.cycle.cycling import Cycling, day


@pytest.fixture
def old(tmp_path):
    """A world on the home and project that commit ff4adb7 wrote, on the day that it stopped."""
    world = Cycling(tmp_path)
    for name, text in json.loads(Path(__file__).with_name("store.json").read_bytes()).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(text.replace("<folder>", str(tmp_path)).encode())
    world.go(day(12), "10:00")
    world.host = None
    world.restart()
    yield world
    world.runtime.close()
