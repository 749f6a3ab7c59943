"""The times of events, as numbers that sort: from numbers, and from dates as programs and spreadsheets write them."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from decimal import Decimal

import numpy as np
from numpy.typing import ArrayLike

from w2vtui.errors import InputError
from w2vtui.text import visible

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d{1,3})?", re.IGNORECASE)
_CLOCK = re.compile(
    r"(?:T|\s)(?P<hour>[01]?\d|2[0-3]):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d|60)(?:[.,](?P<fraction>\d+))?)?"
    r"\s*(?P<half>[AP]M)?\s*(?P<zone>Z|UTC|GMT)?(?:(?P<sign>[-+])(?P<hours>[01]?\d):?(?P<minutes>[0-5]\d)?)?$",
    re.IGNORECASE,
)
_STAMP = r"\d{4}-\d\d-\d\d[T ](?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?"
_STAMPS = re.compile(rf"{_STAMP}(?P<zone>Z| UTC|\+00(?::00)?|)(?:\n{_STAMP}(?P=zone))*+", re.ASCII)
"""Lines of times as programs write them, all with no offset from UTC or all with no zone."""
_PLAIN_DATES = ("%Y %m %d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %b %y", "%a %d %b %Y")
_ORDERS = (("%d %m %Y", "%d %m %y"), ("%m %d %Y", "%m %d %y"), ("%y %m %d",))
"""Day, month or year first. A column must settle which, by a date that can be read in only one way."""
_CURE = "Write dates as 2024-01-31."


class Times:
    """Reads one column. What 01/02/2024 means may be known only at its end, so each date gets a number till then."""

    def __init__(self) -> None:
        self._dates = {"": 0}
        self._days = [dict.fromkeys(range(len(_ORDERS)), 0)]
        """For each date, its day in each order that can read it."""
        self._orders = set(range(len(_ORDERS)))
        self._places = [""]
        self._kind = self._first = ""

    def read_all(self, texts: Sequence[str], places: Sequence[str]) -> Sequence[ArrayLike]:
        """What `read` gives, as three columns. The commonest forms are read together."""
        self.read(texts[0], places[0])  # the rest of such a form are of its kind
        if all(map(str.isdecimal, texts)) and max(map(len, texts)) < 19:
            return 0, list(map(int, texts)), 0
        if (lines := "\n".join(texts)).count("\n") >= len(texts) or not (stamps := _STAMPS.fullmatch(lines)):
            return list(zip(*map(self.read, texts, places), strict=True))
        dates = [self._date(text[:10], text, place) for text, place in zip(texts, places, strict=True)]
        digits = np.array(texts, "S19").view(np.uint8).reshape(-1, 19)[:, 11:] - ord("0")
        fraction = slice(19, -len(stamps["zone"]) or None)
        return dates, digits @ [36_000, 3600, 0, 600, 60, 0, 10, 1], [float("0" + text[fraction]) for text in texts]

    def read(self, text: str, place: str) -> tuple[int, int, float]:
        """The date's number; and the whole part and the fraction of the seconds since its start, or of a number."""
        if _NUMBER.fullmatch(text):
            number: int | Decimal = int(text) if text.isdecimal() and len(text) < 20 else Decimal(text)
            if not -(2**63) < number < 2**63:
                raise InputError(f"{place}: {text[:40]} is too large for a time.")
            kind, time = "a number", (0, int(number), float(number % 1))
        elif clock := _CLOCK.search(text):
            kind = "a date with a time zone" if clock["zone"] or clock["sign"] else "a date with no time zone"
            date = self._date(text[: clock.start()], text, place)
            time = date, _seconds(clock), float(f"0.{clock['fraction'] or 0}")
        else:
            kind, time = "a date with no time zone", (self._date(text, text, place), 0, 0.0)
        if kind != self._kind:
            if self._kind:
                raise InputError(f"{place}: '{visible(text)}' is {kind}, but {self._first}. Write all times alike.")
            self._kind, self._first = kind, f"'{visible(text)}' ({place}) is {kind}"
        return time

    def date_starts(self) -> np.ndarray:
        """The second at which each date starts, by its number. Ask when the whole column has been read."""
        for date, days, place in zip(self._dates, self._days, self._places, strict=True):
            if len(readings := sorted({days[order] for order in self._orders})) > 1:
                either = " or ".join(f"{datetime.fromordinal(day):%d %B %Y}" for day in readings)
                raise InputError(f"{place}: '{visible(date)}' may be {either}, and no other row settles it. {_CURE}")
        return 86_400 * np.array([days[min(self._orders)] for days in self._days], np.int64)

    def _date(self, date: str, text: str, place: str) -> int:
        if date not in self._dates:
            parts = " ".join(re.split(r"[-/.,\s]+", date)).strip()
            if re.fullmatch(r"\d{4}-\d\d", date):  # a month
                parts += " 1"
            plain = _day(parts, _PLAIN_DATES)
            days = {order: day for order, formats in enumerate(_ORDERS) if (day := plain or _day(parts, formats))}
            if not days:
                raise InputError(
                    f"{place}: cannot read '{visible(text[:60])}' as a time. "
                    "Write a number such as 1234.5, or a date such as 2024-01-31 18:30:00+01:00."
                )
            if not self._orders & days.keys():
                raise InputError(f"{place}: '{visible(date)}' has day and month in another order than above. {_CURE}")
            self._orders &= days.keys()
            self._dates[date] = len(self._dates)
            self._days.append(days)
            self._places.append(place)
        return self._dates[date]


def _day(parts: str, formats: tuple[str, ...]) -> int | None:
    for form in formats:
        with suppress(ValueError):
            return datetime.strptime(parts, form).toordinal()
    return None


def _seconds(clock: re.Match[str]) -> int:
    """Since midnight, in UTC if there is an offset."""
    hour = int(clock["hour"])
    if clock["half"] and hour <= 12:
        hour = hour % 12 + (12 if clock["half"].upper() == "PM" else 0)
    offset = 60 * int(clock["hours"] or 0) + int(clock["minutes"] or 0)
    minutes = 60 * hour + int(clock["minute"]) - (-offset if clock["sign"] == "-" else offset)
    return 60 * minutes + int(clock["second"] or 0)
