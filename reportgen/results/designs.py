"""How the rows behind a sample's results were drawn. Samples from different sources can differ in that."""

from collections.abc import Iterable

from reportgen.formats import is_absent
from reportgen.results.results import Results
from reportgen.results.tables.data import SamplingDesign
from reportgen.study.options import CROSS_VALIDATED, MAIN, OPTIMISM_CORRECTED


def design_of(results: Results, sample: str) -> SamplingDesign | None:
    """None for independent rows that count alike."""
    drawn = MAIN if sample in (CROSS_VALIDATED, OPTIMISM_CORRECTED) else sample
    return results[SamplingDesign].of(sample=drawn).first()


def is_weighted(results: Results, sample: str) -> bool:
    design = design_of(results, sample)
    return design is not None and design.weighted


def unweighted(results: Results, samples: Iterable[str]) -> list[str]:
    return [sample for sample in samples if not is_weighted(results, sample)]


def is_clustered(results: Results, sample: str) -> bool:
    design = design_of(results, sample)
    return design is not None and not is_absent(design.clusters)


def is_one_cluster(results: Results, sample: str) -> bool:
    """Such a sample has estimates, but no errors."""
    design = design_of(results, sample)
    return design is not None and design.clusters == 1
