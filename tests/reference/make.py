"""Recompute values.json and penalty.json with R: python -m tests.reference.make"""

import subprocess
import tempfile
from pathlib import Path

from tests.support.runs import people

if __name__ == "__main__":
    here = Path(__file__).parent
    with tempfile.TemporaryDirectory() as folder:
        people().to_csv(main := Path(folder, "main.csv"), index=False)
        people(400, seed=8).to_csv(later := Path(folder, "later.csv"), index=False)
        subprocess.run(["Rscript", here / "values.R", main, later, here / "values.json"], check=True)
        subprocess.run(["Rscript", here / "penalty.R", main, here / "penalty.json"], check=True)
