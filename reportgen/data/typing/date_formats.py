"""Stata, SAS and SPSS store dates as plain numbers. Only a column's display format says what they count."""

import re
from collections.abc import Callable

import numpy as np

from reportgen.arrays import Array
from reportgen.data.typing.times import DAY, first_days
from reportgen.frame import Column

_START_OF_1960 = -3653  # in days since 1970
_START_OF_SPSS = -141_428  # 14 October 1582
_START_OF_1900 = -25_567

# The months that began just after a leap second. None has been added since.
_AFTER_LEAP_SECONDS = """
    1972-07 1973-01 1974-01 1975-01 1976-01 1977-01 1978-01 1979-01 1980-01 1981-07 1982-07 1983-07 1985-07 1988-01
    1990-01 1991-01 1992-07 1993-07 1994-07 1996-01 1997-07 1999-01 2006-01 2009-01 2012-07 2015-07 2017-01
""".split()


def _dates(days: Array) -> Column:
    return Column(np.floor(days), "date")


def _days_since_1960(days: Array) -> Column:
    return _dates(days + _START_OF_1960)


def _seconds_since_1960(seconds: Array) -> Column:
    return _days_since_1960(np.floor(seconds / DAY))


def _seconds_since_1582(seconds: Array) -> Column:
    return _dates(np.floor(seconds / DAY) + _START_OF_SPSS)


def _months_since_1960(months: Array) -> Column:
    return _dates(first_days(months - 120))


def _weeks_since_1960(weeks: Array) -> Column:
    """Stata's year has 52 weeks. The first begins on 1 January, and the last takes the spare days."""
    years, week = np.divmod(np.floor(weeks), 52)
    return _dates(_months_since_1960(12 * years).values + 7 * week)


def _without_leap_seconds(seconds: Array) -> Array:
    midnights = (np.array(_AFTER_LEAP_SECONDS, "datetime64[D]").astype(float) - _START_OF_1960) * DAY
    leap_seconds = midnights + np.arange(len(midnights))
    plain: Array = seconds - np.searchsorted(leap_seconds, seconds, side="right")
    return plain


def _clock(seconds: Array) -> Column:
    """A format that shows only the clock serves for times of day, for durations, and for full dates with a time."""
    present = seconds[~np.isnan(seconds)]
    if (np.abs(present) <= 366 * DAY).all():
        return Column(seconds)
    dates = _seconds_since_1960(seconds)
    if np.isin(dates.values[~dates.missing], [_START_OF_1900 - 2, _START_OF_1900 - 1]).all():
        return Column(seconds % DAY)  # a time of day that was imported from a spreadsheet, whose day 0 this is
    return dates


_STATA = r"%-?\d*"
_STATA_CLOCK = r"(?:[Hh]{2}|MM|mm|SS|ss|\.s+|(?i:[ap]\.?m\.?)|!.|[-.,:_/\\+ ])+"
_SAS_LANGUAGE = "(?:AFR|CAT|CRO|CSY|DAN|DES|DEU|ENG|ESP|EUR|FIN|FRA|FRS|HUN|ITA|MAC|NLD|NOR|POL|PTG|RUS|SLO|SVE)"
_SAS_ISO = "(?:B|E|IS|ND)8601"
_SAS_DATES = f"""
    DATE DAY DOWNAME MONNAME MONTH MONYY QTRR? YEAR YYMON (?:DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]? YYQZ XYYMMDD
    JULDATE JULDAY JULIAN PDJUL[GI] WEEKDAT[EX] WEEKDAY (?:YY)?WEEK[UVW] WORDDAT[EX] HDATE HEBDATE MINGUO NENGO JNENGOW?
    JDATE(?:MDW?|MNW|MON|QRW|QTR|SEM|SMW|WK|YDW|YM[DW]?) NLDATE(?:[LMS]|(?:MD|YM|YQ)[LMS]?|MN|WN?|YR|YW|CP)?
    {_SAS_ISO}DA {_SAS_LANGUAGE}DF(?:DD|DE|DN|DWN|MN|MY|WDX|WKX)
"""
_SAS_DATE_TIMES = f"""
    DATETIME DATEAMPM MDYAMPM DT(?:DATE|MONYY|WKDATX|YEAR|YYQC|WEEKV) JDATEYTW? JNENGOTW? TWMDY
    NLDATM(?:[LMSZ]|(?:MD|YM|YQ)[LMS]?|AP|CP|DT|MN|W[NZ]?|YR|YW)? {_SAS_ISO}(?:DN|DT|DX|DZ|LX) {_SAS_LANGUAGE}DFDT
"""


def _named(names: str) -> str:
    """Any of the names, in either case and with any width and decimals."""
    return rf"(?i)(?:{'|'.join(names.split())})\d*\.?\d*"


# The first pattern that fits decides. The other formats of times and durations, such as TIME, already count seconds,
# and under Stata's %ty the number is the year itself.
_FORMATS: dict[str, dict[str, Callable[[Array], Column]]] = {
    "Stata": {
        f"{_STATA}t?[dD].*": _days_since_1960,
        f"{_STATA}tc{_STATA_CLOCK}": lambda milliseconds: _clock(milliseconds / 1000),
        f"{_STATA}tC{_STATA_CLOCK}": lambda milliseconds: _clock(_without_leap_seconds(milliseconds / 1000)),
        f"{_STATA}tc.*": lambda milliseconds: _seconds_since_1960(milliseconds / 1000),
        f"{_STATA}tC.*": lambda milliseconds: _seconds_since_1960(_without_leap_seconds(milliseconds / 1000)),
        f"{_STATA}t[wW].*": _weeks_since_1960,
        f"{_STATA}t[mM].*": _months_since_1960,
        f"{_STATA}t[qQ].*": lambda quarters: _months_since_1960(3 * np.floor(quarters)),
        f"{_STATA}t[hH].*": lambda halves: _months_since_1960(6 * np.floor(halves)),
    },
    "SAS": {
        _named(_SAS_DATES): _days_since_1960,
        _named(_SAS_DATE_TIMES): _seconds_since_1960,
        _named("TOD TIMEAMPM NLDATMTM NLDATMTZ NLTIME NLTIMAP"): _clock,
    },
    "SPSS": {
        _named("DATE ADATE EDATE JDATE SDATE QYR MOYR WKYR DATETIME YMDHMS"): _seconds_since_1582,
    },
}


def as_displayed(numbers: Array, vendor: str, display_format: str) -> Column | None:
    """The dates or seconds that the numbers stand for, or None if the format leaves them as they are.

    A week, month, quarter or half-year is its first day.
    """
    for pattern, convert in _FORMATS[vendor].items():
        if re.fullmatch(pattern, display_format.strip()):
            return convert(numbers)
    return None
