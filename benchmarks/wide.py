"""Inputs of other shapes and sizes, as whole processes: python -m benchmarks.wide [CASE...]"""

import json
import multiprocessing
import sys
import tempfile
from pathlib import Path

from benchmarks.timing import REPORTGEN, cost, in_turns, row

LINKS = ["logit", "probit", "cloglog", "loglog", "cauchit", "log", "identity"]
PERFORMANCE = {
    "coefficients": True,
    "term_tests": True,
    "hosmer_lemeshow": True,
    "discrimination": True,
    "calibration": True,
}
CORE = {"profile": "custom", "diagnostics": PERFORMANCE | {"cross_validation": True}}
MILLION = {"rows": 1_000_000, "numbers": 13, "levels": (9, 6, 4)}
SURVEY = {"cluster": "unit", "strata": "stratum", "sampling_weights": "weight"}
# The kind of file, its shape, and the spec. By default the formula is y ~ . and the profile is standard.
CASES = {
    "1m-standard": ("csv", MILLION, {}),
    "1m-parquet": ("parquet", MILLION, CORE),
    "10m-parquet": ("parquet", MILLION | {"rows": 10_000_000}, CORE),
    "1m-clustered": ("parquet", MILLION | {"clusters": 200_000}, CORE | {"data": {"cluster": "unit"}}),
    "1m-survey": ("parquet", MILLION | {"clusters": 2_000, "strata": 100}, CORE | {"data": SURVEY}),
    "500-coefficients": ("parquet", {"rows": 20_000, "numbers": 499}, {}),
    "300-levels": ("csv", {"rows": 100_000, "numbers": 5, "levels": (300,)}, {}),
    "60-candidates": ("csv", {"rows": 10_000, "numbers": 60}, {"model": {"select": "both"}}),
    "rare-events": ("csv", {"rows": 500_000, "numbers": 10, "intercept": -7.1}, {}),
    "20-risks-in-5m": ("parquet", {"rows": 5_000_000, "numbers": 0, "levels": (5, 4)}, {}),
    "200mb-stata": ("dta", {"rows": 500_000, "numbers": 50}, {"model": {"formula": "y ~ x0 + x1 + x2 + x3 + x4 + x5"}}),
    "100k-workbook": ("xlsx", {"rows": 100_000, "numbers": 8, "levels": (5,)}, {}),
    "every-link": ("csv", {"rows": 100_000, "numbers": 10, "levels": (5,)}, {"model": {"links": LINKS}}),
    "lasso-in-folds": ("csv", {"rows": 10_000, "numbers": 40, "levels": (10,)}, {"model": {"penalty": "lasso"}}),
    "every-format": ("csv", {"rows": 5_000, "numbers": 8, "levels": (5,)}, {"profile": "credit"}),
}


def make(path, rows, numbers, levels=(), intercept=-2.5, clusters=0, strata=0):
    import numpy as np
    import pandas as pd

    rng = np.random.default_rng(5)
    frame = pd.DataFrame({f"x{i}": rng.normal(size=rows).round(4) for i in range(numbers)}, index=range(rows))
    eta = intercept + sum(0.5 * (-0.75) ** i * frame[name] for i, name in enumerate(frame))
    for i, count in enumerate(levels):
        codes = rng.integers(count, size=rows)
        frame[f"g{i}"] = pd.Categorical.from_codes(codes, [f"level {k}" for k in range(count)])
        eta = eta + rng.normal(scale=0.25, size=count)[codes]
    frame["y"] = rng.binomial(1, 1 / (1 + np.exp(-eta)))
    if clusters:
        frame["unit"] = rng.integers(clusters, size=rows)
    if strata:
        frame["stratum"] = frame["unit"] % strata
        frame["weight"] = rng.lognormal(5, 0.5, rows)
    writers = {".csv": frame.to_csv, ".parquet": frame.to_parquet, ".xlsx": frame.to_excel}
    if path.suffix == ".dta":
        frame.to_stata(path, write_index=False)
    else:
        writers[path.suffix](path, index=False)


def prepare(folder, name, suffix, shape, spec):
    # In a process of its own, because a child's peak memory starts at its parent's.
    maker = multiprocessing.Process(target=make, args=(folder / f"{name}.{suffix}",), kwargs=shape)
    maker.start()
    maker.join()
    path = folder / f"{name}.yaml"
    data = {"path": f"{name}.{suffix}", **spec.get("data", {})}
    model = {"formula": "y ~ .", **spec.get("model", {})}
    path.write_text(json.dumps({**spec, "data": data, "model": model}))
    return path


def start_up(folder):
    small = prepare(folder, "small", "csv", {"rows": 1_000, "numbers": 4, "levels": (3,)}, CORE)
    for command, spent in zip(
        ("--help", "check"), in_turns([[*REPORTGEN, "--help"], [*REPORTGEN, "check", small]], 7), strict=True
    ):
        row(command, f"{spent.seconds:.2f} s")
    specs = [folder / f"copy{i}.yaml" for i in range(50)]
    for spec in specs:
        spec.write_text("extends: small.yaml")
    row(
        "50 runs",
        f"{sum(cost([*REPORTGEN, 'run', spec, '-q', '-o', folder / 'each']).seconds for spec in specs):.0f} s",
    )
    row("50 specs in one batch", f"{cost([*REPORTGEN, 'run', *specs, '-q', '-o', folder / 'batch']).seconds:.0f} s")


if __name__ == "__main__":
    row("Case", "Command line", "Peak memory", "From Python")
    for name in sys.argv[1:] or [*CASES, "start-up"]:
        with tempfile.TemporaryDirectory() as scratch:
            if name == "start-up":
                start_up(Path(scratch))
                continue
            spec = prepare(Path(scratch), name, *CASES[name])
            formats = "html,pdf,json"
            if name == "every-format":
                formats += ",docx,xlsx,brief,svg,png"
            command = cost([*REPORTGEN, "run", spec, "-q", "-o", f"{scratch}/out", "--format", formats])
            python = cost(
                [
                    sys.executable,
                    "-c",
                    f"import reportgen; reportgen.run({str(spec)!r}).write({scratch + '/python'!r}, {formats!r})",
                ]
            )
            row(name, f"{command.seconds:.1f} s", f"{command.gigabytes:.2f} GB", f"{python.seconds:.1f} s")
