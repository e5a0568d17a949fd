"""What a matrix of matchups is made of, and who is best in it whatever the field."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logit

from fastmelo.analysis.equilibrium import equilibrium, task_equilibrium
from fastmelo.arrays import Floats
from fastmelo.games.parse.names import several
from fastmelo.models.base import PlayerModel
from fastmelo.models.blas import one_blas_thread
from fastmelo.models.cycles import planes, split
from fastmelo.models.parameters import DEFAULT_RATING, MAX_K, PER_POINT, whole

CERTAINTY = 1e-6  # a probability of 0 or 1 is taken to be this far from it
NEARLY = 0.02  # a pair's chances may miss a sum of 1 by this: twice what whole percents can
# The hardest games of these sizes take up to about a minute on one core, and under 2 GB.
MAX_NASH_PLAYERS = 4_000
MAX_DECOMPOSE_PLAYERS = 5_000

_NASH_REMEDY = (
    "pass tasks=True if these are agents' scores on tasks, or tasks=False if they are matchups,"
    " to average the two sides of each"
)
_DECOMPOSE_REMEDY = (
    "pass symmetrize=True if these are matchups, to average the two sides of each; agents' scores"
    " on tasks are for nash_average(tasks=True)"
)


@dataclass(frozen=True)
class Decomposition:
    """What `decompose` found. A lead in points is a gap in `ratings` plus an entry of `cyclic`.

    Attributes
    ----------
    ratings : Series
        The transitive part, with mean 1500.
    cyclic : DataFrame
        What the ratings leave unexplained of each row's lead over each column.
    vectors : DataFrame
        The best vectors for `k` planes.
    cyclic_share : float
        The cyclic part's share of the squared leads.
    plane_shares : ndarray
        The same, plane by plane.

    Examples
    --------
    >>> import fastmelo as fm
    >>> fm.decompose([[0.5, 10 / 11], [1 / 11, 0.5]]).ratings.round().tolist()
    [1700.0, 1300.0]
    """

    ratings: "pd.Series[float]"
    cyclic: pd.DataFrame
    vectors: pd.DataFrame
    cyclic_share: float
    plane_shares: Floats


def _table(source: Any) -> pd.DataFrame:
    shape = np.shape(source)
    if len(shape) != 2 or 0 in shape:
        raise ValueError(f"expected a model, or a matrix with rows and columns, not shape {shape}")
    return (
        source if isinstance(source, pd.DataFrame) else pd.DataFrame(np.asarray(source), copy=False)
    )


def _names(table: pd.DataFrame) -> tuple[list[str], list[str]]:
    """The labels as text, since a CSV file's header is text even where its index is numbers."""
    return list(map(str, table.index)), list(map(str, table.columns))


def _labelled(table: pd.DataFrame) -> bool:
    """Whether rows and columns both have labels that are more than their positions."""
    return all(names != list(map(str, range(len(names)))) for names in _names(table))


def _is_tasks(table: pd.DataFrame) -> bool:
    rows, columns = _names(table)
    return len(rows) != len(columns) or (_labelled(table) and set(rows).isdisjoint(columns))


def _aligned(table: pd.DataFrame) -> pd.DataFrame:
    """A square table with its columns in the order of its rows, and labelled as they are."""
    rows, columns = _names(table)
    if len(rows) != len(columns):
        raise ValueError(
            f"matchups are square, not {table.shape}; agents' scores on tasks are for"
            " nash_average(tasks=True)"
        )
    if rows != columns and set(rows) == set(columns):
        if len(set(rows)) < len(rows):
            raise ValueError("labels are repeated; put the columns in the order of the rows")
        table = table.iloc[:, pd.Index(columns).get_indexer(pd.Index(rows))]
    elif rows != columns and _labelled(table) and not _is_tasks(table):
        few = 5  # enough to show what went wrong
        raise ValueError(
            f"the labels match only in part: {sorted(set(rows) - set(columns))[:few]} have no"
            f" column, and {sorted(set(columns) - set(rows))[:few]} have no row; rename them, or"
            " for agents' scores on tasks use nash_average(tasks=True)"
        )
    return table.set_axis(table.index, axis=1)


