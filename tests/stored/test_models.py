"""Each kind of model.json that the release wrote opens whole, and a damaged one is refused with its fault."""

import dataclasses
import hashlib
import json
from pathlib import Path

import pytest
from pydantic import TypeAdapter

import reportgen
from reportgen.errors import RefusedError
from reportgen.stored import model_file
from reportgen.study import saved

RELEASED = Path(__file__).parent / "0.1.0"
EXPECTED = json.loads((RELEASED / "expected.json").read_text())
each_model = pytest.mark.parametrize("name", EXPECTED)


def path_of(name):
    return RELEASED / "models" / f"{name}.json"


def rewritten(path):
    """Through the classes of a run, where a file that was read is otherwise written as it came."""
    return dataclasses.replace(saved.read(path), as_read=None).to_json()


@each_model
def test_a_released_model_gives_the_risks_and_events_that_it_gave(name):
    spec = {"profile": "custom", "data": str(RELEASED / "people.csv"), "model": {"coefficients": str(path_of(name))}}
    report = reportgen.run(spec, jobs=1)
    assert report.risks()[:20].tolist() == pytest.approx(EXPECTED[name]["risks"], rel=1e-9)
    assert report.tables["samples"].events[0] == EXPECTED[name]["events"]
    content = path_of(name).read_bytes()
    assert report.files("json")["model.json"] == content
    assert report.results.provenance["models"]["primary"] == hashlib.sha256(content).hexdigest()


@each_model
def test_the_migration_loses_nothing_and_claims_nothing_new(name):
    expected = json.loads(path_of(name).read_text()) | {"format": 2, "dates": None, "column_states": {}}
    expected["baseline"] |= {"cross_validated_auc": None, "counts_gaps": False}
    for distribution in expected["baseline"]["distributions"].values():
        distribution["bins"]["peaks"] = []
    assert json.loads(rewritten(path_of(name))) == expected


def test_todays_format_is_written_back_as_it_was_read(tmp_path):
    content = json.loads(rewritten(path_of("derived")))
    content |= {"dates": ["opened"], "column_states": {"z": {"scale(age)": [1.5, 2.5]}}}
    content["baseline"] |= {"cross_validated_auc": 0.7, "counts_gaps": True}
    content["baseline"]["distributions"]["(risk)"]["bins"]["peaks"] = [0.25]
    path = tmp_path / "model.json"
    path.write_text(model_file.to_text(content))
    assert rewritten(path) == path.read_text()


def test_a_blurred_copy_stays_in_the_format_of_its_file():
    original = json.loads(path_of("imputation").read_text())
    copy = json.loads(saved.read(path_of("imputation")).without_small_counts(60).to_json())
    assert copy.pop("baseline")["distributions"] != original.pop("baseline")["distributions"]
    assert copy == original


def test_a_key_without_a_value_can_be_left_out():
    @dataclasses.dataclass
    class Part:
        size: model_file.IfKnown[float] = None

    assert TypeAdapter(list[Part]).dump_python([Part(), Part(0.0)]) == [{}, {"size": 0.0}]


@pytest.mark.parametrize(
    ("change", "says"),
    [
        ({"format": 3}, "has format 3, from a later reportgen"),
        ({"format": 0}, "format: Input should be 2"),
        ({"format": "one"}, "format: Input should be 2"),
        ({"link": "logarithm"}, "link: Input should be 'logit'"),
        ({"surplus": 1}, "surplus: There is no such key"),
        ({"odds_factor": float("nan")}, "odds_factor: Input should be a finite number"),
        ({"outcome": {}}, "outcome.expression: Field required"),
        ({"outcome": {"expression": "y", "cod": 1}}, "outcome.cod: There is no such key"),
        ({"columns": {"derive": {"z": "system(1)"}}}, "derive.z: .*system"),
        ({"baseline": {"rows": 1}}, "baseline.event_rate: Field required"),
        ({"baseline": "none"}, "baseline: Input should be a mapping"),
        ({"coefficients": {}}, "is not a whole model.json .*Intercept"),
        ({"design": None}, "holds no coefficients"),
        ({"status": "separated"}, "comes from a separated fit"),
    ],
)
def test_a_damaged_model_is_refused_with_its_fault(tmp_path, change, says):
    path = tmp_path / "model.json"
    path.write_text(json.dumps(json.loads(path_of("derived").read_text()) | change))
    with pytest.raises(RefusedError, match=says):
        saved.read(path)
