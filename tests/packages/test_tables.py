"""DataTables as CSV and JSON."""

import json
import shutil
import sys
from pathlib import Path

import pytest

import structops as so
from structops.cli.packages.tables import export_table
from tests.cli.test_verbs import run
from tests.corpus import EXPECTED_OF_PACKAGES, needs_corpus, real_package
from tests.gvas import counted, pack
from tests.packages.samples import ITEMS, RARITIES, item_properties, items, mappings, read_sample
from tests.packages.test_editing import opened
from tests.samples import CORPORA
from tests.slow import sampled
from tests.uasset import NO_GUID, Package

CSV = """---,Title,Price,Weight,Rarity
Sword,"Long sword","150","3.500000","Rare"
Potion,"'+5 health","20","0.250000","Common"
"""
EDITED = [ITEMS[0], ("Potion", "+5 health", 25, 0.75, "Common")]


def imported(data):
    package = opened(items())
    so.import_table(package.export(), data if isinstance(data, bytes) else data.encode())
    return package.to_files()


def test_the_exported_forms():
    table = opened(items()).export()
    assert so.export_table(table) == CSV
    assert so.export_table(table, for_spreadsheet=False) == CSV.replace("'", "")
    first = {"Name": "Sword", "Title": "Long sword", "Price": 150, "Weight": 3.5, "Rarity": "Rare"}
    assert json.loads(so.export_table(table, "json"))[0] == first


@pytest.mark.parametrize(
    "text",
    [
        "---,Title,Price,Weight,Rarity\nSword,Long sword,150,3.5,Rare\nPotion,'+5 health,25,0.75,Common",
        "\ufeff---;TITLE;price;Weight;Rarity;\r\n;;;;;\r\nSword;Long sword;150;3,5;rare;\r\n"
        "\r\nPotion;+5 health;25;0,75;Common;",
        "Price,---,Weight\n150,Sword,3.5\n25,Potion,0.75",
        "sep=;\nName; Weight ;Price\nSword;3.5;150\nPotion;0.75;25\n",
        "---\tPrice\tWeight\nSword\t150\t3.5\nPotion\t25\t.75\n".encode("utf-16"),
        '[{"Name": "Sword"}, {"Name": "Potion", "price": 25, "Weight": 0.75}]',
        '[{"Name": "Sword"}, {"Name": "Potion", "Price": 25.0, "Weight": "0,75"}]',
        '---, Title, Price, Weight\nSword, Long sword, 150.0, 3.5\nPotion, "+5 health", 2.5E+01, 0.75',
        '"sep=|",,\n|---|PRICE|weight_\n|Sword|150|3,500\n|Potion|25|0,75',
    ],
)
def test_a_table_as_people_save_it(text):
    assert imported(text) == items(rows=EDITED)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("---,Prise\nSword,1", 'line 1: the column "Prise".*did you mean "Price"'),
        ("---,Price\nSword,many", r'\["Sword"\].Price: line 2'),
        ("---,Price\nSword,1\nsword,2", "line 3: an earlier row has this name"),
        ("---,Price\nSword,1,000", "no header"),
        ("---,Price,Weight\nSword,1", "the row has 2 cells"),
        ('---,Title\nSword,"open', "not valid CSV"),
        (b"PK\3\4\0\0", "save the sheet as CSV"),
        ("", "no header"),
        ("title,Price\nLong sword,5", "first column must hold the rows' names.*under the header ---"),
        ("---,Rarity\nSword,1", r'\["Sword"\].Rarity: line 2.*the name of an entry'),
        ("---,Rarity\nSword,", "Rarity: line 2: the cell is empty"),
        ("---,Rarity\nSword,Common.", 'Rarity: line 2: "Common." cannot be the name of an entry.*"Common"'),
        ("---,Rarity\nSword,Very rare", "cannot be the name of an entry"),
        ("---,Rarity\nSword,EColor::Rare", "not an entry of ERarity"),
        ('[{"Name": "Sword", "Rarity": ""}]', "the cell is empty"),
        ('[{"Name": null}]', "^row 1: the row has no name"),
        ('[{"Name": 1.0}]', "row 1: a row's name is text, got 1.0"),
        ('[{"Name": "NaN\\"",\n"Weight": NaN}]', "line 2, column 11: NaN must be in quotes"),
        ('[{"Name": "Sword"},\n]', "(?i)line [12], column .*(trailing comma|no comma after the last)"),
        ('[{"Name": "Sword"} // sharp\n]', "line 1, column 20: .*no comments"),
        ('[{"Name": true}]', "a row's name is text"),
        ('[{"Name": "Sword", "Price": 1, "price": 2}]', "name the same property"),
        ('[{"Name": "Sword", "Price": 1.5}]', "Price: row 1"),
        ("---;Weight\nSword;1.500", r'Weight: line 2: "1.500" may mean 1.5 or 1500.*write 1500 or 1.5000'),
        ("---;Weight\nSword;1.500\nPotion;0.250000", "may mean"),
        ("---;Weight\nSword;1.500\nPotion;0.25\nKey;0,5", "may mean"),
        ('---,Weight\nSword,"1,500"', "may mean"),
        ("---,Price\nSword,2.000", "may mean 2 or 2000"),
        ("---,Price\nSword,1.500", "a whole number"),
        ("---;Weight\nSword;3.500.000", "a spreadsheet with a decimal comma makes of 3.500000"),
        ("---;Weight\nSword;1.50.0", "Weight: line 2"),
        ("---,Weight\nSword,1e999", "too large"),
        ("---,Price\nSword,1.23457E+11", "lost digits"),
        ('sep="\n---"Price', "line 1: sep= must name a separator"),
        ("sep=\r\n---,Price", "line 1: sep= must name a separator"),
        ("Sword,1\n---,Price\nPotion,2", 'line 1: the column "1"'),
    ],
)
def test_a_bad_table_changes_nothing_and_names_the_cause(text, message):
    package = opened(items())
    with pytest.raises(so.DecodeError, match=message):
        so.import_table(package.export(), text if isinstance(text, bytes) else text.encode())
    assert package.to_files() == items()


