"""Working out C++ constant expressions, by C++'s rules. Whatever is not certain raises `Unknown`."""

from __future__ import annotations

import math
import operator
import re
import struct
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from structops.headers.syntax import CppType, child, text_of, type_of
from structops.headers.tokens import MAX_DEPTH, UNDECODED

if TYPE_CHECKING:
    from tree_sitter import Node


class Unknown(Exception):
    """The value cannot be told from the text."""


class Single(float):
    """A C++ float, as against a double."""

    @classmethod
    def of(cls, number: float) -> Single:
        try:
            return cls(struct.unpack("<f", struct.pack("<f", number))[0])
        except OverflowError:
            raise Unknown from None


class Entry(int):
    """An enum's entry."""

    name: str

    @classmethod
    def of(cls, name: str, number: int) -> Entry:
        entry = cls(number)
        entry.name = name
        return entry


class Call(NamedTuple):
    """A constructor or a function with its arguments. A list in braces has no name."""

    name: str
    arguments: tuple[Any, ...] = ()


class Symbol(NamedTuple):
    """A name that the headers do not define, such as `FVector::ZeroVector`. The field's type may know it."""

    name: str


Lookup = Callable[[str], Any]
REQUEST_TAG = "FGameplayTag::RequestGameplayTag"

# Each integer's width, and whether it has a sign.
INTEGERS = {f"{sign}int{bits}": (bits, not sign) for bits in (8, 16, 32, 64) for sign in ("", "u")}
INTEGERS |= {f"{name}_t": width for name, width in INTEGERS.items()}
INTEGERS |= {"int": (32, True), "signed int": (32, True), "unsigned int": (32, False), "unsigned": (32, False)}
INTEGERS |= {"short": (16, True), "unsigned short": (16, False), "unsigned char": (8, False), "long long": (64, True)}

_FLOAT_MAX = Single.of(3.4028234663852886e38)
_NAMED: dict[str, Any] = {"INDEX_NONE": -1, "NAME_None": "None", "INT_MAX": 2**31 - 1, "INT_MIN": -(2**31)}
_NAMED |= {"FLT_MAX": _FLOAT_MAX, "MAX_flt": _FLOAT_MAX, "MAX_FLT": _FLOAT_MAX}
_NAMED |= {"DBL_MAX": sys.float_info.max, "MAX_dbl": sys.float_info.max}
_FLOATS = {"PI": math.pi, "HALF_PI": math.pi / 2, "TWO_PI": math.tau, "SMALL_NUMBER": 1e-8, "KINDA_SMALL_NUMBER": 1e-4}
_NAMED |= {prefix + name: Single.of(value) for name, value in _FLOATS.items() for prefix in ("", "UE_")}
_NAMED |= {f"TNumericLimits<float>::{name}": Single(_FLOAT_MAX * sign) for name, sign in (("Max", 1), ("Lowest", -1))}
for _name, (_bits, _signed) in INTEGERS.items():
    _NAMED[f"MAX_{_name}"] = _NAMED[f"TNumericLimits<{_name}>::Max"] = 2 ** (_bits - _signed) - 1
    _NAMED[f"MIN_{_name}"] = _NAMED[f"TNumericLimits<{_name}>::Min"] = -(2 ** (_bits - 1)) * _signed

_OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": lambda a, b: a / b if isinstance(a + b, float) else abs(a) // abs(b) * (1 if a * b >= 0 else -1),
    "%": lambda a, b: abs(a) % abs(b) * (1 if a >= 0 else -1),
    "<<": lambda a, b: a << min(b, 65),
    ">>": operator.rshift,
    "|": operator.or_,
    "&": operator.and_,
    "^": operator.xor,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
# Each gives a float for a float, and a double for a double.
_MATH: dict[str, Callable[[float], float]] = {
    "FMath::DegreesToRadians": lambda x: arithmetic("*", x, arithmetic("/", _like(x, math.pi), 180)),
    "FMath::RadiansToDegrees": lambda x: arithmetic("*", x, arithmetic("/", 180, _like(x, math.pi))),
    "FMath::Square": lambda x: x * x,
    "FMath::Sqrt": math.sqrt,
    "FMath::Sin": math.sin,
    "FMath::Cos": math.cos,
    "FMath::Tan": math.tan,
}
_TEXT_MACROS = ("TEXT", "UTF8TEXT", "WIDETEXT", "TEXTVIEW", "UTF8TEXTVIEW", "WIDETEXTVIEW", "ANSITEXTVIEW")
_ESCAPES = dict(zip("abfnrtv", "\a\b\f\n\r\t\v", strict=True))


