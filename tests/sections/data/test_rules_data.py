"""The rules on the data, each raised and not raised."""

import numpy as np
import pyreadstat
import pytest
from scipy import stats

from tests.support.runs import run
from tests.support.scenarios import LATER, assert_not_raised, assert_raised, counts, given, p_is, parts

COMPLETE = [(0, 200, 50), (1, 250, 100)]
RISKS = [(0.2, 500, 100), (0.4, 490, 196)]


def with_gaps(rows, events):
    """The rows that the filter takes out were never eligible."""
    frame = parts(kept=counts("x", *COMPLETE, (np.nan, rows, events)), other=counts("x", (np.nan, 90, 80), (1, 9, 3)))
    return run(frame, "y ~ x", data={"filter": 'part == "kept"'})


def test_dropped_rows_above_a_tenth():
    assert_not_raised("dropped_rows", with_gaps(50, 17), passes_with=0.1)
    assert_raised(
        "dropped_rows",
        with_gaps(51, 17),
        "warn",
        "10.2% of the eligible rows in the main sample are left out for missing values other than the outcome. "
        "Results hold only for rows with complete data.",
        plain="Many cases left out. Many cases lack some information, and the results hold only for the others.",
        sample="main",
        value=51 / 501,
        threshold=0.1,
    )


@pytest.mark.parametrize(("by_chance", "clearly"), [(23, 24), (10, 9)])
def test_dropped_event_rate_either_way(by_chance, clearly):
    def p_value(events):
        return stats.chi2_contingency([[events, 50 - events], [150, 300]], correction=False).pvalue

    assert_not_raised("dropped_event_rate", with_gaps(50, by_chance), passes_with=p_value(by_chance))
    assert_raised(
        "dropped_event_rate",
        with_gaps(50, clearly),
        "warn",
        f"The rows left out in the main sample have an event rate of {clearly / 50:.1%}, against 33.3% among those "
        f"analysed ({p_is(p_value(clearly))}). The analysed rows may not represent the rest.",
        plain="Cases left out differ. The cases that were left out have the event more or less often than the others.",
        sample="main",
        value=p_value(clearly),
        threshold=0.05,
    )


def test_unseen_level():
    known = [("a", 200, 50), ("b", 200, 100)]

    def report(*later):
        return run(parts(main=counts("x", *known), later=counts("x", *later)), "y ~ x", samples=LATER)

    assert_not_raised("unseen_level", report(*known))
    assert_raised(
        "unseen_level",
        report(*known, ("c", 7, 2)),
        "warn",
        "Left out in the later sample for a level that the model never saw: 7 rows (x: c).",
        plain="New kinds of case. Some cases are of a kind that the model has never seen, and could not be rated. "
        "(Sample: later.)",
        sample="later",
        subject="x",
    )


