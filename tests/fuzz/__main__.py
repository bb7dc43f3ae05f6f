"""Coverage-guided fuzzing: `python -m tests.fuzz [--seconds N] [TARGET ...]`, after `pip install atheris`.

It goes on past a fault, and keeps the first input for each place that raises one.
"""

import argparse
import importlib
import logging
import pkgutil
import random
import subprocess
import sys
import tempfile
import traceback
from pathlib import Path


def fuzz(name, seconds, folder):
    import atheris

    with atheris.instrument_imports(include=["archives", "structops"], enable_loader_override=False):
        _import_the_parsers()
    import structops as so
    from tests.fuzz.mutations import mutate
    from tests.fuzz.targets import TARGETS

    logging.disable()
    target, inputs, places = TARGETS[name], folder / name, set()
    inputs.mkdir(parents=True, exist_ok=True)
    with so.Heap():
        for number, seed in enumerate(target.seeds()):
            (inputs / f"seed-{number}").write_bytes(seed)

    def attempt(data):
        try:
            target.accepts(data)
        except Exception as error:
            frame = traceback.extract_tb((error.__cause__ or error).__traceback__)[-1]
            if (place := f"{Path(frame.filename).stem}-{frame.lineno}") not in places:
                places.add(place)
                (kept := folder / f"fault-{name}-{place}").write_bytes(data)
                print(f"{kept}: {error!r:.200}", flush=True)

    def mutator(data, most, seed):
        return mutate(data, random.Random(seed))[:most] if seed % 2 else atheris.Mutate(data, most)

    options = f"-max_total_time={seconds} -timeout=5 -rss_limit_mb=1024 -max_len=8192 -print_final_stats=1".split()
    atheris.Setup(
        [name, str(inputs), f"-artifact_prefix={folder}/fault-{name}-", *options], attempt, custom_mutator=mutator
    )
    atheris.Fuzz()


def _import_the_parsers():
    """Many are imported on use, which would be too late for them to be instrumented."""
    skipped = ("__main__", "cli", "testing", "pytest_plugin", "headers", "runtime", "upgrade", "oodle_child")
    packages = ["archives", "structops"]
    for package in packages:
        for module in pkgutil.iter_modules(importlib.import_module(package).__path__, f"{package}."):
            if module.name.rpartition(".")[2] not in skipped:
                importlib.import_module(module.name)
                packages += [module.name] * module.ispkg


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.fuzz", description=__doc__)
    parser.add_argument("targets", nargs="*", help="all of them by default")
    parser.add_argument("--seconds", type=int, default=60, help="for each target")
    parser.add_argument("--folder", type=Path, default=Path(tempfile.gettempdir(), "structops-fuzz"))
    parser.add_argument("--child", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.child:
        return fuzz(options.targets[0], options.seconds, options.folder)
    from tests.fuzz.targets import TARGETS

    if unknown := set(options.targets) - set(TARGETS):
        parser.error(f"no target {', '.join(unknown)}; there are {', '.join(TARGETS)}")
    failed = False
    for name in options.targets or TARGETS:
        # libFuzzer ends its process, so each target has its own.
        command = ["-m", "tests.fuzz", name, "--child", f"--seconds={options.seconds}", f"--folder={options.folder}"]
        done = subprocess.run([sys.executable, *command], capture_output=True, text=True, errors="replace")
        runs = done.stderr.partition("number_of_executed_units:")[2].split()[:1] or ["no"]
        print(f"{name}: {runs[0]} inputs\n{done.stdout}{done.stderr[-3000:] if done.returncode else ''}", end="")
        sys.stdout.flush()
        failed |= bool(done.returncode or done.stdout)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
