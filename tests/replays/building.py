"""Builds replays bit by bit, from the format's description and with no code from the library.

Bits are text of 0s and 1s in the stream's order. `python -m tests.replays.building` writes the manual's sample.
"""

import zlib
from pathlib import Path

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from tests.gvas import fstr, i32, pack, wide

SAMPLE = Path(__file__).parents[2] / "corpora" / "match.replay"
KEY = bytes(range(1, 33))
HERO, ROCKET, DOOR = "/Game/Hero.Hero_C", "/Script/Arena.Rocket", "/Game/Door.Door_C"


def number(value, width):
    return format(value % (1 << width), f"0{width}b")[::-1] if width else ""


def bits_of(data):
    return number(int.from_bytes(data, "little"), 8 * len(data))


def bytes_of(bits):
    return int(bits[::-1] or "0", 2).to_bytes((len(bits) + 7) // 8, "little")


def packed(value):
    return "01"[value > 127] + number(value, 7) + (packed(value >> 7) if value > 127 else "")


def byte_packed(*values):
    return bytes_of("".join(map(packed, values)))


def bounded(value, limit):
    bits, weight = "", 1
    while value % weight + weight < limit:
        bits, weight = bits + "01"[bool(value & weight)], 2 * weight
    return bits


def f32(value):
    return bits_of(pack("f", value))


def sized(bits):
    return packed(len(bits)) + bits


def pairs(values):
    return "".join(packed(handle) + sized(bits) for handle, bits in values.items()) + packed(0)


def checksum(name, cpp_type, parent=0, slot=0):
    return zlib.crc32((name + cpp_type).lower().encode("utf-32-le") + pack("I", slot), parent)


def chunk(sort, body):
    return pack("Ii", sort, len(body)) + body


def stored_oodle(data):
    return b"\xcc\x0a" + data


class Recorder:
    def __init__(self, file=6, header=14, net=14, flags=0):
        self.file, self.header, self.net, self.flags = file, header, net, flags
        self.is_lwc = net >= 23 and net != 26
        self.chunks, self.time = [b""], 0.0
        self._groups, self._fields, self._guids, self._last_guid = {}, [], [], 1

    # Values

    def vector(self, values, scale, max_bits):
        steps = [round(value * scale) for value in values]
        if self.is_lwc:
            width = 1 + max((step if step >= 0 else ~step).bit_length() for step in steps)
            return number(width, 6) + "1" + "".join(number(step, width) for step in steps)
        size = max(1, max(map(abs, steps)).bit_length()) - 1
        return bounded(size, max_bits) + "".join(number(step + (2 << size), size + 2) for step in steps)

    def movement(self, location, yaw=0, velocity=(0, 0, 0), scale=100, rotation_bits=8):
        flags = "0000" if self.net >= 25 and self.net != 26 else "00"
        rotation = "0" + ("1" + number(yaw * (1 << rotation_bits) // 360, rotation_bits) if yaw else "0") + "0"
        place = self.vector(location, scale, {1: 24, 10: 27, 100: 30}[scale])
        return flags + place + rotation + self.vector(velocity, 1, 24) + "0" * (self.net >= 35)

    # Exports, which go with the next frame

    def export(self, path, fields, count=64):
        """`fields` has a name and a checksum, or a name and a type, for each exported handle."""
        for handle, (name, stored) in fields.items():
            is_new, index = path not in self._groups, self._groups.setdefault(path, len(self._groups) + 1)
            if self.header >= 10:
                head = bits_of(byte_packed(index, is_new) + (fstr(path) + byte_packed(count)) * is_new)
            else:
                head = packed(index) + "01"[is_new] + bits_of(fstr(path) + i32(count)) * is_new
            if self.net < 10:
                spelled = fstr(name) + fstr("type") * (self.net < 9)
            else:
                spelled = b"\1" + byte_packed(215) if name == "Role" else b"\0" + fstr(name) + i32(0)
            stored = stored if isinstance(stored, int) else checksum(name, stored)
            self._fields.append(head + bits_of(b"\1" + byte_packed(handle) + pack("I", stored) + spelled))

    def guid(self, *names, outer=0):
        record = byte_packed(outer) + b"\0" * bool(outer)
        for name in names:
            self._last_guid += 2
            record = byte_packed(self._last_guid) + b"\5" + record + fstr(name) + i32(7)
        self._guids.append(record)
        return self._last_guid

    def archetype(self, path):
        package, _, name = path.rpartition(".")
        return self.guid(package, f"Default__{name}")

    def net_cache(self, path, *names):
        name = path if self.net >= 15 else path.rpartition(".")[2]
        self.export(f"{name}_ClassNetCache", {at: (one, 0) for at, one in enumerate(names)}, len(names))

    # Bunches

    def spawn(self, guid, archetype, location=None, *, is_quantized=True):
        if location is None:
            place = "0"
        elif is_quantized:
            place = "1" + "1" * (self.net >= 13) + self.vector(location, 10, 24)
        else:
            place = "10" + bits_of(pack("3d" if self.net >= 22 and self.net != 26 else "3f", *location))
        return packed(guid) + packed(archetype) + packed(0) * (self.net >= 5) + place + "000"

    def block(self, values=None, fields="", *, subobject=0, of_class=0, outer=0):
        head = "01"[bool(values)] + "01"[not subobject]
        if subobject and of_class:
            head += packed(subobject) + "0" + "0" * (self.net >= 30) + packed(of_class)
            head += ("0" + packed(outer) if outer else "1") * (self.net >= 18)
        elif subobject:
            head += packed(subobject) + "1"
        return head + sized(("0" + pairs(values) if values else "") + fields)

    def destroy(self, subobject):
        return "00" + packed(subobject) + "0" + ("1" + number(1, 8) if self.net >= 30 else packed(0))

    def bunch(self, channel, payload, *, opens=False, close=None, part=None, exports=False, guids=(), name=102):
        bits = "0" * (self.net < 8) + (
            "1" + "01"[opens] + "01"[close is not None] if opens or close is not None else "0"
        )
        bits += "" if close is None else bounded(close, 15 if self.net >= 7 else 2)
        bits += "0" + "01"[opens] + (packed(channel) if self.net >= 3 else bounded(channel, 10240))
        bits += "01"[exports] + "01"[bool(guids)] + "01"[part is not None]
        bits += "" if part is None else "01"[part == "first"] + "0" * (self.net >= 36) + "01"[part == "last"]
        if opens:
            bits += "1" + packed(name) if self.net >= 6 else bounded(2 if name == 102 else 1, 8)
        payload = (number(len(guids), 16) + "".join(map(packed, guids)) if guids else "") + payload
        return bits + bounded(len(payload), 16384) + payload

    def frame(self, time, *bunches, level=None, external=b""):
        self.time, has_fixes, data = time, self.flags & 2, pack("if", 0, time)
        if self.header >= 10:
            data += byte_packed(len(self._fields)) + bytes_of("".join(self._fields))
            data += byte_packed(len(self._guids)) + b"".join(i32(len(one)) + one for one in self._guids)
        else:
            lists = (("1", self._fields), ("0", list(map(bits_of, self._guids))))
            first = [self.bunch(0, bit + number(len(items), 32) + "".join(items), exports=True) for bit, items in lists]
            bunches = (*first, *bunches)
        self._fields, self._guids = [], []
        transform = bytes(80 if self.net >= 22 and self.net != 26 else 40)
        data += byte_packed(1) + fstr(level) + (b"" if has_fixes else fstr(level) + transform) if level else b"\0"
        external = (byte_packed(8 * len(external), 2) + external if external else b"") + b"\0"
        data += (pack("q", len(external)) if has_fixes else b"") + external
        data += (pack("q", 3) + b"own" if level else pack("q", 0)) if self.flags & 8 else b""
        for packet in [bytes_of("".join(bunches) + "1")] * bool(bunches) + [b""]:
            data += byte_packed(bool(packet)) * bool(has_fixes) + i32(len(packet)) + packet
        self.chunks[-1] += data

    # The file

    def header_chunk(self):
        data = pack("II", 0x2CF5A13D, self.header) + (i32(1) + bytes(16) + i32(self.net)) * (self.header >= 19)
        data += i32(7, self.net, 0) + bytes(16) * (self.header >= 12)
        major, minor = (5, 2) if self.net >= 22 else (4, 25)
        data += pack("3HI", major, minor, 0, 123) + fstr("++Arena+Main") if self.header >= 11 else i32(123)
        data += i32(522, 1009, 0) * (self.header >= 18) + i32(1) + fstr("/Game/Maps/Arena") + i32(0)
        data += i32(self.flags) * (self.header >= 9) + i32(0)
        return chunk(0, data + (bytes(16) + fstr("Windows") + b"\4\3") * (self.header >= 17))

    def to_bytes(self, *, compress=None, key=None, stored_key=None, live=False):
        length = int(1000 * self.time)
        data = pack("II", 0x1CA2E27F, self.file) + (i32(1) + bytes(16) + i32(7)) * (self.file >= 7)
        data += i32(length, 2, 123) + wide("Final".ljust(256)) + i32(live)
        data += pack("q", 638_712_864_000_000_000) * (self.file >= 3) + i32(bool(compress)) * (self.file >= 2)
        if self.file >= 6:
            data += i32(1, 32) + (stored_key or key) if key else i32(0, 0)
        data += self.header_chunk()
        for at, frames in enumerate(self.chunks, 1):
            payload = i32(len(frames), len(stream := compress(frames))) + stream if compress else frames
            if key:
                padding = 16 - len(payload) % 16
                payload = (
                    Cipher(algorithms.AES(key), modes.ECB()).encryptor().update(payload + bytes([padding] * padding))
                )
            times = i32(0, length * at // len(self.chunks), len(payload)) * (self.file >= 4)
            data += chunk(1, times + i32(len(frames)) * (self.file >= 6) + payload)
        return data + chunk(3, fstr("id", "group", "") + i32(0, 0, 2) + b"hi")


def match(**versions):
    """Two heroes, of which one fires a rocket at the other, and a placed door whose name hides its class."""
    it = Recorder(**versions)
    moves = {0: ("Role", "TEnumAsByte<ENetRole>"), 5: ("ReplicatedMovement", "FRepMovement")}
    it.export(HERO, moves | {15: ("RemoteViewPitch", "uint8"), 20: ("Health", "float"), 21: ("Stance", "EStance")})
    it.export(DOOR, {20: ("bIsOpen", "bool")})
    hero, door = it.archetype(HERO), it.guid("/Game/Maps/Arena", "Arena", "PersistentLevel", "Gate_3")
    role = "110" if it.net >= 17 else "11"
    openings = [
        it.bunch(
            at, it.spawn(2 * at, hero, place) + it.block({1: role, 6: it.movement(place), 21: f32(100)}), opens=True
        )
        for at, place in ((1, (100, 200, 90)), (2, (1500, 200, 90)))
    ]
    it.frame(0.25, *openings, it.bunch(3, packed(door), opens=True), level="/Game/Maps/Cellar", external=b"abc")
    it.frame(0.375)
    it.frame(0.5, it.bunch(1, it.block({6: it.movement((175.5, 200, 90), 45, (300, 0, 0)), 22: "10"})))
    it.chunks.append(b"")
    it.export(ROCKET, moves | {14: ("Instigator", "APawn*")})
    rocket = it.spawn(6, it.archetype(ROCKET), (200, 200, 120))
    rocket += it.block({6: it.movement((200, 200, 120), 0, (2600, 0, 0), scale=1), 15: packed(2)})
    it.frame(1.0, it.bunch(4, rocket, opens=True), it.bunch(3, it.block({21: "1"})))
    it.net_cache(HERO, "Items", "Cheer", "MulticastHit")
    it.export("/Script/Arena.Fighter:MulticastHit", {0: ("Damage", "float"), 1: ("Causer", "AActor*")})
    hit = bounded(2, 3) + sized("0" + pairs({1: f32(35), 2: packed(6)}))
    it.frame(1.5, it.bunch(2, it.block({21: f32(65)}, hit)), it.bunch(4, "", close=0))
    return it


if __name__ == "__main__":
    SAMPLE.write_bytes(match().to_bytes())
