"""tools/setup.sh, with stand-ins for the package tools, so that nothing is installed."""

import os
import shutil
import subprocess
from pathlib import Path

SETUP = Path(__file__).resolve().parents[2] / "tools" / "setup.sh"

STAND_INS = {
    "dpkg-query": 'case " $MISSING " in *" $3 "*) echo not-installed ;; *) echo installed ;; esac',
    "apt-get": 'echo "apt-get $*" >&2',
    "micromamba": 'echo "micromamba $*" >&2',
    "sudo": 'exec "$@"',
}


def setup(tmp_path, tier, program=SETUP, **variables):
    for name, script in STAND_INS.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    env = {"PATH": f"{tmp_path}:{os.environ['PATH']}", **variables}
    result = subprocess.run([program, tier], env=env, capture_output=True, text=True, check=True)
    return result.stderr.splitlines()


def test_it_says_first_what_is_missing_and_installs_only_that(tmp_path):
    notice, update, install = setup(tmp_path, "build", MISSING="gcc pkgconf libyuv-dev")
    assert notice.startswith("setup: installing")
    assert notice.endswith(": gcc pkgconf")
    assert update.endswith(" update")
    assert install.endswith(" install --yes --no-install-recommends gcc pkgconf")


def test_it_is_silent_when_nothing_is_missing(tmp_path):
    tools = shutil.copytree(SETUP.parent, tmp_path / "tools")
    (tmp_path / ".venv" / "bin").mkdir(parents=True)
    (tmp_path / ".venv" / "bin" / "python").symlink_to(shutil.which("true"))
    for name in ("requirements-bench.txt", "requirements-ray.txt"):
        shutil.copy(tools / name, tmp_path / ".venv")
    peers = tmp_path / ".venv" / "peers"
    (peers / "ffmpeg4" / "lib").mkdir(parents=True)
    (peers / "ffmpeg4" / "lib" / "libavcodec.so.58").touch()
    shutil.copy(tools / "requirements-peers.txt", peers)
    (tmp_path / ".venv" / "readers").mkdir()
    shutil.copy(tools / "requirements-readers.txt", tmp_path / ".venv" / "readers")
    assert setup(tmp_path, "bench", tools / "setup.sh") == []


def test_it_can_be_turned_off(tmp_path):
    assert setup(tmp_path, "build", MISSING="gcc", WEFT_SETUP="skip") == []
