"""Bringing a stored model up to the present format, from dict to dict.

Each step knows only the two formats that it joins, and never the kernels' present structs.
"""

import math
from typing import Any

import numpy as np

from fastmelo._core.text.column import Text
from fastmelo.arrays import Array, Floats
from fastmelo.errors import ModelFileError
from fastmelo.models.storage import melo_format_1 as melo
from fastmelo.models.storage.saved import Saved

FORMAT_VERSION = 2
UNIDENTIFIED = -1  # in place of the players of a game that format 1 kept only a hash of
_ODD = np.uint64(0x9E3779B97F4A7C15)


def checked_version(stored: dict[str, Any]) -> int:
    if (version := int(Saved(stored).value("format", int))) > FORMAT_VERSION:
        raise ModelFileError(
            f"it is in format {version}, from a newer fastmelo; upgrade to open it (this release"
            f" reads up to format {FORMAT_VERSION})"
        )
    return version


def migrated(stored: Any, model: type) -> dict[str, Any]:
    if isinstance(stored, tuple):  # how a pickle of format 1 held the same things as a file
        params, snapshot = stored
        stored = {"format": 1, "params": params, "state": snapshot and snapshot[0] | snapshot[1]}
    for step in (_to_format_2,)[checked_version(stored) - 1 :]:
        stored = step(stored, {kind.__name__ for kind in model.__mro__})
    return dict(stored)


def _doubles(fields: str, **shapes: Any) -> list[Any]:
    """The dtype of doubles with these names; `shapes` has those that are arrays or structs."""
    return [
        (name, shape) if isinstance(shape := shapes.get(name, ()), list) else (name, float, shape)
        for name in fields.split()
    ]


def _structs_of_format_1(kinds: set[str], params: dict[str, Any], width: int) -> list[Any]:
    """The kernels' structs as they then were: a player's row, and what was shared."""
    loss, size = _doubles("product linear weight"), 2 * params.get("k", 0)
    row, shared = "rating" if width == 1 else "rating pending period season games peak", "loss"
    if "Glicko2" in kinds:
        row = "mean variance drift information surprise period"
    elif "ClassicMElo" in kinds:
        row = "rating vector momentum" if params["l2"] or params["momentum"] else "rating vector"
    elif "MElo" in kinds:
        filters = _doubles("mean variance schedule last_time games", mean=4, variance=4)
        trends = (
            "games players stated moved times previous chained squared_games level level_spread"
            " schedule_gap weight cyclic rated cyclic_gain"
        )
        return [
            filters + _doubles("vector vector_variance", vector=(size,), vector_variance=(size,)),
            _doubles(
                "weights covariance idle trends has_sides first_has_lost loss",
                weights=8,
                covariance=(8, 8),
                idle=_doubles("total count positives longest second"),
                trends=_doubles(trends, moved=4, times=3, previous=2),
                loss=loss,
            ),
        ]
    return [_doubles(row, vector=(size,), momentum=(size,)), _doubles(shared, loss=loss)]


def _to_format_2(stored: dict[str, Any], kinds: set[str]) -> dict[str, Any]:
    """Format 1 kept raw structs as rows of numbers; format 2 names every field."""
    stored = stored | {"format": 2, "fitted_params": None, "requests": {}}
    stored["params"] = _params_of_format_1(stored["params"], kinds, stored["state"] or {})
    if stored["state"] is None:
        return stored
    old, state = Saved(stored["state"]), dict(stored["state"])

    def named(name: str, dtype: Any, *rows: int, base: Any = float) -> Any:
        width = np.dtype(dtype).itemsize // np.dtype(base).itemsize
        return old.array(name, base, *rows, width).view(dtype).ravel()

    if "NoisyElo" in kinds:
        state |= zip(
            ("noise", "mean", "sd", "trend"), old.array("noise", float, 4).tolist(), strict=True
        )
        return stored | {"state": {"statistic": None, "p_value": None} | state}
    state["players"] = players = len(old.value("name_offsets", np.ndarray)) - 1
    results = [(name, np.uint32) for name in ("wins", "draws", "losses")]
    state["counts"] = named("counts", results, players, base=np.uint32)
    state["last_played"] = named("last_played", float, players)
    if "BradleyTerry" in kinds:
        state["planes"] = old.value("vectors", np.ndarray).shape[1] // 2
        state |= {  # it had no covariates, anchors or covariances
            "own_variances": old.array("deviations", float, players) ** 2,
            "factors": 0,
            "factor": np.empty((players, 0), np.float32),
            "anchored": np.zeros(players, bool),
            "covariates": [],
            "effects": np.empty((0, 2)),
            "advantage_deviation": math.nan,
        }
        return stored | {"state": {"cycle_gain": 0.0, "mean_loss": math.log(2)} | state}
    width = old.value("rows", np.ndarray).shape[-1]
    row, shared = _structs_of_format_1(kinds, stored["params"], width)
    state["rows"], state["shared"] = named("rows", row, players), named("memory", shared)
    if "period" in state["rows"].dtype.names:  # Glicko-2 and league Elo have since gained a field
        glicko = "Glicko2" in kinds
        days = state["last_played"] / 86_400 if state["dated"] else np.full(players, np.nan)
        rows = np.column_stack(
            (old.value("rows", np.ndarray), days if glicko else np.zeros(players))
        )
        state["rows"] = rows.view(row + _doubles("day" if glicko else "period_games")).ravel()
    if "MElo" in kinds:
        state["rows"], state["shared"] = melo.upgraded(
            state["rows"], state["shared"][0], state["counts"]
        )
    state["components"] = np.zeros(players, np.int32)  # who met whom was not kept
    state["warm_up"] = named("warm", _doubles("a b score"), len(old.value("warm", np.ndarray)))
    return stored | {"state": state | _rated_games_of_format_1(old) | _no_contexts()}


