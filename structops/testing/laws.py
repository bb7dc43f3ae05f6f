"""The laws that every declared value must obey, whatever its hooks do.

Each struct inside a value is tested on its own, the innermost first, so that a fault is laid at the right door.
"""

import contextlib
import types
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from archives.errors import Error, steps_of
from archives.io.json_text import dump_json, load_json
from archives.memory import Reader, Writer
from archives.versions import NEWEST, Versions, newest_with
from structops.classes.operations import kind_of
from structops.classes.struct_kind import DeclaredStructKind
from structops.core.kind import Kind
from structops.core.node import Node
from structops.core.port_flags import PortFlags
from structops.core.text_cursor import Cursor
from structops.core.type_table import JsonOutput
from structops.reflection.fields import NOT_EXPORTED, NOT_SAVED, PropFlag
from structops.reflection.schema import Schema
from structops.reflection.session import Session
from structops.testing.compare import RoundTripComparer, shared_part, without_optional
from structops.testing.net_laws import net_faults

# The last engine with classic tags, and one with complete type names.
ENGINES = ("5.3", "5.6")
_type_of = type


class LawBroken(AssertionError):
    """A value did not survive. `law` says what was tried, and `path` which field is at fault."""

    def __init__(self, law: str, path: str, detail: str) -> None:
        super().__init__(f"{law}: {path}: {detail}")
        self.law = law
        self.path = path


def assert_roundtrip(value: Any, *, type: Any = None, engines: Sequence[str] = ENGINES) -> None:
    """Check that a value survives copying, tags under each of `engines`, JSON, text and the net, or raise LawBroken."""
    __tracebackhide__ = True
    annotation = type or _type_of(value)
    kind = kind_of(annotation)
    root = Node(kind, value, annotation.__name__ if isinstance(kind, DeclaredStructKind) else "value")
    try:
        for node in root.walk():
            if node is root:
                _Trial(node, annotation).run(engines)
            elif (
                isinstance(inner := without_optional(node.kind), DeclaredStructKind)
                and inner.schema.traits
                and node.value is not None
            ):
                _Trial(node._replace(kind=inner), inner.schema.cls).run(engines)
    except LawBroken as error:
        broken = error.with_traceback(None)
    else:
        return
    # Hypothesis shrinks only among failures that were raised at the same place, so all are raised here.
    broken.__context__ = None
    raise broken


def _writer(versions: Versions = NEWEST, delta: bool = False) -> Writer:
    ar = Writer(versions)
    ar.context = Session(delta, canonical=True)
    return ar


