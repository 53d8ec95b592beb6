"""Synthetic applicants with every awkward thing that a card must bear."""

import numpy as np
import pandas as pd

JOB = 'job "title" o\'clock'
JOBS = [
    "clerk",
    "o'neil & <sons>",
    'say "no"',
    "back\\slash",
    "工人（临时）",
    "x'); DROP TABLE t; --",
]


def applicants(rows=3000, seed=0):
    random = np.random.default_rng(seed)
    bureau = random.integers(0, 100, rows).astype(float)
    code = random.choice([0, -7, -8], rows, p=[0.85, 0.1, 0.05])
    income, job = random.lognormal(8, 0.5, rows).round(2), random.integers(0, len(JOBS), rows)
    grade, age = random.integers(0, 5, rows), random.integers(18, 75, rows)
    gap, days = random.random(rows) < 0.1, random.integers(0, 2000, rows)
    owner, debt = random.random(rows) < 0.4, random.exponential(1, rows)
    log_odds = np.select([code == -7, code == -8], [1.2, -1.2], (50 - bureau) / 35) - 2.2
    log_odds += np.where(gap, 1.0, 8 - np.log(income)) + np.array([0, 0, 0.7, -0.7, 0.4, -0.3])[job]
    log_odds += np.array([-0.6, 0.3, -0.3, 0.5, 0.9])[grade] + (days - 1000) / 1500 - 0.6 * owner
    log_odds += (age < 35) * debt
    X = pd.DataFrame(
        {
            "bureau": np.where(code, code, bureau),
            "income": np.where(gap, np.nan, income),
            JOB: np.array(JOBS)[job],
            "grade": np.array(list("ABCDE"))[grade],
            "age": age,
            "opened": pd.Timestamp("2018-01-01") + pd.to_timedelta(days, "D"),
            "owner": owner,
            "debt": np.where(random.random(rows) < 0.01, 1e6 * debt, debt),
        }
    )
    bad = random.logistic(size=rows) + log_odds > 0
    return X, pd.Series(np.where(bad, "bad", "good"), name="outcome")


def later(X):
    """The same rows with gaps, levels and values that training never saw."""
    rows, X = np.arange(len(X)), X.copy()
    for k, name in enumerate(X):
        cells = X[name]
        if cells.dtype.kind in "iuf":
            cells = (
                cells.astype(float).mask(rows % 29 == k % 29, -1e9).mask(rows % 31 == k % 31, 1e9)
            )
        elif cells.dtype.kind not in "bM":
            cells = cells.astype("str").mask(rows % 29 == k % 29, "never seen")
            cells = cells.mask(rows % 31 == k % 31, " " + cells.str.swapcase())
        X[name] = cells if cells.dtype.kind == "b" else cells.mask(rows % 37 == k % 37)
    return X
