"""Recompute survey_fits.json with R: python -m tests.reference.make_survey_fits"""

import subprocess
import tempfile
from pathlib import Path

from tests.support.small_survey import survey

if __name__ == "__main__":
    here = Path(__file__).parent
    with tempfile.TemporaryDirectory() as folder:
        survey().to_csv(main := Path(folder, "main.csv"), index=False)
        subprocess.run(["Rscript", here / "survey_fits.R", main, here / "survey_fits.json"], check=True)
