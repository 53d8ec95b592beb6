"""The first pass: each column's means and spread, from sums over blocks."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from mclp.errors import InputError
from mclp.solving.arrays import centred, dense
from mclp.solving.data.blocks import Block, Source
from mclp_formulations.data import Vector

_TOO_SMALL = 1e-150  # its square is near the least number that double precision holds
_WILD = 1e-9  # usual deviations below this share of the spread are lost in a solver's tolerance
# A column's origin is the median of five rows spaced by weight, and its usual deviation the upper
# third of about this many.
_ORIGIN_PLACES, _USUAL_ROWS = np.linspace(0.1, 0.9, 5), 15
_USUAL_DEVIATIONS = 5  # a spread beyond so many of those is the work of outliers
# A row is far out beyond this many times the usual squared distance, and beyond this quantile of
# about so many rows.
_FAR, _FAR_QUANTILE, _QUANTILE_ROWS = 10, 0.98, 500
_REACH = 0.25, 1e4
_ROWS_TO_RULE_OUT = 24  # in which nearly every column of many values shows a third one
_FULL = 0.99  # a squared mean, over the mean square
_PIECE_CELLS, _LEAST_PIECE = 2**17, 256


class _BlockMoments(NamedTuple):
    """A block's sums. They are taken about a typical value, so large offsets lose no digits."""

    stored: int
    origin: Vector
    weight: Vector  # by class
    first: Vector  # by class and column
    second: Vector  # of squared deviations from the block's mean
    usual: Vector  # a usual deviation from the origin, in a few rows
    values: Vector  # the least and greatest of a column with at most two values, else NaN


@dataclass(frozen=True)
class Moments:
    """``origin`` is a typical value, and ``class_offset`` each class's means less that.

    A ``wild`` column's usual variation is lost in double precision beside its outliers.
    ``stored`` counts the cells, which for sparse rows are fewer than rows times columns.
    """

    class_weight: Vector
    origin: Vector
    mean: Vector
    class_offset: Vector
    spread: Vector
    wild: NDArray[np.bool_]
    stored: int


def measure_moments(source: Source, names: Sequence[str]) -> Moments:
    parts = source.map(_block_moments)
    stored, origins, weights, firsts, seconds, usual, values = map(
        np.array, zip(*parts, strict=True)
    )
    finite = np.isfinite(seconds).all(axis=0)
    if not finite.all():
        raise InputError(
            f"Column {names[int(finite.argmin())]!r} holds NaN, an infinite value (inf) or one too "
            "large to square."
        )
    used = weights.any(axis=1)
    origins, weights, firsts, values = origins[used], weights[used], firsts[used], values[used]
    block_weight, class_weight = weights.sum(axis=1), weights.sum(axis=0)
    origin = origins[block_weight.argmax()]
    firsts = firsts + weights[:, :, None] * (origins - origin)[:, None, :]
    offset = firsts.sum(axis=(0, 1)) / class_weight.sum()

    # Chan's rule: the variance within the blocks, and that between them.
    between = block_weight @ (firsts.sum(axis=1) / block_weight[:, None] - offset) ** 2
    deviation = np.sqrt((seconds.sum(axis=0) + between) / class_weight.sum())
    low, high = _two_values(values.reshape(-1, len(origin)).T)
    class_offset = firsts.sum(axis=0) / class_weight[:, None]
    spread = np.where(np.isnan(low), deviation, (high - low) / 2)
    if (tiny := (spread < _TOO_SMALL) & (low != high)).any():
        raise InputError(f"Column {names[tiny.argmax()]!r} is too small to square. Rescale it.")
    usual = np.median(usual, axis=0)
    wild = (usual > 0) & (usual < _WILD * spread)
    return Moments(class_weight, origin, origin + offset, class_offset, spread, wild, stored.sum())


def extent(source: Source) -> tuple[Vector, Vector]:
    """A pass: the least and the greatest value of each column, in the rows that have weight."""
    parts = np.vstack(source.map(_block_extent))
    return parts.min(axis=0), parts.max(axis=0)


def _block_extent(block: Block) -> Vector:
    A = block.A if block.sample_weight is None else block.A[block.sample_weight > 0]
    if not A.shape[0]:
        return np.empty((0, A.shape[1]))
    return np.array([dense(A.min(axis=0)), dense(A.max(axis=0))], dtype=np.float64)


def row_reach(block: Block) -> Vector:
    """How far each row's score moves for a given move of the plane; about 1 for a typical row.

    It is large for outliers and for rows in a rare category, on which the optimum leans most.
    """
    if block.reach is None:
        _block_moments(block)
    assert block.reach is not None
    return block.reach


