"""The objects in corpora/graph-v1/village.graph."""

import structops as so


class Node(so.Object, path="/Script/Sample.Node"):
    value: so.Int32 = 0
    next: "Node | None" = None
    children: "list[Node]" = []
    watching: "so.Weak[Node]" = so.Weak()


def village():
    mayor = so.new_object(Node, "Mayor", outer=so.new_object(so.Package, "/Game/Village"))
    smith = so.new_object(Node, "Smith", outer=mayor)
    smith.value = 7
    baker = so.new_object(Node, "Baker", outer=mayor, archetype=smith)
    mayor.children, mayor.next, smith.next, baker.next = (
        [smith, baker],
        so.External("/Game/Assets/Hat.Hat"),
        baker,
        mayor,
    )
    mayor.stranger = so.new_object(Node, "Stranger")  # Alive, but no saved reference holds it.
    smith.watching, baker.watching = so.Weak(mayor), so.Weak(mayor.stranger)
    return mayor
