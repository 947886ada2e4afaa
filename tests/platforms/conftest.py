import os
import shutil

import pytest

from harness import unavailable
from roots import Root


@pytest.fixture
def clean_root(tmp_path):
    if os.geteuid() != 0:
        unavailable("entering another root needs root")
    yield lambda suite: Root(suite, tmp_path)
    if not os.environ.get("KEEP_ROOTS"):
        shutil.rmtree(tmp_path / "root", ignore_errors=True)  # each has some GiB
