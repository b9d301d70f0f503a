"""One spec's samples, models and risks. Each is computed when first asked for, and once."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from reportgen.arrays import Array
from reportgen.errors import RefusedError, at, listed
from reportgen.evaluation.scored import Scored
from reportgen.frame import Column
from reportgen.models.predictor import Predictor
from reportgen.progress import timed
from reportgen.sampling.splits import Folds
from reportgen.stats.threads import each
from reportgen.study import models, resampling
from reportgen.study.bins import Distribution
from reportgen.study.inputs.inputs import Inputs
from reportgen.study.models import Model
from reportgen.study.options import CROSS_VALIDATED, MAIN, PRIMARY, CrossValidationOptions
from reportgen.study.parallel import Workers
from reportgen.study.sample import Sample
from reportgen.study.samples import Samples
from reportgen.study.saved import Baseline

RISK = "(risk)"
Role = Literal["fitted", "out_of_fold", "new"]


@dataclass(frozen=True)
class Evaluation:
    """A model's risks on a sample. `whole` and `all_risks` include the rows that it could not score."""

    model: Model
    whole: Sample
    all_risks: Array
    role: Role

    @cached_property
    def sample(self) -> Sample:
        return self.whole.take(~np.isnan(self.all_risks))

    @cached_property
    def risks(self) -> Array:
        return self.all_risks if self.sample is self.whole else self.all_risks[~np.isnan(self.all_risks)]

    @property
    def y(self) -> Array:
        assert self.sample.y is not None
        return self.sample.y

    @cached_property
    def scored(self) -> Scored:
        return Scored.of(self.y, self.risks, self.sample.weights, self.sample.inflation)

    @property
    def key(self) -> dict[str, str]:
        return {"model": self.model.name, "sample": self.whole.name}

    @property
    def has_risks(self) -> bool:
        return self.model.kind != "score"

    @property
    def parameters(self) -> float | None:
        """What the model spent on these rows, if it was fitted on them."""
        return self.model.fitted.parameters if self.model.fitted and self.role == "fitted" else None

    def on(self, rows: Array) -> "Evaluation":
        """The same on some rows of `whole`."""
        if np.array_equal(rows, ~np.isnan(self.all_risks)):
            return self
        return replace(self, whole=self.whole.take(rows), all_risks=self.all_risks[rows])


def _reveals(sample: Sample, min_cell: int) -> bool:
    """Whether a model of these rows would itself give away a count that must be withheld."""
    return sample.total < min_cell or (sample.y is not None and 0 < sample.rarer_outcome < min_cell)


def _with_known_levels(sample: Sample, predictor: Predictor) -> Sample:
    left = np.ones(sample.frame.size, dtype=bool)
    for text, (rows, levels) in predictor.design.unseen(predictor.inputs(sample.frame)).items():
        sample = sample.drop(rows[left], "unseen", f"{text}: {listed(levels)}")
        left &= ~rows
    return sample


