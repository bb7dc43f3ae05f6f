"""Carrying edits over to a file that the game has written meanwhile."""

import random

import pytest

import structops as so
from structops.documents.opening import document_of
from structops.tools.diff.merge import merge
from structops.tools.diff.patch import apply_edits
from tests.samples import CORPORA


def hero(change=lambda player: None):
    save = so.read_save(CORPORA / "hero.sav")
    change(save["Player"])
    return document_of(so.read_save(save.to_bytes()))


def merged(ours, theirs):
    found = merge(hero(), hero(ours), newer := hero(theirs))
    apply_edits(newer, found.edits)
    paths = [[one.difference().path for one in changes] for changes in (found.overwritten, found.left_out)]
    return newer.file["Player"], *paths


def items(player):
    return [(item["Id"], item["Count"]) for item in player["Items"]]


def more_potions(player):
    player["Items"][1]["Count"] = 99


def test_both_sides_changes_are_kept():
    player, *others = merged(lambda player: player.update(Gold=1), lambda player: player.update(Name="Bo"))
    assert (player["Gold"], player["Name"], others) == (1, "Bo", [[], []])


@pytest.mark.parametrize(("theirs", "overwritten"), [(2, ["Player.Gold"]), (1, [])])
def test_ours_takes_the_place_of_theirs(theirs, overwritten):
    player, *others = merged(lambda player: player.update(Gold=1), lambda player: player.update(Gold=theirs))
    assert (player["Gold"], others) == (1, [overwritten, []])


def test_an_edit_follows_an_element_that_has_moved():
    """The element that now stands in its place has the same count, so a patch would change that one."""
    first = [{"Id": "Axe", "Count": 3}, {"Id": "Arrow", "Count": 5}]
    player, *_ = merged(more_potions, lambda player: player.update(Items=[*first, *player["Items"]]))
    assert items(player) == [("Axe", 3), ("Arrow", 5), ("Sword", 1), ("Potion", 99)]
    player, *_ = merged(more_potions, lambda player: player["Items"].pop(0))
    assert items(player) == [("Potion", 99)]


def test_both_sides_may_add_to_an_array_and_remove_from_it():
    def ours(player):
        player["Items"] = [player["Items"][1], {"Id": "Ours", "Count": 7}]

    player, *others = merged(ours, lambda player: player["Items"].insert(0, {"Id": "Theirs", "Count": 8}))
    assert (items(player), others) == ([("Theirs", 8), ("Potion", 5), ("Ours", 7)], [[], []])


def test_an_edit_to_what_is_gone_is_left_out():
    player, *others = merged(more_potions, lambda player: player["Items"].pop())
    assert (items(player), others) == ([("Sword", 1)], [[], ["Player.Items[1].Count"]])


def test_what_they_have_changed_is_not_removed():
    player, *others = merged(lambda player: player["Items"].pop(), more_potions)
    assert (items(player), others) == ([("Sword", 1), ("Potion", 99)], [[], ["Player.Items[1]"]])


def merged_numbers(base, ours, theirs):
    documents = [hero(lambda player, one=one: player.update(Slots=one)) for one in (base, ours, theirs)]
    found = merge(*documents)
    apply_edits(documents[2], found.edits)
    assert found.left_out == []
    return documents[2].file["Player"]["Slots"]


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "expected"),
    [
        ([0, 0, 0, 0], [0, 1, 0, 0], [0, 0, 2, 0], [0, 1, 2, 0]),
        ([0, 1, 2, 0], [0, 1, 3, 0], [0, 2, 2, 0], [0, 2, 3, 0]),
        ([1, 2, 3], [9, 1, 2, 3], [1, 2, 3, 4, 5], [9, 1, 2, 3, 4, 5]),
        ([1, 2, 3], [1, 2, 8, 9, 3], [0, 1, 3], [0, 1, 8, 9, 3]),
        ([1, 2, 3], [2, 3, 9], [2, 3], [2, 3, 9]),
        ([1, 2, 3, 4], [1, 2, 9, 4], [2, 3, 4, 5], [2, 9, 4, 5]),
    ],
)
def test_slots_keep_their_places_and_lists_their_order(base, ours, theirs, expected):
    assert merged_numbers(base, ours, theirs) == expected


def test_changes_to_different_slots_never_meet():
    """Slots repeat, so lining them up by value would be a guess."""
    choose = random.Random(1)
    for _ in range(100):
        base = [choose.choice([0, 0, 1, 2]) for _ in range(6)]
        ours, theirs, both = list(base), list(base), list(base)
        for at, side in zip(choose.sample(range(6), 2), (ours, theirs), strict=True):
            side[at] = both[at] = choose.randrange(4)
        assert merged_numbers(base, ours, theirs) == both
