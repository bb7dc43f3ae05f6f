"""How GetLifetimeReplicatedProps says that each property is replicated."""

from collections.abc import Iterator

from structops.headers.tokens import Token, Tokens, spell, split, walk

# The members of FDoRepLifetimeParams that matter, in its order, and their defaults.
_PARAMETERS = {"Condition": "COND_None", "RepNotifyCondition": "REPNOTIFY_OnChanged"}


def lifetimes(body: Tokens, outer: dict[str, dict[str, str]] | None = None) -> Iterator[tuple[Token, list[str]]]:
    """Each DOREPLIFETIME macro with its class, property, condition and notify condition, as far as they are given."""
    variables = {} if outer is None else outer
    texts = [*(token.text for token in body), "", "", "", ""]
    for at, token in enumerate(body):
        if token.text == "FDoRepLifetimeParams" and texts[at + 1].isidentifier():
            group = at + 2 + (texts[at + 2] == "=")
            if texts[group] in variables:
                variables[texts[at + 1]] = dict(variables[texts[group]])
            elif texts[group] in (";", "{"):
                variables[texts[at + 1]] = _braced(body[group].inside)
        elif token.text in variables and texts[at + 1] == "." and texts[at + 3] == "=" and texts[at + 2] in _PARAMETERS:
            end = texts.index(";", at) if ";" in texts[at:] else len(body)
            is_certain = at == 0 or texts[at - 1] in (";", "{") or (at > 1 and texts[at - 2].isupper())
            variables[token.text][texts[at + 2]] = _entry(body[at + 4 : end]) if is_certain else token.text
        elif token.text.startswith("DOREPLIFETIME") and texts[at + 1] == "(":
            arguments = list(map(spell, split(body[at + 1].inside)))
            if "WITH_PARAMS" in token.text and arguments and arguments[-1] in variables:
                arguments[-1:] = variables[arguments[-1]].values()
            yield token, arguments
        elif token.text == "{":
            is_block = at == 0 or texts[at - 1] in (";", "{")
            inner = variables if is_block else {name: dict(values) for name, values in variables.items()}
            yield from lifetimes(token.inside, inner)
            # What a branch or a loop has changed is not known after it.
            for name in [name for name in variables if inner[name] != variables[name]]:
                variables[name] = dict.fromkeys(_PARAMETERS, name)


def _braced(inside: Tokens) -> dict[str, str]:
    """`{COND_OwnerOnly, REPNOTIFY_Always}`, or `{.Condition = COND_OwnerOnly}`."""
    values = dict(_PARAMETERS)
    for part, name in zip(split(inside), (*_PARAMETERS, ""), strict=False):
        is_named = part[0].text == "." and len(part) > 2
        if (name := part[1].text if is_named else name) in values:
            values[name] = _entry(part[2 + (part[2].text == "=") :] if is_named else part)
    return values


def _entry(tokens: Tokens) -> str:
    words = [token.text for token in walk(tokens) if token.text not in ("{", "::")]
    return words[-1] if words and all(word.startswith("ELifetime") for word in words[:-1]) else spell(tokens)
