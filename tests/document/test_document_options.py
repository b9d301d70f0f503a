"""What the author asks for under `document` arrives in each format, and in its place."""

import base64
import io

import docx
import lxml.html
import openpyxl
import pypdf
import pytest
from PIL import Image

from reportgen.render.fonts import bundled_font
from tests.support import outlines
from tests.support.by_hand import glm
from tests.support.reading_back import Page, printed
from tests.support.runs import people, run
from tests.support.scenarios import brief, brief_html, counts, given, ranked, showing

COVER = {
    "id": "MV-17",
    "version": "2b",
    "author": "Validation unit",
    "organisation": "Harbour Bank",
    "classification": "Restricted",
    "date": "2031-03-04",
}
MARKDOWN = """\
Some **strong** and *slanted* words, and [a source](https://example.org/paper).

3. Third
4. Fourth
   - Inner

| Limit | Owner |
|---|---|
| 0.7 | Risk |
| 0.8 | Audit |

[Local](file:///notes.txt) stays text.
"""


def written(**document):
    return given(ranked(0.75, 100), title="Retail model", document=document)


def in_word(files):
    return docx.Document(io.BytesIO(files["report.docx"]))


def pdf_pages(files):
    return pypdf.PdfReader(io.BytesIO(files["report.pdf"])).pages


def words_of(page):
    return " ".join(page.extract_text().split())


@pytest.fixture(scope="module")
def plain():
    return written(**COVER, purpose=MARKDOWN).files("html,pdf,docx,xlsx")


@pytest.fixture(scope="module")
def draft():
    return written(**COVER, draft=True, paper="Letter", footer="Room 4").files("html,pdf,docx,xlsx")


# The cover and the margins


def test_each_cover_has_each_detail_under_its_name(plain):
    details = ["Document MV-17", "Version 2b", "Author Validation unit", "Date 2031-03-04", "Classification Restricted"]
    assert outlines.of_html(plain["report.html"].decode())[0][-6:] == ["Harbour Bank", *details]
    assert outlines.of_word(plain["report.docx"])[0][-5:] == [line.replace(" ", ": ", 1) for line in details]
    contents = openpyxl.load_workbook(io.BytesIO(plain["tables.xlsx"]))["Contents"]
    assert contents["A2"].value == "MV-17 · 2b · Validation unit · 2031-03-04 · Restricted"


def test_every_page_of_the_pdf_says_whose_it_is_and_who_may_read_it(plain):
    pages = pdf_pages(plain)
    assert "Restricted" in words_of(pages[0])
    for number, page in enumerate(pages[1:], 2):
        margins = ("MV-17 · Retail model", "Restricted", "Harbour Bank · 2031-03-04", f"Page {number} of {len(pages)}")
        assert [words for words in margins if words not in words_of(page)] == []


def test_a_footer_replaces_the_organisation_in_word_and_on_the_screen(plain, draft):
    for files, footer in ((plain, "Harbour Bank · 2031-03-04"), (draft, "Room 4 · 2031-03-04")):
        section = in_word(files).sections[0]
        assert section.header.paragraphs[0].text == "MV-17 · Retail model\tRestricted"
        assert section.footer.paragraphs[0].text.startswith(f"{footer}\tPage")
        assert lxml.html.fromstring(files["report.html"]).findtext(".//footer") == f"{footer} · Restricted"


def test_the_files_properties_name_the_author_and_the_stated_date(plain):
    word, pdf = in_word(plain).core_properties, pypdf.PdfReader(io.BytesIO(plain["report.pdf"])).metadata
    assert (word.title, word.author, str(word.created.date())) == ("Retail model", "Validation unit", "2031-03-04")
    assert (pdf.title, pdf.author) == ("Retail model", "Validation unit")
    assert pdf["/CreationDate"].startswith("D:20310304")


def marks_of_a_draft(files):
    page, section = lxml.html.fromstring(files["report.html"]), in_word(files).sections[0]
    in_header = 'string="DRAFT"' in section.header.part.blob.decode()
    return {
        "the screen": bool(page.find_class("draft")),
        "the cover": "Draft" in page.find_class("kicker")[0].text,
        "Word": in_header,
        "Word's cover": not section.different_first_page_header_footer,
        "Excel": "Draft" in openpyxl.load_workbook(io.BytesIO(files["tables.xlsx"]))["Contents"]["A2"].value,
    } | {f"page {number}": "DRAFT" in "".join(words_of(each).split()) for number, each in enumerate(pdf_pages(files))}


