"""The timeline of replays that are built here, in every layout and wrapping, and what is said of bad ones."""

import gc
import gzip
import io
import random
import tracemalloc
import zlib
from datetime import datetime

import lz4.block
import pytest
import zstandard
from bitstring import Bits

import structops as so
from structops import net
from tests.gvas import fstr, i32, pack
from tests.replays import building
from tests.replays.building import (
    HERO,
    KEY,
    Recorder,
    bits_of,
    bounded,
    checksum,
    f32,
    match,
    number,
    packed,
    pairs,
    sized,
    stored_oodle,
)

UE5 = {"file": 7, "header": 19, "net": 32, "flags": 11}
# Each side of every threshold of the file's, the header's and the network's version.
LAYOUTS = [
    *({"file": file} for file in range(1, 8)),
    *({"header": header, "net": 2} for header in (7, 8, 9)),
    *({"header": header, "flags": 11} for header in range(10, 20)),
    *(UE5 | {"net": version, "flags": flags} for version in range(2, 37) for flags in (0, 11)),
]
MATCH = [
    (0.25, "spawn", 2, "Hero_C", "", (100, 200, 90)),
    (0.25, "property", 2, "Hero_C", "Role", "ROLE_Authority"),
    (0.25, "property", 2, "Hero_C", "ReplicatedMovement", (100, 200, 90, 0, 0)),
    (0.25, "property", 2, "Hero_C", "Health", 100),
    (0.25, "spawn", 4, "Hero_C", "", (1500, 200, 90)),
    (0.25, "property", 4, "Hero_C", "Role", "ROLE_Authority"),
    (0.25, "property", 4, "Hero_C", "ReplicatedMovement", (1500, 200, 90, 0, 0)),
    (0.25, "property", 4, "Hero_C", "Health", 100),
    (0.25, "open", 13, "", "", None),
    (0.5, "property", 2, "Hero_C", "ReplicatedMovement", (175.5, 200, 90, 45, 300)),
    (0.5, "property", 2, "Hero_C", "Stance", Bits("0b10")),
    (1.0, "spawn", 6, "Rocket", "", (200, 200, 120)),
    (1.0, "property", 6, "Rocket", "ReplicatedMovement", (200, 200, 120, 0, 2600)),
    (1.0, "property", 6, "Rocket", "Instigator", net.NetGuid(2)),
    (1.0, "property", 13, "", "", Bits("0b1")),
    (1.5, "property", 4, "Hero_C", "Health", 65),
    (1.5, "rpc", 4, "Hero_C", "MulticastHit", {"Damage": 35, "Causer": net.NetGuid(6)}),
    (1.5, "close", 6, "Rocket", "", "Destroyed"),
]


def brief(event):
    value = tuple(event.value["Location"]) if event.kind == "spawn" else event.value
    if isinstance(value, net.RepMovement):
        value = (*value.location, value.rotation.yaw, value.velocity.x)
    return event.time, event.kind, event.actor, event.class_name, event.name, value


def timeline(data, **options):
    return list(map(brief, so.read_replay(data, **options)))


def with_hero(fields=(), **versions):
    """A recorder with one hero, on channel 1."""
    it = Recorder(**versions)
    it.export(HERO, dict(fields))
    it.frame(0, it.bunch(1, it.spawn(2, it.archetype(HERO)), opens=True))
    return it


def after_spawn(it, **options):
    return list(so.read_replay(it.to_bytes(), **options))[1:]


def test_every_layout_gives_the_same_timeline():
    assert [layout for layout in LAYOUTS if timeline(match(**layout).to_bytes()) != MATCH] == []


def test_the_header_and_every_sort_of_source():
    data = match().to_bytes()
    assert building.SAMPLE.read_bytes() == data
    for source in (building.SAMPLE, str(building.SAMPLE), data, io.BytesIO(data)):
        replay = so.read_replay(source)
        assert list(map(brief, replay)) == list(map(brief, replay)) == MATCH
    assert (replay.title, replay.length, replay.recorded) == ("Final", 1.5, datetime(2025, 1, 1))
    assert (replay.engine, replay.net_version, replay.levels) == ("4.25.0", 14, ["/Game/Maps/Arena"])


@pytest.mark.parametrize("key", [None, KEY], ids=["clear", "encrypted"])
@pytest.mark.parametrize(
    "compress",
    [None, stored_oodle, zlib.compress, gzip.compress, zstandard.compress, lambda data: lz4.block.compress(data)[4:]],
)
def test_compressed_and_encrypted(compress, key):
    if compress is stored_oodle:
        pytest.importorskip("ooz")
    assert timeline(match(**UE5).to_bytes(compress=compress, key=key)) == MATCH


