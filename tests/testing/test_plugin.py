import subprocess
import sys

GAME = """
import structops as so

class Good(so.Struct):
    n: so.Int32 = 0

class Bad(so.Struct, traits=so.Trait.SERIALIZER):
    n: so.Int32 = 0
    def serialize(self, ar):
        ar.i32(self.n)
"""


def run_pytest(folder, *arguments):
    (folder / "game.py").write_text(GAME)
    command = [sys.executable, "-m", "pytest", "-q", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)


def test_one_option_tests_every_type_in_a_module(tmp_path):
    output = run_pytest(tmp_path, "--structops-laws", "game").stdout
    assert "1 failed, 1 passed" in output
    assert "Bad.n: 1 came back as 0" in output
    assert "Bad(n=1)" in output


def test_one_line_in_a_test_file_or_the_configuration_does_too(tmp_path):
    (tmp_path / "test_game.py").write_text("from structops import testing\ntest_laws = testing.laws_for('game')\n")
    (tmp_path / "pytest.ini").write_text("[pytest]\nstructops_laws = game\n")
    assert "2 passed, 2 deselected" in run_pytest(tmp_path, "-k", "Good").stdout


def test_a_module_with_nothing_to_test_is_an_error(tmp_path):
    assert "declares no Struct or Object" in run_pytest(tmp_path, "--structops-laws", "json").stderr


def test_the_net_can_be_held_to_what_was_sent(tmp_path):
    (tmp_path / "shots.py").write_text(
        "import structops as so\n"
        "class Shot(so.Struct, traits=so.Trait.NET_SERIALIZER):\n"
        "    level: so.UInt8 = 0\n"
        "    def net_serialize(self, ar):\n"
        "        self.level = ar.bits(4, self.level & 15)\n"
    )
    (tmp_path / "test_shots.py").write_text(
        "from structops import testing\n"
        "test_laws = testing.laws_for('shots', exact_net=True, tolerance={'Shot.level': (0, 17)})\n"
    )
    (tmp_path / "pytest.ini").write_text("[pytest]\nstructops_laws = shots\nstructops_exact_net = true\n")
    output = run_pytest(tmp_path, "--structops-tolerance", "level=0,16").stdout
    assert "net: Shot.level: 16 arrived as 0" in output
    assert "net: Shot.level: 17 arrived as 1" in output
