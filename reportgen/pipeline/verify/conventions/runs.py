"""What a convention's test can ask."""

from dataclasses import dataclass
from functools import cached_property

from reportgen.evaluation.scored import Scored
from reportgen.results.results import Results
from reportgen.results.tables.validation import Shift
from reportgen.spec.model import Spec
from reportgen.study.bins import Distribution
from reportgen.study.evaluation import Evaluation
from reportgen.study.options import MAIN
from reportgen.study.study import Study


@dataclass(frozen=True)
class Runs:
    """The report's results, and the run that was made to check them."""

    stored: Results
    fresh: Results
    spec: Spec
    study: Study

    def scored(self, model: str, sample: str) -> list[Scored]:
        """Under each of the model's links."""
        return [each.scored for each in self._evaluations if each.key == {"model": model, "sample": sample}]

    @cached_property
    def _evaluations(self) -> list[Evaluation]:
        return self.study.evaluations(*self.study.variants)

    @cached_property
    def distributions(self) -> dict[str, dict[str, Distribution]]:
        """For each sample that others are compared with."""
        references = {MAIN, *self.fresh[Shift].column(Shift.reference)}
        return {name: self.study.distributions(name) for name in references if name in self.study.samples}

    def loses_rows(self, sample: str) -> bool:
        """Whether rows left a sample for a gap or an unseen level."""
        return (
            sample in self.study.samples
            and self.study.built.populations[sample].n_people != self.study.samples[sample].n_people
        )
