"""From a C++ type to the annotation that declares it."""

import re
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from structops.classes import engine_structs
from structops.classes.introspection import declared_types
from structops.core.type_name import TypeName, struct_type
from structops.headers.constants import INTEGERS, Unknown, number
from structops.headers.model import Class, Enum, Place
from structops.headers.scope import Scope
from structops.headers.syntax import CppType
from structops.kinds.structs import NATIVES
from structops.reflection.engine_types import engine_type
from structops.reflection.kinds.enums import can_be_member, entry_name
from structops.reflection.schema import DEFAULT_PACKAGE
from structops.reflection.spec import catalog_for
from structops.tools.schema.python_source import ModuleNames, class_name

Container = Literal["list", "set", "dict", "optional"]
Form = Literal["number", "string", "text", "enum", "struct", "engine", "reference", "path", "other"] | Container

_NUMBERS = {"bool": "BoolProperty", "float": "FloatProperty", "double": "DoubleProperty"}
_NUMBERS |= {name: f"{'' if signed else 'U'}Int{bits}Property" for name, (bits, signed) in INTEGERS.items()}
_SPECIAL_NUMBERS = {"Int32Property": "IntProperty", "UInt8Property": "ByteProperty"}
_STRINGS = {"FString": "Str", "FName": "Name", "FUtf8String": "Utf8Str", "FAnsiString": "AnsiStr"}
_CONTAINERS: dict[str, Form] = {"TArray": "list", "TSet": "set", "TMap": "dict", "TOptional": "optional"}
# The engine tags a class reference as it does any other.
_POINTERS: dict[str, tuple[Form, str]] = {
    "TObjectPtr": ("path", "ObjectProperty"),
    "TSubclassOf": ("path", "ObjectProperty"),
    "TSoftObjectPtr": ("path", "SoftObjectProperty"),
    "TSoftClassPtr": ("path", "SoftObjectProperty"),
    "TAssetPtr": ("path", "SoftObjectProperty"),
    "TAssetSubclassOf": ("path", "SoftObjectProperty"),
    "TScriptInterface": ("path", "InterfaceProperty"),
    "TLazyObjectPtr": ("other", "LazyObjectProperty"),
    "TFieldPath": ("other", "FieldPathProperty"),
}
_ENGINE_STRUCTS: dict[str, Any] = {f"F{cls.__name__}": cls for cls in declared_types(engine_structs)}
QUANTIZED = {f"FVector_NetQuantize{end}": f"net.VectorNetQuantize{end}" for end in ("", "10", "100", "Normal")}
# These have the engine's bits, but not its properties, so they serve only where a value is sent and not stored.
NET_STRUCTS = {"FHitResult": "net.HitResult", "FRepMovement": "net.RepMovement"}


class Type(NamedTuple):
    annotation: str
    form: Form
    # A number's C++ name, a declared class or enum, or an engine struct's name.
    of: Any = None
    parts: tuple["Type", ...] = ()

    def walk(self) -> Iterator["Type"]:
        yield self
        for part in self.parts:
            yield from part.walk()

    @property
    def is_container(self) -> bool:
        return self.form in _CONTAINERS.values()


OPAQUE = Type("so.Opaque", "other")


class UnknownType(Exception):
    """Says why."""


def engine_name(declared: Class | Enum) -> str:
    """The name on disk, which has no prefix."""
    if isinstance(declared, Enum):
        return declared.name
    return object_name(declared.name) if declared.is_object else re.sub(r"^F(?=[^a-z])", "", declared.name)


def object_name(name: str) -> str:
    return re.sub(r"^[AU](DEPRECATED_|(?=[^a-z]))", "", name) or name


def member_name(entry: str) -> str:
    return entry if can_be_member(entry) else f"{entry}_"


def number_property(name: str) -> str:
    return _SPECIAL_NUMBERS.get(_NUMBERS[name], _NUMBERS[name])


def is_library_struct(name: str) -> bool:
    return name in _ENGINE_STRUCTS or (name.startswith("F") and name[1:] in NATIVES)


