"""Which field each of a struct's tags loads into. That is decided once for all the structs with the same tags."""

from structops.core.tags.tag import Tag
from structops.delta.field import FieldLoader
from structops.redirects import Redirects, fingerprint
from structops.reflection.fields import NOT_LOADED, NOT_SAVED
from structops.reflection.schema import BoundField, BoundSchema, Schema
from structops.reflection.session import Change, Session


class LoadPlan:
    def __init__(self, binding: BoundSchema, tags: tuple[Tag, ...], session: Session) -> None:
        schema, redirects = binding.schema, session.redirects
        names = schema.current_names((tag.name for tag in tags), redirects) if redirects else {}
        self.warnings = [text for name, now in names.items() if (text := _if_reused(schema, name, now, redirects))]
        members = [_member_for(binding, tag, names.get(tag.name, tag.name), session) for tag in tags]
        # Of two tags for one field, the later wins, and the earlier is only kept.
        last = {(member.field.name, tags[at].slot): at for at, member in enumerate(members) if member}
        # For each tag's position: its loader, or the other name that loads into its field, or None if it is kept.
        self.steps: list[tuple[int, FieldLoader | str | None]] = []
        postponed: list[tuple[int, FieldLoader | str | None]] = []
        for at, (tag, member) in enumerate(zip(tags, members, strict=True)):
            winner = last[member.field.name, tag.slot] if member else at
            if member and winner == at:
                key = tag, member.field.name
                loader = binding.loaders.get(key) or binding.loaders.keep(key, FieldLoader(tag, member))
                # The field that names its class may come after it.
                (postponed if member.field.class_from else self.steps).append((at, loader))
            else:
                self.steps.append((at, tags[winner].name if tags[winner].name.lower() != tag.name.lower() else None))
        self.steps += postponed
        bound = {name for name, _ in last}
        absent = (one for one in binding.members if one.field.name not in bound) if session.report is not None else ()
        self.defaulted = [Change("defaulted", one.step) for one in absent if not session.skips(one.field, NOT_SAVED)]


def load_plan(binding: BoundSchema, tags: tuple[Tag, ...], session: Session) -> LoadPlan:
    redirects = session.redirects
    key = tags, session.save_game_only, session.report is None, redirects is not None and fingerprint(redirects)
    plan: LoadPlan = binding.load_plans.get(key) or binding.load_plans.keep(key, LoadPlan(binding, tags, session))
    return plan


def _member_for(binding: BoundSchema, tag: Tag, name: str, session: Session) -> BoundField | None:
    member = binding.by_name.get(name.lower())
    fits = member and tag.slot < (member.field.dim or 1) and not session.skips(member.field, NOT_LOADED)
    return member if fits else None


def _if_reused(schema: Schema, name: str, now: str, redirects: Redirects | None) -> str:
    if name.lower() == now.lower() and schema.has_field(name) and (later := schema.redirected_names(name, redirects)):
        cause = f"a redirect renames {schema.name}.{now} to {later[0]}, but a field has that name again"
        return f"{cause}, so values of that name stay in that field"
    return ""
