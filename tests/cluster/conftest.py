"""The check_ files start Ray, and so run only under tools/loopback.py; see `make test-ray`."""

import os
import runpy
import shutil
import sys
import tempfile

import pytest

from tools import PROGRAM, ROOT

PACKAGE = str(PROGRAM.parent / "python")
sys.path.insert(0, PACKAGE)


@pytest.fixture(scope="session")
def offline(media):
    """What Ray starts from here on finds the package, and keeps its files in a folder of ours."""
    if not runpy.run_path(str(ROOT / "tools/loopback.py"))["is_inside"]():
        pytest.skip("Ray is started only in a network that has only loopback: make test-ray")
    folder = tempfile.mkdtemp(prefix="ray")  # Short, as its sockets' paths must be.
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RAY_TMPDIR", folder)
        patch.setenv("PYTHONPATH", PACKAGE, prepend=os.pathsep)
        yield
    shutil.rmtree(folder, ignore_errors=True)


@pytest.fixture(scope="module")
def cluster(offline):
    """A head with no cores, and two machines of one core each. They begin in another folder."""
    import ray
    from ray.cluster_utils import Cluster

    small = {"object_store_memory": 80 << 20}
    nodes = Cluster()
    try:
        nodes.add_node(num_cpus=0, include_dashboard=False, **small)
        nodes.grow = lambda **options: nodes.add_node(num_cpus=1, **small, **options)
        nodes.grow()
        nodes.grow()
        ray.init(address=nodes.address, log_to_driver=False)
        yield nodes
    finally:
        ray.shutdown()
        nodes.shutdown()
