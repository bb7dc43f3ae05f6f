"""Writing what the headers declare as a Python module. Their text reaches it only as `python_source` allows."""

import re
from collections.abc import Iterator
from pathlib import PurePath

from structops.headers.constants import INTEGERS, Unknown
from structops.headers.defaults import Construction, Defaults
from structops.headers.layout import MODULE_NAMES, Field, Layouts
from structops.headers.methods import Methods
from structops.headers.model import Class, Declarations, Enum, Specifiers
from structops.headers.parents import CONFIG_NAMES, runtime_class
from structops.headers.scope import Scope
from structops.headers.traits import traits_of
from structops.headers.types import OPAQUE, Types, engine_name, member_name, number_property, object_name
from structops.headers.values import BLANK
from structops.reflection.engine_types import CPP_ENGINE
from structops.reflection.fields import CPP_DEFAULT, CPP_TYPE
from structops.reflection.schema import DEFAULT_PACKAGE
from structops.tools.schema.python_source import ModuleNames, call, comment, literal, mapping
from structops.tools.schema.snapshot import CPP_PARENT, CPP_TARGET
from structops.traits.flags import Trait

_INDENT = "    "
_FLAGS = {"Transient": "transient", "SkipSerialization": "skip_serialization"}
_FLAGS |= {"Config": "config", "GlobalConfig": "global_config"}
_CONDITIONS = {"COND_InitialOnly": "initial_only", "COND_OwnerOnly": "owner_only", "COND_SkipOwner": "skip_owner"}
_CONDITIONS |= {"COND_InitialOrOwner": "initial_or_owner", "COND_Custom": "custom"}
_CONDITIONS |= {"COND_SimulatedOnly": "simulated_only", "COND_SimulatedOnlyNoReplay": "simulated_only"}
_CONDITIONS |= dict.fromkeys(["COND_SimulatedOrPhysics", "COND_SimulatedOrPhysicsNoReplay"], "simulated_or_physics")
_CONDITIONS |= {"COND_AutonomousOnly": "autonomous_only"}
_HEAD = '''"""Declarations that `structops import-headers` wrote from C++.

It will write them again, so port hooks in a module of your own, with `structops.headers.port`.
"""
'''