@pytest.mark.parametrize("version", [14, 18, 22, 26, 30, 36])
def test_subobjects_partial_bunches_and_controllers(version):
    it = with_hero({20: ("Health", "float")}, net=version)
    it.export("/Script/Arena.Buff", {0: ("Stacks", "int32")})
    buff, mesh = it.guid("/Script/Arena", "Buff"), it.guid("Mesh", outer=2)
    blocks = [it.block({1: number(-3, 32)}, subobject=8, of_class=buff, outer=outer) for outer in (0, mesh)]
    blocks += [it.block({300: "1" * 9000}, "101", subobject=mesh), it.destroy(8)]
    controller = (
        it.spawn(4, it.archetype(HERO), (0.5, 2**20, -1), is_quantized=False) + "0" * 8 + it.block({21: f32(1)})
    )
    first, last = it.bunch(200, controller[:40], opens=True, part="first"), controller[56:]
    it.frame(1, first, it.bunch(1, "".join(blocks), guids=[mesh]), it.bunch(0, "1101", opens=True, name=255))
    it.frame(2, it.bunch(200, controller[40:56], part="middle"), it.bunch(200, last, part="last", close=1))
    it.frame(3, it.bunch(5, packed(4), opens=True, close=0))
    events = after_spawn(it)
    assert [event.object_name for event in events[:5]] == ["NetGUID_8", "NetGUID_8", "Mesh", "Mesh", "NetGUID_8"]
    assert list(map(brief, events)) == [
        *[(1, "property", 2, "Buff", "Stacks", -3)] * 2,
        (1, "property", 2, "", "", Bits("0b" + "1" * 9000)),
        (1, "fields", 2, "", "", Bits("0b101")),
        (1, "destroy", 2, "", "", None),
        (2, "spawn", 4, "Hero_C", "", (0.5, 2**20, -1)),
        (2, "property", 4, "Hero_C", "Health", 1),
        (2, "close", 4, "Hero_C", "", "Dormancy"),
        (3, "close", 4, "", "", "Destroyed"),
    ]


def test_types_that_a_checksum_proves():
    attached, scores = checksum("AttachmentReplication", "FRepAttachment"), checksum("Scores", "TArray")
    it = with_hero(**UE5)
    sword = it.guid("/Game/Sword", "Sword_C")
    array = packed(3) + packed(3) + pairs({41: number(7, 16)}) + packed(0)
    cases = [
        ("bHidden", "uint8", "1", True),
        ("Team", "uint8", number(200, 8), 200),
        ("Clock", "double", bits_of(pack("d", 0.1)), 0.1),
        ("Nick", "FString", bits_of(fstr("Zoë")), "Zoë"),
        ("Socket", "FName", "0" + bits_of(fstr("Hand") + i32(2)), "Hand_1"),
        ("Goal", "FVector", bits_of(pack("3d", 1, 2, 3)), so.Vector(1, 2, 3)),
        ("Aim", "FVector_NetQuantize10", it.vector((1.5, 0, -2), 10, 24), so.Vector(1.5, 0, -2)),
        ("Weapon", "TSubclassOf<AActor>", packed(sword), so.External("/Game/Sword.Sword_C")),
        ("Owner", "TObjectPtr<AActor>", packed(0), None),
        ("AttachSocket", checksum("AttachSocket", "FName", attached), "1" + packed(0), "None"),
        ("Ammo", "int32", number(5, 32), 5),
        ("Ammo", checksum("Ammo", "int32", slot=1), number(6, 32), 6),
        ("Scores", "TArray", array, {"Length": 3, "Changed": [{"Index": 2, "Value": 7}]}),
        ("TooShort", "float", "101", Bits("0b101")),
        ("Own", "FGamesOwn", number(1, 32), Bits("0x80000000")),
    ]
    it.export(
        HERO, {at: case[:2] for at, case in enumerate(cases)} | {40: ("Scores", checksum("Scores", "int16", scores))}
    )
    it.frame(1, it.bunch(1, it.block({at: case[2] for at, case in enumerate(cases, 1)})))
    events = after_spawn(it)
    assert [(event.name, event.value, event.bits) for event in events] == [(a, d, len(c)) for a, _, c, d in cases]
    assert [event.type for event in events[-3:]] == ["TArray", "float", ""]


