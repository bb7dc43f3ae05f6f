"""Making a valid save from one that is cut off or partly overwritten, with an account of what was lost."""

import contextlib
from collections.abc import Callable
from typing import NamedTuple

from archives.errors import DecodeError
from archives.io.file_types import has_foreign_signature, not_a_save
from archives.io.files import Source, naming, read_source
from archives.memory import Reader, Writer
from archives.save_header import MAGIC, SaveHeader
from archives.versions import Versions
from archives.wrappers.length_fields import LengthField
from archives.wrappers.recovery.unwrap import Unwrapped, guess_lengths, unwrap_damaged
from archives.wrappers.stack import describe_layers, inside
from structops.core.catalog import ROOT
from structops.core.tags.format import CONTROL_HAS_OPERATION
from structops.packages.linker.summary import is_package
from structops.saves.envelope import Envelope, Original
from structops.saves.frame import PLAIN_TRAILER, Frame
from structops.saves.payload import HEADERLESS_ENGINES, headerless_start, is_payload, read_payload
from structops.saves.preamble import TYPE_NAME, Start, find_start, preamble_lengths
from structops.saves.save import SaveGame, read_save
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
    mender: StructRepairer

    @property
    def worth(self) -> int:
        return len(self.properties) - sum(kept.size for kept in self.mender.account.undecoded)


def salvage(source: Source, *, like: Source | None = None, progress: Progress | None = None) -> Salvage:
    """Recover every whole property, element and entry of a damaged save. The source is only read.

    `like` is a sound save from the same build of the game, whose header is used if this one's is damaged.
    `progress` is called with the bytes done and their total.
    """
    data, name = read_source(source)
    model = None if like is None else read_save(like)
    with naming(name):
        if is_package(data):
            raise DecodeError("this is a package, and only saves can be salvaged", hint="`verify` checks a package")
        found = unwrap_damaged(data, is_payload, _opens)
        try:
            attempt = _mend_trusted(found, model, progress)
        except DecodeError as error:
            if found.fault and not found.payload:
                found.fault.hint = "it is cut off or damaged so early that nothing can be unpacked"
                raise found.fault from None
            raise inside(found.wrappers, error) from None
        return _result(data, found, attempt, model)


def _opens(data: bytes) -> bool:
    try:
        read_save(data)
    except DecodeError:
        return False
    return True


def _mend_trusted(found: Unwrapped, model: SaveGame | None, progress: Progress | None) -> _Attempt:
    """A damaged stream goes on giving bytes that look like a save, so it is believed only up to its first break."""
    payload = found.payload
    attempt = _mend(payload, found.holes, model, progress)
    is_oodle = any(word in describe_layers(found.wrappers) for word in ("PlM", "oodle"))
    if (found.unvouched_from is None and not is_oodle) or found.holes:
        return attempt
    mender, end = attempt.mender, attempt.mender.first_break
    if end == len(payload) and not found.is_faulty:
        return attempt
    end = min(end, mender.cut_value)
    reached = [run.start for run in found.from_filler if run.start <= end <= run.stop + _FILLER_REACH]
    if (end := min([end, *reached])) < len(payload):
        attempt = _mend(payload[:end], [], model, progress)
    if not attempt.mender.is_cut:
        attempt.mender.account.doubt("", 0, end, "the checksum fails, so a value anywhere may be wrong")
    elif not reached:
        attempt.mender.account.doubt("", end, end, "the damage shows here, but values before it may be wrong too")
    return attempt


def _mend(payload: bytes, holes: list[range], model: SaveGame | None, progress: Progress | None) -> _Attempt:
    if not payload.startswith(MAGIC) and (found := headerless_start(payload)):
        headers = (SaveHeader.headerless(Versions.of_engine(engine), found[0]) for engine in HEADERLESS_ENGINES)
        attempts = (_mend_body(payload, holes, header, found[1], progress) for header in headers)
        return max(
            attempts, key=lambda attempt: (not len(attempt.mender.account), attempt.mender.first_break, attempt.worth)
        )
    try:
        header, start = _header(payload, holes)
    except DecodeError as error:
        if has_foreign_signature(payload) or not TYPE_NAME.search(payload):
            raise
        if model is None:
            error.hint = "properties are left, but they need a header: give a sound save of the same game as --like"
            raise
        attempt = _mend_body(payload, holes, model.header, None, progress)
        attempt.mender.account.repair("", 0, "the header is damaged, and is taken from the other save")
        return attempt
    return _mend_body(payload, holes, header, start, progress)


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


