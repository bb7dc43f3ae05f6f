"""The engine's structs that have serializers of their own. Read `register.py` first, then `geometry.py`.

Importing a file registers its layouts. Tagged structs need no code, and a game's own structs do not belong here.
"""

import functools
import importlib

from structops.engine import geometry, heuristics, ids_and_keys, instanced, time  # noqa: F401
from structops.kinds.structs import NATIVES

_OF_ASSETS = "animation asset_structs content_structs materials plugins property_bag sequencer"
# Each struct of those modules has one of these in its name. A test holds them to that.
_IN_THEIR_NAMES = (
    "Anim Cache Cloth Curve EdGraph Evaluation Font GameplayEffect Input Locator Material NavAgent Niagara Panner PCG "
    "PerPlatform PerQuality PropertyBag Scene Sequence Shader SkeletalMesh SmartName Spline StateTree TwoVectors "
    "WorldCondition"
)


@functools.cache
def _register_those_of_assets() -> None:
    for module in _OF_ASSETS.split():
        importlib.import_module(f"{__name__}.{module}")


NATIVES.defer(lambda name: any(word in name for word in _IN_THEIR_NAMES.split()), _register_those_of_assets)
