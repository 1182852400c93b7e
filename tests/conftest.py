import os
from functools import cache
from pathlib import Path

import hydra
import pytest
from hypothesis import settings

from iliar.processes import collect_garbage_rarely

collect_garbage_rarely()
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def compose_each_config_once():
    """Hydra takes a quarter of a second, and many tests ask for the same overrides."""
    compose = hydra.compose
    remembered = cache(lambda name, overrides: compose(name, list(overrides)))

    def compose_once(name, overrides, **options):
        # Only a sweep gives options, and it changes what it gets.
        return compose(name, overrides, **options) if options else remembered(name, (*overrides,))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(hydra, "compose", compose_once)
        yield


@pytest.fixture(scope="session")
def real_data():
    """The folder of real circuits and logs, which is no part of the repository."""
    if "ILIAR_REAL_DATA" not in os.environ:
        pytest.skip("ILIAR_REAL_DATA is not set")
    return Path(os.environ["ILIAR_REAL_DATA"]).resolve()
