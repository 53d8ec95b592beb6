"""The linearised optimality conditions at an iterate of the pilot. See ``interior``."""

from typing import TYPE_CHECKING

import numpy as np
from scipy.linalg.lapack import dgetrf, dgetrs

from mclp.solving.arrays import gram
from mclp.solving.core.forms import form_gradient
from mclp_formulations.data import Vector

if TYPE_CHECKING:
    from mclp.solving.pilot.interior import Iterate

# Far from the optimum, a large system's curvature does as well in single precision, which takes
# half the time. Its diagonal is raised by that precision's error. That hides the difference of two
# nearly equal columns, which matters unless a penalty rules it out.
_ROUGH_MU, _ROUGH_MU_IF_PENALISED = 1e-2, 1e-5
_ROUGH_CELLS, _ROUGH_ERROR = 50_000, 1e-6
# Constant and duplicate columns, and repeated constraints, would leave the system singular.
_RELATIVE_FLOOR, _PRIMAL_FLOOR, _DUAL_FLOOR = 1e-13, 1e-10, 1e-14


class Newton:
    """Factorised once for two solves. The unknowns are ``x``, then the joint rows' duals."""

    def __init__(self, at: "Iterate") -> None:
        form, hinges, plane, x, y = at.form, at.hinges, at.plane, at.x, at.y
        primal, dual = at.pairs
        nx, joint = len(x), len(form.C_joint)
        prices = slice(nx, nx + hinges.subtotals)
        self.at, self.ratio = at, primal / dual
        if at.curvature is not None:
            self.damping = 1 / (1 + at.curvature * self.ratio[at.alpha])
            self.s_error = at.dual_range - dual[at.alpha] - dual[at.beta]
            self.ratio[at.alpha] *= self.damping
        self.inverse = 1 / (self.ratio[at.alpha] + self.ratio[at.beta])
        self.share = self.ratio[at.alpha] * self.inverse
        self.stiffness = hinges.weight * self.inverse
        theta = at.barrier * self.ratio[at.v]
        self.single = 1 / (form.V_single_squared @ theta)

        system = np.zeros((nx + joint, nx + joint))
        diagonal = system.reshape(-1)[:: nx + joint + 1]
        least_mu = _ROUGH_MU_IF_PENALISED if form.penalised else _ROUGH_MU
        rough = at.mu > least_mu and hinges.Z.size > _ROUGH_CELLS
        self.Z = hinges.single_precision if rough else hinges.Z
        system[plane, plane] = gram(self.Z, hinges.by_row(self.stiffness))
        diagonal[plane] *= 1 + rough * _ROUGH_ERROR
        system[plane, plane] += gram(form.C_single, self.single)
        self.x_error = y[:joint] @ form.C_joint - form.cost_x
        if form.H is not None:
            system[:nx, :nx] += form.H
            self.x_error -= form.H @ x
        if hinges.scatter is not None:
            system[plane, plane] += hinges.scatter[:-1, :-1]
            self.x_error[plane] -= form_gradient(hinges.scatter, at.t)
        system[nx:, :nx] = -form.C_joint
        system[prices, plane] -= hinges.sums(hinges.weight * self.share)
        system[:nx, nx:] = system[nx:, :nx].T
        system[nx:, nx:] = -(form.V_joint * theta) @ form.V_joint.T
        diagonal[prices] -= hinges.by_subtotal(self.share * self.ratio[at.beta])
        diagonal *= 1 + _RELATIVE_FLOOR
        diagonal[:nx] += _PRIMAL_FLOOR * min(at.mu, 1)
        diagonal[nx:] -= _DUAL_FLOOR
        self.factors = dgetrf(system.T, overwrite_a=True)[:2]

        self.residual = primal[at.alpha] - primal[at.beta]
        self.weighted_u = hinges.weight * dual[at.beta]
        self.v_error = form.cost_v - y @ form.V - dual[at.v]
        self.row_error = form.rhs + form.V @ (theta * self.v_error)
        self.row_error[:joint] -= form.C_joint @ x
        self.row_error[joint:] -= form.C_single @ at.t

    def direction(self, target: Vector | None) -> tuple[Vector, Vector, Vector]:
        """The step that takes each product ``primal * dual`` to ``target * dual``, or to zero."""
        at, form, hinges, plane = self.at, self.at.form, self.at.hinges, self.at.plane
        nx, joint = len(at.x), len(form.C_joint)
        pull, error = self.residual, self.row_error.copy()
        if at.curvature is not None:
            target = self._damped(target)
        if target is None:
            error[at.priced] += hinges.by_subtotal(self.share * pull)
        else:
            pull = pull - target[at.alpha] + target[at.beta]
            error -= form.V @ (at.barrier * target[at.v])
            error[at.priced] += hinges.by_subtotal(self.share * pull + target[at.alpha])
        right = np.concatenate([self.x_error, -error[:joint]])
        pulls = hinges.by_row(self.weighted_u + self.stiffness * pull)
        right[plane] += pulls.astype(self.Z.dtype, copy=False) @ self.Z
        right[plane] += (at.y[joint:] + self.single * error[joint:]) @ form.C_single
        solved = dgetrs(*self.factors, right)[0]
        dx = solved[:nx]
        single = self.single * (error[joint:] - form.C_single @ dx[plane])
        dy = np.concatenate([solved[nx:], single])

        d_price = dy.take(hinges.subtotal)
        du = (pull - hinges.spread(hinges.Z @ dx[plane])) * self.inverse + self.share * d_price
        change = np.empty_like(at.pairs)
        np.concatenate([d_price - du, du, self.v_error - dy @ form.V], out=change[1])
        aim = -at.pairs[0] if target is None else target - at.pairs[0]
        np.subtract(aim, self.ratio * change[1], out=change[0])
        if at.curvature is not None:
            change[1, at.alpha] += at.curvature * change[0, at.alpha] + self.s_error
        return dx, dy, change

    def _damped(self, target: Vector | None) -> Vector:
        """The target at which a linear hinge would take the step of one that is also squared."""
        at, (primal, _) = self.at, self.at.pairs
        target = np.zeros_like(primal) if target is None else target.copy()
        step = self.damping * (target[at.alpha] - primal[at.alpha])
        target[at.alpha] = primal[at.alpha] + step - self.ratio[at.alpha] * self.s_error
        return target

    def inverse_hessian(self) -> Vector:
        """That of the barrier, in the plane."""
        size = len(self.at.t)
        return dgetrs(*self.factors, np.eye(len(self.factors[1]), size))[0][:size]

    def random_moves(self, count: int) -> Vector:
        """Steps of the plane whose covariance is the inverse of the barrier's Hessian.

        That Hessian's ellipsoid, Dikin's, has the shape of the set of nearly optimal points.
        """
        at, form, random = self.at, self.at.form, np.random.default_rng(0)

        def noise(variance: Vector) -> Vector:
            return np.sqrt(variance) * random.standard_normal((count, len(variance)))

        right = np.zeros((count, len(self.factors[1])))
        right[:, at.plane] = noise(at.hinges.by_row(self.stiffness)) @ at.hinges.Z
        right[:, at.plane] += noise(self.single) @ form.C_single
        right[:, at.plane] += noise(np.full(len(at.t), _PRIMAL_FLOOR * min(at.mu, 1)))
        right[:, len(at.x) :] = noise(at.barrier * self.ratio[at.v]) @ form.V_joint.T
        return dgetrs(*self.factors, right.T)[0][at.plane].T
