"""The first stage of ranking: from posting lists to the few passages worth reading, at a bounded cost."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from dsh_memory.search import weights as w
from dsh_memory.search.database import NOTE_SLOTS, PLACE_BITS
from dsh_memory.search.reader import Reader

Ids = NDArray[np.int64]
Scores = NDArray[np.float64]

_BUDGET = 6000  # postings that are read in full, rarest terms first
_SAMPLE = 150  # of a term beyond that: the notes and the newest passages
_PAIRED_TERMS = 2
_PAIRS = 400
_DATED = 1000
_SPREAD = 200
# Rough forms of what the second stage gives for neighbours.
_BESIDE, _AFTER, _REPLY, _NEXT_TURN = 0.6, 0.7, 0.9, 0.6
_FIRST_OTHER = NOTE_SLOTS << PLACE_BITS


def _postings(reader: Reader, groups: Sequence[Sequence[str]], limit: int) -> Ids:
    return np.array(reader.postings(groups, limit), np.int64)


class Shortlist:
    """One layer's passages that may match, as `notes` and `others`, each with the most promising first."""

    def __init__(self, reader: Reader, weights: Mapping[str, float], frequencies: Mapping[str, int]) -> None:
        self._reader, self._weights = reader, weights
        self._lists: dict[str, Ids] = {}
        budget, common = _BUDGET, []
        present = [term for term in weights if term in frequencies]
        for term in present:
            limit = frequencies[term] if frequencies[term] <= max(budget, _SAMPLE) else _SAMPLE
            self._lists[term] = _postings(reader, [[term]], limit)
            budget -= limit
            if limit < frequencies[term]:
                common.append(term)
        # An old passage can be the only one in which two common terms meet.
        if common and frequencies[lead := present[0]] > _SAMPLE / 10:
            for term in [term for term in common if term != lead][:_PAIRED_TERMS]:
                both = _postings(reader, [[lead], [term]], _PAIRS)
                for member in {lead, term}.intersection(common):
                    self._lists[member] = _merged(self._lists[member], both)

    def ordered(self, days: Sequence[str], day_worth: float, *, with_context: bool) -> tuple[Ids, Ids]:
        """The notes and the other passages. `days` are the labels of the days that the query names."""
        lists, worths = list(self._lists.values()), [self._weights[term] for term in self._lists]
        if days:
            matching = _postings(self._reader, [days, list(self._lists)[:6]], _DATED) if lists else _NONE
            lists += [matching, _postings(self._reader, [days], _SAMPLE)]
            worths += [w.NAMED_DAY * sum(worths[:2]), day_worth]
        if not lists:
            return _NONE, _NONE
        ids, scores = _reduced(np.add, np.concatenate(lists), np.repeat(worths, [len(each) for each in lists]))
        split = ids.searchsorted(_FIRST_OTHER)
        arrange = _with_context if with_context else _best_first
        return _best_first(ids[:split], scores[:split]), arrange(ids[split:], scores[split:])


_NONE: Ids = np.empty(0, np.int64)


def _merged(first: Ids, second: Ids) -> Ids:
    ids = np.concatenate([first, second])
    return _reduced(np.add, ids, np.zeros(len(ids)))[0]


def _reduced(combine: np.ufunc, ids: Ids, scores: Scores) -> tuple[Ids, Scores]:
    """Each id once, in order, with its scores combined. A stable sort is quick on runs that are sorted already."""
    if not len(ids):
        return ids, scores
    order = ids.argsort(kind="stable")
    ids = ids[order]
    starts = np.flatnonzero(np.concatenate([[True], ids[1:] != ids[:-1]]))
    return ids[starts], combine.reduceat(scores[order], starts)


def _best_first(ids: Ids, scores: Scores) -> Ids:
    return ids[np.argsort(-scores, kind="stable")]


def _with_context(ids: Ids, scores: Scores) -> Ids:
    """Best first, counting a share of the best neighbour's score, and with the replies to the best among them."""
    beside = np.zeros(len(ids))
    for step in (1, 2):
        near = np.flatnonzero(ids[step:] - ids[:-step] <= 2)
        beside[near + step] = np.maximum(beside[near + step], scores[near])
        beside[near] = np.maximum(beside[near], _AFTER * scores[near + step])
    total = scores + _BESIDE * beside
    order = np.argsort(-total, kind="stable")
    head = order[:_SPREAD]
    best, highest = _reduced(
        np.maximum,
        np.concatenate([ids[head], ids[head] + 1, ids[head] + 2]),
        np.concatenate([total[head], _REPLY * scores[head], _NEXT_TURN * scores[head]]),
    )
    return np.concatenate([_best_first(best, highest), ids[order[_SPREAD:]]])
