"""Generating saves as a snapshot's classes would have written them, and checking that today's classes load them."""

import importlib
import io
import types
from collections.abc import Mapping
from typing import Any

from hypothesis.strategies import SearchStrategy

from archives.errors import Error, SchemaError, quote, suggest
from archives.io.files import Source
from archives.stock_save_header import stock_header
from archives.versions import NEWEST
from structops.classes.operations import from_bytes, to_bytes, to_json
from structops.redirects import Redirects
from structops.reflection.session import Change
from structops.saves.typed import load_game, save_game
from structops.testing.laws import ENGINES, LawBroken
from structops.testing.strategies import register_strategy
from structops.testing.suite import run_on_instances
from structops.tools.schema.check import SchemaChecker
from structops.tools.schema.snapshot import read_snapshot

_LAW = "migration"


def check_migrations(
    module: types.ModuleType | str,
    snapshot: Source,
    *,
    redirects: Redirects | None = None,
    values: Mapping[str, SearchStrategy[Any]] | None = None,
) -> None:
    """Generate old values of every class in a snapshot, and raise LawBroken if one fails to load or loses anything.

    `values` narrows the old values of fields, named as in the snapshot: `{"Hero.Health": st.floats(0, 1, width=32)}`.
    """
    module = importlib.import_module(module) if isinstance(module, str) else module
    comparison = SchemaChecker(module, read_snapshot(snapshot), redirects)
    _narrow(comparison, values or {})
    for path, record in comparison.snapshot.classes.items():
        old, new = comparison.old.get(path), comparison.successor(path)
        if new is None and record.kind == "object":
            raise LawBroken(_LAW, path, "the class is gone, and no redirect says where to")
        if old and new and old is not new:
            _check_class(comparison, old, new)


def _narrow(comparison: SchemaChecker, values: Mapping[str, SearchStrategy[Any]]) -> None:
    known: list[str] = []
    for old in filter(None, map(comparison.old.get, comparison.snapshot.classes)):
        attributes = {f"{old.__schema__.name}.{field.name}": field.attribute for field in old.__schema__.fields}
        known += attributes
        if given_here := {attributes[name]: strategy for name, strategy in values.items() if name in attributes}:
            register_strategy(old, **given_here)
    for name in values.keys() - known:
        raise SchemaError(f"the snapshot has no field {quote(name)}", hint=suggest(name, known))


def _check_class(comparison: SchemaChecker, old: Any, new: Any) -> None:
    def migrates(value: Any) -> None:
        for engine in ENGINES:
            report: list[Change] = []
            try:
                _load_and_save(comparison, value, new, engine, report)
                lost = next((change for change in report if change.action == "kept"), None)
                broken = lost and LawBroken(_LAW, f"{new.__name__}.{lost.path}", "no field takes it any more")
            except Error as error:
                broken = LawBroken(_LAW, error.path or new.__name__, error.cause)
            except Exception as error:
                broken = LawBroken(_LAW, new.__name__, f"a step or a hook raised {error!r}")
                broken.__cause__ = error
            if broken:
                broken.add_note(f"The old value: {to_json(value)}")
                raise broken

    run_on_instances(old, migrates, f"migration_of_{old.__name__}")


def _load_and_save(comparison: SchemaChecker, value: Any, new: Any, engine: str, report: list[Change]) -> None:
    header = stock_header(engine, value.__schema__.path)
    listed = {guid: number for guid, number in comparison.old_versions.custom.items() if guid not in NEWEST.custom}
    header = header._replace(custom_versions=(*header.custom_versions, *listed.items()))
    if value.__schema__.is_object:
        file = io.BytesIO()
        save_game(value, file, header=header)
        save_game(load_game(new, file.getvalue(), redirects=comparison.redirects, report=report), io.BytesIO())
    else:
        data = to_bytes(value, engine=engine)
        to_bytes(
            from_bytes(new, data, engine=header.versions(), redirects=comparison.redirects, report=report),
            engine=engine,
        )
