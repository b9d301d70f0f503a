"""Recompute survey.json with R: python -m tests.reference.make_survey"""

import subprocess
import tempfile
from pathlib import Path

from tests.support.surveys import later_survey, survey

if __name__ == "__main__":
    here = Path(__file__).parent
    with tempfile.TemporaryDirectory() as folder:
        survey().to_csv(main := Path(folder, "main.csv"), index=False)
        later_survey().to_csv(later := Path(folder, "later.csv"), index=False)
        subprocess.run(["Rscript", here / "survey.R", main, later, here / "survey.json"], check=True)
