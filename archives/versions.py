"""Engine, package and custom versions, and the layout changes that hang on them.

Versions belong to an archive, never to the process, so files of different engines can be open side by side.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from archives.errors import DecodeError, SchemaError, quote
from archives.guid import Guid

if TYPE_CHECKING:
    from archives.archive import Policies


class EngineVersion(NamedTuple):
    """FEngineVersion. The changelist's top bit marks a licensee's build."""

    major: int = 0
    minor: int = 0
    patch: int = 0
    changelist: int = 0
    branch: str = ""

    def __str__(self) -> str:
        return f"{self.major}.{self.minor}.{self.patch}"


class CustomVersion:
    """One system's own version line: the GUID that files list it under, and the newest version this code knows."""

    def __init__(self, guid: str | Guid, latest: int) -> None:
        self.guid = guid if isinstance(guid, Guid) else Guid(guid)
        self.latest = latest

    def __repr__(self) -> str:
        return f'CustomVersion("{self.guid}", latest={self.latest})'


EDITOR = Guid("E4B068ED-F49442E9-A231DA0B-2E46BB41")
FORTNITE_MAIN = Guid("601D1886-AC644F84-AA16D3DE-0DEAC7D6")
UE5_RELEASE_STREAM = Guid("D89B5E42-24BD4D46-8412ACA8-DF641779")
INSTANCED_STRUCT = Guid("E21E1CAA-AF47425E-89BF6AD4-4C44A8BB")

# (major, minor) of the first engine with each pair of package versions.
_PACKAGE_VERSIONS = {
    (4, 8): (451, 0),
    (4, 9): (482, 0),
    (4, 11): (498, 0),
    (4, 12): (504, 0),
    (4, 13): (505, 0),
    (4, 14): (508, 0),
    (4, 15): (510, 0),
    (4, 16): (513, 0),
    (4, 18): (514, 0),
    (4, 19): (516, 0),
    (4, 21): (517, 0),
    (4, 24): (518, 0),
    (4, 26): (522, 0),
    (5, 0): (522, 1004),
    (5, 1): (522, 1008),
    (5, 2): (522, 1009),
    (5, 4): (522, 1012),
    (5, 5): (522, 1013),
    (5, 6): (522, 1017),
    (5, 7): (522, 1018),
}
# The custom versions that change a layout: the first engine taken to have each change, and the version it came with.
_LAYOUT_CHANGES = (
    ((4, 19), EDITOR, 21),
    ((4, 23), EDITOR, 32),
    ((5, 0), UE5_RELEASE_STREAM, 12),
    ((5, 3), INSTANCED_STRUCT, 0),
    ((5, 6), FORTNITE_MAIN, 192),
)
# Package versions cannot tell these releases from the ones before them. Each is the first to reach a custom version.
_LATER_RELEASES = (
    ((4, 17), EDITOR, 20),
    ((4, 20), EDITOR, 24),
    ((4, 22), EDITOR, 30),
    ((4, 23), EDITOR, 34),
    ((4, 25), EDITOR, 38),
    ((4, 27), FORTNITE_MAIN, 47),
    ((5, 3), FORTNITE_MAIN, 111),
    ((5, 8), FORTNITE_MAIN, 260),
)
ENGINES = {f"4.{minor}": (4, minor) for minor in range(8, 28)} | {f"5.{minor}": (5, minor) for minor in range(9)}


def span_of(engines: Sequence[str]) -> str:
    return " to ".join(dict.fromkeys((*engines[:1], *engines[-1:])))


