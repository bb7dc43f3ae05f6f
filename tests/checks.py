"""Checks that many tests share."""

import json
import zlib

import structops as so

# The games' own. Another, such as the zlib-ng of Python 3.14 on Windows, packs the same payload into other bytes.
IS_CLASSIC_ZLIB = not hasattr(zlib, "ZLIBNG_VERSION") and "ng" not in zlib.ZLIB_RUNTIME_VERSION


def through_doubles(text):
    """JSON as it comes out of a tool that holds every number as a double, and drops the sign of zero."""
    return json.dumps(json.loads(text, parse_int=float, parse_float=lambda digits: float(digits) + 0.0))


def read_exactly(data, *, opaque=0, **options):
    """Open a save, having checked that it gives its bytes again from values alone, from a copy and through JSON."""
    save = so.read_save(data, lazy=False, **options)
    assert len(save.problems) == opaque, [str(problem) for problem in save.problems]
    assert save.to_bytes() == data
    assert save.copy().to_bytes() == data
    assert so.save_from_json(through_doubles(so.save_to_json(save))).to_bytes() == data
    return save


def edited_json(data, edit):
    document = json.loads(so.save_to_json(so.read_save(data)))
    edit(document)
    return json.dumps(document)
