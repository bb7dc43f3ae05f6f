"""structops against its peers: `python -m benchmarks`. It prints the tables of docs/reference/speed.md."""

import json
import platform
import shutil
import tempfile
from pathlib import Path

import click

import structops as so
from benchmarks.chart import chart
from benchmarks.jobs import measure_jobs
from benchmarks.runner import CORPUS, ROOT, Results, Runner
from benchmarks.world import generated_world

_REAL_WORLDS = "cheahjs+palworld-save-tools/Level.sav", "localcc+gvas/palworld_zlib_twice.sav"
_WORK = {
    "Decode everything": "worlds.decode",
    "Encode everything": "worlds.encode",
    "Open, change a deep value, write": "worlds.edit",
    "The same with zlib, file to file": "worlds.edit_file",
}


def _row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def _heading(*cells: str) -> None:
    print()
    _row(*cells)
    print("|---" * len(cells) + "|")


def _timed(run: Runner, label: str, results: Results, peer: str = "peer") -> dict[str, float]:
    ratios = {build: results[peer]["seconds"] / results[build]["seconds"] for build in run.builds}
    ours = (f"{results[build]['seconds'] * 1e3:,.1f} ms, **{ratios[build]:.3g}x**" for build in run.builds)
    floor = [f"{results['floor']['seconds'] * 1e3:,.1f} ms"] if "floor" in results else []
    _row(label, f"{results[peer]['seconds'] * 1e3:,.0f} ms", *ours, *floor)
    return {build: ratio for build, ratio in ratios.items() if build != run.against}


def _world(run: Runner, file: Path) -> dict[str, dict[str, float]]:
    _heading(
        f"{file.name}, {len(so.read_save(file).payload()) / 1e6:.1f} MB", "palworld-save-tools", *run.builds, "msgspec"
    )
    ratios = {}
    for number, (label, name) in enumerate(_WORK.items()):
        ratios[label] = _timed(run, label, run.compare(name, file, "peer", *["floor"] * (number < 2)))
    theirs = [
        "-m",
        "palworld_save_tools.commands.convert",
        str(file),
        "--custom-properties",
        "",
        "-f",
        "-o",
        "peer.json",
    ]
    ours = {build: ["-m", "structops", "to-json", str(file), "-o", f"{build}.json"] for build in run.builds}
    ratios["to-json, whole command"] = _timed(run, "`to-json`, whole command", run.commands({"peer": theirs, **ours}))
    _check_json(run, file)
    _timed(run, "Encode everything after using every map", run.compare("worlds.encode_used", file, "peer"))
    for label, name, figure in (
        ("Memory of the tree", "worlds.decode", "kept"),
        ("Peak of the edit", "worlds.edit_file", "peak"),
    ):
        sizes = {side: result[figure] for side, result in run.compare(name, file, "peer", memory=True).items()}
        shares = (f"{sizes[build] / 1e6:.1f} MB, **{sizes[build] / sizes['peer']:.0%}**" for build in run.builds)
        _row(label, f"{sizes['peer'] / 1e6:.1f} MB", *shares)
    return ratios


def _check_json(run: Runner, file: Path) -> None:
    theirs = json.loads((run.scratch / "peer.json").read_bytes())["properties"]["worldSaveData"]["value"]
    for build in run.builds:
        save = so.save_from_json((run.scratch / f"{build}.json").read_bytes())
        if save.to_bytes() != file.read_bytes() or list(save["worldSaveData"]) != list(theirs):
            raise SystemExit("to-json: the sides have not done the same work")


def _jobs(run: Runner, world: Path) -> None:
    _heading(f"Whole commands on {world.name}", *run.builds)
    for label, results in measure_jobs(run, world):
        seconds = {side: result["seconds"] for side, result in results.items()}
        cells = {side: f"{seconds[side]:.2f} s" for side in seconds}
        if run.against in seconds and "compiled" in seconds:
            cells["compiled"] += f", **{seconds[run.against] / seconds['compiled']:.3g}x**"
        _row(label, *(cells.get(build, "") for build in run.builds))


