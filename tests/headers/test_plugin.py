"""A whole plugin, as a folder and a header at a time."""

import random
import re

import pytest

import structops as so
from structops import FunctionFlag, PropFlag, Trait, headers, net
from tests.headers.importing import ARMORY, field_of, imported, types_of, used

RACK, TYPES = (ARMORY / "Public" / "Items" / name for name in ("ArmoryRack.h", "ArmoryTypes.h"))


@pytest.fixture(scope="module")
def result():
    return headers.import_headers(ARMORY)


@pytest.fixture
def armory(result):
    return result.load()


def test_each_type_is_the_property_that_the_engine_would_tag(armory):
    item, own = "StructProperty(ArmoryItem(/Script/Armory))", "(/Script/Armory)"
    assert types_of(used(armory).ArmoryRack) == {
        "Reach": "FloatProperty",
        "Ammo": "IntProperty",
        **dict.fromkeys(["Mesh", "Next", "Damage"], "ObjectProperty"),
        "Previous": "WeakObjectProperty",
        **dict.fromkeys(["Icon", "Spawns"], "SoftObjectProperty"),
        "Lazy": "LazyObjectProperty",
        "Source": "InterfaceProperty",
        "Items": f"ArrayProperty({item})",
        "Others": "ArrayProperty(ObjectProperty)",
        "Labels": f"MapProperty(StructProperty(ArmoryKey{own}), StrProperty)",
        "Prices": "MapProperty(NameProperty, IntProperty)",
        "Accepted": f"SetProperty(EnumProperty(ERarity{own}, ByteProperty))",
        "Limit": "OptionalProperty(DoubleProperty)",
        "Blob": "ArrayProperty(ByteProperty)",
        "Tags": "ArrayProperty(NameProperty)",
        "Stock": "IntProperty",
        "Wear": "FloatProperty",
        "Hand": f"ByteProperty(EHand{own})",
        "Grip": f"ByteProperty(EGrip{own})",
        "Wide": f"EnumProperty(EWide{own}, IntProperty)",
        "Starter": item,
        "Stamp": f"StructProperty(ArmoryStamp{own})",
        "Offset": "StructProperty(Vector(/Script/CoreUObject))",
        "Tint": "StructProperty(LinearColor(/Script/CoreUObject))",
        "Socket": "StructProperty(Transform(/Script/CoreUObject))",
        "Title": "TextProperty",
        **dict.fromkeys(["Brush", "Hits"], "?"),
        "bDirty": "BoolProperty",
        "OnChanged": "MulticastInlineDelegateProperty",
        "Filter": "DelegateProperty",
        "Range": "FloatProperty",
        "Comment": "StrProperty",
    }


def test_defaults_come_from_initializers_and_constructors(armory):
    item, rack, golden = armory.ArmoryItem(), armory.ArmoryRack(), armory.GoldenRack()
    assert list(vars(item).values()) == ["Stick", 1, 0.5, False, True, armory.ERarity.Rare, None]
    assert (rack.reach, rack.ammo, rack.stock, rack.wear, rack.tags) == (150.0, 12, [0, 9], [0.5, 0.0], ["Wood"])
    assert rack.offset == so.Vector(0.10000000149011612, 4.0, -2.5)
    assert rack.items == [armory.ArmoryItem(id="Arrow", count=20, b_cursed=True)]
    assert (rack.prices, rack.starter.count, rack.title.key) == ({"Stick": 1, "Bow": 30}, 10, "Title")
    assert (golden.reach, golden.hand.name, golden.starter.id, golden.starter.count) == (300.0, "Left", "Bow", 7)


def test_a_save_holds_the_engines_names_and_only_the_delta(armory, tmp_path):
    rack = armory.GoldenRack(hand=armory.EHand.Right, grip=armory.EGrip.GRIP_Loose, range=5.0, b_dirty=True)
    rack.starter.rarity = armory.ERarity.None_
    so.save_game(rack, tmp_path / "a.sav")
    assert b"/Script/Armory.GoldenRack\0" in (tmp_path / "a.sav").read_bytes()
    expected = {"Hand": "EHand::Right", "Grip": "GRIP_Loose", "Starter": {"Rarity": "ERarity::None"}}
    assert so.read_save(tmp_path / "a.sav") == expected