def test_declared_classes_give_enums_members_and_structs_of_their_own():
    class EPosture(so.Enum):
        Upright, Crouched, Prone = range(3)

    class Charge(so.Struct, traits=so.Trait.NET_SERIALIZER):
        level: so.UInt8 = 0

        def net_serialize(self, ar):
            self.level = ar.bits(3, self.level)

    class Wound(so.Struct):
        depth: so.Float = so.prop(0.0, name="Depth")

    class Duelist(so.Object):
        posture: EPosture = so.prop(EPosture.Upright, name="Posture", replicated=True)
        guard: EPosture = so.prop(EPosture.Upright, name="Guard", replicated=True)
        charge: Charge = so.prop(name="Power", replicated=True)
        wound: Wound = so.prop(name="LastWound", replicated=True)
        movement: net.RepMovement = so.prop(net.RepMovement(location_scale=10), name="Moves", replicated=True)

    depth = checksum("Depth", "float", checksum("LastWound", "FWound"))
    fields = [("Posture", "EPosture"), ("Power", "FCharge"), ("Depth", depth), ("Guard", 1), ("Moves", "FRepMovement")]
    it = with_hero(enumerate(fields), **UE5)
    it.frame(1, it.bunch(1, it.block({1: "01", 2: "101", 3: f32(2.5), 4: "10", 5: it.movement((7, 0, 0), scale=10)})))
    proven = [EPosture.Prone, Charge(level=5), 2.5]
    assert [event.value for event in after_spawn(it)[:4]] == [*proven, Bits("0b10")]
    *values, movement = (event.value for event in after_spawn(it, classes={"Hero_C": Duelist}))
    assert (values, movement.location.x) == ([*proven, EPosture.Crouched], 7)


def test_the_class_of_a_placed_actor():
    assert timeline(match().to_bytes(), classes={"gate_*": "Door_C"})[14] == (
        1,
        "property",
        13,
        "Door_C",
        "bIsOpen",
        True,
    )
    with pytest.raises(so.SchemaError, match="class names or declared classes"):
        so.read_replay(building.SAMPLE, classes={"Gate_3": 3})


@pytest.mark.parametrize("name", ["Door", "Door_3", "Door2_7", "Door_C_0", "Door_C_UAID_04D9F5_15"])
def test_a_class_is_guessed_from_a_name_only_while_the_values_fit(name):
    it = Recorder()
    it.export(building.DOOR, {0: ("bIsOpen", "bool")})
    blocks = "".join(map(it.block, [{1: "1"}, {1: "1", 2: "1"}, {1: "11"}]))
    it.frame(0, it.bunch(1, packed(it.guid(name)) + blocks, opens=True))
    got = [(event.class_name, event.name, event.is_guess) for event in after_spawn(it)]
    assert got == [("Door_C", "bIsOpen", True), *[("", "", False)] * 3]


@pytest.mark.parametrize("lead", ["", "0"])
def test_fast_arrays_and_calls_without_parameters(lead):
    it = with_hero(**UE5)
    it.net_cache(HERO, "Items", "Cheer")
    delta = "1" + bits_of(i32(5, 4, 1, 1, 9, 12)) + lead + pairs({2: "111"})
    it.frame(1, it.bunch(1, it.block(None, bounded(0, 2) + sized(delta) + bounded(1, 2) + sized(""))))
    assert [(event.kind, event.name, event.value) for event in after_spawn(it)] == [
        ("delta", "Items", {"Deleted": [9], "Changed": [{"Id": 12, "Value": {"#2": Bits("0b111")}}]}),
        ("rpc", "Cheer", {}),
    ]


@pytest.mark.parametrize("version", [14, 32])
@pytest.mark.parametrize(("scale", "rotation_bits"), [(1, 8), (10, 16), (100, 8), (100, 16)])
def test_a_spawn_shows_the_scale_of_movement(version, scale, rotation_bits):
    it = Recorder(net=version)
    it.export(HERO, {0: ("ReplicatedMovement", "FRepMovement")})
    first, second = (it.block({1: it.movement((x, -40, 3), 90, (5, 0, 0), scale, rotation_bits)}) for x in (900, 12))
    it.frame(0, it.bunch(1, it.spawn(2, it.archetype(HERO), (900, -40, 3)) + first, opens=True), it.bunch(1, second))
    assert [brief(event)[-1] for event in after_spawn(it)] == [(900, -40, 3, 90, 5), (12, -40, 3, 90, 5)]


