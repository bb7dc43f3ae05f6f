"""Converting a C++ constant to a field's type, and spelling the result in Python."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from structops.core.record import Record
from structops.headers.constants import REQUEST_TAG, Call, Entry, Single, Symbol, Unknown, cast
from structops.headers.model import Class
from structops.headers.syntax import CppType
from structops.headers.types import Type, Types, engine_value, member_name
from structops.kinds.text_values import CULTURE_INVARIANT
from structops.tools.schema.python_source import literal

# A value as its type starts out, which needs no default in Python.
BLANK = Call("")
_FORCE_INIT = (Symbol("ForceInit"), Symbol("ForceInitToZero"), Symbol("EForceInit::ForceInit"))
_EMPTY = {
    "FTransform::Identity",
    "FText::GetEmpty",
    "FGameplayTag::EmptyTag",
    "FGameplayTagContainer::EmptyContainer",
    "EKeys::Invalid",
    "NullOpt",
    "FTimespan::Zero",
    "FDateTime::MinValue",
    "FQuat::Identity",
}
_AXES = {"Forward": 0, "Right": 1, "Up": 2, "XAxis": 0, "YAxis": 1, "ZAxis": 2, "Backward": 0, "Left": 1, "Down": 2}
_HUES = {"White": (1, 1, 1), "Black": (0, 0, 0), "Red": (1, 0, 0), "Green": (0, 1, 0), "Blue": (0, 0, 1)}
_HUES |= {"Yellow": (1, 1, 0)}
_TEXT_FROM = ("", "FText", "INVTEXT", "FText::FromString", "FText::AsCultureInvariant", "FText::FromName")
# The records whose constructor takes their fields in order, and those of them that take one number for all.
_IN_ORDER = {
    "Vector",
    "Vector2D",
    "Vector4",
    "Plane",
    "Rotator",
    "Quat",
    "IntPoint",
    "IntVector",
    "IntVector4",
    "Color",
    "LinearColor",
    "DateTime",
    "Timespan",
    "FrameNumber",
}
_TEMPLATES = {"list": "TArray", "set": "TSet", "dict": "TMap", "optional": "TOptional"}
_ONE_FOR_ALL = ("Vector", "Vector2D", "Rotator", "IntPoint", "IntVector", "IntVector4")
_CLASS_POINTERS = ("TSubclassOf", "TSoftClassPtr")
# By an engine struct and a number of arguments, the argument that each field takes.
_CONSTRUCTORS = {(f"F{name}Interval", 2): "min:0 max:1" for name in ("Float", "Double", "Int32")}
_CONSTRUCTORS |= {
    ("FMargin", 1): "left:0 top:0 right:0 bottom:0",
    ("FMargin", 2): "left:0 top:1 right:0 bottom:1",
    ("FMargin", 4): "left:0 top:1 right:2 bottom:3",
    ("FFrameRate", 2): "numerator:0 denominator:1",
    ("FGameplayAttributeData", 1): "base_value:0 current_value:0",
    ("FScalableFloat", 1): "value:0",
    ("FGenericTeamId", 1): "team_id:0",
    ("FBoneReference", 1): "bone_name:0",
    ("FCollisionProfileName", 1): "name:0",
}


class Made(NamedTuple):
    """A call in Python. Its arguments are converted values, and `types` has the type of each."""

    callee: str
    arguments: dict[str, Any]
    types: dict[str, Type]
    by_keyword: bool = True


class Source(NamedTuple):
    text: str


_STRING = Type("str", "string", "FString")


class Values:
    def __init__(self, types: Types, construct: Callable[[Class, tuple[Any, ...]], Made]) -> None:
        self._types = types
        self._construct = construct

    def convert(self, value: Any, to: Type) -> Any:
        """Raises Unknown unless the result is certain."""
        if isinstance(value, Made):
            if to.form not in ("struct", "engine") or value.callee != self.parts_of(BLANK, to).callee:
                raise Unknown
            return value
        if isinstance(value, Call | Symbol) and (value.name in _EMPTY or _makes_nothing(value, to)):
            if to.form == "struct":
                self._construct(to.of, ())  # A struct's own defaults cannot hold one of it.
            return BLANK
        if _is_copy(value, to):
            return self.convert(value.arguments[0], to)
        match to.form:
            case "path" if isinstance(inner := _unwrapped(value, *_CLASS_POINTERS), Call) and _is_static_class(inner):
                return self._types.class_path(inner.name.rpartition("::")[0])
            case "struct" if to.of.is_engine:
                return self._engine_struct(value, to)
            case "number":
                return cast(CppType(to.of), value)
            case "enum":
                return self._entry(_unwrapped(value, to.of.name, "TEnumAsByte"), to)
            case "string" | "path" | "reference":
                return _string(value, to)
            case "text":
                return _text(value)
            case "engine":
                return self._engine(value, to)
            case "struct" if isinstance(value, Call) and value.name.rpartition("::")[2] in ("", to.of.name):
                return self._construct(to.of, value.arguments)
            case "optional":
                return [self.convert(_unwrapped(value, "TOptional"), to.parts[0])]
            case "list" | "set" | "dict" if isinstance(value, Call) and value.name in ("", "TArray", "TSet", "TMap"):
                if value.name and len(value.arguments) == 1 and isinstance(value.arguments[0], Call):
                    value = value.arguments[0] if not value.arguments[0].name and to.form != "dict" else value
                return [self.element(one, to) for one in value.arguments]
            case "other" if value is None and to.of:
                return BLANK
        raise Unknown

    def element(self, value: Any, container: Type) -> Any:
        if container.form != "list" and container.parts[0].form in ("engine", "text", "other"):
            raise Unknown  # Python cannot hash these as they are written.
        if container.form != "dict":
            return self.convert(value, container.parts[0])
        if not isinstance(value, Call) or value.name or len(value.arguments) != 2:
            raise Unknown
        return tuple(map(self.convert, value.arguments, container.parts))

    def parts_of(self, value: Any, of: Type) -> Made:
        """A struct's value in a form whose members can be assigned."""
        if isinstance(value, Made):
            return value
        if of.form == "struct" and value == BLANK:
            return self._construct(of.of, ())
        zero = engine_value(of.of) if of.form == "engine" and value == BLANK else None
        if type(zero).__name__ not in _IN_ORDER or not isinstance(zero, Record):
            raise Unknown
        is_single = of.of.endswith("f") or of.of == "FLinearColor"
        whole = "uint8" if of.of == "FColor" else of.of[1:6].lower() if of.of[4:6] in ("64", "32") else "int32"
        whole = "uint64" if "Uint64" in of.of else "uint32" if "Uint" in of.of else whole
        whole = "int64" if of.of in ("FDateTime", "FTimespan") else whole
        name = whole if isinstance(next(iter(zero)), int) else "float" if is_single else "double"
        fields = dict(zip(zero.__struct_fields__, type(zero)(), strict=True))
        return Made(f"so.{type(zero).__name__}", fields, dict.fromkeys(fields, Type("", "number", name)), False)

    def _engine_struct(self, value: Any, to: Type) -> Made:
        is_call = isinstance(value, Call) and value.name in ("", to.of.name)
        given, made = value.arguments if is_call else (value,), self.parts_of(BLANK, to)
        if (to.of.name, len(given)) == ("FCollisionResponseContainer", 1):
            return made._replace(arguments={name: self.convert(given[0], part) for name, part in made.types.items()})
        pairs = [pair.split(":") for pair in _CONSTRUCTORS.get((to.of.name, len(given)), "").split()]
        if not pairs or any(name not in made.types for name, _ in pairs):
            raise Unknown
        return made._replace(arguments={name: self.convert(given[int(at)], made.types[name]) for name, at in pairs})

    def _engine(self, value: Any, to: Type) -> Any:
        if to.of == "FGameplayTag":
            return Made("so.GameplayTag", {"name": tag_name(value)}, {"name": _STRING})
        if to.of == "FGameplayTagContainer":
            return [tag_name(_unwrapped(value, to.of))]
        if (
            to.of == "FSoftClassPath"
            and isinstance(inner := _unwrapped(value, to.of), Call)
            and _is_static_class(inner)
        ):
            return self._types.class_path(inner.name.rpartition("::")[0])
        if to.of == "FKey" and isinstance(value, Symbol) and value.name.startswith("EKeys::"):
            return Made("so.Key", {"name": value.name.removeprefix("EKeys::")}, {"name": _STRING})
        if to.of in ("FSoftObjectPath", "FSoftClassPath"):
            return _string(value, to)
        made = self.parts_of(BLANK, to)
        record, count = made.callee.removeprefix("so."), len(made.arguments)
        owner, _, constant = value.name.partition("::") if isinstance(value, Symbol | Call) else ("?", "", "")
        if owner not in ("", to.of):
            raise Unknown
        given = list(value.arguments if isinstance(value, Call) and not constant else _named(record, constant, count))
        given = given * count if len(given) == 1 and record in _ONE_FOR_ALL else given
        given += [{"Color": 255, "LinearColor": 1}[record]] if len(given) == 3 and "Color" in record else []
        if len(given) != count:
            raise Unknown
        pairs = zip(made.types.items(), given, strict=True)
        return made._replace(arguments={name: self.convert(one, part) for (name, part), one in pairs})

    def _entry(self, value: Any, to: Type) -> Entry:
        numbers = self._types.entries.get(to.of)
        if numbers is None:  # It is declared as text.
            name = value.name.rpartition("::")[2] if isinstance(value, Entry | Symbol) else ""
            is_unknown = to.of.is_engine and isinstance(value, Symbol)
            # A bare name may be a constant, unless it has a prefix as the entries of a plain enum do.
            if name in to.of.entries or (
                is_unknown and re.fullmatch(rf"{to.of.name}::.+|[A-Z]+_[A-Z]\w*[a-z]\w*", value.name)
            ):
                return Entry.of(name, 0)
        elif isinstance(value, Entry) and numbers.get(value.name) == value:
            return value
        elif isinstance(value, int) and value in numbers.values():
            return next(Entry.of(name, number) for name, number in numbers.items() if number == value)
        raise Unknown

    def spell(self, value: Any, of: Type) -> str:
        if value == BLANK:
            return self._blank(of)
        if isinstance(value, Source):
            return value.text
        if isinstance(value, Made):
            spelt = {name: self.spell(one, value.types[name]) for name, one in value.arguments.items()}
            listed = (f"{name}={text}" if value.by_keyword else text for name, text in spelt.items())
            return f"{value.callee}({', '.join(listed)})"
        if of.form == "enum" and of.of in self._types.entries:
            return f"{of.annotation}.{member_name(value.name)}"
        if of.form == "enum":
            return literal(f"{of.of.name}::{value.name}" if of.of.is_scoped else value.name)
        if of.is_container:
            return self._container(value, of)
        if of.of == "FGameplayTagContainer":
            return f"[{', '.join(map(literal, value))}]"
        return literal(value) if isinstance(value, str) else _number(value, of)

    def _container(self, value: list[Any], of: Type) -> str:
        if of.form == "dict":
            return f"{{{', '.join(': '.join(map(self.spell, pair, of.parts)) for pair in value)}}}"
        spelt = [self.spell(one, of.parts[0]) for one in value]
        if of.form == "set" and len(distinct := dict.fromkeys(spelt)) > 1:
            # Python's own set would lose the order, which a field keeps when its default is a list.
            return f"typing.cast({literal(of.annotation)}, [{', '.join(distinct)}])"
        listed = ", ".join(spelt)
        if of.form == "list":
            return f"bytes([{listed}])" if of.annotation == "bytes" else f"[{listed}]"
        return listed if of.form == "optional" else f"{{{listed}}}" if value else "set()"

    def _blank(self, of: Type) -> str:
        match of.form:
            case "number":
                return _number(cast(CppType(of.of), 0), of)
            case "enum":
                return self.spell(self._entry(0, of), of)
            case "string" | "path":
                return '"None"' if of.of == "FName" else '""'
            case "reference" | "optional":
                return "None"
            case "list" | "set" | "dict":
                return self._container([], of)
            case "text":
                return "so.Text()"
            case "struct":
                return f"{self._types.python_names[of.of]}()"
            case "engine" if isinstance(zero := engine_value(of.of), str | list):
                return '""' if isinstance(zero, str) else "[]"
            case "engine" if of.annotation.startswith("so."):
                return f"{of.annotation}()"
            case "engine":
                return self.spell(self.parts_of(BLANK, of), of)
            case "other" if of.annotation.startswith("net."):
                return f"{of.annotation}()"
            case "other" if of.annotation.startswith("so.Weak"):
                return "so.Weak()"
        raise Unknown


