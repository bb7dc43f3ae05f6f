"""Records in which one stored byte selects the fields that follow it."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any, ClassVar, Generic

from archives.errors import DecodeError, EncodeError, describe, suggest
from archives.memory import Reader, Writer
from structops.core.catalog import PropertySite
from structops.core.kind import Child, Kind, Strategies
from structops.core.port_flags import PortFlags
from structops.core.record import R, RecordKind, engine_name
from structops.core.type_name import TypeName
from structops.core.type_table import JsonOutput
from structops.kinds.containers import ForwardingKind
from structops.kinds.strings import TextualKind


class Selector(TextualKind):
    """The byte that selects a variant, as that variant's name. Within the variant it has only the one value."""

    size = 1

    def __init__(self, site: PropertySite, name: str, byte: int) -> None:
        super().__init__(TypeName("ByteProperty"), site)
        self._name = name
        self._byte = byte

    def zero(self) -> str:
        return self._name

    def check(self, value: Any) -> str:
        if value != self._name:
            raise EncodeError("this decides which other fields there are", hint="set the whole value instead")
        return self._name

    def strategy(self, st: Strategies, depth: int) -> Any:
        return st.just(self._name)

    def read(self, ar: Reader) -> str:
        ar.u8()
        return self._name

    def write(self, ar: Writer, value: str) -> None:
        ar.u8(self._byte)


class _UnstoredSelector(Selector):
    size = 0

    def read(self, ar: Reader) -> str:
        return self._name

    def write(self, ar: Writer, value: str) -> None:
        pass


class VariantKind(ForwardingKind[R], Generic[R]):
    record: type[R]
    # The field that selects, and the name for each of its bytes.
    selector: ClassVar[str]
    names: ClassVar[Mapping[int, str]]
    # The one variant of an engine from before the byte was stored.
    only: str | None = None

    @abstractmethod
    def fields(self, name: str, selector: Selector) -> dict[str, Kind[Any]]:
        """The stored fields of one variant, the selector among them."""

    def skip_to_selector(self, ar: Reader) -> None:
        """Step over the fields before the selector."""

    @cached_property
    def _variants(self) -> dict[str, RecordKind[R] | None]:
        """Each is made when it is first wanted, since a file seldom has more than two."""
        return dict.fromkeys([self.only] if self.only else self.names.values())

    def _variant(self, name: str) -> RecordKind[R]:
        if (kind := self._variants[name]) is None:
            byte = next(byte for byte, known in self.names.items() if known == name)
            selector = (_UnstoredSelector if self.only else Selector)(self.site, name, byte)
            kind = self._variants[name] = self.variant(name, selector)
        return kind

    def variant(self, name: str, selector: Selector) -> RecordKind[R]:
        return RecordKind(self.type, self.site, self.record, self.fields(name, selector))

    def zero(self) -> R:
        return self._variant(next(iter(self._variants))).zero()

    def check(self, value: Any) -> R:
        return self.kind_for(value).check(value)

    def own(self, value: Any) -> R:
        return value if isinstance(value, self.record) else self.check(value)

    def identical(self, a: R, b: R, flags: PortFlags) -> bool:
        a, b = self.own(a), self.own(b)
        return self.kind_for(a) is self.kind_for(b) and self.kind_for(a).identical(a, b, flags)

    def strategy(self, st: Strategies, depth: int) -> Any:
        """Only the first variant once deep, since the others may hold this kind again."""
        variants = list(map(self._variant, self._variants))[: None if depth < 3 else 1]
        return st.sampled_from(variants).flatmap(lambda variant: variant.strategy(st, depth))

    def read(self, ar: Reader) -> R:
        name = self.only or self._selected(ar)
        ar.descend()
        try:
            return self._variant(name).read(ar)
        finally:
            ar.depth -= 1

    def _selected(self, ar: Reader) -> str:
        start = ar.pos
        self.skip_to_selector(ar)
        byte = ar.u8()
        if byte not in self.names:
            raise DecodeError(f"unknown {self.record.__name__} {self.selector} {byte}", offset=ar.pos - 1)
        ar.pos = start
        return self.names[byte]

    def write(self, ar: Writer, value: R) -> None:
        value = self.own(value)
        self.kind_for(value).write(ar, value)

    def to_json(self, value: R, out: JsonOutput) -> object:
        value = self.own(value)
        return self.kind_for(value).to_json(value, out)

    def from_json(self, data: object) -> R:
        return self.kind_for(data).from_json(data) if isinstance(data, dict) else self.check(data)

    def children(self, value: R) -> Iterator[Child]:
        value = self.own(value)
        return self.kind_for(value).children(value)

    def kind_for(self, value: object) -> RecordKind[R]:
        key = engine_name(self.selector)
        if isinstance(value, Mapping):
            name = value.get(key, value.get(self.selector))
        elif isinstance(value, self.record):
            name = getattr(value, self.selector)
        else:
            raise self.needs(f"a {self.record.__name__}", value)
        if not isinstance(name, str) or name not in self._variants:
            cause = f"expected the name of a {self.selector}, got {describe(name)}"
            raise EncodeError(cause, hint=suggest(str(name), self._variants)).within(f".{key}")
        return self._variant(name)
