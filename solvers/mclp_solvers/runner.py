"""One run of a backend under a time limit that holds."""

import time
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from mclp_solvers import active_set, supervisor, worker
from mclp_solvers.backend import Answer, Backend, Options
from mclp_solvers.elimination import Elimination, choose_pivots
from mclp_solvers.program import LinearProgram, SetupError, Start, Status, Vector

# An LP with at most this many nonzeros is first tried in this process, for a time short enough
# that Ctrl-C can wait for it. Everything else runs in a worker, which can be killed. So does a run
# with options, which could make a solver print or abort.
SMALL_COLD, SMALL_WARM = 50_000, 1_000_000
IN_PROCESS_SECONDS = 0.75
# For a solver that stops by itself to hand over its point. With the checks that follow, a solve
# is then over within half a second of its limit.
GRACE_SECONDS = 0.35
# A search looks at its clock only between long steps, and its incumbent is lost if it is killed.
# So it is told to stop early: by this share of its time, up to what makes a second with the grace.
EARLY_SHARE, EARLY_SECONDS = 0.1, 1.0 - GRACE_SECONDS
SOLVER_INFINITY = 1e20  # solvers write "no bound" as this number or a larger one

OUT_OF_TIME = Answer(Status.TIME_LIMIT, "the time limit was reached")

_workers = supervisor.Pool()


def run(
    backend: Backend,
    program: LinearProgram,
    options: Options,
    deadline: float,
    start: Start | None,
    grace: float = GRACE_SECONDS,
) -> Answer:
    """The backend's unchecked answer, whose vectors and bound are well formed or absent.

    ``deadline`` is a reading of ``time.monotonic``. A worker is killed ``grace`` seconds later.
    """
    call = partial(_call, backend, program, options, start)
    if time.monotonic() >= deadline:
        return OUT_OF_TIME
    if worker.serving:
        return call(deadline)
    paused = OUT_OF_TIME
    small = program.matrix.nnz <= (SMALL_COLD if start is None else SMALL_WARM)
    if backend.in_process and small and not program.is_mip and not options:
        paused = call(min(deadline, time.monotonic() + IN_PROCESS_SECONDS))
        if paused.status != Status.TIME_LIMIT or time.monotonic() >= deadline:
            return paused
    try:
        answer = _workers.call(partial(call, deadline), supervisor.Limits(deadline + grace))
    except supervisor.Overran as error:
        answer = Answer(Status.TIME_LIMIT, str(error))
    except supervisor.Crashed as error:
        return Answer(Status.ERROR, str(error))
    nothing_new = answer.status == Status.TIME_LIMIT and answer.x is None
    return paused if nothing_new and paused.x is not None else answer


def _call(
    backend: Backend, program: LinearProgram, options: Options, start: Start | None, deadline: float
) -> Answer:
    try:
        smaller = None
        if start and backend.warm_start and (pivots := choose_pivots(program, start)):
            smaller = Elimination(program, start, *pivots)
            program, start = smaller.program, smaller.start
        if (seconds := deadline - time.monotonic()) <= 0:
            return OUT_OF_TIME
        if program.is_mip:
            seconds -= min(EARLY_SHARE * seconds, EARLY_SECONDS)
        answer = _well_formed(backend.solve(program, options, seconds, start), program)
        if program.is_quadratic or backend.interior:
            answer = _finished(answer, program)
        return _well_formed(smaller.restore(answer), smaller.whole) if smaller else answer
    except SetupError, MemoryError:
        raise
    except Exception as error:
        return Answer(Status.ERROR, f"{backend.name} raised {type(error).__name__}: {error}")


def _finished(answer: Answer, program: LinearProgram) -> Answer:
    """With exact zeros and every digit, which neither an interior point nor a QP solver gives."""
    if answer.status != Status.OPTIMAL or answer.x is None or answer.exact or program.is_mip:
        return answer
    found = active_set.finish(program, answer.x, answer.row_duals)
    return replace(answer, x=found[0], row_duals=found[1]) if found else answer


def _well_formed(answer: Answer, program: LinearProgram) -> Answer:
    bounded = answer.bound is not None and abs(answer.bound) < SOLVER_INFINITY
    return replace(
        answer,
        status=Status(answer.status),
        message=str(answer.message),
        x=finite_like(program.cost, answer.x),
        row_duals=finite_like(program.row_lower, answer.row_duals),
        bound=answer.bound if bounded else None,
        iterations=int(answer.iterations),
        transfer_time=float(answer.transfer_time),
    )


def finite_like(like: Vector, values: Any) -> Vector | None:
    """The values, if they are finite and of the right length."""
    vector = np.asarray(values, dtype=float)
    return vector if vector.shape == like.shape and np.isfinite(vector).all() else None
