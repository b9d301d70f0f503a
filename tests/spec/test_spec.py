"""The spec, its language and its limits."""

import json
import re
import resource
from pathlib import Path

import jsonschema
import numpy as np
import pytest
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st
from scipy import special

from reportgen import RefusedError
from reportgen.formula.syntax import parse, show
from reportgen.spec import tree
from reportgen.spec.load import load
from reportgen.spec.schema import json_schema
from tests.support.runs import FORMULA, ROOT, cli, estimates, found, one, people, refusal, run

pytestmark = pytest.mark.usefixtures("project")
SMALL = people(80)


def test_all_errors_come_at_once_with_their_lines(invoke):
    Path("bad.yaml").write_text(
        "data: people.csv\nmodel:\n  formula: y ~ age +\n  linsk: [probit]\nprofile: clinicl\nseed: "
        "x\ndiagnostics:\n  bootstrp: true\n"
    )
    done = invoke("run", "bad.yaml", "-o", "out")
    lines = done.output.splitlines()
    assert done.exit_code == 2
    assert [line.split("bad.yaml, line ")[1][0] for line in lines] == list("34568")
    assert [word in done.output for word in ("Did you mean 'links'", "'clinical'", "'bootstrap'")] == [True] * 3
    assert not Path("out").exists()


def test_a_misspelt_column_is_placed_in_the_spec(invoke):
    assert (
        "--set: model.formula: The data has no column 'agee'. Did you mean 'age'?"
        in invoke("check", "spec.yaml", "--set", "model.formula=y ~ agee").output
    )


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("a: 1\na: 2", "twice"),
        ("a: [1", "not valid YAML"),
        ("- 1", "not a spec"),
        ("a: !!python/object:os.system x", "tag"),
        ("extends: bad.yaml", "itself"),
    ],
)
def test_bad_yaml_is_refused(text, says):
    Path("bad.yaml").write_text(text)
    with pytest.raises(RefusedError, match=says):
        load("bad.yaml")


def test_yaml_keeps_names_as_written():
    values = tree.parse("event: yes\nversion: 2.10\nlevel: 007\nbase: &b {x: 1}\nown: {<<: *b, y: 2}", "spec").values
    assert values == {"event": "yes", "version": "2.10", "level": "007", "base": {"x": 1}, "own": {"x": 1, "y": 2}}


def test_extends_the_environment_and_set_apply_in_order(monkeypatch):
    Path("house").mkdir()
    Path("house/base.yaml").write_text(
        "data: ../people.csv\ndocument: {organisation: Bank, version: 1}\nacceptance: "
        "[{metric: auc, min: 0.5}]\nhistory: past/${SPEC}\n"
    )
    Path("own.yaml").write_text(
        "extends: house/base.yaml\ntitle: ${WHAT} in ${WHEN:-2026}, $${kept}\ndocument: {id: A}\nmodel: "
        "{formula: y ~ age}\n"
    )
    monkeypatch.setenv("WHAT", "Loans")
    loaded = load(
        "own.yaml",
        ["document.version=2.10", "acceptance.0.min=0.7", "model.links=[probit, log]", "document.colour=#102030"],
    )
    spec = loaded.spec
    assert (spec.title, spec.document.organisation, spec.document.id, spec.document.version) == (
        "Loans in 2026, ${kept}",
        "Bank",
        "A",
        "2.10",
    )
    assert (spec.acceptance[0].min, spec.model.links, spec.document.colour) == (0.7, ["probit", "log"], "#102030")
    assert (Path(spec.data.path).samefile("people.csv"), Path(spec.history)) == (True, Path("house/past/own"))
    assert load(tree.parse(loaded.recorded, "recorded").values).spec == spec


@pytest.mark.parametrize("path", sorted((ROOT / "specs").glob("*.yaml")), ids=lambda path: path.stem)
def test_the_schema_accepts_each_shipped_spec(path):
    values = tree.parse(path.read_bytes(), path.name).values
    jsonschema.validate(values, json_schema())
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(values | {"modle": {}}, json_schema())
    assert load(path).spec.title


@pytest.mark.parametrize(
    "term",
    [
        "I(len('abc'))",
        "__import__('os').system('x')",
        "I(age if 1 else 0)",
        "age.real()",
        "eval(parse(text = 'x'))",
        "I([1][0])",
    ],
)
def test_code_is_never_run(term):
    assert "model.formula" in refusal(None, f"y ~ {term}")


