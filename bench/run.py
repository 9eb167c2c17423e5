#!/usr/bin/env python3
"""Measures Frameweft beside its rivals, and prints each result beside its target.

Rivals take turns on the same pinned cores, and each figure is the median of the rounds. The exit
status is 1 if a target is missed or a benchmark fails.
"""

import argparse
import importlib.util
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
CHAIN = "scale=1280:-2,zeta=crispen.zeta,hflip"
# The nearest that FFmpeg's own filters come to it.
FFMPEG_CHAIN = "scale=1280:-2,unsharp=3:3:1,hflip"


class BenchError(Exception):
    """A benchmark could not be measured."""


@dataclass(frozen=True)
class Row:
    """One comparison: `ours` divided by `theirs`, or less it if `difference` is set."""

    name: str
    unit: str
    ours: float
    theirs: float
    at_most: float | None = None
    speed_up: float | None = None  # The least that `theirs` divided by `ours` may be.
    difference: bool = False

    def judge(self) -> tuple[str, str, bool]:
        """Gives the result, the target, and whether it was met."""
        if self.speed_up is not None:
            gain = self.theirs / self.ours
            return f"{gain:.2f}x faster", f">= {self.speed_up:g}x", gain >= self.speed_up
        value = self.ours - self.theirs if self.difference else self.ours / self.theirs
        result = f"{value:+.1f} {self.unit}" if self.difference else f"{value:.2f}x"
        if self.at_most is None:
            return result, "none", True
        suffix = f" {self.unit}" if self.difference else "x"
        return result, f"<= {self.at_most:g}{suffix}", value <= self.at_most


class Cost(NamedTuple):
    ms: float
    peak_mib: float
    output: str


@dataclass(frozen=True)
class Bench:
    build: Path
    ffmpeg: str
    rounds: int
    frames: int
    folder: Path

    def measure(self, command: list[str], cores: int, cache: str = "warm") -> Cost:
        """Runs a command on the first `cores` cores."""
        allowed = os.sched_getaffinity(0)
        if len(allowed) < cores:
            raise BenchError(f"it needs {cores} cores")
        env = os.environ | {"WEFT_CACHE_DIR": str(self.folder / cache)}
        os.sched_setaffinity(0, sorted(allowed)[:cores])
        try:
            start = time.perf_counter()
            with subprocess.Popen(
                command,
                cwd=HERE,
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                text=True,
            ) as child:
                output = child.stdout.read() if child.stdout else ""
                _, status, usage = os.wait4(child.pid, 0)
                ms = (time.perf_counter() - start) * 1000
                child.returncode = os.waitstatus_to_exitcode(status)
        finally:
            os.sched_setaffinity(0, allowed)
        if child.returncode != 0:
            raise BenchError(f"status {child.returncode} from {' '.join(command)}")
        return Cost(ms, usage.ru_maxrss / 1024, output)

    def racer(self) -> str:
        """Builds bench_pixels, and gives its path."""
        target = "bench/bench_pixels"
        if subprocess.run(
            ["ninja", "-C", self.build, target], capture_output=True, check=False
        ).returncode:
            raise BenchError(f"ninja cannot build {target}, which needs libyuv's headers")
        return str(self.build / target)

    def race(self, name: str, cores: int, through: Sequence[str] = ()) -> dict[str, float]:
        """Gives each rival's ms per frame in a race of bench_pixels, or of what it runs through."""
        output = self.measure([*through, self.racer(), name, str(self.rounds)], cores).output
        times = defaultdict(list)
        for rival, ms in map(str.split, output.splitlines()):
            times[rival].append(float(ms))
        return {rival: statistics.median(values) for rival, values in times.items()}

    def clip(self, frames: int) -> str:
        """Makes a 1080p H.264 clip with sound."""
        path = self.folder / f"clip{frames}.mp4"
        if not path.exists():
            sources = [
                "-f",
                "lavfi",
                "-i",
                "testsrc2=s=1920x1080:r=30",
                "-f",
                "lavfi",
                "-i",
                "sine",
            ]
            coding = ["-t", f"{frames / 30:.3f}", "-c:v", "libx264", "-preset", "superfast"]
            self.measure([self.ffmpeg, "-v", "error", *sources, *coding, str(path)], 1)
        return str(path)

    def lines(self, clip: str, *output: str) -> tuple[list[str], list[str]]:
        """Gives one job as our command and as FFmpeg's."""
        start = ["-v", "error", "-y", "-i", clip, "-vf"]
        ours = [str(self.build / "weft"), "run", "--device", "cpu", *start, CHAIN, *output]
        return ours, [self.ffmpeg, *start, FFMPEG_CHAIN, *output]


def convert(bench: Bench) -> Iterator[Row]:
    ms = bench.race("convert", 1)
    nearest, bilinear = ms["libyuv_nearest"], ms["libyuv_bilinear"]
    yield Row(
        "I420 to RGBA, nearest chroma / libyuv", "ms", ms["weft_nearest"], nearest, at_most=1.15
    )
    yield Row(
        "I420 to RGBA, default / libyuv bilinear", "ms", ms["weft_default"], bilinear, at_most=1.15
    )
    yield Row("I420 to RGBA, default / libyuv nearest", "ms", ms["weft_default"], nearest)


def kernel(bench: Bench) -> Iterator[Row]:
    ms = bench.race("kernel", 1)
    yield Row("4:4:4 to RGBA kernel / scalar C", "ms", ms["zeta"], ms["scalar"], speed_up=15)


