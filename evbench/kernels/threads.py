"""Runs jobs that release the GIL on the cores that this process may use."""

import os
import sys
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextvars import ContextVar, copy_context
from functools import cache
from typing import Any

from evbench.cores import allowed, cores

_busy = ContextVar("busy", default=False)


def available() -> int:
    """Torch's thread count once it is loaded, which is 1 in a DataLoader worker. 1 inside a job."""
    if _busy.get():
        return 1
    if counter := getattr(sys.modules.get("torch"), "get_num_threads", None):
        return int(counter())
    return allowed(cores())


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(os.cpu_count(), thread_name_prefix="evbench")


if hasattr(os, "register_at_fork"):  # a child inherits the pool, but none of its threads
    os.register_at_fork(after_in_child=_pool.cache_clear)


def run(job: Callable[[int], Any], count: int, threads: int) -> list[Any]:
    """`[job(0), ..., job(count - 1)]`, taken in turn by `threads` threads, this one included."""
    results: list[Any] = [None] * count
    waiting = deque(range(count))

    def work() -> None:
        _busy.set(True)
        try:
            while True:
                try:
                    index = waiting.popleft()
                except IndexError:
                    return
                results[index] = job(index)
        finally:
            waiting.clear()

    helpers = [_pool().submit(copy_context().run, work) for _ in range(min(threads, count) - 1)]
    try:
        copy_context().run(work)
    finally:
        started = [helper for helper in helpers if not helper.cancel()]
        wait(started)
    for helper in started:
        helper.result()
    return results
