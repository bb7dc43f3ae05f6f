"""FArchive: one interface for loading and saving, so that a layout is written down once.

C++'s `Ar << x` is `x = ar.f32(x)` here: a loading archive ignores the argument, and a saving one returns it.
"""

import contextlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Protocol, TypeVar

from archives import numbers
from archives.errors import DecodeError, EncodeError, Error
from archives.guid import ZERO_GUID, Guid
from archives.limits import current_limits, how_to_raise
from archives.numbers import N, Number
from archives.versions import NEWEST, CustomVersion, Versions

T = TypeVar("T")


class Scalars(ABC):
    """The single values that an archive and a structured archive's slot both take."""

    @abstractmethod
    def number(self, number: Number[N], value: N) -> N: ...

    @abstractmethod
    def boolean(self, value: bool = False) -> bool:
        """A bool, which the engine stores in four bytes."""

    @abstractmethod
    def string(self, value: str = "") -> str:
        """An FString."""

    @abstractmethod
    def name(self, value: str = "") -> str:
        """An FName."""

    @abstractmethod
    def reference(self, value: str = "") -> str:
        """A reference to an object, by its path."""

    @abstractmethod
    def guid(self, value: Guid = ZERO_GUID) -> Guid:
        """An FGuid."""

    @abstractmethod
    def blob(self, value: bytes = b"") -> bytes:
        """A TArray<uint8>: a count, then the bytes."""

    def i8(self, value: int = 0) -> int:
        return self.number(numbers.I8, value)

    def i16(self, value: int = 0) -> int:
        return self.number(numbers.I16, value)

    def i32(self, value: int = 0) -> int:
        return self.number(numbers.I32, value)

    def i64(self, value: int = 0) -> int:
        return self.number(numbers.I64, value)

    def u8(self, value: int = 0) -> int:
        return self.number(numbers.U8, value)

    def u16(self, value: int = 0) -> int:
        return self.number(numbers.U16, value)

    def u32(self, value: int = 0) -> int:
        return self.number(numbers.U32, value)

    def u64(self, value: int = 0) -> int:
        return self.number(numbers.U64, value)

    def f32(self, value: float = 0.0) -> float:
        return self.number(numbers.F32, value)

    def f64(self, value: float = 0.0) -> float:
        return self.number(numbers.F64, value)


class Policy(Protocol):
    """How an archive stores names, or references to objects. One body serves both directions."""

    def __call__(self, ar: "Archive", value: str, /) -> str: ...


class Untagged(Protocol):
    """What reads and writes a struct in place of the tag loop, for unversioned properties."""

    def read_struct(self, ar: Any, layout: Any, /) -> tuple[Any, list[Any]]: ...

    def write_struct(self, ar: Any, bag: Any, /) -> None: ...

    def learn(self, name: str, definition: Any, /) -> None:
        """Take note of a struct or a class that the file itself defines."""


class Context(Protocol):
    """The options of one load or save, which every depth needs. Archives only pass it on."""

    def redirect_path(self, path: str, /) -> str: ...

    def redirect_entry(self, enum: str, entry: str, /) -> str: ...


class Retag(Protocol):
    """Gives a tag as the name table that is being written has it. A tag is otherwise encoded once, in advance."""

    def __call__(self, tag: Any, /) -> Any: ...


class Policies(Protocol):
    """How one package stores names, references and soft paths: as indices into its own tables."""

    # None if the package has no list of them.
    soft_paths: Policy | None
    # The indices of the objects that have been read or written, in order.
    objects_used: dict[int, None]
    # For a path that a declared field has referred to, the class that the field takes.
    declared_classes: dict[str, str]
    # The package's tables, and the kinds of its declared types. Both belong to the layers above.
    tables: Any
    catalog: Any

    def names(self, ar: "Archive", value: str, /) -> str: ...

    def objects(self, ar: "Archive", value: str, /) -> str: ...

    def encoded_name(self, name: str, /) -> bytes:
        """What `names` writes."""


def as_string(ar: "Archive", value: str, /) -> str:
    """The policy of save games (FObjectAndNameAsStringProxyArchive): the text itself."""
    return ar.string(value)


class Archive(Scalars):
    """A stream that is either loading or saving, and the versions and policies that its bytes follow."""

    loading: bool

    def __init__(self, versions: Versions = NEWEST, *, names: Policy = as_string, objects: Policy = as_string) -> None:
        self.versions = versions
        self.names = names
        self.objects = objects
        self.soft_paths: Policy | None = None
        if versions.policies:
            self.follow(versions.policies)
        self.untagged: Untagged | None = None
        self.used_versions: dict[Guid, int] = {}
        self.depth = 0
        self.limits = current_limits()
        self.context: Context | None = None

    def follow(self, policies: Policies) -> None:
        self.names, self.objects, self.soft_paths = policies.names, policies.objects, policies.soft_paths

    @property
    def saving(self) -> bool:
        return not self.loading

    @abstractmethod
    def tell(self) -> int:
        """The offset of the next byte."""

    @abstractmethod
    def raw(self, size: int, value: bytes = b"") -> bytes:
        """Exactly `size` bytes, with no count before them."""

    @abstractmethod
    def utf8_string(self, value: str = "") -> str:
        """An FUtf8String: a count, then UTF-8 with no NUL."""

    def descend(self) -> None:
        """Count one more level of nesting. The caller lowers `depth` again."""
        if self.depth >= self.limits.depth:
            cause, hint = f"values are nested more than {self.limits.depth} deep", how_to_raise("depth")
            raise DecodeError(cause, offset=self.tell(), hint=hint) if self.loading else EncodeError(cause, hint=hint)
        self.depth += 1

    @contextlib.contextmanager
    def nested(self) -> Iterator[None]:
        self.descend()
        try:
            yield
        finally:
            self.depth -= 1

    def count(self, value: int = 0) -> int:
        """The number of elements that follow. Loading refuses more of them than there are bytes left."""
        return self.i32(value)

    def boolean(self, value: bool = False) -> bool:
        stored = self.u32(1 if value else 0)
        if stored > 1:
            raise DecodeError(f"a bool must be 0 or 1, got {stored}", offset=self.tell() - 4)
        return stored == 1

    def bit(self, value: bool = False) -> bool:
        """One bit on a bit archive, and a whole byte on any other."""
        return self.u8(1 if value else 0) != 0

    def name(self, value: str = "") -> str:
        return self.names(self, value)

    def reference(self, value: str = "") -> str:
        return self.objects(self, value)

    def guid(self, value: Guid = ZERO_GUID) -> Guid:
        return Guid.from_bytes(self.raw(16, bytes(value)))

    def blob(self, value: bytes = b"") -> bytes:
        return self.raw(self.count(len(value)), value)

    def array(self, values: Sequence[T], element: Callable[[T], T], blank: T) -> list[T]:
        """A TArray, such as `ar.array(scores, ar.i32, 0)`. When loading, `element` is given `blank` each time."""
        result: list[T] = []
        for index in range(self.count(len(values))):
            try:
                result.append(element(blank if self.loading else values[index]))
            except Error as error:
                raise error.within(f"[{index}]") from None
        return result

    def custom_version(self, version: CustomVersion) -> int:
        """UsingCustomVersion and CustomVer in one: the version to follow, or -1 if the data predates the line.

        Saving follows the latest, and notes it in `used_versions`. Data that is newer than that is refused.
        """
        if self.saving:
            return self.used_versions.setdefault(version.guid, version.latest)
        return self.versions.stored(version)
