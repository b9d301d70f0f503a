"""The part of the coefficients section that speaks of whole predictors: their ratios, tests and forest plots."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from reportgen.document import plots
from reportgen.document.blocks import Block, Figure, Table, Text
from reportgen.document.charts import Axis, Guide
from reportgen.document.tables import TableBuilder
from reportgen.document.view import View
from reportgen.formula.design import INTERCEPT
from reportgen.models.ratios import Comparison, Ratios, gives_ratios
from reportgen.results.results import Results
from reportgen.results.rows import Rows
from reportgen.results.table import Key, Value
from reportgen.results.tables.models import Coefficient, ModelDefinition, PredictorTest
from reportgen.results.tables.shapes import Interval
from reportgen.sections.model.coefficients.estimates import Estimates, as_ratio
from reportgen.stats.estimates import Estimate
from reportgen.study.model import Model
from reportgen.study.options import PRIMARY

_SIGNIFICANCE = 0.05
_MOST_IN_A_FOREST = 24
_MOST_IN_A_TABLE = 100


class Ratio(Interval, table="ratios"):
    """Two values of a predictor, compared where its partners in interactions have the values in `at`.

    `estimate` is their difference on the link scale. A `plain` predictor's coefficients can be read alone.
    """

    model: Key[str]
    link: Key[str | None]
    variable: Key[str]
    kind: Value[str]
    level: Key[str]
    against: Key[str]
    at: Value[list[list[str]]]
    others_typical: Value[bool]
    plain: Value[bool]
    estimate: Value[float]
    ratio: Value[float]
    ratio_low: Value[float]
    ratio_high: Value[float]


def _difference(comparison: Comparison, estimates: Estimates) -> Estimate:
    """A multiple of one coefficient has that coefficient's interval, which may be from the profile likelihood."""
    if len(comparison.multiples) > 1:
        return comparison.difference
    ((column, multiple),) = comparison.multiples.items()
    coefficient = estimates.of(column)
    centre = comparison.difference.value
    low, high = sorted(centre + multiple * (end - coefficient.value) for end in (coefficient.low, coefficient.high))
    return Estimate(centre, low, high)


def _test(model: Model, ratios: Ratios, text: str) -> PredictorTest:
    test = ratios.test(text)
    return PredictorTest(
        model=model.name,
        link=model.link,
        variable=ratios.name(text),
        typical=ratios.typical(text),
        statistic=test.statistic,
        df=test.df,
        p_value=test.p_value,
    )


def _comparisons(model: Model, ratios: Ratios, text: str, estimates: Estimates) -> Iterator[Ratio]:
    structure = ratios.structure
    n_partners = len(structure.partners(text))
    has_ratios = gives_ratios(model.link, ratios.regression.odds_factor)
    for comparison in ratios.comparisons(text):
        difference = _difference(comparison, estimates)
        ratio = as_ratio(difference) if has_ratios else Estimate()
        yield Ratio(
            model=model.name,
            link=model.link,
            variable=ratios.name(text),
            kind=comparison.kind,
            level=comparison.level,
            against=comparison.against,
            at=comparison.at,
            others_typical=len(comparison.at) < n_partners,
            plain=structure.is_plain(structure.terms[text][0]),
            estimate=difference.value,
            low=difference.low,
            high=difference.high,
            ratio=ratio.value,
            ratio_low=ratio.low,
            ratio_high=ratio.high,
        )


def record(model: Model, ratios: Ratios, estimates: Estimates, results: Results) -> None:
    for text in ratios.structure.terms:
        results.add(_test(model, ratios, text))
        results.extend(_comparisons(model, ratios, text, estimates))


def ratio_title(view: View, model: str = PRIMARY) -> str | None:
    """What the exponential of a model's coefficient is called, where it has a meaning."""
    definition = view[ModelDefinition].of(model=model)[0]
    if not gives_ratios(definition.link, definition.odds_factor):
        return None
    return view.say("ratio_title", link=definition.link)


@dataclass(frozen=True)
class _Measure:
    """How the comparisons are stated. `columns` are the estimate and its limits."""

    title: str
    columns: Sequence[Callable[[Ratio], float]]
    is_ratio: bool


def _measure(view: View) -> _Measure:
    if title := ratio_title(view):
        return _Measure(title, (Ratio.ratio, Ratio.ratio_low, Ratio.ratio_high), is_ratio=True)
    title = view.say("difference_title", model=view.primary)
    return _Measure(title, (Ratio.estimate, Ratio.low, Ratio.high), is_ratio=False)


def _pair(view: View, row: Ratio) -> str:
    return view.say("pair", level=view.level(row.variable, row.level), against=view.level(row.variable, row.against))


def _conditions(view: View, settings: Iterable[Sequence[str]]) -> str:
    return ", ".join(f"{view.variable(text)} = {view.level(text, level)}" for text, level in settings)


def _under_ratios(view: View, rows: Rows[Ratio]) -> str:
    partners = {text for row in rows.where(Ratio.others_typical) for text, _ in row.at}
    typical = [(row.variable, str(row.typical)) for row in view.own(PredictorTest) if row.variable in partners]
    return view.say(
        "under_ratios",
        kinds=rows.distinct(Ratio.kind),
        some_are_curved=any(not row.plain and row.kind != "level" for row in rows),
        typical=_conditions(view, typical),
    )


