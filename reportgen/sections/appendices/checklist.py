"""Where the report covers each topic of its profile, and what only a person can supply."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from reportgen.document.blocks import Block, Cell, TableColumn, table
from reportgen.document.options import PROSE
from reportgen.document.view import View
from reportgen.results.untyped import OldRow
from reportgen.section import NoOptions, Section
from reportgen.study.options import CROSS_VALIDATED, MAIN


@dataclass(frozen=True)
class Topic:
    """Only the author can cover one without a section. A section covers it only where the `evidence` is there."""

    title: str
    section: str | None = None
    evidence: Callable[[View], object] = lambda _: True


def _holds(name: str, column: str, **key: object) -> Callable[[View], object]:
    """Whether a table of results has a value for the primary model."""
    return lambda view: view.own(name).where(**key).having(column)


def _was_fitted(view: View) -> bool:
    return bool(view.primary["kind"] == "fitted")


def _has_usable_coefficients(view: View) -> bool:
    return all(fit["status"] in ("ok", "boundary") for fit in view.own("fit"))


def _compares_with_development(view: View) -> bool:
    """The main sample is the development data only of a model that was fitted on it."""
    rows = view["stability"].having("psi")
    on_main = rows.where(reference=MAIN) or rows.where(sample=MAIN)
    return bool(rows.where(reference="baseline") or (_was_fitted(view) and on_main))


_DISCRIMINATION = _holds("metrics", "value", metric="auc")
_CALIBRATION = _holds("metrics", "value", metric="observed_expected")
_OPENING = [
    Topic("Purpose and intended use", "purpose"),
    Topic("Scope and population", "scope"),
    Topic("Source of the data, exclusions and missing values", "data"),
]
_CLOSING = [Topic("Limitations", "limitations"), Topic("The author's conclusion", "opinion")]
_PERFORMANCE = [
    Topic("Discrimination", "discrimination", _DISCRIMINATION),
    Topic("Calibration", "calibration", _CALIBRATION),
]
_TOPICS = {
    "clinical": [
        Topic("Characteristics of the participants", "descriptives", lambda view: view["descriptives"]),
        Topic("Sample size", "sample_size", _holds("sample_size", "needed")),
        Topic("Type of model", "models", lambda view: view.primary["link"]),
        Topic("How the model was built", "models", _was_fitted),
        Topic("The full model, to compute a risk from", "coefficients", _has_usable_coefficients),
        *_PERFORMANCE,
        Topic("Clinical utility", "decision_curve", _holds("net_benefit", "net_benefit")),
        Topic("Internal validation by the bootstrap", "bootstrap", _holds("optimism", "corrected")),
        Topic(
            "Internal validation by cross-validation",
            "cross_validation",
            _holds("metrics", "value", sample=CROSS_VALIDATED),
        ),
        Topic("Performance in subgroups", "subgroups", _holds("subgroups", "auc")),
        Topic("Differences between development and evaluation data", "stability", _compares_with_development),
        Topic("Model updating", "recalibration", _holds("recalibration", "slope")),
        Topic("How and when the outcome and the predictors were measured"),
        Topic("Ethics, funding, protocol, registration, and sharing of data and code"),
        Topic("Involvement of patients and the public"),
    ],
    "credit": [
        Topic("Description of the model", "models"),
        Topic("Predictive ability: Jeffreys and binomial tests by grade", "grades", _holds("grades", "p_jeffreys")),
        Topic("Overall calibration", "calibration", _CALIBRATION),
        Topic("Discriminatory power", "discrimination", _DISCRIMINATION),
        Topic("Cumulative accuracy profile", "gains", _holds("cap_curve", "y")),
        Topic("Concentration of grades", "grades", _holds("rating_scale", "herfindahl", scale=True)),
        Topic("Migration between grades", "grades", _holds("migration", "share")),
        Topic("Stability of the population", "stability", _holds("stability", "psi")),
        Topic("Benchmarking against other models", "comparison", lambda view: view["auc_tests"].having("difference")),
        Topic("Definition of default, overrides and the rating process"),
    ],
}


def _place(view: View, topic: Topic) -> Cell:
    if topic.section is None:
        return Cell("For the author to cover")
    if topic.section in PROSE:
        supplied = getattr(view.document, topic.section)
        return Cell(topic.section, "section") if supplied else Cell("Not supplied by the author")
    covered = view.shows(topic.section) and topic.evidence(view)
    return Cell(topic.section, "section") if covered else Cell("Not in this report")


def present(view: View) -> Iterator[Block]:
    profile = view.results.provenance["profile"]
    topics = [*_OPENING, *_TOPICS.get(profile, _PERFORMANCE), *_CLOSING]
    owed = [topic for topic in topics if topic.section in PROSE and not getattr(view.document, str(topic.section))]
    yield view.lead(profile=profile, owed=[topic.title.lower() for topic in owed])
    rows: list[OldRow] = [{"topic": topic.title, "where": _place(view, topic)} for topic in topics]
    yield table(
        "Reporting topics, and where this report covers them.",
        rows,
        TableColumn("Topic", "topic"),
        TableColumn("Where", "where"),
    )


SECTION = Section(name="checklist", part="Appendices", present=present, options=NoOptions)
