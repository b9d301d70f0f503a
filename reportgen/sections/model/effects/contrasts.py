"""Two profiles that the author compares, and the risks that an odds ratio leads to."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import astuple
from functools import partial

import numpy as np

from reportgen.document.blocks import Table
from reportgen.document.tables import TableBuilder
from reportgen.document.view import View
from reportgen.errors import RefusedError, at, suggest
from reportgen.formula.categories import spell
from reportgen.frame import Frame
from reportgen.models.effects import Effects
from reportgen.models.profiles import stated, varied
from reportgen.models.ratios import gives_ratios
from reportgen.options import Options, Scalar
from reportgen.results.rows import Rows
from reportgen.results.table import Key, Public, Row, Value, optional
from reportgen.results.tables.models import Coefficient
from reportgen.results.tables.shapes import Interval
from reportgen.stats.links import shift_odds

_MOST_TRANSLATED = 3  # coefficients


class Contrast(Options):
    of: dict[str, Scalar]
    """Values of some predictors. The rest are typical, and the same in both profiles."""
    against: dict[str, Scalar]
    """The profile to compare with."""


class ProfileContrast(Interval, table="contrasts"):
    """A profile against a reference. `value` is their difference on the link scale."""

    name: Key[str]
    profile: Value[list[list[str]]]
    reference: Value[list[list[str]]]
    value: Value[float]
    ratio: Value[float] = optional(math.nan)
    ratio_low: Value[float] = optional(math.nan)
    ratio_high: Value[float] = optional(math.nan)
    risk: Value[float]
    reference_risk: Value[float]


class Translation(Row, table="translated"):
    """The risk that the odds ratio of a contrast or a coefficient leads to from a baseline risk."""

    name: Key[str]
    ratio: Value[float]
    baseline: Public[float]
    risk: Value[float]


def require_predictor(name: str, typical: Frame) -> None:
    if name not in typical:
        raise RefusedError(f"'{name}' is not a predictor of the model. {suggest(name, typical)}")


def _profile(effects: Effects, typical: Frame, values: Mapping[str, Scalar]) -> Frame:
    profile = typical
    for name, value in values.items():
        require_predictor(name, typical)
        profile = varied(profile, name, stated(name, effects.frame[name], value))
    return profile


def _spelt(values: Mapping[str, Scalar]) -> list[list[str]]:
    return [[name, spell(value)] for name, value in values.items()]


def compare(effects: Effects, typical: Frame, name: str, contrast: Contrast) -> ProfileContrast:
    with at("diagnostics", "effects", "contrasts", name):
        profile = _profile(effects, typical, contrast.of)
        reference = _profile(effects, typical, contrast.against)
    difference = effects.contrast(profile, reference)
    row = ProfileContrast(
        name=name,
        profile=_spelt(contrast.of),
        reference=_spelt(contrast.against),
        value=difference.value,
        low=difference.low,
        high=difference.high,
        risk=effects.risks(profile)[0, 0],
        reference_risk=effects.risks(reference)[0, 0],
    )
    if gives_ratios(effects.regression.link.name, effects.regression.odds_factor):
        row.ratio, row.ratio_low, row.ratio_high = np.exp(astuple(difference)).tolist()
    return row


def clearest(coefficients: Rows[Coefficient]) -> Rows[Coefficient]:
    """Those to translate, in the model's order. Only a coefficient that can be read alone has a ratio."""
    candidates = coefficients.having(Coefficient.ratio).where(Coefficient.estimate != 0)
    chosen = candidates.ordered(Coefficient.p_value)[:_MOST_TRANSLATED]
    return candidates.where(lambda row: row in chosen)


def translations(name: str, odds_ratio: float, baselines: Sequence[float]) -> Iterator[Translation]:
    for baseline in baselines:
        yield Translation(name=name, ratio=odds_ratio, baseline=baseline, risk=shift_odds(baseline, odds_ratio))


def contrasts_table(view: View) -> Table:
    rows = view[ProfileContrast]
    table = TableBuilder(rows)
    table.add(view.say("contrast"), ProfileContrast.name)
    table.add(view.say("profiles_header"), lambda row: view.say("profiles", contrast=row))
    table.add(view.say("risk"), ProfileContrast.risk, style="percent")
    table.add(view.say("against"), ProfileContrast.reference_risk, style="percent")
    if gives_ratios(view.primary.link, view.primary.odds_factor):
        header = view.say("ratio_title", link=view.primary.link)
        if rows.having(ProfileContrast.low):
            header = view.say("with_interval", header=header)
        table.add(header, ProfileContrast.ratio, ProfileContrast.ratio_low, ProfileContrast.ratio_high, style="ratio")
    else:
        header = view.say("difference")
        table.add(header, ProfileContrast.value, ProfileContrast.low, ProfileContrast.high, style="auto")
    return table.build(view.say("contrasts_caption"))


def _label(view: View, name: str) -> str:
    """Where there are contrasts, no coefficient is translated."""
    if view[ProfileContrast]:
        return name
    coefficient = view.own(Coefficient).where(Coefficient.name == name)[0]
    if coefficient.per == 1:
        return view.coefficient(coefficient)
    return view.say("coefficient_per_step", name=view.coefficient(coefficient), step=view.per(coefficient))


def _risk_from(baseline: float, line: Rows[Translation]) -> float:
    return line.where(Translation.baseline == baseline)[0].risk


def translations_table(view: View) -> Table:
    """A line for each odds ratio, with the baseline risks across."""
    table = TableBuilder(view[Translation].by(Translation.name).values())
    table.add(view.say("comparison"), lambda line: _label(view, line[0].name))
    table.add(view.say("ratio_title", link="logit"), lambda line: line[0].ratio, style="ratio")
    for baseline in view[Translation].distinct(Translation.baseline):
        table.add(view.say("from_baseline", risk=baseline), partial(_risk_from, baseline), style="percent")
    return table.build(view.say("translations_caption"))
