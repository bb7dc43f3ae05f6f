"""Parsing one declaration or expression with tree-sitter-cpp, once Unreal's macros are blanked out of it."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from archives.errors import Error
from structops.headers.tokens import MAX_DEPTH, Token, Tokens, find, spell

if TYPE_CHECKING:
    from tree_sitter import Node, Parser

# Words that say nothing of a declaration's type, and macros that say nothing together with their arguments.
_BLANK_WORD = re.compile(
    r"(UE_)?FORCE(NO)?INLINE\w*|UE_NODISCARD\w*|UE_LIFETIMEBOUND|PRAGMA_\w+|mutable|virtual|explicit|inline"
)
_BLANK_CALL = re.compile(
    r"UMETA|UPARAM|(UE_)?DEPRECATED(_[A-Z_]+)?|(MS|GCC)_ALIGN|alignas|__declspec|__attribute__|_Pragma"
)
# A plugin's own macro for deprecating takes a version and a message; a member of such a name takes one value.
_OWN_DEPRECATION = re.compile(r"[A-Z0-9_]+_DEPRECATED[A-Z0-9_]*")
# Error recovery takes more than linear time, and no declaration that we can use is this long.
_LONGEST = 20_000


class CppType(NamedTuple):
    name: str
    arguments: tuple[CppType, ...] = ()
    pointers: int = 0

    def __str__(self) -> str:
        arguments = f"<{', '.join(map(str, self.arguments))}>" if self.arguments else ""
        return self.name + arguments + "*" * self.pointers


class Variable(NamedTuple):
    """A member, a constant, a parameter, or a function's name and result."""

    name: str
    type: CppType
    value: Node | None = None
    dims: tuple[Node | None, ...] = ()
    # A reference that is not const.
    is_out: bool = False


@functools.cache
def _parser() -> Parser:
    try:
        import tree_sitter
        import tree_sitter_cpp
    except ImportError:
        raise Error("reading C++ needs tree-sitter", hint="install structops with its `headers` extra") from None
    return tree_sitter.Parser(tree_sitter.Language(tree_sitter_cpp.language()))


def text_of(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def child(node: Node, field: str) -> Node:
    """A child that the grammar requires."""
    found = node.child_by_field_name(field)
    assert found is not None
    return found


def blanked(tokens: Tokens) -> list[Token]:
    """Without the macros and attributes at this level."""
    kept: list[Token] = []
    for token in tokens:
        last = kept[-1].text if kept else ""
        is_attribute = token.text == "[" and token.inside and token.inside[0].text == "["
        is_deprecation = _OWN_DEPRECATION.fullmatch(last) and len(token.inside) > 2
        if token.text == "(" and (_BLANK_CALL.fullmatch(last) or is_deprecation):
            kept.pop()
        elif not is_attribute and not _BLANK_WORD.fullmatch(token.text):
            if token.is_word and last.endswith(("_API", "_EXPORT")):
                kept.pop()
            kept.append(token)
    return kept


def _parsed(opening: str, text: str) -> Node | None:
    """The one thing in a body, if it has no error."""
    root = _parser().parse(f"{opening}{{{text};}};".encode()).root_node if len(text) < _LONGEST else None
    body = root and not root.has_error and root.children[0].child_by_field_name("body")
    return body.named_children[0] if body and body.named_child_count == 1 else None


def expression(text: str) -> Node | None:
    """An expression, or a list in braces."""
    statement = _parsed("void f()", f"x = {text}")
    assignment = statement.named_children[0] if statement and statement.type == "expression_statement" else None
    return assignment.child_by_field_name("right") if assignment else None


def variables(tokens: Tokens) -> list[Variable]:
    """What a member declaration declares. A bitfield is a bool, as it is to the engine."""
    colon = find(tokens, ":", "=", "{")
    is_bit = colon < len(tokens) and tokens[colon].text == ":"
    if is_bit:  # The grammar lacks a bitfield with an initializer.
        tokens = [*tokens[:colon], *tokens[colon + find(tokens[colon:], "=", "{", ",") :]]
    node = _parsed("struct S", spell(tokens))
    found = list(_declared(node)) if node and node.type == "field_declaration" else []
    return [one._replace(type=CppType("bool")) for one in found] if is_bit else found


def alias(tokens: Tokens) -> Variable | None:
    """A typedef or a using."""
    node = _parsed("struct S", spell(tokens))
    if node and node.type == "alias_declaration":
        return Variable(text_of(child(node, "name")), type_of(child(node, "type")))
    found = next(_declared(node), None) if node and node.type == "type_definition" else None
    return None if found and found.dims else found


def parameters(tokens: Tokens) -> list[Variable] | None:
    node = _parsed("struct S", f"void f({spell(blanked(tokens))})")
    listed = node and (head := node.child_by_field_name("declarator")) and head.child_by_field_name("parameters")
    if not listed or not all(part.child_by_field_name("type") for part in listed.named_children):
        return None
    found = [next(_declared(part), Variable("", type_of(child(part, "type")))) for part in listed.named_children]
    return [one for one in found if one.type != CppType("void")]


def _declared(node: Node) -> Iterator[Variable]:
    base = type_of(node.child_by_field_name("type"))
    is_const = any(text_of(part) == "const" for part in node.children)
    found: list[Variable] = []
    for at, part in enumerate(node.children):
        field = node.field_name_for_child(at)
        if field == "declarator":
            found.append(_declarator(part, base, is_const))
        elif field == "default_value" and found:
            found[-1] = found[-1]._replace(value=part)
    return iter(found)


def _declarator(node: Node | None, base: CppType, is_const: bool) -> Variable:
    dims: list[Node | None] = []
    is_out = False
    while node and node.type.endswith("declarator"):
        if "pointer" in node.type:
            base = base._replace(pointers=base.pointers + 1)
            is_const = any(text_of(part) == "const" for part in node.children)
        elif "array" in node.type:
            dims.append(node.child_by_field_name("size"))
        elif "reference" in node.type:
            is_out = not is_const
            node = node.named_children[0] if node.named_children else None
            continue
        else:  # A function, or a pointer to one.
            return Variable("", CppType("?"))
        node = node.child_by_field_name("declarator")
    return Variable(text_of(node), base, None, tuple(dims), is_out)


def type_of(node: Node | None, depth: int = 0) -> CppType:
    if node is None or depth > MAX_DEPTH:
        return CppType("?")
    match node.type:
        case "type_descriptor":
            base = type_of(child(node, "type"), depth + 1)
            return _declarator(node.child_by_field_name("declarator"), base, False).type
        case "class_specifier" | "struct_specifier" | "enum_specifier":
            return type_of(node.child_by_field_name("name"), depth + 1)
        case "template_type" | "template_function":
            arguments = tuple(type_of(part, depth + 1) for part in child(node, "arguments").named_children)
            return CppType(text_of(child(node, "name")), arguments)
    return CppType(re.sub(r" ?:: ?", "::", text_of(node)).removeprefix("::"))
