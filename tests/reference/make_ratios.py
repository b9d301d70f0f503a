"""Recompute ratios.json with R: python -m tests.reference.make_ratios"""

import subprocess
import tempfile
from pathlib import Path

from tests.support.runs import people

if __name__ == "__main__":
    here = Path(__file__).parent
    with tempfile.TemporaryDirectory() as folder:
        people().to_csv(main := Path(folder, "main.csv"), index=False)
        subprocess.run(["Rscript", here / "ratios.R", main, here / "ratios.json"], check=True)
