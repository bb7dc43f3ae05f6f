"""Edits by path: each changes one place in one file, says when digits are lost, and keeps a map's order."""

import json

import pytest

import structops as so
from structops.config import read_ini
from tests.gvas import Engine, fstr, i32, native, pack, struct_of, tagged

UE4, UE5 = Engine(4, 27, 522, custom={}), Engine(5, 1, 522, 1008, custom={})


def armoury(ue=UE5, items=("Sword", "Axe"), stash=("Bow",), held="Club", points=(1,)):
    def item(name):
        return tagged(ue.prop("Name", "StrProperty", fstr(name)))

    return ue.save(
        ue.array("Items", struct_of("Item"), *map(item, items)),
        ue.array("Stash", struct_of("Item"), *map(item, stash)),
        ue.prop("Held", struct_of("Item"), item(held)),
        ue.array("Points", native("Vector"), *(ue.reals(x, 0, 0) for x in points)),
        ue.prop("Home", native("Vector"), ue.reals(0, 0, 0)),
    )


def by_set_at(save, path, old, new):
    save.set_at(path, new)


def by_patch(save, path, old, new):
    change = {"op": "change", "path": path, "old": old, "new": new}
    so.patch(save, json.dumps({"format": "structops-patch", "version": 1, "changes": [change]}))


either_way = pytest.mark.parametrize("edit", [by_set_at, by_patch])


@either_way
@pytest.mark.parametrize(
    ("source", "target", "path", "old", "expected"),
    [
        ("Items[0]", "Items", "Items[2]", "Sword", {"items": ["Sword", "Axe", "New"]}),
        ("Items[0]", "Items", "Items[0]", "Sword", {"items": ["New", "Axe", "Sword"]}),
        ("Items[0]", "Stash", "Stash[1]", "Sword", {"stash": ["Bow", "New"]}),
        ("Items[0]", "Stash", "Items[0]", "Sword", {"items": ["New", "Axe"], "stash": ["Bow", "Sword"]}),
        ("Held", "Stash", "Stash[1]", "Club", {"stash": ["Bow", "New"]}),
        ("Held", "Stash", "Held", "Club", {"stash": ["Bow", "Club"], "held": "New"}),
    ],
)
def test_a_struct_in_two_places_is_changed_in_one(edit, source, target, path, old, expected):
    save = so.read_save(armoury())
    save[target].append(save.get_at(source))
    edit(save, f"{path}.Name", old, "New")
    assert save.to_bytes() == armoury(**expected)


def test_replace_changes_a_shared_struct_once():
    save = so.read_save(armoury())
    save["Items"].append(save["Items"][0])
    save["Stash"].append(save["Items"][0])
    assert len(so.replace(save, "Sword", "Sword2", partial=True).changed) == 3
    assert save.to_bytes() == armoury(items=["Sword2", "Axe", "Sword2"], stash=["Bow", "Sword2"])


@pytest.mark.parametrize("edit", [by_set_at, by_patch, lambda save, path, old, new: so.replace(save, old, new)])
def test_a_struct_from_another_save_stays_as_it_is_there(edit):
    ours, theirs = so.read_save(armoury()), so.read_save(armoury(items=["Gem"]))
    ours["Items"].append(theirs["Items"][0])
    edit(ours, "Items[2].Name", "Gem", "New")
    assert (ours.to_bytes(), theirs.to_bytes()) == (armoury(items=["Sword", "Axe", "New"]), armoury(items=["Gem"]))


@either_way
def test_so_does_a_vector(edit):
    ours, theirs = so.read_save(armoury()), so.read_save(armoury(points=[5]))
    ours["Points"].append(theirs["Points"][0])
    edit(ours, "Points[1].X", 5, 6)
    assert (ours.to_bytes(), theirs.to_bytes()) == (armoury(points=[1, 6]), armoury(points=[5]))


@either_way
def test_a_struct_that_is_only_held_in_a_variable_stays_the_saves_own(edit):
    save = so.read_save(armoury())
    first, held, home = save["Items"][0], save["Held"], save["Home"]
    edit(save, "Items[0].Name", "Sword", "A")
    edit(save, "Held.Name", "Club", "B")
    edit(save, "Home.X", 0, 2)
    assert (first["Name"], held["Name"], home.x) == ("A", "B", 2)
    assert save["Items"][0] is first


