"""Every kind of data, formulation and backend, against the default on continuous data.

python -m benchmarks.width [kinds] [shapes] [features]
"""

import sys
from functools import partial

import numpy as np
import pandas as pd
import pyomo.environ as pyo
from scipy import sparse

import mclp
from benchmarks.timing import median_ratio, median_seconds, peak_bytes
from mclp.datasets import make_synthetic_credit
from mclp_formulations import FORMULATIONS
from mclp_formulations.registry import MIXED_INTEGER

make = partial(make_synthetic_credit, seed=21)


class Capped(mclp.Formulation):
    """The model of docs/2-research/your-own.md."""

    def declare(self, model: pyo.ConcreteModel, data: object) -> None:
        bad, good = model.class_overlap["bad"], model.class_overlap["good"]
        model.capped = pyo.Constraint(expr=bad <= 0.5 * data.class_total["bad"])
        model.cost = pyo.Objective(expr=good + mclp.penalty(model, data, 0.1))


def fit(A: object, y: np.ndarray, **parameters: object) -> None:
    try:
        mclp.MCLPClassifier(**parameters).fit(A, y)
    except mclp.CollapsedError:
        return  # solved all the same


def seconds(A: object, y: np.ndarray, **parameters: object) -> float:
    return median_seconds(partial(fit, A, y, **parameters), repeats=5, budget=3)


def variants(rows: int, columns: int) -> dict[str, tuple[object, np.ndarray]]:
    A, y = make(rows, columns, kind="continuous")
    random, third = np.random.default_rng(1), columns // 3
    heavy, rare, order = A.copy(), A.copy(), y.argsort()
    heavy[:, :third] *= random.standard_t(1.5, (rows, third))
    rare[:, :third] = random.random((rows, third)) < 10 / rows
    binary, flags = make(rows, columns, kind="binary")
    tied = 2 * binary[:, 0] + 2 * binary[:, 1] + random.logistic(size=rows) > 2.5
    frame = pd.DataFrame(A[:, :-4]).rename(columns=str)
    frame["0"] = frame["0"].mask(random.random(rows) < 0.1)
    frame["text"] = pd.cut(A[:, -1], [-np.inf, -1, 1, np.inf], labels=list("abc")).astype(str)
    return {
        "continuous": (A, y),
        "all binary": (binary, flags),
        "binary, heavily tied": (binary, tied),
        "0.1% positives": make(rows, columns, kind="continuous", positive_share=0.001),
        "sorted by label": (A[order], y[order]),
        "heavy tails": (heavy, y),
        "rare categories": (rare, y),
        "no signal": (A, random.permutation(y)),
        "separable": (A, A[:, 0] + A[:, 1] > 1.5),
        "sparse": (sparse.csr_array(np.where(A > 1.5, A, 0)), y),
        "float32": (A.astype(np.float32), y),
        "column-major": (np.asfortranarray(A), y),
        "raw DataFrame": (frame, y),
    }


def kinds() -> None:
    """Times as multiples of the default on continuous data, which is the first row, in ms."""
    table = {}
    for rows, columns in [(300, 20), (3744, 66), (200_000, 40)]:
        data = variants(rows, columns)
        times = {name: seconds(*pair) for name, pair in data.items()}
        for name, formulation in FORMULATIONS.items():
            if name not in ("weighted-m2", *MIXED_INTEGER):
                times[name] = seconds(*data["continuous"], formulation=formulation)
        for solver in ("glpk", "cbc"):
            times[solver] = seconds(*data["continuous"], solver=solver)
        base = times.pop("continuous")
        ratios = {name: value / base for name, value in times.items()}
        table[f"{rows:,} x {columns}"] = {"continuous, ms": 1000 * base, **ratios}
    print(pd.DataFrame(table).round(1).to_string())


def shapes() -> None:
    sizes = [(10_000, 66), (100_000, 66), (1_000_000, 66), (10_000_000, 20), (1_000_000, 20)]
    for rows, columns in [*sizes, (5000, 500), (50_000, 500), (300, 2000), (10_000, 2000)]:
        A, y = make(rows, columns)
        megabytes = peak_bytes(partial(fit, A, y)) / 1e6
        print(f"{rows:,} x {columns}: {seconds(A, y):.3g} s, {megabytes:.0f} MB more", flush=True)


def features() -> None:
    A, y = make(200_000, 66)
    base, monotone = seconds(A, y), [mclp.Monotone(j, "rises") for j in range(10)]
    print(f"A user's formulation: {seconds(A, y, formulation=Capped()) / base:.2f} fits")
    print(f"Ten Monotone constraints: {seconds(A, y, constraints=monotone) / base:.2f} fits")
    A, y = make(3744, 66)
    trace = partial(mclp.frontier, mclp.WeightedM2(), A, y, points=20)
    fits = median_ratio(trace, partial(mclp.MCLPClassifier().fit, A, y))
    print(f"A 20-point frontier: {median_seconds(trace):.3g} s, {fits:.1f} fits")


if __name__ == "__main__":
    for part in (kinds, shapes, features):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
