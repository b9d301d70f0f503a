"""The rules on clusters, strata and weights, each raised and not raised."""

import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import special

from tests.support.reading_back import Page
from tests.support.runs import people, run
from tests.support.scenarios import assert_not_raised, assert_raised, summary

PEOPLE = people(300)
TOO_CERTAIN = (
    "Results may look too certain. "
    "Each case may have been counted many times over, which makes the results look more certain than they are."
)
REMEDY = (
    "If each record is one person, the intervals are too narrow and the p-values too small. "
    "Name the column in data.sampling_weights instead."
)


def in_sites(n_sites):
    return run(PEOPLE.assign(site=PEOPLE.index % n_sites), "y ~ age", data={"cluster": "site"})


def test_few_clusters_under_thirty():
    assert_not_raised("few_clusters", in_sites(30), passes_with=30)
    assert_raised(
        "few_clusters",
        in_sites(29),
        "warn",
        "The rows in the main sample fall into 29 clusters. "
        "With so few, intervals and p-values are rough, and can overstate the evidence.",
        plain="Few independent groups. "
        "The cases come from only a few groups, so it is hard to tell how precise the results are.",
        sample="main",
        value=29,
        threshold=30,
    )


def test_one_cluster_allows_no_interval():
    assert_raised(
        "few_clusters",
        in_sites(1),
        "warn",
        "The rows in the main sample are all in one cluster. That allows no interval and no test.",
        plain="Few independent groups. "
        "The cases all come from one group, so there is no telling how precise the results are.",
        sample="main",
        value=1,
        threshold=30,
    )


@pytest.mark.parametrize(
    ("cluster", "alone", "says"),
    [
        (None, [0], "One stratum in the main sample has a single row."),
        ("family", [0, 1], "2 strata in the main sample have a single cluster each."),
    ],
)
def test_lonely_stratum(cluster, alone, says):
    data = {"strata": "area", "cluster": cluster}
    assert_not_raised("lonely_stratum", run(PEOPLE, "y ~ age", data=data))
    frame = PEOPLE.copy()
    frame.loc[alone, "area"] = [f"island {row}" for row in alone]
    advice = "Such a stratum is compared with the whole sample, which errs towards wider intervals."
    assert_raised("lonely_stratum", run(frame, "y ~ age", data=data), "note", f"{says} {advice}", sample="main")


def test_a_filter_leaves_no_stratum_lonely():
    frame = PEOPLE.assign(kept=(PEOPLE.area != "east") | ~PEOPLE.area.duplicated())
    assert_not_raised("lonely_stratum", run(frame, "y ~ age", data={"strata": "area", "filter": "kept"}))


def test_design_unknown_in_another_source(tmp_path):
    frame = PEOPLE.assign(w=1 + PEOPLE.visits)

    def validated_on(other):
        other.to_csv(tmp_path / "other.csv", index=False)
        samples = {"other": {"path": str(tmp_path / "other.csv")}}
        return run(frame, "y ~ age", data={"cluster": "family", "sampling_weights": "w"}, samples=samples)

    known = validated_on(frame)
    assert_not_raised("design_unknown", known)
    assert "intervals allow for the sampling design." in summary(known).text

    unknown = validated_on(frame.drop(columns=["family", "w"]))
    assert_raised(
        "design_unknown",
        unknown,
        "warn",
        "The rows in the other sample lack w and family, so their results do not allow for them. "
        "If they were drawn as the main sample was, add what is lacking to their source.",
        plain="Sampling unknown. It is not known how one set of cases was drawn, "
        "so its results may look more certain than they are. (Sample: other.)",
        sample="other",
    )
    assert Page.of(unknown)["data"].lead.endswith("but it is not fully known in the other sample.")
    assert "allow for the sampling design" not in summary(unknown).text
    assert f"300 rows with {frame.y.sum()} events ({frame.y.mean():.1%})." in summary(unknown).text


def rounded_weights(n_rows, typical):
    return np.ceil(np.random.RandomState(1).lognormal(np.log(typical), 0.6, n_rows))


def evenly_split():
    """Half have the event, so by chance nearly everybody has a twin with the other outcome."""
    return PEOPLE.assign(y=(PEOPLE.noise > 0).astype(int))


@pytest.mark.parametrize(
    ("frame", "formula", "typical"),
    [(PEOPLE, "y ~ age + dose", 8), (PEOPLE, "y ~ smoker + plan", 20_000), (evenly_split(), "y ~ smoker", 2000)],
)
def test_rounded_survey_weights_are_not_frequencies(frame, formula, typical):
    frame = frame.assign(w=rounded_weights(len(frame), typical))
    assert_not_raised("weights_not_frequencies", run(frame, formula, data={"sampling_weights": "w"}))
    assert_raised(
        "weights_not_frequencies",
        run(frame, formula, data={"weights": "w"}),
        "warn",
        "Each record counts as many people as its w, but the values look like a survey's weights: "
        f"they are large for events and non-events alike. {REMEDY}",
        plain=TOO_CERTAIN,
        sample="main",
        subject="w",
    )


def test_weights_that_undo_undersampling_are_not_frequencies():
    assert_raised(
        "weights_not_frequencies",
        run(PEOPLE.assign(w=10 - 9 * PEOPLE.y), "y ~ age", data={"weights": "w"}),
        "warn",
        "Each record counts as many people as its w, which has one value for all events and another for all "
        f"non-events, as after undersampling. {REMEDY}",
        plain=TOO_CERTAIN,
        sample="main",
        subject="w",
    )


def table_of_counts(n_people, log_odds, least=1):
    """A record for each kind of person and each outcome, but for those with a count under `least`."""
    rng = np.random.RandomState(2)
    kinds = pd.DataFrame(itertools.product(range(8), range(2), range(6)), columns=["band", "sex", "region"])
    sizes = rng.multinomial(n_people, rng.dirichlet(np.full(len(kinds), 2)))
    events = rng.binomial(sizes, special.expit(log_odds + 0.2 * kinds.band - 0.5 * kinds.sex))
    table = pd.concat([kinds.assign(y=1, n=events), kinds.assign(y=0, n=sizes - events)], ignore_index=True)
    return table[table.n >= least]


@pytest.mark.parametrize("formula", ["y ~ band + sex + region", "y ~ sex"])
@pytest.mark.parametrize(
    ("n_people", "log_odds", "least"),
    [(2200, -1, 1), (2200, -1, 0), (5000, -1, 5), (1_000_000, -0.5, 1), (200_000, -6, 1), (400, -1, 1)],
)
def test_a_table_of_counts_has_true_frequencies(formula, n_people, log_odds, least):
    report = run(table_of_counts(n_people, log_odds, least), formula, data={"weights": "n"})
    assert_not_raised("weights_not_frequencies", report)
