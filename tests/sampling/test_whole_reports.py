"""What must hold in every table of a report, however its rows were sampled."""

import math
from functools import cache, partial

import numpy as np
import pandas as pd
import pytest

from reportgen.results.differences import differences
from tests.support.runs import run
from tests.support.studies import DEVELOPMENT
from tests.support.surveys import SURVEY, survey

GRADE_EDGES = [-1, 0.2, 0.3, 0.5, 2]
EVERY_SECTION = DEVELOPMENT["diagnostics"] | {
    "links": True,
    "bootstrap": {"resamples": 3},
    "hosmer_lemeshow": {"g": [8, 10]},
    "grades": {"column": "grade", "previous": "earlier", "initial_auc": 0.72},
}
CHALLENGERS = {
    "selected": {"formula": "y ~ age + dose + smoker + noise + area + income", "select": "backward"},
    "lasso": {"formula": "y ~ age + dose + income", "penalty": "lasso", "lambda": 0.01},
    "given": {"formula": "y ~ age + income", "coefficients": {"(Intercept)": -2.4, "age": 0.03, "income": 0.01}},
}


def rows():
    """600 are fitted on and 400 are later. Quantiles of such round numbers of rows stay put when they are copied."""
    frame = survey(1060).rename_axis("person").reset_index()
    frame["income"] = np.where(frame.person < 1000, frame.income.fillna(0), np.nan)
    frame["equal"] = 0.1
    frame["later"] = frame.person.between(600, 999)
    frame["grade"] = pd.cut(frame.risk, GRADE_EDGES, labels=list("abcd")).astype(str)
    frame["earlier"] = pd.cut(frame.risk + frame.noise / 20, GRADE_EDGES, labels=list("abcd")).astype(str)
    return frame


def report_on(frame, **data):
    model = {"links": ["logit", "cloglog"]}
    spec = {"challengers": CHALLENGERS, "samples": {"later": {"where": "later"}}, "diagnostics": EVERY_SECTION}
    return run(frame, "y ~ age + dose + smoker * plan + income", model, data, **spec)


@cache
def shared(**data):
    return report_on(rows(), **data)


def is_drawn_at_random(difference):
    return difference.table == "optimism" or "optimism_corrected" in difference.row


def follows_the_design(difference):
    """Resamples and the selection of terms follow the design, and so do the estimates that rest on them."""
    return is_drawn_at_random(difference) or "model=selected" in difference.row


def changed(first, second, tolerance=1e-6, *, unless=lambda _: False):
    """The columns that differ, as `table.column`. The tolerance is absolute for numbers under 1."""
    found = {}
    for each in differences(first.results, second.results, 1e-9):
        are_numbers = all(isinstance(value, float | int) for value in (each.before, each.after))
        is_close = are_numbers and math.isclose(each.before, each.after, rel_tol=tolerance, abs_tol=tolerance)
        if not (is_close or unless(each)):
            found[f"{each.table}.{each.column}"] = each
    return found


def names(text):
    return set(text.split())


def unexpected(found, allowed):
    """An allowed name is `table.column`, a column of any table as `.column`, or a whole table as `table.`."""

    def is_allowed(name):
        table, column = name.split(".")
        return bool({name, f".{column}", f"{table}."} & allowed)

    return {name: difference for name, difference in found.items() if not is_allowed(name)}


def findings(report):
    keys = ("rule", "model", "sample", "subject", "status")
    return {tuple(finding[key] for key in keys) for finding in report.findings if finding["status"] != "pass"}


OF_THE_FILE = names("sources.sha256 variables. findings.message")
OF_THE_DESIGN = names(
    "outcome. sampling. fit.design_effect grades.effective_rows hosmer_lemeshow_groups.weighted_events"
)
OF_SINGLE_ROWS = names("influence. influence_refit.")
COUNTS = names(".rows .records .events .with_outcome .missing .missed .observations .df_residual .expected .distinct")
SUMS_OVER_PEOPLE = names(".deviance .null_deviance .aic .bic")
OF_INFERENCE = names(
    "std_error statistic p_value p_holm p_large_sample p_jeffreys p_binomial p_auc_decline smallest_expected too_low "
    "margin aic bic cooks_distance needed events_per_parameter r2"
)


def is_of_inference(name):
    column = name.split(".")[1]
    return column in OF_INFERENCE or column.endswith(("low", "high"))


