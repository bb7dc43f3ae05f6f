"""Making a valid save from one that is cut off or partly overwritten, with a report of what was lost."""

import contextlib
import warnings
from collections.abc import Callable, Iterable
from typing import NamedTuple

from archives.errors import DecodeError, SchemaError
from archives.io.file_types import NotASaveError, has_foreign_signature, not_a_save
from archives.io.files import Source, naming, read_source
from archives.memory import Reader, Writer
from archives.save_header import MAGIC, SaveHeader
from archives.wrappers.length_fields import LengthField
from archives.wrappers.recovery.unwrap import Unwrapped, guess_lengths, unwrap_damaged
from archives.wrappers.stack import describe_layers, inside
from structops.core.catalog import ROOT
from structops.packages.linker.summary import is_package
from structops.profiles.registry import recognised
from structops.saves.envelope import Envelope, Original
from structops.saves.frame import PLAIN_TRAILER, Frame
from structops.saves.payload import headerless_headers, headerless_start, is_payload, read_payload
from structops.saves.preamble import TYPE_NAME, Start, find_start, preamble_lengths, usual_start
from structops.saves.save import SaveGame, make_save, read_save
from structops.tools.salvage import sections
from structops.tools.salvage.find_elements import Span
from structops.tools.salvage.repair_structs import StructRepairer
from structops.tools.salvage.report import Damage, DamageLog
from structops.tools.salvage.scan import FILLER, DamageScan

Progress = Callable[[int, int], None]
# How far after filler in a compressed stream its nonsense may first show.
_FILLER_REACH = 4096
_LONGEST_PREAMBLE = 4096


class Salvage(NamedTuple):
    """What `salvage` recovered: a save to write, and all that was lost, was put right, or is kept but may be wrong."""

    save: SaveGame
    losses: list[Damage]
    repairs: list[Damage]
    doubts: list[Damage]


class _Attempt(NamedTuple):
    frame: Frame
    properties: bytes
    repairer: StructRepairer

    @property
    def worth(self) -> int:
        return len(self.properties) - sum(kept.size for kept in self.repairer.log.undecoded)


def salvage(
    source: Source,
    *,
    like: Source | None = None,
    fill: bool = False,
    take: Iterable[str] = (),
    progress: Progress | None = None,
) -> Salvage:
    """Recover every whole property, element and entry of a damaged save. The source is only read.

    `like` is a sound save from the same build of the game, whose header is used if this one's is damaged. Its sections
    that the damage has taken are listed among the losses; with `fill`, they are copied, and listed among the repairs.
    So are the sections at the paths in `take`. `progress` is called with the bytes done and their total.
    """
    result, found = salvage_sections(source, like, fill, [take] if isinstance(take, str) else list(take), progress)
    for state, group, reason in (
        (sections.MISSING, result.losses, "it is missing, and the older save has it"),
        (sections.FILLED, result.repairs, "it is taken from the older save"),
    ):
        group.extend(Damage(one.path, 0, 0, reason) for one in found if one.state == state)
    return result


def salvage_sections(
    source: Source, like: Source | None, fill: bool, take: list[str], progress: Progress | None
) -> tuple[Salvage, list[sections.Section]]:
    if like is None and (fill or take):
        raise SchemaError("there is no older save to take sections from", hint="give it as --like or like=")
    data, name = read_source(source)
    model = None if like is None else read_save(like)
    result, log = _recovered(data, name, model, progress)
    if model is None:
        return result, []
    with naming(name):
        is_alike = model.header.save_class == result.save.header.save_class
        found = sections.compare_sections(result.save, model, log) if is_alike else []
        if fill or take:
            missing = [one.path for one in found if fill and one.state == sections.MISSING]
            found = sections.fill(result.save, model, found, dict.fromkeys(take + missing))
        elif not is_alike:
            warnings.warn("the other save is of another class, so their sections are not compared", stacklevel=3)
    return result, found


