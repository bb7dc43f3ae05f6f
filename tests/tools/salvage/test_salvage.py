import json
import random
import zlib
from pathlib import Path

import pytest

import structops as so
from archives.wrappers import oodle
from structops.tools.salvage.recover import salvage
from structops.tools.salvage.scan import DamageScan
from tests.archives.wrappers.test_wrappers import WRAPPERS, chunk, chunks, palworld
from tests.command import invoke
from tests.corpus import needs_corpus, real_save
from tests.gvas import UE56, UE427, fstr, guid, i32, native, pack, struct_of, tagged
from tests.samples import CORPORA, SAMPLES, headerless, hero
from tests.tools.salvage.extents import compare_after_cut, extents

REAL = [
    "localcc+gvas/Profile_0.sav",
    "cheahjs+palworld-save-tools/Player.sav",
    "ChristopherVR+AbioticEditor/WorldSave_H_Garden.sav",
    "Ninjajkl+Automafarm/TerrainSaveSlot.sav",
    "NimbusMantel+TheBeanstalk/Settings.sav",
    "sharpwind612+ActionRPGDemo/SaveGame.sav",
]
both_tags = pytest.mark.parametrize("ue", [UE427, UE56], ids=str)


def pal(ue, number):
    bag = ue.array("Bag", struct_of("Item"), *(tagged(ue.int("Item", 10 * number + slot)) for slot in range(3)))
    return tagged(ue.int("Level", 100 + number), bag, ue.str("Name", f"Pal {number}"))


def world(ue=UE427, pals=range(8), before=True):
    """One large struct, as in a Palworld world."""
    entries = [guid(f"{0x1234ABCD + number:08X}" * 4) + pal(ue, number) for number in pals]
    inner = [ue.map("Pals", native("Guid"), struct_of("Pal"), *entries, flags=8), ue.str("Weather", "Rain")]
    return ue.save(*[ue.int("Version", 7)] * before, ue.struct("World", "World", *inner), ue.str("Host", "Bo"))


def overwritten(data, start, filler):
    return data[:start] + filler + data[start + len(filler) :]


def levels(save):
    return [one["Level"] - 100 for one in save["World"]["Pals"].values()]


@pytest.mark.parametrize("name", SAMPLES)
def test_an_undamaged_save_comes_back_identical(name):
    save, losses, repairs, doubts = salvage(SAMPLES[name]())
    assert (save.to_bytes(), losses, repairs, doubts) == (SAMPLES[name](), [], [], [])


@pytest.mark.parametrize(
    "data", [world(UE427, range(2)), hero(UE56), headerless()], ids=["world", "hero", "headerless"]
)
def test_any_cut_keeps_all_that_is_before_it_and_invents_nothing(data):
    for size in range(so.read_save(data)._envelope.frame.properties_offset, len(data), 41):
        assert compare_after_cut(data, (size + 0.5) / len(data))[1:] == ([], []), size


@both_tags
def test_a_cut_between_entries_gives_the_file_that_never_had_the_rest(ue):
    data = world(ue)
    cut = data.index(pal(ue, 5)) - 3
    save, losses, _, _ = salvage(data[:cut])
    pals = ue.map(
        "Pals",
        native("Guid"),
        struct_of("Pal"),
        *(guid(f"{0x1234ABCD + n:08X}" * 4) + pal(ue, n) for n in range(5)),
        flags=8,
    )
    assert save.to_bytes() == ue.save(ue.int("Version", 7), ue.struct("World", "World", pals))
    weather, host = data.index(fstr("Weather")), data.index(fstr("Host"))
    assert [(one.path, one.offset, one.offset + one.size, one.elements) for one in losses] == [
        ("World.Pals", cut - 13, weather, 3),
        ("World", weather, host, 0),
        ("", host, host, 0),
    ]


