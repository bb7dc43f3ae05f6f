"""A declared class as tagged properties (UStruct::SerializeTaggedProperties), against its defaults.

The defaults are the archetype, normally the class default object (CDO). Saving:
- A field is written only if it is not Identical to the default's. Without the delta (ArNoDelta), every field is.
- A nested struct is compared with the same field of its owner's default, and a static array slot by slot.
- A dynamic array is written whole. Its structs have no default, so all their fields are, unless they are Blueprint's.
- A set or a map gives the default's keys that it has removed, and then the entries that it has added or changed.

Loading starts from the defaults, and runs the migration steps that are due. Each tag then finds its field by name,
after redirects and in any letter case. A field with no tag keeps its default.

Unlike the engine, an instance remembers the tags that it was loaded from. Those that no field took are written back in
their places. So is a loaded value that equals the declared default, since the game's default may be another.
"""

import warnings
from functools import partial
from typing import Any

from archives.errors import within
from archives.memory import Reader, Writer
from structops.core.opaque import Opaque
from structops.core.shape import Shape
from structops.core.tags.guessing import skimmer
from structops.core.tags.reader import read_tagged
from structops.core.tags.tag import Tag, tag_step
from structops.core.tags.writer import write_tagged
from structops.delta.codegen.dispatch import generated_for
from structops.delta.field import FieldLoader
from structops.delta.load_plan import load_plan
from structops.delta.loaded_tags import LoadedTag, LoadedTags, as_written
from structops.delta.save_plan import save_plan
from structops.migrations.steps import migrated
from structops.reflection.fields import PropFlag
from structops.reflection.schema import BoundField, BoundSchema, Field, Schema
from structops.reflection.session import session_of
from structops.reflection.spec import ANY_TYPE
from structops.traits.flags import ANY_SERIALIZER, Trait


def load_tagged(ar: Reader, binding: BoundSchema, instance: Any, merge: bool) -> None:
    ar = migrated(ar, binding.schema)
    if generated_for(binding).load_onto(ar, instance, merge):
        return
    session = session_of(ar)
    reader = skimmer(ar, ar.pos)
    shape, spans = read_tagged(reader, binding.layout)
    ar.pos = reader.pos
    plan, values = load_plan(binding, shape.tags, session), vars(instance)
    for warning in plan.warnings:
        warnings.warn(warning, stacklevel=1)
    loaded: list[LoadedTag | None] = [None] * len(spans)
    ar.descend()
    try:
        for at, step in plan.steps:
            if not isinstance(step, FieldLoader):
                loaded[at] = _without_field(ar, shape.tags[at], spans[at], step)
            elif step.member.field.class_from:
                held = ar.window(ar.pos, ar.end)
                held.context = session._replace(holder=instance)
                loaded[at] = step.load(held, spans[at], values, merge, held.context)
            else:
                loaded[at] = step.load(ar, spans[at], values, merge, session)
    finally:
        ar.depth -= 1
    if session.report is not None:
        session.report.extend(plan.defaulted)
    memory = LoadedTags(ar.versions, tuple(filter(None, loaded)), session.resolve is not None)
    object.__setattr__(instance, "__loaded__", memory)


def _without_field(ar: Reader, tag: Tag, span: Any, winner: str | None) -> LoadedTag | None:
    """The value is kept, unless it has lost its field to a property of another name."""
    session = session_of(ar)
    if winner is None:
        if session.report is not None:
            session.note("kept", f"no field takes this {tag.type}", tag_step(tag))
        return LoadedTag(tag.fields, None, span if tag.is_bool else Opaque(ar.data[span.start : span.stop]))
    mark = session.mark
    with within(tag_step(tag)):
        session.lose(f"{winner} loads into the same field", ar.pos, "merge the two in a migration step")
    session.prefix(mark, tag_step(tag))
    return None


def save_tagged(ar: Writer, binding: BoundSchema, instance: Any, start: Any, merge: bool) -> None:
    """The general path, for what generated code has declined."""
    session = session_of(ar)
    loaded: LoadedTags | None = None if session.canonical else instance.__loaded__
    # With no default to go by, the engine writes every field. A loaded struct has shown which it leaves out.
    everything = not session.delta or not (merge or loaded)
    layout, tags, values = binding.layout, [], []
    for step in save_plan(binding, loaded, session):
        if isinstance(step, int):
            assert loaded is not None
            tag, value = as_written(loaded.tags[step], loaded, layout, session)
        else:
            field = step.member.field
            if session.save_game_only:
                warn_of_unflagged(binding.schema, field)
            if loaded and step.remembered and _is_opaque_for_another_engine(step.member, loaded, ar):
                kept = LoadedTag(step.remembered.fields, None, getattr(instance, field.attribute))
                tag, value = as_written(kept, loaded, layout, session)
            elif found := step.wanted(instance, start, everything, session):
                tag, value, default = found
                if not tag.is_bool:
                    value = partial(tag.kind.save, value=value, start=default, merge=merge)
                    value = partial(_held, value, instance) if field.class_from else value
            else:
                continue
        tags.append(tag)
        values.append(value)
    ar.descend()
    try:
        write_tagged(ar, Shape(layout, tuple(tags)), values)
    finally:
        ar.depth -= 1


def _held(save: Any, holder: Any, ar: Writer) -> None:
    outer, ar.context = ar.context, session_of(ar)._replace(holder=holder)
    try:
        save(ar)
    finally:
        ar.context = outer


def _is_opaque_for_another_engine(member: BoundField, loaded: LoadedTags, ar: Writer) -> bool:
    """Only its old tag can say how to rewrite it."""
    was, now = loaded.versions, ar.versions
    return member.field.spec.type == ANY_TYPE and not (was.policies or now.policies) and was.layout != now.layout


def warn_of_unflagged(owner: Schema, field: Field) -> None:
    """The engine applies ArIsSaveGame inside a struct too, and so saves none of such a one."""
    for part in field.spec.walk() if PropFlag.SAVE_GAME in field.flags else ():
        inner = getattr(part.cls, "__schema__", None) if part.type.name == "StructProperty" else None
        is_tagged = inner and inner.fields and not inner.traits & (ANY_SERIALIZER | Trait.IMMUTABLE)
        if inner and is_tagged and not any(PropFlag.SAVE_GAME in one.flags for one in inner.fields):
            cause = f"{owner.name}.{field.name} is flagged save_game, and none of the members of {inner.name} is"
            warnings.warn(f"{cause}, so an archive that takes only flagged fields saves none of them", stacklevel=2)
