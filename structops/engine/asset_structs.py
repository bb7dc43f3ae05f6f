"""Native structs that packages hold: values for each platform, curve keys and sequence ids."""

from typing import Any

from archives.errors import EncodeError
from archives.memory import Reader, Writer
from structops.core.catalog import PropertySite
from structops.core.kind import Kind, Strategies
from structops.core.record import Record
from structops.core.type_name import TypeName
from structops.engine.parts import Part, kind_of_part
from structops.engine.register import native_record
from structops.engine.sequencer import FRAME_RATE
from structops.engine.versioned import ENGINE, MOVIE_SCENE, ZeroByDefault
from structops.kinds.arrays import ListKind
from structops.kinds.structs import NATIVES, Native


class PlatformValue(Record):
    platform: str = "None"
    value: Any = 0


class PerPlatform(Record):
    cooked: bool = False
    default: Any = 0
    per_platform: list[PlatformValue] = []  # noqa: RUF012  # msgspec gives each value its own list.


class NamedKey(Record):
    time: float = 0.0
    value: str = "None"


class Identifier(Record):
    value: int = 0


class EvaluationKey(Record):
    sequence_id: int = 0
    track_identifier: int = 0
    section_index: int = 0


class _PerPlatformKind(ZeroByDefault):
    """A cooked value has no list of platforms."""

    def read(self, ar: Reader) -> Any:
        cooked, default = self.fields["cooked"].read(ar), self.fields["default"].read(ar)
        return PerPlatform(cooked, default, [] if cooked else self.fields["per_platform"].read(ar))

    def write(self, ar: Writer, value: Any) -> None:
        value = self.check(value)
        if value.cooked and value.per_platform:
            raise EncodeError("a cooked value has no place for other platforms")
        for name, kind in self.fields.items():
            if name != "per_platform" or not value.cooked:
                kind.write(ar, getattr(value, name))

    def strategy(self, st: Strategies, depth: int) -> Any:
        return super().strategy(st, depth).filter(lambda value: not (value.cooked and value.per_platform))


def _per_platform(name: str, scalar: Part) -> None:
    def make(type_name: TypeName, site: PropertySite) -> Kind[Any]:
        value = kind_of_part(scalar, site)
        pair = ZeroByDefault(
            TypeName(name), site, PlatformValue, {"platform": site.plain("NameProperty"), "value": value}
        )
        others = ListKind(TypeName("ArrayProperty"), site, pair)
        fields = {"cooked": kind_of_part("BoolProperty", site), "default": value, "per_platform": others}
        return _PerPlatformKind(type_name, site, PerPlatform, fields)

    NATIVES[name] = Native([ENGINE, "/Script/CoreUObject"], make)


for _scalar in ("Int", "Float", "Bool"):
    _per_platform(f"PerPlatform{_scalar}", f"{_scalar}Property")
_per_platform("PerPlatformFrameRate", FRAME_RATE)
native_record("NameCurveKey", NamedKey, ["FloatProperty", "NameProperty"], package=ENGINE)
native_record("MovieSceneSequenceID", Identifier, "UInt32Property", package=MOVIE_SCENE)
native_record("MovieSceneTrackIdentifier", Identifier, "UInt32Property", package=MOVIE_SCENE)
native_record("MovieSceneSegmentIdentifier", Identifier, "IntProperty", package=MOVIE_SCENE)
native_record("MovieSceneEvaluationKey", EvaluationKey, "UInt32Property", package=MOVIE_SCENE)
