"""From a C++ header and an ini file to a delta save; then the header changes, and `check` says what would break."""

import contextlib
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import structops as so
from structops import config, headers

HERE = Path(__file__).resolve().parent


def structops(*arguments: str) -> None:
    print("$ structops", *arguments)
    done = subprocess.run([sys.executable, "-m", "structops", *arguments], capture_output=True, text=True, check=False)
    print(done.stderr + done.stdout, end="")


def replace(file: str, old: str, new: str) -> None:
    Path(file).write_text(Path(file).read_text().replace(old, new))


def main() -> None:
    # `structops import-headers QuestSave.h -o quest.py` writes the same module as a file.
    quest = headers.import_headers("QuestSave.h").load()
    config.load_config(quest.QuestSave, config.read_config("DefaultGame.ini"))

    game = quest.QuestSave()
    print(f"a new game starts with {game.gold} gold and {game.health} health")
    game.health -= 60
    game.items.append(quest.QuestItem(id="Rope"))
    so.save_game(game, "Slot1.sav")
    # The gold is the ini file's, which is the default, so it is left out.
    save = so.read_save("Slot1.sav")
    print("the save holds", {"Health": save["Health"], "Items": [dict(item) for item in save["Items"]]})
    assert list(save) == ["Health", "Items"]

    structops("check", "QuestSave.h", "--record")
    replace("QuestSave.cpp", "100.f", "80.f")
    replace("QuestSave.h", "Items;", "Inventory;")
    structops("check", "QuestSave.h")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        shutil.copytree(HERE, folder, dirs_exist_ok=True)
        main()