def _check_size(size: int, limit: int, what: str = "players", remedy: str = "") -> None:
    if size > limit:
        raise ValueError(
            f"{size:,} {what} are too many (the limit is {limit:,}); choose some with"
            f" players={remedy}"
        )


def _leads(
    source: Any, logits: bool, players: Any, limit: int, remedy: str | None
) -> tuple[Floats, "pd.Index[Any]"]:
    """Antisymmetric logits. What may not be matchups is refused with the `remedy`, if any."""
    chosen = None if players is None else several(players)
    if isinstance(source, PlayerModel):
        _check_size(source.n_players_ if chosen is None else len(chosen), limit)
        source, logits, chosen, remedy = source.matchups(chosen), False, None, None
    given = _table(source)
    table = _aligned(given)
    if remedy and _is_tasks(given):
        raise ValueError(f"the rows and the columns share no label; {remedy}")
    _check_size(len(table if chosen is None else chosen), limit)
    if chosen is not None:
        table = _table(table.loc[chosen, chosen])
    matrix = table.to_numpy(float, copy=True, na_value=np.nan)
    diagonal = matrix.diagonal().copy()
    np.fill_diagonal(matrix, 0)
    if not np.isfinite(matrix).all():
        raise ValueError("the matrix has gaps; fit a model to the games, and pass that")
    # Logits have no natural scale, so they are held to a share of their usual size.
    tolerance = NEARLY * float(np.abs(matrix).mean())
    # Only a matrix of leads has negative entries, and is minus its own transpose.
    logits = logits or bool(matrix.min() < 0 and np.abs(matrix + matrix.T).max() <= tolerance)
    if not logits and (matrix.min() < 0 or matrix.max() > 1):
        raise ValueError(
            "expected probabilities from 0 to 1; for logits, pass logits=True"
            + (f"; {remedy}" if remedy else "")
        )
    even, tolerance = (0, tolerance) if logits else (0.5, NEARLY)
    np.fill_diagonal(matrix, even)
    if remedy and (flaw := _flaw(matrix, diagonal, table.index, even, tolerance)):
        raise ValueError(f"{flaw}; {remedy}")
    if not logits:
        matrix = logit(matrix.clip(CERTAINTY, 1 - CERTAINTY))
    return (matrix - matrix.T) / 2, table.index


def _flaw(
    matrix: Floats, diagonal: Floats, labels: "pd.Index[Any]", even: float, tolerance: float
) -> str | None:
    """Why this does not look like matchups, in which a level game is worth `even`."""
    misses = np.abs(matrix + matrix.T - 2 * even)
    a, b = divmod(int(misses.argmax()), len(matrix))
    if misses[a, b] > tolerance:
        return (
            f"{labels[a]} against {labels[b]} is {matrix[a, b]:g} and the reverse is"
            f" {matrix[b, a]:g}, which do not add up to {2 * even:g}"
        )
    # A diagonal may be blank or hold a filler, but one that varies holds scores.
    diagonal = diagonal[np.isfinite(diagonal)]
    if len(np.unique(diagonal)) > 1 and np.abs(diagonal - even).max() > tolerance:
        return "players are not level with themselves on the diagonal"
    return None


