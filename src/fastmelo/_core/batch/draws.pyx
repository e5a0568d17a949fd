"""Davidson's chance of a draw, for arrays."""
from fastmelo._core.maths cimport davidson

import numpy as np


def draw_chances(const double[:] expected not None, const double[:] nu not None):
    if expected.shape[0] != nu.shape[0]:
        raise ValueError("columns differ in length")
    cdef double[::1] draws = np.empty(expected.shape[0])
    cdef Py_ssize_t i
    with nogil:
        for i in range(expected.shape[0]):
            draws[i] = davidson(expected[i], nu[i])
    return np.asarray(draws)
