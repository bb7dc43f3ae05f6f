import pytest

import structops as so
from structops import FormatArgument, NumberFormat, Text
from tests.checks import read_exactly
from tests.gvas import UE54, UE416, UE427, counted, fstr, i32, pack


def history(number, *parts):
    return pack("Ib", 0, number) + b"".join(parts)


BASE = history(0, fstr("ns", "key", "{0}"))
PATTERN = Text("{0}", "Base", namespace="ns", key="key")
OPTIONS = i32(1) + i32(1, 0) + pack("b", 3) + i32(1, 2, 3, 4)
FORMAT = NumberFormat(True, False, 3, 1, 2, 3, 4)
FIVE = FormatArgument("Int", 5)
ARGUMENTS = [
    b"\0" + pack("q", 5),
    b"\1" + pack("Q", 2**63),
    b"\2" + pack("f", 0.5),
    b"\3" + pack("d", 0.1),
    b"\4" + BASE,
]
WHEN = {"ticks": 77, "time_zone": "UTC", "culture": "sv"}

CASES = [
    (UE54, history(-1, i32(0)), Text()),
    (UE54, history(-1, i32(1), fstr("Hi")), Text("Hi")),
    (UE416, history(-1), Text()),
    (UE54, BASE, PATTERN),
    (
        UE54,
        history(1, BASE, counted(fstr("n") + ARGUMENTS[0])),
        Text(history="NamedFormat", format=PATTERN, arguments=[FormatArgument("Int", 5, "n")]),
    ),
    (
        UE54,
        history(2, BASE, counted(*ARGUMENTS)),
        Text(
            history="OrderedFormat",
            format=PATTERN,
            arguments=[FIVE, *map(FormatArgument, ["UInt", "Float", "Double", "Text"], [2**63, 0.5, 0.1, PATTERN])],
        ),
    ),
    *(
        (
            ue,
            history(3, BASE, counted(fstr("n") + b"\0" + pack(code, 5))),
            Text(history="ArgumentFormat", format=PATTERN, arguments=[FormatArgument("Int", 5, "n")]),
        )
        for ue, code in ((UE427, "i"), (UE54, "q"))
    ),
    (
        UE54,
        history(4, ARGUMENTS[0], OPTIONS, fstr("sv")),
        Text(history="AsNumber", value=FIVE, options=FORMAT, culture="sv"),
    ),
    (
        UE416,
        history(4, ARGUMENTS[0], i32(1, 0), pack("b", 3), i32(1, 2, 3, 4), fstr("")),
        Text(history="AsNumber", value=FIVE, options=NumberFormat(False, False, 3, 1, 2, 3, 4), culture=""),
    ),
    (UE54, history(5, ARGUMENTS[0], i32(0), fstr("")), Text(history="AsPercent", value=FIVE, culture="")),
    (
        UE54,
        history(6, fstr("SEK"), ARGUMENTS[0], i32(0), fstr("")),
        Text(history="AsCurrency", currency="SEK", value=FIVE, culture=""),
    ),
    (UE54, history(7, pack("qb", 77, 1), fstr("UTC", "sv")), Text(history="AsDate", date_style=1, **WHEN)),
    (UE54, history(8, pack("qb", 77, 2), fstr("UTC", "sv")), Text(history="AsTime", time_style=2, **WHEN)),
    (
        UE54,
        history(9, pack("qbb", 77, 1, 2), fstr("UTC", "sv")),
        Text(history="AsDateTime", date_style=1, time_style=2, **WHEN),
    ),
    (UE54, history(10, BASE, b"\1"), Text(history="Transform", format=PATTERN, transform=1)),
    (UE54, history(11, fstr("/Game/T.T", "k")), Text(history="StringTableEntry", table="/Game/T.T", key="k")),
    (UE54, history(12, fstr("Gen"), i32(2), b"ab"), Text(history="TextGenerator", generator="Gen", contents=b"ab")),
]


@pytest.mark.parametrize(("ue", "data", "text"), CASES, ids=[f"{ue}-{text.history}" for ue, _, text in CASES])
def test_each_history(ue, data, text):
    file = ue.save(ue.array("T", "TextProperty", data, data))
    save = read_exactly(file)
    assert save["T"] == [text, text]
    save["T"] = [text, text]
    assert save.to_bytes() == file


@pytest.mark.parametrize(
    ("ue", "data"), [(UE54, pack("Ibi", 2, -1, 1) + fstr("New")), (UE416, pack("Ib", 2, 0) + fstr("", "", "New"))]
)
def test_a_plain_string_becomes_invariant_text(ue, data):
    save = so.read_save(ue.save(ue.prop("T", "TextProperty", BASE)))
    save["T"] = "New"
    assert str(save["T"]) == "New"
    assert save.to_bytes() == ue.save(ue.prop("T", "TextProperty", data))


def test_a_field_that_the_history_does_not_store_is_refused():
    save = so.read_save(UE54.save(UE54.prop("T", "TextProperty", BASE)))
    save["T"].culture = "sv"
    with pytest.raises(so.EncodeError, match="T: this Text has no place in the file for its culture"):
        save.to_bytes()


def test_an_unknown_history_or_endless_nesting_is_kept():
    for data, reason in ((history(99), "unknown Text history 99"), (history(10) * 5000, "nested more than 64")):
        assert reason in read_exactly(UE54.save(UE54.prop("T", "TextProperty", data)), opaque=1).problems[0].reason
