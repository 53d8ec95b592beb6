"""The recipes of docs/2-research/totals.md, read from that page so that they stand once."""

import re
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle
import numpy as np

import mclp
from mclp_formulations import FORMULATIONS

PAGE = Path(__file__).resolve().parents[1] / "docs" / "2-research" / "totals.md"
SOURCES = dict(re.findall(r'```python title="(\w+)\.py"\n(.*?)```', PAGE.read_text(), re.DOTALL))

page = sys.modules["documented_recipes"] = ModuleType("documented_recipes")
for source in SOURCES.values():
    exec(source, vars(page))
cloudpickle.register_pickle_by_value(page)

RECIPES = ["costs", "cvar", "box", "capped-distance", "group-cap"]
LINEAR = [name for name in FORMULATIONS if not re.match("min-errors|ramp-loss|mcqp|rmclp", name)]


def row_values(rows: int) -> dict[str, np.ndarray]:
    """A cost and a group for each row, which are no features."""
    random = np.random.default_rng(rows)
    group = random.random(rows) < 0.3
    group[0] = True
    return {"cost": random.lognormal(size=rows), "group": group}


def model(name: str, limit: float = 0.5) -> dict[str, Any]:
    """The formulation and the constraints of a recipe or of a built-in model, as keywords."""
    if name == "group-cap":
        return {"formulation": mclp.WeightedM2(), "constraints": [page.group_cap("group", limit)]}
    recipes = page.Costs, page.CVaR, page.Box, page.CappedDistance
    made = dict(zip(RECIPES, recipes, strict=False)).get(name)
    return {"formulation": made() if made else FORMULATIONS[name]}