def evaluate(node: Node | None, lookup: Lookup, depth: int = 0) -> Any:
    """A number, a string, None for a null pointer, a Call or a Symbol; or whatever `lookup` gives for a name."""
    if node is None or depth > MAX_DEPTH:
        raise Unknown

    def part(inner: Node | None) -> Any:
        return evaluate(inner, lookup, depth + 1)

    def field(name: str) -> Any:
        return part(node.child_by_field_name(name))

    match node.type:
        case "true" | "false":
            return node.type == "true"
        case "null" | "nullptr":
            return None
        case "number_literal":
            return _number(text_of(node))
        case "string_literal" | "raw_string_literal":
            return _string(node)
        case "concatenated_string":
            return "".join(map(_string, node.named_children))
        case "char_literal" if len(character := _string(node)) == 1:
            return ord(character)
        case "identifier" | "qualified_identifier":
            name = type_of(node).name
            return _NAMED[name] if name in _NAMED else lookup(name)
        case "parenthesized_expression":
            return part(node.named_children[0])
        case "initializer_list":
            return Call("", tuple(map(part, node.named_children)))
        case "unary_expression":
            return _unary(text_of(child(node, "operator")), number(field("argument")))
        case "binary_expression":
            if (sign := text_of(child(node, "operator"))) in ("&&", "||"):
                return _logical(sign == "||", field)
            return arithmetic(sign, field("left"), field("right"))
        case "conditional_expression":
            return field("consequence" if number(field("condition")) else "alternative")
        case "cast_expression":
            return cast(type_of(child(node, "type")), field("value"))
        case "compound_literal_expression":
            return _called(type_of(child(node, "type")), field("value").arguments)
        case "call_expression" if child(node, "function").type != "field_expression":
            return _called(type_of(child(node, "function")), tuple(map(part, child(node, "arguments").named_children)))
        case "call_expression" if text_of(child(child(node, "function"), "field")) == "GetTag":
            if isinstance(tag := part(child(child(node, "function"), "argument")), Call) and tag.name == REQUEST_TAG:
                return tag
    raise Unknown


def number(value: Any) -> Any:
    if not isinstance(value, int | float):
        raise Unknown
    return value


def cast(to: CppType, value: Any) -> Any:
    """The conversion to a number. A value of another type is left for the field's own type to convert."""
    if to.pointers or to.name not in (*INTEGERS, "bool", "float", "double"):
        return value
    if isinstance(value, Call) and not value.name and len(value.arguments) < 2:
        value = value.arguments[0] if value.arguments else 0
    if to.name not in INTEGERS:
        convert: Any = {"bool": bool, "float": Single.of, "double": float}[to.name]
        return convert(number(value))
    bits, is_signed = INTEGERS[to.name]
    lowest = -(1 << bits - 1) * is_signed
    wrapped = (int(number(value)) - lowest) % (1 << bits) + lowest
    if isinstance(value, float) and wrapped != int(value):
        raise Unknown
    return wrapped


def arithmetic(sign: str, left: Any, right: Any) -> Any:
    operands = number(left), number(right)
    is_single = any(isinstance(one, Single) for one in operands) and all(type(one) is not float for one in operands)
    try:
        result = _OPERATORS[sign](*(map(Single.of, operands) if is_single else operands))
    except (KeyError, ArithmeticError, TypeError, ValueError):
        raise Unknown from None
    if not (math.isfinite(result) if isinstance(result, float) else abs(result) < 2**64):
        raise Unknown
    return Single.of(result) if is_single and isinstance(result, float) else result


def _called(callee: CppType, arguments: tuple[Any, ...]) -> Any:
    if callee.name == "static_cast" and callee.arguments and len(arguments) == 1:
        return cast(callee.arguments[0], arguments[0])
    if callee.name in _TEXT_MACROS and len(arguments) == 1:
        return arguments[0]
    if callee.name.startswith("TNumericLimits") and callee.name in _NAMED:
        return _NAMED[callee.name]
    if callee.name in (*INTEGERS, "bool", "float", "double"):
        return cast(callee, Call("", arguments))
    if callee.name in _MATH and len(arguments) == 1 and isinstance(given := arguments[0], float):
        try:
            return arithmetic("*", _like(given, _MATH[callee.name](given)), 1)
        except ValueError:
            raise Unknown from None
    return Call(re.sub(r"^FVector_NetQuantize\w*", "FVector", callee.name), arguments)


def _like(model: float, value: float) -> float:
    return Single.of(value) if isinstance(model, Single) else value


def _unary(sign: str, value: Any) -> Any:
    if sign == "~" and isinstance(value, int):
        return ~int(value)
    if sign in ("-", "+"):
        return arithmetic("*", value, -1 if sign == "-" else 1)
    if sign == "!":
        return not value
    raise Unknown


def _logical(decisive: bool, field: Callable[[str], Any]) -> bool:
    """One side can settle it though the other is unknown."""
    known = 0
    for side in ("left", "right"):
        try:
            if bool(number(field(side))) == decisive:
                return decisive
            known += 1
        except Unknown:
            continue
    if known < 2:
        raise Unknown
    return not decisive


def _number(text: str) -> Any:
    text = text.lower().replace("'", "")
    try:
        if whole := re.fullmatch(r"([-+]?)(0x[0-9a-f]{1,16}|0b[01]{1,64}|[0-9]{1,20})[ul]*", text):
            return int(whole[1] + whole[2], 8 if re.fullmatch(r"0[0-9]+", whole[2]) else 0)
        real = float(text.rstrip("fl"))
    except ValueError:
        raise Unknown from None
    if not math.isfinite(real):
        raise Unknown
    return Single.of(real) if text.endswith("f") else real


def _string(node: Node) -> str:
    if not node.type.endswith("_literal"):  # A macro among the pieces.
        raise Unknown
    if UNDECODED in text_of(node):
        raise Unknown
    pieces = (piece for piece in node.named_children if piece.type != "raw_string_delimiter")
    return "".join(_escaped(text_of(one)[1:]) if one.type == "escape_sequence" else text_of(one) for one in pieces)


def _escaped(code: str) -> str:
    try:
        if code[0] in "xuU01234567":
            return chr(int(code, 8) if code[0].isdigit() else int(code[1:], 16))
    except (ValueError, OverflowError):
        raise Unknown from None
    return _ESCAPES.get(code, code.strip("\n"))
