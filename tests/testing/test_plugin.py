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
