"""Small counts along a model's ranking of the rows. Groups, thresholds and curves each cut it in their own places."""

import itertools
from collections.abc import Iterator, Sequence

from reportgen.formats import is_absent
from reportgen.results.metrics import own_link
from reportgen.results.privacy import measures
from reportgen.results.privacy.hiding import hide, hide_all, outcome_counts, remove, thin
from reportgen.results.results import Results
from reportgen.results.untyped import OldRow, OldRows
from reportgen.stats.small_cells import Cut, Ledger, to_hide

_GROUPS = ("calibration_groups", "hosmer_lemeshow_groups", "lift", "binned_residuals")
_THRESHOLDS = ("classification", "net_benefit")
_HISTOGRAMS = ("risk_histogram", "log_odds_histogram")
_CURVES = ("roc_curve", "cap_curve", "decision_curve")
RANKED_TABLES = (*_GROUPS, *_THRESHOLDS, *_HISTOGRAMS, *_CURVES)
_LONGEST_SCALE = 40  # distinct risks
_SHORTEST_RUN = 3  # hidden grades


def _counts(row: OldRow) -> Cut:
    return round(row["events"]), round(row["rows"] - row["events"])


def _cuts(riskiest_first: Sequence[OldRow]) -> list[Cut]:
    """Before the first group, and after each."""
    return list(
        itertools.accumulate(map(_counts, riskiest_first), lambda a, b: (a[0] + b[0], a[1] + b[1]), initial=(0, 0))
    )


def _hide_groups(riskiest_first: Sequence[OldRow], ledger: Ledger) -> None:
    for row, ends in zip(riskiest_first, itertools.pairwise(_cuts(riskiest_first)), strict=True):
        if not ledger.allows(*ends):
            hide_all(row)


def _close_around_small_groups(riskiest_first: Sequence[OldRow], ledger: Ledger, least: int) -> None:
    """Between only two hidden grades, even rounded measures tell how the events are shared. So a third joins them."""
    cuts = _cuts(riskiest_first)
    trial = Ledger(cuts[-1], least)
    shown = [trial.allows(*ends) for ends in itertools.pairwise(cuts)]
    for is_shown, run in itertools.groupby(range(len(shown)), key=shown.__getitem__):
        if is_shown:
            continue
        places = list(run)
        start, end = places[0], places[-1] + 1
        while end - start < min(_SHORTEST_RUN, len(shown)):
            if end < len(shown):  # a safer grade has fewer events, so less is lost with it
                end += 1
            else:
                start -= 1
        ledger.close(cuts[start], cuts[end])


def has_given_risks(results: Results) -> bool:
    """Whether the primary model is only a column of risks or points, so that no model.json needs its bins."""
    return results["models"].where(model="primary")[0]["kind"] in ("predictions", "score")


def _hide_named_grades(riskiest_first: Sequence[OldRow], ledger: Ledger, least: int) -> None:
    """As the levels of any column are hidden. Then no other table may cut between the hidden ones."""
    cuts = _cuts(riskiest_first)
    hidden = to_hide(outcome_counts(riskiest_first[::-1]), least)[::-1].nonzero()[0].tolist()
    if hidden:
        ledger.close(cuts[hidden[0]], cuts[hidden[-1] + 1])
    for cut in cuts:
        ledger.allows(cut)
    for index in hidden:
        hide_all(riskiest_first[index])


def _grades(results: Results, key: OldRow) -> list[OldRow]:
    """Riskiest first."""
    return [row for row in results["grades"].where(**key) if row["grade"] != "(all)"][::-1]


def _hide_grades(results: Results, key: OldRow, ledger: Ledger, least: int) -> None:
    scale = results["rating_scale"].first(**key)
    grades = _grades(results, key)
    if scale is None:
        return
    if outcome_counts(grades)[0].min() < least:
        hide(scale, "variation", "herfindahl")
    # Neighbours hide each other best, because no measure of the whole sample tells them apart well.
    # But a saved model's bins hide a column's smallest levels, and its grades must then agree with those.
    if scale["source"] == "column" and not has_given_risks(results):
        _hide_named_grades(grades, ledger, least)
    else:
        _hide_groups(grades, ledger)


