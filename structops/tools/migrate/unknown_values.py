"""The values that no field takes: finding them in a loaded object, telling whose they are, and dropping them."""

import difflib
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from archives.errors import member_step, printable
from structops.classes.nested import NestedKind, nesting_of, remember_nesting
from structops.classes.operations import kind_of
from structops.classes.struct_kind import DeclaredStructKind
from structops.core.node import Node
from structops.core.tags.format import TagFields
from structops.documents.base import counted
from structops.kinds.optional import OptionalKind
from structops.reflection.engine_types import CPP_ENGINE, engine_properties
from structops.reflection.fields import NOT_SAVED
from structops.reflection.schema import Schema
from structops.tools.migrate.prefilter import Prefilter
from structops.tools.schema.snapshot import CPP_PARENT, class_meta

# Properties of the common parents that only the editor has, and that the table may therefore lack.
_EDITOR_ONLY = (
    "ActorGuid ActorInstanceGuid ActorLabel ArrowComponent AssetBundleData bActorLabelEditable BadSprite "
    "bCanPlayFromHere bDefaultOutlinerExpansionState bEditable bEnableAutoLODGeneration bExpandedInDesigner "
    "bForceExternalActorLevelReferenceForPIE bHasCachedStaticLighting bHiddenEd bHiddenEdLayer bHiddenEdLevel "
    "bHiddenInDesigner bIsEditorPreviewActor bIsMainWorldOnly bIsSpatiallyLoaded bListedInSceneOutliner "
    "bLockedInDesigner bLockLocation bOptimizeBPComponentData bShouldCollideWhenPlacing bShouldFireInEditor "
    "bUpdateAnimationInEditor bUpdateClothInEditor bVisualizeComponent CategoryName ContentBundleGuid DataLayerAssets "
    "DataLayers DesignSizeMode DesignTimeSize DisplayLabel ExcludeFromHLODLevels ExternalDataLayerAsset FolderGuid "
    "FolderPath GoodSprite GridPlacement GroupActor HiddenEditorViews HLODBatchingPolicy HLODLayer "
    "LevelLightingQuality LightmassSettings MaterialStreamingRelativeBoxes NotifyColor PaletteCategory PivotOffset "
    "PreviewBackground RuntimeGrid SpriteComponent SpriteScale StaticMeshDerivedDataKey StaticMeshImportVersion "
)
_EDITOR_NAMES = frozenset(_EDITOR_ONLY.lower().split())
# A class in a package that states no parent most likely has one of these.
_LIKELY_PARENTS = (
    "PrimaryDataAsset",
    "Character",
    "PrimitiveComponent",
    "AnimNotify",
    "AnimNotifyState",
    "AnimInstance",
)
_ALIKE_ENOUGH = 0.6


class UnknownValue(NamedTuple):
    """A value that no field of the class `owner` takes.

    `redirect` is an ini line, if a field looks like its successor. If it may belong to a class whose properties are not
    known, `unknown_parent` names that class; such a value is never dropped.
    """

    path: str
    owner: str
    name: str
    type: str
    redirect: str = ""
    unknown_parent: str = ""
    is_dropped: bool = False
    # The type of the field that `redirect` leads to, if that is another.
    new_type: str = ""

    @property
    def advice(self) -> str:
        retyped = f" (its type is now {self.new_type})" if self.new_type else ""
        return self.redirect and f"if it was renamed{retyped}: {self.redirect}"


class Subclass(NamedTuple):
    """What an object's real class adds to the declared one that it was loaded as."""

    # In lower case.
    variables: frozenset[str] = frozenset()
    # The nearest class whose variables are not known, if there is one.
    unknown: str = ""


def instances(value: Any, prefilter: Prefilter | None = None) -> Iterator[tuple[str, Any]]:
    """A declared instance and those inside it, each after the steps of its path; but none that pass the `prefilter`."""
    return _instances(Node(kind_of(type(value)), value), prefilter)


def _instances(node: Node, prefilter: Prefilter | None) -> Iterator[tuple[str, Any]]:
    kind = node.kind.inner if isinstance(node.kind, OptionalKind) else node.kind
    if node.value is None or not kind.holds_tags or (prefilter and prefilter.is_clean(node)):
        return
    if isinstance(kind, DeclaredStructKind | NestedKind) and hasattr(node.value, "__schema__"):
        yield node.steps, node.value
    for child in node.children() or ():
        yield from _instances(child, prefilter)


