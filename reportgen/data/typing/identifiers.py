"""Tell a column that names people or rows, or holds free text, from an ordinary category.

Twenty patients seen ten times each have the counts of twenty hospitals, so the column's name and the form of its
values are evidence too. A column that is wrongly suspected costs its user a word in the formula; one that is missed
puts names in a report.
"""

import re
from collections.abc import Callable, Sequence

import numpy as np

from reportgen.arrays import Array
from reportgen.frame import Column

IDENTIFIER = "seems to identify rows or people"
FREE_TEXT = "seems to hold free text"

_FLAG_VALUES = 4  # a column called "phone" or "patient" with no more values than this is a flag or a type
_LONG_LIST = 60  # longer than a list of states, grades or hospitals usually is
_LONGEST_LIST = 250  # longer than the list of countries
_FEW_ROWS = 10  # for each value
_MANY_KEYS = 50  # a column called "id" with no more values than this numbers groups
_FIRST_LOOK = 999  # values, which show a measurement without a pass over all of them

_SUBJECT = (
    "(patient|pat|pt|subject|u?subj|participant|respondent|person|individual|customer|cust|client|borrower|obligor|"
    "debtor|applicant|member|user|employee|student|child|mother|owner|holder|doctor|physician|surgeon|nurse|officer|"
    "account|acct|contract|policy|record)"
)
_KEY = "(id|identifier|key|no|nr|num|number|code|ref)"
# These match a column's name in lower case, with one space between its words.
_PERSONAL_NAME = re.compile(
    rf"id|name|{_SUBJECT} ?({_KEY}|name)?|(loan|case|row) ?(id|no|nr|number|ref)"
    r"|(.* )?((first|last|full|given|family|middle|maiden|sur|fore|nick) ?name|initials|uuid|guid)"
    rf"|(.* )?(e ?mail|(tele)?phone|mobile|mrn|ssn|iban|passport|nhs|social security)( ?({_KEY}|address))?"
)
_ADDRESS_NAME = re.compile(r"(.* )?(address|street)( line)?( ?\d)?")
_KEY_NAME = re.compile(r"(.* )?(id|key)|(id|unnamed) .*")
_NUMBER_NAME = re.compile(r"(.* )?(id|no|nr|num|number)")
_ROW_NAME = re.compile(r"row|case|obs|observation|index|n|seq|seqn")
_TEXT_NAME = re.compile(r"(.* )?(notes?|comments?|remarks?|narrative|memo|(free ?)?text)")
_GROUP_NAME = re.compile(
    r"(.* )?(hospital|clinic|centre|center|site|facility|branch|state|country|county|region|province|district|city|"
    r"grade|rating|industry|sector|occupation|diagnosis|product|category|group|type)( (name|code))?"
)

_CONTACT = re.compile(
    r"[^\s@]@[\w-]+\.\w|https?://|\b[0-9a-f]{8}-[0-9a-f]{4}-|\b[0-9a-f]{24}"  # e-mail, web page, UUID, hash
    r"|\b\d{3}-\d{2}-\d{4}\b|\b\d{3}\)?[ .-]\d{3}[.-]\d{4}\b|^\+\d[\d ()-]{9,}$"  # social security, telephone
    r"|\b[a-z]{2}\d{2}( ?[a-z0-9]{4})( ?\d{4}){2}",  # IBAN
    re.IGNORECASE,
)
_TITLE_OR_INITIAL = re.compile(r"((Mr|Mrs|Ms|Miss|Dr|Prof)\.? |[A-Z]\. ?)[A-Z][^\W\d]")
_NUMBERED_PERSON = re.compile(rf"(?i:{_SUBJECT})[ _#-]*(\d+|\b[IVXLC]+)")
_COMMON_GIVEN_NAMES = frozenset(
    """
    adam ahmed aisha alex ali alice amy ana andrea andrew ann anna anne anthony antonio barbara ben bob brian carl
    carla carlos carol charles chris christopher claire daniel david diana elena elizabeth emily emma eric eva eve
    fatima francesca frank george giovanni grace hannah hans helen henry ivan jack james jan jane jean jennifer jessica
    joe john jose josé joseph juan julia karen kate kevin laura li linda lisa lucy luis marco margaret maria maría marie
    mark martin mary matthew michael mohammed muhammad nancy noah olga oliver olivia omar patricia paul peter pierre
    priya rachel raj richard robert rosa ruth sam sara sarah sofia sophie stephen steven susan thomas tom wei william
    """.split()
)


