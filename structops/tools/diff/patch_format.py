"""A patch as JSON, and the values in it. docs/reference/diff.md gives the format."""

import contextlib
import itertools
from collections.abc import Iterator, Sequence
from typing import Annotated, Any, Literal, NamedTuple, get_args, overload
from weakref import WeakKeyDictionary

import msgspec
from msgspec import UNSET

from archives.errors import EncodeError, printable, quote, within
from archives.io.json_text import Strict, convert, dump_json, load_document
from archives.strings import SURROGATE
from structops.core.catalog import Catalog, StructInfo
from structops.core.hints import Hints
from structops.core.kind import Kind
from structops.core.paths import EXPORTS, Step, parse_path
from structops.core.tags.tag import Tag
from structops.core.type_table import TagSpec, TypeTable, load_table
from structops.tools.walk import plain

FORMAT = "structops-patch"
VERSION = 1
Operation = Literal["change", "add", "remove"]
_Count = Annotated[int, msgspec.Meta(ge=0, lt=2**31)]
# Stands in a type table for whichever struct a property is added to.
_ANY_STRUCT = "$patch"
# For each catalog, how many of its layouts have been looked at, and the hints of those that have any, by label.
_HINTED: WeakKeyDictionary[Catalog, tuple[int, dict[str, list[Hints]]]] = WeakKeyDictionary()


class Selector(Strict):
    """A step that no path can spell: an entry or an element by its key, or one of a name's several tags."""

    key: Any = UNSET
    field: str | None = None
    tag: str | None = None
    earlier: _Count = 0


class Edit(Strict):
    op: str
    path: str
    area: str = ""
    at: list[str | Selector] | None = None
    # The length of the array that an element is added to or removed from.
    length: _Count | None = None
    old_type: str | None = None
    type: str | TagSpec | None = None
    old: Any = UNSET
    key: Any = UNSET
    new: Any = UNSET
    types: TypeTable = {}  # noqa: RUF012  # msgspec gives each value its own dict.
    tags: Literal["classic", "complete"] | None = None


class _Document(Strict):
    format: str
    version: int
    changes: list[Edit]


class Difference(NamedTuple):
    """One change. `op` is "change", "add" or "remove", and `area` is as in Match.

    The path is in the new file for an addition, and otherwise in the old one. The types are given if they differ.
    """

    op: str
    path: str
    old: Any = None
    new: Any = None
    area: str = ""
    old_type: str | None = None
    new_type: str | None = None


class Patch(Sequence[Difference]):
    """What `diff` gives: a sequence of Differences, which `patch` can apply."""

    def __init__(self, differences: list[Difference], edits: list[Edit]) -> None:
        self._differences, self._edits = differences, edits

    @overload
    def __getitem__(self, index: int) -> Difference: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Difference]: ...
    def __getitem__(self, index: int | slice) -> Difference | Sequence[Difference]:
        return self._differences[index]

    def __len__(self) -> int:
        return len(self._differences)

    def __repr__(self) -> str:
        return f"Patch({self._differences!r})"

    def to_json(self) -> str:
        """The patch as text, with a line for each change."""
        changes = ",".join(f"\n  {dump_json(msgspec.to_builtins(edit))}" for edit in self._edits)
        return f'{{"format": "{FORMAT}", "version": {VERSION}, "changes": [{changes}\n]}}\n'


def edits_from_json(source: str | bytes) -> list[Edit]:
    edits = convert(load_document(source, "a patch", FORMAT, VERSION), _Document, own=("old", "key", "new")).changes
    for position, edit in enumerate(edits):
        with within(f".changes[{position}]"):
            if edit.op not in get_args(Operation):
                cause = f"{quote(edit.op)} is not an operation"
                raise EncodeError(cause, hint='it must be "change", "add" or "remove"').within(".op")
            if (edit.old is UNSET, edit.new is UNSET) != (edit.op == "add", edit.op == "remove"):
                needed = {"change": '"old" and "new"', "add": '"new" alone', "remove": '"old" alone'}[edit.op]
                raise EncodeError(f'"{edit.op}" needs {needed}')
            if edit.path and edit.at is not None and not _leads_to_its_path(edit, edit.at):
                raise EncodeError(f'"at" does not lead to the path {quote(edit.path)}')
    return edits


