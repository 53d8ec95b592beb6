"""The exact change of variables between the user's plane and the solver's."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import sparse

from mclp.solving.arrays import Index, centred, dense, gram, scale_rows
from mclp.solving.core.layout import Layout
from mclp.solving.data.problem import Problem
from mclp_formulations.data import Vector

# Rows are solved as sparse from this many columns and below this fill.
_SPARSE_COLUMNS, _SPARSE_FILL = 100, 0.1
_FAR_SPREADS = 1e3  # a centre further out costs the scores three digits, unless subtracted first

NO_SHIFT = -1


@dataclass(frozen=True)
class Units:
    """The solver's plane is ``t = (scale * X, b - centre . X, the shifts)``.

    A hinge's row of ``Z`` is ``y_i (A_i - centre) / scale``, then ``-y_i`` at its boundary and -1
    at its shift.
    """

    layout: Layout
    centre: Vector
    scale: Vector
    keep_sparse: bool
    fixed_boundary: float | None

    @classmethod
    def of(cls, problem: Problem, shifts: int, fixed_boundary: float | None) -> Self:
        moments, rows, columns = problem.moments, problem.source.rows, problem.source.columns
        keep_sparse = columns > _SPARSE_COLUMNS and moments.stored < _SPARSE_FILL * rows * columns
        constant = np.abs(moments.mean) + (moments.mean == 0)
        scale = np.where(moments.spread > 0, moments.spread, constant)
        layout = Layout(columns, len(problem.source.classes) - 1, shifts)
        return cls(layout, moments.origin, scale, keep_sparse, fixed_boundary)

    @cached_property
    def far_from_origin(self) -> bool:
        return bool((np.abs(self.centre) > _FAR_SPREADS * self.scale).any())

    def plane(self, t: Vector) -> tuple[Vector, Any]:
        """``X`` and ``b``, which for ordered classes is an array."""
        coef = t[self.layout.coef] / self.scale + 0.0
        if self.fixed_boundary is not None:
            return coef, float(self.fixed_boundary)
        boundaries = t[self.layout.boundary] + self.centre @ coef
        # A solver's tolerance may leave two equal boundaries out of order.
        return coef, np.maximum.accumulate(boundaries) if boundaries[1:].size else boundaries.item()

    def standardise(self, A: Any, y: Vector, boundary: Index, shift: Index) -> Any:
        """The rows of ``Z`` for rows of ``A``, each with the number of its boundary and shift."""
        tail = self._tail(y, boundary, shift)
        if self.keep_sparse:
            scaled = scale_rows(self._centred(A), y) @ sparse.diags_array(1 / self.scale)
            return sparse.hstack([scaled, sparse.csr_array(y[:, None] * tail)], format="csr")
        Z = np.empty((len(y), self.layout.size))
        np.subtract(dense(A), self.centre, out=Z[:, self.layout.coef])
        return self._signed(Z, tail, y)

    def gram(self, A: Any, weight: Vector) -> Vector:
        """The coefficients' part of ``Z' diag(weight) Z``."""
        return gram(self._centred(A), weight) / np.outer(self.scale, self.scale)

    def _centred(self, A: Any) -> Any:
        return centred(
            sparse.csr_array(A, dtype=float) if self.keep_sparse else dense(A), self.centre
        )

    def sums(
        self, of_rows: Vector, weight: Vector, y: Vector, boundary: Index, shift: Index
    ) -> Vector:
        """Sums of ``Z``, from those of the centred rows and of their weights."""
        Z = np.empty((len(y), self.layout.size))
        Z[:, self.layout.coef] = of_rows
        return self._signed(Z, weight[:, None] * self._tail(y, boundary, shift), y)

    def _signed(self, Z: Vector, tail: Vector, y: Vector) -> Vector:
        Z[:, self.layout.features :] = tail
        Z *= np.concatenate([1 / self.scale, np.ones(tail.shape[1])])
        Z *= y[:, None]
        return Z

    def _tail(self, y: Vector, boundary: Index, shift: Index) -> Vector:
        """The entries of ``y Z`` after the coefficients'."""
        at_boundary = -1.0 * (boundary[:, None] == np.arange(self.layout.boundaries))
        if not self.layout.shifts:
            return at_boundary
        return np.hstack(
            [at_boundary, -y[:, None] * (shift[:, None] == np.arange(self.layout.shifts))]
        )
