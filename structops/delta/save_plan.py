"""Every tag that an instance could be written with. That is decided once for all that were loaded from the same."""

from structops.delta.field import FieldSaver
from structops.delta.loaded_tags import LoadedTag, LoadedTags
from structops.reflection.fields import NOT_SAVED
from structops.reflection.schema import BoundField, BoundSchema
from structops.reflection.session import Session

# A field, or the position among the loaded tags of one that no field took.
SavePlan = list[FieldSaver | int]


def save_plan(binding: BoundSchema, loaded: LoadedTags | None, session: Session) -> SavePlan:
    tags = loaded.tags if loaded else ()
    same_engine = loaded is not None and loaded.versions.layout == binding.catalog.versions.layout
    key = same_engine, session.save_game_only, *[tag if tag.bound_as else tag.fields for tag in tags]
    plan: SavePlan | None = binding.save_plans.get(key)
    if plan is None:
        binding.save_plans.keep(key, plan := _planned(binding, tags, same_engine, session))
    return plan


def _planned(binding: BoundSchema, tags: tuple[LoadedTag, ...], same_engine: bool, session: Session) -> SavePlan:
    """The loaded tags in their order, and each other after the field before it."""

    def savers(member: BoundField, slot: int, remembered: LoadedTag | None) -> SavePlan:
        if session.skips(member.field, NOT_SAVED):
            return []
        key = member.field.name, slot, remembered, same_engine
        saver = binding.savers.get(key)
        return [saver or binding.savers.keep(key, FieldSaver(binding, member, slot, remembered, same_engine))]

    bound = {(tag.fields.name, tag.fields.slot) for tag in tags if tag.bound_as}
    folded = {(name.lower(), slot) for name, slot in bound}
    following: dict[tuple[str, int] | None, SavePlan] = {None: []}
    previous = None
    for member in binding.members:
        for slot in range(member.field.dim or 1):
            if (key := (member.field.name.lower(), slot)) in folded:
                previous = key
            else:
                following.setdefault(previous, []).extend(savers(member, slot, None))
    plan = following[None]
    for at, tag in enumerate(tags):
        key = tag.fields.name.lower(), tag.fields.slot
        if tag.bound_as:
            plan += [*savers(binding.by_name[key[0]], key[1], tag), *following.get(key, ())]
        elif _is_still_wanted(tag, binding, bound, session):
            plan.append(at)
    return plan


def _is_still_wanted(kept: LoadedTag, binding: BoundSchema, bound: set[tuple[str, int]], session: Session) -> bool:
    """A tag that a filtered load passed over is not, once its field is filtered out or written."""
    member = binding.by_name.get(kept.fields.name.lower())
    if member is None or not member.field.loads(kept.fields.slot):
        return True
    return (kept.fields.name, kept.fields.slot) in bound and not session.skips(member.field, NOT_SAVED)
