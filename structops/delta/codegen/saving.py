"""Generating the function that saves instances whose values have their fields' usual Python types.

It encodes all the inline fields before it saves any other, so that it can give up before a hook has run.
"""

import itertools
import struct
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from archives.memory import Writer
from structops.core.type_name import NO_TYPE
from structops.delta.codegen.fields import Cache, Inline, Packed, Piece
from structops.delta.codegen.plan import SURPRISES, Planned, plan
from structops.delta.codegen.source import MismatchError, Source
from structops.delta.field import FieldSaver
from structops.delta.loaded_tags import LoadedTag
from structops.reflection.schema import BoundSchema
from structops.reflection.session import Session

_ALL = -1


def save_each(binding: BoundSchema) -> Callable[[Writer, Iterable[Any], Any, bool, Session], Any]:
    """`save(ar, instances, start, merge, session)` returns a list of the instance that it stops at."""
    source = Source(f"save {binding.schema.name}")
    planned = plan(source, binding)
    inline, others = [one for one in planned if one.inline], [one for one in planned if not one.inline]
    runs = _runs(planned)
    with source.block("def save(ar, instances, start, merge, session)"):
        source.add("out, delta, canonical, has_defaults = ar.buffer, session.delta, session.canonical, False")
        with source.block("for instance in instances"):
            source.add("first = len(out)")
            with source.block("try"):
                source.refuse_if(f"type(instance) is not {source.name(binding.schema.cls)}")
                _choose_wanted(source, binding, planned)
                source.add(*(f"{one.variable} = instance.{one.attribute}" for one in inline))
                with source.block(f"if wanted == {_ALL}"):
                    unusual = (f"({one.inline.is_unusual(one.variable)})" for one in inline if one.inline)
                    source.refuse_if(" or ".join(unusual) or "False")
                    for number, run in enumerate(runs):
                        joined = _joined(source, [piece for one in run for piece in one.pieces()])
                        source.add(f"run{number} = {joined}" if number else f"out += {joined}")
                with source.block("else"):
                    _encode_differences(source, planned)
            with source.block(f"except {source.name(SURPRISES)}"):
                source.add("del out[first:]", "return [instance]")
            for number, one in enumerate(others):
                savers = source.name(Cache(partial(FieldSaver, binding, one.member, 0, same_engine=True)))
                saver = f"{savers}[others and others[{number}]]"
                source.add(f"{saver}.save(ar, instance, start, wanted & {one.bit}, merge, session)")
                source.add(*[f"out += run{number + 1}"] * bool(runs[number + 1]))
            source.add(f"out += {source.name(binding.catalog.end_of_tags)}")
    return source.compiled("save")  # type: ignore[no-any-return]


def _choose_wanted(source: Source, binding: BoundSchema, planned: list[Planned]) -> None:
    """`wanted` has a bit for each field that is written even if it equals its default."""
    with source.block("if canonical or (loaded := instance.__loaded__) is None"):
        source.add("others = None", f"wanted = 0 if delta and merge else {_ALL}")
    with source.block("else"):
        source.add("versions, tags, _, wanted, others = loaded")
        source.refuse_if(f"versions.layout != {source.name(binding.catalog.versions.layout)}")
        with source.block("if wanted is None"):
            source.refuse_if("None in [tag.bound_as for tag in tags]")
            source.add(f"wanted, others = {source.name(Cache(partial(_as_planned, planned)))}[tags]")
        source.add(f"if not delta: wanted = {_ALL}")


def _as_planned(planned: list[Planned], tags: tuple[LoadedTag, ...]) -> tuple[int, tuple[LoadedTag | None, ...]]:
    """What generated code would have remembered of tags that the general path loaded, if they are saved alike."""
    rest, absent, others = list(reversed(tags)), 0, []
    for one in planned:
        field = one.member.field
        tag = rest.pop() if rest and rest[-1].bound_as and rest[-1].fields.name == field.name else None
        if tag is None:
            absent |= one.bit
        elif one.inline and tag != one.as_loaded and (tag.bound_as != NO_TYPE or tag.fields.guid != field.guid):
            raise MismatchError
        if not one.inline:
            others.append(tag)
    if rest:
        raise MismatchError
    return ~absent, tuple(others)


def _runs(planned: list[Planned]) -> list[list[Inline]]:
    """The inline fields before, between and after the others."""
    runs: list[list[Inline]] = [[]]
    for one in planned:
        if one.inline:
            runs[-1].append(one.inline)
        else:
            runs.append([])
    return runs


def _encode_differences(source: Source, planned: list[Planned]) -> None:
    with source.block("if not has_defaults"):
        source.add("has_defaults = True")
        for one in planned:
            if one.inline:
                source.add(f"default_{one.variable} = start.{one.attribute}")
                one.inline.prepare(f"default_{one.variable}")
    run, number = "out", 0
    for one in planned:
        if one.inline is None:
            number += 1
            run = f"run{number}"
            source.add(f"{run} = b''")
            continue
        inline, default, is_wanted = one.inline, f"default_{one.variable}", f"wanted & {one.bit}"
        with source.block(f"if {inline.may_differ(default)} or {is_wanted}"):
            source.refuse_if(inline.is_unusual(one.variable))
            with source.block(f"if {inline.differs(default)} or {is_wanted}"):
                source.add(*(f"{run} += {part}" for part in _expressions(source, inline.pieces())))


def _joined(source: Source, pieces: list[Piece]) -> str:
    expressions = _expressions(source, pieces)
    return f"b''.join(({', '.join(expressions)}))" if len(expressions) > 2 else " + ".join(expressions) or "b''"


def _expressions(source: Source, pieces: list[Piece]) -> list[str]:
    expressions: list[str] = []
    for is_expression, run in itertools.groupby(pieces, lambda piece: isinstance(piece, str)):
        parts: list[Any] = list(run)
        if is_expression:
            expressions += (f"({part})" for part in parts)
            continue
        packed = [Packed(f"{len(part)}s", [source.name(part)]) if isinstance(part, bytes) else part for part in parts]
        if len(packed) == 1 and packed[0].codes.endswith("s") and len(packed[0].arguments) == 1:
            expressions.append(f"({packed[0].arguments[0]})")
            continue
        pack = struct.Struct("<" + "".join(part.codes for part in packed)).pack
        expressions.append(f"{source.name(pack)}({', '.join(one for part in packed for one in part.arguments)})")
    return expressions
