"""`min_cell` changes no conclusion, and no count that it withholds can be worked out from a run's files."""

import dataclasses
import io
import json
import math
import re
import zipfile
from functools import cache

import numpy as np
import pandas as pd
import pytest

import reportgen
from reportgen.pipeline import computing
from reportgen.stats.small_cells import blurred, to_hide
from tests.support.reading_back import Page
from tests.support.runs import people, refusal, rows_of, run

LEAST = 11
PDS = {"A": 0.002, "B": 0.01, "C": 0.04, "D": 0.1, "E": 0.25}


def loans():
    """Grade A has nine defaults, far too many. Four loans have no PD, and six moved down from A to D."""
    defaults = {"A": 9, "B": 14, "C": 40, "D": 100, "E": 250}
    frame = pd.DataFrame([(g, int(i < defaults[g])) for g in PDS for i in range(1000)], columns=["grade", "y"])
    frame = frame.assign(pd=frame.grade.map(PDS), before=frame.grade)
    frame.loc[3500:3505, "before"] = "A"
    frame.loc[2900:2950, "before"] = "B"
    frame.loc[4900:4903, "pd"] = np.nan
    spec = {
        "profile": "credit",
        "outcome": {"column": "y"},
        "model": {"predictions": "pd"},
        "diagnostics": {
            "grades": {"column": "grade", "previous": "before"},
            "subgroups": {"by": "grade", "min_events": 5},
            "decision_curve": {"thresholds": [0.005, 0.02, 0.2]},
        },
        "acceptance": [{"metric": "p_jeffreys", "min": 0.01}, {"metric": "auc", "min": 0.7}],
    }
    return spec, frame


def patients(seed):
    """A rare plan, a few gaps, and a sample with very few events."""
    frame = people(1200, seed)
    frame.loc[frame.query("y == 1 & fold > 1").index[:3], "plan"] = "Trial"
    frame.loc[frame.query("y == 0 & fold > 1").index[:4], "plan"] = "Trial"
    frame.loc[frame.query("fold > 1").index[-5:], "dose"] = np.nan
    frame["part"] = np.where(frame.fold > 1, "main", np.where(frame.age < 30, "young", "later"))
    spec = {
        "profile": "credit",
        "model": {"formula": "y ~ age + dose + smoker + plan"},
        "samples": {name: {"where": f'part == "{name}"'} for name in ("later", "young")},
        "diagnostics": {
            "subgroups": {"by": ["plan", "area"]},
            "decision_curve": True,
            **dict.fromkeys(("cross_validation", "specification", "replication", "effects"), False),
        },
        "acceptance": [{"metric": "auc", "min": 0.5}, {"metric": "psi", "max": 0.25}],
    }
    return spec, frame


STUDIES = {"loans": loans, "patients 1": lambda: patients(1), "patients 2": lambda: patients(2)}
EACH_STUDY = pytest.mark.parametrize("name", STUDIES)


@cache
def report(name, least=LEAST):
    spec, frame = STUDIES[name]()
    made = reportgen.run(spec | {"document": {"min_cell": least}}, frame, jobs=1)
    assert not made.crashed
    return made


def stored(made):
    files = made.files("json")
    return json.loads(files["results.json"]), json.loads(files["model.json"])


