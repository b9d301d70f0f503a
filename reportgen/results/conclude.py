"""From the sections' results to what is published: the verdict, and only the numbers that may be shown."""

from collections.abc import Callable, Mapping, Sequence

from reportgen.errors import SpecKey
from reportgen.results import acceptance, privacy, quotes, ranking, review, verdict
from reportgen.results.criteria import Criterion
from reportgen.results.privacy import rounding
from reportgen.results.results import Results


def conclude(
    results: Results,
    *,
    criteria: Sequence[Criterion],
    min_cell: int,
    texts: Mapping[SpecKey, str],
    word: Callable[[Results], None],
) -> None:
    """Conclusions are drawn from the full numbers. All that repeats a number comes after the withholding.

    `word` fills in the columns that hold sentences. The author's `texts` can quote those, or pick a row by one.
    """
    review.only_describe_the_reference(results)
    judgements = verdict.judge(criteria, results)
    if min_cell:
        privacy.withhold(results, min_cell)
    acceptance.add_acceptance(judgements, results)
    ranking.rank_findings(results)
    word(results)
    quotes.add_quotes(texts, results)
    if min_cell:
        rounding.round_as_printed(results)
