"""What calamine does not tell of a workbook: which formulas were never calculated, and where its calendar starts."""

import io
import posixpath
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree

Place = tuple[int, int]  # a row and a column, from 0

_TRUE = ("1", "true")
_FORMULA = re.compile(rb"f[ />](?<=[<:]f.)")  # starting with a letter makes the search quick
_FORMULA_WITHOUT_RESULT = re.compile(rb"(?:[/:]f>|[<:]f(?: [^>]*)?/>)(?!\s*<(?:\w+:)?v>[^<])")
_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


@dataclass(frozen=True)
class SheetFacts:
    uncalculated: list[Place] = field(default_factory=list)
    counts_from_1904: bool = False


def cell_name(place: Place) -> str:
    row, column = place
    letters = ""
    while column >= 0:
        column, letter = divmod(column, 26)
        letters = chr(ord("A") + letter) + letters
        column -= 1
    return f"{letters}{row + 1}"


def _column_index(reference: str) -> int:
    number = 0
    for letter in reference.rstrip("0123456789").upper():
        number = 26 * number + ord(letter) - ord("A") + 1
    return number - 1


def _formula_cells(sheet: bytes) -> Iterator[tuple[Place, ElementTree.Element]]:
    """A row or a cell that does not state its place follows the one before."""
    row_index = -1
    for _, row in ElementTree.iterparse(io.BytesIO(sheet)):
        if row.tag.rpartition("}")[2] != "row":
            continue
        row_index = int(row.get("r", row_index + 2)) - 1
        column_index = -1
        for cell in row.iterfind("{*}c"):
            column_index = _column_index(cell.attrib["r"]) if "r" in cell.attrib else column_index + 1
            if cell.find("{*}f") is not None:
                yield (row_index, column_index), cell
        row.clear()


def _uncalculated_in_excel(sheet: bytes, *, awaits_calculation: bool) -> list[Place]:
    """A program that cannot calculate leaves the result out, or writes 0 and asks Excel to calculate on opening."""
    if not _FORMULA.search(sheet) or not (awaits_calculation or _FORMULA_WITHOUT_RESULT.search(sheet)):
        return []
    without_result = []
    zeros = defaultdict(list)
    calculated_columns = set()
    for place, cell in _formula_cells(sheet):
        _, column = place
        result = cell.findtext("{*}v")
        if not result and cell.get("t") not in ("str", "inlineStr"):  # but a formula can give empty text
            without_result.append(place)
        elif result == "0" and awaits_calculation:
            zeros[column].append(place)
        else:
            calculated_columns.add(column)
    stand_ins = [place for column, places in zeros.items() if column not in calculated_columns for place in places]
    return sorted(without_result + stand_ins)


def _sheet_member(archive: zipfile.ZipFile, book: ElementTree.Element, name: str) -> str:
    (sheet,) = (sheet for sheet in book.iterfind("{*}sheets/{*}sheet") if sheet.get("name") == name)
    (key,) = (value for attribute, value in sheet.items() if attribute.endswith("}id"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    (target,) = (link.attrib["Target"] for link in links if link.get("Id") == key)
    return posixpath.normpath(posixpath.join("/xl", target)).lstrip("/")


def _of_excel(archive: zipfile.ZipFile, name: str) -> SheetFacts:
    book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    awaits_calculation = any(part.get("fullCalcOnLoad") in _TRUE for part in book.iterfind("{*}calcPr"))
    sheet = archive.read(_sheet_member(archive, book, name))
    return SheetFacts(
        _uncalculated_in_excel(sheet, awaits_calculation=awaits_calculation),
        counts_from_1904=any(part.get("date1904") in _TRUE for part in book.iterfind("{*}workbookPr")),
    )


def _uncalculated_in_open_document(table: ElementTree.Element) -> Iterator[Place]:
    row_index = 0
    for row in table.iter(f"{_TABLE}table-row"):
        column_index = 0
        for cell in row:
            has_result = f"{_OFFICE}value-type" in cell.attrib or len(cell) > 0
            if f"{_TABLE}formula" in cell.attrib and not has_result:
                yield row_index, column_index
            column_index += int(cell.get(f"{_TABLE}number-columns-repeated", 1))
        row_index += int(row.get(f"{_TABLE}number-rows-repeated", 1))


def _of_open_document(archive: zipfile.ZipFile, name: str) -> SheetFacts:
    content = archive.read("content.xml")
    counts_from_1904 = re.search(rb'<table:null-date [^>]*"1904-01-01"', content) is not None
    if b":formula=" not in content:
        return SheetFacts(counts_from_1904=counts_from_1904)
    tables = ElementTree.fromstring(content).iter(f"{_TABLE}table")
    (table,) = (table for table in tables if table.get(f"{_TABLE}name") == name)
    return SheetFacts(list(_uncalculated_in_open_document(table)), counts_from_1904)


def facts_of(path: Path, sheet: str) -> SheetFacts:
    """Nothing is known of the binary formats, .xls and .xlsb."""
    if not zipfile.is_zipfile(path):
        return SheetFacts()
    with zipfile.ZipFile(path) as archive:
        if "xl/workbook.xml" in archive.namelist():
            return _of_excel(archive, sheet)
        if "content.xml" in archive.namelist():
            return _of_open_document(archive, sheet)
    return SheetFacts()
