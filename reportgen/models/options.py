"""The part of the spec that describes one model."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from reportgen.data.options import FormulaText
from reportgen.options import Distinct, OneOrMore, Options
from reportgen.stats.links import LinkName


class ScoreOptions(Options):
    column: str
    """The column of points."""
    higher: Literal["safer", "riskier"]
    """What more points mean."""


class ModelOptions(Options):
    formula: FormulaText | None = None
    """In R's syntax."""
    links: Annotated[list[LinkName], OneOrMore, Distinct, Field(min_length=1)] = ["logit"]
    """The first is the model's own. The others are fitted on the same terms, for comparison."""
    select: Literal["backward", "forward", "both"] | None = None
    """Stepwise selection of whole terms. `forward` starts from the kept terms, the others from all."""
    criterion: Literal["aic", "bic"] = "aic"
    """What selection minimises."""
    keep: Annotated[list[str], OneOrMore] = Field(default_factory=list)
    """Terms that selection never drops."""
    penalty: Literal["lasso", "ridge", "firth"] | None = None
    """Shrink the coefficients. `firth` gives finite estimates under separation."""
    lambda_: Literal["min", "1se"] | Annotated[float, Field(gt=0)] = Field("min", alias="lambda")
    """The lasso or ridge penalty on glmnet's scale, or the rule by which cross-validation chooses it."""
    coefficients: dict[str, float] | str | None = None
    """Coefficients by name, or the path of a `model.json`. The model is scored as given, never refitted."""
    predictions: str | None = None
    """A column of risks from any model, in place of a formula."""
    score: ScoreOptions | None = None
    """A column of points that only rank, in place of a formula."""

    @property
    def column(self) -> str | None:
        return self.score.column if self.score else self.predictions

    @property
    def is_fitted(self) -> bool:
        return bool(self.formula and not self.coefficients)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        given = {key.rstrip("_") for key in self.model_fields_set if getattr(self, key) is not None}
        excluded = {
            "predictions": {"formula", "links", "select", "penalty", "coefficients", "score"},
            "score": {"formula", "links", "select", "penalty", "coefficients"},
            "coefficients": {"select", "penalty"},
            "penalty": {"select"},
        }
        for key, others in excluded.items():
            if key in given and (clash := sorted(given & others)):
                raise ValueError(f"'{key}' cannot be combined with '{clash[0]}'.")
        if not (self.formula or self.column or isinstance(self.coefficients, str)):
            raise ValueError("Give a formula, a column of predictions, a score, or a model.json as coefficients.")
        if not self.select and (stray := sorted(given & {"criterion", "keep"})):
            raise ValueError(f"'{stray[0]}' needs 'select'.")
        if "lambda" in given and self.penalty not in ("lasso", "ridge"):
            raise ValueError("'lambda' needs the penalty lasso or ridge.")
        if "coefficients" in given and len(self.links) > 1:
            raise ValueError("Given coefficients belong to one link.")
        allowed = ["logit"] if self.penalty == "firth" else ["logit", "probit", "cloglog", "loglog"]
        if self.penalty and not set(self.links) <= set(allowed):
            raise ValueError(f"The {self.penalty} penalty works with these links only: {', '.join(allowed)}.")
        return self
