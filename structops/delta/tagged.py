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
from structops.delta.field import load_field, wanted_tag
from structops.delta.loaded_tags import LoadedTag, LoadedTags, as_written
from structops.migrations.steps import migrated
from structops.reflection.fields import NOT_LOADED, NOT_SAVED, PropFlag
from structops.reflection.schema import BoundField, BoundSchema, Field, Schema
from structops.reflection.session import Session, session_of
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
    members = _members_for(binding, shape.tags, session)
    # Of two tags for one field, the later wins, and the earlier is only kept.
    last = {(member.field.name, shape.tags[at].slot): at for at, member in enumerate(members) if member}
    loaded: list[LoadedTag] = []
    postponed: list[tuple[int, Tag, Any, BoundField]] = []
    with ar.nested():
        for at, (tag, span, member) in enumerate(zip(shape.tags, spans, members, strict=True)):
            if member and last[member.field.name, tag.slot] == at and member.field.class_from:
                postponed.append((len(loaded) + len(postponed), tag, span, member))
            elif member and last[member.field.name, tag.slot] == at:
                mark = session.mark
                loaded.append(load_field(ar, tag, span, member, vars(instance), merge))
                session.prefix(mark, member.step + (f"[{tag.slot}]" if member.field.dim else ""))
            elif member and (other := shape.tags[last[member.field.name, tag.slot]].name).lower() != tag.name.lower():
                mark = session.mark
                with within(tag_step(tag)):
                    session.lose(f"{other} loads into the same field", ar.pos, "merge the two in a migration step")
                session.prefix(mark, tag_step(tag))
            else:
                session.note("kept", f"no field takes this {tag.type}", tag_step(tag))
                loaded.append(
                    LoadedTag(tag.fields, None, span if tag.is_bool else Opaque(ar.data[span.start : span.stop]))
                )
        # The field that names their class may come after them.
        for at, tag, span, member in postponed:
            mark, held = session.mark, ar.window(ar.pos, ar.end)
            held.context = session._replace(holder=instance)
            loaded.insert(at, load_field(held, tag, span, member, vars(instance), merge))
            session.prefix(mark, member.step)
    bound = {name for name, _ in last}
    for member in binding.members if session.report is not None else ():
        if member.field.name not in bound and not _skipped(member.field, NOT_SAVED, session):
            session.note("defaulted", step=member.step)
    object.__setattr__(instance, "__loaded__", LoadedTags(ar.versions, tuple(loaded), session.resolve is not None))


def _members_for(binding: BoundSchema, tags: tuple[Tag, ...], session: Session) -> list[BoundField | None]:
    schema, redirects = binding.schema, session.redirects
    names = schema.current_names((tag.name for tag in tags), redirects) if redirects else {}
    for name, now in names.items():
        if (
            name.lower() == now.lower()
            and schema.has_field(name)
            and (later := schema.redirected_names(name, redirects))
        ):
            cause = f"a redirect renames {schema.name}.{now} to {later[0]}, but a field has that name again"
            warnings.warn(f"{cause}, so values of that name stay in that field", stacklevel=2)
    members = (binding.by_name.get(names.get(tag.name, tag.name).lower()) for tag in tags)
    return [
        member
        if member and tag.slot < (member.field.dim or 1) and not _skipped(member.field, NOT_LOADED, session)
        else None
        for tag, member in zip(tags, members, strict=True)
    ]


def _skipped(field: Field, flags: PropFlag, session: Session) -> bool:
    return bool(field.flags & flags) or (session.save_game_only and PropFlag.SAVE_GAME not in field.flags)


