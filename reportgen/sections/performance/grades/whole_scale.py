"""The scale as a whole: how well it discriminates, and how crowded its grades are."""

import numpy as np

from reportgen.evaluation.auc_tests import auc_decline
from reportgen.evaluation.grades import concentration
from reportgen.evaluation.measures.auc import AUC
from reportgen.evaluation.scored import Scored
from reportgen.results.results import Results
from reportgen.results.rules import Rule
from reportgen.results.tables.performance import RatingScale
from reportgen.sections.performance.grades.grading import GradedSample, source_of_grades
from reportgen.sections.performance.grades.options import GradeOptions
from reportgen.study.study import Study

AUC_DECLINE = Rule(
    "auc_decline", section="grades", breach="below", threshold=0.05, value_style="p", criteria=("p_auc_decline",)
)


def _initial_auc(study: Study, options: GradeOptions) -> tuple[float, str | None]:
    """The AUC to compare with, and where it comes from."""
    if options.initial_auc:
        return options.initial_auc, "stated"
    if study.baseline:
        return study.baseline.fairest_auc
    return np.nan, None


def _scored_by_grade(graded: GradedSample) -> Scored | None:
    """The rows whose grade has a place in the order, with that place for a risk."""
    places = graded.grades.values
    is_ranked = (places >= 0) & (places < graded.n_ranked)
    if not is_ranked.any():
        return None
    evaluation = graded.evaluation
    return evaluation.outcome.take(is_ranked).score(
        places[is_ranked].astype(float), evaluation.sampling.take(is_ranked)
    )


def measure_scale(study: Study, graded: GradedSample, options: GradeOptions) -> RatingScale:
    evaluation = graded.evaluation
    # Deciles are no rating scale, so without one the AUC is that of the risks.
    by_grade = _scored_by_grade(graded) if options.column or options.edges else None
    ranking = by_grade or evaluation.scored
    initial_auc, origin = _initial_auc(study, options)
    # A saved model's AUC was measured on risks, and grading alone would lower it.
    compares_grades = by_grade is not None and origin in ("stated", None)
    compared_auc, std_error, p_value = auc_decline(ranking if compares_grades else evaluation.scored, initial_auc)
    weights = evaluation.sampling.population_weights(evaluation.y)
    variation, herfindahl = concentration(graded.grades.counts(weights))
    return RatingScale(
        model=graded.model,
        sample=graded.sample,
        scale=by_grade is not None,
        source=source_of_grades(study, options),
        grades=len(graded.grades.levels),
        correlation=options.correlation,
        auc=AUC.of(ranking),
        compared_auc=compared_auc,
        compared_on="grades" if compares_grades else "risks",
        std_error=std_error,
        initial_auc=initial_auc,
        initial_origin=origin,
        p_auc_decline=p_value,
        variation=variation,
        herfindahl=herfindahl,
    )


def judge_decline(scale: RatingScale, results: Results) -> None:
    was_apparent = scale.initial_origin == "apparent"
    results.check(
        AUC_DECLINE,
        scale.p_auc_decline,
        status="note" if was_apparent else None,
        model=scale.model,
        sample=scale.sample,
        compared_on=scale.compared_on,
        auc=scale.compared_auc,
        initial=scale.initial_auc,
        was_apparent=was_apparent,
    )
