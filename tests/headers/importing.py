"""What the header tests share."""

from pathlib import Path

import structops as so
from structops import headers

ARMORY = Path(__file__).parent / "Armory"


def imported(folder, text, name="Test.h", **options):
    """The module for a header, and its notes as (line, message)."""
    (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    result = headers.import_headers(folder / name, **options)
    return used(result.load()), [note[1:] for note in result.notes]


def used(module):
    """Every class can be inspected, saved whole and loaded, unless a serializer is still C++."""
    for cls in so.declared_types(module):
        so.reflect(cls)
        if hasattr(cls, "__schema__"):
            is_ported = not any(schema.traits & so.Trait.SERIALIZER for schema in cls.__schema__.reach)
            if is_ported:
                data = so.to_bytes(cls(), delta=False)
                assert so.to_bytes(so.from_bytes(cls, data), delta=False) == data
    return module


def types_of(cls):
    return {field.name: field.type for field in so.reflect(cls).fields}


def field_of(cls, name):
    return next(field for field in so.reflect(cls).fields if field.name == name)


def struct(body, before="", after=""):
    return f"{before}\nUSTRUCT()\nstruct FTest\n{{\nGENERATED_BODY()\n{body}\n}};\n{after}"
