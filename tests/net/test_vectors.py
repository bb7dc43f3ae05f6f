"""Bit strings that the engine wrote: each decodes to its value in exactly its bits, and encodes back bit for bit."""

import json
from functools import partial

import pytest

import structops as so
from archives import BitReader, BitWriter
from benchmarks.movement import read_trace, update_bits
from structops import net
from structops.net.replay_streams import fast_array_header
from tests.corpus import ROOT, needs_corpus
from tests.slow import slow

NET = ROOT.parent / "net"
NO_HEADER = net.FastArray(), 0
OBJECTS = ("phys_material", "actor", "manager", "component")
pytestmark = needs_corpus


def fields(stored):
    return [(field["handle"], BitReader(bytes.fromhex(field["hex"])).payload(field["bits"])) for field in stored]


def name(stored):
    return {0: "None", 102: "Actor"}[stored["index"]] if "index" in stored else stored["text"]


def typed(annotation, like=None):
    return lambda ar, value=like: so.serialize(ar, value, annotation)


def export(stored):
    return net.GuidExport(**stored | ({"outer": export(stored["outer"])} if "outer" in stored else {}))


def vectors(stored):
    return {key: so.Vector(*item) if isinstance(item, list) else item for key, item in stored.items()}


def case(kind, params, stored):
    """The function that loads and saves a record, and its value."""
    match kind:
        case "bool" | "packed_int" | "string":
            return lambda ar, *value: getattr(ar, kind.replace("bool", "bit"))(*value), stored
        case "bounded_int":
            return lambda ar, *value: ar.bounded_int(params["max"], *value), stored
        case "enum":
            return lambda ar, *value: ar.enum(params["max_entry"], *value), stored
        case "name":
            return typed(so.Name), name(stored)
        case "vector" | "normal":
            return typed(so.Vector if kind == "vector" else net.VectorNetQuantizeNormal), so.Vector(*stored)
        case "quantized_vector":
            return partial(net.quantized_vector, scale=params["scale"], max_bits=params["max_bits"]), so.Vector(*stored)
        case "fixed_float":
            return partial(net.fixed_float, limit=params["max_value"], bits=params["num_bits"]), stored
        case "rotator":
            return partial(net.rotator, bits=params["axis_bits"]), so.Rotator(*stored)
        case "rep_movement":
            parts = vectors(stored)
            assert parts.pop("physics") == ("angular_velocity" in parts)
            parts |= {"rotation": so.Rotator(*stored["rotation"]), "asleep": parts.pop("sleep")}
            settings = {key: params[key] for key in params.keys() - {"net_version"}}
            return typed(net.RepMovement, net.RepMovement(**settings)), net.RepMovement(**parts, **settings)
        case "hit_result":
            objects = {key: net.NetGuid(stored[key]) if stored.get(key) else None for key in OBJECTS}
            hit = net.HitResult(**vectors(stored) | objects | {"bone_name": name(stored["bone_name"])})
            return typed(net.HitResult), hit
        case "guid_export":
            return net.guid_export, export(stored)
        case "replay_properties" | "replay_rpc":
            return net.replay_stream, fields(stored)
        case "replay_array":
            return net.replay_array, net.ReplayArray(
                stored["length"], [(one["index"], fields(one["fields"])) for one in stored["elements"]]
            )
        case "fast_array":
            changed = [(item["id"], fields(item["fields"])) for item in stored["changed"]]
            return partial(net.replay_fast_array, lead_bit=params["item_lead_bit"]), net.FastArray(
                **stored | {"changed": changed}
            )
        case "fast_array_header":
            head = net.FastArray(**{key: item for key, item in stored.items() if key != "changed_count"})
            return lambda ar, value=NO_HEADER: fast_array_header(ar, *value), (head, stored["changed_count"])
        case "property_checksum":
            assert net.field_checksum(params["name"], params["type"], params["parents"]) == stored
            return lambda ar, *value: ar.u32(*value), stored
    raise AssertionError(kind)


def vector_records():
    return [json.loads(line) for line in (NET / "VECTORS.jsonl").read_text(encoding="utf-8").splitlines()]


