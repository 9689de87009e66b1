"""From ranked candidates to hits: a note before the turns behind it, and each thing said once."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator

from msgspec import Struct

from dsh_memory.search import exchanges
from dsh_memory.search.labels import note_label
from dsh_memory.search.ranking import Ranking
from dsh_memory.search.scoring import ScoredPassage
from dsh_memory.store import episodes, ledger
from dsh_memory.store.layer import Layer
from dsh_memory.text.terms import characters, terms

_SAME_SUBJECT = 0.6  # of what matched in a turn, the share that must be in the note or its quote
_JUST_ABOVE = 1.01
_NEW_TERMS = 0.2  # a passage with no greater share of new terms is a near-duplicate
_COPIES = 4


class _Origin(Struct):
    """Ties a passage to the note that now speaks for it."""

    note: str
    texts: str  # of that note, and of the earlier one that the passage stands for
    quote: str
    corrected: bool


def lift_notes(ranking: Ranking, depth: int) -> set[str]:
    """Put notes above the turns and old notes that they came from. Returns the exchanges that they correct."""
    corrected = set()
    noting = [reader for reader in ranking.readers if reader.layer.stamp(ledger.FILE)]
    for candidate in ranking.candidates[:depth] if noting else ():
        matched = candidate.counts.keys()
        keys = exchanges.keys(candidate.reader, candidate.number)
        for reader in noting:
            for origin in (origin for key in keys for origin in _origins(reader.layer, key)):
                noted, quoted = _share(ranking, matched, origin.texts), _share(ranking, matched, origin.quote)
                if not noted or max(noted, quoted) < _SAME_SUBJECT:
                    continue  # the turn also said something else, and that is what was asked for
                numbers = reader.postings([[note_label(origin.note)]], _COPIES)
                for note in ranking.include(reader, numbers):
                    note.score = max(note.score, candidate.score * _JUST_ABOVE)
                    note.counts = candidate.counts | note.counts
                if numbers and origin.corrected and noted >= _SAME_SUBJECT:
                    corrected.add(candidate.exchange)
    ranking.sort()
    return corrected


def _share(ranking: Ranking, matched: Collection[str], text: str) -> float:
    """How much of what matched is also in `text`."""
    shared = {*terms(text), *characters(text)}.intersection(matched)
    return ranking.worth(shared) / ranking.worth(matched) if shared else 0


def _origins(layer: Layer, key: str) -> Iterator[_Origin]:
    known, is_note = ledger.read(layer), key.startswith("note:")
    sources = [(key.removeprefix("note:"), "")] if is_note else episodes.quoted_in(layer, key)
    for source_id, quote in sources:
        source = known.latest.get(source_id)
        for note in known.among("latest", sorted(known.with_successors([source_id]))).values() if source else ():
            if source and note.place not in ("replaced", "expired") and not (is_note and note.id == source_id):
                texts = [source.text] if is_note else [source.text, note.text, *known.cues.get(source_id, ())]
                yield _Origin(note.id, "\n".join(texts), quote, note.id != source_id)


def distinct(candidates: Iterable[ScoredPassage], limit: int) -> tuple[list[ScoredPassage], list[ScoredPassage]]:
    """The first `limit` that each say something new, and those passed over on the way."""
    chosen: list[ScoredPassage] = []
    repeats: list[ScoredPassage] = []
    said: list[set[str]] = []
    keys = set()
    for candidate in candidates:
        if len(chosen) >= limit:
            break
        if candidate.exchange in keys:  # or a note that both layers hold
            continue
        keys.add(candidate.exchange)
        own = set(candidate.row.terms.split())
        if any(adds_nothing(own, earlier) for earlier in said):
            repeats.append(candidate)
        else:
            chosen.append(candidate)
            said.append(own)
    return chosen, repeats


def adds_nothing(own: set[str], earlier: set[str]) -> bool:
    """One different number makes a different fact, however long the rest."""
    new = own - earlier
    return bool(own) and len(new) <= _NEW_TERMS * len(own) and not any(term[0].isdigit() for term in new)
