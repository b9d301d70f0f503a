"""Which grade each row holds, on a scale that all samples share."""

from collections.abc import Sequence
from dataclasses import dataclass

from reportgen.evaluation.scored import Scored
from reportgen.frame import Column
from reportgen.options import Scalar
from reportgen.sections.performance.grades.options import GradeOptions
from reportgen.stats.weighted import group_starts
from reportgen.study import rating_scale
from reportgen.study.evaluation import Evaluation
from reportgen.study.study import RISK, Study

_DECILES = 10


@dataclass(frozen=True)
class GradedSample:
    """The levels of `grades` are the scale. The first `n_ranked` have a place in its order, from the safest."""

    evaluation: Evaluation
    grades: Column
    n_ranked: int

    @property
    def model(self) -> str:
        return self.evaluation.model.name

    @property
    def sample(self) -> str:
        return self.evaluation.whole.name


def source_of_grades(study: Study, options: GradeOptions) -> str:
    if options.column:
        return "column"
    if options.edges:
        return "edges"
    return "baseline" if study.baseline else "deciles"


def declared_scale(study: Study, options: GradeOptions) -> list[Scalar] | None:
    category = study.inputs.rules.categorical.get(options.column or "")
    return category.levels if category else None


def _edges(study: Study, options: GradeOptions, main: Scored) -> Sequence[float]:
    """A saved model's deciles are those of its development, so that a group means the same in every period."""
    if options.edges:
        return options.edges
    if study.baseline:
        bins = study.baseline.distributions[RISK].bins
        return bins.edges or (bins.values or ())[:-1]
    starts = group_starts(main.key, main.weights.both, _DECILES)
    return list(main.key[starts[1:] - 1])


def assign_grades(study: Study, evaluations: list[Evaluation], options: GradeOptions) -> list[GradedSample]:
    previous = rating_scale.graded(evaluations, options.previous)
    if options.column:
        current = rating_scale.graded(evaluations, options.column)
        columns = [column for column, _ in current]
        if declared := declared_scale(study, options):
            ranked = rating_scale.declared_order(declared, current)
        else:
            ranked = rating_scale.order_by_risk(current, previous)
        scale = rating_scale.with_others(ranked, [*current, *previous])
    else:
        columns = rating_scale.bands(evaluations, _edges(study, options, evaluations[0].scored))
        ranked = list(columns[0].levels)
        scale = rating_scale.with_others(ranked, previous)
    return [
        GradedSample(evaluation, column.with_levels(scale), n_ranked=len(ranked))
        for evaluation, column in zip(evaluations, columns, strict=True)
    ]
