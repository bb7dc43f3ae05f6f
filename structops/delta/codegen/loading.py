"""Generating the functions that load a class whose tags come as declared, in order, with any left out.

Each first goes over all the tags, changing nothing. Only if they fit does it fill an instance.
"""

import struct
from collections.abc import Callable
from typing import Any

from archives.errors import DecodeError
from archives.memory import Reader
from structops.delta.codegen.fields import starts_with
from structops.delta.codegen.plan import SURPRISES, Planned, plan
from structops.delta.codegen.source import Source
from structops.delta.field import load_field
from structops.delta.loaded_tags import LoadedTag, LoadedTags
from structops.reflection.schema import BoundSchema

_MOST_MEMORIES = 4096


def load_onto(binding: BoundSchema) -> Callable[[Reader, Any, bool], bool]:
    """`load(ar, instance, merge)` says whether it has loaded the instance."""
    source = Source(f"load {binding.schema.name}")
    planned = plan(source, binding)
    with source.block("def load(ar, instance, merge)"):
        source.add("data, pos, end, most = ar.data, ar.pos, ar.end, ar.limits.elements")
        with source.block("try"):
            _scan(source, binding, planned, from_defaults=False)
        with source.block(f"except {source.name((*SURPRISES, DecodeError))}"):
            source.add("return False")
        source.add("values = instance.__dict__")
        for one in filter(lambda one: one.inline, planned):
            source.add(f"if not absent & {one.bit}: values[{source.name(one.attribute)}] = {one.variable}")
        memory = _load_others(source, binding, planned)
        source.add(
            f"{source.name(object.__setattr__)}(instance, '__loaded__', {memory})", "ar.pos = pos", "return True"
        )
    return source.compiled("load")  # type: ignore[no-any-return]


def load_new(binding: BoundSchema) -> Callable[[Reader, int, list[Any], bool], None]:
    """`load(ar, count, into, merge)` appends new instances, until there are `count` or one does not fit."""
    source, schema = Source(f"load {binding.schema.name}s"), binding.schema
    planned = plan(source, binding)
    variables = {one.attribute: one.variable for one in planned if one.inline}
    with source.block("def load(ar, wanted, into, merge)"):
        source.add("data, pos, end, most = ar.data, ar.pos, ar.end, ar.limits.elements")
        source.add(f"defaults = {source.name(schema)}.cdo")
        with source.block("for _ in range(wanted - len(into))"):
            source.add("first = pos")
            with source.block("try"):
                _scan(source, binding, planned, from_defaults=True)
            with source.block(f"except {source.name((*SURPRISES, DecodeError))}"):
                source.add("ar.pos = first", "return")
            source.add(f"instance = {source.name(object.__new__)}({source.name(schema.cls)})")
            source.add("values = instance.__dict__")
            for field, kind, _ in binding.members:
                value = variables.get(field.attribute) or f"{source.name(kind.copy)}(defaults.{field.attribute})"
                source.add(f"values[{source.name(field.attribute)}] = {value}")
            _assign(source, binding, "__origin__", "None")
            _assign(source, binding, "__thawed__", "False")
            _assign(source, binding, "__loaded__", _load_others(source, binding, planned))
            source.add("into.append(instance)")
        source.add("ar.pos = pos")
    return source.compiled("load")  # type: ignore[no-any-return]


def _assign(source: Source, binding: BoundSchema, attribute: str, value: str) -> None:
    """Through the slot itself, since the class's `__setattr__` is slow."""
    source.add(f"{source.name(getattr(binding.schema.cls, attribute).__set__)}(instance, {value})")


def _scan(source: Source, binding: BoundSchema, planned: list[Planned], *, from_defaults: bool) -> None:
    """Leaves the range of a field that is not inline in its variable. Only the last tag is checked against `end`."""
    source.add("absent = 0")
    for one in planned:
        tag, inline = one.tag, one.inline
        with source.block(f"if {inline.is_here() if inline else starts_with(source, tag.head)}"):
            if inline:
                inline.load()
            else:
                unpack = struct.Struct(f"<{len(tag.head)}xi{len(tag.tail)}s").unpack_from
                source.add(f"size, tail = {source.name(unpack)}(data, pos)")
                source.refuse_if(f"size < 0 or tail != {source.name(tag.tail)}")
                source.add(f"pos += {len(tag.blank)} + size", f"{one.variable} = range(pos - size, pos)")
        with source.block("else"):
            source.add(f"absent |= {one.bit}")
            if inline and from_defaults:
                source.add(f"{one.variable} = {inline.copied(f'defaults.{one.attribute}')}")
    end_of_tags = binding.catalog.end_of_tags
    source.refuse_if(f"not data.startswith({source.name(end_of_tags)}, pos, end)")
    source.add(f"pos += {len(end_of_tags)}")


def _load_others(source: Source, binding: BoundSchema, planned: list[Planned]) -> str:
    """Returns the expression for what the instance is to remember."""
    others = [one for one in planned if not one.inline]
    if others:
        source.add("ar.depth += 1")
        with source.block("try"):
            for one in others:
                found, member = source.name(one.found), source.name(one.member)
                loading = f"{source.name(load_field)}(ar, {found}, {one.variable}, {member}, values, merge)"
                source.add(f"{one.variable} = None if absent & {one.bit} else {loading}")
        with source.block("finally"):
            source.add("ar.depth -= 1")
    key = ", ".join(["absent", *(one.variable for one in others)])
    return f"{source.name(_Memories(binding, planned))}[{key}]"


class _Memories(dict[Any, LoadedTags]):
    """By the bits of the fields that were absent, and the tags of those that are not inline."""

    def __init__(self, binding: BoundSchema, planned: list[Planned]) -> None:
        self._versions = binding.catalog.versions
        self._bits = [one.bit for one in planned]
        self._inline = [_as_loaded(one) if one.inline else None for one in planned]

    def __missing__(self, key: Any) -> LoadedTags:
        absent, *others = key if isinstance(key, tuple) else (key,)
        remaining = iter(others)
        tags = [tag or next(remaining) for tag in self._inline] if others else self._inline
        present = [tag for tag, bit in zip(tags, self._bits, strict=True) if tag and not absent & bit]
        loaded = LoadedTags(self._versions, tuple(present), False, ~absent, tuple(others))
        if len(self) < _MOST_MEMORIES:
            self[key] = loaded
        return loaded


def _as_loaded(one: Planned) -> LoadedTag:
    return LoadedTag(one.found.fields, one.member.site.kind(one.found.fields.type).type)