def test_labelled_code(tmp_path):
    frame = counts("age", *((age, 20, age // 10) for age in range(20, 80, 5)), (999, 3, 1))
    path = str(tmp_path / "survey.sav")
    pyreadstat.write_sav(frame, path, variable_value_labels={"age": {999: "refused"}})
    assert_not_raised("labelled_code", run(None, "y ~ age", data={"path": path, "missing_values": {"age": [999]}}))
    assert_raised(
        "labelled_code",
        run(None, "y ~ age", data={"path": path}),
        "warn",
        "age is used as a number, but has the labelled codes 999 ('refused') in 3 rows. "
        "If they mean missing, list them in data.missing_values.",
        plain="Possible gaps in the data. Some values of age may stand for missing information.",
        sample="main",
        subject="age",
    )


def test_merged_levels():
    frame = counts("x", ("East", 100, 30), ("east", 20, 5), ("West", 100, 50))
    assert_not_raised("merged_levels", run(frame, "y ~ x", data={"categorical": {"x": {"keep_case": True}}}))
    assert_raised(
        "merged_levels",
        run(frame, "y ~ x"),
        "note",
        "In x, spellings that differ only in case or padding are one level: 'east' = 'East'.",
        sample="main",
        subject="x",
    )


def test_na_level_among_codes_only(tmp_path):
    def report(*levels):
        path = tmp_path / "regions.csv"
        counts("region", *((level, 100, 30) for level in levels), ("NA", 12, 5)).to_csv(path, index=False)
        return run(None, "y ~ region", data={"path": str(path)})

    assert_not_raised("na_level", report("Europe", "Asia"))
    assert_raised(
        "na_level",
        report("EU", "APAC"),
        "warn",
        "In region, 'NA' stands among other codes, so it is a level (12 rows). "
        "If it means missing, list it in data.missing_values.",
        plain="Possible gaps in the data. Some values of region may stand for missing information.",
        sample="main",
        subject="region",
    )


def test_unmatched_value():
    frame = parts(north=counts("p", *RISKS), south=counts("p", *RISKS))
    assert_not_raised("unmatched_value", given(frame, data={"filter": 'part != "south"'}))
    assert_raised(
        "unmatched_value",
        given(frame, data={"filter": 'part != "suoth"'}),
        "warn",
        "No row has the value 'suoth' in part != \"suoth\". Check its spelling.",
        plain="A value never found. The analysis looks for a value that no case has, which may be misspelt.",
        sample="main",
        subject="'suoth' in part != \"suoth\"",
    )


def with_later(*groups, **spec):
    return given(parts(main=counts("p", *RISKS), later=counts("p", *groups)), samples=LATER, **spec)


def test_no_outcome():
    assert_not_raised("no_outcome", with_later((0.2, 50, None), (0.4, 2, 1)))
    assert_raised(
        "no_outcome",
        with_later((0.2, 50, None)),
        "note",
        "No row in the later sample has an outcome, so only stability can be judged there.",
        sample="later",
    )


@pytest.mark.parametrize(("unknown", "share", "status"), [(9, "0.90%", "note"), (10, "1.0%", "warn")])
def test_missing_outcome_warns_from_one_row_in_a_hundred(unknown, share, status):
    assert_raised(
        "missing_outcome",
        given(counts("p", *RISKS, (0.3, unknown, None))),
        status,
        f"The outcome is unknown for {unknown} rows in the main sample ({share}), which no measure of performance "
        "counts. If whether it is known depends on what happened, the event rate and the calibration are biased.",
        plain="Outcomes unknown. For some cases it is not known what happened, so they could not be checked.",
        sample="main",
        value=unknown / (990 + unknown),
    )


def test_a_missing_predictor_is_no_missing_outcome():
    assert_not_raised("missing_outcome", with_gaps(50, 17))


def test_already_in_default():
    defaulted = counts("p", *RISKS, (1, 30, 30))
    statement = (
        "A PD of exactly 1, which marks a default that has already happened, is held by 30 rows in the main sample."
    )
    assert_not_raised("already_in_default", given(counts("p", *RISKS, (0.999, 30, 30)), profile="credit"))
    assert_not_raised("already_in_default", given(defaulted))
    assert_raised(
        "already_in_default",
        given(defaulted, profile="credit"),
        "note",
        f"{statement} They are left out.",
        sample="main",
    )
    assert_raised(
        "already_in_default",
        given(defaulted, profile="credit", data={"keep_defaulted": True}),
        "warn",
        f"{statement} They are kept, which inflates the AUC.",
        plain="Already in default. Cases that had already defaulted are counted, which flatters the model.",
        sample="main",
    )


@pytest.mark.parametrize(("few", "enough", "noun"), [(49, 50, "events"), (251, 250, "non-events")])
def test_few_events_or_non_events_under_a_hundred(few, enough, noun):
    assert_not_raised("few_events", with_later((0.2, 300, enough), (0.4, 300, enough)), passes_with=100)
    assert_raised(
        "few_events",
        with_later((0.2, 300, few), (0.4, 300, enough)),
        "warn",
        f"The measures in the later sample rest on 99 {noun}. "
        "With so few, they are imprecise, and a test that finds nothing shows little.",
        plain="Little evidence. There are too few cases with the event, or without it, for precise results. "
        "(Sample: later.)",
        sample="later",
        value=99,
        threshold=100,
    )


@pytest.mark.parametrize(("same", "mixed"), [(0, 1), (30, 29)])
def test_one_class(same, mixed):
    assert_not_raised("one_class", with_later((0.2, 30, same), (0.4, 30, mixed)))
    assert_raised(
        "one_class",
        with_later((0.2, 30, same), (0.4, 30, same)),
        "warn",
        "All rows in the later sample have the same outcome, so discrimination cannot be measured there.",
        plain="One outcome only. All cases had the same outcome, so it cannot be seen whether the model tells them "
        "apart. (Sample: later.)",
        sample="later",
    )


@pytest.mark.parametrize(("few", "enough"), [(9, 10), (91, 90)])
def test_sample_withheld_under_min_cell(few, enough):
    assert_not_raised("sample_withheld", with_later((0.3, 100, enough), document={"min_cell": 10}))
    assert_raised(
        "sample_withheld",
        with_later((0.3, 100, few), document={"min_cell": 10}),
        "warn",
        "There are so few events or non-events in the later sample that its performance is withheld.",
        plain="Too few to show. Figures are withheld, so that no one can be identified. (Sample: later.)",
        sample="later",
    )


def test_shared_clusters_are_counted_once_each():
    def report(first_later_family):
        main = counts("x", *COMPLETE).assign(family=np.arange(450) % 50)
        later = main.assign(family=main.family + first_later_family)
        return run(parts(main=main, later=later), "y ~ x", data={"cluster": "family"}, samples=LATER)

    assert_not_raised("shared_clusters", report(50))
    assert_raised(
        "shared_clusters",
        report(47),
        "note",
        "Clusters in the later sample that also occur in the main sample: 3. The samples are not fully independent.",
        sample="later",
    )
