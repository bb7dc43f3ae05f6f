"""Planted bugs. Each function declares a struct with its bug, or without it, and has the message that the bug gives."""

import itertools
import math
import struct

import structops as so
from structops import Double, Float, Int32, Int64, Name, Trait, UInt8, UInt32, net, prop

PLANTED = {}
TRAITS = {
    "serialize": Trait.SERIALIZER,
    "post_serialize": Trait.POST_SERIALIZE,
    "net_serialize": Trait.NET_SERIALIZER,
    "net_delta_serialize": Trait.NET_DELTA_SERIALIZER,
    "export_text_item": Trait.EXPORT_TEXT_ITEM,
    "import_text_item": Trait.IMPORT_TEXT_ITEM,
    "identical": Trait.IDENTICAL,
    "__copy__": Trait.COPY,
}
LINE = so.CustomVersion("7" * 32, latest=2)
Weapon = so.Enum("Weapon", {f"W{number}": number for number in range(9)})


def planted(message, **options):
    def register(function):
        PLANTED[function.__name__] = function, message, {"exact_net": True, **options}
        return function

    return register


def declare(*hooks, **fields):
    """A field is an annotation, or that and a default."""
    annotations = {name: one[0] if isinstance(one, tuple) else one for name, one in fields.items()}
    members = {name: one[1] for name, one in fields.items() if isinstance(one, tuple)}
    traits = Trait.NONE
    for hook in hooks:
        members[hook.__name__], traits = hook, traits | TRAITS[hook.__name__]
    return type("S", (so.Struct,), {"__annotations__": annotations, "__module__": __name__, **members}, traits=traits)


def counted(ar, count, items, element, blank=0):
    return [element(items[at] if ar.saving else blank) for at in range(count(len(items)))]


def signed(value, bits):
    return (value ^ 1 << bits - 1) - (1 << bits - 1)


# Lengths


@planted("S.items: at a length of 256, 256 is out of range.* declare items with prop\\(max_length=255\\)")
def count_as_a_byte(bug):
    def serialize(self, ar):
        self.items = counted(ar, ar.u8 if bug else ar.i32, self.items, ar.i32)

    return declare(serialize, items=list[Int32])


@planted("S.items: at a length of 65536, saving changed 65536 elements to \\[\\]")
def count_wraps_at_16_bits(bug):
    def serialize(self, ar):
        self.items = counted(ar, lambda n: ar.u16(n & 0xFFFF) if bug else ar.i32(n), self.items, ar.u32)

    return declare(serialize, items=list[UInt32])


@planted("S.label: at a length of 33, .*33 characters.* came back as .*32 characters")
def name_cut_short(bug):
    def serialize(self, ar):
        label = ar.name(self.label[:32] if bug else self.label)
        self.label = label if ar.loading else self.label

    return declare(serialize, label=Name)


@planted("S.data: at a length of 128,")
def short_length_form_off_by_one(bug):
    def serialize(self, ar):
        size = len(self.data)
        if ar.saving:
            ar.u8(min(size, 128)), size < 128 + bug or ar.i32(size), ar.raw(size, self.data)
        else:
            self.data = ar.raw(first if (first := ar.u8()) < 128 else ar.i32())

    return declare(serialize, data=bytes)


@planted("S.inner.tags: at a length of 65,")
def nested_set_capped(bug):
    def serialize(self, ar):
        tags = ar.array(sorted(self.inner.tags)[: 64 if bug else None], ar.string, "")
        if ar.loading:
            self.inner.tags = set(tags)

    return declare(serialize, inner=declare(tags=set[str]))


@planted("S.text: 'é' came back as '\ufffd'")
def characters_counted_as_bytes(bug):
    def serialize(self, ar):
        data = self.text.encode("utf-8", "surrogatepass")
        size = ar.i32(len(self.text) if bug else len(data))
        if ar.saving:
            ar.raw(len(data), data)
        else:
            self.text = ar.raw(size).decode("utf-8", "replace" if bug else "surrogatepass")

    return declare(serialize, text=str)


@planted("S.items: \\[1\\] came back as \\[\\]")
def last_element_not_read(bug):
    def serialize(self, ar):
        count = ar.i32(len(self.items))
        items = [ar.i32(self.items[at] if ar.saving else 0) for at in range(count - (bug and ar.loading))]
        self.items = items

    return declare(serialize, items=list[Int32])


