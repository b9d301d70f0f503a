"""The shipped specs and the extreme ones, checked with outside tools: veraPDF, Chromium with axe-core, LibreOffice.

.ci/run installs the tools. STUDY_DATA names a folder with the two studies' files, so that nothing is downloaded.
"""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pdfplumber
import pytest
from playwright.sync_api import sync_playwright

import reportgen
from reportgen.document.blocks import Figure, Table
from reportgen.pipeline.report import Report
from reportgen.spec.load import load
from tests.support.extremes import EXTREMES
from tests.support.runs import ROOT, people

STUDIES = {"self_assessed_health": "sah.dta", "small_for_gestational_age": "birth_weight.RData"}
SHIPPED = [path.stem for path in sorted((ROOT / "specs").glob("*.yaml"))]
MILLIMETRE = 72 / 25.4


def _report(name):
    if name == "million_rows":
        return reportgen.run({"model": {"formula": "y ~ age + dose + smoker + plan"}}, people(1_000_000))
    if name in EXTREMES:
        return reportgen.run(*EXTREMES[name](), jobs=1)
    local = os.environ.get("STUDY_DATA") and name in STUDIES
    settings = [f"data.path={Path(os.environ['STUDY_DATA'], STUDIES[name])}"] if local else []
    return Report(load(ROOT / "specs" / f"{name}.yaml", settings))


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


def _squeezed(text):
    return re.sub(r"\s", "", text)


def _check_archival(folder):
    for flavour in ("3a", "ua1"):
        done = subprocess.run(
            ["verapdf", "-f", flavour, "--format", "text", "-v", *folder.glob("*.pdf")], capture_output=True, text=True
        )
        assert done.stdout.count("PASS ") == 2, done.stdout


def _check_pages(folder, document):
    with pdfplumber.open(folder / "report.pdf") as pdf, pdfplumber.open(folder / "brief.pdf") as brief:
        assert len(brief.pages) <= 2
        assert "Contents" in pdf.pages[2].extract_text()[:250], "the summary must fit on one page"
        for page in [*pdf.pages, *brief.pages]:
            margin = (page.width - 170 * MILLIMETRE) / 2 - 1
            outside = [
                c["text"]
                for c in page.chars
                if c["text"].strip()
                and c["size"] < 50
                and not (margin <= c["x0"] <= c["x1"] <= page.width - margin and 10 < c["top"] < page.height - 15)
            ]
            assert not outside, page.page_number
        # In the order of drawing, so that a cell that wraps stays in one piece.
        drawn = (
            _squeezed("".join(char["text"] for page in pdf.pages for char in page.chars))
            .replace("ﬁ", "fi")
            .replace("ﬂ", "fl")
        )
    for table in document.blocks(Table):
        cells = [
            *table.headers,
            *(document.text(cell) for row in table.rows if not isinstance(row, str) for cell in row),
        ]
        assert not [text for text in cells if _squeezed(text) not in drawn]
    for figure in (figure for figure in document.blocks(Figure) if isinstance(figure.panels, list)):
        assert all(_squeezed(panel.x.label)[:4] in drawn for panel in figure.panels if panel)
    structure = subprocess.run(["pdfinfo", "-struct", folder / "report.pdf"], capture_output=True, text=True).stdout
    assert structure.count("Figure") == sum(
        bool(text) for figure in document.blocks(Figure) for text in figure.descriptions
    )


def _check_html(path, browser):
    page, problems = browser.new_page(viewport={"width": 1400, "height": 900}), []
    page.on("console", lambda message: problems.append(message.text) if message.type == "error" else None)
    page.on("pageerror", lambda error: problems.append(str(error)))
    page.on(
        "request",
        lambda request: (
            problems.append(request.url)
            if request.url != path.as_uri() and not request.url.startswith("data:")
            else None
        ),
    )
    page.goto(path.as_uri())
    assert (
        page.evaluate(
            "[...document.querySelectorAll('a[href^=\"#\"]')].filter(a => "
            "!document.getElementById(a.hash.slice(1))).length"
        )
        == 0
    )
    page.evaluate("document.getElementById('models').scrollIntoView()")
    page.wait_for_selector("nav a[href='#models'][aria-current]")
    assert not problems
    page.evaluate(Path(os.environ["AXE"]).read_text())
    violations = page.evaluate("axe.run({resultTypes: ['violations'], preload: false})")["violations"]
    assert not [(v["id"], v["nodes"][0]["html"]) for v in violations if v["impact"] in ("serious", "critical")]
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    page.close()


def _check_word(folder, document):
    profile = f"-env:UserInstallation={(folder.parent / 'office').as_uri()}"
    subprocess.run(
        [
            "soffice",
            profile,
            "--headless",
            "--convert-to",
            "txt:Text (encoded):UTF8",
            "--outdir",
            folder,
            folder / "report.docx",
        ],
        check=True,
        capture_output=True,
    )
    converted = _squeezed((folder / "report.txt").read_text())
    for table in document.blocks(Table):
        rows = ["".join(map(document.text, row)) for row in table.rows if not isinstance(row, str)]
        assert not [row for row in rows if _squeezed(row) not in converted]


@pytest.mark.parametrize("name", [*SHIPPED, *EXTREMES, "million_rows"])
def test_a_report_is_fit_to_send(name, tmp_path, browser, caplog):
    report = _report(name)
    report.write(tmp_path, "html,pdf,json,docx,xlsx,brief")
    assert not report.crashed
    assert "No installed font" not in caplog.text
    assert str(ROOT) not in json.dumps(report.results.provenance)
    _check_pages(tmp_path, report._document)
    _check_archival(tmp_path)
    _check_html(tmp_path / "report.html", browser)
    _check_word(tmp_path, report._document)
    if name == "self_assessed_health":
        assert max((tmp_path / file).stat().st_size for file in ("report.pdf", "report.html")) < 1_500_000
