"""A payload that a profile reads and writes, because the game has a layout of its own around its properties."""

from archives.errors import DecodeError, EncodeError
from archives.memory import Reader
from archives.save_header import SaveHeader
from structops.core.bag import Bag, shape_of
from structops.core.catalog import ROOT
from structops.core.hints import Hints
from structops.profiles.catalog import GameCatalog
from structops.profiles.fields import Fields
from structops.profiles.profile import Profile


def read_layout(data: bytes, profile: Profile, header: SaveHeader, defer_over: int, hints: Hints | None) -> Bag:
    catalog = GameCatalog(header.versions(), profile)
    ar = Reader(data, catalog.versions, objects=catalog.objects)
    ar.defer_over = defer_over

    def whole(fields: Fields) -> None:
        profile.serialize(fields, header)
        fields.check_end()

    try:
        return Fields.run(whole, ar, catalog.layout(ROOT, hints))
    except DecodeError as error:
        error.hint = error.hint or f"the file is not whole, or is of a version that the profile {profile.name} lacks"
        raise


def write_layout(profile: Profile, header: SaveHeader, properties: Bag) -> bytes:
    layout = shape_of(properties).layout
    ar = layout.catalog.writer()
    Fields.run(lambda fields: profile.serialize(fields, header), ar, layout, properties)
    payload = bytes(ar)
    stated = profile.header_of(payload)
    if stated is None or (stated.ue4_version, stated.ue5_version, stated.custom_versions) != (
        header.ue4_version,
        header.ue5_version,
        header.custom_versions,
    ):
        raise EncodeError("the fields that state the file's versions cannot be changed, since all else follows them")
    return payload
