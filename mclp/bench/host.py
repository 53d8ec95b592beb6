"""One run in a process of its own, under hard limits, and its facts.

This runs in a host: a worker that has the libraries and the data loaded. It forks each run, which
therefore starts clean in milliseconds. The case stays pickled here, so that no solver or plug-in
can leave a thread, a licence or a setting behind for a later run.
"""

import functools
import pickle
import threading
import time
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from pyomo.common import dependencies
from threadpoolctl import ThreadpoolController

from mclp.bench.data import Source, Split
from mclp.bench.environment import environment
from mclp.bench.grid import Case
from mclp.bench.measure import measure, warm_up
from mclp.bench.results import CONCLUSIVE, UNABLE, solver_time
from mclp.bench.suite import Settings
from mclp.evaluation import evaluate
from mclp.plugins import installed_backends
from mclp_solvers.program import Unable
from mclp_solvers.supervisor import Crashed, Limits, OutOfMemory, Overran, Worker

OVERRUN_SECONDS = 1.0  # a solve promises to return within this long of its limit
LOAD_SECONDS = 120.0  # where a run cannot be forked, it imports the libraries and reads the data

_SHORT_SECONDS = 1.0

Facts = dict[str, Any]
_loaded: dict[str, Split] = {}
_unpickled: Callable[[bytes], Case] = functools.cache(pickle.loads)


def make_run(case: bytes, source: Source, settings: Settings, most_tries: int) -> Facts:
    split = _ready(source, settings)
    row = {
        "rows": split.A.shape[0],
        "columns": split.A.shape[1],
        **_typical(case, settings, most_tries),
        **settings.model_dump(),
        **environment(),
        "finished": datetime.now(UTC).isoformat(timespec="seconds"),
    }
    if (plane := row.pop("plane", None)) and len(set(split.y_test)) == 2:
        coef, boundary = plane
        row["auc"] = evaluate(split.y_test, boundary - split.A_test @ coef, positive=True).auc
    return row


def _ready(source: Source, settings: Settings) -> Split:
    """The data, with the threads set. Runs come data set by data set, so only one is kept."""
    key = repr((source, settings.seed, settings.test_share))
    if key not in _loaded:
        _loaded.clear()
        _loaded[key] = source.split(settings.seed, settings.test_share)
    _libraries().limit(limits=settings.threads)
    return _loaded[key]


@functools.cache
def _libraries() -> ThreadpoolController:
    installed_backends()  # imported once for all runs; none of them starts anything on import
    return ThreadpoolController()


def _typical(case: bytes, settings: Settings, most_tries: int) -> Facts:
    """A short run is made again, each time afresh. Its middle try counts, unless one fails."""
    tries = [_supervised(case, settings)]
    while tries[-1]["status"] in CONCLUSIVE:
        if len(tries) == most_tries or tries[0]["total_time"] > _SHORT_SECONDS:
            tries.sort(key=solver_time)
            seconds = [[solver_time(one), one["total_time"]] for one in tries]
            return tries[len(tries) // 2] | {"tries": seconds}
        tries.append(_supervised(case, settings))
    return tries[-1]


def _supervised(case: bytes, settings: Settings) -> Facts:
    """The facts of each step in turn, or how the run broke down."""
    allowed = settings.time_limit + OVERRUN_SECONDS
    facts: Facts = {}
    worker = Worker.forked()
    try:
        for step, seconds in (_load, LOAD_SECONDS), (_warm_up, allowed), (_measure, allowed):
            limits = Limits(time.monotonic() + seconds, settings.memory_limit_gb * 1e9)
            facts |= worker.call(functools.partial(_take_step, step, case), limits)
            if "status" in facts:
                break
    except Overran:
        facts |= _ended("hung", f"still running past the limit of {settings.time_limit:g} s")
    except OutOfMemory as error:
        facts |= _ended("out_of_memory", str(error))
    except Crashed as error:
        facts |= _ended("crashed", str(error))
    finally:
        worker.stop()
    return facts | {"peak_memory_mb": round(worker.peak_memory / 1e6, 1) or None}


def _take_step(step: Callable[[Case], Facts], case: bytes) -> Facts:
    """In the run's process. Errors leave it as text, as a plug-in's own would import it here."""
    try:
        return step(_unpickled(case))
    except Unable as error:
        return _ended(UNABLE, str(error))
    except Exception as error:
        status = "out_of_memory" if isinstance(error, MemoryError) else "error"
        return _ended(status, f"{type(error).__name__}: {error}")


def _load(case: Case) -> Facts:
    # Forks share Pyomo's own lock, so a run that was killed holding it would block all the rest.
    dependencies.capture_output_lock = threading.Lock()
    _ready(case.data.value, case.settings)
    return {"solver_version": case.solver.value[0].version()}


def _warm_up(case: Case) -> Facts:
    if case.settings.warm_up:
        warm_up(case)
    return {}


def _measure(case: Case) -> Facts:
    return measure(case, _ready(case.data.value, case.settings))


def _ended(status: str, message: str) -> Facts:
    return {"status": status, "message": message}
