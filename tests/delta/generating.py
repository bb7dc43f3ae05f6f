"""Forces generated code on or off."""

import contextlib

from structops.delta.codegen import dispatch


@contextlib.contextmanager
def generating(is_on):
    usual, dispatch.WORTHWHILE_AFTER = dispatch.WORTHWHILE_AFTER, 0 if is_on else float("inf")
    try:
        yield
    finally:
        dispatch.WORTHWHILE_AFTER = usual
