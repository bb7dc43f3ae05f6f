"""A large decode holds back the garbage collector, and leaves it as it found it."""

import gc
import threading

import pytest

import structops as so
from structops.core.tags.collector import hold_collector, release_collector
from tests.gvas import UE56, struct_of, tagged

LARGE = UE56.save(UE56.array("All", struct_of("Item"), *[tagged(UE56.int("Count", 1))] * 8000))


@pytest.fixture(autouse=True)
def _restoring():
    thresholds, was_enabled = gc.get_threshold(), gc.isenabled()
    gc.set_threshold(500, 9, 8)
    gc.enable()
    yield
    gc.set_threshold(*thresholds)
    (gc.enable if was_enabled else gc.disable)()


def collections_in(work):
    seen = []
    gc.callbacks.append(lambda phase, info: seen.append(phase))
    try:
        work()
    finally:
        gc.callbacks.pop()
    return seen.count("start")


def test_it_collects_once_for_the_whole_tree():
    so.read_save(LARGE)
    assert 1 <= collections_in(lambda: so.read_save(LARGE, lazy=False)) <= 3
    assert (gc.isenabled(), gc.get_threshold()) == (True, (500, 9, 8))


@pytest.mark.parametrize("turn_off", [gc.disable, lambda: gc.set_threshold(0)], ids=["disabled", "zero"])
def test_a_collector_that_is_off_stays_off(turn_off):
    turn_off()
    before = gc.isenabled(), gc.get_threshold()
    assert collections_in(lambda: so.read_save(LARGE, lazy=False)) == 0
    assert (gc.isenabled(), gc.get_threshold()) == before


def test_it_is_released_after_an_error():
    with pytest.raises(so.DecodeError):
        so.read_save(LARGE[:-20], lazy=False)
    assert gc.get_threshold() == (500, 9, 8)


def test_what_another_thread_sets_in_the_meantime_stays():
    threshold = hold_collector()
    gc.set_threshold(123)
    gc.disable()
    release_collector(threshold)
    assert (gc.isenabled(), gc.get_threshold()) == (False, (123, 9, 8))


def test_decodes_may_overlap():
    threads = [threading.Thread(target=so.read_save, args=(LARGE, False)) for _ in range(6)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert (gc.isenabled(), gc.get_threshold()) == (True, (500, 9, 8))
