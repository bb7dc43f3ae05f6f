"""Bit strings that the engine wrote: each decodes to its value in exactly its bits, and encodes back bit for bit."""

import csv
import json
from functools import partial

import pytest

import structops as so
from archives import BitReader, BitWriter
from structops import net
from structops.net.replay import fast_array_header
from tests.corpus import ROOT, needs_corpus

NET = ROOT.parent / "net"
NO_HEADER = net.FastArray(), 0
pytestmark = needs_corpus


def fields(stored):
    return [(field["handle"], BitReader(bytes.fromhex(field["hex"])).payload(field["bits"])) for field in stored]


def name(stored):
    return net.NetName(stored.get("text", ""), stored.get("number", 0), stored.get("index"))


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
            return lambda ar, *value: ar.bits(net.enum_width(params["max_entry"], ar.net_version), *value), stored
        case "name":
            return net.name, name(stored)
        case "vector" | "normal":
            return getattr(net, kind), so.Vector(*stored)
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
            return partial(
                net.rep_movement, **{key: params[key] for key in params.keys() - {"net_version"}}
            ), net.RepMovement(**parts)
        case "hit_result":
            return net.hit_result, net.HitResult(**vectors(stored) | {"bone_name": name(stored["bone_name"])})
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
            return partial(net.fast_array, lead_bit=params["item_lead_bit"]), net.FastArray(
                **stored | {"changed": changed}
            )
        case "fast_array_header":
            head = net.FastArray(**{key: item for key, item in stored.items() if key != "changed_count"})
            return lambda ar, value=NO_HEADER: fast_array_header(ar, *value), (head, stored["changed_count"])
        case "property_checksum":
            assert net.field_checksum(params["name"], params["type"], params["parents"]) == stored
            return lambda ar, *value: ar.u32(*value), stored
    raise AssertionError(kind)


def test_every_vector():
    records = [json.loads(line) for line in (NET / "VECTORS.jsonl").read_text(encoding="utf-8").splitlines()]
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
    for row in csv.DictReader((NET / trace).read_text(encoding="utf-8").splitlines()):
        location, rotation, velocity = (
            [float(row[key]) for key in keys.split()] for keys in ("x y z", "pitch yaw roll", "vx vy vz")
        )
        writer = BitWriter(net_version=version)
        net.rep_movement(writer, net.RepMovement(so.Vector(*location), so.Rotator(*rotation), so.Vector(*velocity)))
        assert writer.position == int(row["bits"]), row
