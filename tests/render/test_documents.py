"""What a reader gets, in each format."""

import base64
import io
import json
import re
import zipfile
from functools import cache
from pathlib import Path

import docx
import openpyxl
import pypdf
import pytest
from PIL import Image

import reportgen
from reportgen.document.blocks import Figure, Table, Text, Verdict
from reportgen.formats import Formats
from reportgen.render.fonts import bundled_characters, bundled_font
from reportgen.sections.order import SECTIONS
from tests.support.extremes import EXTREMES, NASTY
from tests.support.runs import ROOT, metric, people, refusal, rows_of, run


@cache
def extreme(name):
    spec, frame = EXTREMES[name]()
    return reportgen.run(spec, frame)


def page(report):
    return report.files("html")["report.html"].decode()


def visible(html):
    return re.sub(r"<(style|script).*?</\1>|<[^>]*>", " ", html, flags=re.DOTALL)


def pdf_text(content):
    return " ".join(" ".join(each.extract_text().split()) for each in pypdf.PdfReader(io.BytesIO(content)).pages)


@pytest.mark.parametrize("name", EXTREMES)
def test_every_section_copes_and_prints_no_raw_value(name):
    report = extreme(name)
    text = visible(page(report)).replace("plan = None", "")
    assert not report.crashed
    assert not re.findall(r"\b(?:nan|inf|NaN)\b|[(=,] ?None\b|[-−]0\.0+\b|p\W=\W0\.000\b", text)
    assert json.loads(report.files("json")["results.json"], parse_constant=pytest.fail)["format"] == 2
    for chapter in report._document.chapters.values():
        lead = next((block.text for block in chapter.blocks if isinstance(block, Text | Verdict)), "")
        assert "—" not in lead


def test_each_section_opens_with_what_was_found_or_is_listed_with_a_reason():
    computed = {section.name for section in SECTIONS if section.compute}
    for name in EXTREMES:
        report = extreme(name)
        for row in (
            row for row in rows_of(report, "sections") if row["name"] in computed and row["status"] != "hidden"
        ):
            assert row["reason"] or report._document.chapters[row["name"]].blocks[0].kind == "text", (name, row)


@pytest.mark.parametrize(
    ("value", "style", "text"),
    [
        (0.0004, "p", "<0.001"),
        (-0.001, "f2", "0.00"),
        (-1234.5, "f1", "−1,234.5"),
        (float("nan"), "f2", "—"),
        (0.00042, "percent", "0.042%"),
        (0.0000012345, "s3", "1.23e−6"),
        (0.000075, "short", "7.5e−5"),
        ((0.75, 0.7, 0.8), "f2", "0.75 (0.70 to 0.80)"),
        ((0.7521, 0.7518, 0.7524), "f3", "0.7521 (0.7518 to 0.7524)"),
        (0.0004, "m3", "<0.001"),
        (0.0006, "m3", "0.001"),
        (3, "count", "<5"),
    ],
)
def test_numbers_as_text(value, style, text):
    assert Formats(min_cell=5)(value, style) == text


def test_a_tiny_coefficient_is_stated_per_a_larger_unit():
    assert "(ratio per 10,000)" in page(
        run(people().assign(age=lambda f: f.age * 1000), diagnostics={"coefficients": True})
    )


def test_the_summary_never_says_passed_without_criteria_and_marks_apparent_values():
    report = run()
    verdict = report._document.summary.blocks[0]
    assert verdict.status == "no_criteria"
    assert "pass" not in verdict.text.lower()
    assert "apparent" in visible(page(report))


def test_good_ranking_with_poor_calibration_is_said():
    frame = people(2000).assign(risk=lambda f: (f.y + f.dose / 2) / 200)
    text = run(frame, None, {"predictions": "risk"}, outcome={"column": "y"})._document.summary.blocks[0].text
    assert "discriminates well, but its risks depart" in text


def test_users_text_stays_text_in_every_format():
    files = extreme("own_words").files("html,docx,xlsx,svg")
    html = files["report.html"].decode()
    assert "<script>alert" not in html + files["figure-02.svg"].decode()
    assert "<img" not in html
    assert "{{ 7*7 }} $5 and $10" in html
    tables = [base64.b64decode(found).decode() for found in re.findall(r'text/csv;base64,([^"]*)', html)]
    assert not any(re.search(r"(^|,)=", table, re.MULTILINE) for table in tables)
    assert NASTY in [paragraph.text for paragraph in docx.Document(io.BytesIO(files["report.docx"])).paragraphs]
    assert not any(
        cell.data_type == "f"
        for sheet in openpyxl.load_workbook(io.BytesIO(files["tables.xlsx"]))
        for row in sheet
        for cell in row
    )


def test_the_terminal_prints_text_as_it_is(project, invoke):
    assert (
        r"[red]x[/red] \x1b[2J"
        in invoke("run", "spec.yaml", "--format", "json", "--set", 'title="[red]x[/red] \\e[2J"').output
    )


def test_a_character_that_no_font_has_is_reported(caplog):
    run(title="Plane sixteen \U00100001").files("brief")
    assert "No installed font has the characters \U00100001" in caplog.text


