"""rank-bm25 is driven through attributes that it does not document, so its result is checked against the formula."""

import math

import pytest

from dsh_memory.search import weights
from dsh_memory.search.scoring import Scorer


def test_scores_are_bm25_with_the_statistics_of_the_whole_store(world, monkeypatch):
    texts = ["kiwi mango kiwi", "kiwi plum pear fig lime peach", "mango", "lemon grape", "melon"]
    for text in texts:
        world.memory.add(text)
    scored, bm25 = {}, Scorer._bm25

    def watched(scorer, candidates):
        scores = bm25(scorer, candidates)
        scored.update(zip((candidate.row.passage.text for candidate in candidates), scores, strict=True))
        return scores

    monkeypatch.setattr(Scorer, "_bm25", watched)
    world.memory.search("kiwi mango")

    def expected(text):
        words = text.split()
        rarity = math.log(1 + (len(texts) - 2 + 0.5) / (2 + 0.5)) ** weights.IDF_POWER  # each word is in two texts
        damping = weights.K1 * (1 + (len(words) + 1) / weights.LONG)
        return sum(rarity * n * (weights.K1 + 1) / (n + damping) for n in map(words.count, ("kiwi", "mango")))

    assert scored == pytest.approx({text: expected(text) for text in texts[:3]})