@both_tags
@pytest.mark.parametrize(
    "fill", [bytes, lambda size: b"\xff" * size, random.Random(1).randbytes], ids=["00", "FF", "junk"]
)
def test_entries_after_an_overwritten_stretch_are_found_again(ue, fill):
    data = world(ue)
    start, end = data.index(pal(ue, 2)) + 5, data.index(i32(41), data.index(pal(ue, 4)))
    save, [loss], _, _ = salvage(overwritten(data, start, fill(end - start)))
    assert save.to_bytes() == world(ue, [0, 1, 5, 6, 7])
    assert (loss.path, loss.elements, loss.offset) == ("World.Pals", 3, start - 21)


@both_tags
def test_a_damaged_first_entry_does_not_hide_how_a_map_is_read(ue):
    data = world(ue)
    assert salvage(overwritten(data, data.index(pal(ue, 0)) - 8, bytes(200))).save.to_bytes() == world(ue, range(1, 8))


@both_tags
def test_properties_are_never_given_to_another_struct(ue):
    inner = ue.struct("Inner", "In", ue.int("A", 1), ue.int("B", 2), ue.int("C", 3))
    data = ue.save(ue.str("First", "x"), inner, ue.int("Last", 9))
    save, [loss], _, _ = salvage(overwritten(data, data.index(inner), bytes(30)))
    assert dict(save) == {"First": "x", "Last": 9}
    assert (loss.offset, loss.size) == (data.index(inner), len(inner))
    assert '3 whose owner is not known cannot be placed ("A", "B", "C")' in loss.reason


def test_an_arrays_inner_tag_is_not_taken_for_a_property():
    items = UE427.array("Items", struct_of("Item"), tagged(UE427.int("A", 1)))
    data = UE427.save(UE427.str("First", "x"), items, UE427.int("Last", 9))
    assert dict(salvage(overwritten(data, data.index(items), bytes(14))).save) == {"First": "x", "Last": 9}


@both_tags
def test_a_value_that_zeros_reach_into_is_not_kept(ue):
    data = hero(ue)
    save, losses, _, _ = salvage(overwritten(data, data.index(pack("f", 87.5)) + 2, bytes(20)))
    assert (list(save["Player"]), losses[0].path) == (["Name", "Gold", "Items"], "Player.Health")


def test_a_number_that_only_touches_the_zeros_is_kept_in_doubt():
    data = hero()
    save, _, _, [doubt] = salvage(overwritten(data, data.index(fstr("Health")), bytes(20)))
    assert (save["Player"]["Gold"], doubt.path) == (1250, "Player.Gold")


def test_strings_after_a_zeroed_stretch():
    names = [f"name number {number}" for number in range(20)]
    data = UE427.save(UE427.array("Names", "StrProperty", *map(fstr, names)), UE427.int("Last", 1))
    save, [loss], _, _ = salvage(overwritten(data, data.index(b"number 5"), bytes(60)))
    assert (save["Names"], loss.elements) == (names[:5] + names[9:], 4)


@both_tags
@pytest.mark.parametrize("name", ["Version", "World", "Pals", "Bag", "Level", "Weather"])
@pytest.mark.parametrize("size", [0, 3, -1, 2**31 - 1])
def test_a_damaged_size_is_put_right(ue, name, size):
    data = world(ue)
    found = DamageScan(data, so.read_save(data).header.versions(), []).tag_at(data.index(fstr(name)))
    save, losses, repairs, _ = salvage(overwritten(data, found.pos + len(found.tag.head), i32(size)))
    assert (save.to_bytes(), losses, len(repairs)) == (data, [], 1)


@pytest.mark.parametrize("missing", [1, 4])
def test_a_missing_trailer_is_put_back(missing):
    save, losses, [repair], _ = salvage(hero()[:-missing])
    assert (save.to_bytes(), losses, repair.reason) == (hero(), [], "the four bytes that end a save were missing")


def test_properties_in_a_cut_array_of_bytes():
    def file(*properties):
        return UE427.save(UE427.array("Raw", "ByteProperty", *(bytes([byte]) for byte in tagged(*properties))))

    first = UE427.str("A", "whole")
    assert salvage(file(first, UE427.str("B", "cut off here"))[:-30]).save.to_bytes() == file(first)


