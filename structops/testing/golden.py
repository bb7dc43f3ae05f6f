"""Golden data: bytes that were recorded once, and the values that they must go on loading as.

A folder has one JSON file for each class. Values are written down field by field, with no hook involved. A file names
no code: its class is looked for among those of the module that the caller gives.
"""

import contextlib
import math
import types
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, Literal

import msgspec

from archives.bits.archive import DEFAULT_NET_VERSION, BitReader, BitWriter
from archives.errors import Error, SchemaError, member_step, quote, suggest
from archives.guid import Guid
from archives.io.files import FilePath, naming, read_source, replace_file
from archives.io.json_text import Strict, bytes_from_json, convert, dump_json, load_document, load_json
from archives.memory import Writer
from archives.versions import Versions
from structops.classes.operations import from_bytes, kind_of
from structops.classes.struct_kind import DeclaredStructKind
from structops.core.kind import Kind
from structops.core.type_table import JsonOutput
from structops.kinds.arrays import ByteArrayKind, ListKind
from structops.kinds.numbers import RealKind
from structops.net.package_map import PackageMap
from structops.net.values import serialize_whole
from structops.reflection.fields import NOT_SAVED
from structops.reflection.kinds.dict_and_set import DictKind, OrderedSetKind
from structops.reflection.kinds.references import ReferenceKind
from structops.reflection.session import Session
from structops.testing.compare import kinds_in, show, without_optional
from structops.testing.edges import edges
from structops.testing.laws import ENGINES, LawBroken
from structops.testing.net_laws import net_hooks_of
from structops.testing.strategies import narrowed
from structops.testing.suite import run_on_instances, types_in
from structops.testing.tolerance import Tolerances, fields_of

_FORMAT, _VERSION = "structops-golden", 1
_LAW = "golden data"


class _Sample(Strict):
    form: Literal["disk", "net"]
    data: str
    value: Any = None
    engine: str = ""
    custom_versions: dict[str, int] = msgspec.field(default_factory=dict)
    net_version: int = 0
    bits: int = 0

    @property
    def key(self) -> str:
        return repr(msgspec.structs.replace(self, value=None))


def record_golden(
    module: types.ModuleType | str, folder: FilePath, *, accept: Collection[str] = (), accept_net: bool = False
) -> list[Path]:
    """Add samples of each struct and object in a module to a folder, and return the files that changed.

    Samples that are there already stay, and must pass as in `check_golden`. For the classes that `accept` names, what
    the old bytes load as today becomes the right answer, and those that no longer load are dropped. `accept_net` drops
    the net samples that fail, of any class.
    """
    classes, accept = {cls.__name__: cls for cls in types_in(module)}, [accept] if isinstance(accept, str) else accept
    for name in set(accept) - classes.keys():
        raise SchemaError(f"there is no class {quote(name)} to accept changes to", hint=suggest(name, classes))
    _refuse_strays(Path(folder), classes)
    texts = {}
    for name, cls in classes.items():
        path = Path(folder, f"{name}.json")
        old, samples = _read(path) if path.exists() else [], {}
        for sample in old:
            try:
                _check(cls, sample, path)
                samples[sample.key] = sample
            except LawBroken:
                if name not in accept and not (accept_net and sample.form == "net"):
                    raise
                with contextlib.suppress(Exception):
                    samples |= {sample.key: _answered(cls, sample)} if sample.form == "disk" else {}
        for sample in _new_samples(cls):
            known = samples.setdefault(sample.key, sample)
            if known.value != sample.value:  # The class has gained a field, which the same bytes now say more of.
                samples[sample.key] = sample
        if list(samples.values()) != old:
            lines = ",\n".join(dump_json(msgspec.to_builtins(sample)) for sample in samples.values())
            texts[path] = f'{{"format": "{_FORMAT}", "version": {_VERSION}, "samples": [\n{lines}\n]}}\n'
    Path(folder).mkdir(parents=True, exist_ok=True)
    for path, text in texts.items():
        replace_file(path, text.encode())
    return list(texts)


