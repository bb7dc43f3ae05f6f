import gc
import io
import weakref

import pytest

import structops as so
from structops import Int32, Name, Trait, prop
from tests.graph_sample import Node, village
from tests.samples import CORPORA


@pytest.fixture(autouse=True)
def heap():
    with so.Heap() as heap:
        yield heap


def path(obj):
    return so.identity_of(obj).path


def graph_bytes(root):
    file = io.BytesIO()
    so.save_graph(root, file)
    return file.getvalue()


def test_names_outers_and_paths():
    package = so.new_object(so.Package, "/Game/Maps/Town")
    world = so.new_object(Node, "Town", outer=package)
    door = so.new_object(Node, outer=so.new_object(Node, "Level", outer=world))
    loose = Node()
    assert (path(world), path(door).rpartition("_")[0]) == ("/Game/Maps/Town.Town", "/Game/Maps/Town.Town:Level.Node")
    assert path(loose).startswith("/Engine/Transient.Node_")
    for obj in (package, world, door, loose, so.default_of(Node)):
        assert so.find_object(path(obj)) is obj
    assert path(so.default_of(Node)) == "/Script/Sample.Default__Node"
    assert so.find_object("/game/maps/town.TOWN") is world
    assert so.find_object("/Game/Maps/Town.Missing") is so.find_object("nonsense") is None
    with pytest.raises(so.SchemaError, match=r"already an object /Game/Maps/Town.Town"):
        so.new_object(Node, "town", outer=package)
    with pytest.raises(so.SchemaError, match=r"cannot be an object's name"):
        so.new_object(Node, "a.b")


def test_heaps_do_not_see_each_other(heap):
    outside = so.new_object(Node, "Outside")
    with so.Heap() as other:
        assert (so.find_object(path(outside)), other.collect()) == (None, [])
    assert heap.objects() == [outside]


def test_a_save_stores_a_reference_as_its_path():
    friend, file = so.new_object(Node, "Friend"), io.BytesIO()
    so.save_game(Node(next=friend, watching=so.Weak(friend)), file)
    assert so.read_save(file.getvalue()) == {"next": path(friend), "watching": path(friend)}
    assert so.load_game(Node, file.getvalue()).next is friend
    with so.Heap():
        loaded, again = so.load_game(Node, file.getvalue()), io.BytesIO()
        so.save_game(loaded, again)
    assert (loaded.next, loaded.watching.get()) == (so.External("/Engine/Transient.Friend"), None)
    assert again.getvalue() == file.getvalue()


def test_references_compare_copy_and_print_as_references():
    friend = so.new_object(Node, "Friend")
    node = Node(next=friend)
    assert so.copy(node).next is friend
    assert not so.identical(node, Node(next=so.copy(friend)))
    assert "next=</Engine/Transient.Friend>" in repr(node)
    assert so.export_text(node) == "(next=\"/Script/Sample.Node'/Engine/Transient.Friend'\")"
    assert so.import_text(Node, so.export_text(node)).next is friend


def test_every_strong_reference_keeps_its_object(heap):
    class Pocket(so.Struct, frozen=True):
        held: Node | None = None

    class Keeper(so.Object):
        direct: Node | None = None
        listed: list[Node] = []
        by_name: dict[Name, Pocket] = {}
        as_key: dict[Node, Int32] = {}
        in_set: set[Pocket] = set()
        maybe: Pocket | None = None
        fixed: list[Node | None] = prop(dim=1)
        boxed: so.InstancedStruct = prop()
        cached: so.Object | None = prop(None, transient=True)

    keeper = so.new_object(Keeper, outer=Node(), archetype=Keeper())
    keeper.direct, keeper.listed, keeper.as_key, keeper.fixed, keeper.cached = (
        Node(),
        [Node()],
        {Node(): 1},
        [Node()],
        Node(),
    )
    keeper.by_name, keeper.in_set, keeper.maybe = {"a": Pocket(held=Node())}, {Pocket(held=Node())}, Pocket(held=Node())
    keeper.boxed = so.InstancedStruct("/Script/Game.Pocket", Pocket(held=Node()))
    heap.add_root(keeper)
    assert (heap.collect(), len(heap.objects())) == ([], 12)
    heap.remove_root(keeper)
    assert (len(heap.collect()), heap.objects()) == (12, [])


def test_a_weak_reference_is_cleared(heap):
    target = so.new_object(Node, "Target")
    root = heap.add_root(Node(watching=so.Weak(target)))
    assert root.watching.get() is target
    assert heap.collect() == ["/Engine/Transient.Target"]
    assert (root.watching.get(), so.find_object("/Engine/Transient.Target"), so.export_text(root)) == (None, None, "()")
    with pytest.raises(so.SchemaError, match=r"has been collected"):
        heap.add_root(target)


