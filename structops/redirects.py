"""CoreRedirects: old names of classes, structs, enums, properties, objects and packages, and their new ones."""

import re
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple, Self

from archives.errors import SchemaError, quote, suggest
from structops.core.memo import Memo

What = Literal["class", "struct", "enum", "property", "package", "object"]
KINDS_OF_REDIRECT: tuple[What, ...] = ("class", "struct", "enum", "property", "package", "object")
# Joining larger sets than this leaves a cycle between them to be found when a load meets it.
_CHECKED_AT_ONCE = 32
_MOST_REMEMBERED = 1 << 16


class FullName(NamedTuple):
    """`/Script/Module.Owner.Name`. A part that is empty is not known, or does not matter."""

    package: str = ""
    outer: str = ""
    name: str = ""

    @classmethod
    def parse(cls, text: str) -> "FullName":
        parts = text.replace(":", ".").split(".")
        package = parts.pop(0) if text.startswith("/") else ""
        return cls(package, ".".join(parts[:-1]), parts[-1] if parts else "")

    def __str__(self) -> str:
        return ".".join(filter(None, self))


class _Rule(NamedTuple):
    what: What
    old: str
    new: str
    match_substring: bool
    value_changes: dict[str, str]

    def apply(self, name: FullName) -> FullName | None:
        if self.match_substring:
            text = name.package if self.what == "package" else str(name)
            # Where the new text contains the old, a name that has the new one has been redirected already.
            done = f"{re.escape(self.new)}|" if self.old.lower() in self.new.lower() else ""
            changed = re.sub(done + re.escape(self.old), lambda match: self.new, text, flags=re.IGNORECASE)
            return name._replace(package=changed) if self.what == "package" else FullName.parse(changed)
        old = FullName.parse(self.old)
        if (self.what == "package" and not name.package) or (self.what == "object" and old.outer and not name.outer):
            return None
        if any(wanted and given and wanted.lower() != given.lower() for wanted, given in zip(old, name, strict=True)):
            return None
        return FullName(*(new or kept for new, kept in zip(FullName.parse(self.new), name, strict=True)))

    @property
    def specificity(self) -> tuple[bool, bool, int]:
        return self.what != "package", not self.match_substring, sum(map(bool, FullName.parse(self.old)))


class Redirects:
    """A set of renames. They chain, and of several that match, the most specific applies."""

    def __init__(self) -> None:
        self._rules: list[_Rule] = []
        self._resolved: Memo[tuple[What, FullName], list[FullName]] = Memo(_MOST_REMEMBERED)
        self._properties: Memo[tuple[FullName, bool], list[str]] = Memo(_MOST_REMEMBERED)
        # Whatever else has been worked out from the rules.
        self._derived: dict[object, Any] = {}

    def add(
        self,
        what: What,
        old: str,
        new: str = "",
        *,
        match_substring: bool = False,
        value_changes: Mapping[str, str] | None = None,
    ) -> Self:
        """Add a redirect. Names are short (`Item`, `Item.Count`) or whole paths; parts that `new` lacks are kept.

        `value_changes` renames an enum's entries. A redirect that closes a cycle is a SchemaError.
        """
        if what not in KINDS_OF_REDIRECT:
            raise SchemaError(f"{quote(what)} cannot be redirected", hint=suggest(what, KINDS_OF_REDIRECT))
        if not old or (what == "package" and not match_substring and not old.startswith("/")):
            raise SchemaError(f"{quote(old)} is not the name of a {what}")
        changes = {_entry(before).lower(): _entry(after) for before, after in (value_changes or {}).items()}
        self._rules.append(_Rule(what, old, new if match_substring else new or old, match_substring, changes))
        self._resolved.clear()
        self._properties.clear()
        self._derived.clear()
        try:
            self.resolve(what, FullName.parse(old))
            for entry in changes if what == "enum" else ():
                self.entry(FullName.parse(new or old), entry)
        except SchemaError:
            self._rules.pop()
            raise
        finally:
            self._derived.clear()
        return self

    def __or__(self, other: "Redirects") -> "Redirects":
        both = Redirects()
        both._rules = self._rules + other._rules
        for rule in both._rules if len(both) < _CHECKED_AT_ONCE else ():
            both.resolve(rule.what, FullName.parse(rule.old))
        return both

    def __len__(self) -> int:
        return len(self._rules)

    def resolve(self, what: What, name: FullName) -> FullName:
        return self._chain(what, name)[-1]

    def _chain(self, what: What, name: FullName) -> list[FullName]:
        found = self._resolved.get((what, name))
        return self._resolved.keep((what, name), self._follow(what, name)) if found is None else found

    def property_name(self, name: FullName, of_object: bool) -> str:
        """A property's redirect may name its owner as that is called now, or as it once was."""
        return (property_chain(self, name, of_object) or [name.name])[-1]

    def entry(self, enum: FullName, entry: str) -> str:
        """What an entry of the enum that is now called `enum` is now called."""
        if "entries" not in self._derived:
            by_enum: dict[str, dict[str, str]] = {}
            for rule in self._rules:
                if rule.value_changes and rule.what == "enum":
                    now = self.resolve("enum", FullName.parse(rule.old))
                    by_enum.setdefault(now.name.lower(), {}).update(rule.value_changes)
            self._derived["entries"] = by_enum
        changes, chain = self._derived["entries"].get(enum.name.lower(), {}), [entry]
        while (following := changes.get(chain[-1].lower(), chain[-1])).lower() != chain[-1].lower():
            _refuse_cycle(chain, following)
            chain.append(following)
        return chain[-1]

    def object_path(self, path: str) -> str:
        """A reference to a class, an asset, or anything in a package, that has moved."""
        top, colon, sub_path = path.partition(":")
        old = FullName.parse(top)
        # An asset may well have the name of a class, so only these can be one.
        is_class = old.name and (old.package.startswith("/Script/") or old.name.endswith("_C"))
        new = self.resolve("class" if is_class else "object" if old.name else "package", old)
        return path if new == old else f"{new}{colon}{sub_path}"

    def _follow(self, what: What, name: FullName) -> list[FullName]:
        rules = sorted(
            (rule for rule in self._rules if rule.what in (what, "package")),
            key=lambda rule: rule.specificity,
            reverse=True,
        )
        chain = [name]
        while True:
            for rule in rules:
                if (new := rule.apply(name)) and str(new).lower() != str(name).lower():
                    break
            else:
                return chain
            _refuse_cycle([*map(str, chain)], str(new))
            chain.append(new)
            name = new
            if rule.match_substring:  # Its result may well contain what it looks for.
                rules.remove(rule)


