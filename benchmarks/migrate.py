"""Files migrated in a second, by one process and by two: `python benchmarks/migrate.py`.

It runs the whole command on 1,000 saves of the example game, from version 1 to 3, into a fresh folder.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import structops as so
from structops.tools.schema.user_modules import import_module

FILES, ITEMS, RUNS = 1000, 20, 3
GAME = Path(__file__).parent.parent / "examples" / "migration"


def main() -> None:
    old = import_module(str(GAME / "game_v1.py"))
    with tempfile.TemporaryDirectory() as scratch:
        saves = Path(scratch, "saves")
        saves.mkdir()
        for number in range(FILES):
            loot = [old.Loot(id=f"Item{item}", count=number) for item in range(ITEMS)]
            so.save_game(
                old.Save(name=f"Hero {number}", health=0.5, credits=number, loot=loot), saves / f"{number}.sav"
            )
        print(f"{FILES} files of {(saves / '999.sav').stat().st_size} bytes, {os.cpu_count()} cores, best of {RUNS}")
        for jobs in (1, 2):
            best = min(seconds(saves, Path(scratch, f"out-{jobs}-{run}"), jobs) for run in range(RUNS))
            print(f"--jobs {jobs}: {FILES / best:.0f} files a second")


def seconds(saves: Path, output: Path, jobs: int) -> float:
    command = ["migrate", str(saves), "--to", f"{GAME / 'game_v3.py'}:Save", "-o", str(output), "--jobs", str(jobs)]
    start = time.perf_counter()
    result = subprocess.run([sys.executable, "-m", "structops", *command], capture_output=True, text=True, check=True)
    elapsed = time.perf_counter() - start
    if result.stdout != f"{FILES:,} migrated\n":
        raise SystemExit(f"not every file was migrated: {result.stdout}")
    return elapsed


if __name__ == "__main__":
    main()
