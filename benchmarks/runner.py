"""Building the checkout both ways, and perhaps another commit, and running each side's measurements in turn."""

import io
import json
import os
import resource
import shutil
import subprocess
import sys
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parent.parent
CORPUS = Path(os.environ.get("STRUCTOPS_CORPUS", ROOT.parent / "shared" / "corpus")).absolute()
Results = dict[str, dict[str, Any]]


class Runner:
    def __init__(self, scratch: Path, runs: int, against: str | None = None) -> None:
        self.scratch = scratch
        self._runs = runs
        # The side that is another commit, compiled.
        self.against = against and _git("rev-parse", "--short", f"{against}^{{commit}}").decode().strip()
        shutil.copytree(ROOT / "benchmarks", scratch / "benchmarks")
        for build, flag in (("pure", "0"), ("compiled", "1")):
            shutil.copytree(ROOT, scratch / f"{build}-source", ignore=shutil.ignore_patterns(".*", "build"))
            self._install(build, flag, check=build == "pure")
        if self.against:
            with zipfile.ZipFile(io.BytesIO(_git("archive", "--format=zip", self.against))) as archive:
                archive.extractall(scratch / f"{self.against}-source")
            self._install(self.against, "1", check=True)
        self.builds = [build for build in ("pure", "compiled", self.against) if build and (scratch / build).exists()]

    def _install(self, build: str, compile_flag: str, *, check: bool) -> None:
        command = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", build, f"./{build}-source"]
        subprocess.run(command, env=os.environ | {"STRUCTOPS_COMPILE": compile_flag}, cwd=self.scratch, check=check)

    def compare(self, name: str, given: object, *others: str, memory: bool = False) -> Results:
        """Each side's best run. The sides take turns, so that a busy moment falls on all of them."""
        results: dict[str, list[dict[str, Any]]] = {side: [] for side in (*others, *self.builds)}
        for _ in range(1 if memory else self._runs):
            for side in results:
                output = self._run(side, "-m", "benchmarks.case", name, side, str(given), *["memory"] * memory)
                results[side].append(json.loads(output.splitlines()[-1]))
        evidence = {json.dumps(run["evidence"]) for runs in results.values() for run in runs} - {"null"}
        if len(evidence) != 1:
            raise SystemExit(f"{name}: the sides have not done the same work: {evidence}")
        return {side: min(runs, key=lambda run: run["seconds"]) for side, runs in results.items()}

    def commands(
        self,
        arguments: dict[str, list[str]],
        more_runs: int = 0,
        *,
        prepare: Callable[[str], None] = lambda side: None,
        status: int = 0,
    ) -> Results:
        """As `compare`, for whole commands that exit with this status. `prepare` goes before each run, untimed."""
        results: Results = {side: {"seconds": float("inf")} for side in arguments}
        for _ in range(self._runs + more_runs):
            for side, command in arguments.items():
                prepare(side)
                before = _children_seconds()
                output = self._run(side, *command, status=status)
                seconds = min(results[side]["seconds"], _children_seconds() - before)
                results[side] = {"seconds": seconds, "output": output}
        return results

    def has_verb(self, side: str, verb: str) -> bool:
        return not self._process(side, "-m", "structops", verb, "--help").returncode

    def _run(self, side: str, *arguments: str, status: int = 0) -> str:
        done = self._process(side, *arguments)
        if done.returncode != status:
            raise SystemExit(f"{side}: {' '.join(arguments)} exited with {done.returncode}\n{done.stderr}")
        return done.stdout

    def _process(self, side: str, *arguments: str) -> subprocess.CompletedProcess[str]:
        environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
        environment["PYTHONPATH"] = str(self.scratch / (side if side in self.builds else "pure"))
        command = [sys.executable, *arguments]
        return subprocess.run(command, env=environment, cwd=self.scratch, capture_output=True, encoding="utf-8")


def _git(*arguments: str) -> bytes:
    return subprocess.run(["git", *arguments], cwd=ROOT, check=True, stdout=subprocess.PIPE).stdout


def _children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
