"""Calls in another process, which is killed at a limit whatever the code inside is doing.

The backends and the benchmark runner both use it. Workers are plain child processes, so they can
be started from threads and from the daemonic processes of joblib and Dask.
"""

import atexit
import contextlib
import math
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import IO, Self

import cloudpickle
import psutil

from mclp.errors import MCLPError
from mclp_solvers import worker
from mclp_solvers.program import SetupError

POLL_SECONDS = 0.05  # between looks at a worker's memory, and at whether it is still wanted


class WorkerEnded(MCLPError):
    """The worker is gone, and gave no answer."""


class Crashed(WorkerEnded):
    """It died by itself."""


class Overran(WorkerEnded):
    """It was killed at its deadline."""


class OutOfMemory(WorkerEnded):
    """It was killed for its memory."""


class Cancelled(WorkerEnded):
    """It was killed because its answer was no longer wanted."""


@dataclass(frozen=True)
class Limits:
    """When to kill a worker.

    ``deadline`` is a reading of ``time.monotonic``. ``memory`` is in resident bytes, of the worker
    and all that it starts.
    """

    deadline: float = math.inf
    memory: float = math.inf
    cancelled: Callable[[], bool] | None = None


class Worker:
    """A process that makes one call at a time. It leads its own process group."""

    def __init__(
        self, pid: int, requests: IO[bytes], replies: IO[bytes], wait: Callable[[], int]
    ) -> None:
        self.pid, self._requests, self._replies, self._wait = pid, requests, replies, wait
        self.peak_memory = 0
        self._exit_code: int | None = None

    @classmethod
    def fresh(cls) -> Self:
        """A new interpreter, which shares nothing with this one."""
        code = (
            f"import sys; sys.path[:] = sys.argv[1:]; import {worker.__name__} as worker; "
            f"worker.serve_standard_streams({os.getpid()})"
        )
        try:
            process = subprocess.Popen(
                [sys.executable, "-c", code, *map(str, sys.path)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
                env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},  # its idle threads would spin
            )
        except OSError as error:
            raise SetupError(f"A process for the solver cannot be started: {error}.") from error
        assert process.stdin
        assert process.stdout
        return cls(process.pid, process.stdin, process.stdout, process.wait)

    @classmethod
    def forked(cls) -> Self:
        """A copy of this process, ready in milliseconds. Where forking is unsafe, a fresh one.

        No solver may have run here: the copy would wait for ever on threads that it lacks.
        """
        if sys.platform != "linux":
            return cls.fresh()
        (its_requests, requests), (replies, its_replies) = os.pipe(), os.pipe()
        if (pid := os.fork()) == 0:
            try:
                os.setsid()
                os.close(requests)
                os.close(replies)
                worker.serve(os.fdopen(its_requests, "rb"), os.fdopen(its_replies, "wb"))
            finally:
                os._exit(1)  # never back into the code that it was copied from
        os.close(its_requests)
        os.close(its_replies)

        def wait() -> int:
            return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])

        return cls(pid, os.fdopen(requests, "wb"), os.fdopen(replies, "rb"), wait)

    @property
    def alive(self) -> bool:
        with contextlib.suppress(psutil.NoSuchProcess):
            return self._exit_code is None and (
                psutil.Process(self.pid).status() != psutil.STATUS_ZOMBIE
            )
        return False

    def call[T](self, function: Callable[[], T], limits: Limits) -> T:
        """Return ``function()``, or raise what it raised, or else a kind of ``WorkerEnded``."""
        try:
            request = sys.path, os.getcwd(), cloudpickle.dumps(function)
        except MemoryError:
            raise
        except Exception as error:  # a plug-in decides how it is pickled
            raise SetupError(f"The solver cannot be sent to its own process: {error}.") from error
        finished = threading.Event()
        breaches: list[WorkerEnded] = []
        watcher = threading.Thread(
            target=self._watch, args=(limits, finished, breaches), daemon=True
        )
        try:
            try:
                watcher.start()
                pickle.dump(request, self._requests)
                self._requests.flush()
                reply: worker.Reply = pickle.load(self._replies)
            finally:
                finished.set()
            watcher.join()
        except BaseException as error:
            code = self.stop()
            if not isinstance(error, EOFError | OSError | pickle.UnpicklingError):
                raise
            raise (breaches[0] if breaches else Crashed(_describe_exit(code))) from None
        self.peak_memory = max(self.peak_memory, reply.peak_memory)
        if breaches:  # killed just as it answered
            self.stop()
        if self.peak_memory > limits.memory:
            self.stop()
            raise self._out_of_memory(limits)
        if reply.raised is not None:
            raise reply.raised
        return reply.value

    def _watch(
        self, limits: Limits, finished: threading.Event, breaches: list[WorkerEnded]
    ) -> None:
        while not finished.wait(min(POLL_SECONDS, limits.deadline - time.monotonic())):
            if breach := self._breach(limits):
                breaches.append(breach)
                self._kill()
                return

    def _breach(self, limits: Limits) -> WorkerEnded | None:
        if limits.cancelled and limits.cancelled():
            return Cancelled("the run was cancelled")
        if time.monotonic() >= limits.deadline:
            return Overran("the solver overran the time limit and was stopped")
        if math.isfinite(limits.memory):
            with contextlib.suppress(psutil.Error):
                used = sum(process.memory_info().rss for process in worker.tree(self.pid))
                self.peak_memory = max(self.peak_memory, used)
        return self._out_of_memory(limits) if self.peak_memory > limits.memory else None

    @staticmethod
    def _out_of_memory(limits: Limits) -> OutOfMemory:
        return OutOfMemory(f"it needed over {limits.memory / 1e9:g} GB")

    def _kill(self) -> None:
        worker.kill_tree(self.pid)
        if sys.platform != "win32":  # what a crashed worker started is no longer in its tree
            with contextlib.suppress(OSError):
                os.killpg(self.pid, signal.SIGKILL)

    def stop(self) -> int:
        """Kill it and all that it started, and return its exit code."""
        if self._exit_code is None:
            self._kill()
            for pipe in self._requests, self._replies:
                with contextlib.suppress(OSError):
                    pipe.close()
            self._exit_code = self._wait()
        return self._exit_code


class Pool:
    """Fresh workers for one purpose. One that finishes its call is kept for the next."""

    def __init__(self) -> None:
        self._idle: list[Worker] = []
        atexit.register(self.stop_idle)
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._idle.clear)

    def call[T](self, function: Callable[[], T], limits: Limits) -> T:
        """``Worker.call``, from any number of threads at once."""
        taken = self._take()
        try:
            return taken.call(function, limits)
        finally:
            self._idle.append(taken)

    def _take(self) -> Worker:
        with contextlib.suppress(IndexError):
            while not (taken := self._idle.pop()).alive:
                taken.stop()
            return taken
        return Worker.fresh()

    def stop_idle(self) -> None:
        with contextlib.suppress(IndexError):
            while True:
                self._idle.pop().stop()


def _describe_exit(code: int) -> str:
    cause = signal.strsignal(-code) if code < 0 else f"exit code {code}"
    return f"the solver's process died ({cause})"