class Study:
    def __init__(
        self,
        inputs: Inputs,
        folds: CrossValidationOptions | None = None,
        workers: Workers | None = None,
        min_cell: int = 0,
    ) -> None:
        """Reads and checks everything, and fits nothing."""
        self.inputs, self.options, self.workers = inputs, inputs.options, workers or Workers()
        self.built = Samples(inputs)
        self.main = self.built.by_name[MAIN]
        if _reveals(self.main, min_cell):
            problem = "The main sample has so few events or non-events that any report would reveal their number."
            raise RefusedError(problem, ("document", "min_cell"))
        self.prepared = {
            name: models.prepare(name, inputs, self.main, self.built.deciding(name)) for name in self.options.models
        }
        fitting = [name for name, model in self.prepared.items() if not isinstance(model, Model)]
        self.cross_validated = [name for name in fitting if folds and name in (folds.models or fitting)]
        self.folds: list[Folds] = []
        if folds and self.cross_validated:
            with at("diagnostics", "cross_validation"):
                self.folds = resampling.assign_folds(self.main, folds, self.options.seed)
        self._evaluations: dict[tuple[str, str | None, str], Evaluation] = {}

    @cached_property
    def variants(self) -> list[Model]:
        """Every model under every one of its links."""
        return [
            model
            for name, prepared in self.prepared.items()
            for model in ([prepared] if isinstance(prepared, Model) else models.fit(name, *prepared))
        ]

    def fit(self) -> None:
        """Do the fitting now, so that its time is not put down to the first section that needs it."""
        with timed("fit"):
            _ = self.variants
        _ = self.out_of_fold

    @cached_property
    def models(self) -> dict[str, Model]:
        """Each model under its own link."""
        return {name: next(model for model in self.variants if model.name == name) for name in self.prepared}

    @property
    def primary(self) -> Model:
        return self.models[PRIMARY]

    @property
    def baseline(self) -> Baseline | None:
        """The development sample of a saved primary model."""
        return self.inputs.saved[PRIMARY].baseline if PRIMARY in self.inputs.saved else None

    @cached_property
    def samples(self) -> dict[str, Sample]:
        """Without the rows whose level the primary model never saw."""
        samples = dict(self.built.by_name)
        if predictor := self.primary.predictor:
            for name in (name for name in samples if name != MAIN or not self.primary.fitted):
                sample = _with_known_levels(samples[name], predictor)
                if sample.frame.size == 0:
                    sample = _with_known_levels(self.built.awaiting_outcomes(samples[name]), predictor)
                samples[name] = sample.require_rows(("samples", name) if name != MAIN else ("data",))
        if samples[MAIN] is not self.main and any(model.fitted for model in self.variants):
            problem = (
                f"The given model never saw {samples[MAIN].flow[-1].subject}. Leave those rows out with data.filter"
            )
            raise RefusedError(
                f"{problem}, so that the challengers are fitted on the rows that it can score.", ("model",)
            )
        return samples

    @cached_property
    def out_of_fold(self) -> dict[str, tuple[list[Evaluation], list[resampling.Refit]]]:
        """For each cross-validated model, every repeat's evaluation and what happened in its folds."""
        found = {}
        pieces = [
            replace(
                self.main if len(f.row) == self.main.frame.size else self.main.take(f.row),
                name=CROSS_VALIDATED,
                weights=f.count,
            )
            for f in self.folds
        ]
        for model in (self.models[name] for name in self.cross_validated):
            if model.fitted and model.fitted.fit.status != "failed":
                with timed(f"folds of {model.name}"):
                    risks, refits = resampling.cross_validate(model.name, model.fitted, self.folds, self.workers)
                found[model.name] = (
                    [Evaluation(model, *pair, "out_of_fold") for pair in zip(pieces, risks, strict=True)],
                    refits,
                )
        return found

    def evaluate(self, model: Model, sample: str) -> Evaluation:
        if sample == CROSS_VALIDATED:
            return self.out_of_fold[model.name][0][0]
        if (key := (model.name, model.link, sample)) not in self._evaluations:
            rows, fitted = self.samples[sample], model.fitted if sample == MAIN else None
            if fitted and fitted.fit.status != "failed":
                risks = np.full(rows.frame.size, np.nan)
                risks[fitted.usable] = fitted.procedure.spread(fitted.predictor.risk_at(fitted.fit.eta))
            else:
                risks = model.risks(rows.frame)
            self._evaluations[key] = Evaluation(model, rows, risks, "fitted" if fitted else "new")
        return self._evaluations[key]

    def evaluations(self, *of: Model) -> list[Evaluation]:
        """On every sample with outcomes, cross-validation included. Default: the primary model."""
        found = []
        for model in of or [self.primary]:
            names = [name for name, sample in self.samples.items() if sample.y is not None]
            names[1:1] = [CROSS_VALIDATED] * (model.name in self.out_of_fold and model is self.models[model.name])
            found += [evaluation for name in names if len((evaluation := self.evaluate(model, name)).risks)]
        return found

    def monitored(self, sample: str) -> Iterator[tuple[str, Column, Array]]:
        """The primary model's risk and predictors as stability compares them, each with its weights.

        Predictors include the rows that the model could not score, because a shift often shows in just those.
        """
        analysed, population = self.samples[sample], self.built.populations[sample]
        if score := self.primary.options.score:
            yield RISK, Column(analysed.frame[score.column].values), analysed.weights
        else:
            yield RISK, Column(self.evaluate(self.primary, sample).all_risks), analysed.weights
        for name in self.primary.inputs:
            yield name, population.frame[name], population.weights

    def distributions(self, sample: str) -> dict[str, Distribution]:
        def distribution(variable: tuple[str, Column, Array]) -> tuple[str, Distribution]:
            name, column, weights = variable
            return name, Distribution.of(column, weights)

        return dict(each(distribution, self.monitored(sample), self.samples[sample].frame.size))
