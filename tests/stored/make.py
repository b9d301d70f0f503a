"""Write the files under 0.1.0/ with that release, from simulated data.

pip install reportgen==0.1.0; python make.py
"""

import importlib.metadata
import json
import os
import shutil
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import reportgen

VERSION = "0.1.0"
TARGET = Path(__file__).resolve().parent / VERSION
BARE = {"profile": "custom", "data": {"path": "people.csv"}}


def people(n_rows=300):
    random = np.random.default_rng(1)
    age = random.uniform(20, 80, n_rows).round()
    dose = random.lognormal(size=n_rows).round(2) + 0.01
    plan = random.choice(["basic", "plus", "none"], n_rows)
    risk = 1 / (1 + np.exp(-(age - 55) / 15 - 0.5 * np.log(dose) + (plan == "plus")))
    grade = pd.cut(risk, [0, 0.2, 0.5, 1], labels=["A", "B", "C"]).astype(str)
    columns = {
        "y": (random.random(n_rows) < risk).astype(int),
        "age": age,
        "dose": dose,
        "plan": plan,
        "income": np.where(random.random(n_rows) < 0.1, np.nan, random.normal(50, 10, n_rows).round()),
        "visits": random.choice([0, 1, 2, 3, -9], n_rows),
        "weight": (60 + age / 5 + random.normal(0, 8, n_rows)).round(),
        "pd": (risk * 0.7).round(3),
        "grade": np.where(random.random(n_rows) < 0.1, None, grade),
        "previous": np.roll(grade, 1),
        "year": random.choice([2024, 2025], n_rows),
    }
    frame = pd.DataFrame(columns)
    return frame.assign(died=frame.y.map({0: "alive", 1: "dead"}))


def small_for(formula, method):
    return {"outcome": {"below_quantile": {"formula": formula, "quantile": 0.2, "method": method}}}


MODELS = {
    "splines": {"model": {"formula": "y ~ ns(age, df = 3) + poly(dose, 2) + bs(weight, df = 4)", "links": "probit"}},
    "factors": {
        "data": {"path": "people.csv", "categorical": {"plan": {"reference": "plus"}}, "labels": {"plan": "Plan"}},
        "outcome": {"event": "dead"},
        "model": {"formula": "died ~ plan * scale(age) + factor(year) + offset(log(dose))"},
    },
    "imputation": {
        "data": {
            "path": "people.csv",
            "missing_values": {"visits": [-9]},
            "impute": {"income": "median", "visits": 0, "grade": "level"},
            "population_rate": 0.1,
        },
        "model": {"formula": "y ~ income + visits + grade"},
    },
    "derived": {
        "data": {"path": "people.csv", "numeric": ["age"], "derive": {"z": "scale(age)", "high": "dose > 1 & z > 0"}},
        "model": {"formula": "y ~ z + high"},
    },
    "quantile": {**small_for("weight ~ ns(age, df = 2)", "residual"), "model": {"formula": "small ~ dose"}},
    "strata": {**small_for("weight ~ plan", "stratified"), "model": {"formula": "small ~ age"}},
}
LATER = {"later": {"where": "year == 2025"}}
# Between them, these and the history have every table of the release.
RESULTS = {
    "fitted": {
        "profile": "clinical",
        "data": {"path": "people.csv", "impute": {"income": "median"}, "missing_values": {"dose": [1.01]}},
        "model": {"formula": "y ~ ns(age, df = 2) + log(dose) + plan + income", "links": ["logit", "probit"]},
        "challengers": {"lean": {"formula": "y ~ log(dose)"}},
        "samples": LATER,
        "diagnostics": {
            "bootstrap": {"resamples": 20},
            "cross_validation": False,
            "effects": {"contrasts": {"Older": {"of": {"age": 70}, "against": {"age": 40}}}},
            "hosmer_lemeshow": {"g": [5]},
            "subgroups": {"by": "plan"},
        },
        "acceptance": [
            {"metric": "auc", "min": 0.9},
            {"metric": "auc", "warn_min": 0.95},
            {"metric": "hosmer_lemeshow", "g": 5, "min": 0.05},
            {"metric": "psi", "max": 0.1},
        ],
        "document": {"limitations": "The AUC is [[auc sample=later]]."},
    },
    "selected": {
        **small_for("weight ~ age", "residual"),
        "model": {"formula": "small ~ age + dose", "select": "backward", "keep": "age"},
        "diagnostics": {"bootstrap": {"resamples": 20}, "cross_validation": {"folds": 3}},
    },
    "stratified": MODELS["strata"],
    "penalised": {"model": {"formula": "y ~ age + dose", "penalty": "lasso"}},
    "saved": {"model": {"coefficients": "derived.json"}, "diagnostics": {"stability": True}},
}
GRADED = {
    "model": {"formula": "y ~ age + log(dose)"},
    "diagnostics": {"gains": True, "coefficients": True, "grades": {"column": "grade", "previous": "previous"}},
    "acceptance": [{"metric": "p_jeffreys", "min": 0.9}, {"metric": "auc", "min": 0.95}],
    "history": "history",
}


def files(spec):
    return reportgen.run(BARE | spec, jobs=1).files("json")


def write(name, content):
    path = TARGET / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


def main():
    assert importlib.metadata.version("reportgen") == VERSION
    people().to_csv("people.csv", index=False)
    write("people.csv", Path("people.csv").read_bytes())
    risks = {}
    for name, spec in MODELS.items():
        report = reportgen.run(BARE | spec, jobs=1)
        write(f"models/{name}.json", report.files("json")["model.json"])
        risks[name] = {"events": int(report.tables["samples"].events[0]), "risks": report.risks()[:20].tolist()}
    write("expected.json", json.dumps(risks, indent=1).encode())
    shutil.copy(TARGET / "models/derived.json", "derived.json")
    for name, spec in RESULTS.items():
        write(f"results/{name}.json", files(spec)["results.json"])
    for year in (2024, 2025):
        own = {"data": {"path": "people.csv", "filter": f"year == {year}"}, "period": str(year)}
        if year == 2024:  # so that a finding is opened in the next
            own["acceptance"] = GRADED["acceptance"][:1]
        reportgen.run(BARE | GRADED | own, jobs=1).write("report", "json")
        write(f"history/{year}.json", Path(f"history/{year}.json").read_bytes())


if __name__ == "__main__":
    os.environ["SOURCE_DATE_EPOCH"] = "1767225600"
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        main()