def test_a_cycle_is_freed_without_pythons_collector(heap):
    gc.disable()
    try:
        first = Node()
        first.next = Node(next=first)
        probe = weakref.ref(first)
        del first
        assert probe() is not None
        assert len(heap.collect()) == 2
        assert probe() is None
    finally:
        gc.enable()


def test_no_chain_is_too_long(heap):
    class Nest(so.Struct):
        inner: "list[Nest]" = []
        held: Node | None = None

    class Deep(so.Object):
        nest: Nest = prop()

    head = None
    for _ in range(5000):
        head = Node(next=head)
    nest = Nest(held=head)
    for _ in range(5000):
        nest = Nest(inner=[nest])
    heap.add_root(Deep(nest=nest))
    assert heap.collect() == []
    with so.Heap() as other:
        loaded = so.load_graph(Node, graph_bytes(head))
        assert (len(other.objects()), loaded.next.next is not None) == (5000, True)


def check_village(mayor):
    smith, baker = mayor.children
    assert (path(mayor), path(smith)) == ("/Game/Village.Mayor", "/Game/Village.Mayor:Smith")
    assert (smith.next, baker.next, mayor.next) == (baker, mayor, so.External("/Game/Assets/Hat.Hat"))
    assert (smith.watching.get(), baker.watching.get()) == (mayor, None)
    assert (so.identity_of(baker).archetype, baker.value) == (smith, 7)


def test_a_graph_keeps_shared_references_and_cycles():
    data = graph_bytes(village())
    assert data == (CORPORA / "graph-v1" / "village.graph").read_bytes()
    with so.Heap():
        loaded = so.load_graph(Node, CORPORA / "graph-v1" / "village.graph")
        check_village(loaded)


def test_a_graph_loads_beside_its_original():
    mayor = village()
    again = so.load_graph(Node, graph_bytes(mayor))
    assert (path(again), path(again.children[0])) == ("/Game/Village.Mayor_0", "/Game/Village.Mayor_0:Smith")
    assert again.children[1].next is again


def test_a_graph_has_the_objects_that_a_serializer_writes():
    class Link(so.Struct, traits=Trait.SERIALIZER):
        target: Node | None = None

        def serialize(self, ar):
            self.target = so.serialize(ar, self.target, Node | None)

    class Start(so.Object):
        link: Link = prop()

    data = graph_bytes(Start(link=Link(target=Node(value=3))))
    with so.Heap():
        assert so.load_graph(Start, data).link.target.value == 3


def test_a_bad_graph_is_our_error():
    data = graph_bytes(village())
    with pytest.raises(so.DecodeError, match=r'no declared class has the path "/Script/Sample.Nope"'):
        so.load_graph(Node, data.replace(b"Sample.Node", b"Sample.Nope"))
    with pytest.raises(so.DecodeError, match=r"format version is 2"):
        so.load_graph(Node, data[:8] + b"\2" + data[9:])
    with pytest.raises(so.DecodeError, match=r"a structops object graph"):
        so.read_save(data)
    for size in range(len(data)):
        with pytest.raises(so.DecodeError), so.Heap():
            so.load_graph(Node, data[:size])
    for offset in range(len(data)):
        with so.Heap():
            try:
                assert isinstance(
                    so.load_graph(Node, data[:offset] + bytes([data[offset] ^ 1]) + data[offset + 1 :]), Node
                )
            except so.DecodeError:
                continue


def test_an_object_keeps_the_subobjects_that_its_constructor_made():
    class Owner(so.Object):
        part: Node | None = None

        def __post_init__(self):
            self.part = so.new_object(Node, "Part", outer=self)

    owner = so.new_object(Owner)
    assert so.identity_of(owner.part).outer is owner


def test_a_default_keeps_its_object_before_any_instance_exists(heap):
    class Holder(so.Object):
        held: Node | None = Node()

    assert heap.collect() == []


def test_an_undeclared_reference_from_a_graph_is_not_saved_with_its_old_number():
    class Partial(so.Object, path="/Script/Sample.Node"):
        value: Int32 = 0

    loaded = so.load_graph(Partial, graph_bytes(Node(value=1, next=Node())))
    with pytest.raises(so.EncodeError, match="next: this undeclared property may refer to objects"):
        graph_bytes(loaded)
    so.save_graph(loaded, io.BytesIO(), canonical=True)