def _makes_nothing(value: Call | Symbol, to: Type) -> bool:
    """`{}`, `FVector()`, `TArray<int32>()` or `FBox(ForceInit)`; but not a function that takes no arguments."""
    if not isinstance(value, Call) or not all(one in _FORCE_INIT for one in value.arguments):
        return False
    own = to.of.name if to.form in ("struct", "enum") else "FText" if to.form == "text" else to.of
    is_template = value.name in ("TArray", "TSet", "TMap", "TOptional", "TSubclassOf") or value.name.endswith("Ptr")
    return (value.name in ("", own) or (is_template and value.name[0] == "T")) and not (
        to.form == "struct" and value.arguments
    )


def _is_copy(value: Any, to: Type) -> bool:
    """Whether it only wraps a value of the same type, as `Id(FGuid())` in an initializer list does."""
    own = to.of.name if to.form == "struct" else to.of if to.form == "engine" else _TEMPLATES.get(to.form)
    if not own or not isinstance(value, Call) or value.name not in ("", own) or len(value.arguments) != 1:
        return False
    inner = value.arguments[0]
    return (
        isinstance(inner, Symbol | Call | Made)
        if to.form == "engine"
        else isinstance(inner, Call) and inner.name == own
    )


def _unwrapped(value: Any, *names: str) -> Any:
    while isinstance(value, Call) and value.name in ("", *names) and len(value.arguments) == 1:
        value = value.arguments[0]
    return value


