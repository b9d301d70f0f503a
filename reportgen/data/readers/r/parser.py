"""rdata's parser, taught to step over what it does not know in the fitted models that workspaces often hold."""

import warnings
from pathlib import Path
from typing import Any

from rdata import parser
from rdata.parser import _xdr

from reportgen.data.readers.r.compact import EXPANDERS

_RAW, _PACKAGE, _BASE_NAMESPACE, _UNBOUND = 24, 248, 250, 252


class _Tolerant(_xdr.ParserXDR):
    def parse_R_object(
        self, reference_list: Any = None, bytecode_rep_list: Any = None, info_int: int | None = None
    ) -> Any:
        position = self.file.tell()
        flags = self.file.read(4)
        if info_int is not None or flags[3] not in (_RAW, _PACKAGE, _BASE_NAMESPACE, _UNBOUND):
            self.file.seek(position)
            return super().parse_R_object(reference_list, bytecode_rep_list, info_int)
        nothing = parser.RObject(parser.RObjectInfo(parser.RObjectType.NILVALUE, False, False, False, 0, 0), None, None)
        if flags[3] == _PACKAGE:
            self.parse_int()
            for _ in range(self.parse_int()):
                self.parse_R_object(reference_list, bytecode_rep_list)
            reference_list.append(nothing)
        elif flags[3] == _RAW:
            self.file.read(self.parse_int())
            if flags[2] & 2:  # it has attributes
                self.parse_R_object(reference_list, bytecode_rep_list)
        return nothing


def parse(path: Path) -> Any:
    """The file's tree of R objects. rdata looks its parser class up for each file, and offers no other way in."""
    original = _xdr.ParserXDR
    _xdr.ParserXDR = _Tolerant  # type: ignore[misc]
    try:
        with warnings.catch_warnings(action="ignore"):
            return parser.parse_file(path, altrep_constructor_dict=EXPANDERS).object
    finally:
        _xdr.ParserXDR = original  # type: ignore[misc]
