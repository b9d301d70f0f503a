"""What a spec means once it is merged and filled in, and what a report records of it."""

from pathlib import Path

import pytest

from reportgen import FaultError, RefusedError
from reportgen.spec import tree
from reportgen.spec.load import load

BASE = {"data": {"path": "a.csv"}, "model": {"formula": "y ~ x"}}
QUERY = {"sql": "select :a", "connection": "sqlite:///a.db", "parameters": {"a": 1}}
SECRET = "zq7hunter2"


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name, values):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(tree.dump(values))
    return name


def recorded(loaded):
    return dict(tree.leaves(tree.parse(loaded.recorded, "recorded").values))


def test_later_specs_win_with_mappings_merged_and_lists_replaced():
    write("a.yaml", BASE | {"seed": 2, "title": "A", "thresholds": {"psi": 0.3}, "model": {"links": ["log", "probit"]}})
    write("b.yaml", {"seed": 3, "title": "B", "thresholds": {"influence": 1}})
    own = {"extends": ["a.yaml", "b.yaml"], "title": "Own", "model": {"formula": "y ~ z", "links": ["cloglog"]}}
    spec = load(write("own.yaml", own)).spec
    assert (spec.seed, spec.title, spec.model.links) == (3, "Own", ["cloglog"])
    assert spec.thresholds == {"psi": 0.3, "influence": 1}


def test_own_keys_and_then_earlier_anchors_win_a_yaml_merge():
    values = tree.parse("a: &a {x: 1, y: 1}\nb: &b {x: 2, z: 2}\nc: {y: 3, <<: [*a, *b]}", "spec").values
    assert values["c"] == {"x": 1, "y": 3, "z": 2}


@pytest.mark.parametrize("key", ["version", "id", "title", "period", "sha256", "sheet", "grade"])
def test_a_number_that_is_a_name_stays_as_written(key):
    assert tree.parse(f"{key}: 2026.10\nmin: 0.10", "spec").values == {key: "2026.10", "min": 0.1}


@pytest.mark.parametrize(
    ("base", "own", "expected"),
    [
        (QUERY, {"path": "b.csv"}, {"path": "b.csv"}),
        (QUERY, {"sql": "select 2"}, QUERY | {"sql": "select 2"}),
        ({"path": "a.csv"}, QUERY, QUERY),
        ({"example": "patients"}, "b.csv", {"path": "b.csv"}),
    ],
)
def test_a_new_source_replaces_the_old_and_keeps_the_other_keys(base, own, expected):
    write("base.yaml", BASE | {"data": base | {"filter": "x > 1"}})
    data = load(write("own.yaml", {"extends": "base.yaml", "data": own})).spec.data
    assert data.model_dump(exclude_defaults=True) == expected | {"filter": "x > 1"}


def with_paths(folder):
    source = {"path": f"{folder}file", "catalog": f"{folder}file"}
    return {
        "data": source,
        "samples": {"later": source},
        "model": {"coefficients": f"{folder}file"},
        "challengers": {"old": {"coefficients": f"{folder}file"}},
        "document": dict.fromkeys(["logo", "font", "font_bold", "templates"], f"{folder}file"),
        "history": f"{folder}file",
    }


def test_each_path_is_relative_to_its_own_spec_and_recorded_without_an_absolute_folder(tmp_path):
    write("house/inner.yaml", with_paths(""))
    write("house/base.yaml", {"extends": "inner.yaml"})
    loaded = load(write("own.yaml", {"extends": "house/base.yaml"}))
    assert set(recorded(loaded).values()) == {"house/file"}
    assert set(recorded(load(with_paths(f"{tmp_path}/"))).values()) == {"file"}


def test_a_path_in_a_setting_is_relative_to_the_working_folder():
    loaded = load(write("house/own.yaml", BASE | {"history": "past"}), ["data.path=b.csv"])
    assert (loaded.folder / loaded.spec.data.path).resolve() == Path("b.csv").resolve()
    assert loaded.folder / loaded.spec.history == Path("house/past")


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        (["seed=2", "seed=3"], {"seed": 3}),
        (["data.filter=x == 1"], {"data.filter": "x == 1"}),
        (["data.filter=!is.na(x)"], {"data.filter": "!is.na(x)"}),
        (["title=Loans #2"], {"title": "Loans #2"}),
        (["document={author: Me}"], {"document.author": "Me"}),
        (["acceptance.1.min=0.4"], {"acceptance[1].min": 0.4}),
    ],
)
def test_a_setting_changes_its_key_and_no_other(settings, expected):
    spec = BASE | {"document": {"id": "A"}, "acceptance": [{"metric": m, "min": 0.1} for m in ("auc", "ks", "gini")]}
    assert recorded(load(spec, settings)) == recorded(load(spec)) | expected