def check_golden(module: types.ModuleType | str, folder: FilePath) -> None:
    """Raise LawBroken unless the bytes that `record_golden` put in a folder load as the values that they did then."""
    __tracebackhide__ = True
    classes = {cls.__name__: cls for cls in types_in(module)}
    if not Path(folder).is_dir():
        raise LawBroken(_LAW, str(folder), "there is no such folder (record_golden makes it)")
    _refuse_strays(Path(folder), classes)
    paths = {name: Path(folder, f"{name}.json") for name in classes}
    recorded = {name: _read(path) if path.exists() else [] for name, path in paths.items()}
    for name, samples in recorded.items():
        for sample in samples:
            _check(classes[name], sample, paths[name])
    if missing := [name for name, samples in recorded.items() if not samples]:
        raise LawBroken(_LAW, ", ".join(missing), f"nothing is recorded in {folder} (record_golden adds it)")


def _refuse_strays(folder: Path, classes: Collection[str]) -> None:
    for path in sorted(folder.glob("*.json")):
        if path.stem not in classes:
            advice = "rename the file if the class was renamed, or else delete it"
            raise LawBroken(_LAW, path.stem, f"{path} is for a class that the module does not declare ({advice})")


def _read(path: Path) -> list[_Sample]:
    with naming(str(path)):
        document = load_document(read_source(path)[0], "golden data", _FORMAT, _VERSION)
        return convert(document.get("samples"), list[_Sample], "samples", own=("value",))


def _check(cls: Any, sample: _Sample, path: Path) -> None:
    __tracebackhide__ = True
    is_net = sample.form == "net"
    law = f"{_LAW} ({'net' if is_net else f'UE {sample.engine}'})"
    option = "accept_net=True" if is_net else f'accept=["{cls.__name__}"]'
    advice = f"(if that is meant, call record_golden with {option})"
    try:
        kind, loaded = _load(cls, sample)
        found = next(_differences(kind, sample.value, loaded, cls.__name__), None)
    except Exception as error:
        cause = str(error) if isinstance(error, Error) else f"a hook raised {error!r}"
        raise LawBroken(law, cls.__name__, f"bytes in {path} no longer load: {cause} {advice}") from error
    if found:
        broken = LawBroken(law, found[0], f"{found[1]} {advice}")
        broken.add_note(f"The sample in {path}: {sample.data[:200]}")
        raise broken


def _load(cls: Any, sample: _Sample) -> tuple[Kind[Any], Any]:
    data = bytes_from_json(sample.data)
    if sample.form == "net":
        ar = BitReader(data, sample.bits, net_version=sample.net_version, package_map=PackageMap(inline=True))
        return kind_of(cls), serialize_whole(ar, cls, None)
    stock = Versions.of_engine(sample.engine)
    custom = {**stock.custom, **{Guid(guid): number for guid, number in sample.custom_versions.items()}}
    return kind_of(cls), from_bytes(cls, data, engine=Versions(stock.ue4, stock.ue5, stock.engine, custom))


def _answered(cls: Any, sample: _Sample) -> _Sample:
    plain = _plain(*_load(cls, sample), is_net=sample.form == "net")
    return msgspec.structs.replace(sample, value=load_json(dump_json(plain)))


def _new_samples(cls: Any) -> list[_Sample]:
    """Values that a hook refuses are left out. Whether it should refuse them is for `check_laws` to say."""
    kind, values, samples = kind_of(cls), list[Any](), []
    inside = [one for one in kinds_in(kind) if isinstance(one, DeclaredStructKind)]
    for edge in edges(kind, Tolerances(), everywhere=True):
        for length in [n for n in edge.lengths if n == 129 and edge.is_text] or [0] * edge.is_early:
            with contextlib.suppress(Exception):
                values.append(edge.make(length))
    if any(narrowed(one.schema) for one in inside):
        run_on_instances(cls, lambda value: values.append(value), "golden", max_examples=20)
    # The engines differ only in their tags, which a few values show as well as many.
    forms: list[tuple[Any, str | None]] = [(value, ENGINES[-1]) for value in values]
    forms += [(value, ENGINES[0]) for value in values[:1] + values[-2:]]
    forms += [(value, None) for value in values if any(map(net_hooks_of, inside))]
    failures: dict[str, Exception] = {}
    for value, engine in forms:
        try:
            samples.append(_answered(cls, _saved(cls, value, engine) if engine else _sent(cls, value)))
        except Exception as error:
            failures.setdefault("disk" if engine else "net", error)
    for form in sorted(failures.keys() - {sample.form for sample in samples}):
        raise LawBroken(f"{_LAW} ({form})", cls.__name__, f"no value can be recorded: {failures[form]!r}")
    return samples


