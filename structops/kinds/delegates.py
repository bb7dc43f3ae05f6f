"""Delegates: a function to call on an object, or a list of them."""

from structops.core.catalog import PropertySite
from structops.core.record import Record, RecordKind
from structops.core.type_name import TypeName
from structops.kinds.arrays import ListKind


class Delegate(Record):
    """A bound function: the path of its object, and its name."""

    object: str = "None"
    function: str = "None"


class DelegateKind(RecordKind[Delegate], tag="DelegateProperty"):
    def __init__(self, type_name: TypeName, site: PropertySite) -> None:
        fields = {"object": site.plain("ObjectProperty"), "function": site.plain("NameProperty")}
        super().__init__(type_name, site, Delegate, fields)

    def to_short_text(self, value: Delegate) -> str:
        return f"{value.object or 'None'}.{value.function}"

    def from_short_text(self, text: str) -> Delegate:
        path, _, function = text.rpartition(".")
        return Delegate(path or "None", function or "None")


class MulticastDelegateKind(
    ListKind, tag=("MulticastInlineDelegateProperty", "MulticastSparseDelegateProperty", "MulticastDelegateProperty")
):
    def __init__(self, type_name: TypeName, site: PropertySite) -> None:
        super().__init__(type_name, site, site.plain("DelegateProperty"))
