"""How many generated secrets survive redaction, and how much ordinary text it changes.

    python -m benchmarks.redaction [--sets tuned blind] [--show] [--code FOLDER] [--talk FILE]

Every secret is made at run time. --code takes a folder of source files, and --talk a file in the form that
recall_quality.py reads; of each, only lines that name a password, key, token or the like are counted.
"""

import argparse
import base64
import json
import random
import re
import string
import time
import uuid
from collections import Counter
from pathlib import Path

from benchmarks import secret_cases, secret_cases_blind
from dsh_memory.text.redact import redact

SETS = {"tuned": secret_cases, "blind": secret_cases_blind}
WORDS = ["harbor", "maple", "billing", "orange", "falcon", "winter", "search", "copper", "garden", "rocket"]
ALPHANUMERIC = string.ascii_letters + string.digits
ON_TOPIC = re.compile(r"(?i)passw|pwd|secret|token|credential|cookie|key|密码|密钥|令牌")


def drawn(rng, alphabet, least, most):
    return "".join(rng.choices(alphabet, k=rng.randint(least, most)))


def password(rng, symbols):
    if rng.random() < 0.3:  # as people make them up
        word = rng.choice([str.title, str.lower])(rng.choice(WORDS))
        return f"{word}{rng.choice(['', *symbols[:3]])}{rng.randint(10, 2030)}"
    return drawn(rng, ALPHANUMERIC + rng.choice(["", symbols]), 10, 24)


def key(rng):
    encoded = rng.choice([base64.b64encode, base64.urlsafe_b64encode])(rng.randbytes(rng.randint(18, 48))).decode()
    as_uuid = str(uuid.UUID(bytes=rng.randbytes(16)))
    return rng.choice(
        [drawn(rng, ALPHANUMERIC, 20, 48), rng.randbytes(rng.choice([16, 20, 32])).hex(), encoded, as_uuid]
    )


def filled(rng, template):
    """The text, and the secret in it. {q} is a password that stands in quotes, and may hold any bracket."""
    secrets = {
        "p": password(rng, "@#!$%^&*-_+=?/"),
        "q": password(rng, "@#!$%^&*-_+=?/()[]{}<>,.;:~|"),
        "u": password(rng, "_-.!*~"),
        "k": key(rng),
    }
    text = template.format(**secrets, w=rng.choice(WORDS), n=rng.randint(2, 64))
    return text, next((value for name, value in secrets.items() if f"{{{name}}}" in template), "")


def survives(secret, text):
    """Six characters in a row count as the secret."""
    return any(secret[at : at + 6] in text for at in range(len(secret) - 5))


def stored(templates, each, seed=0):
    rng = random.Random(seed)
    cases = ((template, *filled(rng, template)) for template in templates for _ in range(each))
    return [(template, redact(text)) for template, text, secret in cases if survives(secret, redact(text))]


def changed(templates, each, seed=0):
    rng = random.Random(seed)
    cases = ((template, filled(rng, template)[0]) for template in templates for _ in range(each))
    return [(template, redact(text)) for template, text in cases if redact(text) != text]


def report(name, failures, total, show):
    print(f"{name}: {len(failures)} of {total} ({len(failures) / total:.2%})")
    examples = dict(failures)
    for case, count in Counter(case for case, _ in failures).most_common(80 if show else 0):
        print(f"  {count:4} {case[:150]!r} -> {examples[case][:150]!r}")


def real(name, texts, show):
    lines = sorted({line.strip() for text in texts for line in text.splitlines() if ON_TOPIC.search(line)})
    started = time.perf_counter()
    failures = [(line, masked) for line in lines if (masked := redact(line)) != line]
    seconds = time.perf_counter() - started
    random.Random(0).shuffle(failures)
    report(f"{name} ({sum(map(len, lines)) / seconds / 1e6:.1f} MB/s), lines changed", failures, len(lines), show)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", nargs="*", choices=SETS, default=list(SETS))
    parser.add_argument("--show", action="store_true", help="list the failures")
    parser.add_argument("--code", type=Path)
    parser.add_argument("--talk", type=Path)
    options, each = parser.parse_args(), 200
    for name in options.sets:
        secrets, ordinary = SETS[name].SECRETS, SETS[name].ORDINARY
        report(f"{name}, secrets stored", stored(secrets, each), len(secrets) * each, options.show)
        report(f"{name}, ordinary text changed", changed(ordinary, each), len(ordinary) * each, options.show)
    if options.code:
        files = (path for path in options.code.rglob("*") if path.suffix in (".py", ".js", ".ts", ".md"))
        real("code", (path.read_text(errors="replace") for path in files if path.is_file()), options.show)
    if options.talk:
        stores = map(json.loads, options.talk.read_bytes().splitlines())
        real("talk", (turn["text"] for store in stores for turn in store["turns"]), options.show)


if __name__ == "__main__":
    main()