@pytest.mark.parametrize(
    ("formula", "says"),
    [
        ("y ~ log(visits)", r"log\(visits\).*visits is 0"),
        ("y ~ cut(age, c(30, 50, 99))", "undefined"),
        ("y ~ I(plan + 1)", "as.numeric"),
        ("y ~ age + I(y * 2)", "is the outcome"),
        ("y ~ I(sqrt(noise) > 1)", "undefined"),
    ],
)
def test_a_term_without_a_value_is_refused(formula, says):
    with pytest.raises(RefusedError, match=says):
        run(None, formula)


def test_an_undefined_derived_value_is_refused_only_where_it_is_analysed():
    data = {"derive": {"root": "sqrt(noise)"}}
    assert "undefined" in refusal(None, "y ~ root", data=data)
    assert (
        one(run(None, "y ~ root", data=data | {"filter": "noise >= 0"}), "samples")["rows"]
        == (people().noise >= 0).sum()
    )


def test_names_with_dots_accents_and_spaces():
    frame = people().rename(columns={"age": "âge.an", "dose": "daily dose"})
    assert list(estimates(run(frame, "y ~ âge.an + `daily dose`"))) == ["(Intercept)", "âge.an", "`daily dose`"]


def test_a_filter_on_a_level_that_no_row_has_is_flagged():
    assert "Pluss" in found(run(data={"filter": 'plan != "Pluss"'}), "unmatched_value")[0]["message"]


ATOMS = st.sampled_from(
    [
        "age",
        "dose",
        "plan",
        "visits",
        "0",
        "1",
        "2",
        "2.5",
        '"Plus"',
        "TRUE",
        "NA",
        "Inf",
        ".",
        "c(1, 2)",
        '"2025-01-01"',
    ]
)
OPERATORS = st.sampled_from(["+", "-", "*", "/", ":", "^", "%in%", "==", "<", "&", "|", "%%"])
FUNCTIONS = st.sampled_from(
    "I factor relevel as.numeric log exp sqrt pmin ifelse is.na scale poly ns bs cut offset year round as.Date".split()
)
EXPRESSIONS = st.recursive(
    ATOMS,
    lambda inner: (
        st.builds("({} {} {})".format, inner, OPERATORS, inner)
        | st.builds("{}({})".format, FUNCTIONS, st.lists(inner, min_size=1, max_size=3).map(", ".join))
    ),
    max_leaves=6,
)


def spelt(template, operation):
    """Combines (text, values) pairs into another."""
    return lambda *parts: (template.format(*(text for text, _ in parts)), operation(*(values for _, values in parts)))


def one_of(operations, *operands):
    return st.one_of([st.builds(spelt(*operation), *operands) for operation in operations.items()])


UNARY = {
    "(-{})": np.negative,
    "abs({})": np.abs,
    "floor({})": np.floor,
    "(-{}^2)": lambda x: -(x**2),
    "sqrt(abs({}))": lambda x: np.sqrt(abs(x)),
    "log(1 + abs({}), 2)": lambda x: np.log(1 + abs(x)) / np.log(2),
    "({} %% 3)": lambda x: x % 3,
}
BINARY = {
    "({} + {})": np.add,
    "({} - {} - 1)": lambda x, y: x - y - 1,
    "({} + {} * 2)": lambda x, y: x + y * 2,
    "({} / 4 * {})": lambda x, y: x / 4 * y,
    "pmin({}, {})": np.minimum,
    'ifelse(plan == "Plus", {}, {})': lambda x, y: np.where(SMALL.plan == "Plus", x, y),
}
CONDITIONS = {
    "{} < {}": np.less,
    "!{} >= {}": np.less,
    "{} > 1 | {} > 2 & smoker == 1": lambda x, y: (x > 1) | ((y > 2) & (SMALL.smoker == 1)),
    '{} != {} & area %in% c("east", "west")': lambda x, y: (x != y) & SMALL.area.isin(["east", "west"]),
}
NUMBERS = st.recursive(
    st.sampled_from(
        [(name, SMALL[name].to_numpy(float)) for name in ("age", "dose", "visits")]
        + [(text, np.full(len(SMALL), value)) for text, value in (("2", 2.0), (".5", 0.5), ("1e1", 10.0))]
    ),
    lambda inner: one_of(UNARY, inner) | one_of(BINARY, inner, inner),
    max_leaves=4,
)


