"""`make install`, with stand-ins for its tools, so that nothing is built or installed."""

import os
import subprocess

import pytest

from tools import ROOT


@pytest.mark.parametrize(
    ("user", "destination", "refreshes"), [(0, "", True), (0, "stage", False), (1000, "", False)]
)
def test_only_a_real_install_by_root_tells_the_loader(tmp_path, user, destination, refreshes):
    for name, script in {
        "meson": "",
        "ninja": "",
        "id": f"echo {user}",
        "ldconfig": "echo told",
    }.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    env = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "WEFT_SETUP": "skip"}
    command = ["make", "--silent", "install", f"DESTDIR={destination}"]
    said = subprocess.check_output(command, cwd=ROOT, env=env, text=True)
    assert ("told" in said.split()) == refreshes
