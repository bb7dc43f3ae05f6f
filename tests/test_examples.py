import contextlib
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from structops import testing

EXAMPLES = Path(__file__).parent.parent / "examples"
ZEROS = "spring=Spring(stiffness=0.0), rotation=Quat(x=0.0, y=0.0, z=0.0, w=0.0)"
PRINTED = {
    "custom_text": [
        '(falloff=((1,2.000000)(3,4.000000)),name="Bow")',
        "Weapon(falloff=Curve(points={1: 2.0, 3: 4.0}), name='Bow')",
    ],
    # These only declare types, which their own tests use.
    "mantling": [],
    "palworld": [],
    "root_motion": ["collected ['/Engine/Transient.Unused'] alive: True False", "collected ['/Engine/Transient.Jump']"],
    "tour": [
        "Delta save:  only {'Health': 0.5} differs from the defaults",
        "Migration:   Hero(hp=50.0, items={}) after: renamed, migrated, defaulted",
        "Round trips: generated heroes survive bytes, JSON, text and the network",
        "Replication: a packet of 12 bytes gives the client Hero(hp=75.0, items={})",
    ],
    "zero_constructor": [f"Contact({ZEROS}, depth=2.5)", f"Contact({ZEROS}, depth=0.0)"],
}


@pytest.mark.parametrize("example", sorted(EXAMPLES.glob("*.py")), ids=lambda path: path.stem)
def test_an_example_prints_what_it_should(example, capsys):
    runpy.run_path(str(example), run_name="__main__")
    assert capsys.readouterr().out.splitlines() == PRINTED[example.stem]


def test_the_custom_text_form_obeys_the_laws():
    testing.check_laws(runpy.run_path(str(EXAMPLES / "custom_text.py"))["Weapon"])


def test_the_weapon_runs_as_three_processes_over_udp():
    def start(script, port):
        command = [sys.executable, "-u", str(EXAMPLES / "weapon" / script), port]
        process = stack.enter_context(
            subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
        )
        stack.callback(process.kill)
        return process

    with contextlib.ExitStack() as stack:
        server = start("server.py", "0")
        port = server.stdout.readline().split()[-1]
        for client in [start("client.py", port) for _ in range(2)]:
            lines = client.communicate(timeout=60)[0].splitlines()
            assert (lines.count("you did 20 damage"), lines[-1]) == (2, "leaving with 0 rounds")
            assert {"a flash at 10, 0, 90", "sparks at 1010, 0, 90"} <= set(lines)
            assert [line for line in lines if "health" in line][-1].endswith("to 20")
        assert server.communicate(timeout=60)[0].splitlines()[-1] == "2 calls were refused"
