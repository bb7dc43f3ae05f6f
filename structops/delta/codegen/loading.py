"""Generating the functions that load a class whose tags come as declared, in order, with any left out.

Each first goes over all the tags, changing nothing. Only if they fit does it fill an instance.
"""

import struct
import sys
from collections.abc import Callable
from typing import Any

from archives.memory import Reader
from archives.versions import Versions
from structops.delta.codegen.plan import SURPRISES, Planned, plan
from structops.delta.codegen.source import Source
from structops.delta.field import FieldLoader
from structops.delta.loaded_tags import LoadedTags
from structops.reflection.schema import BoundSchema
from structops.reflection.session import Change, Session
from structops.reflection.spec import ANY_TYPE

_MOST_MEMORIES = 4096
_LOCALS = "data, pos, end, most, versions = ar.data, ar.pos, ar.end, ar.limits.elements, ar.versions"


def load_onto(binding: BoundSchema) -> Callable[[Reader, Any, bool, Session], bool]:
    """`load(ar, instance, merge, session)` says whether it has loaded the instance."""
    source = Source(f"load {binding.schema.name}")
    planned = plan(source, binding)
    with source.block("def load(ar, instance, merge, session)"):
        source.add(_LOCALS, "report = session.report")
        with source.block("try"):
            _scan(source, binding, planned, from_defaults=False)
        with source.block(f"except {source.name(SURPRISES)}"):
            source.add("return False")
        source.add("values = instance.__dict__")
        for one in filter(lambda one: one.inline, planned):
            source.add(f"if not absent & {one.bit}: values[{source.name(one.attribute)}] = {one.variable}")
        _finish(source, binding, planned, from_defaults=False)
        source.add("ar.pos = pos", "return True")
    return source.compiled("load")  # type: ignore[no-any-return]


def load_new(binding: BoundSchema) -> Callable[[Reader, int, list[Any], Any, bool, Session], None]:
    """`load(ar, count, into, defaults, merge, session)` appends `count` new instances, or stops at one that misfits."""
    source, schema = Source(f"load {binding.schema.name}s"), binding.schema
    planned = plan(source, binding)
    by_attribute = {one.attribute: one for one in planned}
    with source.block("def load(ar, wanted, into, defaults, merge, session)"):
        source.add(_LOCALS, "report = session.report")
        source.add(*(f"default_{one.variable} = defaults.{one.attribute}" for one in planned if one.inline))
        # Python 3.11 would not specialize the code in a `while` loop until the function had been called again.
        with source.block("for _ in range(wanted)"):
            source.add("first = pos")
            with source.block("try"):
                _scan(source, binding, planned, from_defaults=True)
            with source.block(f"except {source.name(SURPRISES)}"):
                source.add("ar.pos = first", "return")
            source.add(f"instance = {source.name(object.__new__)}({source.name(schema.cls)})")
            # An instance whose `__dict__` is never asked for has none, and is the smaller for it.
            has_dict = not all(one.inline for one in planned)
            source.add(
                "values = instance.__dict__"
                if has_dict
                else f"put = {source.name(object.__setattr__.__get__)}(instance)"
            )
            for field, kind, _ in binding.members:
                one, default = by_attribute.get(field.attribute), f"defaults.{field.attribute}"
                value = one.variable if one and one.inline else f"{source.name(kind.copy)}({default})"
                if one and _copies_as_it_loads(one):
                    value += f" if absent & {one.bit} else {default}"
                name = source.name(sys.intern(field.attribute))
                source.add(f"values[{name}] = {value}" if has_dict else f"put({name}, {value})")
            _assign(source, binding, "__origin__", "None")
            _assign(source, binding, "__thawed__", "False")
            _finish(source, binding, planned, from_defaults=True)
            source.add("into.append(instance)")
        source.add("ar.pos = pos")
    return source.compiled("load")  # type: ignore[no-any-return]


def _copies_as_it_loads(one: Planned) -> bool:
    return hasattr(one.member.kind, "load_copy")


def _assign(source: Source, binding: BoundSchema, attribute: str, value: str) -> None:
    """Through the slot itself, since the class's `__setattr__` is slow."""
    source.add(f"{source.name(getattr(binding.schema.cls, attribute).__set__)}(instance, {value})")


