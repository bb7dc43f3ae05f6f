"""Applying a patch. Every position in it counts as in the old file, but that of a new element, as in the new one."""

import os
import warnings
from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple

from msgspec import UNSET

from archives.errors import EncodeError, Error, member_step, within
from archives.io.files import FilePath, naming
from archives.io.json_text import bytes_from_json, dump_json
from structops.core.bag import Bag, replace_contents, shape_of, stored_values, tagged_value_at
from structops.core.frozen import freeze
from structops.core.kind import Kind, Maker
from structops.core.node import Node
from structops.core.opaque import Opaque
from structops.core.path_access import PathAccess
from structops.core.paths import Entry, PathError, Step, parse_path, spell_step
from structops.core.shape import Shape
from structops.core.tags.format import END_OF_TAGS
from structops.core.type_name import TypeName
from structops.core.type_table import sized_from_json
from structops.core.virtual_kind import VirtualKind
from structops.documents.base import Document, OpenOptions
from structops.documents.wrapper_areas import WRAPPER
from structops.kinds.containers import REMOVED
from structops.kinds.embedded import TAIL, Embedded
from structops.kinds.keyed_base import Keyed, discard_stored, entries_to_change, key_kind_of, kind_of_keyed
from structops.kinds.maps import Map
from structops.kinds.strings import fold_case
from structops.tools.diff.compare import field_of
from structops.tools.diff.equality import same_type
from structops.tools.diff.patch_format import (
    Edit,
    Patch,
    Selector,
    edits_from_json,
    knowing,
    tag_from,
    tag_style,
    to_compare,
)
from structops.tools.edit import edit_after_dry_run, editing
from structops.tools.walk import OVERRIDDEN, TagKey, hashable, kind_of_area, label, settled, split, tag_keys

_SHOWN = 60


class _Job(NamedTuple):
    """An edit, and the steps that are left on the way to it."""

    steps: list[Step | Selector]
    edit: Edit

    def onward(self, taken: int = 1) -> "_Job":
        return _Job(self.steps[taken:], self.edit)


def patch(file: PathAccess | FilePath, changes: Patch | str | bytes) -> None:
    """Apply a Patch, or its JSON. If any old value does not match, an EncodeError is raised and nothing changes.

    A file that is given by its path is written in place, with a backup.
    """
    edits = edits_from_json(changes.to_json() if isinstance(changes, Patch) else changes)
    if isinstance(file, str | os.PathLike):
        with editing(file, OpenOptions(), backup=True) as document, naming(os.fspath(file)):
            apply_edits(document, edits)
    else:
        edit_after_dry_run(file, lambda document: apply_edits(document, edits))


def apply_edits(document: Document, edits: Iterable[Edit]) -> None:
    """An error leaves the file partly changed."""
    jobs = []
    for edit in edits:
        if edit.area not in ("", OVERRIDDEN):
            _change_area(document, edit)
            continue
        pieces = [edit.path] if edit.at is None else edit.at
        steps = [step for piece in pieces for step in (parse_path(piece) if isinstance(piece, str) else [piece])]
        if not steps:
            raise EncodeError("a change needs a path")
        jobs.append(_Job(list(steps), edit))
    _inside(*document.root()[:2], jobs)


def _change_area(document: Document, edit: Edit) -> None:
    root, name = document.root(), edit.area
    if name in ("versions", WRAPPER):  # They say how the values are stored, which the file goes on doing its own way.
        warnings.warn(f"the file keeps its own {name}, which a patch does not change", stacklevel=2)
        return
    area = next((area for area in document.compared_areas(*root[:2]) if area.name == name), None)
    if edit.path or edit.op != "change" or not area or not area.store:
        hint = f"diff can leave it out, with --ignore '{label(edit.path, name)}'"
        raise EncodeError(f"a patch cannot change {label(edit.path, name)}", hint=hint)
    with within(f"({name})"):
        kind = kind_of_area(root.kind, area.data)
        _check_old(kind, area.data, edit)
        area.store(kind.from_json(edit.new) if isinstance(area.data, str) else bytes_from_json(edit.new or ""))


def _edited(kind: Kind[Any], value: Any, jobs: list[_Job]) -> Any:
    """The value after the edits at and below it, which may have been made in place."""
    if any(not job.steps for job in jobs):
        edit = _only(jobs, "change")
        _check_old(kind, value, edit)
        return _made(kind, edit, edit.new)
    inner, held = settled(kind, value)
    if isinstance(held, bytes | bytearray) and (embedded := inner.embedded(held)):
        _inside(*embedded, jobs)
        return bytearray(embedded[1].encode())
    _inside(inner, held, jobs)
    return value if held is value else kind.check(held)


def _inside(kind: Kind[Any], value: Any, jobs: list[_Job]) -> None:
    if type(value) is Opaque:
        raise PathError(f"these are opaque bytes: {value.reason}")
    if isinstance(value, Keyed):
        _in_keyed(value, [job for job in jobs if job.steps[0] != REMOVED])
        jobs = [job for job in jobs if job.steps[0] == REMOVED]
    elif (parts := split(kind, value))[0] is not None:
        bag, others = parts[0], [step.removeprefix(".") for step, _, _ in parts[1] or ()]
        others += [TAIL] * (type(value) is Embedded)
        _in_bag(bag, [job for job in jobs if job.steps[0] not in others])
        jobs = [job for job in jobs if job.steps[0] in others]
    if jobs:
        _by_step(kind, value, jobs)


