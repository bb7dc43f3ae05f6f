"""The table of verbs, by job. It imports none of them."""

from typing import NamedTuple


class Verb(NamedTuple):
    # Its module below this package, and its function.
    function: str
    # What follows the verb. It is quoted so that every shell takes it, and the tests run it.
    example: str


JOBS = {
    "Look at a file": {
        "ui": Verb("ui.ui", "Saves"),
        "info": Verb("info.info", "slot.sav"),
        "show": Verb("show.show", "slot.sav Player --depth 2"),
        "get": Verb("get.get", "slot.sav Player.Gold"),
        "find": Verb("find.find", "slot.sav gold"),
        "select": Verb("folders.select.select", 'slot.sav "Player.Items[*]" Id Count --csv'),
        "diff": Verb("diff.diff", "old.sav slot.sav -o changes.json"),
    },
    "Change a file": {
        "set": Verb("set.set_", "slot.sav Player.Gold=9999"),
        "edit": Verb("edit.edit", "slot.sav Player.Items"),
        "replace": Verb("replace.replace", "Saves --name Sword Axe --dry-run"),
        "patch": Verb("diff.patch", "old.sav changes.json"),
        "to-json": Verb("convert.to_json", "slot.sav -o slot.json"),
        "from-json": Verb("convert.from_json", "slot.json -o new.sav"),
    },
    "Check or recover a file": {
        "verify": Verb("convert.verify", "Saves"),
        "salvage": Verb("salvage.salvage", "damaged.sav --like old.sav --fill"),
        "unwrap": Verb("wrappers.unwrap", "packed.sav -o payload.bin"),
        "wrap": Verb("wrappers.wrap", "packed.sav payload.bin -o new.sav"),
    },
    "Make a mod": {
        "ls": Verb("packages.containers.ls", 'Paks "DT_*"'),
        "extract": Verb("packages.containers.extract", "Paks Config -o Loose"),
        "export-table": Verb("packages.tables.export_table", "DT_Items.uasset -o items.csv"),
        "import-table": Verb("packages.tables.import_table", "DT_Items.uasset items.csv"),
        "duplicate": Verb("packages.duplicate.duplicate", "DT_Items.uasset /Game/DT_Loot -o ."),
        "refs": Verb("folders.refs.refs", "/Game/Meshes/Box Content"),
        "pack": Verb("packages.containers.pack", "Loose -o MyMod_P.pak --like Paks"),
    },
    "Keep your own game's files up to date": {
        "infer": Verb("schema.infer", "slot.sav -o save_types.py"),
        "import-headers": Verb("headers.import_headers", "Source -o game_types.py"),
        "check": Verb("schema.check", "Source --record"),
        "migrate": Verb("schema.migrate", "Saves --to save_types.py --dry-run"),
        "audit": Verb("audit.audit", "MyProject"),
    },
    "Set up": {
        "profiles": Verb("profiles.profiles", ""),
        "completion": Verb("terminal.completion.completion", "bash"),
    },
}
VERBS = {name: verb for verbs in JOBS.values() for name, verb in verbs.items()}


def example_of(name: str) -> str:
    return f"structops {name} {VERBS[name].example}".rstrip()
