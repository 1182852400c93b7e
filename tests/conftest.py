import os
from pathlib import Path

import pytest
from hypothesis import settings

from iliar.processes import collect_garbage_rarely

collect_garbage_rarely()
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """The folder of real circuits and logs, which is no part of the repository."""
    if "ILIAR_REAL_DATA" not in os.environ:
        pytest.skip("ILIAR_REAL_DATA is not set")
    return Path(os.environ["ILIAR_REAL_DATA"]).resolve()
