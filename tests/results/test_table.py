import math
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import reportgen
from reportgen.results.table import Count, FromCount, Key, Public, Row, Unstored, Value, optional
from reportgen.results.tables.shapes import Tally


class Ward(Tally):
    name: Key[str]
    rate: FromCount = optional(math.nan)
    from_: Value[float] = optional(math.nan)
    beds: Public[int] = optional(10)
    remark: Unstored[str] = optional("")


def test_a_name_is_a_value_on_a_row_and_a_column_on_the_class():
    ward = Ward(name="east", rows=8, events=2)
    assert (ward.rows, Ward.rows(ward)) == (8, 8)
    assert (Ward.name == "east")(ward)
    assert not (Ward.name != "east")(ward)
    assert not Ward.name.among(["west"])(ward)


def test_a_row_needs_its_columns_and_takes_no_others():
    with pytest.raises(TypeError, match="Ward needs events"):
        Ward(name="east", rows=8)
    with pytest.raises(TypeError, match="Ward has no column bed"):
        Ward(name="east", rows=8, events=2, bed=1)


def test_an_optional_column_has_its_default_and_is_stored_only_where_given():
    ward = Ward(name="east", rows=8, events=2)
    assert ward.beds == 10
    assert ward.stored() == {"name": "east", "rows": 8, "events": 2}


def test_a_row_is_stored_in_plain_types_and_without_its_unstored_columns():
    ward = Ward(name="east", rows=np.float64(8), events=2.5, rate=np.inf, from_=np.float32(0.5), remark="private")
    stored = ward.stored()
    assert stored == {"name": "east", "rows": 8, "events": 2.5, "rate": None, "from": 0.5}
    assert (type(stored["rows"]), type(stored["from"])) == (int, float)


def test_a_stored_row_opens_whole_with_undefined_numbers():
    stored = {"name": "east", "rows": None, "from": 0.5, "of_a_later_version": 1}
    ward = Ward.from_stored(stored)
    assert math.isnan(ward.rows)
    assert math.isnan(ward.events)
    assert ward.from_ == 0.5
    assert ward.stored() == stored


def test_marks_are_inherited():
    assert [column.name for column in Ward.marked(Count, FromCount)] == ["rows", "events", "rate"]


def test_two_tables_cannot_share_a_name():
    with pytest.raises(TypeError, match="Two tables are called samples"):

        class Other(Row, table="samples"):
            pass


SNIPPET = """\
from reportgen.results.results import Results
from reportgen.results.tables import validation
from reportgen.results.tables.performance import Grade
from reportgen.results.tables.validation import Shift


def read(results: Results) -> None:
    results[Shift].where(Shift.variable == "age").column(Shift.psi)
    results[validation.Shfit]  # wrong
    results["stability"]  # wrong
    results[Shift].column(Shift.spi)  # wrong
    results[Shift][0].spi  # wrong
    results[Shift].column(Grade.observed)  # wrong
    results[Shift].where(Grade.grade == "A")  # wrong
"""


def test_a_misspelt_table_or_column_and_a_column_of_another_table_are_type_errors(tmp_path):
    pytest.importorskip("mypy")
    snippet = tmp_path / "snippet.py"
    snippet.write_text(SNIPPET)
    # Other packages are skipped, because reading NumPy's types would take most of the time.
    settings = tmp_path / "mypy.ini"
    settings.write_text(
        "[mypy]\nfollow_imports = skip\nno_site_packages = True\n"
        f"cache_dir = {tmp_path / 'cache'}\nmypy_path = {Path(reportgen.__file__).parents[1]}\n"
        "[mypy-reportgen.results.*]\nfollow_imports = silent\n"
    )
    command = [sys.executable, "-m", "mypy", "--config-file", settings.name, snippet.name]
    output = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False).stdout
    refused = {int(line.split(":")[1]) for line in output.splitlines() if ": error:" in line}
    assert refused == {number for number, line in enumerate(SNIPPET.splitlines(), 1) if "# wrong" in line}, output