def _saved(cls: Any, value: Any, engine: str) -> _Sample:
    ar = Writer(Versions.of_engine(engine))
    ar.context = Session(canonical=True)
    # As in a save's header, the versions of structs that the delta leaves out are listed too.
    for line in (line for schema in cls.__schema__.reach for line in schema.version_lines):
        ar.custom_version(line)
    kind_of(cls, ar.versions).save(ar, value, cls.__schema__.cdo, True)
    used = {str(guid): number for guid, number in ar.used_versions.items()}
    return _Sample("disk", bytes(ar).hex(), engine=engine, custom_versions=used)


def _sent(cls: Any, value: Any) -> _Sample:
    serialize_whole(ar := BitWriter(package_map=PackageMap(inline=True)), cls, value)
    return _Sample("net", bytes(ar).hex(), net_version=DEFAULT_NET_VERSION, bits=ar.position)


def _plain(kind: Kind[Any], value: Any, is_net: bool = False) -> Any:
    kind = without_optional(kind)
    if value is None or isinstance(kind, ReferenceKind):
        return None
    if isinstance(kind, DeclaredStructKind):
        members = (
            kind.net_members if is_net else [one for one in kind.binding.members if not one.field.flags & NOT_SAVED]
        )
        return {one.field.name: _plain(one.kind, getattr(value, one.field.attribute), is_net) for one in members}
    if fields := fields_of(kind):
        return {step[1:]: _plain(inner, getattr(value, name)) for name, step, inner in fields}
    if isinstance(kind, RealKind):  # Every digit, so that a Float may become a Double.
        return float(kind.check(value)) if math.isfinite(value) else repr(float(value))
    if isinstance(kind, DictKind):
        return [[_plain(kind.key, key, is_net), _plain(kind.value, item, is_net)] for key, item in _sorted(kind, value)]
    if isinstance(kind, ListKind | OrderedSetKind) and not isinstance(kind, ByteArrayKind):
        return [_plain(kind.element, item, is_net) for item in _sorted(kind, value)]
    return kind.to_json(kind.own(value), JsonOutput())


def _sorted(kind: Kind[Any], value: Any) -> list[Any]:
    """A set or a map may load in any order."""

    def rank(key: Any) -> str:
        plain = _plain(kind.parts[0], key)
        return repr(list(plain.values()) if isinstance(plain, dict) else plain)

    if isinstance(kind, DictKind):
        return sorted(value.items(), key=lambda entry: rank(entry[0]))
    return sorted(value, key=rank) if isinstance(kind, OrderedSetKind) else list(value)


def _differences(kind: Kind[Any], recorded: Any, value: Any, path: str) -> Iterator[tuple[str, str]]:
    """Only what was recorded is compared, so a new field is no difference."""
    kind = without_optional(kind)
    is_sized = isinstance(recorded, list) and isinstance(value, list | set | dict) and len(recorded) == len(value)
    if isinstance(kind, DeclaredStructKind) and isinstance(recorded, dict) and value is not None:
        for name, item in recorded.items():
            if member := kind.binding.member_for(name, kind.schema.redirects):
                yield from _differences(member.kind, item, getattr(value, member.field.attribute), path + member.step)
            else:
                yield path + member_step(name), "no field has this name any more, or gives it as was="
    elif isinstance(recorded, dict) and value is not None and (fields := fields_of(kind)):
        for name, step, inner in fields:
            yield from _differences(inner, recorded.get(step[1:]), getattr(value, name), path + step)
    elif is_sized and isinstance(kind, DictKind):
        for at, ((key, item), (key_now, item_now)) in enumerate(zip(recorded, _sorted(kind, value), strict=True)):
            yield from _differences(kind.key, key, key_now, f"{path}[#{at}].key")
            yield from _differences(kind.value, item, item_now, f"{path}[#{at}].value")
    elif is_sized and isinstance(kind, ListKind | OrderedSetKind):
        for at, (item, now) in enumerate(zip(recorded, _sorted(kind, value), strict=True)):
            yield from _differences(kind.element, item, now, f"{path}[{at}]")
    elif recorded != (now := load_json(dump_json(_plain(kind, value)))):
        yield path, f"{show(recorded)} was recorded, and now loads as {show(now)}"
