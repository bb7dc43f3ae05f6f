"""A short run of each kind of fuzzing, which needs no atheris."""

import cProfile
import random

import pytest

import structops as so
from tests.corpus import needs_corpus, real_save
from tests.fuzz import campaign, checks, crafted, laziness
from tests.fuzz.mutations import mutate
from tests.fuzz.targets import TARGETS, saves


@pytest.mark.parametrize("name", TARGETS)
def test_a_target_takes_its_samples_and_survives_their_mutations(name):
    target, chance = TARGETS[name], random.Random(name)
    seeds = target.seeds()
    assert all(map(target.accepts, seeds))
    assert not all([target.accepts(mutate(chance.choice(seeds), chance)) for _ in range(20)])  # noqa: C419


@needs_corpus
def test_a_sample_of_the_campaign():
    outcomes = set()
    for number in range(2100, 2200):
        subject, damage, chance = campaign.case(number)
        if subject.size < 15_000:
            outcomes.add((subject.group, checks.is_accepted(subject.check, damage(subject.read(), chance))))
    assert outcomes >= {(group, taken) for group in ("saves", "packages", "t3d") for taken in (True, False)}


def test_lazy_edits_give_the_bytes_of_eager_ones():
    for seed, data in enumerate(data for data in saves() if len(data) > 4096):
        laziness.compare(data, random.Random(seed), 6)


@needs_corpus
def test_lazy_edits_of_a_real_save_give_the_bytes_of_eager_ones():
    laziness.compare(real_save("localcc+gvas/Slot2.sav").read_bytes(), random.Random(0), 6)


def calls(name, size):
    make, use = crafted.CRAFTED[name]
    profile = cProfile.Profile()
    profile.runcall(crafted.attempt, use, make(size))
    return sum(entry.callcount for entry in profile.getstats())


@pytest.mark.parametrize(
    ("name", "size"),
    [
        ("nested_sets_that_repeat", 1200),
        ("one_name_of_many_types_in_elements", 400),
        ("tags_that_alternate", 400),
        ("keys_with_the_same_values", 160),
        ("keys_of_arrays_that_hash_alike", 120),
        ("keys_of_maps_with_the_same_keys", 400),
        ("vectors_that_hash_alike", 40),
        ("repeated_tags_in_a_typed_load", 600),
    ],
)
def test_three_times_the_input_takes_about_three_times_the_calls(name, size):
    calls(name, 8)  # Imports and caches are not to count.
    assert calls(name, 3 * size) < 4.2 * calls(name, size)


def test_trials_that_meet_new_kinds_at_each_level_do_not_double():
    def structs(depth):
        save = so.read_save(crafted.nested_trials_with_new_kinds_each_time(100 * depth), lazy=False)
        return len(save._shape.layout.catalog.layouts)

    assert structs(7) < 3 * structs(5)
