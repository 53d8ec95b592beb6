"""The one way to reach a cluster."""

from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any

from mclp.errors import InputError, MCLPError

CONNECT_SECONDS = 10


@contextmanager
def connect(address: str | None) -> Iterator[Any]:
    """Send Dask's and joblib's work to the scheduler at ``address``, and yield its client.

    With no address the work stays on this machine, and None is yielded.
    """
    if address is None:
        yield None
        return
    require_dask()
    import joblib
    from distributed import Client

    try:
        client = Client(address, timeout=CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}: {error}") from error
    with _explained(address), client:
        try:
            client.wait_for_workers(1, timeout=CONNECT_SECONDS)
        except TimeoutError:
            raise InputError(f"No worker has joined. Start one: dask worker {address}") from None
        with joblib.parallel_config(backend="dask"):
            yield client


@contextmanager
def _explained(address: str) -> Iterator[None]:
    """Whatever goes wrong on a cluster becomes one error that says where, with its cause."""
    from distributed import KilledWorker
    from distributed.comm import CommClosedError

    try:
        yield
    except KilledWorker as error:
        raise MCLPError(f"One task kills its workers, probably for memory. {error}") from error
    except (CancelledError, CommClosedError) as error:
        raise MCLPError(
            f"The cluster at {address} dropped the work: its scheduler or a worker has stopped. "
            "See their logs, and run again."
        ) from error
    except MCLPError, MemoryError, OSError, ValueError:
        raise  # these name their cause, wherever they arose
    except Exception as error:
        raise MCLPError(
            f"The work on the cluster at {address} failed with {type(error).__name__}: {error}\n"
            "Its scheduler and workers must be running, with the same versions of mclp and Dask."
        ) from error


def require_dask() -> None:
    if find_spec("distributed") is None:
        raise MCLPError(
            "A cluster, or a folder or pattern of files, needs Dask. "
            'Install it with: pip install "dask[array,dataframe,distributed]"'
        )


def is_lazy(data: object) -> bool:
    """Whether this is a Dask collection."""
    return hasattr(data, "__dask_graph__")
