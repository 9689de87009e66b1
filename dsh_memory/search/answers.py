"""The two questions that an index answers: what matches this, and what would help with this."""

from __future__ import annotations

from collections.abc import Sequence

from dsh_memory.search import choice
from dsh_memory.search.gate import Gate, says_something
from dsh_memory.search.query import Query
from dsh_memory.search.ranking import Ranking
from dsh_memory.search.reader import Keep, Reader
from dsh_memory.search.scoring import Candidate

COMPANION = 0.4  # after the best hit, a passage needs this share of its score to be recalled as well
_SPARE = 5


def search(readers: Sequence[Reader], query: Query, limit: int, keep: Keep) -> tuple[list[Candidate], dict[str, float]]:
    ranking = Ranking(readers, query, limit, keep)
    choice.lift_notes(ranking, limit + _SPARE)
    chosen, repeats = choice.distinct(ranking.candidates, limit)
    return (chosen + repeats)[:limit], ranking.scorer.weights


def recall(readers: Sequence[Reader], query: Query, limit: int, keep: Keep) -> tuple[list[Candidate], dict[str, float]]:
    gate = Gate(query)
    if gate.is_small_talk:
        return [], {}
    ranking = Ranking(readers, query, limit, keep)
    corrected = choice.lift_notes(ranking, limit + _SPARE)
    asked = set(query.weights)
    useful = (
        c
        for c in ranking.candidates
        if c.row.passage.key not in corrected and not _is_echo(c, asked) and says_something(c)
    )
    chosen, _ = choice.distinct(useful, limit)
    if not any(gate.margin(ranking.scorer, candidate) >= 1 for candidate in chosen):
        return [], {}
    return [c for c in chosen if c.score >= COMPANION * chosen[0].score], ranking.scorer.weights


def _is_echo(candidate: Candidate, asked: set[str]) -> bool:
    """That the user has said the same before tells the model nothing."""
    return candidate.row.passage.source == "message" and asked.issuperset(candidate.row.terms.split())