def _scan(source: Source, binding: BoundSchema, planned: list[Planned], *, from_defaults: bool) -> None:
    """Leaves the range of a field that is not inline in its variable. Only the last tag is checked against `end`.

    One byte of the next tag, its `mark`, rules out most fields at a fraction of the cost of comparing the whole.
    """
    end_of_tags = binding.catalog.end_of_tags
    starts = [*(one.tag.head for one in planned), end_of_tags]
    at = max(range(len(end_of_tags)), key=lambda at: len({start[at] for start in starts}))
    next_mark = f"mark = data[pos + {at}]" if at else "mark = data[pos]"
    source.add("absent = 0", next_mark)
    if any(one.member.field.spec.type == ANY_TYPE for one in planned):
        source.refuse_if("session.resolve is not None")  # The instance must remember that references were numbers.
    for position, one in enumerate(planned, 1):
        tag, inline = one.tag, one.inline
        is_here = f"mark == {tag.head[at]}"
        if any(start[at] == tag.head[at] for start in starts[position:]):
            is_here += f" and data.startswith({source.name(tag.head)}, pos)"
        with source.block(f"if {is_here}"):
            if inline:
                inline.load()
            else:
                unpack = struct.Struct(f"<{len(tag.head)}si{len(tag.tail)}s").unpack_from
                source.add(f"head, size, tail = {source.name(unpack)}(data, pos)")
                source.refuse_if(f"head != {source.name(tag.head)} or size < 0 or tail != {source.name(tag.tail)}")
                source.add(f"pos += {len(tag.blank)} + size", f"{one.variable} = range(pos - size, pos)")
            source.add(next_mark)
        with source.block("else"):
            source.add(f"absent += {one.bit}")
            if inline and from_defaults:
                source.add(f"{one.variable} = {inline.copied(f'default_{one.variable}')}")
    source.add(f"pos += {len(end_of_tags)}")
    source.refuse_if(f"pos > end or data[pos - {len(end_of_tags)} : pos] != {source.name(end_of_tags)}")


def _finish(source: Source, binding: BoundSchema, planned: list[Planned], *, from_defaults: bool) -> None:
    """Load the fields that are not inline, report those that are absent, and have the instance remember its tags."""
    others = [one for one in planned if not one.inline]
    if others:
        source.add("ar.depth += 1")
        with source.block("try"):
            for one in others:
                load = source.name(FieldLoader(one.found, one.member).load)
                is_shared = from_defaults and _copies_as_it_loads(one)
                loading = f"{load}(ar, {one.variable}, values, merge, session, {is_shared})"
                source.add(f"{one.variable} = None if absent & {one.bit} else {loading}")
        with source.block("finally"):
            source.add("ar.depth -= 1")
    defaulted = source.name([(one.bit, Change("defaulted", one.member.step)) for one in planned])
    with source.block("if report is not None and absent"):
        source.add(f"for bit, change in {defaulted}:", "    if absent & bit: report.append(change)")
    key, memories = ", ".join(["absent", *(one.variable for one in others)]), _Memories(planned)
    source.add(f"memory = {source.name(memories.by_key.get)}(key := ({key}))")
    with source.block("if memory is None or memory.versions is not versions"):
        source.add(f"memory = {source.name(memories.make)}(key, versions)")
    _assign(source, binding, "__loaded__", "memory")


class _Memories:
    def __init__(self, planned: list[Planned]) -> None:
        self._bits = [one.bit for one in planned]
        self._inline = [one.as_loaded if one.inline else None for one in planned]
        # By the bits of the fields that were absent, and the tags of those that are not inline.
        self.by_key: dict[Any, LoadedTags] = {}

    def make(self, key: Any, versions: Versions) -> LoadedTags:
        if known := self.by_key.get(key):
            loaded = LoadedTags(versions, *known[1:])
        else:
            absent, *others = key if isinstance(key, tuple) else (key,)
            remaining = iter(others)
            tags = [tag or next(remaining) for tag in self._inline] if others else self._inline
            present = [tag for tag, bit in zip(tags, self._bits, strict=True) if tag and not absent & bit]
            loaded = LoadedTags(versions, tuple(present), False, ~absent, tuple(others))
        if known or len(self.by_key) < _MOST_MEMORIES:
            self.by_key[key] = loaded
        return loaded
