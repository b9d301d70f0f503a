"""The vectors that R stores as a recipe (ALTREP), where rdata expands them wrongly or not at all."""

from typing import Any

import numpy as np
from rdata import parser

from reportgen.data.readers.r.objects import Type, bits, numbers, plain_info
from reportgen.frame import number_text

_NA_PAYLOAD = 1954  # what tells R's NA from any other NaN


def _integer_sequence(state: Any) -> tuple[parser.RObjectInfo, Any]:
    length, start, step = map(int, state.value)
    return plain_info(Type.INT), (start + step * np.arange(length)).astype(np.int32)


def _real_sequence(state: Any) -> tuple[parser.RObjectInfo, Any]:
    length, start, step = state.value
    return plain_info(Type.REAL), start + step * np.arange(int(length))


def _real_text(value: float, stored: int, scipen: int) -> str | None:
    if np.isnan(value):
        return None if stored & 0xFFFFFFFF == _NA_PAYLOAD else "NaN"
    return number_text(value, scipen).replace("inf", "Inf")


def _deferred_text(state: Any) -> tuple[parser.RObjectInfo, Any]:
    """The result of as.character() on numbers."""
    vector, scipen = state.value
    if vector.info.type == Type.INT:
        texts = [None if np.isnan(value) else str(int(value)) for value in numbers(vector)]
    else:
        values = zip(numbers(vector), bits(vector), strict=True)
        texts = [_real_text(value, stored, int(scipen.value[0])) for value, stored in values]
    info = plain_info(Type.CHAR)
    return plain_info(Type.STR), [parser.RObject(info, text and text.encode(), None) for text in texts]


def _copy(state: Any) -> tuple[parser.RObjectInfo, Any]:
    return plain_info(state.info.type), state.value


EXPANDERS = {
    **parser.DEFAULT_ALTREP_MAP,
    b"compact_intseq": _integer_sequence,
    b"compact_realseq": _real_sequence,
    b"deferred_string": _deferred_text,
    b"wrap_list": parser.DEFAULT_ALTREP_MAP[b"wrap_real"],
    # The columns of a frame that R's arrow package has read.
    b"arrow::array_dbl_vector": _copy,
    b"arrow::array_int_vector": _copy,
    b"arrow::array_string_vector": _copy,
    b"arrow::array_factor": _copy,
}
