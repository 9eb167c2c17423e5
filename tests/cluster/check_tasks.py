"""Resources, failures and the dataset, on a cluster. Only `make test-ray` runs these."""

import json
import os
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
import ray

import frameweft as fw
import frameweft.ray
from frameweft.ray._places import Place
from killing import SLOW, Killer, await_writers, writers
from tools import ROOT, ffmpeg, pixels, run, times

pytestmark = pytest.mark.usefixtures("cluster", "workplace")
ENDLESS = "-re -stream_loop -1 -i in.mp4"


def test_a_file_that_kills_every_worker_fails_alone():
    line = "-readrate 0.5 -i beach.mp4 in.mp4 -vf null out/"
    killer = Killer(".in.mp4", times=9)
    report = frameweft.ray.run_batch(line, progress=killer, max_retries=1, check=False)
    assert len(killer.killed) == 2
    assert [file["status"] for file in report["files"]] == ["ok", "failed"]
    assert report["files"][1]["message"].startswith("its worker died at every try")
    assert not list(Path("out").glob(".*.weft-part"))


def test_an_interrupt_cancels_the_tasks():
    def interrupt(_):
        if writers():
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        frameweft.ray.run_batch(
            f"--report r.json {ENDLESS} beach.mp4 film.mkv o/", progress=interrupt
        )
    assert json.loads(Path("r.json").read_text())["counts"]["pending"] == 3
    assert not writers()
    assert not list(Path("o").iterdir())


def test_wrong_requests():
    for line, message in {
        "-i in.mp4 beach.mp4 -c:v libx246 o/": "libx246",
        "--device vulkan -i in.mp4 o/": "ask Ray with num_gpus",
        "--jobs 2 -i in.mp4 o/": "--jobs is for one machine",
    }.items():
        with pytest.raises(fw.InvalidError, match=message):
            frameweft.ray.run_batch(line)
    with pytest.raises(fw.InvalidError, match="hint: on Ray a job always has --resume"):
        frameweft.ray.run("-i in.mp4 -c copy o.mp4")


def test_more_files_than_are_submitted_at_once():
    Path("many").mkdir()
    for number in range(600):
        Path(f"many/{number}.y4m").write_text("YUV4MPEG2 W2 H2 F25:1 C420jpeg\nFRAME\nabcdef")
    seen = []
    assert frameweft.ray.run_batch("-i many o/", progress=seen.append)["counts"]["ok"] == 600
    assert (seen[-1].ended, seen[-1].finished, seen[-2].finished) == (600, True, False)
    with pytest.raises(fw.InvalidError, match="libx246"):
        frameweft.ray.run_batch("--report r.json -i many -c:v libx246 p/{stem}.mp4")
    assert json.loads(Path("r.json").read_text())["counts"]["pending"] > 300
    assert not list(Path("p").iterdir())


def test_one_machine_carries_on_from_the_cluster():
    def interrupt(progress):
        if progress.ended:
            raise KeyboardInterrupt

    ffmpeg("-stream_loop 19 -i in.mp4 -an -g 25 long.mkv")
    line = f"--chunk-length 1 -i long.mkv -vf {SLOW} -c:v ffv1 out.mkv"
    with pytest.raises(KeyboardInterrupt):
        frameweft.ray.run(line, progress=interrupt)
    chunks = fw.run(f"--resume {line}")["chunks"]
    assert min(chunks["found"], chunks["made"]) > 0
    run(f"-i long.mkv -vf {SLOW} whole.y4m")
    assert pixels("out.mkv") == pixels("whole.y4m")


def test_a_lost_node_changes_nothing(cluster):
    doomed = [cluster.grow()]

    def remove(_):
        if doomed and await_writers(3):
            cluster.remove_node(doomed.pop(), allow_graceful=False)

    ffmpeg("-stream_loop 23 -i in.mp4 -an -g 25 long.mkv")
    line = f"--chunk-length 6 -i long.mkv -vf {SLOW} -c:v ffv1 out.mkv"
    assert frameweft.ray.run(line, progress=remove)["chunks"]["made"] == 0
    assert not doomed
    run(f"-i long.mkv -vf {SLOW} whole.y4m")
    assert pixels("out.mkv") == pixels("whole.y4m")