def test_a_draft_is_marked_everywhere_and_a_final_report_nowhere(plain, draft):
    assert [place for place, marked in marks_of_a_draft(draft).items() if not marked] == []
    assert [place for place, marked in marks_of_a_draft(plain).items() if marked] == []


def test_the_paper_is_that_of_the_pdf_and_of_word(plain, draft):
    for files, millimetres in ((plain, (210, 297)), (draft, (215.9, 279.4))):
        sheet, section = pdf_pages(files)[0].mediabox, in_word(files).sections[0]
        assert [float(side) * 25.4 / 72 for side in (sheet.width, sheet.height)] == pytest.approx(millimetres, abs=0.1)
        assert [section.page_width.mm, section.page_height.mm] == pytest.approx(millimetres, abs=0.1)


def test_the_logo_and_both_faces_of_a_font_are_used(project):
    Image.new("RGB", (90, 30), (10, 200, 30)).save("logo.png")
    faces = {"font": bundled_font("italic"), "font_bold": bundled_font("bold")}
    files = written(logo="logo.png", **{key: str(path) for key, path in faces.items()}).files("html,docx")
    html, word = files["report.html"].decode(), in_word(files)
    on_the_page = base64.b64decode(lxml.html.fromstring(html).find_class("logo")[0].get("src").partition(",")[2])
    first_picture = word.part.related_parts[word.element.xpath("//a:blip/@r:embed")[0]].blob
    for logo in (on_the_page, first_picture):
        assert Image.open(io.BytesIO(logo)).convert("RGB").getcolors() == [(2700, (10, 200, 30))]
    for path in faces.values():
        assert base64.b64encode(path.read_bytes()).decode() in html
    assert word.styles["Normal"].font.name == "IBM Plex Sans"


def test_the_colour_is_that_of_the_primary_model_and_of_words_headings():
    files = written(colour="#5b2a86").files("html,docx")
    curve = Page(files["report.html"].decode()).figures[0].panel("Discrimination").mark("line")
    assert curve.colour == "#5b2a86"
    assert str(in_word(files).styles["Heading 1"].font.color.rgb) == "5B2A86"


def test_a_pale_colour_is_darkened_until_it_can_be_read():
    colour = Page.of(written(colour="#ffee00")).figures[0].panel("Discrimination").mark("line").colour
    red, green, blue = (((channel / 255 + 0.055) / 1.055) ** 2.4 for channel in bytes.fromhex(colour[1:]))
    contrast_on_white = 1.05 / (0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05)
    assert 4.5 <= contrast_on_white < 7
    assert red > green > blue


# The author's words


def test_markdown_keeps_its_emphasis_numbers_and_table_in_word(plain):
    word = in_word(plain)
    start = next(i for i, paragraph in enumerate(word.paragraphs) if paragraph.text.startswith("Some"))
    first, *items = word.paragraphs[start : start + 4]
    assert first.text == "Some strong and slanted words, and a source (https://example.org/paper)."
    assert [each.text for each in first.runs if each.bold] == ["strong"]
    assert [each.text for each in first.runs if each.italic] == ["slanted"]
    assert [item.text for item in items] == ["3.\tThird", "4.\tFourth", "Inner"]
    assert items[2].style.name == "List Bullet 2"
    tables = [[[cell.text for cell in row.cells] for row in table.rows] for table in word.tables]
    assert [["Limit", "Owner"], ["0.7", "Risk"], ["0.8", "Audit"]] in tables


def test_only_a_web_address_becomes_a_link(plain):
    (prose,) = lxml.html.fromstring(plain["report.html"]).find_class("prose")
    assert [link.get("href") for link in prose.iter("a")] == ["https://example.org/paper"]


FINDINGS = [
    {"title": "Old codes", "severity": "low", "text": "Low at [[samples.events sample=main]]."},
    {"title": "No owner", "severity": "medium"},
    {"title": "No monitoring", "severity": "high", "text": "High at [[ks]]."},
]


@pytest.fixture(scope="module")
def authored():
    sections = [
        {"title": "Closing words", "text": "Last at [[auc]]."},
        {"title": "First aside", "text": "One.", "after": "discrimination"},
        {"title": "Second aside", "text": "Two.", "after": "discrimination"},
        {"title": "Preface", "text": "Before.", "after": "summary"},
    ]
    document = {name: f"Our {name}." for name in ("purpose", "scope", "assumptions", "limitations", "opinion")} | {
        "sections": sections,
        "commentary": {"calibration": "Brier is [[brier]].", "summary": "In short."},
        "findings": FINDINGS,
        "sign_off": ["Validator", {"role": "Approver", "name": "The committee"}],
    }
    return given(ranked(0.75, 100), diagnostics=showing("discrimination", "calibration"), document=document)