@pytest.mark.parametrize(("value", "title"), [("set", "set"), ("", "default")])
def test_a_default_serves_only_an_empty_variable(monkeypatch, value, title):
    monkeypatch.setenv("WHAT", value)
    assert load(BASE | {"title": "${WHAT:-default}"}).spec.title == title


@pytest.mark.parametrize(
    ("spec", "says"),
    [
        ({"title": "${NEVER_SET}"}, "is not set"),
        ({"data": QUERY | {"sql": "select ${WHAT:-1}"}}, "cannot stand in SQL"),
        ({"samples": {"later": QUERY | {"sql": "select ${WHAT:-1}"}}}, "cannot stand in SQL"),
        ({"data": {"filter": "x == '${API_KEY:-1}'"}}, "looks like a secret"),
        ({"data": {"path": "a.csv", "example": "patients"}}, "only one of"),
        ({"thresholds": {"pis": 0.1}}, "no rule with a threshold 'pis'"),
        ({"thresholds": {"separation": 0.1}}, "no rule with a threshold"),
        ({"headline": "later"}, "no sample 'later'"),
        ({"diagnostics": {"stability": {"reference": "baseline"}}}, "no sample 'baseline'"),
        ({"diagnostics": {"cross_validation": {"models": "rival"}}}, "no model 'rival'"),
        ({"document": {"commentary": {"gains": "Text"}}}, "no section in this report"),
        ({"acceptance": [{"metric": "auc", "min": 0.5, "model": "rival"}]}, "no model 'rival'"),
        ({"acceptance": [{"metric": "auc", "min": 0.5, "sample": "optimism_corrected"}]}, "gives no auc"),
        ({"acceptance": [{"metric": "p_jeffreys", "min": 0.05}]}, "section 'grades'"),
    ],
)
def test_what_would_be_ignored_or_shown_is_refused(spec, says):
    with pytest.raises(RefusedError, match=says):
        load(BASE | spec)


@pytest.mark.parametrize(("value", "on"), [*((v, True) for v in (True, "yes", "On")), (False, False), ("off", False)])
def test_a_section_is_switched_on_top_of_the_profile(value, on):
    sections = load(BASE | {"diagnostics": {"gains": value, "calibration": value}}).spec.sections()
    assert ("gains" in sections, "calibration" in sections, "discrimination" in sections) == (on, on, True)


def test_an_untrusted_spec_reads_no_variable_and_no_other_spec(monkeypatch):
    monkeypatch.setenv("WHAT", SECRET)
    assert load(BASE | {"title": "${WHAT}"}, trusted=False).spec.title == "${WHAT}"
    with pytest.raises(RefusedError, match="may not name other specs"):
        load({"extends": write("base.yaml", BASE)}, trusted=False)


@pytest.mark.parametrize("in_sample", [False, True])
@pytest.mark.parametrize(
    "source",
    [
        {"path": "memory://a.csv", "storage_options": {"key": SECRET}},
        {"path": "memory://a.csv", "storage_options": {"client": {"headers": [SECRET]}}},
        {"path": f"memory://me:{SECRET}@bucket/a.csv"},
        {"path": f"memory://me:p@{SECRET}@bucket/a.csv"},
        {"path": f"memory://{SECRET}@bucket/a.csv"},
        {"path": f"memory://bucket/a.csv?token={SECRET}"},
        {"path": f"memory://bucket/a.csv?a=1&sig={SECRET}-long"},
        QUERY | {"connection": f"sqlite://me:{SECRET}@/a.db"},
        QUERY | {"connection": f"sqlite:///a.db?password={SECRET}"},
    ],
)
def test_a_credential_is_neither_recorded_nor_shown_in_an_error(source, in_sample):
    """The spec is only loaded, so nothing is opened."""
    loaded = load(BASE | ({"samples": {"later": source}} if in_sample else {"data": source}))
    assert SECRET not in loaded.recorded
    for kind in (RefusedError, FaultError):
        with pytest.raises(kind) as caught, loaded.explaining():
            raise kind(f"Denied for {SECRET}-long")
        assert SECRET not in str(caught.value)


def test_a_secret_is_masked_as_a_url_spells_it(monkeypatch):
    monkeypatch.setenv("DB_PASSWORD", "a/b c%21")
    loaded = load(BASE | {"data": QUERY | {"parameters": {"a": "${DB_PASSWORD}"}}})
    with pytest.raises(FaultError) as caught, loaded.explaining():
        raise FaultError("a/b c%21, a%2Fb%20c%2521, a/b c!")
    assert str(caught.value) == "***, ***, ***"


def test_a_storage_option_that_yaml_reads_as_a_number_is_not_recorded():
    loaded = load(BASE | {"data": {"path": "memory://a.csv", "storage_options": {"password": 73915528}}})
    assert loaded.spec.data.storage_options == {"password": 73915528}
    assert "73915528" not in loaded.recorded
