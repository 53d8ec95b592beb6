"""One call's deadline, and where its time went."""

import _thread
import ctypes
import logging
import math
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from mclp.errors import InputError, SolveError
from mclp_solvers import Status

PHASES = ("prepare", "pilot", "build", "transfer", "solve", "certify")
# How far a step that cannot be interrupted may run past the limit, which holds within a second.
OVERRUN_SECONDS = 0.3


class Stopped(SolveError):
    """The solve ends without a plane. ``bound`` is one that was proved, in solver units."""

    def __init__(self, status: Status, message: str, bound: float | None = None) -> None:
        super().__init__(status, message)
        self.status, self.message, self.bound = status, message, bound

    def __str__(self) -> str:
        return self.message


class _Expired(BaseException):
    """Like ``KeyboardInterrupt``, it passes through ``except Exception`` in a user's code."""


# Pyomo would print the interruption as a fault of the component that it was building.
logging.getLogger("pyomo.core").addFilter(lambda _: not isinstance(sys.exception(), _Expired))


def _land() -> None:
    """Python raises a pending interruption on entering a function, at the latest."""


class Clock:
    def __init__(self, limit: float | None) -> None:
        if limit is not None and not limit > 0:
            raise InputError(f"time_limit must be above 0 seconds, not {limit!r}.")
        self._watched = False
        self.restart(limit)

    def restart(self, limit: float | None) -> None:
        self.limit = limit
        self._started = self._switched = time.perf_counter()
        self._phase, self._seconds = "prepare", dict.fromkeys(PHASES, 0.0)

    @property
    def remaining(self) -> float:
        return (self.limit or math.inf) - (time.perf_counter() - self._started)

    def check(self, needs: float = 0.0) -> None:
        """Stop if time is up, or if work that ``needs`` so many seconds would end too late."""
        if self.remaining <= max(needs - OVERRUN_SECONDS, 0):
            raise self.out_of_time()

    def within_limit[R](self, work: Callable[[], R]) -> R:
        """Do the work, or interrupt it at the limit as Ctrl-C would.

        This is for code that never looks at a clock: Pyomo's, the encoder's and the user's own.
        """
        self.check()
        if self._watched or math.isinf(self.remaining):
            return work()
        # Bare locks only: an interruption inside an Event or a Thread's own methods can jam them.
        thread, working, guard = (
            _thread.get_ident(),
            _thread.allocate_lock(),
            _thread.allocate_lock(),
        )
        seconds = min(max(self.remaining, 0), _thread.TIMEOUT_MAX)

        def alarm() -> None:
            if not working.acquire(timeout=seconds):
                with guard:
                    if working.locked():
                        raised = ctypes.c_ulong(thread), ctypes.py_object(_Expired)
                        ctypes.pythonapi.PyThreadState_SetAsyncExc(*raised)

        try:
            try:
                self._watched = working.acquire()
                _thread.start_new_thread(alarm, ())
                return work()
            finally:
                with guard:
                    working.release()
                _land()
        except _Expired:
            raise self.out_of_time() from None
        finally:
            self._watched = False

    def out_of_time(self) -> Stopped:
        return Stopped(Status.TIME_LIMIT, f"No optimum within the time limit of {self.limit:g} s.")

    @contextmanager
    def overtime(self) -> Iterator[None]:
        """Leave a moment, even past the limit, to finish an answer that is in hand."""
        extra = max(OVERRUN_SECONDS - self.remaining, 0)
        self._started += extra
        try:
            yield
        finally:
            self._started -= extra

    @contextmanager
    def phase(self, name: str) -> Iterator[None]:
        """Charge the time inside to ``name`` alone, however phases nest."""
        outer = self._switch(name)
        try:
            yield
        finally:
            self._switch(outer)

    def recharge(self, seconds: float, source: str, target: str) -> None:
        self._seconds[source] -= seconds
        self._seconds[target] += seconds

    def lap(self) -> dict[str, float]:
        """The seconds in each phase since the last lap."""
        self._switch(self._phase)
        seconds, self._seconds = self._seconds, dict.fromkeys(PHASES, 0.0)
        return {**seconds, "total": sum(seconds.values())}

    def _switch(self, name: str) -> str:
        now, outer = time.perf_counter(), self._phase
        self._seconds[outer] += now - self._switched
        self._switched, self._phase = now, name
        return outer