@pytest.mark.parametrize("title", ["=1+1", "@cmd", "007", "1e5", "3/4", "MARCH1", "TRUE", "'=x", "-", 'a,"b"\nc'])
def test_text_stays_text(title):
    rows = [("Sword", title, *ITEMS[0][2:])]
    text = so.export_table(opened(items(rows=rows)).export())
    assert ("\"'" in text) == (not title.startswith("a"))
    assert opened(imported(text)).export().rows["Sword"]["Title"] == title


@needs_corpus
@pytest.mark.filterwarnings("ignore:.*nothing confirms")
@pytest.mark.parametrize(
    "name", sampled([name for name, entry in EXPECTED_OF_PACKAGES.items() if entry.get("datatable")], 3)
)
@pytest.mark.parametrize("form", ["csv", "json"])
def test_real_tables_come_back(name, form):
    package = real_package(name)
    table = package.exports[EXPECTED_OF_PACKAGES[name]["datatable"]["export"]]
    for row in list(table.rows)[8:]:
        del table.rows[row]
    files, text = package.to_files(), so.export_table(table, form)
    so.import_table(table, text.encode())
    assert package.to_files() == files
    # With no rows to start from, every cell has to be parsed.
    table.rows.clear()
    so.import_table(table, text.encode())
    assert so.export_table(table, form) == text


def test_an_import_says_what_it_did():
    package = opened(items(rows=[*ITEMS, ("Key", *ITEMS[0][1:])]))
    done = so.import_table(package, b"Price,Price\nSword,150\nPotion,1\nStone,2")
    assert done == {"added": ["Stone"], "changed": ["Potion"], "removed": ["Key"]}
    assert so.export_table(package) == so.export_table(package.export())


@pytest.mark.parametrize(
    ("title", "encoding"),
    [("Длинный меч", "windows-1251"), ("这是一把长剑", "gb18030"), ("장검", "cp949"), ("Długi miecz", "windows-1250")],
)
def test_a_table_in_a_code_page(title, encoding):
    text = f"---,Title\nSword,{title}\nPotion,{title}\n"
    with pytest.warns(UserWarning, match=f"read as {encoding}; .* --encoding"):
        assert imported(text.encode(encoding)) == imported(text)


def test_a_stated_encoding_goes_before_a_guess():
    package = so.read_package(CORPORA / "Content/DT_Items.uasset")
    so.import_table(package, "---,Title\nSword,Zoë €\n".encode("cp1252"), encoding="cp1252")
    assert package.export().rows["Sword"]["Title"] == "Zoë €"


def sword(text):
    return opened(imported(text)).export().rows["Sword"]


@pytest.mark.parametrize(
    ("cell", "beside", "weight"),
    [
        ("1,500", "0,25", 1.5),
        ("1.500", "0.25", 1.5),
        ("1.234,5", "1", 1234.5),
        ("1,234.5", "1", 1234.5),
        ("1 234,5", "1", 1234.5),
        ("1\u00a0500", "1", 1500),
        ("\u22121\u202f500", "1", -1500),
        ("1'234.5", "1", 1234.5),
        ("1\u2019500", "1", 1500),
        ("1.234.567", "1", 1234567),
        ("12,34,567", "1", 1234567),
        ("0,125", "1", 0.125),
        ("1,5E+03", "1", 1500),
        ("3,500", "1", 3.5),
    ],
)
def test_numbers_as_spreadsheets_write_them(cell, beside, weight):
    assert sword(f"---;Weight\nSword;{cell}\nPotion;{beside}")["Weight"] == weight


@pytest.mark.parametrize(
    ("text", "column"),
    [
        ("---;Weight\nSword;1.500\nPotion;0,25", "Weight"),
        ("---\tWeight\nSword\t1,500\nPotion\t0.25", "Weight"),
        ("---;Price;Weight\nSword;1.500;0,5", "Price"),
        ('---,Price\nSword,"1,500"', "Price"),
    ],
)
def test_a_mark_that_is_read_as_thousands_gets_a_note(text, column):
    with pytest.warns(UserWarning, match=f'line 2: .* "{column}" was read as separating thousands'):
        assert sword(text)[column] == 1500