def test_five_copies_of_each_person_are_worth_one():
    frame = rows()
    once = shared(cluster="person")
    copied = report_on(frame.loc[frame.index.repeat(5)], cluster="person")
    rightly = OF_THE_FILE | OF_SINGLE_ROWS | COUNTS | SUMS_OVER_PEOPLE
    rightly |= names("fit.design_effect sample_size.needed")  # five times as large
    rightly |= names("grades.effective_rows hosmer_lemeshow.smallest_expected")  # never more than the people
    rightly |= names("binned_residuals.")  # there are more bins
    rightly |= names("stability.psi")  # an empty bin counts as half a row

    def repeats_one_of_those(difference):
        return any(
            f"rule={rule}" in difference.row for rule in ("psi", "small_expected", "binned_residuals", "influence")
        )

    assert unexpected(changed(once, copied, 0.005, unless=repeats_one_of_those), rightly) == {}
    assert findings(copied) == findings(once)


def test_the_scale_of_sampling_weights_changes_nothing():
    frame = rows()
    scaled = report_on(frame.assign(weight=frame.weight * 1e-307), **SURVEY)
    assert changed(shared(**SURVEY), scaled).keys() == {"sources.sha256"}


def test_the_order_of_rows_changes_nothing():
    shuffled = report_on(rows().sample(frac=1, random_state=1), **SURVEY)
    assert unexpected(changed(shared(**SURVEY), shuffled), OF_THE_FILE | {"influence.row"}) == {}


def test_the_names_of_clusters_and_strata_change_only_which_are_drawn():
    frame = rows()
    renamed = frame.assign(site=[f"s{100 - place}" for place in frame.place], region=frame.region.map(ord) * -1.5)
    found = changed(shared(**SURVEY), report_on(renamed, **SURVEY), unless=is_drawn_at_random)
    assert unexpected(found, OF_THE_FILE) == {}


@pytest.mark.parametrize("data", [{"cluster": "person"}, {"sampling_weights": "equal"}])
def test_a_design_that_says_nothing_gives_the_plain_estimates_and_about_the_plain_intervals(data):
    changed_by = partial(changed, shared(), shared(**data), unless=follows_the_design)
    rightly = OF_THE_FILE | OF_THE_DESIGN | names("influence_refit. findings.")
    of_inference = {name for name in changed_by() if is_of_inference(name)}
    assert unexpected(changed_by(), rightly | of_inference) == {}
    # A sandwich is a noisier estimate of the same error.
    assert unexpected(changed_by(0.1), rightly | names(".statistic .smallest_expected")) == {}
    assert unexpected(changed_by(0.2), rightly) == {}


def test_whole_sampling_weights_give_the_estimates_of_frequencies():
    def is_left_out(difference):
        return follows_the_design(difference) or "metric=ici" in difference.row  # for its knots, as below

    found = changed(shared(weights="n"), shared(sampling_weights="n"), unless=is_left_out)
    rightly = OF_THE_FILE | OF_THE_DESIGN | OF_SINGLE_ROWS | COUNTS | SUMS_OVER_PEOPLE
    rightly |= {name for name in found if is_of_inference(name)}
    rightly |= names("findings. sample_size.")
    rightly |= names("samples.rate missing_values.share")  # of the people seen
    rightly |= names(".sd_events .sd_others descriptives.difference")  # these divide by one fewer than the people
    # Groups and knots lie at quantiles, which fall between other rows.
    rightly |= names("calibration_groups. hosmer_lemeshow_groups. hosmer_lemeshow.largest_gap lift. binned_residuals.")
    rightly |= names(
        "stability. stability_bins. information_value. calibration_curve. residual_smooths. effect_curves.x"
    )
    assert unexpected(found, rightly) == {}


def test_counts_in_a_survey_equal_their_people_one_to_a_row():
    frame = rows().assign(events=lambda frame: frame.y * frame.n, others=lambda frame: 1 + frame.smoker)
    events, others = (frame.loc[frame.index.repeat(frame[column])] for column in ("events", "others"))
    people = pd.concat([events.assign(y=1), others.assign(y=0)])
    spec = {"data": SURVEY, "samples": {"later": {"where": "later"}}, "diagnostics": EVERY_SECTION}
    counted = run(frame, "cbind(events, others) ~ age + plan", **spec)
    one_to_a_row = run(people, "y ~ age + plan", **spec)
    rightly = OF_THE_FILE | OF_SINGLE_ROWS | names("outcome. models.formula models.written findings.value")
    assert unexpected(changed(counted, one_to_a_row), rightly) == {}
