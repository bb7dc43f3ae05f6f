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
from structops.reflection.schema import BoundField, BoundSchema, Field
from structops.reflection.session import Session, session_of


def load_tagged(ar: Reader, binding: BoundSchema, instance: Any, merge: bool) -> None:
    ar = migrated(ar, binding.schema)
    if generated_for(binding).load_onto(ar, instance, merge):
        return
    session = session_of(ar)
    reader = skimmer(ar, ar.pos)
    shape, spans = read_tagged(reader, binding.layout)
    ar.pos = reader.pos
    members = [_member_for(binding, tag, session) for tag in shape.tags]
    # Of two tags for one field, the later wins, and the earlier is only kept.
    last = {(member.field.name, shape.tags[at].slot): at for at, member in enumerate(members) if member}
    loaded = []
    with ar.nested():
        for at, (tag, span, member) in enumerate(zip(shape.tags, spans, members, strict=True)):
            if member and last[member.field.name, tag.slot] == at:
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
    bound = {name for name, _ in last}
    for member in binding.members if session.report is not None else ():
        if member.field.name not in bound and not _skipped(member.field, NOT_SAVED, session):
            session.note("defaulted", step=member.step)
    object.__setattr__(instance, "__loaded__", LoadedTags(ar.versions, tuple(loaded), session.resolve is not None))


def _member_for(binding: BoundSchema, tag: Tag, session: Session) -> BoundField | None:
    member = binding.member_for(tag.name, session.redirects)
    takes_it = member and tag.slot < (member.field.dim or 1) and not _skipped(member.field, NOT_LOADED, session)
    return member if takes_it else None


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
        if found := wanted_tag(session, binding, member, slot, remembered, loaded, instance, start, everything):
            tag, value, default = found
            tags.append(tag)
            values.append(value if tag.is_bool else partial(tag.kind.save, value=value, start=default, merge=merge))
    with ar.nested():
        write_tagged(ar, Shape(layout, tuple(tags)), values)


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
