"""What salvage reports, and whether it trusts a value that touches the damage."""

from enum import Enum
from typing import Any, NamedTuple

from archives.errors import printable
from structops.core.record import Record
from structops.tools.salvage.scan import DamageScan


class Damage(NamedTuple):
    """Something that salvage lost, repaired or doubts.

    `offset` and `size` are in the damaged file's payload. `path` counts elements as the new file does, and is empty for
    the file as a whole. `elements` is how many of a container's are lost.
    """

    path: str
    offset: int
    size: int
    reason: str
    elements: int = 0

    def __str__(self) -> str:
        size = f", {self.size:,} byte{'s' * (self.size != 1)}" if self.size else ""
        return printable(f"{self.path} at byte 0x{self.offset:X}{size}: {self.reason}".lstrip())


class DamageLog:
    def __init__(self) -> None:
        self.losses: list[Damage] = []
        self.repairs: list[Damage] = []
        self.doubts: list[Damage] = []
        # Values that are kept as opaque bytes, which may be the game's own or damaged.
        self.undecoded: list[Damage] = []
        # For each struct whose properties break off, the names of those before each break.
        self.breaks: dict[str, list[frozenset[str]]] = {}
        self._lost_until = 0

    def __len__(self) -> int:
        return len(self.losses) + len(self.repairs)

    def lose(self, path: str, start: int, end: int, reason: str, elements: int = 0) -> None:
        """No byte is counted twice: a value is charged only with what its parts have not been."""
        start = max(start, self._lost_until)
        self._lost_until = max(start, end)
        self.losses.append(Damage(path.removeprefix("."), start, self._lost_until - start, reason, elements))

    def repair(self, path: str, offset: int, reason: str) -> None:
        self.repairs.append(Damage(path.removeprefix("."), offset, 0, reason))

    def doubt(self, path: str, start: int, end: int, reason: str) -> None:
        self.doubts.append(Damage(path.removeprefix("."), start, end - start, reason))


class Trust(Enum):
    SOUND = "sound"
    DOUBTFUL = "it touches the damage, and is kept because it looks right"
    LOST = "the damage reaches into it"


def judge(scan: DamageScan, value: Any, start: int, end: int, *, is_last: bool) -> Trust:
    """For a value with no tags in it, which has decoded. It `is_last` if the tag that should follow it is unsound.

    Damage is one stretch, so a value is whole if its last byte is.
    """
    if scan.is_missing(start, end):
        return Trust.LOST
    if hole := scan.hole_in(start, end):
        # A run of zeros takes in those that the value ended with anyway.
        if scan.data[hole.start] or hole.start <= start or hole.stop < end:
            return Trust.LOST
        if isinstance(value, str):
            return Trust.LOST if "\0" in value else Trust.SOUND
        is_text_end = end - hole.start == 1 and not _numbers(value)
        return Trust.DOUBTFUL if type(value) is int or is_text_end else Trust.LOST
    if is_last and scan.is_rough(end) and scan.data[end - 1]:
        return Trust.DOUBTFUL if looks_right(value) else Trust.LOST
    return Trust.SOUND


def looks_right(value: Any) -> bool:
    """Whether it is made of numbers that games have, which random bytes seldom give."""
    numbers = _numbers(value)
    return bool(numbers) and all(
        abs(number) < 2**24 if isinstance(number, int) else number == 0 or 1e-4 < abs(number) < 1e7
        for number in numbers
    )


def _numbers(value: Any) -> list[int | float]:
    if isinstance(value, Record | list | tuple):
        return [number for part in value for number in _numbers(part)]
    return [value] if isinstance(value, int | float) else []