def test_every_vector():
    records = vector_records()
    assert len(records) == 645
    for record in records:
        serialize, value = case(record["kind"], record["params"], record["value"])
        version, data = record["params"].get("net_version", 11), bytes.fromhex(record["hex"])
        reader, writer = BitReader(data, record["bits"], net_version=version), BitWriter(net_version=version)
        assert (serialize(reader), reader.remaining) == (value, 0), record
        serialize(writer, value)
        assert (bytes(writer), writer.position) == (data, record["bits"]), record
        for size in {0, record["bits"] // 2, record["bits"] - 1}:
            with pytest.raises(so.DecodeError, match="at bit"):
                serialize(BitReader(data, size, net_version=version))


@pytest.mark.parametrize(("trace", "version"), [("TRACE.csv", 14), ("TRACE_UE5.csv", 32)])
def test_each_movement_update_takes_the_engines_number_of_bits(trace, version):
    for _, _, movement, bits in read_trace(NET / trace):
        assert len(net.to_bits(movement, net_version=version)) == bits


# The closest case for each lag. benchmarks/movement.py has all four.
@pytest.mark.parametrize(("trace", "lag", "share"), [("TRACE_UE5.csv", 1, 0.46), slow("TRACE_UE5.csv", 3, 0.63)])
def test_our_movement_updates_are_smaller_than_the_engines(trace, lag, share):
    rows = read_trace(NET / trace)
    assert update_bits(rows, lag) <= share * sum(row.bits for row in rows)


CPP_TYPES = {
    "float": so.Float,
    "bool": bool,
    "FVector": so.Vector,
    "FVector_NetQuantize10": net.VectorNetQuantize10,
    "FVector_NetQuantize100": net.VectorNetQuantize100,
    "FVector_NetQuantizeNormal": net.VectorNetQuantizeNormal,
    "FHitResult": net.HitResult,
    "FRepMovement": net.RepMovement,
    **{name.lower(): getattr(so, name) for name in ("Int8", "Int32", "UInt8", "UInt16", "UInt32")},
}


def declared(base, name, fields):
    defaults = {field: so.prop(replicated=True) for field in fields}
    return type(name, (base,), {"__annotations__": fields, **defaults})


def test_a_declared_class_reads_and_writes_real_replay_streams():
    """The class has the properties whose types the corpus proves. A stream that has no others encodes back."""
    read = whole = 0
    for record in (one for one in vector_records() if one["kind"] == "replay_properties"):
        version = 32 if "25.00" in record["source"] else 14
        sizes = {field["handle"]: field["bits"] for field in record["value"]}
        types = {
            int(handle): bool if sizes[int(handle)] == 1 else CPP_TYPES[cpp_type]  # A bitfield's type is uint8.
            for handle, (_, cpp_type) in record["labels"].items()
            if cpp_type and (cpp_type != "FRepMovement" or "Pawn" in record["source"])
        }
        cls = declared(so.Object, "Actor", {f"p{handle}": annotation for handle, annotation in types.items()})
        known_as, data = {handle: f"p{handle}" for handle in types}, bytes.fromhex(record["hex"])
        reader, writer = BitReader(data, record["bits"], net_version=version), BitWriter(net_version=version)
        actor = net.properties(reader, cls(), known_as=known_as)
        assert reader.remaining == 0
        read += len(types)
        if len(types) == len(sizes) and not any(
            so.identical(getattr(actor, f"p{h}"), getattr(cls(), f"p{h}"), type=t) for h, t in types.items()
        ):
            net.properties(writer, actor, known_as=known_as)
            assert (bytes(writer), writer.position) == (data, record["bits"])
            whole += 1
    assert (read, whole) == (241, 21)


def test_a_declared_class_has_the_checksums_that_replays_list():
    checked = 0
    for params, checksum in (
        (one["params"], one["value"]) for one in vector_records() if one["kind"] == "property_checksum"
    ):
        if annotation := {**CPP_TYPES, "TArray": list[bool], "FName": so.Name, "FRotator": so.Rotator}.get(
            params["type"]
        ):
            member = {params["name"]: annotation}
            for parent, cpp_type in reversed(params["parents"]):
                member = {parent: declared(so.Struct, cpp_type[1:], member)}
            assert net.handles(declared(so.Object, "Actor", member))[0].checksum == checksum
            checked += 1
    assert checked == 30
