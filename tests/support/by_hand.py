"""The statistics of docs/methods.md, from one row for each person, with pandas, SciPy, statsmodels and scikit-learn."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy import special, stats
from sklearn import metrics
from statsmodels.stats.proportion import proportion_confint

Z = stats.norm.ppf(0.975)


def glm(formula, frame, link=None, **options):
    return smf.glm(formula, frame, family=sm.families.Binomial(link)).fit(tol=1e-12, **options)


def logistic(y, columns, offset=None):
    return sm.GLM(y, columns, sm.families.Binomial(), offset=offset).fit(tol=1e-12)


def likelihood_ratio(small, large):
    statistic, df = small.deviance - large.deviance, round(small.df_resid - large.df_resid)
    return {"statistic": statistic, "df": df, "p_value": stats.chi2.sf(statistic, df)}


def wald(value, error):
    return value, value - Z * error, value + Z * error


def wilson(events, rows):
    return events / rows, *proportion_confint(events, rows, method="wilson")


def times_odds(risk, factor):
    return risk * factor / (1 - risk + risk * factor)


def quantile_groups(values, count):
    """From 1, closed on the right. The value at or just below each quantile serves as the cut."""
    values = np.round(np.asarray(values, dtype=float), 11)
    if len(set(values)) > count:
        cuts = np.sort(values)[(len(values) - 1) * np.arange(1, count) // count]
        values = np.searchsorted(cuts, values)
    return stats.rankdata(values, "dense").astype(int)


def natural_spline(x, knots):
    """With a constant. Hastie, Tibshirani and Friedman, The Elements of Statistical Learning, (5.4) and (5.5)."""
    x = np.asarray(x, dtype=float)
    d = [((x - knot).clip(0) ** 3 - (x - knots[-1]).clip(0) ** 3) / (knots[-1] - knot) for knot in knots[:-1]]
    return np.column_stack([np.ones(len(x)), x, *(each - d[-1] for each in d[:-1])])


def harrell_knots(x, count):
    outer = 0.1 if count == 3 else 0.05
    return np.quantile(x, np.linspace(outer, 1 - outer, count))


def central_grid(x):
    return np.linspace(*np.quantile(x, [0.005, 0.995]), 40)


def smooth(x, values):
    """By least squares on a spline with four knots, with robust limits."""
    knots, grid = harrell_knots(x, 4), central_grid(x)
    at = sm.OLS(values, natural_spline(x, knots)).fit(cov_type="HC1").get_prediction(natural_spline(grid, knots))
    y, low, high = wald(at.predicted_mean, at.se_mean)
    return pd.DataFrame({"x": grid, "y": y, "low": low, "high": high})


def cloud(x, y, cells):
    """The rows nearest to each point of an even grid over the data."""
    centres = [np.linspace(min(values), max(values), cells) for values in (x, y)]
    edges = [[line[0], *(line[1:] + line[:-1]) / 2, line[-1]] for line in centres]
    counts = np.histogram2d(x, y, edges)[0]
    across, up = np.nonzero(counts)
    return pd.DataFrame({"x": centres[0][across], "y": centres[1][up], "rows": counts[across, up]})


def histogram(y, values):
    """Thirty bins, closed on the right."""
    edges = np.linspace(min(values), max(values), 31)
    counts = pd.crosstab(pd.cut(values, edges, include_lowest=True, labels=False), y).reindex(range(30), fill_value=0)
    rows = {"from": edges[:-1], "to": edges[1:], "rows": counts.sum(axis=1), "events": counts[1], "bins": 1}
    shares = counts / counts.sum()
    return pd.DataFrame(rows | {"share_of_events": shares[1], "share_of_others": shares[0]})


def edges(bins):
    return [*bins["from"], bins["to"].iloc[-1]]


def bins(values, reference):
    """Numbers that stand for the bins of the stability index, and sort as those do."""
    known, new, missing = reference.dropna(), 1000, 1001
    if known.nunique() <= 10:
        found = values.map({level: place for place, level in enumerate(sorted(set(known)))}).fillna(new)
    else:
        deciles = known.quantile(np.arange(11) / 10).round(11)
        on_a_peak = values.isin(deciles[deciles.duplicated()])
        found = np.searchsorted(deciles.iloc[1:-1].unique(), values.round(11)) + on_a_peak / 2
    return found.mask(values.isna(), missing)


def shift(reference, other):
    """The rows in each bin, and its part of the index. An empty bin counts as half a row."""
    counts = pd.DataFrame({"records": reference.value_counts(), "rows": other.value_counts()}).fillna(0).sort_index()
    before, after = (counts.clip(lower=0.5) / counts.sum()).to_numpy().T
    shares = {"reference_share": counts.records / len(reference), "share": counts.rows / len(other)}
    return counts.assign(**shares, part=(after - before) * np.log(after / before))


@dataclass
class Risks:
    """Outcomes and risks. In undersampled data each non-event seen stands for `r` in the population."""

    y: np.ndarray
    p: np.ndarray
    r: float = 1

    def __post_init__(self):
        self.y = np.asarray(self.y)
        self.p = np.round(np.asarray(self.p, dtype=float), 13)
        self.weights = np.where(self.y == 1, 1, self.r)

    def __getitem__(self, rows):
        return Risks(self.y[rows], self.p[rows], self.r)

    @property
    def seen(self):
        """The risks among rows sampled as these were."""
        return times_odds(self.p, self.r)

    def mean(self, values):
        return np.average(values, weights=self.weights)

    def in_population(self, *rates):
        return tuple(times_odds(rate, 1 / self.r) for rate in rates)

    @cached_property
    def placements(self):
        pairs = (np.sign(self.p[self.y == 1, None] - self.p[self.y == 0]) + 1) / 2
        return pairs.mean(axis=1), pairs.mean(axis=0)

    @property
    def auc_error(self):
        return np.sqrt(sum(stats.sem(own) ** 2 for own in self.placements))

    @property
    def auc(self):
        return tuple(np.clip(wald(metrics.roc_auc_score(self.y, self.p), self.auc_error), 0, 1))

    @property
    def brier_with_limits(self):
        losses = (self.y - self.p) ** 2
        return wald(losses.mean(), stats.sem(losses))

    def auc_test(self, against):
        """DeLong's paired test."""
        gaps = [own - other for own, other in zip(self.placements, against.placements, strict=True)]
        error = np.sqrt(sum(stats.sem(gap) ** 2 for gap in gaps))
        difference, low, high = wald(self.auc[0] - against.auc[0], error)
        p_value = 2 * stats.norm.sf(abs(difference) / error)
        return {"rows": len(self.y), "difference": difference, "low": low, "high": high, "p_value": p_value}

    @property
    def observed_expected(self):
        # The delta method, from the log-odds of the rows seen to the log of the population's rate.
        error = (1 - self.mean(self.y)) / np.sqrt(len(self.y) * self.y.var())
        return tuple(np.exp(wald(np.log(self.mean(self.y) / self.mean(self.p)), error)))

    @cached_property
    def line(self):
        offset = np.full(len(self.y), np.log(self.r))
        return logistic(self.y, sm.add_constant(special.logit(self.p)), offset)

    @cached_property
    def _smooth(self):
        rarer, logits = min(np.bincount(self.y)), special.logit(self.p)
        knots = harrell_knots(logits, 3 + (rarer >= 100) + (rarer >= 1000))
        return logistic(self.y, natural_spline(logits, knots)), knots

    @cached_property
    def curve(self):
        (fit, knots), grid = self._smooth, central_grid(special.logit(self.p))
        at = fit.get_prediction(natural_spline(grid, knots))
        y, low, high = self.in_population(at.predicted_mean, *at.conf_int().T)
        return pd.DataFrame({"x": special.expit(grid), "y": y, "low": low, "high": high})

    @cached_property
    def ranking_metrics(self):
        ks = stats.ks_2samp(self.p[self.y == 1], self.p[self.y == 0], method="asymp").statistic
        return {"auc": self.auc, "gini": tuple(2 * np.array(self.auc) - 1), "ks": (ks,)}

    @cached_property
    def metrics(self):
        """Each measure's value, with its limits where it has any."""
        y, p = self.y, self.p
        large = logistic(y, np.ones(len(y)), special.logit(self.seen))
        (smoothed,) = self.in_population(self._smooth[0].fittedvalues)
        return self.ranking_metrics | {
            "brier": (metrics.brier_score_loss(y, p, sample_weight=self.weights),),
            "deviance_loss": (2 * metrics.log_loss(y, p, sample_weight=self.weights),),
            "pearson_loss": (self.mean((y - p) ** 2 / (p * (1 - p))),),
            "observed_expected": self.observed_expected,
            "calibration_in_the_large": wald(large.params[0], large.bse[0]),
            "calibration_slope": wald(self.line.params[1], self.line.bse[1]),
            "ici": (self.mean(abs(smoothed - p)),),
        }

    def value(self, metric):
        return self.metrics[metric][0]

    @property
    def roc(self):
        return metrics.roc_curve(self.y, self.p, drop_intermediate=False)[:2]

    @property
    def cap(self):
        people = pd.DataFrame({"rows": self.weights, "events": self.y}).groupby(-self.p).sum()
        return tuple(np.append(0, people[name].cumsum() / people[name].sum()) for name in ("rows", "events"))

    def summary(self):
        """Of a group or a grade."""
        rows, events = len(self.y), self.y.sum()
        observed, low, high = self.in_population(*wilson(events, rows))
        counts = {"rows": rows, "events": events, "expected": self.seen.sum()}
        risks = {"predicted": self.mean(self.p), "lowest": self.p.min(), "highest": self.p.max()}
        return counts | risks | {"observed": observed, "low": low, "high": high}

    def groups(self, count):
        group = quantile_groups(self.p, count)
        return pd.DataFrame({"group": each, **self[group == each].summary()} for each in np.unique(group))

    def calibration_groups(self, count=10):
        groups = self.groups(count)
        mean = groups.expected / groups.rows
        chance = np.clip(stats.norm.interval(0.95, mean, stats.binom.std(groups.rows, mean) / groups.rows), 0, 1)
        groups["share"] = np.bincount(quantile_groups(self.p, count), self.weights)[1:] / self.weights.sum()
        groups["chance_low"], groups["chance_high"] = self.in_population(*chance)
        return groups.drop(columns=["expected", "lowest", "highest"])

    def hosmer_lemeshow(self, g, spent):
        groups = self.groups(g)
        observed = np.append(groups.events, groups.rows - groups.events)
        expected = np.append(groups.expected, groups.rows - groups.expected)
        df = len(groups) - spent
        statistic = stats.chisquare(observed, expected).statistic
        allowed = len(self.y) * (stats.chi2.ppf(0.95, df) - df) / 1e6
        return {
            "g": g,
            "groups": len(groups),
            "statistic": statistic,
            "df": df,
            "p_value": stats.chi2.sf(statistic, df),
            "p_large_sample": stats.ncx2.sf(statistic, df, allowed),
            "smallest_expected": expected.min(),
            "largest_gap": (abs(groups.events - groups.expected) / groups.rows).max(),
        }

    def classification(self, threshold):
        flagged = self.p >= threshold
        tn, fp, fn, tp = metrics.confusion_matrix(self.y, flagged).ravel()
        row = {"threshold": threshold, "rows": tp + fp, "events": tp, "missed": fn, "flagged": self.mean(flagged)}
        rates = {
            "sensitivity": wilson(tp, tp + fn),
            "specificity": wilson(tn, tn + fp),
            "ppv": self.in_population(*wilson(tp, tp + fp)),
            "npv": times_odds(np.array(wilson(tn, tn + fn)), self.r),
        }
        for name, estimate in rates.items():
            row |= with_limits(name, estimate)
        return row

    def net_benefit(self, thresholds):
        rows = []
        for threshold in thresholds:
            acting, gain = self.p >= threshold, np.where(self.y == 1, 1, -threshold / (1 - threshold))
            model, everyone = self.mean(acting * gain), self.mean(gain)
            row = {"threshold": threshold, "rows": acting.sum(), "events": self.y[acting].sum()}
            rows.append(row | {"net_benefit": model, "treat_all": everyone, "better": model > max(everyone, 0)})
        return pd.DataFrame(rows)


def with_limits(name, estimate):
    return dict(zip((name, f"{name}_low", f"{name}_high"), estimate, strict=True))


def limited(estimate):
    """As the columns value, low and high."""
    return dict(zip(("value", "low", "high"), (*estimate, None, None), strict=False))
