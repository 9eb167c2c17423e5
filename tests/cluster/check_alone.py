"""With no cluster, the extra starts Ray itself. Only `make test-ray` runs these."""

import subprocess
import sys

import pytest

from tools import pixels

pytestmark = pytest.mark.usefixtures("offline", "workplace")


def python(*words):
    return subprocess.run([sys.executable, *words], capture_output=True, text=True)


def test_it_has_no_dashboard_and_reports_no_usage():
    done = python(
        "-c",
        """
import ray, frameweft.ray
frameweft.ray.run_batch("-i beach.mp4 -vf hflip out/{stem}.y4m")
assert not ray._private.worker.global_worker.node.webui_url
assert ray.get(ray.remote(ray._common.usage.usage_lib.usage_stats_enabled).remote()) is False
""",
    )
    assert done.returncode == 0, done.stderr
    assert pixels("out/beach.y4m") == pixels("beach.mp4", "-vf hflip")


def test_the_command():
    line = ["run", "-i", "in.mp4", "-vf", "hflip", "-c:v", "ffv1", "out.mkv"]
    done = python("-m", "frameweft.ray", "--num-cpus", "4096", *line)
    assert (done.returncode, "there is no cluster" in done.stderr) == (2, True), done.stderr
    done = python("-m", "frameweft.ray", *line)
    assert done.returncode == 0, done.stderr
    assert pixels("out.mkv") == pixels("in.mp4", "-vf hflip")