def save_tagged(ar: Writer, binding: BoundSchema, instance: Any, start: Any, merge: bool) -> None:
    if not generated_for(binding).save(ar, (instance,), 1, start, merge):
        return
    session = session_of(ar)
    loaded: LoadedTags | None = None if session.canonical else instance.__loaded__
    # With no default to go by, the engine writes every field. A loaded struct has shown which it leaves out.
    everything = not session.delta or not (merge or loaded)
    layout, tags, values = binding.layout, [], []
    bound = {(tag.fields.name, tag.fields.slot) for tag in loaded.tags if tag.bound_as} if loaded else set()
    for member, slot, remembered in _plan(binding, loaded):
        if member is None:
            if loaded and remembered and _is_still_wanted(remembered, binding, bound, session):
                tag, value = as_written(remembered, loaded, layout, session)
                tags.append(tag)
                values.append(value)
            continue
        if _skipped(member.field, NOT_SAVED, session):
            continue
        if session.save_game_only:
            warn_of_unflagged(binding.schema, member.field)
        if loaded and remembered and _is_opaque_for_another_engine(member, loaded, ar):
            kept = LoadedTag(remembered.fields, None, getattr(instance, member.field.attribute))
            tag, value = as_written(kept, loaded, layout, session)
            tags.append(tag)
            values.append(value)
        elif found := wanted_tag(session, binding, member, slot, remembered, loaded, instance, start, everything):
            tag, value, default = found
            save = partial(tag.kind.save, value=value, start=default, merge=merge)
            tags.append(tag)
            values.append(value if tag.is_bool else partial(_held, save, instance) if member.field.class_from else save)
    with ar.nested():
        write_tagged(ar, Shape(layout, tuple(tags)), values)


def _held(save: Any, holder: Any, ar: Writer) -> None:
    outer, ar.context = ar.context, session_of(ar)._replace(holder=holder)
    try:
        save(ar)
    finally:
        ar.context = outer


def _is_opaque_for_another_engine(member: BoundField, loaded: LoadedTags, ar: Writer) -> bool:
    """Only its old tag can say how to rewrite it."""
    is_tagged_as_text = not (loaded.versions.policies or ar.versions.policies)
    return member.field.spec.type == ANY_TYPE and is_tagged_as_text and loaded.versions.layout != ar.versions.layout


def warn_of_unflagged(owner: Schema, field: Field) -> None:
    """The engine applies ArIsSaveGame inside a struct too, and so saves none of such a one."""
    for part in field.spec.walk() if PropFlag.SAVE_GAME in field.flags else ():
        inner = getattr(part.cls, "__schema__", None) if part.type.name == "StructProperty" else None
        is_tagged = inner and inner.fields and not inner.traits & (ANY_SERIALIZER | Trait.IMMUTABLE)
        if inner and is_tagged and not any(PropFlag.SAVE_GAME in one.flags for one in inner.fields):
            cause = f"{owner.name}.{field.name} is flagged save_game, and none of the members of {inner.name} is"
            warnings.warn(f"{cause}, so an archive that takes only flagged fields saves none of them", stacklevel=2)


_Planned = tuple[BoundField | None, int, LoadedTag | None]


def _plan(binding: BoundSchema, loaded: LoadedTags | None) -> list[_Planned]:
    """Every tag that could be written: the loaded ones in their order, and each other after the field before it."""
    slots = [(member, slot) for member in binding.members for slot in range(member.field.dim or 1)]
    if not loaded:
        return [(member, slot, None) for member, slot in slots]
    bound = {(tag.fields.name.lower(), tag.fields.slot) for tag in loaded.tags if tag.bound_as}
    following: dict[tuple[str, int] | None, list[_Planned]] = {None: []}
    previous = None
    for member, slot in slots:
        key = member.field.name.lower(), slot
        if key in bound:
            previous = key
        else:
            following.setdefault(previous, []).append((member, slot, None))
    plan = following[None]
    for tag in loaded.tags:
        key = tag.fields.name.lower(), tag.fields.slot
        plan += [(binding.by_name[key[0]], key[1], tag), *following.get(key, ())] if tag.bound_as else [(None, 0, tag)]
    return plan


def _is_still_wanted(kept: LoadedTag, binding: BoundSchema, bound: set[tuple[str, int]], session: Session) -> bool:
    """A tag that a filtered load passed over is not, once its field is filtered out or written."""
    member = binding.by_name.get(kept.fields.name.lower())
    if member is None or not member.field.loads(kept.fields.slot):
        return True
    return (kept.fields.name, kept.fields.slot) in bound and not _skipped(member.field, NOT_SAVED, session)
