"""Cases that run only with `pytest -m ""`, so that CI stays short. Their tests keep other cases that always run."""

import pytest


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


def sampled(values, step):
    return [slow(value) if number % step else value for number, value in enumerate(values)]
