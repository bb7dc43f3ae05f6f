"""References that reflection cannot see: a struct holds plain Python objects, and reports what they refer to."""

from dataclasses import dataclass

import structops as so
from structops import ReferenceCollector, Trait


class CurveAsset(so.Object):
    pass


@dataclass
class RootMotionSource:
    """Not a declared type, like the engine's TSharedPtr<FRootMotionSource>."""

    strength_over_time: CurveAsset | None = None


class RootMotionSourceGroup(so.Struct, traits=Trait.ADD_STRUCT_REFERENCED_OBJECTS):
    sources: list[RootMotionSource] = so.unreflected([])

    def add_struct_referenced_objects(self, collector: ReferenceCollector) -> None:
        for source in self.sources:
            collector.add(source.strength_over_time)


class Movement(so.Object):
    root_motion: RootMotionSourceGroup = RootMotionSourceGroup()


def main() -> None:
    with so.Heap() as heap:
        movement = heap.add_root(Movement())
        jump, unused = so.new_object(CurveAsset, "Jump"), so.new_object(CurveAsset, "Unused")
        movement.root_motion.sources.append(RootMotionSource(jump))
        print("collected", heap.collect(), "alive:", so.identity_of(jump).alive, so.identity_of(unused).alive)
        movement.root_motion.sources.clear()
        print("collected", heap.collect())


if __name__ == "__main__":
    main()
