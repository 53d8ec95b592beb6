"""The scorecard beside logistic regression and optbinning: accuracy on the real sets, and speed.

The exit status is 1 if it misses a target.
"""

import argparse
import json
import os
import subprocess
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss, roc_auc_score
from sklearn.model_selection import StratifiedShuffleSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import mclp
from benchmarks import real_sets
from benchmarks.timing import median_seconds
from mclp.scorecard.extent import Extent, find_piles
from mclp.scorecard.terms import Terms


def optbinning(python: str, threads: int | None = None, **request: Any) -> Any:
    command = [python, "-W", "ignore", "-m", "benchmarks.binned"]
    limit = dict.fromkeys(
        ["OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"] if threads else [], str(threads)
    )
    output = subprocess.check_output(
        command, input=json.dumps(request), text=True, env=os.environ | limit
    )
    return json.loads(output.splitlines()[-1])


def predictions(X: pd.DataFrame, y: np.ndarray, test: pd.DataFrame) -> dict[str, np.ndarray]:
    """Each model's probabilities of the test rows."""
    card = mclp.ScorecardClassifier().fit(X, y)
    A, B = card.encoder_.transform(X), card.encoder_.transform(test)
    features = card.encoder_.features_
    curves = Terms.lines(features, Extent.of(A, np.ones(len(A)), find_piles(A, features))).bent(A)
    on_curves = mclp.BalancedLogistic().fit(curves.expand(A), y)
    unweighted = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
    found = {
        "scorecard": card.predict_proba(test),
        "bins": mclp.ScorecardClassifier(shape="bins").fit(X, y).predict_proba(test),
        "logistic": mclp.BalancedLogistic().fit(A, y).predict_proba(B),
        "logistic on curves": on_curves.predict_proba(curves.expand(B)),
        "unweighted logistic": unweighted.fit(A, y).predict_proba(B),
    }
    return {name: chances[:, 1] for name, chances in found.items()}


def measure(name: str, X: pd.DataFrame, labels: pd.Series, options: Any) -> pd.DataFrame:
    """A row for each model and split."""
    y = (labels == labels.value_counts().idxmin()).to_numpy()
    splitter = StratifiedShuffleSplit(options.splits, test_size=0.3, random_state=options.seed)
    splits = [[train.tolist(), test.tolist()] for train, test in splitter.split(X, y)]
    binned = optbinning(options.optbinning, name=name, splits=splits)
    rows = []
    for (train, test), theirs in zip(splits, binned, strict=True):
        found = predictions(X.iloc[train], y[train], X.iloc[test]) | {"optbinning": theirs}
        for model, chance in found.items():
            rows.append((model, roc_auc_score(y[test], chance), brier_score_loss(y[test], chance)))
    return pd.DataFrame(rows, columns=["model", "auc", "brier"]).assign(data=name)


def accuracy(options: Any) -> Iterator[tuple[str, bool]]:
    jobs = (delayed(measure)(*one, options) for one in real_sets.load_all())
    means = pd.concat(Parallel(-1)(jobs)).groupby(["data", "model"], sort=False).mean()
    auc, brier = means.auc.unstack(sort=False), means.brier.unstack(sort=False).mean()
    table = auc.map("{:.3f}".format)
    table.loc["**Mean AUC**"] = auc.mean().map("**{:.3f}**".format)
    table.loc["Mean Brier score"] = brier.map("{:.4f}".format)
    for row in [["Data", *table], ["---"] * (table.shape[1] + 1), *table.itertuples()]:
        print("|", " | ".join(row), "|")
    lead = auc.rsub(auc.scorecard, axis=0)
    for rival, least in [("logistic", 0.015), ("optbinning", 0.02)]:
        yield f"Mean AUC less {rival}'s: {lead[rival].mean():+.4f}", lead[rival].mean() >= least
    yield f"Mean AUC less that of bins: {lead.bins.mean():+.4f}", lead.bins.mean() <= 0.005
    ahead = (auc.bins - auc.optbinning).mean()
    yield f"Mean AUC of bins less optbinning's: {ahead:+.4f}", ahead >= 0.015
    worst = lead.logistic.min()
    yield f"Worst against logistic: {worst:+.4f}, on {lead.logistic.idxmin()}", worst >= -0.01
    excess = brier.scorecard - brier["unweighted logistic"]
    yield f"Mean Brier score less unweighted logistic's: {excess:+.4f}", excess <= 0


def speed(options: Any) -> Iterator[tuple[str, bool]]:
    X, y = real_sets.load("taiwan")
    ours = median_seconds(lambda: mclp.ScorecardClassifier().fit(X, y), repeats=3)
    one, every = (optbinning(options.optbinning, threads, name="taiwan") for threads in (1, None))
    ratio, theirs = min(one, every) / ours, f"{one:.2f} s on one thread and {every:.2f} s on all"
    yield f"A tuned fit on taiwan: {ours:.2f} s, optbinning {theirs}: {ratio:.1f} times", ratio >= 4


def main() -> None:
    parts = {"accuracy": accuracy, "speed": speed}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--optbinning", default=sys.executable, help="a Python that has it")
    parser.add_argument("--splits", type=int, default=10)
    parser.add_argument("--seed", type=int, default=2027)
    options = parser.parse_args()
    results = list(parts[options.part](options))
    for text, met in results:
        print(text if met else f"{text} (missed)")
    sys.exit(0 if all(met for _, met in results) else 1)


if __name__ == "__main__":
    main()