def _in_bag(bag: Bag, jobs: list[_Job]) -> None:
    groups: dict[TagKey, list[_Job]] = {}
    for job in jobs:
        member, taken = _tag_key_for(bag, job)
        groups.setdefault(member, []).append(job.onward(taken))
    positions, layout = {member: at for at, member in enumerate(tag_keys(shape_of(bag)))}, shape_of(bag).layout
    stored, removed, added = {}, set(), []
    for member, group in groups.items():
        with within(member_step(member.name) + (f"[{member.slot}]" if member.slot else "")):
            at, edit = positions.get(member), group[0].edit
            op = "change" if group[0].steps else _only(group).op
            if op == "add" and at is not None:
                raise _mismatch("the patch adds this, but it is there already")
            if op != "add" and at is None:
                raise _mismatch("there is no such property")
            if at is not None:
                tag, old = tagged_value_at(bag, at)
                if group[0].steps or (op == "change" and not edit.type):
                    stored[at] = tag, _edited(tag.kind, old, group)
                    continue
                _check_old(tag.kind, old, edit)
                if op == "remove":
                    removed.add(at)
                    continue
            if member.name.lower() == END_OF_TAGS.lower():
                raise EncodeError(f"a property cannot be called {END_OF_TAGS}")
            if not edit.type:
                raise EncodeError('a new property needs its "type"')
            tag = tag_from(layout, member.name, member.slot, edit.type)
            entry = tag, _made(tag.kind, edit, edit.new)
            if at is None:
                added.append((member.earlier, entry))
            else:
                stored[at] = entry
    before = enumerate(zip(shape_of(bag).tags, stored_values(bag), strict=True))
    overridden = [entry for earlier, entry in sorted(added, key=lambda one: -one[0]) if earlier]
    kept = [stored.get(at, entry) for at, entry in before if at not in removed]
    entries = [*overridden, *kept, *(entry for earlier, entry in added if not earlier)]
    tags, shape = tuple(tag for tag, _ in entries), shape_of(bag)
    replace_contents(bag, shape if tags == shape.tags else Shape(layout, tags), [value for _, value in entries])


def _tag_key_for(bag: Bag, job: _Job) -> tuple[TagKey, int]:
    """The tag that a job's first steps mean, and how many they are."""
    step = job.steps[0]
    match parse_path(step.tag) if isinstance(step, Selector) and step.tag else job.steps[:2]:
        case [str(name), int(slot)] if isinstance(step, Selector) and 0 <= slot < 2**31:
            return TagKey(name, slot, step.earlier), 1
        case [str(name), *_] if isinstance(step, str):
            return TagKey(name, 0, 0), 1
    raise _mismatch("this is a struct, whose properties are found by name")


def _in_keyed(keyed: Keyed, jobs: list[_Job]) -> None:
    key_kind, entries = key_kind_of(keyed), entries_to_change(keyed)
    by_selector: dict[Hashable, Any] = {}
    if any(isinstance(job.steps[0], Selector) for job in jobs):
        by_selector = {hashable(to_compare(key_kind, key)): key for key in keyed}
    groups: dict[Any, list[_Job]] = {}
    additions: list[tuple[Any, Edit]] = []
    for job in jobs:
        step, edit = job.steps[0], job.edit
        is_new = edit.op == "add" and len(job.steps) == 1
        if isinstance(step, Selector) and is_new:
            key = _made(key_kind, edit, edit.key if isinstance(keyed, Map) else edit.new)
        elif isinstance(step, Selector):
            key = by_selector.get(hashable(step.key), UNSET)
        elif isinstance(keyed, Map) and not isinstance(step, Entry):
            key = kind_of_keyed(keyed).key_from_text(str(step))
        else:
            raise EncodeError('a patch finds entries by their keys, which "at" gives')
        if is_new:
            additions.append((freeze(key), edit))
        elif freeze(key) not in entries:
            raise _mismatch(f"there is no key {_shown(step.key if isinstance(step, Selector) else step)}")
        else:
            groups.setdefault(freeze(key), []).append(job.onward())
    for key, group in groups.items():
        with within(f"[{_shown(to_compare(key_kind, key))}]"):
            if not group[0].steps and group[0].edit.op == "remove":
                kind, held = (kind_of_keyed(keyed).value, entries[key]) if isinstance(keyed, Map) else (key_kind, key)
                _check_old(kind, held, _only(group))
                discard_stored(keyed, key)
            elif isinstance(keyed, Map):
                entries[key] = _edited(kind_of_keyed(keyed).value, entries[key], group)
            else:
                raise EncodeError("a set's elements are only added and removed")
    taken = {_folded(key) for key in entries} if additions else set()
    for key, edit in additions:
        if _folded(key) in taken:
            raise _mismatch(f"the patch adds the key {_shown(to_compare(key_kind, key))}, but it is there already")
        taken.add(_folded(key))
        entries[key] = _made(kind_of_keyed(keyed).value, edit, edit.new) if isinstance(keyed, Map) else None


