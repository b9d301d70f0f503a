"""The step that settles which samples are judged. It is computed as a section is, but has no place in the report."""

from reportgen.results import review
from reportgen.results.results import Results
from reportgen.results.shared_rules import FEW_EVENTS
from reportgen.results.tables.conclusions import Review
from reportgen.results.tables.data import SampleCounts
from reportgen.results.tables.models import EvaluationCounts, ModelDefinition
from reportgen.section import Step
from reportgen.spec.model import Spec
from reportgen.study.study import Study


def _clustered(study: Study) -> dict[str, tuple[float, float]]:
    return {
        each.whole.name: each.sampling.distinct_outcomes(each.y)
        for each in study.evaluations(study.primary)
        if each.sampling.clusters is not None
    }


def review_step(spec: Spec) -> Step:
    def compute(study: Study, _: None, results: Results) -> None:
        of_criteria = [criterion.sample for criterion in spec.acceptance]
        review.settle(results, spec.headline, spec.reference_sample, of_criteria, _clustered(study))

    return Step(
        name="review",
        compute=compute,
        reads=[SampleCounts, ModelDefinition, EvaluationCounts],
        writes=[Review],
        rules=[FEW_EVENTS],
        essential=True,
    )