# Numbers


@planted("S.gold: 4294967295 is out of range")
def read_as_unsigned(bug):
    def serialize(self, ar):
        self.gold = ar.u32() if bug and ar.loading else ar.i32(self.gold)

    return declare(serialize, gold=Int32)


@planted("S.id: 9223372036854775807 came back as 4294967295")
def id_cut_to_32_bits(bug):
    def serialize(self, ar):
        stored = ar.i64(self.id & 0xFFFFFFFF if bug and self.id > 0 else self.id)
        self.id = stored if ar.loading else self.id

    return declare(serialize, id=Int64)


@planted("S.n: loading failed here: .* needs 4 bytes")
def escape_value_collides(bug):
    def serialize(self, ar):
        if ar.saving:
            is_small = 0 <= self.n < 255 + bug
            ar.u8(self.n if is_small else 255), is_small or ar.i32(self.n)
        else:
            self.n = first if (first := ar.u8()) < 255 else ar.i32()

    return declare(serialize, n=Int32)


@planted("S.time: 0.1 came back as 0.10000000149")
def double_as_float(bug):
    def serialize(self, ar):
        if ar.saving:
            (ar.f32 if bug else ar.f64)(self.time)
        else:
            self.time = (ar.f32 if bug else ar.f64)()

    return declare(serialize, time=Double)


@planted("S.limit: nan came back as None")
def nan_stands_for_none(bug):
    def serialize(self, ar):
        is_set = bug or ar.bit(self.limit is not None)
        stored = ar.f32(math.nan if self.limit is None else self.limit)
        if ar.loading:
            self.limit = None if not is_set or (bug and math.isnan(stored)) else stored

    return declare(serialize, limit=Float | None)


@planted("S: loading left 4 of the 5 bytes unread")
def negative_zero_parts_the_paths(bug):
    def serialize(self, ar):
        has_bits = any(struct.pack("<f", self.x))
        is_flagged = ar.bit(self.x != 0 if bug else has_bits)
        self.x = ar.f32(self.x) if (has_bits if ar.saving else is_flagged) else 0.0

    return declare(serialize, x=Float)


@planted("S.weapon: <Weapon.W8: 8> came back as <Weapon.W0: 0>")
def enum_outgrew_its_bits(bug):
    def serialize(self, ar):
        packed = ar.u8(self.weapon & (7 if bug else 15) | self.loaded << 4)
        if ar.loading:
            self.weapon, self.loaded = Weapon(packed & 15), bool(packed >> 4)

    return declare(serialize, weapon=Weapon, loaded=bool)


# Text


def through(change, annotation=str):
    def serialize(self, ar):
        stored = ar.string(change(self.text))
        self.text = stored if ar.loading else self.text

    return declare(serialize, text=annotation)


@planted("S.text: '日本😀' came back as '\\?\\?\\?'")
def latin_1_only(bug):
    return through(lambda text: text.encode("latin-1", "replace").decode("latin-1") if bug else text)


@planted("S.text: 'a\\\\x00b' came back as 'a'")
def ends_at_nul(bug):
    return through(lambda text: text.partition("\0")[0] if bug else text)


@planted("S.text: 'Hello World' came back as 'hello world'")
def case_folded(bug):
    return through(str.lower if bug else str)


@planted("S.tags.*: .*'a;b'")
def joined_without_escaping(bug):
    def serialize(self, ar):
        if not bug:
            self.tags = ar.array(self.tags, ar.name, "")
            return
        joined = ar.string(";".join(self.tags))
        if ar.loading:
            self.tags = joined.split(";") if joined else []

    return declare(serialize, tags=list[Name])


# Structure


@planted("S.x: 1 came back as 0")
def fields_swapped(bug):
    def serialize(self, ar):
        first, second = ar.i32(self.x), ar.i32(self.y)
        self.x, self.y = (second, first) if bug and ar.loading else (first, second)

    return declare(serialize, x=Int32, y=Int32)


@planted("S.armor: 1 came back as 0")
def field_left_out(bug):
    def serialize(self, ar):
        self.hp = ar.i32(self.hp)
        self.armor = self.armor if bug else ar.i32(self.armor)

    return declare(serialize, hp=Int32, armor=Int32)


