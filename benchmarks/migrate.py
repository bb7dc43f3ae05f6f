"""The whole `migrate` command, on many small saves and on a large world: `python benchmarks/migrate.py [BUILD ...]`.

The small saves are 1,000 of the example game, which go from version 1 to 3. The world is loaded and saved through the
classes that the first build infers from it. Each BUILD is a folder that structops is installed in. The builds take
turns, and must print the same and write the same bytes.
"""

import argparse
import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import structops as so
from structops.tools.schema.user_modules import import_module

FILES, ITEMS = 1000, 20
ROOT = Path(__file__).resolve().parent.parent
GAME = ROOT / "examples" / "migration"
CORPUS = Path(os.environ.get("STRUCTOPS_CORPUS", ROOT.parent / "shared" / "corpus"))
WORLD = CORPUS / "saves" / "files" / "localcc+gvas" / "palworld_zlib_twice.sav"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("builds", nargs="*", type=Path, default=[Path(so.__file__).parent.parent], metavar="BUILD")
    parser.add_argument("--world", type=Path, default=WORLD, help="the large save; it is left out if it is missing")
    parser.add_argument("--jobs", type=int, default=1, help="how many processes migrate the small saves")
    parser.add_argument("--runs", type=int, default=3)
    given = parser.parse_args()
    builds, world = [build.resolve() for build in given.builds], given.world.resolve()
    if lacking := [str(build) for build in builds if not (build / "structops").is_dir()]:
        parser.error(f"structops is not installed in {', '.join(lacking)}")
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        write_saves(scratch / "saves")
        print(f"{FILES:,} saves of {(scratch / 'saves' / '999.sav').stat().st_size:,} bytes, --jobs {given.jobs}")
        arguments = ["saves", "--to", f"{GAME / 'game_v3.py'}:Save", "--jobs", str(given.jobs)]
        compare(builds, scratch, arguments, given.runs, f"{FILES:,} migrated\n")
        if world.is_file():
            print(world.name)
            run(builds[0], scratch, "infer", str(world), "-o", "inferred_world.py")
            compare(builds, scratch, [str(world), "--to", "inferred_world.py"], given.runs, "1 unchanged\n")


def write_saves(folder: Path) -> None:
    old = import_module(str(GAME / "game_v1.py"))
    folder.mkdir()
    for number in range(FILES):
        loot = [old.Loot(id=f"Item{item}", count=number) for item in range(ITEMS)]
        so.save_game(old.Save(name=f"Hero {number}", health=0.5, credits=number, loot=loot), folder / f"{number}.sav")


def compare(builds: list[Path], scratch: Path, arguments: list[str], runs: int, expected: str) -> None:
    """Print each build's best CPU time and best elapsed time."""
    times: dict[Path, list[tuple[float, float]]] = {build: [] for build in builds}
    written = set()
    for build in builds * runs:
        cpu, start = children_seconds(), time.perf_counter()
        printed = run(build, scratch, "migrate", *arguments, "-o", "out")
        times[build].append((children_seconds() - cpu, time.perf_counter() - start))
        if printed != expected:
            raise SystemExit(f"{build} should have printed {expected!r}, and not {printed!r}")
        written.add(tuple(hashlib.sha256(file.read_bytes()).digest() for file in sorted((scratch / "out").iterdir())))
        shutil.rmtree(scratch / "out")
    if len(written) > 1:
        raise SystemExit("the builds have not written the same bytes")
    first = min(times[builds[0]])[0]
    for build, measured in times.items():
        cpu, elapsed = map(min, zip(*measured, strict=True))
        # Windows does not count the time of child processes.
        of_cpu = f"{cpu:.2f} s of CPU ({first / cpu:.2f}x), " if cpu else ""
        print(f"  {build}: {of_cpu}{elapsed:.2f} s elapsed")


def run(build: Path, scratch: Path, *arguments: str) -> str:
    command, environment = [sys.executable, "-m", "structops", *arguments], os.environ | {"PYTHONPATH": str(build)}
    return subprocess.run(command, cwd=scratch, env=environment, stdout=subprocess.PIPE, text=True, check=True).stdout


def children_seconds() -> float:
    times = os.times()
    return times.children_user + times.children_system


if __name__ == "__main__":
    main()
