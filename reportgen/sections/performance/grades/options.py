"""The options of the section on rating grades."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from reportgen.options import Options, Share


class GradeOptions(Options):
    column: str | None = None
    """The column of grades. Its `levels` under `data.categorical` declare the scale and its order. Default: bands of
    `edges`, or else deciles of risk: a saved model's, or the main sample's.
    """
    edges: Annotated[list[Share], Field(min_length=1, max_length=100)] | None = None
    """The highest PD of each grade but the last."""
    previous: str | None = None
    """A column of earlier grades, for a migration matrix."""
    initial_auc: Share | None = None
    """The AUC at development, on grades. Default: a given `model.json`'s, which is compared with the AUC on risks."""
    correlation: Annotated[float, Field(ge=0, lt=1)] = 0
    """The asset correlation in the binomial test."""

    @model_validator(mode="after")
    def _one_scale(self) -> Self:
        if self.column and self.edges:
            raise ValueError("Give either column or edges.")
        return self
