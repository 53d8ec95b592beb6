"""Kernels: a plane in Nystroem features is a curved boundary in the user's columns.

scikit-learn is loaded only once a kernel is fitted or scored.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, Literal, NoReturn, get_args

import numpy as np
from numpy.typing import NDArray

import mclp_formulations
from mclp.encoding.cells import Floats
from mclp.encoding.encoder import Scorer
from mclp.encoding.matrices import allocate, is_sparse
from mclp.encoding.typed import TypedColumns
from mclp.errors import InputError
from mclp.estimators.plane import Plane
from mclp.grades import Graded
from mclp.solving.limits import MAX_COLUMNS
from mclp_formulations.features import Feature, suggest

KernelName = Literal["rbf", "laplacian", "poly", "polynomial", "sigmoid", "cosine", "linear"]

_LANDMARKS = 500
# The penalty is on standardised features, and they share one row's variance between them. So l2
# has to grow with their number, to stay the same penalty on the function that they make.
_RIDGE = 3.0
_MAX_DEGREE = 10
_DEPENDENT = 1e-3  # a landmark adds nothing if so small a share of its kernel values is new
_BLOCK_CELLS = 1 << 19  # of rows or of kernel values at a time, so that they stay in the cache


@dataclass(frozen=True, eq=False)
class KernelMap:
    """A fitted kernel. ``landmarks`` are encoded training rows, in the user's units.

    Rows are compared after taking off ``centre`` and dividing by ``spread``; a feature with no
    spread has no part. Their kernel values times ``whitening`` are their Nystroem features. A
    saved model has no ``whitening``, since its plane is over the kernel values themselves.
    """

    name: KernelName
    gamma: float
    degree: int
    centre: Floats
    spread: Floats
    landmarks: Floats
    whitening: Floats | None = None

    @property
    def features(self) -> tuple[Feature, ...]:
        names = (f"landmark {k + 1}" for k in range(len(self.landmarks)))
        return tuple(Feature(name, name) for name in names)

    @property
    def scorer(self) -> Scorer:
        return Scorer(self.spread > 0, compact=True)

    def standardised(self, A: Any) -> Floats:
        factor = np.divide(1, self.spread, np.zeros(len(self.spread)), where=self.spread > 0)
        return (_dense(A) - self.centre) * factor

    def transform(self, A: Any) -> Floats:
        """The Nystroem features of encoded rows."""
        assert self.whitening is not None
        out = allocate(A.shape[0], len(self.landmarks))
        for rows, values in self._values(A):
            out[rows] = values @ self.whitening
        return out

    def over_values(self, plane: Plane) -> Plane:
        """A plane in the features as one in the kernel values, which is far quicker to score."""
        return plane if self.whitening is None else plane._replace(coef=self.whitening @ plane.coef)

    def score(self, plane: Plane, A: Any) -> Floats:
        plane, out = self.over_values(plane), np.empty(A.shape[0])
        for rows, values in self._values(A):
            out[rows] = plane.score(values)
        return out

    def independent(self) -> KernelMap:
        """Without the landmarks that the others all but span, by a pivoted QR factorisation."""
        from scipy.linalg import qr

        values = np.vstack([values for _, values in self._values(self.landmarks)])
        triangle, order = qr(values, mode="r", pivoting=True)
        size = np.abs(triangle.diagonal())
        return replace(self, landmarks=self.landmarks[order[size >= _DEPENDENT * size[0]]])

    def whitened(self) -> KernelMap:
        from sklearn.kernel_approximation import Nystroem

        count, settings = len(self.landmarks), {"gamma": self.gamma, "degree": self.degree}
        nystroem = Nystroem(self.name, n_components=count, random_state=0, **settings)
        with _finite():
            nystroem.fit(self.standardised(self.landmarks))
        landmarks = self.landmarks[nystroem.component_indices_]
        return replace(self, landmarks=landmarks, whitening=nystroem.normalization_.T)

    def _values(self, A: Any) -> Iterator[tuple[slice, Floats]]:
        from sklearn.metrics.pairwise import pairwise_kernels

        landmarks = self.standardised(self.landmarks)
        settings = {"filter_params": True, "gamma": self.gamma, "degree": self.degree}
        for rows in _blocks(A.shape[0], max(landmarks.shape)):
            with _finite():
                values = pairwise_kernels(
                    self.standardised(A[rows]), landmarks, self.name, **settings
                )
            yield rows, values


@dataclass(frozen=True)
class Kernel:
    """A kernel's settings, as ``MCLPClassifier`` takes them."""

    name: Any
    gamma: float | None
    degree: int
    landmarks: int | None

    @property
    def formulation(self) -> Any:
        """The default under a kernel. Squared overlap bears a poor choice of ``l2`` best."""
        l2 = _RIDGE * self._count if isinstance(self._count, Integral) else 0  # fit refuses others
        return mclp_formulations.MCQP(l2=max(l2, 0), class_weight="balanced")

    def check(self, constraints: Sequence[Any], lazy: bool) -> None:
        """Refuse what no kernel can do, before the data is read."""
        from mclp_formulations.base import require_number

        if self.name not in (known := get_args(KernelName)):
            raise InputError(f"There is no kernel {self.name!r}. {suggest(self.name, known)}")
        if self.gamma is not None:
            require_number("gamma", self.gamma, above=0)
        _require_count("degree", self.degree, _MAX_DEGREE)
        _require_count("landmarks", self._count, MAX_COLUMNS)
        if constraints:
            raise InputError(
                "A kernel mixes all the columns, so side constraints cannot hold under it. For "
                "curves that obey them, fit a scorecard. To keep a column out of the score, leave "
                "it out of the data."
            )
        if lazy:
            raise InputError(
                "A kernel is fitted in memory, not on Dask or a folder of files. Fit it to a "
                "sample of the rows; the model then scores data of any size."
            )

    def fit(
        self, A: Any, labels: Graded, features: Sequence[Feature], formulation: Any
    ) -> tuple[KernelMap, Floats]:
        """The kernel of some encoded rows, and their Nystroem features."""
        from mclp.solving.data.problem import Problem

        if A.shape[1] > MAX_COLUMNS:
            raise InputError(
                f"The data has {A.shape[1]:,} columns, and the limit under a kernel is "
                f"{MAX_COLUMNS:,}. Reduce them first, or fit without a kernel."
            )
        moments = Problem(A, labels, features=features).moments
        weight = np.ones(A.shape[0]) if labels.weight is None else labels.weight
        fitted = KernelMap(self.name, 1.0, int(self.degree), moments.mean, moments.spread, A[:0])

        # One pass gives each row's squared length, and a key that tells different rows apart.
        direction, squares, keys = _random().normal(size=A.shape[1]), [], []
        for rows in _blocks(*A.shape):
            block = np.ascontiguousarray(fitted.standardised(A[rows]))
            squares.append(np.einsum("ij,ij->i", block, block))
            keys.append(np.einsum("ij,j->i", block, direction))
        variance = np.average(np.concatenate(squares), weights=weight)
        gamma = float(self.gamma or 1 / (variance or 1))

        landmarks = _dense(A[_draw(np.concatenate(keys), weight, self._count)]).astype(np.float64)
        fitted = replace(fitted, gamma=gamma, landmarks=landmarks)
        # Only a ridge penalty bears features that nearly repeat one another.
        fitted = (fitted if getattr(formulation, "l2", 0) else fitted.independent()).whitened()
        return fitted, fitted.transform(A)

    @property
    def _count(self) -> int:
        return _LANDMARKS if self.landmarks is None else self.landmarks


