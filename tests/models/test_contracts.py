"""The promises that every Predictor and every Learner keeps. Add a new kind to PREDICTORS or LEARNERS."""

import importlib
import inspect
import pickle
import pkgutil
from functools import cache

import numpy as np
import pytest

import reportgen.models
from reportgen.evaluation.measures.calibration_line import CALIBRATION_SLOPE
from reportgen.evaluation.scored import Scored
from reportgen.models.protocols import Learner, Predictor
from tests.support.runs import run
from tests.support.small_survey import DESIGN, survey

ROWS = survey().assign(risk=lambda frame: frame.age / 100, points=lambda frame: 700 - frame.age)
TYPED = {"formula": "y ~ age + smoker", "coefficients": {"(Intercept)": -3, "age": 0.03, "smoker": 0.5}}
LEARNERS = {
    "plain": ({"formula": "y ~ age + smoker + plan"}, {}),
    "merged rows": ({"formula": "y ~ I(age > 50) + plan"}, {}),
    "knots and medians": ({"formula": "y ~ ns(age, 3) + patchy + plan"}, {"impute": {"patchy": "median"}}),
    "link and offset": ({"formula": "y ~ age + plan + offset(dose / 5)", "links": ["cloglog"]}, {}),
    "selection": ({"formula": "y ~ age + noise + plan", "select": "both"}, {}),
    "lasso": ({"formula": "y ~ age + noise + plan", "penalty": "lasso"}, {}),
    "ridge": ({"formula": "y ~ age + plan", "penalty": "ridge", "lambda": 0.01}, {}),
    "firth": ({"formula": "y ~ age + plan", "penalty": "firth"}, {}),
    "frequencies": ({"formula": "y ~ age + plan"}, {"weights": "fold"}),
    "survey": ({"formula": "y ~ age + plan"}, DESIGN),
    "undersampled": ({"formula": "y ~ age + plan"}, {"population_rate": 0.03}),
}
PREDICTORS = LEARNERS | {
    "typed": (TYPED, {}),
    "risks": ({"predictions": "risk"}, {}),
    "safer points": ({"score": {"column": "points", "higher": "safer"}}, {}),
    "riskier points": ({"score": {"column": "age", "higher": "riskier"}}, {}),
}
SOME = np.array([40, 3, 3, 599, 0])


@cache
def study(name):
    model, data = PREDICTORS[name]
    return run(ROWS, None, model, data, outcome={"column": "y"}).study


def implementations(protocol):
    """The classes in reportgen.models that have all that a protocol asks for."""
    asked_for = {name for name in vars(protocol) if not name.startswith("_")} - {"y", "sampling"}  # set on instances
    found = set()
    for module in pkgutil.walk_packages(reportgen.models.__path__, "reportgen.models."):
        for _, kind in inspect.getmembers(importlib.import_module(module.name), inspect.isclass):
            if kind is not protocol and asked_for <= set(dir(kind)):
                found.add(kind)
    return found


def test_every_kind_is_held_to_the_promises():
    assert {type(study(name).primary.predictor) for name in PREDICTORS} == implementations(Predictor)
    assert {type(study(name).primary.fitted.procedure) for name in LEARNERS} == implementations(Learner)


@pytest.mark.parametrize("name", PREDICTORS)
class TestPredictor:
    @pytest.fixture
    def predictor(self, name):
        return study(name).primary.predictor

    @pytest.fixture
    def frame(self, name):
        return study(name).main.frame

    def test_each_row_gets_a_risk_or_else_points(self, predictor, frame):
        risks = predictor.risks(frame)
        assert risks.shape == (frame.size,)
        assert np.isfinite(risks).all()
        assert ((risks >= 0) & (risks <= 1)).all() == predictor.gives_risks

    def test_more_is_riskier(self, predictor, frame):
        assert np.corrcoef(predictor.risks(frame), ROWS.y)[0, 1] > 0.1

    def test_a_risk_does_not_depend_on_the_other_rows(self, predictor, frame):
        assert predictor.risks(frame.take(SOME)) == pytest.approx(predictor.risks(frame)[SOME])

    def test_no_rows_get_no_risks(self, predictor, frame):
        assert predictor.risks(frame.take(SOME[:0])).shape == (0,)

    def test_rows_without_its_columns_get_no_risk(self, predictor, frame):
        assert np.isnan(predictor.risks(frame.only(["y"]))).tolist() == [True] * frame.size

    def test_the_inputs_that_it_names_are_enough(self, name, predictor, frame):
        needed = predictor.inputs or [study(name).primary.options.column]
        assert (predictor.risks(frame.only(needed)) == predictor.risks(frame)).all()

    def test_it_leaves_the_rows_as_they_were(self, predictor, frame):
        before = {name: column.values.copy() for name, column in frame.items()}
        predictor.risks(frame)
        np.testing.assert_equal({name: column.values for name, column in frame.items()}, before)

    def test_it_can_be_sent_to_a_worker(self, predictor, frame):
        assert (pickle.loads(pickle.dumps(predictor)).risks(frame) == predictor.risks(frame)).all()


