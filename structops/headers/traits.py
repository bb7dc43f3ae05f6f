"""A struct's traits, from its TStructOpsTypeTraits and its specifiers."""

from pathlib import PurePath

from structops.headers.constants import Unknown, number
from structops.headers.layout import Layouts
from structops.headers.model import Class, Traits
from structops.headers.scope import Scope
from structops.tools.schema.python_source import attribute_name
from structops.traits.flags import OWN_EQUALITY, Trait
from structops.traits.hooks import HOOKS

# About C++'s own construction and destruction, which leave no mark on any file.
_NO_EFFECT = ("WithNoInitConstructor", "WithNoDestructor", "WithPureVirtual")


def traits_of(declared: Class, scope: Scope, layouts: Layouts) -> tuple[Trait, str | None]:
    """The flags, and if any of them needs a hook, where the C++ is."""
    if declared.is_object:
        return Trait.NONE, None
    traits = Trait(
        sum(flag.value for flag in (Trait.ATOMIC, Trait.IMMUTABLE) if declared.specifiers.take(flag.name or ""))
    )
    own = scope.found.traits.get(declared.name)
    if own is None:
        return traits, None

    def note(message: str) -> None:
        scope.found.note(own.place, f"{declared.name}{message}")

    for word, source in _flags(own, scope).items():
        flag = Trait.__members__.get(attribute_name(word.removeprefix("With")).upper())
        try:
            is_on = number(scope.constant(word, source.place))
        except Unknown:
            note(f"'s {word} is not a known constant; left out")
            continue
        if is_on and flag:
            traits |= flag
        elif is_on and word not in _NO_EFFECT:
            note(f"'s {word} has no counterpart; left out")
    if OWN_EQUALITY in traits:
        traits &= ~Trait.IDENTICAL_VIA_EQUALITY
        note(" has two kinds of equality; WithIdenticalViaEquality is left out")
    if Trait.NET_SHARED_SERIALIZATION in traits and (Trait.NET_SERIALIZER not in traits or _refers(declared, layouts)):
        traits &= ~Trait.NET_SHARED_SERIALIZATION
        note("'s WithNetSharedSerialization needs a net serializer, and no references to objects; left out")
    hooks = {name: hook for name, hook in HOOKS.items() if traits & hook.traits}
    for name, hook in hooks.items():
        words = " and ".join("With" + str(flag.name).title().replace("_", "") for flag in traits & hook.traits)
        meanwhile = "it fails when used" if hook.is_format else "the struct does without"
        note(f" has {words}: port {name} from C++; until then {meanwhile}")
    return traits, f"{PurePath(own.place.file).name}:{own.place.line}" if hooks else None


def _flags(own: Traits, scope: Scope) -> dict[str, Traits]:
    """Each constant, and the specialization that sets it: this one, or one that it extends."""
    lineage = [own]
    while (base := scope.found.traits.get(lineage[-1].base or "")) and base not in lineage:
        lineage.append(base)
    return {word: one for one in reversed(lineage) for word in one.flags}


def _refers(declared: Class, layouts: Layouts) -> bool:
    pending = [declared]
    for struct in pending:
        for part in (part for field in layouts[struct].all_fields.values() for part in field.type.walk()):
            if part.form == "reference" or part.of in ("ObjectProperty", "FDataTableRowHandle"):
                return True
            pending += [part.of] if part.form == "struct" and part.of not in pending else []
    return False
