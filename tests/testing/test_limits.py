"""Lengths, refusals, tolerances and warnings."""

import pytest
from hypothesis import given, settings, strategies as st

import structops as so
from structops import Float, Int32, Name, net, prop, testing
from tests.slow import slow
from tests.testing.planted import PLANTED, counted, declare, through

pytestmark = pytest.mark.usefixtures("few_examples")


@pytest.fixture
def few_examples():
    settings.register_profile("few", settings(), max_examples=8)
    settings.load_profile("few")
    yield
    settings.load_profile("seeded")


def byte_counted(field):
    def serialize(self, ar):
        self.items = counted(ar, ar.u8, self.items, ar.u8)

    return declare(serialize, items=(list[so.UInt8], field))


def test_a_stated_maximum_is_tried_and_not_passed():
    testing.check_laws(byte_counted(prop(max_length=255)))
    with pytest.raises(testing.LawBroken, match="at a length of 256"):
        testing.check_laws(byte_counted(prop(max_length=256)))
    with pytest.raises(so.SchemaError, match="max_length must be a whole number"):
        prop(max_length=-1)


@given(testing.instances(declare(text=(str, prop(max_length=2)), pairs=(dict[Int32, bool], prop(max_length=1)))))
def test_generated_values_keep_to_the_maximum(value):
    assert len(value.text) <= 2
    assert len(value.pairs) <= 1


def test_a_strategy_replaces_the_edges():
    cls = byte_counted(prop())
    testing.register_strategy(cls, items=st.lists(st.integers(0, 9), max_size=9))
    testing.check_laws(cls)


@pytest.mark.parametrize("kept", [8, 100, 5000])
def test_a_failure_gives_the_smallest_length(kept):
    with pytest.raises(testing.LawBroken, match=rf"at a length of {kept + 1},.*prop\(max_length={kept}\)"):
        testing.check_laws(through(lambda text: text[:kept]))


def refusing(name, field, *, only_loading=False):
    def hook(self, ar):
        self.text = ar.string(self.text)
        if len(self.text) > 16 and (ar.loading or not only_loading):
            raise ValueError("the text is too long")

    hook.__name__ = name
    return declare(hook, text=(str, field))


@pytest.mark.parametrize("hook", ["serialize", "net_serialize"])
def test_a_hook_may_refuse_to_save_a_long_value(hook):
    testing.check_laws(refusing(hook, prop()))
    for cls in (refusing(hook, prop(max_length=20)), refusing(hook, prop(), only_loading=True)):
        with pytest.raises(testing.LawBroken, match=r"at a length of 17, .*too long"):
            testing.check_laws(cls)


def test_a_bounded_count_states_its_limit():
    def net_serialize(self, ar):
        self.items = counted(ar, lambda count: ar.bounded_int(9, count), self.items, ar.u8)

    testing.check_laws(declare(net_serialize, items=list[so.UInt8]), exact_net=True)


KINDS = [Name, str, so.Text, so.Guid, so.Rotator, so.Quat, so.Transform, so.DateTime, so.SoftObjectPtr, bytes]
KINDS += [net.VectorNetQuantize100, net.VectorNetQuantizeNormal, net.RepMovement, net.HitResult, so.InstancedStruct]
KINDS += [so.GameplayTagContainer, so.GameplayTag, list[Name], set[Name], set[Float], dict[so.IntPoint, str]]
KINDS += [list[bool], dict[so.Guid, declare(n=Int32)], set[so.UInt8], so.Object | None, list[so.Rotator]]


@pytest.mark.parametrize("annotation", [Name, so.Quat, *map(slow, KINDS)], ids=str)
def test_the_formats_own_limits_and_rounding_are_no_failure(annotation):
    def serialize(self, ar):
        self.value = so.serialize(ar, self.value, annotation)

    def net_serialize(self, ar):
        serialize(self, ar)

    testing.check_laws(declare(serialize, net_serialize, value=annotation), exact_net=True)


@pytest.mark.parametrize(
    ("name", "message"),
    [("mask_too_narrow", "S.d never arrives: 1 arrived as 0"), ("negatives_not_sent", "S.delta: -1 arrived as 0")],
)
def test_without_exact_net_a_loss_is_a_warning(name, message):
    with pytest.warns(testing.NetLossWarning, match=message) as caught:
        testing.check_laws(PLANTED[name][0](bug=True))
    assert len(caught) == 1


def test_a_float_may_be_rounded_but_not_left_out():
    def net_serialize(self, ar):
        self.sent = net.fixed_float(ar, self.sent)

    with pytest.warns(testing.NetLossWarning, match="S.unsent never arrives") as caught:
        testing.check_laws(declare(net_serialize, sent=Float, unsent=Float, local=(Float, prop(not_replicated=True))))
    assert len(caught) == 1


Speed = PLANTED["rounded_too_coarsely"][0](bug=True)


class Car(so.Struct):
    wheels: dict[Name, Speed] = {}
    label: str = ""


@pytest.mark.parametrize("name", ["wheels.speed", "S.speed", "wheels", "Car.wheels.speed"])
def test_a_tolerance_reaches_a_nested_field(name):
    car = Car(wheels={"front": Speed(speed=1.26), "rear": Speed(speed=-4.0)})
    testing.assert_roundtrip(car, exact_net=True, tolerance={name: (0, 9, 0.05)})
    with pytest.raises(testing.LawBroken, match=r'Car.wheels\["front"\].speed: 1.26 arrived as 1.3, more than 0.03'):
        testing.assert_roundtrip(car, exact_net=True, tolerance={name: (0, 9, 0.03)})


@pytest.mark.parametrize(
    ("tolerance", "message"),
    [
        ({"wheels.sped": 1}, 'no field "wheels.sped".*did you mean "wheels.speed"'),
        ({"label": 1}, "holds no numbers"),
        ({"wheels": (2, 1)}, "must be a precision"),
        ({"wheels": "1"}, "must be a precision"),
    ],
)
def test_a_wrong_tolerance_is_an_error(tolerance, message):
    with pytest.raises(so.SchemaError, match=message):
        testing.check_laws(Car, tolerance=tolerance)


def test_a_wide_struct_still_meets_each_power_of_two():
    def serialize(self, ar):
        for name, number in list(vars(self).items()):
            stored = ar.i32(0 if (name, number) == ("f7", 2**21) else number)
            setattr(self, name, stored if ar.loading else number)

    with pytest.raises(testing.LawBroken, match=r"S\.f7: 2097152 came back as 0"):
        testing.check_laws(declare(serialize, **{f"f{number}": Int32 for number in range(9)}))
