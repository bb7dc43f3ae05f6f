"""What games nest in arrays of bytes."""

import gzip
import zlib

import construct
import pytest

import structops as so
from structops.tools.schema.user_modules import import_module
from tests.corpus import needs_corpus, real_save
from tests.gvas import SOME_GUID, UE54, UE427, counted, fstr, guid, i32, pack, tagged
from tests.samples import CORPORA


def holding(data, ue=UE427):
    return ue.save(ue.prop("Raw", ("ArrayProperty", "ByteProperty"), i32(len(data)) + data), ue.int("After", 1))


def pal(ue, name, *more):
    return tagged(ue.struct("Pal", "PalData", ue.str("Name", name)), *more) + b"\0\0\0\0tail"


@pytest.mark.parametrize("ue", [UE427, UE54], ids=str)
@pytest.mark.parametrize(
    "wrap",
    [
        lambda ue, data: data,
        lambda ue, data: b"\0" + data,
        lambda ue, data: zlib.compress(data),
        lambda ue, data: zlib.compress(i32(len(data)) + data),
        lambda ue, data: gzip.compress(data, 6, mtime=0),
        lambda ue, data: ue.header() + ue.control + data,
    ],
    ids=["plain", "control byte", "zlib", "counted", "gzip", "a whole save"],
)
def test_an_edit_inside_gives_the_bytes_of_a_save_built_with_it(ue, wrap):
    save = so.read_save(holding(wrap(ue, pal(ue, "Lamball")), ue))
    assert (save.get_at("Raw.Pal.Name"), save.get_at("Raw.$tail")) == ("Lamball", b"\0\0\0\0tail")
    save.set_at("Raw.Pal.Name", "A longer name")
    save.add_at("Raw.Level", 7)
    assert save.to_bytes() == holding(wrap(ue, pal(ue, "A longer name", ue.int("Level", 7))), ue)
    save.remove_at("Raw.Level")
    assert save.to_bytes() == holding(wrap(ue, pal(ue, "A longer name")), ue)


def test_a_value_from_inside_cannot_be_changed_in_vain():
    with pytest.raises(so.EncodeError, match="use set_at"):
        so.read_save(holding(pal(UE427, "a"))).get_at("Raw.Pal")["Name"] = "b"


def test_other_bytes_are_reached_by_index_only():
    save = so.read_save(holding(b"\x78\x9c is no zlib, and Property\0 no tag"))
    save.set_at("Raw[1]", 0)
    assert save["Raw"].startswith(b"\x78\0")
    with pytest.raises(so.PathError, match=r"Raw\.Pal: these 35 bytes hold no properties"):
        save.get_at("Raw.Pal")


def test_packing_within_packing_ends():
    data = b"x" * 100
    for _ in range(20):
        data = zlib.compress(data)
    node, levels = so.read_save(holding(data))._node().find(["Raw"]), 0
    while inside := node.embedded():
        node, levels = next(inside.children()), levels + 1
    assert levels == 8


class Crate(so.Struct, traits=so.Trait.IMMUTABLE):
    Owner: so.Guid
    Label: str
    Counts: list[so.Int16]


CRATE = construct.Struct(
    "Owner" / construct.ExprAdapter(construct.Bytes(16), lambda raw, _: so.Guid.from_bytes(raw), lambda g, _: bytes(g)),
    "Label" / construct.Prefixed(construct.Int32sl, construct.CString("ascii")),
    "Counts" / construct.PrefixedArray(construct.Int32sl, construct.Int16sl),
)


def crate(label, *counts):
    return guid() + fstr(label) + counted(*(pack("h", count) for count in counts))


@pytest.mark.parametrize("layout", [Crate, CRATE], ids=["declared", "construct"])
def test_a_record_that_has_grown_keeps_its_extra_bytes(layout):
    save = so.read_save(holding(crate("ore", 1, 2) + b"new!"), hints={"Raw": layout})
    assert save.get_at("Raw.Owner") == so.Guid(SOME_GUID)
    save.set_at("Raw.Label", "iron ore")
    save.add_at("Raw.Counts[-1]", 3)
    with pytest.raises(so.EncodeError, match=r"Raw\.Counts"):
        save.set_at("Raw.Counts[0]", 70_000)
    assert save.to_bytes() == holding(crate("iron ore", 1, 2, 3) + b"new!")
    with pytest.raises(so.PathError, match="these 20 bytes do not fit their layout"):
        so.read_save(holding(crate("ore")[:20]), hints={"Raw": layout}).get_at("Raw.Owner")


def test_a_layout_that_would_lose_bytes_is_refused():
    padded = construct.Struct(construct.Padding(1), "Count" / construct.Byte)
    with pytest.raises(so.PathError, match="would not write the same bytes back"):
        so.read_save(holding(b"\7\1"), hints={"Raw": padded}).get_at("Raw.Count")


@needs_corpus
def test_a_real_save_agrees_with_palworld_save_tools():
    from palworld_save_tools.gvas import GvasFile
    from palworld_save_tools.paltypes import PALWORLD_CUSTOM_PROPERTIES, PALWORLD_TYPE_HINTS

    hints = import_module(str(CORPORA.parent / "examples" / "palworld.py")).HINTS
    save = so.read_save(real_save("cheahjs+palworld-save-tools/Level.sav"), hints=hints)
    save.set_at("worldSaveData.CharacterSaveParameterMap[#0].value.RawData.SaveParameter.NickName", "Someone else")
    save.set_at("worldSaveData.MapObjectSaveData[3].Model.RawData.Hp", 4321)
    save.set_at("worldSaveData.MapObjectSaveData[3].Model.RawData.BuilderId", SOME_GUID)

    theirs = GvasFile.read(save.payload(), PALWORLD_TYPE_HINTS, PALWORLD_CUSTOM_PROPERTIES).properties
    world = theirs["worldSaveData"]["value"]
    player = world["CharacterSaveParameterMap"]["value"][0]["value"]["RawData"]["value"]["object"]
    assert player["SaveParameter"]["value"]["NickName"]["value"] == "Someone else"
    model = world["MapObjectSaveData"]["value"]["values"][3]["Model"]["value"]["RawData"]["value"]
    assert (model["hp"]["current"], str(model["build_player_uid"])) == (4321, so.Guid(SOME_GUID).hyphenated())
