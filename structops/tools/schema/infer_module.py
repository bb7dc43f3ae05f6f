"""Writing inferred declarations as a Python module."""

import keyword
import re
from collections.abc import Iterator

from structops.core.type_name import CONTAINERS, TypeName
from structops.reflection.schema import DEFAULT_PACKAGE, UNKNOWN_PACKAGE
from structops.tools.schema.infer import Inference, SeenClass, SeenField, is_known, struct_label
from structops.tools.schema.python_source import (
    RESERVED,
    ModuleNames,
    attribute_name,
    call,
    class_name,
    literal,
    unique,
)

_MEMBER = re.compile(r"(?!(mro|name|value)$)[A-Za-z][A-Za-z0-9_]*")


def module_source(inference: Inference) -> str:
    return _Module(inference).text()


class _Module:
    def __init__(self, inference: Inference) -> None:
        self._inference = inference
        self._names = ModuleNames()
        self._class_names: dict[SeenClass, str] = {}
        self._attributes: dict[SeenClass, set[str]] = {}
        self._enums: dict[str, str] = {}
        self._enum_blocks: list[str] = []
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
        head += ["from typing import Annotated", ""] if self._names.alias_lines else []
        head += ["import structops as so"]
        head += ["from structops import prop"] if any(body for _, _, body in self._classes) else []
        blocks = ["\n".join([*head, "", *self._names.alias_lines] if self._names.alias_lines else head)]
        blocks += self._enum_blocks
        blocks += [
            "\n".join([*self._heading(seen, name), *(body or ["    pass"])]) for seen, name, body in self._ordered()
        ]
        return "\n\n\n".join(blocks) + "\n"

    def _declare(self, seen: SeenClass) -> str:
        """Structs come out before the classes that hold them, except in a cycle."""
        if seen not in self._class_names:
            name = self._class_names[seen] = self._names.new(class_name(seen.label))
            attributes, body = self._name_attributes(seen), list[str]()
            self._unfinished |= set() if seen.is_object else {seen.label}
            if seen.parent:
                self._declare(seen.parent)
            declared = {
                field.name: attribute
                for field, attribute in zip(seen.fields.values(), attributes, strict=True)
                if field.is_declarable
            }
            for field in seen.fields.values():
                body += self._field(field, declared) if field.is_declarable else ()
            self._unfinished.discard(seen.label)
            self._classes.append((seen, name, body))
        return self._class_names[seen]

    def _name_attributes(self, seen: SeenClass) -> list[str]:
        if seen.parent and seen.parent not in self._attributes:
            self._name_attributes(seen.parent)
        taken = self._attributes[seen] = set(self._attributes[seen.parent] if seen.parent else RESERVED)
        return [unique(attribute_name(field.name), taken) for field in seen.fields.values()]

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
            self._enums[name] = self._names.new(class_name(name))
            arguments = ["so.Enum", f"path={literal(seen.path)}"]
            arguments += [f"underlying={literal(seen.underlying)}"] if seen.underlying != "ByteProperty" else []
            body = [f"    {member} = {number}" for member, number in members.items()]
            self._enum_blocks.append("\n".join([*call(f"class {self._enums[name]}(", arguments, "):", ""), *body]))
        return self._enums[name]

    def _heading(self, seen: SeenClass, name: str) -> Iterator[str]:
        arguments = [self._class_names[seen.parent] if seen.parent else "so.Object" if seen.is_object else "so.Struct"]
        path = seen.path if seen.is_object else seen.path or f"{UNKNOWN_PACKAGE}.{name}"
        if path and (seen.is_object or path != f"{DEFAULT_PACKAGE}.{name}"):
            arguments.append(f"path={literal(path)}")
        arguments += [f"guid={literal(str(seen.guid))}"] if seen.guid else []
        arguments += ["frozen=True"] if seen.label in self._keys and not seen.is_object else []
        return call(f"class {name}(", arguments, "):", "")

    def _field(self, field: SeenField, attributes: dict[str, str]) -> Iterator[str]:
        attribute = attributes[field.name]
        contains_itself = field.type and struct_label(field.type) in self._unfinished
        annotation = (
            self._annotation(field.type) if field.type and is_known(field.type) and not contains_itself else "so.Opaque"
        )
        arguments = [] if attribute == field.name else [f"name={literal(field.name)}"]
        if annotation == "bytes" and field.slots == 1 and not field.is_ever_plain:
            if field.class_from in attributes:
                annotation = "so.Nested[so.Object]"
                arguments.append(f"class_from={literal(attributes[field.class_from])}")
            elif field.nested:
                annotation = f"so.Nested[{self._declare(field.nested)}]"
        if field.slots > 1:
            annotation, arguments = f"list[{annotation}]", [*arguments, f"dim={field.slots}"]
        arguments += [] if field.guid is None else [f"guid={literal(str(field.guid))}"]
        return call(f"{attribute}: {annotation} = prop(", arguments, ")", "    ")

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
            return self._names.native(type_name.reading or named.name)
        if name == "ByteProperty" and not named.name and type_name.reading != "name":
            return "so.UInt8"
        if name in ("ByteProperty", "EnumProperty"):
            if declared := self._enum(named.name):
                return declared
            # As text, because saves show only the entries that they use, and never their numbers.
            enum = TypeName(named.name or "EUnknown", named.params or (TypeName(UNKNOWN_PACKAGE),))
            return self._names.alias(enum.name, "str", TypeName(name, (enum, *type_name.params[1:])))
        return self._names.single(name)
