"""Reading one C++ file's declarations. Each is parsed alone, so one that makes no sense costs only itself."""

import itertools
import re
from collections.abc import Mapping

from structops.headers import syntax
from structops.headers.constants import REQUEST_TAG
from structops.headers.lifetimes import lifetimes
from structops.headers.model import (
    Class,
    Constant,
    Constructor,
    Declarations,
    Enum,
    Function,
    Place,
    Property,
    Traits,
    excerpt,
)
from structops.headers.preprocessor import Preprocessor
from structops.headers.statements import Statement, read_specifiers, statements
from structops.headers.syntax import CppType, Variable
from structops.headers.tokens import MEMBER_MACROS, Token, Tokens, find, spell, split, walk

_DELEGATES = {
    "DECLARE_DYNAMIC_MULTICAST_SPARSE_DELEGATE": "MulticastSparseDelegateProperty",
    "DECLARE_DYNAMIC_MULTICAST_DELEGATE": "MulticastInlineDelegateProperty",
    "DECLARE_DYNAMIC_DELEGATE": "DelegateProperty",
}
# These declare the constructor that takes an FObjectInitializer.
_LEGACY_BODIES = ("GENERATED_UCLASS_BODY", "GENERATED_BODY_LEGACY")
_FINAL = ("final", "FINAL", "sealed")
_TRAITS = "TStructOpsTypeTraits"


