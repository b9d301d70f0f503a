"""One of a spec's models, under one link."""

from dataclasses import dataclass

import numpy as np

from reportgen.arrays import Array
from reportgen.errors import at
from reportgen.frame import Frame
from reportgen.models.fitted import FittedRegression
from reportgen.models.options import ModelOptions
from reportgen.models.protocols import Predictor
from reportgen.models.regression import Regression
from reportgen.study.options import model_key


@dataclass(frozen=True)
class Model:
    """Any model has a predictor. A section that needs more asks for a `regression`, or one `fitted` here."""

    name: str
    options: ModelOptions
    predictor: Predictor
    fitted: FittedRegression | None = None

    @property
    def regression(self) -> Regression | None:
        return self.predictor if isinstance(self.predictor, Regression) else None

    @property
    def kind(self) -> str:
        if self.regression:
            return "fitted" if self.fitted else "given"
        return "predictions" if self.gives_risks else "score"

    @property
    def link(self) -> str | None:
        return self.regression.link.name if self.regression else None

    @property
    def inputs(self) -> list[str]:
        return self.predictor.inputs

    @property
    def gives_risks(self) -> bool:
        return self.predictor.gives_risks

    @property
    def sign_of_points(self) -> int:
        """Measures take higher for riskier. This factor turns their values into the author's points, and back."""
        score = self.options.score
        return -1 if score and score.higher == "safer" else 1

    @property
    def has_failed(self) -> bool:
        return self.fitted is not None and self.fitted.fit.status == "failed"

    def risks(self, frame: Frame) -> Array:
        if self.has_failed:
            return np.full(frame.size, np.nan)
        with at(*model_key(self.name)):
            return self.predictor.risks(frame)