def test_each_of_the_authors_texts_stands_under_its_own_heading(authored):
    page = Page.of(authored)
    for name in ("purpose", "scope", "assumptions", "limitations", "opinion"):
        assert (page[name].title, page[name].text) == (name.title(), f"Our {name}.")
    assert page["sign_off"].tables[0].rows == [["Validator", "", "", ""], ["Approver", "The committee", "", ""]]


def test_own_sections_follow_the_section_that_they_name_in_the_order_given(authored):
    titles = " > ".join(section.title for section in Page.of(authored).sections.values())
    assert titles.startswith("Summary > Preface > Purpose")
    assert "Discrimination > First aside > Second aside > Calibration > Closing words > Limitations" in titles


def test_a_comment_closes_its_section_and_is_marked_as_the_authors(authored):
    page = Page.of(authored)
    assert page["calibration"].paragraphs[-2:] == ["Author's comment", "Brier is 0.1875."]
    assert page["summary"].paragraphs[-2:] == ["Author's comment", "In short."]
    assert page.paragraphs.count("Author's comment") == 2
    lines = outlines.of_word(authored.files("docx")["report.docx"])[1]
    assert lines[lines.index("Brier is 0.1875.") - 1] == "Author's comment"


def test_quotes_are_filled_in_own_sections_and_under_each_finding(authored):
    page = Page.of(authored)
    assert page["own_1"].text == "Last at 0.750."
    assert page["own_findings"].paragraphs[-4:] == ["No monitoring", "High at 0.500.", "Old codes", "Low at 100."]


def test_the_summary_has_only_the_authors_high_finding_and_the_brief_has_all(authored):
    summary = Page.of(authored)["summary"]
    (own,) = (finding for finding in summary.findings if "Author" in finding.title)
    assert (own.status, "No monitoring" in own.text) == ("Warning", True)
    assert "The author raises 3 findings" in summary.text
    told = {finding.text for finding in brief(authored).findings if "Author" in finding.title}
    assert told == {
        "Warning Author's finding (high). No monitoring",
        "Note Author's finding (medium). No owner",
        "Note Author's finding (low). Old codes",
    }


def test_the_brief_carries_the_classification():
    assert "Classification Restricted" in outlines.of_html(brief_html(written(**COVER)))[0]


def test_a_quote_is_written_as_its_kind_of_number_and_never_as_markdown():
    frame = counts("p", (0.2, 6173, 1234), (0.6, 6172, 3000)).rename(columns={"y": "bad"})
    quotes = "[[samples.rows sample=main]]; [[hosmer_lemeshow.p_value sample=main g=2]]; [[outcome.label]]"
    report = run(
        frame,
        None,
        {"predictions": "p"},
        {"labels": {"bad": "*Bad* <b>loan</b>"}},
        outcome={"column": "bad"},
        diagnostics={"hosmer_lemeshow": {"g": 2}},
        document={"opinion": quotes},
    )
    assert Page.of(report)["opinion"].text == "12,345; <0.001; *Bad* <b>loan</b>"


def test_a_template_is_given_the_verdict_and_can_show_a_number(project):
    (project / "house").mkdir()
    (project / "house/report.html.j2").write_text(
        '{% extends "base.html.j2" %}{% block closing %}<p>{{ results.verdict }}</p>'
        '<p>{{ show(results.tables.coefficients[1].estimate, "f4") }}</p><p>{{ document.options.author }}</p>'
        "{% endblock %}"
    )
    document = {"templates": "house", "author": "<i>Us</i>"}
    report = run(formula="y ~ age", acceptance=[{"metric": "auc", "min": 0.99}], document=document)
    assert Page.of(report).paragraphs[-3:] == ["fail", printed(glm("y ~ age", people()).params["age"]), "<i>Us</i>"]


# Finding one's way


def test_every_link_in_the_page_leads_to_the_heading_that_it_names(authored):
    page = lxml.html.fromstring(authored.files("html")["report.html"])
    entries = page.xpath("//nav//a")[1:]
    assert len(entries) == len(page.xpath("//main/h2 | //main/h3"))
    for link in entries:
        assert page.get_element_by_id(link.get("href")[1:]).text == link.text
    (link,) = page.xpath("//p[@class='finding'][contains(., 'No monitoring')]/a")
    assert page.get_element_by_id(link.get("href")[1:]).text == f"{link.text.split()[1]} The author's findings"
