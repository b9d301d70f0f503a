"""The primary model of a study as a model.json."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from reportgen.data.options import ColumnRules
from reportgen.evaluation.measures.auc import AUC
from reportgen.formula.design import Design
from reportgen.formula.syntax import show
from reportgen.stats.small_cells import is_small
from reportgen.study.bins import Bins, Distribution
from reportgen.study.blurring import blur
from reportgen.study.evaluation import Evaluation
from reportgen.study.inputs.date_columns import dates_among
from reportgen.study.inputs.derived import with_sources
from reportgen.study.options import MAIN, PRIMARY
from reportgen.study.saved import Baseline, SavedModel, SavedOutcome
from reportgen.study.study import RISK, Study


def formula_text(outcome: str, design: Design) -> str:
    terms = [*(term.name for term in design.terms), *design.offsets]
    if not design.intercept:
        terms.insert(0, "0")
    return f"{outcome} ~ {' + '.join(terms) or 1}"


def _auc(evaluations: Sequence[Evaluation]) -> float | None:
    """The mean over the repeats of cross-validation, or of one evaluation."""
    values = [AUC.of(each.scored) for each in evaluations if each.whole.y is not None and len(each.risks)]
    return float(np.mean(values)) if values and np.isfinite(values).all() else None


def _few_left_a_bin(name: str, found: Distribution, study: Study, min_cell: int, by_level: Collection[str]) -> bool:
    """Whether a bin holds only a few rows more than the report's own tables count in it."""
    main = study.samples[MAIN]
    if not min_cell or name == RISK or sum(found.counts) - main.n_people < min_cell:
        return False
    *with_a_value, gaps = np.array(found.counts) - found.bins.counts(main.frame[name], main.people)
    gaps -= sum(step.people for step in main.flow if step.reason == "missing" and step.subject == name)
    return is_small(gaps, min_cell) or (name in by_level and any(is_small(left, min_cell) for left in with_a_value))


def _protected(name: str, found: Distribution, study: Study, min_cell: int, by_level: Collection[str]) -> Distribution:
    """Neither a small bin, nor a small number of rows left out, can be had from the totals."""
    main = study.samples[MAIN]
    few_left = any(is_small(step.people, min_cell) for step in main.flow if step.reason in ("missing", "unseen"))
    return blur(
        found,
        min_cell,
        total=main.n_people if few_left else None,
        coarse=_few_left_a_bin(name, found, study, min_cell, by_level),
    )


def _without_detail(baseline: Baseline) -> Baseline:
    """For given risks or points. No run loads their bins, which are often the rows of each grade."""
    one_bin = Distribution(Bins(edges=()), (baseline.rows, 0, 0))
    auc = None if baseline.auc is None else round(baseline.auc, 3)
    return replace(baseline, auc=auc, distributions={RISK: one_bin})


def _baseline(study: Study, min_cell: int, by_level: Collection[str]) -> Baseline:
    main = study.samples[MAIN]
    repeats = study.out_of_fold[PRIMARY].repeats if PRIMARY in study.out_of_fold else []
    is_weighted = main.sampling.sampling_weights is not None
    return Baseline(
        rows=float(main.n_people),
        sampled_by={key: name for key, name in study.options.data.sampling_columns.items() if name},
        events=float(main.n_events) if is_weighted and main.y is not None else None,
        event_rate=None if main.y is None else float(main.sampling.weights @ main.y / main.n_people),
        auc=_auc([study.evaluate(study.primary, MAIN)]),
        cross_validated_auc=_auc(repeats),
        counts_gaps=True,
        distributions={
            name: _protected(name, found, study, min_cell, by_level)
            for name, found in study.distributions(MAIN).items()
        },
    )


def _rules_for(used: Collection[str], rules: ColumnRules) -> ColumnRules:
    return ColumnRules(
        derive={name: text for name, text in rules.derive.items() if name in used},
        categorical={name: rule for name, rule in rules.categorical.items() if name in used},
        numeric=[name for name in rules.numeric if name in used],
        missing_values={name: values for name, values in rules.missing_values.items() if name in used},
    )


def freeze(study: Study, min_cell: int = 0, by_level: Collection[str] = ()) -> SavedModel:
    """A model that was given as a model.json keeps its own baseline.

    `by_level` are the predictors whose analysed rows the report counts level by level.
    """
    inputs = study.inputs
    model = study.primary
    if PRIMARY in inputs.saved:
        return inputs.saved[PRIMARY].without_small_counts(min_cell)
    outcome = SavedOutcome(expression=show(inputs.outcome), coding=study.built.coding, limit=study.built.limit)
    status = model.fitted.fit.status if model.fitted else "ok"
    if status == "failed":
        return SavedModel(status=status, outcome=outcome)
    if not (regression := model.regression):
        baseline = _baseline(study, min_cell, by_level)
        return SavedModel(outcome=outcome, baseline=_without_detail(baseline) if min_cell else baseline)
    frame = study.main.frame
    used = with_sources([*model.inputs, *inputs.outcome_columns], inputs.rules.derive)
    columns = _rules_for(used, inputs.rules)
    states = {name: inputs.derived.states.get(name, {}) for name in columns.derive}
    shared = {key: value for state in [*states.values(), inputs.outcome_state] for key, value in state.items()}
    labels = {name: study.options.data.labels.get(name) or frame[name].label for name in used if name in frame}
    names = [column.name for column in regression.design.columns]
    return SavedModel(
        status=status,
        formula=formula_text(outcome.expression, regression.design),
        link=regression.link.name,
        coefficients=dict(zip(names, regression.coefficients.tolist(), strict=True)),
        odds_factor=float(regression.odds_factor),
        design=regression.design,
        imputed={name: value if isinstance(value, str) else float(value) for name, value in regression.imputed.items()},
        columns=columns,
        dates=dates_among(frame, [name for name in used if name not in columns.derive]),
        derived_state=shared,
        column_states={name: state for name, state in states.items() if shared | state != shared},
        labels={name: label for name, label in labels.items() if label},
        outcome=outcome,
        baseline=_baseline(study, min_cell, by_level),
    )
