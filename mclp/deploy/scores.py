"""A file of scores, read back for evaluation."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from mclp.encoding.cells import identity, refuse
from mclp.encoding.schema import examine, learn, read
from mclp.encoding.table import Table
from mclp.evaluation import OrdinalEvaluation, evaluate_ordinal
from mclp.files.dataset import check_weight_column
from mclp.files.labels import find_label, find_order, label_texts, read_labels
from mclp_formulations.features import match_name

_ROWS_ON_A_LINE = 100  # those nearest the cut-off, whose probabilities keep all their digits


class Score(NamedTuple):
    """``values`` are the column's times ``sign``, and so are high for the positive class."""

    name: str
    values: pd.Series
    sign: int = 1
    cut_off: float | None = None


def read_scores(
    table: Table, target: str, names: Sequence[str], positive: object, weight: str | None
) -> tuple[pd.Series, dict[str, Score], dict[str, Any]]:
    """The labels, each score by its title, and ``positive`` and ``sample_weight`` for them.

    What ``mclp predict`` wrote is taken in its own direction, and at the model's own cut-off.
    """
    y, names = read_labels(table, target), list(map(table.find, names))
    predicted = {"score", "prediction"} <= set(table.names)
    numbers = _read_numbers(table, [*names, *["score"] * predicted, *filter(None, [weight])])
    own = _predicted_class(table, numbers["score"], y) if predicted else None
    chosen = own if positive is None else find_label(positive, y.unique().tolist())
    scores = {}
    for name in names:
        score = Score(name, values := _every_score(table, numbers[name]))
        if own is not None and name in ("score", "points", "probability"):
            sign = 1 if (name != "points") == (chosen == own) else -1
            score = Score(name, sign * values, sign, _cut_off(name, values, numbers["score"]))
        scores["-" * (score.sign < 0) + name] = score
    return y, scores, {"positive": chosen, "sample_weight": _weights(table, numbers, weight)}


def evaluate_grades(
    table: Table, target: str, names: Sequence[str], order: Sequence[str], weight: str | None
) -> dict[str, OrdinalEvaluation]:
    """Each score by its name. A column ``prediction`` goes with the first of them."""
    y, names = read_labels(table, target, order=order), list(map(table.find, names))
    labels, predicted = find_order(order, y.unique().tolist()), None
    if column := match_name("prediction", table.names):
        by_identity = {identity(label): label for label in labels}
        predicted = read_labels(table, column, order=order).astype("category")
        predicted = predicted.map(lambda label: by_identity[identity(label)])
    numbers = _read_numbers(table, [*names, *filter(None, [weight])])
    judge = partial(evaluate_ordinal, order=labels, sample_weight=_weights(table, numbers, weight))
    return {
        name: judge(y, _every_score(table, numbers[name]), predicted if name == names[0] else None)
        for name in names
    }


def _every_score(table: Table, values: pd.Series) -> pd.Series:
    if values.hasnans:
        refuse(table.column(str(values.name)), values.isna(), "is no score", "Every row needs one.")
    return values


def _weights(table: Table, numbers: dict[str, pd.Series], name: str | None) -> pd.Series | None:
    if name:
        check_weight_column(table, numbers[name])
    return numbers[name] if name else None


def _read_numbers(table: Table, names: list[str]) -> dict[str, pd.Series]:
    schema = learn(examine(table, names), table.options, dict.fromkeys(names, "number"))
    return read(schema, table, schema)


def _predicted_class(table: Table, score: pd.Series, y: pd.Series) -> Any:
    """The class that the model predicts above 0."""
    if label_texts(table, "prediction").hasnans:
        return None
    predicted = read_labels(table, "prediction").astype("category").map(identity)
    labels = y.unique()[:2].tolist()
    fitting = [label for label in labels if (score > 0).equals(predicted == identity(label))]
    return fitting[0] if len(fitting) == 1 else None


def _cut_off(name: str, values: pd.Series, score: pd.Series) -> float | None:
    """The value at a score of 0. Points, and the log-odds of a probability, are lines in it."""
    if name == "score":
        return 0.0
    nearest = score.abs().drop_duplicates().nsmallest(_ROWS_ON_A_LINE).index
    line = logit(values[nearest]) if name == "probability" else values[nearest]
    if len(nearest) < 2 or not np.isfinite(line).all():
        return None
    at_zero = np.polyfit(score[nearest], line, 1)[1]
    return float(expit(at_zero) if name == "probability" else at_zero)
