"""Objects' names, outers and paths (the engine's object hash), and the heap that they are found and collected in."""

from __future__ import annotations

import contextvars
import itertools
import re
import weakref
from collections import Counter
from collections.abc import Container
from typing import Any, Generic, NamedTuple, Self, TypeVar

from archives.errors import SchemaError, quote
from archives.names import join_object_path
from structops.reflection.garbage import reachable, release_references
from structops.reflection.schema import DEFAULT_PACKAGE, Schema, schemas

O = TypeVar("O")  # noqa: E741
TRANSIENT = "/Engine/Transient"
_CDO_PREFIX = "Default__"
_serials = itertools.count(1)


class External(NamedTuple):
    """Stands in a reference for an object that is not in the heap, such as an asset, so that its path is not lost."""

    path: str


class Identity:
    """Who an object is. `alive` turns false when it is collected."""

    def __init__(self, heap: Heap) -> None:
        self.heap = heap
        self.name = ""
        self.outer: Any = None
        self.archetype: Any = None
        self.alive = True
        # While it is replicated: what routes its RPCs.
        self.net_object: Any = None
        self.serial = next(_serials)
        self.package = TRANSIENT

    @property
    def path(self) -> str:
        """`/Package.Object:Subobject.Inner`. An object with no outer is in the transient package."""
        names, top = [self.name], self
        while top.outer is not None:
            top = top.outer.__identity__
            names.append(top.name)
        if not top.name.startswith("/"):
            names.append(top.package)
        return join_object_path(names[::-1])

    @property
    def is_cdo(self) -> bool:
        return self.name.startswith(_CDO_PREFIX) and self.package != TRANSIENT

    def forget(self) -> None:
        """Give up the object's name in its heap."""
        if getattr(self.heap._objects.get(key := _key(self.outer, self.name)), "__identity__", None) is self:
            del self.heap._objects[key]

    def become_cdo(self, schema: Schema) -> None:
        self.forget()
        self.name, self.package = _CDO_PREFIX + schema.name, schema.package or DEFAULT_PACKAGE

    def __repr__(self) -> str:
        return f"<Identity {self.path}{'' if self.alive else ', collected'}>"


def _key(outer: Any, name: str) -> tuple[int, str]:
    return 0 if outer is None else outer.__identity__.serial, name.lower()


def _is_within(obj: Any, ids: Container[int]) -> bool:
    while obj is not None and id(obj) not in ids:
        obj = obj.__identity__.outer
    return obj is not None


class Heap:
    """A table of objects by path, with a root set.

    New objects go to the current heap: the one of the innermost `with` block, or else the process's own. A heap does
    not keep an object alive unless it is a root.
    """

    def __init__(self) -> None:
        self._objects: weakref.WeakValueDictionary[tuple[int, str], Any] = weakref.WeakValueDictionary()
        self._roots: dict[int, Any] = {}
        self._garbage: dict[int, Any] = {}
        self._numbers: Counter[str] = Counter()

    @staticmethod
    def current() -> Heap:
        """The heap that new objects go to, and that paths are looked up in."""
        return _entered.get()[-1]

    def __enter__(self) -> Self:
        _entered.set((*_entered.get(), self))
        return self

    def __exit__(self, *exception: object) -> None:
        _entered.set(_entered.get()[:-1])

    def objects(self) -> list[Any]:
        """Every live object."""
        return list(self._objects.values())

    def find(self, path: str) -> Any:
        """The object at a path, in any letter case, or None."""
        package, *names = re.split("[.:]", path)
        if len(names) == 1 and names[0].lower().startswith(_CDO_PREFIX.lower()):
            wanted = f"{package}.{names[0][len(_CDO_PREFIX) :]}".lower()
            return next(
                (schema.cdo for schema in schemas() if schema.is_object and schema.path.lower() == wanted), None
            )
        found = None
        for name in names if package.lower() == TRANSIENT.lower() else [package, *names] if package[:1] == "/" else ():
            found = self._objects.get(_key(found, name))
            if found is None:
                return None
        return found

    def add_root(self, obj: O) -> O:
        """Keep an object, and all that it refers to, through every collection."""
        if not identity_of(obj).alive:
            raise SchemaError(f"{identity_of(obj).path} has been collected")
        self._roots[id(obj)] = obj
        return obj

    def remove_root(self, obj: object) -> None:
        """Undo `add_root`."""
        self._roots.pop(id(obj), None)

    def mark_as_garbage(self, obj: object) -> None:
        """Have the next collection destroy an object and all inside it, and set every reference to them to None."""
        if identity_of(obj).is_cdo:
            raise SchemaError("a class default object cannot be destroyed")
        if identity_of(obj).alive:
            identity_of(obj).heap._garbage[id(obj)] = obj

    def collect(self) -> list[str]:
        """Destroy every object that no root, replicated object or CDO leads to, and return their paths.

        As in the engine, a local variable is no root. A destroyed object cannot be found, weak references to it give
        None, and its own references are cleared, which frees cycles.
        """
        doomed = self._doomed()
        for obj in doomed.values():
            self.remove_root(obj)
            stop_replicating(obj)
        self._garbage.clear()
        replicated = [obj for obj in self.objects() if (found := obj.__identity__.net_object) and found.is_spawned]
        marked = reachable([*self._roots.values(), *replicated], schemas(), doomed)
        garbage = [obj for obj in self.objects() if id(obj) not in marked]
        paths = [obj.__identity__.path for obj in garbage]
        for obj in garbage:
            obj.__identity__.forget()
        for obj in garbage:
            identity = obj.__identity__
            identity.alive, identity.outer, identity.archetype = False, None, None
            release_references(obj)
        return paths

    def _doomed(self) -> dict[int, Any]:
        return {id(obj): obj for obj in self.objects() if _is_within(obj, self._garbage)} if self._garbage else {}

    def _eliminate_garbage(self) -> None:
        """Clear the roots' references to what is marked as garbage, and destroy nothing."""
        if self._garbage:
            reachable(self._roots.values(), (), self._doomed())

    def _adopt(self, outer: Any) -> None:
        """Move an object here from another heap, with all inside it."""
        if (former := identity_of(outer).heap) is not self:
            former.remove_root(outer)
            for obj in [obj for obj in former.objects() if _is_within(obj, {id(outer)})]:
                self._place(obj, obj.__identity__.name, obj.__identity__.outer, or_numbered=True)

    def _place(self, obj: Any, name: str | None, outer: Any, *, or_numbered: bool = False) -> None:
        """Give an object its name and outer. Without a name, it gets its class's and a number."""
        identity = obj.__identity__
        if name is not None and (not name or re.search("[.:]", name) or (name[0] == "/" and outer is not None)):
            raise SchemaError(f"{quote(name)} cannot be an object's name", hint="`.` and `:` separate names in a path")
        stem = name or obj.__schema__.name
        while name is None or self._objects.get(_key(outer, name), obj) is not obj:
            if name == stem and not or_numbered:
                raise SchemaError(f"there is already an object {self._objects[_key(outer, stem)].__identity__.path}")
            name = f"{stem}_{self._numbers[stem]}"
            self._numbers[stem] += 1
        if identity.name:
            identity.forget()
        identity.heap, identity.name, identity.outer = self, name, outer
        self._objects[_key(outer, name)] = obj


