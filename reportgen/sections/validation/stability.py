"""How far the risk and each predictor have moved from a reference sample."""

from collections.abc import Iterator

import numpy as np

from reportgen.arrays import Array
from reportgen.document import untyped_plots as plots
from reportgen.document.blocks import Block, TableColumn, table
from reportgen.document.charts import Axis, Mark, Panel, Points, Steps
from reportgen.document.view import View
from reportgen.evaluation import stability
from reportgen.formats import is_absent
from reportgen.options import Options
from reportgen.results.results import Results, where
from reportgen.results.shared_rules import PSI, PSI_MODERATE
from reportgen.results.untyped import OldRow, OldRows
from reportgen.section import NotApplicableError, Section
from reportgen.study.bins import Distribution
from reportgen.study.options import MAIN, PRIMARY
from reportgen.study.study import RISK, Study

BASELINE = "baseline"
_SIZES = ("large", "moderate", "chance", "small")
_LEVEL = 0.05
_BINS_DRAWN = 15


class StabilityOptions(Options):
    reference: str | None = None
    """`main`, a named sample, or `baseline` for the development sample in a `model.json`. Default: `baseline` if there
    is one. A named sample is then described, and judged only by a criterion that names it.
    """


def _driver_words(row: OldRow) -> str:
    words = {"missing": "missing values", "new": "values that the reference does not have"}
    return words.get(row["kind"], f"the {row['kind']} ‘{row['level']}’")


def _size(value: float, p_value: float, results: Results) -> str:
    """In a small sample the index is large by chance, so a shift must also be more than that."""
    if not (results.breaches(PSI_MODERATE, value) or results.breaches(PSI, value)):
        return "small"
    if not p_value < _LEVEL:
        return "chance"
    return "large" if results.breaches(PSI, value) else "moderate"


def _compare(key: OldRow, reference: str, distribution: Distribution, after: Array, results: Results) -> None:
    before = np.array(distribution.counts)
    parts = stability.contributions(before, after)
    value, p_value = float(parts.sum()), stability.psi_p_value(before, after)
    used = np.flatnonzero((before > 0) | (after > 0))
    driver = used[np.argmax(parts[used])]
    described = distribution.bins.described
    size = _size(value, p_value, results)
    row = results.add(
        "stability", **key, reference=reference, psi=value, p_value=p_value, size=size, driver=described[driver][0]
    )
    bins = {
        index: results.add(
            "stability_bins",
            **key,
            level=described[index][0],
            kind=described[index][1],
            rows=after[index],
            records=before[index],
            share=after[index] / after.sum(),
            reference_share=before[index] / before.sum(),
        )
        for index in used
    }
    if key["variable"] == RISK or size != "small":
        output = "the score" if results["models"].where(model=PRIMARY, kind="score") else "the risk"
        results.flag(
            PSI_MODERATE if size == "moderate" else PSI,
            sample=key["sample"],
            subject=key["variable"],
            value=value,
            status=None if size in ("moderate", "large") else "pass",
            name=output if key["variable"] == RISK else key["variable"],
            driver=_driver_words(bins[driver]),
            share=bins[driver]["share"],
            reference_share=bins[driver]["reference_share"],
            rests_on=[row],
        )


def compute(study: Study, options: StabilityOptions, results: Results) -> None:
    baseline = study.baseline
    reference = options.reference or (BASELINE if baseline else MAIN)
    others = [name for name in study.samples if name != reference]
    if not others or not len(study.evaluate(study.primary, MAIN).risks):
        raise NotApplicableError("It needs risks, and a second sample or a saved model's baseline.")
    distributions = (
        baseline.distributions if baseline and reference not in study.samples else study.distributions(reference)
    )
    for sample in others:
        for name, column, weights in study.monitored(sample):
            after = distributions[name].bins.counts(column, weights)
            _compare({"sample": sample, "variable": name}, reference, distributions[name], after, results)


def _drawn_bins(row: OldRow, bins: OldRows) -> OldRows:
    """Of many levels, the one that drives the shift and those that hold most rows."""

    def interest(each: OldRow) -> float:
        return (
            np.inf if each["level"] == row["driver"] else np.nan_to_num(np.fmax(each["share"], each["reference_share"]))
        )

    chosen = sorted(bins, key=interest, reverse=True)[:_BINS_DRAWN]
    return OldRows(each for each in bins if each in chosen)


