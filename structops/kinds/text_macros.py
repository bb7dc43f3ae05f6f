"""An FText in property text: the macro that would rebuild it, such as `NSLOCTEXT("ns", "key", "source")`."""

from archives.numbers import F32
from structops.core.text_cursor import Cursor, quote_text
from structops.kinds.text_values import CULTURE_INVARIANT, FormatArgument, Text

_TRANSFORMS = ("LOCGEN_TOLOWER", "LOCGEN_TOUPPER")
_NUMBERS = {"AsNumber": "LOCGEN_NUMBER", "AsPercent": "LOCGEN_PERCENT"}
_NUMBER = r"(-?[0-9]{1,20})(u)?(?![0-9.eE])|(-?[0-9]+\.?[0-9]*(?:[eE][-+]?[0-9]+)?)(f)?"


def to_macro(text: Text) -> str | None:
    """The engine's macro for a text, if it has one that we know."""
    inner = to_macro(text.format) if text.format else None
    arguments: list[str | None]
    match text.history:
        case "None":
            return '""' if text.source is None else f"INVTEXT({quote_text(text.source)})"
        case "Base":
            name, arguments = "NSLOCTEXT", [quote_text(part or "") for part in (text.namespace, text.key, text.source)]
        case "StringTableEntry":
            name, arguments = "LOCTABLE", [quote_text(part or "") for part in (text.table, text.key)]
        case "NamedFormat" | "ArgumentFormat":
            name, arguments = "LOCGEN_FORMAT_NAMED", [inner]
            for argument in text.arguments or ():
                arguments += [quote_text(str(argument.name or "")), _argument_text(argument)]
        case "OrderedFormat":
            name, arguments = "LOCGEN_FORMAT_ORDERED", [inner, *map(_argument_text, text.arguments or ())]
        case "Transform" if text.transform in (0, 1):
            name, arguments = _TRANSFORMS[text.transform], [inner]
        case "AsNumber" | "AsPercent" if text.value and not text.options:
            name, arguments = _NUMBERS[text.history], [_argument_text(text.value), quote_text(text.culture or "")]
        case _:
            return None
    return None if None in arguments else f"{name}({', '.join(filter(None, arguments))})"


def from_macro(cursor: Cursor) -> Text:
    start = cursor.pos
    macro = cursor.match(r"([A-Z_]+)(?=\()")
    if not macro:
        source = cursor.string()
        return Text(source, flags=CULTURE_INVARIANT) if source else Text()
    match macro[1], [_read_argument(cursor) for _ in cursor.items()]:
        case "INVTEXT", [str(source)]:
            return Text(source, flags=CULTURE_INVARIANT)
        case "NSLOCTEXT", [str(namespace), str(key), str(source)]:
            return Text(source, "Base", namespace=namespace, key=key)
        case "LOCTABLE", [str(table), str(key)]:
            return Text(history="StringTableEntry", table=table, key=key)
        case "LOCGEN_FORMAT_ORDERED", [pattern, *values]:
            return Text(history="OrderedFormat", format=_argument(pattern).value, arguments=[*map(_argument, values)])
        case "LOCGEN_FORMAT_NAMED", [pattern, *pairs] if len(pairs) % 2 == 0:
            named = [_argument(value, str(name)) for name, value in zip(pairs[::2], pairs[1::2], strict=True)]
            return Text(history="NamedFormat", format=_argument(pattern).value, arguments=named)
        case name, [inner] if name in _TRANSFORMS:
            return Text(history="Transform", format=_argument(inner).value, transform=_TRANSFORMS.index(name))
        case "LOCGEN_NUMBER" | "LOCGEN_PERCENT" as name, [value, str(culture)]:
            return Text(history=f"As{name.removeprefix('LOCGEN_').title()}", value=_argument(value), culture=culture)
    cursor.pos = start
    raise cursor.error("this text macro, or its arguments, are not known")


def _argument_text(argument: FormatArgument) -> str | None:
    value = argument.value
    if argument.type == "Text":
        return to_macro(value)
    if argument.type == "Gender" or value - value != 0:  # Neither a gender nor NaN nor infinity has a literal.
        return None
    if argument.type == "Float":
        return f"{F32.shortest(value)!r}f"
    return f"{value}u" if argument.type == "UInt" else repr(value)


def _read_argument(cursor: Cursor) -> str | FormatArgument:
    if cursor.peek() == '"':
        return cursor.string()
    number = cursor.match(_NUMBER)
    if not number:
        return FormatArgument("Text", from_macro(cursor))
    if number[1]:
        return FormatArgument("UInt" if number[2] else "Int", int(number[1]))
    return FormatArgument("Float" if number[4] else "Double", float(number[3]))


def _argument(value: str | FormatArgument, name: str | None = None) -> FormatArgument:
    if isinstance(value, str):
        return FormatArgument("Text", Text(value, flags=CULTURE_INVARIANT) if value else Text(), name)
    return FormatArgument(value.type, value.value, name)
