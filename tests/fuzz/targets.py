"""The fuzz targets: for each parser, what is done with some bytes, and the samples that mutations start from."""

import gzip
import io
import zlib
from collections.abc import Callable
from typing import NamedTuple

import structops as so
from examples.migration import game_v3
from structops import config, net
from structops.net.replication.packets import CHECKSUM_SIZE, _checksum
from tests import samples
from tests.fuzz import checks
from tests.fuzz.declared import Everything, Holder, everything, holder
from tests.gvas import UE56, UE411, UE427, i32, struct_of, tagged
from tests.net.replication.peers import Actor, Item, joined
from tests.packages import samples as packages
from tests.samples import CORPORA

ENGINES = ("4.27", "5.6")


class Target(NamedTuple):
    check: Callable[[bytes], object]
    seeds: Callable[[], list[bytes]]
    # Where the fault is in a value's meaning and not in its spelling, the error has a path instead of a place.
    needs_place: bool = True

    def accepts(self, data):
        return checks.is_accepted(self.check, data, needs_place=self.needs_place)


def files(*patterns):
    return lambda: [path.read_bytes() for pattern in patterns for path in sorted(CORPORA.glob(pattern))]


def written(write, *arguments, **options):
    write(*arguments, buffer := io.BytesIO(), **options)
    return buffer.getvalue()


def byte_array(ue, name, data):
    return ue.prop(name, ("ArrayProperty", "ByteProperty"), i32(len(data)) + data)


def typed_saves():
    return [written(so.save_game, holder(), engine=engine) for engine in ENGINES]


def saves():
    inner = tagged(UE427.int("Level", 3), byte_array(UE427, "Deeper", zlib.compress(samples.hero()))) + b"tail"
    nested = UE427.save(byte_array(UE427, "Plain", inner), byte_array(UE427, "Packed", gzip.compress(inner, mtime=0)))
    # Large enough for a lazy read to put off.
    large = [
        ue.save(ue.map("Rows", "IntProperty", struct_of("Row"), *(row(ue, number) for number in range(3))))
        for ue in (UE427, UE56)
    ]
    return [*files("*.sav")(), samples.hero(UE411), nested, *large, *typed_saves()]


def row(ue, number):
    return i32(number) + tagged(ue.int("Id", number), ue.str("Note", "x" * 1500))


def wrapped_saves():
    payload = UE427.save(UE427.int("Gold", 7))
    packed = zlib.compress(payload)
    sizes = i32(len(packed), 0, len(payload), 0)
    chunk = b"\xc1\x83\x2a\x9e" + i32(0, 0x20000, 0) + sizes + sizes + packed
    palworld = i32(len(payload), len(packed)) + b"PlZ1" + packed
    return [packed, gzip.compress(payload, mtime=0), chunk, palworld, i32(len(payload)) + payload, samples.wrapped()]


def load_typed(data):
    for cls in (Holder, game_v3.Save):
        if cls.__schema__.path.encode() in data:
            so.save_game(so.load_game(cls, data, lenient=len(data) % 2 == 1), io.BytesIO())
            return
    so.load_game(Holder, data, any_class=True)


def cooked_package(data):
    size = (CORPORA / "Cooked" / "DT_Items.uasset").stat().st_size
    checks.package_in_depth(data[:size], data[size:], engine="5.6", usmap=packages.mappings())


def usmap(data):
    uasset, uexp = files("Cooked/DT_Items.*")()
    checks.package(uasset, uexp, engine="5.6", usmap=so.read_usmap(data))


def patch(data):
    save = so.read_save(CORPORA / "patch-v1" / "old.sav")
    before = save.to_bytes()
    try:
        so.patch(save, data)
    except so.Error:
        assert save.to_bytes() == before
        raise
    with checks.no_refusal():
        checks.save(save.to_bytes())


def table(data):
    opened = so.read_package(CORPORA / "Content" / "DT_Items.uasset")
    before = opened.to_files()
    try:
        so.import_table(opened, data)
    except so.Error:
        assert opened.to_files() == before
        raise
    with checks.no_refusal():
        checks.package(*opened.to_files())


