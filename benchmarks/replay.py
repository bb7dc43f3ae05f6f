"""How many property values a second `read_replay` gives, and whether its memory grows with a replay's length.

    python benchmarks/replay.py FILE...

The long replay is the same file with its data chunks repeated. Memory is the peak that tracemalloc sees.
"""

import argparse
import statistics
import tempfile
import time
import tracemalloc
from pathlib import Path

import structops as so
from archives.memory import Reader
from structops.replays.chunks import DATA, chunks
from structops.replays.header import read_file_info

RUNS = 5


def count_values(path: Path) -> int:
    return sum(event.kind == "property" for event in so.read_replay(path))


def values_a_second(path: Path) -> float:
    start = time.process_time()
    return count_values(path) / max(time.process_time() - start, 1e-9)


def peak_megabytes(path: Path) -> float:
    tracemalloc.start()
    try:
        count_values(path)
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


def lengthen(path: Path, target: Path, times: int) -> Path:
    read_file_info(ar := Reader(path.read_bytes()))
    with path.open("rb") as file:
        data = [ar.data[one.offset - 8 : one.offset + one.size] for one in chunks(file, ar.pos) if one.type == DATA]
    target.write_bytes(ar.data + b"".join(data) * (times - 1))
    return target


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--times", type=int, default=5, help="how many times as long the long replay is")
    options = parser.parse_args()
    print(f"median of {RUNS} runs, CPU time")
    print(f"{'values':>8} {'a second':>9} {'MB':>5} {f'MB at {options.times}x':>9}  file")
    for path in options.files:
        values, speed = count_values(path), statistics.median(values_a_second(path) for _ in range(RUNS))
        with tempfile.TemporaryDirectory() as folder:
            long = peak_megabytes(lengthen(path, Path(folder, "long.replay"), options.times))
        print(f"{values:8,} {speed:9,.0f} {peak_megabytes(path):5.1f} {long:9.1f}  {path.name}")


if __name__ == "__main__":
    main()
