"""Timing and memory measurement shared by the benchmarks."""

import statistics
import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable
from functools import partial
from pathlib import Path


def median_seconds(run: Callable[[], object], repeats: int = 7, budget: float = 20.0) -> float:
    """The median of several runs, stopping early once ``budget`` seconds are spent.

    The first run is a warm-up, unless it used the whole budget by itself.
    """
    times: list[float] = []
    while len(times) <= repeats and sum(times) < budget:
        times.append(_seconds(run))
    return statistics.median(times[1:] or times)


def median_ratio(run: Callable[[], object], base: Callable[[], object], repeats: int = 9) -> float:
    """How many times as long ``run`` takes. They alternate, so a machine's drift cancels."""
    ratios = [_seconds(run) / _seconds(base) for _ in range(repeats + 1)]
    return statistics.median(ratios[1:])


def run_python(*arguments: object, cwd: Path | None = None) -> None:
    command = [sys.executable, *map(str, arguments)]
    subprocess.run(command, check=True, capture_output=True, cwd=cwd)


run_mclp = partial(run_python, "-m", "mclp")


def _seconds(run: Callable[[], object]) -> float:
    start = time.perf_counter()
    run()
    return time.perf_counter() - start


def peak_bytes(run: Callable[[], object]) -> int:
    """The most memory that Python and NumPy allocate at once during one run."""
    tracemalloc.start()
    try:
        run()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
