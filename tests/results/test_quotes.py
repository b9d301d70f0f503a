"""A number that the author quotes is that of the model, link, sample and row that the quote names."""

from functools import cache

import pytest
import statsmodels.api as sm

from tests.support.by_hand import bins, glm, shift
from tests.support.reading_back import printed
from tests.support.runs import refusal
from tests.support.stored import Run
from tests.support.studies import FORMULAS, LATER, MAIN, fitted, risks, with_later

QUOTES = {
    "auc": lambda: risks("later").value("auc"),
    "auc model=rival": lambda: risks("later", "rival").value("auc"),
    "auc model=rival sample=main": lambda: risks("main", "rival").value("auc"),
    "auc.high model=rival": lambda: risks("later", "rival").auc[2],
    "brier model=rival sample=cross_validated": lambda: risks("cross_validated", "rival").value("brier"),
    "hosmer_lemeshow": lambda: risks("later").hosmer_lemeshow(10, spent=0)["p_value"],
    "hosmer_lemeshow g=6 model=rival": lambda: risks("later", "rival").hosmer_lemeshow(6, spent=0)["p_value"],
    "psi variable=age": lambda: shift(bins(MAIN.age, MAIN.age), bins(LATER.age, MAIN.age)).part.sum(),
    "coefficients.estimate name=smoker": lambda: fitted().params["smoker"],
    "coefficients.estimate name=smoker model=rival": lambda: fitted("rival").params["smoker"],
    "coefficients.estimate name=smoker link=probit": lambda: probit("primary").params["smoker"],
    "coefficients.estimate name=smoker link=probit model=rival": lambda: probit("rival").params["smoker"],
    "subgroups.events sample=later level='north'": lambda: LATER.y[LATER.area == "north"].sum(),
}


def probit(model):
    return glm(FORMULAS[model], MAIN, sm.families.links.Probit())


@cache
def quoting():
    models = {name: {"formula": formula, "links": ["logit", "probit"]} for name, formula in FORMULAS.items()}
    return Run(
        with_later(),
        model=models["primary"],
        challengers={"rival": models["rival"]},
        samples={"later": {"where": "later == 1"}},
        diagnostics={
            "cross_validation": {"fold_column": "fold"},
            "hosmer_lemeshow": {"g": [6, 10]},
            "subgroups": {"by": "area"},
            **dict.fromkeys(["coefficients", "discrimination", "calibration", "stability"], True),
        },
        document={"opinion": "; ".join(f"[[{reference}]]" for reference in QUOTES)},
    )


@pytest.mark.parametrize("reference", QUOTES)
def test_a_quote_gives_the_number_that_it_names(reference):
    expected = float(QUOTES[reference]())
    quoting().holds("quotes", {"value": expected}, reference=reference, tolerance=1e-5)
    written = dict(zip(QUOTES, quoting().page["opinion"].text.split("; "), strict=True))
    assert written[reference] == printed(expected)


@pytest.mark.parametrize("reference", ["auc model=absent", "auc sample=absent", "fit.aic model=absent"])
def test_a_quote_of_something_absent_never_falls_back_on_another_number(reference):
    problem = refusal(diagnostics={"discrimination": True}, document={"opinion": f"[[{reference}]]"})
    assert f"Cannot quote [[{reference}]]" in problem
