import json
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import HealthCheck, settings

pytest_plugins = ["tests.fixtures"]

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=15,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def reference():
    """The folder of small tables, and of the values that R and GLPK find on them."""
    return Path(__file__).parent / "reference"


@pytest.fixture
def loans(reference):
    return pd.read_csv(reference / "data" / "loans.csv")


@pytest.fixture
def from_r(reference):
    """What pROC, ROCR, glm and step find on ``loans``."""
    return json.loads((reference / "statistics.json").read_text())


@pytest.fixture(scope="session")
def shared():
    """The folder of real data and reference values beside the checkout, where there is one."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("needs the real data sets in ../shared")
    return folder
