"""A card in service: one applicant's decision, and a million rows' validation beside their scoring.

python -m benchmarks.service
"""

import subprocess
import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import mclp
from benchmarks import real_sets
from benchmarks.timing import median_ratio, median_seconds

ROWS, APPLICANTS = 1_000_000, 200


def one_row(name: str, **parameters: Any) -> None:
    """Beside the four calls that give the same from a table of one row."""
    X, y = real_sets.load(name)
    model, rows = (
        mclp.ScorecardClassifier(**parameters).fit(X, y),
        X[:APPLICANTS].to_dict("records"),
    )
    calls = model.points, model.predict_proba, model.predict, model.reasons
    ours = median_seconds(lambda: list(map(model.score_one, rows))) / APPLICANTS
    table = median_seconds(lambda: [call(X[:1]) for call in calls], 21)
    print(f"{name} {parameters}: score_one {1e6 * ours:.0f} us, {table / ours:.0f} times as fast")


def many_rows(name: str) -> None:
    X, y = real_sets.load(name)
    model, random = mclp.ScorecardClassifier().fit(X, y), np.random.default_rng(0)
    rows = X.join(y).sample(ROWS, replace=True, random_state=0).reset_index(drop=True)
    for column in X.select_dtypes("number"):
        if X[column].nunique() > APPLICANTS:  # so that the scores are not tied
            rows[column] += random.integers(0, 50, ROWS)
    validate = partial(mclp.validate, model, rows, rows[y.name])
    python = median_ratio(validate, partial(model.predict, rows), 5)
    with tempfile.TemporaryDirectory() as folder:
        card, data, scores = (str(Path(folder, file)) for file in ("card", "rows.csv", "out.csv"))
        mclp.save_model(model, card)
        rows.to_csv(data, index=False)

        def command(*words: str) -> Any:
            return partial(
                subprocess.run,
                [sys.executable, "-m", "mclp", *words],
                capture_output=True,
                check=True,
            )

        judge = command("validate", card, data, "--fail-on", "never")
        line = median_ratio(judge, command("predict", card, data, "-o", scores), 3)
    print(f"{name}: validate takes {python:.1f} times predict in Python, {line:.1f} as a command")


def main() -> None:
    warnings.simplefilter("ignore", mclp.DataWarning)
    for name in ("german", "taiwan", "caravan"):
        one_row(name)
    one_row("german", shape="bins")
    one_row("hmeq", interactions="auto")
    for name in ("taiwan", "hmeq", "german"):
        many_rows(name)


if __name__ == "__main__":
    main()
