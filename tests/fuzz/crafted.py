"""Inputs that are made to be slow, each a function of a size. `python -m tests.fuzz.crafted` times them.

Four times the size should take about four times as long. The suite counts calls instead, which misses work done in C.
"""

import contextlib
import gc
import gzip
import io
import json
import sys
import time
import zlib

import structops as so
from structops import config
from tests.fuzz import checks
from tests.fuzz.declared import Everything, Holder
from tests.fuzz.targets import byte_array
from tests.gvas import NONE, UE56, UE411, UE427, fstr, guid, i32, native, pack, struct_of, tagged
from tests.uasset import Package

ue, ROW = UE427, struct_of("Row")
CRAFTED = {}
_MOST_GROWTH = 8


def crafted(use):
    def register(make):
        CRAFTED[make.__name__] = make, use
        return make

    return register


def use_save(data):
    for lazy in (False, True):
        save = so.read_save(data, lazy=lazy)
        assert (save.problems, save.to_bytes())[1] == data
    so.save_from_json(so.save_to_json(save))
    so.find(save, "Absent")


def use_typed(data):
    so.save_game(so.load_game(Holder, data, any_class=True, lenient=True), io.BytesIO())


def use_ini(data):
    checks.ini(data)
    config.load_config(so.new_object(Holder), config.read_config(data, lenient=True), lenient=True)


