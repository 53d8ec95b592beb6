"""A Pyomo model as a matrix in solver units."""

from dataclasses import dataclass, replace
from typing import Any

from mclp.solving.arrays import Index
from mclp.solving.core.layout import Layout
from mclp.solving.core.names import Names
from mclp.solving.core.subtotals import Subtotals
from mclp_formulations.data import Vector
from mclp_formulations.starts import StartingPlane
from mclp_solvers import LinearProgram


@dataclass(frozen=True)
class Core:
    """A model without its hinges, whose variables, rows and costs are all of size about 1.

    A ``whole`` model is compiled in the same way, and has its hinges inside.

    Attributes:
        subtotals: Those of the totals that the model uses.
        shared: Those of the class totals, used or not, which a solution reports.
        deviations: Those of the totals that are squared on both sides. ``program`` holds them.
        hinged: Whether some other total is tied to the data's hinges. None is in a model that uses
            none, or whose rows were edited by hand.
        overlap: The column of each used total's overlap.
        derived: The columns of the overlaps and then the distances, and the row that defines each.
        members: For each of those, a row that marks its subtotals.
        pairs: In a whole model, the columns of each ``alpha``, and of its ``beta``.
        objective_unit, row_unit, unit: What turns the objective, a row and a column back into the
            user's units.
        suggested: The variables' initial values, and NaN where there is none.
    """

    program: LinearProgram
    layout: Layout
    subtotals: Subtotals
    shared: Subtotals
    deviations: Subtotals | None
    hinged: bool
    overlap: Index
    derived: tuple[Index, Index]
    members: Vector
    pairs: Index
    objective_unit: float
    row_unit: Vector
    unit: Vector
    names: Names
    side_rows: dict[str, Index]
    suggested: Vector
    penalised: bool
    starts: tuple[StartingPlane, ...] = ()

    @property
    def whole(self) -> bool:
        return not self.layout.subtotals

    @property
    def is_quadratic(self) -> bool:
        return self.program.is_quadratic or self.subtotals.curvature is not None

    def changed(self, **parts: Any) -> Core:
        return replace(self, program=replace(self.program, **parts))

    def part(self, rows: Index, columns: Index) -> Core:
        """These rows and columns of the program, for the fast method to solve.

        Of the names, it keeps those by which columns are priced.
        """
        lp, subtotals = self.program, self.subtotals
        program = LinearProgram(
            lp.cost[columns],
            lp.matrix[:, columns][rows],
            lp.row_lower[rows],
            lp.row_upper[rows],
            lp.lower[columns],
            lp.upper[columns],
            lp.integer[columns],
            lp.offset,
            None if lp.hessian is None else lp.hessian[:, columns][columns],
        )
        chosen, units = columns[columns < self.layout.features], subtotals.units
        layout, few = (replace(old, features=len(chosen)) for old in (self.layout, units.layout))
        units = replace(units, layout=few, centre=units.centre[chosen], scale=units.scale[chosen])
        tied_at = None if subtotals.tied_at is None else subtotals.tied_at[columns[: layout.size]]
        subtotals = replace(subtotals, units=units, tied_at=tied_at)
        names = self.names.part(rows, columns, chosen)
        return replace(
            self, program=program, layout=layout, subtotals=subtotals, shared=subtotals, names=names
        )

    def row_name(self, row: int) -> str:
        sides = [name for name, rows in self.side_rows.items() if row in rows]
        return sides[0] if sides else self.names.of_row(row)
