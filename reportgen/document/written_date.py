"""A date in the spec, in any spelling that a column of dates may have."""

import datetime
import math
import re
from typing import Annotated, Any

from pydantic import BeforeValidator

from reportgen.data.typing import dates
from reportgen.frame import EPOCH


def days_meant(text: str) -> list[datetime.date]:
    """Each day that a text could mean."""
    text = " ".join(text.split())
    text = re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", text)
    days = {float(reading[0]) for reading in dates.readings([text]).values()}
    return sorted(EPOCH + datetime.timedelta(day) for day in days if not math.isnan(day))


def one_day(value: Any) -> datetime.date:
    text = str(value)[:60]
    days = days_meant(text)
    if not days:
        raise ValueError(f"'{text}' is not a date. Give the day, month and year, as in 2026-03-31 or 31 March 2026.")
    if len(days) > 1:
        choices = " or ".join(f"{day} for {day.day} {day:%B %Y}" for day in days)
        raise ValueError(f"'{text}' can be read in more than one order. Write it as year-month-day: {choices}.")
    return days[0]


Date = Annotated[datetime.date, BeforeValidator(one_day, str)]
