"""`verify` notices whatever a reader would, in a PDF of this version and in one that it cannot make again."""

import contextlib
import io
import re
from pathlib import Path

import pypdf
import pytest
from PIL import Image
from pypdf.generic import RectangleObject

import reportgen
from reportgen.pipeline.report import Report
from reportgen.pipeline.verify import verify
from tests.support import pdf_edits as edits
from tests.support.pdf_edits import BLANK, SUMMARY, annotate, draw
from tests.support.runs import FORMULA, ROOT, people

pytestmark = pytest.mark.usefixtures("project")
SPEC = {
    "title": "A small model",
    "profile": "custom",
    "document": {"date": "2026-12-01", "author": "Validation", "sign_off": ["Validator"]},
    "data": "people.csv",
    "model": {"formula": FORMULA},
    "acceptance": [{"metric": "auc", "min": 0.9}],
}
# Version 0.1.0 made it from SPEC. pyHanko then signed it twice: invisibly, and in the table of signatures.
SIGNED = (ROOT / "tests/stored/signed-0.1.0.pdf").read_bytes()
RELEASED = SIGNED[: SIGNED.index(b"%%EOF") + 6]
WHITE_BOX = b"1 1 1 rg 57 715 483 35 re f"


@pytest.fixture(scope="module")
def current(tmp_path_factory):
    with contextlib.chdir(tmp_path_factory.mktemp("current")):
        people().to_csv("people.csv", index=False)
        return reportgen.run(SPEC).files("pdf")["report.pdf"]


@pytest.fixture(params=["current", "released"])
def pdf(request, current, monkeypatch):
    """Making the same pages again would take most of each test's time."""
    files = Report.files
    monkeypatch.setattr(
        Report, "files", lambda self, kind: {"report.pdf": current} if kind == "pdf" else files(self, kind)
    )
    return current if request.param == "current" else RELEASED


def verified(content, edit=None, *settings, incremental=False):
    if edit:
        reader = pypdf.PdfReader(io.BytesIO(content))
        writer = pypdf.PdfWriter(reader, incremental=True) if incremental else pypdf.PdfWriter(clone_from=reader)
        edit(writer)
        writer.write("report.pdf")
    else:
        Path("report.pdf").write_bytes(content)
    return verify(Path("report.pdf"), settings)


def differences(*arguments, **options):
    return "\n".join(verified(*arguments, **options).differences)


CHANGES = {
    "a note": (lambda w: annotate(w, "/Text", BLANK, Contents="Approved"), "annotation .Text., which reads 'Approved'"),
    "a box as an annotation": (lambda w: annotate(w, "/Square", IC=[1, 1, 1]), "page 2 has an annotation"),
    "a link with a thick border": (lambda w: annotate(w, "/Link", Border=[0, 0, 40]), "page 2 has an annotation"),
    "a link": (lambda w: annotate(w, "/Link", BS={"/W": 0}, A={"/S": "/URI", "/URI": "https://example.org"}), "link"),
    "a form field": (lambda w: annotate(w, "/Widget", BLANK, FT="/Tx", V="Pass"), "page 2 has a form field"),
    "a signature on the verdict": (lambda w: edits.sign(w, edits.VERDICT), "signature that is laid over"),
    "a white box": (lambda w: draw(w, WHITE_BOX), "page 2 (looks different|has text or drawing)"),
    "a tagged white box": (lambda w: draw(w, b"/Artifact BMC " + WHITE_BOX + b" EMC"), "page 2 (looks|has something)"),
    "an image": (lambda w: draw(w, b"30 0 0 30 5 5 cm BI /W 1 /H 1 /CS /G /BPC 8 ID A EI"), "page 2 (looks|has text)"),
    "the title": (lambda w: w.add_metadata({"/Title": "An approved model"}), "title is .*An approved model"),
    "the title in XMP": (edits.retitle_in_xmp, "title is .*An approved model"),
    "the author": (lambda w: w.add_metadata({"/Author": "Audit"}), "author is .*Audit"),
    "a bookmark": (edits.rename_bookmark, "bookmark.*Approved"),
    "a cropped page": (lambda w: setattr(w.pages[SUMMARY], "cropbox", RectangleObject([0, 0, 595, 700])), "cropped"),
    "a smaller page": (lambda w: setattr(w.pages[SUMMARY], "mediabox", RectangleObject([0, 0, 595, 700])), "size"),
    "a rotated page": (lambda w: w.pages[SUMMARY].rotate(180), "page 2 is rotated"),
    "a further page": (lambda w: w.add_blank_page(), "pages"),
    "swapped pages": (edits.swap_pages, "page 3 (reads|is not numbered)"),
    "page labels": (lambda w: w.set_page_label(0, 1, "/r"), "other numbers"),
    "a layer": (lambda w: edits.set_in_root(w, "/OCProperties", {"/OCGs": [], "/D": {}}), "layers"),
    "a script": (lambda w: edits.set_in_root(w, "/OpenAction", {"/S": "/JavaScript", "/JS": "1"}), "runs an action"),
    "an attachment": (lambda w: w.add_attachment("approval.txt", b"Approved"), "approval.txt"),
}


