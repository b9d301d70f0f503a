"""What to say of a function that the language lacks. One that means something else is never offered in its place."""

import re
from collections.abc import Collection

_SAME_AS = {
    "ln": "log",
    "ceil": "ceiling",
    "logit": "qlogis",
    "expit": "plogis",
    "inv.logit": "plogis",
    "invlogit": "plogis",
    "if_else": "ifelse",
    "avg": "mean",
    "average": "mean",
    "stdev": "sd",
    "stddev": "sd",
}
# Functions of R and its usual packages that look like a slip for one of ours.
_OTHER_FUNCTIONS = "C .C i .I .SD NS Mean Quantile Scale Cbind cBind as_factor as_date".split()
_SHORTEST_TO_MEND = 5  # among shorter names, one letter more or less is often another function


def _letters(name: str) -> str:
    return re.sub(r"[._]", "", name).casefold()


def _is_slip(typed: str, name: str) -> bool:
    """Whether only case or dots differ, two letters are swapped, or one inside a long name is dropped or doubled."""
    typed = _letters(typed)
    name = _letters(name)
    slips = {name}
    if name.isalpha() and len(name) > 2:
        slips |= {name[:i] + name[i + 1] + name[i] + name[i + 2 :] for i in range(1, len(name) - 1)}
    if name.isalpha() and len(name) >= _SHORTEST_TO_MEND:
        slips |= {name[:i] + name[i + 1 :] for i in range(1, len(name))}
        slips |= {name[:i] + name[i] + name[i:] for i in range(len(name))}
    return typed in slips


def advice(typed: str, known: Collection[str]) -> str:
    meant = [name for name in known if _is_slip(typed, name) and typed not in _OTHER_FUNCTIONS]
    if typed in _SAME_AS:
        meant = [_SAME_AS[typed]]
    if len(meant) == 1:
        return f"Did you mean '{meant[0]}'?"
    return f"The functions are: {', '.join(sorted(known, key=str.casefold))}."
