"""Maximum-entropy Nash equilibria of zero-sum games."""

import numpy as np
from scipy import linalg, optimize
from scipy.special import softmax

from fastmelo.arrays import Array, Floats
from fastmelo.models.blas import one_blas_thread

# The game is scaled so that its largest lead is 1.
_TIE = 1e-9  # a smaller lead is rounding
_SLACK = 1e-6  # what a player may gain on an answer; `_most_even` is good to about 1e-8
_GAP = 1e-17  # weight times deficit at the end: a tie is then well apart from a loss
_STEPS = 100  # the interior-point method takes 10 to 30
_INSIDE = 0.99  # how far a step goes towards the boundary, where the method would stall
_FIRST_FIELD = 64  # so few are solved in a millisecond or two


@one_blas_thread()
def equilibrium(leads: Floats) -> Floats:
    """The most even mix that no player beats, given an antisymmetric matrix of leads."""
    leads = leads / max(np.abs(leads).max(), 1e-300)
    mix = _widest(leads)
    used = mix > np.maximum(-leads @ mix, 0)
    mix[~used] = 0
    # Equilibria are the mixes of these players that tie with each of them, and lose to no other.
    bases, triangle, _ = linalg.qr(leads[np.ix_(used, used)], overwrite_a=True, pivoting=True)
    rank = int((np.abs(triangle.diagonal()) > _TIE).sum())
    if len(bases) - rank > 1:  # there are many
        mix[used] = _most_even(mix[used], bases, rank, leads[np.ix_(~used, used)])
    mix /= mix.sum()
    if not (leads @ mix).max() <= _SLACK:
        raise ValueError("no equilibrium was found; round the matrix, so that near ties are ties")
    return mix


def task_equilibrium(scores: Floats) -> tuple[Floats, Floats]:
    """The mixes of the rows, which seek high scores, and of the columns, which seek low ones."""
    # Copies count once: among many equilibria, entropy would favour whatever was copied.
    distinct, rows = np.unique(scores, axis=0, return_inverse=True)
    distinct, columns = np.unique(distinct, axis=1, return_inverse=True)
    # For S > 0, the equilibria of [[0, S, -1], [-S', 0, 1], [1, -1, 0]] are the two mixes side by
    # side, times a constant, so the most even of them holds the most even of each.
    agents, size = len(distinct), sum(distinct.shape) + 1
    game = np.zeros((size, size))
    game[:agents, agents:-1] = 1 + (distinct - distinct.min()) / (np.ptp(distinct) or 1)
    game[-1, :agents] = game[agents:-1, -1] = 1
    game -= game.T
    mix = equilibrium(game)
    return _shared(mix[:agents], rows.ravel()), _shared(mix[agents:-1], columns.ravel())


def _shared(weights: Floats, originals: Array) -> Floats:
    """A mix in which copies share their original's weight."""
    return np.asarray((weights / weights.sum() / np.bincount(originals))[originals])


def _widest(leads: Floats) -> Floats:
    """An equilibrium that uses every player that any other does.

    It is sought in a growing field of contenders. One who loses to an equilibrium is in none, so
    the search is over when everyone outside the field loses.
    """
    size = len(leads)
    field = np.argsort(-leads.mean(axis=1), kind="stable")[:_FIRST_FIELD]
    while 2 * len(field) <= size:  # beyond half, a failed try would cost more than it could save
        mix = np.zeros(size)
        mix[field] = _central(leads[np.ix_(field, field)])
        gains = leads @ mix
        gains[field] = -np.inf
        if gains.max() < -_SLACK:
            return mix
        field = np.append(field, np.argsort(-gains, kind="stable")[: len(field)])
    return _central(leads)


def _central(leads: Floats) -> Floats:
    """The centre of the equilibria, by Mehrotra's interior-point method on a dense matrix.

    Each player has a weight, and a deficit: how far its lead over the mix is below a ceiling.
    Their products go to 0 together, and with them the ceiling, which is their sum.
    """
    size = len(leads)
    mix = np.full(size, 1 / size)
    ceiling = 2.0  # above any lead
    point = np.stack([mix, ceiling - leads @ mix])
    for _ in range(_STEPS):
        mix, deficits = point
        gap = mix @ deficits / size
        if gap < _GAP:
            break
        system = np.array(leads.T)  # minus the leads, in the order that LAPACK works in
        # The floor keeps the system regular where players are copies of each other.
        np.fill_diagonal(system, deficits / mix + size * np.finfo(float).eps)
        factors = linalg.lu_factor(system, overwrite_a=True, check_finite=False)
        error = ceiling - leads @ mix - deficits
        move, _ = _newton(factors, point, error, np.zeros(size))
        hoped = (point + _reach(point, move) * move).prod(axis=0).mean()
        move, rise = _newton(factors, point, error, gap * (hoped / gap) ** 3 - move.prod(axis=0))
        step = _INSIDE * _reach(point, move)
        point, ceiling = point + step * move, ceiling + step * rise
    return np.asarray(point[0])


def _newton(
    factors: tuple[Array, Array], point: Floats, error: Floats, products: Floats
) -> tuple[Floats, float]:
    """The change in the weights and deficits, and in the ceiling, that aims at these products."""
    mix, deficits = point
    wanted = products / mix - deficits
    sides = np.column_stack([wanted - error, np.ones(len(mix))])
    change, per_rise = linalg.lu_solve(factors, sides, check_finite=False).T
    rise = (change.sum() + mix.sum() - 1) / per_rise.sum()
    change = change - rise * per_rise
    return np.stack([change, wanted - deficits / mix * change]), float(rise)


def _reach(point: Floats, move: Floats) -> float:
    """The share of a move that leaves nothing negative."""
    return 1 / max(1.0, float((-move / point).max()))


def _most_even(start: Floats, bases: Array, rank: int, others: Floats) -> Floats:
    """The most even mix that equals `start` along the first `rank` bases, and no other beats.

    By the dual: the mix is a softmax, with a multiplier for each constraint. Constraints are
    measured from `start`, an equilibrium, so that near ties cannot make them contradict.
    """
    start, free = start / start.sum(), bases[:, rank:]
    slopes, room = others @ free @ free.T, np.maximum(-(others @ start), 0)
    lengths = np.linalg.norm(slopes, axis=1)
    slopes -= (slopes @ start + room)[:, None]
    binding = (slopes.max(axis=1) > 0) & (lengths > _TIE)
    # Unit lengths and orthogonal equalities keep the search short.
    fixed = bases[:, :rank] - start @ bases[:, :rank]
    limits = np.vstack([fixed.T, slopes[binding] / lengths[binding, None]])
    if not len(limits):
        return np.full(len(free), 1 / len(free))

    def dual(multipliers: Floats) -> tuple[float, Floats]:
        exponents = -multipliers @ limits
        return float(np.logaddexp.reduce(exponents)), -(limits @ softmax(exponents))

    bounds = [(None if i < rank else 0, None) for i in range(len(limits))]
    options = {"ftol": 0, "gtol": 1e-12, "maxiter": 20_000, "maxcor": 50}
    found = optimize.minimize(dual, np.zeros(len(limits)), jac=True, bounds=bounds, options=options)  # type: ignore[call-overload]
    move = softmax(-found.x @ limits) - start
    return np.asarray(np.maximum(start + free @ (free.T @ move), 0))  # the equalities, exactly
