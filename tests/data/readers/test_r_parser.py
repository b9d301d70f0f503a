"""The extension of rdata's parser: what it gains, and that other users of rdata do not meet it."""

import bz2
import gzip
import lzma

import pandas as pd
import pytest
import rdata

from reportgen.data.readers.r import parser
from reportgen.errors import RefusedError
from tests.support.typed_files import REFERENCE, cells, read

WITH_A_MODEL = REFERENCE / "workspace.RData"
UNCOMPRESSED = lzma.decompress(WITH_A_MODEL.read_bytes())


def rdata_reads(path):
    try:
        rdata.parser.parse_file(path)
    except (ValueError, NotImplementedError):
        return False
    return True


@pytest.mark.parametrize("compress", [bytes, gzip.compress, bz2.compress, lzma.compress])
def test_a_workspace_with_a_fitted_model_is_read_under_each_compression(compress, tmp_path):
    (tmp_path / "saved.RData").write_bytes(compress(UNCOMPRESSED))
    assert cells(read(tmp_path / "saved.RData")) == list(range(1, 31))


def test_rdata_is_as_it_was_during_a_read_and_after_it(monkeypatch):
    """If rdata comes to read this file by itself, the extension can go."""
    during = []
    expand = parser.EXPANDERS[b"compact_intseq"]

    def expand_and_look(state):
        during.append(rdata_reads(WITH_A_MODEL))
        return expand(state)

    monkeypatch.setitem(parser.EXPANDERS, b"compact_intseq", expand_and_look)
    parser.parse(WITH_A_MODEL)
    assert set(during) == {False}
    assert not rdata_reads(WITH_A_MODEL)


def test_a_file_in_the_ascii_format_is_read(tmp_path):
    rdata.write_rds(tmp_path / "saved.rds", pd.DataFrame({"x": [1.5, 2.0]}), file_format="ascii")
    assert cells(read(tmp_path / "saved.rds")) == [1.5, 2]


@pytest.mark.parametrize("content", [UNCOMPRESSED[:-40], UNCOMPRESSED + b"more"], ids=["cut short", "too long"])
def test_a_damaged_file_is_refused(content, tmp_path):
    (tmp_path / "saved.RData").write_bytes(content)
    with pytest.raises(RefusedError, match="cannot be read as R data"):
        read(tmp_path / "saved.RData")
