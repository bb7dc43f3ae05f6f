"""Writing inferred declarations as a Python module.

Text from a file reaches the module in two ways only: as an identifier made of ASCII letters, digits and underscores, or
as a string literal from `_literal`.
"""

import builtins
import keyword
import re
from collections.abc import Iterator

from structops.classes.schema import DEFAULT_PACKAGE, UNKNOWN_PACKAGE
from structops.classes.spec import catalog_for
from structops.classes.traits import HOOKS
from structops.core.tagged_struct import BLUEPRINT_SUFFIX
from structops.core.type_name import CONTAINERS, TypeName
from structops.kinds.structs import NATIVES
from structops.upgrade.infer import Inference, SeenClass, SeenField, is_known, struct_label

_LINE = 88
_SIMPLE = {
    "BoolProperty": "bool",
    "StrProperty": "str",
    "NameProperty": "so.Name",
    "TextProperty": "so.Text",
    "IntProperty": "so.Int32",
    "ObjectProperty": "so.ObjectPath",
    "SoftObjectProperty": "so.SoftObjectPtr",
    "DelegateProperty": "so.Delegate",
    "FieldPathProperty": "so.FieldPath",
    **{
        f"{name}Property": f"so.{name}"
        for name in ("Int8", "Int16", "Int64", "UInt16", "UInt32", "UInt64", "Float", "Double")
    },
}
# A field called `list` or `so` would hide what the later lines of its class need.
_MEMBER = re.compile(r"(?!(mro|name|value)$)[A-Za-z][A-Za-z0-9_]*")
_RESERVED = {*keyword.kwlist, *HOOKS, "so", "prop", "annotations", "Annotated", "l", "I", "O"}
_RESERVED |= {"bool", "str", "bytes", "list", "set", "dict"}


def module_source(inference: Inference) -> str:
    return _Module(inference).text()


