"""Earlier model files in the present format, scoring exactly as they did."""

from typing import Any

from mclp.scorecard.card import Curve

_TWO_DIGIT_YEARS = (1940, 2039)
# Percentages were refused where they averaged this many times a training mean of at most 1.
_PERCENT_DOUBT = 10


def from_version_1(document: dict[str, Any]) -> dict[str, Any]:
    """It has no schema, so each file's own spelling counts, and no fences.

    An unseen level set no indicator, and an unseen gap was the number's mean.
    """
    columns, schema = [dict(column) for column in document["columns"]], []
    for column in columns:
        kind = "category" if column["kind"] == "unused" else column["kind"]
        size = abs(column.get("fill", 0))
        limit = _PERCENT_DOUBT * size if size <= 1 else None
        spelling = {"percent_limit": limit, "years": _TWO_DIGIT_YEARS}
        schema.append({"name": column["name"], "kind": kind, **spelling})
        if column["kind"] == "category":
            column |= {"shares": [0.0] * len(column["levels"]), "true_is_one": False}
    model = document["model"]
    if model["kind"] == "scorecard":
        fills = {column["name"]: column.get("fill", 0.0) for column in columns}
        parts = [
            part | {"unseen": part["offset"] + Curve(**part["curves"][0]).at(fills[part["name"]])}
            for part in model["card"]["characteristics"]
        ]
        model = model | {"card": model["card"] | {"characteristics": parts}}
    return document | {"version": 2, "schema": schema, "columns": columns, "model": model}
