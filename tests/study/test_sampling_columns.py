"""From the spec's columns to a design: what is refused, which rows leave, and which units are counted."""

import numpy as np
import pandas as pd
import pytest

from tests.support.runs import estimates, refusal, rows_of, run
from tests.support.small_survey import DESIGN, survey

SURVEY = survey()
FORMULA = "y ~ age + smoker"
WEIGHTED = {"sampling_weights": "w"}


def with_fifth(column, value):
    return SURVEY.assign(**{column: SURVEY[column].mask(SURVEY.index == 4, value)})


def errors(frame, data):
    return rows_of(run(frame, FORMULA, data=data), "coefficients").column("std_error")


def steps(report):
    return [(row["reason"], row["subject"], row["rows"]) for row in rows_of(report, "flow").where(sample="main")][1:]


@pytest.mark.parametrize("weight", [-1, np.inf, -np.inf, 1e30, 1e308])
def test_an_impossible_sampling_weight_is_refused_with_its_row_unless_a_filter_leaves_it_out(weight):
    frame = with_fifth("w", weight)
    message = refusal(frame, FORMULA, data=WEIGHTED)
    assert "data.sampling_weights: Sampling weights must lie between 0 and" in message
    assert f"'w' is {weight:g} in data row 5" in message
    filtered = WEIGHTED | {"filter": "record != 4"}
    assert errors(frame, filtered) == errors(SURVEY, filtered)


def test_the_remedy_for_a_code_among_the_weights_works():
    report = run(with_fifth("w", -9), FORMULA, data=WEIGHTED | {"missing_values": {"w": [-9]}})
    assert steps(report) == [("no_sampling_weight", "w", 1), ("analysed", "", 599)]


@pytest.mark.parametrize("values", ["heavy", True, pd.Timestamp("2020-01-01")])
def test_sampling_weights_that_are_no_numbers_are_refused(values):
    message = refusal(SURVEY.assign(w=values), FORMULA, data=WEIGHTED)
    assert "data.sampling_weights: The sampling weights 'w' are not numbers" in message


@pytest.mark.parametrize(
    ("data", "says"),
    [
        ({"sampling_weights": "ww"}, "data.sampling_weights: The data has no column 'ww'. Did you mean 'w'?"),
        ({"strata": "are"}, "data.strata: The data has no column 'are'. Did you mean 'area'?"),
        (WEIGHTED | {"weights": "w"}, "'w' cannot be both weights and sampling_weights"),
        (WEIGHTED | {"population_rate": 0.1}, "'population_rate' cannot be combined with 'sampling_weights'"),
        ({"strata": "area", "cluster": "area"}, "'area' cannot be both cluster and strata"),
        ({"weights": "w"}, "For a survey's weights, use data.sampling_weights"),
    ],
)
def test_a_refusal_names_the_keys_and_the_cause(data, says):
    assert says in refusal(SURVEY, FORMULA, data=data)


@pytest.mark.parametrize(
    ("gone", "says"),
    [({"w": 0}, "No or zero sampling weight in w: 600"), ({"area": None}, "Missing area: 600")],
)
def test_a_design_that_leaves_no_row_says_which_column_did_it(gone, says):
    assert says in refusal(SURVEY.assign(**gone), FORMULA, data=DESIGN)


@pytest.mark.parametrize(
    ("column", "value", "reason"),
    [
        ("w", 0, "no_sampling_weight"),
        ("w", None, "no_sampling_weight"),
        ("block", None, "missing"),
        ("area", None, "missing"),
    ],
)
def test_a_row_without_a_place_in_the_design_leaves_and_changes_nothing(column, value, reason):
    frame = with_fifth(column, value)
    assert steps(run(frame, FORMULA, data=DESIGN)) == [(reason, column, 1), ("analysed", "", 599)]
    assert errors(frame, DESIGN) == pytest.approx(errors(SURVEY.drop(index=4), DESIGN))


def test_the_label_of_a_cluster_is_read_within_its_stratum():
    named_apart = SURVEY.assign(block=SURVEY.area + SURVEY.block.astype(str))
    assert errors(SURVEY, DESIGN) == pytest.approx(errors(named_apart, DESIGN))
    assert run(SURVEY, FORMULA, data=DESIGN).study.main.sampling.stratum_sizes[:4].tolist() == [12] * 4


@pytest.mark.parametrize("unit", [1e-6, 1e9])
def test_the_unit_of_the_weights_plays_no_part(unit):
    assert errors(SURVEY.assign(w=SURVEY.w * unit), DESIGN) == pytest.approx(errors(SURVEY, DESIGN))


def test_frequencies_beside_sampling_weights_are_the_repeated_rows():
    repeated = SURVEY.loc[SURVEY.index.repeat(SURVEY.fold)]
    data = WEIGHTED | {"strata": "area"}
    assert errors(SURVEY, data | {"weights": "fold"}) == pytest.approx(errors(repeated, data))


def test_the_columns_of_the_design_can_be_derived():
    derived = {"derive": {"inverse": "1 / chance"}, "sampling_weights": "inverse"}
    assert errors(SURVEY.assign(chance=1 / SURVEY.w), derived) == pytest.approx(errors(SURVEY, WEIGHTED))


def test_the_dot_leaves_out_the_columns_of_the_design():
    report = run(SURVEY[["y", "age", *DESIGN.values()]], "y ~ .", data=DESIGN)
    assert list(estimates(report)) == ["(Intercept)", "age"]


def test_another_file_has_the_design_that_its_own_columns_give(project):
    SURVEY.to_csv("same.csv", index=False)
    samples = {"same": {"path": "same.csv"}, "plain": {"path": "people.csv"}}
    study = run(SURVEY, FORMULA, data=WEIGHTED, samples=samples).study
    assert study.samples["same"].sampling.weights == pytest.approx(SURVEY.w / SURVEY.w.mean())
    assert study.samples["plain"].sampling.is_simple


def test_another_file_with_sampling_weights_takes_no_population_rate(project):
    SURVEY.to_csv("same.csv", index=False)
    message = refusal(SURVEY, FORMULA, data=WEIGHTED, samples={"same": {"path": "same.csv", "population_rate": 0.1}})
    assert "samples.same: Its sampling weights already lead to the population" in message
