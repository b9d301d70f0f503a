"""One spec's samples, models and risks. Each is computed when first asked for, and once."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from reportgen.errors import RefusedError, at
from reportgen.frame import Column
from reportgen.models.regression import Regression
from reportgen.progress import timed
from reportgen.sampling.design import Sampling
from reportgen.sampling.splits import Folds
from reportgen.stats.threads import each
from reportgen.study import resampling
from reportgen.study.bins import Distribution
from reportgen.study.evaluation import Evaluation
from reportgen.study.inputs.inputs import Inputs
from reportgen.study.model import Model
from reportgen.study.options import CROSS_VALIDATED, MAIN, PRIMARY, CrossValidationOptions, sample_key
from reportgen.study.parallel import Workers
from reportgen.study.preparing import Unfitted, prepare
from reportgen.study.sample import Sample
from reportgen.study.samples import Samples
from reportgen.study.saved import Baseline

RISK = "(risk)"


@dataclass(frozen=True)
class CrossValidated:
    repeats: list[Evaluation]
    attempts: list[resampling.Attempt]


def _reveals(sample: Sample, min_cell: int) -> bool:
    """Whether a model of these rows would itself give away a count that must be withheld."""
    return sample.n_people < min_cell or 0 < sample.n_rarer_outcome < min_cell


def _with_known_levels(sample: Sample, regression: Regression) -> Sample:
    return sample.drop_unseen(regression.design.unseen(regression.filled(sample.frame)))


class Study:
    def __init__(
        self,
        inputs: Inputs,
        folds: CrossValidationOptions | None = None,
        workers: Workers | None = None,
        min_cell: int = 0,
    ) -> None:
        """Reads and checks everything, and fits nothing."""
        self.inputs = inputs
        self.options = inputs.options
        self.workers = workers or Workers()
        self.built = Samples(inputs)
        self.main = self.built.by_name[MAIN]
        if _reveals(self.main, min_cell):
            problem = "The main sample has so few events or non-events that any report would reveal their number."
            raise RefusedError(problem, ("document", "min_cell"))
        self.prepared = {
            name: prepare(name, inputs, self.main, self.built.deciding(name)) for name in self.options.models
        }
        to_fit = [name for name, model in self.prepared.items() if isinstance(model, Unfitted)]
        self.cross_validated: list[str] = []
        if folds and not self.main.sampling.is_one_cluster:  # holding that out would leave nothing to fit
            self.cross_validated = [name for name in to_fit if not folds.models or name in folds.models]
        self.folds: list[Folds] = []
        if folds and self.cross_validated:
            with at("diagnostics", "cross_validation"):
                self.folds = resampling.assign_folds(self.main, folds, self.options.seed)
        self._evaluations: dict[tuple[str, str | None, str], Evaluation] = {}

    @cached_property
    def variants(self) -> list[Model]:
        """Every model under every one of its links."""
        variants = []
        for prepared in self.prepared.values():
            if isinstance(prepared, Unfitted):
                variants += prepared.fit()
            else:
                variants.append(prepared)
        return variants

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

    def _that_can_be_scored(self, sample: Sample) -> Sample:
        regression = self.primary.regression
        if regression is None or (sample.name == MAIN and self.primary.fitted):
            return sample
        known = _with_known_levels(sample, regression)
        if known.frame.size == 0:
            known = _with_known_levels(self.built.awaiting_outcomes(sample), regression)
        return known.require_rows(sample_key(sample.name))

    @cached_property
    def samples(self) -> dict[str, Sample]:
        """Without the rows whose level the primary model never saw."""
        samples = {name: self._that_can_be_scored(sample) for name, sample in self.built.by_name.items()}
        if samples[MAIN] is not self.main and any(model.fitted for model in self.variants):
            raise RefusedError(
                f"The given model never saw {samples[MAIN].flow[-1].subject}. Leave those rows out with data.filter, "
                "so that the challengers are fitted on the rows that it can score.",
                ("model",),
            )
        return samples

    def _in_pieces(self, folds: Folds) -> Sample:
        """The main sample, with a row of several people once for each fold that it is spread over."""
        pieces = self.main if len(folds.row) == self.main.frame.size else self.main.take(folds.row)
        return replace(pieces, name=CROSS_VALIDATED, sampling=pieces.sampling.with_people(folds.people))

    @cached_property
    def out_of_fold(self) -> dict[str, CrossValidated]:
        """By model."""
        samples = [self._in_pieces(folds) for folds in self.folds]
        found = {}
        for name in self.cross_validated:
            model = self.models[name]
            if model.fitted is None or model.has_failed:
                continue
            with timed(f"folds of {name}"):
                risks, attempts = resampling.cross_validate(
                    name, model.fitted.procedure, model.fitted.usable, self.folds, self.workers
                )
            repeats = [
                Evaluation(model, sample, own, "out_of_fold") for sample, own in zip(samples, risks, strict=True)
            ]
            found[name] = CrossValidated(repeats, attempts)
        return found

    def repeats(self, evaluation: Evaluation) -> list[Evaluation]:
        """Every repeat of a cross-validation, and any other evaluation alone."""
        return self.out_of_fold[evaluation.model.name].repeats if evaluation.role == "out_of_fold" else [evaluation]

    def _evaluation(self, model: Model, sample: Sample) -> Evaluation:
        fitted = model.fitted if sample.name == MAIN else None
        if fitted is None or model.has_failed:
            return Evaluation(model, sample, model.risks(sample.frame), "fitted" if fitted else "new")
        risks = np.full(sample.frame.size, np.nan)
        risks[fitted.usable] = fitted.procedure.spread(fitted.regression.risk_at(fitted.fit.eta))
        return Evaluation(model, sample, risks, "fitted")

    def evaluate(self, model: Model, sample: str) -> Evaluation:
        if sample == CROSS_VALIDATED:
            return self.out_of_fold[model.name].repeats[0]
        key = (model.name, model.link, sample)
        if key not in self._evaluations:
            self._evaluations[key] = self._evaluation(model, self.samples[sample])
        return self._evaluations[key]

    def evaluations(self, *of: Model) -> list[Evaluation]:
        """On every sample with outcomes, cross-validation included. Default: the primary model."""
        found = []
        for model in of or [self.primary]:
            names = [name for name, sample in self.samples.items() if sample.outcome is not None]
            if model.name in self.out_of_fold and model is self.models[model.name]:
                names.insert(1, CROSS_VALIDATED)
            found += [self.evaluate(model, name) for name in names]
        return [evaluation for evaluation in found if len(evaluation.risks)]

    def monitored(self, sample: str) -> Iterator[tuple[str, Column, Sampling]]:
        """The primary model's risk and predictors as stability compares them.

        Predictors include the rows that the model could not score, because a shift often shows in just those.
        """
        analysed = self.samples[sample]
        population = self.built.populations[sample]
        if score := self.primary.options.score:
            yield RISK, Column(analysed.frame[score.column].values), analysed.sampling
        else:
            yield RISK, Column(self.evaluate(self.primary, sample).all_risks), analysed.sampling
        for name in self.primary.inputs:
            yield name, population.frame[name], population.sampling

    def distributions(self, sample: str) -> dict[str, Distribution]:
        def distribution(variable: tuple[str, Column, Sampling]) -> tuple[str, Distribution]:
            name, column, sampling = variable
            return name, Distribution.of(column, sampling)

        return dict(each(distribution, self.monitored(sample), self.samples[sample].frame.size))
