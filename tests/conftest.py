import gc
import os
from pathlib import Path

import pytest
from hypothesis import settings

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
# Each core has a process of tests, from which idle BLAS threads would only take time.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


@pytest.fixture(scope="session")
def reference_data():
    folder = os.environ.get("LSQ_REFERENCE_DATA")
    if not folder:
        pytest.skip("LSQ_REFERENCE_DATA does not name the folder of reference files")
    return Path(folder)


settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.register_profile("thorough", deadline=None, max_examples=1500, database=None)
settings.load_profile("seeded")


def pytest_collection_finish():
    gc.freeze()  # so that the collections between tests pass over the libraries
