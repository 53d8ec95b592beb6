"""Sending runs to worker processes, here or on a Dask cluster."""

import json
import platform
import threading
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from functools import partial
from typing import Any

import cloudpickle

from mclp.bench.grid import Case
from mclp.bench.host import make_run
from mclp.errors import MCLPError
from mclp.grids.store import Row
from mclp_solvers.supervisor import Crashed, Limits, Pool

_ONE_AT_A_TIME = threading.Lock()
# Not the backends' workers: a host forks its runs, so no solver may ever have run in it.
_hosts = Pool()


def run_here(cases: Sequence[Case], jobs: int) -> Generator[Row]:
    """The rows as they finish. Closing the generator kills the runs in progress."""
    closed = threading.Event()
    pool = ThreadPoolExecutor(jobs)
    try:
        futures = [pool.submit(_run, case, platform.node(), closed.is_set) for case in cases]
        for future in as_completed(futures):
            yield future.result()
    finally:
        closed.set()
        pool.shutdown(cancel_futures=True)
        _stop_hosts()


def run_on(client: Any, cases: Sequence[Case]) -> Generator[Row]:
    """The same on a cluster, where each worker makes one run at a time."""
    import distributed

    futures = client.map(_run_on_worker, cases, pure=False)
    try:
        for future in distributed.as_completed(futures):
            yield future.result()
    finally:
        client.cancel(futures)
        client.run(_stop_hosts)


def _run_on_worker(case: Case) -> Row:
    import distributed

    worker = distributed.get_worker()
    task = worker.state.tasks[worker.get_current_task()]
    with _ONE_AT_A_TIME:
        # Dask cannot stop a running task. It only marks it, when its client cancels or dies.
        return _run(case, worker.address, cancelled=lambda: task.state == "cancelled")


def _run(case: Case, worker: str, cancelled: Callable[[], bool]) -> Row:
    run = partial(
        make_run, cloudpickle.dumps(case), case.data.value, case.settings, case.most_tries
    )
    try:
        facts = _hosts.call(run, Limits(cancelled=cancelled))
    except Crashed as error:
        raise MCLPError(f"While loading {case.data.name}, {error}.") from error
    known = {"optimum": case.optimum, "options": json.dumps(case.solver.value[1], default=repr)}
    return {"key": case.key, **case.labels(), **known, **facts, "worker": worker}


def _stop_hosts() -> None:
    _hosts.stop_idle()