def _recovered(
    data: bytes, name: str | None, model: SaveGame | None, progress: Progress | None
) -> tuple[Salvage, DamageLog]:
    with naming(name):
        if is_package(data):
            raise DecodeError("this is a package, and only saves can be salvaged", hint="`verify` checks a package")
        found = unwrap_damaged(data, is_payload, _opens)
        if not found.fault and _has_own_body(found.payload):
            log, save = DamageLog(), read_save(data)
            log.doubt("", 0, len(found.payload), "no properties follow the header, so damage would not show")
            return Salvage(save, [], [], log.doubts), log
        try:
            attempt = _repair_trusted(found, model, progress)
        except DecodeError as error:
            if isinstance(error, NotASaveError) and (profile := recognised(data) or recognised(found.payload)):
                cause = f"this file is in the layout of {profile.name}, and only ordinary saves can be salvaged"
                raise DecodeError(cause, hint="`verify` checks it") from None
            if found.fault and not found.payload:
                found.fault.hint = "it is cut off or damaged so early that nothing can be unpacked"
                raise found.fault from None
            raise inside(found.wrappers, error) from None
        return _result(data, found, attempt, model), attempt.repairer.log


def _opens(data: bytes) -> bool:
    try:
        read_save(data)
    except DecodeError:
        return False
    return True


def _has_own_body(payload: bytes) -> bool:
    try:
        return payload.startswith(MAGIC) and not read_payload(payload, lazy=True, hints=None).frame.has_properties
    except DecodeError:
        return False


def _repair_trusted(found: Unwrapped, model: SaveGame | None, progress: Progress | None) -> _Attempt:
    """A damaged stream goes on giving bytes that look like a save, so it is believed only up to its first break."""
    payload = found.payload
    attempt = _repair(payload, found.holes, model, progress)
    is_oodle = any(word in describe_layers(found.wrappers) for word in ("PlM", "oodle"))
    if (found.unvouched_from is None and not is_oodle) or found.holes:
        return attempt
    repairer, end = attempt.repairer, attempt.repairer.first_break
    if end == len(payload) and not found.is_faulty:
        return attempt
    end = min(end, repairer.cut_value)
    reached = [run.start for run in found.from_filler if run.start <= end <= run.stop + _FILLER_REACH]
    if (end := min([end, *reached])) < len(payload):
        attempt = _repair(payload[:end], [], model, progress)
    if not attempt.repairer.is_cut:
        attempt.repairer.log.doubt("", 0, end, "the checksum fails, so a value anywhere may be wrong")
    elif not reached:
        attempt.repairer.log.doubt("", end, end, "the damage shows here, but values before it may be wrong too")
    return attempt


def _repair(payload: bytes, holes: list[range], model: SaveGame | None, progress: Progress | None) -> _Attempt:
    if not payload.startswith(MAGIC) and (found := headerless_start(payload)):
        headers = headerless_headers(found[0])
        attempts = (_repair_body(payload, holes, header, found[1], progress) for header in headers)
        return max(
            attempts, key=lambda attempt: (not len(attempt.repairer.log), attempt.repairer.first_break, attempt.worth)
        )
    try:
        header, start = _header(payload, holes)
    except DecodeError as error:
        if has_foreign_signature(payload) or not TYPE_NAME.search(payload):
            raise
        if model is None:
            error.hint = (
                "properties are left, but they need a header: give an undamaged save of the same game as --like"
            )
            raise
        attempt = _repair_body(payload, holes, model.header, None, progress)
        attempt.repairer.log.repair("", 0, "the header is damaged, and is taken from the other save")
        return attempt
    return _repair_body(payload, holes, header, start, progress)


def _header(payload: bytes, holes: list[range]) -> tuple[SaveHeader, int]:
    if not payload.startswith(MAGIC):
        raise not_a_save(payload)
    ar = Reader(payload)
    try:
        header = SaveHeader().serialize(ar)
    except DecodeError as error:
        raise DecodeError(
            f"in the header, {error.cause}", offset=error.offset, hint="nothing is left to keep"
        ) from None
    is_named = header.save_class and header.save_class.isprintable()
    if (not is_named and not _opens_plainly(payload)) or any(hole.start < ar.pos for hole in holes):
        raise DecodeError("the header is damaged", offset=ar.pos, hint="nothing is left to keep")
    return header, ar.pos


def _opens_plainly(payload: bytes) -> bool:
    try:
        return not read_payload(payload, lazy=True, hints=None).frame.preamble
    except DecodeError:
        return False