class ModuleWriter:
    def __init__(self, found: Declarations) -> None:
        self._found = found
        self._scope = Scope(found)
        self._names = ModuleNames(*MODULE_NAMES)
        self._types = Types(self._scope, self._names)
        self._layouts = Layouts(self._scope, self._types)
        self._defaults = Defaults(self._scope, self._types, self._layouts)
        self._methods = Methods(self._defaults)
        self._configured: set[Class] = set()
        self._with_config_fields: set[Class] = set()
        self._uses_runtime = False
        # By a class's path and a field's name, its type and its default in C++.
        self.cpp: dict[str, dict[str, tuple[str, str]]] = {}

    def text(self) -> str:
        enums = ["\n".join(self._enum(enum)) for enum in self._types.entries]
        # A heading comes last, once it is known whether any field or parameter makes the struct a key.
        bodies = {declared: self._body(declared) for declared in self._layouts}
        classes = ["\n".join([*self._heading(declared, *traits), *body]) for declared, (traits, body) in bodies.items()]
        self._note_shared_paths()
        notes = (note._replace(file=PurePath(note.file).name) for note in sorted(self._found.notes))
        head = [_HEAD, *(["# Not carried over:", *map(comment, map(str, notes)), ""] if self._found.notes else [])]
        head += ["from __future__ import annotations", ""]
        standard = ["import typing"] * any("typing.cast(" in one for one in classes)
        standard += ["from typing import Annotated"] * bool(self._names.alias_lines or _mentions(classes, "Annotated["))
        head += [*standard, ""] if standard else []
        imported = ["net"] * _mentions(classes, "net.") + ["prop"] * any(one.fields for one in self._layouts.values())
        imported += ["runtime"] * self._uses_runtime
        head += ["import structops as so", *([f"from structops import {', '.join(imported)}"] if imported else [])]
        # No field's name starts with an underscore, so none can hide it.
        head += ["from structops import headers as _headers"] * _mentions(classes, "_headers.")
        head += ["", *self._names.alias_lines] if self._names.alias_lines else []
        return "\n\n\n".join(["\n".join(head), *enums, *classes]) + "\n"

    def _note_shared_paths(self) -> None:
        owners: dict[tuple[str | None, str], Class] = {}
        for declared in self._layouts:
            first = owners.setdefault((declared.package, engine_name(declared).lower()), declared)
            if first is not declared:
                self._found.note(declared.place, f"{declared.name} and {first.name} have the same name on disk")

    def _path(self, declared: Class | Enum) -> list[str]:
        name = engine_name(declared)
        if declared.package is None and name == self._types.python_names[declared]:
            return []
        return [f"path={literal(f'{declared.package or DEFAULT_PACKAGE}.{name}')}"]

    def _enum(self, enum: Enum) -> Iterator[str]:
        arguments = ["so.Enum", *self._path(enum)]
        enum.specifiers.meta |= {CPP_ENGINE: ""} if enum.is_engine else {}
        arguments += ["as_byte=True"] * (not enum.is_class) + ["scoped=False"] * (not enum.is_scoped)
        if enum.is_class and enum.underlying not in INTEGERS:
            self._found.note(enum.place, f"{enum.name}'s underlying type {enum.underlying} is not known; it is a byte")
        elif enum.is_class and (underlying := number_property(enum.underlying)) != "ByteProperty":
            arguments.append(f"underlying={literal(underlying)}")
        yield from call(f"class {self._types.python_names[enum]}(", [*arguments, *_metadata(enum.specifiers)], "):", "")
        for entry, number in self._types.entries[enum].items():
            yield f"{_INDENT}{member_name(entry)} = {number}"

    def _heading(self, declared: Class, traits: Trait, unported: str | None) -> Iterator[str]:
        parent, specifiers = self._layouts[declared].parent, declared.specifiers
        base = self._types.python_names[parent] if parent else "so.Object" if declared.is_object else "so.Struct"
        if not parent and (unknown := self._layouts[declared].unknown_parent):
            specifiers.meta[CPP_PARENT] = object_name(unknown)
            if declared.is_object and (known := runtime_class(unknown)):
                base, self._uses_runtime = f"runtime.{known.__name__}", True
        arguments = ["_headers.EngineDefaults"] * (declared.is_engine and not parent) + [base, *self._path(declared)]
        arguments += [f"traits={' | '.join(f'so.Trait.{flag.name}' for flag in traits)}"] if traits else []
        arguments += [f"unported={literal(unported)}"] if unported else []
        arguments += ["frozen=True"] * (declared in self._layouts.keys_in_use)
        if declared.is_object and (config := self._config(declared)):
            arguments.append(f"config={literal(config)}")
        if declared.bases[1:]:
            specifiers.meta["Interfaces"] = ",".join(declared.bases[1:])
        return call(f"class {self._types.python_names[declared]}(", [*arguments, *_metadata(specifiers)], "):", "")

    def _config(self, declared: Class) -> str | None:
        """Its own Config=, or else the one that its config properties need from a parent that is not in the headers."""
        layout, name = self._layouts[declared], declared.specifiers.take_value("config")
        if not name and layout.parent not in self._configured and declared in self._with_config_fields:
            name = CONFIG_NAMES.get(layout.unknown_parent)
            outcome = f"{layout.unknown_parent}'s is taken to be {name}" if name else "no ini file applies to them"
            self._found.note(declared.place, f"{declared.name} has config properties but no Config= here; {outcome}")
        if name or layout.parent in self._configured:
            self._configured.add(declared)
        return name

    def _body(self, declared: Class) -> tuple[tuple[Trait, str | None], list[str]]:
        layout, (traits, unported) = self._layouts[declared], traits_of(declared, self._scope, self._layouts)
        state = self._defaults.work_out(declared)
        inherited = self._defaults.done[layout.parent].values if layout.parent else {}
        if Trait.ZERO_CONSTRUCTOR in traits and _has_defaults(inherited):
            traits &= ~Trait.ZERO_CONSTRUCTOR
            self._found.note(declared.place, f"{declared.name} inherits defaults, so WithZeroConstructor is left out")
        elif Trait.ZERO_CONSTRUCTOR in traits:
            if _has_defaults(state.values):
                self._found.note(
                    declared.place, f"{declared.name} has WithZeroConstructor, so its defaults are left out"
                )
            state.values = dict(inherited)
        self.cpp[f"{declared.package or DEFAULT_PACKAGE}.{engine_name(declared)}"] = {
            field.name: (field.cpp_type, state.unknown.get(name, state.followed.get(name, "")))
            for name, field in layout.all_fields.items()
        }
        methods = self._methods.of(declared)
        lines = [line for field in layout.fields for line in self._field(declared, field, state)]
        for name, field in self._layouts[layout.parent].all_fields.items() if layout.parent else ():
            if layout.parent and state.unknown.get(name) != self._defaults.done[layout.parent].unknown.get(name):
                declared.specifiers.meta[f"{CPP_DEFAULT}.{field.name}"] = state.unknown.get(name, "")
            value = state.values.get(name, BLANK)
            if value != inherited.get(name, BLANK) and (name in state.values or name not in state.unknown):
                try:
                    default = self._default(field, value)
                except Unknown:
                    self._found.note(declared.place, f"{declared.name} keeps its parent's default for {name}")
                    continue
                if default.startswith("factory="):
                    lines += call(f"{field.attribute} = prop(", [default], ")", _INDENT)
                else:
                    lines.append(f"{_INDENT}{field.attribute} = {default}")
        for method in methods:
            lines += ["", *method] if lines else method
        return (traits, unported), lines or [f"{_INDENT}pass"]

    def _default(self, field: Field, value: object) -> str:
        """A declared struct may refer to a class that is still to come, so it is not made until it is needed."""
        spelt = self._defaults.values.spell([BLANK] * field.dim if field.dim and value == BLANK else value, field.type)
        return f"factory=lambda: {spelt}" if any(part.form == "struct" for part in field.type.walk()) else spelt

    def _field(self, owner: Class, field: Field, state: Construction) -> Iterator[str]:
        cpp_name, specifiers = field.declared.variable.name, field.declared.specifiers
        value = state.values.get(cpp_name, BLANK)
        is_blank = value == BLANK or (field.dim and all(slot == BLANK for slot in value))
        arguments = [] if is_blank else [self._default(field, value)]
        arguments += [] if field.attribute == field.name else [f"name={literal(field.name)}"]
        arguments += [f"dim={field.dim}"] if field.dim else []
        flags = [flag for word, flag in _FLAGS.items() if specifiers.take(word)]
        if {"config", "global_config"} & {*flags}:
            self._with_config_fields.add(owner)
        # Where it could have no effect, SaveGame stays a mere specifier.
        flags += ["save_game"] * (not {"transient", "skip_serialization"} & {*flags} and specifiers.take("SaveGame"))
        flags += ["deprecated"] * field.is_deprecated + ["editor_only"] * field.declared.start.editor_only
        arguments += [f"{flag}=True" for flag in flags]
        arguments += self._replication(owner, field)
        specifiers.meta |= {CPP_TYPE: field.cpp_type} if field.type == OPAQUE else {}
        if (
            field.type != OPAQUE
            and not owner.is_engine
            and (targets := ",".join(self._types.targets(field.declared.variable.type, field.declared.place)))
        ):
            specifiers.meta[CPP_TARGET] = targets
        specifiers.meta |= {CPP_DEFAULT: state.unknown[cpp_name]} if cpp_name in state.unknown else {}
        arguments += _metadata(specifiers)
        return call(f"{field.attribute}: {field.type.annotation} = prop(", arguments, ")", _INDENT)

    def _replication(self, owner: Class, field: Field) -> Iterator[str]:
        name, specifiers = field.declared.variable.name, field.declared.specifiers
        using = specifiers.take_value("ReplicatedUsing")
        if not specifiers.take("Replicated") and not using:
            yield from ["not_replicated=True"] * specifiers.take("NotReplicated")
            return
        method = self._methods.attributes[owner].get((using or "").lower())
        yield f"rep_notify={literal(method)}" if method else "replicated=True"
        if using and not method:
            self._found.note(field.declared.place, f"{owner.name}::{name}'s {using} is not a UFUNCTION here; left out")
        place, arguments = self._found.lifetimes.get((owner.name, name), (owner.place, []))
        for at, argument in enumerate(arguments):
            if at == 0 and argument in _CONDITIONS and owner.is_object:
                yield f"condition={literal(_CONDITIONS[argument])}"
            elif at == 1 and argument == "REPNOTIFY_Always" and method:
                yield "notify_always=True"
            elif argument not in ("COND_None", "REPNOTIFY_OnChanged"):
                self._found.note(place, f"{owner.name}::{name} is replicated with {argument}, which is left out")


def _mentions(classes: list[str], start: str) -> bool:
    """Outside their strings."""
    code = (re.sub(r'"(?:\\.|[^"\\])*"', "", one) for one in classes if start in one)
    return any(re.search(rf"(?<![\w.]){re.escape(start)}", one) for one in code)


def _has_defaults(values: dict[str, object]) -> bool:
    return any(value not in (BLANK, 0, "") for value in values.values())


def _metadata(specifiers: Specifiers) -> list[str]:
    words = [f"specifiers=[{', '.join(map(literal, specifiers.words))}]"] if specifiers.words else []
    return [*words, *([f"meta={mapping(specifiers.meta)}"] if specifiers.meta else [])]
