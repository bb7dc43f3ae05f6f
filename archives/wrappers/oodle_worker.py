"""The child process of `oodle.unpack`: its parent's search path and streams on stdin, their contents on stdout."""

import marshal
import sys


def main() -> None:
    sys.path[:], streams = marshal.loads(sys.stdin.buffer.read())
    import ooz

    for stream, size in streams:
        sys.stdout.buffer.write(ooz.decompress(stream, size))


if __name__ == "__main__":
    main()
