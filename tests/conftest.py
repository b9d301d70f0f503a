import os

import pytest
from hypothesis import settings
from typer.testing import CliRunner

from reportgen.cli import app
from reportgen.progress import log
from tests.support.runs import FORMULA, people

settings.register_profile(
    "quick", derandomize=True, max_examples=int(os.environ.get("EXAMPLES", 60)), deadline=None, database=None
)
settings.load_profile("quick")


@pytest.fixture
def project(tmp_path, monkeypatch):
    """A working folder with people.csv and a small spec.yaml."""
    monkeypatch.chdir(tmp_path)
    people().to_csv("people.csv", index=False)
    (tmp_path / "spec.yaml").write_text(f"profile: custom\ndata: people.csv\nmodel:\n  formula: {FORMULA}\n")
    return tmp_path


@pytest.fixture
def invoke():
    """The command line, inside this process."""
    yield lambda *arguments: CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    log.handlers, log.propagate = [], True
