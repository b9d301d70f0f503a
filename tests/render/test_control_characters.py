"""Control characters in anyone's text crash no format, reach no reader, and change no number."""

import io
import json
import os
import re
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import pytest
from pypdf import PdfReader

from reportgen.formats import printable
from reportgen.pipeline.output_formats import FORMATS
from tests.support.runs import estimates, people, run

ODD = "\x00\x01\x0b\x1b\x7f\x85\x9b\ufffe\uffff"
SHOWN = r"\x00\x01 \x1b\x7f \x9b\ufffe\uffff"
RAW = re.compile(f"[{ODD}\x0c]|_x00[01].?_")
LEVELS = {"Basic": "plan", "None": "plan\x00", "Plus": "plan\x1b"}


@pytest.fixture(scope="module")
def report():
    frame = people().assign(plan=lambda f: f.plan.map(LEVELS), area=lambda f: f.area + ODD + "x")
    words = f"a{ODD}z"
    covers = ("id", "version", "author", "organisation", "classification", "footer")
    return run(
        frame.rename(columns={"dose": "do\x02se"}),
        "y ~ plan + age + `do\x02se`",
        title=f"Title{ODD}end",
        data={"labels": {"age": words, "y": words}},
        samples={words: {"where": "smoker == 1"}},
        challengers={words: {"formula": "y ~ age"}},
        diagnostics={"coefficients": True, "descriptives": True, "comparison": True, "subgroups": {"by": "area"}},
        acceptance=[{"metric": "auc", "min": 0.99, "sample": words}],
        document={
            **dict.fromkeys(covers, words),
            "purpose": f"**{words}** &#12; &#1; `{words}`",
            "sections": [{"title": words, "text": words}],
            "findings": [{"title": words, "severity": "low", "owner": words}],
            "sign_off": [{"role": words, "name": words}],
        },
    )


@pytest.fixture(scope="module")
def files(report):
    return report.files(FORMATS)


def text_of(name, content):
    if name.endswith((".docx", ".xlsx")):
        archive = zipfile.ZipFile(io.BytesIO(content))
        return " ".join(text_of(part, archive.read(part)) for part in archive.namelist() if part.endswith(".xml"))
    if name.endswith((".xml", ".svg")):
        return " ".join(ElementTree.fromstring(content).itertext())
    if name.endswith(".pdf"):
        reader = PdfReader(io.BytesIO(content))
        return " ".join([reader.metadata.title, reader.xmp_metadata.dc_title["x-default"]])
    return content.decode()


@pytest.mark.parametrize("name", ["report.docx", "tables.xlsx", "report.html", "report.pdf", "brief.pdf"])
def test_every_document_spells_them_out(files, name):
    text = text_of(name, files[name])
    assert f"Title{SHOWN}end" in text
    assert not RAW.search(text)


def test_figures_are_valid_xml(files):
    text = " ".join(text_of(name, content) for name, content in files.items() if name.endswith(".svg"))
    assert r"plan\x1b" in text
    assert not RAW.search(text)


def test_levels_that_differ_only_in_one_stay_apart(report, files):
    clean = estimates(run(people().query("smoker == 0"), "y ~ plan + age + dose"))
    stored = {row["name"]: row["estimate"] for row in json.loads(files["results.json"])["tables"]["coefficients"]}
    assert stored["planplan\x00"] == pytest.approx(clean["planNone"])
    assert stored["planplan\x1b"] == pytest.approx(clean["planPlus"])
    word = text_of("report.docx", files["report.docx"])
    assert r"plan\x00" in word
    assert r"plan\x1b" in word


def test_ordinary_text_is_left_alone():
    text = "a\tb\nc\u00a0é 日本 \u200d 😀 \\x"
    assert printable(text) == text


def test_the_terminal_gets_no_escape_sequence(project, invoke):
    done = invoke("run", "spec.yaml", "--format", "json", "--set", r'title="\e]0;new\a\e[2J"')
    assert done.stdout.startswith(r"\x1b]0;new\x07\x1b[2J")


def test_a_file_name_in_another_encoding_stops_no_format(project, invoke):
    name = os.fsdecode(b"pr\xeat")
    Path(f"{name}.yaml").write_text("extends: spec.yaml\nhistory: past\n")
    done = invoke("run", f"{name}.yaml", "spec.yaml", "--jobs", "1", "--format", "html,json,docx,xlsx")
    assert done.exit_code == 0
    assert json.loads(Path("reports", name, "results.json").read_bytes())["provenance"]["name"] == name
    assert 'href="pr%EAt/report.html"' in Path("reports/index.html").read_text()
