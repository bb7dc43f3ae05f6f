"""The kind of something that paths lead through, but that is no value: a package, an export, an ini section.

A format tells the tools what is particular to it through the members here, so that no tool has to import the format.
"""

from collections.abc import Iterable
from typing import Any

from archives.errors import EncodeError
from archives.memory import Reader, Writer
from structops.core.bag import Bag
from structops.core.kind import Child, Kind
from structops.core.paths import Step, parse_path
from structops.core.type_table import JsonOutput, sized_to_json


class VirtualKind(Kind[Any]):
    holds_tags = True
    # Whether its children go by position, as an array's do.
    is_sequence = False
    # Whether its children are made as they are listed, and may be too many to hold at once.
    is_streamed = False
    # Whether a value may be an FName, though nothing says so.
    may_be_name = False
    # What its children are called, if none can be added, removed or replaced as a whole.
    fixed_parts = ""

    def split(self, value: Any) -> tuple[Bag | None, Iterable[Child] | None]:
        """Its tagged properties, if it has such, and its other children."""
        return None, self.children(value)

    def child_steps(self, value: Any) -> list[str] | None:
        """The steps of its children, if those can be told without the work of listing them."""
        return None

    def class_of(self, value: Any) -> str | None:
        """Two values of different classes differ, even if their children are the same."""
        return None

    def patch_json(self, value: Any, out: JsonOutput, *, is_retyped: bool = False) -> object:
        """As `to_json`, in a form from which a patch makes exactly this value."""
        return self.to_json(value, out)

    def must_reinsert(self, old: Any, new: object) -> bool:
        """Whether a child that a patch gives another type has to be removed and added, and cannot be set."""
        return False

    def zero(self) -> Any:
        raise self._not_a_value()

    def check(self, value: Any) -> Any:
        raise self._not_a_value()

    def own(self, value: Any) -> Any:
        return value

    def read(self, ar: Reader) -> Any:
        raise self._not_a_value()

    def write(self, ar: Writer, value: Any) -> None:
        raise self._not_a_value()

    def put(self, value: Any, step: Step, child: Any) -> None:
        """What is inside has been edited in place."""

    def to_json(self, value: Any, out: JsonOutput) -> object:
        return {
            str(parse_path(step)[0]): sized_to_json(kind, item, out) for step, kind, item in self.children(value) or ()
        }

    def _not_a_value(self) -> EncodeError:
        return EncodeError(f"a whole {self.type} cannot be set", hint="set the values inside it")
