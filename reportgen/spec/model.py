"""The shape of the whole spec, and the checks that span its parts."""

from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, create_model

from reportgen.document.options import DocumentOptions
from reportgen.errors import SpecKey, suggest
from reportgen.options import Options
from reportgen.results.criteria import Criterion
from reportgen.results.metrics import METRICS
from reportgen.results.tables.validation import BASELINE
from reportgen.sections.order import PROFILES, RULES, SECTIONS
from reportgen.spec import periods
from reportgen.study.options import CROSS_VALIDATED, MAIN, OPTIMISM_CORRECTED, PRIMARY, StudyOptions


def _switch(value: Any) -> Any:
    """A section that is off has no options, and one that is only switched on has the defaults."""
    if isinstance(value, str) and value.lower() in ("yes", "on", "true", "no", "off", "false"):
        value = value.lower() in ("yes", "on", "true")
    if value is False:
        return None
    if value is True or value is None:
        return {}
    return value


def _field(options: Any) -> Any:
    return Annotated[options | None, BeforeValidator(_switch, options | bool)], None


if TYPE_CHECKING:
    Diagnostics = Options
else:
    Diagnostics = create_model(
        "Diagnostics", __base__=Options, **{s.name: _field(s.options) for s in SECTIONS if s.options}
    )


class Spec(StudyOptions):
    title: str | None = None
    """Default: from the outcome's name."""
    headline: str | None = None
    """The sample under review. Default: the one that the criteria name, or else the only named sample that is judged.
    """
    diagnostics: Diagnostics = Field(default_factory=Diagnostics)
    """For each section its options, `true` or `false`, on top of the profile."""
    acceptance: list[Criterion] = Field(default_factory=list)
    """Bounds that decide the verdict and the exit status."""
    thresholds: dict[str, float] = Field(default_factory=dict)
    """Other thresholds for the built-in findings, by rule."""
    document: DocumentOptions = Field(default_factory=DocumentOptions)
    """The author's words, and how the report looks."""
    history: str | None = None
    """A folder that keeps this model's results, period by period."""
    period: Annotated[str, AfterValidator(periods.label)] | None = None
    """This run's label in the history, such as `2026-03`, `2026-Q1` or `March 2026`. Default: the document's date."""
    extends: str | list[str] | None = None
    """Specs that this one builds on. Mappings are merged, and all else is replaced."""

    def sections(self) -> dict[str, Options | None]:
        """The sections of the report, each with its options."""
        chosen: dict[str, Options | None] = {}
        for section in SECTIONS:
            if section.name in self.diagnostics.model_fields_set:
                if (options := getattr(self.diagnostics, section.name)) is not None:
                    chosen[section.name] = options
            elif section.applies(self) and (section.options is None or section.name in PROFILES[self.profile]):
                chosen[section.name] = section.options() if section.options else None
        return chosen

    @property
    def reference_sample(self) -> str | None:
        """The named sample that stability is measured against."""
        reference = getattr(self.sections().get("stability"), "reference", None)
        return reference if reference in self.samples else None


def _samples_of(spec: Spec, name: str, sections: dict[str, Any]) -> list[str]:
    """The samples that a model has measures for."""
    model = spec.models[name]
    folds = sections.get("cross_validation")
    if model.is_fitted and folds and name in (folds.models or spec.models):
        return [MAIN, *spec.samples, CROSS_VALIDATED]
    return [MAIN, *spec.samples]


def _criterion_problems(spec: Spec, criterion: Criterion, sections: dict[str, Any]) -> Iterator[str]:
    measure = METRICS[criterion.metric]
    model = spec.models.get(criterion.model)
    if model is None:
        yield f"There is no model '{criterion.model}'. {suggest(criterion.model, spec.models)}"
        return
    samples = _samples_of(spec, criterion.model, sections)
    corrected = criterion.metric in ("auc", "calibration_slope", "brier") and criterion.model == PRIMARY
    if model.is_fitted and corrected and "bootstrap" in sections:
        samples.append(OPTIMISM_CORRECTED)
    if criterion.sample not in (None, *samples):
        yield (
            f"This spec gives no {criterion.metric} for a sample '{criterion.sample}'. "
            f"{suggest(str(criterion.sample), samples)}"
        )
    if measure.section and (measure.section not in sections or criterion.model != PRIMARY):
        yield (
            f"{criterion.metric} exists only for the primary model, where the section '{measure.section}' is on "
            "and applies."
        )
    if measure.needs_risks and model.score:
        yield f"A score only ranks, so it has no {criterion.metric}."


def _unknown(key: SpecKey, name: str | None, kind: str, choices: Collection[str]) -> Iterator[tuple[SpecKey, str]]:
    if name is not None and name not in choices:
        yield key, f"There is no {kind} '{name}'. {suggest(name, choices)}"


def problems(spec: Spec) -> Iterator[tuple[SpecKey, str]]:
    """Names that refer to nothing."""
    sections: dict[str, Any] = spec.sections()
    for number, criterion in enumerate(spec.acceptance):
        for problem in _criterion_problems(spec, criterion, sections):
            yield ("acceptance", number), problem

    with_thresholds = [name for name, rule in RULES.items() if rule.breach]
    for name in spec.thresholds:
        yield from _unknown(("thresholds", name), name, "rule with a threshold", with_thresholds)

    if folds := sections.get("cross_validation"):
        for name in folds.models or ():
            yield from _unknown(("diagnostics", "cross_validation", "models"), name, "model", spec.models)

    body = [name for name in sections if name not in ("spec", "provenance")]
    for name in spec.document.commentary:
        yield from _unknown(("document", "commentary", name), name, "section in this report", body)
    for number, own in enumerate(spec.document.sections):
        yield from _unknown(("document", "sections", number, "after"), own.after, "section in this report", body)

    if stability := sections.get("stability"):
        references = [MAIN, *spec.samples]
        if isinstance(spec.model.coefficients, str):  # a saved model brings its development sample
            references.append(BASELINE)
        yield from _unknown(("diagnostics", "stability", "reference"), stability.reference, "sample", references)

    yield from _unknown(("headline",), spec.headline, "sample", _samples_of(spec, PRIMARY, sections))