class Versions:
    """What an archive's bytes were written by: the UE4 and UE5 package versions, the engine, and custom versions."""

    def __init__(
        self, ue4: int, ue5: int = 0, engine: EngineVersion | None = None, custom: Mapping[Guid, int] | None = None
    ) -> None:
        self.ue4 = ue4
        self.ue5 = ue5
        self.engine = engine or EngineVersion()
        self.custom: Mapping[Guid, int] = dict(custom or {})

        # Bare bytes have no list of custom versions, so whoever reads them has to assume the latest.
        self.assumes_latest = custom is None

        # For a package, what stores its names and references. Whatever follows these versions then uses its tables.
        self.policies: Policies | None = None
        # For a package, whether editor-only data was left out (PKG_FilterEditorOnly).
        self.is_cooked = False

        self.struct_guid_in_tag = ue4 >= 441
        self.property_guid_in_tag = ue4 >= 503
        self.set_and_map_types_in_tag = ue4 >= 509
        self.large_world_coordinates = ue5 >= 1004
        self.tag_extensions = ue5 >= 1011
        self.complete_type_names = ue5 >= 1012
        self.array_inner_tag = ue4 >= 500 and not self.complete_type_names
        self.soft_path_parts = 3 if ue5 >= 1007 else 2 if ue4 >= 514 else 1
        self.utf8_sub_paths = self.custom.get(FORTNITE_MAIN, -1) >= 192
        self.text_history = ue4 >= 368
        self.text_currency = ue4 >= 389
        self.text_date_zone = ue4 >= 422
        self.text_plain_argument_names = ue4 >= 488
        self.text_typed_arguments = self.custom[EDITOR] >= 5 if EDITOR in self.custom else ue4 >= 505
        self.text_always_sign = self.custom.get(EDITOR, -1) >= 21
        self.text_invariant_string = self.custom.get(EDITOR, -1) >= 32
        self.text_int64_arguments = self.custom.get(UE5_RELEASE_STREAM, -1) >= 12
        self.instanced_struct_header = INSTANCED_STRUCT not in self.custom

    @classmethod
    def of_engine(cls, engine: str) -> Self:
        """The versions of a stock engine such as "4.27" or "5.4.4", with the custom versions that affect layouts."""
        if not isinstance(engine, str):
            raise SchemaError(f'an engine version is text such as "5.4", not {engine!r}')
        major, _, rest = engine.partition(".")
        minor, _, patch = rest.partition(".")
        release = ENGINES.get(f"{major}.{minor}")
        if release is None or not (patch or "0").isdecimal():
            raise SchemaError(f"unknown engine version {quote(engine)}", hint="4.8 to 4.27 and 5.0 to 5.8 are known")
        ue4, ue5 = _PACKAGE_VERSIONS[max(first for first in _PACKAGE_VERSIONS if first <= release)]
        custom = {guid: version for first, guid, version in _LAYOUT_CHANGES if first <= release}
        versions = cls(ue4, ue5, EngineVersion(*release, int(patch or 0)), custom)
        versions.assumes_latest = True
        return versions

    @cached_property
    def layout(self) -> tuple[Any, ...]:
        """Equal for two sets of versions exactly if every built-in value is stored alike under both."""
        return (
            self.policies,
            self.struct_guid_in_tag,
            self.property_guid_in_tag,
            self.set_and_map_types_in_tag,
            self.large_world_coordinates,
            self.tag_extensions,
            self.complete_type_names,
            self.array_inner_tag,
            self.soft_path_parts,
            self.utf8_sub_paths,
            self.text_history,
            self.text_currency,
            self.text_date_zone,
            self.text_plain_argument_names,
            self.text_typed_arguments,
            self.text_always_sign,
            self.text_invariant_string,
            self.text_int64_arguments,
            self.instanced_struct_header,
        )

    def stored(self, version: CustomVersion) -> int:
        """The version that the data was written with, or -1 if it predates the line."""
        stored = self.custom.get(version.guid, version.latest if self.assumes_latest else -1)
        if stored > version.latest:
            cause = f"the data has version {stored} of {version.guid}, and this code knows only {version.latest}"
            raise DecodeError(cause)
        return stored

    def __repr__(self) -> str:
        return f"<Versions {self.engine}: ue4={self.ue4}, ue5={self.ue5}, {len(self.custom)} custom>"


class Change(NamedTuple):
    """A change of layout: the first release to have it, and the custom or package version that the engine tests."""

    release: tuple[int, int]
    line: Guid | None = None
    number: int = 0


def has_change(versions: Versions, change: Change) -> bool:
    """By the version that the file states, or failing that by its release.

    Data outside packages that names no engine may be read by code that serves many releases, and counts as new.
    """
    if not versions.policies and not versions.engine.major:
        return change.release <= max(ENGINES.values())
    if change.line is None and change.number:
        return versions.ue4 >= change.number
    if change.line is not None and change.line in versions.custom and not versions.assumes_latest:
        return versions.custom[change.line] >= change.number
    return _release_of(versions) >= change.release


def has_text_notes(versions: Versions) -> bool:
    """Whether a text's source is followed by its developer's notes, which only the editor keeps."""
    return bool(versions.policies) and not versions.is_cooked and versions.custom.get(FORTNITE_MAIN, -1) >= 260


def _release_of(versions: Versions) -> tuple[int, int]:
    """Where the engine's number is missing or a game's own, the first release that has the file's versions."""
    if (stated := versions.engine[:2]) in ENGINES.values():
        return stated
    reaching = (release for release, pair in _PACKAGE_VERSIONS.items() if pair >= (versions.ue4, versions.ue5))
    shown = (release for release, line, number in _LATER_RELEASES if versions.custom.get(line, -1) >= number)
    return max([min(reaching, default=max(ENGINES.values())), *shown])


NEWEST = Versions.of_engine("5.6")


def newest_with(custom: Mapping[Guid, int]) -> Versions:
    """The newest layouts with a game's custom versions listed, so that one that is not listed counts as absent."""
    return Versions(NEWEST.ue4, NEWEST.ue5, custom={**NEWEST.custom, **custom})
