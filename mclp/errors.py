"""The errors and warnings that mclp raises on purpose.

A message names an option as Python spells it, in backticks: `ReadOptions(decimal=',')` or
`drop_unlabelled=True`. The command line shows its own flag there.
"""


class MCLPError(Exception):
    """Base of every error whose message is meant for the user."""


class InputError(MCLPError, ValueError):
    """The data, a file or a parameter cannot be used; the message names the cause."""


class SolveError(MCLPError, RuntimeError):
    """The model has no usable solution: infeasible, unbounded, out of time or a solver fault."""


class CollapsedError(SolveError, ValueError):
    """The solution is optimal, yet ranks nothing."""


class DataWarning(UserWarning):
    """Some cells or columns were not taken as they stand; the message says what was done."""
