"""docs/tables.md describes what a run writes."""

import re
import runpy

from tests.support.runs import ROOT


def test_a_table_is_listed_with_its_meaning_keys_and_counts():
    page = runpy.run_path(str(ROOT / "docs/generate.py"))["tables"]()
    entries = dict(re.findall(r"^## `(\w+)`\n(.*?)(?=^## |\Z)", page, re.MULTILINE | re.DOTALL))
    assert "A move from one grade to another." in entries["migration"]
    assert "- Keys: `model`, `sample`, `previous`, `grade`\n- Counts: `rows`\n" in entries["migration"]
    assert "`from`" in entries["risk_histogram"]
    assert "*`message`*" in entries["findings"]
    assert "definition" not in entries["findings"]
