"""Everything that turns weighted rows into a predictor: imputation, knots, selection and penalties.

Folds and resamples call it with other weights, and so repeat all of it.
"""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np

from reportgen.arrays import Array
from reportgen.errors import RefusedError, suggest
from reportgen.formula import design as designs
from reportgen.formula import terms as term_algebra
from reportgen.formula.design import Design
from reportgen.formula.gaps import in_any
from reportgen.formula.learning import learnt_numbers, summary_calls
from reportgen.formula.scope import State
from reportgen.formula.syntax import names, parse
from reportgen.formula.terms import Formula
from reportgen.frame import Frame
from reportgen.models.options import ModelOptions
from reportgen.models.patterns import merge_identical
from reportgen.models.predictor import Imputed, Predictor, fill, incomplete, learn_imputation
from reportgen.sampling import splits
from reportgen.stats import penalised, stepwise
from reportgen.stats.likelihood import Firth, Likelihood
from reportgen.stats.links import LINKS, Link, shift_odds
from reportgen.stats.regression import Fit
from reportgen.stats.solver import Start

if TYPE_CHECKING:
    from reportgen.study.sample import Sample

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
    prepared: Prepared
    fit: Fit
    terms: frozenset[int]
    candidates: list[stepwise.Candidate] = field(default_factory=list)
    path: penalised.Path | None = None


def _require_margins(design: Design) -> None:
    """In a:x + b:x, the columns of b:x lean on a:x, so dropping either term would quietly change the other."""
    terms = [set(term.variables) for term in design.terms]
    for term in design.terms:
        for text in (text for text in term.variables if design.variables[text].levels and text not in term.all_levels):
            if (rest := [other for other in term.variables if other != text]) and set(rest) not in terms:
                raise RefusedError(
                    f"Selection cannot move {term.name} as a whole, because its columns depend on which other "
                    f"interactions stay. Add {':'.join(rest)} to the formula."
                )


