"""The manual's examples, run in order. A YAML or INI block that starts with a file's name is saved under it."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

from reportgen.spec import tree
from reportgen.spec.load import load
from tests.support.runs import ROOT

ENVIRONMENT = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}


def blocks(page):
    return re.findall(r"```(\w+)\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)


def follow(page, folder):
    printed = ""
    for language, text in blocks(page):
        text = text.replace("/srv/validation", str(folder))
        if language in ("yaml", "ini") and (name := re.match(r"# (\S+\.\w+)\n", text)):
            (folder / name[1]).parent.mkdir(parents=True, exist_ok=True)
            (folder / name[1]).write_text(text)
        elif language in ("sh", "python"):
            program = ["bash", "-e"] if language == "sh" else [sys.executable]
            printed = subprocess.run(
                [*program, "-c", text], cwd=folder, env=ENVIRONMENT, check=True, stdout=subprocess.PIPE, text=True
            ).stdout
        elif language == "text":
            assert printed == text


def test_the_tutorial(tmp_path):
    follow("docs/tutorial.md", tmp_path)
    assert json.loads((tmp_path / "reports/pd/results.json").read_text())["verdict"] == "pass"
    assert (tmp_path / "reports/trees/report.pdf").exists()


def test_the_readmes_spec_is_valid():
    (text,) = [text for language, text in blocks("README.md") if language == "yaml"]
    assert load(tree.parse(text, "README").values).spec.acceptance


def test_twelve_months_of_drift_and_the_recipes(tmp_path):
    follow("docs/scheduling.md", tmp_path)
    trend = json.loads((tmp_path / "history/monitor/2026-12.json").read_text())["tables"]["history_trend"]
    assert [row["value"] > row["max"] for row in trend if row["metric"] == "observed_expected"] == [False] * 9 + [
        True
    ] * 3
    assert "Since the last run" in (tmp_path / "reports/monitor/report.html").read_text()

    (tmp_path / ".venv").symlink_to(sys.prefix)
    subprocess.run(
        ["systemd-analyze", "verify", tmp_path / "validation.service", tmp_path / "validation.timer"], check=True
    )
    subprocess.run(["actionlint", tmp_path / ".github/workflows/validation.yml"], check=True)
    (line,) = [text for language, text in blocks("docs/scheduling.md") if language == "cron"]
    command = line.split(maxsplit=5)[5].replace("/srv/validation", str(tmp_path))
    done = subprocess.run(
        ["sh", "-c", command], env={"MONTH": "2026-10", "PATH": os.defpath}, capture_output=True, text=True
    )
    assert done.stdout == "Validation ended with status 1\n"
    assert (tmp_path / "reports/2026-10/report.pdf").exists()
