"""Work on the pieces of a long table in threads. NumPy and Arrow free the GIL for it.

The solver's threads are separate: they borrow BLAS's cores, and load SciPy to do so.
"""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor

_LONG = 20_000


def each[T, R](function: Callable[[T], R], pieces: Iterable[T], rows: int) -> list[R]:
    if rows < _LONG:
        return list(map(function, pieces))
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:
        return list(pool.map(function, pieces))
