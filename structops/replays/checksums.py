"""Which C++ type a field's checksum was made from.

CRC-32 is linear. So the checksum, less what the name contributes, depends only on the type's spelling and its length,
and thousands of types are tried with one look-up for each length.
"""

import zlib
from collections import defaultdict
from collections.abc import Iterable


def _wide(text: str) -> bytes:
    return text.lower().encode("utf-32-le", "surrogatepass")


class TypeTable:
    def __init__(self, cpp_types: Iterable[str] = ()) -> None:
        # By as many zeros as the spelling has bytes.
        self._by_zeros: dict[bytes, dict[int, str]] = defaultdict(dict)
        self.update(cpp_types)

    def update(self, cpp_types: Iterable[str]) -> None:
        for cpp_type in cpp_types:
            text = _wide(cpp_type)
            own = zlib.crc32(text + bytes(4)) ^ zlib.crc32(bytes(len(text) + 4))
            self._by_zeros[bytes(len(text))][own] = cpp_type

    def find(self, checksum: int, parent: int, name: str, slot: int) -> str | None:
        start, index = zlib.crc32(_wide(name), parent), slot.to_bytes(4, "little")
        crc32 = zlib.crc32
        for zeros, types in self._by_zeros.items():
            if (own := checksum ^ crc32(zeros + index, start)) in types:
                return types[own]
        return None


def pointer_types(name: str) -> list[str]:
    """How C++ may spell a reference to an object of a class, whose prefix is not known."""
    forms = ("{}*", "TObjectPtr<{}>", "TWeakObjectPtr<{}>", "TSubclassOf<{}>", "TSubclassOf<{}> ")
    return [form.format(prefix + name) for prefix in "AU" for form in forms]


def enum_types(name: str) -> list[str]:
    return [name, f"TEnumAsByte<{name}>", f"TEnumAsByte<{name}::Type>"]
