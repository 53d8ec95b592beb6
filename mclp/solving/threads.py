"""Threads over blocks of rows, in place of BLAS's own."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any

import scipy.linalg  # noqa: F401  (loads SciPy's own BLAS, so that the controller finds it)
from threadpoolctl import ThreadpoolController


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


class _Threads:
    """Holds BLAS to one thread while any solve runs, and lends its cores to ``map``.

    BLAS threads slow down the many small products here, and make sums depend on the number of
    cores. The setting is process-wide, so it is restored only when the last solve ends.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._solves = 0
        self._workers = 1
        self._limit: Any = None

    @contextmanager
    def claimed(self) -> Iterator[None]:
        with self._lock:
            if not self._solves:
                self._workers = max((lib.num_threads for lib in _blas().lib_controllers), default=1)
                self._limit = _blas().limit(limits=1)
            self._solves += 1
        try:
            yield
        finally:
            with self._lock:
                self._solves -= 1
                if not self._solves:
                    self._limit.restore_original_limits()

    def map[T, R](self, function: Callable[[T], R], items: Sequence[T]) -> list[R]:
        if self._workers == 1 or len(items) < 2:
            return [function(item) for item in items]
        with ThreadPoolExecutor(self._workers) as pool:
            return list(pool.map(function, items))


threads = _Threads()
