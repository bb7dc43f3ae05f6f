"""A structural check of a package's bytes. It shares no code with the reader or the writer, so that it can catch them.

It shows that every offset lands on its section, that the bodies are contiguous, and that counts and hashes are right.
It cannot show that an engine loads the file.
"""

import struct
import zlib
from collections.abc import Iterator
from typing import Any

_MAGIC = struct.pack("<I", 0x9E2A83C1)
_TRAILER_MAGIC = struct.pack("<Q", 0xD1C43B2E80A5F697)


class _BrokenError(Exception):
    pass


def audit(data: bytes, ue4: int, ue5: int, uasset_size: int | None = None) -> list[str]:
    """The faults in a .uasset joined with its .uexp. The versions are for a file that states none."""
    checker, faults = _Checker(data, ue4, ue5), list[str]()
    try:
        faults.extend(checker.faults(uasset_size))
    except _BrokenError as broken:
        faults.append(f"{checker.section}: {broken} at byte 0x{max(checker.at, 0):X}")
    return faults


class _Checker:
    def __init__(self, data: bytes, ue4: int, ue5: int) -> None:
        self.data, self.v, self.w, self.at, self.section = data, ue4, ue5, 0, "summary"
        self.offsets: dict[str, int] = {}
        self.counts: dict[str, int] = {}
        self.header_size = 0
        self.names: list[bytes] = []
        self.exports: list[tuple[int, int]] = []

    def take(self, layout: str) -> Any:
        values = struct.unpack("<" + layout, self.skip(struct.calcsize("<" + layout)))
        return values[0] if len(values) == 1 else values

    def skip(self, size: int) -> bytes:
        if size < 0 or not 0 <= self.at <= len(self.data) - size:
            raise _BrokenError("it runs past the end of the file")
        self.at += size
        return self.data[self.at - size : self.at]

    def text(self) -> tuple[bytes, int]:
        length = self.take("i")
        width = 2 if length < 0 else 1
        return self.skip(abs(length) * width)[:-width], width

    def name(self) -> None:
        if not 0 <= self.take("ii")[0] < len(self.names):
            raise _BrokenError("a name is outside the name map")

    def reference(self) -> int:
        index: int = self.take("i")
        if not -self.counts["imports"] <= index <= self.counts["exports"]:
            raise _BrokenError(f"there is no object {index}")
        return index

    def faults(self, uasset_size: int | None) -> Iterator[str]:
        self.summary()
        if uasset_size not in (None, self.header_size):
            yield f"the header's size is given as {self.header_size}, and the .uasset has {uasset_size} bytes"
        if self.generation not in (None, (self.counts["exports"], self.counts["names"])):
            yield "the generation's counts are not those of the exports and names"
        if self.names_used > self.counts["names"]:
            yield "exports are said to use more names than there are"
        yield from self.sections()
        yield from self.bodies(has_uexp=uasset_size is not None)

    def summary(self) -> None:
        def table(name: str, present: bool = True) -> None:
            self.counts[name], self.offsets[name] = self.take("ii") if present else (0, 0)

        def place(name: str, present: bool = True) -> None:
            self.offsets[name] = self.take("i") if present else 0

        legacy = self.take("4xi")
        self.skip(4 * (legacy != -4))
        v, w, _ = self.take("i"), self.take("i") if legacy <= -8 else 0, self.skip(4)
        v, w = self.v, self.w = (v, w) if v else (self.v, self.w)
        self.hash_at, self.header_size = (self.at, self.take("20xi")) if w >= 1016 else (0, 0)
        for _ in range(self.take("i")):
            _ = self.skip(8 if legacy == -2 else 20), -5 <= legacy <= -3 and self.text()
        self.header_size = self.header_size or self.take("i")
        self.text()
        flags = self.take("I")
        self.cooked, self.tagged = bool(flags >> 31), not flags & 0x2000
        table("names")
        table("soft paths", w >= 1008)
        _ = v >= 516 and not self.cooked and self.text()
        table("gatherable text", v >= 459)
        table("exports")
        table("imports")
        table("cell exports", w >= 1015)
        table("cell imports", w >= 1015)
        place("metadata", w >= 1014)
        place("depends")
        table("soft packages", v >= 384)
        place("searchable names", v >= 510)
        place("thumbnails")
        table("type hierarchies", w >= 1018)
        self.skip(16 * ((w < 1016) + (not self.cooked) * ((v >= 518) + (518 <= v < 520))))
        self.generation = ([self.take("ii") for _ in range(self.take("i"))] or [None])[-1]
        for _ in range(1 + (v >= 444)):
            _ = (self.skip(10), self.text()) if v >= 336 else self.skip(4)
        for _ in range(self.take("12xi")):
            self.text()
        self.skip(4 * (legacy > -7))
        place("asset registry")
        self.bulk_start = self.take("q")
        place("world tile", v >= 224)
        self.skip(4 * (self.take("i") if v >= 326 else v >= 278))
        table("preload dependencies", v >= 507)
        self.names_used = self.take("i") if w >= 1001 else 0
        self.trailer = self.take("q") if w >= 1002 else -1
        place("data resources", w >= 1009)

    def sections(self) -> Iterator[str]:
        """Each section that can be walked must end exactly where the next one starts."""
        self.images = self.thumbnail_images()
        walkers = {
            "names": self.walk_names,
            "soft paths": lambda: self.repeat("soft paths", self.name, self.name, self.text),
            "gatherable text": None,
            "metadata": None,
            "imports": self.walk_imports,
            "exports": self.walk_exports,
            "cell exports": None,
            "cell imports": None,
            "depends": self.walk_depends,
            "soft packages": lambda: self.repeat("soft packages", self.name if self.v >= 514 else self.text),
            "searchable names": self.walk_searchable_names,
            "type hierarchies": None,
            "thumbnails": self.walk_thumbnails,
            "asset registry": self.walk_registry,
            "world tile": None,
            "preload dependencies": lambda: self.repeat("preload dependencies", self.reference),
            "data resources": self.walk_resources,
        }
        end: int | None = self.at
        previous = self.at
        for self.section, walk in walkers.items():
            start = self.offsets[self.section]
            if start <= 0 and self.section == "depends" and self.counts["exports"] and end is not None:
                start = end  # Cooked 4.14 has the table, and gives no offset for it.
            if start <= 0 or (
                self.counts.get(self.section, 1) <= 0 and previous <= start <= self.header_size and end is None
            ):
                continue
            first = min([start, *self.images]) if self.section == "thumbnails" else start
            if (first < previous if end is None else first != end) or start > self.header_size:
                yield f"the {self.section} are said to start at {first}, and not at {end or previous}"
            self.at = previous = start
            yield from (walk() or ()) if walk else ()
            end = (
                self.at if walk or (self.counts.get(self.section) == 0 and self.section != "type hierarchies") else None
            )
        # Other tools may leave zeros after the last table.
        if end is not None and (end > self.header_size or any(self.data[end : self.header_size])):
            yield f"the header ends at {end}, and its size is given as {self.header_size}"

    def repeat(self, table: str, *parts: Any) -> None:
        for _ in range(self.counts[table]):
            for part in parts:
                part()

    def walk_names(self) -> Iterator[str]:
        table = [byte << 24 for byte in range(256)]
        for _ in range(8):
            table = [(word << 1 ^ 0x04C11DB7 * (word >> 31)) % 2**32 for word in table]
        for index in range(self.counts["names"]):
            stored, width = self.text()
            self.names.append(stored)
            hashes = self.take("HH") if self.v >= 504 else (0, 0)
            units = struct.unpack(f"<{len(stored) // width}{'BH'[width - 1]}", stored)
            upper = struct.pack(f"<{len(units)}{'BH'[width - 1]}", *(unit - 32 * (97 <= unit <= 122) for unit in units))
            folded = 0
            for byte in upper:
                folded = folded >> 8 ^ table[(folded ^ byte) % 256]
            # Packages that were converted from IoStore have zeros.
            if any(hashes) and hashes != (folded % 2**16, zlib.crc32(struct.pack(f"<{len(units)}I", *units)) % 2**16):
                yield f"the hashes of name {index} are wrong"

    def walk_imports(self) -> None:
        is_wide = self.w >= 1018 and self.offsets["exports"] - self.at == 40 * self.counts["imports"]
        package = [self.name] if is_wide or (self.v >= 520 and not self.cooked) else []
        self.repeat(
            "imports",
            self.name,
            self.name,
            self.reference,
            self.name,
            *package,
            lambda: self.skip(4 * (self.w >= 1003)),
        )

    def walk_exports(self) -> Iterator[str]:
        v, w, dependencies = self.v, self.w, 0
        for index in range(self.counts["exports"]):
            for _ in range(3 + (v >= 508)):
                self.reference()
            self.name()
            size, offset = self.take("4xqq" if v >= 511 else "4xii")
            self.exports.append((offset, size))
            self.skip(16 + 16 * (w < 1005) + 4 * ((w >= 1006) + (v >= 365) + (v >= 485) + (w >= 1003)))
            first, *counts = self.take("5i") if v >= 507 else (-1,)
            if sum(counts) and first != dependencies:
                yield f"the preload dependencies of export {index} do not follow those before them"
            dependencies += sum(counts)
            start, end = self.take("qq") if w >= 1010 and self.tagged else (0, 0)
            closing = self.data[offset + end - 8 : offset + end]
            if end and not (
                0 <= start < end <= size
                and b"None" in self.names
                and closing == struct.pack("<ii", self.names.index(b"None"), 0)
            ):
                yield f"the properties of export {index} are not said to end after their None"
        if dependencies != max(self.counts["preload dependencies"], 0):
            yield "the count of preload dependencies is not the sum of the exports' own"

    def walk_depends(self) -> None:
        self.repeat("exports", lambda: [self.reference() for _ in range(self.take("i"))])

    def walk_searchable_names(self) -> None:
        for _ in range(self.take("i")):
            self.reference()
            for _ in range(self.take("i")):
                self.name()

    def thumbnail_images(self) -> list[int]:
        summary_end, self.at = self.at, self.offsets["thumbnails"]
        self.section = "thumbnails"
        images = [(self.text(), self.text(), self.take("i"))[2] for _ in range(self.take("i"))] if self.at > 0 else []
        self.table_end, self.at = self.at, summary_end
        return images

    def walk_thumbnails(self) -> Iterator[str]:
        for start, following in zip(self.images, [*self.images[1:], self.offsets["thumbnails"]], strict=False):
            self.at = start
            self.skip(self.take("8xi"))
            if self.at != following:
                yield f"the thumbnail at {start} does not end where the next thing starts"
        self.at = self.table_end

    def walk_registry(self) -> Iterator[str]:
        dependencies = self.take("q") if self.v >= 521 and not self.cooked else None
        for _ in range(self.take("i")):
            _ = self.text(), self.text(), [(self.text(), self.text()) for _ in range(self.take("i"))]
        if dependencies is None:
            return
        if dependencies != self.at:
            yield f"the asset registry's dependencies are said to start at {dependencies}, and start at {self.at}"
        for table in ("imports", "soft packages"):
            bits = self.take("i")
            self.skip((bits + 31) // 32 * 4)
            if bits != self.counts[table]:
                yield f"the asset registry has {bits} bits for {self.counts[table]} {table}"
        self.skip(12 * self.take("i") if self.w >= 1013 and self.at < self.header_size else 0)

    def walk_resources(self) -> Iterator[str]:
        version, count = self.take("Ii")
        for index in range(count):
            offset, _, size, _, outer, flags = self.take(f"{4 + (version >= 2)}xqqqqiI")
            if flags & 0x101 or not size:
                continue
            # An inline payload comes straight after its own number in this table. With no outer, any export will do.
            number = struct.pack("<i", index)
            owners = self.exports[max(outer - 1, 0) : max(outer, 0)] if outer else self.exports
            if not any(
                offset + size <= length and self.data[start + offset - 4 : start + offset] == number
                for start, length in owners
            ):
                yield f"data resource {index} is not at its offset"

    def bodies(self, *, has_uexp: bool) -> Iterator[str]:
        end = self.header_size
        for index, (offset, size) in enumerate(self.exports):
            if not offset and not size:
                continue
            if offset != end:
                yield f"export {index} starts at {offset}, and what is before it ends at {end}"
            end = offset + size
        if self.bulk_start != end:
            yield f"bulk data is said to start at {self.bulk_start}, and the exports end at {end}"
        closing = self.trailer if self.trailer > 0 else len(self.data)
        if has_uexp and len(self.data) == end:
            return  # It was converted from IoStore, which keeps no closing magic, and the hash is of other bytes.
        if closing - 4 < end or self.data[closing - 4 : closing] != _MAGIC:
            yield "the closing magic is not in its place"
        if self.trailer > 0 and not self.data.startswith(_TRAILER_MAGIC, self.trailer):
            yield "the trailer is not at its offset"
        if self.hash_at:
            from blake3 import blake3

            hashed = bytearray(self.data[: closing - 4 * (self.cooked and self.trailer <= 0)])
            hashed[self.hash_at : self.hash_at + 20] = bytes(20)
            if blake3(hashed).digest(20) != self.data[self.hash_at : self.hash_at + 20]:
                yield HASH_FAULT


HASH_FAULT = "the saved hash is not that of the file's bytes"