def test_a_task_takes_the_gpu_that_ray_gave_it(cluster, tmp_path, monkeypatch):
    """Of the node's two cards, only the second is one that Vulkan has."""
    (vulkan,) = [device for device in fw.devices() if device.name == "vulkan"]
    if not vulkan.available:
        pytest.skip("there is no vulkan device")
    absent, present = "0" * 8 + "-0000" * 4 + "0" * 8, re.search(r"UUID: ([^;]+)", vulkan.detail)[1]
    Path("nvidia-smi").write_text(f"#!/bin/sh\necho 0, GPU-{absent}; echo 1, GPU-{present}\n")
    Path("nvidia-smi").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    line = "-i in.mp4 -an -vf hflip out/{stem}.y4m"
    for given in "01":
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", given)
        node = cluster.grow(num_gpus=1, resources={f"card{given}": 1})
        options = {"num_gpus": 1, "resources": {f"card{given}": 1}}
        if given == "0":
            with pytest.raises(fw.UnsupportedError, match=f"GPU-{absent}.*no GPU with that UUID"):
                frameweft.ray.run_batch(line, **options)
        else:
            frameweft.ray.run_batch(line, **options)
            words = ray.remote(**options)(Place.words).remote(Place(1, "cpu"))
            assert ray.get(words)[-1] == f"vulkan:GPU-{present}"
        cluster.remove_node(node)
    assert pixels("out/in.y4m") == pixels("in.mp4", "-vf hflip")


def test_a_machine_without_the_folder():
    place = Place(1, "cpu", "/no/such/folder")
    with pytest.raises(fw.InvalidError, match="has no folder /no/such"), place.entered():
        fw.open("in.mp4")


def rows_of(dataset):
    return sorted(dataset.take_all(), key=lambda row: (row["path"], row["index"]))


def test_frames_are_those_of_a_run():
    ffmpeg("-stream_loop 3 -i in.mp4 -an -g 12 long.mp4")
    frame = 96 * 64 * 3
    for chain, step, tasks in [("zeta=sharpen.zeta,fade=in:0:90", 3, 4), ("tmix=3", 1, 1)]:
        dataset = frameweft.ray.read_frames(
            "long.mp4", chain, step=step, task_frames=30, block_bytes=4 * frame
        ).materialize()
        assert f" {tasks} tasks executed" in dataset.stats()
        assert max(map(len, dataset.iter_batches(batch_size=None, batch_format="pyarrow"))) <= 6
        whole = run(f"-i long.mp4 -vf {chain},format=rgb24 -f rawvideo -").stdout
        wanted = np.frombuffer(whole, np.uint8).reshape(-1, 64, 96, 3)
        rows = rows_of(dataset)
        assert [row["index"] for row in rows] == list(range(0, len(wanted), step))
        assert np.array_equal([row["frame"] for row in rows], wanted[::step])
        assert [row["time"] for row in rows] == pytest.approx(times("long.mp4")[::step], abs=1e-5)


def test_frames_of_many_files():
    Path("clips").mkdir()
    ffmpeg("-i in.mp4 -frames:v 2 clips/a.mp4 -frames:v 3 -s 32x16 clips/b.mkv")
    Path("clips/c.mp4").write_text("not a film")
    with pytest.raises(fw.DamagedError, match=r"c\.mp4"):
        frameweft.ray.read_frames("clips")
    with pytest.raises(fw.InvalidError, match="did you mean 'hflip'"):
        frameweft.ray.read_frames("clips", "hflp", skip_bad_files=True)
    with pytest.warns(fw.EngineWarning, match=r"left out: .*c\.mp4"):
        dataset = frameweft.ray.read_frames("clips", format="gray", skip_bad_files=True)
    assert [(row["path"], row["frame"].shape) for row in rows_of(dataset)] == [
        *[("clips/a.mp4", (64, 96))] * 2,
        *[("clips/b.mkv", (16, 32))] * 3,
    ]


def test_the_manual():
    Path("clips").mkdir()
    shutil.copy("in.mp4", "clips/a.mp4")
    shutil.copy("in.mp4", "film.mp4")
    for block in re.findall(r"```python\n(.*?)```", (ROOT / "docs/ray.md").read_text(), re.DOTALL):
        exec(block, {"model": lambda frames: frames.mean(axis=(1, 2, 3))})
    assert times("small/a.mp4") == times("graded.mp4") == times("in.mp4")