class FileReader:
    def __init__(self, found: Declarations, file: str, package: str | None) -> None:
        self._found = found
        self._file = file
        self._package = package

    def read(self, text: str, defines: Mapping[str, str]) -> None:
        preprocessor = Preprocessor(defines)
        tokens = preprocessor.run(text)
        for name, value in {**preprocessor.macros, **defines}.items():
            self._constant(name, Constant(Place(self._file, 0), value))
        self._found.text_namespaces[self._file] = preprocessor.text_namespaces
        self._body(tokens, (), None)

    def _body(self, tokens: Tokens, scope: tuple[str, ...], owner: Class | None) -> None:
        for statement in statements(tokens, scope[-1] if scope else ""):
            start = statement.macro or statement.tokens[0]
            place = Place(self._file, start.line, scope)
            if start.text in MEMBER_MACROS and statement.macro and owner and statement.tokens:
                (self._property if start.text == "UPROPERTY" else self._function)(statement, place, owner)
                continue
            is_type = statement.tokens and start.text not in MEMBER_MACROS and self._type(statement, place)
            if not is_type and statement.macro:
                self._found.note(place, f"this {start.text} is not before a declaration that it can reflect; left out")
            elif not is_type:
                self._plain(statement.tokens, place)
                if owner and _is_data_member(statement.tokens):
                    owner.has_other_members = True
                    owner.other_members += syntax.variables(statement.tokens)

    def _type(self, statement: Statement, place: Place) -> bool:
        tokens = statement.tokens
        opening = find(tokens, "{")
        heading = tokens[find(tokens[:opening], "class", "struct", "enum", "namespace") : opening]
        colon = find(heading, ":")
        if opening == len(tokens) or not heading or (find(heading, "(", "=") < colon and not statement.macro):
            return False
        body = tokens[opening].inside
        words = [token.text for token in heading[1:colon] if token.is_word and token.text not in _FINAL]
        if _TRAITS in words:
            self._traits(words[-1], heading[colon:], body, place)
        elif heading[0].text == "namespace":
            inner = next((one for one in statements(body) if one.tokens and one.tokens[0].text == "enum"), None)
            if statement.macro and inner and words:  # The engine's enums from before `enum class`.
                self._enum(statement._replace(tokens=inner.tokens), place, words[-1])
            else:
                self._body(body, (*place.scope, *words), None)
        elif heading[0].text == "enum":
            self._enum(statement._replace(tokens=tokens[opening - len(heading) :]), place)
        elif words:
            self._body(body, (*place.scope, words[-1]), self._class(statement, words[-1], heading, body, place))
        return bool(words) or not statement.macro

    def _class(self, statement: Statement, name: str, heading: Tokens, body: Tokens, place: Place) -> Class | None:
        macro = statement.macro
        interface = self._found.types.get(f"U{name[1:]}") if name.startswith("I") and not macro else None
        if isinstance(interface, Class):  # The functions of IFoo are reflected as those of UFoo.
            return interface
        if not macro and find(body, *MEMBER_MACROS) == len(body):
            return None
        if not macro:
            self._found.note(place, f"{name} has reflected members but no UCLASS or USTRUCT; declared all the same")
        is_object = macro.text != "USTRUCT" if macro else heading[0].text == "class" and not name.startswith("F")
        declared = Class(
            name, is_object, place, statement.specifiers, self._package, _bases(heading), heading[0].condition
        )
        self._add(declared, macro or heading[0])
        return declared

    def _add(self, declared: Class | Enum, start: Token) -> None:
        first = self._found.types.setdefault(declared.name, declared)
        if first is not declared:
            where = f"{first.place.file}:{first.place.line}"
            self._found.note(declared.place, f"{declared.name} is declared at {where} too; this one is left out")
        elif start.condition:
            self._found.note(declared.place, f"{declared.name} is under {start.condition}; declared all the same")

    def _enum(self, statement: Statement, place: Place, namespace: str = "") -> None:
        opening = find(statement.tokens, "{")
        heading, body = statement.tokens[:opening], statement.tokens[opening:]
        colon = find(heading, ":")
        words = [token.text for token in heading[1:colon]]
        is_class = bool(words) and words[0] in ("class", "struct")
        name = namespace or (words[-1] if words[is_class:] else "")
        is_scoped, underlying = is_class or bool(namespace), spell(heading[colon + 1 :]) or "int"
        declared = Enum(name, place, statement.specifiers, self._package, is_class, is_scoped, underlying)
        if statement.macro and name:
            self._add(declared, statement.macro)
        inside = place._replace(scope=(*place.scope, name) if name else place.scope)
        expression: str | None = "0"
        offset = 0
        for entry, *rest in split(body[0].inside if body else ()):
            if entry.text in declared.entries:
                continue
            if (macro := find(rest, "UMETA") + 1) < len(rest):
                given = read_specifiers(rest[macro].inside)
                meta = dict.fromkeys(given.words, "") | given.meta
                declared.specifiers.meta |= {f"{entry.text}.{key}": value for key, value in meta.items()}
            rest = syntax.blanked(rest)
            if (equals := find(rest, "=")) < len(rest):
                expression, offset = spell(rest[equals + 1 :]), 0
            declared.entries[entry.text] = inside.qualified(entry.text)
            if statement.macro and entry.condition != statement.macro.condition:
                message = f"{name}::{entry.text} is under {entry.condition}; declared all the same"
                self._found.note(place._replace(line=entry.line), message)
            constant = Constant(inside._replace(line=entry.line), expression, entry=entry.text, offset=offset)
            names = [inside.qualified(entry.text), *([] if is_scoped else [place.qualified(entry.text)])]
            for full in {*names, *([inside.qualified(f"{words[-1]}::{entry.text}")] if namespace and words else [])}:
                self._constant(full, constant)
            offset += 1

    def _traits(self, name: str, bases: Tokens, body: Tokens, place: Place) -> None:
        scope = (f"{_TRAITS}<{name}>",)
        self._body(body, scope, None)
        flags = dict.fromkeys(token.text for token in walk(body) if re.fullmatch(r"With[A-Z]\w*", token.text))
        words = [token.text for token in bases if token.is_word]
        base = words[-1] if _TRAITS in words else None
        self._found.traits.setdefault(name, Traits(place._replace(scope=scope), list(flags), base))

    def _property(self, statement: Statement, place: Place, owner: Class) -> None:
        tokens = statement.tokens
        place = place._replace(line=tokens[0].line)
        found, unparsed = syntax.variables(tokens), ""
        if any(token.condition != tokens[0].condition for token in walk(tokens[find(tokens, "=", "{") :])):
            found = []  # Its default differs between builds.
        if not found:  # Perhaps only the initializer is at fault, and perhaps the name at least can be told.
            equals = find(tokens, "=", "{")
            unparsed = spell(tokens[equals:]).removeprefix("=").strip()
            *before, name = tokens[: max(1, find(tokens, "=", "{", "[", ":"))]
            named = [Variable(name.text, CppType(spell(before)))] if before and name.is_word else []
            unmasked = tokens[1:equals] if tokens[0].text.isupper() and len(before) > 1 else ()  # A macro of its own.
            found = syntax.variables(tokens[:equals]) or syntax.variables(unmasked) or named
        if not found or not all(variable.name for variable in found):
            self._found.note(place, f"the property {excerpt(spell(tokens))} cannot be read; left out")
            owner.has_other_members = True
            return
        words = {word.lower() for word in (*statement.specifiers.words, *statement.specifiers.meta)}
        is_sent = "transient" in words or ("savegame" not in words and bool(words & {"replicated", "replicatedusing"}))
        owner.properties += (Property(one, place, statement.specifiers, tokens[0], unparsed, is_sent) for one in found)

    def _function(self, statement: Statement, place: Place, owner: Class) -> None:
        tokens = statement.tokens
        place, opening = place._replace(line=tokens[0].line), find(tokens, "(")
        result = syntax.variables(tokens[:opening])
        parameters = syntax.parameters(tokens[opening].inside) if opening < len(tokens) else None
        if len(result) != 1 or parameters is None or not owner.is_object:
            reason = "cannot be read" if owner.is_object else "is in a struct"
            self._found.note(place, f"the function {excerpt(spell(tokens[: opening + 1]))} {reason}; left out")
            return
        is_static = find(tokens, "static") < opening
        is_const = [token.text for token in tokens[opening + 1 : opening + 2]] == ["const"]
        marked = _marked_by_reference(tokens[opening].inside, parameters)
        function = Function(result[0], parameters, place, statement.specifiers, is_static, is_const, marked)
        owner.functions.append(function)
        self._definition(tokens, opening, place)

    def _plain(self, tokens: Tokens, place: Place) -> None:
        """What is not reflected may still bear on what is: a constant, an alias, a delegate or a constructor."""
        first, opening = tokens[0].text, find(tokens, "(", "=", "{")
        is_call = opening < len(tokens) and tokens[opening].text == "("
        words = [token.text for token in tokens[:opening]]
        if is_call and (kind := next((kind for macro, kind in _DELEGATES.items() if first.startswith(macro)), None)):
            if names := split(tokens[opening].inside)["RetVal" in first :]:
                self._found.delegates[spell(names[0])] = kind
        elif is_call and first.startswith("UE_DEFINE_GAMEPLAY_TAG"):
            if len(parts := split(tokens[opening].inside)) > 1:
                tag = Constant(place, f"{REQUEST_TAG}({spell(parts[1])})")
                self._found.native_tags[place.qualified(spell(parts[0]))] = tag
        elif first in ("typedef", "using"):
            if alias := syntax.alias(tokens):
                self._found.aliases.setdefault(place.qualified(alias.name), alias.type)
        elif first in _LEGACY_BODIES and place.scope:
            self._found.constructors.setdefault(place.scope[-1], []).append(Constructor([], place))
        elif is_call and words[-1:] == list(place.scope[-1:]) and words[:-1] in ([], ["constexpr"]) and words:
            self._constructor(tokens[opening:], place)
        elif is_call and len(words) >= 3 and words[-3:] == [words[-1], "::", words[-1]]:
            self._constructor(tokens[opening:], place._replace(scope=(*place.scope, words[-1])))
        elif is_call and words[-1:] == ["GetLifetimeReplicatedProps"]:
            self._lifetimes(words[-3] if "::" in words[1:] else "".join(place.scope[-1:]), tokens[-1].inside, place)
        elif is_call and words and tokens[-1].text == "{":
            self._definition(tokens, opening, place)
        elif ("const" in words or "constexpr" in words) and opening < len(tokens):
            self._named_constant(tokens, opening, place)

    def _named_constant(self, tokens: Tokens, opening: int, place: Place) -> None:
        is_call = tokens[opening].text == "("
        if (is_call and opening + 1 < len(tokens)) or find(tokens, "operator", "template") < opening:
            return
        start = opening - 1
        while start > 1 and tokens[start - 1].text == "::":
            start -= 2
        value = f"{{{spell(tokens[opening].inside)}}}" if is_call else spell(tokens[opening:]).removeprefix("=")
        for variable in syntax.variables([*tokens[:start], tokens[opening - 1]._replace(spaced=True)]):
            name = place.qualified(spell(tokens[start:opening]))
            self._constant(name, Constant(place, value, variable.type))

    def _constant(self, name: str, constant: Constant) -> None:
        self._found.constants.setdefault(name, []).append(constant)

    def _constructor(self, tokens: Tokens, place: Place) -> None:
        parameters = syntax.parameters(tokens[0].inside)
        if parameters is None or tokens[-1].text == "delete":
            return
        parameters = [one for one in parameters if one.type.name != "FObjectInitializer"]
        body = tokens[-1].inside if tokens[-1].text == "{" else () if tokens[-1].text == "default" else None
        constructor = Constructor(
            parameters, place, tokens[find(tokens, ":") + 1 : -1], body, tokens[0].editor_only, tokens[0].condition
        )
        self._found.constructors.setdefault(place.scope[-1], []).append(constructor)

    def _definition(self, tokens: Tokens, opening: int, place: Place) -> None:
        """A constructor may call any function. Its parameters are only counted, which spares parsing them."""
        if tokens[-1].text != "{":
            return
        if opening > 2 and tokens[opening - 2].text == "::":
            place = place._replace(scope=(*place.scope, tokens[opening - 3].text))
        group = tokens[opening]
        parameters = [Variable("", CppType(text)) for text in map(spell, split(group.inside)) if text != "void"]
        defined = Constructor(parameters, place, (), tokens[-1].inside, group.editor_only, group.condition)
        by_owner = self._found.functions.setdefault(tokens[opening - 1].text, {})
        by_owner.setdefault("".join(place.scope[-1:]), []).append(defined)

    def _lifetimes(self, owner: str, body: Tokens, place: Place) -> None:
        for macro, arguments in lifetimes(body):
            if len(arguments) > 2:
                self._found.lifetimes[owner if arguments[0] == "ThisClass" else arguments[0], arguments[1]] = (
                    place._replace(line=macro.line),
                    arguments[2:],
                )


def _is_data_member(tokens: Tokens) -> bool:
    if find(tokens, "static", "using", "typedef", "friend", "template", "operator") < len(tokens):
        return False
    heading = tokens[: find(tokens, "=", "{")]
    return find(heading, "(") == len(heading) or any(one.name for one in syntax.variables(heading))


def _marked_by_reference(tokens: Tokens, parameters: list[Variable]) -> set[str]:
    names, marked, is_marked = {one.name for one in parameters}, set[str](), False
    for before, token in itertools.pairwise((Token("", 0), *tokens)):
        is_marked = is_marked or (before.text == "UPARAM" and read_specifiers(token.inside).take("ref"))
        if is_marked and token.text in names:
            marked.add(token.text)
            is_marked = False
    return marked


def _bases(heading: Tokens) -> list[str]:
    bases: list[str] = []
    depth, current = 0, list[Token]()
    for token in (*heading[find(heading, ":") + 1 :], Token(",", 0)):
        depth += {"<": 1, ">": -1}.get(token.text, 0)
        if token.text == "," and depth <= 0:
            bases, current = [*bases, spell(current).removeprefix("::")], []
        elif token.text not in ("public", "protected", "private"):
            current.append(token)
    return list(filter(None, bases))
