"""Peak memory of `dsh-memory import` on long files, against that of a tiny one.

python benchmarks/import_scale.py [MEGABYTES]    the default is 200; needs Linux or macOS
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from itertools import count
from pathlib import Path

rng = random.Random(1)
ENGLISH = ["".join(rng.choices("etaoinshrdlcumwfgyp", k=rng.randint(3, 9))) for _ in range(5000)]
CHINESE = ["".join(chr(rng.randint(0x4E00, 0x5DFF)) for _ in range(2)) for _ in range(3000)]


def conversation(number, words):
    """Twenty messages. A third of the conversations are in Chinese."""
    for n in range(20):
        text = " ".join(rng.choices(ENGLISH, k=words)) if number % 3 else "".join(rng.choices(CHINESE, k=words))
        yield f"m{n}", 1.6e9 + number * 3600 + n, "assistant" if n % 2 else "user", text


def jsonl(number):
    rows = (
        {"id": key, "session": f"s{number}", "time": moment, "speaker": role, "text": text}
        for key, moment, role, text in conversation(number, 20)
    )
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def chatgpt(number):
    mapping = {}
    for key, moment, role, text in conversation(number, 100):
        content = {"content_type": "text", "parts": [text]}
        message = {"author": {"role": role}, "create_time": moment, "content": content}
        mapping[key] = {"parent": next(reversed(mapping), None), "message": message}
    return ("," if number else "[") + json.dumps({"id": f"c{number}", "mapping": mapping, "current_node": key})


def measure(piece, size):
    """Peak megabytes, seconds, and the new messages."""
    with tempfile.TemporaryDirectory() as name:
        folder, numbers = Path(name), count()
        (folder / "project").mkdir()
        with open(folder / "source.json", "wb") as file:
            while file.tell() < size:
                file.write(piece(next(numbers)).encode())
            file.write(b"]" if piece is chatgpt else b"")
        command = [Path(sys.executable).with_name("dsh-memory"), "import", "--json", folder / "source.json"]
        env, start = {**os.environ, "DSH_HOME": str(folder / "home")}, time.monotonic()
        child = subprocess.Popen(command, cwd=folder / "project", env=env, stdout=subprocess.PIPE)
        new, usage = json.load(child.stdout)["new"]["messages"], os.wait4(child.pid, 0)[2]
    return usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024), time.monotonic() - start, new


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("megabytes", type=int, nargs="?", default=200)
    megabytes = parser.parse_args().megabytes
    for piece in (jsonl, chatgpt):
        least, (peak, seconds, new) = measure(piece, 1)[0], measure(piece, megabytes * 1_000_000)
        print(
            f"{piece.__name__}: {new:,} messages in {seconds:.0f} s, {peak:.0f} MB, {peak / least:.1f}x a tiny file's"
        )
