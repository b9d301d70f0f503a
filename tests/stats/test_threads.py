"""Work that is spread over threads."""

import threading

from reportgen.stats.threads import each, over_rows

MANY = 200_000


def test_work_in_a_thread_does_its_own_blocks_there():
    def work(item):
        blocks = over_rows(lambda rows: (rows.start, threading.get_ident()), MANY, block=100_000)
        return item, [(start, thread == threading.get_ident()) for start, thread in blocks]

    assert each(work, "ab", MANY) == [(item, [(0, True), (100_000, True)]) for item in "ab"]
