"""The structs of assets are registered on first use, so that a command on a save starts sooner."""

import subprocess
import sys

from structops.kinds.structs import NATIVES
from tests.samples import CORPORA

_CHECK = """
import sys
import structops.engine as engine
from structops.kinds.structs import NATIVES

at_first = set(NATIVES.data)
deferred = set(NATIVES) - at_first
assert len(deferred) > 50
print([name for name in deferred if not NATIVES._deferred[0](name) or NATIVES[name].value_class])
"""


def printed(code):
    return subprocess.check_output([sys.executable, "-c", code], text=True).splitlines()[-1]


def test_each_is_noticed_by_its_name_and_has_no_class():
    assert printed(_CHECK) == "[]"
    assert "RawAnimSequenceTrack" in NATIVES


def test_get_imports_only_what_a_small_save_needs():
    arguments = ["get", str(CORPORA / "hero.sav"), "Player.Gold"]
    code = f"import sys, structops.cli as cli; cli.main({arguments}, standalone_mode=False); print(*sys.modules)"
    unwanted = ("structops.engine.sequencer", "structops.tools.query", "structops.packages", "structops.classes")
    assert [name for name in printed(code).split() if name.startswith((*unwanted, "hashlib", "construct"))] == []
