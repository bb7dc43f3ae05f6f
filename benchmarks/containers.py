"""The cost of one file from a container of 200,000, and of extracting a large pak, beside repak.

    python -m benchmarks.containers

Each figure is for a whole process, Python's start included. It needs the `test` extra, and Linux.
"""

import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from archives.containers.city_hash import name_id
from archives.containers.iostore import UE5_TYPES, chunk_id
from archives.containers.iostore_writer import Chunk, encode_iostore
from archives.containers.mount import mount
from archives.containers.pak_index import PakVersion
from archives.containers.pak_writer import pak_pieces

ENTRIES, RUNS = 200_000, 5
CORPORA = Path(__file__).parent.parent / "corpora"
ASSET = "Game/Content/Data/DT_Items.uasset"
# The largest that any of its processes has been.
PEAK = """
import atexit, re, resource, sys
own = lambda: int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
atexit.register(lambda: print(max(own(), resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss), file=sys.stderr))
"""
OURS = "from structops.cli import main; main()"
REPAK = "import repak; pak = repak.PakBuilder().reader(sys.argv[1]); "


def write_pak(path: Path, files: dict[str, bytes], *, compress: bool = False) -> None:
    contents = {name: [data].copy for name, data in files.items()}
    with path.open("wb") as file:
        file.writelines(pak_pieces(contents, PakVersion(11), "../../../", compress=compress))


def build(folder: Path) -> None:
    paks = CORPORA / "Game/Content/Paks"
    files = {f"Game/Content/Area{at % 997}/Set{at % 13}/SM_Thing_{at}.uasset": b"filler" for at in range(ENTRIES - 1)}
    write_pak(folder / "many.pak", files | {ASSET: (CORPORA / "Content/DT_Items.uasset").read_bytes()})
    files[ASSET] = mount(paks).find(ASSET).read()
    names = {path: "/Game" + path.removeprefix("Game/Content").removesuffix(".uasset") for path in files}
    chunks = [Chunk(chunk_id(name_id(names[path]), UE5_TYPES.package), path, data) for path, data in files.items()]
    for suffix, data in zip((".utoc", ".ucas"), encode_iostore(chunks, 8, 1), strict=True):
        (folder / f"many{suffix}").write_bytes(data)
        shutil.copy(paks / f"global{suffix}", folder)
    chance = random.Random(1)
    words = [chance.randbytes(6) for _ in range(4000)]
    data = b"".join(chance.choices(words, k=1 << 20))
    write_pak(folder / "large.pak", {f"Game/{at}.ubulk": data for at in range(100)}, compress=True)


def measure(label: str, code: str, *arguments: object, output: Path | None = None) -> None:
    seconds, peaks = [], []
    for _ in range(RUNS):
        start = time.perf_counter()
        done = subprocess.run(
            [sys.executable, "-c", PEAK + code, *map(str, arguments)], capture_output=True, check=True
        )
        seconds.append(time.perf_counter() - start)
        peaks.append(int(done.stderr.split()[-1]))
        if output:
            shutil.rmtree(output)
    print(f"{label:<44} {statistics.median(seconds):6.2f} s {max(peaks) / 1024:6.0f} MB", flush=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        build(folder := Path(name))
        value, out = ("--row", "Sword", "Price"), folder / "out"
        mappings = "--usmap", CORPORA / "Game/Game.usmap"
        measure("get, from a .pak of 200,000", OURS, "get", f"{folder}/many.pak::/Game/Data/DT_Items", *value)
        measure(
            "get, from a .utoc of 200,000", OURS, "get", f"{folder}/many.utoc::/Game/Data/DT_Items", *value, *mappings
        )
        measure("repak: that file's bytes, from the .pak", REPAK + f"pak.get({ASSET!r})", folder / "many.pak")
        measure("extract 629 MB, zlib", OURS, "extract", folder / "large.pak", "-o", out, output=out)
        measure("repak: the same", REPAK + "pak.unpack(sys.argv[2])", folder / "large.pak", out, output=out)


if __name__ == "__main__":
    main()
