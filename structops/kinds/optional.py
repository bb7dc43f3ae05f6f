"""TOptional: a bool, then the value if there is one. An unset value is None, and paths go straight through."""

from collections.abc import Iterator, Sequence
from typing import Any

from archives.memory import Reader, Writer
from structops.core.catalog import Site
from structops.core.json_types import JsonOutput
from structops.core.kind import Child, Kind, Maker
from structops.core.paths import PathError, Step
from structops.core.type_name import TypeName
from structops.kinds.containers import ContainerKind


class OptionalKind(ContainerKind[Any], tag="OptionalProperty"):
    def __init__(self, type_name: TypeName, site: Site, inner: Kind[Any] | None = None) -> None:
        super().__init__(type_name, site)
        self.inner = inner or self.parts[0]

    def zero(self) -> None:
        return None

    def check(self, value: Any) -> Any:
        return None if value is None else self.inner.check(value)

    def own(self, value: Any) -> Any:
        return None if value is None else self.inner.own(value)

    def holds_nothing(self, value: Any) -> bool:
        return value is None

    def read(self, ar: Reader) -> Any:
        return self.inner.read(ar) if ar.boolean() else None

    def write(self, ar: Writer, value: Any) -> None:
        if ar.boolean(value is not None):
            self.inner.write(ar, value)

    def plausible(self, values: Sequence[Any]) -> bool:
        return self.inner.plausible([value for value in values if value is not None])

    def to_json(self, value: Any, out: JsonOutput) -> object:
        return None if value is None else self.inner.to_json(value, out)

    def from_json(self, data: object) -> Any:
        return None if data is None else self.inner.from_json(data)

    def children(self, value: Any) -> Iterator[Child] | None:
        return None if value is None else self.inner.children(value)

    def child(self, value: Any, step: Step) -> tuple[Kind[Any], Any]:
        return self.inner.child(_set(value), step)

    def put(self, value: Any, step: Step, child: Any) -> None:
        self.inner.put(_set(value), step, child)

    def insert(self, value: Any, step: Step, make: Maker, type_name: TypeName | None) -> None:
        self.inner.insert(_set(value), step, make, type_name)

    def remove(self, value: Any, step: Step) -> None:
        self.inner.remove(_set(value), step)


def _set(value: Any) -> Any:
    if value is None:
        raise PathError("the optional value is not set")
    return value
