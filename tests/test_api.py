"""The API reference against the package's public names."""

import re
from pathlib import Path

import pytest

import mclp

DOCS = Path(__file__).parents[1] / "docs" / "4-reference"
ROW = re.compile(r"^\| \[`(\w+)`\]\(([^)#]+)#?([^)]*)\)", re.MULTILINE)
ENTRIES = ROW.findall((DOCS / "api.md").read_text(encoding="utf-8"))


def test_each_public_name_is_listed_once():
    assert sorted(name for name, _, _ in ENTRIES) == sorted(mclp.__all__)


@pytest.mark.parametrize(("name", "page", "anchor"), ENTRIES)
def test_an_entry_exists_and_its_link_leads_to_a_heading(name, page, anchor):
    assert getattr(mclp, name)
    headings = re.findall(r"^#+ (.+)", (DOCS / page).read_text(encoding="utf-8"), re.MULTILINE)
    anchors = {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}
    assert anchor in {"", *anchors}
