"""The table of the engine's own types."""

import pytest

from structops.reflection.engine_types import engine_properties, engine_type


@pytest.mark.parametrize("name", ["Character", "ACharacter", "/Script/Engine.Character"])
def test_a_parent_has_its_own_properties_and_those_that_it_inherits(name):
    assert {"capsulecomponent", "autopossessai", "breplicates", "actorlabel"} <= engine_properties(name)
    assert "maxwalkspeed" not in engine_properties(name)


def test_a_parent_with_no_properties_is_not_an_unknown_one():
    assert engine_properties("SaveGame") == engine_properties("Object") == frozenset()
    assert engine_properties("FFastArraySerializerItem") >= {"replicationid"}
    assert engine_properties("QuestSave") is None
    assert engine_properties("ECollisionChannel") is None


def test_an_enum_has_its_package_and_its_numbers():
    surfaces = engine_type("EPhysicalSurface")
    assert (surfaces.sort, surfaces.package, surfaces.entries[2]) == ("enum", "/Script/PhysicsCore", "SurfaceType2")
