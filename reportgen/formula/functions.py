"""Every function of the language, and how a call's arguments meet its parameters."""

from collections.abc import Callable

import numpy as np

from reportgen.arrays import Array
from reportgen.errors import RefusedError
from reportgen.formula import arithmetic, bands, bases, categories, crossing, lists, logic, rms, summaries, unknown
from reportgen.formula.scope import Arguments, Function, Value
from reportgen.formula.syntax import COMPARISONS, Call, Node, show
from reportgen.frame import Column

BASES = ("ns", "bs", "poly", *rms.TRANSFORMS)
RECODING = ("factor", "as.factor", "relevel", "addNA", "interaction")  # these take numbers as codes


def _calendar(part: Callable[[Array], Array]) -> Function:
    return lambda arguments: Column(part(categories.calendar_months(categories.days(arguments.column("x")))))


def _same(arguments: Arguments) -> Column:
    return arguments.column("x")


def _bracketed(arguments: Arguments) -> Value:
    return arguments.value(arguments.nodes["x"])


def _only_as_outcome(arguments: Arguments) -> Column:
    raise arguments.refusal("cbind(events, non_events) can stand only as the whole left side of a model's formula.")


_UNARY = {"exp": np.exp, "sqrt": np.sqrt, "abs": np.abs, "log1p": np.log1p, "log2": np.log2, "log10": np.log10}
_UNARY |= {"floor": np.floor, "ceiling": np.ceil, "-": np.negative, "+": np.positive}
_BINARY = {"^": np.power, "%%": np.mod, "%/%": np.floor_divide}
# Each function's parameters, in R's order. "..." takes any number of unnamed arguments.
FUNCTIONS: dict[str, tuple[str, Function]] = {
    **{name: ("x", arithmetic.elementwise(operation)) for name, operation in _UNARY.items()},
    **{name: ("x y", arithmetic.elementwise(operation)) for name, operation in _BINARY.items()},
    "*": ("x y", lists.scaling(np.multiply)),
    "/": ("x y", lists.scaling(np.divide)),
    **dict.fromkeys(COMPARISONS, ("x y", logic.compare)),
    **dict.fromkeys(("&", "|"), ("x y", logic.connect)),
    **dict.fromkeys(("I", "offset"), ("x", _same)),
    "(": ("x", _bracketed),
    "c": ("...", lists.combine),
    ":": ("from to", lists.colon),
    "seq": ("from to by length.out", lists.seq),
    "unique": ("x", lists.unique),
    "cbind": ("events non_events", _only_as_outcome),
    "!": ("x", logic.negate),
    "%in%": ("x table", logic.among),
    "is.na": ("x", logic.is_missing),
    "ifelse": ("test yes no", logic.ifelse),
    "log": ("x base", arithmetic.log),
    "round": ("x digits", arithmetic.round_),
    "pmin": ("... na.rm", arithmetic.extreme(np.minimum, np.fmin)),
    "pmax": ("... na.rm", arithmetic.extreme(np.maximum, np.fmax)),
    "qlogis": ("p location scale", arithmetic.qlogis),
    "plogis": ("q location scale", arithmetic.plogis),
    "mean": ("x na.rm", summaries.mean),
    "median": ("x na.rm", summaries.median),
    "sd": ("x na.rm", summaries.sd),
    "quantile": ("x probs na.rm names type", summaries.quantile),
    "factor": ("x levels labels", categories.factor),
    "as.factor": ("x", categories.factor),
    "relevel": ("x ref", categories.relevel),
    "addNA": ("x ifany", categories.add_na),
    "interaction": ("... drop sep lex.order", crossing.interaction),
    "as.numeric": ("x", categories.as_numeric),
    "cut": ("x breaks labels include.lowest right dig.lab", bands.cut),
    "scale": ("x center scale", bases.scale),
    "poly": ("x degree raw", bases.poly),
    "ns": ("x df knots intercept Boundary.knots", bases.ns),
    "bs": ("x df knots degree intercept Boundary.knots", bases.bs),
    "rcs": ("x parms", rms.rcs),
    "pol": ("x parms", rms.pol),
    "lsp": ("x parms", rms.lsp),
    "as.Date": ("x origin", categories.as_date),
    "year": ("x", _calendar(lambda months: 1970 + months // 12)),
    "quarter": ("x", _calendar(lambda months: months % 12 // 3 + 1)),
    "month": ("x", _calendar(lambda months: months % 12 + 1)),
}
# The packages in which a name means what it means here. The other functions are in base.
_PACKAGES: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(("median", "sd", "quantile", "qlogis", "plogis", "poly", "relevel"), ("stats",)),
    **dict.fromkeys(("ns", "bs"), ("splines",)),
    **dict.fromkeys(rms.TRANSFORMS, ("rms",)),
    **dict.fromkeys(("year", "quarter", "month"), ("lubridate", "data.table")),
    "offset": (),  # glm() takes stats::offset() for a predictor, and fits it a coefficient
}
_ABBREVIATIONS = {"length": "length.out", "prob": "probs"}


def _require_known(call: Call) -> None:
    if call.function == "~":
        raise RefusedError(f"{show(call)} has a ~ where none belongs.")
    written = f"{call.package}::{call.function}" if call.package else call.function
    if call.function not in FUNCTIONS:
        known = [name for name in FUNCTIONS if name[0].isalpha()]
        raise RefusedError(f"There is no function {written}(). {unknown.advice(written, known)}")
    packages = _PACKAGES.get(call.function, ("base",))
    if call.package and not packages:
        raise RefusedError(f"Write {call.function}() without '{call.package}::', which changes its meaning in R.")
    if call.package and call.package not in packages:
        raise RefusedError(
            f"There is no function {written}(). The {call.function}() here is that of {' and '.join(packages)}, and "
            "another package's can mean something else."
        )


def _require_parameter(call: Call, key: str, parameters: list[str]) -> None:
    if key in parameters:
        return
    if call.function == "rcs" and key in ("nk", "knots"):
        raise RefusedError(
            f"In {show(call)}: rms ignores '{key}' and places five knots. Leave out '{key} =' to have the knots that "
            f"you wrote, or the whole argument to have the model that R fits."
        )
    raise RefusedError(f"{call.function}() has no argument '{key}'. Its arguments are: {', '.join(parameters)}.")


def bind(call: Call) -> tuple[dict[str, Node], list[Node]]:
    """The arguments by parameter, and those that "..." takes."""
    _require_known(call)
    parameters = FUNCTIONS[call.function][0].split()
    keywords = call.keywords
    if not keywords or call.function == "cbind":  # in cbind(), names are only headings
        keywords = (None,) * len(call.arguments)
    nodes: dict[str, Node] = {}
    unnamed: list[Node] = []
    for key, node in zip(keywords, call.arguments, strict=True):
        if key is None:
            unnamed.append(node)
            continue
        if _ABBREVIATIONS.get(key) in parameters:
            key = _ABBREVIATIONS[key]
        _require_parameter(call, key, parameters)
        nodes[key] = node
    if "..." in parameters:
        return nodes, unnamed
    unfilled = [name for name in parameters if name not in nodes]
    fewest = 2 if call.function == "cbind" else 1
    if len(unnamed) > len(unfilled) or len(nodes) + len(unnamed) < max(len(call.arguments), fewest):
        raise RefusedError(f"{show(call)} has the wrong number of arguments. They are: {', '.join(parameters)}.")
    return nodes | dict(zip(unfilled, unnamed, strict=False)), []
