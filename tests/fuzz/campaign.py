"""Seeded corruptions and truncations of the real files: `python -m tests.fuzz.campaign [--cases N] [--first N]`.

A case follows from its number alone, so `--first N --cases 1` repeats one.
"""

import argparse
import faulthandler
import functools
import itertools
import random
import sys
import time
import traceback
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

import structops as so
from archives.wrappers import stack
from tests.corpus import ASSETS, MANIFEST, PACKAGES, ROOT, real_save, real_usmap
from tests.fuzz import checks
from tests.fuzz.mutations import corrupt, truncate

MOST_SECONDS, MOST_BYTES = 5, 10**9
# Files up to this size are chosen equally often, and larger ones less, in proportion.
_SMALL = 20_000


class Subject(NamedTuple):
    group: str
    name: str
    size: int
    read: Callable[[], bytes]
    check: Callable[[bytes], object]


def _saves():
    for name, row in MANIFEST.items():
        path, size = real_save(name), int(row["payload_bytes"] or row["bytes"])
        yield Subject("saves", name, size, path.read_bytes, checks.save)
        if row["wrapper"] != "none":
            yield Subject("saves, repacked", name, size, lambda path=path: _unwrapped(path)[1], _repacking(path))


def _unwrapped(path):
    original = so.read_save(path)._envelope.original
    return original.wrappers, original.payload


def _repacking(path):
    return lambda payload: checks.save(stack.wrap(_unwrapped(path)[0], payload))


def _packages():
    for name, row in PACKAGES.items():
        paths = [ASSETS / row[part] for part in ("file", "uexp") if row[part]]
        for path in paths:
            size = int(row["bytes"]) + int(row["uexp_bytes"] or 0)
            check = functools.partial(_package, row, paths, path)
            yield Subject("packages", f"{name} ({path.suffix})", size, path.read_bytes, check)


def _package(row, paths, damaged, data):
    mappings = real_usmap(row["usmap"]) if row["usmap"] else None
    files = [data if path == damaged else path.read_bytes() for path in paths]
    checks.package(*files, engine=row["assume_engine"] or None, usmap=mappings)


def _texts():
    for suffix, check in (("ini", checks.ini), ("t3d", checks.t3d)):
        for path in sorted((ROOT.parent / "text" / "files").glob(f"*/*.{suffix}")):
            yield Subject(suffix, f"{path.parent.name}/{path.name}", path.stat().st_size, path.read_bytes, check)


@functools.cache
def subjects():
    """Each file, and the running total of their weights. Each group has the same weight for each of its small files."""
    found = [*_saves(), *_packages(), *_texts()]
    weights = (min(1, _SMALL / one.size) * (4 if one.group.startswith("saves") else 1) for one in found)
    return found, list(itertools.accumulate(weights))


def case(number):
    """The first cases take every file in turn, twice to corrupt it and once to cut it, so that none is left out."""
    chance, (found, weights) = random.Random(number), subjects()
    turn, position = divmod(number, len(found))
    subject = found[position] if turn < 3 else chance.choices(found, cum_weights=weights)[0]
    return subject, truncate if turn == 2 or (turn > 2 and chance.random() < 0.15) else corrupt, chance


def run(numbers):
    import resource

    counts, faults, slowest = Counter(), 0, (0.0, 0)
    for number in numbers:
        subject, damage, chance = case(number)
        data = damage(subject.read(), chance)
        faulthandler.dump_traceback_later(12 * MOST_SECONDS, exit=True)
        start = time.process_time()
        try:
            counts[subject.group, checks.is_accepted(subject.check, data)] += 1
            seconds = time.process_time() - start
            assert seconds < MOST_SECONDS, f"it took {seconds:.1f} s"
            slowest = max(slowest, (seconds, number))
        except Exception as error:
            faults += 1
            frame = traceback.extract_tb((error.__cause__ or error).__traceback__)[-1]
            print(f"case {number}, {subject.name}: {error!r:.200} at {frame.filename}:{frame.lineno}", flush=True)
    faulthandler.cancel_dump_traceback_later()
    for group in sorted({group for group, _ in counts}):
        print(f"{group}: {counts[group, True]:,} written back, {counts[group, False]:,} refused")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(f"{len(numbers):,} cases, {faults} faults")
    print(f"the slowest took {slowest[0]:.2f} s (case {slowest[1]}); memory peaked at {peak / 1e6:.0f} MB")
    return int(faults > 0 or peak >= MOST_BYTES)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m tests.fuzz.campaign", description=__doc__)
    parser.add_argument("--cases", type=int, default=12_000)
    parser.add_argument("--first", type=int, default=0)
    options = parser.parse_args()
    if not MANIFEST:
        parser.error("the corpus of real files is absent; set STRUCTOPS_CORPUS")
    sys.exit(run(range(options.first, options.first + options.cases)))
