"""Scoring passages against a query."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np
from msgspec import Struct
from rank_bm25 import BM25Okapi

from dsh_memory.search.database import PLACE_BITS
from dsh_memory.search.query import Query
from dsh_memory.search.reader import Reader, Row
from dsh_memory.store.layer import Layer
from dsh_memory.store.records import Passage

Keep = Callable[[Passage, Layer], bool]


class Ranked(Struct):
    reader: Reader
    number: int
    row: Row
    score: float = 0.0


def rank(
    readers: Sequence[Reader], query: Query, limit: int, keep: Keep
) -> tuple[list[Ranked], dict[str, float], float]:
    total = sum(reader.passages for reader in readers)
    frequencies: Counter[str] = Counter()
    for reader in readers:
        if query.unfinished:
            query.weights |= dict.fromkeys(reader.completions(query.unfinished, 8), 0.8)
        frequencies.update(reader.frequencies(query.weights))
    worth = {
        t: w * math.log(1 + (total - frequencies[t] + 0.5) / (frequencies[t] + 0.5)) for t, w in query.weights.items()
    }
    weights = {t: worth[t] for t in sorted(frequencies, key=lambda t: -worth[t])[:32]}
    found = []
    for reader in readers:
        scores: Counter[int] = Counter()
        for term, weight in weights.items():
            for number in np.fromstring(reader.postings([[term]], 3000), sep=",", dtype=np.int64).tolist():
                scores[number] += weight  # type: ignore[assignment]
        kept = 0
        for number, _ in scores.most_common():
            reader.load([number])
            row = reader.rows[number]
            if number >> PLACE_BITS not in reader.outdated and keep(row.passage, reader.layer):
                found.append(Ranked(reader, number, row))
                kept += 1
                if kept > 3 * limit + 20:
                    break
    if not found:
        return [], {}, 0
    scorer = BM25Okapi([[""]], k1=0.5, b=0.4)
    scorer.doc_freqs = [{t: f.row.terms.count(f" {t} ") or t in f.row.terms for t in weights} for f in found]
    scorer.doc_len = [f.row.terms.count(" ") for f in found]
    scorer.corpus_size, scorer.idf = len(found), weights
    scorer.avgdl = max(sum(reader.length for reader in readers) / total, 1)
    for ranked, score in zip(found, scorer.get_scores(weights).tolist(), strict=True):
        ranked.score = score
    best: dict[str, Ranked] = {}
    for ranked in sorted(found, key=lambda r: -r.score * (1.5 if r.row.passage.source == "note" else 1)):
        best.setdefault(ranked.row.passage.key, ranked)
    return list(best.values())[:limit], weights, 0.2 * math.sqrt(sum(worth.values()) * math.log(2 * total + 2))
