"""Writing Python declarations, for `infer` and the header tool.

Text from a file reaches a module in three ways only: as an identifier made of ASCII letters, digits and underscores, as
a string literal from `literal`, or as one line from `comment`.
"""

import builtins
import keyword
import re
from collections.abc import Iterator, Mapping

from structops.core.paths import short_name
from structops.core.type_name import TypeName
from structops.kinds.structs import NATIVES
from structops.reflection.spec import catalog_for
from structops.traits.hooks import HOOKS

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
RESERVED = {*keyword.kwlist, *HOOKS, "so", "prop", "annotations", "Annotated", "l", "I", "O"}
RESERVED |= {"bool", "str", "bytes", "list", "set", "dict"}


class ModuleNames:
    """The names at the top of one module, and the aliases that it needs for types that have no annotation."""

    def __init__(self, *reserved: str) -> None:
        self._taken = {*RESERVED, *dir(builtins), *reserved}
        self._aliases: dict[str, str] = {}
        self.alias_lines: list[str] = []

    def __contains__(self, name: str) -> bool:
        return name in self._taken

    def new(self, wanted: str) -> str:
        return unique(wanted, self._taken)

    def single(self, name: str) -> str:
        """The annotation for a property type that has no parameters."""
        if name in _SIMPLE:
            return _SIMPLE[name]
        python_type = (
            "list[so.Delegate]" if name.startswith("Multicast") else "so.Guid" if name.startswith("Lazy") else "str"
        )
        return self.alias(name.removesuffix("Property"), python_type, TypeName(name))

    def native(self, name: str) -> str:
        if NATIVES[name].value_class or name in ("SoftObjectPath", "GameplayTagContainer"):
            return f"so.{name}"
        type_name = TypeName("StructProperty", (TypeName(name),))
        value = catalog_for().unhinted.kind(type_name).zero()
        is_public = any(native.value_class is type(value) for _, native in NATIVES.with_classes())
        return self.alias(
            name,
            "str" if isinstance(value, str) else f"so.{type(value).__name__}" if is_public else "object",
            type_name,
        )

    def alias(self, wanted: str, python_type: str, type_name: TypeName) -> str:
        text = str(type_name)
        if text not in self._aliases:
            name = self._aliases[text] = self.new(class_name(wanted))
            self.alias_lines += call(f"{name} = Annotated[", [python_type, f"so.As({literal(text)})"], "]", "")
        return self._aliases[text]


def call(opening: str, arguments: list[str], closing: str, indent: str) -> Iterator[str]:
    """On one line if it fits, else one argument a line, as formatters have it."""
    line = f"{indent}{opening}{', '.join(arguments)}{closing}"
    if len(line) <= _LINE or not arguments:
        yield line
        return
    yield indent + opening
    yield from (f"{indent}    {argument}," for argument in arguments)
    yield indent + closing


def literal(text: str) -> str:
    return '"' + text.encode("unicode_escape").decode("ascii").replace('"', '\\"') + '"'


def mapping(pairs: Mapping[str, str]) -> str:
    return f"{{{', '.join(f'{literal(key)}: {literal(value)}' for key, value in pairs.items())}}}"


def comment(text: str) -> str:
    return "# " + re.sub(r"[^ -~]", lambda match: literal(match[0])[1:-1], text)


def _words(name: str) -> list[str]:
    return re.findall(r"[A-Z]+[0-9]*(?![a-z])|[A-Z]?[a-z]+[0-9]*|[0-9]+", name)


def attribute_name(name: str) -> str:
    attribute = "_".join(_words(short_name(name))).lower() or "field"
    return f"field_{attribute}" if attribute[0].isdigit() else attribute


def class_name(label: str) -> str:
    parts = (short_name(part) for part in label.split(".")[-2:])
    name = "".join(word[0].upper() + word[1:] for part in parts for word in _words(part))
    return name if name[:1].isalpha() else f"Type{name}"


def unique(name: str, taken: set[str]) -> str:
    candidate, number = name + "_" if name in RESERVED else name, 1
    while candidate in taken:
        number += 1
        candidate = f"{name}{'_' if name.islower() else ''}{number}"
    taken.add(candidate)
    return candidate