@given(NUMBERS)
def test_arithmetic_on_numbers_is_accepted_with_its_value(expression):
    text, values = expression
    scale = 1 / (1 + np.abs(values).max())
    for term, data in ((f"I({text})", {}), ("made", {"derive": {"made": text}})):
        coefficients = {"(Intercept)": 0, show(parse(term)): scale}
        report = run(SMALL, f"y ~ {term}", {"coefficients": coefficients}, data)
        assert special.logit(report.risks().to_numpy()) == pytest.approx(scale * values, abs=1e-9)


@given(one_of(CONDITIONS, NUMBERS, NUMBERS))
def test_a_condition_keeps_its_rows_and_is_refused_only_if_it_keeps_none(condition):
    text, holds = condition
    spec = {"formula": "y ~ age", "model": {"coefficients": {"(Intercept)": 0, "age": 0.01}}, "data": {"filter": text}}
    if holds.any():
        assert list(run(SMALL, **spec).risks().index) == list(np.flatnonzero(holds))
    else:
        assert "No rows are left" in refusal(SMALL, **spec)


# Each refusal that an arbitrary expression may get, and what the expression must hold to deserve it.
TEXT = r'plan|"|factor|cut|relevel'
CALL = r"[a-zI]\("
PARTIAL = r"log|sqrt|exp|cut|scale|factor|ns\(|bs\(|poly"  # functions that can leave a row without a value
DESERVED = {
    r"the power must be": r"\^",
    r"is not a term|Both sides of": r'[0-9"]|TRUE|NA|Inf|offset|[-.]',
    r"The dot stands for|no column '\.'|The dot brings in": r"(?<!\w)\.",
    r"written as a random effect": r"\|",
    r"a list (of values can stand|(of numbers )?can be multiplied or divided) only": r"c\(|:",
    r"wrong number of arguments|the argument '\w+' is missing": CALL,
    r"must be a fixed value|must be a short range": rf"%in%|:|{CALL}",
    r"'[\w.]+' must (each )?be|labels are needed|give at least two breaks|reference level with ref": rf":|{CALL}",
    r"is categorical \(such as|cannot be compared with a number|There is no level": TEXT,
    r"is not a date|a number stands for a date|is used as a date|dates are cut by": r"year|as\.Date|\d{4}-",
    r"gives several columns|distinct values|knots": r"poly|ns\(|bs\(",
    r"infinite or undefined|has no rows with a value|does not vary": rf"NA|Inf|/|%%|\^|{PARTIAL}",
    r"leaves nothing to estimate": r"0|-",
}
ABOUT_THE_FILTER = r"must be true or false for each row|No rows are left|needs events and non-events"


@given(EXPRESSIONS)
def test_any_expression_gives_a_model_or_a_refusal_that_it_deserves(text):
    assert parse(show(parse(text))) == parse(text)
    allowed = [problem for problem, cause in DESERVED.items() if re.search(cause, text)]
    without_rows = ["No rows are left"] if "NA" in text else []
    for spec, also_allowed in (
        ({"formula": f"y ~ {text}"}, without_rows),
        ({"formula": "y ~ made", "data": {"derive": {"made": text}}}, without_rows),
        ({"formula": FORMULA, "data": {"filter": text}}, [ABOUT_THE_FILTER]),
    ):
        try:
            report = run(SMALL, **spec, diagnostics={"effects": True})
        except RefusedError as error:
            problem = str(error)
        else:
            assert one(report, "fit")["status"] in ("ok", "separated")
            continue
        assert any(re.search(pattern, problem) for pattern in allowed + also_allowed), problem


# Tokens by their part in the grammar: name, value, binary operator, sign, negation, punctuation, and not R at all.
TOKENS = {
    "n": ["a", "é.1"],
    "v": ["1", ".5", "'a b'", '"\\""', "`a + b`"],
    "o": ["*", "/", "^", ":", "%in%", "&", "||", "~", "<="],
    "s": ["+", "-"],
    "!": ["!"],
    "(": ["("],
    ")": [")"],
    ",": [","],
    "?": ["$", "[", "\\", ";"],
}
PHRASES = st.lists(st.sampled_from(["n", "v", "ov", "sn", "o!v", "o(nsv)", "sn(v,n)", *TOKENS]), max_size=4)


def is_grammatical(shape):
    flat = r"[s!]*[vn](?:[os][s!]*[vn])*"
    innermost = rf"n\((?:{flat}(?:,{flat})*)?\)|(?<!n)\({flat}\)"
    while re.search(innermost, shape):
        shape = re.sub(innermost, "v", shape)
    return bool(re.fullmatch(flat, shape))


