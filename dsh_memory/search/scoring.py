"""The second stage of ranking: BM25 over a passage and its neighbours, then what else speaks for it."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace
from rank_bm25 import BM25Okapi

from dsh_memory.search import exchanges
from dsh_memory.search import weights as w
from dsh_memory.search.database import PLACE_BITS
from dsh_memory.search.labels import day_of, name_terms, speaker_label
from dsh_memory.search.query import Query
from dsh_memory.search.reader import Keep, Reader
from dsh_memory.search.rows import Row
from dsh_memory.store.records import Passage
from dsh_memory.text.terms import characters, stem

_MOST_TERMS = 24
_COMPLETIONS = 8
_SHORTEST_STEM = 4
_HEAD_CHARS = 300  # a time is looked for at the start of a long message only
_ASKS_WHEN = re.compile(
    r"\b(?:when|how long|wh(?:at|ich) (?:year|month|day|date|time))\b|什么时候|哪一?[年天]|几[月号点]|多久|何时", re.I
)
_TELLS_WHEN = re.compile(
    r"\b(?:yesterday|to(?:day|night|morrow)|ago|recently|last|next|week(?:end)?s?|months?|years?|20\d\d"
    r"|(?:mon|tues|wednes|thurs|fri|satur|sun)day)\b|[昨今明前后]天|[上下这本]个?[周月]|[去今明]年|\d[年月日号点]"
)


class ScoredPassage(Struct, gc=False):
    reader: Reader
    number: int
    row: Row
    counts: dict[str, float] = {}  # how much it has of each query term, with its summary's and neighbours' shares
    score: float = 0.0
    link: float = 0.0
    dated: bool = False  # from a day that the query names
    exchange: str = ""  # the same for a message, its reply and their summary
    summary: int = 0  # the id of a message's episode, once it is distilled

    @property
    def closeness(self) -> float:
        return self.reader.closeness.get(self.number, 0.0)


class Scorer:
    """A query's terms, weighed by the statistics of all the layers together."""

    def __init__(self, readers: Sequence[Reader], query: Query, keep: Keep) -> None:
        self.query, self._keep = query, keep
        self._allowed: dict[tuple[Reader, int], bool] = {}
        self.total = sum(reader.passages for reader in readers)
        asked = _completions(readers, query.unfinished) | query.weights
        names = [speaker_label(term) for term, weight in query.weights.items() if weight == 1]
        self.frequencies_in = {reader: reader.frequencies([*asked, *names]) for reader in readers}
        self.frequencies: Counter[str] = Counter()
        for frequencies in self.frequencies_in.values():
            self.frequencies.update(frequencies)
        self.speakers = {term for term in query.weights if speaker_label(term) in self.frequencies}
        worth = {
            term: weight * self.rarity(self.frequencies[term]) * (w.SPEAKER_NAME if term in self.speakers else 1)
            for term, weight in asked.items()
            if weight and term in self.frequencies
        }
        self.weights = {term: worth[term] for term in sorted(worth, key=lambda t: -worth[t])[:_MOST_TERMS]}
        self._meaning_worth = 0.0
        self.day_worth = w.DAY_ALONE * self.rarity(1)
        # A lone character is part of two terms in the stored text, but never a term of its own.
        self._needles = [(term, term if characters(term) == {term} else f" {term} ") for term in self.weights]
        self._own: dict[tuple[Reader, int], dict[str, float]] = {}
        self._asks_when = any(map(_ASKS_WHEN.search, query.focus))

    def rarity(self, frequency: int) -> float:
        """An IDF that is positive however small the store."""
        return float(math.log(1 + (max(self.total - frequency, 0) + 0.5) / (frequency + 0.5)) ** w.IDF_POWER)

    def allows(self, reader: Reader, number: int) -> bool:
        """Whether a loaded passage may be shown. One that may not lends nothing to its neighbours either."""
        allowed = self._allowed.get((reader, number))
        if allowed is None:
            is_current = number >> PLACE_BITS not in reader.outdated
            allowed = self._allowed[reader, number] = is_current and self._keep(
                reader.rows[number].passage, reader.layer
            )
        return allowed

    def own(self, reader: Reader, number: int) -> dict[str, float]:
        """The query's terms in the passage itself. Each counts less in a longer field."""
        found = self._own.get((reader, number))
        if found is None:
            row, found = reader.rows[number], self._own.setdefault((reader, number), {})
            for text, worth in ((row.terms, 1.0), (row.aside, w.ASIDE)):
                if present := text != "  " and [pair for pair in self._needles if pair[1] in text]:
                    each = worth / (1 + text.count(" ") / w.LONG)
                    for term, needle in present:
                        found[term] = found.get(term, 0) + each * (1 if term is needle else text.count(needle))
        return found

    def score(self, candidates: Sequence[ScoredPassage]) -> None:
        """Fill in `counts` and `score`. The neighbours' rows must have been loaded."""
        if not candidates:
            return
        _join_exchanges(candidates)
        for candidate in candidates:
            candidate.counts = self._counts(candidate)
        zone, scores = candidates[0].reader.layer.settings.zone, self._bm25(candidates)
        # Measured against the best match by words, so that meaning leads where they are weak and else only nudges.
        self._meaning_worth = self._meaning_worth or max(w.MEANING * max(scores), w.MEANING_ALONE * self.rarity(1))
        for candidate, score in zip(candidates, scores, strict=True):
            day = day_of(candidate.row.passage, zone) if self.query.spans else 0
            dated = candidate.dated = any(first <= day <= last for first, last in self.query.spans)
            score += self.day_worth * dated + self._meaning_worth * candidate.closeness
            candidate.score = score * (1 + w.NAMED_DAY * dated) * self._prior(candidate.row.passage)

    def distilled(self, candidate: ScoredPassage) -> ScoredPassage | None:
        """A distilled turn's summary, judged by its own words; None if that may not be shown. Else `candidate`."""
        reader, summary = candidate.reader, candidate.summary
        if not summary:
            return candidate
        if not self.allows(reader, summary):
            return None
        return replace(candidate, number=summary, row=reader.rows[summary], counts=self.own(reader, summary), summary=0)

    def _bm25(self, candidates: Sequence[ScoredPassage]) -> list[float]:
        # Left to itself, rank-bm25 would take its statistics from the few candidates and not from the store.
        bm25 = BM25Okapi([[""]], k1=w.K1, b=0)
        bm25.corpus_size, bm25.avgdl, bm25.idf = len(candidates), 1, self.weights
        bm25.doc_freqs = [candidate.counts for candidate in candidates]
        bm25.doc_len = [1] * len(candidates)  # `own` has allowed for length
        scores: list[float] = bm25.get_scores(self.weights).tolist()
        return scores

    def _counts(self, candidate: ScoredPassage) -> dict[str, float]:
        reader, number, passage = candidate.reader, candidate.number, candidate.row.passage
        counts: dict[str, float] = dict(self.own(reader, number))
        if passage.source != "message" or not passage.session:
            return counts
        if candidate.summary and self.allows(reader, candidate.summary):
            for term, count in self.own(reader, candidate.summary).items():
                counts[term] = counts.get(term, 0) + count
        for step, share in ((-1, w.BEFORE), (-2, w.TWO_BEFORE), (1, w.AFTER), (2, w.TWO_AFTER)):
            row = reader.rows.get(number + step)
            if row and row.passage.session == passage.session and (found := self.own(reader, number + step)):
                if not self.allows(reader, number + step):
                    continue
                if step == -1 and _answers(passage, row.passage):
                    share += w.QUESTION_BEFORE
                for term, count in found.items():
                    counts[term] = counts.get(term, 0) + share * min(count, 1)
        return counts

    def _prior(self, passage: Passage) -> float:
        if passage.source == "note":
            return 1 + w.NOTE
        if passage.source == "archive":
            return 1 + w.ARCHIVED
        prior = 1.0
        if _TELLS_WHEN.search(passage.text[:_HEAD_CHARS].lower()):
            prior *= 1 + w.TELLS_WHEN + w.ANSWERS_WHEN * self._asks_when
        if self.speakers and not self.speakers.isdisjoint(name_terms(passage.speaker)):
            prior *= 1 + w.NAMED_SPEAKER
        return prior


