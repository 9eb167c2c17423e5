#!/usr/bin/env python3
"""Compares the time and the bytes of a job with --resume with those of a plain run.

The clip is ten minutes of real footage with grain and sound, small enough for a quick run. That is
the harder case: the cost of starting a chunk hardly grows with the frame. A machine's speed drifts
by more than the target, so the two jobs take turns, and each is stopped during the other's. Each
figure is the mean of the rounds. The exit status is 1 if a target is missed.
"""

import argparse
import os
import select
import shlex
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import mean

from versus import FOOTAGE

MOST_TIME, MOST_BYTES = 1.05, 1.03
TURN_S = 0.25
TRAILS = """pub fn trails(src: Plane) -> Plane {
    image(src.size, |p| (src[p] + src.past(1)[p] + src.past(2)[p]) / 3.0)
}"""
JOBS = {
    "x264": "-c:v libx264 -crf 23",
    "trails, x264, AAC": "-vf zeta=trails.zeta -c:v libx264 -crf 23 -c:a aac",
}


def ffmpeg(command: str) -> None:
    subprocess.run(["ffmpeg", "-nostdin", "-v", "error", *shlex.split(command)], check=True)


def make_clip(size: str, seconds: int) -> None:
    """The footage goes forth and back, so that it has no cuts at which a key frame comes free."""
    swing = "split[a][b];[b]reverse[c];[a][c]concat,setpts=N/30/TB"
    ffmpeg(f"-i {FOOTAGE} -an -lavfi scale=s={size},{swing} -r 30 -pix_fmt yuv420p swing.y4m")
    ffmpeg(
        f"-stream_loop -1 -i swing.y4m -f lavfi -i sine -t {seconds} -vf noise=c0s=6:c0f=t"
        " -preset veryfast -crf 20 -c:a aac clip.mp4"
    )


class Run:
    """A job that runs only during its turns."""

    def __init__(self, weft: Path, command: str, output: str) -> None:
        self.words = [str(weft), *shlex.split(f"run -v error -y -i clip.mp4 {command} {output}")]
        self.output = Path(output)
        self.pid = 0
        self.wall = self.cpu = 0.0
        self.has_ended = False

    def take_turn(self) -> None:
        start = time.perf_counter()
        if self.pid:
            os.kill(self.pid, signal.SIGCONT)
        else:
            self.pid = os.posix_spawn(self.words[0], self.words, os.environ)
        with open(os.pidfd_open(self.pid), "rb") as ending:
            select.select([ending], [], [], TURN_S)
        os.kill(self.pid, signal.SIGSTOP)
        _, status, usage = os.wait4(self.pid, os.WUNTRACED)
        self.wall += time.perf_counter() - start
        self.cpu = usage.ru_utime + usage.ru_stime
        self.has_ended = not os.WIFSTOPPED(status)
        if self.has_ended and status != 0:
            sys.exit(f"{shlex.join(self.words)} failed")


def costs(weft: Path, command: str) -> list[tuple[float, float, int]]:
    """Wall seconds, CPU seconds and bytes: plain, and with --resume."""
    runs = [Run(weft, command, "plain.mp4"), Run(weft, f"--resume {command}", "parts.mp4")]
    try:
        while going := [run for run in runs if not run.has_ended]:
            for run in going:
                run.take_turn()
    finally:
        for run in runs:
            if run.pid and not run.has_ended:
                os.kill(run.pid, signal.SIGKILL)
    return [(run.wall, run.cpu, run.output.stat().st_size) for run in runs]


def race(weft: Path, name: str, rounds: int) -> bool:
    runs = [costs(weft, JOBS[name]) for _ in range(rounds)]
    plain, parts = ([mean(run[side][i] for run in runs) for i in range(3)] for side in range(2))
    wall, cpu, size = (ours / theirs for ours, theirs in zip(parts, plain, strict=True))
    is_met = wall <= MOST_TIME and size <= MOST_BYTES
    print(
        f"| {name} | {plain[0]:.1f} s | {parts[0]:.1f} s | {wall - 1:+.1%} | {cpu - 1:+.1%}"
        f" | {size - 1:+.1%} |{'' if is_met else ' missed'}",
        flush=True,
    )
    return is_met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", help=f"default: all of {list(JOBS)}")
    parser.add_argument("--weft", type=Path, default=Path(__file__).parents[1] / "build/weft")
    parser.add_argument("--size", default="256x144")
    parser.add_argument("--seconds", type=int, default=600)
    parser.add_argument("--rounds", type=int, default=1)
    arguments = parser.parse_args()
    weft = arguments.weft.resolve()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        Path("trails.zeta").write_text(TRAILS)
        make_clip(arguments.size, arguments.seconds)
        print("| Job | Plain | `--resume` | Time | CPU time | Bytes |\n" + "| --- " * 6 + "|")
        verdicts = [race(weft, name, arguments.rounds) for name in arguments.jobs or JOBS]
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
