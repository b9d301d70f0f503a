"""Recognise the output of an existing model, which is to be validated and not regressed on.

A column must have both the name and the values of a risk, a score or a grade. This is a guess from English words, so
the spec says what was assumed.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
from scipy.stats import rankdata

from reportgen.arrays import Array
from reportgen.frame import Column
from reportgen.pipeline.starter.predictors import auc_of, level_means
from reportgen.pipeline.starter.survey import Survey
from reportgen.stats.weighted import correlation

_PD = {"pd", "pds"}
_RISK = {"risk", "risks", "pred", "preds", "predicted", "prediction", "predictions"}
_PROBABILITY = {"prob", "probs", "proba", "probability", "phat", "yhat", "hat"}
_PERCENT = {"pct", "perc", "percent", "percentage"}
# As in PD-L1, risk_weight, predicted_lgd, sampling_probability and fev1_predicted.
_OTHER_QUANTITY = set(
    "l weight weights rw free factor factors ratio lgd ead ccf loss sampling selection inclusion fev fvc dlco count "
    "amount class grade group band category level rating".split()
)
_SCORE = {"score", "scores", "points", "scorecard", "woe", "logit", "logodds", "odds"}
_OF_A_MODEL = {"model", "scorecard", "predicted"}
_PLAIN = set("credit risk total final current log application app behaviour behavior behavioural behavioral".split())
_GRADE = re.compile(r"(.* )?(grade|rating|pool|(risk|pd|score) ?(class|band|bucket|group|category))( .*)?")
_EARLIER = {"previous", "prev", "prior", "last", "old", "lag", "lagged"}
_RIVAL = _EARLIER | {"challenger", "benchmark", "alt", "alternative", "new", "external", "vendor", "bureau"}
_CREDIT = set("pd default defaulted defaults loan obligor borrower ead lgd dpd arrears credit scorecard".split())
_SMALL_SCALE = 10  # whole numbers up to this are classes, and not per cent
_MOST_GRADES = 50
_RELATED = 0.7  # a rank correlation
_SAME_RANKING = 0.9


@dataclass(frozen=True)
class Output:
    """A column of risks, or with `higher` one of points."""

    column: str
    in_percent: bool = False
    higher: str | None = None
    gap_code: str | None = None  # a number that stands for no risk


@dataclass(frozen=True)
class Given:
    """The first of the `outputs` is the model under validation, and the others are its challengers."""

    outputs: list[Output]
    grade: str | None
    previous_grade: str | None
    profile: str


def _phrase(name: str) -> str:
    """riskGrade and RISK_GRADE both give "risk grade"."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", name).strip().lower()


def _words(name: str) -> set[str]:
    """Without numbers, so that pd12m is a PD."""
    return set(re.findall(r"[^\W\d]+", _phrase(name)))


def _known(column: Column) -> Array:
    """The values of a column of numbers, and none of any other."""
    return column.values[~column.missing] if column.kind == "number" else np.empty(0)


def _is_named_as_a_risk(name: str) -> bool:
    if _phrase(name) in ("p", "p default", "p bad", "p event"):
        return True
    if "at risk" in _phrase(name):
        return False
    words = _words(name)
    return bool(words & (_PD | _RISK | _PROBABILITY)) and not words & _OTHER_QUANTITY


def _is_near_the_event_rate(risks: Array, survey: Survey) -> bool:
    return bool(1 / 3 < risks.mean() / survey.y.mean() < 3)


def _says_percent(name: str) -> bool:
    return "%" in name or bool(_words(name) & _PERCENT)


def _as_fraction(name: str, values: Array, survey: Survey) -> Output | None:
    """For values from 0 to 1."""
    if np.isin(values, (0, 1)).all():  # a flag, unless there is nothing else to validate
        return Output(name) if len(survey.frame) == 1 else None
    if _says_percent(name):  # the reader has already made fractions of values such as 5%
        return Output(name, in_percent=bool(values.mean() > 10 * survey.y.mean()))
    words = _words(name)
    is_clear = bool(words & (_PD | _PROBABILITY)) or words <= _RISK | _PLAIN | _OF_A_MODEL  # unlike country_risk
    return Output(name) if is_clear or _is_near_the_event_rate(values, survey) else None


def _is_percentage(name: str, values: Array, survey: Survey) -> bool:
    """For values from 0 to 100."""
    words = _words(name)
    is_whole = not (values % 1).any()
    if _says_percent(name) or (words & _PD and not is_whole):
        return True
    if words & _SCORE or (is_whole and values.max() <= _SMALL_SCALE):
        return False
    return _is_near_the_event_rate(values / 100, survey)


def _gap_code(values: Array) -> float | None:
    """A number such as -1 or 999, where it is the only one that cannot be on the scale of the others."""
    for top in (1, 100):
        outside = np.unique(values[(values < 0) | (values > top)])
        if len(outside) == 1 and re.fullmatch(r"-1|-?9+", f"{outside[0]:g}") and (values == outside[0]).mean() < 0.5:
            return float(outside[0])
    return None