def test_an_opaque_field_keeps_what_the_game_wrote(armory, tmp_path):
    so.save_game(armory.ArmoryRack(), path := tmp_path / "a.sav")
    save = so.read_save(path)
    save.add("Hits", [1, 2], "ArrayProperty(IntProperty)")
    save.add("bHidden", True, "BoolProperty")
    rack = so.load_game(armory.ArmoryRack, save.to_bytes())
    rack.ammo = 3
    so.save_game(rack, path)
    assert dict(so.read_save(path)) == {"Ammo": 3, "Hits": [1, 2], "bHidden": True}


def test_specifiers_and_metadata_are_there_at_run_time(armory):
    rack, id_ = armory.ArmoryRack, field_of(armory.ArmoryItem, "Id")
    assert (id_.flags, id_.specifiers) == (PropFlag.SAVE_GAME, ("EditAnywhere", "BlueprintReadWrite"))
    assert id_.meta == {"Category": "Item|Core", "ToolTip": "An id ) ; {", "ClampMin": "0", "Multiline": ""}
    assert {field.name: field.flags for field in so.reflect(rack).fields if field.flags} == {
        "Reach": PropFlag.CONFIG,
        "Ammo": PropFlag.REPLICATED,
        "bDirty": PropFlag.TRANSIENT,
        "Range": PropFlag.DEPRECATED,
        "Comment": PropFlag.EDITOR_ONLY,
    }
    assert (so.reflect(rack).specifiers, so.reflect(rack).meta["ClassGroup"]) == (("Abstract",), "Custom,Items")
    assert so.reflect(armory.ERarity).meta["Common.DisplayName"] == 'Common (grey), "plain"'
    assert [entry.value for entry in armory.ERarity] == [0, 1, 4, 5, 8, 9]
    assert so.reflect(armory.ArmoryStamp).traits == Trait.SERIALIZER | Trait.COPY


def test_functions(armory):
    found = {function.name: function for function in so.reflect(armory.ArmoryRack).functions}
    assert {name: function.flags for name, function in found.items()} == {
        "Take": FunctionFlag.CALLABLE,
        "CountSlots": FunctionFlag.CALLABLE | FunctionFlag.PURE | FunctionFlag.STATIC,
        "ServerRefill": FunctionFlag.NET_SERVER | FunctionFlag.NET_RELIABLE | FunctionFlag.NET_VALIDATE,
        "OnOpened": FunctionFlag.IMPLEMENTABLE_EVENT,
        "OnRep_Ammo": FunctionFlag.NONE,
    }
    assert [name for name, _ in found["Take"].parameters] == ["id", "log", "speed"]
    assert so.reflect(armory.Lootable).functions[0].flags == FunctionFlag.NATIVE_EVENT | FunctionFlag.CONST
    with pytest.raises(NotImplementedError, match=r"AArmoryRack::Take, at ArmoryRack\.h:91"):
        so.process_event(armory.ArmoryRack(), "Take", "Bow", [])


def test_all_that_is_left_out_is_listed(result):
    assert [(note.file.rpartition("Armory")[2], note.line, note.message[-38:]) for note in result.notes] == [
        ("Rack.cpp", 8, "anEverTick = true` is not carried over"),
        ("Rack.cpp", 9, 't>(TEXT("Mesh"))`, is not carried over'),
        ("Rack.h", 22, "se headers, so its fields are left out"),
        ("Rack.h", 71, "ce FPaintBrush is not in these headers"),
        ("Rack.h", 72, "ince FPaintHit is not in these headers"),
        ("Types.h", 86, "++; until then the struct does without"),
        ("Types.h", 116, "++; until then the struct does without"),
        ("Types.h", 116, "rom C++; until then it fails when used"),
    ]


