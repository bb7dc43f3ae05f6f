import runpy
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
    "root_motion": ["collected ['/Engine/Transient.Unused'] alive: True False", "collected ['/Engine/Transient.Jump']"],
    "zero_constructor": [f"Contact({ZEROS}, depth=2.5)", f"Contact({ZEROS}, depth=0.0)"],
}


@pytest.mark.parametrize("example", sorted(EXAMPLES.glob("*.py")), ids=lambda path: path.stem)
def test_an_example_prints_what_it_should(example, capsys):
    runpy.run_path(str(example), run_name="__main__")
    assert capsys.readouterr().out.splitlines() == PRINTED[example.stem]


def test_the_custom_text_form_obeys_the_laws():
    testing.check_laws(runpy.run_path(str(EXAMPLES / "custom_text.py"))["Weapon"])
