"""Building the checkout both ways, and running each side's measurements in turn."""

import json
import os
import resource
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parent.parent


class Runner:
    def __init__(self, scratch: Path, runs: int) -> None:
        self.scratch = scratch
        self.builds = ["pure", "compiled"]
        self._runs = runs
        shutil.copytree(ROOT / "benchmarks", scratch / "benchmarks")
        for build, flag in zip(self.builds, "01", strict=True):
            source = shutil.copytree(ROOT, scratch / f"{build}-source", ignore=shutil.ignore_patterns(".*", "build"))
            command = [
                sys.executable,
                "-m",
                "pip",
                "install",
                "-q",
                "--no-deps",
                "--target",
                str(scratch / build),
                str(source),
            ]
            subprocess.run(command, env=os.environ | {"STRUCTOPS_COMPILE": flag}, check=build == "pure")
        self.builds = [build for build in self.builds if (scratch / build).exists()]

    def compare(self, name: str, given: object, *others: str, memory: bool = False) -> dict[str, dict[str, Any]]:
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

    def commands(self, arguments: dict[str, list[str]], more_runs: int = 0) -> dict[str, dict[str, Any]]:
        """As `compare`, for whole commands."""
        best = dict.fromkeys(arguments, float("inf"))
        for _ in range(self._runs + more_runs):
            for side, command in arguments.items():
                before = _children_seconds()
                self._run(side, *command)
                best[side] = min(best[side], _children_seconds() - before)
        return {side: {"seconds": seconds} for side, seconds in best.items()}

    def _run(self, side: str, *arguments: str) -> str:
        environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
        environment["PYTHONPATH"] = str(self.scratch / (side if side in self.builds else "pure"))
        command = [sys.executable, *arguments]
        return subprocess.run(
            command, env=environment, cwd=self.scratch, check=True, stdout=subprocess.PIPE, text=True
        ).stdout


def _children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