def _merge_bars(bars: OldRows, ledger: Ledger) -> None:
    """Neighbours are joined until the bar may be shown. `bins` says how many it now spans."""
    joined = None
    for bar, cut in zip(bars[::-1], _cuts(bars[::-1])[1:], strict=True):
        if joined is not None:
            for key in ("rows", "events", "share_of_events", "share_of_others", "bins"):
                bar[key] += joined[key]
            bar["to"] = joined["to"]
            hide_all(joined)
        joined = None if ledger.allows(cut) else bar


def _curve_cuts(results: Results, key: OldRow, whole: Cut) -> Iterator[tuple[OldRow, Cut]]:
    events, others = whole
    for point in results["roc_curve"].where(**key):
        yield point, (round(point["y"] * events), round(point["x"] * others))
    for point in results["cap_curve"].where(**key):
        rate = results["samples"].where(sample=key["sample"])[0]["population_rate"]
        share_of_others = (point["x"] - rate * point["y"]) / (1 - rate)
        yield point, (round(point["y"] * events), round(share_of_others * others))
    for point in results["decision_curve"].where(**key):
        yield point, _counts(point)


def _hide_ranking(results: Results, evaluation: OldRow, least: int) -> None:
    """The tables that matter most to a reader come first, and so lose least."""
    key = {"model": evaluation["model"], "sample": evaluation["sample"]}
    ledger = Ledger(_counts(evaluation), least)
    few_risks = evaluation["few_risks"] or 0 < len(results["roc_curve"].where(**key)) <= _LONGEST_SCALE + 1
    small_group = any(row["rows"] < least for table in _GROUPS for row in results[table].where(**key))
    if few_risks and has_given_risks(results):
        groups = _grades(results, key) or results["calibration_groups"].where(**key)[::-1]
        _close_around_small_groups(groups, ledger, least)
    _hide_grades(results, key, ledger, least)
    _hide_groups(results["calibration_groups"].where(**key)[::-1], ledger)
    for table in _THRESHOLDS:
        for row in results[table].where(**key):
            if not ledger.allows(_counts(row)):
                hide_all(row)
    _hide_groups(results["hosmer_lemeshow_groups"].where(**key)[::-1], ledger)
    _hide_groups(results["lift"].where(**key), ledger)
    _hide_groups(results["binned_residuals"].where(**key)[::-1], ledger)
    for table in _HISTOGRAMS:
        _merge_bars(results[table].where(**key), ledger)
    for point, cut in _curve_cuts(results, key, _counts(evaluation)):
        if not ledger.allows(cut):
            hide_all(point)
    if results["calibration_groups"].where(**key, withheld=True):
        for row in results["hosmer_lemeshow"].where(**key):
            hide(row, "largest_gap")
    hides_a_cut = any(results[table].where(**key, withheld=True) for table in (*_GROUPS, "roc_curve"))
    solvable = few_risks and hides_a_cut
    if solvable:  # the smooth curve passes close to each observed rate
        remove(results, "calibration_curve", **key)
        measures.hide_sharp(results, key)
    hides_a_grade = results["grades"].where(**key, withheld=True) and results["rating_scale"].where(**key, scale=True)
    if solvable or hides_a_grade or small_group:
        measures.hide_expected_counts(results, key)
        evaluation["rounded"] = True


def hide_cuts(results: Results, least: int) -> None:
    for model in results["models"].column("model"):
        for evaluation in own_link(results, "evaluations", model):
            if not is_absent(evaluation["rows"]):
                _hide_ranking(results, evaluation, least)
    for table in (*_HISTOGRAMS, *_CURVES):
        thin(results, table)
