"""A class's defaults: its parent's, then its member initializers, then what its constructor plainly assigns."""

from __future__ import annotations

import dataclasses
import itertools
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from structops.headers.constants import INTEGERS, Call, Entry, Symbol, Unknown, arithmetic, cast, evaluate, number
from structops.headers.effects import ASSIGNING, Reach, declared_locals, reach, statements_of, tokens_of, written
from structops.headers.layout import Field, Layouts
from structops.headers.model import Class, Constructor, Place, excerpt
from structops.headers.scope import Scope
from structops.headers.syntax import Variable, expression, text_of
from structops.headers.tokens import Token, Tokens, find, spell, split, walk
from structops.headers.types import OPAQUE, Type, Types
from structops.headers.values import BLANK, Made, Values, tag_name

if TYPE_CHECKING:
    from tree_sitter import Node

_ADDING = ("Add", "Emplace", "Push")
_ADDING_TAGS = ("AddTag", "AddTagFast")
_EMPTYING = ("Empty", "Reset")
_NOT_KNOWN = Symbol("?")
# How many constructors one class's defaults may run, and how deep.
_MOST_RUNS, _DEEPEST = 1000, 6
_LONGEST_TEXT = 400


class Defaults:
    def __init__(self, scope: Scope, types: Types, layouts: Layouts) -> None:
        self.scope = scope
        self.layouts = layouts
        self.values = Values(types, self._construct)
        self._names = types.python_names
        self.done: dict[Class, Construction] = {}
        self._runs = self._depth = 0

    def work_out(self, declared: Class) -> Construction:
        """Its parent and the structs that it holds must have been done."""
        self._runs = 0
        state = Construction(self, declared, is_default=True)
        state.run(declared, ())
        self.done[declared] = state
        return state

    def spend(self) -> None:
        self._runs += 1
        if self._runs > _MOST_RUNS:
            raise Unknown

    def _construct(self, declared: Class, arguments: tuple[Any, ...]) -> Made:
        """A struct's value, as the fields that differ from its own defaults."""
        if declared not in self.done or self._depth > _DEEPEST:
            raise Unknown
        fields, usual = self.layouts[declared].all_fields, self.done[declared].values
        differing: dict[str, Any] = {}
        if arguments:
            state = Construction(self, declared, is_default=False)
            self._depth += 1
            try:
                is_aggregate = declared.name not in self.scope.found.constructors
                (state.aggregate if is_aggregate else state.run)(declared, arguments)
            finally:
                self._depth -= 1
            values = {name: state.values.get(name, BLANK) for name in fields}
            differing = {fields[name].attribute: one for name, one in values.items() if one != usual.get(name, BLANK)}
        return Made(self._names[declared], differing, {field.attribute: field.type for field in fields.values()})


