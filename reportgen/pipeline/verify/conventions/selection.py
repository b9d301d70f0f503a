"""The convention on stepwise selection, which took clustered rows for independent ones in version 0.1.0."""

import math

from reportgen.pipeline.verify.change import MODEL_FILE, Change
from reportgen.pipeline.verify.conventions.clusters import is_clustered
from reportgen.pipeline.verify.conventions.fits import of_a_fit
from reportgen.pipeline.verify.conventions.runs import Runs
from reportgen.results.results import Results
from reportgen.results.tables.conclusions import SectionStatus
from reportgen.results.tables.models import ModelTerm
from reportgen.results.tables.validation import Optimism, RefitCounts, SelectionFrequency
from reportgen.sections.model.selection import Move
from reportgen.stats.regression import objective
from reportgen.study.options import CROSS_VALIDATED, OPTIMISM_CORRECTED, PRIMARY

_SIGNS = {"add": 1, "drop": -1, "keep": 0}


def _takes_another_path(runs: Runs, name: str) -> bool:
    """Whether some step would have gone otherwise, had a parameter cost what it does for independent rows."""
    model = runs.study.models.get(name)
    if model is None or model.fitted is None or model.fitted.sampling.clusters is None:
        return False
    likelihood = model.fitted.fit.likelihood
    cost = 2 if model.options.criterion == "aic" else math.log(likelihood.total)

    def criterion(move: Move) -> float:
        return objective(likelihood, move.deviance) + cost * _SIGNS[move.action] * move.df

    steps = runs.fresh[Move].of(model=name).by(Move.step).values()
    return not all(min(moves, key=criterion).chosen for moves in steps)


def _kept_terms(results: Results, model: str) -> list[str]:
    return results[ModelTerm].of(model=model).where(ModelTerm.used).column(ModelTerm.term)


def with_other_terms(runs: Runs) -> list[str]:
    """The models that would now be others."""
    return [
        name
        for name, model in runs.study.models.items()
        if model.options.select
        and _kept_terms(runs.stored, name) != _kept_terms(runs.fresh, name)
        and _takes_another_path(runs, name)
    ]


def _in_repeated_selection(runs: Runs, change: Change) -> bool:
    """Folds and resamples can select other terms, even where the whole sample does not."""
    model = runs.study.models.get(change.model)
    if not (model and model.options.select and is_clustered(runs, change)):
        return False
    if change.is_in(Optimism.apparent, SelectionFrequency.selected):
        return False
    in_refits = change.concerns(Optimism, SelectionFrequency, RefitCounts)
    return in_refits or change.sample in (CROSS_VALIDATED, OPTIMISM_CORRECTED)


def by_design_effect(runs: Runs, change: Change) -> bool:
    if change.table == MODEL_FILE or change.concerns(SectionStatus):
        return PRIMARY in with_other_terms(runs)
    if change.concerns(Move):
        return _takes_another_path(runs, change.model)
    return _in_repeated_selection(runs, change) or any(of_a_fit(change, name) for name in with_other_terms(runs))
