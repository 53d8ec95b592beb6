"""What a solver must provide to be a backend."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from mclp_solvers.program import LinearProgram, Start, Status, Vector

Options = Mapping[str, Any]

# What solvers are asked for. Each is tighter than the check, so that an honest answer passes.
FEASIBILITY = 1e-9
INTEGRALITY = 1e-8  # a big-M row multiplies it; any tighter, and searches reject true points
SEARCH_GAP = 1e-9
C_INT_MAX = 2**31 - 1  # the largest count that a solver takes


@dataclass(frozen=True, eq=False)
class Answer:
    """What a solver claims. Nothing in it is believed until it is checked.

    A solver that cannot tell infeasible from unbounded may claim either. ``bound`` is the lower
    bound that a mixed-integer search proved, if it tells. At a time limit, ``x`` and ``row_duals``
    are the last that it had. ``transfer_time`` is the seconds spent loading the program.
    An ``exact`` optimum of a quadratic program solves its active set already, and is left as it is.
    """

    status: Status
    message: str = ""
    x: Vector | None = None
    row_duals: Vector | None = None
    bound: float | None = None
    iterations: int = 0
    transfer_time: float = 0.0
    exact: bool = False


class Backend(ABC):
    """A solver. Subclasses write ``solve``, and declare what differs from these capabilities.

    Attributes:
        integers, quadratic, quadratic_integers: The programs that it solves, beside LPs. By
            default only mixed-integer ones.
        interior: Its optimum may lie a trace off the bounds that hold. By default not.
        duals: It returns an LP's row duals, as by default.
        warm_start: It uses ``start``. By default not.
        in_process: On small LPs it is silent, safe from threads and stops on time. By default not.
        tolerance: The relative error that the check allows, by default 1e-8.
    """

    integers: bool = True
    """It solves mixed-integer programs."""
    quadratic: bool = False
    """It solves convex quadratic programs."""
    quadratic_integers: bool = False
    """It solves programs that are both."""
    interior: bool = False
    """Its optimum of an LP may lie a trace off the bounds that hold, and is then moved to them."""
    duals: bool = True
    """It returns the row duals of an LP. Without them only feasibility can be checked."""
    warm_start: bool = False
    """It makes use of a ``Start``."""
    in_process: bool = False
    """On a small LP it is silent, safe from threads and stops on time, so it needs no process."""
    tolerance: float = 1e-8
    """The relative error that the check allows in its answers."""

    @property
    def name(self) -> str:
        return type(self).__name__.lower()

    def name_for(self, quadratic: bool, options: Options) -> str:
        """The name of the solver that a linear or a quadratic program goes to."""
        return self.name

    def can_solve(self, integers: bool, quadratic: bool) -> bool:
        if integers:
            return self.quadratic_integers if quadratic else self.integers
        return self.quadratic or not quadratic

    def version(self) -> str:
        """The solver's version. Raises ``SetupError`` if it is not installed."""
        return "unknown"

    @abstractmethod
    def solve(
        self, program: LinearProgram, options: Options, time_limit: float, start: Start | None
    ) -> Answer:
        """Solve a program whose data is finite and whose offset is zero.

        ``time_limit`` is in seconds, and may be infinite. Raise ``SetupError`` on a bad option.
        """

    def __repr__(self) -> str:
        return f"<backend {self.name}>"
