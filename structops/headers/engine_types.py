"""Adding the engine's types that the headers use, from the table or a .usmap, as if the headers had declared them."""

import re
from collections.abc import Iterator

from structops.core.type_name import TypeName
from structops.headers.model import Class, Constant, Declarations, Enum, Place, Property, Specifiers
from structops.headers.parents import CONFIG_NAMES, EMPTY_PARENTS, runtime_class
from structops.headers.scope import Scope
from structops.headers.syntax import CppType, Variable
from structops.headers.tokens import Token
from structops.headers.types import NET_STRUCTS, QUANTIZED, is_library_struct, object_name
from structops.packages.unversioned.mappings import MappedTypes
from structops.reflection.engine_types import CPP_ENGINE, EngineType, engine_type
from structops.reflection.schema import UNKNOWN_PACKAGE
from structops.tools.schema.snapshot import CPP_PARENT

_ENGINE = Place("", 0)
_DEEPEST = 16
_PLAIN = {f"{sign}Int{bits}": f"{sign.lower()}int{bits}" for sign in ("", "U") for bits in (8, 16, 32, 64)}
_PLAIN |= {"Int": "int32", "Byte": "uint8", "Bool": "bool", "Float": "float", "Double": "double"}
_PLAIN |= {"Str": "FString", "Name": "FName", "Text": "FText", "Utf8Str": "FUtf8String", "AnsiStr": "FAnsiString"}
_POINTERS = dict.fromkeys(("Object", "WeakObject", "Class"), "TObjectPtr")
_POINTERS |= {"SoftObject": "TSoftObjectPtr", "Interface": "TScriptInterface", "FieldPath": "TFieldPath"}
_CONTAINERS = {"Array": "TArray", "Set": "TSet", "Map": "TMap", "Optional": "TOptional"}


