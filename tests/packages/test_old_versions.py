"""Packages from before UE 4.8, on both sides of each version that changes the header."""

import pytest

import structops as so
from structops.packages.linker.validate import audit
from tests.gvas import counted, fstr, guid, i32, pack
from tests.uasset import MAGIC, NO_GUID

NAMES = ["None", "/Script/Engine", "Class", "Thing", "Sample", "Title", "StrProperty", "Counts", "ArrayProperty"]
NAMES += ["IntProperty", "UserDefinedEnum", "E::A", "E::B", "E::C"]
THRESHOLDS = (224, 278, 282, 326, 336, 365, 384, 441, 444)


def name(*texts):
    return b"".join(i32(NAMES.index(text), 0) for text in texts)


def old_package(version, legacy=-3, title="Short", cls="Thing", tail=b""):
    """One export, with an inline payload of bulk data unless it is given a `tail`."""
    script = name("Title", "StrProperty") + i32(len(fstr(title)), 0) + fstr(title)
    script += name("Counts", "ArrayProperty") + i32(12, 0) + name("IntProperty") * (version >= 282) + i32(2, 7, 9)
    script += name("None") + NO_GUID
    size = len(script) + (len(tail) or 24)

    def summary(names, imports, exports, depends, registry, body):
        custom = i32(77, 3) if legacy == -2 else guid() + i32(3) + fstr("Line")
        data = MAGIC + i32(legacy) + i32(864) * (legacy != -4) + i32(version, 0) + counted(custom)
        data += i32(body) + fstr("None") + i32(1, len(NAMES), names, 1, exports, 2, imports, depends)
        data += i32(0, 0) * (version >= 384) + i32(0) + guid() + counted(i32(1, len(NAMES)))
        data += (pack("3HI", 4, 0, 2, 99) + fstr("") if version >= 336 else i32(99)) * (1 + (version >= 444))
        data += i32(0, 0, 0, 0, 0, registry) + pack("q", body + size) + i32(0) * (version >= 224)
        return data + (counted(i32(5), i32(6)) if version >= 326 else i32(5) * (version >= 278))

    def sections(body):
        entry = i32(-2, 0, 0) + name("Sample") + i32(1, size, body, 0, 0, 0) + bytes(16) + i32(0)
        return [
            b"".join(map(fstr, NAMES)),
            name("/Script/Engine", "Class") + i32(0) + name("/Script/Engine", "/Script/Engine", "Class")
            + i32(-1) + name(cls),
            entry + i32(1) * (version >= 365) + i32(1) * (version >= 485),
            i32(0),
            i32(0),
        ]  # fmt: skip

    offsets = [len(summary(*[0] * 6))]
    for section in sections(0):
        offsets.append(offsets[-1] + len(section))
    tail = tail or pack("Iiiq", 0, 4, 4, offsets[-1] + len(script) + 20) + b"data"
    return summary(*offsets) + b"".join(sections(offsets[-1])) + script + tail + MAGIC


@pytest.mark.parametrize(
    ("version", "legacy"),
    [(214, -2), (342, -2), (434, -4), (451, -5), *((at + side, -3) for at in THRESHOLDS for side in (-1, 0))],
)
def test_an_edit_gives_the_bytes_of_a_package_built_with_it(version, legacy):
    data, longer = old_package(version, legacy), old_package(version, legacy, "A good deal longer")
    package = so.read_package(data)
    assert (dict(package.export().properties), package.problems) == ({"Title": "Short", "Counts": [7, 9]}, [])
    assert audit(data, version, 0, None) == []
    text = so.package_to_json(package).replace('"Short"', '"A good deal longer"')
    package.set_at("Title", "A good deal longer")
    assert package.to_files() == so.package_from_json(text).to_files() == (longer, None)


def test_the_oldest_format_gives_way_to_one_that_can_list_a_games_version():
    class Thing(so.Object, version=so.CustomVersion("0000BEEF" * 4, latest=1)):
        Title: str

    package = so.read_package(old_package(342, -2))
    package.export().store(Thing(Title="New"))
    assert i32(2, 0, 0, 0, 77, 3, 0, *[0xBEEF] * 4, 1, 0) in (data := package.to_files().uasset)
    assert (data[4:8], audit(data, 342, 0, None), so.read_package(data).get_at("Title")) == (i32(-3), [], "New")


def test_a_version_that_no_engine_loads_is_refused():
    with pytest.raises(so.DecodeError, match="versions 213 and 0"):
        so.read_package(old_package(213, -2))


@pytest.mark.parametrize(
    ("version", "layout", "form", "entries"),
    [
        (389, "0x", i32(1), ["E::A", "E::B", "E::C"]),
        (390, "0x", b"\1", ["E::A", "E::B", "E::C"]),
        (451, "B", b"\1", {"E::A": 0, "E::B": 1, "E::C": 2}),
        (451, "q", b"\1", {"E::A": 0, "E::B": 1, "E::C": 2}),
    ],
)
def test_each_layout_of_an_enum(version, layout, form, entries):
    listed = [name(entry) + (b"" if layout == "0x" else pack(layout, at)) for at, entry in enumerate(entries)]
    data = old_package(version, cls="UserDefinedEnum", tail=i32(0) + counted(*listed) + form)
    package = so.read_package(data)
    assert (type(entries)(package.export().entries), package.problems) == (entries, [])
    assert so.package_from_json(so.package_to_json(package)).to_files() == (data, None)
