"""find, replace and `**` give the same results as they do with a prefilter that rules nothing out."""

import gzip
import random
import sys
import zlib

import pytest

import structops as so
from archives.wrappers.chunked import Chunked
from archives.wrappers.palworld import Palworld
from structops.core.bag import stored_values
from structops.core.tags.lazy import UnreadBag
from structops.tools.query import descent
from structops.tools.search import prefilter, replace_values
from tests.gvas import counted, fstr, guid, i32, pack, struct_of, tagged
from tests.profiles.palworld_world import CHEST, END, HOST, guild, id_, model, raw, structs, ue

# The function of the same name hides this module.
find = sys.modules[so.find.__module__]
ID = "1234ABCD" * 4
TEXTS = ["Sofígumi", "ЖУК", "\N{KELVIN SIGN}ELP", "ODİ", "ΟΔΟΣ", "犬", f"by {so.Guid(ID).hyphenated()}", ""]


class Open:
    def __init__(self, *arguments, **options):
        pass

    def below(self, *arguments):
        return prefilter.ANYWHERE


def _foliage(number):
    place = i32(20) + b"".join(at.to_bytes(3, "little", signed=True) for at in (-300 - number, 70000, 0))
    return guid(CHEST) + tagged(raw(guid(ID) + b"\1\0\x20\0\0" + place + pack("fi", 1.5, 77) + END))


def _world():
    plain = tagged(ue.str("Secret", "Lamball"), id_("Owner", ID))
    stream = zlib.compress(plain)
    arrays = [
        *(plain, stream, gzip.compress(plain, mtime=0), zlib.compress(plain, wbits=9), i32(len(plain)) + stream),
        *(Palworld("PlZ2").wrap(plain), Chunked(1, "zlib", 64, 0).wrap(plain), fstr("lAmBaLL") + guid(ID)),
    ]
    things = [tagged(raw(data)) for data in arrays] + [
        tagged(ue.native("Place", "Vector", ue.reals(1, 2.5, -0.0)), ue.native("Odd", "Unknown", b"\7" * 9)),
        tagged(ue.map("Counts", "NameProperty", "IntProperty", fstr("Sword") + i32(3), removed=[fstr("Axe")])),
        tagged(ue.set("Seen", "NameProperty", fstr("Cave")), ue.array("Ranks", "IntProperty", i32(4), i32(5))),
    ]
    models = [guid(CHEST) + tagged(raw(fstr(text) + b"\1" + pack("3q", 1, 2, 3) + END)) for text in TEXTS]
    models.append(guid(ID) + tagged(structs("InstanceDataMap", *map(_foliage, range(3)))))
    chest = tagged(ue.struct("Model", "PalMapObjectModelSaveData", raw(model(HOST))))
    world = ue.struct(
        "worldSaveData",
        "PalWorldSaveData",
        ue.array("Things", struct_of("Thing"), *things),
        ue.array("MapObjectSaveData", struct_of("PalMapObjectSaveData"), chest),
        structs("FoliageGridSaveDataMap", tagged(ue.int("X", 1)) + tagged(structs("ModelMap", *models))),
        structs("GroupSaveDataMap", guid(ID) + tagged(raw(guild())), guid(HOST) + tagged(raw(counted()))),
    )
    return ue.save(world, save_class="/Script/Pal.PalWorldSaveGame")


def _results(data):
    """For every name and value in the save, each asked for in one of several ways."""
    chance, save = random.Random(1), so.read_save(data)
    matches = so.find(so.read_save(data))
    names = sorted({step.partition("[")[0] for match in matches for step in match.path.split(".")})
    for name in [*chance.sample(names, 12), "Sword", "Secret", "Pitch", "Z", "$tail", CHEST]:
        yield so.find(save, chance.choice([name.swapcase(), name[:-1] or name, f"*{name[1:] or name}"]))
        yield [one.path for one in so.select(save, f'**["{name}"]')]
    values = {repr(one.value): one.value for one in matches if isinstance(one.value, str | int | float | so.Guid)}
    for value in values.values():
        yield so.find(save, value=value.lower() if isinstance(value, str) else value)
        if isinstance(value, str | so.Guid):
            new, as_name = ("Other", chance.random() < 0.3) if isinstance(value, str) else (so.Guid("9" * 32), False)
            yield so.replace(edited := so.read_save(data), value, new, as_name=as_name), edited.payload()


@pytest.mark.filterwarnings("ignore:.*(do not fit their layout|could not be looked into|matches nothing)")
def test_it_changes_no_result(monkeypatch):
    prefilterd = list(map(repr, _results(_world())))
    for module in (find, replace_values, descent):
        monkeypatch.setattr(module, "Prefilter", Open)
    assert prefilterd == list(map(repr, _results(_world())))


def test_a_number_that_a_record_works_out():
    assert len(so.find(so.read_save(_world()), "Pitch", value=45)) == 3


def test_it_sees_edits_and_leaves_the_rest_unread():
    save = so.read_save(ue.save(ue.array("All", struct_of("One"), *[tagged(ue.str("Name", "x" * 40))] * 9)))
    save["All"][3]["Name"] = "Needle"
    assert [match.path for match in so.find(save, value="needle")] == ["All[3].Name"]
    assert [type(one) for one in stored_values(save)[0]].count(UnreadBag) == 8


def test_a_value_that_contains_itself():
    save = so.read_save(ue.save(ue.array("All", struct_of("One"), tagged(ue.array("All", struct_of("One"))))))
    save["All"][0]["All"].append(save["All"][0])
    with pytest.raises(RecursionError):
        so.find(save, value="needle")
