import copy
import io
import os
import pickle
import stat

import pytest

import structops as so
from tests.gvas import UE51, UE427, i32
from tests.samples import hero


@pytest.fixture
def slot(tmp_path):
    path = tmp_path / "Slot.sav"
    path.write_bytes(hero())
    return path


def test_any_source_opens(slot):
    with slot.open("rb") as file:
        sources = [slot, str(slot), hero(), bytearray(hero()), io.BytesIO(hero()), file]
        assert [so.read_save(source)["Player"]["Gold"] for source in sources] == [1250] * 6
    with slot.open() as text, pytest.raises(TypeError, match="binary mode"):
        so.read_save(text)


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions and links")
def test_write_keeps_permissions_and_links(slot):
    slot.chmod(0o640)
    link = slot.with_name("link.sav")
    link.symlink_to(slot)
    save = so.read_save(link)
    save["Player"]["Gold"] += 500
    assert save.write(link) is None
    assert link.is_symlink()
    assert so.read_save(slot)["Player"]["Gold"] == 1750
    assert stat.S_IMODE(slot.stat().st_mode) == 0o640


def test_a_backup_never_replaces_an_earlier_one(slot):
    save = so.read_save(slot)
    for gold in (1, 2):
        save["Player"]["Gold"] = gold
        save.write(slot, backup=True)
    golds = {path.name: so.read_save(path)["Player"]["Gold"] for path in slot.parent.iterdir()}
    assert golds == {"Slot.sav.bak": 1250, "Slot.sav.bak2": 1, "Slot.sav": 2}


def test_a_value_that_cannot_be_encoded_leaves_the_file_alone(slot):
    save = so.read_save(slot)
    save["Player"]["Items"].append({"Count": 2**40})
    with pytest.raises(so.EncodeError, match=r"Slot\.sav: Player.Items\[2\].Count: .*out of range"):
        save.write(slot)
    assert slot.read_bytes() == hero()


def test_a_full_disk_leaves_the_file_alone(slot, monkeypatch):
    def fail(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", fail)
    save = so.read_save(slot)
    save["Player"]["Gold"] = 1
    with pytest.raises(OSError, match=r"No space.*Slot\.sav"):
        save.write(slot)
    assert [path.read_bytes() for path in slot.parent.iterdir()] == [hero()]


def test_saves_of_different_engines_do_not_affect_each_other():
    ue5, ue4 = so.read_save(hero(UE51)), so.read_save(hero(UE427))
    assert (ue5.to_bytes(), ue4.to_bytes()) == (hero(UE51), hero(UE427))


def test_a_large_value_is_decoded_on_first_touch_and_an_edit_to_it_is_written():
    def build(last):
        return UE427.save(UE427.array("Big", "IntProperty", *[i32(0)] * 5000, i32(last)))

    save = so.read_save(build(1))
    assert type(save._values[0]).__name__ == "Deferred"
    assert save.to_bytes() == build(1)
    save["Big"][-1] = 2
    assert save.to_bytes() == build(2)


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, lambda save: pickle.loads(pickle.dumps(save))])
def test_a_copy_is_independent(duplicate):
    save = so.read_save(hero())
    other = duplicate(save)
    other["Player"]["Items"][0]["Count"] = 9
    other["Player"]["Location"].x = 0
    other["BestTimes"].clear()
    assert save.to_bytes() == hero() != other.to_bytes()
