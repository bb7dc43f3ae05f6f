"""Lazy reads against eager ones: `python -m tests.fuzz.laziness` makes the same random edits to both, in real saves."""

import random
import sys

import structops as so
from structops.core.paths import parse_path
from tests.corpus import MANIFEST, real_save


def _some_node(root, chance):
    """By a walk from the top, so that each level is as likely as the next to be where it ends."""
    node = root
    while (children := list((node.embedded() or node).children() or ())) and (node is root or chance.random() < 0.85):
        node = chance.choice(children)
    return node


def _outcome(save, verb, *arguments):
    try:
        getattr(save, verb)(*arguments)
    except so.Error as error:
        return error.cause
    return None


def compare(data, chance, edits):
    """The paths come from the eager save, so that the lazy one decodes no more than each edit needs."""
    eager, lazy = so.read_save(data, lazy=False), so.read_save(data)
    for _ in range(edits):
        node = _some_node(eager._node(), chance)
        if not node.path:
            break
        value = node.value
        assert lazy._node().find(parse_path(node.path)).kind.type.name == node.kind.type.name, node.path
        if type(value) in (bool, int, float, str) and chance.random() < 0.8:
            edit = "set_at", node.path, not value if type(value) is bool else value + type(value)(1)
        elif type(value) is list and value and chance.random() < 0.7:
            edit = "add_at", f"{node.path}[0]", chance.choice(value)
        else:
            edit = "remove_at", node.path
        assert _outcome(lazy, *edit) == _outcome(eager, *edit), edit[:2]
        assert lazy.payload() == eager.payload(), edit[:2]
    assert lazy._node().to_json() == eager._node().to_json()
    assert lazy.payload() == eager.payload()


if __name__ == "__main__":
    if not MANIFEST:
        sys.exit("the corpus of real files is absent; set STRUCTOPS_CORPUS")
    for name in MANIFEST:
        print(name, file=sys.stderr)
        compare(real_save(name).read_bytes(), random.Random(name), 12)
    print(f"{len(MANIFEST)} saves agree")
