import itertools
import sys
import types

from tests.samples import CORPORA

EXAMPLE = CORPORA.parent / "examples" / "migration"
_serials = itertools.count()


def module_from(source):
    module = types.ModuleType(f"generated_{next(_serials)}")
    sys.modules[module.__name__] = module
    exec(compile(source, module.__name__, "exec"), vars(module))
    return module


def game(version):
    return module_from((EXAMPLE / f"game_v{version}.py").read_text(encoding="utf-8"))
