"""The terms that selection may not drop, and the formulas that it cannot work on."""

from collections.abc import Sequence

from reportgen.errors import RefusedError, suggest
from reportgen.formula.design import Design
from reportgen.formula.terms import expand


def require_margins(design: Design) -> None:
    """In a:x + b:x, the columns of b:x lean on a:x, so dropping either term would quietly change the other."""
    terms = [set(term.variables) for term in design.terms]
    for term in design.terms:
        for text in term.variables:
            has_reference_level = design.variables[text].levels and text not in term.all_levels
            margin = [other for other in term.variables if other != text]
            if has_reference_level and margin and set(margin) not in terms:
                raise RefusedError(
                    f"Selection cannot move {term.name} as a whole, because its columns depend on which other "
                    f"interactions stay. Add {':'.join(margin)} to the formula."
                )


def kept_terms(design: Design, keep: Sequence[str]) -> frozenset[int]:
    """The positions of the terms that `keep` names, and of their margins."""
    terms = [set(term.variables) for term in design.terms]
    # Without an intercept, the category that stands in for it cannot leave.
    kept = [set(term.variables) for term in design.terms if len(term.variables) == 1 and term.all_levels]
    for text in keep:
        for variables in map(set, expand(f"`(outcome)` ~ {text}").terms):
            if variables not in terms:
                known = [term.name for term in design.terms]
                raise RefusedError(f"'{text}' in keep is not a term of the formula. {suggest(text, known)}")
            kept.append(variables)
    return frozenset(index for index, term in enumerate(terms) if any(term <= other for other in kept))
