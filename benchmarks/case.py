"""One measurement, in a process of its own so that every cache is cold: `case MODULE.FUNCTION SIDE INPUT [memory]`."""

import gc
import importlib
import json
import sys
import time
import tracemalloc
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple


class Case(NamedTuple):
    work: Callable[[], Any]
    # Of the result, to show that the sides have done the same.
    evidence: Callable[[Any], object]


def main(name: str, side: str, given: str, memory: str = "") -> None:
    module, _, function = name.partition(".")
    prepare = getattr(importlib.import_module(f"benchmarks.{module}"), function)
    case = prepare(side, int(given) if given.isdecimal() else Path(given))
    gc.collect()
    assert gc.isenabled()
    if memory:
        tracemalloc.start()
    start = time.process_time()
    result = case.work()
    seconds = time.process_time() - start
    kept, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    print(json.dumps({"seconds": seconds, "kept": kept, "peak": peak, "evidence": case.evidence(result)}))


if __name__ == "__main__":
    main(*sys.argv[1:])
