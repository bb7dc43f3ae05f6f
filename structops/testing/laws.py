"""The laws that every declared value must obey, whatever its hooks do.

Each struct inside a value is tested on its own, the innermost first, so that a fault is laid at the right door.
"""

import contextlib
import dis
import itertools
import types
from collections.abc import Callable, Iterator, Sequence
from operator import length_hint
from typing import Any, Literal

from archives.bits.quantize import OutOfRangeError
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
from structops.kinds.arrays import ListKind
from structops.net.package_map import PackageMap
from structops.reflection.fields import NOT_EXPORTED, NOT_SAVED, PropFlag
from structops.reflection.kinds.dict_and_set import DictKind
from structops.reflection.schema import Schema
from structops.reflection.session import Session
from structops.testing.compare import (
    RoundTripComparer,
    has_own_code,
    is_plain,
    kinds_in,
    shared_part,
    show,
    without_optional,
)
from structops.testing.net_laws import (
    arrives_whole,
    carrier_faults,
    delivered_by,
    hook_faults,
    net_hooks_of,
    package_map_for,
    sent_by,
)
from structops.testing.strategies import narrowed
from structops.testing.tolerance import Losses, Stated, Tolerances, arrivals, fields_of, replaced
from structops.traits.flags import OWN_EQUALITY

# The last engine with classic tags, and one with complete type names.
ENGINES = ("5.3", "5.6")
_type_of = type
# Every law; only those that a struct's hooks bear on; or for a long value, one trip through each hook.
Effort = Literal["full", "hooks", "once"]


class LawBroken(AssertionError):
    """A value did not survive. `law` says what was tried, and `path` which field is at fault."""

    def __init__(self, law: str, path: str, detail: str) -> None:
        super().__init__(f"{law}: {path}: {detail}")
        self.law = law
        self.path = path
        self.detail = detail


class Refused(LawBroken):
    """A hook would not save the value, and said so with an error of its own."""


def assert_roundtrip(
    value: Any,
    *,
    type: Any = None,
    engines: Sequence[str] = ENGINES,
    exact_net: bool = False,
    tolerance: Stated | None = None,
) -> None:
    """Check that a value survives copying, tags under each of `engines`, JSON, text and the net, or raise LawBroken.

    `exact_net` and `tolerance` are as for `check_laws`.
    """
    __tracebackhide__ = True
    laws = Laws(type or _type_of(value), engines, exact_net, tolerance)
    laws.check(value)
    laws.losses.warn(is_one_value=True)


class Laws:
    """The laws for one type, with the options of a run."""

    def __init__(
        self, annotation: Any, engines: Sequence[str], exact_net: bool, tolerance: Stated | Tolerances | None
    ) -> None:
        self.annotation, self.kind = annotation, kind_of(annotation)
        self.name: str = annotation.__name__ if isinstance(self.kind, DeclaredStructKind) else "value"
        self.engines, self.exact_net = engines, exact_net
        self.tolerances = Tolerances.of(tolerance, [self.kind])
        self.losses = Losses()

    def check(self, value: Any, effort: Effort = "full", *, disk: bool = True, net: bool = True) -> None:
        __tracebackhide__ = True
        try:
            for trial, _ in self._trials(value, effort) if disk else ():
                trial.run(self.engines)
            for trial, tolerances in self._trials(self.tolerances.clamped(self.kind, value), effort) if net else ():
                trial.net(tolerances, None if self.exact_net else self.losses)
        except LawBroken as error:
            broken = error.with_traceback(None)
        else:
            return
        # Hypothesis shrinks only among failures that were raised at the same place, so all are raised here.
        broken.__context__ = None
        raise broken

    def _trials(self, value: Any, effort: Effort) -> Iterator[tuple["_Trial", Tolerances]]:
        root = Node(self.kind, value, self.name)
        for node, tolerances in _inside(root, self.tolerances, effort):
            yield _Trial(node, node.kind.schema.cls, effort), tolerances  # type: ignore[attr-defined]
        yield _Trial(root, self.annotation, effort), self.tolerances


def _inside(node: Node, tolerances: Tolerances, effort: Effort) -> Iterator[tuple[Node, Tolerances]]:
    """The structs with traits inside a value, the innermost first."""
    if node.value is None or (effort != "full" and is_plain(node.kind)):
        return
    outer = without_optional(node.kind)
    names = [field[0] for field in fields_of(outer)]
    is_sampled = effort != "full" and not names
    for at, child in enumerate(itertools.islice(node.children() or (), 4 if is_sampled else None)):
        below = tolerances.below(outer, names[at]) if names else tolerances
        yield from _inside(child, below, effort)
        inner = without_optional(child.kind)
        if isinstance(inner, DeclaredStructKind) and inner.schema.traits and child.value is not None:
            yield child._replace(kind=inner), below