def scrambled():
    it, chance = Recorder(), random.Random(1)
    for at in range(40):
        it.frame(at, it.bunch(at, number(chance.getrandbits(300), 300), opens=True))
    return it.to_bytes()


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (lambda: match().to_bytes(key=KEY, stored_key=bytes(32), compress=stored_oodle, live=True), "is unfinished"),
        (lambda: match().to_bytes(key=KEY, stored_key=KEY[::-1], compress=stored_oodle), "key does not decrypt"),
        (lambda: match().to_bytes(compress=lambda data: b"\x8c\x02" + data), "Oodle's codec 2"),
        (
            lambda: match().to_bytes(compress=lambda data: b"\x8c\x0a" + data),
            "Oodle data that starts here is damaged|pyooz",
        ),
        (lambda: match().to_bytes(compress=lambda data: b"\xff" * 9), "compressed in an unknown way"),
        (lambda: pack("I", 0x43F4EFDD) + match().to_bytes()[4:], "Valorant replay, whose data the game scrambles"),
        (lambda: b"RIFF" + match().to_bytes()[4:], "not an Unreal replay.* 0x46464952"),
        (lambda: match(header=6).to_bytes(), "the oldest that is supported is 7"),
        (lambda: match().to_bytes()[:-60] + bytes(500), "damaged or scrambled|cut off"),
        (scrambled, "the replay is scrambled"),
    ],
)
def test_a_bad_file_is_named_for_what_it_is(tmp_path, data, message):
    (path := tmp_path / "bad.replay").write_bytes(data())
    with pytest.raises(so.DecodeError, match=rf"bad\.replay: .*({message})"):
        list(so.read_replay(path))


def test_a_cut_file_gives_its_whole_chunks_and_says_that_it_is_cut():
    it = match()
    it.frame(10)
    data, lengths = it.to_bytes(), set()
    for size in range(0, len(data) - 45, 3):
        events = []
        with pytest.raises((so.DecodeError, UserWarning), match="cut off"):
            events.extend(so.read_replay(data[:size]))
        lengths.add(len(events))
    assert lengths == {0, 11}
    with pytest.warns(UserWarning, match=r"cut off: its data ends at 5\.0 s of 10\.0"):
        assert timeline(data[: data.index(it.chunks[1]) - 24]) == MATCH[:11]


def test_an_unfinished_file_is_read_as_far_as_it_goes():
    with pytest.warns(UserWarning, match="unfinished"):
        assert timeline(match().to_bytes(live=True)[:-60]) == MATCH[:11]


def test_a_damaged_bunch_is_an_event_and_the_rest_is_read():
    it = with_hero({20: ("Health", "float")})
    it.frame(
        1, it.bunch(1, it.block({21: f32(1)})[:-3]), it.bunch(1, it.block({21: f32(2)})), it.bunch(1, "1", part="last")
    )
    with pytest.warns(UserWarning, match="bunches") as caught:
        assert [(event.kind, event.actor) for event in after_spawn(it)] == [("damaged", 2), ("property", 2)]
    assert [str(one.message)[:18] for one in caught] == ["1 of its 3 bunches", "1 partial bunches "]


def test_limits_are_obeyed():
    data = match().to_bytes(compress=zlib.compress)
    for name in ("file_size", "unpacked_size"):
        with so.limits(**{name: 100}), pytest.raises(so.DecodeError, match=name):
            list(so.read_replay(data))


@pytest.mark.filterwarnings("ignore")
def test_any_damage_gives_our_own_error():
    chance, refused = random.Random(2), 0
    for layout in ({}, UE5, {"header": 9, "net": 2}):
        whole = match(**layout).to_bytes()
        for _ in range(150):
            data = bytearray(whole)
            data[chance.randrange(550, len(data))] = chance.randrange(256)
            try:
                list(so.read_replay(data))
            except so.DecodeError:
                refused += 1
    assert 0 < refused < 450


def test_memory_does_not_grow_with_actors_that_come_and_go(tmp_path):
    def peak(chunks):
        it = Recorder()
        hero = it.archetype(HERO)
        for guid in range(2, 100 * chunks, 2):
            opening = it.spawn(guid, hero) + it.block({1: "1"}, subobject=it.guid("Mesh", outer=guid))
            it.frame(0, it.bunch(1, opening, opens=True, close=0))
            it.chunks += [b""] * (guid % 100 == 0)
        (path := tmp_path / "long.replay").write_bytes(it.to_bytes())
        gc.collect()
        tracemalloc.start()
        try:
            assert sum(event.object_name == "Mesh" for event in so.read_replay(path)) == 50 * chunks - 1
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(2)
    # Both are long enough to fill Python's free lists, which count as memory in use.
    assert peak(150) < peak(50) + 200_000
