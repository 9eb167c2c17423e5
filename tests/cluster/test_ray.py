"""Runs the first of the checks beside it in a network of their own."""

import importlib.util
import subprocess
import sys

import pytest

from tools import ROOT

UNAVAILABLE = 77


@pytest.mark.thorough
def test_on_several_nodes():
    if not importlib.util.find_spec("ray"):
        pytest.skip("Ray is not installed")
    words = [sys.executable, "tools/loopback.py", sys.executable, "-m", "pytest"]
    done = subprocess.run(
        [*words, "tests/cluster/check_nodes.py"], cwd=ROOT, capture_output=True, text=True
    )
    if done.returncode == UNAVAILABLE:
        pytest.skip(done.stderr.strip())
    assert done.returncode == 0, done.stdout + done.stderr
    assert "skipped" not in done.stdout
