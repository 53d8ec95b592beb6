"""``mclp demo``."""

from pathlib import Path
from typing import Annotated

import typer

from mclp.cli.compare import show_comparison
from mclp.cli.terminal import say

_MODELS = ["scorecard", "weighted-m2", "m2", "weighted-m2-published", "logistic"]


def demo(
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FOLDER", help="Where the files go.")
    ] = Path("mclp-demo"),
) -> None:
    """Fit, save, predict, compare and report, on the built-in German credit data."""
    import pandas as pd

    from mclp.datasets import load_german
    from mclp.deploy.model_file import load_model, save_model
    from mclp.estimators.linear import MCLPClassifier
    from mclp.files.writing import write_table
    from mclp.reports.report import write_report
    from mclp.scorecard.estimator import ScorecardClassifier
    from mclp.studies.comparison import compare

    output.mkdir(parents=True, exist_ok=True)
    X, y = load_german()
    write_table(X.join(y), output / "german.csv")
    say("Statlog German Credit (Hans Hofmann, UCI repository, CC BY 4.0)\n", "bold")

    model = MCLPClassifier().fit(X, y)
    save_model(model, output / "model.json")
    solution = model.solution_
    say(
        f"Weighted M2 on {len(X):,} applicants: {solution.status}, objective "
        f"{solution.objective:.8g}, lower bound {solution.lower_bound:.8g}."
    )
    score = load_model(output / "model.json").risk_score(X)
    scores = pd.DataFrame({y.name: y, "score": score, "prediction": model.labels_for(score)})
    write_table(scores, output / "scores.csv")
    say(f"The saved model predicts {model.positive_!r} for {(score > 0).sum()} of them.\n")

    scorecard = ScorecardClassifier().fit(X, y)
    write_report(scorecard, output / "scorecard.html", subject="German credit")
    points = scorecard.points(X)
    reasons = ", ".join(scorecard.reasons(X).iloc[points.argmin()].dropna())
    say(f"The scorecard gives them {points.min():.0f} to {points.max():.0f} points.")
    say(f"The lowest of them loses most for: {reasons}.\n")

    comparison = compare(_MODELS, X, y)
    show_comparison(comparison)
    write_report(comparison, output / "report.html", subject="German credit")
    say(f"\nIn {output}: german.csv, model.json, scores.csv, scorecard.html and report.html.")
    say("To do the same, in that folder:")
    say("  mclp fit german.csv --target risk -o model.json")
    say("  mclp predict model.json german.csv -o scores.csv")
    say("  mclp fit german.csv --target risk --scorecard --report scorecard.html")
    say("  mclp compare german.csv --target risk --report report.html")