def fingerprint(redirects: Redirects) -> str:
    """The same for the same rules, as the key of what has been decided under them."""
    found: str | None = redirects._derived.get("fingerprint")
    if found is None:
        found = redirects._derived["fingerprint"] = repr(redirects._rules)
    return found


def joined(one: Redirects | None, other: Redirects | None) -> Redirects | None:
    """As `|`, but with the same result as last time if it can, since that remembers what it has resolved."""
    if not (one and other):
        return one or other
    key, both = one._derived.get("joined", ("", None))
    if key != fingerprint(other):
        one._derived["joined"] = fingerprint(other), (both := one | other)
    return both  # type: ignore[no-any-return]


def _entry(name: str) -> str:
    return name.rpartition("::")[2]


def _refuse_cycle(chain: list[str], following: str) -> None:
    if following.lower() in map(str.lower, chain):
        raise SchemaError(f"the redirects go round in a circle: {' -> '.join([*chain, following])}")


def property_chain(redirects: Redirects, name: FullName, of_object: bool) -> list[str]:
    """Each later name of a property. Its redirect may name its owner as that is called now, or as it once was."""
    if (found := redirects._properties.get((name, of_object))) is None:
        what: What = "class" if of_object else "struct"
        rules = (rule for rule in redirects._rules if rule.what == what and not rule.match_substring)
        formers = (FullName.parse(rule.old) for rule in rules)
        owners = [old for old in formers if redirects.resolve(what, old).name.lower() == name.outer.lower()]
        candidates = [name, *(FullName(owner.package, owner.name, name.name) for owner in owners)]
        chains = (
            [one.name for one in redirects._chain("property", old) if one.name != name.name] for old in candidates
        )
        found = redirects._properties.keep((name, of_object), next(filter(None, chains), []))
    return found


def old_names_in(redirects: Redirects, data: bytes) -> str:
    """The first old name, path or enum entry that these bytes spell out, or nothing."""
    if "old names" not in redirects._derived:
        redirects._derived["old names"] = _old_names(redirects)
    found = (pattern := redirects._derived["old names"]) and pattern.search(data)
    return found[0].decode(errors="replace") if found else ""


def _old_names(redirects: Redirects) -> re.Pattern[bytes] | None:
    patterns = []
    for rule in redirects._rules:
        wholes = [*rule.value_changes]
        if rule.match_substring:
            patterns.append(re.escape(rule.old))
        elif rule.old != rule.new:
            old, new = FullName.parse(rule.old), FullName.parse(rule.new)
            wholes.append(old.name if old.name and old.name != new.name else rule.old)
        # What stands before a whole string is the top byte of its length.
        patterns += [f"(?<=[\\0.:]){re.escape(whole)}(?=[\\0.:])" for whole in wholes if len(whole) > 2]
    return re.compile("|".join(patterns).encode(), re.IGNORECASE) if patterns else None


def renaming_owners(redirects: Redirects, name: str) -> list[str]:
    """The classes and structs for which a property of that name is redirected, as they are called now."""
    olds = (FullName.parse(rule.old) for rule in redirects._rules if rule.what == "property")
    owners = (FullName(old.package, "", old.outer) for old in olds if old.outer and old.name.lower() == name.lower())
    return [redirects.resolve("struct", redirects.resolve("class", owner)).name for owner in owners]


def renamed_properties(redirects: Redirects) -> set[str]:
    """Their old names in lower case, whoever owns them."""
    return {FullName.parse(rule.old).name.lower() for rule in redirects._rules if rule.what == "property"}
