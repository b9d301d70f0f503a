"""reportgen against R Markdown on the same reports: python -m benchmarks.peers FOLDER [WORKLOAD...]

FOLDER holds each workload as a spec, a `run` script that makes it with R Markdown, and make_portfolio.py.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.timing import REPORTGEN, in_turns, row

TURNS = {"health": 7, "births": 5, "bootstrap": 5, "portfolio": 1}

if __name__ == "__main__":
    peers = Path(sys.argv[1]).resolve()
    row("Workload", "R Markdown", "reportgen", "Ratio")
    with tempfile.TemporaryDirectory() as scratch:
        for name in sys.argv[2:] or TURNS:
            theirs = [peers / "run", name, Path(scratch, "r")]
            ours = [*REPORTGEN, "run", peers / f"{name}.yaml", "-q", "-o", Path(scratch, name)]
            if name == "portfolio":
                data = f"{scratch}/portfolio.csv"
                subprocess.run([sys.executable, peers / "make_portfolio.py", data], check=True)
                theirs.append(data)
                ours += ["--set", f"data.path={data}"]
            their_cost, our_cost = in_turns([theirs, ours], TURNS[name])
            costs = [f"{cost.seconds:.1f} s, {cost.gigabytes:.2f} GB" for cost in (their_cost, our_cost)]
            row(name, *costs, f"{their_cost.seconds / our_cost.seconds:.1f}×")
