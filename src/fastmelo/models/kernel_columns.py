"""A batch as the kernels read it, with its periods and seasons as numbers."""

import numpy as np

from fastmelo._core.text import Text
from fastmelo.arrays import Array, Floats
from fastmelo.errors import LogError
from fastmelo.games.batch import Batch
from fastmelo.models.ledger import Ledger
from fastmelo.models.rule import Rule

SO_FAR = 0.5  # added to a period: its games are applied, but nobody counts as idle in it
_AS_THEY_ARE = ("score", "weight", "margin", "time", "neutral")


def kernel_columns(rule: Rule, ledger: Ledger, batch: Batch, done: int | None) -> dict[str, Array]:
    """`done` is how many games this call has rated before the batch, or None for fixtures."""
    columns = {name: batch.columns[name] for name in _AS_THEY_ARE if name in batch.columns}
    if batch.time is not None and ledger.dated not in (None, batch.dated):
        kinds = ("a plain index", "dates")
        raise LogError(f"the times are {kinds[batch.dated]}, but were {kinds[not batch.dated]}")
    if "season" in rule.needs and "season" in batch.columns:
        columns["season"] = season_codes(batch.names.labels.text()).take(batch.columns["season"])
    if rule.periods is None:
        return columns
    if batch.time is not None and not np.isnan(batch.time).any():
        periods = rule.periods.number(batch.time, batch.dated)
    elif done is not None and ledger.dated is None:  # with no times, a length counts games
        periods = rule.periods.number(
            ledger.games + done + np.arange(len(batch), dtype=float), None
        )
    else:
        periods = np.full(len(batch), last_period(rule, ledger) + (SO_FAR if done is None else 0))
    return columns | {"period": periods}


def last_period(rule: Rule, ledger: Ledger) -> float:
    if rule.periods is None:
        return np.nan
    if not ledger.games:
        return 0.0
    now = ledger.games - 1.0 if ledger.dated is None else ledger.last_time
    return float(rule.periods.number(np.array([now]), ledger.dated)[0])


def season_codes(labels: Text) -> Floats:
    """A number for each label that is the same in every call, and NaN for the code -1."""
    return np.append((labels.hashes() >> np.uint64(11)).astype(float), np.nan)
