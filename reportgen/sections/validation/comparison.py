"""The primary model against its challengers, always on the same rows."""

import itertools
from collections.abc import Iterator
from dataclasses import asdict

import numpy as np

from reportgen.document import untyped_plots as plots
from reportgen.document.blocks import Block, Figure, TableColumn, table
from reportgen.document.charts import DISTINCT_COLOURS, Axis, Guide, Line, Panel
from reportgen.document.view import View
from reportgen.evaluation import calibration
from reportgen.evaluation.discrimination import auc, paired_auc_test
from reportgen.formats import is_absent
from reportgen.models.fitted import FittedRegression
from reportgen.results.metrics import METRICS, own_link
from reportgen.results.results import Results
from reportgen.results.rules import Rule
from reportgen.results.untyped import OldRow, OldRows
from reportgen.section import NoOptions, NotApplicableError, Section
from reportgen.stats.model_tests import likelihood_ratio, spans
from reportgen.stats.weighted import correlation, grid_counts
from reportgen.study.options import CROSS_VALIDATED, MAIN, PRIMARY
from reportgen.study.study import Evaluation, Study

CHALLENGER_BETTER = Rule(
    "challenger_better", section="comparison", status="note", breach="below", threshold=0.05, value_style="p"
)

_INTERNAL = (MAIN, CROSS_VALIDATED)
_MEASURES = ("auc", "brier", "deviance_loss", "pearson_loss")