class EngineTypes:
    def __init__(self, found: Declarations, usmap: MappedTypes | None) -> None:
        self._found, self._scope = found, Scope(found)
        self._usmap = usmap or MappedTypes({}, {})
        self._open: list[str] = []

    def add_all(self) -> None:
        classes = [one for one in self._found.types.values() if isinstance(one, Class)]
        # Enums come first, since how a header spells one says how it is stored.
        used = [pair for declared in classes for pair in self._used(declared)]
        for cpp, place, is_byte in sorted(used, key=lambda use: not use[2]):
            self._add_enum(cpp, place, is_byte)
        for cpp, _, _ in used:
            if cpp.name.startswith("F"):
                self._struct(cpp.name[1:])
        for declared in classes:
            if declared.is_object and declared.bases:
                self._parent(declared.bases[0])

    def _used(self, declared: Class) -> Iterator[tuple[CppType, Place, bool]]:
        """Each type that is held by value and is not in the headers, and whether it is inside a TEnumAsByte."""
        pending = [(one.variable.type, one.place, False) for one in declared.properties if not one.is_only_sent]
        pending += [
            (one.variable.type, one.place, False)
            for one in declared.properties
            if one.is_only_sent and one.variable.type.name not in NET_STRUCTS
        ]
        for function in declared.functions:
            named = (one.type for one in (function.result, *function.parameters) if one.type.name not in NET_STRUCTS)
            pending += [(cpp, function.place, False) for cpp in named]
        for cpp, place, is_byte in pending:
            cpp = self._scope.unaliased(cpp, place)
            if cpp.name in (*_CONTAINERS.values(), "TEnumAsByte"):
                pending += [(one, place, cpp.name == "TEnumAsByte") for one in cpp.arguments[:2]]
            elif not cpp.pointers and not cpp.arguments and not self._scope.declared(cpp.name):
                yield cpp, place, is_byte

    def _add_enum(self, cpp: CppType, place: Place, is_byte: bool) -> None:
        *outer, name = cpp.name.split("::")
        is_namespace = name == "Type" and bool(outer)
        name = outer[-1] if is_namespace else name
        sort = "enum namespace" if is_namespace else "enum" if is_byte else ""
        if self._enum(name, sort) or not (is_byte or re.match("E[A-Z]+[a-z]", name)):
            return
        self._found.types[name] = _new_enum(name, sort or "enum class", UNKNOWN_PACKAGE, place)

    def _enum(self, name: str, sort: str = "", underlying: str = "uint8") -> bool:
        if name in self._found.types:
            return isinstance(self._found.types[name], Enum)
        known = engine_type(name)
        known = known if known and known.sort.startswith("enum") else None
        if not (entries := self._usmap.entries_of(name) or (known.entries if known else {})):
            return False
        # The entries of an enum with no scope have a prefix to keep them apart, as in MOVE_Walking.
        prefix = re.match(r"[A-Z]+_", next(iter(entries.values())))
        has_prefix = prefix and all(entry.startswith(prefix[0]) for entry in entries.values())
        sort = sort or (known.sort if known else "enum" if has_prefix else "enum class")
        enum = self._found.types[name] = _new_enum(name, sort, known.package if known else UNKNOWN_PACKAGE, _ENGINE)
        enum.underlying = underlying
        for number, entry in entries.items():
            enum.entries[entry] = f"{name}::{entry}"
            for full in (f"{name}::{entry}", f"{name}::Type::{entry}", *([] if enum.is_scoped else [entry])):
                self._found.engine_entries.setdefault(full, Constant(_ENGINE, str(number), entry=entry))
        return True

    def _struct(self, name: str) -> bool:
        if (cpp_name := f"F{name}") in self._found.types or is_library_struct(cpp_name) or cpp_name in QUANTIZED:
            return name not in self._open
        known, lineage = engine_type(name), self._lineage(name)
        is_native = any(is_library_struct(f"F{one}") for one in lineage) or (known and known.sort != "struct")
        if not lineage or is_native or lineage[-1] == "Object" or len(self._open) > _DEEPEST:
            return False
        self._declare(cpp_name, name, lineage, [])
        return True

    def _parent(self, cpp_name: str) -> bool:
        """Only a .usmap has the types of a class's properties."""
        name = object_name(cpp_name)
        if cpp_name in self._found.types or cpp_name in EMPTY_PARENTS or runtime_class(cpp_name):
            return True
        lineage = self._lineage(name)
        if not self._usmap.has(name) or lineage[-1] != "Object" or len(lineage) > _DEEPEST:
            return False
        parent = ("A" if "Actor" in lineage[1:] else "U") + lineage[1]
        self._parent(parent)
        declared = self._declare(cpp_name, name, [name], [parent])
        declared.specifiers.meta |= {"Config": CONFIG_NAMES[cpp_name]} if cpp_name in CONFIG_NAMES else {}
        return True

    def _declare(self, cpp_name: str, name: str, owners: list[str], bases: list[str]) -> Class:
        """A struct has its parents' properties as its own. Those that cannot be declared stay as a file has them."""
        known = engine_type(name)
        meta = {CPP_ENGINE: ""} | ({CPP_PARENT: known.name} if known else {})
        package = known.package if known and known.package else UNKNOWN_PACKAGE
        declared = Class(cpp_name, bool(bases), _ENGINE, Specifiers([], meta), package, bases, "", is_engine=True)
        self._found.types[cpp_name] = declared
        self._open.append(name)
        for member, type_name in (pair for owner in owners for pair in self._properties(owner).items()):
            if type_name and (cpp := self._cpp(type_name)):
                # As in the library's own structs, SaveGame on the field that holds one is enough.
                specifiers = Specifiers([] if bases else ["SaveGame"])
                declared.properties.append(Property(Variable(member, cpp), _ENGINE, specifiers, Token(member, 0)))
        self._open.pop()
        return declared

    def _lineage(self, name: str) -> list[str]:
        lineage: list[str] = []
        while name and name not in lineage and (self._usmap.has(name) or engine_type(name) or name == "Object"):
            lineage.append(name)
            known: EngineType | None = engine_type(name)
            name = (self._usmap.parent_of(name) if self._usmap.has(name) else known and known.parent) or ""
        return lineage

    def _properties(self, name: str) -> dict[str, TypeName | None]:
        known = engine_type(name)
        listed = known.properties if known else {}
        if not self._usmap.has(name):
            return listed
        # A running game spells a name as it first met it.
        spellings = {one.lower(): one for one in listed}
        mapped = next(self._usmap.lineage(name)).properties
        return {spellings.get(one.name.lower(), one.name): one.type for one in mapped if one.dim == 1}

    def _cpp(self, type_name: TypeName, in_container: bool = False) -> CppType | None:
        sort, named = type_name.name.removesuffix("Property"), type_name.param(0).name
        if sort in _CONTAINERS:
            parts = [self._cpp(one, True) for one in type_name.params]
            has_struct_keys = sort in ("Set", "Map") and type_name.param(0).name == "StructProperty"
            is_fit = all(parts) and not in_container and not has_struct_keys
            return CppType(_CONTAINERS[sort], tuple(filter(None, parts))) if is_fit else None
        if sort == "Enum":
            underlying = _PLAIN.get(type_name.param(1).name.removesuffix("Property"), "uint8")
            return CppType(named) if self._enum(named, "", underlying) else None
        if sort == "Struct":
            return CppType(f"F{named}") if self._struct(named) else None
        if sort in _POINTERS:
            return CppType(_POINTERS[sort], (CppType("UObject"),))
        return CppType(_PLAIN[sort]) if sort in _PLAIN else None


def _new_enum(name: str, sort: str, package: str, place: Place) -> Enum:
    return Enum(name, place, Specifiers(), package, sort == "enum class", sort != "enum", "uint8", is_engine=True)