def _panel(view: View, row: OldRow) -> Panel:
    every_bin = view["stability_bins"].where(sample=row["sample"], variable=row["variable"])
    bins, ranges = _drawn_bins(row, every_bin), every_bin.where(kind="range")
    marks: list[Mark] = [
        Steps([i - 0.5 for i in range(len(bins) + 1)], bins.column("reference_share"), "Reference", "grey"),
        Points(range(len(bins)), bins.column("share"), label="Sample"),
    ]
    names = [str(ranges.index(each) + 1) if each in ranges else each["level"] for each in bins]
    label = view.label(row["variable"])
    title = view.of_sample(row)
    if not is_absent(row["psi"]):
        title += f": PSI {view.results.formats(row['psi'], 'm3')}"
    return Panel(
        marks,
        Axis(f"{label}, in rising bands" if ranges else label, names=names),
        Axis("Share of rows", "percent", (0, None)),
        title,
    )


def _worst_first(rows: OldRows) -> OldRows:
    """By what was concluded, which is known even where the index is withheld."""
    return OldRows(sorted(rows.ordered("psi", descending=True), key=lambda row: _SIZES.index(row["size"])))


def present(view: View) -> Iterator[Block]:
    rows = view.in_order(view["stability"])
    reviewed = view["review"].where(under_review=True).column("sample")
    spoken_of = OldRows(row for row in rows if row["sample"] in reviewed) or rows
    risk = _worst_first(spoken_of.where(variable=RISK))
    predictors = _worst_first(OldRows(row for row in spoken_of if row["variable"] != RISK))
    reference = (
        "the development sample"
        if rows[0]["reference"] == BASELINE
        else where(rows[0]["reference"]).removeprefix("in ")
    )
    yield view.lead(risk=risk[0], predictors=predictors, reference=reference)
    shown = [*risk[:3], *predictors][: 3 if len(risk) == 1 else 6]
    yield plots.grid(
        view.say("caption", predictors=[row for row in shown if row["variable"] != RISK], reference=reference),
        [_panel(view, row) for row in shown],
        50,
    )
    samples = rows.distinct("sample")
    variables = OldRows([*rows.where(variable=RISK), *_worst_first(rows)]).by("variable")
    for start in range(0, len(samples), 6):
        yield table(
            "The population stability index (PSI).",
            [
                {"variable": name, "withheld": len(part.having("psi")) < len(part)}
                | {f"in {row['sample']}": row["psi"] for row in part}
                for name, part in variables.items()
            ],
            TableColumn("Variable", lambda row: view.label(row["variable"])),
            *(TableColumn(view.sample(name), f"in {name}", "m3") for name in samples[start : start + 6]),
        )
    yield _drivers(view, _worst_first(OldRows(row for row in rows if row["size"] != "small")))


def _drivers(view: View, shifts: OldRows) -> Block:
    def with_its_bin(row: OldRow) -> OldRow:
        key = {"sample": row["sample"], "variable": row["variable"], "level": row["driver"]}
        return view["stability_bins"].where(**key)[-1] | row

    return table(
        "Each PSI above the lower threshold, with the bin that adds most to it. With a large p it could be chance.",
        map(with_its_bin, shifts),
        TableColumn("Variable", lambda row: view.label(row["variable"])),
        TableColumn("Sample", view.of_sample, shown=len(view["stability"].by("sample")) > 1),
        TableColumn("PSI", "psi", "m3"),
        TableColumn("p", "p_value", "p"),
        TableColumn("Bin", "driver"),
        TableColumn("Share in the reference", "reference_share", "percent"),
        TableColumn("Share in the sample", "share", "percent"),
        most=100,
    )


SECTION = Section(
    name="stability",
    part="Validation",
    present=present,
    compute=compute,
    options=StabilityOptions,
    rules=[PSI, PSI_MODERATE],
    applies=lambda spec: bool(spec.samples) or isinstance(spec.model.coefficients, str),
)
