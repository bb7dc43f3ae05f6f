"""Writing UFUNCTIONs. Their bodies are C++, so each raises until it is ported or overridden."""

from collections.abc import Iterator
from pathlib import PurePath

from structops.headers.constants import Unknown, evaluate
from structops.headers.defaults import Defaults
from structops.headers.layout import MODULE_NAMES, VALIDATE
from structops.headers.model import Class, Function, excerpt
from structops.headers.syntax import CppType, Variable, text_of
from structops.headers.types import OPAQUE, Type, UnknownType
from structops.tools.schema.python_source import RESERVED, attribute_name, call, literal, mapping, unique

_INDENT = "    "
_RUNS_ON = {"Server": "server", "Client": "client", "NetMulticast": "multicast"}
_SWITCHES = {"BlueprintCallable": "callable", "Exec": "exec"}
_SWITCHES |= {"BlueprintAuthorityOnly": "authority_only", "BlueprintCosmetic": "cosmetic"}
_EVENTS = {"BlueprintNativeEvent": "native", "BlueprintImplementableEvent": "implementable"}


class Methods:
    def __init__(self, defaults: Defaults) -> None:
        self._defaults = defaults
        self._note = defaults.scope.found.note
        # Each class's attributes for its functions and its parents', by their lower-case names.
        self.attributes: dict[Class, dict[str, str]] = {}

    def of(self, declared: Class) -> list[list[str]]:
        layout = self._defaults.layouts[declared]
        known = self.attributes[declared] = dict(self.attributes[layout.parent]) if layout.parent else {}
        metas = (field.declared.specifiers.meta for field in layout.fields)
        notifiers = {value.lower() for meta in metas for key, value in meta.items() if key.lower() == "replicatedusing"}
        blocks = []
        for function in declared.functions:
            name = function.result.name
            if name.lower() not in known:  # An override needs no declaration of its own.
                known[name.lower()] = layout.new_attribute(name)
                blocks.append(list(self._method(declared, function, known[name.lower()], name.lower() in notifiers)))
        return blocks

    def _method(self, owner: Class, function: Function, attribute: str, is_notifier: bool) -> Iterator[str]:
        label = f"{owner.name}::{function.result.name}"
        inputs, outputs = self._parameters(function, label)
        results = list(outputs.values())
        if function.result.type != CppType("void"):
            results.insert(0, self._type(function.result, function, label).annotation)
        returns = f"tuple[{', '.join(results)}]" if results[1:] else results[0] if results else "None"
        decorator, arguments = self._decorator(function, attribute, label, has_results=bool(results))
        arguments += [f"out=[{', '.join(map(literal, outputs))}]"] if outputs else []
        specifiers = function.specifiers
        meta = dict.fromkeys(specifiers.words, "") | specifiers.meta
        arguments += [f"meta={mapping(meta)}"] if meta else []
        yield from call(f"@{decorator}(", arguments, ")", _INDENT)
        yield from [f"{_INDENT}@staticmethod"] if function.is_static else []
        inputs = inputs if function.is_static else ["self", *inputs]
        yield from call(f"def {attribute}(", inputs, f") -> {returns}:", _INDENT)
        where = f"{PurePath(function.place.file).name}:{function.place.line}"
        if not results and (is_notifier or 'event="implementable"' in arguments):
            yield f"{_INDENT * 2}pass"
        else:
            yield from call("raise NotImplementedError(", [literal(f"{label}, at {where}")], ")", _INDENT * 2)
        if "validate=True" in arguments:
            yield ""
            yield from call(f"def {attribute}{VALIDATE}(", inputs, ") -> bool:", _INDENT)
            yield from call("raise NotImplementedError(", [literal(f"{label}_Validate, at {where}")], ")", _INDENT * 2)

    def _decorator(self, function: Function, attribute: str, label: str, *, has_results: bool) -> tuple[str, list[str]]:
        """A specifier that the engine would refuse here stays among the metadata."""
        take, name = function.specifiers.take, function.result.name
        arguments = [] if name == attribute else [f"name={literal(name)}"]
        arguments += [f"{keyword}=True" for word, keyword in _SWITCHES.items() if take(word)]
        arguments += ["const=True"] if function.is_const and not function.is_static else []
        if runs_on := next((runs_on for word, runs_on in _RUNS_ON.items() if take(word)), None):
            if not has_results and not function.is_static:
                take("Unreliable")
                arguments += ["reliable=True"] * take("Reliable") + ["validate=True"] * take("WithValidation")
                return "net.rpc", [literal(runs_on), *arguments]
            self._note(function.place, f"{label} is static or gives a result, so it is declared as no RPC")
        arguments += ["pure=True"] if has_results and take("BlueprintPure") else []
        events = (event for word, event in _EVENTS.items() if not function.is_static and take(word))
        return "so.function", [*arguments, *[f"event={literal(event)}" for event in events][:1]]

    def _parameters(self, function: Function, label: str) -> tuple[list[str], dict[str, str]]:
        """Those that go in, as Python, and the annotation of each that comes out."""
        taken = {*RESERVED, *MODULE_NAMES, "returnvalue"}
        inputs: list[tuple[str, Variable, Type]] = []
        outputs = {}
        for parameter in function.parameters:
            name = unique(attribute_name(parameter.name or "Value"), taken)
            found = self._type(parameter, function, label)
            if parameter.is_out:
                outputs[name] = found.annotation
            if not parameter.is_out or parameter.name in function.by_reference:
                inputs.append((name, parameter, found))
        spelt: list[str] = []
        may_default = True
        for name, parameter, found in reversed(inputs):
            default = self._default(parameter, found, function) if may_default else ""
            may_default = bool(default)
            if parameter.value and not default:
                text = excerpt(text_of(parameter.value))
                self._note(function.place, f"the default of {label}'s {parameter.name}, {text}, is not carried over")
            spelt.insert(0, f"{name}: {found.annotation}{default}")
        return spelt, outputs

    def _default(self, parameter: Variable, of: Type, function: Function) -> str:
        values = self._defaults.values
        try:
            if any(part.form == "struct" for part in of.walk()):  # Its fields may name a class that is still to come.
                raise Unknown
            scope = self._defaults.scope
            value = scope.localized(evaluate(parameter.value, scope.lookup_at(function.place)), function.place)
            return f" = {values.spell(values.convert(value, of), of)}"
        except Unknown:
            return ""

    def _type(self, variable: Variable, function: Function, label: str) -> Type:
        try:
            if variable.dims:
                raise UnknownType("it is a static array")
            return self._defaults.layouts.resolve(variable.type, function.place, is_only_sent=True)
        except UnknownType as reason:
            what = "result" if variable is function.result else variable.name or "parameter"
            self._note(function.place, f"{label}'s {what} is opaque, since {reason}")
            return OPAQUE
