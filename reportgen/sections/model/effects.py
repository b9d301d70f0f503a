"""Each predictor's association with the risk, on the scale of risks."""

from collections.abc import Iterator
from dataclasses import asdict, astuple
from typing import Annotated

import numpy as np
from pydantic import Field

from reportgen.document import untyped_plots as plots
from reportgen.document.blocks import Block, TableColumn, table
from reportgen.document.charts import Axis, Mark, Panel, Points
from reportgen.document.view import View
from reportgen.errors import RefusedError, at, suggest
from reportgen.formula.categories import spell
from reportgen.formula.imputed import MISSING_LEVEL
from reportgen.frame import Frame
from reportgen.models.effects import Effects
from reportgen.models.profiles import natural_step, stated, typical, varied
from reportgen.models.ratios import ratio_name
from reportgen.options import OneOrMore, Options, Scalar, Share
from reportgen.results.results import Results
from reportgen.results.untyped import OldRow, OldRows, from_columns
from reportgen.section import NotApplicableError, Section
from reportgen.stats.links import shift_odds
from reportgen.stats.tails import Estimate
from reportgen.stats.weighted import quantiles, systematic
from reportgen.study.options import MAIN
from reportgen.study.study import Study

_ROWS, _CELLS, _LEVELS, _PANELS = 20_000, 4_000_000, 12, 12
_NEGLIGIBLE = 0.001  # a difference in risk


class Contrast(Options):
    of: dict[str, Scalar]
    """Values of some predictors. The rest are typical, and the same in both profiles."""
    against: dict[str, Scalar]
    """The profile to compare with."""


class EffectOptions(Options):
    variables: Annotated[list[str], OneOrMore] | None = None
    """The predictors to draw. Default: the twelve with the widest range of risk."""
    baselines: Annotated[list[Share], OneOrMore, Field(min_length=1, max_length=4)] = [0.01, 0.1, 0.3]
    """The risks from which an odds ratio is translated."""
    contrasts: dict[str, Contrast] = Field(default_factory=dict)
    """Pairs of profiles to compare, by name."""


def _text(frame: Frame, name: str, value: float) -> str:
    column = frame[name]
    if np.isnan(value) or (column.kind == "category" and value < 0):
        return MISSING_LEVEL
    return column.value_labels.get(value) or column.text(float(f"{value:.4g}") if value % 1 else value)


def _commonest(effects: Effects, name: str, values: np.ndarray, most: int) -> np.ndarray:
    """The reference, and the commonest of the others."""
    held, weights = effects.recorded(name)
    counts = np.bincount(np.searchsorted(values, held), weights)
    return np.take(values, np.sort(np.append(0, 1 + np.argsort(-counts[1:], kind="stable")[: most - 1])))


def _grid(effects: Effects, name: str) -> np.ndarray:
    if (values := effects.values_of(name)) is not None:
        return _commonest(effects, name, values, _LEVELS)
    low, high = quantiles(*effects.recorded(name), [0.01, 0.99])
    return np.linspace(float(low), float(high), 40)


def _curve(effects: Effects, base: Frame, name: str, x: np.ndarray) -> list[OldRow]:
    frame, values = effects.frame, effects.values_of(name)
    profiles: dict[str | None, Frame] = {None: base}
    if partner := effects.partner(name):
        few = effects.values_of(partner)
        chosen = (
            np.unique(quantiles(*effects.recorded(partner), [0.25, 0.75]))
            if few is None
            else _commonest(effects, partner, few, 3)
        )
        profiles = {_text(frame, partner, v): varied(base, partner, np.array([v])) for v in chosen}
    rows = []
    for at_value, profile in profiles.items():
        risk, low, high = effects.risks(varied(profile, name, x))
        levels = [None if values is None else _text(frame, name, value) for value in x]
        rows += [
            row | {"partner": partner, "at": at_value}
            for row in from_columns(x=x.astype(float), level=levels, y=risk, low=low, high=high)
        ]
    return rows


def _misleads(slope: Estimate, rise: Estimate) -> bool:
    """Whether a derivative, read as a straight line over its step, is impossible or far from the real change."""
    if any(abs(value) > 1 for value in astuple(slope)):
        return True
    gap = abs(slope.value - rise.value)
    return gap > _NEGLIGIBLE and gap > max(abs(slope.value), abs(rise.value)) / 3


def _averages(effects: Effects, name: str) -> Iterator[OldRow]:
    frame, values = effects.frame, effects.values_of(name)
    if values is None:
        step = natural_step(*effects.recorded(name))
        estimate, derivative = effects.average_slope(name, step)
        slope: OldRow = {"level": None, "against": None, "per": step, "derivative": derivative, **asdict(estimate)}
        if derivative:
            values = frame[name].values
            rise = effects.average_change(name, values + step, values)
            if _misleads(estimate, rise):
                slope |= {"curved": True, "rise": rise.value, "rise_low": rise.low, "rise_high": rise.high}
        yield slope
        return
    for value in _commonest(effects, name, values, _LEVELS)[1:]:
        estimate = effects.average_change(name, np.full(frame.size, value), np.full(frame.size, values[0]))
        row: OldRow = {
            "level": _text(frame, name, value),
            "against": _text(frame, name, values[0]),
            "per": None,
            **asdict(estimate),
        }
        if not effects.covers_all_rows(name, value, values[0]):
            row["some_rows"] = True
        yield row


