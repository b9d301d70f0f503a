"""Everything that turns rows into a regression: imputation, knots, selection and penalties.

Folds and resamples call it with other people, and so repeat all of it. Knots and medians are learnt from the people, as
R's svyglm does; sampling weights enter the likelihood.
"""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np

from reportgen.arrays import Array
from reportgen.errors import RefusedError
from reportgen.formula import design as designs
from reportgen.formula import terms as term_algebra
from reportgen.formula.design import Design
from reportgen.formula.gaps import in_any
from reportgen.formula.learning import learnt_numbers, summary_calls
from reportgen.formula.scope import State
from reportgen.formula.syntax import names, parse
from reportgen.formula.terms import Formula
from reportgen.frame import Frame
from reportgen.models.imputation import Imputed, fill, incomplete, learn_imputation
from reportgen.models.inference import Inference
from reportgen.models.kept_terms import kept_terms, require_margins
from reportgen.models.options import ModelOptions
from reportgen.models.parameter_costs import ParameterCosts
from reportgen.models.patterns import merge_identical
from reportgen.models.protocols import Refit
from reportgen.models.regression import Regression
from reportgen.sampling import splits
from reportgen.sampling.design import Sampling
from reportgen.sampling.variability import Variability
from reportgen.stats import penalised, stepwise
from reportgen.stats.firth import Firth
from reportgen.stats.likelihood import Likelihood
from reportgen.stats.links import LINKS, Link, shift_odds
from reportgen.stats.regression import Fit
from reportgen.stats.solver import Start

_LAMBDA_FOLDS = 10


class TooFewFoldsError(RefusedError):
    """The rows to learn from cannot be split. In a fold or a resample, that one refit fails."""


@dataclass(frozen=True)
class Prepared:
    design: Design
    imputed: Imputed
    likelihood: Likelihood  # of every pattern, including those that were not learnt from


@dataclass(frozen=True)
class Training:
    """One run of the procedure."""

    prepared: Prepared
    fit: Fit
    terms: frozenset[int]
    candidates: list[stepwise.Candidate] = field(default_factory=list)
    path: penalised.Path | None = None


@dataclass(frozen=True)
class _Draw:
    """The people of a fold or a resample, or of the whole sample, and the seed of their random choices."""

    sampling: Sampling
    stream: tuple[int, ...] = ()
    is_resample: bool = False