@planted("S.title: '' came back as 'Rookie'")
def empty_taken_for_default(bug):
    def serialize(self, ar):
        title = ar.string(self.title)
        self.title = title or "Rookie" if bug and ar.loading else title

    return declare(serialize, title=(str, "Rookie"))


@planted("S.slot: 0 came back as None")
def zero_taken_for_unset(bug):
    def serialize(self, ar):
        is_set = ar.bit(bool(self.slot) if bug else self.slot is not None)
        slot = ar.i32(self.slot or 0) if is_set else None
        self.slot = slot if ar.loading else self.slot

    return declare(serialize, slot=Int32 | None)


@planted("over another default.*S.bonus: 0 came back as 1")
def stale_when_absent(bug):
    def serialize(self, ar):
        if ar.bit(self.bonus != 0):
            self.bonus = ar.i32(self.bonus)
        elif not bug:
            self.bonus = 0

    return declare(serialize, bonus=Int32)


@planted("over another default.*S.counts: {} came back as {")
def map_not_cleared(bug):
    def serialize(self, ar):
        keys = ar.array(list(self.counts), ar.string, "")
        counts = {key: ar.i32(self.counts.get(key, 0)) for key in keys}
        self.counts = self.counts | counts if bug else counts

    return declare(serialize, counts=dict[str, Int32])


@planted('S.counts\\["k0"\\]: 3 came back as 2')
def keys_sorted_but_not_values(bug):
    def serialize(self, ar):
        keys = ar.array(sorted(self.counts) if bug else list(self.counts), ar.string, "")
        values = ar.array(list(self.counts.values()), ar.i32, 0)
        if ar.loading:
            self.counts = dict(zip(keys, values, strict=True))

    return declare(serialize, counts=dict[str, Int32])


@planted("S.path: \\[1, 1\\] came back as \\[1\\]")
def list_treated_as_a_set(bug):
    def serialize(self, ar):
        path = ar.array(list(dict.fromkeys(self.path)) if bug else self.path, ar.i32, 0)
        self.path = path if ar.loading else self.path

    return declare(serialize, path=list[Int32])


@planted("S.c: True came back as False")
def flags_exclude_each_other(bug):
    def serialize(self, ar):
        flags = ar.u8(self.a | self.b << 1 | (self.c and not (bug and self.a and self.b)) << 2)
        if ar.loading:
            self.a, self.b, self.c = (bool(flags >> bit & 1) for bit in range(3))

    return declare(serialize, a=bool, b=bool, c=bool)


@planted("S: loading left 4 of the 4 bytes unread")
def version_branch_off_by_one(bug):
    def serialize(self, ar):
        if ar.custom_version(LINE) >= 2 + (bug and ar.loading):
            self.mana = ar.i32(self.mana)

    return declare(serialize, mana=Int32)


@planted("S.order\\[0\\]: saving changed 2 to 1")
def saving_sorts_in_place(bug):
    def post_serialize(self, ar):
        if bug and ar.saving:
            self.order.sort()

    return declare(post_serialize, order=list[UInt32])


# The net


@planted("net: S.d: 1 arrived as 0")
def mask_too_narrow(bug):
    def net_serialize(self, ar):
        width = 3 if bug else 4
        mask = ar.bits(width, sum((getattr(self, name) != 0) << at for at, name in enumerate("abcd"[:width])))
        for at, name in enumerate("abcd"):
            if mask >> at & 1:
                setattr(self, name, ar.u8(getattr(self, name)))

    return declare(net_serialize, a=UInt8, b=UInt8, c=UInt8, d=UInt8)


@planted("net: S.delta: -1 arrived as 0")
def negatives_not_sent(bug):
    def net_serialize(self, ar):
        if ar.bit(self.delta > 0 if bug else self.delta != 0):
            self.delta = ar.i32(self.delta)

    return declare(net_serialize, delta=Int32)


@planted("net: S.score: 1000 arrived as 232", tolerance={"score": (0, 1000)})
def integer_cut_to_8_bits(bug):
    def net_serialize(self, ar):
        self.score = ar.bits(8, self.score & 255) if bug else ar.bits(10, self.score)

    return declare(net_serialize, score=Int32)