class Counts:
    """Each count in the full results, as the set of the frame's rows that it counts."""

    def __init__(self, name):
        self.frame, self.full = STUDIES[name]()[1], report(name, 0)
        self.y = self.frame.y.to_numpy(float)
        self.samples = rows_of(self.full, "samples").column("sample")

    def analysed(self, sample):
        return self.frame.index.isin(self.full.risks(sample).index).astype(float)

    def eligible(self, sample):
        return (self.frame.get("part", pd.Series("main", self.frame.index)) == sample).to_numpy(float)

    def top(self, sample, count):
        riskiest = self.full.risks(sample).sort_values(ascending=False, kind="stable").index[: round(count)]
        return self.frame.index.isin(riskiest).astype(float)

    def level(self, column, level):
        return (self.frame[column].astype(str) == level).to_numpy(float)

    def with_outcomes(self, rows):
        return [rows, rows * self.y, rows * (1 - self.y)]

    def of_groups(self, table, sample):
        rows = rows_of(self.full, table).where(sample=sample)
        riskiest_first = rows if table == "lift" else rows[::-1]
        ends = np.cumsum([0, *(row["rows"] for row in riskiest_first)])
        sets = [self.top(sample, end) - self.top(sample, start) for start, end in zip(ends, ends[1:], strict=False)]  # noqa: RUF007
        return sets if table == "lift" else sets[::-1]

    def cells(self, tables):
        """Each cell's rows, and whether the files show it."""
        for sample in self.samples:
            analysed = self.analysed(sample)
            for table in ("calibration_groups", "hosmer_lemeshow_groups", "lift", "binned_residuals", "grades"):
                shown = [
                    row for row in tables.get(table, []) if row["sample"] == sample and row.get("grade") != "(all)"
                ]
                for place, rows in enumerate(
                    self.of_groups(table, sample) if table != "grades" else self.grades(sample)
                ):
                    yield from (
                        (part, bool(shown) and shown[place]["events"] is not None) for part in self.with_outcomes(rows)
                    )
            for row in [*tables.get("descriptives", []), *tables["subgroups"]]:
                if row["level"] and row.get("sample", "main") == sample:
                    rows = analysed * self.level(row["variable"], row["level"])
                    yield from ((part, row["events"] is not None) for part in self.with_outcomes(rows))
            (own,) = [row for row in tables["samples"] if row["sample"] == sample]
            yield analysed, own["rows"] is not None
            yield from ((part, own["events"] is not None) for part in self.with_outcomes(analysed)[1:])
            yield from self.curves(tables, sample, own)
        yield from self.flow(tables)
        for row in tables.get("migration", []):
            rows = self.analysed("main") * self.level("before", row["previous"])
            yield rows * self.level("grade", row["grade"]), row["rows"] is not None
            yield rows, row["share"] is not None
        for row in (row for row in tables.get("stability_bins", []) if row["variable"] in ("plan", "smoker")):
            yield self.eligible(row["sample"]) * self.level(row["variable"], row["level"]), row["rows"] is not None
            yield self.eligible("main") * self.level(row["variable"], row["level"]), row["records"] is not None

    def grades(self, sample):
        rows = rows_of(self.full, "grades").where(sample=sample)[:-1]
        ends = np.cumsum([0, *(row["rows"] for row in rows[::-1])])
        return [self.top(sample, ends[i + 1]) - self.top(sample, ends[i]) for i in range(len(rows))][::-1]

    def curves(self, tables, sample, own):
        def points(table):
            return [row for row in tables.get(table, []) if row["sample"] == sample]

        tops = [row["rows"] for name in ("classification", "net_benefit", "decision_curve") for row in points(name)]
        tops += [row["y"] * own["events"] + row["x"] * (own["rows"] - own["events"]) for row in points("roc_curve")]
        tops += [row["x"] * own["rows"] for row in points("cap_curve")]
        tops += [row["share"] * own["rows"] for row in points("lift") if row["share"]]
        tops += list(np.cumsum([row["rows"] for row in points("risk_histogram")][::-1]))
        for top in {round(top) for top in tops if top is not None}:
            yield from ((part, True) for part in self.with_outcomes(self.top(sample, top)))

    def flow(self, tables):
        for row in tables["flow"]:
            eligible = self.eligible(row["sample"])
            rows = {
                "source": np.ones(len(eligible)) if row["sample"] == "main" else eligible,
                "sample": self.eligible(row["subject"]),
                "analysed": self.analysed(row["sample"]),
            }
            yield rows.get(row["reason"], eligible - rows["analysed"]), row["rows"] is not None


def recoverable(counts, tables):
    """The small counts that are sums and differences of the counts on show."""
    cells = list(counts.cells(tables))
    shown = np.unique([rows for rows, visible in cells if visible], axis=0).T
    small = np.array([rows for rows, _ in cells if 0 < rows.sum() < LEAST]).T
    assert small.size
    basis, strength, _ = np.linalg.svd(shown, full_matrices=False)
    basis = basis[:, strength > 1e-8]
    rest = small - basis @ (basis.T @ small)
    return small.sum(axis=0)[np.abs(rest).max(axis=0) < 1e-6].tolist()