class _Trial:
    def __init__(self, node: Node, annotation: Any) -> None:
        self.annotation = annotation
        self.kind, self.value, self.path = node
        self.struct = self.kind if isinstance(self.kind, DeclaredStructKind) else None
        self.law = ""

    def run(self, engines: Sequence[str]) -> None:
        self.copy()
        self.identical()
        self.hidden_state()
        for engine in engines:
            for delta in (False, True):
                self.binary(engine, delta)
        self.json()
        self.text()
        self.among_others()
        self.net()

    def copy(self) -> None:
        with self.trying("copy"):
            copied = self.kind.copy(self.value)
            self.expect(copied, RoundTripComparer())
            if (shared := shared_part(self.kind, self.value, copied)) is not None:
                self.fail(shared, "the copy shares this with its original, so a change to one changes both")
            for name in self.struct.schema.unreflected if self.struct else ():
                item = getattr(self.value, name)
                if isinstance(item, list | dict | set | bytearray) and getattr(copied, name, None) is item:
                    self.fail(f".{name}", "the copy shares this with its original, so a change to one changes both")

    def identical(self) -> None:
        if not self.struct:
            return
        schema, value = self.struct.schema, self.value
        with self.trying("identical"):
            flags = PortFlags.DELTA_COMPARISON
            twin = schema.copy_fields(value)
            # A NaN is unequal to itself, and so is any value that holds one.
            has_nan = any(
                node.value != node.value for node in Node(self.kind, value).walk() if isinstance(node.value, float)
            )
            if not has_nan and not schema.identical(value, twin, flags):
                self.fail("", "the value is not identical to its own copy")
            for member in schema.members if schema.traits else ():
                attribute = member.field.attribute
                ours, default = getattr(value, attribute), getattr(schema.cdo, attribute)
                if member.field.flags & NOT_SAVED or not RoundTripComparer(NOT_SAVED, flags).difference(
                    member.kind, ours, default
                ):
                    continue
                if self.delta_drops(schema, attribute):
                    self.fail(
                        member.step, f"{ours!r} is saved, but compares as identical to {default!r}, so a delta drops it"
                    )

    def hidden_state(self) -> None:
        """What only a serializer saves must still make the struct differ from its default."""
        if not self.struct or "serialize" not in self.struct.hooks:
            return
        schema = self.struct.schema
        with self.trying("identical"):
            for name in schema.unreflected:
                if self.delta_drops(schema, name):
                    self.fail(f".{name}", "it is saved, but no comparison sees it, so a delta drops it")

    def delta_drops(self, schema: Schema, attribute: str) -> bool:
        """Whether putting the attribute back to its default changes the bytes, and yet no comparison sees it."""
        value, other = self.value, schema.copy_fields(self.value)
        vars(other)[attribute] = getattr(schema.cdo, attribute)
        return schema.identical(value, other, PortFlags.DELTA_COMPARISON) and self.saved(value) != self.saved(other)

    def binary(self, engine: str, delta: bool) -> None:
        versions = Versions.of_engine(engine)
        kind = kind_of(self.annotation, versions)
        with self.trying(f"tagged binary (UE {engine}{', delta' if delta else ''})"):
            before = self.struct.schema.copy_fields(self.value) if self.struct else self.kind.copy(self.value)
            data = self.saved(self.value, versions, delta)
            if changed := RoundTripComparer().difference(self.kind, before, self.value):
                self.fail(changed.steps, f"saving changed {changed.expected!r} to {changed.got!r}")

            def load(start: Any) -> Any:
                ar = Reader(data, versions)
                loaded = kind.load(ar, start, True)
                self.expect(
                    loaded, RoundTripComparer(NOT_SAVED, PortFlags.NONE if delta else PortFlags.CASE_SENSITIVE), kind
                )
                if ar.remaining:
                    self.fail("", f"loading left {ar.remaining} of the {len(data)} bytes unread")
                return loaded

            self.load_or_blame(load, NOT_SAVED)

    def among_others(self) -> None:
        """A hook must work in a list, under the versions that a header would list, and over another default."""
        if (
            not self.struct
            or not self.struct.schema.traits
            or self.struct.schema.is_object
            or not self.saved(self.value)
        ):
            return
        schema, annotation = self.struct.schema, self.annotation
        twice, pair = kind_of(types.GenericAlias(list, annotation)), [self.value, self.value]
        with self.trying("tagged binary (twice in a list)"):
            ar = _writer()
            twice.write(ar, pair)
            listed = newest_with(ar.used_versions)
            reader = Reader(bytes(ar), listed)
            for loaded in twice.read(reader):
                self.expect(loaded, RoundTripComparer(NOT_SAVED, PortFlags.NONE))
            if reader.remaining:
                self.fail("", f"loading left {reader.remaining} bytes unread")
        with self.trying("tagged binary (over another default)"):
            ar = _writer()
            self.kind.save(ar, schema.cdo, self.value, True)
            loaded = self.kind.load(Reader(bytes(ar)), schema.copy_fields(self.value), True)
            if found := RoundTripComparer(NOT_SAVED).difference(self.kind, schema.cdo, loaded):
                self.fail(found.steps, f"{found.expected!r} came back as {found.got!r}")
        with self.trying("text (twice in a list)"):
            cursor = Cursor(twice.export_text(pair, None, PortFlags.EXACT))
            if len(twice.import_text(cursor, None, PortFlags.EXACT)) != len(pair):
                self.fail("", "the import reads past the end of its own text")

    def json(self) -> None:
        with self.trying("JSON"):
            text = dump_json(self.kind.to_json(self.kind.own(self.value), JsonOutput()))
            self.expect(self.kind.from_json(load_json(text)), RoundTripComparer(NOT_SAVED))

    def text(self) -> None:
        for flags in (PortFlags.EXACT | PortFlags.ALL_FIELDS, PortFlags.EXACT, PortFlags.NONE):
            flags |= PortFlags.DELIMITED
            with self.trying("text"):
                text = self.kind.export_text(self.value, None, flags)
                self.law = f"text {text!r}"

                def load(start: Any, text: str = text, flags: PortFlags = flags) -> None:
                    cursor = Cursor(text)
                    loaded = self.kind.import_text(cursor, start, flags)
                    if flags & PortFlags.EXACT:
                        self.expect(loaded, RoundTripComparer(NOT_EXPORTED, in_text=True))
                    if cursor.peek():
                        raise cursor.error("the import stopped early")

                self.load_or_blame(load, NOT_EXPORTED)

    def net(self) -> None:
        with self.trying("net"):
            for steps, detail in net_faults(self.kind, self.value):
                self.fail(steps, detail)

    def load_or_blame(self, load: Callable[[Any], object], skipped: PropFlag) -> None:
        """If a hook fails while loading, name the first field that it had not got right by then."""
        if not self.struct:
            load(self.kind.default())
            return
        schema = self.struct.schema
        start = schema.starting_from(schema.cdo)
        try:
            load(start)
        except LawBroken:
            raise
        except Exception as error:
            if isinstance(error, Error) and error.path:
                raise
            # Fields at their defaults look right even if they were never reached, so try from zero as well.
            zeroed = schema.zeroed()
            with contextlib.suppress(Exception):
                load(zeroed)
            for partial in (start, zeroed):
                with contextlib.suppress(Error):
                    if wrong := RoundTripComparer(skipped, in_text=True).difference(self.kind, self.value, partial):
                        raise LawBroken(self.law, self.path + wrong.steps, f"loading failed here: {error}") from error
            raise

    def saved(self, value: Any, versions: Versions = NEWEST, delta: bool = False) -> bytes:
        ar = _writer(versions, delta)
        kind = kind_of(self.annotation, ar.versions)
        kind.save(ar, kind.own(value), self.struct.schema.cdo if self.struct else kind.default(), True)
        return bytes(ar)

    def expect(self, got: Any, comparison: RoundTripComparer, kind: Kind[Any] | None = None) -> None:
        if found := comparison.difference(kind or self.kind, self.value, got):
            self.fail(found.steps, f"{found.expected!r} came back as {found.got!r}")

    def fail(self, steps: str, detail: str) -> None:
        raise LawBroken(self.law, self.path + steps, detail)

    @contextlib.contextmanager
    def trying(self, law: str) -> Iterator[None]:
        self.law = law
        try:
            yield
        except LawBroken:
            raise
        except Error as error:
            raise LawBroken(self.law, self.path + steps_of(error), error.cause) from error
        except Exception as error:
            raise LawBroken(self.law, self.path, f"a hook raised {error!r}") from error
