"""The kind of something that paths lead through, but that is no value: a package, an export, an ini section."""

from typing import Any

from archives.errors import EncodeError
from archives.memory import Reader, Writer
from structops.core.kind import Kind
from structops.core.paths import Step, parse_path
from structops.core.type_table import JsonOutput, sized_to_json


class VirtualKind(Kind[Any]):
    holds_tags = True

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
