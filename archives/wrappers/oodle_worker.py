"""The child process of `oodle.unpack`: its parent's search path and streams on stdin, their contents on stdout.

pyooz fills whatever size it is given for a Mermaid or Selkie stream, with stray memory if need be. So the size of such
a stream's last part is worked out here, from its count of literals and the lengths of its matches.
"""

import contextlib
import io
import marshal
import sys
from collections.abc import Callable

# The exit status that says that stdout has only a stream's index, and the size that it really unpacks to.
WRONG_SIZE = 65
_BLOCK, _PART = 256 << 10, 128 << 10
_MERMAID, _STORED, _CHECKSUMS, _ONE_BYTE, _HAS_MATCHES = 0x0A, 0x40, 0x80, 0x3FFFF, 0x800000
_WIDE_OFFSETS = 0xC00000
# Commands 0 to 2 take a length from the end of the part, and 0 is a run of literals.
_MATCH_LENGTHS = bytes([0, 91, 29, *range(8, 29), *(command >> 3 & 15 for command in range(24, 256))])
_Unpack = Callable[[bytes, int], bytes]


def main() -> None:
    sys.path[:], streams = marshal.loads(sys.stdin.buffer.read())
    import ooz

    for index, (stream, size) in enumerate(streams):
        with contextlib.suppress(EOFError, RuntimeError):  # pyooz is left to judge what cannot be followed here.
            if (actual := _mermaid_size(stream, size, ooz.decompress)) not in (None, size):
                sys.stdout.buffer.write(b"%d %d" % (index, actual))
                sys.exit(WRONG_SIZE)
    for stream, size in streams:
        sys.stdout.buffer.write(ooz.decompress(stream, size))


class _Stream(io.BytesIO):
    def big(self, width: int) -> int:
        if len(data := self.read(width)) < width:
            raise EOFError
        return int.from_bytes(data)

    def little(self, width: int) -> int:
        return int.from_bytes(self.big(width).to_bytes(width), "little")

    def array(self) -> tuple[int, bytes, bool]:
        """An array's count of bytes, how it is stored, and whether that is with entropy coding."""
        start, first = self.tell(), self.big(1)
        if not first & 0x70:
            count = (first & 0xF) << 8 | self.big(1) if first & 0x80 else first << 16 | self.big(2)
            return count, self.read(count), False
        header, bits = (3, 10) if first & 0x80 else (5, 18)
        self.seek(start)
        more, packed = divmod(self.big(header) % (1 << 2 * bits), 1 << bits)
        self.seek(start)
        return more + 1 + (packed if first & 0x80 else 0), self.read(header + packed), True


def _mermaid_size(stream: bytes, size: int, unpack: _Unpack) -> int | None:
    """What a stream unpacks to, if it ends in Mermaid's matches and has as many parts as `size` takes."""
    ar, block = _Stream(stream), b""
    for _ in range(0, size, _BLOCK):
        flags, codec, block = ar.big(1), ar.big(1), b""
        if flags & _STORED:
            ar.seek(_BLOCK, io.SEEK_CUR)
        elif (packed := ar.big(3) & _ONE_BYTE) == _ONE_BYTE:
            ar.big(1)
        else:
            ar.read(3 if codec & _CHECKSUMS else 0)
            block = ar.read(packed + 1)
        block = block if codec & ~_CHECKSUMS == _MERMAID else b""
    before = (size - 1) // _PART * _PART
    if not block or len(block) == (size - 1) % _BLOCK + 1:
        return None
    ar = _Stream(block)
    if before % _BLOCK:
        if (first := ar.big(3)) & _HAS_MATCHES:
            ar.read(first & 0x7FFFF)
        else:
            ar.seek(0)
            ar.array()
    header = ar.big(3)
    if not header & _HAS_MATCHES or header & 0x7FFFF >= size - before:
        return None
    return before + _part_size(_Stream(ar.read(header & 0x7FFFF)), before, size - before, unpack)


def _part_size(ar: _Stream, before: int, stated: int, unpack: _Unpack) -> int:
    literals = len(ar.read(0 if before else 8)) + ar.array()[0]
    count, commands, is_coded = ar.array()
    if is_coded:  # As a block of its own, which has no matches.
        commands = unpack(bytes([0x8C, _MERMAID]) + (len(commands) - 1).to_bytes(3) + commands, count)
    ar.read(2 if stated > _PART // 2 else 0)
    if (near := ar.little(2)) == 0xFFFF:
        ar.array(), ar.array()
    else:
        ar.read(2 * near)
    far = [ar.little(2) if count == 0xFFF else count for count in divmod(ar.little(3), 0x1000)]
    for half, count in enumerate(far):
        if before + half * _PART // 2 < _WIDE_OFFSETS - 1:
            ar.read(3 * count)
        else:
            for _ in range(count):
                ar.read(ar.little(3) >= _WIDE_OFFSETS)
    total = literals + sum(commands.translate(_MATCH_LENGTHS))
    for command in commands.translate(None, bytes(range(3, 256))):
        length = ar.big(1)
        length += 4 * ar.little(2) if length > 251 else 0
        total += length if command else 0
    if ar.read(1):
        raise EOFError
    return total


if __name__ == "__main__":
    main()
