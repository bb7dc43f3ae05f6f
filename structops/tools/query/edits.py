"""Setting, removing and adding at every match of a query."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from archives.errors import Error, SchemaError, quote
from structops.core.kind import Kind, Maker
from structops.core.node import Node
from structops.core.opaque import Opaque
from structops.core.paths import PathError, Step, spell_step
from structops.core.queries import Each, Query, Wildcard
from structops.core.type_name import TypeName
from structops.core.virtual_kind import VirtualKind
from structops.documents.base import Document
from structops.kinds.enums import EnumKind
from structops.tools.edit import is_same_json
from structops.tools.query.matching import Matcher
from structops.tools.query.places import Place


class Edited(NamedTuple):
    """One value before and after. A removed one has no `new`, and an added one no `old`."""

    old: Node | None
    new: Node | None

    @property
    def is_change(self) -> bool:
        if not (self.old and self.new) or Opaque in (type(self.old.value), type(self.new.value)):
            return True
        return not is_same_json(self.old.to_json(), self.new.to_json())


def required(matcher: Matcher, query: Query, start: Place) -> list[Place]:
    """The matches for an edit, which must have some."""
    places = [place.keep() for place in matcher.matches(query, start)]
    if not places:
        raise matcher.nothing(query)
    return places


def set_all(places: Iterable[Place], make: Maker) -> list[Edited]:
    """If the value does not fit one of the places, none is changed."""
    made = [(place, place.made(make)) for place in _outermost(places)]
    done = [Edited(place.node, _new_node(place.node, value)) for place, value in made]
    for place, value in made:
        place.set(value)
    return done


class _Unplaced(Node):
    """A value for a text file, which is plain JSON until it has been put in its place."""

    def to_json(self) -> object:
        return self.value


def _new_node(old: Node, value: object) -> Node:
    is_unplaced = isinstance(old.kind, VirtualKind) and type(value) is not Opaque
    return (_Unplaced if is_unplaced else Node)(old.kind, value, old.steps)


def check_entries(document: Document, done: Iterable[Edited]) -> None:
    entries = (one.new.value for one in done if one.new and isinstance(one.new.kind, EnumKind))
    for entry in dict.fromkeys(one for one in entries if isinstance(one, str)):
        document.check_entry(entry)


def remove_all(places: Iterable[Place]) -> list[Edited]:
    places, holders = _outermost(places), dict[int, Place]()
    for place in places:
        is_listed = place.parent and isinstance(place.parent.value, list)
        if place.parent and is_listed and holders.setdefault(id(place.parent.value), place.parent) is not place.parent:
            raise SchemaError("two paths spell the way to this array differently").within(place.parent.steps)
    done = [Edited(place.node, None) for place in places]
    for place in places:
        place.remove()
    return done


def split_last(query: Query) -> tuple[Query, Step]:
    """What is to be added to, and the name, key or position of what is new."""
    last = query.steps[-1]
    if isinstance(last, Each | Wildcard):
        raise SchemaError(f"{quote(query.text)} does not end in what is to be added", hint="[-1] is an array's end")
    return query.start(len(query.steps) - 1), last


def lacking(matcher: Matcher, places: Iterable[Place], step: Step) -> Iterator[Place]:
    """The places that have nothing of that name or key yet. An array or a set always has room."""
    for place in places:
        try:
            found = place.child(step, matcher.budget)
        except PathError:
            yield place
        except Error as error:
            raise error if error.path else error.within(place.steps) from None
        else:
            yield from [place] * (not isinstance(step, str) and found.side != "value")


def add_to(matcher: Matcher, place: Place, step: Step, make: Maker, type_name: TypeName | None) -> Edited:
    made: list[Node] = []

    def noting(kind: Kind[Any]) -> Any:
        value = make(kind)
        if kind.type.name == "EnumProperty" and isinstance(value, str) and (enum := kind.type.param(0).name):
            value = kind.assign(f"{enum}::", value)  # As in a change, the entry needs no prefix.
        made.append(Node(kind, value, place.steps + spell_step(step)))
        return made[-1].value

    place.add(step, noting, type_name, matcher.budget)
    return Edited(None, _new_node(made[-1], made[-1].value))


def _outermost(places: Iterable[Place]) -> list[Place]:
    """What lies inside another match goes with it."""
    unique = dict.fromkeys(places)
    return [place for place in unique if not any(outer in unique for outer in place.ancestors())]