def test_word_and_excel_hold_the_same_tables():
    report = extreme("useless")
    files, document = report.files("docx,xlsx,png"), report._document
    word, book = (
        docx.Document(io.BytesIO(files["report.docx"])),
        openpyxl.load_workbook(io.BytesIO(files["tables.xlsx"])),
    )
    numbered = [table for table in document.blocks(Table) if table.number]
    assert len([name for name in book.sheetnames if name.startswith("Table")]) == len(numbered)
    assert (
        len(word.inline_shapes) == len(document.blocks(Figure)) == len([name for name in files if name.endswith("png")])
    )
    assert len([p for p in word.paragraphs if p.style.name == "Caption"]) == len(numbered) + len(word.inline_shapes)
    assert "TOC \\o" in zipfile.ZipFile(io.BytesIO(files["report.docx"])).read("word/document.xml").decode()
    auc = metric(report, "auc")
    assert any(cell.value == pytest.approx(auc, rel=1e-14) for sheet in book for row in sheet for cell in row)
    assert any(
        cell.text.startswith(f"{auc:.3f} (") for table in word.tables for row in table.rows for cell in row.cells
    )


def test_attachments_and_the_brief():
    files = run().files("pdf,json,brief")
    attached = pypdf.PdfReader(io.BytesIO(files["report.pdf"])).attachments
    assert sorted(attached) == ["model.json", "results.json", "spec.yaml"]
    assert attached["results.json"][0] == files["results.json"]
    brief = pypdf.PdfReader(io.BytesIO(files["brief.pdf"]))
    assert (len(brief.pages), len(brief.attachments)) == (1, 0)
    assert not pypdf.PdfReader(io.BytesIO(run(document={"attachments": False}).files("pdf")["report.pdf"])).attachments


def test_small_counts_are_withheld_with_what_would_reveal_them():
    report = extreme("small_cells")
    tables = json.loads(report.files("json")["results.json"])["tables"]
    for rows in tables.values():
        for row in rows:
            counts = [row.get("rows"), row.get("events"), row.get("missing")]
            assert not any(0 < count < 11 for count in counts if count is not None)
    lost = [row for row in tables["flow"] if row["sample"] == "main" and row.get("withheld")]
    assert len(lost) >= 2
    assert "withheld" in page(report)


def test_a_quoted_number_follows_the_results():
    report = run(
        document={"opinion": "AUC [[auc]], age [[coefficients.estimate name=age]], n [[samples.rows sample=main]]."}
    )
    assert f"AUC {metric(report, 'auc'):.3f}, age 0.0" in page(report)
    assert "n 600." in page(report)
    assert "Did you mean 'auc'" in refusal(document={"opinion": "It is [[acu]]."})


def test_branding_and_the_documented_template(project):
    Image.new("RGB", (90, 30), "red").save("logo.jpg")
    Path("house").mkdir()
    Path("house/report.html.j2").write_text(
        re.search(r"```jinja\n(.*?)```", (ROOT / "docs/templates.md").read_text(), re.DOTALL)[1]
    )
    document = {
        "logo": "logo.jpg",
        "colour": "#5b2a86",
        "font": str(bundled_font("italic")),
        "footer": "Room 4",
        "templates": "house",
    }
    files = run(document=document).files("html,pdf,docx")
    assert "#5b2a86" in files["report.html"].decode()
    assert all(words in pdf_text(files["report.pdf"]) for words in ("Room 4", "For the Model Risk Committee"))
    assert str(ROOT) not in files["report.html"].decode()


@pytest.mark.parametrize(
    "content",
    [
        "{{ document.__class__.__mro__ }}",
        '{% include "../spec.yaml" %}',
        '<img src="file:///etc/hostname" alt="">',
        "{{ results.findings.clear() }}",
        "{% if %}",
    ],
)
def test_a_template_cannot_reach_beyond_the_report(project, content):
    Path("house").mkdir()
    Path("house/report.html.j2").write_text(
        f'{{% extends "base.html.j2" %}}{{% block closing %}}{content}{{% endblock %}}'
    )
    with pytest.raises(reportgen.RefusedError, match=r"document\.templates"):
        run(document={"templates": "house"}).files("brief")


def test_size_does_not_grow_with_the_rows():
    diagnostics = {"residuals": True, "discrimination": True, "calibration": True}
    small, large = (
        len(run(people(rows), diagnostics=diagnostics).files("json")["results.json"]) for rows in (10_000, 100_000)
    )
    assert large < 1.2 * small


def test_a_report_shows_itself_in_a_notebook():
    assert run()._repr_html_().startswith('<iframe title="Validation report" srcdoc="')


def test_the_bundled_font_has_every_character_of_the_reports_own_words():
    sources = [*ROOT.glob("templates/**/*.j2"), *ROOT.glob("reportgen/**/*.py"), *ROOT.glob("reportgen/**/*.toml")]
    assert set("".join(path.read_text(encoding="utf-8") for path in sources)) - bundled_characters() == set()
