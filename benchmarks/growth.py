"""How each feature's time and memory grow with the rows, in Python and as a command.

    python -m benchmarks.growth [--rows N ...] [--commands] [FEATURE ...]

The data is a table of 20 columns. Its extra memory is given for the most rows, as a multiple of
the table's own. A command reads a CSV file, and its time includes its start.
"""

import argparse
import shlex
import tempfile
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import mclp
from benchmarks import recipes
from benchmarks.timing import median_seconds, peak_bytes, run_mclp
from mclp import MCLPClassifier, ScorecardClassifier, WeightedM2

COLUMNS = 20
GRADES = [0, 1, 2, 3]


class Data(NamedTuple):
    X: pd.DataFrame
    y: np.ndarray
    grade: np.ndarray

    @classmethod
    def of(cls, rows: int) -> Data:
        A, y = mclp.datasets.make_synthetic_credit(rows, COLUMNS, seed=29)
        X, random = pd.DataFrame(A).add_prefix("x"), np.random.default_rng(rows)
        latent = X.rank(pct=True) @ np.linspace(-1, 1, COLUMNS) + random.normal(size=rows)
        return cls(X, y, pd.qcut(latent, len(GRADES), labels=False).to_numpy())


class Feature(NamedTuple):
    """``command`` follows ``mclp``, with DATA for the file and its target."""

    run: Callable[[Data], Any]
    command: str | None = None


def fit(model: Any, command: str | None = None) -> Feature:
    return Feature(lambda data: model.fit(data.X, data.y), command and f"fit DATA {command}")


def recipe(name: str) -> Feature:
    def run(data: Data) -> Any:
        X = data.X.assign(**recipes.row_values(len(data.y))) if name == "costs" else data.X
        return MCLPClassifier(**recipes.model(name)).fit(X, data.y)

    return Feature(run)


def linear(*constraints: Any, command: str) -> Feature:
    return fit(MCLPClassifier(constraints=constraints), command)


FEATURES = {
    "default": fit(MCLPClassifier(), "--formulation weighted-m2"),
    "costs": recipe("costs"),
    "cvar": recipe("cvar"),
    "mcqp": fit(MCLPClassifier(mclp.MCQP()), "--formulation mcqp"),
    "ridge": fit(MCLPClassifier(WeightedM2(l2=1)), "--param l2=1"),
    "ordered": Feature(
        lambda data: mclp.OrdinalClassifier(order=GRADES).fit(data.X, data.grade),
        "fit data.csv --target grade --ignore y --order 0,1,2,3",
    ),
    "kernel": fit(MCLPClassifier(kernel="rbf"), "--kernel rbf"),
    "monotone": linear(mclp.Monotone("x0", "rises"), command="--monotone x0=rises"),
    "rule": linear(
        mclp.Knowledge({"x0": (2, None)}, 1, price=1), command="--rule 'x0>=2 -> 1' --rule-price 1"
    ),
    "best-3": linear(mclp.MaxFeatures(3), command="--max-features 3"),
    "path": Feature(lambda d: mclp.path(WeightedM2(), "l1", [0.03, 0.1, 0.3, 1, 3], d.X, d.y)),
    "frontier": Feature(lambda d: mclp.frontier(WeightedM2(), d.X, d.y), "frontier DATA"),
    "scorecard": fit(ScorecardClassifier(), "--scorecard"),
    "pairs": fit(ScorecardClassifier(interactions="auto"), "--scorecard --interactions auto"),
    "bins": fit(ScorecardClassifier(shape="bins"), "--scorecard --shape bins"),
    "screen": Feature(lambda data: mclp.screen(data.X, data.y), "screen DATA"),
}


def in_python(feature: Feature, every: list[Data]) -> list[str]:
    cells = [f"{median_seconds(partial(feature.run, data), 3, 8):.2g}" for data in every]
    extra = peak_bytes(partial(feature.run, every[-1])) / every[-1].X.memory_usage().sum()
    return [*cells, f"{extra:.1f}"]


def as_command(feature: Feature, folders: list[Path]) -> list[str]:
    if feature.command is None:
        return [""] * len(folders)
    words = shlex.split(feature.command.replace("DATA", "data.csv --target y --ignore grade"))
    runs = (partial(run_mclp, *words, cwd=folder) for folder in folders)
    return [f"{median_seconds(run, 1, 5):.2g}" for run in runs]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("features", nargs="*", choices=FEATURES)
    parser.add_argument("--rows", nargs="+", type=int, default=[10_000, 100_000, 1_000_000])
    parser.add_argument("--commands", action="store_true", help="time the commands instead")
    given = parser.parse_args()
    warnings.simplefilter("ignore", mclp.DataWarning)
    every = list(map(Data.of, given.rows))
    with tempfile.TemporaryDirectory() as home:
        folders = [Path(home, str(rows)) for rows in given.rows]
        for folder, data in zip(folders, every, strict=True) if given.commands else ():
            folder.mkdir()
            table = data.X.round(4).assign(y=data.y, grade=data.grade)
            table.to_csv(folder / "data.csv", index=False)
        for name in given.features or FEATURES:
            feature = FEATURES[name]
            cells = as_command(feature, folders) if given.commands else in_python(feature, every)
            print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