def nested(size, wrap):
    """A level for each hundred of the size, each with as many bytes of its own."""
    value = ue.int("Leaf", 1)
    for level in range(min(size // 100, 60)):
        value = wrap(f"Level{level}", tagged(value, *(ue.int(f"N{number}", 1) for number in range(30))))
    return ue.save(value)


def bits(number, zero, one):
    return [one if number >> bit & 1 else zero for bit in range(13)]


@crafted(use_save)
def nested_trials(size):
    return nested(size, lambda name, inner: ue.map(name, ROW, ROW, inner + NONE))


@crafted(use_save)
def nested_trials_that_fail_at_the_end(size):
    return nested(size, lambda name, inner: ue.map(name, ROW, ROW, inner + guid(), *[NONE + guid()] * 30, b"!"))


@crafted(use_save)
def nested_trials_of_a_proven_kind(size):
    """At each level a sound map proves a reading, which the next map of that kind disproves at its very end."""

    def level(name, inner):
        return ue.map("M", ROW, ROW, tagged(ue.int("A", 1)) * 2) + ue.map("M", ROW, ROW, inner + guid())

    return nested(size, level)


@crafted(use_save)
def nested_trials_with_new_kinds_each_time(size):
    """The proven reading has the next level as a value, and fails. The right one has it as a key, of another struct."""
    two_lists = tagged(ue.str("Pad", "x" * 8)) + NONE  # Or the 64 bytes of a matrix.
    assert len(two_lists) == 64
    value = ue.int("Leaf", 1)
    for _ in range(size // 100):
        proof = ue.map("M", ROW, ROW, tagged(ue.int("A", 1)) * 2)
        value = proof + ue.map("M", ROW, ROW, NONE + two_lists, tagged(value) + b"\xff" * 64)
    return ue.save(value)


@crafted(use_save)
def nested_natives_that_are_tagged(size):
    return nested(size, lambda name, inner: ue.array(name, native("Vector"), inner))


@crafted(use_save)
def nested_natives_that_fail_late(size):
    return nested(size, lambda name, inner: ue.native(name, "FontData", i32(0) + inner + b"!", "/Script/SlateCore"))


@crafted(use_save)
def nested_sets(size):
    return nested(size, lambda name, inner: ue.set(name, ROW, inner))


@crafted(use_save)
def nested_keys_that_repeat(size):
    value = NONE
    for _ in range(size // 200):
        value = tagged(ue.map("M", ROW, "IntProperty", value + i32(1)), ue.str("Pad", "x" * 999))
    return ue.save(ue.set("S", ROW, value, value))


@crafted(use_save)
def nested_sets_that_repeat(size):
    value = NONE
    for _ in range(size // 200):
        value = tagged(ue.set("S", ROW, value), ue.str("Pad", "x" * 999))
    return ue.save(ue.set("S", ROW, value, value))


@crafted(use_save)
def nested_structs_that_end_early(size):
    return nested(size, lambda name, inner: ue.prop(name, ROW, inner + b"!"))


@crafted(use_save)
def nested_instanced_structs(size):
    value = NONE
    for _ in range(size // 200):
        instanced = b"\0" + fstr("/Script/Game.Row") + i32(len(value)) + value
        value = tagged(ue.map("M", ROW, ROW, instanced + NONE), ue.str("Pad", "x" * 999))
    return ue.save(ue.prop("Top", ROW, value))


@crafted(use_save)
def untyped_maps(size):
    entries = (UE411.map(f"M{number}", ROW, ROW, b"\xff" * 37) for number in range(size // 50))
    return UE411.save(*entries)


@crafted(use_save)
def distinct_tags(size):
    return ue.save(*(ue.int(f"AllOfTheseStartAlike{number}", 1) for number in range(size)))


@crafted(use_save)
def repeated_tags(size):
    return ue.save(*[ue.int("Same", 1)] * size)


@crafted(use_save)
def one_name_of_many_types(size):
    return ue.save(*(ue.struct("Same", f"Type{number}") for number in range(size // 2)))


@crafted(use_save)
def one_name_of_many_types_in_elements(size):
    return ue.save(ue.array("Rows", ROW, *(tagged(ue.struct("Same", f"Type{number}")) for number in range(size // 8))))


@crafted(use_save)
def tags_that_alternate(size):
    return ue.save(*[ue.int("A", 1), ue.int("B", 1)] * (size // 4))


@crafted(use_save)
def static_array(size):
    return ue.save(*(ue.int("Slots", 1, slot=number) for number in range(size)))


@crafted(use_save)
def distinct_orders(size):
    rows = (tagged(*bits(number, ue.int("A", 1), ue.int("B", 1))) for number in range(size // 8))
    return ue.save(ue.array("Rows", ROW, *rows))


@crafted(use_save)
def lazy_elements_with_their_own_tags(size):
    return UE56.save(UE56.array("Rows", ROW, *(tagged(UE56.int(f"N{number}", 1)) for number in range(size))))


@crafted(use_save)
def lazy_values_among_many_tags(size):
    large = ue.array("Large", ROW, tagged(ue.str("Note", "x" * 4100)))
    return ue.save(*[large + ue.int("Same", 1) * 10] * (size // 2))


@crafted(use_save)
def keys_with_the_same_values(size):
    rows = (zip("ABCDEFGHIJKLM", bits(number, 0, 1), strict=True) for number in range(size // 8))
    return ue.save(ue.set("Keys", ROW, *(tagged(*(ue.int(*field) for field in row)) for row in rows)))


@crafted(use_save)
def keys_of_arrays_that_hash_alike(size):
    keys = (tagged(ue.array("A", "IntProperty", *bits(number, i32(-1), i32(-2)))) for number in range(size // 4))
    return ue.save(ue.set("Keys", ROW, *keys))


@crafted(use_save)
def keys_of_maps_with_the_same_keys(size):
    keys = (tagged(ue.map("M", "IntProperty", "IntProperty", i32(0, number))) for number in range(size // 8))
    return ue.save(ue.set("Keys", ROW, *keys))


@crafted(use_save)
def vectors_that_hash_alike(size):
    keys = (pack("3d", *(2.0 ** (61 * (number // 30**axis % 30 - 15)) for axis in range(3))) for number in range(size))
    return UE56.save(UE56.set("Keys", native("Vector"), *keys, flags=8))


@crafted(use_save)
def keys_that_all_repeat(size):
    return ue.save(ue.map("M", "IntProperty", "IntProperty", *[i32(1, 2)] * size))


@crafted(use_save)
def many_bad_values(size):
    return ue.save(ue.array("Rows", ROW, *[tagged(ue.prop("Bad", "IntProperty", b"!"))] * size))


@crafted(use_save)
def bad_values_under_a_long_key(size):
    bad = tagged(*[ue.prop("Bad", "IntProperty", b"!")] * size)
    return ue.save(ue.map("M", "StrProperty", ROW, fstr("k" * 20 * size) + bad))


@crafted(use_save)
def bad_values_under_a_long_name(size):
    bad = (ue.prop(f"Bad{number}", "IntProperty", b"!") for number in range(size))
    return ue.save(ue.int("First", 1), ue.struct("n" * 20 * size, "Row", *bad))


@crafted(use_save)
def members_of_a_struct_with_a_long_name(size):
    return ue.save(ue.struct("S", "n" * 20 * size, *(ue.int(f"N{number}", 1) for number in range(size))))


@crafted(use_save)
def members_of_an_instanced_struct_with_a_long_name(size):
    members = tagged(*(UE56.int(f"N{number}", 1) for number in range(size)))
    return UE56.save(UE56.native("S", "InstancedStruct", fstr("n" * 20 * size) + i32(len(members)) + members))


@crafted(use_save)
def false_starts_in_a_preamble(size):
    return ue.header() + b"\xff" * 8 + (b"\xff" + fstr("IntProperty")) * size + ue.body(ue.int("A", 1))


@crafted(use_save)
def lists_in_a_preamble(size):
    return ue.header() + b"\xff" * 8 + ue.body(ue.int("A", 1)) * size


@crafted(checks.save)
def gzip_members(size):
    return gzip.compress(ue.save(ue.int("A", 1))) + gzip.compress(b"") * 10 * size


@crafted(use_save)
def packed_arrays(size):
    inner = byte_array(ue, "Inner", zlib.compress(tagged(ue.int("A", 1))))
    return ue.save(byte_array(ue, "Outer", zlib.compress(tagged(*[inner] * (size // 4)))))


@crafted(use_typed)
def unknown_tags_in_a_typed_load(size):
    return ue.save(*(ue.int(f"Unknown{number}", 1) for number in range(size)))


@crafted(use_typed)
def repeated_tags_in_a_typed_load(size):
    return ue.save(*[ue.struct("all", "FuzzEverything", ue.int("big", 1), ue.int("Unknown", 1))] * (size // 4))


@crafted(checks.package_in_depth)
def exports_of_one_name(size):
    package = Package("5.4", "/Game/Many")
    for number in range(size // 8):
        package.export("Same", "/Script/Game.Thing", package.int(f"N{number}", 1))
    return package.files()[0]


@crafted(checks.package)
def exports_inside_each_other(size):
    package = Package("5.4", "/Game/Deep")
    for number in range(size // 4):
        package.export(f"N{number}", "/Script/Game.Thing", outer=number)
    return package.files()[0]


@crafted(so.save_from_json)
def unknown_json_keys(size):
    document = json.loads(so.save_to_json(so.read_save(distinct_tags(size))))
    return json.dumps(document).replace('Alike1": 1', 'Alike1x": 1').encode()


def repeats(use, name, head, unit, tail=""):
    def make(size):
        return (head + unit * size * (1 if "\n" in unit else 10) + tail).encode()

    CRAFTED[name] = make, use


def import_text(data):
    so.import_text(Everything, data.decode())


_SECTION, _BEGIN, _END = "[/Script/Fuzz.FuzzHolder]\n", "Begin Object Name=A\n", "\nEnd Object\n"
for _unit in (" ", "(", "()", '"', "a'", "a',", "\\", "\\\\ ", "\\\\\n", "1", "[", "] ", "{\n", "a=", "a=1,", "[ "):
    repeats(use_ini, f"ini value of {_unit!r}", _SECTION + "parts=(a=", _unit, "!")
    repeats(use_ini, f"ini key of {_unit!r}", _SECTION + "a", _unit, "=1")
    repeats(checks.t3d, f"T3D line of {_unit!r}", _BEGIN + "a.b(", _unit, "!" + _END)
    repeats(checks.t3d, f"T3D heading of {_unit!r}", "Begin Object a=", _unit, "!" + _END)
    repeats(import_text, f"text of {_unit!r}", "(real=", _unit, "!")
for _unit in ("a=1\n", "+parts=(count=1)\n", ".parts=(count=1)\n@parts=id2\n", ".parts=(count=1)\n-parts=()\n"):
    repeats(use_ini, f"ini lines of {_unit!r}", _SECTION, _unit)
repeats(use_ini, "ini sections", "", _SECTION + "title=a\n")
repeats(checks.t3d, "T3D objects", "", _BEGIN + "a=1" + _END)
repeats(checks.t3d, "T3D lines", _BEGIN, "a(0)=1\n", _END)


def attempt(use, data):
    with so.Heap(), contextlib.suppress(so.Error):
        use(data)


def _seconds(use, data):
    gc.collect()
    gc.disable()  # Its passes come at sizes of their own.
    start = time.process_time()
    attempt(use, data)
    gc.enable()
    return time.process_time() - start


def main(wanted):
    slow = 0
    for name, (make, use) in CRAFTED.items():
        if not wanted or any(part in name for part in wanted):
            attempt(use, make(100))
            small, large = (_seconds(use, make(size)) for size in (1500, 6000))
            is_slow = large > max(_MOST_GROWTH * small, 0.05)
            print(f"{small:7.3f} s {large:7.3f} s  {name}{'  NOT LINEAR' * is_slow}", flush=True)
            slow += is_slow
    return int(slow > 0)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