FAR = so.Vector(123456.789012, 0, 0)


@pytest.mark.parametrize(
    "edit",
    [
        lambda save: save.update(Home=FAR),
        lambda save: save.update(Points=[FAR]),
        lambda save: save.add("New", FAR),
        lambda save: save.add("New", so.Bag({"At": FAR}, struct="Spot")),
        lambda save: save.add("New", {"a": so.Vector()}) or save["New"].update(b=FAR),
        lambda save: save.set_at("Points[0]", FAR),
        lambda save: save.add_at("Points[-1]", FAR),
    ],
)
def test_a_vector_that_loses_digits_is_warned_of(edit):
    edit(so.read_save(armoury(UE5)))
    with pytest.warns(UserWarning, match="rounded to about 7 digits") as caught:
        edit(so.read_save(armoury(UE4)))
    assert len(caught) == 1


def test_a_vector_that_reads_back_alike_is_not():
    save = so.read_save(armoury(UE4))
    save["Home"] = so.Vector(0.1, 0.5, float("inf"))
    assert pack("3f", 0.1, 0.5, float("inf")) in save.to_bytes()


def test_renamed_added_and_removed_keys_keep_their_order():
    def scores(*names):
        entries = (fstr(name) + i32(ord(name[0].lower())) for name in names)
        return UE5.save(UE5.map("M", "NameProperty", "IntProperty", *entries))

    save = so.read_save(scores("a", "b", "c"))
    for position, name in enumerate(save["M"]):
        save.set_at(f"M[#{position}].key", f"{name}1")
    save.add_at('M["d"]', ord("d"))
    save.remove_at('M["b1"]')
    save.set_at("M[#1].key", "c2")
    save.add_at('M["B1"]', ord("b"))
    with pytest.raises(so.EncodeError, match='"c2" is already there'):
        save.add_at('M["C2"]', 0)
    assert (save["M"]["c2"], save.get_at("M[#2].key")) == (ord("c"), "d")
    assert save.to_bytes() == scores("a1", "c2", "d", "B1")


def test_keys_of_an_ini_file_are_found_after_each_kind_of_edit():
    ini = read_ini(b"[S]\nr.A=1\nB=(X=1,Y=2)\n+C=1\n[T]\nD=1\n[s]\n+C=2\n")
    ini.set_at("S.r.a", 2)
    ini.add_at("S.r.E", 3)
    ini.add_at("S.C[0]", 0)
    ini.remove_at("S.r.A")
    ini.remove_at("T")
    ini.add_at("U", {"F": 4})
    with pytest.raises(so.EncodeError):
        ini.set_at("S.B", {"X": 5, "Y": "text"})
    assert [ini.get_at(path) for path in ("S.r", "S.B", "S.C", "u.f")] == [{"E": 3}, {"X": 1, "Y": 2}, [0, 1, 2], 4]
    for gone in ("S.r.A", "T"):
        with pytest.raises(so.PathError):
            ini.get_at(gone)


def test_struct_keys_that_differ_only_inside_a_container_hash_apart():
    class Key(so.Struct, frozen=True):
        ids: list[so.Int64]
        tags: set[so.Name]
        counts: dict[str, so.Float]
        number: so.Int64

    keys = [Key(), Key(ids=[1]), Key(ids=[2]), Key(tags={"a"}), Key(counts={"a": 1}), Key(number=2**61 - 1)]
    assert len(set(map(hash, keys))) == len(keys)
    assert hash(Key(tags={"a", "b"}, counts={"a": 0.1, "b": 2})) == hash(
        Key(tags=["b", "a"], counts={"b": 2.0, "a": 0.1})
    )


def test_a_patch_with_a_wrong_op_lists_the_right_ones():
    text = json.dumps({"format": "structops-patch", "version": 1, "changes": [{"op": "set", "path": "A", "new": 1}]})
    with pytest.raises(
        so.EncodeError, match=r'changes\[0\]\.op: "set" is not an operation.*"change", "add" or "remove"'
    ):
        so.patch(so.read_save(armoury()), text)
