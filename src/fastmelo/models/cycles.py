"""The cyclic part of a game, as vectors in planes: `c_a Ω c_b` is what it adds to a's lead."""

import numpy as np

from fastmelo.arrays import Floats


def rotated(vectors: Floats) -> Floats:
    """Each row times Ω, so that `rotated(c) @ c.T` is the matrix of cyclic leads."""
    turned = np.empty_like(vectors)
    turned[..., 0::2], turned[..., 1::2] = -vectors[..., 1::2], vectors[..., 0::2]
    return turned


def split(leads: Floats) -> tuple[Floats, Floats]:
    """The ratings in an antisymmetric matrix of leads, and the cyclic rest."""
    ratings = leads.mean(axis=1)
    return ratings, leads - np.subtract.outer(ratings, ratings)


def planes(cyclic: Floats, k: int) -> tuple[Floats, Floats]:
    """The best vectors for `k` planes, and the squared size of every plane, largest first.

    These are the blocks of the real Schur form. The real matrix `cyclic.T @ cyclic` has their
    squared strengths, each twice; the Hermitian `i * cyclic` is solved only within the largest.
    """
    squares, axes = np.linalg.eigh(cyclic.T @ cyclic)
    sizes = 2 * np.maximum(squares[:0:-2], 0)
    found = min(k, len(sizes))
    # Among planes of equal strength an axis may be chosen without its partner, so add those.
    axes = axes[:, ::-1][:, : 2 * found]
    span = np.linalg.qr(np.hstack([axes, cyclic @ axes]))[0]
    values, bases = np.linalg.eigh(1j * (span.T @ cyclic @ span))
    strengths = np.maximum(values[::-1][:found], 0)
    bases = span @ bases[:, ::-1][:, :found]
    # An eigenvector's phase is arbitrary: turn each plane so that its longest vector points right.
    phases = np.exp(-1j * np.angle(bases[np.abs(bases).round(9).argmax(axis=0), range(found)]))
    points = bases * phases * np.sqrt(2 * strengths)
    vectors = np.zeros((len(cyclic), 2 * k))
    vectors[:, 0 : 2 * found : 2], vectors[:, 1 : 2 * found : 2] = points.real, -points.imag
    return vectors, sizes