def _join_exchanges(candidates: Sequence[ScoredPassage]) -> None:
    for reader in {candidate.reader for candidate in candidates}:
        here = [c for c in candidates if c.reader is reader]
        labels = [exchanges.label_of(reader, c.number) if c.row.passage.source == "message" else "" for c in here]
        summaries = exchanges.summaries(reader, labels)
        for candidate, label in zip(here, labels, strict=True):
            summary = candidate.summary = summaries.get(label, 0)
            candidate.exchange = reader.rows[summary].passage.key if summary else label or candidate.row.passage.key
            if label and not summary and exchanges.is_brief(reader, candidate.number):
                candidate.exchange = candidate.row.passage.key


def _answers(passage: Passage, before: Passage) -> bool:
    return (passage.speaker == "assistant" != before.speaker) or "?" in before.text or "？" in before.text


def _completions(readers: Sequence[Reader], unfinished: str) -> dict[str, float]:
    if not unfinished:
        return {}
    found = [term for reader in readers for term in reader.completions(unfinished, _COMPLETIONS)]
    # "migrati" has already passed the stem of "migration".
    stems = [unfinished[:end] for end in range(max(len(unfinished) - 5, _SHORTEST_STEM), len(unfinished))]
    return dict.fromkeys([*found, *stems, *map(stem, stems)], w.COMPLETION)