def test_a_title_is_skipped_with_a_note():
    with pytest.warns(UserWarning, match="lines 1, 2: skipped"):
        assert sword("[Draft] Items, new\nDate;today\n\nName;Price;Weight\nSword;7;1")["Price"] == 7


def test_a_row_of_totals_gets_a_note():
    with pytest.warns(UserWarning, match='line 3: "Total" was added as a row'):
        imported("---,Price\nSword,7\nTotal,7")


def test_spaces_around_text_stay_with_a_note():
    with pytest.warns(UserWarning, match='line 2: text in the column "Title" keeps the spaces'):
        assert sword("---,Title\nSword, Axe")["Title"] == " Axe"


def test_an_entry_that_nothing_confirms_gets_a_note():
    assert sword("---,Rarity\nSword,COMMON")["Rarity"] == "ERarity::Common"
    with pytest.warns(UserWarning, match=r'Rarity: line 2: nothing confirms .* "Comon" .did you mean "Common"'):
        assert sword("---,Rarity\nSword,Comon")["Rarity"] == "ERarity::Comon"


@pytest.mark.parametrize("folder", ["Content", "Cooked"])
def test_mappings_decide_what_is_an_entry(folder):
    package = read_sample(CORPORA / folder / "DT_Items.uasset")
    usmap = mappings() if folder == "Content" else None
    with pytest.raises(so.DecodeError, match=r'Rarity: line 2: ERarity has no entry "Epik" .did you mean "Epic"'):
        so.import_table(package, b"---,Rarity\nSword,Epik", usmap=usmap)
    so.import_table(package, b"---,Rarity\nSword,epic", usmap=usmap)
    assert package.export().rows["Sword"]["Rarity"] == "ERarity::Epic"


def test_an_enum_in_the_package_decides_what_is_an_entry():
    ue = Package("5.4", "/Game/DT_Items")
    row_struct = ue.ref("RowStruct", ue.use("/Script/Game.ItemRow", "/Script/CoreUObject.ScriptStruct"))
    row = ue.name("Sword") + ue.listed(*item_properties(ue, *ITEMS[0][1:]))
    ue.export("DT_Items", "/Script/Engine.DataTable", row_struct, tail=NO_GUID + counted(row))
    entries = (ue.name(f"ERarity::{name}") + pack("q", number) for number, name in enumerate(RARITIES))
    ue.export("ERarity", "/Script/Engine.UserDefinedEnum", tail=NO_GUID + counted(*entries) + b"\1")
    with pytest.raises(so.DecodeError, match='ERarity has no entry "Epik"'):
        so.import_table(opened(ue.files()).export("DT_Items"), b"---,Rarity\nSword,Epik")


@pytest.fixture
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Path(shutil.copy(CORPORA / "Content/DT_Items.uasset", "DT_Items.uasset"))


def test_an_import_that_changes_nothing_writes_nothing(table):
    Path("rows.csv").write_text(CSV)
    before = table.stat()
    for output in ("", f"-o {table}"):
        assert "left as it is" in run(f"import-table {table} rows.csv {output}").stderr
    assert (table.stat().st_ino, table.stat().st_mtime_ns) == (before.st_ino, before.st_mtime_ns)
    assert not list(Path().glob("*.bak"))
    run(f"import-table {table} rows.csv -o copy.uasset")
    assert Path("copy.uasset").read_bytes() == table.read_bytes()


def test_another_order_is_a_change(table):
    Path("rows.csv").write_text("---,Price\nPotion,20\nSword,150")
    assert "in another order" in run(f"import-table {table} rows.csv").stderr
    assert list(so.read_package(table).export().rows) == ["Potion", "Sword"]


def test_the_verb_goes_by_the_name_of_the_rows_file(table):
    Path("rows.json").write_text("// exported\n[]")
    assert "rows.json: not valid JSON at line 1, column 1" in run(f"import-table {table} rows.json", 1).stderr
    Path("rows.csv").write_bytes("---,Title\nSword,Длинный меч".encode("cp1251"))
    assert "rows.csv: the text is not Unicode" in run(f"import-table {table} rows.csv").stderr


@pytest.mark.parametrize(("is_terminal", "shown"), [(True, "\\u001b[2J\\u000d\\u009b"), (False, "\x1b[2J\r\x9b")])
def test_only_a_terminal_gets_escapes_made_harmless(table, capsysbinary, monkeypatch, is_terminal, shown):
    table.write_bytes(items(rows=[("Sword", "a\x1b[2J\r\x9b", *ITEMS[0][2:])])[0])
    monkeypatch.setattr(sys.stdout, "isatty", lambda: is_terminal)
    export_table.main([str(table)], standalone_mode=False)
    assert f'Rarity\nSword,"a{shown}",'.encode() in capsysbinary.readouterr().out