@pytest.mark.parametrize("name", [name for name in WRAPPERS if name != "header, 16 bits"])
def test_a_cut_file_is_salvaged_into_the_same_wrapper(name):
    data = WRAPPERS[name](world(pals=range(40)))
    result = salvage(data[: len(data) * 8 // 10])
    save = so.read_save(result.save.to_bytes())
    count = len(levels(save))
    assert 15 < count < 40
    assert levels(save) == list(range(count))
    assert list(map(type, save.wrappers)) == list(map(type, so.read_save(data).wrappers))
    assert sum(loss.elements for loss in result.losses if loss.path == "World.Pals") == 40 - count


@pytest.mark.parametrize("name", ["header", "header + zlib", "chunked v2 + length"])
def test_lengths_in_a_games_header_describe_the_new_file(name):
    data = WRAPPERS[name](world(pals=range(40)))
    save = salvage(data[: len(data) * 8 // 10]).save
    assert save.to_bytes() == WRAPPERS[name](save.payload())


@pytest.mark.parametrize("name", ["PlZ1", "PlZ2", "zlib", "gzip", "header + zlib"])
@pytest.mark.parametrize("to_the_end", [False, True])
def test_nothing_after_zeros_in_a_stream_is_believed(name, to_the_end):
    payload = world(pals=range(60))
    data = WRAPPERS[name](payload)
    start = len(data) * 7 // 10
    save = salvage(overwritten(data, start, bytes(len(data) - start if to_the_end else 40))).save
    before = extents(so.read_save(payload))
    assert len(levels(save)) > 20
    assert [path for path, one in extents(save).items() if one.is_leaf and one.data != before[path].data] == []


def test_a_wrong_checksum_alone_loses_nothing_but_is_told():
    save, losses, _, [doubt] = salvage(zlib.compress(hero())[:-1] + b"?")
    assert (save.to_bytes(), losses) == (zlib.compress(hero()), [])
    assert "checksum" in doubt.reason


@pytest.mark.parametrize(("wrap", "size"), [(chunk, 8), (chunks, 8), (chunks, 300)], ids=["block", "chunk", "headers"])
def test_blocks_after_a_damaged_one_are_recovered(wrap, size):
    data = wrap(world(pals=range(20)))
    start = data.index(b"\x78\x9c", len(data) // 2) + 20
    result = salvage(overwritten(data, start, bytes(size)))
    kept = [one.get("Level") for one in result.save["World"]["Pals"].values()]
    assert result.losses
    assert (len(kept) >= 17, kept[-1], result.save["Host"]) == (True, 119, "Bo")
    assert result.save.to_bytes() == wrap(result.save.payload())


@pytest.mark.parametrize("which", [0, 3])
def test_a_chunk_with_only_its_header_damaged_loses_nothing(which):
    data = chunks(world())
    start = [at for at in range(len(data)) if data.startswith(b"\xc1\x83\x2a\x9e", at)][which]
    assert salvage(overwritten(data, start, bytes(24))).save.to_bytes() == data


def test_oodle_gives_its_whole_blocks():
    payload = UE427.save(UE427.int("First", 1), UE427.str("Long", "x" * 270_000), UE427.int("Last", 2))
    data = i32(len(payload), len(oodle.store(payload))) + b"PlM1" + oodle.store(payload)
    assert list(salvage(data[:-20]).save) == ["First", "Long"]


def test_a_lost_header_is_taken_from_another_save():
    data = overwritten(world(), 0, bytes(world().index(fstr("Version")) + 9))
    with pytest.raises(so.DecodeError, match="--like"):
        salvage(data)
    assert salvage(data, like=hero()).save.payload().endswith(world(before=False)[len(UE427.header()) :])


@pytest.mark.parametrize(
    ("data", "told"),
    [
        (b"", "an empty file"),
        (bytes(500), "500 zero bytes"),
        (hero()[:30], "in the header"),
        (hero()[:130], "no property is undamaged"),
        (palworld(b"PlZ1", hero())[:16], "cut off"),
        ((CORPORA / "Content" / "DT_Items.uasset").read_bytes(), "only saves can be salvaged"),
    ],
    ids=range(6),
)
def test_a_hopeless_file_is_refused(data, told):
    with pytest.raises(so.DecodeError, match=told):
        salvage(data)


@pytest.mark.parametrize("name", ["PlZ2", "gzip", "chunked v2 + length", "header + chunked", "header"])
def test_any_damage_gives_a_save_that_opens_or_our_error(name):
    rng, data, opened = random.Random(name), WRAPPERS[name](world(pals=range(3))), 0
    for _ in range(12):
        size = rng.choice([1, 4, 60])
        damaged = overwritten(data, rng.randrange(len(data)), rng.choice([bytes(size), rng.randbytes(size)]))
        try:
            save = salvage(damaged[: rng.choice([None, rng.randrange(len(data))])]).save
        except so.DecodeError:
            continue
        opened += so.read_save(save.to_bytes(), lazy=False) == save
    assert opened > 2


def test_work_grows_in_step_with_the_damage(monkeypatch):
    calls, tag_at = [], DamageScan.tag_at
    monkeypatch.setattr(DamageScan, "tag_at", lambda *arguments: calls.append(1) or tag_at(*arguments))

    def work(count):
        calls.clear()
        broken = tagged(UE427.int("A", 1), b"\x99" * 9, UE427.int("B", 2))
        salvage(UE427.save(UE427.array("Items", struct_of("Item"), *[pal(UE427, 1), broken] * count)))
        return len(calls)

    assert work(200) < 4.5 * work(50)


@needs_corpus
def test_real_oodle_gives_half_a_block():
    data = real_save("oMaN-Rod+palworld-save-pal/world2-Level.sav").read_bytes()
    whole, missing, invented = compare_after_cut(data, 0.7)
    assert (whole["property"] > 100, missing, invented) == (True, [], [])


def test_nested_sizes_that_are_all_wrong_do_not_multiply_the_work():
    tag = UE427.prop("A", struct_of("S"))
    tag = overwritten(tag, len(fstr("A", "StructProperty")), i32(2**31 - 1))
    assert dict(salvage(UE427.header() + UE427.int("First", 1) + tag * 200).save) == {"First": 1}


def test_a_wrong_size_and_other_damage_in_one_struct_spare_its_siblings():
    inner = UE427.struct("Inner", "In", UE427.str("A", "a"), UE427.str("B", "b"))
    data = UE427.save(UE427.struct("Outer", "Out", inner, UE427.int("After", 2)))
    data = overwritten(data, data.index(inner) + len(fstr("Inner", "StructProperty")), i32(10**6))
    save, losses, _, _ = salvage(overwritten(data, data.index(fstr("B")), bytes(12)))
    assert (save["Outer"], len(losses)) == ({"Inner": {"A": "a"}, "After": 2}, 1)


def test_zeros_over_a_count_are_not_read_as_empty_strings():
    data = UE427.save(UE427.array("Names", "StrProperty", fstr("Coin")), UE427.int("Last", 1))
    assert dict(salvage(overwritten(data, data.index(fstr("Coin")) - 4, bytes(8))).save) == {"Last": 1}


def test_the_command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.sav").write_bytes(cut := world()[:1500])
    assert invoke("salvage a.sav -o a.sav").exit_code == 2
    assert "Would write a.salvaged.sav" in invoke("salvage a.sav --dry-run").stdout
    assert [path.name for path in tmp_path.iterdir()] == ["a.sav"]
    report = json.loads(invoke("salvage a.sav --json").stdout)
    assert report["losses"] == [loss._asdict() for loss in salvage(cut).losses]
    assert (
        Path(report["output"]).read_bytes() == invoke("salvage a.sav -o -").stdout_bytes == salvage(cut).save.to_bytes()
    )
    assert Path("a.sav").read_bytes() == cut
    assert "No damage was found" in invoke("salvage a.salvaged.sav").stdout


@needs_corpus
@pytest.mark.parametrize("name", REAL)
def test_a_real_save_cut_at_90_percent(name):
    data = real_save(name).read_bytes()
    assert salvage(data).save.to_bytes() == data
    whole, missing, invented = compare_after_cut(data)
    assert (whole.total() > 0, missing, invented) == (True, [], [])