@settings(max_examples=400)
@given(st.sampled_from(["n", "v", "(v)", ""]), PHRASES, st.data())
def test_text_is_parsed_exactly_where_it_is_grammatical(start, phrases, data):
    shape = start + "".join(phrases)
    tokens = [data.draw(st.sampled_from(TOKENS[part])) for part in shape]
    assume(tokens.count("<=") < 2)  # comparisons cannot be chained
    text = " ".join(tokens)
    if is_grammatical(shape):
        expected = "".join(tokens).replace("||", "|").replace("'", '"').replace(".5", "0.5")
        assert show(parse(text)).replace(" ", "") == expected.replace(" ", "")
    else:
        with pytest.raises(RefusedError, match=r"Cannot read .* at character \d+: (expected|'.' is not understood)"):
            parse(text)


@given(st.text("ab.1 ()`'\"\\~+-*/^:%in,=<!&|é", max_size=25))
@example("%ia%")
def test_any_text_survives_printing_or_is_refused_at_a_character_in_it(text):
    try:
        tree = parse(text)
    except RefusedError as error:
        problem = str(error)
    else:
        assert parse(show(tree)) == tree
        return
    causes = "expected|'.' is not understood|comparisons cannot be chained|the operator %|a function must follow"
    causes += "|rms's %ia% is not available"
    place = re.search(rf"at character (\d+): ({causes})", problem)
    assert 1 <= int(place[1]) <= len(text) + 1


LAUGHS = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"a{i}: &a{i} [{', '.join([f'*a{i - 1}'] * 9)}]\n" for i in range(1, 12)
)
OVER_LIMIT = {
    "size": "title: " + "x" * 2_000_000,
    "aliases": LAUGHS,
    "brackets": "title: " + "[" * 50_000,
    "nesting": "data: people.csv\nmodel:\n  formula: y ~ " + "(" * 5000 + "age" + ")" * 5000,
    "terms": "data: wide.csv\nmodel: {formula: y ~ (.)^5}",
    "columns": "data: people.csv\nmodel: {formula: 'y ~ factor(family):factor(age):area'}",
    "levels": "data: wide.csv\nmodel: {formula: y ~ factor(x0)}",
    "resamples": "data: people.csv\nmodel: {formula: y ~ age}\ndiagnostics: {bootstrap: {resamples: 1000000000}}",
}


@pytest.mark.parametrize("name", OVER_LIMIT)
def test_a_runaway_spec_is_refused_under_a_cap_on_memory_and_time(name):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))
        resource.setrlimit(resource.RLIMIT_CPU, (30, 30))

    frame = people(3000)
    frame[["y"]].assign(**{f"x{i}": frame.noise + i for i in range(40)}).to_csv("wide.csv", index=False)
    Path("big.yaml").write_text(OVER_LIMIT[name])
    done = cli("run", "big.yaml", "--format", "json", preexec_fn=cap)
    assert done.returncode == 2
    assert any(word in done.stderr for word in ("limit", "more than", "less than or equal"))


def test_init_writes_a_spec_that_runs_without_identifiers_and_leaks(invoke):
    frame = people().assign(
        y=lambda f: f.y.map({0: "paid", 1: "default"}), loan_id=range(600), **{"odd: name": lambda f: f.noise**2}
    )
    frame.assign(loss=(frame.y == "default") * frame.dose, written_off=frame.dose.where(frame.y == "default")).to_csv(
        "loans.csv", index=False
    )
    assert invoke("init", "loans.csv", "--outcome", "y").exit_code == 0
    text = Path("loans.yaml").read_text()
    assert [f"Left out: {name}" in text for name in ("loan_id", "loss", "written_off", "age")] == [
        True,
        True,
        True,
        False,
    ]
    assert invoke("run", "loans.yaml", "--format", "json").exit_code == 0
    assert json.loads(Path("reports/loans/results.json").read_text())["tables"]["outcome"][0]["event"] == "default"
    assert invoke("init", "loans.csv", "--outcome", "y").exit_code == 2
    assert Path("loans.yaml").read_text() == text


def test_check_says_what_was_understood(invoke):
    output = invoke("check", "spec.yaml", "--set", "data.filter=age > 30").output
    assert "plan: category: Basic, None, Plus" in output
    assert f"{(people().age > 30).sum()} of 600 rows kept" in output


def test_a_refusal_names_the_files_row_after_filtering_and_imputing():
    frame = people().assign(dose=lambda f: f.dose.mask(f.index == 500, 0).mask(f.index == 3))
    data = {"filter": f"fold == {frame.fold[500]}", "impute": {"dose": "median"}}
    assert "data row 501 " in refusal(frame, "y ~ log(dose)", data=data)