def _as_engine(annotation: str) -> str:
    return f"Annotated[{annotation}, _headers.engine_struct({annotation})]"


def engine_value(name: str) -> Any:
    """The zero of one of the engine's structs, by its C++ name."""
    return (
        _ENGINE_STRUCTS[name]()
        if name in _ENGINE_STRUCTS
        else catalog_for().unhinted.kind(struct_type(name[1:])).zero()
    )


class Types:
    def __init__(self, scope: Scope, names: ModuleNames) -> None:
        self._scope = scope
        self._names = names
        self.python_names: dict[Class | Enum, str] = {}
        # The entries' numbers, for each enum that Python can declare.
        self.entries: dict[Enum, dict[str, int]] = {}
        declared = list(scope.found.types.values())
        for one in declared:
            if isinstance(one, Class) or self._number(one):
                is_free = (wanted := engine_name(one)) not in names and wanted[:1].isupper()
                wanted = wanted if is_free else one.name
                is_plain = re.fullmatch("[A-Z][A-Za-z0-9_]*", wanted)
                self.python_names[one] = names.new(wanted if is_plain else class_name(wanted))

    def _number(self, enum: Enum) -> bool:
        problem = "" if enum.entries else "it has no entries"
        numbers = {}
        for entry, full in enum.entries.items():
            try:
                numbers[entry] = int(number(self._scope.constant(full, enum.place)))
            except Unknown:
                problem = problem or f"the value of {entry} is not known"
            member = member_name(entry)
            if not (member.isascii() and can_be_member(member) and entry_name(member) == entry):
                problem = problem or f"{entry} cannot be a name in Python"
        if enum.is_engine and not enum.entries:
            self._scope.found.note(enum.place, f"{enum.name} is not in these headers, so it is held as text")
        elif problem:
            self._scope.found.note(enum.place, f"{enum.name} is declared as text, since {problem}")
        else:
            self.entries[enum] = numbers
        return not problem

    def resolve(self, cpp: CppType, place: Place, *, in_container: bool = False, is_only_sent: bool = False) -> Type:
        cpp = self._scope.unaliased(cpp, place)
        name, arguments = cpp.name, cpp.arguments
        if cpp.pointers == 1 and not arguments and name not in _NUMBERS and not name.startswith(("F", "void")):
            return self._reference(cpp)
        if cpp.pointers:
            raise UnknownType(f"{cpp} does not point to an object")
        if name in _CONTAINERS:
            if in_container:
                raise UnknownType("the engine has no containers of containers")
            return self._container(_CONTAINERS[name], cpp, place)
        if arguments:
            return self._template(cpp, place)
        if name in _NUMBERS:
            stored = number_property(name)
            return Type("so.UInt8" if stored == "ByteProperty" else self._names.single(stored), "number", name)
        if name in _STRINGS:
            return Type(self._names.single(f"{_STRINGS[name]}Property"), "string", name)
        if name == "FText":
            return Type("so.Text", "text")
        declared = self._scope.declared(name)
        if isinstance(declared, Enum):
            return self._enum(declared)
        if name in NET_STRUCTS and is_only_sent and (not declared or declared.is_engine):
            return Type(NET_STRUCTS[name], "other")
        if declared and not declared.is_object:
            python_name = self.python_names[declared]
            return Type(_as_engine(python_name) if declared.is_engine else python_name, "struct", declared)
        if name in QUANTIZED:
            return Type(_as_engine(QUANTIZED[name]), "engine", "FVector")
        if delegate := self._scope.found.delegates.get(name.rpartition("::")[2]):
            return Type(self._names.single(delegate), "other")
        if name in _ENGINE_STRUCTS:
            return Type(f"so.{name[1:]}", "engine", name)
        if is_library_struct(name) and not name.endswith("Input"):
            return Type(self._names.native(name[1:]), "engine", name)
        raise UnknownType(f"{name} is not in these headers")

    def targets(self, cpp: CppType, place: Place, depth: int = 0) -> Iterator[str]:
        """What each pointer in a type may point to, by its name on disk: `Texture`, or `Class<Actor>`."""
        cpp = self._scope.unaliased(cpp, place)
        if cpp.name in _CONTAINERS and not depth:
            for one in cpp.arguments[: 1 + (cpp.name == "TMap")]:
                yield from self.targets(one, place, 1)
        elif cpp.pointers or (cpp.arguments and cpp.name in (*_POINTERS, "TWeakObjectPtr")):
            target = cpp if cpp.pointers else self._scope.unaliased(cpp.arguments[0], place)
            name = object_name(target.name.rpartition("::")[2])
            is_class = cpp.name in ("TSubclassOf", "TSoftClassPtr", "TAssetSubclassOf")
            yield f"Class<{name}>" if is_class else "Class<Object>" if name == "Class" else name

    def class_path(self, name: str) -> str:
        """What `name::StaticClass()` points to."""
        declared = self._scope.declared(name)
        if isinstance(declared, Class) and declared.is_object and not declared.is_engine:
            return f"{declared.package or DEFAULT_PACKAGE}.{engine_name(declared)}"
        if (known := engine_type(object_name(name))) and known.sort == "class" and known.package:
            return f"{known.package}.{known.name}"
        raise Unknown

    def _reference(self, target: CppType) -> Type:
        declared = self._scope.declared(target.name)
        if isinstance(declared, Class) and declared.is_object and not declared.is_engine:
            return Type(f"{self.python_names[declared]} | None", "reference", declared)
        return Type("so.ObjectPath", "path", "ObjectProperty")

    def _template(self, cpp: CppType, place: Place) -> Type:
        name, first = cpp.name, self._scope.unaliased(cpp.arguments[0], place)
        if name == "TObjectPtr":
            return self._reference(first)
        if name == "TWeakObjectPtr":
            target = self._reference(first).of
            return Type(f"so.Weak[{self.python_names.get(target, 'so.Object')}]", "other", "ObjectProperty")
        if name in _POINTERS:
            form, stored = _POINTERS[name]
            return Type(self._names.single(stored), form, stored)
        if name == "TInstancedStruct":
            return Type("so.InstancedStruct", "other")
        if name == "TEnumAsByte" and isinstance(declared := self._scope.declared(first.name), Enum):
            return self._enum(declared)
        raise UnknownType(f"{first if name == 'TEnumAsByte' else name} is not in these headers")

    def _enum(self, enum: Enum) -> Type:
        if enum in self.entries:
            return Type(self.python_names[enum], "enum", enum)
        named = TypeName(enum.name, (TypeName(enum.package or DEFAULT_PACKAGE),))
        underlying = TypeName(number_property(enum.underlying if enum.underlying in INTEGERS else "uint8"))
        stored = TypeName("EnumProperty", (named, underlying)) if enum.is_class else TypeName("ByteProperty", (named,))
        return Type(self._names.alias(enum.name, "str", stored), "enum", enum)

    def _container(self, form: Form, cpp: CppType, place: Place) -> Type:
        count = 2 if form == "dict" else 1
        if len(cpp.arguments) < count:
            raise UnknownType(f"{cpp} does not say what it holds")
        parts = tuple(self.resolve(one, place, in_container=True) for one in cpp.arguments[:count])
        first = parts[0]
        if form in ("set", "dict") and first.of in _ENGINE_STRUCTS and not _ENGINE_STRUCTS[first.of].__schema__.frozen:
            raise UnknownType(f"{first.of} cannot be a key")
        if form == "optional":
            if first.annotation.startswith("so.Weak"):
                raise UnknownType("an optional weak pointer has no annotation")
            first = Type("so.ObjectPath", "path", "ObjectProperty") if first.form == "reference" else first
            return Type(f"{first.annotation} | None", form, None, (first,))
        if form == "list" and first.annotation == "so.UInt8":
            return Type("bytes", form, None, parts)
        held = ", ".join(part.annotation.removesuffix(" | None") for part in parts)
        return Type(f"{form}[{held}]", form, None, parts)
