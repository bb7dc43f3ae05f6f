"""Putting work off must neither lose an edit nor hold memory."""

import gc
import random
import sys
import threading
import weakref

import structops as so
from structops.reflection.spec import catalog_for
from tests.gvas import UE427, i32, struct_of, tagged

ELEMENT = tagged(UE427.int("Hp", 1), UE427.map("Bag", "IntProperty", "IntProperty", *(i32(n, n) for n in range(30))))
WORLD = UE427.save(UE427.array("Units", struct_of("Unit"), *[ELEMENT] * 600))


def test_a_thread_that_reads_undoes_no_edit():
    units = so.read_save(WORLD)["Units"]
    reader = threading.Thread(target=lambda: [unit["Bag"][0] for unit in units])
    usual = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        reader.start()
        for unit in units:
            unit["Hp"], unit["Bag"][0] = 2, 7
        reader.join()
    finally:
        sys.setswitchinterval(usual)
    assert {(unit["Hp"], unit["Bag"][0]) for unit in units} == {(2, 7)}


def test_a_dropped_save_lets_its_input_go_without_a_collection():
    gc.disable()
    try:
        save = so.read_save(WORLD)
        elements = weakref.ref(save["Units"][5]._unread[0])
        save["Units"][5]["Hp"] = 3
        del save
        assert elements() is None
    finally:
        gc.enable()


def test_a_new_property_takes_its_type_from_an_element_that_is_still_unread():
    rare = tagged(UE427.prop("Rare", "Int64Property", bytes(8)))
    units = so.read_save(UE427.save(UE427.array("Units", struct_of("Unit"), ELEMENT, ELEMENT, rare)))["Units"]
    units[0]["Rare"] = 1
    assert units[0].type_of("Rare") == "Int64Property"


def test_a_class_remembers_only_so_many_orders_of_tags():
    wide = type("Wide", (so.Struct,), {"__annotations__": {f"field{number}": so.Int32 for number in range(30)}})
    chance = random.Random(1)
    for _ in range(300):
        data = so.to_bytes(wide(**{f"field{number}": chance.randrange(2) for number in range(30)}))
        so.from_bytes(wide, data, report=[])
    assert 0 < wide.__schema__.binding(catalog_for())._layout.trie_size < 2200