def _ratios_table(view: View, ratios: Rows[Ratio], measure: _Measure) -> Table:
    """A plain category's ratios are already among the coefficients."""
    rows = ratios.without(lambda row: row.plain and row.kind == "level")
    table = TableBuilder(rows, most=_MOST_IN_A_TABLE)
    table.add(view.say("predictor"), lambda row: view.variable(row.variable))
    table.add(view.say("comparison"), lambda row: _pair(view, row))
    if rows.where(Ratio.at):
        table.add(view.say("at"), lambda row: _conditions(view, row.at))
    header = view.say("with_interval", header=measure.title) if rows.having(Ratio.low) else measure.title
    table.add(header, *measure.columns, style="ratio" if measure.is_ratio else "auto")
    return table.build(view.say("ratios_caption", measure=measure.title), note=_under_ratios(view, rows))


def _strength(row: Ratio) -> float:
    """Without an interval, the size alone."""
    width = row.high - row.low
    return abs(row.estimate) / width if width > 0 else abs(row.estimate)


def _forest(view: View, kind: str, candidates: Rows[Ratio], measure: _Measure) -> Figure:
    strongest = sorted(candidates, key=_strength, reverse=True)[:_MOST_IN_A_FOREST]
    shown = candidates.where(lambda row: row in strongest)
    labels = [
        view.say("forest_label", name=view.variable(row.variable), pair=_pair(view, row), at=_conditions(view, row.at))
        for row in shown
    ]
    axis = Axis(view.say("forest_axis", measure=measure.title, kind=kind), log=measure.is_ratio)
    no_association = Guide(1 if measure.is_ratio else 0)
    caption = view.say(
        "forest_caption",
        measure=measure.title,
        kind=kind,
        shown=len(shown),
        candidates=len(candidates),
        has_intervals=bool(shown.having(Ratio.low)),
    )
    panel = plots.dots(shown, measure.columns, labels, axis, no_association)
    return Figure(caption, [panel], columns=1, height=plots.dots_height(len(shown)))


def _forests(view: View, ratios: Rows[Ratio], measure: _Measure) -> Iterator[Figure]:
    """One for each kind of comparison, so that an axis holds one kind of unit."""
    drawable = ratios.having(measure.columns[0]).where(Ratio.estimate != 0)
    for kind, candidates in drawable.by(Ratio.kind).items():
        if len(candidates) > 1:
            yield _forest(view, kind, candidates, measure)


def _evidence(test: PredictorTest) -> float:
    """Wilson and Hilferty's normal deviate, which tells apart p-values that are too small to hold."""
    spread = 2 / (9 * test.df)
    return float(((test.statistic / test.df) ** (1 / 3) - 1 + spread) / np.sqrt(spread))


def _clearest(tests: Rows[PredictorTest]) -> Rows[PredictorTest]:
    """Several where they are tied."""
    if not tests:
        return tests
    best = min(tests, key=lambda test: (test.p_value, -_evidence(test)))
    return tests.where(lambda test: np.isclose(_evidence(test), _evidence(best), rtol=1e-7))


def _quoted_ratios(view: View, clearest: Rows[PredictorTest]) -> list[tuple[str, Estimate]]:
    """One ratio can speak for a predictor only where it has one coefficient."""
    if len(clearest) != 1 or clearest[0].df != 1:
        return []
    rows = view.own(Ratio).where(Ratio.variable == clearest[0].variable, Ratio.plain).having(Ratio.ratio)
    return [(_pair(view, row), Estimate(row.ratio, row.ratio_low, row.ratio_high)) for row in rows]


def _beyond_design(view: View) -> list[str]:
    """The predictors with more coefficients than the design has degrees of freedom."""
    design = view.design()
    if design is None or view.is_one_cluster():
        return []
    return [view.variable(test.variable) for test in view.own(PredictorTest) if test.df > design.df]


def lead(view: View, *, is_usable: bool) -> Text:
    tests = view.own(PredictorTest).having(PredictorTest.p_value)
    clear = tests.where(lambda test: test.p_value < _SIGNIFICANCE)
    clearest = _clearest(clear)
    return view.lead(
        is_usable=is_usable,
        has_slopes=any(row.name != INTERCEPT for row in view.own(Coefficient)),
        tests=tests,
        beyond_design=_beyond_design(view),
        significance=_SIGNIFICANCE,
        n_clear=len(clear),
        clearest=clearest,
        names=[view.variable(test.variable) for test in clearest],
        quoted=_quoted_ratios(view, clearest),
        ratio=ratio_title(view),
    )


def _tests_table(view: View, tests: Rows[PredictorTest]) -> Table:
    table = TableBuilder(tests.ordered(PredictorTest.p_value), most=_MOST_IN_A_TABLE)
    table.add(view.say("predictor"), lambda test: view.variable(test.variable))
    table.add(view.say("df"), PredictorTest.df, style="whole")
    table.add(view.say("chi_square"), PredictorTest.statistic, style="f2")
    table.add(view.say("p"), PredictorTest.p_value, style="p")
    return table.build(view.say("tests_caption"), note=view.say("under_wald_tests"), bulk=True)


def present(view: View) -> Iterator[Block]:
    ratios = view.own(Ratio)
    measure = _measure(view)
    yield _ratios_table(view, ratios, measure)
    yield from _forests(view, ratios, measure)
    tests = view.own(PredictorTest).having(PredictorTest.p_value)
    if any(test.df > 1 for test in tests):  # or they would repeat the p-values of the coefficients
        yield _tests_table(view, tests)
