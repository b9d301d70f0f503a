"""Summaries that decide which rows a formula can use, as the median does in ifelse(age > median(age), income, 0).

They cannot wait for the complete rows, so they are learnt before the incomplete ones leave, as in R.
"""

from collections.abc import Iterable

from reportgen.arrays import Array
from reportgen.formula.evaluate import learn_from
from reportgen.formula.gaps import deciding_summaries
from reportgen.formula.scope import Scope, State
from reportgen.formula.syntax import names, parse, show
from reportgen.frame import Frame
from reportgen.models.imputation import Imputed, filled_in_advance


def hangs_on_learning(variable: str) -> bool:
    return bool(deciding_summaries(parse(variable)))


def deciding_values(variables: Iterable[str], frame: Frame, weights: Array, impute: Imputed) -> State:
    """Without those of a column that is filled with its median, which itself waits for the complete rows."""
    found = [call for text in variables for call in deciding_summaries(parse(text))]
    ready = [call for call in found if all(impute.get(name) != "median" for name in names(call))]
    scope = Scope(filled_in_advance(frame, names(*ready), impute), {}, weights)
    for call in ready:
        learn_from(call, scope)
    return {show(call): scope.state[show(call)] for call in ready}