def _scores(source: Any, players: Any) -> tuple[Floats, "pd.Index[Any]"]:
    if isinstance(source, PlayerModel):
        raise ValueError("a model has matchups, not tasks; leave out tasks=True")
    table = _table(source)
    if players is not None:
        table = _table(table.loc[several(players)])
    _check_size(sum(table.shape), MAX_NASH_PLAYERS, "agents and tasks", ", or pass fewer tasks")
    try:
        scores = table.to_numpy(float, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise ValueError(f"scores must be numbers, with names in the index: {error}") from None
    if not np.isfinite(scores).all():
        raise ValueError("the table has gaps; fill them, or drop those agents or tasks")
    return scores, table.index


def decompose(
    source: Any, k: int = 1, *, logits: bool = False, players: Any = None, symmetrize: bool = False
) -> Decomposition:
    """Split matchups into a transitive part and a cyclic rest.

    Raw win rates look cyclic through noise alone: to learn whether a log has cycles, fit
    `BatchMElo`.

    Parameters
    ----------
    source : model or matrix
        A fitted model, or the chance that each row beats each column.
    k : int
        How many planes to find vectors for.
    logits : bool
        Whether the matrix holds logits instead.
    players : list, optional
        Up to 5,000 players to use; by default, all.
    symmetrize : bool
        Whether to take a square matrix for matchups even if its two sides disagree, or its rows
        and columns share no label. The logits of the two sides are averaged.

    Returns
    -------
    Decomposition
        Both parts, and their shares.

    Examples
    --------
    >>> import fastmelo as fm
    >>> round(fm.decompose(fm.datasets.cyclic_truth("rps", noise=0.1)).cyclic_share, 6)
    1.0
    """
    k, remedy = whole("k", k, 0, MAX_K), None if symmetrize else _DECOMPOSE_REMEDY
    leads, labels = _leads(source, logits, players, MAX_DECOMPOSE_PLAYERS, remedy)
    leads /= PER_POINT
    ratings, cyclic = split(leads)
    with one_blas_thread():
        vectors, sizes = planes(cyclic, k)
    total = max(float((leads**2).sum()), 1e-300)
    return Decomposition(
        pd.Series(DEFAULT_RATING + ratings, labels, name="rating"),
        pd.DataFrame(cyclic, labels, labels),
        pd.DataFrame(vectors, labels, [f"c{i + 1}" for i in range(2 * k)]),
        float((cyclic**2).sum()) / total,
        sizes / total,
    )


def nash_average(
    source: Any, *, logits: bool = False, players: Any = None, tasks: bool | None = None
) -> pd.DataFrame:
    """Score players against the maximum-entropy Nash equilibrium of their matchups, or of tasks.

    Scores on tasks are used as given, so put them on one scale, with higher better. For the tasks'
    weights and difficulties, pass `-scores.T`.

    Parameters
    ----------
    source : model or matrix
        A fitted model, the chance that each row beats each column, or the score of each agent
        (row) on each task (column).
    logits : bool
        Whether a matrix of matchups holds logits instead.
    players : list, optional
        The players or agents to use; by default, all. The limit is 4,000, counting any tasks.
    tasks : bool, optional
        Whether the columns are tasks. By default they are if the table is not square, or if its
        rows and columns have labels and share none; any other must be matchups whose two sides
        agree. With False, the logits of the two sides are averaged whether they agree or not.

    Returns
    -------
    DataFrame
        In the players' order: `player`, its `probability` in the equilibrium, and `nash_average`.
        That is its mean logit against the mix of players, which is 0 for the best, or its mean
        score on the mix of tasks.

    Examples
    --------
    >>> import fastmelo as fm
    >>> fm.nash_average(fm.datasets.cyclic_truth("rps", 0.1)).probability.round(2).tolist()
    [0.33, 0.33, 0.33]
    >>> fm.nash_average([[90, 30], [30, 90], [50, 40]], tasks=True).nash_average.round().tolist()
    [60.0, 60.0, 45.0]
    """
    if tasks is None and not isinstance(source, PlayerModel):
        source = _table(source)
        tasks = _is_tasks(source) or None
    if tasks:
        payoffs, labels = _scores(source, players)
        mix, against = task_equilibrium(payoffs)
    else:
        remedy = _NASH_REMEDY if tasks is None else None
        payoffs, labels = _leads(source, logits, players, MAX_NASH_PLAYERS, remedy)
        mix = against = equilibrium(payoffs)
    return pd.DataFrame({"player": labels, "probability": mix, "nash_average": payoffs @ against})