class Procedure:
    def __init__(
        self,
        options: ModelOptions,
        formula: Formula,
        sample: "Sample",
        impute: Mapping[str, str | float],
        seed: int,
        deciding: State,
    ) -> None:
        """`deciding` holds the learnt values that decided which rows the sample has."""
        assert sample.y is not None
        if options.select == "forward" and not formula.terms:
            raise RefusedError(
                "For forward selection the formula lists the candidates, and this one has none. Write them all, as in "
                "y ~ age + income or y ~ . ; the search then starts from no terms, or from those in keep."
            )
        self.options, self.formula, self.impute, self.seed = options, formula, impute, seed
        self.y, self.weights, self.clusters, self.odds_factor = (
            sample.y,
            sample.weights,
            sample.clusters,
            1 / sample.inflation,
        )
        frame = sample.frame.only(names(*map(parse, formula.variables)))
        self.pattern, first = merge_identical(frame, self.y)
        self.merged = len(first) < frame.size
        self.frame: Frame = frame.take(first) if self.merged else frame
        self.pattern_y = self.y[first] if self.merged else self.y
        self.deciding = deciding
        self.base = self._prepare(self.merge(self.weights), deciding, check=True)
        self.keep = self._keep()

    def merge(self, weights: Array) -> Array:
        return np.bincount(self.pattern, weights, self.frame.size) if self.merged else weights

    def spread(self, values: Array) -> Array:
        """From patterns back to rows."""
        return values[self.pattern] if self.merged else values

    def _prepare(self, weights: Array, known: State, *, check: bool = False) -> Prepared:
        imputed = learn_imputation(self.impute, self.frame, weights)
        frame = fill(self.frame, imputed)
        design = designs.learn(self.formula, frame, weights, known)
        stranded = self._stranded(design, frame)
        if check:
            design.require_defined(frame.take(~stranded))
        x, offset = design.matrix(frame), design.offset(frame)
        if stranded.any():
            as_in_sample, rows = replace(design, state=design.state | self.deciding), frame.take(stranded)
            as_in_sample.require_defined(rows)
            x[:, stranded] = as_in_sample.matrix(rows)
            if offset is not None:
                offset[stranded] = as_in_sample.offset(rows)
        kind = Firth if self.options.penalty == "firth" else Likelihood
        link = LINKS[self.options.links[0]]
        return Prepared(design, imputed, kind(x, self.pattern_y, weights, link, offset))

    def _stranded(self, design: Design, frame: Frame) -> Array:
        """The rows for which a refit's own median picks a branch with a gap. They keep the whole sample's median."""
        lost = incomplete(self.formula.variables, frame, {}, design.state, learn=False) if self.deciding else {}
        return in_any(lost, frame.size)

    def _keep(self) -> frozenset[int]:
        terms = self.base.design.terms
        sets = [set(term.variables) for term in terms]
        if self.options.select:
            _require_margins(self.base.design)
        # Without an intercept, the category that stands in for it cannot leave.
        kept = [set(term.variables) for term in terms if len(term.variables) == 1 and term.all_levels]
        for text in self.options.keep:
            for term in term_algebra.expand(f"`(outcome)` ~ {text}").terms:
                if set(term) not in sets:
                    known = [term.name for term in terms]
                    raise RefusedError(f"'{text}' in keep is not a term of the formula. {suggest(text, known)}")
                kept.append(set(term))
        return frozenset(i for i, term in enumerate(sets) if any(term <= other for other in kept))

    @cached_property
    def _learns_from_rows(self) -> bool:
        medians = any(self.impute[name] == "median" and self.frame[name].blank.any() for name in self.base.imputed)
        return medians or any(learnt_numbers(parse(text), self.base.design.state) for text in self.formula.variables)

    @cached_property
    def _has_summaries(self) -> bool:
        return any(summary_calls(parse(text)) for text in self.formula.variables)

    def _lambda_folds(self, weights: Array, stream: tuple[int, ...], *, resampled: bool) -> list[Array]:
        rng = splits.generator(self.seed, "lambda", *stream)
        if resampled and self.clusters is None:
            # A resample's copies of one person stay together, or they would vouch for each other.
            folds = splits.resampled_folds(self.y, self.weights, weights, _LAMBDA_FOLDS, rng)
        else:
            dealt = splits.stratified_folds(self.y, weights, self.clusters, _LAMBDA_FOLDS, rng)
            folds = dealt.each_held_out(len(weights))
        if len(folds) < 2:
            raise TooFewFoldsError("Cross-validation cannot choose lambda from one cluster. Give lambda as a number.")
        return [self.merge(fold) for fold in folds]

    def estimate(
        self,
        weights: Array | None = None,
        stream: tuple[int, ...] = (),
        like: Training | None = None,
        link: Link | None = None,
        *,
        resampled: bool = False,
    ) -> Training:
        """With other `weights`, starting near `like`; or with another `link`, on the terms of `like`.

        The weights count distinct people, unless they were `resampled` with replacement.
        """
        prepared, options = self.base, self.options
        likelihood = replace(prepared.likelihood, link=link) if link else prepared.likelihood
        near = self._start if weights is not None else None
        if weights is not None:
            merged = self.merge(weights)
            if self._learns_from_rows:
                # With too few distinct values for its own knots, or a mean that leaves some row without a value, it
                # keeps the sample's.
                with suppress(RefusedError):
                    prepared = self._prepare(merged, {}, check=self._has_summaries)
                near = near if prepared.design.columns == self.base.design.columns else None
            likelihood = prepared.likelihood.reweighted(merged)
            near = near and Start(near.coefficients, near.information * likelihood.total / self.base.likelihood.total)
        design, everything = prepared.design, frozenset(range(len(prepared.design.terms)))
        if options.penalty == "lasso" or options.penalty == "ridge":
            folds = []
            if isinstance(options.lambda_, str):
                folds = self._lambda_folds(self.weights if weights is None else weights, stream, resampled=resampled)
            if weights is not None and len(likelihood.y) < len(merged):
                folds = [fold[merged > 0] for fold in folds]
            fit, path = penalised.shrink(likelihood, options.penalty, design.intercept, options.lambda_, folds)
            used = frozenset(i for i in everything if (design.masks[i] & fit.kept).any())
            return Training(prepared, fit, used, path=path)
        if like is not None:
            return Training(prepared, Fit.of(likelihood, self.columns(like.terms)), like.terms)
        if not options.select:
            own = weights is None and link is None
            return Training(prepared, self._full if own else Fit.of(likelihood, near=near), everything)
        movable = partial(term_algebra.movable, self.formula.terms)
        penalty = 2 if options.criterion == "aic" else float(np.log(likelihood.total))
        fit, selected, candidates = stepwise.select(
            likelihood, design.masks, movable, self.keep, options.select, penalty, near, recorded=weights is None
        )
        return Training(prepared, fit, selected, candidates)

    @cached_property
    def _full(self) -> Fit:
        return Fit.of(self.base.likelihood)

    @cached_property
    def _start(self) -> Start | None:
        return (
            None if self.options.select == "forward" or self.options.penalty in ("lasso", "ridge") else self._full.start
        )

    def columns(self, terms: frozenset[int]) -> Array:
        return np.array([column.term is None or column.term in terms for column in self.base.design.columns])

    def risks(self, estimated: Training, rows: Array | None = None) -> Array:
        """The risks of the sample's rows, whether or not they were learnt from."""
        fit = estimated.fit
        eta = (
            fit.eta
            if fit.likelihood.x is estimated.prepared.likelihood.x
            else estimated.prepared.likelihood.eta(fit.coefficients)
        )
        eta = self.spread(eta) if rows is None else eta[self.pattern[rows]]
        risks: Array = shift_odds(fit.likelihood.link.risk(eta), self.odds_factor)
        return risks

    def finish(self, estimated: Training) -> tuple[Predictor, Fit]:
        """The sample's own model, without the terms that selection dropped."""
        design, fit = estimated.prepared.design, estimated.fit
        if self.options.select:
            columns, solution = self.columns(estimated.terms), fit.solution
            design = design.only(estimated.terms)
            if design.width == 0:
                raise RefusedError(
                    "Selection keeps no term, and the formula has no intercept, which leaves nothing to estimate. "
                    "Allow an intercept, or name a term in keep."
                )
            solution = replace(solution, coefficients=solution.coefficients[columns], kept=solution.kept[columns])
            fit = Fit(replace(fit.likelihood, x=fit.likelihood.x[columns]), solution)
        imputed = {name: value for name, value in estimated.prepared.imputed.items() if name in design.inputs}
        return Predictor(design, fit.likelihood.link, fit.coefficients, imputed, self.odds_factor), fit

    @cached_property
    def _categories(self) -> list[Array]:
        design, frame = self.base.design, fill(self.frame, self.base.imputed)
        return [design.value(text, frame).values for text, variable in design.variables.items() if variable.levels]

    def unseen(self, training: Array, scored: Array) -> float:
        """How many of the scored rows have a level that no training row has."""
        training, scored = self.merge(training), self.merge(scored)
        absent = np.zeros(len(training), dtype=bool)
        for codes in self._categories:
            if not (seen := np.bincount(codes, training) > 0).all():
                absent |= ~seen[codes]
        return float(scored[absent].sum())