@EACH_STUDY
def test_no_sum_or_difference_gives_a_small_count_back(name):
    counts = Counts(name)
    assert recoverable(counts, stored(report(name, 0))[0]["tables"])  # the attack works where nothing is withheld
    assert recoverable(counts, stored(report(name))[0]["tables"]) == []


@EACH_STUDY
def test_no_conclusion_changes(name):
    def conclusions(made):
        keys = ("rule", "model", "sample", "subject", "status")
        findings = {tuple(row[key] for key in keys) for row in made.findings if row["rule"] != "sample_withheld"}
        return made.verdict, findings, rows_of(made, "acceptance").column("status")

    assert conclusions(report(name)) == conclusions(report(name, 0))


@EACH_STUDY
def test_no_small_count_is_in_any_table(name):
    for rows in stored(report(name))[0]["tables"].values():
        for row in rows:
            counts = [row.get(key) for key in ("rows", "events", "records", "missing", "missed", "with_outcome")]
            if None not in counts[:2]:
                counts.append(counts[0] - counts[1])
            assert not [count for count in counts if count and count < LEAST], row


def test_a_withheld_grade_keeps_its_conclusion_and_loses_its_numbers():
    grade = rows_of(report("loans", 0), "grades").first(grade="A")
    files = report("loans").files("html,json,docx,xlsx")
    page = Page.of(report("loans"))
    assert "too low in 1 of the 5 grades (A)" in page["grades"].lead
    assert page.table("Back-testing").row("A")[1:] == ["—", "—", "0.20%", "—", "—", "—"]
    assert page.table("Every acceptance").row("Jeffreys p, grade A")[2:] == ["—", "At least 0.01", "Fail"]
    texts = [files["report.html"], files["results.json"]]
    for name in ("report.docx", "tables.xlsx"):
        archive = zipfile.ZipFile(io.BytesIO(files[name]))
        texts += [archive.read(member) for member in archive.namelist() if member.endswith(".xml")]
    for secret in (f"{grade['p_jeffreys']:.12f}"[:10], f"{grade['high']:.12f}"[:10], "0.90%"):
        assert secret.encode() in b"".join(report("loans", 0).files("html,json").values())
        assert not any(secret.encode() in text for text in texts)


def test_no_finding_repeats_a_withheld_number():
    about_a = [row for row in report("loans").findings if str(row["subject"]).endswith("A")]
    assert {row["rule"] for row in about_a} == {"acceptance", "grade_underestimated", "subgroup_calibration"}
    for finding in about_a:
        assert "withheld" in finding["message"]
        assert not re.search(r"\d", finding["message"].replace("at least 0.01", ""))
    assert [
        row["value"]
        for row in json.loads(report("loans").files("json")["results.json"])["findings"]
        if str(row["subject"]).endswith("A")
    ] == [None] * 3


def test_the_rows_read_are_withheld_where_few_left():
    assert b"Of 5,000 rows" in report("loans", 0).files("html")["report.html"]
    page = report("loans").files("html")["report.html"]
    assert b"4,996 rows" in page
    assert not re.search(rb"\b5,?000\b", page)


def test_the_saved_model_is_the_same_whatever_a_small_level_holds():
    def baseline(on_trial):
        frame = people().assign(
            plan=lambda f: f.plan.mask(f.index.isin(f.query("plan == 'Plus'").index[:on_trial]), "Trial")
        )
        return stored(run(frame, "y ~ plan", {"penalty": "firth"}, document={"min_cell": LEAST}))[1]["baseline"]

    first, second = baseline(2), baseline(9)
    assert first["distributions"]["plan"] == second["distributions"]["plan"]
    assert sum(first["distributions"]["plan"]["counts"]) == first["rows"] == 600


def test_the_saved_model_does_not_count_the_few_rows_that_left():
    baseline = stored(report("patients 1"))[1]["baseline"]
    assert sum(baseline["distributions"]["smoker"]["counts"]) == baseline["rows"]
    assert (
        sum(stored(report("patients 1", 0))[1]["baseline"]["distributions"]["smoker"]["counts"]) == baseline["rows"] + 5
    )


