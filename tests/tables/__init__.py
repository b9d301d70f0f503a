"""Every table of results.json, and every table and figure of the page, against values worked out independently."""

import pytest

pytest.register_assert_rewrite("tests.tables.stored", "tests.tables.shown")