@np.errstate(all="ignore")  # values that are not finite are reported from the sums
def _block_moments(block: Block) -> _BlockMoments:
    by_class, weight = block.weight_by_class(), block.weight()
    measure = _of_sparse if sparse.issparse(block.A) else _of_dense
    found, distance = measure(block.A, by_class, weight)
    # Only a few rows may count as far out, or the samples that favour them would be no samples.
    some = np.sort(distance[:: len(block) // _QUANTILE_ROWS + 1])
    far = max(_FAR * block.A.shape[1], some[int(_FAR_QUANTILE * len(some))])
    typical = np.minimum(distance, far) @ weight / (weight.sum() or 1.0)
    block.reach = np.sqrt((1 + distance) / (1 + typical)).clip(*_REACH)
    return found._replace(second=np.maximum(found.second, 0))


def _of_sparse(A: Any, by_class: Vector, weight: Vector) -> tuple[_BlockMoments, Vector]:
    """Also each row's squared distance from the others, in spreads."""
    total, zeros = weight.sum() or 1.0, np.zeros(A.shape[1])
    mean = weight @ A / total
    # Only a column with hardly a zero can lie so far out that it has to be centred.
    origin = mean * (mean**2 > _FULL * (weight @ A.power(2)) / total)
    squares = centred(A, origin).copy()
    first = by_class @ squares
    mean = first.sum(axis=0) / total
    squares.data = (squares.data - mean[squares.indices]) ** 2
    filled = np.bincount(squares.indices, weight.repeat(np.diff(squares.indptr)), len(zeros))
    second = weight @ squares + mean**2 * np.maximum(total - filled, 0)
    values = np.full((2, len(zeros)), np.nan)
    if weight.any():
        values = _sparse_values(A if weight.all() else A[weight > 0])
    found = _BlockMoments(A.size, origin, by_class.sum(axis=1), first, second, zeros, values)
    return found, squares @ _inverse(second / total)


def _of_dense(A: Any, by_class: Vector, weight: Vector) -> tuple[_BlockMoments, Vector]:
    """Likewise, in pieces that are read from memory once, and from the nearest cache after that.

    A piece's distances go by the variance of the rows up to its end.
    """
    (rows, columns), seen = A.shape, weight.cumsum()
    spaced = np.searchsorted(seen, (seen[-1] or 1.0) * _ORIGIN_PLACES)
    origin = np.sort(A[np.minimum(spaced, rows - 1)], axis=0)[2].astype(float)
    few = np.sort(np.abs(A[:: rows // _USUAL_ROWS + 1] - origin), axis=0)
    usual, counted = few[len(few) * 2 // 3], np.flatnonzero(weight > 0)
    most, values = _most_variance(A, origin, usual), np.full((2, columns), np.nan)
    if len(counted):
        values = _two_values(A[counted[:_ROWS_TO_RULE_OUT]].T)
    two = np.flatnonzero(~np.isnan(values[0]))
    of_two, distance = np.empty((len(two), rows), A.dtype), np.empty(rows)
    first, squared = np.zeros((len(by_class), columns)), np.zeros(columns)
    length = max(_PIECE_CELLS // columns, _LEAST_PIECE)
    for start in range(0, rows, length):
        piece = slice(start, start + length)
        squares, of_two[:, piece] = A[piece] - origin, A[piece].T[two]
        first += [np.dot(own, squares) for own in by_class[:, piece]]
        squared += np.dot(weight[piece], np.square(squares, out=squares))
        total = seen[piece][-1] or 1.0
        second = squared - first.sum(axis=0) ** 2 / total
        distance[piece] = np.dot(squares, _inverse(np.minimum(second / total, most)))
    if len(two):
        values[:, two] = _two_values(of_two if len(counted) == rows else of_two[:, counted])
    found = _BlockMoments(A.size, origin, by_class.sum(axis=1), first, second, usual, values)
    return found, distance


def _inverse(variance: Vector) -> Vector:
    return np.where(variance > 0, 1 / variance, 0)


def _most_variance(A: Any, origin: Vector, usual: Vector) -> Vector:
    """Outliers inflate a variance until rows that are merely far out look typical.

    A column that is mostly at its origin is judged by the middle one of its other values.
    """
    typical = np.where(usual > 0, usual**2, np.inf)
    if len(mostly := np.flatnonzero(usual == 0)):
        some = np.sort((A[:: len(A) // _QUANTILE_ROWS + 1, mostly] - origin[mostly]) ** 2, axis=0)
        others = np.count_nonzero(some, axis=0)
        middle = some[-1 - others // 2, np.arange(len(mostly))]
        typical[mostly] = np.where(others > 2, middle * others / len(some), np.inf)
    return _USUAL_DEVIATIONS**2 * typical


def _sparse_values(A: sparse.csr_array) -> Vector:
    low, high = A.min(axis=0).toarray(), A.max(axis=0).toarray()
    between = (A.data != low[A.indices]) & (A.data != high[A.indices])
    many = np.bincount(A.indices[between], minlength=A.shape[1]) > 0
    has_empty = np.bincount(A.indices, minlength=A.shape[1]) < A.shape[0]
    return np.where(many | (has_empty & (low < 0) & (high > 0)), np.nan, [low, high])


def _two_values(columns: Vector) -> Vector:
    """The least and greatest entry of each row here, or NaN where it has a third value."""
    low, high = columns.min(axis=1, keepdims=True), columns.max(axis=1, keepdims=True)
    two = ((columns == low) | (columns == high)).all(axis=1)
    return np.where(two, np.array([low[:, 0], high[:, 0]], dtype=np.float64), np.nan)
