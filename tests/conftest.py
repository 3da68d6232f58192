import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from browsers import browser, checked, opened

__all__ = ["browser", "checked", "opened"]

# Tests run in parallel processes, and threads on top of those only wait for each other.
os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=25,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

DATA = os.environ.get("PROCINV_DATA")


def pytest_collection_modifyitems(items):
    for item in items:
        if not DATA and item.get_closest_marker("real_data"):
            item.add_marker(pytest.mark.skip(reason="PROCINV_DATA is not set"))


@pytest.fixture(scope="session")
def real_data():
    """The folder of public data, for tests marked `real_data`."""
    return Path(DATA).resolve()
