"""Coverage-guided fuzzing: `python -m tests.fuzz [--seconds N] [TARGET ...]`, after `pip install atheris`.

It goes on past a fault, and keeps the first input for each place that raises one.
"""

import argparse
import importlib
import logging
import multiprocessing
import os
import pkgutil
import random
import sys
import tempfile
import traceback
from pathlib import Path

import atheris


def fuzz(name, seconds, folder):
    import structops as so
    from tests.fuzz.mutations import mutate
    from tests.fuzz.targets import TARGETS

    logging.disable()
    os.dup2(os.open(folder / f"{name}.log", os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o644), 2)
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
                (kept := folder / f"fault-{name}.{place}").write_bytes(data)
                print(f"{kept}: {error!r:.200}", flush=True)

    def mutator(data, most, seed):
        return mutate(data, random.Random(seed))[:most] if seed % 2 else atheris.Mutate(data, most)

    options = f"-max_total_time={seconds} -timeout=5 -rss_limit_mb=1024 -max_len=8192 -print_final_stats=1".split()
    atheris.Setup(
        [name, str(inputs), f"-artifact_prefix={folder}/fault-{name}.", *options], attempt, custom_mutator=mutator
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
    options = parser.parse_args()
    with atheris.instrument_imports(include=["archives", "structops"], enable_loader_override=False):
        _import_the_parsers()
    from tests.fuzz.targets import TARGETS

    if unknown := set(options.targets) - set(TARGETS):
        parser.error(f"no target {', '.join(unknown)}; there are {', '.join(TARGETS)}")
    options.folder.mkdir(parents=True, exist_ok=True)
    failed = False
    for name in options.targets or TARGETS:
        for old in options.folder.glob(f"fault-{name}.*"):
            old.unlink()
        # libFuzzer ends its process, so each target has its own.
        child = multiprocessing.get_context("fork").Process(target=fuzz, args=(name, options.seconds, options.folder))
        child.start()
        child.join()
        log = (options.folder / f"{name}.log").read_text(errors="replace")
        runs = log.partition("number_of_executed_units:")[2].split()[:1] or ["no"]
        print(f"{name}: {runs[0]} inputs", *[log[-3000:]] * bool(child.exitcode), sep="\n", flush=True)
        failed |= bool(child.exitcode) or any(options.folder.glob(f"fault-{name}.*"))
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