def words_of(name: str) -> str:
    """'patientID' and 'Patient_id' both give 'patient id'."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return " ".join(re.findall(r"[^\W_]+", spaced.lower()))


def _is_person(text: str) -> bool:
    if _TITLE_OR_INITIAL.match(text) or _NUMBERED_PERSON.fullmatch(text):
        return True
    given_first = words_of(text.rpartition(",")[2]).split()  # "Smith, Jane" too
    return 0 < len(given_first) <= 4 and given_first[0] in _COMMON_GIVEN_NAMES


def _is_sentence(text: str) -> bool:
    return len(text.split()) >= 5 or len(text) > 60


def _share(test: Callable[[str], bool], texts: Sequence[str]) -> float:
    return sum(map(test, texts)) / len(texts)


def _numbers_identify(words: str, values: Array) -> bool:
    if (values[:_FIRST_LOOK] % 1).any():
        return False
    n_distinct = len(np.unique(values))
    if _PERSONAL_NAME.fullmatch(words) and n_distinct > 10:
        return True
    if _KEY_NAME.fullmatch(words) and n_distinct > _MANY_KEYS:
        return True
    if n_distinct < 20:
        return False
    if values.min() >= 1e8 and len({len(f"{end:.0f}") for end in (values.min(), values.max())}) == 1:
        return True  # amounts so large would not all have the same number of digits
    counts_rows = np.ptp(values) < 1.2 * len(values)
    return n_distinct == len(values) and bool(counts_rows or _NUMBER_NAME.fullmatch(words))


def _too_many_levels(words: str, n_distinct: int, n_rows: int) -> bool:
    if n_distinct > _LONGEST_LIST or n_distinct > max(0.8 * n_rows, 5):
        return True
    if _GROUP_NAME.fullmatch(words):
        return False
    if _KEY_NAME.fullmatch(words) and n_distinct > _MANY_KEYS:
        return True
    return n_distinct > max(n_rows / 2, 20) or n_distinct > _LONG_LIST


def _levels_identify(words: str, levels: Sequence[str]) -> bool:
    if any(_CONTACT.search(level) for level in levels):
        return True
    if _PERSONAL_NAME.fullmatch(words) and len(levels) > _FLAG_VALUES:
        return True
    if _ADDRESS_NAME.fullmatch(words) and len(levels) > _FLAG_VALUES:
        return True
    return len(levels) > 2 and not _GROUP_NAME.fullmatch(words) and _share(_is_person, levels) > 0.3


def _is_free_text(words: str, levels: Sequence[str], counts: Array) -> bool:
    """A questionnaire's long answers are shared by many rows, and what someone typed is not."""
    if _TEXT_NAME.fullmatch(words) and (len(levels) > 10 or any(len(level.split()) > 2 for level in levels)):
        return True
    sentences = np.array([_is_sentence(level) for level in levels])
    if _GROUP_NAME.fullmatch(words) or sentences.sum() < 3:
        return False
    return bool(np.median(counts[sentences]) < _FEW_ROWS)


def suspicion(name: str, column: Column) -> str | None:
    """Why a column's values should stay out of a report unless they are asked for, or None."""
    words = words_of(name)
    if column.kind == "number":
        values = column.values[np.isfinite(column.values)]
        return IDENTIFIER if _numbers_identify(words, values) else None
    if column.kind != "category" or not (levels := column.used_levels()):
        return None
    counts = column.counts()
    counts = counts[counts > 0]
    if _is_free_text(words, levels[: _LONGEST_LIST + 1], counts[: _LONGEST_LIST + 1]):
        return FREE_TEXT
    if _too_many_levels(words, len(levels), int(counts.sum())) or _levels_identify(words, levels):
        return IDENTIFIER
    return None


def may_quote(name: str, text: str) -> bool:
    """Whether a message may show one cell, judged without the rest of its column."""
    words = words_of(name)
    if any(pattern.fullmatch(words) for pattern in (_PERSONAL_NAME, _ADDRESS_NAME, _KEY_NAME, _TEXT_NAME)):
        return False
    return not (_is_sentence(text) or _CONTACT.search(text) or _is_person(text))


def names_a_key(name: str) -> bool:
    """Whether a column's name is like those of identifiers."""
    return any(pattern.fullmatch(words_of(name)) for pattern in (_PERSONAL_NAME, _NUMBER_NAME, _KEY_NAME, _ROW_NAME))
