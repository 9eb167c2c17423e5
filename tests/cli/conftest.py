import subprocess
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def _work(workplace):
    """Each test runs in its own copy of the inputs."""


@pytest.fixture(scope="session")
def shim(tmp_path_factory):
    library = tmp_path_factory.mktemp("shim") / "faults.so"
    source = Path(__file__).with_name("faults.c")
    subprocess.run(["cc", "-shared", "-fPIC", source, "-o", library, "-ldl"], check=True)
    return library
