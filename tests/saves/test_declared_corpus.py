"""Real saves through declared classes."""

import io

import pytest

import structops as so
from archives.stock_save_header import stock_header
from structops import Double, Float, Int32, Name, prop
from tests.corpus import MANIFEST, needs_corpus, real_save

pytestmark = needs_corpus


class Options(so.Object):
    Slider1: Float = 0.0
    Slider2: Float = 0.0


class CustomStruct(so.Struct):
    test_field: so.UInt64 = 0


class EveryNumber(so.Object):
    u8_test: so.UInt8 = 0
    i8_test: so.Int8 = 0
    ushort_test: so.UInt16 = 0
    short_test: so.Int16 = 0
    uint32_test: so.UInt32 = 0
    int32_test: Int32 = 0
    ulong_test: so.UInt64 = 0
    long_test: so.Int64 = 0
    f_property: Float = 0.0
    d_property: Double = 0.0
    str_property: str = ""
    struct_property: CustomStruct = prop()
    date_time_property: so.DateTime = prop()
    array_of_structs: list[CustomStruct] = []
    array_of_ints: list[Int32] = []
    array_of_strings: list[str] = []


class Fact(so.Struct):
    AsFloat: Float = 0.0
    AsString: str = ""


class GameplayAttribute(so.Struct, frozen=True):
    AttributeName: str = ""
    Attribute: so.FieldPath = prop()
    AttributeOwner: so.ObjectPath = "None"


class GameState(so.Object):
    LastSaveTime: so.DateTime = prop()
    PlayerClass: so.ObjectPath = "None"
    Version: Int32 = 0
    GameplayDatabase: dict[Name, Fact] = {}
    PlayerAttributes: dict[GameplayAttribute, Float] = {}
    SecondaryWeaponClass: so.ObjectPath = "None"


class PalWorldBaseInfoSaveData(so.Struct):
    WorldName: str = ""
    HostPlayerName: str = ""
    HostPlayerLevel: Int32 = 0


class LevelMeta(so.Object):
    Version: Int32 = 0
    Timestamp: so.DateTime = prop()
    SaveData: PalWorldBaseInfoSaveData = prop()


class PlayerStats(so.Object):
    Stats_Int: dict[Name, Int32] = {}
    Achievements: list[Name] = []


class ProfileData(so.Struct, path="/Script/Pantheon.PlayerProfileData"):
    SurvivorRowKey: Name = "None"
    KillerRowKey: Name = "None"


class PlayerProfile(so.Object):
    Profile: ProfileData = prop()


class KeyColor(so.Enum, path="/Game/GameLogic/Enums/E_KeyColor.E_KeyColor", as_byte=True):
    NewEnumerator0, NewEnumerator1 = 0, 1


class Dungeon(so.Object):
    S_PlayerTransform: so.Transform = prop()
    S_CollectedItems: list[str] = []
    SavedKeys: list[KeyColor] = []


class ItemData(so.Struct):
    ItemCount: Int32 = 1
    ItemLevel: Int32 = 1


class RpgSave(so.Object):
    InventoryData: dict[so.PrimaryAssetId, ItemData] = {}


# Each of these classes declares every property of its file.
DECLARED = {
    "localcc+gvas/Options.sav": Options,
    "localcc+gvas/Slot1.sav": EveryNumber,
    "localcc+gvas/SaveSlot_03.sav": GameState,
    "cheahjs+palworld-save-tools/unicode-LevelMeta.sav": LevelMeta,
    "ChristopherVR+AbioticEditor/PlayerStatsSave.sav": PlayerStats,
    "Josriel123+SOTP/PlayerProfile.sav": PlayerProfile,
}
# The first's tags have GUIDs, and the second has more properties.
PARTLY_DECLARED = {"Hikidetsu+Dungeon3D-P3/Slot1.sav": Dungeon, "sharpwind612+ActionRPGDemo/SaveGame.sav": RpgSave}


def saved(obj, **options):
    file = io.BytesIO()
    so.save_game(obj, file, **options)
    return file.getvalue()


@pytest.mark.parametrize(("name", "cls"), (DECLARED | PARTLY_DECLARED).items())
def test_a_declared_class_saves_the_file_back(name, cls):
    loaded = so.load_game(cls, real_save(name))
    assert saved(loaded) == real_save(name).read_bytes()
    for field in so.reflect(cls).fields:
        assert getattr(loaded, field.attribute) != getattr(so.default_of(cls), field.attribute), field.name


@pytest.mark.parametrize(("name", "cls"), DECLARED.items())
def test_values_alone_give_the_engines_bytes(name, cls):
    # Text holds nothing but values, so the new object knows nothing of the file's tags.
    built = so.import_text(cls, so.export_text(so.load_game(cls, real_save(name)), exact=True))
    assert built.__loaded__ is None
    assert saved(built, header=so.read_save(real_save(name))) == real_save(name).read_bytes()


def test_a_constructor_call_gives_the_engines_bytes():
    ue4, ue5 = real_save("localcc+gvas/Options.sav"), real_save("Josriel123+SOTP/PlayerProfile.sav")
    options, profile = so.read_save(ue4), so.read_save(ue5)
    assert saved(Options(**options), header=options.header) == ue4.read_bytes()
    assert saved(PlayerProfile(Profile=ProfileData(**profile["Profile"])), header=profile.header) == ue5.read_bytes()


@pytest.mark.parametrize("name", MANIFEST)
def test_a_class_that_declares_nothing_loses_nothing(name):
    class Nothing(so.Object):
        pass

    assert saved(so.load_game(Nothing, real_save(name))) == real_save(name).read_bytes()


def test_a_stock_header_has_only_what_real_saves_of_its_engine_have():
    for name, row in MANIFEST.items():
        if row["engine_version"] and int(row["bytes"]) < 100_000 and row["wrapper"] == "none":
            real = so.read_save(real_save(name)).header
            stock = stock_header(row["engine_version"], real.save_class)
            assert (stock.save_game_version, stock.ue5_version) == (real.save_game_version, real.ue5_version), name
            assert set(stock.custom_versions) <= set(real.custom_versions), name