class _Module:
    def __init__(self, inference: Inference) -> None:
        self._inference = inference
        self._taken = {*_RESERVED, *dir(builtins)}
        self._class_names: dict[SeenClass, str] = {}
        self._attributes: dict[SeenClass, set[str]] = {}
        self._enums: dict[str, str] = {}
        self._enum_blocks: list[str] = []
        self._aliases: dict[str, str] = {}
        self._alias_lines: list[str] = []
        self._classes: list[tuple[SeenClass, str, list[str]]] = []
        self._keys: set[str] = set()
        self._unfinished: set[str] = set()

    def text(self) -> str:
        for seen in (*self._inference.objects.values(), *self._inference.wanted):
            self._declare(seen)
        head = [
            '"""Declarations inferred from the files of a game.',
            "",
            "Every default here is zero: give the game's own where you know them.",
            '"""',
            "",
        ]
        head += ["from __future__ import annotations", ""]
        head += ["from typing import Annotated", ""] if self._aliases else []
        head += ["import structops as so"]
        head += ["from structops import prop"] if any(body for _, _, body in self._classes) else []
        blocks = ["\n".join([*head, "", *self._alias_lines] if self._alias_lines else head)]
        blocks += self._enum_blocks
        blocks += [
            "\n".join([*self._heading(seen, name), *(body or ["    pass"])]) for seen, name, body in self._ordered()
        ]
        return "\n\n\n".join(blocks) + "\n"

    def _declare(self, seen: SeenClass) -> str:
        """Structs come out before the classes that hold them, except in a cycle."""
        if seen not in self._class_names:
            name = self._class_names[seen] = _unique(_class_name(seen.label), self._taken)
            attributes, body = self._name_attributes(seen), list[str]()
            self._unfinished |= set() if seen.is_object else {seen.label}
            if seen.parent:
                self._declare(seen.parent)
            for field, attribute in zip(seen.fields.values(), attributes, strict=True):
                body += self._field(field, attribute) if field.is_declarable else ()
            self._unfinished.discard(seen.label)
            self._classes.append((seen, name, body))
        return self._class_names[seen]

    def _name_attributes(self, seen: SeenClass) -> list[str]:
        if seen.parent and seen.parent not in self._attributes:
            self._name_attributes(seen.parent)
        taken = self._attributes[seen] = set(self._attributes[seen.parent] if seen.parent else _RESERVED)
        return [_unique(_attribute_name(field.name), taken) for field in seen.fields.values()]

    def _ordered(self) -> list[tuple[SeenClass, str, list[str]]]:
        """A parent has to come first even in a cycle."""
        entries, ordered = {entry[0]: entry for entry in self._classes}, dict[SeenClass, None]()
        for seen in entries:
            lineage = [seen]
            while lineage[-1].parent:
                lineage.append(lineage[-1].parent)
            ordered |= dict.fromkeys(reversed(lineage))
        return [entries[seen] for seen in ordered]

    def _enum(self, name: str) -> str | None:
        """None unless its entries are known, and can all be Python names."""
        seen = self._inference.enums.get(name)
        members = (
            {entry + "_" * keyword.iskeyword(entry): number for entry, number in seen.entries.items()} if seen else {}
        )
        if not seen or not members or not all(_MEMBER.fullmatch(member) for member in members):
            return None
        if name not in self._enums:
            self._enums[name] = _unique(_class_name(name), self._taken)
            arguments = ["so.Enum", f"path={_literal(seen.path)}"]
            arguments += [f"underlying={_literal(seen.underlying)}"] if seen.underlying != "ByteProperty" else []
            body = [f"    {member} = {number}" for member, number in members.items()]
            self._enum_blocks.append("\n".join([*_call(f"class {self._enums[name]}(", arguments, "):", ""), *body]))
        return self._enums[name]

    def _heading(self, seen: SeenClass, name: str) -> Iterator[str]:
        arguments = [self._class_names[seen.parent] if seen.parent else "so.Object" if seen.is_object else "so.Struct"]
        path = seen.path if seen.is_object else seen.path or f"{UNKNOWN_PACKAGE}.{name}"
        if path and (seen.is_object or path != f"{DEFAULT_PACKAGE}.{name}"):
            arguments.append(f"path={_literal(path)}")
        arguments += [f"guid={_literal(str(seen.guid))}"] if seen.guid else []
        arguments += ["frozen=True"] if seen.label in self._keys and not seen.is_object else []
        return _call(f"class {name}(", arguments, "):", "")

    def _field(self, field: SeenField, attribute: str) -> Iterator[str]:
        contains_itself = field.type and struct_label(field.type) in self._unfinished
        annotation = (
            self._annotation(field.type) if field.type and is_known(field.type) and not contains_itself else "so.Opaque"
        )
        arguments = [] if attribute == field.name else [f"name={_literal(field.name)}"]
        if field.slots > 1:
            annotation, arguments = f"list[{annotation}]", [*arguments, f"dim={field.slots}"]
        arguments += [] if field.guid is None else [f"guid={_literal(str(field.guid))}"]
        return _call(f"{attribute}: {annotation} = prop(", arguments, ")", "    ")

    def _annotation(self, type_name: TypeName) -> str:
        name, named = type_name.name, type_name.param(0)
        if name in CONTAINERS:
            if name in ("SetProperty", "MapProperty"):
                self._keys.add(struct_label(named))
            parts = [self._annotation(param) for param in type_name.params]
            if name == "ArrayProperty":
                return "bytes" if parts == ["so.UInt8"] else f"list[{parts[0]}]"
            return (
                f"{parts[0]} | None"
                if name == "OptionalProperty"
                else f"{'set' if name == 'SetProperty' else 'dict'}[{', '.join(parts)}]"
            )
        if label := struct_label(type_name):
            return self._declare(self._inference.structs[label])
        if name == "StructProperty":
            return self._native(type_name.reading or named.name)
        if name == "ByteProperty" and not named.name and type_name.reading != "name":
            return "so.UInt8"
        if name in ("ByteProperty", "EnumProperty"):
            if declared := self._enum(named.name):
                return declared
            # As text, because saves show only the entries that they use, and never their numbers.
            enum = TypeName(named.name or "EUnknown", named.params or (TypeName(UNKNOWN_PACKAGE),))
            return self._alias(enum.name, "str", TypeName(name, (enum, *type_name.params[1:])))
        if name in _SIMPLE:
            return _SIMPLE[name]
        python_type = (
            "list[so.Delegate]" if name.startswith("Multicast") else "so.Guid" if name.startswith("Lazy") else "str"
        )
        return self._alias(name.removesuffix("Property"), python_type, TypeName(name))

    def _native(self, name: str) -> str:
        if NATIVES[name].value_class or name in ("SoftObjectPath", "GameplayTagContainer"):
            return f"so.{name}"
        type_name = TypeName("StructProperty", (TypeName(name),))
        value = catalog_for().unhinted.kind(type_name).zero()
        is_public = any(native.value_class is type(value) for native in NATIVES.values())
        return self._alias(
            name,
            "str" if isinstance(value, str) else f"so.{type(value).__name__}" if is_public else "object",
            type_name,
        )

    def _alias(self, wanted: str, python_type: str, type_name: TypeName) -> str:
        text = str(type_name)
        if text not in self._aliases:
            name = self._aliases[text] = _unique(_class_name(wanted), self._taken)
            self._alias_lines += _call(f"{name} = Annotated[", [python_type, f"so.As({_literal(text)})"], "]", "")
        return self._aliases[text]


def _call(opening: str, arguments: list[str], closing: str, indent: str) -> Iterator[str]:
    """On one line if it fits, else one argument a line, as formatters have it."""
    line = f"{indent}{opening}{', '.join(arguments)}{closing}"
    if len(line) <= _LINE or not arguments:
        yield line
        return
    yield indent + opening
    yield from (f"{indent}    {argument}," for argument in arguments)
    yield indent + closing


def _literal(text: str) -> str:
    return '"' + text.encode("unicode_escape").decode("ascii").replace('"', '\\"') + '"'


def _words(name: str) -> list[str]:
    return re.findall(r"[A-Z]+[0-9]*(?![a-z])|[A-Z]?[a-z]+[0-9]*|[0-9]+", name)


def _attribute_name(name: str) -> str:
    attribute = "_".join(_words(BLUEPRINT_SUFFIX.sub("", name))).lower() or "field"
    return f"field_{attribute}" if attribute[0].isdigit() else attribute


def _class_name(label: str) -> str:
    parts = (BLUEPRINT_SUFFIX.sub("", part) for part in label.split(".")[-2:])
    name = "".join(word[0].upper() + word[1:] for part in parts for word in _words(part))
    return name if name[:1].isalpha() else f"Type{name}"


def _unique(name: str, taken: set[str]) -> str:
    candidate, number = name + "_" if name in _RESERVED else name, 1
    while candidate in taken:
        number += 1
        candidate = f"{name}{'_' if name.islower() else ''}{number}"
    taken.add(candidate)
    return candidate