def _no_contexts() -> dict[str, Any]:
    return {
        "margins": False,
        "contexts": 0,
        "context_names": np.empty(0, np.uint8),
        "context_offsets": np.zeros(1, np.int32),
        "context_pair_count": 0,
        "context_pairs": np.empty(0, [("player", "i4"), ("context", "f8")]),
        "context_rows": np.zeros(1, _doubles("mean information margin margin_information games")),
    }


def _params_of_format_1(params: dict[str, Any], kinds: set[str], state: Any) -> dict[str, Any]:
    """Parameters that go on giving the ratings that the old ones gave."""
    from fastmelo.models.online.periods import Periods

    params = dict(params)
    if "BradleyTerry" in kinds and "BatchMElo" not in kinds:
        params["anchors"] = None
    if "Glicko2" in kinds:
        timeless = state.get("dated") and params["period"] is None
        params["periods_per_day"] = 0 if timeless else 0.21436
    if state and isinstance(params.get("k_factor"), str):
        params["k_factor"] = {"base": 20, "newcomer": 40, "newcomer_games": 30}
        params["k_factor"] |= {"master": 10, "master_rating": 2400}
    periods = Periods.of(params.get("period")) if state else None
    if periods and periods.origin and str(params["period"]) != "week":
        params["period"] = f"{periods.length / 86_400:.0f}D", "1970-01-01"
    return params


def format_1_hashes(a: Text, b: Text, score: Floats) -> Array:
    """What format 1 kept of a game, before it added the bits of the time."""
    mixed = a.hashes()
    for part in (b.hashes(), (score + 0.0).view(np.uint64), 0):
        mixed *= _ODD
        mixed ^= mixed >> np.uint64(32)
        mixed += part
    return mixed


def _rated_games_of_format_1(old: Saved) -> dict[str, Any]:
    """It had hashes of its first and last games, and no checksum or ids."""
    game = [("a", "i4"), ("b", "i4"), ("score", "f8"), ("time", "f8"), ("details", "u8")]
    games, hashes = old.value("games", int), old.value("ledger_prints", np.ndarray)

    def unidentified(hashes: Array, times: Floats) -> Array:
        rows = np.zeros(len(hashes), game)
        rows["a"] = rows["b"] = UNIDENTIFIED
        rows["score"] = -1.0 - np.arange(len(rows))  # so that no two look alike
        rows["time"], rows["details"] = (
            np.where(np.isinf(times), np.nan, times),
            hashes - (times + 0.0).view(np.uint64),
        )
        return rows

    recent = unidentified(hashes, old.array("ledger_times", float, len(hashes)))
    opening = old.array("ledger_opening", np.uint64, min(games, 256))
    if old.value("timed_games", int):  # the times of the opening were not kept
        opening = recent[: len(opening) * (len(recent) == games)]
    else:
        opening = unidentified(opening, np.full(len(opening), -np.inf))
    checkpoints = np.empty(0, [("position", "i8"), ("time", "f8"), ("checksum", "u8")])
    arrays = {"opening": opening, "recent": recent[-(1 << 14) :], "checkpoints": checkpoints}
    state = arrays | {f"{name}_size": len(array) for name, array in arrays.items()}
    return state | {
        "compared": ["weight", "neutral", "margin", "season"],
        "checksum": 0,
        "unordered_checksum": 0,
        "last_time": float(old.array("ledger_limits", float, 2)[0]),
        "log_start": games - old.value("call_games", int),
        "log_stop": games,
        "log_name": 0,
        "unsummed": games,
        "refittable": False,
        "id_count": 0,
        "ids": np.empty(0, np.uint8),
        "id_offsets": np.zeros(1, np.int32),
        "id_games": np.empty(0, game),
        "id_positions": np.empty(0, np.int64),
    }