# The library's own way into a heap. These are functions so that Heap has no public members for them.
place_object, adopt, eliminate_garbage = Heap._place, Heap._adopt, Heap._eliminate_garbage
_entered: contextvars.ContextVar[tuple[Heap, ...]] = contextvars.ContextVar("heaps", default=(Heap(),))


def identity_of(obj: object) -> Identity:
    """An object's `name`, `outer`, `path` and `archetype`, and whether it is `alive`."""
    identity = getattr(obj, "__identity__", None)
    if not isinstance(identity, Identity):
        raise TypeError(f"expected an Object, got {type(obj).__name__}")
    return identity


def inner_object(outer: Any, name: str) -> Any:
    return identity_of(outer).heap._objects.get(_key(outer, name))


def is_garbage(obj: object) -> bool:
    """Whether an object has been collected, or is marked to be."""
    return not identity_of(obj).alive or id(obj) in identity_of(obj).heap._garbage


def server_of(obj: object) -> Any:
    """The server that replicates an object, or None. A client's copy has a `net_object` too, but no server."""
    return getattr(identity_of(obj).net_object, "server", None)


def stop_replicating(obj: object) -> None:
    if server := server_of(obj):
        server.destroy(obj)


class Weak(Generic[O]):
    """TWeakObjectPtr: a reference that does not keep its object, and gives None once that is gone."""

    __slots__ = ("_hash", "_target")

    def __init__(self, target: O | External | None = None) -> None:
        self._target = target if target is None or isinstance(target, External) else weakref.ref(target)
        # Fixed now, since the object may go while this is a key.
        self._hash = hash(target) if target is None or isinstance(target, External) else identity_of(target).serial

    def get(self) -> O | None:
        """The object, if it is alive."""
        target = self._target() if isinstance(self._target, weakref.ref) else None
        return target if target is not None and identity_of(target).alive else None

    def __eq__(self, other: object) -> bool:
        return same_referent(referent_of(self), referent_of(other)) if isinstance(other, Weak) else NotImplemented

    def __hash__(self) -> int:
        return self._hash

    def __reduce__(self) -> tuple[Any, ...]:
        return Weak, (referent_of(self),)

    def __repr__(self) -> str:
        target = self.get()
        return f"Weak({referent_of(self)!r})" if target is None else f"Weak(<{identity_of(target).path}>)"


def referent_of(weak: Weak[Any]) -> Any:
    """As `get`, but an External is kept."""
    return weak._target if isinstance(weak._target, External) else weak.get()


def same_referent(a: object, b: object) -> bool:
    return a is b or (isinstance(a, External) and isinstance(b, External) and a == b)
