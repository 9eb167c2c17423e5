"""Jobs on a cluster of several nodes, whose workers die. `make test` runs these."""

from pathlib import Path

import pytest

import frameweft as fw
import frameweft.ray
from killing import SLOW, Killer
from tools import ffmpeg, pixels, run, samples, times

pytestmark = pytest.mark.usefixtures("cluster", "workplace")


def test_a_killed_worker_changes_nothing_in_a_job():
    ffmpeg("-stream_loop 3 -i in.mp4 -c:v libx264 -x264-params open-gop=1:keyint=12 long.mkv")
    line = f"-i long.mkv -vf zeta=sharpen.zeta,tmix=3,fade=in:10:60,{SLOW} -c:v ffv1 -c:a flac"
    run(f"{line} whole.mkv")
    killer = Killer(".chunks/")
    report = frameweft.ray.run(f"--chunk-length 1 {line} out.mkv", progress=killer)
    assert (report["status"], len(killer.killed)) == ("ok", 1)
    assert report["chunks"]["count"] >= 4
    assert report["chunks"]["made"] == 0, "the caller had to make some itself"
    assert pixels("out.mkv") == pixels("whole.mkv")
    assert times("out.mkv") == times("whole.mkv")
    assert samples("out.mkv") == samples("whole.mkv")
    assert [path.name for path in Path().glob("*out.mkv*")] == ["out.mkv"]


def test_a_batch_retries_a_killed_worker_but_not_a_bad_file():
    Path("bad.mp4").write_text("not a film")
    line = "-readrate 0.5 -i bad.mp4 in.mp4 beach.mp4 -an -vf zeta=sharpen.zeta out/{stem}.y4m"
    killer = Killer(".in.y4m")
    with pytest.raises(fw.BatchError, match=r"1 of 3 files failed:\nbad\.mp4: ") as caught:
        frameweft.ray.run_batch(line, progress=killer)
    assert len(killer.killed) == 1
    assert [file["status"] for file in caught.value.report["files"]] == ["failed", "ok", "ok"]
    assert "died" not in str(caught.value)
    assert sorted(path.name for path in Path("out").iterdir()) == [
        ".weft-batch",
        "beach.y4m",
        "in.y4m",
    ]
    run("-i in.mp4 -an -vf zeta=sharpen.zeta one.y4m")
    assert Path("out/in.y4m").read_bytes() == Path("one.y4m").read_bytes()
    assert fw.run_batch(line, dry_run=True)["counts"]["skipped"] == 2
