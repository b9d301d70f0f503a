"""How well the model ranks events above non-events."""

from collections.abc import Iterator

import numpy as np
from scipy import special

from reportgen.document import untyped_plots as plots
from reportgen.document.blocks import Block, Figure, TableColumn, table
from reportgen.document.charts import Axis
from reportgen.document.view import View
from reportgen.evaluation.discrimination import histogram, roc_curve
from reportgen.results.metrics import measured
from reportgen.results.results import Results
from reportgen.results.rules import Rule
from reportgen.results.shared_rules import DISCRIMINATION, REVERSED
from reportgen.results.untyped import OldRow, from_columns
from reportgen.section import NoOptions, Section, scored
from reportgen.stats.tails import ratio
from reportgen.stats.weighted import with_finite_ends
from reportgen.study.options import MAIN, PRIMARY
from reportgen.study.study import Evaluation, Study

AUC_LOSS = Rule("auc_loss", section="discrimination", breach="above", threshold=0.05)


def _histogram(evaluation: Evaluation, values: np.ndarray, sign: int = 1) -> list[OldRow]:
    edges, events, others = histogram(values, evaluation.scored)
    shares = {"share_of_events": ratio(events, events.sum()), "share_of_others": ratio(others, others.sum())}
    ends = {"from": sign * edges[:-1], "to": sign * edges[1:]}
    return from_columns(**ends, rows=events + others, events=events, bins=[1] * len(events), **shares)


def compute(study: Study, _: NoOptions, results: Results) -> None:
    for evaluation in study.evaluations(*study.models.values()):
        risk, score = evaluation.scored.risk, evaluation.model.options.score
        if evaluation.scored.both_classes:
            x, y = roc_curve(evaluation.scored)
            results.extend("roc_curve", from_columns(x=x, y=y), **evaluation.key)
        sign = -1 if score and score.higher == "safer" else 1
        infinite = {"has_infinite": True} if np.isinf(risk).any() else {}
        bars = _histogram(evaluation, with_finite_ends(risk), sign)
        results.extend("risk_histogram", bars, **evaluation.key, **infinite)
        if len(study.models) > 1 and evaluation.has_risks and evaluation.whole.name == MAIN:
            results.extend(
                "log_odds_histogram", _histogram(evaluation, special.logit(risk.clip(1e-3, 1 - 1e-3))), **evaluation.key
            )
    for evaluation in scored(study, risks=False, both_outcomes=True):
        if results.judges(evaluation.whole.name):
            _judge(study, evaluation, results)


def _at_development(study: Study, results: Results) -> tuple[float, dict[str, str]]:
    """The AUC that other rows are compared with, and the words for it."""
    if study.primary.fitted:
        return measured(results, "auc").where(sample=MAIN)[0]["value"], {"there": "on the fitted rows"}
    value, origin = study.baseline.fairest_auc if study.baseline else (np.nan, None)
    if origin == "apparent":
        advice = "That value was apparent, so the model was overfitted or has lost its edge."
        return value, {"there": "at development", "advice": advice}
    return value, {"there": "in cross-validation at development", "advice": "The model ranks less well than it did."}


def _judge(study: Study, evaluation: Evaluation, results: Results) -> None:
    auc, about = measured(results, "auc").where(sample=evaluation.whole.name)[0], evaluation.key
    unsure = not results.breaches(DISCRIMINATION, auc["high"]) and results["review"].where(
        sample=evaluation.whole.name, too_few=True
    )
    softer = {"status": "note", "advice": "There are too few events to say more."} if unsure else {}
    results.check(DISCRIMINATION, auc["value"], **about, **softer)
    # With no overlap at all there is no interval, and no doubt.
    if (auc["high"] < 0.5 or auc["value"] == 0) and evaluation.role == "new":
        results.flag(REVERSED, **about)
    if evaluation.role != "fitted":
        earlier, words = _at_development(study, results)
        if not auc["high"] < earlier:
            words |= {"status": "note", "advice": "The difference could be chance."}
        results.check(AUC_LOSS, earlier - auc["value"], **about, auc=auc["value"], earlier=earlier, **words)


def present(view: View) -> Iterator[Block]:
    samples = view.in_order(view.own("evaluations").where(both_outcomes=True))
    best = samples[0]
    spoken_of = view.under_review.where(both_outcomes=True)[:3] or [best]
    yield view.lead(samples=spoken_of, apparent=view.metric("auc", MAIN))
    lines = plots.by_sample(view, "roc_curve", samples.column("sample"))
    axis = Axis(view.label("(risk)"), "number" if view.primary["kind"] == "score" else "percent")
    bars = view["risk_histogram"].where(model=PRIMARY, sample=best["sample"])
    caption = f"The ROC curve, and how events and non-events are spread ({view.tag(best['sample'])})."
    if bars.where(has_infinite=True):
        caption += " " + view.say("infinite")
    yield Figure(
        caption,
        [plots.roc(lines, "ROC curve"), plots.by_outcome(bars, axis, "By outcome")],
        height=64,
    )
    yield table(
        "Discrimination in each sample.",
        samples,
        TableColumn("Sample", view.of_sample),
        TableColumn("Rows", "rows", "count"),
        TableColumn("Events", "events", "count"),
        view.measure("auc", interval=True),
        view.measure("gini", interval=True),
        view.measure("ks"),
    )


SECTION = Section(
    name="discrimination",
    part="Performance",
    present=present,
    compute=compute,
    options=NoOptions,
    rules=[DISCRIMINATION, REVERSED, AUC_LOSS],
    always_computed=True,
)
