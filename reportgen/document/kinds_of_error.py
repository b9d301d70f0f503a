"""What the methods of several sections depend on."""

from reportgen.document.view import View
from reportgen.results.designs import design_of
from reportgen.results.tables.models import EvaluationCounts


def kinds_of_error(view: View) -> dict[str, bool]:
    """Whether any sample has the textbook's errors, and whether any has those of its design. Both can be so."""
    designs = [design_of(view.results, row.sample) for row in view.own(EvaluationCounts)]
    return {
        "by_textbook": any(design is None for design in designs),
        "by_design": any(design is not None for design in designs),
    }