def _repair_body(
    payload: bytes, holes: list[range], header: SaveHeader, after_header: int | None, progress: Progress | None
) -> _Attempt:
    scan = DamageScan(payload, header.versions(), holes)
    repairer = StructRepairer(scan, progress)
    start = Start(0, 0) if after_header is None else _first_tag(scan, header, after_header)
    properties, end = repairer.properties(Span("", start.tags, len(payload), False), ROOT, is_root=True)
    frame = Envelope.of(header).frame
    if scan.lands(start.tags, len(payload)):
        frame = frame._replace(control=payload[start.body : start.tags])
    if after_header is not None and start.body > after_header:
        lengths = _preamble_lengths(repairer, after_header, start, end)
        frame = frame._replace(preamble=payload[after_header : start.body], preamble_lengths=lengths)
    if end is None:
        return _Attempt(frame, properties, repairer)
    if scan.is_missing(end, len(payload)):
        repairer.log.lose("", end, len(payload), "the class's own data after the properties is damaged")
    elif len(payload) - end < len(PLAIN_TRAILER) and header.save_class is not None:
        repairer.is_cut = True
        repairer.log.repair("", end, "the four bytes that end a save were missing")
    else:
        frame = frame._replace(trailer=payload[end:])
    return _Attempt(frame, properties, repairer)


def _first_tag(scan: DamageScan, header: SaveHeader, after_header: int) -> Start:
    """After the header, unless the class has a preamble of its own and that shows no sign of being a damaged tag."""
    data, control = scan.data, int(scan.reader.versions.tag_extensions)
    usual = usual_start(data, after_header, header)
    if scan.lands(usual.tags, scan.size):
        return usual
    start = usual
    with contextlib.suppress(DecodeError):
        start = find_start(scan.window(0, scan.size), usual)
        if preamble_lengths(data, after_header, start, scan.run_from(start.tags, scan.size).end):
            return start
    if start.body == after_header:
        first = scan.next_anchor(after_header, after_header + _LONGEST_PREAMBLE)
        if first is None or scan.run_from(first, scan.size).is_closed:
            return usual
        start = Start(first - control, first)
    is_damaged = FILLER.search(data, after_header, start.tags) or data.find(b"roperty\0", after_header, start.tags) > 0
    return usual if is_damaged or scan.is_missing(after_header, start.tags) else start


def _preamble_lengths(
    repairer: StructRepairer, after_header: int, start: Start, end: int | None
) -> tuple[LengthField, ...]:
    data = repairer.scan.data
    if lengths := preamble_lengths(data, after_header, start, end or len(data) - len(PLAIN_TRAILER)):
        return lengths
    reason = "these bytes are kept as the class's own preamble, but may be a damaged first property"
    if repairer.is_cut and (lengths := guess_lengths(data[after_header : start.body], {"body": data[start.body :]})):
        reason = (
            f"in the class's own preamble, the number at byte {lengths[0].offset} is taken for a length, and changed"
        )
    repairer.log.doubt("", after_header, start.body, reason)
    return lengths


def _result(file: bytes, found: Unwrapped, attempt: _Attempt, model: SaveGame | None) -> Salvage:
    frame, properties, repairer = attempt
    log = repairer.log
    if not len(log) and (not found.fault or _opens(file)):
        return Salvage(read_save(file), [], [], log.doubts)
    if log.losses and properties == repairer.scan.none:
        first = log.losses[0]
        error = DecodeError(f"no property is undamaged: {first.reason}", offset=first.offset)
        raise inside(found.wrappers, error.within(first.path))
    if found.fault and not log.losses:
        log.repair("", found.fault.offset or 0, f"the wrapper is rebuilt, since {found.fault.cause}")
    wrappers, guessed = found.rewrapping(is_cut=repairer.is_cut)
    if model is not None and frame.header is model.header:
        wrappers = model.wrappers
    else:
        _doubt_game_header(log, found, guessed)
    writer = Writer()
    writer.raw(len(properties), properties)
    payload = frame.around(writer)
    reread = read_payload(payload, lazy=True, hints=None)
    envelope = Envelope(reread.frame, wrappers, Original(payload, (), payload))
    doubts = log.doubts + (log.undecoded if log.losses else [])
    return Salvage(make_save(reread.properties, envelope), log.losses, log.repairs, doubts)


def _doubt_game_header(log: DamageLog, found: Unwrapped, guessed: list[int]) -> None:
    if guessed:
        numbers = " and ".join(map(str, guessed))
        log.doubt("", 0, 0, f"in the game's own header, what stands at byte {numbers} is taken for a length")
    elif any(not getattr(layer, "lengths", True) for layer in found.wrappers):
        log.doubt("", 0, 0, "the game's own header is kept as it is; any length or checksum in it is now wrong")
