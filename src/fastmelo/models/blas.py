"""Linear algebra on one thread.

On the small systems here, BLAS threads are tens of times slower whenever a core is busy, and
their number would change the last bits of a result.
"""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

import scipy.linalg  # noqa: F401 (its BLAS must be loaded before it can be found)
from threadpoolctl import ThreadpoolController

_controller = cache(ThreadpoolController)
_lock = threading.Lock()
_limit = ExitStack()
_users = 0


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The limit is the whole process's, so it lasts until the last thread is done with it."""
    global _users
    with _lock:
        if not _users:
            _limit.enter_context(_controller().limit(limits=1, user_api="blas"))
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _limit.close()