class Procedure:
    """A Learner. Identical rows are merged into patterns, which are the rows of `frame` and of the likelihood."""

    def __init__(
        self,
        options: ModelOptions,
        formula: Formula,
        frame: Frame,
        y: Array,
        sampling: Sampling,
        impute: Mapping[str, str | float],
        seed: int,
        deciding: State,
    ) -> None:
        """`deciding` holds the learnt values that decided which rows the sample has."""
        if options.select == "forward" and not formula.terms:
            raise RefusedError(
                "For forward selection the formula lists the candidates, and this one has none. Write them all, as in "
                "y ~ age + income or y ~ . ; the search then starts from no terms, or from those in keep."
            )
        self.options = options
        self.formula = formula
        self.y = y
        self.sampling = sampling
        self.impute = impute
        self.seed = seed
        self.deciding = deciding
        frame = frame.only(names(*map(parse, formula.variables)))
        self.pattern, first_rows = merge_identical(frame, y)
        self._is_merged = len(first_rows) < frame.size
        self.frame: Frame = frame.take(first_rows) if self._is_merged else frame
        self._pattern_y = y[first_rows] if self._is_merged else y
        self.base = self._prepare(sampling, deciding, check=True)
        if options.select:
            require_margins(self.base.design)
        self.keep = kept_terms(self.base.design, options.keep)

    @property
    def n_distinct_rows(self) -> int:
        return self.frame.size

    @property
    def _odds_factor(self) -> float:
        return 1 / self.sampling.non_event_factor

    def merge(self, weights: Array) -> Array:
        """From rows to patterns."""
        return np.bincount(self.pattern, weights, self.frame.size) if self._is_merged else weights

    def spread(self, values: Array) -> Array:
        """From patterns back to rows."""
        return values[self.pattern] if self._is_merged else values

    @cached_property
    def variability(self) -> Variability:
        """Over the patterns."""
        return Variability.of(self.sampling, self.pattern, self.frame.size)

    @cached_property
    def costs(self) -> ParameterCosts:
        """From the model with all its terms. Every fold and resample is charged the same."""
        design = self.base.design
        if self.sampling.is_simple:
            return ParameterCosts.alike(1, design)
        if self._shrinks or self._full.status != "ok":
            return ParameterCosts.of_outcome(self.base.likelihood, self.variability, design)
        return ParameterCosts.of_fit(Inference(self._full, self.variability), design)

    def _prepare(self, sampling: Sampling, known: State, *, check: bool = False) -> Prepared:
        people = self.merge(sampling.people)
        imputed = learn_imputation(self.impute, self.frame, people)
        frame = fill(self.frame, imputed)
        design = designs.learn(self.formula, frame, people, known)
        stranded = self._stranded(design, frame)
        if check:
            design.require_defined(frame.take(~stranded))
        x = design.matrix(frame)
        offset = design.offset(frame)
        if stranded.any():
            as_in_sample = replace(design, state=design.state | self.deciding)
            stranded_rows = frame.take(stranded)
            as_in_sample.require_defined(stranded_rows)
            x[:, stranded] = as_in_sample.matrix(stranded_rows)
            if offset is not None:
                offset[stranded] = as_in_sample.offset(stranded_rows)
        kind = Firth if self.options.penalty == "firth" else Likelihood
        weights = people if sampling.sampling_weights is None else self.merge(sampling.weights)
        return Prepared(design, imputed, kind(x, self._pattern_y, weights, LINKS[self.options.links[0]], offset))

    def _stranded(self, design: Design, frame: Frame) -> Array:
        """The rows for which a refit's own median picks a branch with a gap. They keep the whole sample's median."""
        if not self.deciding:
            return np.zeros(frame.size, dtype=bool)
        return in_any(incomplete(self.formula.variables, frame, {}, design.state, learn=False), frame.size)

    @cached_property
    def _learns_from_rows(self) -> bool:
        fills_with_medians = any(
            self.impute[name] == "median" and self.frame[name].blank.any() for name in self.base.imputed
        )
        return fills_with_medians or any(
            learnt_numbers(parse(text), self.base.design.state) for text in self.formula.variables
        )

    @cached_property
    def _has_summaries(self) -> bool:
        return any(summary_calls(parse(text)) for text in self.formula.variables)

    @property
    def _shrinks(self) -> bool:
        return self.options.penalty in ("lasso", "ridge")

    def _lambda_folds(self, draw: _Draw) -> list[Array]:
        """The weight of each pattern that each fold holds out."""
        rng = splits.generator(self.seed, "lambda", *draw.stream)
        if draw.is_resample and self.sampling.clusters is None:
            # A resample's copies of one person stay together, or they would vouch for each other.
            folds = splits.resampled_folds(self.y, self.sampling.people, draw.sampling.people, _LAMBDA_FOLDS, rng)
        else:
            folds = splits.stratified_folds(self.y, draw.sampling, _LAMBDA_FOLDS, rng).each_held_out(len(self.y))
        if len(folds) < 2:
            raise TooFewFoldsError("Cross-validation cannot choose lambda from one cluster. Give lambda as a number.")
        return [self.merge(people * draw.sampling.person_weights) for people in folds]

    def _shrink(self, prepared: Prepared, likelihood: Likelihood, draw: _Draw) -> Training:
        options = self.options
        design = prepared.design
        assert options.penalty == "lasso" or options.penalty == "ridge"
        folds = self._lambda_folds(draw) if isinstance(options.lambda_, str) else []
        if len(likelihood.y) < self.frame.size:  # it has left out the patterns without weight
            has_weight = self.merge(draw.sampling.people) > 0
            folds = [fold[has_weight] for fold in folds]
        fit, path = penalised.shrink(likelihood, options.penalty, options.lambda_, folds, intercept=design.intercept)
        used = frozenset(index for index, mask in enumerate(design.masks) if (mask & fit.kept).any())
        return Training(prepared, fit, used, path=path)

    def _select(self, prepared: Prepared, likelihood: Likelihood, near: Start | None, *, recorded: bool) -> Training:
        assert self.options.select is not None
        penalties = self.costs.penalties(self.options.criterion, prepared.design, likelihood.total)
        movable = partial(term_algebra.movable, self.formula.terms)
        fit, terms, candidates = stepwise.select(
            likelihood,
            prepared.design.masks,
            movable,
            self.keep,
            self.options.select,
            penalties,
            near,
            recorded=recorded,
        )
        return Training(prepared, fit, terms, candidates)

    @property
    def _all_terms(self) -> frozenset[int]:
        return frozenset(range(len(self.base.design.terms)))

    def train(self) -> Training:
        """On the whole sample."""
        if self._shrinks:
            return self._shrink(self.base, self.base.likelihood, _Draw(self.sampling))
        if self.options.select:
            return self._select(self.base, self.base.likelihood, None, recorded=True)
        return Training(self.base, self._full, self._all_terms)

    def under_link(self, own: Training, link: Link) -> Training:
        """With another link, on the terms that the model's own chose."""
        likelihood = replace(self.base.likelihood, link=link)
        if self._shrinks:
            return self._shrink(self.base, likelihood, _Draw(self.sampling))
        return Training(self.base, Fit.of(likelihood, self.columns(own.terms)), own.terms)

    def _retrain(self, draw: _Draw) -> Training:
        prepared = self.base
        if self._learns_from_rows:
            # With too few distinct values for its own knots, or a mean that leaves some row without a value, it keeps
            # the sample's.
            with suppress(RefusedError):
                prepared = self._prepare(draw.sampling, {}, check=self._has_summaries)
        likelihood = prepared.likelihood.reweighted(self.merge(draw.sampling.weights))
        if self._shrinks:
            return self._shrink(prepared, likelihood, draw)
        near = self._near_the_full_fit(prepared, likelihood)
        if self.options.select:
            return self._select(prepared, likelihood, near, recorded=False)
        return Training(prepared, Fit.of(likelihood, near=near), self._all_terms)

    def _near_the_full_fit(self, prepared: Prepared, likelihood: Likelihood) -> Start | None:
        has_other_columns = prepared is not self.base and prepared.design.columns != self.base.design.columns
        if self.options.select == "forward" or has_other_columns:
            return None
        full = self._full.start
        if full is None:
            return None
        return Start(full.coefficients, full.information * likelihood.total / self.base.likelihood.total)

    def refit(self, people: Array, stream: tuple[int, ...], rows: Array | None, *, is_resample: bool) -> Refit:
        no_risks = np.full(len(self.y) if rows is None else len(rows), np.nan)
        if not people.any():
            return Refit(no_risks, "failed", is_made=False)
        try:
            training = self._retrain(_Draw(self.sampling.with_people(people), stream, is_resample))
        except TooFewFoldsError:
            return Refit(no_risks, "failed", is_made=False)
        fit = training.fit
        is_plain_logit = fit.likelihood.link.name == "logit" and not self.options.penalty
        return Refit(
            self.risks(training, rows) if np.isfinite(fit.solution.deviance) else no_risks,
            fit.status,
            training.terms,
            slope_is_one=is_plain_logit and fit.likelihood.offset is None,
        )

    @cached_property
    def _full(self) -> Fit:
        return Fit.of(self.base.likelihood)

    def columns(self, terms: frozenset[int]) -> Array:
        return np.array([column.term is None or column.term in terms for column in self.base.design.columns])

    def risks(self, training: Training, rows: Array | None = None) -> Array:
        """The risks of the sample's rows, whether or not they were learnt from."""
        fit = training.fit
        of_all_patterns = training.prepared.likelihood
        eta = fit.eta if fit.likelihood.x is of_all_patterns.x else of_all_patterns.eta(fit.coefficients)
        eta = self.spread(eta) if rows is None else eta[self.pattern[rows]]
        risks: Array = shift_odds(fit.likelihood.link.risk(eta), self._odds_factor)
        return risks

    def finish(self, training: Training) -> tuple[Regression, Fit]:
        """The sample's own model, without the terms that selection dropped."""
        design = training.prepared.design
        fit = training.fit
        if self.options.select:
            columns = self.columns(training.terms)
            solution = fit.solution
            design = design.only(training.terms)
            if design.width == 0:
                raise RefusedError(
                    "Selection keeps no term, and the formula has no intercept, which leaves nothing to estimate. "
                    "Allow an intercept, or name a term in keep."
                )
            solution = replace(solution, coefficients=solution.coefficients[columns], kept=solution.kept[columns])
            fit = Fit(replace(fit.likelihood, x=fit.likelihood.x[columns]), solution)
        imputed = {name: value for name, value in training.prepared.imputed.items() if name in design.inputs}
        return Regression(design, fit.likelihood.link, fit.coefficients, imputed, self._odds_factor), fit

    @cached_property
    def _categories(self) -> list[Array]:
        """The codes of each categorical variable, for each pattern."""
        design = self.base.design
        frame = fill(self.frame, self.base.imputed)
        return [design.value(text, frame).values for text, variable in design.variables.items() if variable.levels]

    def unseen(self, training: Array, scored: Array) -> float:
        """How many of the scored rows have a level that no training row has."""
        trained_on = self.merge(training)
        has_unseen_level = np.zeros(self.frame.size, dtype=bool)
        for codes in self._categories:
            is_seen = np.bincount(codes, trained_on) > 0
            if not is_seen.all():
                has_unseen_level |= ~is_seen[codes]
        return float(self.merge(scored)[has_unseen_level].sum())