def test_an_unported_serializer_fails_until_it_is_ported(armory):
    stamp = armory.ArmoryStamp(serial=7)
    for use in (lambda: so.to_bytes(stamp), lambda: so.from_bytes(armory.ArmoryStamp, b"\7\0")):
        with pytest.raises(so.SchemaError, match=r"ArmoryStamp.serialize has not been ported .* ArmoryTypes.h:116"):
            use()

    @headers.port(armory.ArmoryStamp)
    def serialize(self, ar):
        self.serial = ar.u16(self.serial)

    assert so.to_bytes(stamp) == b"\7\0"
    assert so.from_bytes(armory.ArmoryStamp, b"\7\0") == stamp


def test_ported_equality_is_not_inherited(armory):
    class Special(armory.ArmoryItem):
        pass

    assert armory.ArmoryItem(count=1) != armory.ArmoryItem(count=2)

    @headers.port(armory.ArmoryItem)
    def __eq__(self, other):
        return self.id == other.id

    assert so.identical(armory.ArmoryItem(count=1), armory.ArmoryItem(count=2))
    assert Special(count=1) != Special(count=2)


def test_a_ported_rpc_runs_on_the_server_and_its_condition_holds(tmp_path):
    (tmp_path / "Gun.cpp").write_text(
        "void AGun::GetLifetimeReplicatedProps(TArray<FLifetimeProperty>& Out) const"
        "{ DOREPLIFETIME_CONDITION(ThisClass, Ammo, COND_OwnerOnly); }"
    )
    header = """UCLASS() class AGun : public AActor { GENERATED_BODY()
        UPROPERTY(Replicated) int32 Ammo;
        UFUNCTION(Server, Reliable, WithValidation) void Refill(int32 Amount); };"""
    gun = imported(tmp_path, header, "Gun.h")[0].Gun

    @headers.port(gun)
    def refill(self, amount):
        self.ammo += amount

    @headers.port(gun)
    def refill_validate(self, amount):
        return amount < 10

    server, owner, other = net.Server(), net.Client(gun), net.Client(gun)
    link, other_link = server.connect(), server.connect()
    server.spawn(gun(), owner=link)
    owner.receive(link.send())
    owner.find(gun).refill(5)
    link.receive(owner.send())
    owner.receive(link.send())
    other.receive(other_link.send())
    assert (owner.find(gun).ammo, other.find(gun).ammo) == (5, 0)


@pytest.mark.parametrize(
    ("method", "message"),
    [
        ("def serialise(self, ar): ...", 'no hook or function "serialise" to port .did you mean "serialize"'),
        ("def serialize(self): ...", r"must be callable as serialize\(self, ar\)"),
        ("def post_serialize(self): ...", "never called without Trait.POST_SERIALIZE"),
    ],
)
def test_a_wrong_port_is_refused(armory, method, message):
    with pytest.raises(so.SchemaError, match=message):
        exec(f"@port(cls)\n{method}", {"port": headers.port, "cls": armory.ArmoryStamp})


def test_a_header_alone_has_every_property_and_finds_its_cpp():
    rack = used(headers.import_headers(RACK).load()).ArmoryRack
    assert len(so.reflect(rack).fields) == RACK.read_text().count("UPROPERTY") - 1  # One is under #if 0.
    assert (rack().ammo, types_of(rack)["Items"], types_of(rack)["Stock"]) == (12, "?", "?")


def test_the_output_imports_however_the_headers_are_damaged(tmp_path):
    texts = (path.read_text() for path in (TYPES, RACK, ARMORY / "Private" / "ArmoryRack.cpp"))
    pieces, chance = re.findall(r"\w+|\s+|.", "\n".join(texts)), random.Random(7)
    for _ in range(15):
        damaged = list(pieces)
        for _ in range(chance.choice([5, 30, 100])):
            damaged[chance.randrange(len(damaged))] = chance.choice(["", chance.choice(pieces)])
        assert so.declared_types(imported(tmp_path, "".join(damaged))[0])
