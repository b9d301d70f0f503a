"""What every section must keep to: its words exist and are used, and its tables are written and tested."""

import importlib.util
import pkgutil
from pathlib import Path

import pytest

import tests
from reportgen.document import words
from reportgen.results.shared_rules import ACCEPTANCE
from reportgen.results.table import TABLES
from reportgen.sections.order import RULES, SECTIONS
from tests.support import sources, stored
from tests.support.studies import development

ASKED_OF_ANY_SECTION = {"title", "note", "method"}
ALL_RULES = {**RULES, ACCEPTANCE.name: ACCEPTANCE}
PARTS_OF_A_RULE = ("title", "found", "advice", "concerns", "plain_title", "plain", "source", "also")


@pytest.mark.parametrize("name", [section.name for section in SECTIONS])
def test_each_section_has_a_title(name):
    assert words.render(name, "title")


@pytest.mark.parametrize("name", ALL_RULES)
def test_each_rule_has_the_blocks_that_it_needs(name):
    rule = ALL_RULES[name]
    needed = ["title", "found"]
    if rule.status != "note" and rule is not ACCEPTANCE:  # the brief has the criteria in a table
        needed += ["plain_title", "plain"]
    if rule.breach:
        needed.append("source")
    assert [part for part in needed if not words.has(rule.section, f"{name}__{part}")] == []


def test_each_block_that_the_source_names_exists():
    missing = sorted(sources.blocks_named_by_pages() - sources.blocks("layout") - sources.blocks(words.COMMON))
    for module in sources.modules():
        available = {block for template in sources.templates_of(module) for block in sources.blocks(template)}
        available |= ASKED_OF_ANY_SECTION
        if module == "reportgen.document.view":  # it asks on behalf of the section that calls `lead`
            available.add("lead")
        missing += [f"{module}: {block}" for block in sorted(sources.blocks_named_by(module) - available)]
    assert not missing, "\n".join(missing)


@pytest.mark.parametrize("template", sources.templates())
def test_no_block_is_unused(template):
    used = ASKED_OF_ANY_SECTION | sources.blocks_called_within(template)
    for rule in ALL_RULES.values():
        if rule.section == template:
            used |= {f"{rule.name}__{part}" for part in PARTS_OF_A_RULE}
    for module in sources.modules():
        if template in sources.templates_of(module):
            used |= sources.blocks_perhaps_named_by(module)
    if template == "layout":
        used |= sources.blocks_named_by_pages()
    if template != words.COMMON:
        used |= sources.blocks(words.COMMON)  # a section may word these in its own way
    unused = sorted(sources.blocks(template) - used)
    assert not unused, unused


def test_each_table_is_written():
    by_sections = {table for section in SECTIONS for table in section.writes}
    built_elsewhere = sources.called_in("reportgen.results", "reportgen.pipeline")
    unwritten = [
        name for name, table in TABLES.items() if table not in by_sections and table.__name__ not in built_elsewhere
    ]
    assert not unwritten, unwritten


def test_each_table_has_a_test_of_its_values():
    for module in pkgutil.walk_packages(tests.__path__, "tests."):
        if ".test_" in module.name and "@covers" in Path(importlib.util.find_spec(module.name).origin).read_text():
            importlib.import_module(module.name)
    assert set(TABLES) - {"findings"} <= stored.COVERED


@pytest.mark.parametrize(
    ("body", "complaint"),
    [
        (lambda: None, "never compares the table folds"),
        (lambda: development().holds("folds", {"folds": 5}), r"leaves out \['repeats'\] of folds"),
        (lambda: development().holds("folds", {"folds": 5, "repeats": 2}), "folds.repeats"),
    ],
)
def test_a_test_that_names_a_table_has_to_compare_all_its_numbers(body, complaint, monkeypatch):
    monkeypatch.setattr(stored, "COVERED", set())
    with pytest.raises(AssertionError, match=complaint):
        stored.covers("folds")(body)()
