"""What could be the result, in a log where no header says."""

import re
from collections.abc import Iterator

import numpy as np

from fastmelo.games.parse.rejections import Rejections
from fastmelo.games.results import spellings
from fastmelo.games.results.evidence import Evidence
from fastmelo.games.results.statements import Scoreline, Spelled, best_of
from fastmelo.io.layout import words
from fastmelo.io.layout.pairs import Pair, mirrored_columns
from fastmelo.io.layout.points import pairs_about
from fastmelo.io.layout.sample import Sample
from fastmelo.io.layout.verdicts import readings_of
from fastmelo.io.layout.words import words_of

type Way = str | tuple[str, str]

_NO_RESULT = words.ABOUT_PLAYERS | words.RATINGS | {"margin", "place", "position", "time"}


def ways_to_read(
    sample: Sample, players: Pair, free: list[str], margin: str | None
) -> Iterator[Way]:
    """What could be given as `score`, and would read the sample."""
    if margin and (leads := sample.numbers(margin)) is not None and leads.min() < 0:
        yield margin
    paired = mirrored_columns(sample.names)
    for name in free:
        if name in paired or len(sample.counts(name)) < 2 or sample.is_flag(name):
            continue
        if not best_of(readings_of(sample, name, players, {}), sample)[1]:
            yield name
    pairs = [p.columns for p in pairs_about(sample, players) if not p.stem & _NO_RESULT]
    counts = [n for n in free if sample.holds(n, re.compile(r"\d{1,3}").fullmatch)]
    if not paired.intersection(counts) and len(counts) > 1:
        pairs = [(counts[-2], counts[-1])]
    yield from (pair for pair in pairs if set(pair) <= set(counts))


def unrivalled(sample: Sample, players: Pair, ways: dict[Way, Evidence]) -> Evidence | None:
    """Where no header is understood: points or results that nothing else contradicts."""
    if not ways or any(_NO_RESULT.intersection(words_of(" ".join(np.ravel(w)))) for w in ways):
        return None
    size = len(sample[sample.names[0]])
    scores = [each.read(sample, Rejections(size))["score"] for each in ways.values()]
    if not all(np.array_equal(scores[0], other, equal_nan=True) for other in scores[1:]):
        return None
    if not ((scores[0] == 1).any() and (scores[0] == 0).any()):
        return None
    paired = {pair.columns for pair in pairs_about(sample, players)}
    for way, reading in ways.items():
        # A column of names may say who won the toss, and one of numbers may be anything.
        is_spelled = any(isinstance(verdict, Spelled) for verdict in reading.verdicts)
        if way in paired or isinstance(reading.points, Scoreline):
            return reading
        if isinstance(way, str) and is_spelled and sample.holds(way, _is_result_word):
            return reading
    return None


def is_tally(sample: Sample, name: str) -> bool:
    """Whether a column counts a pair's games."""
    counted = {"draws", "ties", "losses"}.intersection(words_of(name))
    return bool(counted) and sample.numbers(name) is not None


def _is_result_word(text: str) -> bool:
    return spellings.meaning_of(text) in (0.0, 0.5, 1.0)
