"""A struct with a text form of its own: `((1,2.000000)(3,4.000000))`, with no commas between the pairs."""

import structops as so
from structops import Cursor, Double, Int32, PortFlags, Trait


class Curve(so.Struct, traits=Trait.EXPORT_TEXT_ITEM | Trait.IMPORT_TEXT_ITEM):
    points: dict[Int32, Double] = {}

    def export_text_item(self, default: "Curve", port_flags: PortFlags) -> str:
        pairs = ((key, so.export_text(value, type=Double, port_flags=port_flags)) for key, value in self.points.items())
        return "(" + "".join(f"({key},{value})" for key, value in pairs) + ")"

    def import_text_item(self, cursor: Cursor) -> bool:
        cursor.expect("(")
        self.points = {}
        while cursor.accept("("):
            key = cursor.integer()
            cursor.expect(",")
            self.points[key] = cursor.number()
            cursor.expect(")")
        cursor.expect(")")
        return True


class Weapon(so.Struct):
    falloff: Curve = Curve()
    name: str = ""


def main() -> None:
    text = so.export_text(Weapon(falloff=Curve(points={1: 2.0, 3: 4.0}), name="Bow"))
    print(text)
    print(so.import_text(Weapon, text))


if __name__ == "__main__":
    main()
