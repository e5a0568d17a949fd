"""Running work ahead of its consumer, in order and in bounded memory."""

import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from queue import Empty, SimpleQueue
from typing import Any, Self

REMOTE_WINDOW = 32  # tasks in flight on an executor whose size is unknown
WAKE_SECONDS = 0.1  # a Ctrl-C that lands just before a wait, or on another thread, does not end it


def core_count() -> int:
    """How many cores this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def shares_memory(executor: Executor | None) -> bool:
    """Whether tasks run in this process."""
    return executor is None or isinstance(executor, ThreadPoolExecutor)


def in_order[Item, Result](
    task: Callable[[Item], Result],
    items: Iterable[Item],
    executor: Executor | None = None,
    max_threads: int = 64,
) -> Generator[Result]:
    """`map` on an executor (by default, threads), a bounded number of items ahead.

    Only `submit` is used: Dask's executor has a narrower `map` and `shutdown` than the standard.
    """
    items = iter(items)
    if executor is not None:
        window = 2 * min(core_count(), max_threads) if shares_memory(executor) else REMOTE_WINDOW
        yield from _submit_ahead(partial(_run, task, os.urandom(16)), items, executor, window)
        return
    first = list(islice(items, 2))
    if len(first) < 2:
        yield from map(task, first)
        return
    threads = min(core_count(), max_threads)
    pool = ThreadPoolExecutor(threads, "fastmelo")
    try:
        yield from _submit_ahead(task, chain(first, items), pool, 2 * threads)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _run[Item, Result](task: Callable[[Item], Result], nonce: bytes, item: Item) -> Result:
    """Dask reuses the result of a call with equal arguments, though a file may have changed."""
    return task(item)


def _submit_ahead[Item, Result](
    task: Callable[[Item], Result], items: Iterator[Item], executor: Executor, window: int
) -> Iterator[Result]:
    pending: deque[Future[Result]] = deque()
    try:
        for item in items:
            pending.append(executor.submit(task, item))
            if len(pending) > window:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()


def _receive[Item](queue: SimpleQueue[Item]) -> Item:
    while True:
        with suppress(Empty):
            return queue.get(timeout=WAKE_SECONDS)


def ahead[Item](items: Iterable[Item], depth: int = 2) -> Generator[Item]:
    """Iterate on another thread: a daemon, so that a stalled pipe cannot hold up Ctrl-C."""
    # Ctrl-C can leave the lock of a Queue or an Event held; a SimpleQueue's calls are atomic.
    handover: SimpleQueue[tuple[bool, Any]] = SimpleQueue()
    go_on: SimpleQueue[bool] = SimpleQueue()
    for _ in range(depth):
        go_on.put(True)

    def produce() -> None:
        try:
            for item in items:
                handover.put((True, item))
                if not go_on.get():
                    return
            handover.put((False, None))
        except BaseException as error:
            handover.put((False, error))

    threading.Thread(target=produce, name="fastmelo", daemon=True).start()
    try:
        while (message := _receive(handover))[0]:
            go_on.put(True)
            yield message[1]
        if message[1] is not None:
            raise message[1]
    finally:
        with suppress(Empty):
            while True:
                go_on.get_nowait()
        go_on.put(False)


class Behind:
    """Runs calls in order on one other thread, while the caller prepares the next.

    The last call runs on the caller's thread, so a single call starts no thread at all.
    """

    def __init__(self) -> None:
        self._pool = ThreadPoolExecutor(1, "fastmelo")
        self._running: deque[Future[object]] = deque()
        self._held: Callable[[], object] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: object, *details: object) -> None:
        """After an error, drop what has not started, and wait for what has."""
        try:
            if error is None:
                self.finish()
        finally:
            self._pool.shutdown(cancel_futures=True)

    def call(self, work: Callable[[], object]) -> None:
        if self._held is not None:
            if len(self._running) > 2:  # enough to ride out an uneven batch
                self._running.popleft().result()
            self._running.append(self._pool.submit(self._held))
        self._held = work

    def finish(self) -> None:
        while self._running:
            self._running.popleft().result()
        held, self._held = self._held, None
        if held is not None:
            held()
