"""The population stability index of each variable in each sample, and its findings."""

import numpy as np

from reportgen.evaluation import stability
from reportgen.options import Options
from reportgen.results.results import Results
from reportgen.results.shared_rules import PSI, PSI_MODERATE
from reportgen.results.tables.validation import BASELINE, Shift, ShiftBin
from reportgen.section import NotApplicableError
from reportgen.study.bins import Distribution
from reportgen.study.options import MAIN
from reportgen.study.study import RISK, Study

SIZES = ("large", "moderate", "chance", "small")  # the worst first
_SIGNIFICANCE = 0.05


class StabilityOptions(Options):
    reference: str | None = None
    """`main`, a named sample, or `baseline` for the development sample in a `model.json`. Default: `baseline` if there
    is one. A named sample is then described, and judged only by a criterion that names it.
    """


def has_moved(shift: Shift) -> bool:
    return shift.size in ("large", "moderate")


def _size(psi: float, p_value: float, results: Results) -> str:
    """In a small sample the index is large by chance, so a shift must also be more than that, if it has a test."""
    if not (results.breaches(PSI_MODERATE, psi) or results.breaches(PSI, psi)):
        return "small"
    if p_value >= _SIGNIFICANCE:
        return "chance"
    return "large" if results.breaches(PSI, psi) else "moderate"


def _add_shift(
    in_reference: Distribution, in_sample: Distribution, results: Results, *, sample: str, variable: str, reference: str
) -> tuple[Shift, ShiftBin]:
    """It gives back the shift, and the bin that adds most to it."""
    before = in_reference.weights
    after = in_sample.weights
    described = in_reference.bins.described
    used = np.flatnonzero((before > 0) | (after > 0))
    bins = []
    for index in used:
        level, kind = described[index]
        bins.append(
            ShiftBin(
                sample=sample,
                variable=variable,
                level=level,
                kind=kind,
                rows=in_sample.counts[index],
                records=in_reference.counts[index],
                share=after[index] / after.sum(),
                reference_share=before[index] / before.sum(),
            )
        )
    contributions = stability.contributions(before, after)
    driver = bins[np.argmax(contributions[used])]
    psi = float(contributions.sum())
    p_value = stability.psi_p_value(before, after, (in_reference.design_effect, in_sample.design_effect))
    shift = Shift(
        sample=sample,
        variable=variable,
        reference=reference,
        psi=psi,
        p_value=p_value,
        size=_size(psi, p_value, results),
        driver=driver.level,
    )
    results.add(shift)
    results.extend(bins)
    return shift, driver


def _judge(shift: Shift, driver: ShiftBin, results: Results, *, is_score: bool, is_weighted: bool) -> None:
    """Of the small shifts, only that of the risk is recorded."""
    is_risk = shift.variable == RISK
    if shift.size == "small" and not is_risk:
        return
    results.flag(
        PSI_MODERATE if shift.size == "moderate" else PSI,
        sample=shift.sample,
        subject=shift.variable,
        value=shift.psi,
        status=None if has_moved(shift) else "pass",
        rests_on=[shift],
        is_risk=is_risk,
        is_score=is_score,
        is_weighted=is_weighted,
        kind=driver.kind,
        level=driver.level,
        share=driver.share,
        reference_share=driver.reference_share,
    )


def compute(study: Study, options: StabilityOptions, results: Results) -> None:
    reference = options.reference or (BASELINE if study.baseline else MAIN)
    compared = [name for name in study.samples if name != reference]
    if not compared or not len(study.evaluate(study.primary, MAIN).risks):
        raise NotApplicableError("nothing_to_compare")
    if study.baseline and reference not in study.samples:
        distributions = study.baseline.distributions
    else:
        distributions = study.distributions(reference)
    for sample in compared:
        for variable, column, sampling in study.monitored(sample):
            before = distributions[variable]
            after = Distribution.over(before.bins, column, sampling)
            shift, driver = _add_shift(before, after, results, sample=sample, variable=variable, reference=reference)
            is_weighted = sampling.sampling_weights is not None
            _judge(shift, driver, results, is_score=not study.primary.gives_risks, is_weighted=is_weighted)