def _is_deliberate(error: BaseException) -> bool:
    """Whether a hook raised this itself or stated a limit, as against running into the end of a number's range."""
    while inner := error.__cause__ or error.__context__:
        if isinstance(inner, LawBroken):
            break
        error = inner
    last = error.__traceback__
    while last and last.tb_next:
        last = last.tb_next
    if last is None:
        return False
    code = last.tb_frame.f_code
    if last.tb_frame.f_globals.get("__name__", "").partition(".")[0] in ("structops", "archives"):
        return code.co_name in ("bounded_int", "run_net_hook")
    return dis.opname[code.co_code[last.tb_lasti]] == "RAISE_VARARGS"


def _writer(versions: Versions = NEWEST, delta: bool = False) -> Writer:
    ar = Writer(versions)
    ar.context = Session(delta, canonical=True)
    return ar


class _Trial:
    def __init__(self, node: Node, annotation: Any, effort: Effort) -> None:
        self.annotation, self.effort = annotation, effort
        self.kind, self.value, self.path = node
        self.struct = self.kind if isinstance(self.kind, DeclaredStructKind) else None
        self.law, self.broken = "", LawBroken

    def run(self, engines: Sequence[str]) -> None:
        if self.effort != "full":
            self.run_hooks(engines)
            return
        self.copy()
        self.identical()
        self.changed_element()
        self.hidden_state()
        for engine in engines:
            for delta in (False, True):
                self.binary(engine, delta)
        self.json()
        self.text()
        self.among_others()

    def run_hooks(self, engines: Sequence[str]) -> None:
        def has(*hooks: str) -> bool:
            return any(hook in self.struct.hooks for hook in hooks) if self.struct else has_own_code(self.kind)

        if has("__copy__"):
            self.copy()
        if has("identical", "__eq__") and self.effort != "once":
            self.identical()
        has_own_kind = any(
            has_own_code(kind) for kind in kinds_in(self.kind) if not isinstance(kind, DeclaredStructKind)
        )
        for engine in engines[:1] if has("serialize", "post_serialize") or has_own_kind else ():
            self.binary(engine, False)
        if has("export_text_item", "import_text_item"):
            self.text()

    def copy(self) -> None:
        with self.trying("copy"):
            copied = self.kind.copy(self.value)
            self.expect(copied, RoundTripComparer())
            if self.effort != "once" and (shared := shared_part(self.kind, self.value, copied)) is not None:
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

    def changed_element(self) -> None:
        """A comparison must look at what is in a container, and not only at its length or its keys."""
        schema = self.struct and self.struct.schema
        if not schema or not schema.traits & OWN_EQUALITY or any(map(narrowed, schema.reach)):
            return
        with self.trying("identical"):
            for member in (member for member in schema.members if not member.field.flags & NOT_SAVED):
                kind, ours = without_optional(member.kind), getattr(self.value, member.field.attribute)
                theirs = ours
                if ours and isinstance(kind, DictKind):
                    theirs = {**ours, next(reversed(ours)): kind.value.default()}
                elif ours and isinstance(kind, ListKind) and ours[-1] not in ours[:-1]:
                    theirs = kind.check([*ours[:-1], kind.element.default()])
                if not RoundTripComparer(NOT_SAVED, PortFlags.NONE).difference(kind, ours, theirs):
                    continue
                other = replaced(self.struct, self.value, {member.field.attribute: theirs})
                if schema.identical(self.value, other, PortFlags.DELTA_COMPARISON) and self.saved(
                    self.value
                ) != self.saved(other):
                    self.fail(member.step, f"{show(ours)} compares as identical to {show(theirs)}, so a delta drops it")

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
            before = self.snapshot()
            data = self.saved(self.value, versions, delta)
            if changed := RoundTripComparer(is_brief=self.effort == "once").difference(self.kind, before, self.value):
                self.fail(changed.steps, f"saving changed {show(changed.expected)} to {show(changed.got)}")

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
        every = (PortFlags.EXACT | PortFlags.ALL_FIELDS, PortFlags.EXACT, PortFlags.NONE)
        for flags in every[: 1 if self.effort == "once" else None]:
            flags |= PortFlags.DELIMITED
            with self.trying("text"):
                with self.saving():
                    text = self.kind.export_text(self.value, None, flags)
                self.law = f"text {text!r}" if len(text) < 200 else f"text {show(text)}"

                def load(start: Any, text: str = text, flags: PortFlags = flags) -> None:
                    cursor = Cursor(text)
                    loaded = self.kind.import_text(cursor, start, flags)
                    if flags & PortFlags.EXACT:
                        self.expect(loaded, RoundTripComparer(NOT_EXPORTED, in_text=True))
                    if cursor.peek():
                        raise cursor.error("the import stopped early")

                self.load_or_blame(load, NOT_EXPORTED)

    def net(self, tolerances: Tolerances, losses: Losses | None) -> None:
        """What a hook loses is added to `losses`, or with none is a failure. A quantized form may refuse a value."""
        kind, value, hooks = self.kind, self.value, net_hooks_of(self.kind)
        if not hooks and self.effort != "full":
            return
        with self.trying("net"), contextlib.suppress(OutOfRangeError):
            package_map = package_map_for(kind, value) if self.effort == "full" else PackageMap(inline=True)
            if self.effort == "once":
                for hook in hooks:
                    self.judge(self.delivered(hook, package_map), tolerances, losses)
                return
            # Tracing is slow, and has nothing to explain if the value arrives as it is.
            if self.effort == "hooks" and all(arrives_whole(hook, kind, value, package_map) for hook in hooks):
                return
            for hook in hooks:
                self.note_refusal(hook, package_map)
            for steps, detail in hook_faults(kind, value, package_map):
                self.fail(steps, detail)
            for hook in hooks:
                self.judge(self.delivered(hook, package_map), tolerances, losses)
            for steps, detail in carrier_faults(kind, value, package_map) if self.effort == "full" else ():
                self.fail(steps, detail)

    def delivered(self, hook: str, package_map: PackageMap) -> Any:
        try:
            delivered = delivered_by(hook, self.kind, self.value, package_map)
            # Removals have a count too. Hooks tend to search lists for them, which would take minutes at any length.
            if (
                hook == "net_delta_serialize"
                and self.struct
                and max(map(length_hint, vars(self.value).values()), default=0) < 2000
            ):
                cdo = self.struct.schema.cdo
                alone, after = (delivered_by(hook, self.kind, cdo, package_map, base) for base in (None, delivered))
                self.expect_of(
                    alone, after, RoundTripComparer(rounded=True), "arrives with no base, but against one it is"
                )
            return delivered
        except OutOfRangeError:
            raise
        except Error as error:
            failure = error
        self.note_refusal(hook, package_map)
        raise failure

    def note_refusal(self, hook: str, package_map: PackageMap) -> None:
        with contextlib.suppress(Error), self.saving():
            sent_by(hook, self.kind, self.value, package_map)

    def judge(self, delivered: Any, tolerances: Tolerances, losses: Losses | None) -> None:
        for arrival in arrivals(self.kind, self.value, delivered, tolerances) if has_own_code(self.kind) else ():
            if losses:
                losses.note(self.annotation, arrival)
            elif arrival.is_lost:
                is_number = type(arrival.sent) in (int, float) and arrival.got is not None
                self.fail(arrival.steps, f"{arrival}{' (if that is meant, state a tolerance)' * is_number}")

    def snapshot(self) -> Any:
        if not self.struct:
            return self.kind.copy(self.value)
        if self.effort != "once":
            return self.struct.schema.copy_fields(self.value)
        # Only the containers of a long value, and not what is in them.
        copied = self.struct.schema.zeroed()
        for name, item in vars(self.value).items():
            vars(copied)[name] = item.copy() if isinstance(item, list | dict | set | bytearray) else item
        return copied

    @contextlib.contextmanager
    def saving(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self.broken = Refused if _is_deliberate(error) else LawBroken
            raise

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
        with self.saving():
            kind.save(ar, kind.own(value), self.struct.schema.cdo if self.struct else kind.default(), True)
        return bytes(ar)

    def expect(self, got: Any, comparison: RoundTripComparer, kind: Kind[Any] | None = None) -> None:
        self.expect_of(self.value, got, comparison, "came back as", kind)

    def expect_of(
        self, expected: Any, got: Any, comparison: RoundTripComparer, how: str, kind: Kind[Any] | None = None
    ) -> None:
        if found := comparison._replace(is_brief=self.effort == "once").difference(kind or self.kind, expected, got):
            self.fail(found.steps, f"{show(found.expected)} {how} {show(found.got)}")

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
            raise self.broken(self.law, self.path + steps_of(error), error.cause) from error
        except Exception as error:
            raise self.broken(self.law, self.path, f"a hook raised {error!r}") from error
