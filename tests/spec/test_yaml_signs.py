"""Signs that mean something to YAML are never silently taken out of a value."""

from pathlib import Path

import pytest

from reportgen import RefusedError
from reportgen.spec import tree
from reportgen.spec.load import load

NEGATIONS = [
    "! (age > 50)",
    "!(age > 50)",
    "!(age>50)",
    "!is.na(x)",
    "! is.na(x)",
    "!is.na(x) & age > 50",
    "!smoker",
    "! smoker",
    "!smoker | age > 50",
    "!!smoker",
    "!! smoker",
    "! ! smoker",
    '!plan %in% c("a", "b")',
    "!`odd name`",
    '! "age > 50"',
    "!âge",
    "!",
]
PLACES = [
    "data:\n  filter: {}\n",
    "data:\n  derive: {{other: {}}}\n",
    "samples:\n  late: {{where: {}}}\n",
    "by:\n  - {}\n",
    "title:\n  {}\n",
]


def refusal(text):
    with pytest.raises(RefusedError) as caught:
        tree.parse(text.encode(), "spec.yaml")
    return str(caught.value)


@pytest.mark.parametrize("place", PLACES)
def test_a_leading_negation_is_refused_with_its_line(place):
    for negation in NEGATIONS:
        message = refusal(place.format(negation))
        assert message.startswith("spec.yaml, line 2: YAML reads a leading !"), negation
        assert "in quotes" in message


@pytest.mark.parametrize(
    ("text", "sign"),
    [
        ("filter: &smoker", "leading &"),
        ('filter: plan == "No #1"', "' #'"),
        ("filter: plan != 'a' & plan != 'No #1'", "' #'"),
        ("formula: y ~ `visit #` + age", "' #'"),
        ("title: Model #3", "' #'"),
        ("document: \n  purpose: It answers finding #12 of the audit.", "' #'"),
        ("filter: &age > 50", "starts with a sign"),
        ("filter: `odd name` > 50", "starts with a sign"),
    ],
)
def test_other_text_that_yaml_would_drop_is_refused(text, sign):
    message = refusal(text)
    assert sign in message
    assert "in quotes" in message


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ('filter: "! (age > 50)"', "! (age > 50)"),
        ("filter: >-\n  ! (age > 50)", "! (age > 50)"),
        ("filter: age > 50 &\n  !smoker", "age > 50 & !smoker"),
        ("filter: age > 50\n  & ! smoker", "age > 50 & ! smoker"),
        ("filter: age != 50  # not !this", "age != 50"),
        ('filter: plan == "a" # or "b"', 'plan == "a"'),
        ('filter: plan == "a " # or "b"', 'plan == "a "'),
        ("formula: y ~ age #+ dose", "y ~ age"),
        ("formula: &usual y ~ age #2 was worse", "y ~ age"),
        ("title: The bank's model # it's new", "The bank's model"),
        ("title: Model #2nd draft", "Model"),
        ("title: 'Model #3' #4 is next", "Model #3"),
        ("level: !!str 1", "1"),
        (r'{"title": "\ud842\udfb7 \ud800"}', "\U00020bb7 \ud800"),
    ],
)
def test_quotes_comments_anchors_and_standard_tags_work(text, value):
    assert list(tree.parse(text, "spec.yaml").values.values()) == [value]


def test_an_extended_spec_is_refused_under_its_own_name(project):
    Path("house.yaml").write_text("data:\n  filter: ! (age > 50)\n")
    with pytest.raises(RefusedError, match=r"house\.yaml, line 2: YAML reads a leading !"):
        load({"extends": ["spec.yaml", "house.yaml"]})


@pytest.mark.parametrize("text", ["! (age > 50)", "!is.na(age) & !smoker", "!!smoker", 'plan == "No #1"'])
def test_a_setting_is_taken_as_typed_and_survives_being_recorded(project, text):
    loaded = load("spec.yaml", [f"data.filter={text}"])
    assert loaded.spec.data.filter == text
    assert tree.parse(loaded.recorded, "recorded").values["data"]["filter"] == text


def test_a_negation_inside_a_setting_in_braces_is_refused(project):
    with pytest.raises(RefusedError, match="leading !"):
        load("spec.yaml", ["samples.young={where: ! (age > 50)}"])


def test_an_invisible_character_is_named_with_its_line():
    assert refusal("seed: 1\ntitle: Pasted\x0btitle\n").startswith(
        "spec.yaml, line 2: YAML does not allow the invisible"
    )


def test_a_comment_after_a_number_or_a_flag_may_start_with_a_number():
    values = tree.parse("document:\n  min_cell: 5 #10 elsewhere\n  draft: true #1 remove\n", "spec").values
    assert values == {"document": {"min_cell": 5, "draft": True}}
