"""The data sets of a suite, each split once into training and held-out rows."""

import hashlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from sklearn.model_selection import train_test_split

from mclp.datasets import load_german, make_synthetic_credit
from mclp.encoding import Encoder
from mclp.errors import InputError
from mclp.files.dataset import Dataset, read_dataset
from mclp.reading import ReadOptions


class Split(NamedTuple):
    """Encoded rows, with labels that are true for the positive class."""

    A: Any
    y: np.ndarray
    A_test: Any
    y_test: np.ndarray


@dataclass(frozen=True)
class Synthetic:
    rows: int
    columns: int
    kind: Any

    def split(self, seed: int, test_share: float) -> Split:
        """``rows`` is the size that is solved. The held-out rows are a further draw."""
        A, y = make_synthetic_credit(self.rows, self.columns, kind=self.kind, seed=seed)
        held_out = round(self.rows * test_share / (1 - test_share))
        if held_out < 2:
            return Split(A, y == 1, None, y[:0])
        test = make_synthetic_credit(held_out, self.columns, kind=self.kind, seed=seed, part=1)
        return Split(A, y == 1, test[0], test[1] == 1)

    def whole(self, seed: int) -> Any:
        """Unsplit and not encoded, as ``compare_across`` takes it."""
        return make_synthetic_credit(self.rows, self.columns, kind=self.kind, seed=seed)


@dataclass(frozen=True)
class German:
    def split(self, seed: int, test_share: float) -> Split:
        X, y = load_german()
        return _encoded(X, (y == "bad").to_numpy(), seed, test_share)

    def whole(self, seed: int) -> Any:
        return load_german()


@dataclass(frozen=True)
class File:
    """Its ``repr`` is its identity: the content and how it is read, but not where it lies."""

    path: Path = field(repr=False)
    digest: str
    target: str
    positive: Any
    ignore: tuple[str, ...]
    reading: ReadOptions

    def whole(self, seed: int) -> Dataset:
        if file_digest(self.path) != self.digest:
            raise InputError(f"{self.path} has changed since the benchmark began.")
        return read_dataset(
            self.path, self.target, positive=self.positive, ignore=self.ignore, options=self.reading
        )

    def split(self, seed: int, test_share: float) -> Split:
        found = self.whole(seed)
        return _encoded(found.X, (found.y == found.positive).to_numpy(dtype=bool), seed, test_share)


Source = Synthetic | German | File


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _encoded(X: Any, y: np.ndarray, seed: int, test_share: float) -> Split:
    """Without fences, as solvers should meet the data's own bad scaling."""
    if not test_share:
        return Split(Encoder(fences=False).fit_transform(X), y, None, y[:0])
    X, X_test, y, y_test = train_test_split(
        X, y, test_size=test_share, stratify=y, random_state=seed
    )
    encoder = Encoder(fences=False)
    return Split(encoder.fit_transform(X), y, encoder.transform(X_test), y_test)