def _is_static_class(call: Call) -> bool:
    return call.name.endswith("::StaticClass") and not call.arguments


def tag_name(value: Any) -> str:
    """Of a native gameplay tag, or one that is requested by name."""
    value = _unwrapped(value, "FGameplayTag")
    if not isinstance(value, Call) or value.name != REQUEST_TAG or not value.arguments:
        raise Unknown
    if not isinstance(name := _string(value.arguments[0], _STRING), str):
        raise Unknown
    return name


def _string(value: Any, to: Type) -> Any:
    value = _unwrapped(
        value, "FString", "FStringView", "FName", "FSoftObjectPath", "FSoftClassPath", "TSoftObjectPtr", "TSoftClassPtr"
    )
    is_hard = to.form == "reference" or to.of in ("ObjectProperty", "InterfaceProperty")
    if value == BLANK or (to.form != "string" and (value is None or (value == 0 and is_hard))):
        return BLANK
    if not isinstance(value, str) or is_hard or "\0" in value or (to.of == "FAnsiString" and not value.isascii()):
        raise Unknown
    return value


def _text(value: Any) -> Any:
    if isinstance(value, Call) and value.name == "NSLOCTEXT" and list(map(type, value.arguments)) == [str] * 3:
        namespace, key, source = map(literal, value.arguments)
        return Source(f'so.Text({source}, "Base", namespace={namespace}, key={key})')
    if isinstance(value, Call) and value.name in _TEXT_FROM and len(value.arguments) == 1:
        inner = value.arguments[0]
        if value.name in ("", "FText"):
            return _text(inner)
        source = _string(inner, _STRING)
        return BLANK if source in (BLANK, "") else Source(f"so.Text({literal(source)}, flags={CULTURE_INVARIANT})")
    raise Unknown


def _named(record: str, constant: str, count: int) -> Iterator[float]:
    """The parts of a constant such as `FVector::UpVector`; none if it is not known."""
    axis = constant.removesuffix("Vector")
    if "Color" in record:
        full = 255 if record == "Color" else 1
        yield from [0] * 4 if constant == "Transparent" else (full * part for part in _HUES.get(constant, ()))
    elif constant in ("Zero", "ZeroVector", "ZeroRotator", "ZeroValue"):
        yield from [0] * count
    elif constant in ("One", "OneVector") or (constant, record) == ("UnitVector", "Vector2D"):
        yield from [1] * count
    elif record == "Vector" and axis in _AXES:
        sign = -1 if axis in ("Backward", "Left", "Down") else 1
        yield from (sign * (at == _AXES[axis]) for at in range(count))


def _number(value: Any, of: Type) -> str:
    if of.of != "float":
        return repr(float(value) if of.of == "double" else value)
    # The shortest text that gives the same 32 bits, so that 0.1f reads 0.1.
    for digits in range(1, 10):
        try:
            if Single.of(short := float(f"{value:.{digits}g}")) == value:
                return repr(short)
        except Unknown:  # Rounded up past the largest float.
            continue
    return repr(float(value))
