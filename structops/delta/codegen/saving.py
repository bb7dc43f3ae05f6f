"""Generating the function that saves instances whose values have their fields' usual Python types.

It encodes all the inline fields before it writes any, so that it can give up with nothing to undo.
"""

import itertools
import struct
from collections.abc import Callable, Iterable
from typing import Any

from archives.errors import Error
from archives.memory import Writer
from structops.delta.codegen.fields import Inline, Packed, Piece
from structops.delta.codegen.plan import SURPRISES, Planned, plan
from structops.delta.codegen.source import Source
from structops.delta.field import save_field
from structops.reflection.schema import BoundSchema

_ALL = -1


def save_each(binding: BoundSchema) -> Callable[[Writer, Iterable[Any], Any, bool, bool, bool], Any]:
    """`save(ar, instances, start, merge, delta, canonical)` returns a list of the instance that it stops at."""
    source = Source(f"save {binding.schema.name}")
    planned = plan(source, binding)
    inline, others = [one for one in planned if one.inline], [one for one in planned if not one.inline]
    runs = _runs(planned)
    with source.block("def save(ar, instances, start, merge, delta, canonical)"):
        source.add("out = ar.buffer", f"if_new = 0 if delta and merge else {_ALL}")
        source.add(*(f"default_{one.variable} = start.{one.attribute}" for one in inline))
        with source.block("for instance in instances"):
            with source.block("try"):
                source.refuse_if(f"type(instance) is not {source.name(binding.schema.cls)}")
                source.add("loaded = None if canonical else instance.__loaded__")
                with source.block("if loaded is None"):
                    source.add("wanted = if_new")
                with source.block("else"):
                    source.refuse_if(
                        f"loaded.present is None or loaded.versions is not {source.name(binding.catalog.versions)}"
                    )
                    source.add(f"wanted = loaded.present if delta else {_ALL}")
                source.add(*(f"{one.variable} = instance.{one.attribute}" for one in inline))
                source.refuse_if(" or ".join(f"({one.inline.is_unusual()})" for one in inline if one.inline) or "False")
                with source.block(f"if wanted == {_ALL}"):
                    for number, run in enumerate(runs):
                        source.add(f"run{number} = {_joined(source, [piece for one in run for piece in one.pieces()])}")
                with source.block("else"):
                    _encode_differences(source, planned, len(runs))
            with source.block(f"except {source.name((*SURPRISES, Error))}"):
                source.add("return [instance]")
            for number, one in enumerate(others):
                field = f"{source.name(binding)}, {source.name(one.member)}, loaded and loaded.others[{number}], loaded"
                source.add(f"out += run{number}")
                source.add(f"{source.name(save_field)}(ar, {field}, instance, start, wanted & {one.bit}, merge)")
            source.add(f"out += run{len(others)}", f"out += {source.name(binding.catalog.end_of_tags)}")
    return source.compiled("save")  # type: ignore[no-any-return]


def _runs(planned: list[Planned]) -> list[list[Inline]]:
    """The inline fields before, between and after the others."""
    runs: list[list[Inline]] = [[]]
    for one in planned:
        if one.inline:
            runs[-1].append(one.inline)
        else:
            runs.append([])
    return runs


def _encode_differences(source: Source, planned: list[Planned], run_count: int) -> None:
    source.add(" = ".join(f"run{number}" for number in range(run_count)) + " = b''")
    number = 0
    for one in planned:
        if one.inline is None:
            number += 1
            continue
        with source.block(f"if wanted & {one.bit} or {one.inline.differs(f'default_{one.variable}')}"):
            source.add(f"run{number} += {_joined(source, one.inline.pieces())}")


def _joined(source: Source, pieces: list[Piece]) -> str:
    expressions: list[str] = []
    for is_expression, run in itertools.groupby(pieces, lambda piece: isinstance(piece, str)):
        parts: list[Any] = list(run)
        if is_expression:
            expressions += (f"({part})" for part in parts)
            continue
        packed = [Packed(f"{len(part)}s", [source.name(part)]) if isinstance(part, bytes) else part for part in parts]
        pack = struct.Struct("<" + "".join(part.codes for part in packed)).pack
        expressions.append(f"{source.name(pack)}({', '.join(one for part in packed for one in part.arguments)})")
    return f"b''.join(({', '.join(expressions)}))" if len(expressions) > 2 else " + ".join(expressions) or "b''"
