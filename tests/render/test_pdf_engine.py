"""Making a PDF leaves WeasyPrint as it was, for other code in the process."""

import contextlib
import io
import logging
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pypdf
import pytest

from reportgen import RefusedError
from reportgen.render import pdf
from reportgen.render.fonts import bundled_faces, data_uri
from tests.support.runs import ROOT

SVG = '<svg xmlns="http://www.w3.org/2000/svg" width="90" height="30" font-family="Report">{}</svg>'
CHART = SVG.format('<label x="5" y="20">Charted</label><outline d="M0 0L9 9" stroke="red"/>')
PAGE = f'<html lang="en"><p>Plain<img alt="A chart" src="{data_uri(CHART.encode(), "image/svg+xml")}">'

# In a process of its own, so that the first PDF comes before any of ours.
BEFORE_AND_AFTER = """
import sys, weasyprint

def theirs():
    attachments = [weasyprint.Attachment(string=b"1" * 999, name="a.txt", created=day, modified=day)]
    return weasyprint.HTML(string=sys.argv[1]).write_pdf(pdf_variant="pdf/a-3b", attachments=attachments)

from datetime import datetime
day = datetime(2000, 1, 1)
before = theirs()
from reportgen.render import pdf
pdf.warm_up()
print(theirs() == before)
"""


def ours(page=PAGE):
    return pdf.render(page, bundled_faces(), "2000-01-01", {})[0]


def text_of(content):
    return pypdf.PdfReader(io.BytesIO(content)).pages[0].extract_text()


def test_other_code_gets_the_same_pdf_before_and_after_ours(monkeypatch):
    """Its page names our font and our chart elements, and it asks for PDF/A, so any of those could leak into it."""
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "0")
    page = PAGE + '<p style="font-family: Report">In our font'
    done = subprocess.run([sys.executable, "-c", BEFORE_AND_AFTER, page], capture_output=True, text=True, cwd=ROOT)
    assert done.stdout == "True\n", done.stderr


def test_only_our_pdf_paints_the_charts_elements_and_declares_itself_accessible():
    own = ours()
    theirs = pdf.engine().HTML(string=PAGE).write_pdf(pdf_variant="pdf/a-3a", uncompressed_pdf=True)
    assert "Charted" in text_of(own)
    assert "Charted" not in text_of(theirs)
    assert b"pdfuaid:part" in pypdf.PdfReader(io.BytesIO(own)).xmp_metadata.stream.get_data()
    assert b"pdfuaid:part" not in theirs


@pytest.mark.parametrize("page", [PAGE, '<img src="file:logo.png">'], ids=["made", "refused"])
def test_the_engines_elements_and_log_are_put_back(page, caplog):
    weasyprint = pdf.engine()
    with contextlib.suppress(RefusedError):
        ours(page)
    assert not {"label", "outline"} & weasyprint.svg.TAGS.keys()
    weasyprint.CSS(string="p { colour: red }")
    assert "colour" in caplog.text


def test_another_threads_log_is_not_swallowed_meanwhile(caplog):
    with pdf._missing_glyphs(), ThreadPoolExecutor(1) as pool:
        logging.getLogger("weasyprint").warning("ours")
        pool.submit(logging.getLogger("weasyprint").warning, "theirs").result()
    assert caplog.messages == ["theirs"]


def test_pdfs_made_in_several_threads_all_have_their_labels():
    with ThreadPoolExecutor(3) as pool:
        made = list(pool.map(ours, [PAGE] * 6))
    assert all("Charted" in text_of(content) for content in made)
