"""Independent runs: here, in worker processes or on a cluster."""

import os
import time
from collections import deque
from collections.abc import Callable, Generator, Mapping

import joblib

from mclp.cluster import connect
from mclp.errors import InputError
from mclp.grids.store import Row
from mclp_solvers.worker import die_with

# About what fresh worker processes spend on their imports.
_START_SECONDS = 2.5
# The first fits here load solvers and fill caches, which says nothing of the fits to come.
_WARM_UP_SECONDS = 0.7


def in_workers(
    runs: Mapping[str, Callable[[], Row]], jobs: int | None, scheduler: str | None
) -> Generator[Row]:
    """Each run's row, in order. With ``jobs=None``, workers start only once they would pay."""
    if jobs == 0:
        raise InputError("jobs must be at least 1, or -1 for every core.")
    left, started = deque(runs), time.perf_counter()
    with connect(scheduler):
        while left and jobs in (None, 1) and scheduler is None:
            yield {"key": left[0]} | runs[left.popleft()]()
            seconds, done = time.perf_counter() - started, len(runs) - len(left)
            if jobs is None and _workers_pay(seconds, done, len(left)):
                break
        if left:
            parallel = joblib.Parallel(
                jobs or -1, return_as="generator", initializer=die_with, initargs=(os.getpid(),)
            )
            rows = parallel(joblib.delayed(runs[key])() for key in left)
            yield from ({"key": key} | row for key, row in zip(left, rows, strict=True))


def _workers_pay(seconds: float, done: int, left: int) -> bool:
    alone = (seconds - _WARM_UP_SECONDS) / done * left
    return left > 1 and alone - alone / min(joblib.cpu_count(), left) > _START_SECONDS