def _folded(key: Any) -> Any:
    return fold_case(key) if isinstance(key, str) else key


def _by_step(kind: Kind[Any], value: Any, jobs: list[_Job]) -> None:
    """In an array, a record or text: changes, then removals from the last, then additions from the first."""
    holder, by_field = Node(kind, value), _FieldIndex(kind, value)
    groups: dict[Step, list[_Job]] = {}
    additions: list[tuple[Step, Edit]] = []
    for job in jobs:
        step = by_field.position(job.steps[0]) if isinstance(job.steps[0], Selector) else job.steps[0]
        length = job.edit.length if len(job.steps) == 1 else None
        if length is not None and length != (now := len(value) if hasattr(value, "__len__") else 0):
            raise _mismatch(f"the patch expects {length} elements, but there are {now}")
        if len(job.steps) == 1 and isinstance(kind, VirtualKind) and kind.fixed_parts:
            cause = f"a patch cannot add, remove or replace a whole {kind.fixed_parts}"
            raise EncodeError(cause).within(spell_step(step))
        if len(job.steps) == 1 and job.edit.op == "add":
            additions.append((step, job.edit))
        else:
            groups.setdefault(step, []).append(job.onward())
    removals = []
    for step, group in groups.items():
        child = holder.find([step])
        with within(child.steps):
            if not group[0].steps and group[0].edit.op == "remove":
                _check_old(child.kind, child.value, _only(group))
                removals.append(step)
            elif _changes_form(holder, child, group[0]):
                _check_old(child.kind, child.value, _only(group))
                kind.remove(value, step)
                kind.insert(value, step, _maker(group[0].edit), None)
            elif (new := _edited(child.kind, child.value, group)) is not child.value:
                kind.put(value, step, new)
    for step in sorted(removals, key=_position, reverse=True):
        holder.remove([step])
    for step, edit in sorted(additions, key=lambda addition: _position(addition[0])):
        # Where a diff ignored other additions, the array is shorter than the new file's.
        place = min(step, len(value)) if isinstance(step, int) and edit.length is not None else step
        holder.add([place], _maker(edit), None)


def _changes_form(holder: Node, child: Node, job: _Job) -> bool:
    is_retyped = bool(job.edit.type) and not job.steps
    return is_retyped and isinstance(holder.kind, VirtualKind) and holder.kind.must_reinsert(child.value, job.edit.new)


def _maker(edit: Edit) -> Maker:
    return lambda kind: _made(kind, edit, edit.new)


class _FieldIndex:
    def __init__(self, kind: Kind[Any], value: Any) -> None:
        self._kind, self._value = kind, value
        self._positions: dict[str, dict[Hashable, list[int]]] = {}

    def position(self, step: Selector) -> int:
        if step.field is None:
            raise _mismatch("the patch expects a map, a set or a struct here")
        if step.field not in self._positions:
            found, field = self._positions.setdefault(step.field, {}), parse_path(step.field)
            for position, (_, kind, element) in enumerate(self._kind.children(self._value) or ()):
                found.setdefault(hashable(field_of(kind, element, field)), []).append(position)
        positions = self._positions[step.field].get(hashable(step.key), [])
        if len(positions) != 1:
            raise _mismatch(f"{len(positions) or 'no'} elements have the {step.field} {_shown(step.key)}")
        return positions[0]


def _position(step: Step) -> int:
    return step if isinstance(step, int) else 0


def _only(jobs: list[_Job], op: str | None = None) -> Edit:
    if len(jobs) > 1 or op not in (None, jobs[0].edit.op):
        raise EncodeError("the patch has changes here that contradict one another")
    return jobs[0].edit


def _check_old(kind: Kind[Any], value: Any, edit: Edit) -> None:
    if edit.old_type and not same_type(TypeName.parse(edit.old_type), kind.type):
        raise _mismatch(f"the patch expects the type {edit.old_type}, but the file has {kind.type}")
    if hashable(now := to_compare(kind, value)) != hashable(edit.old):
        raise _mismatch(f"the patch expects {_shown(edit.old)}, but the file has {_shown(now)}")


def _made(kind: Kind[Any], edit: Edit, data: object) -> Any:
    catalog = kind.site.catalog
    if edit.tags not in (None, tag_style(catalog)):
        raise EncodeError(
            f"the new value has {edit.tags} tags, unlike this file", hint="`migrate --engine` converts it"
        )
    if catalog.versions.policies and '{"$opaque": ' in dump_json(data):
        raise EncodeError("opaque bytes cannot go from one package to another, whose names have other numbers")
    with knowing(catalog, edit.types):
        return sized_from_json(kind, data)


def _mismatch(cause: str) -> Error:
    return EncodeError(cause, hint="the patch does not apply")


def _shown(data: object) -> str:
    text = "nothing" if data is UNSET else dump_json(data)
    return text if len(text) <= _SHOWN else f"{text[:_SHOWN]}..."
