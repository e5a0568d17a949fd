"""A `MElo` of format 1, which kept no ratings and knew nothing of margins or draws."""

from typing import Any

import numpy as np

from fastmelo.arrays import Array, Floats

_WATCHED = 64
_MARGINS = ("games", "square", "unit", "home", "by_logit", "logit_square")


def upgraded(rows: Array, shared: Any, counts: Array) -> tuple[Array, Array]:
    """The rows and what is shared, with the fields of format 2. Predictions do not change."""
    trends, played = shared["trends"], rows["games"] > 0
    blend = np.eye(4)[0] if (grouped := _seemed_sorted(trends)) else _blend(shared)
    centres = np.outer(played, trends["moved"] / max(trends["players"], 1))
    skill = (rows["mean"] - centres) @ blend
    # One that has not played stands where it started, which is 0 unless it was given a rating.
    opposition = np.where(played | (skill == 0), rows["schedule"] - centres[:, 3], np.nan)
    added = {"skill": skill, "opposition": opposition, "rating": skill, "drawing": 0 * skill}
    weights = rows["games"] + 1e-9
    level = np.average(skill, weights=weights)
    opposition -= level * played
    league = {
        "blend": blend,
        "blend_due": 0,
        "pull": 1,
        "offset": 0,
        "covariance": np.diag([0.001, 0.02]),
        "echo": 0,
        "echo_sums": [0, 0],
        "level": level,
        "spread": np.average((skill - level) ** 2, weights=weights),
        "noise": 5,
        "decisive_noise": 5,
    }
    lasting = dict.fromkeys(("pairs", "products", "squares", "passing"), 0.0) | {
        name: np.zeros(_WATCHED) for name in ("visits", "surprise", "squared_surprise", "last_form")
    }
    if grouped:  # about the least evidence that would say so now
        lasting |= {"pairs": 30, "squares": 120, "passing": 1}
    changed = {
        "trends": _fields(trends) | {"times": trends["times"][1:], "time_due": 0},
        "weights": np.pad(shared["weights"], (0, 8)),
        "covariance": np.pad(shared["covariance"], (0, 8))
        + np.diag(np.repeat([0, 0.1, 0.2], (8, 4, 4))),
        "gradient": np.zeros(16),
        "margins": dict.fromkeys(_MARGINS, 0.0) | {"noise": 0.8},
        "draws": _draws(counts),
        "league": league,
        "lasting": lasting | {"previous": trends["previous"]},
    }
    return _struct(_fields(rows) | added, len(rows)), _struct(_fields(shared) | changed)[None]


def _draws(counts: Array) -> dict[str, Any]:
    """Davidson's parameter starts where even games would have the log's share of draws."""
    wins, draws = (counts[name].sum(dtype=float) for name in ("wins", "draws"))
    share = draws / (2 * wins + draws + 1)
    weights = np.log(2 * share / (1 - share) + 1e-3) * np.eye(6)[0]
    return {"weights": weights, "covariance": np.eye(6) / 10, "share": share, "seen": draws > 0}


def _seemed_sorted(trends: Any) -> bool:
    if (games := trends["games"]) < 20 or not np.isnan(trends["times"][2]):
        return False
    return bool(
        trends["chained"] / (games - 1) >= max(0.85, 2 * trends["squared_games"] / games**2)
    )


def _blend(shared: Any) -> Floats:
    """The likeliest weights of the four filters that are not negative and sum to 1."""
    mean, covariance = shared["weights"], shared["covariance"]
    each, kept = np.eye(8), np.ones(4, bool)
    conditions = [(each[6], 0), (each[7], 0), (each[:4].sum(axis=0), 1)]
    while conditions:
        row, value = conditions.pop(0)
        if (variance := row @ (u := covariance @ row)) > 0:
            mean = mean + u * (value - row @ mean) / variance
            covariance = covariance - np.outer(u, u) / variance
        scores = kept * mean[:4] / np.sqrt(np.maximum(covariance.diagonal()[:4], 1e-300))
        if not conditions and scores.min() < 0:
            kept[scores.argmin()] = False
            conditions.append((each[scores.argmin()], 0))
    return np.asarray(kept * mean[:4] / (kept @ mean[:4]))


def _fields(struct: Any) -> dict[str, Any]:
    return {name: struct[name] for name in struct.dtype.names}


def _struct(fields: dict[str, Any], *rows: int) -> Array:
    """Doubles by name, from arrays whose first axis is the row's if there are `rows`."""
    values = {n: _struct(v) if isinstance(v, dict) else np.asarray(v) for n, v in fields.items()}
    dtype = [
        (n, v.dtype if v.dtype.names else float, v.shape[len(rows) :]) for n, v in values.items()
    ]
    struct = np.empty(rows, dtype)
    for name, value in values.items():
        struct[name] = value
    return struct