def _others(run: Runner, count: int) -> None:
    _heading("Other work", "Peer", *run.builds)
    for verb in ("Save", "Load"):
        name = f"structs.{verb.lower()}_structs"
        _timed(run, f"{verb} {count:,} declared structs; pickle", run.compare(name, count, "peer"))
        results = run.compare(name, count // 20, "construct")
        _timed(run, f"{verb} {count // 20:,} of them; compiled construct", results, "construct")
    for verb in ("Write", "Read"):
        _timed(
            run,
            f"{verb} {2 * count:,} bit fields; bitstring",
            run.compare(f"bit_fields.{verb.lower()}_bits", 2 * count, "peer"),
        )
    get = ["-m", "structops", "get", str(ROOT / "corpora" / "hero.sav"), "Player.Gold"]
    commands = {"peer": ["-c", "import construct"], **dict.fromkeys(run.builds, get)}
    _timed(run, "`get` on a small save; `import construct`", run.commands(commands, more_runs=10))


def _scaling(run: Runner, size: int) -> None:
    small, large = run.scratch / "small.sav", run.scratch / "large.sav"
    small.write_bytes(generated_world(size))
    large.write_bytes(generated_world(10 * size))
    payload = len(so.read_save(large).payload())
    _heading(f"A generated world of {payload / 1e6:.0f} MB, against a tenth of it", *run.builds)
    for label, name, figure in (
        ("Time to decode", "worlds.decode", "seconds"),
        ("Time to encode", "worlds.encode", "seconds"),
        ("Peak memory to decode", "worlds.decode", "peak"),
    ):
        one, ten = (run.compare(name, file, memory=figure == "peak") for file in (small, large))
        _row(label, *(f"{ten[build][figure] / one[build][figure]:.1f} times" for build in run.builds))
    results = run.compare("worlds.edit_file", large, memory=True)
    _row(
        "Peak memory of an edit, file to file",
        *(f"{results[build]['peak'] / payload:.2f} payloads" for build in run.builds),
    )


def _corpora(run: Runner) -> None:
    _heading("Decoding the whole corpus", *run.builds)
    for what in ("saves", "packages"):
        results = run.compare(f"corpora.all_{what}", CORPUS)
        size = results["pure"]["evidence"] / 1e6
        _row(f"All {what}, {size:.1f} MB", *(f"{size / results[build]['seconds']:.1f} MB/s" for build in run.builds))


@click.command()
@click.option("--runs", default=5, show_default=True, help="Take the best of this many.")
@click.option("--scale", default=1.0, show_default=True, help="The size of the generated data.")
@click.option("--only", type=click.Choice(["worlds", "jobs", "others", "scaling", "corpora"]))
@click.option("--against", metavar="COMMIT", help="Also measure this commit, compiled.")
@click.option("--chart", "chart_file", type=click.Path(path_type=Path), default=ROOT / "docs/reference/speed.svg")
def main(runs: int, scale: float, only: str | None, against: str | None, chart_file: Path) -> None:
    """Measure this checkout, pure and compiled. Without the corpus, the worlds are generated and the jobs left out."""
    has_corpus = (CORPUS / "saves").is_dir()
    print(f"Python {platform.python_version()} on {platform.machine()}; CPU time, best of {runs}")
    with tempfile.TemporaryDirectory() as folder:
        run = Runner(Path(folder), runs, against)
        for real, size in zip(_REAL_WORLDS, (3e6, 16e6), strict=True) if only in (None, "worlds") else ():
            file = run.scratch / (Path(real).name if has_corpus else "generated.sav")
            if has_corpus:
                shutil.copyfile(CORPUS / "saves" / "files" / real, file)
            else:
                file.write_bytes(generated_world(int(size * scale)))
            title = f"Times as fast as palworld-save-tools, on {file.name} (logarithmic)"
            chart_file.write_text(chart(title, _world(run, file)), encoding="utf-8")
        if only in (None, "jobs") and has_corpus:
            _jobs(run, CORPUS / "saves" / "files" / _REAL_WORLDS[1])
        if only in (None, "others"):
            _others(run, int(100_000 * scale))
        if only in (None, "scaling"):
            _scaling(run, int(16e6 * scale))
        if only in (None, "corpora") and has_corpus:
            _corpora(run)


if __name__ == "__main__":
    main()