@planted("net: S.lean: -1 arrived as 255", tolerance={"lean": (-100, 100)})
def sign_not_extended(bug):
    def net_serialize(self, ar):
        stored = ar.bits(8, self.lean & 255)
        self.lean = stored if bug else signed(stored, 8)

    return declare(net_serialize, lean=Int32)


@planted("net: S.speed: .* more than 0.01 away", tolerance={"speed": (0, 50, 0.01)})
def rounded_too_coarsely(bug):
    def net_serialize(self, ar):
        scale = 10 if bug else 100
        self.speed = ar.u16(round(self.speed * scale)) / scale

    return declare(net_serialize, speed=Float)


@planted("net: S.at.X: 0.1 arrived as 0.0, more than 0.05 away")
def vector_at_the_wrong_scale(bug):
    def net_serialize(self, ar):
        self.at = net.quantized_vector(ar, self.at, scale=1 if bug else 10)

    return declare(net_serialize, at=net.VectorNetQuantize10)


@planted("net: S.hits: at a length of 16, 16 does not fit in 4 bits")
def count_short_of_the_stated_maximum(bug):
    def net_serialize(self, ar):
        self.hits = counted(ar, lambda n: ar.bits(4 if bug else 5, n), self.hits, ar.i32)

    return declare(net_serialize, hits=(list[Int32], prop(max_length=16)))


@planted("net: S.cards\\[0\\]: .* arrives with no base, but against one it is")
def delta_compares_only_lengths(bug):
    def net_delta_serialize(self, ar, base):
        if ar.bit(base is None or (len(base.cards) != len(self.cards) if bug else base.cards != self.cards)):
            self.cards = ar.array(self.cards, ar.i32, 0)

    return declare(net_delta_serialize, cards=list[Int32])


@planted("net: S.stock: {} arrives with no base")
def delta_forgets_removals(bug):
    def net_delta_serialize(self, ar, base):
        old = base.stock if base else {}
        removed = () if bug else set(ar.array([key for key in old if key not in self.stock], ar.i32, 0))
        keys = ar.array([key for key, count in self.stock.items() if old.get(key) != count], ar.i32, 0)
        changed = {key: ar.i32(self.stock.get(key, 0)) for key in keys}
        self.stock = {key: count for key, count in old.items() if key not in removed} | changed

    return declare(net_delta_serialize, stock=dict[Int32, Int32])


# Text, comparison and copy hooks


@planted("text .*S.x: 1234.567.* came back as 1234.57")
def text_with_too_few_digits(bug):
    def export_text_item(self):
        return f'"{self.x:g}"' if bug else f'"{self.x!r}"'

    def import_text_item(self, cursor):
        self.x = float(cursor.string())

    return declare(export_text_item, import_text_item, x=Double)


@planted("text '-1'.*S.n: -1 came back as 1")
def text_loses_the_sign(bug):
    def export_text_item(self):
        return str(self.n)

    def import_text_item(self, cursor):
        self.n = abs(cursor.integer()) if bug else cursor.integer()

    return declare(export_text_item, import_text_item, n=Int32)


@planted("identical: S.items: \\[1\\] is saved, but compares as identical to \\[\\]")
def comparison_stops_at_the_shorter(bug):
    def identical(self, other):
        return all(a == b for a, b in zip(self.items, other.items, strict=False)) if bug else self.items == other.items

    return declare(identical, items=list[Int32])


@planted("copy: S.rows\\[0\\]: the copy shares this")
def copy_is_one_level_deep(bug):
    def __copy__(self):
        return type(self)(rows=list(self.rows) if bug else [so.copy(row) for row in self.rows])

    return declare(__copy__, rows=list[declare(n=Int32)])


# Shortcuts and special cases


@planted("net: S.hp: 0 arrives with no base, but against one it is -256")
def delta_sends_a_difference_in_a_byte(bug):
    def net_delta_serialize(self, ar, base):
        old = base.hp if base else 0
        step = self.hp - old
        if ar.bit(abs(step) <= 127 + bug):
            self.hp = old + signed(ar.bits(8, step & 255), 8)
        else:
            self.hp = ar.i32(self.hp)

    return declare(net_delta_serialize, hp=Int32)