def _profile(effects: Effects, base: Frame, values: dict[str, Scalar]) -> Frame:
    for name, value in values.items():
        if name not in base:
            raise RefusedError(f"'{name}' is not a predictor of the model. {suggest(name, base)}")
        base = varied(base, name, stated(name, effects.frame[name], value))
    return base


def _translated(ratio: float, link: str | None, baselines: list[float]) -> list[OldRow]:
    return [{"baseline": risk, "risk": shift_odds(risk, ratio)} for risk in baselines] if link == "logit" else []


def compute(study: Study, options: EffectOptions, results: Results) -> None:
    model, fitted, predictor = study.primary, study.primary.fitted, study.primary.predictor
    if predictor is None or not model.inputs or (fitted and fitted.fit.status in ("separated", "failed")):
        raise NotApplicableError("It needs usable coefficients and at least one predictor.")
    rows = study.evaluate(model, MAIN)
    frame, weights, key = predictor.inputs(rows.sample.frame), rows.sample.weights, rows.risks
    if fitted:
        frame, weights, key = fitted.frame, fitted.fit.likelihood.weights, fitted.fit.eta
    if rows.sample.inflation != 1:
        weights = weights * np.where(fitted.fit.likelihood.y if fitted else rows.y, 1, rows.sample.inflation)
    base = typical(frame, weights)
    chosen, weights = systematic(key, weights, min(_ROWS, _CELLS // len(predictor.coefficients)))
    effects = Effects(
        predictor,
        fitted.covariance if fitted and fitted.has_inference else None,
        Frame(dict(frame.take(chosen)), len(chosen)),
        weights,
    )
    results.add(
        "effects", subsample=len(chosen) if len(chosen) < frame.size else None, typical_risk=effects.risks(base)[0, 0]
    )
    results.extend("typical", ({"variable": name, "level": _text(base, name, base[name].values[0])} for name in base))
    for name in (name for name in options.variables or () if name not in base):
        raise RefusedError(
            f"'{name}' is not a predictor of the model. {suggest(name, base)}", ("diagnostics", "effects", "variables")
        )
    with np.errstate(invalid="ignore"):
        for name in model.inputs:
            results.extend("marginal_effects", _averages(effects, name), variable=name)
        grids = {name: _grid(effects, name) for name in options.variables or model.inputs}
        ranges = effects.ranges(base, grids)
        widest = sorted(grids, key=lambda name: -ranges[name])[: None if options.variables else _PANELS]
        for name in (name for name in grids if name in widest):
            results.extend("effect_curves", _curve(effects, base, name, grids[name]), variable=name)
    for name, contrast in options.contrasts.items():
        with at("diagnostics", "effects", "contrasts", name):
            pair = _profile(effects, base, contrast.of), _profile(effects, base, contrast.against)
        estimate, (risk, other) = effects.contrast(*pair), (effects.risks(profile)[0, 0] for profile in pair)
        ratios = (
            dict(zip(("ratio", "ratio_low", "ratio_high"), np.exp(astuple(estimate)), strict=True))
            if ratio_name(model.link, predictor.odds_factor)
            else {}
        )
        profiles = {
            key: [[k, spell(v)] for k, v in values.items()]
            for key, values in (("profile", contrast.of), ("reference", contrast.against))
        }
        results.add("contrasts", name=name, **profiles, **asdict(estimate), **ratios, risk=risk, reference_risk=other)
        results.extend(
            "translated",
            _translated(np.exp(estimate.value), model.link, options.baselines),
            name=name,
            ratio=np.exp(estimate.value),
        )
    # Only a coefficient that can be read alone has a ratio.
    plain = results["coefficients"].where(model=model.name, link=model.link).having("ratio")
    alone = OldRows(row for row in plain if row["estimate"] != 0)
    for row in sorted(alone.ordered("p_value")[:3] if not options.contrasts else [], key=alone.index):
        results.extend(
            "translated", _translated(row["ratio"], model.link, options.baselines), name=row["name"], ratio=row["ratio"]
        )


def _panel(view: View, name: str, rows: OldRows, top: float) -> Panel:
    marks: list[Mark] = []
    groups, levels = rows.by("at"), rows.having("level").distinct("level")
    for i, (at_level, part) in enumerate(groups.items()):
        value = at_level and view.level(rows[0]["partner"], at_level)
        if levels:
            x = [levels.index(row["level"]) + 0.22 * (i - (len(groups) - 1) / 2) for row in part]
            marks.append(
                Points(
                    x,
                    part.column("y"),
                    part.column("low"),
                    part.column("high"),
                    value,
                    0 if i < 2 else "ink",
                    i % 2 == 1,
                )
            )
        else:
            marks += plots.curve(part, value, dash=i)
    own = max([*rows.having("y").column("y"), *rows.having("high").column("high")], default=top)
    top = top if own > top / 6 else 1.1 * own  # a shared scale would flatten this panel
    title = f"By {view.label(rows[0]['partner'])}" if rows[0]["partner"] else ""
    return Panel(
        marks,
        Axis(view.label(name), names=[view.level(name, level) for level in levels] or None),
        Axis("Risk", "percent", (0, top)),
        title,
    )


def _change(view: View, row: OldRow) -> str:
    step = view.results.formats(row["per"], "short")
    if row["level"] is not None:
        change = " vs ".join(view.level(row["variable"], row[key]) for key in ("level", "against"))
    elif row["derivative"] and not row.get("curved"):
        change = f"per {step}"
    else:
        change = f"a rise of {step}"
    return f"{view.label(row['variable'])}: {change}"


def _points(row: OldRow) -> tuple[float, ...]:
    """The effect and its limits in percentage points, of which no risk can gain or lose more than 100."""
    keys = ("rise", "rise_low", "rise_high") if row.get("curved") else ("value", "low", "high")
    if not abs(row[keys[0]]) <= 1:
        return (np.nan,) * 3
    return tuple(100 * float(np.clip(row[key], -1, 1)) for key in keys)


def _translations(view: View) -> Block:
    show, rows = view.results.formats, []
    for name, part in view["translated"].by("name").items():
        own = None if view["contrasts"] else view.own("coefficients").first(name=name)
        label = view.coefficient(own) + f", per {view.per(own)}" * (own["per"] != 1) if own else name
        rows.append({"name": label, "ratio": part[0]["ratio"]} | {str(row["baseline"]): row["risk"] for row in part})
    baselines = (
        TableColumn(f"From {show(risk, 'share')}", str(risk), "percent")
        for risk in view["translated"].distinct("baseline")
    )
    return table(
        "The risk that an odds ratio leads to, from stated baseline risks.",
        rows,
        TableColumn("Comparison", "name"),
        TableColumn("Odds ratio", "ratio", "ratio"),
        *baselines,
    )


def _widest(curves: OldRows) -> list[OldRows]:
    """The curve whose risks lie furthest apart, lowest risk first. Several may be tied; a flat one is no answer."""
    lines = [line.ordered("y") for own in curves.having("y").by("variable").values() for line in own.by("at").values()]
    spans = [line[-1]["y"] - line[0]["y"] for line in lines]
    widest = max(spans, default=0)
    return [line for line, span in zip(lines, spans, strict=True) if span > max(widest * (1 - 1e-7), 1e-12)]


def present(view: View) -> Iterator[Block]:
    curves, averages = view["effect_curves"], view["marginal_effects"]
    widest = _widest(curves)
    yield view.lead(
        widest=widest,
        names=[view.label(name) for name in dict.fromkeys(line[0]["variable"] for line in widest)],
        drawn=len(curves.having("y").by("variable")),
        predictors=len(view["typical"]),
        about=view["effects"][0],
        contrasts=view["contrasts"].having("risk").having("reference_risk"),
    )
    top = min(1.3 * max(curves.having("y").column("y"), default=1), 1.02)
    panels = [_panel(view, name, rows, top) for name, rows in curves.by("variable").items()]
    yield plots.grid(
        "Predicted risk over each predictor, with the others at typical values."
        + " Bands and bars are 95% intervals." * bool(curves.having("low"))
        + " The scales differ." * (len({panel.y.limits for panel in panels}) > 1),
        panels,
        42,
    )
    yield table(
        "Average marginal effects: the mean change in predicted risk, in percentage points.",
        averages,
        TableColumn("Change", lambda row: _change(view, row)),
        TableColumn(
            "Effect" + " (95% CI)" * bool(averages.having("low")),
            _points,
            "auto",
        ),
        note=view.say("typical", blank=[row for row in averages if np.isnan(_points(row)[0])]),
        most=100,
    )
    described = ratio_name(view.primary["link"], view.primary["odds_factor"])
    yield table(
        "Contrasts between profiles. Predictors that a profile does not name are at typical values.",
        view["contrasts"],
        TableColumn("Contrast", "name"),
        TableColumn("Profiles", lambda row: view.say("profiles", row=row)),
        TableColumn("Risk", "risk", "percent"),
        TableColumn("Against", "reference_risk", "percent"),
        TableColumn(
            f"{described} (95% CI)" if view["contrasts"].having("low") else str(described),
            ("ratio", "ratio_low", "ratio_high"),
            "ratio",
        ),
        TableColumn("Difference on the link scale", ("value", "low", "high"), "auto", shown=not described),
    )
    yield _translations(view)


SECTION = Section(name="effects", part="Model", present=present, compute=compute, options=EffectOptions)
