"""The API reference against the package's public names."""

import re
from collections import Counter
from pathlib import Path
from pkgutil import resolve_name

import pytest

import mclp
import mclp.backends
import mclp_formulations

FOLDER = Path(__file__).parents[1] / "docs" / "4-reference" / "api"
ENTRY = re.compile(r"^\.\. (?:auto\w+|py:\w+):: ([\w.]+)$", re.MULTILINE)
ENTRIES = Counter(
    name for page in FOLDER.glob("*.md") for name in ENTRY.findall(page.read_text(encoding="utf-8"))
)
PUBLIC = {
    "mclp": set(mclp.__all__) - {"datasets"},
    "mclp.datasets": mclp.datasets.__all__,
    "mclp.backends": mclp.backends.__all__,
    "mclp.formulations": mclp_formulations.__all__,
}


@pytest.mark.parametrize("module", PUBLIC)
def test_each_public_name_is_listed_once(module):
    def times_listed(name):
        """One that ``mclp`` itself has is listed there."""
        return sum(ENTRIES[entry] for entry in {f"mclp.{name}", f"{module}.{name}"})

    assert [name for name in PUBLIC[module] if times_listed(name) != 1] == []


def test_each_entry_exists():
    assert all(resolve_name(name) for name in ENTRIES)
