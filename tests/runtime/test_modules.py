import sys

import pytest

import structops as so
from archives.wrappers.base import REGISTERED
from structops import config, runtime
from structops.runtime import LoadingPhase, ModuleError, ModuleManager


@pytest.fixture
def log():
    return []


@pytest.fixture
def module(log):
    def make(name, /, *, fails="", **attributes):
        def step(what):
            def run(self):
                log.append(f"{what} {name}")
                if fails == what:
                    raise KeyError("oops")

            return run

        return type(name, (runtime.Module,), {"startup": step("up"), "shutdown": step("down"), **attributes})

    return make


def test_modules_load_by_phase_after_their_dependencies_and_stop_in_reverse(module, log):
    with ModuleManager(
        module("Late", phase=LoadingPhase.POST_ENGINE_INIT),
        module("Game", dependencies=["tools", module("Unlisted")]),
        module("Tools", phase=LoadingPhase.NONE),
        module("Idle", phase=LoadingPhase.NONE),
        module("Core", phase=LoadingPhase.EARLIEST_POSSIBLE),
    ) as manager:
        manager.load_phase(LoadingPhase.DEFAULT)
        assert log == ["up Core", "up Tools", "up Unlisted", "up Game"]
        manager.load_phase(LoadingPhase.NONE)
        assert manager.load("late") is manager.loaded[-1]
    assert log[4:] == ["up Late", "down Late", "down Game", "down Unlisted", "down Tools", "down Core"]


def test_types_are_imported_then_built_then_configured_and_only_then_does_it_start(tmp_path, monkeypatch):
    (tmp_path / "lazy_types.py").write_text(
        "import structops as so\n"
        "class Tuning(so.Object, path='/Script/Lazy.Tuning', config='Game'):\n"
        "    rate: so.Int32 = so.prop(1, config=True)\n"
        "class Other(so.Struct): ...\n"
    )
    monkeypatch.syspath_prepend(tmp_path)

    class Lazy(runtime.Module):
        types = ["lazy_types"]

        def startup(self):
            types = sys.modules["lazy_types"]
            self.saw = types.Other.__schema__.cdo_if_built is not None, types.Tuning().rate

    with ModuleManager(Lazy, config=config.read_config(b"[/Script/Lazy.Tuning]\nrate=5")) as manager:
        manager.load_phase(LoadingPhase.PRE_DEFAULT)
        assert "lazy_types" not in sys.modules
        assert manager.load(Lazy).saw == (True, 5)
    assert sys.modules.pop("lazy_types").Tuning().rate == 1


def test_a_failure_half_way_undoes_just_what_was_done(module, log):
    class Plain(so.Wrapper, tag="plain"): ...

    manager = ModuleManager(module("A"), module("B"), module("C", fails="up", wrappers=[Plain]), module("D"))
    with pytest.raises(ModuleError, match="the module C cannot be loaded: KeyError: 'oops'") as caught, manager:
        manager.load_phase(LoadingPhase.DEFAULT)
    assert isinstance(caught.value.__cause__, KeyError)
    assert log == ["up A", "up B", "up C", "down B", "down A"]
    assert "plain" not in REGISTERED


def test_a_failing_shutdown_does_not_stop_the_others(module, log):
    manager = ModuleManager(module("A"), module("B", fails="down"), module("C"))
    manager.load_phase(LoadingPhase.DEFAULT)
    with pytest.raises(ModuleError, match="the module B failed to shut down"):
        manager.shutdown()
    assert (log[3:], manager.loaded) == (["down C", "down B", "down A"], [])


def test_a_module_that_another_loads_as_it_starts_outlives_that_one(module, log):
    manager = ModuleManager(module("Outer", startup=lambda self: manager.load("Inner")), module("Inner"))
    with manager:
        manager.load("Outer")
    assert log == ["up Inner", "down Outer", "down Inner"]


@pytest.mark.parametrize(
    ("attributes", "message"),
    [
        ({"dependencies": ["B"]}, "modules depend on each other: A -> B -> A"),
        ({"dependencies": ["Bb"]}, 'there is no module "Bb", which A needs'),
        ({"types": ["no_such_types"]}, "the module A cannot be loaded: ModuleNotFoundError"),
        ({"hints": {"Players.key": "Guid"}}, "hints go by save class"),
        ({"wrappers": [int]}, "is not a subclass of Wrapper"),
        ({"types": "game.types"}, "A.types must be a list or a tuple"),
        ({"phase": "Default"}, "A.phase must be a LoadingPhase"),
        ({"name": "b"}, 'there is a module called "B" already'),
    ],
)
def test_a_bad_module_is_named(module, log, attributes, message):
    with pytest.raises(so.Error, match=message):
        ModuleManager(module("A", **attributes), module("B", dependencies=["A"])).load("A")
    assert log == []
