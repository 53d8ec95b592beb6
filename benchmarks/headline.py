"""A whole default fit beside its peers, in one run.

    python -m benchmarks.headline [PLOT.png]

It needs cvxpy, and R with quantreg. Each peer is timed at each of its settings, the best is
shown, and every exact peer's objective is checked against ours.
"""

import sys
from collections.abc import Callable
from functools import partial

import numpy as np

import mclp
from benchmarks import peers, real_sets
from benchmarks.timing import median_seconds, peak_bytes
from mclp.datasets import make_synthetic_credit
from mclp.reports import style

Data = tuple[np.ndarray, np.ndarray]
Timed = dict[str, float]


def fit(A: np.ndarray, y: np.ndarray) -> float:
    return mclp.MCLPClassifier().fit(A, y).solution_.objective


def agree(objective: float, data: Data) -> None:
    if not np.isclose(objective, fit(*data), rtol=1e-6, atol=0):
        raise SystemExit(f"A peer reached {objective}, and mclp {fit(*data)}.")


def exact(peer: Callable[..., float], settings: list[str], data: Data) -> Timed:
    def run(setting: str) -> None:
        objectives.append(peer(*data, setting))

    objectives: list[float] = []
    seconds = {setting: median_seconds(partial(run, setting), 3, 15) for setting in settings}
    agree(max(objectives), data)
    agree(min(objectives), data)
    return seconds


def quantreg(data: Data) -> Timed:
    seconds = {}
    for method in ("fnb", "pfn"):
        seconds[method], objective = peers.quantreg(*data, method, 7 if len(data[1]) < 1e5 else 1)
        agree(objective, data)
    return seconds


def logistic(data: Data) -> Timed:
    solvers = ("lbfgs", "newton-cholesky", "newton-cg")
    return {name: median_seconds(partial(peers.logistic, *data, name), 5, 10) for name in solvers}


pyomo = partial(exact, peers.pyomo_row_by_row, ["ipm", "simplex"])
clarabel = partial(exact, peers.cvxpy_clarabel, ["faer", "qdldl"])


def compare(label: str, data: Data, rivals: dict[str, Callable[[Data], Timed]]) -> Timed:
    best = {}
    for name, rival in rivals.items():
        seconds = rival(data)
        best[name], best["mclp"] = min(seconds.values()), median_seconds(partial(fit, *data), 31, 5)
        tried = ", ".join(f"{setting} {value:.3g}" for setting, value in seconds.items())
        ratio = best[name] / best["mclp"]
        print(f"| {label} | {best['mclp']:.3g} | {name} | {tried} | {ratio:.3g} |", flush=True)
    return best


def plot(times: dict[int, Timed], path: str) -> None:
    ax = style.axes(size=(6.8, 4.2))
    names = sorted({name for row in times.values() for name in row}, key=lambda n: (n != "mclp", n))
    for number, name in enumerate(names):
        points = sorted((rows, row[name]) for rows, row in times.items() if name in row)
        ax.plot(*zip(*points, strict=True), marker="o", label=name, **style.line_style(number))
    ax.set(xscale="log", yscale="log")
    style.finish(ax, "A whole fit, 66 columns", "Rows", "Seconds", "lower right")
    ax.figure.savefig(path, dpi=100)


def main(picture: str | None = None) -> None:
    X, labels = real_sets.load("taiwan")
    A, y = np.ascontiguousarray(X, dtype=float), labels.to_numpy()
    random = np.random.default_rng(0)
    drawn = random.integers(len(y), size=1_000_000)
    noisy = A[drawn] + 0.05 * A.std(axis=0) * random.normal(size=(len(drawn), A.shape[1]))
    R, LR = {"R quantreg": quantreg}, {"Logistic regression": logistic}
    slow = {"Pyomo + HiGHS": pyomo, "cvxpy + Clarabel": clarabel}

    print("| Input | mclp, s | Peer | Its settings, s | Times faster |\n|---|---|---|---|---|")
    compare("taiwan, 30,000 x 23", (A, y), R | LR)
    compare("taiwan with noise, 1,000,000 x 23", (noisy, y[drawn]), LR)
    times = {}
    for rows in (1000, 3744, 10_000, 100_000, 1_000_000):
        data = make_synthetic_credit(rows, 66, seed=11)
        times[rows] = compare(f"{rows:,} x 66", data, (slow if rows < 5000 else {}) | R | LR)
    one_pass = median_seconds(partial(np.dot, data[0], np.ones(66)))
    print(f"\nAt a million rows a fit takes {times[rows]['mclp'] / one_pass:.0f} products A @ x,")
    print(f"and {peak_bytes(partial(fit, *data)) / data[0].nbytes:.0%} of the input's memory more.")
    if picture:
        plot(times, picture)


if __name__ == "__main__":
    main(*sys.argv[1:])
