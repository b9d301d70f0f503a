"""The commands' files import little, so that --help is quick."""

import re
import subprocess
import sys

from tests.support.runs import ROOT


def test_help_lists_every_command_and_imports_no_slow_library():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "reportgen", "--help"],
        capture_output=True,
        text=True,
        check=True,
        cwd=ROOT,
    )
    commands = re.findall(r"^  (\w+)  ", done.stdout, re.MULTILINE)
    assert commands == ["run", "check", "init", "example", "verify", "diff", "schema"]
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"numpy", "pydantic", "jinja2"}