def _as_risk(name: str, survey: Survey) -> Output | None:
    values = _known(survey.frame[name])
    if not _is_named_as_a_risk(name) or not values.size or values.min() == values.max():
        return None
    code = _gap_code(values)
    values = values[values != code]
    if values.min() < 0 or values.max() > 100:
        return None
    if values.max() <= 1:
        risk = _as_fraction(name, values, survey)
    else:
        risk = Output(name, in_percent=True) if _is_percentage(name, values, survey) else None
    return replace(risk, gap_code=f"{code:g}") if risk and code else risk


def _agreement(column: Column, output: Column) -> float:
    """Spearman's correlation. A category's levels are first put in the order of the output."""
    both = ~column.missing & ~output.missing
    column = column.take(both)
    ranks = rankdata(output.values[both])
    own = level_means(column, ranks) if column.kind == "category" else rankdata(column.values)
    return float(np.nan_to_num(correlation(own, ranks, np.ones(len(ranks)))))


def _could_be_points(name: str, column: Column) -> bool:
    return bool(_words(name) & _SCORE) and not _GRADE.fullmatch(_phrase(name)) and len(np.unique(_known(column))) > 2


def _could_be_grades(name: str, column: Column) -> bool:
    if column.kind not in ("category", "number") or not _GRADE.fullmatch(_phrase(name)):
        return False
    return 2 <= len(np.unique(column.values[~column.missing])) <= _MOST_GRADES


def _is_plain_score(name: str) -> bool:
    """Unlike pain_score and bureau_score, which say that they are of something else."""
    return _words(name) <= _SCORE | _PLAIN | _OF_A_MODEL


def _scores_beside(risk: Output, scores: list[str], survey: Survey) -> list[Output]:
    """Their direction comes from the risks, so that a score that runs against the outcome is seen to."""
    found = []
    for name in scores:
        agreement = _agreement(survey.frame[name], survey.frame[risk.column])
        if abs(agreement) >= _RELATED:
            found.append(Output(name, higher="riskier" if agreement > 0 else "safer"))
        elif _is_plain_score(name):
            found.append(_judged_by_the_outcome(name, survey))
    return found


def _judged_by_the_outcome(name: str, survey: Survey) -> Output:
    """Many tools call a probability a score."""
    if auc_of(survey.frame[name], survey.y) < 0.5:
        return Output(name, higher="safer")
    values = _known(survey.frame[name])
    if values.min() >= 0 and values.max() <= 1 and _is_near_the_event_rate(values, survey):
        return Output(name)
    return Output(name, higher="riskier")


def _scores_alone(scores: list[str], grades: list[str], predictors: Collection[str], survey: Survey) -> list[Output]:
    """Among ordinary predictors a score is one of them, unless it is called a model's or the grades are cut from it."""
    frame = survey.frame
    ordinary = [name for name in predictors if name not in (*scores, *grades) and not _is_bookkeeping(name)]
    stands_alone = not ordinary and (len(scores) == 1 or any(map(_is_plain_score, scores)))

    def is_output(name: str) -> bool:
        is_graded = any(abs(_agreement(frame[grade], frame[name])) >= _SAME_RANKING for grade in grades)
        return stands_alone or is_graded or bool(_words(name) & _OF_A_MODEL)

    return [_judged_by_the_outcome(name, survey) for name in scores if is_output(name)]


def _is_bookkeeping(name: str) -> bool:
    return bool(_words(name) & {"segment", "portfolio", "ead", "exposure", "year", "period", "snapshot", "sample"})


def _main_first(name: str) -> tuple[bool, int]:
    """`pd` comes before `pd_model`, and that before `pd_old`."""
    words = _words(name)
    return bool(words & _RIVAL), len(words - _PLAIN)


def _profile(main: Output, survey: Survey) -> str:
    words = set().union(*map(_words, [survey.outcome, survey.event, *survey.frame]))
    if len(np.unique(_known(survey.frame[main.column]))) <= 2:  # the credit profile takes a PD of 1 for a default
        return "standard"
    if words & _CREDIT or (main.higher and _words(survey.event) == {"bad"}):
        return "credit"
    return "clinical" if not main.higher and _words(main.column) & _RISK else "standard"


def find(survey: Survey, predictors: Collection[str]) -> Given | None:
    """`predictors` are the columns that a model could be fitted on."""
    frame = survey.frame
    names = sorted((name for name in frame if "`" not in name and frame[name].missing.mean() < 0.5), key=_main_first)
    risks = [risk for name in names if (risk := _as_risk(name, survey))]
    names = [name for name in names if name not in [risk.column for risk in risks]]
    scores = [name for name in names if _could_be_points(name, frame[name])]
    grades = [name for name in names if _could_be_grades(name, frame[name])]
    if risks:
        outputs = [*risks, *_scores_beside(risks[0], scores, survey)]
    else:
        outputs = _scores_alone(scores, grades, predictors, survey)
    if not outputs:
        return None
    profile = _profile(outputs[0], survey)
    if profile != "credit":  # a tumour has a grade too
        main = frame[outputs[0].column]
        grades = [name for name in grades if abs(_agreement(frame[name], main)) >= _SAME_RANKING]
    earlier = [name for name in grades if _words(name) & _EARLIER]
    grade = next((name for name in grades if name not in earlier), None)
    return Given(outputs, grade, earlier[0] if grade and earlier else None, profile)