def _nested(small: FittedRegression, large: FittedRegression) -> bool:
    """By their columns, not their names: a spline holds its line, and a category its codes."""
    a, b = small.fit.likelihood, large.fit.likelihood
    if small.fit.rank >= large.fit.rank or a.link is not b.link or not np.array_equal(small.usable, large.usable):
        return False
    own, other = small.procedure.pattern, large.procedure.pattern
    rows = np.unique(own.astype(np.int64) * len(b.y) + other, return_index=True)[1]
    for some in (rows[:: len(rows) // 5000 + 1], rows):  # most pairs fail the quick look
        gap = (0 if a.offset is None else a.offset[own[some]]) - (
            np.zeros(len(some)) if b.offset is None else b.offset[other[some]]
        )
        if not spans(b.x[:, other[some]], np.vstack([a.x[:, own[some]], gap]), np.ones(len(some))):
            return False
    return True


def _nested_tests(study: Study, results: Results) -> None:
    plain = {
        name: model.fitted
        for name, model in study.models.items()
        if model.fitted and model.fitted.has_inference and not model.options.penalty and model.link != "identity"
    }
    for name in list(plain)[1:] if PRIMARY in plain else ():
        small, large = sorted((plain[PRIMARY], plain[name]), key=lambda fitted: fitted.fit.rank)
        if _nested(small, large):
            test = likelihood_ratio(small.fit.solution, large.fit.solution)
            results.add(
                "nested_tests",
                model=name,
                against=PRIMARY,
                larger=PRIMARY if large is plain[PRIMARY] else name,
                **asdict(test),
            )


def _shared(*evaluations: Evaluation) -> list[Evaluation]:
    rows = np.logical_and.reduce([~np.isnan(each.all_risks) for each in evaluations])
    return [each.on(rows) for each in evaluations] if rows.any() else []


def _side_by_side(evaluations: list[Evaluation], results: Results) -> None:
    for own, shared in zip(evaluations, _shared(*evaluations), strict=False):
        values = {
            row["metric"]: row["value"]
            for row in own_link(results, "metrics", own.model.name).where(sample=own.whole.name)
        }
        if shared is not own:
            losses = (calibration.brier(shared.scored), *calibration.losses(shared.scored)) if own.has_risks else ()
            values = dict(zip(_MEASURES, (auc(shared.scored).value, *losses), strict=False))
        results.add(
            "comparison",
            **own.key,
            rows=shared.scored.total,
            all_rows=shared.scored.total == own.whole.total,
            **{key: values.get(key, np.nan) for key in _MEASURES},
        )


def compute(study: Study, _: NoOptions, results: Results) -> None:
    by_sample: dict[str, list[Evaluation]] = {}
    for evaluation in study.evaluations(*study.models.values()):
        by_sample.setdefault(evaluation.whole.name, []).append(evaluation)
    by_sample = {name: found for name, found in by_sample.items() if len(found) > 1 and found[0].model is study.primary}
    if not by_sample:
        raise NotApplicableError("No sample has outcomes and the risks of both the primary model and a challenger.")
    _nested_tests(study, results)
    for primary, *others in by_sample.values():
        _side_by_side([primary, *others], results)
        for first, second in filter(None, (_shared(other, primary) for other in others)):
            difference, p_value = paired_auc_test(first.scored, second.scored, first.y, first.sample.weights)
            values = {
                "difference": difference.value,
                "low": difference.low,
                "high": difference.high,
                "p_value": p_value,
            }
            results.add("auc_tests", **first.key, against=PRIMARY, rows=first.scored.total, **values)
            if difference.value > 0 and first.role != "fitted":
                results.check(
                    CHALLENGER_BETTER,
                    p_value,
                    model=PRIMARY,
                    sample=first.whole.name,
                    subject=first.model.name,
                    difference=difference.value,
                )
    with_risks = [each for each in by_sample.get(MAIN, []) if each.has_risks]
    for pair in list(itertools.combinations(with_risks, 2))[
        : 3 if len(with_risks) <= 3 else min(len(with_risks) - 1, 6)
    ]:
        for a, b in filter(None, [_shared(*pair)]):
            key = {"model": b.model.name, "against": a.model.name}
            results.add("risk_pairs", **key, correlation=correlation(a.risks, b.risks, a.sample.weights))
            results.extend("risk_cloud", grid_counts(a.risks, b.risks, a.sample.weights), **key)


def _overlays(view: View, sample: str, models: list[str]) -> Figure:
    def lines(name: str) -> list[Line]:
        parts = [view[name].where(model=model, sample=sample) for model in models]
        return [
            plots.line(part, label=view.of_model(part[0]), colour=view.colour(part[0]["model"]), dash=i)
            for i, part in enumerate(parts)
            if part
        ]

    panels = [plots.roc(lines("roc_curve"), "ROC curves")]
    if curves := lines("calibration_curve"):
        panels.append(
            Panel(
                [Guide(), *curves],
                *plots.calibration_axes([v for c in curves for v in (*c.x, *c.y)]),
                "Calibration curves",
            )
        )
    caption = view.say("overlays", sample=sample, challengers=len(models) - 1, of=len(view["models"]) - 1)
    return Figure(caption, panels, height=66)


def _measures_table(view: View, samples: list[str]) -> Block:
    rows = [
        {"model": model} | {f"{key} {row['sample']}": row[key] for row in part for key in _MEASURES}
        for model, part in view["comparison"].by("model").items()
    ]
    short = {"main": "app." if view.primary["kind"] == "fitted" else "main", "cross_validated": "CV"}
    columns = [
        TableColumn(
            METRICS[key].title.replace(" score", "") + f", {short.get(sample, sample)}" * (len(samples) > 1),
            f"{key} {sample}",
            "f4",
        )
        for key in _MEASURES
        for sample in samples
    ]
    shared = view["comparison"].where(sample=samples[0])[0]
    return table(
        view.say("measures", samples=samples, losses=view["comparison"].having("brier")),
        rows,
        TableColumn("Model", view.of_model),
        *columns,
        note=view.say("under_measures", shared=shared, samples=samples),
    )


def _leading_samples(view: View, samples: list[str]) -> list[str]:
    """Those under review, where they were compared."""
    reviewed = [name for name in view.under_review.column("sample") if name in samples]
    return reviewed or [view.leading(view["comparison"])]


def _auc_tests(view: View, sample: str) -> OldRows:
    return view["auc_tests"].where(sample=sample).ordered("difference", descending=True)


def _lead(view: View, leading: list[str]) -> Block:
    nested = view["nested_tests"].having("p_value")
    clear = OldRows(row for row in nested if row["p_value"] < 0.05)
    return view.lead(
        samples={name: _auc_tests(view, name).having("difference") for name in leading},
        fitted=view["evaluations"].where(role="fitted").distinct("sample"),
        challengers=len(view["models"]) - 1,
        better=[f"‘{row['model']}’" for row in clear if row["larger"] != PRIMARY],
        worse=[f"‘{row['model']}’" for row in clear if row["larger"] == PRIMARY],
    )


def present(view: View) -> Iterator[Block]:
    samples = view["comparison"].distinct("sample")
    leading = _leading_samples(view, samples)
    best = leading[0]
    tests = _auc_tests(view, best)
    yield _lead(view, leading)
    groups = [[name for name in samples if name in _INTERNAL], *([name] for name in samples if name not in _INTERNAL)]
    for group in sorted(filter(None, groups), key=lambda group: best not in group):
        yield _measures_table(view, group)

    def with_tests(row: OldRow) -> OldRow:
        nested, fit = view["nested_tests"].first(model=row["model"]) or {}, view.own("fit", row["model"]).first() or {}
        same_rows = fit.get("observations") == (view.own("fit").first() or {}).get("observations")
        return {
            **(tests.first(model=row["model"]) or row),
            **(fit if same_rows else {}),
            "df": nested.get("df"),
            "statistic": nested.get("statistic"),
            "p_nested": nested.get("p_value"),
        }

    yield table(
        f"Each model against the primary: the likelihood on the main sample, and the AUC ({view.tag(best)}).",
        map(with_tests, view["models"]),
        TableColumn("Model", view.of_model),
        TableColumn("AIC", "aic", "f1"),
        TableColumn("BIC", "bic", "f1"),
        TableColumn("LR χ²", "statistic", "f1"),
        TableColumn("df", "df", "whole"),
        TableColumn("LR p", "p_nested", "p"),
        TableColumn("AUC difference (95% CI)", ("difference", "low", "high"), "f3"),
        TableColumn("DeLong p", "p_value", "p"),
    )
    yield _overlays(view, best, [PRIMARY, *tests.column("model")[: 3 if len(tests) >= DISTINCT_COLOURS else None]])
    pairs = [
        plots.against(
            view["risk_cloud"].where(model=row["model"], against=row["against"]),
            view.of_model({"model": row["against"]}),
            view.of_model(row),
            "" if is_absent(row["correlation"]) else f"r = {view.results.formats(row['correlation'], 'f3')}",
            view.colour(row["model"]),
        )
        for row in view["risk_pairs"]
    ]
    yield plots.grid("One model's risks against another's in the main sample, with their correlation.", pairs, 50)
    spreads = [
        plots.by_outcome(OldRows(part), Axis("Log-odds of the risk"), view.of_model(part[0]), view.colour(name))
        for name, part in view["log_odds_histogram"].by("model").items()
    ]
    yield plots.grid(
        "The linear predictor by outcome in the main sample.", spreads[: 3 if len(spreads) > DISTINCT_COLOURS else None]
    )


SECTION = Section(
    name="comparison",
    part="Validation",
    present=present,
    compute=compute,
    options=NoOptions,
    rules=[CHALLENGER_BETTER],
    applies=lambda spec: bool(spec.challengers),
)