def test_an_index_stays_only_where_a_hidden_bin_cannot_be_read_from_it():
    def psi(weight, least):
        frame = people().assign(n=weight)
        frame.loc[frame.query("fold == 1").index[0], ["plan", "n"]] = ["Trial", 3]
        spec = {"samples": {"later": {"where": "fold == 1"}}, "diagnostics": {"stability": True}}
        return rows_of(run(frame, data={"weights": "n"}, document={"min_cell": least}, **spec), "stability").first(
            variable="plan"
        )["psi"]

    assert math.isnan(psi(1, LEAST))
    assert psi(100_000, LEAST) == round(psi(100_000, 0), 3)


def test_a_scatter_plot_shows_no_small_cell_and_no_exact_count():
    spec = {"diagnostics": {"residuals": True}, "frame": people(5000)}
    full, cut = (run(**spec, document={"min_cell": least}).tables["residual_cloud"] for least in (0, LEAST))
    shown = full[full.rows >= LEAST].reset_index()
    assert (full.rows == 1).any()
    assert cut[["variable", "x", "y"]].equals(shown[["variable", "x", "y"]])
    assert cut.rows.isna().all()
    assert shown.rows.between(cut.at_least, 2 * cut.at_least).all()


def test_a_sample_with_very_few_events_is_judged_but_not_shown():
    made = report("patients 1")
    assert 0 < rows_of(report("patients 1", 0), "samples").first(sample="young")["events"] < LEAST
    assert not rows_of(made, "metrics").where(sample="young")
    assert rows_of(made, "acceptance").first(sample="young", metric="auc")["withheld"]
    values = [each["value"] for each in made.findings if (each["rule"], each["sample"]) == ("few_events", "young")]
    assert values == [None]


def test_a_challenger_that_scores_nearly_every_row_does_not_say_how_many():
    frame = people().assign(noise=lambda f: f.noise.mask(f.index < 3))
    spec = {"challengers": {"more": {"formula": "y ~ age + noise"}}, "diagnostics": {"comparison": True}}
    assert b"597" in run(frame, **spec).files("html")["report.html"]
    made = run(frame, **spec, document={"min_cell": LEAST})
    tables = stored(made)[0]["tables"]
    assert not [row for rows in tables.values() for row in rows if 597 in row.values()]
    assert [row["df_residual"] for row in tables["fit"]] == [594, None]
    assert "597" not in Page.of(made)["comparison"].text


def test_a_reading_note_without_a_count_is_no_trouble(project):
    people().assign(dose=lambda f: f.dose.astype(str) + "%").to_csv("percent.csv", index=False)
    page = Page.of(run(data={"path": "percent.csv"}, document={"min_cell": LEAST}))
    assert page.table("What was done").cell("dose", "Treatment").startswith("Percentages")


def test_counts_are_withheld_after_a_crash_too(monkeypatch):
    broken = [dataclasses.replace(s, compute=lambda *_: 1 / 0) if s.name == "grades" else s for s in computing.SECTIONS]
    monkeypatch.setattr(computing, "SECTIONS", broken)
    spec, frame = loans()
    made = reportgen.run(spec | {"document": {"min_cell": LEAST, "opinion": "[[p_jeffreys grade=B]]"}}, frame)
    assert (made.crashed, made.verdict) == (["grades"], "fail")
    assert rows_of(made, "subgroups").first(level="A")["withheld"]
    assert "(not available)" in Page.of(made)["opinion"].text


def test_a_main_sample_with_very_few_events_is_refused():
    assert "min_cell" in refusal(people(30), "y ~ age", document={"min_cell": LEAST})


@pytest.mark.parametrize("seed", range(20))
def test_hidden_cells_are_never_alone_or_small_together(seed):
    rng = np.random.default_rng(seed)
    events, others = rng.integers(0, 40, (2, 6))
    counts = np.array([events + others, events, others])
    hidden = to_hide(counts, LEAST)
    assert hidden[((counts > 0) & (counts < LEAST)).any(axis=0)].all()
    assert hidden.sum() != 1
    assert not any(0 < total < LEAST for total in counts[:, hidden].sum(axis=1))
    assert blurred(events.astype(float), LEAST).sum() == pytest.approx(events.sum())