@pytest.mark.parametrize("name", LEARNERS)
class TestLearner:
    HELD_OUT = (ROWS.block < 4).to_numpy()

    @pytest.fixture
    def learner(self, name):
        return study(name).primary.fitted.procedure

    def fold(self, learner, rows=None):
        return learner.refit(learner.sampling.people * ~self.HELD_OUT, (0, 1), rows, is_resample=False)

    def test_it_has_an_outcome_and_people_for_each_row(self, learner):
        assert learner.y.tolist() == ROWS.y.tolist()
        assert len(learner.sampling.people) == len(ROWS)
        assert 0 < learner.n_distinct_rows <= len(ROWS)

    def test_all_its_people_give_the_model_again(self, name, learner):
        refit = learner.refit(learner.sampling.people, (), None, is_resample=False)
        assert (refit.status, refit.is_made) == ("ok", True)
        assert refit.risks == pytest.approx(study(name).primary.risks(study(name).main.frame), rel=1e-5)

    def test_it_scores_the_rows_that_are_asked_for(self, learner):
        assert self.fold(learner, SOME).risks == pytest.approx(self.fold(learner).risks[SOME])

    def test_it_learns_nothing_from_rows_without_people(self, name, learner):
        model, data = LEARNERS[name]
        altered = ROWS.copy()
        altered.loc[self.HELD_OUT, ["y", "w"]] = ROWS.loc[self.HELD_OUT, ["y", "w"]].to_numpy()[::-1]
        altered.loc[self.HELD_OUT, ["age", "patchy"]] += 30
        other = run(altered, None, model, data).study.primary.fitted.procedure
        learnt_from = np.flatnonzero(~self.HELD_OUT)
        assert self.fold(other, learnt_from).risks == pytest.approx(self.fold(learner, learnt_from).risks, rel=1e-5)

    def test_a_refit_is_the_same_after_another_and_on_a_worker(self, learner):
        first = self.fold(learner)
        learner.refit(learner.sampling.people * self.HELD_OUT * 2, (1, 0), None, is_resample=True)
        for again in (self.fold(learner), self.fold(pickle.loads(pickle.dumps(learner)))):
            assert again.risks == pytest.approx(first.risks, rel=1e-12)
            assert again.terms == first.terms

    def test_nobody_to_learn_from_is_a_failure_and_no_error(self, learner):
        refit = learner.refit(np.zeros(len(ROWS)), (), SOME, is_resample=False)
        assert (refit.status, refit.is_made) == ("failed", False)
        assert np.isnan(refit.risks).tolist() == [True] * len(SOME)

    def test_a_slope_that_it_calls_one_is_one(self, learner):
        learnt_from = np.flatnonzero(~self.HELD_OUT)
        refit = self.fold(learner, learnt_from)
        slope = CALIBRATION_SLOPE.of(Scored.of(learner.y[learnt_from], refit.risks, learner.sampling.take(learnt_from)))
        assert not refit.slope_is_one or slope == pytest.approx(1)

    def test_it_counts_the_people_with_a_level_that_it_did_not_learn(self, learner):
        people = learner.sampling.people
        has_plus = (ROWS.plan == "Plus").to_numpy()
        assert learner.unseen(people, people) == 0
        assert learner.unseen(people * ~has_plus, people) == people[has_plus].sum()