def tables():
    opened = so.read_package(CORPORA / "Content" / "DT_Items.uasset")
    return [so.export_table(opened, form).encode() for form in ("csv", "json")]


def property_text(data):
    value = so.import_text(Everything, data.decode(errors="replace"))
    with checks.no_refusal():
        so.import_text(Everything, so.export_text(value, exact=True))


def typed_ini(data):
    config.load_config(so.new_object(Holder), config.read_config(data, lenient=True))
    so.read_redirects(data)


def typed_inis():
    lines = [
        "[/Script/Fuzz.FuzzHolder]",
        f"all={so.export_text(everything())}",
        *("@parts=id", '+parts=(id="A",count=2)', ".parts=(count=3)", "-parts=(count=3)", "slots[1]=4", "title=Hi"),
        "[CoreRedirects]",
        '+EnumRedirects=(OldName="EOld",NewName="/Script/Game.ENew",ValueChanges=(("A","B")))',
        '+PropertyRedirects=(OldName="Item.Old",NewName="New")',
    ]
    return ["\n".join(lines).encode()]


def exchange(to_client):
    """The two ends of a connection, with much to tell each other."""
    server, peer, actor, copy = joined()
    actor.hp, actor.scores, actor.bag.slots, actor.items = 0.1, [2, 3], {2: "y"}, {"Axe": Item(count=2)}
    actor.movement, actor.friend = net.RepMovement(location=so.Vector(1, 2, 3)), server.spawn(Actor(blob=b"ab"))
    actor.tell(3), copy.ask(3, b"abc", copy), copy.move(4)
    return (peer.link, peer.client) if to_client else (peer.client, peer.link)


def packets(to_client):
    """Each body is given its right checksum, or none would reach the parser."""

    def check(body):
        sender, receiver = exchange(to_client)
        try:
            receiver.receive(body + _checksum(body, to_client, 0, sender._sequencer.next, sender._sequencer.latest))
        except so.Error as error:
            if not error.cause.startswith("the peer has closed"):  # That is a sound packet.
                raise
        receiver.send()

    return Target(check, lambda: [exchange(to_client)[0].send()[:-CHECKSUM_SIZE]])


TARGETS = {
    "save": Target(checks.save_in_depth, saves),
    "wrappers": Target(checks.save, wrapped_saves),
    "typed": Target(load_typed, lambda: [*typed_saves(), *files("game-v*.sav")()], needs_place=False),
    "graph": Target(
        lambda data: so.load_graph(Holder, data), lambda: [written(so.save_graph, holder())], needs_place=False
    ),
    "package": Target(checks.package_in_depth, files("Content/*.uasset")),
    "cooked": Target(cooked_package, lambda: [b"".join(files("Cooked/DT_Items.*")())]),
    "usmap": Target(usmap, files("Cooked/Game.usmap")),
    "json": Target(checks.json_document, files("*json-v1/*.json", "text/json-v1/*.json"), needs_place=False),
    "typed-json": Target(
        lambda data: so.to_bytes(so.from_json(Everything, data)),
        lambda: [so.to_json(everything()).encode()],
        needs_place=False,
    ),
    "patch": Target(patch, files("patch-v1/patch.json"), needs_place=False),
    "table": Target(table, tables, needs_place=False),
    "text": Target(property_text, lambda: [so.export_text(everything(), delta=False).encode()], needs_place=False),
    "ini": Target(checks.ini, lambda: [*files("text/*.ini")(), *typed_inis()]),
    "typed-ini": Target(typed_ini, typed_inis),
    "t3d": Target(checks.t3d, files("text/*.t3d")),
    "paste": Target(
        lambda data: config.paste_objects(data.decode(errors="replace")),
        lambda: [config.copy_objects(holder()).encode()],
    ),
    "to-client": packets(to_client=True),
    "to-server": packets(to_client=False),
    "any-file": Target(checks.any_file, files("hero.sav", "Content/MS_High.uasset", "text/*.ini", "text/*.t3d")),
}
