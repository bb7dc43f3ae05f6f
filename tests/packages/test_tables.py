"""DataTables as CSV and JSON."""

import json

import pytest

import structops as so
from tests.corpus import EXPECTED_OF_PACKAGES, needs_corpus, real_package
from tests.packages.samples import ITEMS, items
from tests.packages.test_editing import opened
from tests.samples import CORPORA
from tests.slow import sampled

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
        "sep=;\nName; Weight ;Price\nSword;3.5;150\nPotion;0.75;25\n",
        "---\tPrice\tWeight\nSword\t150\t3.5\nPotion\t25\t.75\n".encode("utf-16"),
        '[{"Name": "Sword"}, {"Name": "Potion", "price": 25, "Weight": 0.75}]',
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