def _leads_to_its_path(edit: Edit, at: list[str | Selector]) -> bool:
    """People read `path` and the change goes by `at`. An addition's positions and export may differ between them."""
    path, is_new = parse_path(edit.path), edit.op == "add"

    def fits(step: Step | Selector, place: int) -> bool:
        has_moved = (type(step) is int and type(path[place]) is int) or path[place - 1 : place] == [EXPORTS]
        return isinstance(step, Selector) or step == path[place] or (is_new and has_moved)

    reached = {0}
    for piece in at:
        is_tag = isinstance(piece, Selector) and bool(piece.tag)
        text = piece if isinstance(piece, str) else piece.tag
        steps: Sequence[Step | Selector] = parse_path(text) if text else [piece] * isinstance(piece, Selector)
        for step in steps:
            onward = {place + 1 for place in reached if place < len(path) and fits(step, place)}
            # A path leaves out the slot of a property that has only the first.
            reached = onward | reached if is_tag and step == 0 else onward
    return len(path) in reached


def to_compare(kind: Kind[Any], value: Any) -> object:
    """A value as `old` and `key` give it: as `get` prints it, but that half a surrogate pair would not survive jq."""
    return _escaped(plain(kind, value))


def _escaped(data: Any) -> Any:
    if isinstance(data, dict):
        return {_escaped(key): _escaped(item) for key, item in data.items()}
    if isinstance(data, list):
        return list(map(_escaped, data))
    return SURROGATE.sub(lambda half: printable(half[0]), str(data)) if isinstance(data, str) else data


def tag_style(catalog: Catalog) -> Literal["classic", "complete"]:
    return "complete" if catalog.versions.complete_type_names else "classic"


@contextlib.contextmanager
def knowing(catalog: Catalog, table: TypeTable) -> Iterator[None]:
    """In the block, JSON is read by a patch's type table, whatever types the file's own structs have."""
    before: dict[StructInfo, tuple[dict[str, Tag], bool]] = {}
    if table:
        catalog.meet_every_tag()
    try:
        for layout in map(catalog.layout, table):
            before[layout] = layout.known, layout.is_given
            layout.known = {}
        load_table(table, catalog)
        # Under hints a struct has more layouts, and a new tag may bring yet more.
        while hinted := [one for one in _hinted(catalog, table) if one not in before]:
            for layout in hinted:
                before[layout] = layout.known, layout.is_given
                layout.known = {key: layout.tag(tag.fields) for key, tag in catalog.layout(layout.label).known.items()}
        yield
    finally:
        for layout, (known, is_given) in before.items():
            layout.known, layout.is_given = known, is_given


def _hinted(catalog: Catalog, table: TypeTable) -> list[StructInfo]:
    """Layouts are only ever added, so each is looked at once, however many edits there are."""
    seen, by_label = _HINTED.get(catalog, (0, {}))
    for label, hints in itertools.islice(reversed(catalog.layouts), len(catalog.layouts) - seen):
        if hints:
            by_label.setdefault(label, []).append(hints)
    _HINTED[catalog] = len(catalog.layouts), by_label
    return [catalog.layout(label, hints) for label in table for hints in by_label.get(label, ())]


def tag_from(layout: StructInfo, name: str, slot: int, spec: str | TagSpec) -> Tag:
    with knowing(layout.catalog, {_ANY_STRUCT: {name: spec}}):
        fields = layout.catalog.layout(_ANY_STRUCT).known[name].fields
    return layout.tag(fields._replace(name=name, slot=slot))