# These are found in one way in any PDF, and the others in two.
ALIKE = [
    "a box as an annotation",
    "a link with a thick border",
    "a form field",
    "a signature on the verdict",
    "a cropped page",
    "a rotated page",
    "page labels",
    "a layer",
    "a script",
    "an attachment",
]


@pytest.mark.parametrize(
    ("pdf", "change"),
    [*(("released", name) for name in CHANGES), *(("current", name) for name in CHANGES if name not in ALIKE)],
    indirect=["pdf"],
)
def test_a_visible_change_is_a_difference(pdf, change):
    edit, says = CHANGES[change]
    assert re.search(says, differences(pdf, edit))


def test_a_change_appended_to_a_signed_file_is_a_difference():
    assert "page 2 has text or drawing" in differences(SIGNED, lambda w: draw(w, WHITE_BOX), incremental=True)


def test_saving_again_is_no_difference(pdf):
    def save_again(writer):
        writer.add_metadata({"/Producer": "Another program", "/ModDate": "D:20270101"})
        for page in writer.pages:
            page.compress_content_streams()

    assert differences(pdf, save_again) == ""


@pytest.mark.parametrize("box", [[0, 0, 0, 0], BLANK])
def test_a_signature_that_hides_nothing_is_no_difference(pdf, box):
    found = verified(pdf, lambda writer: edits.sign(writer, box))
    assert found.differences == []
    assert ("signature on page 2 shows was not compared" in found.notes[-1]) == (box == BLANK)


def test_a_released_and_really_signed_report_verifies(invoke):
    Path("report.pdf").write_bytes(SIGNED)
    done = invoke("verify", "report.pdf")
    assert done.exit_code == 0
    assert "digital signature" in done.output
    assert "was not compared, nor were their tables and figures" in done.output


def in_summary(pattern, replacement):
    def edit(writer):
        content, count = re.subn(pattern, replacement, writer.pages[SUMMARY].get_contents().get_data())
        assert count
        edits.set_contents(writer, SUMMARY, content)

    return edit


def test_a_changed_curve_or_tint_is_a_difference_and_rounding_is_not(current):
    raise_points = in_summary(rb" ([\d.]+) l ", lambda found: b" %.2f l " % (float(found[1]) * 0.97))
    assert "page 2 looks different" in differences(current, raise_points)
    green_for_red = in_summary(rb"0\.988\d* 0\.929\d* 0\.925\d*", b"0.925 0.965 0.941")
    assert "page 2 looks different" in differences(current, green_for_red)
    nudge = in_summary(rb"\A", b"1 0 0 1 0.04 0.04 cm\n")
    assert differences(current, nudge) == ""


def test_the_printed_verdict_of_a_released_report_is_compared():
    def claim_a_pass(writer):
        edits.replace_in_attachment(writer, "results.json", b'"verdict": "fail"', b'"verdict": "pass"')

    assert "the printed verdict is 'Fail', and should be 'Pass'" in differences(RELEASED, claim_a_pass)


def test_claiming_another_version_does_not_avoid_the_comparison(current):
    def claim(writer):
        edits.replace_in_attachment(writer, "results.json", b'"weasyprint": "', b'"weasyprint": "1')

    assert "claim weasyprint 1" in differences(current, claim)


def test_a_report_with_its_own_look_is_checked_as_far_as_it_can_be():
    Path("house").mkdir()
    Path("house/report.html.j2").write_text('{% extends "base.html.j2" %}{% block closing %}Ours{% endblock %}')
    Image.new("RGB", (80, 40), "navy").save("logo.png")
    own = {"templates": "house", "logo": "logo.png", "draft": True, "purpose": "See [this](https://example.org/a)."}
    content = reportgen.run(SPEC | {"document": own}).files("pdf")["report.pdf"]
    assert differences(content) == ""
    assert "page 2 has text or drawing" in differences(content, lambda writer: draw(writer, WHITE_BOX))
    assert "An approved model" in differences(content, edits.retitle_in_xmp)
    without_logo = verified(content, None, "document.templates=house")
    assert without_logo.differences == []
    assert "logo and layout were not compared" in without_logo.notes[-1]
    Image.new("RGB", (80, 40), "red").save("logo.png")
    assert "page 1 looks different" in differences(content, None, "document.templates=house", "document.logo=logo.png")


def test_a_damaged_file_is_refused():
    with pytest.raises(reportgen.RefusedError, match="cannot be read as a PDF"):
        verified(RELEASED[:5000])
