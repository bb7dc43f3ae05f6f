"""A zero-constructed struct is built and cleared by zeroing: no constructor runs, not even those of its members."""

import structops as so
from structops import Float, Trait


class Spring(so.Struct):
    stiffness: Float = 10.0

    def __post_init__(self) -> None:
        print("a Spring's constructor ran")


class Contact(so.Struct, traits=Trait.ZERO_CONSTRUCTOR):
    spring: Spring = so.prop()
    rotation: so.Quat = so.prop()
    depth: Float = 0.0


def main() -> None:
    contact = Contact(depth=2.5)
    print(contact)
    so.clear(contact)
    print(contact)


if __name__ == "__main__":
    main()