class Construction:
    """One run of a constructor. For a class's own defaults it notes what it cannot follow, and otherwise gives up."""

    def __init__(self, defaults: Defaults, declared: Class, *, is_default: bool) -> None:
        self._defaults = defaults
        self._convert = defaults.values
        self._declared = declared
        self._is_default = is_default
        self._fields = defaults.layouts[declared].all_fields
        self._locals: dict[str, Any] = {}
        # The statements that gave a local a value that is not known.
        self._sources: dict[str, Tokens] = {}
        self._calls = 0
        # By each field's C++ name: its value, or else the C++ that gives it one.
        self.values: dict[str, Any] = {}
        self.unknown: dict[str, str] = {}
        # The C++ that gave each field its value.
        self.followed: dict[str, str] = {}
        # The values of the data members that are no properties, which a property's default may use.
        self.members: dict[str, Any] = {}

    def run(self, owner: Class, arguments: tuple[Any, ...], depth: int = 0) -> None:
        self._defaults.spend()
        if depth > _DEEPEST:
            raise Unknown
        constructor, given = self._choose(owner, arguments)
        layout = self._defaults.layouts[owner]
        place = constructor.place if constructor else owner.place
        groups: dict[str, list[Token]] = {}
        for *_, named, group in (part for part in split(constructor.initializers if constructor else ()) if part[1:]):
            if not self._is_for_other_build(group, self._fields.get(named.text)):
                groups.setdefault(named.text, []).append(group)
        listed = {name: min(all_builds, key=lambda one: one.editor_only) for name, all_builds in groups.items()}
        if layout.parent:
            self.values |= self._defaults.done[layout.parent].values
            self.unknown |= self._defaults.done[layout.parent].unknown
            self.followed |= self._defaults.done[layout.parent].followed
            self.members |= self._defaults.done[layout.parent].members
        for name, group in listed.items():
            base = owner if name == owner.name else layout.parent if name in ("Super", *owner.bases[:1]) else None
            if base is owner and owner.is_object:
                self._skip(place._replace(line=group.line), f"{name}{spell([group])}")
            elif base and not base.is_object and (group.inside or base is owner):
                self._locals = given
                try:
                    self.run(base, self._value(_braced(group), place).arguments, depth + 1)
                except Unknown:
                    self._skip(place._replace(line=group.line), f"{name}{spell([group])}")
        self._locals = given
        for member in () if owner.name in listed else owner.other_members:
            given_here = member._replace(value=_braced(listed[member.name])) if member.name in listed else member
            self.members[member.name] = self._local(given_here, place)
        for field in () if owner.name in listed and not owner.is_object else layout.fields:
            variable = field.declared.variable
            self.values.pop(variable.name, None)
            if variable.name in listed:
                group = listed[variable.name]
                is_certain = group.condition in ("", field.declared.start.condition)
                node = _braced(group) if is_certain else None
                text = "; ".join(spell(one.inside) for one in groups[variable.name])
                self._initialize(field, node, text, place._replace(line=group.line))
            elif variable.value or field.declared.unparsed:
                text = field.declared.unparsed or text_of(variable.value)
                self._initialize(field, variable.value, text, field.declared.place)
        self._run_body(constructor.body or () if constructor else (), place)

    def aggregate(self, owner: Class, arguments: tuple[Any, ...]) -> None:
        """A struct with no constructor takes its members in order, as long as the fields are all of them."""
        self._defaults.spend()
        fields = self._defaults.layouts[owner].fields
        if owner.bases or owner.has_other_members or not len(arguments) <= len(fields) == len(owner.properties):
            raise Unknown
        for field, value in zip(fields, arguments, strict=False):
            # With its braces left out, a nested struct would take the following arguments too.
            is_elided = field.type.form in ("engine", "struct") and isinstance(value, int | float)
            if is_elided or field.declared.start.editor_only or field.declared.start.condition != owner.condition:
                raise Unknown
            self.values[field.declared.variable.name] = self._converted(value, field)
        for field in fields[len(arguments) :]:
            if field.declared.variable.value or field.declared.unparsed:
                self._initialize(field, field.declared.variable.value, "", field.declared.place)

    def _run_body(self, body: Tokens, place: Place) -> None:
        for statement in statements_of(body):
            self._execute(statement, place._replace(line=statement[0].line))

    @staticmethod
    def _is_for_other_build(token: Token, field: Field | None) -> bool:
        """Defaults are the game's, but for the fields that only the editor has."""
        return token.editor_only and field is not None and not field.declared.start.editor_only

    def _choose(self, owner: Class, arguments: tuple[Any, ...]) -> tuple[Constructor | None, dict[str, Any]]:
        """The one constructor that takes so many arguments, and its parameters' values."""
        known = self._defaults.scope.found.constructors.get(owner.name, [])
        fitting = [
            one
            for one in known
            if len(one.parameters) >= len(arguments) and all(rest.value for rest in one.parameters[len(arguments) :])
        ]
        signatures = {tuple(part.type for part in one.parameters) for one in fitting}
        defined = [
            one for one in known if one.body is not None and tuple(part.type for part in one.parameters) in signatures
        ]
        if arguments and (len(signatures) != 1 or not defined):
            raise Unknown
        if not defined:
            if fitting and self._fields:
                self._give_up(
                    fitting[0].place, f"{owner.name}'s constructor is not in these files; it may set defaults"
                )
            return None, {}
        given, chosen = {}, _for_all_builds(defined)
        declaration = next(one for one in fitting if len(one.parameters) == len(chosen.parameters))
        for at, (parameter, declared) in enumerate(zip(chosen.parameters, declaration.parameters, strict=True)):
            try:
                value = arguments[at] if at < len(arguments) else self._value(declared.value, declaration.place)
                given[parameter.name] = cast(parameter.type, value)
            except Unknown:
                given[parameter.name] = _NOT_KNOWN
        return chosen, given

    def _value(self, node: Node | None, place: Place) -> Any:
        def lookup(name: str) -> Any:
            if name in self._locals:
                return self._locals[name]
            if name in self.members and name not in self._fields:
                return self.members[name]
            if name not in self._fields:
                return self._defaults.scope.constant(name, place)
            if name in self.unknown or not isinstance(self.values.get(name), int | float | str | Made):
                raise Unknown
            return self.values[name]

        return self._defaults.scope.localized(evaluate(node, lookup), place)

    def _initialize(self, field: Field, node: Node | None, text: str, place: Place) -> None:
        name = field.declared.variable.name
        try:
            value = self._converted(self._value(node, place), field)
            self.values[name] = value if value == BLANK else self._spellable(value, field.type)
            self.unknown.pop(name, None)
            self.followed[name] = text
        except Unknown:
            self.values.pop(name, None)
            self.unknown[name] = self._reach(tokens_of(text), place).describe(text)
            self._give_up(place, f"the default of {self._declared.name}::{name}, {excerpt(text)}, is not carried over")

    def _spellable(self, value: Any, of: Type) -> Any:
        """Raises now, while its place is known, if Python could not write the value."""
        self._convert.spell(value, of)
        return value

    def _converted(self, value: Any, field: Field) -> Any:
        if field.type == OPAQUE:
            made = Call(field.declared.variable.type.name)
            if value not in (BLANK, made, Call("", (made,))):
                raise Unknown
            return BLANK
        converted = self._convert.convert(value, field.type)
        if field.dim is None:
            return converted
        slots = [] if converted == BLANK else converted
        if len(slots) > field.dim:
            raise Unknown
        return slots + [BLANK] * (field.dim - len(slots))

    def _execute(self, whole: Tokens, place: Place) -> None:
        is_member = [token.text for token in whole[:2]] == ["this", "->"]
        if not (statement := whole[2:] if is_member else whole):
            return
        first, sign = statement[0], find(statement, *ASSIGNING)
        field = self._fields.get(first.text) if is_member or first.text not in self._locals else None
        if self._is_for_other_build(first, field) or (not field and self._call(statement, place)):
            return
        touched = [self._fields[token.text] for token in walk(statement) if token.text in self._fields]
        if first.editor_only and not any(one.declared.start.editor_only for one in touched):
            return
        if not field and not is_member and self._set_locals(statement, place):
            return
        if (
            not field
            and sign == 1
            and (is_member or first.text not in self._locals)
            and self._set_member(statement, place)
        ):
            return
        if field and {token.condition for token in walk(statement)} <= {"", field.declared.start.condition}:
            if sign == 1 and statement[1].text == "=":
                *targets, source = split(statement, "=")  # As in A = B = 1.
                is_chain = all(len(target) == 1 and target[0].text in self._fields for target in targets)
                is_chain = is_chain and not any(target[0].text in self._locals for target in targets[1:])
                text = spell(source if is_chain and targets else statement[2:])
                for name in [target[0].text for target in targets] if is_chain else [first.text]:
                    self._initialize(self._fields[name], expression(text), text, place)
                self._forget(tokens_of(text), place, through_calls=False)
                return
            try:
                if first.text not in self.unknown:
                    self.values[first.text] = self._edited(field, statement, sign, place)
                    before = self.followed.get(first.text)
                    self.followed[first.text] = "; ".join(filter(None, (before, spell(whole))))[-_LONGEST_TEXT:]
                    return
            except Unknown:
                pass
        self._forget(whole, place, {first.text} if field and find(statement, "->") != 1 else set())
        self._skip(place, spell(statement))

    def _call(self, statement: Tokens, place: Place) -> bool:
        """Run a plain `Init()`, if that is a method of the class whose body is in the files."""
        if len(statement) != 2 or statement[1].text != "(" or statement[1].inside or self._calls > _DEEPEST:
            return False
        by_owner = self._defaults.scope.found.functions.get(statement[0].text, {})
        # In a constructor, a virtual call does not reach a subclass's override.
        lineage = self._lineage()
        visible = lineage[lineage.index(place.scope[-1]) :] if place.scope and place.scope[-1] in lineage else lineage
        bodies = [
            one for one in next((by_owner[name] for name in visible if name in by_owner), ()) if not one.parameters
        ]
        if not bodies or statement[0].condition or statement[0].editor_only:
            return False
        try:
            self._defaults.spend()
        except Unknown:
            return False
        called, outer = _for_all_builds(bodies), (self._locals, self._sources)
        self._locals, self._sources, self._calls = {}, {}, self._calls + 1
        self._run_body(called.body or (), called.place)
        (self._locals, self._sources), self._calls = outer, self._calls - 1
        return True

    def _set_locals(self, statement: Tokens, place: Place) -> bool:
        """Declare a statement's local variables, which hide the members of their names. True if all are known."""
        declared = declared_locals(statement)
        for variable in declared:
            self._locals[variable.name] = _NOT_KNOWN if statement[0].condition else self._local(variable, place)
            self._sources[variable.name] = statement
        return bool(declared) and all(self._locals[variable.name] != _NOT_KNOWN for variable in declared)

    def _set_member(self, statement: Tokens, place: Place) -> bool:
        """Run `Member = value` for a member that is no property. True if the value is known."""
        members = (one for owner in self._owners() for one in owner.other_members if one.name == statement[0].text)
        member = next(members, None)
        if member is None or statement[1].text != "=" or statement[0].condition:
            return False
        self.members[member.name] = self._local(member._replace(value=expression(spell(statement[2:]))), place)
        return bool(self.members[member.name] != _NOT_KNOWN)

    def _local(self, variable: Variable, place: Place) -> Any:
        try:
            value = cast(variable.type, self._value(variable.value, place))
        except Unknown:
            return _NOT_KNOWN
        is_number = variable.type.name in (*INTEGERS, "bool", "float", "double", "auto")
        is_plain = isinstance(value, str | Entry) or (is_number and isinstance(value, int | float))
        return value if is_plain and not variable.is_out and not variable.dims else _NOT_KNOWN

    def _forget(self, code: Tokens, place: Place, also: Iterable[str] = (), *, through_calls: bool = True) -> None:
        """Code that is not run makes unknown whatever it may change."""
        changed = set(written(code))
        if not changed and not through_calls:
            return
        reached, flat = self._reach(code, place), [token.text for token in walk(code)]
        members = {name for before, name in itertools.pairwise(flat) if before == "->"}
        for name in changed & self._locals.keys():
            # The digest stands for all that went before, so that a long run of edits stays linear.
            self._locals[name], self._sources[name] = _NOT_KNOWN, [Token(reached.describe(spell(code)), 0)]
        changed = {name for name in changed if name not in self._locals or name in members} | reached.written
        self.members |= dict.fromkeys(changed & self.members.keys(), _NOT_KNOWN)
        for name in changed.union(also) & self._fields.keys():
            if not self._is_for_other_build(code[0], self._fields[name]):
                self.unknown[name] = reached.describe("; ".join(filter(None, (self.unknown.get(name), spell(code)))))

    def _owners(self) -> list[Class]:
        lineage = [self._declared]
        while parent := self._defaults.layouts[lineage[-1]].parent:
            lineage.append(parent)
        return lineage

    def _lineage(self) -> list[str]:
        return [one.name for one in self._owners()]

    def _reach(self, code: Tokens, place: Place) -> Reach:
        if not self._is_default:
            raise Unknown
        return reach(self._defaults.scope.found, code, place, self._lineage(), self._sources)

    def _edited(self, field: Field, statement: Tokens, sign: int, place: Place) -> Any:
        """The field's value after `Field.Member[1] += 2` or `Field.Add(3)`."""
        current = self.values.get(statement[0].text, BLANK)
        if field.dim and current == BLANK:
            current = self._spellable(self._converted(BLANK, field), field.type)
        if sign < len(statement):
            value, operator = self._value(expression(spell(statement[sign + 1 :])), place), statement[sign].text[:-1]

            def assign(old: Any, of: Type) -> Any:
                new = arithmetic(operator, old, value) if operator else value
                return self._spellable(self._convert.convert(new, of), of)

            return self._at(current, field.type, statement[1:sign], assign, place)
        if len(statement) < 4 or statement[-1].text != "(" or statement[-3].text != "." or field.dim:
            raise Unknown
        if statement[-2].text in _EMPTYING:
            return self._at(current, field.type, statement[1:-3], _emptied, place)
        if statement[-2].text not in (*_ADDING, *_ADDING_TAGS):
            raise Unknown
        given = self._value(_braced(statement[-1]), place)

        def add(old: Any, of: Type) -> Any:
            if statement[-2].text in _ADDING_TAGS:
                if of.of != "FGameplayTagContainer":
                    raise Unknown
                return list(dict.fromkeys([*([] if old == BLANK else old), tag_name(given)]))
            if of.form not in ("list", "set", "dict") or (of.form != "dict" and len(given.arguments) != 1):
                raise Unknown
            added = self._convert.element(given if of.form == "dict" else given.arguments[0], of)
            self._spellable([added], of)
            return [*([] if old == BLANK else old), added]

        return self._at(current, field.type, statement[1:-3], add, place)

    def _at(self, value: Any, of: Type, path: Tokens, change: Callable[[Any, Type], Any], place: Place) -> Any:
        if not path:
            return change(value, of)
        if path[0].text == "[" and of.form == "list" and isinstance(value, list):
            at = number(self._value(expression(spell(path[0].inside)), place))
            if not isinstance(at, int) or not 0 <= at < len(value):
                raise Unknown
            return [*value[:at], self._at(value[at], of.parts[0], path[1:], change, place), *value[at + 1 :]]
        if path[0].text != "." or not 1 < len(path) < 16:
            raise Unknown
        made, name = self._convert.parts_of(value, of), path[1].text
        attribute, usual = name.lower(), BLANK
        if of.form == "struct":
            member = self._defaults.layouts[of.of].all_fields.get(name)
            if member is None or (member.dim and not path[2:]):
                raise Unknown
            attribute, usual = member.attribute, self._defaults.done[of.of].values.get(name, BLANK)
        if attribute not in made.types:
            raise Unknown
        changed = self._at(made.arguments.get(attribute, usual), made.types[attribute], path[2:], change, place)
        return made._replace(arguments=made.arguments | {attribute: changed})

    def _skip(self, place: Place, text: str) -> None:
        self._give_up(place, f"in {self._declared.name}'s constructor, {excerpt(text)} is not carried over")

    def _give_up(self, place: Place, message: str) -> None:
        if not self._is_default:
            raise Unknown
        self._defaults.scope.found.note(place, message)


def _braced(group: Token) -> Node | None:
    return expression(f"{{{spell(group.inside)}}}")


def _emptied(old: Any, of: Type) -> Any:
    if not of.is_container and of.of != "FString":
        raise Unknown
    return BLANK


def _for_all_builds(defined: list[Constructor]) -> Constructor:
    """The game's definition, joined by those for other builds. Their tokens say which build each statement is for."""
    first, *others = sorted(defined, key=lambda one: one.editor_only)
    for other in others:
        if (other.editor_only or other.condition) and len(other.parameters) == len(first.parameters):
            initializers = [*first.initializers, Token(",", 0), *other.initializers]
            body = [*(first.body or ()), Token(";", 0), *(other.body or ())]
            first = dataclasses.replace(first, initializers=initializers, body=body)
    return first
