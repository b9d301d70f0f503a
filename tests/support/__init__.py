"""What the tests share: simulated data, answers worked out by hand, and readers of the finished files."""

import pytest

pytest.register_assert_rewrite("tests.support.stored", "tests.support.shown")