@planted("S.seen\\[1\\]: at a length of 8, True came back as False")
def packed_bools_lose_a_full_last_byte(bug):
    def serialize(self, ar):
        count = ar.i32(len(self.seen))
        size = (count + 7) // 8
        data = ar.raw(size, sum(on << at for at, on in enumerate(self.seen[:count])).to_bytes(size, "little"))
        if ar.loading:
            used = count % 8 if bug else count % 8 or 8
            data = data[:-1] + bytes(byte & (1 << used) - 1 for byte in data[-1:])
            self.seen = [bool(data[at // 8] >> at % 8 & 1) for at in range(count)]

    return declare(serialize, seen=(list[bool], prop(max_length=500)))


@planted("S.scale.Z: 1.0 came back as 0.0")
def uniform_scale_ignores_z(bug):
    def serialize(self, ar):
        x, y, z = self.scale
        if ar.bit(x == y and (bug or y == z)):
            x = y = z = ar.f64(x)
        else:
            x, y, z = ar.f64(x), ar.f64(y), ar.f64(z)
        self.scale = so.Vector(x, y, z) if ar.loading else self.scale

    return declare(serialize, scale=(so.Vector, so.Vector(1, 1, 1)))


@planted("S.words\\[256\\]: at a length of 257, 'k256' came back as 'k1'")
def string_table_indexed_by_a_byte(bug):
    def serialize(self, ar):
        table = ar.array(list(dict.fromkeys(self.words)), ar.string, "")
        index = {word: at & (255 if bug else -1) for at, word in enumerate(table)}
        words = [table[at] for at in ar.array([index[word] for word in self.words if ar.saving], ar.i32, 0)]
        self.words = words if ar.loading else self.words

    return declare(serialize, words=list[str])


@planted("S.ammo: 3 came back as 0")
def one_mode_skips_a_field(bug):
    def serialize(self, ar):
        self.weapon = Weapon(ar.u8(self.weapon))
        ammo = 0 if bug and self.weapon == Weapon.W6 else ar.i32(self.ammo)
        self.ammo = ammo if ar.loading else self.ammo

    return declare(serialize, weapon=Weapon, ammo=Int32)


@planted("S.hp: 2147483647 came back as 100")
def maximum_clamps_before_it_is_loaded(bug):
    def serialize(self, ar):
        hp = ar.i32(self.hp)
        self.hp = min(hp, self.most) if bug and ar.loading and self.most > 0 else hp
        self.most = ar.i32(self.most)

    return declare(serialize, hp=Int32, most=(Int32, 100))


@planted("S.id: 9007199254740993 came back as 9007199254740992")
def id_through_a_double(bug):
    def serialize(self, ar):
        stored = ar.i64(self.id)
        self.id = min(int(float(stored)), 2**63 - 1) if bug and ar.loading else stored

    return declare(serialize, id=Int64)


@planted("S.drag: 9.99.*e-10 came back as 0.0")
def tiny_values_not_saved(bug):
    def serialize(self, ar):
        is_set = ar.bit(not abs(self.drag) < 1e-8 if bug else self.drag != 0)
        drag = ar.f32(self.drag) if is_set else 0.0
        self.drag = drag if ar.loading else self.drag

    return declare(serialize, drag=Float)


@planted("S.b: .* came back as \\[2\\]")
def second_list_uses_the_first_count(bug):
    def serialize(self, ar):
        count = ar.i32(len(self.a))
        other = ar.i32(len(self.b))
        self.a = counted(ar, lambda _: count, self.a, ar.i32)
        b = counted(ar, lambda _: min(count, other) if bug and count else other, self.b, ar.i32)
        self.b = b if ar.loading else self.b

    return declare(serialize, a=list[Int32], b=list[Int32])


@planted("S.text: 'a_01' came back as 'a_1'")
def name_suffix_parsed_as_a_number(bug):
    def split(text):
        stem, _, digits = text.rpartition("_")
        return f"{stem}_{int(digits)}" if bug and stem and digits.isdecimal() else text

    return through(split, Name)


@planted("S.key: b'.x00' came back as b''")
def blob_padding_stripped(bug):
    def serialize(self, ar):
        size = ar.i32(len(self.key))
        padded = ar.raw(16, self.key.ljust(16, b"\0"))
        if ar.loading:
            self.key = padded.rstrip(b"\0") if bug else padded[:size]

    return declare(serialize, key=(bytes, prop(max_length=16)))


@planted("net: S.yaw: 360.0 arrived as 0.0, more than 1.5 away", tolerance={"yaw": (0, 360, 1.5)})
def full_turn_wraps_to_zero(bug):
    def net_serialize(self, ar):
        steps = 256 if bug else 255
        self.yaw = ar.u8(round(self.yaw / 360 * steps) & 255) * 360 / steps

    return declare(net_serialize, yaw=Float)


@planted("net: S.y: 1 arrives with no base, but against one it is 0")
def delta_bit_watches_the_wrong_field(bug):
    def net_delta_serialize(self, ar, base):
        if ar.bit(base is None or self.x != base.x):
            self.x = ar.i16(self.x)
        if ar.bit(base is None or (self.x != base.x if bug else self.y != base.y)):
            self.y = ar.i16(self.y)

    return declare(net_delta_serialize, x=so.Int16, y=so.Int16)


@planted("identical: S.queue: .30, 20, 10. is saved, but compares as identical")
def comparison_ignores_order(bug):
    def identical(self, other):
        return sorted(self.queue) == sorted(other.queue) if bug else self.queue == other.queue

    return declare(identical, queue=(list[Int32], [10, 20, 30]))


@planted("S.fov: 75 came back as 90")
def default_changed_but_not_in_the_hook(bug):
    def serialize(self, ar):
        is_set = ar.bit(self.fov != (75 if bug else 90))
        fov = ar.i32(self.fov) if is_set else 90
        self.fov = fov if ar.loading else self.fov

    return declare(serialize, fov=(Int32, 90))


@planted("identical: S.ammo: {0: 1} compares as identical to {0: 0}")
def comparison_looks_only_at_keys(bug):
    def identical(self, other):
        return self.ammo.keys() == other.ammo.keys() if bug else self.ammo == other.ammo

    return declare(identical, ammo=dict[Int32, Int32])


@planted("S.clan: '<no clan>' came back as None")
def placeholder_text_is_a_real_name(bug):
    def serialize(self, ar):
        is_set = bug or ar.bit(self.clan is not None)
        clan = ar.string("<no clan>" if self.clan is None else self.clan)
        self.clan = (
            None if not is_set or (bug and ar.loading and clan == "<no clan>") else self.clan if ar.saving else clan
        )

    return declare(serialize, clan=str | None)


@planted("S.id: Guid..0123.* came back as Guid..FEDC")
def guid_halves_swapped(bug):
    def serialize(self, ar):
        text = ar.string(str(self.id).replace("-", ""))
        if ar.loading:
            self.id = so.Guid(text[16:] + text[:16] if bug else text)

    return declare(serialize, id=so.Guid)


@planted("net: S.tint.A: 0 arrived as 255")
def alpha_not_sent(bug):
    def net_serialize(self, ar):
        r, g, b, a = self.tint
        self.tint = so.Color(ar.u8(r), ar.u8(g), ar.u8(b), 255 if bug else ar.u8(a))

    return declare(net_serialize, tint=(so.Color, so.Color(0, 0, 0, 255)))


@planted("S.slots\\[39\\]: 1 came back as 0")
def last_slot_of_a_static_array(bug):
    def serialize(self, ar):
        for at in range(40 - bug):
            self.slots[at] = ar.u8(self.slots[at])

    return declare(serialize, slots=(list[UInt8], prop(dim=40)))


@planted("S.tiles: at a length of 256, .* came back as b''")
def run_length_overflows(bug):
    def serialize(self, ar):
        runs = [(tile, len(list(run))) for tile, run in itertools.groupby(self.tiles)]
        runs = ar.array(runs, lambda run: (ar.u8(run[0]), ar.u8(run[1] & 255) if bug else ar.i32(run[1])), (0, 0))
        if ar.loading:
            self.tiles = b"".join(bytes([tile]) * count for tile, count in runs)

    return declare(serialize, tiles=bytes)


@planted("net: S.shots\\[0\\].power: .* more than 0.01 away", tolerance={"shots.power": (0, 1, 0.01)})
def nested_field_scaled_twice(bug):
    def net_serialize(self, ar):
        def one(shot):
            return cls(power=ar.u8(round(shot.power * (10 if bug else 100))) / (10 if bug else 100))

        self.shots = ar.array(self.shots, one, cls())

    cls = declare(power=Float)
    return declare(net_serialize, shots=(list[cls], prop(max_length=100)))
