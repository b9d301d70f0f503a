"""The paragraph on what the model is, where its data came from, and which sample is under review."""

from collections.abc import Iterator

from reportgen.document.view import View
from reportgen.results.findings import Finding
from reportgen.results.shared_rules import DESIGN_UNKNOWN
from reportgen.results.tables.conclusions import Acceptance, Review
from reportgen.results.tables.data import DataSource, SampleCounts
from reportgen.results.tables.models import BaselineSummary, EvaluationCounts, ModelTerm
from reportgen.study.options import MAIN, PRIMARY

MOST_SAMPLES = 6


def named_event(view: View) -> str | None:
    """The outcome's level that is the event, unless that goes without saying."""
    return None if view.outcome.event in ("1", "TRUE") else view.outcome.event


def _size(view: View, sample: str) -> str:
    return view.say("size", counts=view[SampleCounts].of(sample=sample)[0])


def _samples_under_review(view: View) -> list[str]:
    return view[Review].where(Review.under_review).column(Review.sample)


def _on_the_model(view: View) -> Iterator[str]:
    model = view.primary
    yield view.say("purpose", only_ranks=model.kind == "score", outcome=view.outcome, event=named_event(view))
    if model.kind == "fitted":
        n_terms = len(view[ModelTerm].of(model=PRIMARY).where(ModelTerm.used))
        yield view.say("fitted", n_terms=n_terms, link=model.link, size=_size(view, MAIN))
    else:
        yield view.say("given", size=_size(view, MAIN) if view.results.headline == MAIN else None)
    for baseline in view[BaselineSummary].having(BaselineSummary.auc):
        yield view.say("at_development", baseline=baseline)


def _sources(view: View) -> list[str]:
    """What the model was fitted on or judged on. A sample without a source of its own is a part of the main one."""
    judged = {*_samples_under_review(view), *view[Acceptance].column(Acceptance.sample)}
    names = view[DataSource].where(DataSource.sample.among(judged)).column(DataSource.name)
    if view.primary.kind == "fitted" or len(names) < len(judged):
        names.insert(0, view[DataSource][0].name)
    return list(dict.fromkeys(names))


def _on_the_sample(view: View, *, shows_several: bool) -> Iterator[str]:
    role = view.headline.role if view.headline else None
    counts = view[SampleCounts].of(sample=view.results.headline).first()
    if role == "out_of_fold":
        has_new_sample = bool(view.own(EvaluationCounts).where(EvaluationCounts.role == "new"))
        yield view.say("cross_validated", has_new_sample=has_new_sample)
    elif role == "fitted":
        yield view.say("apparent")
    elif view.results.headline is None:
        yield view.say("several_under_review", samples=_samples_under_review(view), most=MOST_SAMPLES)
    else:
        if counts and counts.sample != MAIN:
            yield view.say("one_under_review", counts=counts, size=_size(view, counts.sample))
        if shows_several:
            yield view.say("from_other_samples")


def _allows_for_design(view: View) -> bool:
    """Whether the study's design is known, and gives intervals, in every sample under review."""
    samples = _samples_under_review(view)
    is_unknown = view.results.raised(DESIGN_UNKNOWN).where(Finding.sample.among(samples))
    return view.has_design and not is_unknown and not any(map(view.is_one_cluster, samples))


def paragraph(view: View, *, shows_several: bool) -> str:
    sentences = [*_on_the_model(view), view.say("sources", names=_sources(view))]
    if view.outcome.population_rate:
        sentences.append(view.say("population", rate=view.outcome.population_rate))
    if _allows_for_design(view):
        sentences.append(view.say("design"))
    sentences.extend(_on_the_sample(view, shows_several=shows_several))
    return " ".join(sentences)
