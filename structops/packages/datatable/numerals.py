"""Numbers as spreadsheets write them: with either decimal mark, with thousands separators, or with an exponent.

`1.500` is 1500 in one country and 1.5 in the next, so the file's other numbers have to show the decimal mark.
"""

import re
from collections.abc import Iterable, Set
from decimal import Decimal
from typing import Any

from archives.errors import EncodeError, quote
from structops.kinds.numbers import IntegerKind, NumberKind

_SEPARATORS = " '\u2019\u00a0\u2009\u202f"
# By decimal mark. Groups of two are India's.
_FORMS = {
    mark: re.compile(
        rf"""(?P<sign>[-+\u2212]?)(?=[{mark}]?[0-9])
        (?P<whole>[0-9]{{0,64}}|[1-9][0-9]{{0,2}}(?P<gap>[{other}{_SEPARATORS}])
            (?:(?:[0-9]{{3}}(?P=gap)){{0,20}}|(?:[0-9]{{2}}(?P=gap)){{1,20}})[0-9]{{3}})
        (?P<fraction>[{mark}][0-9]{{0,64}})?(?P<exponent>[eE][-+]?[0-9]{{1,3}})?""",
        re.VERBOSE,
    )
    for mark, other in (".,", ",.")
}
_AS_EXPORTED = re.compile(r"-?[0-9]+\.[0-9]{6}")
# A spreadsheet keeps only so many digits, and from this size on it saves the few that it shows.
MOST_DIGITS, _SHOWN_ROUNDED = 15, 10**11


def _readings(text: str) -> dict[str, Decimal]:
    """What the text means under each decimal mark that it fits."""
    readings = {}
    for mark, form in _FORMS.items():
        if found := form.fullmatch(text):
            sign, whole = found["sign"].replace("\u2212", "-"), re.sub("[^0-9]", "", found["whole"])
            readings[mark] = Decimal(f"{sign}0{whole}.{(found['fraction'] or '')[1:]}{found['exponent'] or ''}")
    return readings


def decimal_marks(texts: Iterable[str]) -> set[str]:
    """The marks that these cells leave no doubt of. What a spreadsheet may have kept as our text shows nothing."""
    readings = (_readings(text) for text in set(map(str.strip, texts)) if not _AS_EXPORTED.fullmatch(text))
    return {mark for found in readings if len(found) == 1 for mark in found}


def taken_as_thousands(text: str, value: float) -> bool:
    """Whether `value` is the larger of two things that the text could mean."""
    return abs(value) >= 1000 and len(set(_readings(text.strip()).values())) > 1


def read_number(kind: NumberKind, text: str, current: Any, marks: Set[str], *, usual_point: bool) -> Any:
    """None if the text is in none of these forms. With `usual_point`, a point is decimal unless `marks` deny it."""
    text = text.strip()
    if not (readings := _readings(text)):
        return None
    is_integer = isinstance(kind, IntegerKind)
    if isinstance(current, float) and "." not in readings and text.replace(".", "") == f"{current:f}".replace(".", ""):
        cause = f"{quote(text)} is what a spreadsheet with a decimal comma makes of {current:f}"
        raise EncodeError(cause, hint="open the exported file again, and choose the point as its decimal mark")
    if len(set(readings.values())) == 1:
        number = next(iter(readings.values()))
    elif len(marks) == 1:
        number = readings[next(iter(marks))]
    elif usual_point and "." in text and "," not in marks and not (is_integer and text.endswith("000")):
        number = readings["."]
    else:
        number = _only_fit(kind, text, list(readings.values()), current)
    if not is_integer:
        if abs(value := float(number)) == float("inf"):
            raise EncodeError(f"{quote(text)} is too large a number")
        is_rounded = isinstance(current, float) and float(f"{current:.{MOST_DIGITS}g}") == value
        return current if is_rounded and value else kind.check(value)
    if number != int(number):
        raise kind.needs("a whole number", text)
    if abs(number) >= _SHOWN_ROUNDED and int(number.as_tuple().exponent) > 0:
        hint = "write every digit, in a cell that is formatted as text"
        raise EncodeError(f"{quote(text)} may have lost digits in a spreadsheet", hint=hint)
    return kind.check(int(number))


def _only_fit(kind: NumberKind, text: str, numbers: list[Decimal], current: Any) -> Decimal:
    """The reading that the column can hold, or else the one that the cell had."""
    fits = [one for one in numbers if one == int(one) or not isinstance(kind, IntegerKind)]
    if len(fits) > 1 and isinstance(current, int | float):
        fits = [one for one in fits if current == (one if isinstance(current, int) else kind.check(float(one)))]
    if len(fits) == 1:
        return fits[0]
    small, large = sorted(numbers, key=abs)
    cause = f"{quote(text)} may mean {small.normalize():f} or {large:f}, and the file's other numbers do not show which"
    raise EncodeError(cause, hint=f"write {large:f} or {small:.4f}")