def unknown_values(
    value: Any, *, subclass: Subclass | None = None, drop: bool = False, prefilter: Prefilter | None = None
) -> list[UnknownValue]:
    """Those of a loaded instance, at any depth. With `drop`, the instances forget them, and so will not save them.

    Each path starts with a dot. `subclass` is given for an object of a package.
    What a parent in the engine is known to take is not listed.
    """
    found: list[UnknownValue] = []
    for steps, instance in instances(value, prefilter or Prefilter()):
        loaded, schema, nesting = instance.__loaded__, instance.__schema__, nesting_of(instance)
        if not loaded or all(tag.bound_as for tag in loaded.tags):
            continue
        own = subclass if instance is value else None
        own = Subclass(unknown=nesting.undeclared) if nesting and nesting.undeclared else own
        present, kept = {tag.fields.name.lower() for tag in loaded.tags}, []
        for tag in loaded.tags:
            fields = tag.fields
            parent = None if tag.bound_as else _parent_that_may_take(schema, fields, own)
            if parent is not None:
                path = f"{steps}{member_step(fields.name)}{f'[{fields.slot}]' if fields.slot else ''}"
                redirect, new_type = ("", "") if parent else _redirect_for(schema, fields, present)
                is_dropped = drop and not parent
                found.append(
                    UnknownValue(
                        path, schema.name, fields.name, str(fields.type), redirect, parent, is_dropped, new_type
                    )
                )
            if not (drop and parent == ""):
                kept.append(tag)
        if drop:
            object.__setattr__(instance, "__loaded__", loaded._replace(tags=tuple(kept)))
            if nesting:
                remember_nesting(instance, nesting, loaded.versions)
    return found


def _parent_that_may_take(schema: Schema, tag: TagFields, subclass: Subclass | None) -> str | None:
    """None if another class is known to take it, and "" if it is known that none does."""
    name, parent = tag.name.lower(), class_meta(schema, CPP_PARENT)
    is_stand_in = schema.cls.__module__.startswith(__package__)
    if is_stand_in or (subclass and name in subclass.variables):
        return None
    if any(name == field.name.lower() for field in schema.fields):
        return ""
    known = engine_properties(parent) if parent else frozenset()
    if known and name in known:
        return None
    if parent and schema.is_object and name in _EDITOR_NAMES:
        return None
    if subclass and subclass.unknown:
        return subclass.unknown
    if known is None:
        return parent
    # The engine's own structs gain and lose members from one release to the next.
    if CPP_ENGINE in schema.metadata.meta or schema.cls.__module__.startswith("structops."):
        return schema.name
    is_likely = name in _EDITOR_NAMES or any(name in (engine_properties(one) or ()) for one in _LIKELY_PARENTS)
    return f"the parent of {schema.name}" if subclass and not parent and is_likely else ""


def _redirect_for(schema: Schema, tag: TagFields, present: set[str]) -> tuple[str, str]:
    """The successor is a field that the file does not set, with a name like the old one."""
    old, ranked = tag.name.lower(), []
    for field in schema.fields:
        new = field.name.lower()
        if new in present or field.flags & NOT_SAVED:
            continue
        likeness = difflib.SequenceMatcher(None, old, new).ratio()
        if likeness >= _ALIKE_ENOUGH or (min(len(old), len(new)) > 3 and (old in new or new in old)):
            fits = field.spec.accepts(tag.type)
            # A struct that has gathered several old values is the successor of none of them.
            held = getattr(field.spec.cls, "__schema__", None)
            if fits or not (held and old.startswith(new) and field.spec.type.name == "StructProperty"):
                ranked.append((fits, likeness, field))
    if not ranked:
        return "", ""
    fits, _, field = max(ranked, key=lambda one: one[:2])
    owner = [one for one in schema.lineage if any(field.name == other.name for other in one.fields)][-1]
    old_name = f"{owner.path if owner.path_is_given else owner.name}.{tag.name}"
    line = f'+PropertyRedirects=(OldName="{old_name}",NewName="{field.name}")'
    return line, "" if fits else str(field.spec.type)


def group_unknown(by_file: Mapping[str, Iterable[UnknownValue]]) -> Iterator[str]:
    """A line for each property, however many files have it, and then one for each class that is not known."""
    groups: dict[tuple[str, ...], list[tuple[str, UnknownValue]]] = {}
    for file, values in by_file.items():
        for value in values:
            key = (value.unknown_parent,) if value.unknown_parent else ("", value.owner, value.name)
            groups.setdefault(key, []).append((file, value))
    for _, group in sorted(groups.items(), key=lambda item: item[0][0]):
        (file, first), files = group[0], len({file for file, _ in group})
        count = f"{counted(len(group), 'value')} in {counted(files, 'file')}"
        if first.unknown_parent:
            names = list(dict.fromkeys(value.name for _, value in group))
            listed = ", ".join(names[:8]) + ", ..." * (len(names) > 8)
            yield printable(f"kept {count} that may belong to {first.unknown_parent}, which is not known: {listed}")
            continue
        fate = "dropped" if all(value.is_dropped for _, value in group) else "kept"
        where = f"{'such as ' * (len(group) > 1)}{file}: {first.path}"
        yield printable(f"no field takes {first.owner}.{first.name} ({first.type}): {fate} {count}, {where}")
        if advice := next((value.advice for _, value in group if value.redirect), ""):
            yield printable(f"  {advice}")
