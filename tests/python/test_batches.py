"""`fw.run_batch`. The command's tests have the rules; these have what Python adds."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

import frameweft as fw
from tools import ROOT, pixels


def test_a_batch_goes_on_and_then_raises():
    Path("bad.mp4").write_text("not a film")
    words = [
        "-i",
        Path("bad.mp4"),
        Path("in.mp4"),
        "--jobs",
        "1",
        "-an",
        "-vf",
        "hflip",
        "o/{stem}.y4m",
    ]
    assert fw.run_batch(words, dry_run=True)["counts"]["pending"] == 2
    assert not Path("o").exists()

    seen = []
    with pytest.raises(fw.BatchError, match=r"^1 of 2 files failed:\nbad\.mp4: \w") as caught:
        fw.run_batch(words, progress=seen.append)
    assert [file["status"] for file in caught.value.report["files"]] == ["failed", "ok"]
    assert pixels("o/in.y4m") == pixels("in.mp4", "-vf hflip")
    assert (seen[-1].count, seen[-1].ended, seen[-1].failed, seen[-1].fraction) == (2, 2, 1, 1)

    report = fw.run_batch(words, check=False)
    assert (report["status"], report["counts"]["skipped"]) == ("failed", 1)
    with pytest.raises(fw.InvalidError, match="did you mean 'hflip'"):
        fw.run_batch("weft batch -i in.mp4 -vf hflp p/", check=False)


def test_an_exception_ends_the_batch_and_leaves_no_partial_file():
    def interrupt(_):
        if list(Path().glob("o/.*.weft-part")):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fw.run_batch("--report r.json -re -stream_loop -1 -i in.mp4 o/", progress=interrupt)
    assert json.loads(Path("r.json").read_text())["status"] == "interrupted"
    assert not list(Path("o").iterdir())


@pytest.mark.thorough
def test_ray_is_only_an_extra():
    script = """
import sys, frameweft
assert "ray" not in sys.modules
sys.modules["ray"] = None
import frameweft.ray"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stderr.endswith("pip install 'frameweft[ray]'\n")
    assert 'ray = ["ray[data]' in (ROOT / "pyproject.toml").read_text()
