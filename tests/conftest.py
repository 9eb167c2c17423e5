"""Which tests are for every day. `make check` leaves out those marked thorough."""

from collections import defaultdict

import pytest

SAMPLE_EVERY = 8


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Of a sweep over many cases, only a sample is for every day."""
    sweeps = defaultdict(list)
    for item in items:
        sweeps[item.path, item.originalname].append(item)
    for cases in sweeps.values():
        for number, case in enumerate(cases):
            if len(cases) > 2 and number % SAMPLE_EVERY:
                case.add_marker(pytest.mark.thorough)
