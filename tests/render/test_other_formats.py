"""The other tests read the page. The PDF, Word, the figures' own files and the CSV links have to agree with it."""

import csv
import io
import urllib.request

import docx
import lxml.html
import numpy as np
import pypdf
import pytest
from PIL import Image, ImageColor

from tests.support.reading_back import Chart, Page
from tests.support.runs import run
from tests.support.studies import MAIN, SAMPLES, development, risks


@pytest.fixture(scope="module")
def files():
    return run(MAIN, diagnostics={"coefficients": True}).files("html,pdf,docx,svg,png")


@pytest.fixture(scope="module")
def figures(files):
    """The summary's ROC curve beside its calibration, and then the forest plot."""
    return Page(files["report.html"].decode()).figures


def test_a_figures_file_has_its_panels_side_by_side(files, figures):
    svg = lxml.html.fromstring(files["figure-01.svg"].decode())
    assert Chart(svg).texts == [text for chart in figures[0].panels for text in chart.texts]
    outlines = [path.get("d").replace("M", " ").replace("L", " ").split() for path in svg.iter("path")]
    drawn = [np.array(outline, dtype=float).reshape(-1, 2) for outline in outlines]
    half = float(svg.get("width").removesuffix("pt")) / 2
    for i, chart in enumerate(figures[0].panels):
        line = chart.mark("line").places + np.array([i * half, 0])
        assert any(path.shape == line.shape and np.allclose(path, line, atol=0.2) for path in drawn)


def test_a_picture_has_ink_where_the_dots_are(files, figures):
    picture, dots = Image.open(io.BytesIO(files["figure-02.png"])).convert("RGB"), figures[1].panels[0].mark("dots")
    scale = picture.width / float(lxml.html.fromstring(files["figure-02.svg"]).get("width").removesuffix("pt"))
    for x, y in (dots.places * scale).astype(int).tolist():
        assert picture.getpixel((x, y)) == ImageColor.getrgb(dots.colour)


def test_word_has_the_pictures_in_order(files):
    document = docx.Document(io.BytesIO(files["report.docx"]))
    pictures = [document.part.related_parts[name].blob for name in document.element.xpath("//a:blip/@r:embed")]
    assert pictures == [files[name] for name in sorted(files) if name.endswith(".png")]


def lines_of(page):
    """Each run of straight pieces, in points from the page's bottom left."""
    runs = []

    def visit(operator, operands, matrix, _):
        if operator == b"m":
            runs.append([])
        if operator in (b"m", b"l"):
            runs[-1].append(pypdf.Transformation(tuple(matrix)).apply_on(tuple(map(float, operands))))

    page.extract_text(visitor_operand_before=visit)
    return list(map(np.array, runs))


def test_the_pdf_draws_the_roc_curve_the_same_way_up(files, figures):
    curve = figures[0].panel("Discrimination").mark("line")
    pages = pypdf.PdfReader(io.BytesIO(files["report.pdf"])).pages
    (drawn,) = (line for page in pages[:2] for line in lines_of(page) if len(line) == len(curve.places))
    assert (drawn[-1] > drawn[0]).all()
    assert (drawn - drawn[0]) / (drawn[-1] - drawn[0]) == pytest.approx(np.c_[curve.x, curve.y], abs=0.003)


def test_a_tables_csv_has_unrounded_values_and_a_column_for_each_limit():
    link = development().page.table("Discrimination in each sample").link
    assert link.startswith("data:text/csv")
    with urllib.request.urlopen(link) as download:
        rows = list(csv.DictReader(io.StringIO(download.read().decode("utf-8-sig"))))
    for row, (sample, name) in zip(rows, SAMPLES.items(), strict=True):
        assert (row["Sample"], int(row["Events"])) == (name, risks(sample).y.sum())
        assert [float(row[header]) for header in ("AUC", "AUC, low", "AUC, high")] == pytest.approx(risks(sample).auc)
