"""From a query to passages in order: shortlist, score, then follow the best hit's rare terms."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from dsh_memory.search import weights as w
from dsh_memory.search.database import PLACE_BITS
from dsh_memory.search.labels import span_labels
from dsh_memory.search.query import Query
from dsh_memory.search.reader import Keep, Reader
from dsh_memory.search.scoring import ScoredPassage, Scorer
from dsh_memory.search.shortlist import Ids, Shortlist

_SPARE_EACH = 5  # further candidates for each hit that is wanted
_MOST_SPARE = 60
_LINK_TERMS = 6
_LINK_SOURCE_TERMS = 80
_LINK_FREQUENCY = 20
_LINKED = 8
_FAINTEST_MEANING = 0.15
_WEAKEST_LINK = 0.25
_PART_OF_DATE = re.compile(r"\d\d?|(?:19|20)\d\d(?:_.*)?")  # to share a date is not to share a subject


class Ranking:
    """`candidates` are the passages that `keep` allows, best first, with each key once in a layer."""

    def __init__(self, readers: Sequence[Reader], query: Query, limit: int, keep: Keep) -> None:
        self.readers = readers
        self.scorer = Scorer(readers, query, keep)
        self.candidates: list[ScoredPassage] = []
        self._taken: set[tuple[Reader, str]] = set()
        days = sorted({label for span in query.spans for label in span_labels(span)})
        found, count = [], limit + min(_SPARE_EACH * max(limit, 3), _MOST_SPARE)
        for reader in readers:
            shortlist = Shortlist(reader, self.scorer.weights, self.scorer.frequencies_in[reader])
            notes, others = shortlist.ordered(days, self.scorer.day_worth, with_context=query.is_prose)
            found += self._take(reader, notes, count) + self._take(reader, others, count)
            found += self._take(reader, list(reader.closeness), limit + _SPARE_EACH)
            if not query.weights and not query.spans and query.text:  # as "the who", "的" or "✅"
                found += self._take(reader, reader.containing(query.text), limit)
        self._add(found, matching_only=bool(query.weights or query.spans))
        best = self.candidates[0] if self.candidates and query.is_prose else None
        # A summary and its cues have already said what an exchange is about.
        if best and best.counts and not best.summary and best.row.passage.source != "episode":
            self._follow_links(best)

    def include(self, reader: Reader, numbers: Sequence[int]) -> list[ScoredPassage]:
        """The candidates with these ids, adding those that are allowed and not there yet."""
        self._add(self._take(reader, numbers, len(numbers)), matching_only=False)
        wanted = set(numbers)
        return [found for found in self.candidates if found.reader is reader and found.number in wanted]

    def sort(self) -> None:
        # Among equals the newer file wins, and within a file the later line.
        self.candidates.sort(key=lambda c: (-c.score, c.number >> PLACE_BITS, -c.number))

    def _take(self, reader: Reader, numbers: Ids | Sequence[int], count: int) -> list[ScoredPassage]:
        """The first `count` that are allowed, however many are not."""
        found: list[ScoredPassage] = []
        start, step = 0, count
        while len(found) < count and start < len(numbers):
            batch = list(map(int, numbers[start : start + step]))
            start, step = start + step, max(step, start)
            reader.load(batch)
            for number in batch:
                row = reader.rows.get(number)
                if not row or (reader, row.passage.key) in self._taken:
                    continue
                if len(found) < count and self.scorer.allows(reader, number):
                    self._taken.add((reader, row.passage.key))
                    found.append(ScoredPassage(reader, number, row))
        return found

    def _add(self, found: list[ScoredPassage], *, matching_only: bool = True) -> None:
        for reader in self.readers:
            messages = [c for c in found if c.reader is reader and c.row.passage.source == "message"]
            reader.load(c.number + step for c in messages for step in (-2, -1, 1, 2))
        self.scorer.score(found)
        self.candidates += [c for c in found if not matching_only or self._matches(c)]
        self._taken = {(c.reader, c.row.passage.key) for c in self.candidates}  # the others may yet be included
        self.sort()

    def _matches(self, candidate: ScoredPassage) -> bool:
        if candidate.dated or candidate.closeness >= _FAINTEST_MEANING:
            return True
        return bool(
            candidate.counts if self.scorer.query.is_prose else self.scorer.own(candidate.reader, candidate.number)
        )

    def worth(self, terms: Iterable[str]) -> float:
        return sum(map(self.scorer.weights.__getitem__, terms))

    def _follow_links(self, best: ScoredPassage) -> None:
        """ "Where is the fair that lasts nine days?" One passage names the fair, and another says where it is."""
        links = self._links(best)
        linked = self.include(best.reader, [number for number, _ in links.most_common(_LINKED)])
        answered = self.scorer.own(best.reader, best.number)
        rest = [self.worth(self.scorer.own(c.reader, c.number).keys() - answered.keys()) for c in linked]
        for candidate, worth in zip(linked, rest, strict=True):
            adds = worth / max(rest) if worth else 0
            candidate.link = links[candidate.number] * (w.LINK_ALONE + (1 - w.LINK_ALONE) * adds)
            candidate.score += w.LINK * candidate.link * max(best.score - candidate.score, 0)
        self.sort()

    def _links(self, best: ScoredPassage) -> Counter[int]:
        """For other passages, the share that they hold of the rare terms which `best` adds to the query."""
        reader, scorer = best.reader, self.scorer
        added = set(best.row.terms.split(None, _LINK_SOURCE_TERMS)[:_LINK_SOURCE_TERMS]) - scorer.query.weights.keys()
        added = {term for term in added if not _PART_OF_DATE.fullmatch(term)}
        most = max(_LINK_FREQUENCY, reader.passages // 2000)
        rare = sorted((count, term) for term, count in reader.frequencies(added).items() if 1 < count <= most)
        worths = {term: scorer.rarity(count) for count, term in rare[:_LINK_TERMS]}
        shares: dict[int, float] = {}
        for term, worth in worths.items():
            for number in reader.postings([[term]], most):
                shares[number] = shares.get(number, 0) + worth / sum(worths.values())
        return Counter({n: share for n, share in shares.items() if share >= _WEAKEST_LINK and n != best.number})
