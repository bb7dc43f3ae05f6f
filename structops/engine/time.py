"""FDateTime and FTimespan: counts of 100-nanosecond ticks."""

import datetime
import re
from typing import Any, Self

from archives.errors import EncodeError
from archives.lazy_pattern import lazy_pattern
from structops.core.port_flags import EVERY_DIGIT, PortFlags
from structops.core.record import Record, RecordKind
from structops.core.type_table import JsonOutput
from structops.engine.register import native_record

_EPOCH = datetime.datetime(1, 1, 1)
_TICKS_A_SECOND = 10_000_000
_TICKS_A_MICROSECOND = 10
_MICROSECOND = datetime.timedelta(microseconds=1)
_LAST_TICK = (datetime.datetime.max - _EPOCH) // _MICROSECOND * _TICKS_A_MICROSECOND + 9
_SPAN = lazy_pattern(r"([-+]?)(?:([0-9]{1,9})\.)?([0-9]{1,2}):([0-9]{2}):([0-9]{2})(?:\.([0-9]{1,9}))?")
_ISO = lazy_pattern(r"([0-9]{4}-[0-9]{2}-[0-9]{2}(?:[T ][0-9]{2}:[0-9]{2}:[0-9]{2})?)(?:\.([0-9]{1,7}))?")


class DateTime(Record):
    """FDateTime: ticks since 1 January of the year 1. It has no time zone."""

    ticks: int = 0

    @classmethod
    def from_datetime(cls, moment: datetime.datetime) -> Self:
        """The same date and time of day. A time zone is ignored."""
        return cls((moment.replace(tzinfo=None) - _EPOCH) // _MICROSECOND * _TICKS_A_MICROSECOND)

    def to_datetime(self) -> datetime.datetime:
        """The same moment, to the microsecond."""
        if not 0 <= self.ticks <= _LAST_TICK:
            raise EncodeError(f"{self.ticks} ticks is outside the years 1 to 9999")
        return _EPOCH + self.ticks // _TICKS_A_MICROSECOND * _MICROSECOND


class Timespan(Record):
    """FTimespan, in ticks of 100 nanoseconds."""

    ticks: int = 0


class DateTimeKind(RecordKind[DateTime]):
    """In JSON a date is ISO 8601 text with all seven digits of the fraction, if it has a year from 1 to 9999."""

    def check(self, value: Any) -> DateTime:
        if isinstance(value, datetime.datetime):
            return DateTime.from_datetime(value)
        return _parse(value) if isinstance(value, str) else super().check(value)

    def to_json(self, value: DateTime, out: JsonOutput) -> object:
        value = self.check(value)
        if not 0 <= value.ticks <= _LAST_TICK:
            return super().to_json(value, out)
        fraction = f".{value.ticks % _TICKS_A_SECOND:07}".rstrip(".0")
        return value.to_datetime().isoformat(timespec="seconds") + fraction

    def from_json(self, data: object) -> DateTime:
        return _parse(data) if isinstance(data, str) else super().from_json(data)

    def to_short_text(self, value: DateTime) -> str | None:
        if not 0 <= value.ticks <= _LAST_TICK:
            return None
        moment = value.to_datetime()
        return f"{moment.year:04}{moment:.%m.%d-%H.%M.%S}"

    def short_text_will_do(self, value: DateTime, short: str, flags: PortFlags) -> bool:
        """The engine's form has whole seconds."""
        return not flags & EVERY_DIGIT or super().short_text_will_do(value, short, flags)

    def from_short_text(self, text: str) -> DateTime:
        return _parse(re.sub(r"^(\d+)\.(\d+)\.(\d+)-(\d+)\.(\d+)\.(\d+)", r"\1-\2-\3T\4:\5:\6", text))


class TimespanKind(RecordKind[Timespan]):
    def to_short_text(self, value: Timespan) -> str:
        seconds, ticks = divmod(abs(value.ticks), _TICKS_A_SECOND)
        clock = f"{seconds // 3600 % 24:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"
        return f"{'-' if value.ticks < 0 else '+'}{seconds // 86400}.{clock}.{ticks:07}00"

    def from_short_text(self, text: str) -> Timespan:
        match = _SPAN.fullmatch(text)
        if not match:
            raise self.needs("a span such as +1.02:03:04.500000000", text)
        days, hours, minutes, seconds = (int(part or 0) for part in match.group(2, 3, 4, 5))
        ticks = (((days * 24 + hours) * 60 + minutes) * 60 + seconds) * _TICKS_A_SECOND
        return Timespan((ticks + int((match[6] or "").ljust(7, "0")[:7])) * (-1 if match[1] == "-" else 1))


def _parse(text: str) -> DateTime:
    try:
        if match := _ISO.fullmatch(text):
            whole_seconds = DateTime.from_datetime(datetime.datetime.fromisoformat(match[1]))
            return DateTime(whole_seconds.ticks + int((match[2] or "").ljust(7, "0")))
    except ValueError:
        pass
    raise EncodeError("a DateTime needs a date such as 2025-01-09T14:23:38")


native_record("DateTime", DateTime, "Int64Property", kind=DateTimeKind)
native_record("Timespan", Timespan, "Int64Property", kind=TimespanKind)
