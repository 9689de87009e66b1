"""The two questions that an index answers: what matches this, and what would help with this."""

from __future__ import annotations

from collections.abc import Sequence

from msgspec import Struct

from dsh_memory.search import dedupe
from dsh_memory.search.gate import Gate, says_something
from dsh_memory.search.query import Query
from dsh_memory.search.ranking import Ranking
from dsh_memory.search.reader import Keep, Reader
from dsh_memory.search.scoring import ScoredPassage

COMPANION = 0.4  # after the best hit, a passage needs this share of its score to be recalled as well
_SPARE = 5


class Answer(Struct):
    """`wants_more` is false when the words alone found something convincing, or there was nothing to look for."""

    candidates: list[ScoredPassage]
    weights: dict[str, float]
    wants_more: bool


def search(query: Query, limit: int, keep: Keep, readers: Sequence[Reader]) -> Answer:
    ranking = Ranking(readers, query, limit, keep)
    dedupe.lift_notes(ranking, limit + _SPARE)
    chosen, repeats = dedupe.distinct(ranking.candidates, limit)
    is_convincing = bool(chosen) and (not query.is_prose or Gate(query).passes(ranking.scorer, chosen[0]))
    return Answer((chosen + repeats)[:limit], ranking.scorer.weights, wants_more=not is_convincing)


def recall(query: Query, gate: Gate, limit: int, keep: Keep, readers: Sequence[Reader]) -> Answer:
    ranking = Ranking(readers, query, limit, keep)
    corrected = dedupe.lift_notes(ranking, limit + _SPARE)
    asked = set(query.weights)
    current = (c for c in ranking.candidates if c.row.passage.key not in corrected)
    chosen, _ = dedupe.distinct((c for c in current if not _is_echo(c, asked) and says_something(c)), limit)
    if not any(gate.passes(ranking.scorer, candidate) for candidate in chosen):
        return Answer([], {}, wants_more=True)
    return Answer([c for c in chosen if c.score >= COMPANION * chosen[0].score], ranking.scorer.weights, False)


def _is_echo(candidate: ScoredPassage, asked: set[str]) -> bool:
    """That the user has said the same before tells the model nothing."""
    return candidate.row.passage.source == "message" and asked.issuperset(candidate.row.terms.split())