def scaling(bench: Bench) -> Iterator[Row]:
    ms = bench.race("scaling", 2)
    yield Row("fused chain, two cores / one", "ms", ms["two"], ms["one"], speed_up=1.8)


def halide(bench: Bench) -> Iterator[Row]:
    if not importlib.util.find_spec("halide"):
        raise BenchError("this Python has no Halide; `make bench` installs it into .venv")
    for case in ("blur", "unsharp", "chain"):
        ms = bench.race(case, 1, through=[sys.executable, "versus_halide.py"])
        yield Row(f"{case} / Halide, scheduled by hand", "ms", ms["weft"], ms["hand"], at_most=1)
        yield Row(f"{case} / Halide, auto-scheduled", "ms", ms["weft"], ms["auto"], at_most=1)


def start_up(bench: Bench) -> Iterator[Row]:
    output = ["-an", "-frames:v", "1", "-c:v", "libx264", str(bench.folder / "frame.mp4")]
    ours, theirs = bench.lines(bench.clip(30), *output)
    for command in (ours, theirs):  # Fills our cache, and the system's.
        bench.measure(command, 2)
    rounds = [
        (
            bench.measure(ours, 2, f"cold{i}").ms,
            bench.measure(ours, 2).ms,
            bench.measure(theirs, 2).ms,
        )
        for i in range(bench.rounds)
    ]
    cold, warm, ffmpeg = (statistics.median(column) for column in zip(*rounds, strict=True))
    yield Row("one frame, cold cache / ffmpeg", "ms", cold, ffmpeg, at_most=100, difference=True)
    yield Row("one frame, warm cache / ffmpeg", "ms", warm, ffmpeg, at_most=0, difference=True)


def memory(bench: Bench) -> Iterator[Row]:
    """One round is enough, since peak memory hardly varies."""

    def transcode(program: list[str], loops: int) -> list[str]:
        clip = bench.folder / f"loops{loops}.mp4"
        source = ["-stream_loop", str(loops - 1), "-i", bench.clip(bench.frames)]
        bench.measure([bench.ffmpeg, "-v", "error", "-y", *source, "-c", "copy", str(clip)], 1)
        coding = ["-vf", "hflip", "-c:v", "libx264", "-preset", "veryfast", "-c:a", "copy"]
        return [
            *program,
            "-v",
            "error",
            "-y",
            "-i",
            str(clip),
            *coding,
            str(bench.folder / "out.mp4"),
        ]

    weft = [str(bench.build / "weft"), "run", "--device", "cpu"]
    short = transcode(weft, 1)
    cold, warm = (bench.measure(short, 2, "memory").peak_mib for _ in range(2))
    ffmpeg = bench.measure(transcode([bench.ffmpeg], 1), 2).peak_mib
    long = bench.measure(transcode(weft, 10), 2, "memory").peak_mib
    yield Row("1080p x264 peak, cold cache / ffmpeg", "MiB", cold, ffmpeg, at_most=1)
    yield Row("1080p x264 peak, warm cache / ffmpeg", "MiB", warm, ffmpeg, at_most=1)
    yield Row("1080p x264 peak, ten times as long", "MiB", long, warm, at_most=1.05)


BENCHMARKS: dict[str, Callable[[Bench], Iterator[Row]]] = {
    "convert": convert,
    "kernel": kernel,
    "scaling": scaling,
    "halide": halide,
    "start": start_up,
    "memory": memory,
}


def print_line(name: str, ours: str, theirs: str, result: str, target: str, verdict: str) -> None:
    print(
        f"{name:<41}{ours:>12}{theirs:>12}{result:>15}{target:>11}  {verdict}".rstrip(), flush=True
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default=",".join(BENCHMARKS), help="some of: %(default)s")
    parser.add_argument("--build", type=Path, default=HERE.parent / "build", help="a release build")
    parser.add_argument("--ffmpeg", default="ffmpeg", help="the FFmpeg to compare with")
    parser.add_argument("--rounds", type=int, default=15, help="default: %(default)s")
    parser.add_argument("--frames", type=int, default=120, help="of the shorter clip for 'memory'")
    args = parser.parse_args()
    names = args.only.split(",")
    if unknown := [name for name in names if name not in BENCHMARKS]:
        parser.error(f"no benchmark is called {unknown[0]}; there are {', '.join(BENCHMARKS)}")
    if min(args.rounds, args.frames) < 1:
        parser.error("--rounds and --frames must be at least 1")

    all_met = True
    print_line("ours / theirs", "ours", "theirs", "result", "target", "")
    with tempfile.TemporaryDirectory(prefix="weft-bench-") as folder:
        ffmpeg = os.path.abspath(shutil.which(args.ffmpeg) or args.ffmpeg)
        bench = Bench(args.build.resolve(), ffmpeg, args.rounds, args.frames, Path(folder))
        for name in names:
            try:
                for row in BENCHMARKS[name](bench):
                    result, target, met = row.judge()
                    ours, theirs = (f"{value:.2f} {row.unit}" for value in (row.ours, row.theirs))
                    print_line(row.name, ours, theirs, result, target, "" if met else "MISSED")
                    all_met &= met
            except (BenchError, OSError) as error:
                print(f"{name}: not measured: {error}", flush=True)
                all_met = False
    return 0 if all_met else 1


if __name__ == "__main__":
    sys.exit(main())
