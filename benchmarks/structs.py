"""Declared structs of ten mixed fields, a vector and a short array; and the same data for pickle and for construct."""

import dataclasses
import pickle
import random
from typing import Any

import construct as c

import structops as so
from benchmarks.case import Case
from structops import Double, Float, Int32, Int64, Name


# With a GUID, as a Blueprint struct has, each element of an array is a delta against the defaults.
class Unit(so.Struct, guid="0123456789ABCDEF0011223344556677"):
    id: Int32 = 0
    level: Int32 = 1
    gold: Int64 = 0
    hp: Float = 100.0
    speed: Float = 1.0
    xp: Double = 0.0
    alive: bool = True
    boss: bool = False
    name: str = ""
    kind: Name = "Orc"
    at: so.Vector = so.Vector()
    slots: list[Int32] = []


@dataclasses.dataclass
class PlainVector:
    x: float
    y: float
    z: float


PlainUnit = dataclasses.make_dataclass("PlainUnit", list(Unit.__annotations__), namespace={"__module__": __name__})


def _rows(count: int, vector: Any) -> list[dict[str, Any]]:
    """Each field has its default in half of them."""
    chance, defaults = random.Random(1), vars(so.default_of(Unit)) | {"at": vector(0.0, 0.0, 0.0)}
    rows = []
    for number in range(1, count + 1):
        values: list[Any] = [
            number,
            2 + number % 50,
            number * 997,
            number % 99 + 0.5,
            2.5,
            chance.random(),
            False,
            True,
        ]
        values += [f"Unit {number}", "Elf", vector(number + 0.5, 2.0, 3.0), [1, 2, number]]
        given = dict(zip(Unit.__annotations__, values, strict=True))
        row = {name: value if chance.random() < 0.5 else defaults[name] for name, value in given.items()}
        rows.append(row | {"at": vector(row["at"].x, row["at"].y, row["at"].z), "slots": list(row["slots"])})
    return rows


def _construct() -> Any:
    """The same tagged bytes, in UE 5.3's form."""
    text = c.FocusedSeq(
        "text", "size" / c.Rebuild(c.Int32sl, c.len_(c.this.text) + 1), "text" / c.PaddedString(c.this.size, "ascii")
    )
    values: dict[str, Any] = {
        "IntProperty": c.Int32sl,
        "Int64Property": c.Int64sl,
        "FloatProperty": c.Float32l,
        "DoubleProperty": c.Float64l,
        "StrProperty": text,
        "NameProperty": text,
        "StructProperty": c.Float64l[3],
        "ArrayProperty": c.PrefixedArray(c.Int32sl, c.Int32sl),
    }
    extras: dict[str, Any] = {
        "BoolProperty": c.Flag,
        "ArrayProperty": text,
        "StructProperty": c.Sequence(text, c.Bytes(16)),
    }
    rest = c.Struct(
        "type" / text,
        "size" / c.Int32sl,
        "slot" / c.Int32sl,
        "extra" / c.Switch(c.this.type, extras),
        "has_guid" / c.Flag,
        "value" / c.Switch(c.this.type, values),
    )
    tag = c.Struct("name" / text, "rest" / c.If(c.this.name != "None", rest))
    return c.GreedyRange(tag).compile()


def _summary(units: list[Any]) -> object:
    return [len(units), sum(unit.gold for unit in units), sum(unit.at.x + len(unit.name + unit.kind) for unit in units)]


def _summary_of_tags(tags: list[Any]) -> object:
    units, unit = [], Unit()
    for tag in tags:
        if tag.name == "None":
            units.append(unit)
            unit = Unit()
        elif tag.rest.value is not None:
            setattr(unit, tag.name, so.Vector(*tag.rest.value) if tag.name == "at" else tag.rest.value)
    return _summary(units)


def _sides(side: str, count: int) -> tuple[Any, Any, Any, Any]:
    """The values, how to save and to load them, and how to sum them up."""
    if side == "peer":
        units = [PlainUnit(**row) for row in _rows(count, PlainVector)]
        return units, lambda units: pickle.dumps(units, pickle.HIGHEST_PROTOCOL), pickle.loads, _summary
    units = [Unit(**row) for row in _rows(count, so.Vector)]
    if side == "construct":
        layout = _construct()
        tags = layout.parse(b"".join(so.to_bytes(unit, engine="5.3") for unit in units))
        return tags, layout.build, layout.parse, _summary_of_tags
    return (
        units,
        lambda units: so.to_bytes(units, engine="5.3", type=list[Unit]),
        lambda data: so.from_bytes(list[Unit], data, engine="5.3"),
        _summary,
    )


def save_structs(side: str, count: int) -> Case:
    values, save, load, summary = _sides(side, count)
    return Case(lambda: save(values), lambda data: summary(load(data)))


def load_structs(side: str, count: int) -> Case:
    values, save, load, summary = _sides(side, count)
    data = save(values)
    del values
    return Case(lambda: load(data), summary)
