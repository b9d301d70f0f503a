"""Whole reports, held against the reviewed text in snapshots/.

After a change that is meant, rewrite the snapshots, and read the difference as someone who has to sign:

    UPDATE_SNAPSHOTS=1 pytest tests/sections/test_snapshots.py && git diff tests/snapshots

A snapshot holds the HTML report, the brief, and what only Word or Excel has. The rest of those two is held to the HTML.
"""

import io
import os
import re
import shutil

import openpyxl
import pypdf
import pytest

import reportgen
from tests.support import outlines
from tests.support.reading_back import Page, printed
from tests.support.runs import ROOT, TESTS, people
from tests.support.scenarios import brief_html

SNAPSHOTS = TESTS / "snapshots"
NEW_YEAR_2026 = "1767225600"
NOISE = r"(0|\de−([7-9]|\d\d))(?= )"
MASKS = {
    r"\b[0-9a-f]{64}\b": "(checksum)",
    r"(Checksum of the data \(\w+\) \|) \w+ \| \w+": r"\1 (checksum) | (checksum)",
    r"(\| Software \|) .* \|": r"\1 (versions) |",
    # Where a long line of the spec is folded depends on the version of the YAML library.
    r"\n {6,}(?![\w-]+:|- )(?=\S)": " ",
    # Two programs' fits differ by rounding, which depends on the processor.
    rf"(largest difference is|and a relative|differ by at most) {NOISE}": r"\1 (noise)",
    rf"(in standard errors \| +\|) {NOISE}": r"\1 (noise)",
    r"(replication \| primary \| +\| +\|) 0 ": r"\1 (noise) ",
}


def two_periods(folder, patch):
    shutil.copy(SNAPSHOTS / "selected.yaml", folder)
    for period, seed in (("2025-H1", 1), ("2025-H2", 2)):
        patch.setenv("PERIOD", period)
        people(1500, seed).to_csv(folder / "people.csv", index=False)
        report = reportgen.run(folder / "selected.yaml", jobs=1)
        report.write(folder / "out", "json")
    return report


@pytest.fixture(scope="module", params=["credit", "clinical", "selected"])
def name(request):
    return request.param


@pytest.fixture(scope="module")
def files(name, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SOURCE_DATE_EPOCH", NEW_YEAR_2026)
        if name == "selected":
            report = two_periods(tmp_path_factory.mktemp(name), patch)
        else:
            report = reportgen.run(ROOT / "specs" / f"{name}.yaml", jobs=1)
    assert not report.crashed
    return report.files("html,docx,xlsx,brief") | {"brief.html": brief_html(report)}


@pytest.fixture(scope="module")
def sheets(files):
    book = openpyxl.load_workbook(io.BytesIO(files["tables.xlsx"]))
    return {sheet.title: list(sheet.values) for sheet in book}


def rounded(row):
    def text(value):
        if isinstance(value, float):
            return "(noise)" if 0 < abs(value) < 1e-7 else f"{value:.4g}"
        return " ".join(str(value).split())

    return " | ".join("" if value is None else text(value) for value in row).rstrip(" |")


def only_in_excel(sheets):
    yield from (rounded(row) for row in sheets["Contents"][:2])
    for title, (caption, _, headers, *rows) in list(sheets.items())[1:]:
        if title == "Findings":
            yield from map(rounded, [caption, headers, *rows])
        else:
            yield f"{title}: {rounded(headers)}"


def readable(lines):
    """With a blank line before each heading and table, and without the caption in each panel's description."""
    shown = []
    for line in lines:
        if figure := re.match(r"Figure \d+\.( .*)", line):
            shown[-1] = shown[-1].replace(figure[1], "")
        if shown and re.match(r"#|===|Table \d+\. ", line):
            shown.append("")
        shown.append(line)
    return "\n".join(shown) + "\n"


def test_the_report_reads_as_it_did_when_it_was_reviewed(name, files, sheets):
    cover, body = outlines.of_html(files["report.html"].decode())
    brief_cover, brief_body = outlines.of_html(files["brief.html"])
    word_cover = outlines.of_word(files["report.docx"])[0]
    parts = {
        "The report": [*cover, *body],
        "The brief": [*brief_cover, *brief_body],
        "The cover in Word": word_cover,
        "The findings and the columns in Excel": only_in_excel(sheets),
    }
    text = readable(line for title, lines in parts.items() for line in [f"=== {title} ===", *lines])
    for pattern, mask in MASKS.items():
        text = re.sub(pattern, mask, text)
    snapshot = SNAPSHOTS / f"{name}.txt"
    if os.environ.get("UPDATE_SNAPSHOTS"):
        snapshot.write_text(text, encoding="utf-8")
    assert text.splitlines() == snapshot.read_text(encoding="utf-8").splitlines()


def test_word_says_what_the_html_says(files):
    body = outlines.of_html(files["report.html"].decode())[1]
    _, in_word, contents = outlines.of_word(files["report.docx"])
    assert in_word == body
    assert contents == [line.lstrip("# ") for line in body if line.startswith("#")]


def by_column_of_the_page(headers, row):
    """Excel gives each limit of an interval a column of its own."""
    cells = {}
    for header, value in zip(headers, row, strict=True):
        cells.setdefault(re.sub(r", (low|high)$", "", header or ""), []).append(value)
    return list(cells.values())


def assert_same_table(table, headers, rows):
    if any(table.groups):
        assert [row[0] for row in rows] == table.groups
        headers, rows = headers[1:], [row[1:] for row in rows]
    for shown, row in zip(table.rows, rows, strict=True):
        for text, values in zip(shown, by_column_of_the_page(headers, row), strict=True):
            if isinstance(values[0], str):
                assert text == " ".join(values[0].split()), table.caption
            else:
                assert text == printed(*values), table.caption


def test_excel_holds_the_numbers_that_the_html_rounds(files, sheets):
    page = Page(files["report.html"].decode())
    numbered = [table for table in page.tables if table.caption]
    titles = [title for title in sheets if title.startswith("Table ")]
    for number, (table, title) in enumerate(zip(numbered, titles, strict=True), 1):
        caption, _, headers, *rows = sheets[title]
        assert title.split()[1] == str(number)
        assert caption[0] == f"{table.caption} {table.note}".strip()
        assert_same_table(table, headers, rows)
    for title in ("Summary", "Provenance"):
        for table in page[title.lower()].tables:
            _, _, headers, *rows = sheets[title]
            assert_same_table(table, headers, rows)


def test_the_briefs_pdf_prints_its_page(files):
    def letters(text):
        return "".join(text.split())

    printed_text = "".join(page.extract_text() for page in pypdf.PdfReader(io.BytesIO(files["brief.pdf"])).pages)
    for paragraph in Page(files["brief.html"]).paragraphs:
        assert letters(paragraph) in letters(printed_text)
