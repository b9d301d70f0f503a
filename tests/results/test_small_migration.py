import math

import pandas as pd
import pytest

from tests.support.runs import one, run


@pytest.mark.parametrize(("moved", "missing"), [(20, 40), (2, math.nan)])
def test_the_number_without_a_previous_grade_goes_where_any_move_is_small(moved, missing):
    moves = {("A", "A"): 60, ("B", "B"): 60, ("A", "B"): moved, (None, "A"): 20, (None, "B"): 20}
    frame = pd.DataFrame([move for move, count in moves.items() for _ in range(count)], columns=["before", "grade"])
    frame["risk"] = frame.grade.map({"A": 0.4, "B": 0.6})
    frame["y"] = frame.index % 2
    report = run(
        frame,
        None,
        model={"predictions": "risk"},
        outcome={"column": "y"},
        diagnostics={"grades": {"column": "grade", "previous": "before"}},
        document={"min_cell": 5},
    )
    assert one(report, "migration_basis", sample="main")["missing"] == pytest.approx(missing, nan_ok=True)
