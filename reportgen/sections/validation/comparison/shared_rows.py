"""The models' measures, AUC tests and risks, on the rows that they all score."""

import itertools
from collections.abc import Sequence

import numpy as np

from reportgen.evaluation.auc_tests import paired_auc_test
from reportgen.evaluation.measures.auc import AUC
from reportgen.evaluation.measures.brier import BRIER
from reportgen.evaluation.measures.losses import DEVIANCE_LOSS, PEARSON_LOSS
from reportgen.results.metrics import measure_in
from reportgen.results.results import Results
from reportgen.results.rules import Rule
from reportgen.results.table import Key, Row, Value
from reportgen.results.tables.shapes import CloudCell
from reportgen.results.tables.validation import AucTest, SideBySide
from reportgen.stats.weighted import correlation, grid_counts
from reportgen.study.evaluation import Evaluation
from reportgen.study.options import PRIMARY

CHALLENGER_BETTER = Rule(
    "challenger_better", section="comparison", status="note", breach="below", threshold=0.05, value_style="p"
)

_MOST_MODELS_FOR_ALL_PAIRS = 3
_MOST_PAIRS = 6


class RiskPair(Row, table="risk_pairs"):
    """Two models whose risks in the main sample are drawn against each other."""

    model: Key[str]
    against: Key[str]
    correlation: Value[float]


class RiskCell(CloudCell, table="risk_cloud"):
    """A cell of the scatter plot of one model's risks against another's."""

    model: Key[str]
    against: Key[str]


def _on_shared_rows(*evaluations: Evaluation) -> list[Evaluation]:
    """Nothing, where no row is scored by all."""
    mask = np.logical_and.reduce([~np.isnan(each.all_risks) for each in evaluations])
    return [each.on(mask) for each in evaluations] if mask.any() else []


def _measures(own: Evaluation, shared: Evaluation, results: Results) -> Sequence[float]:
    """The AUC, Brier score, deviance loss and Pearson loss. On a model's own rows, they are those already reported."""
    measures = (AUC, BRIER, DEVIANCE_LOSS, PEARSON_LOSS)
    if shared is own:
        return [measure_in(results, measure.name, own.whole.name, own.model.name).value for measure in measures]
    return [measure.of(shared.scored) if measure in own.measures else np.nan for measure in measures]


def add_side_by_side(evaluations: Sequence[Evaluation], results: Results) -> None:
    for own, shared in zip(evaluations, _on_shared_rows(*evaluations), strict=False):
        area, brier, deviance_loss, pearson_loss = _measures(own, shared, results)
        results.add(
            SideBySide(
                model=own.model.name,
                sample=own.whole.name,
                rows=shared.sample.n_people,
                all_rows=shared.sample.n_people == own.whole.n_people,
                auc=area,
                brier=brier,
                deviance_loss=deviance_loss,
                pearson_loss=pearson_loss,
            )
        )


def add_auc_test(challenger: Evaluation, primary: Evaluation, results: Results) -> None:
    shared = _on_shared_rows(challenger, primary)
    if not shared:
        return
    challenger, primary = shared
    difference, p_value = paired_auc_test(challenger.scored, primary.scored)
    row = AucTest(
        model=challenger.model.name,
        sample=challenger.whole.name,
        against=PRIMARY,
        rows=challenger.sample.n_people,
        difference=difference.value,
        low=difference.low,
        high=difference.high,
        p_value=p_value,
    )
    results.add(row)
    if row.difference > 0 and challenger.role != "fitted":
        results.check(
            CHALLENGER_BETTER, p_value, model=PRIMARY, sample=row.sample, subject=row.model, difference=row.difference
        )


def _pairs_to_draw(evaluations: Sequence[Evaluation]) -> list[tuple[Evaluation, Evaluation]]:
    """Every pair of a few models. Of more, the first against each of the next few."""
    if len(evaluations) <= _MOST_MODELS_FOR_ALL_PAIRS:
        return list(itertools.combinations(evaluations, 2))
    first, *rest = evaluations
    return [(first, other) for other in rest[:_MOST_PAIRS]]


def add_risk_pairs(evaluations: Sequence[Evaluation], results: Results) -> None:
    for pair in _pairs_to_draw([each for each in evaluations if each.has_risks]):
        shared = _on_shared_rows(*pair)
        if not shared:
            continue
        across, up = shared
        model = up.model.name
        against = across.model.name
        weights = across.sampling.weights
        results.add(RiskPair(model=model, against=against, correlation=correlation(across.risks, up.risks, weights)))
        for x, y, people in grid_counts(across.risks, up.risks, across.sampling.people):
            results.add(RiskCell(model=model, against=against, x=x, y=y, rows=people))
