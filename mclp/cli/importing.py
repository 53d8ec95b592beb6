"""Loading the solving engine, which takes longer than most fits do."""

import sys
import warnings
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from importlib import import_module


def spare_scipy() -> None:
    """Load Pyomo's base and SciPy's, so that the first does not bring in all of the second.

    Pyomo hooks the import of SciPy, and adds ``scipy.stats``, which takes longer than pandas.
    Unhooked, it does so only when it needs SciPy itself.
    """
    from pyomo.common.dependencies import DeferredImportCallbackFinder

    finders = sys.meta_path[:]
    sys.meta_path[:] = [f for f in finders if not isinstance(f, DeferredImportCallbackFinder)]
    try:
        import_module("scipy")
    finally:
        sys.meta_path[:] = finders


@contextmanager
def engine_loading() -> Iterator[None]:
    """Load it on another core, while the caller reads a file."""
    import_module("mclp.files.dataset")  # two threads must not race for the same imports
    spare_scipy()
    # Both threads change the warning filters, so they are put back once both are done.
    with warnings.catch_warnings(), ThreadPoolExecutor(1) as pool:
        pool.submit(import_module, "mclp.solving.api")
        yield
