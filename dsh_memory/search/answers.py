"""The two questions that an index answers: what matches this, and what would help with this."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from msgspec import Struct

from dsh_memory.search import dedupe, exchanges
from dsh_memory.search.excerpt import Match, excerpt
from dsh_memory.search.exchanges import is_bare_question
from dsh_memory.search.gate import BAR_FOR_RULES, DISTILLED, Gate, says_something
from dsh_memory.search.query import Query, term_weights
from dsh_memory.search.ranking import Ranking
from dsh_memory.search.reader import Keep, Reader
from dsh_memory.search.scoring import ScoredPassage, Scorer

COMPANION = 0.5  # a passage needs this share of the best one's score to be recalled
_FEW = 2  # exchanges or notes near the best
_SPARE = 5


class Answer(Struct):
    """`wants_more` is false when the words alone found something convincing, or there was nothing to look for."""

    matches: list[Match]
    wants_more: bool


def search(query: Query, limit: int, keep: Keep, readers: Sequence[Reader]) -> Answer:
    ranking = Ranking(readers, query, limit, keep)
    dedupe.lift_notes(ranking, limit + _SPARE)
    chosen, repeats = dedupe.distinct((c for c in ranking.candidates if not is_bare_question(c.row.passage)), limit)
    if len(chosen) < limit:  # what the user once asked can still be looked up
        chosen, repeats = dedupe.distinct([*chosen, *ranking.candidates], limit)
    is_convincing = bool(chosen) and (not query.is_prose or _convinces(Gate(query), ranking.scorer, chosen[0]))
    return Answer([_match(ranking.scorer, c) for c in (chosen + repeats)[:limit]], wants_more=not is_convincing)


def recall(query: Query, gate: Gate, limit: int, keep: Keep, readers: Sequence[Reader]) -> Answer:
    ranking = Ranking(readers, query, limit, keep)
    corrected, scorer, asked = dedupe.lift_notes(ranking, limit + _SPARE), ranking.scorer, set(query.weights)

    def tells(candidate: ScoredPassage) -> bool:
        if candidate.exchange in corrected or is_bare_question(candidate.row.passage):
            return False
        return not _is_echo(candidate, asked) and says_something(candidate)

    past = _looked_back(gate, scorer, filter(tells, ranking.candidates), limit) if gate.looks_back(scorer) else []
    near = (c for at, c in enumerate(ranking.candidates) if at < limit + _SPARE or c.row.passage.source == "note")
    pool = (c for c in map(scorer.distilled, near) if c and (not past or c.row.passage.source in DISTILLED))
    chosen = _fitting(gate, scorer, list(filter(tells, pool)), limit)
    if past:  # "Where should we eat on my birthday?" only looks like such a question, and still needs the rules
        rules = [candidate for candidate in chosen if candidate.row.passage.is_rule]
        chosen, _ = dedupe.distinct([past[0], *rules, *past[1:]], limit)
    return Answer([_match(scorer, c) for c in chosen], wants_more=not chosen)


def _match(scorer: Scorer, candidate: ScoredPassage) -> Match:
    reader, passage = candidate.reader, candidate.row.passage
    summary = reader.rows[candidate.summary] if candidate.summary and scorer.allows(reader, candidate.summary) else None
    distilled, said = summary or candidate.row, candidate.row.terms + (summary.terms if summary else "")
    lacking = {term for term in scorer.weights if f" {term} " in distilled.aside and f" {term} " not in said}
    cues = tuple(cue for cue in distilled.passage.cues if not lacking.isdisjoint(term_weights(cue))) if lacking else ()
    done = [line for line in passage.actions.splitlines() if not scorer.weights.keys().isdisjoint(term_weights(line))]
    return Match(
        *(passage, reader.layer, candidate.score),
        *excerpt("\n".join([passage.text, *done]).strip(), scorer.weights),
        cues=cues,
        summary=summary.passage.text if summary else "",
        sources=exchanges.keys(reader, candidate.number),
    )


def _looked_back(gate: Gate, scorer: Scorer, candidates: Iterable[ScoredPassage], limit: int) -> list[ScoredPassage]:
    """An answer may take several turns, of which only one holds the words of the question."""
    chosen, _ = dedupe.distinct(candidates, limit)
    return _near_the_best(chosen) if any(_convinces(gate, scorer, candidate) for candidate in chosen) else []


def _fitting(gate: Gate, scorer: Scorer, candidates: list[ScoredPassage], limit: int) -> list[ScoredPassage]:
    """What passes the gate by itself, the distilled first. The best of each sort sets the standard, passing or not."""
    chosen: list[ScoredPassage] = []
    for is_distilled in (True, False):
        alike = _near_the_best([c for c in candidates if (c.row.passage.source in DISTILLED) is is_distilled])
        fits = sorted(((gate.fit(scorer, c), c) for c in alike), key=lambda pair: -pair[0] * pair[1].score)
        # Only when the best hit is a rule has its occasion come, and then so has that of the rules beside it.
        rules = [fit for fit, c in fits if c.row.passage.is_rule and alike[0].row.passage.is_rule]
        is_occasion, alone = max(rules, default=0) >= BAR_FOR_RULES, len({c.exchange for c in alike}) <= _FEW
        chosen += (c for fit, c in fits if gate.passes(c, fit, alone=alone) or (is_occasion and c.row.passage.is_rule))
    return dedupe.distinct(chosen, limit)[0]


def _near_the_best(candidates: list[ScoredPassage]) -> list[ScoredPassage]:
    best = max((candidate.score for candidate in candidates), default=0)
    return [candidate for candidate in candidates if candidate.score >= COMPANION * best]


def _convinces(gate: Gate, scorer: Scorer, candidate: ScoredPassage) -> bool:
    back = gate.looks_back(scorer)
    return gate.passes(candidate, gate.fit(scorer, candidate, looking_back=back), looking_back=back)


def _is_echo(candidate: ScoredPassage, asked: set[str]) -> bool:
    """That the user has said the same before tells the model nothing."""
    return candidate.row.passage.source == "message" and asked.issuperset(candidate.row.terms.split())