def _mend_body(
    payload: bytes, holes: list[range], header: SaveHeader, after_header: int | None, progress: Progress | None
) -> _Attempt:
    survey = DamageScan(payload, header.versions(), holes)
    mender = StructRepairer(survey, progress)
    start = Start(0, 0) if after_header is None else _first_tag(survey, after_header)
    properties, end = mender.properties(Span("", start.tags, len(payload), False), ROOT, is_root=True)
    frame = Envelope.of(header).frame
    if survey.lands(start.tags, len(payload)):
        frame = frame._replace(control=payload[start.body : start.tags])
    if after_header is not None and start.body > after_header:
        lengths = _preamble_lengths(mender, after_header, start, end)
        frame = frame._replace(preamble=payload[after_header : start.body], preamble_lengths=lengths)
    if end is None:
        return _Attempt(frame, properties, mender)
    if survey.is_missing(end, len(payload)):
        mender.account.lose("", end, len(payload), "the class's own data after the properties is damaged")
    elif len(payload) - end < len(PLAIN_TRAILER) and header.save_class is not None:
        mender.is_cut = True
        mender.account.repair("", end, "the four bytes that end a save were missing")
    else:
        frame = frame._replace(trailer=payload[end:])
    return _Attempt(frame, properties, mender)


def _first_tag(survey: DamageScan, after_header: int) -> Start:
    """After the header, unless the class has a preamble of its own and that shows no sign of being a damaged tag."""
    data, control = survey.data, int(survey.reader.versions.tag_extensions)
    has_operation = control and data[after_header : after_header + 1] == bytes([CONTROL_HAS_OPERATION])
    usual = Start(after_header, after_header + control + has_operation)
    if survey.lands(usual.tags, survey.size):
        return usual
    start = usual
    with contextlib.suppress(DecodeError):
        start = find_start(survey.window(0, survey.size), after_header)
        if preamble_lengths(data, after_header, start, survey.run_from(start.tags, survey.size).end):
            return start
    if start.body == after_header:
        first = survey.next_anchor(after_header, after_header + _LONGEST_PREAMBLE)
        if first is None or survey.run_from(first, survey.size).is_closed:
            return usual
        start = Start(first - control, first)
    is_damaged = FILLER.search(data, after_header, start.tags) or data.find(b"roperty\0", after_header, start.tags) > 0
    return usual if is_damaged or survey.is_missing(after_header, start.tags) else start


def _preamble_lengths(
    mender: StructRepairer, after_header: int, start: Start, end: int | None
) -> tuple[LengthField, ...]:
    data = mender.survey.data
    if lengths := preamble_lengths(data, after_header, start, end or len(data) - len(PLAIN_TRAILER)):
        return lengths
    reason = "these bytes are kept as the class's own preamble, but may be a damaged first property"
    if mender.is_cut and (lengths := guess_lengths(data[after_header : start.body], {"body": data[start.body :]})):
        reason = (
            f"in the class's own preamble, the number at byte {lengths[0].offset} is taken for a length, and changed"
        )
    mender.account.doubt("", after_header, start.body, reason)
    return lengths


def _result(file: bytes, found: Unwrapped, attempt: _Attempt, model: SaveGame | None) -> Salvage:
    frame, properties, mender = attempt
    account = mender.account
    if not len(account) and (not found.fault or _opens(file)):
        return Salvage(read_save(file), [], [], account.doubts)
    if account.losses and properties == mender.survey.none:
        first = account.losses[0]
        error = DecodeError(f"not one property is whole: {first.reason}", offset=first.offset)
        raise inside(found.wrappers, error.within(first.path))
    if found.fault and not account.losses:
        account.repair("", found.fault.offset or 0, f"the wrapper is made anew, since {found.fault.cause}")
    wrappers, guessed = found.rewrapping(is_cut=mender.is_cut)
    if model is not None and frame.header is model.header:
        wrappers = model.wrappers
    else:
        _doubt_game_header(account, found, guessed)
    writer = Writer()
    writer.raw(len(properties), properties)
    payload = frame.around(writer)
    contents = read_payload(payload, lazy=True, hints=None)
    envelope = Envelope(contents.frame, wrappers, Original(payload, (), payload))
    doubts = account.doubts + (account.undecoded if account.losses else [])
    return Salvage(SaveGame._assemble(contents.properties, envelope), account.losses, account.repairs, doubts)


def _doubt_game_header(account: DamageLog, found: Unwrapped, guessed: list[int]) -> None:
    if guessed:
        numbers = " and ".join(map(str, guessed))
        account.doubt("", 0, 0, f"in the game's own header, what stands at byte {numbers} is taken for a length")
    elif any(not getattr(layer, "lengths", True) for layer in found.wrappers):
        account.doubt("", 0, 0, "the game's own header is kept as it is; any length or checksum in it is now wrong")
