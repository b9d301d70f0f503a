"""Which counts to hide, so that no small one can be had by subtracting the others from their total."""

import bisect

import numpy as np

from reportgen.arrays import Array

Cut = tuple[int, int]  # the events and non-events at or above some risk


def is_small(count: float, least: int) -> bool:
    return 0 < count < least


def has_few_outcomes(rows: float, events: float, least: int) -> bool:
    return is_small(events, least) or is_small(rows - events, least)


def to_hide(counts: Array, least: int, already: Array | None = None) -> Array:
    """Each row of `counts` holds cells that add up to a known total: first the people, then any parts of them.

    The first cells that are hidden depend on the people alone, so every table of one variable hides the same ones.
    Or they are the cells that another table has `already` hidden.
    """
    people = counts[0]
    small = (counts > 0) & (counts < least)
    hidden: Array = small[0].copy()

    def hide_one_more(candidates: Array) -> bool:
        """The one with the fewest people, if any is left."""
        if not (free := np.flatnonzero(candidates & ~hidden)).size:
            return False
        hidden[free[np.argmin(people[free])]] = True
        return True

    if already is not None and already.any():
        hidden |= already
    elif hidden.any():
        hide_one_more(people > 0)
    hidden |= small.any(axis=0)
    if hidden.sum() == 1:
        hide_one_more(people > 0)
    for _ in range(len(people)):
        # What is hidden of a part can be had by subtraction, so that sum must not be small either.
        exposed = [part for part in counts if is_small(part[hidden].sum(), least)]
        if not any(hide_one_more(part > 0) for part in exposed):
            break
    return hidden


def rescaled(counts: Array, total: float) -> Array:
    """Whole counts in the same proportions, which no longer tell how many rows there were."""
    scaled: Array = np.maximum(np.rint(counts * total / counts.sum()), counts > 0)
    return scaled


def blurred(counts: Array, least: int) -> Array:
    """Counts with the same total, in which the hidden cells tell only their sum."""
    hidden = to_hide(counts[None], least)
    small = hidden & (counts < least)
    if not small.any():
        return counts
    pooled = counts[hidden].sum()
    result = counts.astype(float)
    companion = hidden & ~small  # a larger cell that is hidden to cover the small ones
    if companion.any():
        result[small] = min(least / 2, pooled / hidden.sum())
        result[companion] = pooled - result[small].sum()
    else:
        result[small] = pooled / small.sum()
    return result


def coarsened(counts: Array, least: int) -> Array:
    """Multiples of `least`, too rough to give a small difference. The largest cell keeps the total right."""
    result = np.where(counts < least, counts, least * np.rint(counts / least))
    result[np.argmax(counts)] += counts.sum() - result.sum()
    return result


class Ledger:
    """The places at which one ranking has been cut in public. No two have a small count between them.

    Tables that cut it at different risks could otherwise be subtracted from each other.
    """

    def __init__(self, whole: Cut, least: int) -> None:
        self._cuts = [(0, 0), whole]
        self._least = least
        self._closed: list[range] = []

    def close(self, start: Cut, end: Cut) -> None:
        """Allow no cut between two."""
        self._closed.append(range(sum(start) + 1, sum(end)))

    def allows(self, *cuts: Cut) -> bool:
        """Whether these cuts may all be made public. If so, they now count as public."""
        public = list(self._cuts)
        for cut in cuts:
            if cut not in public:
                place = bisect.bisect(public, sum(cut), key=sum)
                is_closed = any(sum(cut) in stretch for stretch in self._closed)
                if is_closed or self._too_near(cut, public[place - 1 : place + 1]):
                    return False
                public.insert(place, cut)
        self._cuts = public
        return True

    def _too_near(self, cut: Cut, neighbours: list[Cut]) -> bool:
        gaps = (abs(mine - theirs) for other in neighbours for mine, theirs in zip(cut, other, strict=True))
        return any(is_small(gap, self._least) for gap in gaps)
