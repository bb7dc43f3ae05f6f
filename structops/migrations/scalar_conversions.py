"""ConvertFromType for single values: which old kinds load as which new ones (see docs/reference/migration.md)."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

from archives.errors import EncodeError, quote
from structops.core.kind import Kind
from structops.core.record import RecordKind
from structops.kinds.enums import EnumKind
from structops.kinds.numbers import BoolKind, IntegerKind, NumberKind, RealKind
from structops.kinds.references import ObjectKind, PathKind, SoftObjectKind
from structops.kinds.strings import NameKind, StrKind
from structops.kinds.text import TextKind
from structops.reflection.kinds.enums import DeclaredEnumKind, options_of
from structops.reflection.kinds.references import ReferenceKind
from structops.reflection.schema import DECLARED
from structops.reflection.session import Session

Converter = Callable[[Any, Session], Any]


def converter(old: Kind[Any], new: Kind[Any]) -> Converter | None:
    """What turns a value of the `old` kind, read with no class, into one of the `new`; or None if nothing does."""
    match new, old:
        case BoolKind(), IntegerKind():
            return lambda value, session: value != 0
        case NumberKind(), NumberKind() | BoolKind():
            return partial(_to_number, new)
        case NumberKind(), EnumKind():
            return partial(_enum_to_number, old, new)
        case DeclaredEnumKind(), EnumKind():
            return new.entry_named
        case DeclaredEnumKind(), IntegerKind():
            return new.entry_numbered
        case EnumKind(), EnumKind():
            return _same
        case (EnumKind(), _) | (_, EnumKind()):
            return None
        case NameKind(), StrKind():
            return lambda value, session: str(value) or "None"
        case NameKind() | StrKind(), TextKind():
            return lambda value, session: _display_string(value, session) or new.zero()
        case TextKind(), StrKind() | NameKind():
            return lambda value, session: new.check(str(value))
        case ReferenceKind(), PathKind() if old.type.name != "StructProperty":
            return lambda value, session: new.from_json(session.redirect_path(str(value)))
        case ObjectKind(), PathKind() if old.type.name != "StructProperty":
            return partial(_to_path, new)
        case SoftObjectKind(), PathKind():
            return partial(_to_path, new)
        case SoftObjectKind(), StrKind() if new.type.name == "StructProperty":
            return partial(_to_path, new)
        case RecordKind(), RecordKind() if new.record is old.record and _same_family(old, new):
            return partial(_to_record, old, new)
    return None


def narrows(old: Kind[Any], new: Kind[Any]) -> bool:
    """Whether some values of the `old` kind do not survive their conversion."""
    match new, old:
        case IntegerKind(), IntegerKind():
            return old.number.lowest < new.number.lowest or old.number.highest > new.number.highest
        case RealKind(), IntegerKind():
            return old.number.size >= new.number.size
        case RealKind(), RealKind():
            return old.number.size > new.number.size
        case (IntegerKind(), RealKind()) | (DeclaredEnumKind() | BoolKind(), IntegerKind()):
            return True
        case NameKind() | StrKind(), TextKind():
            return True
        case RecordKind(), RecordKind():
            return any(narrows(old.fields[name], kind) for name, kind in new.fields.items())
    return False


def _same(value: Any, session: Session) -> Any:
    return value


def _to_number(new: NumberKind, value: Any, session: Session) -> Any:
    """A C++ cast. Rounding a double to a float is not counted as a loss."""
    value = int(bool(value)) if not isinstance(value, float) and type(value) is not int else value
    if isinstance(new, IntegerKind):
        lowest, highest = new.number.lowest, new.number.highest
        whole = int(value) if math.isfinite(value) else 0
        result: Any = (whole - lowest) % (highest - lowest + 1) + lowest
    else:
        try:
            result = new.check(value)
        except EncodeError:
            result = math.copysign(math.inf, value)
        if isinstance(value, float) and math.isinf(result) == math.isinf(value):
            return result
    if result != value:
        session.lose(f"{value!r} becomes {result!r} as {new.type}")
    return result


def _enum_to_number(old: Kind[Any], new: NumberKind, value: str, session: Session) -> Any:
    """A file has only the entry's name, so its number has to come from the old enum's declaration."""
    scope, _, entry = value.rpartition("::")
    name = old.type.param(0).name or scope
    for cls in reversed(list(DECLARED.values())):
        if hasattr(cls, "__schema__") or old.type.param(0).param(0).name not in ("", options_of(cls).package):
            continue
        if options_of(cls).name == name and entry in cls.__members__:
            return _to_number(new, int(cls[entry]), session)
    session.lose(
        f"the number of {quote(value)} is not known", hint=f"keep {name or 'the old enum'} declared as a so.Enum"
    )
    return new.zero()


def _display_string(text: Any, session: Session) -> str:
    if text.history not in ("None", "Base"):
        session.lose(f"a Text with the history {text.history} has no string until the engine formats it")
    return str(text)


def _to_path(new: Kind[Any], value: str, session: Session) -> Any:
    return new.zero() if value in ("", "None") else session.redirect_path(str(value))


def _same_family(old: RecordKind[Any], new: RecordKind[Any]) -> bool:
    """The integer vectors share classes too, but the engine converts only between float and double."""
    return not any(isinstance(part, IntegerKind) for kind in (old, new) for part in kind.fields.values())


def _to_record(old: RecordKind[Any], new: RecordKind[Any], value: Any, session: Session) -> Any:
    fields = {name: converter(old.fields[name], kind) or _same for name, kind in new.fields.items()}
    return new.record(**{name: convert(getattr(value, name), session) for name, convert in fields.items()})
