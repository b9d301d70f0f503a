"""rdata's parser, taught to step over four kinds of object that it does not know.

They are no part of a table, but the functions and fitted models of a workspace hold them, and rdata then reads none of
the file. Its public functions cannot be given another parser, so this extends a private class: hence the upper bound on
rdata in pyproject.toml. Nothing in rdata itself is changed.
"""

import bz2
import gzip
import lzma
import re
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

from rdata import parser
from rdata.parser._xdr import ParserXDR

from reportgen.data.readers.r.compact import EXPANDERS
from reportgen.data.readers.r.objects import Type, plain_info

# The codes are those of R's serialize.c.
_RAW = 24
_PACKAGE = 248
_BASE_NAMESPACE = 250
_UNBOUND = 252
_TYPE_BITS = 0xFF
_HAS_ATTRIBUTES = 1 << 9

_DECOMPRESSORS: dict[bytes, Callable[[bytes], bytes]] = {
    b"\x1f\x8b": gzip.decompress,
    b"BZh": bz2.decompress,
    b"\xfd7zXZ": lzma.decompress,
}
_XDR_HEADER = re.compile(rb"(RDX[23]\n)?X\n")  # the format that R writes unless it is asked for another


class _Tolerant(ParserXDR):
    def parse_R_object(
        self, reference_list: Any = None, bytecode_rep_list: Any = None, info_int: int | None = None
    ) -> Any:
        start = self.file.tell()
        flags = int.from_bytes(self.file.read(4))
        code = flags & _TYPE_BITS
        if info_int is not None or code not in (_RAW, _PACKAGE, _BASE_NAMESPACE, _UNBOUND):
            self.file.seek(start)
            return super().parse_R_object(reference_list, bytecode_rep_list, info_int)
        nothing = parser.RObject(plain_info(Type.NILVALUE), value=None, attributes=None)
        if code == _PACKAGE:
            self.parse_int()  # always 0
            for _ in range(self.parse_int()):
                self.parse_R_object(reference_list, bytecode_rep_list)
            reference_list.append(nothing)
        elif code == _RAW:
            self.file.read(self.parse_int())
            if flags & _HAS_ATTRIBUTES:
                self.parse_R_object(reference_list, bytecode_rep_list)
        return nothing


def _decompressed(content: bytes) -> bytes:
    for signature, decompress in _DECOMPRESSORS.items():
        if content.startswith(signature):
            return decompress(content)
    return content


def parse(path: Path) -> Any:
    """The file's tree of R objects."""
    content = _decompressed(path.read_bytes())
    header = _XDR_HEADER.match(content)
    with warnings.catch_warnings(action="ignore"):
        if header is None:
            return parser.parse_data(content, altrep_constructor_dict=EXPANDERS).object
        tolerant = _Tolerant(memoryview(content)[header.end() :], expand_altrep=True, altrep_constructor_dict=EXPANDERS)
        root = tolerant.parse_all().object
    tolerant.check_complete()
    return root
