"""From each stored format to the next. Format 1 is that of version 0.1.0.

To change a format, raise its number in the schema, and add a function to its list at the end of this file. A function
takes the parsed JSON of one format and changes it into the next. It spells out the names of those two formats, because
they stay as they were when the product's change.
"""

import copy
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from reportgen.errors import RefusedError

Content = dict[str, Any]
Migration = Callable[[Content], None]


def upgraded(content: Any, migrations: Sequence[Migration], name: str) -> Content:
    """The content in today's format. What was given is left as it is."""
    if not isinstance(content, dict):
        raise TypeError("it holds no keys")
    today = len(migrations) + 1
    number = content.get("format", 1)
    if isinstance(number, int) and number > today:
        raise RefusedError(f"{name} has format {number}, from a later reportgen. Upgrade reportgen to read it.")
    if number not in range(1, today):
        return content  # today's, or one that the schema will refuse
    content = copy.deepcopy(content)
    for migrate in migrations[number - 1 :]:
        migrate(content)
    return {**content, "format": today}


def _part(content: Content, key: str) -> Content:
    """One that is absent or damaged is left for the schema to judge, which can say where the fault is."""
    part = content.get(key)
    return part if isinstance(part, dict) else {}


def model_1_to_2(model: Content) -> None:
    model["dates"] = None  # not known, which is other than that there were none
    model["column_states"] = {}
    baseline = _part(model, "baseline")
    baseline["cross_validated_auc"] = None
    baseline["counts_gaps"] = False
    distributions = _part(baseline, "distributions")
    for name in distributions:
        _part(_part(distributions, name), "bins")["peaks"] = []


def _named_in(subject: str | None, metric: str) -> str | int | None:
    """The variable, grade or G of a criterion, which format 1 has only in words."""
    if subject is None:
        return None
    if metric in ("hosmer_lemeshow", "hosmer_lemeshow_large"):
        return int(subject.removeprefix("G = "))
    if metric in ("p_jeffreys", "p_binomial"):
        return "(all)" if subject == "all grades" else subject.removeprefix("grade ")
    return "(risk)" if subject == "the risk" else subject


def _by_finding(criteria: list[Content]) -> dict[tuple[str, str, str], Content]:
    """By the model, sample and subject of their findings. A subject is numbered from its second use."""
    found = {}
    uses: Counter[tuple[str, str, str]] = Counter()
    for row in criteria:
        subject = f"{row['metric']} {row['subject']}" if row["subject"] else row["metric"]
        key = (row["model"], row["sample"], subject)
        uses[key] += 1
        if uses[key] > 1:
            subject += f" ({uses[key]})"
        found[row["model"], row["sample"], subject] = row
    return found


def results_1_to_2(results: Content) -> None:
    results["headline"] = None
    for step in results["tables"].get("flow", []):
        if step["subject"] == "a stratum or level without a quantile":
            step["subject"] = ""
    criteria = results["tables"].get("acceptance", [])
    for row in criteria:
        row["about"] = _named_in(row["subject"], row["metric"])
    rows = _by_finding(criteria)
    for finding in results["findings"]:
        row = rows.get((finding["model"], finding["sample"], finding["subject"]))
        if row and finding["rule"] == "acceptance":
            finding["metric"] = row["metric"]
            finding["about"] = row["about"]


OF_MODELS = [model_1_to_2]
OF_RESULTS = [results_1_to_2]