class MixedColumns(TypedColumns):
    """The columns behind a kernel. One that a total read could not be kept out of the score."""

    def __getitem__(self, name: str) -> NoReturn:
        raise InputError(
            f"The formulation reads the column {name!r}, which a kernel would mix into the score. "
            "Leave that column out of the data, and give any costs as sample weights."
        )


def _draw(keys: Floats, weight: Floats, count: int) -> NDArray[np.intp]:
    """Distinct rows, each with a chance in proportion to its weight (Efraimidis and Spirakis).

    They are drawn in the order of their keys, so the order of the rows does not matter, and a
    weight of 2 is the row written twice.
    """
    rows = np.flatnonzero(weight)
    _, first, distinct = np.unique(keys[rows], return_index=True, return_inverse=True)
    waits = _random().exponential(size=len(first)) / np.bincount(distinct, weight[rows])
    return rows[first[np.argsort(waits)[:count]]]


@contextmanager
def _finite() -> Iterator[None]:
    try:
        with np.errstate(over="raise"):
            yield
    except FloatingPointError:
        raise InputError(
            "The kernel's values overflow. Lower gamma or degree, or look for a huge cell."
        ) from None


def _random() -> np.random.Generator:
    return np.random.default_rng(0)


def _blocks(rows: int, width: int) -> Iterator[slice]:
    step = _BLOCK_CELLS // width + 1
    return (slice(start, start + step) for start in range(0, rows, step))


def _dense(A: Any) -> Floats:
    return A.toarray() if is_sparse(A) else A


def _require_count(name: str, value: Any, most: int) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or not 1 <= int(value) <= most:
        raise InputError(f"{name} must be a whole number from 1 to {most:,}, not {value!r}.")
