"""The other tests here give each person a row. Frequency weights have to give the same in every table."""

from tests.support.stored import Run
from tests.support.studies import DEVELOPMENT, with_later

RECORDS = with_later().assign(n=lambda frame: 1 + frame.family % 3)
ABOUT_RECORDS = {"sources", "outcome", "variables", "flow", "influence", "influence_refit", "replication"}


def test_weights_equal_repeated_rows_in_every_table():
    repeated = Run(RECORDS.loc[RECORDS.index.repeat(RECORDS.n)], **DEVELOPMENT)
    weighted = Run(RECORDS, **DEVELOPMENT | {"data": DEVELOPMENT["data"] | {"weights": "n"}})
    assert weighted.tables.keys() == repeated.tables.keys()
    for table in weighted.tables.keys() - ABOUT_RECORDS:
        weighted.holds(table, repeated.rows(table), tolerance=1e-4)
