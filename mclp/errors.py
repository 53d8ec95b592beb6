"""The errors and warnings that mclp raises on purpose.

A message names an option as Python spells it, in backticks: `ReadOptions(decimal=',')` or
`drop_unlabelled=True`. The command line shows its own flag there.
"""

import warnings
from inspect import currentframe
from itertools import takewhile
from traceback import walk_stack


class MCLPError(Exception):
    """Base of every error whose message is meant for the user."""


class InputError(MCLPError, ValueError):
    """The data, a file or a parameter cannot be used; the message names the cause."""


class SolveError(MCLPError, RuntimeError):
    """The model has no usable solution: infeasible, unbounded, violated, out of time or a fault."""


class CollapsedError(SolveError, ValueError):
    """The solution is optimal, yet ranks nothing."""


class DataWarning(UserWarning):
    """Some cells or columns were not taken as they stand; the message says what was done."""


def warn(message: str, kind: type[Warning] = DataWarning) -> None:
    """From the user's own line, where Python shows it once."""
    frames = (frame.f_globals.get("__name__", "") for frame, _ in walk_stack(currentframe()))
    own = sum(1 for _ in takewhile(lambda module: module.startswith("mclp."), frames))
    warnings.warn(message, kind, stacklevel=own + 1)
