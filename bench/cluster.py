#!/usr/bin/env python3
"""Measures how much faster two one-core Ray workers make one job than one does.

Each worker is a node of its own, held to a core of its own. The time is the whole call: splitting,
the chunks, the sound and the join. Ray's start is not in it. The exit status is 1 if the target is
missed.
"""

import argparse
import os
import runpy
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
LOOPBACK = str(ROOT / "tools/loopback.py")
TARGET = 1.7
JOB = "-y -i in.mp4 -vf scale=960:540,unsharp -c:v libx264 -preset medium out.mp4"


def make_clip(seconds: int) -> None:
    line = (
        "ffmpeg -nostdin -v error -f lavfi -i testsrc2=s=1280x720:r=25:d=2,noise=c0s=6:c0f=t"
        " -f lavfi -i sine=d=2 -c:v libx264 -preset veryfast -g 25 -c:a aac part.mp4"
    )
    subprocess.run(shlex.split(line), check=True)
    line = f"ffmpeg -nostdin -v error -stream_loop {seconds // 2 - 1} -i part.mp4 -c copy in.mp4"
    subprocess.run(shlex.split(line), check=True)


def add_worker(cluster: Any, core: int) -> None:
    """All that the node starts inherits the core."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {core})
    try:
        cluster.add_node(num_cpus=1, object_store_memory=80 << 20)
    finally:
        os.sched_setaffinity(0, allowed)


def measure(cores: list[int]) -> list[float]:
    import ray
    from ray.cluster_utils import Cluster

    import frameweft.ray

    cluster: Any = Cluster()
    seconds = []
    try:
        cluster.add_node(num_cpus=0, include_dashboard=False, object_store_memory=80 << 20)
        ray.init(address=cluster.address, log_to_driver=False)
        for core in cores:
            add_worker(cluster, core)
            # The new worker's imports, and the compiler's cache, are part of starting.
            frameweft.ray.run(f"--chunk-length 1 {JOB.replace('in.mp4', 'part.mp4')}")
            start = time.monotonic()
            frameweft.ray.run(JOB)
            seconds.append(time.monotonic() - start)
    finally:
        ray.shutdown()
        cluster.shutdown()
    return seconds


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--seconds", type=int, default=40, help="of video")
    options = parser.parse_args()
    cores = sorted(os.sched_getaffinity(0))
    if len(cores) < 2:
        print("skipped: it needs two cores", file=sys.stderr)
        return 0
    if not runpy.run_path(LOOPBACK)["is_inside"]():
        return subprocess.run([sys.executable, LOOPBACK, sys.executable, *sys.argv]).returncode

    os.environ["PYTHONPATH"] = str(options.build.resolve() / "python")
    sys.path.insert(0, os.environ["PYTHONPATH"])
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ["RAY_TMPDIR"] = folder
        make_clip(options.seconds)
        one, two = measure([cores[0], cores[-1]])
    verdict = "met" if one / two >= TARGET else "MISSED"
    print(f"one worker {one:.1f} s, two {two:.1f} s: {one / two:.2f}x; target {TARGET}x: {verdict}")
    return int(one / two < TARGET)


if __name__ == "__main__":
    sys.exit(main())
